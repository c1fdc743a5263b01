"""One linear model from several that were each fitted to a fair part of the rows (after Tresp 2000).

With h how much a part's rows say about a feature, beside the prior's 1, the joint weight is

    w = sum over parts of (1 + h) w  /  (1 + sum over parts of h)

So a common feature's weights are averaged, and a rare one's are added. Plain averaging lost 2 to 5 points on 16 parts.
"""

from dataclasses import dataclass, replace

import numpy as np

from textodds.models.blocks import feature_sums
from textodds.models.counts import Counts
from textodds.models.linear import Linear, interpolated
from textodds.models.problem import Problem
from textodds.models.scorer import Scorer


@dataclass(eq=False)
class Votes:
    """Sums over parts. The tables are (outputs, features)."""

    weights: np.ndarray
    evidence: np.ndarray
    bias: np.ndarray
    rows: float
    parts: int = 1

    def __add__(self, other: "Votes") -> "Votes":
        return Votes(*(mine + vars(other)[name] for name, mine in vars(self).items()))


@dataclass(eq=False)
class Committee:
    linear: Linear
    ratios: np.ndarray | None  # of all the rows, as (outputs, features)
    continuous: int

    @classmethod
    def of(cls, linear: Linear, counts: Counts, continuous: int) -> "Committee":
        return cls(linear, linear.ratios_of(counts, continuous) if linear.ratio else None, continuous)

    def vote(self, problem: Problem) -> Votes:
        linear, matrix, rows = self.linear, problem.matrix, float(problem.weights.sum())
        scorer = replace(linear, beta=1).fit(problem, self.ratios).scorer
        squares = feature_sums(matrix._replace(values=matrix.values**2), problem.weights[None].astype(np.float32))
        evidence = squares if self.ratios is None else squares * self.ratios**2
        noise = 1 + (0.5 if linear.loss == "hinge" else 6) / linear.C
        # Interpolation pulls NBSVM towards the counts of all the rows anyway. The others did best with a strong say.
        evidence *= (1 if linear.beta < 1 else 10) / (evidence.sum(axis=1, keepdims=True) / max(rows, 1e-9) + noise)
        return Votes((1 + evidence) * scorer.weights.reshape(matrix.width, -1).T, evidence, scorer.bias * rows, rows)

    def scorer(self, votes: Votes) -> Scorer:
        weights, bias = votes.weights / (1 + votes.evidence), votes.bias / votes.rows
        if self.ratios is not None:
            weights, bias = interpolated(weights, bias, self.ratios, self.linear.beta, self.continuous)
        return Scorer.from_dense(weights.T, bias)
