"""Rules that overrule a model. Of those that a text meets, the first wins; in multi-label data each adds its label."""

from dataclasses import dataclass

import numpy as np

from textodds.validation import require, require_array

_PRESUMED_PRECISION = 0.9
_PRESUMED_ROWS = 2


@dataclass(eq=False)
class Overrides:
    labels: np.ndarray  # of each rule
    precisions: np.ndarray

    def check(self, rules: int, labels: int) -> None:
        require_array(self.labels, np.int64, (rules,), below=labels)
        require_array(self.precisions, np.float64, (rules,))
        require(((self.precisions > 0.5) & (self.precisions <= 1)).all())

    @classmethod
    def fit(cls, labels: np.ndarray, fired: np.ndarray, right: np.ndarray, multilabel: bool) -> "Overrides":
        """From (rows, rules) masks. A rule's probability is how often it was right, and over a half."""
        deciding = fired if multilabel else fired & (np.cumsum(fired, axis=1) == 1)
        hits = (deciding & right).sum(axis=0) + _PRESUMED_PRECISION * _PRESUMED_ROWS
        return cls(labels, np.maximum(hits / (deciding.sum(axis=0) + _PRESUMED_ROWS), 0.51))

    def choose(self, fired: np.ndarray, chosen: np.ndarray) -> None:
        """Overwrites `chosen`."""
        rows, rules = self._deciding(fired, chosen.ndim == 2)
        if chosen.ndim == 2:
            chosen[rows, self.labels[rules]] = True
        else:
            chosen[rows] = self.labels[rules]

    def revise(self, fired: np.ndarray, probabilities: np.ndarray, multilabel: bool) -> None:
        """Overwrites `probabilities`."""
        rows, rules = self._deciding(fired, multilabel)
        cells = rows, self.labels[rules]
        if multilabel:
            np.maximum.at(probabilities, cells, self.precisions[rules])
            return
        own = np.maximum(probabilities[cells], self.precisions[rules])
        probabilities[rows] *= ((1 - own) / np.maximum(1 - probabilities[cells], 1e-300))[:, None]
        probabilities[cells] = own

    def _deciding(self, fired: np.ndarray, multilabel: bool) -> tuple[np.ndarray, ...]:
        rows = np.flatnonzero(fired.any(axis=1))
        return np.nonzero(fired) if multilabel else (rows, fired[rows].argmax(axis=1))
