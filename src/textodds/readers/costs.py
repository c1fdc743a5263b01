"""What each kind of mistake costs. Books disagree on which axis is the truth, so the file must name them."""

import re
from collections.abc import Iterator

from textodds.errors import InputError
from textodds.readers import names
from textodds.readers.side_tables import number_in, read_table
from textodds.readers.streams import PathLike

_ROLES = {
    "true": re.compile("true|truth|actual|gold|real|correct|expected|真实|实际"),
    "answer": re.compile("pred|answer|deci[sd]|guess|action|assigned|called|output|预测"),
    "cost": re.compile("cost|loss|penalty|price|代价|损失|成本"),
}

Entry = tuple[str, str, str]


def read_costs(path: PathLike) -> dict[tuple[str, str], float]:
    r"""The cost of each (true label, answer), from `true,predicted,cost` rows or a `true \ predicted` matrix."""
    rows = read_table(path)
    if len(rows) < 2:
        raise InputError(f"{path} has no costs. Give it the header true,predicted,cost and a row for each mistake.")
    costs: dict[tuple[str, str], float] = {}
    for true, answer, cell in _entries(path, rows):
        place = f'{path}: the cost of answering "{answer}" when the truth is "{true}"'
        cost = number_in(cell, place)
        if not (true and answer):
            raise InputError(f"{place} lacks a label. Name both.")
        if costs.setdefault((true, answer), cost) != cost:
            raise InputError(f"{place} is given twice, as {costs[true, answer]:g} and {cost:g}. Keep one.")
    return costs


def _roles_in(name: str) -> list[str]:
    """The roles that a heading mentions, in the order in which it does."""
    found = {role: match.start() for role, words in _ROLES.items() if (match := words.search(names.fold(name)))}
    return sorted(found, key=found.__getitem__)


def _entries(path: PathLike, rows: list[list[str]]) -> Iterator[Entry]:
    top, *body = rows
    if wide := [row for row in body if len(row) > len(top)]:
        raise InputError(f'{path}: the row of "{wide[0][0]}" has more cells than the header. Give each a heading.')
    body = [row + [""] * (len(top) - len(row)) for row in body]
    columns = {found[0]: position for position, found in enumerate(map(_roles_in, top)) if len(found) == 1}
    if len(columns) == len(_ROLES):
        return ((row[columns["true"]], row[columns["answer"]], row[columns["cost"]]) for row in body)
    axes = [role for role in _roles_in(top[0]) if role != "cost"]
    if not axes or (len(top) == 3 and columns.get("cost") == 2):
        raise InputError(
            f"{path} does not say which labels are the true ones and which the answers (its header is "
            f"{', '.join(top[:6])}). Use the header true,predicted,cost, or for a matrix whose rows are the true "
            "labels, write true \\ predicted in its top left cell."
        )
    cells = ((row[0], heading, cell) for row in body for heading, cell in zip(top[1:], row[1:], strict=True) if cell)
    return cells if axes[0] == "true" else ((true, answer, cell) for answer, true, cell in cells)
