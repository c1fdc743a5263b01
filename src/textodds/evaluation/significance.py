"""Whether one model's lead over another, on the same rows, could be chance."""

import numpy as np

_SHUFFLES = 10_000


def mcnemar(first_right: np.ndarray, second_right: np.ndarray) -> float:
    """The exact two-sided p value: of the rows that just one model gets right, each is a fair coin."""
    from scipy.special import bdtr

    wins, losses = (np.count_nonzero(a & ~b) for a, b in ((first_right, second_right), (second_right, first_right)))
    return min(2 * float(bdtr(min(wins, losses), wins + losses, 0.5)), 1.0)


def swap_test(first: np.ndarray, second: np.ndarray) -> float:
    """Approximate randomisation for micro-F1 (Noreen 1989): swap the two models' answers to random rows.

    Each argument has a line for each row: its right labels, and its true labels plus its given ones.
    """
    kinds, sizes = np.unique(second - first, axis=0, return_counts=True)
    moved = np.random.default_rng(0).binomial(sizes, 0.5, (_SHUFFLES, len(sizes))) @ kinds

    def gap(move: np.ndarray) -> np.ndarray:
        one, other = first.sum(axis=0) + move, second.sum(axis=0) - move
        return np.abs(one[..., 0] / np.maximum(one[..., 1], 1) - other[..., 0] / np.maximum(other[..., 1], 1))

    return float(np.count_nonzero(gap(moved) >= gap(np.zeros(2)) - 1e-12) + 1) / (_SHUFFLES + 1)


def holm(p_values: list[float]) -> list[float]:
    """Raised so that the chance of any false alarm among them all is the level they are read at."""
    order = np.argsort(p_values, kind="stable")
    raised = np.empty(len(order))
    raised[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(raised, 1).tolist()
