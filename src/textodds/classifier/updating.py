"""Teaching a trained model new rows, making it forget old ones, and joining models."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from textodds.classifier import recipe, training
from textodds.classifier.examples import Examples
from textodds.classifier.model import Model
from textodds.classifier.tally import Tally
from textodds.decision.calibration import by_class
from textodds.decision.held_out import HeldOut
from textodds.errors import InputError
from textodds.features.featuriser import Featuriser
from textodds.features.learning import Pruning, learn, row_fingerprints
from textodds.labels import Labels, listed
from textodds.models.counts import ROUNDING
from textodds.models.revision import Memory, revise
from textodds.models.scorer import MAX_DENSE_WEIGHTS, Scorer

_FEWEST_TO_HOLD_OUT = 8
_MOST_NAMES = 25_000


def update(model: Model, examples: Examples, threads: int | None) -> Model:
    if model.head or model.settings["model"] == "rules":
        raise InputError(f"{model.settings['model']} models cannot be updated. Train again with all the rows.")
    if model.scorer.step:
        raise InputError("A model that was shrunk to a max_size cannot be updated. Train again with all the rows.")
    labels = model.labels.joined(examples.labels)
    for label in set(labels.classes) - set(model.labels.classes):
        if "|" in str(label) and -1 not in model.labels.places(label.split("|")):
            raise InputError(f'"{label}" is several labels, but this model gives one a row. Train a new model.')
    examples = examples.under(labels)
    if model.settings["class_weight"] != "balanced":
        examples = examples.weighted(model.settings["class_weight"])
    return (_update_counts if model.bayes else _update_weights)(model, examples, threads)


def forget(model: Model, examples: Examples, threads: int | None) -> Model:
    _require_countable(model, "forget rows")
    if strangers := [label for label in examples.labels.classes if model.labels.places([label]) == [-1]]:
        raise InputError(f"Cannot forget rows labelled {listed(strangers)}: the model has no such label.")
    examples = examples.under(model.labels).weighted(model.settings["class_weight"])
    counted = Tally.of(model.settings, model.featuriser.emptied(), examples, threads)
    if recipe.pruning(model.settings) != Pruning():
        counted = counted.keeping(np.flatnonzero(model.featuriser.vocabulary.find(counted.featuriser.keys) >= 0))
    left = Tally.of_model(model) - counted
    prints = np.concatenate([row_fingerprints(model.featuriser, batch()) for batch in examples.inputs.batches()])
    remaining, receipts = _without(model.fingerprints, prints), _without(model.receipts, examples.receipts(prints))
    unlearned = len(model.receipts) and len(receipts) + len(prints) > len(model.receipts)
    words = left.counts.sums[left.counts.features >= left.featuriser.continuous]
    lowest = min(array.min(initial=0) for array in (words, left.counts.rows, left.featuriser.frequencies))
    if unlearned or lowest < -ROUNDING:
        raise InputError(
            "Cannot forget these rows: the model never learned some of them with these labels and weights, and a count "
            "could become negative. The model is unchanged."
        )
    left = _without_empty_labels(left.keeping(np.flatnonzero(left.featuriser.frequencies)))
    held_out = model.held_out.take(np.flatnonzero(~np.isin(model.held_out.fingerprints, prints, kind="sort")))
    return _from_counts(left, [replace(model, held_out=held_out, fingerprints=remaining, receipts=receipts)])


def merge(models: Sequence[Model]) -> Model:
    for model in models:
        _require_countable(model, "be merged")
        for name in (name for name, value in model.settings.items() if models[0].settings.get(name) != value):
            values = f"{models[0].settings.get(name)!r:.40} and {model.settings[name]!r:.40}"
            raise InputError(f"Models must have the same settings to be merged, but these differ in {name}: {values}.")
    return _from_counts(reduce(operator.add, map(Tally.of_model, models)), models)


def _require_countable(model: Model, purpose: str) -> None:
    if not model.bayes:
        raise InputError(
            f"Only naive Bayes models can {purpose}, and this is {model.settings['model']}. Train it again on the rows "
            "that it should know."
        )
    if model.featuriser.weighting == "tfidf" or model.settings["class_weight"] == "balanced":
        raise InputError(
            f"This model cannot {purpose}: with tfidf or balanced class weights, each row's counts depend on all the "
            "others. Train it again on the rows that it should know."
        )


def _update_counts(model: Model, examples: Examples, threads: int | None) -> Model:
    _require_countable(model, "learn exactly from more rows")
    tally = Tally.of_model(model) + Tally.of(model.settings, model.featuriser.emptied(), examples, threads)
    keys, frequencies, known = tally.featuriser.keys, tally.featuriser.frequencies, len(model.featuriser.keys)
    new = recipe.pruning(model.settings).beyond(known).choose(keys[known:], frequencies[known:], tally.featuriser.rows)
    tally = replace(tally.keeping(np.append(np.arange(known), known + new)), settings=_without_rules(model.settings))
    return _continued(tally.naive_bayes(examples, threads), [model])


def _without_rules(settings: dict[str, Any]) -> dict[str, Any]:
    """A model holds its rules, so their file is not read again."""
    return settings | {"rules": None}


def _from_counts(tally: Tally, sources: Sequence[Model]) -> Model:
    first = sources[0]
    bayes = recipe.naive_bayes(tally.settings, tally.labels, tally.featuriser.continuous)
    nothing = first.held_out.take(np.arange(0)).under(first.labels, tally.labels)
    model = replace(
        first.without_row_hashes(),
        labels=tally.labels,
        featuriser=tally.featuriser,
        scorer=bayes.scorer(tally.counts),
        held_out=nothing,
        names={},
        bayes=bayes,
        counts=tally.counts,
        **tally.totals,
    )
    return _continued(model, sources)


def _continued(model: Model, sources: Sequence[Model]) -> Model:
    """A new model, with what its sources knew besides their weights."""
    first, featuriser = sources[0], model.featuriser
    held_outs = [source.held_out.under(source.labels, model.labels) for source in sources]
    held_out = reduce(HeldOut.joined, held_outs, model.held_out).sample()
    prints = np.concatenate([part.fingerprints for part in (*sources, model)])
    complete = len(prints) == featuriser.rows <= training.MOST_FINGERPRINTS
    names = dict(model.names)
    for source in sources:
        names = _moved(source.names, source.featuriser, featuriser) | names
    overrides = first.overrides and replace(
        first.overrides, labels=np.array(model.labels.places(first.labels.classes))[first.overrides.labels]
    )
    return replace(
        model,
        settings=first.settings,
        held_out=held_out,
        calibration=held_out.calibration(first.settings["calibrate"]),
        fingerprints=np.sort(prints) if complete else prints[:0],
        receipts=np.sort(np.concatenate([part.receipts for part in (*sources, model)])) if complete else prints[:0],
        names=dict(list(names.items())[:_MOST_NAMES]),
        notes=first.notes,
        text_column=first.text_column,
        rules=first.rules,
        overrides=overrides,
    )


def _moved(names: dict[int, str], old: Featuriser, new: Featuriser) -> dict[int, str]:
    numbers = new.vocabulary.find(old.keys[np.fromiter(names, np.intp) - old.first_ngram]).tolist()
    pairs = zip(numbers, names.values(), strict=True)
    return {new.first_ngram + at: name for at, name in pairs if at >= 0 and new.frequencies[at] > 1}


def _without(sorted_items: np.ndarray, removed: np.ndarray) -> np.ndarray:
    """With one copy less for each of `removed`."""
    removed = np.sort(removed)
    places = np.searchsorted(sorted_items, removed) + np.arange(len(removed)) - np.searchsorted(removed, removed)
    inside = places < len(sorted_items)
    return np.delete(sorted_items, places[inside][sorted_items[places[inside]] == removed[inside]])


def _without_empty_labels(tally: Tally) -> Tally:
    kept = np.flatnonzero(tally.totals["label_rows"] > ROUNDING)
    if len(kept) < (1 if tally.labels.multilabel else 2):
        raise InputError("Cannot forget these rows: too few labels would be left. The model is unchanged.")
    if len(kept) == len(tally.labels.classes) or tally.labels.form == "table":
        return tally
    labels = Labels([tally.labels.classes[at] for at in kept], tally.labels.form)
    return replace(tally, labels=labels, counts=tally.counts.of_labels(kept))


def _update_weights(model: Model, examples: Examples, threads: int | None) -> Model:
    labels, old = examples.labels, model.featuriser
    featurised = learn(
        old, examples.inputs.batches(), Pruning(max_features=model.settings.get("max_features")), threads
    )
    width, places = featurised.featuriser.width, np.array(labels.places(model.labels.classes))
    if width * len(labels.classes) > 2 * MAX_DENSE_WEIGHTS:
        raise InputError("This model has too many labels and features to update. Train it again with all the rows.")
    held_out = model.held_out.under(model.labels, labels, like_the_rest=True)
    scorer = _widened(model, labels, width)
    memory = Memory(
        scorer,
        np.append(old.column_frequencies, np.zeros(width - old.width)),
        np.bincount(places, model.label_rows / model.total_rows, len(labels.classes)),
        old.rows,
        held_out.scores,
        held_out.truth,
        *model.calibration.linear_form(places, len(scorer.bias)),
    )
    folds = 0 if examples.inputs.size < _FEWEST_TO_HOLD_OUT else 1 if examples.inputs.size > 500 else 4
    problem = training.pose(featurised, examples, folds, threads)
    fit = revise(memory, problem)
    updated = training.finish(_without_rules(model.settings), examples, featurised, problem, fit)
    updated.label_rows = updated.label_rows + memory.shares * model.total_rows
    updated.total_rows += model.total_rows
    return _continued(updated, [model])


def _widened(model: Model, labels: Labels, width: int) -> Scorer:
    """The model's scorer with room for new features and labels. A new label starts as the median of the others."""
    table = np.vstack([model.scorer.table(np.arange(model.featuriser.width)), model.scorer.bias])
    if labels.classes != model.labels.classes:
        table = table if labels.multilabel else by_class(table)
        places = np.array(model.labels.places(labels.classes))
        table = np.where(places >= 0, table[:, places], np.median(table, axis=1, keepdims=True))
    weights = np.zeros((width, table.shape[1]), np.float32)
    weights[: len(table) - 1] = table[:-1]
    return Scorer.from_dense(weights, table[-1])
