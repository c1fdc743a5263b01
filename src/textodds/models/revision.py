"""Revising a linear model for new rows, when the old rows are gone.

The change d to the weights minimises the log loss of the new rows and of stand-ins for the old ones, plus
sum of d_f^2 / (2 variance_f). A feature that many old rows had is well known, and gets a small variance.

A stand-in has the real scores and label of an old held-out row. Its features are drawn at random, by how common each
was and how much its weight speaks for that label. Only features of the new rows can change, so only they are drawn.
"""

import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

K = lambda n, d: float(os.environ.get(n, d))
from textodds.models.problem import Fit, Problem
from textodds.models.scorer import Scorer

_MOST_STAND_INS, _MOST_ENTRIES = 3000, 3_000_000
_MOST_STEPS = 60


@dataclass(eq=False)
class Memory:
    """What is known of the old rows, in terms of the new features and labels."""

    scorer: Scorer
    frequencies: np.ndarray
    shares: np.ndarray  # of each label
    rows: int
    scores: np.ndarray  # of held-out rows
    truth: np.ndarray
    slopes: np.ndarray  # a score times its slope, plus its intercept, is a logit
    intercepts: np.ndarray


def revise(memory: Memory, problem: Problem) -> Fit:
    from scipy import sparse

    matrix, outputs = problem.matrix, len(memory.scorer.bias)
    touched = np.flatnonzero(np.bincount(matrix.columns, minlength=matrix.width))
    new = matrix.to_scipy()[:, touched]
    typical = np.sqrt(new.power(2).sum(axis=0) / np.bincount(new.indices, minlength=len(touched)))
    old, old_rows = _stand_ins(memory, touched, typical, problem)
    features = sparse.hstack([sparse.vstack([new, old]), np.ones((matrix.rows + len(old_rows), 1))], "csr", np.float32)
    scores = np.vstack([memory.scorer.score(matrix), memory.scores[old_rows]])
    logits = (scores * memory.slopes + memory.intercepts).astype(np.float32)
    old_truth = (
        memory.truth[old_rows] if problem.multilabel else memory.truth[old_rows, None] == np.arange(problem.labels)
    )
    truth = np.vstack([problem.targets.to_scipy().toarray() > 0, old_truth])[:, -outputs:].astype(np.float32)
    weights = np.append(problem.weights, np.full(len(old_rows), K("OW", 1) * memory.rows / max(len(old_rows), 1)))

    fresh = K("FV", 30) / (new.power(2).sum() / matrix.rows + 1e-12)
    stiffness = (
        K("ST", 0.03)
        / (1 if problem.multilabel else outputs)
        * np.append(memory.frequencies[touched] * typical**2, memory.rows)
    )
    spreads = 1 / np.sqrt(stiffness[:, None] + np.append(np.full(len(touched), 1 / fresh), 1)[:, None])
    competing = outputs > 1 and not problem.multilabel

    def change(counted: np.ndarray) -> np.ndarray:
        return (
            _minimised(features, logits, truth, counted.astype(np.float32), spreads.astype(np.float32), competing)
            / memory.slopes
        )

    held_out_scores = scores[problem.held_out]
    if len(problem.held_out):
        without = weights.copy()
        without[problem.held_out] = 0
        held_out_scores = held_out_scores + features[problem.held_out] @ change(without)
    found, table = change(weights), memory.scorer.weights.reshape(-1, outputs).copy()
    table[touched] += found[:-1]
    return Fit(replace(memory.scorer, weights=table.ravel(), bias=memory.scorer.bias + found[-1]), held_out_scores)


def _stand_ins(memory: Memory, touched: np.ndarray, typical: np.ndarray, problem: Problem) -> tuple[Any, np.ndarray]:
    """Their features, and the held-out row that each stands on."""
    from scipy import sparse

    frequencies = memory.frequencies[touched] * (touched >= problem.continuous) / memory.rows
    count = int(min(K("NS", _MOST_STAND_INS), _MOST_ENTRIES / (frequencies.sum() + 1))) * (len(memory.truth) > 0)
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
    sharpness = K("SH", 1) * np.log(len(shares) + 1) / (np.median(leads[leads > 0]) if leads.any() else 1)
    lifts = np.exp(np.maximum(sharpness * table, -30))
    rates = np.minimum(frequencies[:, None] * lifts / (lifts @ shares)[:, None], 1)

    random, cells = np.random.default_rng(0), [np.empty((2, 0), np.intp)]
    for label in np.unique(labels):
        own = np.flatnonzero(labels == label)
        columns = np.repeat(np.arange(len(touched)), random.binomial(len(own), rates[:, label]))
        # Words on one subject come together, so some rows get many of them and some get few.
        affinity = random.gamma(K("GA", 2), size=len(own))
        cells.append(np.stack([random.choice(own, len(columns), p=affinity / affinity.sum()), columns]))
    places = np.hstack(cells)
    return sparse.csr_array((typical[places[1]], places), (count, len(touched))), rows


def _minimised(
    features: Any, logits: np.ndarray, truth: np.ndarray, weights: np.ndarray, spreads: np.ndarray, competing: bool
) -> np.ndarray:
    from scipy.optimize import minimize
    from scipy.special import expit, log_softmax

    # Scaling each variable by its curvature lets the optimiser finish in a few dozen steps.
    scales = 1 / np.sqrt(1 / spreads**2 + (features.power(2).T @ weights)[:, None] * np.float32(0.1 / logits.shape[1]))

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        change = flat.reshape(len(scales), -1).astype(np.float32) * scales
        moved = logits + features @ change
        if competing:
            logs = log_softmax(moved, axis=1)
            losses, errors = -logs * truth, np.exp(logs) - truth
        else:
            losses, errors = np.logaddexp(0, moved) - moved * truth, expit(moved) - truth
        value = losses.sum(axis=1) @ weights.astype(float) + np.sum((change / spreads) ** 2, dtype=float) / 2
        gradient = features.T @ (errors * weights[:, None]) + change / spreads**2
        return value, (gradient * scales).ravel().astype(float)

    options = {"maxiter": _MOST_STEPS, "maxcor": 5, "ftol": 1e-4}
    found = minimize(loss, np.zeros(len(scales) * logits.shape[1]), jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(len(scales), -1) * scales
