"""Finding the header among the first rows of a sheet or a delimited file: below any titles, or nowhere."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import median

from textodds.readers import names
from textodds.readers.table import Hints

Row = Sequence[str]

CERTAIN = 2
_MAX_TITLE_ROWS = 30
_NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?\s*")


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def used_width(row: Row) -> int:
    """The number of cells up to the last that holds something. Ctrl-Z ends files from old Windows programs."""
    width = len(row)
    while width and row[width - 1].strip() in ("", "\x1a"):
        width -= 1
    return width


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(filter(None, map(used_width, rows)))
    return max(widths, key=lambda width: (widths[width], width), default=1)


def familiarity(row: Row, hints: Hints) -> int:
    """How much a row reads like a header: `CERTAIN` for a name that was asked for, or for two usual ones."""
    cells = {names.fold(cell) for cell in row if len(cell) < 300} - {""}
    asked = {names.fold(column) for column in hints.columns if isinstance(column, str) and not column.isdecimal()}
    has_text = any(map(names.is_text, cells)) or names.fold(hints.prefer_text or "") in cells
    return CERTAIN * bool(cells & asked) + has_text + any(map(names.is_label, cells)) + any(map(names.is_id, cells))


def find_header(rows: Sequence[Row], hints: Hints) -> int | None:
    """The index of the header. Without one, every row is data."""
    width = usual_width(rows)
    top = rows[:_MAX_TITLE_ROWS]
    scores = [familiarity(row, hints) for row in top]
    for index, row in enumerate(top):
        if scores[index] >= CERTAIN and (used_width(row) > 1 or width == 1):
            # A caption such as `Category,Text` may stand above a wider table, but a data row cannot outrank a header.
            wider = (later for later in range(index, len(top)) if used_width(top[later]) >= width)
            return next((later for later in wider if scores[later] >= CERTAIN), index)
    for index, row in enumerate(top):
        filled = sum(1 for cell in row if cell.strip())
        if used_width(row) >= width and (filled > 1 or width == 1 or scores[index]):
            below = [later for later in rows[index + 1 :] if used_width(later)]
            return index if _is_header(row[: used_width(row)], below, scores[index] > 0) else None
    return None


def _is_header(row: Row, below: Sequence[Row], familiar: bool) -> bool:
    if len(row) == 1:
        return familiar or re.fullmatch(r"[^\W\d]\w*_\w+", row[0].strip()) is not None
    if list(row) in ([*map(str, range(len(row)))], ["", *map(str, range(len(row) - 1))]):
        return True  # A data frame's default names.
    stands_out, resembles, is_prose = familiar, False, False
    for position, cell in enumerate(row):
        column = [later[position] for later in below if position < len(later) and later[position].strip()]
        if not cell.strip() or not column:
            continue
        counts = Counter(names.fold(value[:100]) for value in column)
        if all(map(_is_number, column)):
            if not _is_number(cell):
                return True
            resembles = True
        elif names.fold(cell[:100]) in counts:
            resembles = True
        elif len(column) >= 10 and min(counts.values()) > 1:
            stands_out = True  # Every other value of this column comes again.
        else:
            typical = median(len(value.encode()) for value in column)
            is_prose |= len(cell.encode()) > max(15, typical / 2) or cell.rstrip().endswith(tuple(".!。！"))
    return not resembles and (stands_out or not is_prose)


def note_layout(name: str, rows: Sequence[Row], header: int | None, notes: list[str]) -> None:
    """Say what was done with the first rows, unless it was the obvious thing."""
    if header is None:
        notes.append(f"{name} has no header that can be recognised, so its first row is read as data.")
    elif titles := sum(1 for row in rows[:header] if used_width(row)):
        notes.append(f"{name}: skipped {titles} title row{'s' * (titles > 1)} above the header.")
