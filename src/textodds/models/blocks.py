"""One-against-the-rest problems, packed into the solver's lanes: each label with each fold left out, then with none."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from textodds.compiled.lanes import WIDTHS
from textodds.matrix import Matrix
from textodds.models.problem import Fit, Problem
from textodds.models.scorer import Scorer
from textodds.models.solver import column_sums, row_sums, transposed
from textodds.parallel import ordered_map
from textodds.progress import tracked

_LARGEST_TABLE = 2**24  # weights in one block; a solve holds about six such tables

Lanes = tuple[np.ndarray, np.ndarray]  # weights as (lanes, features), and each lane's bias


def width_for(lanes: int) -> int:
    return next(width for width in WIDTHS if width >= lanes)


def widest(features: int) -> int:
    return max(width for width in WIDTHS if width <= 4 or width * features <= _LARGEST_TABLE)


def padded(lanes: np.ndarray) -> np.ndarray:
    """(lanes, n) as the solver's (n, width)."""
    spare = width_for(len(lanes)) - len(lanes)
    return transposed(np.vstack([lanes, np.zeros((spare, lanes.shape[1]), np.float32)]) if spare else lanes)


def feature_sums(matrix: Matrix, row_weights: np.ndarray) -> np.ndarray:
    """(lanes, features) from (lanes, rows)."""
    return transposed(column_sums(matrix, padded(row_weights)))[: len(row_weights)]


@dataclass(eq=False)
class Folds:
    """What all of a problem's blocks share."""

    problem: Problem

    @cached_property
    def weights(self) -> np.ndarray:
        """(folds + 1, rows): each row's weight, or zero where it is left out."""
        kept = self.problem.folds != np.arange(self.problem.fold_count + 1)[:, None]
        return (kept * self.problem.weights).astype(np.float32)

    @cached_property
    def totals(self) -> np.ndarray:
        return feature_sums(self.problem.matrix, self.weights)


@dataclass(eq=False)
class Block:
    """Every table here has a line for each lane, label by label."""

    folds: Folds
    labels: np.ndarray

    @cached_property
    def _membership(self) -> np.ndarray:
        return self.folds.problem.membership(self.labels)[:, None]

    def _by_lane(self, table: np.ndarray) -> np.ndarray:
        return table.reshape(len(self.labels) * len(self.folds.weights), -1)

    @cached_property
    def signed_weights(self) -> np.ndarray:
        """Each row's weight, negative where it lacks the label."""
        return self._by_lane((self._membership - (self._membership == 0)) * self.folds.weights)

    @cached_property
    def inside(self) -> np.ndarray:
        """Each feature's sum over the rows that have the label."""
        return feature_sums(self.folds.problem.matrix, self._by_lane((self._membership > 0) * self.folds.weights))

    @cached_property
    def outside(self) -> np.ndarray:
        rest = self.folds.totals - self.inside.reshape(len(self.labels), *self.folds.totals.shape)
        return self._by_lane(np.maximum(rest, 0, out=rest))

    @cached_property
    def known(self) -> np.ndarray:
        """Which features a lane has seen at all."""
        return np.tile(self.folds.totals != 0, (len(self.labels), 1))

    @property
    def own_lanes(self) -> np.ndarray:
        """(held-out rows, labels): the lane that left the row out."""
        problem = self.folds.problem
        return problem.folds[problem.held_out, None] + len(self.folds.weights) * np.arange(len(self.labels))

    def held_out_scores(self, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
        scores = row_sums(self.folds.problem.unseen, padded(weights))[:, : len(bias)] + bias.astype(np.float32)
        return np.take_along_axis(scores, self.own_lanes, axis=1)


def blocks_of(problem: Problem, lanes_each: int = 1) -> list[Block]:
    folds, outputs = Folds(problem), problem.outputs
    step = max(1, widest(problem.matrix.width) // (lanes_each * (problem.fold_count + 1)))
    return [Block(folds, outputs[first : first + step]) for first in range(0, len(outputs), step)]


def fit_blocks(problem: Problem, learn: Callable[[Block], Lanes]) -> Fit:
    blocks, scores = blocks_of(problem), []
    whole = slice(problem.fold_count, None, problem.fold_count + 1)

    def work(block: Block) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        weights, bias = learn(replace(block))  # a copy, so that its tables go when it is done
        return weights[whole].copy(), bias[whole], block.held_out_scores(weights, bias)

    def outputs() -> Iterator[Lanes]:
        for weights, bias, held_out in tracked(ordered_map(work, blocks, problem.threads), "Training", len(blocks)):
            scores.append(held_out)
            yield weights, bias

    return Fit(Scorer.from_outputs(outputs(), len(problem.outputs), problem.frequencies), np.hstack(scores))
