"""Training and predicting on more rows than one process can hold.

`count` and `finish` are the whole of distributed naive Bayes. Tallies can be pickled, and they add in any order:

    tallies = [count(texts, labels, model="multinomial-nb") for texts, labels in parts]
    model = finish(functools.reduce(operator.add, tallies))
"""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from textodds.classifier import recipe
from textodds.classifier.estimator import Classifier, examples_of
from textodds.classifier.inputs import Inputs
from textodds.classifier.tally import Tally
from textodds.errors import InputError
from textodds.readers.streams import PathLike


def count(texts: Any, labels: Any = None, sample_weight: Any = None, **options: Any) -> Tally:
    """The counts of some rows, for a naive Bayes model with these options."""
    classifier = Classifier(model="multinomial-nb").set_params(**options)
    settings, inputs = classifier.settings(), Inputs.of(texts)
    needs_all = settings.get("weighting") == "tfidf" or isinstance(settings.get("stop_words"), int)
    if not recipe.is_bayes(settings) or needs_all or settings["class_weight"] == "balanced":
        raise InputError("count is for naive Bayes, without tfidf, balanced class weights or a number of stop words.")
    start = recipe.featuriser(settings, inputs, recipe.plain_views(settings), None)
    examples = examples_of(inputs, texts, labels, sample_weight)
    return Tally.of(settings, start, examples.weighted(_own(settings["class_weight"], examples)), classifier.threads)


def _own(class_weights: Any, examples: Any) -> Any:
    """A part need not have every label."""
    return class_weights and {k: weight for k, weight in class_weights.items() if examples.labels.places([k]) != [-1]}


def finish(tally: Tally) -> Classifier:
    """The calibrated model of everything that was counted."""
    assert tally.sample
    tally.require_learnable()
    model = tally.pruned(recipe.pruning(tally.settings)).naive_bayes(tally.sample.examples, None)
    return Classifier.holding(model if len(model.fingerprints) == tally.featuriser.rows else model.without_row_hashes())


def predict(classifier: Classifier, paths: PathLike | Iterable[PathLike], cluster: Any, **reading: Any) -> pa.Table:
    """The columns `label` and `probability` for every row of these files, in order, worked out on a Dask cluster."""
    from textodds.classifier.tables import Tabulator
    from textodds.distributed.cluster import connected, predicted
    from textodds.readers import Source

    model = classifier.trained
    tabulator, reading = Tabulator(model, model.policy()), model.reading | reading
    with connected(cluster) as client:
        tables = [table for table, _ in predicted(client, Source(paths, labelled=False, **reading), tabulator)]
    return pa.Table.from_batches(tables or [tabulator.empty()])
