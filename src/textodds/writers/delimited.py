"""CSV and TSV in which no text can become a spreadsheet formula."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from textodds.readers.arrays import from_strings
from textodds.writers.cells import any_match, end_to_end, flat, is_number, join

_FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"
_PLAIN_NUMBER = r"^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?$"


def delimited_pieces(batches: Iterable[pa.RecordBatch], schema: pa.Schema, delimiter: str) -> Iterator[bytes]:
    def lines(columns: list[pa.Array]) -> memoryview:
        cells = [_cells(column, delimiter, len(columns) == 1) for column in columns]
        return end_to_end(join(join(*cells, separator=delimiter), "\n"))

    # The header waits for the first rows, so that an input which fails at once leaves no output at all.
    header = bytes(lines([from_strings([name]) for name in schema.names]))
    for batch in batches:
        if len(batch):
            yield header + lines(batch.columns)
            header = b""
    if header:
        yield header


def _cells(column: pa.Array, delimiter: str, is_alone: bool) -> pa.Array:
    """A column's cells as they stand in the file."""
    cells = flat(column)
    # An empty cell that is a whole row is quoted, since readers skip blank lines.
    needs_quotes = rf'["\r\n{delimiter}]' + "|^$" * is_alone
    if (is_number(column) and not is_alone) or not any_match(cells, f"{_FORMULA}|{needs_quotes}"):
        return cells
    is_formula = pc.and_not(pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _PLAIN_NUMBER))
    cells = pc.if_else(is_formula, join("'", cells), cells)
    quoted = join('"', pc.replace_substring(cells, '"', '""'), '"')
    return pc.if_else(pc.match_substring_regex(cells, needs_quotes), quoted, cells)
