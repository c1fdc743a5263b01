"""JSON Lines, which stream, and JSON documents, which are loaded whole."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate, islice
from typing import Any

import pyarrow as pa
import pyarrow.json

from textodds import limits
from textodds.errors import InputError
from textodds.readers import names
from textodds.readers.arrays import from_strings
from textodds.readers.decoding import TextFile
from textodds.readers.header import find_header
from textodds.readers.table import SAMPLE_ROWS, Block, Hints, Table, blocks_in_memory

SUFFIXES = (".json", ".jsonl", ".ndjson")
_OPENING = re.compile(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_SPACE = re.compile(r"[\s,\ufeff\x1a]*")
_ARROW_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_(), list: pa.list_(pa.string())}
_DECODER = json.JSONDecoder(strict=False)  # A raw tab or line break inside a string can only mean itself.

Record = dict[str, Any]


def is_json(file: TextFile) -> bool:
    is_named_so = file.stream.suffix in SUFFIXES and re.search(rb'(?m)^[ \t]*[\[{"]', file.head)
    return bool(is_named_so or _OPENING.match(file.head))


def open_json(file: TextFile) -> Table:
    first, _, rest = file.head.lstrip().replace(b"\r", b"\n").partition(b"\n")
    is_lines = first.startswith(b"{") and first.rstrip(b" \t,").endswith(b"}")
    if is_lines and (rest.strip() or file.stream.suffix in SUFFIXES[1:]):
        records = [_as_record(value) for _, value in islice(_values(file.name, file.head, 1), 10 * SAMPLE_ROWS)]
        columns, rows = _as_rows(records)
        types = [_arrow_type([row[position] for row in rows]) for position in range(len(columns))]
        return Table(file.name, columns, rows[:SAMPLE_ROWS], partial(_line_blocks, file, columns, types))
    values = [value for _, value in _values(file.name, b"".join(chunk for _, chunk in file.chunks()), 1)]
    values = _with_header(_unwrap(values[0]) if len(values) == 1 else values)
    columns, rows = _as_rows([_as_record(value) for value in values])
    blocks = blocks_in_memory(rows, range(1, len(rows) + 1), _to_array)
    return Table(file.name, columns or ["text"], rows[:SAMPLE_ROWS], blocks, unit="record")


def _values(name: str, data: bytes, line: int) -> Iterator[tuple[int, Any]]:
    """Each top-level value, with the line on which it starts."""
    text = data.decode().replace("\r\n" if b"\n" in data else "\r", "\n")
    start = end = 0
    while (gap := _SPACE.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            fault = line + text.count("\n", start, error.pos)
            raise InputError(
                f"{name}, line {line}: what starts here is not valid JSON ({error.msg.removesuffix(' at')} at line "
                f"{fault}). Repair or remove it, or give --delimiter none if each line is a plain text."
            ) from None
        except ValueError:
            raise InputError(f"{name}, line {line}: a number has thousands of digits. Put it in quotes.") from None
        except RecursionError:
            raise _too_deep(name, line) from None
        brackets = text.count("[", start, end) + text.count("{", start, end)
        if brackets > limits.MAX_JSON_DEPTH and _depth(value) > limits.MAX_JSON_DEPTH:
            raise _too_deep(name, line)
        yield line, value


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, list | dict)]:
        level = [child for item in level for child in (item.values() if isinstance(item, dict) else item)]
        depth += 1
    return depth


def _too_deep(name: str, line: int) -> InputError:
    return InputError(
        f"{name}, line {line}: the JSON is nested past the limit of {limits.MAX_JSON_DEPTH} levels. Save flat records."
    )


def _unwrap(document: Any) -> list[Any]:
    """The records of a document: its list, the one list inside it, or its columns as data frames save them."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _named(document["columns"], document["data"])
    if any(isinstance(value, str) and names.fold(key) in names.TEXT[0] for key, value in document.items()):
        return [document]
    parts = list(document.values())
    lists = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
    if len(lists) == 1:
        return lists[0]
    if parts and not lists and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    if parts and all(isinstance(part, dict) for part in parts):
        if any(map(names.is_text, parts[0])):
            return parts
        return [
            {name: part.get(row) for name, part in document.items()}
            for row in dict.fromkeys(key for part in parts for key in part)
        ]
    return [document]


def _with_header(values: list[Any]) -> list[Any]:
    """Rows that are lists become records, if the first of them names the columns."""
    rows = [[*map(_as_text, row)] for row in values[:SAMPLE_ROWS] if isinstance(row, list)]
    has_header = rows and isinstance(values[0], list) and find_header(rows, Hints(labelled=True)) == 0
    return _named(values[0], values[1:]) if has_header else values


def _named(columns: list[Any], rows: list[Any]) -> list[Any]:
    return [dict(zip(map(str, columns), row, strict=False)) if isinstance(row, list) else row for row in rows]


def _as_record(value: Any) -> Record:
    if isinstance(value, list):
        return {str(number): cell for number, cell in enumerate(value, 1)}
    return value if isinstance(value, dict) else {"text": value}


def _as_rows(records: list[Record]) -> tuple[list[str], list[list[Any]]]:
    columns = list(dict.fromkeys(key for record in records for key in record))
    return columns, [[record.get(column) for column in columns] for record in records]


def _arrow_type(values: list[Any]) -> pa.DataType:
    """The type that all the values have. Mixed values are text."""
    kinds = {type(value) for value in values if value is not None and value == value}
    if kinds == {int} and any(abs(value) >= 2**63 for value in values if value):
        return pa.string()
    if kinds == {list, str} or kinds == {int, float}:
        kinds -= {str, int}
    return _ARROW_TYPES.get(kinds.pop(), pa.string()) if len(kinds) == 1 else pa.string()


def _to_array(values: list[Any]) -> pa.Array:
    values = [None if value != value else value for value in values]  # Python writes a gap as NaN.
    kind = _arrow_type(values)
    if kind == pa.string():
        return from_strings([_as_text(value) for value in values])
    if pa.types.is_list(kind):
        lists = [value if isinstance(value, list) else [value] for value in values]
        items = from_strings([_as_text(item) for items in lists for item in items])
        return pa.ListArray.from_arrays([0, *accumulate(map(len, lists))], items)
    return pa.array([float(str(value)) if value and kind == pa.float64() else value for value in values], kind)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _line_blocks(file: TextFile, columns: list[str], types: list[pa.DataType], wanted: list[int]) -> Iterator[Block]:
    # With the types stated, Arrow cannot take a text such as "2020-01-01" for a date.
    schema = pa.schema({columns[position]: types[position] for position in wanted})
    options = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
    for line, chunk in file.chunks():
        arrays = None
        if _OPENING.match(chunk):
            with suppress(pa.ArrowInvalid):
                reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(chunk) + 1)
                table = pyarrow.json.read_json(pa.BufferReader(chunk), reading, options).combine_chunks()
                table.validate(full=True)
                arrays = [table[columns[position]].chunk(0) for position in wanted]
        if arrays is None:  # Arrow refuses mixed types, and names no line for bad JSON.
            records = [_as_record(value) for _, value in _values(file.name, chunk, line)]
            arrays = [_to_array([record.get(columns[position]) for record in records]) for position in wanted]
        yield Block(arrays, partial(_lines, file.name, chunk, line))


def _lines(name: str, chunk: bytes, first: int) -> list[int]:
    return [line for line, _ in _values(name, chunk, first)]
