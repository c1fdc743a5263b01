"""Writing results as CSV, TSV, JSON Lines, Parquet or xlsx, and showing untrusted text on a terminal."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textodds.atomic import replacing
from textodds.errors import InputError

PathLike = str | os.PathLike[str]
Batches = Iterable[pa.RecordBatch]

_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"
_PLAIN_NUMBER = r"^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?$"
_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}


def printable(text: str) -> str:
    r"""The text on one line, with whatever could command a terminal or reorder the line spelled out, as in `\x1b`."""
    return _UNPRINTABLE.sub(lambda found: " " if found[0] in "\t\n\r" else ascii(found[0])[1:-1], text)


def check_output(path: PathLike | None, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse an output that is one of the inputs, under any name, or that has no place to go."""
    if path is None or path == "-":
        return
    target = Path(path)
    if target.is_dir() or not target.resolve().parent.is_dir():
        cause = "it is a folder" if target.is_dir() else f"there is no folder {target.parent}"
        raise InputError(f"Cannot write {path}: {cause}. Give another name with -o.")
    if target.is_file() and any(_is_same_file(target, source) for source in inputs):
        raise InputError(f"{path} is also an input, and writing would overwrite it. Give another name with -o.")


def _is_same_file(target: Path, source: PathLike) -> bool:
    try:
        if source != "-" and Path(source).is_dir():
            return target.resolve().is_relative_to(Path(source).resolve())
        return os.path.samestat(target.stat(), os.fstat(0) if source == "-" else Path(source).stat())
    except OSError:
        return False


def write_table(batches: Batches, schema: pa.Schema, path: PathLike | None, *, inputs: Iterable[PathLike] = ()) -> None:
    """Stream rows to `path` in the format that its name ends with, or else as CSV. None is standard output.

    A file that is already there is replaced only once the last row has been written.
    """
    check_output(path, inputs)
    batches = (_conform(batch, schema) for batch in batches)
    if path is None or path == "-":
        sys.stdout.flush()
        for data in _delimited(batches, schema, ","):
            if sys.stdout.isatty():
                data = "\n".join(map(printable, str(data, "utf-8").split("\n"))).encode()
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        return
    name = Path(Path(path).name.lower())
    compression = _COMPRESSIONS.get(name.suffix)
    suffix = (name.with_suffix("") if compression else name).suffix
    if suffix in (".xls", ".ods", ".zip", ".xz", ".bz2", ".feather", ".arrow") or (
        compression and suffix in _BINARY_WRITERS
    ):
        raise InputError(
            f"Cannot write {path} in that format. End the name with .csv, .tsv, .jsonl, .parquet or .xlsx."
        )
    with replacing(path) as file:
        if suffix in _BINARY_WRITERS:
            _BINARY_WRITERS[suffix](batches, schema, file)
            return
        if suffix in (".json", ".jsonl", ".ndjson"):
            pieces = _json(batches, as_array=suffix == ".json")
        else:
            pieces = _delimited(batches, schema, "\t" if suffix in (".tsv", ".tab") else ",")
        for data in pieces:  # Both compressions allow compressed pieces end to end.
            file.write(pa.compress(data, compression) if compression else data)


def _conform(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    try:
        return batch if batch.schema == schema else batch.cast(schema)
    except pa.ArrowException as error:
        raise InputError(f"A column changes its type part of the way through ({error}). Give it one type.") from None


def _strings(*strings: str) -> pa.Array:
    """As `pa.array`, which would import pandas and so double the time of a short run."""
    encoded = [string.encode() for string in strings]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.Array.from_buffers(
        pa.string(), len(encoded), [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    )


def _join(*parts: pa.Array | str, separator: str = "") -> pa.Array:
    """Row by row, the parts end to end."""
    return pc.binary_join_element_wise(
        *(_strings(part)[0] if isinstance(part, str) else part for part in (*parts, separator))
    )


def _bytes(strings: pa.Array) -> memoryview:
    """The strings end to end."""
    offsets = np.frombuffer(strings.buffers()[1], np.int32)[strings.offset :]
    return memoryview(strings.buffers()[2])[offsets[0] : offsets[len(strings)]]


def _is_number(column: pa.Array) -> bool:
    return pa.types.is_integer(column.type) or pa.types.is_floating(column.type)


def _flat(column: pa.Array) -> pa.Array:
    """Any column as strings, with gaps empty and lists joined by `|`."""
    if pa.types.is_boolean(column.type):
        column = pc.utf8_capitalize(column.cast(pa.string()))  # As Python writes a label of that type.
    try:
        if pa.types.is_nested(column.type):
            column = pc.binary_join(column.cast(pa.list_(pa.string())), _strings("|")[0])
        column = column.cast(pa.string())
    except pa.ArrowException:
        column = _strings(*("" if value is None else _dumps(value) for value in column.to_pylist()))
    return column.fill_null(_strings("")[0])


def _cells(column: pa.Array, delimiter: str, is_alone: bool) -> pa.Array:
    """A column's cells as they stand in the file."""
    cells = _flat(column)
    # An empty cell that is a whole row is quoted, since readers skip blank lines.
    needs_quotes = rf'["\r\n{delimiter}]' + "|^$" * is_alone
    if (_is_number(column) and not is_alone) or not _any_match(cells, f"{_FORMULA}|{needs_quotes}"):
        return cells
    is_formula = pc.and_not(pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _PLAIN_NUMBER))
    cells = pc.if_else(is_formula, _join("'", cells), cells)
    quoted = _join('"', pc.replace_substring(cells, '"', '""'), '"')
    return pc.if_else(pc.match_substring_regex(cells, needs_quotes), quoted, cells)


def _any_match(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def _delimited(batches: Batches, schema: pa.Schema, delimiter: str) -> Iterator[bytes | memoryview]:
    def lines(columns: list[pa.Array]) -> memoryview:
        cells = [_cells(column, delimiter, len(columns) == 1) for column in columns]
        return _bytes(_join(_join(*cells, separator=delimiter), "\n"))

    # The header waits for the first rows, so that an input which fails at once leaves no output at all.
    header = bytes(lines([_strings(name) for name in schema.names]))
    for batch in batches:
        if len(batch):
            yield header + lines(batch.columns)
            header = b""
    if header:
        yield header


def _dumps(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _json_values(column: pa.Array) -> pa.Array:
    null = _strings("null")[0]
    if _is_number(column):
        return pc.if_else(pc.is_finite(column), column.cast(pa.string()), null).fill_null(null)
    if column.type == pa.string() and not _any_match(column, r'["\\\x00-\x1f]'):
        return _join('"', column, '"').fill_null(null)
    return _strings(*map(_dumps, column.to_pylist()))


def _json(batches: Batches, *, as_array: bool) -> Iterator[bytes | memoryview]:
    is_first = True
    for batch in filter(len, batches):
        pairs = [
            _join(f"{_dumps(name)}: ", _json_values(column))
            for name, column in zip(batch.schema.names, batch.columns, strict=True)
        ]
        records = _bytes(_join(",\n{" if as_array else "{", _join(*pairs, separator=", "), "}" if as_array else "}\n"))
        yield b"[" + records[1:] if as_array and is_first else records
        is_first = False
    yield (b"[]\n" if is_first else b"\n]\n") if as_array else b""


def _write_parquet(batches: Batches, schema: pa.Schema, file: BinaryIO) -> None:
    import pyarrow.parquet as pq

    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_batch(batch)


def _write_xlsx(batches: Batches, schema: pa.Schema, file: BinaryIO) -> None:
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
    texts = _flat(column).to_pylist()
    if not (_is_number(column) or pa.types.is_boolean(column.type)):
        return texts
    # A spreadsheet keeps 15 digits and has no NaN, so such numbers go in as text.
    return [
        value if value is not None and abs(value) < 1e15 else text
        for value, text in zip(column.to_pylist(), texts, strict=True)
    ]


_BINARY_WRITERS: dict[str, Callable[[Batches, pa.Schema, BinaryIO], None]] = {
    ".parquet": _write_parquet,
    ".xlsx": _write_xlsx,
}
