"""Revising a linear model for new rows, when the old rows are gone.

The change d to the weights minimises the log loss of the new rows and of stand-ins for the old ones, plus
sum of d_f^2 / (2 variance_f). A feature that many old rows had is well known, and gets a small variance.
Only the labels and features that the new rows have can change.

A stand-in has the real scores of an old held-out row. Its features are drawn at random, by how common each
was and how much its weight speaks for that row's label.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from textodds.models.problem import Fit, Problem
from textodds.models.scorer import Scorer

_MOST_STAND_INS, _MOST_ENTRIES = 3000, 2_000_000
_MOST_STEPS = 40
_FEWEST_TO_JUDGE = 8
_FRESH_VARIANCE, _NEWCOMER_VARIANCE = 20, 100  # of a known and a new label's logit, on a row of all new features
_KNOWLEDGE = 0.3  # the curvature that one old row leaves behind


@dataclass(eq=False)
class Memory:
    """What is known of the old rows, in terms of the new features and labels."""

    scorer: Scorer
    frequencies: np.ndarray
    shares: np.ndarray  # of each label; none for a new one
    rows: int
    scores: np.ndarray  # of held-out rows
    truth: np.ndarray
    slopes: np.ndarray  # a score times its slope, plus its intercept, is a logit
    intercepts: np.ndarray


def revise(memory: Memory, problem: Problem) -> Fit:
    from scipy import sparse
    from scipy.special import expit, logsumexp, softmax

    matrix, outputs = problem.matrix, len(memory.scorer.bias)
    competing = outputs > 1 and not problem.multilabel
    free = np.unique(problem.targets.columns) if competing else np.arange(outputs)
    touched = np.flatnonzero(np.bincount(matrix.columns, minlength=matrix.width))
    new = matrix.to_scipy()[:, touched]
    typical = np.sqrt(new.power(2).sum(axis=0) / np.bincount(new.indices, minlength=len(touched)))
    old, old_rows = _stand_ins(memory, touched, typical, problem)
    features = sparse.hstack([sparse.vstack([new, old]), np.ones((matrix.rows + len(old_rows), 1))], "csr", np.float32)
    scores = np.vstack([memory.scorer.score(matrix), memory.scores[old_rows]])
    logits = scores * memory.slopes + memory.intercepts
    # A stand-in's target is what the model says of it now, so that stand-ins resist a change and never ask for one.
    before = np.where(memory.shares[-outputs:] > 0, logits[matrix.rows :], -np.inf)
    targets = softmax(before, axis=1) if competing else expit(before)
    truth = np.vstack([problem.targets.to_scipy().toarray()[:, -outputs:] > 0, targets])[:, free]
    if len(free) < outputs:
        logits = logits[:, free] - logsumexp(np.delete(logits, free, axis=1), axis=1, keepdims=True)
    weights = np.append(problem.weights, np.full(len(old_rows), memory.rows / max(len(old_rows), 1)))

    freshness = np.where(memory.shares[-outputs:][free] > 0, _FRESH_VARIANCE, _NEWCOMER_VARIANCE)
    freshness = freshness / (new.power(2).sum() / matrix.rows + 1e-12)
    knowledge = _KNOWLEDGE / (outputs if competing else 1) * memory.frequencies[touched] * typical**2
    precisions = np.vstack([knowledge[:, None] + 1 / freshness, np.ones(len(free))])
    rival = None if not competing else 0.0 if len(free) < outputs else -np.inf

    def change(counted: np.ndarray) -> np.ndarray:
        return _minimised(features, logits, truth, counted, precisions, rival) / memory.slopes[free]

    held_out_scores = scores[problem.held_out]
    for fold in range(problem.fold_count):
        rows, without = np.flatnonzero(problem.folds == fold), weights.copy()
        without[rows] = 0
        held_out_scores[np.ix_(problem.folds[problem.held_out] == fold, free)] += features[rows] @ change(without)
    found, table = change(weights), memory.scorer.weights.reshape(-1, outputs)
    table[np.ix_(touched, free)] += found[:-1]
    shifts = _newcomer_shifts(memory, problem, held_out_scores) if competing else np.zeros(outputs)
    bias = memory.scorer.bias + shifts + np.bincount(free, found[-1], outputs)
    return Fit(replace(memory.scorer, bias=bias), held_out_scores + shifts)


def _newcomer_shifts(memory: Memory, problem: Problem, scores: np.ndarray) -> np.ndarray:
    """Stand-ins cannot show how many real rows a new label would take. So it is moved most of the way to
    winning its own rows nearly as often as the other labels win theirs.
    """
    shifts, truth = np.zeros(problem.labels), problem.targets.columns[problem.held_out]
    if len(memory.truth) < _FEWEST_TO_JUDGE:
        return shifts
    known = np.flatnonzero(memory.shares)
    missed = np.mean(known[memory.scores[:, known].argmax(axis=1)] != memory.truth)
    for label in np.flatnonzero(memory.shares == 0):
        if len(own := scores[truth == label]) >= _FEWEST_TO_JUDGE:
            leads = own[:, label] - np.delete(own, label, axis=1).max(axis=1)
            shifts[label] = -0.75 * np.quantile(leads, np.clip(1.5 * missed, 0.03, 0.5))
    return shifts


def _stand_ins(memory: Memory, touched: np.ndarray, typical: np.ndarray, problem: Problem) -> tuple[Any, np.ndarray]:
    """Their features, and the held-out row that each stands on."""
    from scipy import sparse

    frequencies = memory.frequencies[touched] * (touched >= problem.continuous) / memory.rows
    count = int(min(_MOST_STAND_INS, _MOST_ENTRIES / (frequencies.sum() + 1))) * (len(memory.truth) > 0)
    rows = np.arange(count) % max(len(memory.truth), 1)
    table = memory.scorer.table(touched)
    if problem.multilabel:
        table, shares = np.hstack([table, np.zeros((len(table), 1))]), np.append(memory.shares, 1)
        rarest = np.where(memory.truth[rows], memory.shares, np.inf)
        labels = np.where(memory.truth[rows].any(axis=1), rarest.argmin(axis=1), problem.labels)
    else:
        table, shares = np.hstack([np.zeros_like(table), table]) if table.shape[1] == 1 else table, memory.shares
        labels = memory.truth[rows]
    table -= table.max(axis=1, keepdims=True)
    leads = -np.median(table, axis=1)
    sharpness = 0.7 * np.log(len(shares) + 1) / (np.median(leads[leads > 0]) if leads.any() else 1)
    lifts = np.exp(np.maximum(sharpness * table, -30))
    rates = np.minimum(frequencies[:, None] * lifts / (lifts @ shares)[:, None], 1)

    random, cells = np.random.default_rng(memory.rows), [np.empty((2, 0), np.intp)]
    for label in np.unique(labels):
        own = np.flatnonzero(labels == label)
        columns = np.repeat(np.arange(len(touched)), random.binomial(len(own), rates[:, label]))
        # Words on one subject come together, so some rows get many of them and some get few.
        affinity = random.gamma(2, size=len(own))
        cells.append(np.stack([random.choice(own, len(columns), p=affinity / affinity.sum()), columns]))
    places = np.hstack(cells)
    return sparse.csr_array((typical[places[1]], places), (count, len(touched))), rows


def _minimised(
    features: Any,
    logits: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    precisions: np.ndarray,
    rival: float | None,
) -> np.ndarray:
    """`rival` is the logit of all the classes that cannot change, or None where labels do not compete."""
    from scipy.optimize import minimize

    logits, truth, weights, precisions = (array.astype(np.float32) for array in (logits, truth, weights, precisions))
    # Scaling each variable by its curvature lets the optimiser finish in a few dozen steps.
    scales = 1 / np.sqrt(precisions + (features.power(2).T @ weights)[:, None] * np.float32(0.1 / logits.shape[1]))

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        change = flat.reshape(len(scales), -1).astype(np.float32) * scales
        moved = logits + features @ change
        totals = (
            np.logaddexp(0, moved) if rival is None else np.logaddexp.reduce(moved, 1, keepdims=True, initial=rival)
        )
        losses = totals.sum(axis=1) - (moved * truth).sum(axis=1)
        value = (losses * weights).sum(dtype=float) + (change**2 * precisions).sum(dtype=float) / 2
        gradient = features.T @ ((np.exp(moved - totals) - truth) * weights[:, None]) + change * precisions
        return value, (gradient * scales).ravel().astype(float)

    options = {"maxiter": _MOST_STEPS, "maxcor": 4, "ftol": 1e-3}
    found = minimize(loss, np.zeros(len(scales) * logits.shape[1]), jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(len(scales), -1) * scales
