"""How well a score puts the rows that have a label ahead of those that do not."""

from typing import NamedTuple

import numpy as np


class Ranking(NamedTuple):
    """For each distinct score, from the highest down: the rows at or above it, and how many of those are hits."""

    cuts: np.ndarray
    taken: np.ndarray
    hits: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, truth: np.ndarray) -> "Ranking":
        # Two plain sorts are several times as fast as one argsort.
        ordered, positives = np.sort(scores), np.sort(scores[truth])
        firsts = np.flatnonzero(np.append(True, ordered[1:] > ordered[:-1]))
        places = np.searchsorted(ordered[firsts], positives)
        hits = np.cumsum(np.bincount(places, minlength=len(firsts))[::-1])
        return cls(ordered[firsts][::-1], len(scores) - firsts[::-1], hits)

    @property
    def precision(self) -> np.ndarray:
        return self.hits / self.taken

    @property
    def recall(self) -> np.ndarray:
        return self.hits / max(self.hits[-1], 1)

    @property
    def coverage(self) -> np.ndarray:
        return self.taken / self.taken[-1]

    @property
    def auc(self) -> float:
        """The area under the ROC curve. NaN unless there are rows of both kinds."""
        misses = np.append(0, self.taken - self.hits)
        if not self.hits[-1] or not misses[-1]:
            return np.nan
        return float(np.trapezoid(np.append(0, self.recall), misses / misses[-1]))

    @property
    def average_precision(self) -> float:
        """NaN if there is nothing to find."""
        return float((np.diff(self.recall, prepend=0) * self.precision).sum()) if self.hits[-1] else np.nan

    def coverage_at(self, precision: float) -> float:
        """The largest share of the rows that can be taken, from the top, at this precision."""
        return float(self.coverage[self.precision >= precision].max(initial=0))
