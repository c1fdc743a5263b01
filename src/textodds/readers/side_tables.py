"""Small tables that stand beside the data, such as costs and lexicons."""

import math
import re
from collections.abc import Sequence

from textodds.errors import InputError
from textodds.readers import delimited, header, json_records, names, workbooks
from textodds.readers.decoding import TextFile
from textodds.readers.formats import is_parquet, open_table
from textodds.readers.streams import PathLike, Stream
from textodds.readers.table import Hints

_HINTS = Hints(labelled=True)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")  # Or about one, depending on the country.


def read_table(path: PathLike) -> list[list[str]]:
    """The rows, header and all, without titles, empty rows, empty last cells or stray spaces."""
    rows = [[names.tidy(cell) for cell in row[: header.used_width(row)]] for row in _rows(Stream(path))]
    rows = [row for row in rows if row]
    titles = next((index for index, row in enumerate(rows) if len(row) > 1), 0)
    return rows[titles:]


def _rows(stream: Stream) -> Sequence[Sequence[str]]:
    if workbooks.is_workbook(stream):
        return workbooks.read_sheet(stream, _HINTS, [])
    file = TextFile(stream, None, [])
    if not (is_parquet(stream) or json_records.is_json(file)):
        return delimited.all_rows(file, _HINTS)
    table = open_table(stream, _HINTS, [])
    blocks = table.blocks([*range(len(table.columns))])
    rows = (row for block in blocks for row in zip(*(array.to_pylist() for array in block.arrays), strict=True))
    return [table.columns, *(["" if cell is None else str(cell) for cell in row] for row in rows)]


def as_number(cell: str) -> float | None:
    """A finite number, with a decimal point or comma, or None."""
    try:
        number = float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def number_in(cell: str, place: str) -> float:
    number = as_number(cell)
    if number is None or _THOUSANDS.fullmatch(cell):
        raise InputError(f'{place} is "{cell[:40]}", which is not a plain number. Write it like 1234.5.')
    return number
