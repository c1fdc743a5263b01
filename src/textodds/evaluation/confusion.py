"""The confusion matrix, which holds only the cells that occur."""

from dataclasses import dataclass
from typing import Any

import numpy as np

_DENSE_CELLS = 2**20


def count_pairs(true: np.ndarray, predicted: np.ndarray, labels: int) -> np.ndarray:
    """The distinct pairs and how often each occurs, as three rows. A prediction may be -1."""
    cells = true.astype(np.int64) * (labels + 1) + predicted + 1
    if labels**2 <= min(_DENSE_CELLS, 8 * len(cells)):
        counts = np.bincount(cells)
        cells = np.flatnonzero(counts)
        counts = counts[cells]
    else:
        cells, counts = np.unique(cells, return_counts=True)
    return np.stack([cells // (labels + 1), cells % (labels + 1) - 1, counts])


def merge_pairs(parts: list[np.ndarray], labels: int) -> np.ndarray:
    true, predicted, counts = np.hstack(parts)
    _, firsts, places = np.unique(true * (labels + 1) + predicted, return_index=True, return_inverse=True)
    return np.stack([true[firsts], predicted[firsts], np.bincount(places, counts).astype(np.int64)])


@dataclass(frozen=True, eq=False)
class Confusion:
    """`counts[i]` rows had the label `labels[true[i]]` and were called `labels[predicted[i]]`, or -1 for no answer."""

    labels: list[Any]
    true: np.ndarray
    predicted: np.ndarray
    counts: np.ndarray

    def count(self, *, true: Any, predicted: Any) -> int:
        """The axes are named because books disagree on which comes first."""
        column = -1 if predicted is None else self.labels.index(predicted)
        return int(self.counts[(self.true == self.labels.index(true)) & (self.predicted == column)].sum())

    def table(self, among: np.ndarray | None = None) -> np.ndarray:
        """A row for each true label and a column for each predicted one, or for those `among` these places."""
        among = np.arange(len(self.labels)) if among is None else among
        places = np.full(len(self.labels) + 1, -1)
        places[among] = np.arange(len(among))
        rows, columns = places[self.true], places[self.predicted]
        table, shown = np.zeros((len(among), len(among)), np.int64), (rows >= 0) & (columns >= 0)
        table[rows[shown], columns[shown]] = self.counts[shown]
        return table

    def mistakes(self, most: int) -> list[dict[str, Any]]:
        """The commonest kinds of mistake."""
        wrong = np.flatnonzero(self.true != self.predicted)
        return self.cells(wrong[np.argsort(-self.counts[wrong], kind="stable")[:most]])

    def cells(self, chosen: np.ndarray | slice = slice(None)) -> list[dict[str, Any]]:
        labels = [*self.labels, None]
        cells = np.stack([self.true, self.predicted, self.counts], axis=1)[chosen].tolist()
        return [{"true": labels[true], "predicted": labels[given], "count": count} for true, given, count in cells]
