"""From the cells of label columns to labels.

What a cell means can depend on any other row: `a|b` is two labels only if `a` or `b` also occurs apart, and `Spam`
is respelled `spam` only if that is commoner. So the different cells are counted first and interpreted afterwards.
"""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from textodds import limits
from textodds.errors import InputError
from textodds.readers import names
from textodds.readers.arrays import as_strings, distinct, scalar
from textodds.readers.lines import MARK

_FLAGS = dict.fromkeys(["true", "yes", "y", "x", "✓", "是"], True) | dict.fromkeys(["false", "no", "n", "否"], False)
_ZERO_OR_ONE = re.compile(r"\+?([01])(?:[.,]0+)?(?:e[-+]?0+)?")
_WHOLE_NUMBER = re.compile(r"(-?\d+)(?:[.,]0{1,2}|\.0+)?")
_LIST_ITEM = r"""'([^']*)'|"([^"]*)"|(-?\d+)"""
_WRITTEN_LIST = re.compile(rf"\[\s*(?:(?>{_LIST_ITEM})[\s,]*+)*\]")
_JOINER = "\x1f"


class Cells(NamedTuple):
    """A block's label cells: the different values, and each row's index among them.

    A value is None for a gap, a tuple where the file itself holds a set of labels, or else the cell as it is.
    """

    values: list[Any]
    codes: np.ndarray


def as_flag(value: Any) -> bool | None:
    cell = names.fold(str(value)[:40])
    number = _ZERO_OR_ONE.fullmatch(cell)
    return number[1] == "1" if number else _FLAGS.get(cell)


def column_cells(column: pa.Array) -> Cells:
    if pa.types.is_nested(column.type):
        import pyarrow.compute as pc

        lists = column.cast(pa.list_(pa.string()))
        lists = pa.ListArray.from_arrays(lists.offsets, as_strings(lists.values))
        joined, codes = distinct(pc.binary_join(lists, scalar(_JOINER)))
        return Cells([tuple(value.split(_JOINER)) for value in joined], codes)
    values, codes = distinct(column)
    return Cells([_plain(value) for value in values], codes)


def _plain(value: Any) -> str | int | bool | None:
    if value is None or value != value:
        return None
    if isinstance(value, float) and value.is_integer():  # Data frames make floats of integers beside a gap.
        return int(value)
    if isinstance(value, int):
        return value
    return names.tidy(value.decode(errors="replace") if isinstance(value, bytes) else str(value)) or None


def flag_cells(columns: dict[str, pa.Array], origin: Callable[[int], str]) -> Cells:
    """Columns of 0 and 1 as the names of those that are set. An empty cell counts as 0."""
    states = []  # For each column and row: 0 for a gap, 1 for unset, 2 for set.
    for name, column in columns.items():
        values, codes = column_cells(column)
        for code, value in enumerate(values):
            if value is not None and as_flag(value) is None:
                raise InputError(
                    f'{origin(int(np.argmax(codes == code)))}: "{name}" holds "{str(value)[:40]}", but with several '
                    "label columns each must be 0 or 1. Correct the cell, or choose one column with --label."
                )
        states.append(np.array([0 if value is None else 1 + bool(as_flag(value)) for value in values], np.uint8)[codes])
    rows = np.column_stack(states)
    keys = pa.Array.from_buffers(pa.binary(len(columns)), len(rows), [None, pa.py_buffer(rows)])
    patterns, codes = distinct(keys)
    sets = [tuple(name for name, state in zip(columns, row, strict=True) if state == 2) for row in patterns]
    return Cells([tags if any(row) else None for tags, row in zip(sets, patterns, strict=True)], codes)


class Survey:
    """Counts the label cells of every row, then says what each means."""

    def __init__(self, file: str, column: str, title: str) -> None:
        self._file, self._column, self._title = file, column, title
        self._counts: Counter[Any] = Counter()

    def add(self, cells: Cells) -> None:
        for value, count in zip(
            cells.values, np.bincount(cells.codes, minlength=len(cells.values)).tolist(), strict=True
        ):
            if value is not None and count:
                self._counts[value] += count
        if len(self._counts) > 20 * limits.MAX_LABELS:  # Sets of labels can be many more than the labels.
            raise self._too_many(len(self._counts))

    def interpret(self, multilabel: bool | None, notes: list[str]) -> tuple[dict[Any, Any], bool]:
        """The label or tuple of labels for each cell, and whether the data is multi-label."""
        parts = {value: _explicit_parts(value) for value in self._counts}
        plain = [value for value in parts if isinstance(value, str) and parts[value] is None]
        if multilabel is not False and (separator := self._separator(plain, bool(multilabel))):
            parts |= {value: value.split(separator) for value in plain}
            notes.append(f'{self._file}: "{separator}" in {self._title} separates several labels for one text.')
            multilabel = True
        if multilabel is None:
            # One fastText mark a line is the ordinary single-label form.
            multilabel = any(
                found is not None and (len(found) > 1 or MARK not in value) for value, found in parts.items()
            )
        labels = {
            value: [value] if found is None else [*filter(None, map(names.tidy, found))]
            for value, found in parts.items()
        }
        spelling = self._spellings(labels, bool(multilabel), notes)
        sets = {value: tuple(dict.fromkeys(spelling[label] for label in found)) for value, found in labels.items()}
        self._check_are_classes(len(set(spelling.values())), any(len(found) > 1 for found in sets.values()))
        if multilabel:
            return sets, True
        if several := next((found for found in sets.values() if len(found) > 1), None):
            raise InputError(
                f"{self._file} gives some texts several labels ({', '.join(map(str, several))}), but one label a "
                "text is needed here. Choose one column with --label, or use a multi-label model."
            )
        return {value: found[0] for value, found in sets.items() if found}, False

    def _separator(self, values: list[str], expected: bool) -> str | None:
        """The character that joins labels, if the parts behave like labels. `TV|Radio` alone is just a name."""
        whole = set(map(names.fold, values))
        expected = expected or names.fold(self._column) in names.PLURAL
        for separator in "|;,、，；":
            joined = [[*map(names.fold, value.split(separator))] for value in values if separator in value]
            apart = [sum(part in whole for part in parts) for parts in joined]
            places = {(part, place) for parts in joined for place, part in enumerate(parts)}
            moves = len(places) > len({part for part, _ in places})  # A level of a hierarchy keeps its place.
            all_apart = sum(count == len(parts) for count, parts in zip(apart, joined, strict=True))
            if separator == "|":
                is_separator = expected or moves or any(apart)
            else:
                is_separator = 2 * all_apart >= len(joined) or (expected and (moves or any(apart)))
            if (
                joined
                and is_separator
                and not all(_WHOLE_NUMBER.fullmatch(value) and ",0" in value for value in values)
            ):
                return separator
        return None

    def _spellings(self, labels: dict[Any, list[Any]], multilabel: bool, notes: list[str]) -> dict[Any, Any]:
        """One spelling for labels that differ only in case or spaces: the commonest."""
        counts: Counter[Any] = Counter()
        for value, found in labels.items():
            for label in found:
                counts[label] += self._counts[value]
        if not multilabel and {type(label) for label in counts} in ({int}, {bool}):
            return {label: label for label in counts}
        numbers = {label: _WHOLE_NUMBER.fullmatch(str(label)) for label in counts}
        if all(numbers.values()):
            return {label: number[1] for label, number in numbers.items() if number}
        commonest: dict[str, str] = {}
        spelling = {
            label: commonest.setdefault(names.fold(str(label)), str(label)) for label, _ in counts.most_common()
        }
        if changed := [f'"{label}" as "{usual}"' for label, usual in spelling.items() if str(label) != usual]:
            notes.append(f"{self._file}: some labels differ only in case or spacing. Read {', '.join(changed[:5])}.")
        return spelling

    def _check_are_classes(self, classes: int, several_a_row: bool) -> None:
        if classes > limits.MAX_LABELS:
            raise self._too_many(classes)
        rows = self._counts.total()
        # A small test file may well have one row a class, so the column's name decides how much proof is needed.
        if names.is_label(self._column):
            enough, share = 200, 0.9
        elif names.is_text(self._column):
            enough, share = 5, 0.5
        else:
            enough, share = 5 if names.is_id(self._column) else 10, 0.9 if rows < 1000 else 0.5
        if not several_a_row and rows >= enough and classes > share * rows:
            raise InputError(
                f"{self._file}: {self._title} has {classes:,} different values in {rows:,} rows, so it looks like an "
                "id or a text, not a label. Choose the label column with --label."
            )

    def _too_many(self, count: int) -> InputError:
        return InputError(
            f"{self._file}: {self._title} has {count:,} or more different values, over the limit of "
            f"{limits.MAX_LABELS:,} labels. It looks like an id or a text: choose the label column with --label."
        )


def _explicit_parts(value: Any) -> list[str] | None:
    """The labels of a cell that is unmistakably a collection: a list, one written out by Python, or fastText marks."""
    if not isinstance(value, str):
        return list(value) if isinstance(value, tuple) else None
    if value.startswith(MARK):
        return value.split(MARK)[1:]
    if _WRITTEN_LIST.fullmatch(value):
        return ["".join(groups) for groups in re.findall(_LIST_ITEM, value)]
    return None
