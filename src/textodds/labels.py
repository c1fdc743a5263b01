"""Labels as users give them, and as the rows of a sparse matrix."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from numbers import Real
from typing import Any, Literal

import numpy as np

from textodds.errors import InputError
from textodds.limits import MAX_LABELS
from textodds.matrix import Matrix, offsets_from, owners
from textodds.text.texts import is_gap
from textodds.validation import require

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


@dataclass(eq=False)
class Labels:
    """The classes, sorted, and the form they came in: one a row, a list a row, or a 0/1 table."""

    classes: list[Any]
    form: Literal["single", "lists", "table"] = "single"

    def check(self) -> None:
        require(self.form in ("single", "lists", "table") and isinstance(self.classes, list))
        require(all(isinstance(label, str | Real) for label in self.classes))
        require(len(set(self.classes)) == len(self.classes) >= (1 if self.multilabel else 2))

    @property
    def multilabel(self) -> bool:
        return self.form != "single"

    @cached_property
    def array(self) -> np.ndarray:
        """Numbers and booleans get NumPy's types, as scikit-learn expects. Anything else stays as it came."""
        plain_numbers = {type(label) for label in self.classes} in ({int}, {float}, {bool})
        return np.array(self.classes, None if plain_numbers else object)

    @cached_property
    def objects(self) -> np.ndarray:
        return np.array(self.classes, object)

    def places(self, labels: Sequence[Any]) -> list[int]:
        """Each label's place, or -1. A file holds only text, so "1" also names the label 1."""
        exact, spelled = self._places
        return [exact.get(label, spelled.get(spelling(label), -1)) for label in labels]

    @cached_property
    def _places(self) -> tuple[dict[Any, int], dict[str, int]]:
        exact = {label: place for place, label in enumerate(self.classes)}
        digits = {str(int(label)): place for label, place in exact.items() if isinstance(label, bool)}
        return exact, digits | {spelling(label): place for label, place in exact.items()}

    def index(self, label: Any, purpose: str) -> int:
        if (place := self.places([label])[0]) < 0:
            raise InputError(f'{purpose} names "{label}", which is not a label (found: {listed(self.classes)}).')
        return place

    def joined(self, other: "Labels") -> "Labels":
        """With any of the other's labels that these lack. One label a row is also a list of one."""
        if other.multilabel and not self.multilabel:
            raise InputError("These rows have several labels each, but the earlier ones have one. Train a new model.")
        new = [label for label, at in zip(other.classes, self.places(other.classes), strict=True) if at < 0]
        if not new:
            return self
        if all(type(label) is int for label in self.classes):  # A file holds only text.
            new = [int(label) if re.fullmatch("0|-?[1-9][0-9]*", str(label)) else label for label in new]
        classes = _checked_classes([*self.classes, *new])
        return Labels([*self.classes, *new] if self.form == "table" else classes, self.form)

    def decode(self, chosen: np.ndarray) -> Any:
        """Class numbers, or a (rows, labels) mask, in the form that the labels came in."""
        if self.form == "single":
            return self.array[chosen]
        return chosen.astype(np.int64) if self.form == "table" else self.lists(chosen)

    def lists(self, chosen: np.ndarray) -> list[list[Any]]:
        lists: list[list[Any]] = [[] for _ in chosen]
        for row, label in np.argwhere(chosen).tolist():
            lists[row].append(self.classes[label])
        return lists


def spelling(label: Any) -> str:
    """How a label compares across files, where 1 may be "1" and `True` may be "true"."""
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    return str(label).strip().casefold()


def listed(items: Sequence[Any], most: int = 12) -> str:
    return ", ".join(f"{item!s:.40}" for item in items[:most]) + (", ..." if len(items) > most else "")


def sorted_classes(classes: Any) -> list[Any]:
    return sorted(classes, key=lambda label: (isinstance(label, str), label))


def encode_labels(given: Any) -> tuple[Labels, Matrix]:
    """The classes, and a (rows, classes) matrix of ones. A single-label row with no label is an empty row."""
    if isinstance(given, str | bytes) or not hasattr(given, "__iter__"):
        raise InputError(f"Labels must be a sequence with one item for each text, not {given!r:.60}.")
    if hasattr(given, "tocsr"):
        given = given.toarray()
    if len(getattr(given, "shape", ())) == 2:
        return _encode_table(given)
    for method in ("to_pylist", "tolist", "to_list"):
        given = getattr(given, method)() if hasattr(given, method) else given
    given = given if isinstance(given, list) else list(given)

    if not any(issubclass(kind, _COLLECTIONS) for kind in set(map(type, given))):
        classes, codes = _numbered(given)
        return Labels(classes), _ones(codes >= 0, codes[codes >= 0], len(classes))
    rows = [row if isinstance(row, _COLLECTIONS) else [row] for row in given]
    given, lengths = list(chain.from_iterable(rows)), np.array([len(row) for row in rows])
    if len(set(lengths)) == 1 and lengths[0] > 1 and _distinct(given).keys() <= {0, 1}:
        return _encode_table(np.array(rows))
    classes, codes = _numbered(given)
    cells = np.unique((owners(offsets_from(lengths)) * len(classes) + codes)[codes >= 0])
    row_numbers, codes = np.divmod(cells, max(len(classes), 1))
    return Labels(classes, "lists"), _ones(np.bincount(row_numbers, minlength=len(rows)), codes, len(classes))


def _numbered(labels: list[Any]) -> tuple[list[Any], np.ndarray]:
    """The classes, and each label's place among them, or -1 for a gap."""
    distinct = _distinct(labels)
    classes = _checked_classes([_plain(label) for label in distinct if not is_gap(label) and label != ""])
    places = {label: place for place, label in enumerate(classes)}
    distinct.update({label: places.get(_plain(label), -1) for label in distinct})
    return classes, np.fromiter(map(distinct.__getitem__, labels), np.int32, len(labels))


def _ones(lengths: np.ndarray, codes: np.ndarray, width: int) -> Matrix:
    return Matrix(offsets_from(lengths), codes.astype(np.int32, copy=False), np.ones(len(codes), np.float32), width)


def _encode_table(given: Any) -> tuple[Labels, Matrix]:
    table = np.asarray(given)
    if table.shape[1] == 1:
        return encode_labels(table[:, 0])
    if table.dtype.kind not in "biufO" or not np.isin(table, (0, 1)).all():
        raise InputError("A table of labels must hold only 0 and 1, a column for each label. Or pass a single column.")
    names = getattr(given, "column_names", None) or getattr(given, "columns", range(table.shape[1]))
    return Labels([_plain(name) for name in names], "table"), Matrix.from_dense(table.astype(np.float32))


def _distinct(labels: list[Any]) -> dict[Any, Any]:
    try:
        return dict.fromkeys(labels)
    except TypeError as error:
        raise InputError(f"A label must be a string, a number or a boolean ({error}).") from None


def _plain(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) else label


def _checked_classes(classes: list[Any]) -> list[Any]:
    if len(classes) > MAX_LABELS:
        raise InputError(
            f"{len(classes):,} different labels are past the limit of {MAX_LABELS:,}. Is this the label column?"
        )
    strings = {label for label in classes if isinstance(label, str)}
    for label in classes:
        if not isinstance(label, str | int | float) or label in (np.inf, -np.inf):
            raise InputError(f"A label must be a string, a number or a boolean, but one is {label!r:.60}.")
        if not isinstance(label, str) and str(label) in strings:
            raise InputError(f'The labels hold both {label} and "{label}". If they are one class, give them one type.')
    return sorted_classes(classes)
