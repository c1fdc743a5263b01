"""The confusion matrix as a picture, in pixels."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from rich.cells import cell_len, set_cell_size

from textodds.evaluation import Evaluation
from textodds.evaluation.confusion import Confusion

_MOST_LABELS, _MOST_IN_GIVEN_ORDER = 80, 10
_WIDEST_GRID, _LONGEST_NAME = 930, 36


class Cell(NamedTuple):
    row: int
    column: int
    size: int
    shade: float  # from 0 to 1


@dataclass
class HeatMap:
    confusion: Confusion
    labels: list[Any]
    cells: list[Cell]

    @classmethod
    def of(cls, evaluation: Evaluation) -> "HeatMap":
        """Of many labels, it shows those with the most mistakes, and puts labels that are confused side by side."""
        confusion, totals = evaluation.confusion or _swaps(evaluation), evaluation.totals
        used = np.flatnonzero(totals.support + totals.given)
        mistakes = (totals.support + totals.given - 2 * totals.hits)[used]
        shown = np.sort(used[np.argsort(-mistakes, kind="stable")[:_MOST_LABELS]])
        if len(shown) > _MOST_IN_GIVEN_ORDER:
            shown = shown[_neighbourly_order(confusion.table(shown))]
        table = confusion.table(shown)
        shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
        # Mistakes have a scale of their own, or they would vanish beside the diagonal.
        wrong = shares * ~np.eye(len(shown), dtype=bool)
        darkest = np.clip(wrong.max(initial=0), max(2 / (len(shown) + 1), 0.15), 1)
        shades = np.where(wrong > 0, (wrong / darkest) ** 0.7, shares)
        cells = [Cell(row, at, int(table[row, at]), shades[row, at]) for row, at in np.argwhere(table).tolist()]
        return cls(confusion, [confusion.labels[at] for at in shown], cells)

    @property
    def step(self) -> int:
        return max(min(360 // max(len(self.labels), 1), 110), min(_WIDEST_GRID // max(len(self.labels), 1), 32))

    @property
    def font(self) -> float:
        return min(13, self.step * 0.88)

    @property
    def names(self) -> list[str]:
        names = (" ".join(str(label).split()) for label in self.labels)
        return [set_cell_size(n, _LONGEST_NAME - 1) + "…" if cell_len(n) > _LONGEST_NAME else n for n in names]

    @property
    def longest_name(self) -> int:
        return max(map(cell_len, self.names), default=0)

    @property
    def name_width(self) -> int:
        """Room for the longest name, where a Chinese character is two letters wide and a capital a little over one."""
        widths = (cell_len(name) + 0.3 * sum(map(str.isupper, name)) for name in self.names)
        return round(0.56 * self.font * max(widths, default=0)) + 14

    @property
    def upright(self) -> bool:
        """Whether the columns' names fit without being turned."""
        return self.name_width <= self.step + 8


def _swaps(evaluation: Evaluation) -> Confusion:
    """For multi-label data: hits on the diagonal, and elsewhere the rows that missed one label and got another."""
    from scipy import sparse

    assert evaluation.sample
    true, given = (matrix._replace(width=len(evaluation.labels)).to_scipy() for matrix in evaluation.sample[:2])
    hits = true * given
    cells = sparse.coo_array((true - hits).T @ (given - hits) + sparse.diags_array(hits.sum(axis=0)))
    cells.eliminate_zeros()
    return Confusion(evaluation.labels, cells.row, cells.col, cells.data.astype(np.int64))


def _neighbourly_order(table: np.ndarray) -> np.ndarray:
    from scipy.cluster.hierarchy import leaves_list, linkage

    shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
    distances = 2 - (shares + shares.T)[np.triu_indices(len(table), 1)]
    return leaves_list(linkage(distances, "average", optimal_ordering=True))
