"""Spreadsheet workbooks: xlsx, xls, xlsb and ods."""

import io
from typing import Any

from textodds.errors import InputError
from textodds.readers import header, names
from textodds.readers.arrays import from_strings
from textodds.readers.streams import Stream
from textodds.readers.table import SAMPLE_ROWS, Hints, Table, blocks_in_memory

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")


def is_workbook(stream: Stream) -> bool:
    return stream.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def open_workbook(stream: Stream, hints: Hints, notes: list[str]) -> Table:
    rows = read_sheet(stream, hints, notes)
    at = header.find_header(rows[:SAMPLE_ROWS], hints)
    header.note_layout(stream.name, rows, at, notes)
    columns = [""] * len(rows[0] if rows else [""]) if at is None else [names.tidy(cell) for cell in rows[at]]
    start = 0 if at is None else at + 1
    blocks = blocks_in_memory(rows[start:], range(start + 1, len(rows) + 1), from_strings)
    return Table(stream.name, columns, rows[start : start + SAMPLE_ROWS], blocks, unit="row")


def read_sheet(stream: Stream, hints: Hints, notes: list[str]) -> list[list[str]]:
    """The cells of the sheet that was asked for, or of the only one that holds data."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(stream.whole()))
        if hints.sheet is None:
            titles = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        elif (asked := names.find(book.sheet_names, hints.sheet)) != []:
            titles = [book.sheet_names[asked[0]]]
        else:
            raise InputError(
                f'{stream.name} has no sheet "{hints.sheet}" (found: {", ".join(book.sheet_names)}). Check --sheet.'
            )
        sheets = {title: rows for title in titles if (rows := _cells(book, title))}
    except CalamineError as error:
        raise InputError(
            f"{stream.name} cannot be read as a workbook ({error}). Save it again as xlsx or CSV, with no password."
        ) from None
    if len(sheets) > 1:
        tables = [title for title, rows in sheets.items() if _has_certain_header(rows[:SAMPLE_ROWS], hints)]
        tables = tables or [
            title for title, rows in sheets.items() if header.usual_width(rows) > 1 or not hints.labelled
        ]
        if len(tables) != 1:
            raise InputError(f"{stream.name} has several sheets ({', '.join(sheets)}). Choose one with --sheet.")
        notes.append(f'{stream.name}: read the sheet "{tables[0]}" of {len(sheets)}. --sheet chooses another.')
        return sheets[tables[0]]
    return next(iter(sheets.values()), [])


def _cells(book: Any, title: str) -> list[list[str]]:
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(title, load_merged_cells=False), []
    rows = [[_as_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    # A label that is merged down over several rows belongs to each, but only the first holds it.
    for (top, left), (bottom, right) in merged:
        for row in rows[top + 1 : bottom + 1] if left == right and left < len(rows[0] if rows else ()) else ():
            row[left] = rows[top][left]
    return rows


def _has_certain_header(rows: list[list[str]], hints: Hints) -> bool:
    at = header.find_header(rows, hints)
    return at is not None and header.familiarity(rows[at], hints) >= header.CERTAIN


def _as_text(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"  # As a spreadsheet shows it: 1, not 1.0.
    return str(cell).upper() if isinstance(cell, bool) else str(cell)
