"""Which column is the text, which the label, and so on. Where two fit equally, the user is asked."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from textodds.errors import InputError
from textodds.readers import names
from textodds.readers.labels import as_flag
from textodds.readers.table import SAMPLE_ROWS, Table

Column = str | int

_CLEARLY_LONGER = 2
_CODE = re.compile(r"https?://\S+|\S+@\S+|(?=.*\d)[!-~]+|[\d\s:./TZ+-]+")


@dataclass(frozen=True)
class Request:
    """The columns as the caller names them."""

    labelled: bool
    text: Column | None
    label: tuple[Column, ...]
    numeric: tuple[Column, ...]
    weight: Column | None
    keep: tuple[Column, ...]
    prefer_text: str | None


@dataclass(frozen=True)
class Roles:
    """The columns by position in one table."""

    text: int | None
    label: list[int]
    numeric: dict[str, int]
    weight: int | None
    keep: dict[str, int]

    def positions(self) -> list[int]:
        every = {self.text, *self.label, *self.numeric.values(), self.weight, *self.keep.values()}
        return sorted(position for position in every if position is not None)


def assign_roles(table: Table, request: Request, reserved: Collection[int] = ()) -> Roles:
    """The `reserved` positions have roles of the caller's own, so they are not guessed to be text or label."""
    text = None if request.text is None else _position(table, request.text, "--text")
    label = [*dict.fromkeys(_position(table, column, "--label") for column in request.label if request.labelled)]
    numeric = _by_name(table, request.numeric, "--numeric")
    weight = None if request.weight is None else _position(table, request.weight, "--weight")
    taken = [position for position in (text, *label, *numeric.values(), weight) if position is not None]
    if twice := [position for position in taken if taken.count(position) > 1]:
        raise InputError(
            f"{table.name}: {table.title(twice[0])} is given two roles. Choose a different column for each."
        )
    free = [position for position in range(len(table.columns)) if position not in (*taken, *reserved)]
    if text is None:
        text = _find_text(table, free, request, label)
    if request.labelled and not label:
        label = _find_labels(table, [position for position in free if position != text])
    return Roles(text, label, numeric, weight, _by_name(table, request.keep, "--keep"))


def _position(table: Table, column: Column, option: str) -> int:
    found = names.find(table.columns, column)
    if len(found) > 1:
        raise InputError(
            f'{table.name} has {len(found)} columns named "{column}". Give a number: {option} {found[0] + 1}.'
        )
    if not found:
        raise InputError(
            f'{table.name} has no column "{column}" (found: {_list(table, range(len(table.columns)))}). '
            f"Give {option} one of those, by name or number."
        )
    return found[0]


def _by_name(table: Table, columns: Sequence[Column], option: str) -> dict[str, int]:
    positions = [_position(table, column, option) for column in columns]
    return {table.columns[position] or str(position + 1): position for position in positions}


def _list(table: Table, positions: Sequence[int]) -> str:
    return ", ".join(map(table.title, positions[:20])) + ", ..." * (len(positions) > 20)


def _undecided(table: Table, positions: list[int], role: str, advice: str = "") -> InputError:
    name = table.columns[positions[0]]
    example = name if name.isidentifier() and table.columns.count(name) == 1 else positions[0] + 1
    return InputError(
        f"{table.name}: more than one column could be the {role} ({_list(table, positions)}). "
        f"Choose one, as in --{role} {example}{advice}."
    )


def _values(table: Table, position: int) -> list[Any]:
    values = (row[position] for row in table.sample)
    return [value for value in values if value is not None and value == value and str(value).strip()]


def _named(table: Table, positions: list[int], tiers: Sequence[set[str]]) -> list[int]:
    """The columns whose names are in the first tier that has any."""
    matches = ([position for position in positions if names.fold(table.columns[position]) in tier] for tier in tiers)
    return next(filter(None, matches), [])


def _prose_length(table: Table, position: int) -> float:
    """The mean size of a column's values, not counting numbers, dates, codes, addresses or repeats."""
    values = _values(table, position)
    prose = {value for value in values if isinstance(value, str) and not _CODE.fullmatch(value[:200])}
    return sum(len(value.encode(errors="replace")) for value in prose) / max(len(values), 1)


def _find_text(table: Table, free: list[int], request: Request, label: list[int]) -> int | None:
    preferred = {names.fold(request.prefer_text)} if request.prefer_text else set()
    if len(named := _named(table, free, [preferred, names.TEXT[0]])) == 1:
        return named[0]
    free = [position for position in free if not names.is_id(table.columns[position])]
    others = [position for position in free if not names.is_label(table.columns[position])]
    if others or request.labelled:  # Where no label is wanted, a lone `topic` column is the text.
        free = others
    length = {position: _prose_length(table, position) for position in named or free}
    ranked = sorted(length, key=length.__getitem__, reverse=True)
    # A name such as `title` or `comment` decides, unless another column has far more to say.
    familiar = [position for position in ranked if names.is_text(table.columns[position])]
    if familiar and length[familiar[0]] * _CLEARLY_LONGER >= length[ranked[0]]:
        ranked = familiar
    elif request.numeric:
        ranked = [position for position in ranked if length[position] > 15]
        if not ranked:
            return None
    elif len(ranked) > 1 and table.sample:
        ranked = [position for position in ranked if length[position]]
    if not ranked:
        hint = " Is the label column the text?" if label else ""
        raise InputError(
            f"{table.name} has no column of text (found: {_list(table, range(len(table.columns)))}).{hint} "
            "Choose one with --text, or give columns of numbers with --numeric."
        )
    rivals = [position for position in ranked if length[position] * _CLEARLY_LONGER > length[ranked[0]]]
    if len(rivals) > 1:
        raise _undecided(table, sorted(rivals), "text")
    return ranked[0]


def _find_labels(table: Table, free: list[int]) -> list[int]:
    named = _named(table, free, names.LABEL)
    if len(named) == 1:
        return named
    # Where there are more rows than were sampled, a column that is so far constant or empty may yet vary: rows are
    # often sorted by label, and some tags are rare.
    may_vary = len(table.sample) > SAMPLE_ROWS // 2
    values = {position: _values(table, position) for position in free if not names.is_id(table.columns[position])}
    values = {position: found for position, found in values.items() if found or (may_vary and table.columns[position])}
    flags = [position for position, found in values.items() if _are_flags(found)]
    if named and not set(named) <= set(flags):
        raise _undecided(table, named, "label")
    repeating = [position for position, found in values.items() if _repeats(found, may_vary)]
    candidates = repeating or [position for position, found in values.items() if not _counts_rows(found)]
    if (
        sum(bool(values[position]) for position in flags) > 1
        and set(repeating) <= set(flags)
        and all(table.columns[position] for position in flags)
    ):
        return flags
    if len(candidates) > 1:
        raise _undecided(table, candidates, "label", ", or repeat --label for several 0/1 columns" * (len(flags) > 1))
    if not candidates:
        raise InputError(
            f"{table.name} has no label column (found: {_list(table, range(len(table.columns)))}). Each text needs a "
            "label: choose the column with --label, or give --delimiter if the columns were not told apart."
        )
    return candidates


def _are_flags(values: list[Any]) -> bool:
    """Whether the values are 0 or 1. A few that are not are slips, to be reported by line and not passed over."""
    return sum(as_flag(value) is None for value in values) <= len(values) / 10


def _repeats(values: list[Any], may_vary: bool) -> bool:
    """Whether the values come again, as labels do."""
    return (1 if may_vary else 2) <= len(set(map(str, values))) <= 0.8 * len(values)


def _counts_rows(values: list[Any]) -> bool:
    numbers = [int(value) for value in map(str, values) if value.isdecimal() and len(value) < 19]
    return len(values) > 2 and bool(numbers) and numbers == list(range(numbers[0], numbers[0] + len(values)))
