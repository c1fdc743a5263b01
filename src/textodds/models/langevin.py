"""Bayesian logistic regression by stochastic gradient Langevin dynamics (Welling & Teh 2011), label by label.

The prior on every weight is N(0, C). A step moves u, the weights' distance from their mode, by one random row i:

    u_f += e M_f / 2 * (-u_f / C + N cost_i (sigmoid(mode's score) - sigmoid(mode's score + u . x_i)) x_if) + noise

with noise of variance e M_f. Measuring each gradient from the mode's keeps its variance small (Baker et al. 2019), and
M is the inverse of the diagonal curvature there. Between the rows that have it, a feature only drifts towards the
prior, which has a closed form. So a draw costs a fixed number of rows, however many there are.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy import float32, uint32, uint64

from textodds.compiled import inline, kernel
from textodds.compiled.lanes import as_lanes, load, store, where_positive, zeros_for
from textodds.errors import ConvergenceWarning
from textodds.matrix import Matrix
from textodds.models.blocks import Block, blocks_of, feature_sums, padded, width_for
from textodds.models.problem import Fit, Problem
from textodds.models.scorer import Scorer
from textodds.models.solver import lane_table, row_sums, sigmoid_of_negative, solve, transposed
from textodds.parallel import ordered_map
from textodds.progress import tracked
from textodds.validation import require

CHAINS = 4
STEPS_PER_DRAW = 60_000
_BURN_IN_DRAWS = 4
_STEP_SIZE = 0.1  # how much of its own score's error one row corrects
_NOISE_ROWS = 2**14
_WATCHED_ROWS = 200
_HIGHEST_R_HAT = 1.2


@dataclass(eq=False)
class Posterior:
    """The scorer has `draws` columns for each output. `r_hat` is near 1 where the chains agree."""

    draws: int
    r_hat: float

    def check(self, columns: int, outputs: int) -> None:
        require(type(self.draws) is int and self.draws > 1 and columns == outputs * self.draws)

    def _by_draw(self, columns: np.ndarray) -> np.ndarray:
        return columns.reshape(len(columns), columns.shape[1] // self.draws, self.draws)

    def quantiles(self, columns: np.ndarray, level: float, multilabel: bool) -> np.ndarray:
        """(2, rows, labels): the ends of the central interval of the draws' probabilities."""
        chances = 1 / (1 + np.exp(-np.clip(self._by_draw(columns), -30, 30)))
        if not multilabel:
            chances = np.hstack([1 - chances, chances]) if chances.shape[1] == 1 else chances
            chances /= chances.sum(axis=1, keepdims=True)
        return np.quantile(chances, [(1 - level) / 2, (1 + level) / 2], axis=-1)

    def scores(self, columns: np.ndarray) -> np.ndarray:
        return _averaged(self._by_draw(columns))


def _averaged(scores: np.ndarray) -> np.ndarray:
    """The log odds of the mean probability over the last axis."""
    odds = np.exp(np.clip(scores, -60, 60, dtype=float))
    return np.log((odds / (1 + odds)).sum(axis=-1) / (1 / (1 + odds)).sum(axis=-1))


def sample_posterior(problem: Problem, variance: float, draws: int) -> tuple[Fit, Posterior]:
    each = -(-draws // CHAINS)
    blocks = blocks_of(problem, CHAINS)
    work = ordered_map(lambda block: _sample_block(replace(block), variance, each), blocks, problem.threads)
    tables, held_out, spreads = zip(*tracked(work, "Sampling", len(blocks)), strict=True)
    between, within = np.sum(spreads, axis=0)
    posterior = Posterior(each * CHAINS, float(np.sqrt(1 - 1 / each + between / (within + 1e-30))))
    if posterior.r_hat > _HIGHEST_R_HAT:
        advice = "Intervals are rough. Raise draws, or lower max_features."
        warnings.warn(f"The chains disagree (R-hat {posterior.r_hat:.2f}). {advice}", ConvergenceWarning, 2)
    table = np.vstack(tables)
    return Fit(Scorer.from_dense(transposed(table[:, :-1]), table[:, -1]), np.hstack(held_out)), posterior


def _sample_block(block: Block, variance: float, draws: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The draws as (outputs * draws, features + bias), held-out scores, and the variances between and within chains."""
    problem, lanes = block.folds.problem, len(block.signed_weights)
    whole = np.arange(problem.fold_count, lanes, problem.fold_count + 1)
    watched, mode = problem.matrix.take(problem.order[:_WATCHED_ROWS]), _mode(problem, block.signed_weights, variance)

    def scores(rows: Matrix, weights: np.ndarray) -> np.ndarray:
        flat = weights.reshape(-1, weights.shape[-1])
        return (row_sums(rows, padded(flat[:, :-1]))[:, : len(flat)] + flat[:, -1]).reshape(
            rows.rows, *weights.shape[:2]
        )

    kept, held_out, seen, means = [], [], [], np.zeros((lanes, CHAINS, mode.shape[1]), float32)
    for offsets in _chains(problem, block.signed_weights, mode, variance, draws, int(block.labels[0])):
        kept.append(offsets[whole])
        held_out.append(scores(problem.unseen, offsets))
        seen.append(scores(watched, offsets)[:, whole])
        means += offsets / draws
    # Over thousands of features, a few draws' mean is mostly chance. Only the part that the chains agree on is kept.
    mean = means.mean(axis=1)
    chance = means.var(axis=1, ddof=1).sum(axis=1) / CHAINS / ((mean**2).sum(axis=1) + 1e-30)
    centre = (mode - np.minimum(chance, 1)[:, None] * mean)[:, None]
    unseen = _averaged(np.dstack(held_out) + scores(problem.unseen, centre))
    spreads = np.array([np.mean(seen, axis=0).var(axis=-1, ddof=1).mean(), np.var(seen, axis=0, ddof=1).mean()])
    table = (np.concatenate(kept, axis=1) + centre[whole]).reshape(-1, mode.shape[1])
    return table, np.take_along_axis(unseen, block.own_lanes, axis=1), spreads


def _mode(problem: Problem, signed: np.ndarray, variance: float) -> np.ndarray:
    """(lanes, features + bias)."""
    ones = padded(np.ones((len(signed), problem.matrix.width), float32))
    solution = solve(problem.matrix, padded(float32(variance) * signed), ones, 1.0, True, 0.01, 1000, problem.order)
    return np.hstack([transposed(solution.weights), solution.bias[:, None]])[: len(signed)]


def _chains(
    problem: Problem, signed: np.ndarray, mode: np.ndarray, variance: float, draws: int, seed: int
) -> Iterator[np.ndarray]:
    """Each draw's distance from the mode, as (lanes, chains, features + bias)."""
    matrix, lanes = problem.matrix, len(signed)
    scores = row_sums(matrix, padded(mode[:, :-1])).T[:lanes] + mode[:, -1:]
    bends = np.abs(signed) / (2 + 2 * np.cosh(np.clip(scores, -30, 30)))
    squares = feature_sums(matrix._replace(values=matrix.values**2), bends)
    curvatures = np.append(squares.max(axis=0), bends.sum(axis=1).max())
    masses = 1 / (1 / variance + curvatures.astype(float))
    step = min(_STEP_SIZE / (masses @ curvatures + 1e-9), 0.02)

    random, width = np.random.default_rng(seed), width_for(lanes * CHAINS)
    noise, offsets = lane_table(_NOISE_ROWS, width), lane_table(len(masses), width)
    offsets[:] = random.standard_normal(offsets.shape, float32) * np.sqrt(masses, dtype=float32)[:, None]
    by_row = [as_lanes(padded(table.repeat(CHAINS, axis=0))) for table in (scores, np.abs(signed) * matrix.rows)]
    for draw in range(_BURN_IN_DRAWS + draws):
        random.standard_normal(dtype=float32, out=noise)
        rows, visited = (
            problem.order[random.integers(matrix.rows, size=STEPS_PER_DRAW)],
            np.zeros(len(masses), np.int64),
        )
        _walk(*matrix[:3], rows, *by_row, masses * step / 2, variance, as_lanes(noise), visited, as_lanes(offsets))
        if draw >= _BURN_IN_DRAWS:
            yield transposed(offsets)[: lanes * CHAINS].reshape(lanes, CHAINS, -1)


@inline
def _sigmoid(z: Any) -> Any:
    share = sigmoid_of_negative(where_positive(z, 0 - z, z))
    return where_positive(z, 1 - share, share)


@kernel
def _walk(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    mode_scores: np.ndarray,
    costs: np.ndarray,
    rates: np.ndarray,
    variance: float,
    noise: np.ndarray,
    visited: np.ndarray,
    state: np.ndarray,
) -> None:
    """Take a step for each of `rows`, overwriting `state` and `visited`. The last feature is the bias."""
    bias, seed = uint32(len(state) - 1), uint64(1)
    for step in range(len(rows) + 1):
        last = step == len(rows)  # when every feature catches up
        row = rows[min(step, len(rows) - 1)]
        start, end = (0, len(state) - 1) if last else (offsets[row], offsets[row + 1])
        moved = zeros_for(state)
        for at in range(start, end + 1):
            feature = bias if at == end else uint32(at) if last else uint32(columns[at])
            lost = -np.expm1((visited[feature] - step) * rates[feature] / variance)
            seed = seed * uint64(6364136223846793005) + uint64(1442695040888963407)
            kick = load(noise, (seed >> uint64(40)) % uint64(_NOISE_ROWS)) * np.sqrt(variance * lost * (2 - lost))
            here = load(state, feature)
            here = here - here * lost + kick
            store(state, feature, here)
            visited[feature] = step
            moved += here * (float32(1) if last or at == end else values[at])
        if not last:
            before = load(mode_scores, row)
            push = load(costs, row) * (_sigmoid(before) - _sigmoid(before + moved))
            for at in range(start, end + 1):
                feature, value = (bias, float32(1)) if at == end else (uint32(columns[at]), values[at])
                store(state, feature, load(state, feature) + push * (rates[feature] * value))
