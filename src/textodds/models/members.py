"""The models that `auto` blends. Each is linear in the same matrix, so that a blend of them is one table of weights.

- An SVM whose prior variance for a feature is its squared naive Bayes log ratio, as in NBSVM.
- An SVM whose prior variance is the feature's inverse document frequency.
- Multinomial naive Bayes, once for each view of the text.

Variances are scaled so that a mean row has length 1, which lets one C serve every data set.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from textodds.matrix import Matrix
from textodds.models.blocks import Block, blocks_of, feature_sums, padded
from textodds.models.problem import Problem
from textodds.models.solver import row_sums, solve, transposed
from textodds.parallel import ordered_map
from textodds.progress import tracked

_BAYES_SMOOTHING = np.float32(0.1)  # in mean values of a feature


class _Tuning(NamedTuple):
    cost: float
    balance: float  # a label's own rows count (other rows / own rows) to this power
    bias_variance: float
    smoothing_power: float  # of the label's share of the words
    floor: float  # added to each squared ratio
    tolerance: float
    passes: int


# Where labels do not compete, each must rank its own few rows above all the others, with little to go on.
_ONE_LABEL, _MANY_LABELS = _Tuning(1, 0, 0.1, 0.5, 0, 0.6, 8), _Tuning(0.1, 0.7, 1, 0.2, 0.2, 0.2, 20)


class Members(NamedTuple):
    """The SVMs, then naive Bayes, which is one member for each view."""

    tables: list[np.ndarray]  # (outputs, features)
    biases: np.ndarray  # (SVMs, outputs)
    held_out_scores: np.ndarray  # (members, held-out rows, outputs)


@dataclass(eq=False)
class Ensemble:
    problem: Problem
    views: np.ndarray  # each column's view; the last view is the columns that are not n-grams
    emphasis: np.ndarray  # each view's factor on its prior variances
    svms: tuple[str, ...]  # "ratio", "rarity"

    @property
    def _tuning(self) -> _Tuning:
        return _MANY_LABELS if self.problem.multilabel else _ONE_LABEL

    def fit(self) -> Members:
        blocks = blocks_of(self.problem, len(self.svms))
        self._mean_values, self._mean_squares, self._segments  # noqa: B018 (worked out before the threads start)
        work = ordered_map(lambda block: self._fit_block(replace(block)), blocks, self.problem.threads)
        tables, biases, scores = zip(*tracked(work, "Training", len(blocks)), strict=True)
        return Members(
            list(map(np.vstack, zip(*tables, strict=True))), np.hstack(biases), np.concatenate(scores, axis=2)
        )

    def _fit_block(self, block: Block) -> Members:
        problem, lanes = self.problem, len(block.signed_weights)
        variances = np.vstack([self._variances(block, kind) for kind in self.svms])
        signed, tuning = block.signed_weights, self._tuning
        own, others = (np.maximum(side * signed, 0).sum(axis=1, keepdims=True) + 1 for side in (1, -1))
        signed = (
            signed * np.where(signed > 0, (others / own) ** np.float32(tuning.balance), 1) * np.float32(tuning.cost)
        )
        costs = padded(np.tile(signed, (len(self.svms), 1)))
        solution = solve(
            problem.matrix,
            costs,
            padded(variances),
            tuning.bias_variance,
            False,
            tuning.tolerance,
            tuning.passes,
            problem.order,
        )
        # Naive Bayes ranks a rare label's rows badly, and so would spoil a multi-label blend.
        bayes = np.zeros_like(variances[:lanes]) if problem.multilabel else self._bayes(block)

        rows, (segments, segment_rows, segment_views) = len(problem.held_out), self._segments
        svm_scores = (row_sums(problem.unseen, solution.weights) + solution.bias)[:, : len(variances)]
        scores = np.zeros((len(self.svms) + len(self.emphasis), rows, lanes), np.float32)
        scores[: len(self.svms)] = svm_scores.reshape(rows, len(self.svms), lanes).transpose(1, 0, 2)
        scores[len(self.svms) + segment_views, segment_rows] = row_sums(segments, padded(bayes))[:, :lanes]

        whole = np.arange(problem.fold_count, len(variances), problem.fold_count + 1).reshape(len(self.svms), -1)
        tables = [*transposed(solution.weights)[whole], bayes[whole[0]]]
        return Members(tables, solution.bias[whole], np.take_along_axis(scores, block.own_lanes[None], axis=2))

    def _variances(self, block: Block, kind: str) -> np.ndarray:
        problem, counted = self.problem, self.problem.continuous
        if kind == "rarity":
            variances = np.tile(self._rarities, (len(block.signed_weights), 1))
        else:
            inside, outside = (
                side[:, counted:].sum(axis=1, keepdims=True) + np.float32(1e-6)
                for side in (block.inside, block.outside)
            )
            smoothing = self._mean_values[self.views] * (inside / outside) ** np.float32(self._tuning.smoothing_power)
            variances = np.abs(block.inside) + smoothing
            smoothing += block.outside * (inside / outside)
            variances /= smoothing
            np.log(variances, out=variances)
            variances *= variances
            if problem.multilabel:
                variances += np.float32(self._tuning.floor)
                variances *= self._rarities
        variances *= self.emphasis[self.views]
        variances[:, :counted] = 0
        variances /= np.einsum("lf,f->l", variances, self._mean_squares)[:, None] + np.float32(1e-12)
        variances[:, :counted] = 1 / max(self._mean_squares[:counted].sum(), 1)
        return variances

    def _bayes(self, block: Block) -> np.ndarray:
        """log P(feature | label) against log P(feature | the rest), or against the whole where classes compete."""
        problem, known = self.problem, block.known
        smoothing = _BAYES_SMOOTHING * self._mean_values[self.views] * known
        competing = len(problem.outputs) > 1
        rest = np.tile(block.folds.totals, (len(block.labels), 1)) if competing else block.outside
        inside, rest = (np.abs(side) + smoothing + np.float32(1e-20) for side in (block.inside, rest))
        inside[:, : problem.continuous] = rest[:, : problem.continuous] = 1e-20
        scales = (self._by_view(rest) / self._by_view(inside)).astype(np.float32)
        inside /= rest
        inside *= scales.take(self.views, axis=1)
        np.log(inside, out=inside)
        inside *= known
        inside[:, : problem.continuous] = 0
        return inside

    def _by_view(self, table: np.ndarray) -> np.ndarray:
        """(lanes, views) sums, never zero. A view's columns lie in a few long runs."""
        sums = np.full((len(self.emphasis), len(table)), 1e-20)
        np.add.at(sums, self.views[self._runs], np.add.reduceat(table, self._runs, axis=1).T)
        return sums.T

    @cached_property
    def _rarities(self) -> np.ndarray:
        return 1 + np.log((1 + self.problem.matrix.rows) / (1 + self.problem.frequencies), dtype=np.float32)

    @cached_property
    def _runs(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.views, prepend=np.int8(-1)))

    @cached_property
    def _mean_values(self) -> np.ndarray:
        problem = self.problem
        sums = np.abs(feature_sums(problem.matrix, problem.weights[None].astype(np.float32)))
        return (self._by_view(sums) / self._by_view(problem.frequencies[None] + 1e-9))[0].astype(
            np.float32
        ) + np.float32(1e-12)

    @cached_property
    def _mean_squares(self) -> np.ndarray:
        matrix = self.problem.matrix
        return feature_sums(
            matrix._replace(values=matrix.values**2), np.full((1, matrix.rows), 1 / matrix.rows, np.float32)
        )[0]

    @cached_property
    def _segments(self) -> tuple[Matrix, np.ndarray, np.ndarray]:
        """The held-out rows cut where their view changes, with each piece's row and view."""
        unseen = self.problem.unseen
        views = self.views.take(unseen.columns)
        opens = np.ones(len(views) + 1, bool)
        np.not_equal(views[1:], views[:-1], out=opens[1:-1])
        opens[unseen.offsets] = True
        offsets = np.flatnonzero(opens)
        rows = np.searchsorted(unseen.offsets, offsets[:-1], "right") - 1
        return unseen._replace(offsets=offsets), rows, views[offsets[:-1]].astype(np.intp)
