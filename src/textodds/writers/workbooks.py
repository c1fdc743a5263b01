"""xlsx workbooks of one sheet."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, BinaryIO

import pyarrow as pa

from textodds.errors import InputError
from textodds.writers.cells import flat, is_number


def write_workbook(batches: Iterable[pa.RecordBatch], schema: pa.Schema, file: BinaryIO) -> None:
    import xlsxwriter

    rows = (row for batch in batches for row in zip(*map(_sheet_values, batch.columns), strict=True))
    try:
        with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(chain([schema.names], rows)):
                if not all(_write_cell(sheet, number, position, value) for position, value in enumerate(row)):
                    raise InputError(
                        f"Row {number + 1:,} does not fit in xlsx, which holds 1,048,576 rows and 32,767 characters "
                        "a cell. Write .csv or .parquet instead."
                    )
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None  # The OSError, such as a full disk.


def _write_cell(sheet: Any, row: int, position: int, value: Any) -> bool:
    """Whether the value fitted. A cell that is typed as a string is never evaluated, whatever it starts with."""
    if not isinstance(value, str):
        return not sheet.write(row, position, value)
    if value.startswith("<r>") and value.endswith("</r>"):  # XlsxWriter would copy this into the file as markup.
        return not sheet.write_rich_string(row, position, value[0], value[1], value[2:])
    return not sheet.write_string(row, position, value)


def _sheet_values(column: pa.Array) -> list[Any]:
    texts = flat(column).to_pylist()
    if not (is_number(column) or pa.types.is_boolean(column.type)):
        return texts
    # A spreadsheet keeps 15 digits and has no NaN, so such numbers go in as text.
    return [
        value if value is not None and abs(value) < 1e15 else text
        for value, text in zip(column.to_pylist(), texts, strict=True)
    ]
