"""SVMs and logistic regression, on plain features or on features scaled by naive Bayes.

With p and q a feature's sums over the rows with and without a label, and a the smoothing, the scale r is

    nbsvm         log(((p + a) / |p + a|_1) / ((q + a) / |q + a|_1))          (Wang & Manning 2012)
    nb-logistic   log(((p + a) / (rows with + a)) / ((q + a) / (rows without + a)))

NBSVM then trusts naive Bayes unless the SVM is sure: w becomes (1 - beta) * mean|w| + beta * w.
"""

import warnings
from dataclasses import dataclass
from typing import Literal

import numpy as np

from textodds.errors import ConvergenceWarning
from textodds.models.blocks import Block, Lanes, fit_blocks, padded
from textodds.models.counts import Counts
from textodds.models.l1 import solve_l1
from textodds.models.problem import Fit, Problem
from textodds.models.solver import solve, transposed


@dataclass(eq=False)
class Linear:
    loss: Literal["hinge", "logistic"] = "hinge"
    C: float = 1.0
    penalty: Literal["l2", "l1"] = "l2"
    ratio: Literal["words", "rows"] | None = None  # what the sums are divided by
    alpha: float = 1.0
    beta: float = 1.0
    tolerance: float = 0.1
    max_passes: int = 1000

    def fit(self, problem: Problem, ratios: np.ndarray | None = None) -> Fit:
        """`ratios` is each output's r, where it was counted on more rows than these."""
        stalled: list[bool] = []

        def learn(block: Block) -> Lanes:
            r = None
            if ratios is not None:
                r = ratios[block.labels - problem.outputs[0]]
            elif self.ratio:
                sizes = [np.maximum(side * block.signed_weights, 0).sum(axis=1, keepdims=True) for side in (1, -1)]
                r = self._log_ratios(block.inside, block.outside, sizes, block.known, problem.continuous)
            weights, bias, converged = (self._laplace if self.penalty == "l1" else self._gaussian)(problem, block, r)
            stalled.append(not converged)
            return (weights, bias) if r is None else interpolated(weights, bias, r, self.beta, problem.continuous)

        fit = fit_blocks(problem, learn)
        if any(stalled):
            advice = "Raise max_passes or tolerance, or lower C."
            warnings.warn(f"The solver did not converge in {self.max_passes} passes. {advice}", ConvergenceWarning, 2)
        return fit

    def ratios_of(self, counts: Counts, continuous: int) -> np.ndarray:
        """Each output's r, from counts."""
        (totals, everyone), count = counts.overall, len(counts.rows)
        lines = np.arange(count // 2, count - 1) if counts.multilabel else np.arange(int(count == 2), count)
        inside, own = counts.table[lines].toarray().astype(np.float32), counts.rows[lines, None]
        outside, known = np.maximum(totals.astype(np.float32) - inside, 0), np.tile(totals != 0, (len(lines), 1))
        return self._log_ratios(inside, outside, [own, everyone - own], known, continuous)

    def _log_ratios(
        self, inside: np.ndarray, outside: np.ndarray, rows: list[np.ndarray], known: np.ndarray, continuous: int
    ) -> np.ndarray:
        """r as (lanes, features): zero for a feature that a lane has not seen, and one for a continuous one."""
        a, counted = np.float32(self.alpha), np.s_[:, continuous:]
        if self.ratio == "words":
            smoothing = a * np.maximum([[np.count_nonzero(lane)] for lane in known[counted]], 1)
            totals = [side[counted].sum(axis=1, keepdims=True) + smoothing for side in (inside, outside)]
        else:
            totals = [size + a for size in rows]
        r = inside + a
        r[:, :continuous] = 1
        r /= outside + a
        np.log(r, out=r)
        r += np.log(totals[1] / totals[0]).astype(np.float32)
        r *= known
        r[:, :continuous] = 1
        return r

    def _gaussian(self, problem: Problem, block: Block, r: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, bool]:
        lanes = len(block.signed_weights)
        variances = padded(np.ones((lanes, problem.matrix.width), np.float32) if r is None else r * r)
        costs, logistic = padded(np.float32(self.C) * block.signed_weights), self.loss == "logistic"
        solution = solve(
            problem.matrix, costs, variances, 1.0, logistic, self.tolerance, self.max_passes, problem.order
        )
        return transposed(solution.weights)[:lanes], solution.bias[:lanes], solution.converged

    def _laplace(self, problem: Problem, block: Block, r: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, bool]:
        from scipy import sparse

        columns = sparse.vstack([problem.matrix.to_scipy().T, np.ones((1, problem.matrix.rows))], "csr", np.float64)
        solved = []
        for lane, signed in enumerate(block.signed_weights):
            scale = np.ones(columns.shape[0]) if r is None else np.append(r[lane], 1)
            scaled = columns if r is None else (sparse.diags_array(scale) @ columns).tocsr()
            weights, converged = solve_l1(scaled, self.C * signed, self.tolerance, self.max_passes)
            solved.append((weights * scale, converged))
        table = np.array([weights for weights, _ in solved], np.float32)
        return table[:, :-1], table[:, -1], all(converged for _, converged in solved)


def interpolated(weights: np.ndarray, bias: np.ndarray, r: np.ndarray, beta: float, continuous: int) -> Lanes:
    """Overwrites `weights`, which already include r."""
    if beta == 1:
        return weights, bias
    counted = np.s_[:, continuous:]
    sizes = np.abs(weights[counted] / (np.abs(r[counted]) + np.float32(1e-20))).sum(axis=1, keepdims=True)
    mean = sizes / np.maximum([[np.count_nonzero(lane != 0)] for lane in r[counted]], 1)
    weights *= np.float32(beta)
    weights[counted] += ((1 - beta) * mean).astype(np.float32) * r[counted]
    return weights, beta * bias
