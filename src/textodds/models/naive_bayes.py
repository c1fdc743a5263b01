"""Naive Bayes: each variant turns counts into the weights of log P(class) + sum of log P(feature | class).

With n the count of a feature in a class and a the smoothing:

    multinomial   P(f | c) = (n + a) / (all counts in c + a |V|)
    bernoulli     P(f | c) = (n + a) / (rows of c + 2a), and an absent feature has 1 - P(f | c)
    complement    the multinomial of all the other classes, negated (Rennie et al. 2003)

For example, a class with the one text "good good fun", in a vocabulary of four words, has P(good | c) = 3/7 at a = 1.
A numeric column is Gaussian. It arrives as the features (1, z, z^2), in which its log density is linear.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from textodds.matrix import Matrix, owners
from textodds.models.counts import Counts
from textodds.models.problem import Fit, Problem
from textodds.models.scorer import Scorer
from textodds.validation import require

# Maximum likelihood is this much smoothing, so that a word which no class can explain gives odds and not 0/0.
_LEAST_SMOOTHING = 1e-10
_LEAST_VARIANCE = 1e-9
_TINY = 1e-300


class _Cells(NamedTuple):
    """The non-zero counts of text features, and the totals that go with them."""

    counts: np.ndarray
    labels: np.ndarray
    features: np.ndarray
    rows: np.ndarray
    vocabulary: int

    def by_label(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.labels, values, len(self.rows))


# A variant gives what each cell adds to its label's weight, each label's weight at a count of zero, and its bias.
_Weights = tuple[np.ndarray, np.ndarray, np.ndarray | float]


def _multinomial(cells: _Cells, a: float) -> _Weights:
    return np.log1p(cells.counts / a), np.log(a / (cells.by_label(cells.counts) + a * cells.vocabulary)), 0.0


def _complement(cells: _Cells, a: float) -> _Weights:
    # -log(feature's total + a) is left out: it is the same for every class.
    elsewhere = np.bincount(cells.features, cells.counts)[cells.features] - cells.counts
    others = cells.counts.sum() - cells.by_label(cells.counts)
    return np.log1p(cells.counts / (elsewhere + a)), np.log(others / cells.vocabulary + a), 0.0


def _bernoulli(cells: _Cells, a: float) -> _Weights:
    rows = cells.rows
    absent = np.log((np.maximum(rows[cells.labels] - cells.counts, 0) + a) / (rows[cells.labels] + a))
    all_absent = cells.by_label(absent) + cells.vocabulary * np.log((rows + a) / (rows + 2 * a))
    return np.log1p(cells.counts / a) - absent, np.log(a / (rows + a)), all_absent


_VARIANTS: dict[str, Callable[[_Cells, float], _Weights]] = {
    "multinomial": _multinomial,
    "complement": _complement,
    "bernoulli": _bernoulli,
}


def _gaussian(moments: np.ndarray) -> np.ndarray:
    """Weights for the features (1, z, z^2) from their sums. Both are (3 * columns, labels)."""
    count, total, squares = np.split(moments, 3)
    mean = total / np.maximum(count, _TINY)
    variance = np.where(count > 0, np.maximum(squares / np.maximum(count, _TINY) - mean**2, 0) + _LEAST_VARIANCE, 1)
    return np.vstack([-(mean**2 / variance + np.log(2 * np.pi * variance)) / 2, mean / variance, -0.5 / variance])


@dataclass(eq=False)
class NaiveBayes:
    variant: str = "multinomial"
    alpha: float = 1.0
    estimate: Literal["mean", "ml", "map", "bayes"] = "mean"
    prior: str | list[float] = "empirical"  # or "smoothed", "uniform", or one probability for each label
    numeric: int = 0  # the first 3 * numeric features are Gaussian moments

    def check(self, width: int) -> None:
        require(self.variant in _VARIANTS and self.alpha >= 0 and 0 <= 3 * self.numeric <= width)

    @property
    def smoothing(self) -> float:
        return max({"ml": 0, "map": self.alpha - 1}.get(self.estimate, self.alpha), _LEAST_SMOOTHING)

    def fit(self, problem: Problem, counts: Counts) -> Fit:
        """`counts` include the problem's rows, and maybe many more."""
        scores = np.empty((len(problem.held_out), len(problem.outputs)))
        for fold in range(problem.fold_count):
            rest = counts.plus(Counts.of(problem, problem.folds == fold), -1)
            unseen = problem.matrix.take(np.flatnonzero(problem.folds == fold))
            unseen.values[~self._known(rest)[unseen.columns]] = 0
            scores[problem.folds[problem.held_out] == fold] = self.scorer(rest).score(unseen) + self.correction(
                rest, unseen
            )
        return Fit(self.scorer(counts), scores)

    def scorer(self, counts: Counts) -> Scorer:
        if not counts.multilabel:
            return self._contest_scorer(counts, self.prior)
        priors = [
            self.prior if isinstance(self.prior, str) else [1 - self.prior[at], self.prior[at]]
            for at in range(len(counts.rows) // 2)
        ]
        scorers = map(self._contest_scorer, counts.contests(), priors)
        totals = np.abs(counts.overall[0])
        return Scorer.from_outputs(((one.weights[None], one.bias) for one in scorers), len(priors), totals)

    def _known(self, counts: Counts) -> np.ndarray:
        known = np.zeros(counts.width, bool)
        known[counts.features] = known[: 3 * self.numeric] = True
        return known

    def _cells(self, counts: Counts) -> _Cells:
        text = counts.features >= 3 * self.numeric if self.numeric else slice(None)
        vocabulary = max(int(self._known(counts).sum()) - 3 * self.numeric, 1)
        return _Cells(
            np.maximum(counts.sums[text], 0),
            owners(counts.offsets)[text],
            counts.features[text],
            counts.rows,
            vocabulary,
        )

    def _contest_scorer(self, counts: Counts, prior: str | list[float]) -> Scorer:
        from scipy import sparse

        cells = self._cells(counts)
        extra, base, bias = _VARIANTS[self.variant](cells, self.smoothing)
        table = sparse.coo_array((extra, (cells.features, cells.labels)), (counts.width, len(counts.rows)))
        if self.numeric:
            gaussian = sparse.coo_array(_gaussian(counts.cells(np.arange(3 * self.numeric))) - base)
            gaussian.resize(table.shape)
            table = table + gaussian
        shares = {"empirical": counts.rows, "smoothed": counts.rows + 1, "uniform": np.ones_like(counts.rows)}
        share = shares[prior] if isinstance(prior, str) else np.array(prior)
        bias = bias + np.log(np.maximum(share / max(share.sum(), _TINY), _TINY))
        # A Gaussian's three terms nearly cancel where its variance is small, which single precision cannot hold.
        dtype = np.float64 if self.numeric else np.float32
        if len(counts.rows) == 2:
            return Scorer.from_dense(table @ np.array([-1.0, 1.0]) + np.diff(base), np.diff(bias), dtype)
        return Scorer.from_sparse(table, base, bias, dtype)

    def correction(self, counts: Counts, matrix: Matrix) -> np.ndarray | float:
        """What the fully Bayesian estimate adds to the linear scores: a word that has come once is likelier to recur.

        A Bernoulli's posterior predictive is its posterior mean, so it needs none.
        """
        if self.estimate != "bayes" or self.variant != "multinomial":
            return 0.0
        from scipy.sparse import csr_array
        from scipy.special import gammaln

        def excess(prior: np.ndarray, times: np.ndarray) -> np.ndarray:
            return gammaln(prior + times[:, None]) - gammaln(prior) - times[:, None] * np.log(prior)

        words = self._words_only(matrix)
        repeated = np.flatnonzero((words.values != 1) & (words.values != 0))
        by_text = csr_array(
            (np.ones(len(repeated)), (owners(words.offsets)[repeated], np.arange(len(repeated)))),
            (words.rows, len(repeated)),
        )
        lengths = words.to_scipy().sum(axis=1)

        def by_class(contest: Counts) -> np.ndarray:
            each = excess(contest.cells(words.columns[repeated]) + self.smoothing, words.values[repeated])
            return by_text @ each - excess(self._concentrations(contest), lengths)

        return np.hstack([np.diff(part) if part.shape[1] == 2 else part for part in map(by_class, counts.contests())])

    def score_variances(self, counts: Counts, matrix: Matrix) -> np.ndarray:
        """Each score's variance under the Dirichlet posterior of the word probabilities (for Bernoulli, the Betas)."""
        from scipy.special import zeta

        def trigamma(x: np.ndarray) -> np.ndarray:
            return zeta(2, x)

        a, words = self.smoothing, self._words_only(matrix)
        used, columns = np.unique(words.columns, return_inverse=True)
        squares = Matrix(words.offsets, columns, words.values**2, len(used)).to_scipy()
        lengths = words.to_scipy().sum(axis=1)[:, None]

        def by_class(contest: Counts) -> np.ndarray:
            seen, totals = contest.cells(used), self._concentrations(contest)
            if self.variant == "bernoulli":
                cells, rows = self._cells(contest), contest.rows
                beyond_unseen = (
                    trigamma(np.maximum(rows[cells.labels] - cells.counts, 0) + a) - trigamma(rows + a)[cells.labels]
                )
                all_absent = cells.by_label(beyond_unseen) + cells.vocabulary * (
                    trigamma(rows + a) - trigamma(rows + 2 * a)
                )
                return all_absent + squares @ (trigamma(seen + a) - trigamma(np.maximum(rows - seen, 0) + a))
            if self.variant == "complement":
                seen = seen.sum(axis=1, keepdims=True) - seen
                totals = totals.sum() - totals - (len(totals) - 2) * a * self._cells(contest).vocabulary
            return squares @ trigamma(seen + a) - lengths**2 * trigamma(totals)

        parts = map(by_class, counts.contests())
        return np.maximum(
            np.hstack([part.sum(axis=1, keepdims=True) if part.shape[1] == 2 else part for part in parts]), 0
        )

    def _words_only(self, matrix: Matrix) -> Matrix:
        return matrix._replace(values=matrix.values.astype(np.float64) * (matrix.columns >= 3 * self.numeric))

    def _concentrations(self, counts: Counts) -> np.ndarray:
        """The sum of each class's Dirichlet parameters."""
        cells = self._cells(counts)
        return cells.by_label(cells.counts) + self.smoothing * cells.vocabulary
