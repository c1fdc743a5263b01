"""The class that users hold. It follows scikit-learn's conventions without importing scikit-learn."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np

from textodds.atomic import locked
from textodds.classifier.inputs import Inputs
from textodds.classifier.model import Model, Predictions
from textodds.decision.policy import Decisions
from textodds.errors import InputError
from textodds.options import MODELS, Options
from textodds.storage import OtherKind

PathLike = str | os.PathLike[str]


class NotFittedError(InputError, AttributeError):
    """Also an AttributeError, so that `hasattr(classifier, "classes_")` is False before training."""


class Classifier(Options):
    """A text classifier. With no options, it chooses its own features and model.

    >>> model = Classifier(model="multinomial-nb").fit(["good fun", "dull plot"], ["pos", "neg"])
    >>> model.predict(["such fun"]).tolist()
    ['pos']

    Texts may be any sequence of strings: a list, NumPy, pandas, Polars or Arrow. In their place may stand a sparse
    matrix of your own features, or a table of numbers. `numbers` are numeric columns that stand beside the texts.
    """

    def fit(self, texts: Any = None, labels: Any = None, sample_weight: Any = None, *, numbers: Any = None) -> Self:
        """Learn from texts and their labels: one a row or, for multi-label data, a list a row or a 0/1 table.

        What `textodds.read` gives may be passed whole. The model `rules` needs no rows at all.
        """
        from textodds.classifier import recipe, training

        settings = self.settings()
        if texts is None and labels is None and settings["model"] == "rules":
            self.model_ = training.rules_model(settings, None)
            return self
        inputs = Inputs.of(texts, numbers, recipe.takes_tables_as_numbers(settings))
        self.model_ = training.train(settings, examples_of(inputs, texts, labels, sample_weight), self.threads)
        self.model_.text_column = getattr(texts, "text_column", None)
        return self

    def fit_files(self, paths: Any, *, memory: int | str | None = None, cluster: Any = None, **reading: Any) -> Self:
        """Learn from files, however large. The other keywords are those of `textodds.read`.

        memory: a budget such as "1.5GB". Rows that do not fit in it, or in this machine, are streamed.
        cluster: a Dask client, a scheduler's address, or "local".
        """
        from textodds.distributed.files import train_on
        from textodds.readers import Source

        settings, source = self.settings(), Source(paths, labelled=True, **reading)
        self.model_ = train_on(source, settings, self.threads, memory, cluster)
        return self

    def partial_fit(
        self, texts: Any, labels: Any = None, classes: Any = None, sample_weight: Any = None, *, numbers: Any = None
    ) -> Self:
        """Learn from more rows, which may bring new words and labels. So `classes` is never needed."""
        from textodds.classifier import recipe, training, updating
        from textodds.classifier.examples import Examples

        if "model_" in vars(self):
            examples = examples_of(self.model_.inputs(texts, numbers), texts, labels, sample_weight)
            self.model_ = updating.update(self.model_, examples, self.threads)
            return self
        settings = self.settings()
        inputs = Inputs.of(texts, numbers, recipe.takes_tables_as_numbers(settings))
        waiting = [*vars(self).get("_waiting", ()), examples_of(inputs, texts, labels, sample_weight)]
        examples = Examples.joined(waiting)
        if len(examples.labels.classes) > 1 or examples.labels.multilabel:
            self.model_, waiting = training.train(settings, examples, self.threads), []
        self._waiting = [examples] if waiting else []  # There is no model until a second class arrives.
        return self

    def forget(self, texts: Any, labels: Any = None, sample_weight: Any = None, *, numbers: Any = None) -> Self:
        """Undo rows that a naive Bayes model has learned, exactly."""
        from textodds.classifier import updating

        examples = examples_of(self.trained.inputs(texts, numbers), texts, labels, sample_weight)
        self.model_ = updating.forget(self.model_, examples, self.threads)
        return self

    def predict(self, texts: Any, *, numbers: Any = None) -> Any:
        """Each text's label, of the type and in the form that the training labels had."""
        return self._gather(Predictions.answers, texts, numbers)

    def predict_proba(self, texts: Any, *, numbers: Any = None) -> np.ndarray:
        """(texts, classes) probabilities, in the order of `classes_`."""
        return self._gather(Predictions.probabilities, texts, numbers)

    def predict_interval(self, texts: Any, level: float = 0.9, *, numbers: Any = None) -> np.ndarray:
        """(texts, classes, 2): each probability's credible interval, for bayesian-logistic and naive Bayes."""
        return self._gather(lambda batch: batch.intervals(level), texts, numbers)

    def decision_function(self, texts: Any, *, numbers: Any = None) -> np.ndarray:
        """The scores before calibration. Two classes have one: the second's lead over the first."""
        scores = self._gather(lambda batch: batch.scores, texts, numbers)
        return scores[:, 0] if scores.shape[1] == 1 and not self.trained.labels.multilabel else scores

    def decide(
        self, texts: Any, *, precision: Any = None, costs: Any = None, top: int | None = None, numbers: Any = None
    ) -> Decisions:
        """For each text a `label` (None to abstain), its `probability` and the `reason`.

        precision: abstain as often as it takes to be right this often. A mapping gives labels their own targets.
        costs: give the answer of least expected cost, under `{(true label, answer): cost}` or a table's path.
        top: also list this many of the likeliest labels.
        """
        model = self.trained
        return model.decide(model.inputs(texts, numbers), model.policy(costs, precision, top), self.threads)

    def score(self, texts: Any, labels: Any, sample_weight: Any = None) -> float:
        """The share of texts whose label, or whole set of labels, is right."""
        model = self.trained
        examples = examples_of(model.inputs(texts), texts, labels, sample_weight)
        chosen = np.concatenate(list(model.each_batch(Predictions.chosen, examples.inputs, self.threads)))
        places = np.array(model.labels.places(examples.labels.classes))
        truth = examples.truth(np.arange(examples.inputs.size))
        if not model.labels.multilabel:
            return float(np.average(places[truth] == chosen, weights=examples.weights))
        truth = truth if truth.ndim == 2 else truth[:, None] == np.arange(len(places))
        hits = (truth & chosen[:, places] & (places >= 0)).sum(axis=1)
        return float(np.average((hits == truth.sum(axis=1)) & (hits == chosen.sum(axis=1)), weights=examples.weights))

    def explain(self, text: str, label: Any = None, *, against: Any = None, numbers: Any = None) -> Any:
        """Why a text gets its label: `bias` and the `weight` of each item of `evidence` sum to its `score`."""
        from textodds.explanation import explain

        return explain(self.trained, text, label, against, numbers)

    def top_features(self, count: int = 20) -> Any:
        """Each label's most telling words and phrases."""
        from textodds.explanation import top_features

        return top_features(self.trained, count)

    def save(self, path: PathLike) -> None:
        """Write one checksummed file. A crash or a full disk leaves any old file whole."""
        self.trained.save(path)

    @property
    def trained(self) -> Model:
        if "model_" not in vars(self):
            raise NotFittedError("This classifier is not trained yet. Call fit, or open one with textodds.load.")
        return self.model_

    @property
    def classes_(self) -> np.ndarray:
        return self.trained.labels.array

    @classmethod
    def holding(cls, model: Model, threads: int | None = None) -> Self:
        defaults = MODELS[model.settings["model"]]
        chosen = {name: value for name, value in model.settings.items() if value != defaults.get(name)}
        classifier = cls(**chosen, threads=threads)
        classifier.model_ = model
        return classifier

    def _gather(self, work: Any, texts: Any, numbers: Any) -> Any:
        model = self.trained
        parts = list(model.each_batch(work, model.inputs(texts, numbers), self.threads))
        if len(parts) == 1:
            return parts[0]
        return list(chain.from_iterable(parts)) if isinstance(parts[0], list) else np.concatenate(parts)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {option.name: getattr(self, option.name) for option in fields(self)}

    def set_params(self, **options: Any) -> Self:
        for name in options.keys() - self.get_params().keys():
            raise InputError(f"There is no option {name}. The options are: {', '.join(self.get_params())}.")
        vars(self).update(options)
        return self

    def __repr__(self) -> str:
        given = (f"{name}={value!r:.60}" for name, value in self.get_params().items() if value is not None)
        return f"Classifier({', '.join(given)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        inputs, targets = InputTags(string=True, sparse=True, one_d_array=True), TargetTags(required=True)
        return Tags("classifier", targets, classifier_tags=ClassifierTags(multi_label=True), input_tags=inputs)


def load(path: PathLike, threads: int | None = None) -> Any:
    """Open a saved `Classifier` or `AspectClassifier`. No code is run, and a damaged file is refused."""
    try:
        return Classifier.holding(Model.load(path), threads)
    except OtherKind:
        from textodds.aspect.estimator import AspectClassifier

        return AspectClassifier.load(path, threads)


@contextmanager
def editing(path: PathLike, threads: int | None = None, output: PathLike | None = None) -> Iterator[Classifier]:
    """Open a model, and save it when the block ends without an error. Others who edit the file wait their turn."""
    Path(path).stat()
    with locked(output or path):
        classifier = Classifier.holding(Model.load(path), threads)
        yield classifier
        classifier.save(output or path)


def merge(*classifiers: Classifier) -> Classifier:
    """The naive Bayes model of all the rows that these were trained on."""
    from textodds.classifier import updating

    if not classifiers or not all(isinstance(classifier, Classifier) for classifier in classifiers):
        raise InputError("merge takes trained classifiers, as in textodds.merge(first, second).")
    return Classifier.holding(updating.merge([classifier.trained for classifier in classifiers]))


def examples_of(inputs: Inputs, data: Any, labels: Any, weights: Any) -> Any:
    from textodds.classifier.examples import Examples

    if labels is None and hasattr(data, "labels"):
        labels, weights = data.labels, data.weights if weights is None else weights
    return Examples.of(inputs, labels, weights)
