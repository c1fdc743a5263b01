"""What every format is read into: named columns that arrive in blocks of rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

SAMPLE_ROWS = 500
BLOCK_ROWS = 16_384

Places = Sequence[int | str]


@dataclass(frozen=True)
class Hints:
    """What the caller has said about how to read a file."""

    labelled: bool
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | int | None = None
    columns: tuple[str | int, ...] = ()  # Those asked for, which help to find the header.
    prefer_text: str | None = None
    row_groups: range | None = None


class Block(NamedTuple):
    arrays: list[pa.Array]
    places: Callable[[], Places]  # Each row's line, row number or file. Worked out only when someone asks.


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]  # An empty name where the file gives none.
    sample: Sequence[Sequence[Any]]  # The first rows, as Python values.
    blocks: Callable[[list[int]], Iterator[Block]]  # Reads the columns at one or more positions.
    unit: str = "line"
    decimal_comma: bool = False

    def origin(self, place: int | str) -> str:
        return place if isinstance(place, str) else f"{self.name}, {self.unit} {place}"

    def title(self, position: int) -> str:
        """A column as messages name it."""
        name = self.columns[position]
        return f'"{name[:60]}"' if name else f"column {position + 1}"


def blocks_in_memory(
    rows: Sequence[Sequence[Any]], places: Places, convert: Callable[[list[Any]], pa.Array]
) -> Callable[[list[int]], Iterator[Block]]:
    """`Table.blocks` for the formats that can only be loaded whole."""

    def blocks(wanted: list[int]) -> Iterator[Block]:
        arrays = [convert([row[position] for row in rows]) for position in wanted]
        for start in range(0, len(rows), BLOCK_ROWS):
            part = slice(start, start + BLOCK_ROWS)
            yield Block([array[part] for array in arrays], partial(list, places[part]))

    return blocks
