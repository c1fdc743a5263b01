"""Dual coordinate descent for L2-regularised linear models, on up to sixteen problems at once.

Each lane minimises, over weights w and a bias b,

    sum_f w_f^2 / (2 variance_f)  +  b^2 / (2 bias_variance)  +  sum_i cost_i * loss(sign_i * (w . x_i + b))

with the squared hinge (Hsieh et al. 2008) or the logistic loss (Yu, Huang & Lin 2011). Scaling feature f by r_f is the
same as giving it the variance r_f^2, so NBSVM needs no scaled copy of the matrix. A row of cost 0 is held out.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32, uint32, uint64

from textodds.compiled import aligned_zeros, inline, kernel, prefetch
from textodds.compiled.lanes import as_lanes, largest_magnitude, load, store, where_positive, zeros_for
from textodds.matrix import Matrix

_LOOKAHEAD = uint64(32)
_SAFETY = 0.25  # a row is set aside once its margin is clear by this share of the largest gradient


class Solution(NamedTuple):
    weights: np.ndarray  # (features, lanes)
    bias: np.ndarray  # (lanes,)
    duals: np.ndarray  # (rows, lanes), signed
    converged: bool


def lane_table(rows: int, lanes: int) -> np.ndarray:
    return aligned_zeros(rows, lanes, float32)


def transposed(table: np.ndarray) -> np.ndarray:
    """Between the solver's (features, lanes) and (lanes, features), on which NumPy's arithmetic is fast."""
    result = lane_table(*table.shape[::-1])
    _transpose(np.ascontiguousarray(table, float32), result)
    return result


@kernel
def _transpose(table: np.ndarray, result: np.ndarray) -> None:
    rows, columns = table.shape
    for top in range(0, rows, 256):
        for left in range(0, columns, 256):
            for row in range(uint64(top), uint64(min(top + 256, rows))):
                for column in range(uint64(left), uint64(min(left + 256, columns))):
                    result[column, row] = table[row, column]


def column_sums(matrix: Matrix, row_weights: np.ndarray) -> np.ndarray:
    """`matrix.T @ row_weights`, for a (rows, lanes) table."""
    sums = lane_table(matrix.width, row_weights.shape[1])
    _add_rows(*matrix[:3], as_lanes(row_weights), as_lanes(sums))
    return sums


def row_sums(matrix: Matrix, column_weights: np.ndarray) -> np.ndarray:
    """`matrix @ column_weights`, for a (features, lanes) table."""
    sums = lane_table(matrix.rows, column_weights.shape[1])
    _dot_rows(*matrix[:3], as_lanes(column_weights), as_lanes(sums))
    return sums


def solve(
    matrix: Matrix,
    signed_costs: np.ndarray,
    variances: np.ndarray,
    bias_variance: float,
    logistic: bool,
    tolerance: float,
    max_passes: int,
    order: np.ndarray | None = None,
) -> Solution:
    """Solve until the largest dual gradient, or four times the typical one, is within `tolerance`.

    Each pass is a shuffle of `order`.
    """
    lanes = signed_costs.shape[1]
    duals, weights, bias = (lane_table(rows, lanes) for rows in (matrix.rows, matrix.width, 1))
    curvatures = lane_table(matrix.rows, lanes)
    tables = [as_lanes(table) for table in (signed_costs, variances, curvatures, duals, weights, bias)]

    every_row = np.arange(matrix.rows) if order is None else order
    random = np.random.default_rng(0)
    active, safe_margin = every_row, np.inf
    for done in range(max_passes):
        visits = random.permutation(active)
        kept, worst, squares = _one_pass(*matrix[:3], visits, *tables, bias_variance, logistic, not done, safe_margin)
        if min(worst, 4 * np.sqrt(squares / len(every_row))) > tolerance:
            active, safe_margin = visits[:kept], _SAFETY * worst
        elif len(active) < len(every_row):  # the rows that were set aside get the last word
            active = every_row
        else:
            return Solution(weights, bias[0], duals, True)
    return Solution(weights, bias[0], duals, False)


@inline
def _dot(columns: np.ndarray, values: np.ndarray, start: uint64, end: uint64, table: np.ndarray) -> Any:
    even = odd = zeros_for(table)  # two sums, so that one need not wait for the other
    while start + uint64(1) < end:
        prefetch(table, columns[min(start + _LOOKAHEAD, end - uint64(1))])
        prefetch(table, columns[min(start + _LOOKAHEAD + uint64(1), end - uint64(1))])
        even += load(table, uint32(columns[start])) * values[start]
        odd += load(table, uint32(columns[start + uint64(1)])) * values[start + uint64(1)]
        start += uint64(2)
    if start < end:
        even += load(table, uint32(columns[start])) * values[start]
    return even + odd


@kernel
def _dot_rows(
    offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, table: np.ndarray, sums: np.ndarray
) -> None:
    for row in range(len(sums)):
        store(sums, row, _dot(columns, values, uint64(offsets[row]), uint64(offsets[row + 1]), table))


@kernel
def _add_rows(offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(rows)):
        weight = load(rows, row)
        if largest_magnitude(weight) > 0:
            for at in range(uint64(offsets[row]), uint64(offsets[row + 1])):
                column = uint32(columns[at])
                store(sums, column, load(sums, column) + weight * values[at])


@inline
def sigmoid_of_negative(z: Any) -> Any:
    """1 / (1 + exp(-z)) for z <= 0, from arithmetic alone: a series for exp(z / 32), squared five times."""
    x = where_positive(z + 30, z, -30) / 32
    power = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x / 720)))))
    for _ in range(5):
        power = power * power
    return power / (1 + power)


@inline
def _logistic_dual(margin: Any, dual: Any, cost: Any, curvature: Any) -> Any:
    """The dual `cost * sigmoid(z)` for which z + margin + curvature * (new dual - dual) = 0, by Newton's method.

    The equation is convex for z < 0, where Newton's method cannot oscillate. A positive root is found by symmetry.
    """
    slope = curvature * cost
    constant = margin - curvature * dual
    negative = constant + slope / 2
    constant = where_positive(negative, constant, 0 - constant - slope)
    z = where_positive(negative, 0 - margin, margin)
    share = step = z
    for _ in range(30):
        z = where_positive(z, 0, z)
        share = sigmoid_of_negative(z)
        step = (z + slope * share + constant) / (1 + slope * share * (1 - share))
        z = z - step
        if largest_magnitude(step * where_positive(z + 30, 1, 0)) < 0.01:
            break
    share = share * where_positive(1 - step, 1 - step * (1 - share), 0)
    return cost * where_positive(negative, share, 1 - share)


@kernel
def _one_pass(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    order: np.ndarray,
    signed_costs: np.ndarray,
    variances: np.ndarray,
    curvatures: np.ndarray,
    duals: np.ndarray,
    weights: np.ndarray,
    biases: np.ndarray,
    bias_variance: float,
    logistic: bool,
    first_pass: bool,
    safe_margin: float,
) -> tuple[int, float, float]:
    """Visit the rows in `order`, overwriting `duals`, `weights` and `biases` (and `curvatures` on the first pass).

    Rows that still matter move to the front of `order`. Returns their number, the largest gradient, and the
    sum of the squared gradients.
    """
    kept, worst, squares = 0, 0.0, 0.0
    bias = load(biases, 0)
    for visit in range(len(order)):
        if visit + 4 < len(order):
            soon, later = order[visit + 2], order[visit + 4]
            prefetch(offsets, later)
            prefetch(signed_costs, soon)
            prefetch(duals, soon)
            prefetch(curvatures, soon)
            for at in range(offsets[soon], min(offsets[soon + 1], offsets[soon] + 512), 16):
                prefetch(columns, at)
                prefetch(values, at)
        row = order[visit]
        start, end = uint64(offsets[row]), uint64(offsets[row + 1])
        curvature = load(curvatures, row)
        if first_pass:
            for at in range(start, end):
                curvature += load(variances, uint32(columns[at])) * (values[at] * values[at])
            curvature += bias_variance
            store(curvatures, row, curvature)

        sign = where_positive(load(signed_costs, row), 1, -1)
        cost, dual = sign * load(signed_costs, row), sign * load(duals, row)
        margin = sign * (_dot(columns, values, start, end, weights) + bias)
        if logistic:
            better = _logistic_dual(margin, dual, cost, curvature)
        else:
            better = dual - (2 * cost * (margin - 1) + dual) / (2 * cost * curvature + 1)
            better = where_positive(better, better, 0)

        step = sign * (better - dual)
        gradient = largest_magnitude(step * (curvature + 1 / (2 * cost + 1e-20)))
        if gradient > 0:
            worst, squares = max(worst, gradient), squares + gradient * gradient
            store(duals, row, sign * better)
            bias += step * bias_variance
            for at in range(start, end):
                column = uint32(columns[at])
                store(weights, column, load(weights, column) + load(variances, column) * (step * values[at]))
        if largest_magnitude(better + where_positive(1 + safe_margin - margin, cost, 0)) > 0:
            order[kept] = row
            kept += 1
    store(biases, 0, bias)
    return kept, worst, squares
