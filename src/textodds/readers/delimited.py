"""CSV, TSV and their relatives."""

import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, islice, pairwise
from operator import itemgetter

import pyarrow as pa
from pyarrow import csv

from textodds.errors import InputError
from textodds.readers import header, names
from textodds.readers.decoding import TextFile
from textodds.readers.dialect import NO_DELIMITER, Dialect
from textodds.readers.table import SAMPLE_ROWS, Block, Hints, Table

SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
_DELIMITERS = "\t;,|"  # In order of preference: prose is full of commas, and `|` also joins labels.
_SPELLED_OUT = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_TRIAL_ROWS = 60
_UNFIT = (False, 0.0)
_SEP_LINE = re.compile(rb'"?sep=([\t -~])"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)


def all_rows(file: TextFile, hints: Hints) -> list[list[str]]:
    """Every record of a small file, whatever its width."""
    dialect, start = _find_dialect(file, hints)
    blocks = dialect.blocks(file.name, _chunks_from(file, start))
    return [record.cells for dialect, _, block in blocks for record in dialect.records(block)]


def open_delimited(file: TextFile, hints: Hints) -> Table | None:
    """The file as a table, or None if it is better taken as plain lines."""
    dialect, start = _find_dialect(file, hints)
    head = file.head[start:]
    records = list(islice((dialect.settled(head) if b'"' in head else dialect).records(head), SAMPLE_ROWS))
    rows = [record.cells for record in records]
    at = header.find_header(rows, hints)
    by_number = any(str(column).isdecimal() for column in hints.columns)
    is_declared = start or by_number or hints.labelled or hints.delimiter or file.stream.suffix in SUFFIXES
    if not is_declared and not _is_plainly_a_table(rows, at, dialect, hints):
        return None
    header.note_layout(file.name, rows, at, file.notes)
    if at is None:
        length = _usual_length(rows)
        columns = [""] * max((header.used_width(row) or 1 for row in rows if len(row) == length), default=1)
    else:
        columns = [names.tidy(cell) for cell in rows[at][: max(header.used_width(rows[at]), header.usual_width(rows))]]
        start = start + records[at + 1].start if at + 1 < len(records) else len(file.head)
        rows = rows[at + 1 :]
    sample = [(row + [""] * len(columns))[: len(columns)] for row in rows]
    blocks = partial(_blocks, file, dialect, start, len(columns), at is not None)
    return Table(file.name, columns, sample, blocks, decimal_comma=dialect.delimiter == ";")


def _usual_length(rows: list[list[str]]) -> int:
    lengths = Counter(len(row) for row in rows if header.used_width(row))
    return max(lengths, key=lambda length: (lengths[length], length), default=1)


def _regularity(rows: list[list[str]]) -> float:
    """The share of rows that have the usual number of cells, or 0 where that number is one."""
    lengths = [len(row) for row in rows if header.used_width(row)]
    usual = _usual_length(rows)
    return lengths.count(usual) / len(lengths) if usual > 1 else 0


def _is_plainly_a_table(rows: list[list[str]], at: int | None, dialect: Dialect, hints: Hints) -> bool:
    """Whether lines that could each be a text are the rows of a table. A wrong yes would lose the first of them."""
    if dialect.delimiter == NO_DELIMITER:
        headers = {*names.TEXT[0], *(names.fold(str(name)) for name in (*hints.columns, hints.prefer_text) if name)}
        return at == 0 and len(rows) > 1 and names.fold(rows[0][0]) in headers
    if at is not None and header.familiarity(rows[at], hints) >= header.CERTAIN:
        return (at == 0 and not dialect.padded) or (len(rows) > at + 1 and _regularity(rows[at:]) > 0.9)
    if at == 0 and header.familiarity(rows[0], hints) and not dialect.padded and len(rows) > 1:
        return _usual_length(rows[1:]) == len(rows[0]) and not any(cell.startswith(" ") for cell in rows[0])
    return dialect.delimiter == "\t" and len(rows) > 2 and _regularity(rows) == 1 and all(row[0] for row in rows)


def _find_dialect(file: TextFile, hints: Hints) -> tuple[Dialect, int]:
    """The dialect, and the length of the `sep=;` line that declares it, if there is one."""
    declared = _SEP_LINE.match(file.head)
    start = declared.end() if declared else 0
    delimiters = declared[1].decode() if declared else _DELIMITERS
    if hints.delimiter is not None:
        delimiters = _SPELLED_OUT.get(hints.delimiter.lower(), hints.delimiter)
        if len(delimiters) != 1 or not delimiters.isascii() or delimiters in '"\r\n\0':
            raise InputError(f'--delimiter takes one ASCII character, "tab" or "none", not "{hints.delimiter}".')
    head = file.head[start:]
    if len(delimiters) == 1:
        return _try_delimiter(head, delimiters, hints)[1], start
    trials = [_try_delimiter(head, delimiter, hints) for delimiter in delimiters if delimiter.encode() in head]
    return max([(_UNFIT, Dialect(NO_DELIMITER)), *trials], key=itemgetter(0))[1], start


def _try_delimiter(head: bytes, delimiter: str, hints: Hints) -> tuple[tuple[bool, float], Dialect]:
    """How well a delimiter fits the first rows: whether it reveals a header, then how even the rows are."""
    dialect = Dialect(delimiter)
    rows = [record.cells for record in islice(dialect.records(head), _TRIAL_ROWS)]
    split = [row for row in rows if header.used_width(row) > 1][:5]
    if split and all(row[1].startswith(" ") for row in split):
        dialect = Dialect(delimiter, padded=True)
        rows = [record.cells for record in islice(dialect.records(head), _TRIAL_ROWS)]
    at = header.find_header(rows, hints)
    familiarity = header.familiarity(rows[at], hints) if at is not None and len(rows[at]) > 1 else 0
    regularity = _regularity(rows)
    if familiarity >= (1 if at == 0 else header.CERTAIN):
        return (True, regularity), dialect
    if hints.labelled:
        is_prose = regularity < 0.6
    else:  # A single column is possible, so commas have more to prove.
        first = next((row for row in rows if header.used_width(row)), [""])
        has_one_name = len(first) == 1 and header.familiarity(first, hints) > 0
        is_prose = has_one_name or regularity < 0.8 or (dialect.padded and delimiter != "\t")
    return _UNFIT if is_prose else (False, regularity), dialect


def _chunks_from(file: TextFile, start: int) -> Iterator[tuple[int, bytes]]:
    for line, chunk in file.chunks():
        if start < len(chunk):
            yield line + len(chunk[:start].splitlines()), chunk[start:]
        start = 0


def _without_blank_end(chunks: Iterator[tuple[int, bytes]]) -> Iterator[tuple[int, bytes]]:
    for (line, chunk), (_, following) in pairwise(chain(chunks, [(0, b"")])):
        if following:
            yield line, chunk
        elif last := chunk.rstrip(b"\r\n"):
            yield line, last + b"\n"


def _blocks(
    file: TextFile, dialect: Dialect, start: int, width: int, has_header: bool, wanted: list[int]
) -> Iterator[Block]:
    def parsed(settled: Dialect, line: int, block: bytes) -> Block:
        table = None if settled.padded else _parse(block, settled, width, wanted)
        if table is None:
            regular = _regularise(
                file.name, block, settled, line, width, "the header has" if has_header else "others have"
            )
            table = _parse(regular, Dialect(","), width, wanted)
            assert table is not None
        arrays = [table[str(position)].chunk(0) for position in wanted]
        return Block(arrays, partial(_lines, block, settled, line))

    chunks = _chunks_from(file, start)
    # In a single column, a blank line is how an empty text is written.
    blocks = dialect.blocks(file.name, _without_blank_end(chunks) if width > 1 else chunks)
    with ThreadPoolExecutor(1) as pool:  # Arrow parses one block while the next is read and checked.
        for parsing, _ in pairwise(chain((pool.submit(parsed, *found) for found in blocks), [None])):
            assert parsing is not None
            yield parsing.result()


def _parse(block: bytes, dialect: Dialect, width: int, wanted: list[int]) -> pa.Table | None:
    """Every cell as the text that was typed, or None if some row is not `width` cells wide."""
    columns = {str(position): pa.string() for position in wanted}
    try:
        return csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(column_names=[*map(str, range(width))], block_size=len(block) + 1, use_threads=False),
            csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char='"' if dialect.quoting else False,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(column_types=columns, include_columns=list(columns), check_utf8=False),
        ).combine_chunks()
    except pa.ArrowInvalid:
        return None


def _regularise(name: str, block: bytes, dialect: Dialect, line: int, width: int, standard: str) -> bytes:
    """The block as plain CSV, where its rows differ only by empty cells at their ends."""
    rows = []
    for record in dialect.records(block, line):
        cells = record.cells
        used = header.used_width(cells)
        if used > width or (used and len(cells) < width):
            count = used if used > width else len(cells)
            raise InputError(
                f"{name}, line {record.line} has {count} field{'s' * (count > 1)} where {standard} {width}. Put quotes "
                f"around a text that holds {dialect.delimiter!r} or a line break, or give --delimiter."
            )
        rows.append('","'.join(cell.replace('"', '""') for cell in (cells[:width] if used else [""] * width)))
    return "".join(f'"{row}"\n' for row in rows).encode()


def _lines(block: bytes, dialect: Dialect, line: int) -> list[int]:
    return [record.line for record in dialect.records(block, line)]
