"""What a learner is given and what it gives back."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from textodds.matrix import Matrix, offsets_from, owners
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
    frequencies: np.ndarray  # how many rows have each column
    continuous: int = 0  # the first columns are numbers of either sign, not counts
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
    def unseen(self) -> Matrix:
        return self.matrix if len(self.held_out) == self.matrix.rows else self.matrix.take(self.held_out)

    @cached_property
    def _by_label(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        order = np.argsort(self.targets.columns, kind="stable")
        offsets = offsets_from(np.bincount(self.targets.columns, minlength=self.labels))
        return offsets, owners(self.targets.offsets)[order], self.targets.values[order]

    def membership(self, labels: np.ndarray) -> np.ndarray:
        """(labels, rows): the targets' columns for these labels."""
        offsets, rows, values = self._by_label
        table = np.zeros((len(labels), self.matrix.rows), np.float32)
        for line, label in zip(table, labels, strict=True):
            line[rows[offsets[label] : offsets[label + 1]]] = values[offsets[label] : offsets[label + 1]]
        return table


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
