"""Logistic regression under a Laplace prior, which sets most weights to exactly zero.

Minimises  |w|_1 + |b| + sum_i cost_i * log(1 + exp(-sign_i * (w . x_i + b)))  by proximal Newton steps, each solved by
coordinate descent on the weights that could move (Friedman, Hastie & Tibshirani 2010; Yuan, Ho & Lin 2012).
"""

from typing import Any

import numpy as np
from numpy import uint32, uint64

from textodds.compiled import kernel


def solve_l1(by_feature: Any, signed_costs: np.ndarray, tolerance: float, max_passes: int) -> tuple[np.ndarray, bool]:
    """The weights, and whether they converged. `by_feature` is the transposed matrix in CSR, with a row of ones."""
    from scipy.special import expit

    signs, costs = np.sign(signed_costs), np.abs(signed_costs).astype(np.float64)
    weights, scores = np.zeros(by_feature.shape[0]), np.zeros(len(signs))

    def objective(weights: np.ndarray, scores: np.ndarray) -> float:
        return np.abs(weights).sum() + (costs * np.logaddexp(0, -signs * scores)).sum()

    for _ in range(max_passes):
        wrong = expit(-signs * scores)
        slopes, bends = -signs * costs * wrong, costs * wrong * (1 - wrong)
        gradient = by_feature @ slopes
        violations = np.where(weights == 0, np.abs(gradient) - 1, np.abs(gradient + np.sign(weights)))
        if violations.max() <= tolerance:
            return weights, True
        movable = np.flatnonzero((weights != 0) | (violations > 0))
        proposal, change = weights.copy(), np.zeros(len(signs))
        parts = by_feature.indptr, by_feature.indices, by_feature.data
        for _ in range(50):
            if _one_pass(*parts, movable, gradient, bends, proposal, change) <= 0.1 * violations.max():
                break
        size, before = 1.0, objective(weights, scores)
        while size > 1e-6 and objective(weights + size * (proposal - weights), scores + size * change) > before:
            size /= 2
        weights, scores = weights + size * (proposal - weights), scores + size * change
    return weights, False


@kernel
def _one_pass(
    offsets: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    movable: np.ndarray,
    gradient: np.ndarray,
    bends: np.ndarray,
    weights: np.ndarray,
    change: np.ndarray,
) -> float:
    """One sweep over the quadratic model. Overwrites `weights` and `change`, which is how far the scores have moved."""
    worst = 0.0
    for feature in movable:
        slope, bend = gradient[feature], 1e-9
        for at in range(uint64(offsets[feature]), uint64(offsets[feature + 1])):
            weighted = bends[uint32(rows[at])] * values[at]
            slope += weighted * change[uint32(rows[at])]
            bend += weighted * values[at]
        free = weights[feature] - slope / bend
        step = max(free - 1 / bend, 0.0) + min(free + 1 / bend, 0.0) - weights[feature]
        if step:
            weights[feature] += step
            worst = max(worst, abs(step) * bend)
            for at in range(uint64(offsets[feature]), uint64(offsets[feature + 1])):
                change[uint32(rows[at])] += step * values[at]
    return worst
