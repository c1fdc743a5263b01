"""Telling formats apart: by content first, since files are often misnamed and pipes have no name."""

import re

from textodds.errors import InputError
from textodds.readers import delimited, json_records, lines, mailboxes, workbooks
from textodds.readers.decoding import TextFile
from textodds.readers.streams import Stream
from textodds.readers.table import Hints, Table

_UNREADABLE = {
    rb"(?s).{257}ustar(\0|  \0)": "a tar archive. Unpack it and give the folder or the files",
    rb"%PDF-\d\.\d[\r\n]": "a PDF. Save its rows as CSV",
    rb"ARROW1\0": "an Arrow (Feather) file. Save it as Parquet",
    rb"SQLite format 3\0": "a database. Export the table as CSV",
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Run `git lfs pull`",
}


def is_parquet(stream: Stream) -> bool:
    return stream.head.startswith(b"PAR1\x15") or stream.suffix == ".parquet"


def open_table(stream: Stream, hints: Hints, notes: list[str]) -> Table:
    if hints.delimiter == "none":
        return lines.open_lines(TextFile(stream, hints.encoding, notes), marked=False)
    if is_parquet(stream):
        from textodds.readers.parquet import open_parquet

        return open_parquet(stream, hints.row_groups)
    if workbooks.is_workbook(stream):
        return workbooks.open_workbook(stream, hints, notes)
    for opening, what in _UNREADABLE.items():
        if re.match(opening, stream.head):
            raise InputError(f"{stream.name} is {what}.")
    if hints.delimiter is None and mailboxes.is_mail(stream):
        return mailboxes.open_mail(stream, hints)
    file = TextFile(stream, hints.encoding, notes)
    if file.head.strip() and hints.delimiter is None:
        if json_records.is_json(file):
            return json_records.open_json(file)
        if lines.has_marks(file):
            return lines.open_lines(file, marked=True)
    table = delimited.open_delimited(file, hints) if file.head.strip() else None
    return table or lines.open_lines(file, marked=False)
