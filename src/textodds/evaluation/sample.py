"""A uniform sample of a stream's rows, for the figures that cannot be summed."""

from typing import NamedTuple

import numpy as np

from textodds.matrix import Matrix, owners, stack


class Answers(NamedTuple):
    """Rows' true and predicted labels, and the probabilities of the first labels (there may be no columns)."""

    true: Matrix
    predicted: Matrix
    probabilities: np.ndarray

    def take(self, rows: np.ndarray) -> "Answers":
        return Answers(self.true.take(rows), self.predicted.take(rows), self.probabilities[rows])

    def truth(self) -> np.ndarray:
        """A mask in the shape of the probabilities."""
        mask = np.zeros(self.probabilities.shape, bool)
        known = self.true.columns < self.probabilities.shape[1]
        mask[owners(self.true.offsets)[known], self.true.columns[known]] = True
        return mask

    def given(self) -> np.ndarray:
        return self._replace(true=self.predicted).truth()


def label_sets(labels: Matrix) -> np.ndarray:
    """A hash of each row's set of labels."""
    lots = np.random.default_rng(0).integers(2**63, size=labels.width, dtype=np.uint64)
    return np.diff(np.append(np.uint64(0), np.cumsum(lots[labels.columns]))[labels.offsets])


class Sample:
    """Each row draws a lot, and the lowest lots stay. So the way the rows are cut into batches changes nothing."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._random = np.random.default_rng(0)
        self._parts: list[Answers] = []
        self._lots = np.empty(0)
        self._cut = 1.0

    def add(self, answers: Answers) -> None:
        lots = self._random.random(answers.true.rows)
        kept = np.flatnonzero(lots < self._cut)
        self._parts.append(answers if len(kept) == len(lots) else answers.take(kept))
        self._lots = np.append(self._lots, lots[kept])
        if len(self._lots) > 1.25 * self._size:
            self.rows()

    def rows(self) -> Answers:
        if len(self._parts) > 1:
            true, predicted, probabilities = zip(*self._parts, strict=True)
            self._parts = [Answers(stack(true), stack(predicted), np.concatenate(probabilities))]
        if len(self._lots) > self._size:
            self._cut = np.partition(self._lots, self._size)[self._size]
            kept = np.flatnonzero(self._lots < self._cut)
            self._parts, self._lots = [self._parts[0].take(kept)], self._lots[kept]
        return self._parts[0]
