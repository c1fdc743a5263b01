"""What a learner is given and what it gives back."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from textodds.matrix import Matrix
from textodds.models.scorer import Scorer

NEVER_HELD_OUT = -1


@dataclass(eq=False)
class Problem:
    """A learner fits all the rows, and also each fold's complement, so that it can score rows it has not seen."""

    matrix: Matrix
    targets: Matrix  # (rows, labels); a value is how much the row counts for that label, beyond its own weight
    multilabel: bool
    weights: np.ndarray  # of each row
    order: np.ndarray  # the rows in an order that does not depend on the file's
    folds: np.ndarray  # each row's fold, or NEVER_HELD_OUT
    threads: int | None = None

    @property
    def labels(self) -> int:
        return self.targets.width

    @property
    def outputs(self) -> np.ndarray:
        """The labels that get a score. Of two classes only the second needs one."""
        return np.arange(int(self.labels == 2 and not self.multilabel), self.labels)

    @cached_property
    def fold_count(self) -> int:
        return int(self.folds.max()) + 1

    @cached_property
    def held_out(self) -> np.ndarray:
        return np.flatnonzero(self.folds != NEVER_HELD_OUT)

    @cached_property
    def _by_label(self) -> Any:
        return self.targets.to_scipy().tocsc()

    def signed_weights(self, labels: np.ndarray, folds: np.ndarray) -> np.ndarray:
        """(rows, lanes): each row's weight, negative where it lacks the lane's label, and zero in the lane's fold."""
        positive = self._by_label[:, labels].toarray(order="C")
        signed = positive - (positive == 0)
        signed *= self.weights.astype(np.float32)[:, None]
        signed *= self.folds[:, None] != folds
        return signed

    def with_matrix(self, matrix: Matrix) -> "Problem":
        return replace(self, matrix=matrix)


class Fit(NamedTuple):
    scorer: Scorer
    held_out_scores: np.ndarray  # (held-out rows, outputs), each from the fit that left that row out


def assign_folds(fingerprints: np.ndarray, strata: np.ndarray, parts: int) -> np.ndarray:
    """Deal rows into `parts` folds, evenly within each stratum, with equal fingerprints together.

    The result does not depend on the order of the rows.
    """
    by_text = np.lexsort((strata, fingerprints))
    opens_group = np.append(True, np.diff(fingerprints[by_text]) != 0)
    group_strata = strata[by_text][opens_group]
    group_folds = np.empty(len(group_strata), np.int32)
    group_folds[np.argsort(group_strata, kind="stable")] = np.arange(len(group_strata)) % parts
    folds = np.empty(len(strata), np.int32)
    folds[by_text] = group_folds[np.cumsum(opens_group) - 1]
    return folds
