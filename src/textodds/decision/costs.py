"""Costs of wrong answers. The Bayes decision is the answer i with the least sum over j of cost(j, i) P(j | text)."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from textodds.errors import InputError
from textodds.labels import Labels

_MOST_LABELS = 5000


def cost_matrix(costs: Any, labels: Labels) -> np.ndarray:
    """A (true, answer) table from `{(true, answer): cost}` or `{true: {answer: cost}}`.

    A pair that is not given costs 1 if the answer is wrong and 0 if it is right.
    """
    if labels.multilabel or len(labels.classes) > _MOST_LABELS:
        raise InputError(
            f"Costs need one label a row, out of at most {_MOST_LABELS:,}. Use a precision target instead."
        )
    form = "Costs must be a mapping such as {('ham', 'spam'): 20}, keyed (true label, answer)"
    if not isinstance(costs, Mapping):
        raise InputError(f"{form}, or the path of a table.")
    table = 1 - np.eye(len(labels.classes))
    for key, value in costs.items():
        for pair, cost in (
            [((key, answer), c) for answer, c in value.items()] if isinstance(value, Mapping) else [(key, value)]
        ):
            if not (
                isinstance(pair, tuple)
                and len(pair) == 2
                and isinstance(cost, int | float | np.number)
                and math.isfinite(cost)
            ):
                raise InputError(f"{form}, with finite costs. Found {pair!r:.60}: {cost!r:.20}.")
            table[labels.index(pair[0], "A cost"), labels.index(pair[1], "A cost")] = cost
    return table
