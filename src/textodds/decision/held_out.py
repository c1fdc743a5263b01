"""Scores of rows that the model had not seen. Calibration, cut-offs and the accuracy estimate rest on them."""

from dataclasses import dataclass

import numpy as np

from textodds.decision.calibration import ClassCalibration, LabelCalibration, by_class
from textodds.labels import Labels
from textodds.validation import require, require_array

Calibration = ClassCalibration | LabelCalibration

_MOST_ROWS, _MOST_SCORES = 20_000, 1_000_000


@dataclass(eq=False)
class HeldOut:
    scores: np.ndarray  # (rows, outputs)
    truth: np.ndarray  # each row's class or, for multi-label data, a (rows, labels) mask
    weights: np.ndarray
    fingerprints: np.ndarray

    def check(self, outputs: int, labels: int, multilabel: bool) -> None:
        require_array(self.scores, np.float32, (None, outputs))
        if multilabel:
            require_array(self.truth, np.bool_, self.scores.shape)
        else:
            require_array(self.truth, np.int32, (len(self),), below=labels)
        require_array(self.weights, np.float32, (len(self),))
        require_array(self.fingerprints, np.uint64, (len(self),))
        require((self.weights >= 0).all())

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def multilabel(self) -> bool:
        return self.truth.ndim == 2

    def take(self, rows: np.ndarray) -> "HeldOut":
        return HeldOut(self.scores[rows], self.truth[rows], self.weights[rows], self.fingerprints[rows])

    def joined(self, other: "HeldOut") -> "HeldOut":
        return HeldOut(*(np.concatenate([mine, vars(other)[name]]) for name, mine in vars(self).items()))

    def under(self, old: Labels, new: Labels, like_the_rest: bool = False) -> "HeldOut":
        """With the labels numbered as in `new`. One that is new gets no chance or, `like_the_rest`, a typical score."""
        if old.classes == new.classes:
            return self
        sources = np.array(old.places(new.classes))
        if self.multilabel:
            typical = np.median(self.scores, axis=1, keepdims=True)
            scores, truth = np.where(sources >= 0, self.scores[:, sources], typical), self.truth[:, sources]
            return HeldOut(scores, truth & (sources >= 0), self.weights, self.fingerprints)
        scores, truth = by_class(self.scores), np.array(new.places(old.classes), np.int32)[self.truth]
        filler = np.median(scores, axis=1, keepdims=True) if like_the_rest else np.float32(-1e9)
        scores = np.where(sources >= 0, scores[:, sources], filler)
        scores = np.diff(scores) if len(sources) == 2 else scores
        return HeldOut(scores, truth, self.weights, self.fingerprints).take(np.flatnonzero(truth >= 0))

    def sample(self, most_scores: int = _MOST_SCORES) -> "HeldOut":
        """As many rows as are worth keeping. Choosing by fingerprint is fair, and the same in any order."""
        most = min(_MOST_ROWS, most_scores // self.scores.shape[1])
        return self.take(np.argsort(self.fingerprints, kind="stable")[:most])

    def calibration(self, fitted: bool = True) -> Calibration:
        """Without `fitted`, scores are read as log odds."""
        rows = self if fitted else self.take(np.arange(0))
        weights = rows.weights / rows.weights.mean() if len(rows) else rows.weights
        kind = LabelCalibration if self.multilabel else ClassCalibration
        return kind.fit(rows.scores, rows.truth, weights)

    def quality(self, calibration: Calibration) -> tuple[float, float]:
        """Accuracy, and that of always answering the commonest label. For multi-label data, micro-F1 in its place."""
        chosen, weights = calibration.choose(self.scores), self.weights.astype(float)
        if not self.multilabel:
            return float(weights @ (chosen == self.truth) / weights.sum()), np.bincount(
                self.truth, weights
            ).max() / weights.sum()
        true = weights @ self.truth
        f1 = 2 * (weights @ (chosen & self.truth)).sum() / max((weights @ chosen).sum() + true.sum(), 1e-12)
        return float(f1), float(2 * true.max() / (weights.sum() + true.sum()))
