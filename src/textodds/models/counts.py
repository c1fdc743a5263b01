"""Sufficient statistics by label and feature. They add, so counting in parts equals counting at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from textodds.matrix import Matrix, owners
from textodds.models.problem import Problem
from textodds.validation import require, require_array, require_offsets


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

    @cached_property
    def _by_feature(self) -> Any:
        return self.table.T.tocsr()

    def cells(self, features: np.ndarray) -> np.ndarray:
        """The sums of these features, as a dense (features, labels)."""
        return self._by_feature[features].toarray()

    def take(self, features: np.ndarray) -> "Counts":
        return Counts.from_table(self._by_feature[features].T, self.rows, self.multilabel)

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
