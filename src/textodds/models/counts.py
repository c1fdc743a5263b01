"""Sufficient statistics by label and feature. They add, so counting in parts equals counting at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from textodds.matrix import Matrix, owners
from textodds.models.problem import Problem
from textodds.validation import require, require_array, require_offsets

ROUNDING = 1e-6


@dataclass(eq=False)
class Counts:
    """A sparse (labels, features) table of weighted sums, and each label's weight of rows.

    Multi-label data has twice the rows: first how much each label's rows count for it, then how much they count
    against the total, which comes last.
    """

    offsets: np.ndarray
    features: np.ndarray
    sums: np.ndarray
    rows: np.ndarray
    width: int
    multilabel: bool = False

    def check(self, width: int, labels: int, multilabel: bool) -> None:
        require(self.width == width and self.multilabel == multilabel)
        require_array(self.rows, np.float64, (2 * labels + 1 if multilabel else labels,))
        require_array(self.features, np.int32, (None,), below=width)
        require_array(self.sums, np.float64, self.features.shape)
        require_offsets(self.offsets, len(self.rows), len(self.features))

    @classmethod
    def from_table(cls, table: Any, rows: np.ndarray, multilabel: bool = False) -> "Counts":
        offsets, features, sums, width = Matrix.from_scipy(table, np.float64)
        return cls(offsets, features, sums, rows, width, multilabel)

    @classmethod
    def of(cls, problem: Problem, chosen: np.ndarray | bool = True) -> "Counts":
        """The counts of a problem's rows, or of those that a mask chooses."""
        from scipy import sparse

        weights = problem.weights * chosen
        targets = problem.targets._replace(values=weights[owners(problem.targets.offsets)]).to_scipy()
        if problem.multilabel:
            targets = sparse.hstack([targets * problem.targets.to_scipy(), targets, sparse.csr_array(weights[:, None])])
        by_label = targets.T.tocsr()
        by_label.eliminate_zeros()
        return cls.from_table(by_label @ problem.matrix.to_scipy(), by_label.sum(axis=1), problem.multilabel)

    @cached_property
    def table(self) -> Any:
        return Matrix(self.offsets, self.features, self.sums, self.width).to_scipy()

    @property
    def overall(self) -> tuple[np.ndarray, float]:
        """Each feature's sum over all the rows, and their weight."""
        lines = slice(-1, None) if self.multilabel else slice(None)
        return self.table[lines].sum(axis=0), self.rows[lines].sum()

    @cached_property
    def _by_feature(self) -> Any:
        return self.table.T.tocsr()

    def cells(self, features: np.ndarray) -> np.ndarray:
        """The sums of these features, as a dense (features, labels)."""
        return self._by_feature[features].toarray()

    def take(self, features: np.ndarray) -> "Counts":
        return Counts.from_table(self._by_feature[features].T, self.rows, self.multilabel)

    def _lines(self, labels: Any, count: int) -> np.ndarray:
        """The rows of the table that belong to these of `count` labels."""
        labels = np.asarray(labels, np.intp)
        return np.concatenate([labels, count + labels, [2 * count]]) if self.multilabel else labels

    def of_labels(self, labels: np.ndarray) -> "Counts":
        lines = self._lines(labels, len(self.rows) // 2)
        return Counts.from_table(self.table[lines], self.rows[lines], self.multilabel)

    def placed(self, labels: list[int], count: int, features: np.ndarray | None, width: int) -> "Counts":
        """In a larger table, of `count` labels and `width` features, where these have the places given."""
        lines = self._lines(labels, count)
        moved = self.features if features is None else features.astype(np.int32)[self.features]
        sources = np.full(2 * count + 1 if self.multilabel else count, len(self.rows))
        sources[lines] = np.arange(len(lines))
        table = Matrix(np.append(self.offsets, len(moved)), moved, self.sums, width)
        table = table if np.array_equal(sources, np.arange(len(self.rows))) else table.take(sources)
        offsets = table.offsets[: len(sources) + 1]
        return Counts(offsets, table.columns, table.values, np.append(self.rows, 0)[sources], width, self.multilabel)

    def plus(self, other: "Counts", sign: int = 1) -> "Counts":
        table = self.table + sign * other.table
        if sign < 0:  # What rounding leaves of a fractional weight must not pass for a word that was seen.
            table.data[np.abs(table.data) < ROUNDING] = 0
            table.eliminate_zeros()
        return Counts.from_table(table, self.rows + sign * other.rows, self.multilabel)

    def contests(self) -> list["Counts"]:
        """The counts of each choice between classes: one choice in all, or one yes-or-no for each of many labels."""
        if not self.multilabel:
            return [self]
        from scipy.sparse import csr_array

        labels = len(self.rows) // 2
        contests = []
        for label in range(labels):
            mix = csr_array(([-1.0, 1.0, 1.0], ([0, 0, 1], [labels + label, 2 * labels, label])), (2, len(self.rows)))
            contests.append(Counts.from_table(mix @ self.table, np.maximum(mix @ self.rows, 0)))
        return contests
