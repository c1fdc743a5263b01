"""From a block of a table's cells to a batch of texts, numbers and weights."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from textodds import limits
from textodds.errors import InputError
from textodds.readers import labels
from textodds.readers.arrays import as_strings, byte_lengths, from_mask, scalar
from textodds.readers.columns import Roles
from textodds.readers.decoding import too_long
from textodds.readers.numbers import check_weights, read_numbers
from textodds.readers.table import Block, Places, Table

_HEADER_PADDING = ' \ufeff"'


@dataclass(frozen=True)
class Batch:
    """Some rows. What was not asked for is None."""

    texts: pa.Array | None
    labels: list[Any] | None = None
    numbers: dict[str, np.ndarray] | None = None
    weights: np.ndarray | None = None
    kept: dict[str, pa.Array] = field(default_factory=dict)
    origins: Callable[[], list[str]] = list  # Where each row came from. Slow, so ask only when it is needed.
    size: int = 0

    def __len__(self) -> int:
        return self.size


@dataclass(frozen=True)
class Rows:
    """A block with its columns by position."""

    table: Table
    roles: Roles
    arrays: dict[int, pa.Array]
    places: Callable[[], Places]

    @classmethod
    def of(cls, table: Table, roles: Roles, block: Block) -> "Rows":
        arrays = dict(zip(roles.positions(), block.arrays, strict=True))
        rows = cls(table, roles, arrays, block.places)
        if roles.text is None:
            return rows
        try:
            arrays[roles.text] = as_strings(arrays[roles.text])
        except pa.ArrowException as error:
            raise rows._wrong_kind("text", error) from None
        lengths = byte_lengths(arrays[roles.text])
        if lengths.max(initial=0) > limits.MAX_TEXT_BYTES:
            raise too_long(rows.origin(int(lengths.argmax())))
        return rows._without_repeated_headers(roles.text, lengths) if roles.label else rows

    def __len__(self) -> int:
        return len(next(iter(self.arrays.values())))

    def origin(self, row: int) -> str:
        return self.table.origin(self.places()[row])

    def select(self, chosen: np.ndarray) -> "Rows":
        if chosen.all():
            return self
        arrays = {position: array.filter(from_mask(chosen)) for position, array in self.arrays.items()}
        return replace(self, arrays=arrays, places=lambda: list(compress(self.places(), chosen)))

    def label_cells(self) -> labels.Cells:
        try:
            if len(self.roles.label) == 1:
                return labels.column_cells(self.arrays[self.roles.label[0]])
            flags = {self.table.columns[at] or str(at + 1): self.arrays[at] for at in self.roles.label}
            return labels.flag_cells(flags, self.origin)
        except pa.ArrowException as error:
            raise self._wrong_kind("label", error) from None

    def has_content(self) -> np.ndarray:
        """Which rows hold a text or, where there is no text column, a number."""
        import pyarrow.compute as pc

        positions = [*self.roles.numeric.values()] if self.roles.text is None else [self.roles.text]
        lengths = [byte_lengths(pc.utf8_trim_whitespace(as_strings(self.arrays[at]))) for at in positions]
        return np.sum(lengths, axis=0) > 0

    def batch(self, found_labels: list[Any] | None = None) -> Batch:
        roles, weights = self.roles, None
        if roles.weight is not None:
            weights = self._numbers(roles.weight)
            check_weights(weights, self.table.title(roles.weight), self.origin)
        return Batch(
            texts=None if roles.text is None else self.arrays[roles.text],
            labels=found_labels,
            numbers={name: self._numbers(position) for name, position in roles.numeric.items()} or None,
            weights=weights,
            kept={name: self.arrays[position] for name, position in roles.keep.items()},
            origins=lambda: [self.table.origin(place) for place in self.places()],
            size=len(self),
        )

    def _numbers(self, position: int) -> np.ndarray:
        title = self.table.title(position)
        return read_numbers(self.arrays[position], title, self.origin, decimal_comma=self.table.decimal_comma)

    def _without_repeated_headers(self, text: int, lengths: np.ndarray) -> "Rows":
        """Files that were joined end to end repeat their header, which must not become a class."""
        name = self.table.columns[text]
        repeats = lengths <= len(name.encode()) + len('\ufeff""'.encode())
        if not (name and self.table.sample and repeats.any()) or self.arrays[self.roles.label[0]].type != pa.string():
            return self
        import pyarrow.compute as pc

        for position in (self.roles.label[0], text):
            cells = pc.utf8_trim(as_strings(self.arrays[position]), _HEADER_PADDING)
            repeats &= np.from_dlpack(pc.equal(cells, scalar(self.table.columns[position])).cast(pa.uint8())) > 0
            if not repeats.any():
                break
        return self.select(~repeats)

    def _wrong_kind(self, role: str, error: Exception) -> InputError:
        return InputError(
            f"{self.table.name}: the {role} column holds values of another kind ({error}). Check --{role}."
        )
