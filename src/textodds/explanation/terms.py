"""A row's score as a sum: the bias, a term for each feature, and named terms for whatever else the model adds."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from textodds.classifier.model import Model, Predictions

_CELLS_AT_ONCE = 2**20
_PATH_STEPS = 16
_NUDGE = 1e-2  # large enough for a head that works in single precision


class Terms(NamedTuple):
    score: float
    bias: float
    features: np.ndarray  # one for each entry of the row's matrix
    named: dict[str, float]


def direction(model: Model, label: int, against: int | None = None) -> np.ndarray:
    """The mix of a model's scores that is a label's own score, or its lead over another label."""
    if model.outputs < len(model.labels.classes):
        return np.array([1.0 if label else -1.0])
    mix = np.zeros(model.outputs)
    mix[label] = 1
    if against is not None:
        mix[against] -= 1
    elif not model.labels.multilabel:
        mix -= 1 / model.outputs  # only differences between classes matter
    return mix


def split_score(row: Predictions, mix: np.ndarray) -> Terms:
    model, (_, columns, values, _) = row.model, row.matrix
    score, start, named = float(row.scores[0] @ mix), model.scorer.bias, {}
    bias = float((model.head.scores(start[None])[0] if model.head else start) @ mix)
    features, step = np.empty(len(columns)), max(_CELLS_AT_ONCE // len(start), 1)
    end = model.scorer.score(row.matrix)[0]
    for part in (slice(first, first + step) for first in range(0, len(columns), step)):
        pushes = model.scorer.table(columns[part]) * values[part, None]
        features[part] = (_through_head(model, pushes, start, end) if model.head else pushes) @ mix
    if model.bayes and model.bayes.variant == "bernoulli":
        prior, if_absent = (part @ mix for part in _bernoulli_parts(model, columns))
        features += if_absent
        named["words that are absent"], bias = bias - prior - if_absent.sum(), float(prior)
    rest = score - bias - features.sum() - sum(named.values())
    if abs(rest) > 1e-10 * (1 + abs(score) + np.abs(features).sum()):
        named["features acting together" if model.head else "repeated words"] = rest
    return Terms(score, bias, features, named)


def _through_head(model: Model, pushes: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Integrated gradients (Sundararajan et al. 2017): each push's slope, averaged from no text to the whole text."""
    points = start + (np.arange(_PATH_STEPS)[:, None] + 0.5) / _PATH_STEPS * (end - start)
    moves = (model.head.scores(at + _NUDGE * pushes) - model.head.scores(at - _NUDGE * pushes) for at in points)
    return np.asarray(sum(moves)) / (2 * _NUDGE * _PATH_STEPS)


def _bernoulli_parts(model: Model, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log prior, and the log probability of these features' absence, by output.

    The scorer starts from a text with every word absent, and a word's weight takes its own absence back out.
    """
    assert model.bayes and model.counts
    bayes, counts = model.bayes, model.counts.take(np.append(0, columns))
    prior = replace(bayes, variant="multinomial", numeric=0).scorer(counts).bias
    parts = []
    for contest in counts.contests():
        without = np.maximum(contest.rows - contest.cells(np.arange(1, counts.width)), 0)
        logs = np.log((without + bayes.smoothing) / (contest.rows + 2 * bayes.smoothing))
        parts.append(np.diff(logs) if len(contest.rows) == 2 else logs)
    return prior, np.hstack(parts) * (columns >= model.featuriser.continuous)[:, None]
