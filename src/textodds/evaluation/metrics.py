"""`evaluate`: the figures for predictions that are already in memory, from any classifier."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from textodds.errors import InputError
from textodds.evaluation.result import Evaluation
from textodds.evaluation.tally import Tally, matrix_of
from textodds.labels import Labels, encode_labels, listed, sorted_classes, spelling
from textodds.limits import MAX_LABELS
from textodds.matrix import Matrix


def evaluate(
    true: Any,
    predicted: Any,
    probabilities: Any = None,
    classes: Any = None,
    costs: Mapping[Any, Any] | None = None,
) -> Evaluation:
    """Compare predicted labels with the true ones.

    Both hold a label for each row, a list of labels for each row, or a 0/1 table. A row with no true label is left
    out, and a row with no prediction is an error. `probabilities` has a column for each of `classes`, which are by
    default the labels that occur, sorted; for two classes, the second's column is enough.

    >>> evaluate(["spam", "ham", "ham", "ham"], ["spam", "spam", "ham", "ham"]).per_class["spam"].precision
    0.5
    """
    (true_labels, truth), (predicted_labels, answers) = _encode(true), _encode(predicted)
    if truth.rows != answers.rows:
        raise InputError(f"There are {truth.rows:,} true labels and {answers.rows:,} predictions. They must pair up.")
    known = _occurring(true_labels, predicted_labels) if classes is None else _given_classes(classes)
    for labels in (true_labels, predicted_labels):
        if labels.form == "table" and labels.classes == list(range(len(labels.classes))):  # columns with no names
            if len(labels.classes) != len(known):
                raise InputError(
                    f"A table of labels has {len(labels.classes)} columns for {len(known)} labels ({listed(known)}). "
                    "Name its columns with classes=."
                )
            labels.classes = known
    tally = Tally(known, true_labels.multilabel or predicted_labels.multilabel, sample_size=truth.rows)
    if probabilities is not None:
        probabilities = _checked(probabilities, truth.rows, known, tally.multilabel)
    tally.add(tally.number(true_labels, truth), tally.number(predicted_labels, answers), probabilities)
    return tally.result(costs)


def _encode(given: Any) -> tuple[Labels, Matrix]:
    """An array of small integers is first cut down to its distinct values, which takes no Python loop."""
    if getattr(getattr(given, "dtype", None), "kind", None) in ("i", "u", "b") and np.ndim(given) == 1:
        values = np.asarray(given)
        if values.dtype.kind in "iub" and len(values) and -MAX_LABELS < values.min() <= values.max() < MAX_LABELS:
            lowest = int(values.min())
            shifted = np.subtract(values, lowest, dtype=np.intp, casting="unsafe")
            occurs = np.bincount(shifted) > 0
            labels, _ = encode_labels((np.flatnonzero(occurs) + lowest).astype(values.dtype))
            return labels, matrix_of((np.cumsum(occurs, dtype=np.int32) - 1).take(shifted), len(labels.classes))
    return encode_labels(given)


def _occurring(true: Labels, predicted: Labels) -> list[Any]:
    """Every label, as the predictions spell it. A table's columns keep their order."""
    if tables := [labels.classes for labels in (predicted, true) if labels.form == "table"]:
        named = [names for names in tables if names != list(range(len(names)))]
        if named or len(tables) == 2:
            return (named or tables)[0]
        lists = (predicted if true.form == "table" else true).classes
        return tables[0] if set(lists) <= set(tables[0]) else lists
    given, spellings = set(predicted.classes), set(map(spelling, predicted.classes))
    return sorted_classes(given | {label for label in true.classes if spelling(label) not in spellings})


def _given_classes(classes: Any) -> list[Any]:
    labels, matrix = encode_labels(classes)
    if labels.multilabel or len(labels.classes) != matrix.rows:
        raise InputError("classes must name each label once, in the order of the probabilities' columns.")
    return [labels.classes[at] for at in matrix.columns]


def _checked(given: Any, rows: int, classes: list[Any], multilabel: bool) -> np.ndarray:
    try:
        probabilities = np.array(given, np.float64)
    except (TypeError, ValueError):
        raise InputError("probabilities must be a table of numbers, a row for each prediction.") from None
    if probabilities.shape == (rows,) and len(classes) == 2 and not multilabel:
        probabilities = np.stack([1 - probabilities, probabilities], axis=1)
    if probabilities.shape != (rows, len(classes)):
        raise InputError(
            f"probabilities has the shape {probabilities.shape}, for {rows:,} rows and {len(classes):,} labels "
            f"({listed(classes)}). Name its columns with classes=model.classes_."
        )
    if probabilities.size and not 0 <= probabilities.min() <= probabilities.max() <= 1 + 1e-6:
        raise InputError("probabilities must lie between 0 and 1. Pass predict_proba's result, not raw scores.")
    return probabilities
