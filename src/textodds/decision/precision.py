"""The probability above which answers reach a precision target, judged on held-out rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from textodds.errors import InputError
from textodds.labels import Labels

EVERY_LABEL = "*"
# A cut-off at exactly the target would miss it on half of all new samples.
_STANDARD_ERRORS = 0.5


def precision_cutoffs(
    target: Any, labels: Labels, answers: np.ndarray, probabilities: np.ndarray, right: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Each label's lowest acceptable probability, from held-out answers and whether they were right.

    `target` is a precision over all answers, or a mapping from labels (or "*", for each label) to their own.
    """
    if not isinstance(target, Mapping):
        return np.full(len(labels.classes), _cutoff(_checked(target), probabilities, right, weights))
    targets = np.full(len(labels.classes), _checked(target[EVERY_LABEL]) if EVERY_LABEL in target else 0.0)
    for label in target.keys() - {EVERY_LABEL}:
        targets[labels.index(label, "The precision target")] = _checked(target[label])
    cutoffs = np.zeros(len(targets))
    for label in np.flatnonzero(targets):
        own = answers == label
        cutoffs[label] = _cutoff(targets[label], probabilities[own], right[own], weights[own])
    return cutoffs


def _checked(target: Any) -> float:
    if not (isinstance(target, int | float | np.number) and 0 < target < 1):
        raise InputError(f"A precision target must be above 0 and below 1, such as 0.95, not {target!r:.40}.")
    return float(target)


def _cutoff(target: float, probabilities: np.ndarray, right: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(-probabilities, kind="stable")
    probabilities, weights = probabilities[order], weights[order]
    precisions = np.cumsum(weights * right[order]) / np.cumsum(weights)
    margins = _STANDARD_ERRORS * np.sqrt(target * (1 - target) / np.arange(1, len(order) + 1))
    between_values = np.diff(probabilities, append=-1) < 0
    enough = np.arange(1, len(order) + 1) >= 1 / (1 - target) - 1e-9  # rows in which one error could have shown
    reached = np.flatnonzero((precisions - margins >= target) & between_values & enough)
    if len(reached):
        return float(probabilities[reached[-1]])
    # With too few rows to judge by, an answer's own probability must reach the target.
    return np.inf if np.count_nonzero(probabilities >= target) >= 1 / (1 - target) else target
