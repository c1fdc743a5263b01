"""Whole columns as text, without a Python loop over their rows."""

import json
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textodds.readers.arrays import as_strings, from_strings, scalar


def join(*parts: pa.Array | str, separator: str = "") -> pa.Array:
    """Row by row, the parts end to end."""
    return pc.binary_join_element_wise(
        *(scalar(part) if isinstance(part, str) else part for part in (*parts, separator))
    )


def end_to_end(strings: pa.Array) -> memoryview:
    """The strings end to end."""
    offsets = np.frombuffer(strings.buffers()[1], np.int32)[strings.offset :]
    return memoryview(strings.buffers()[2])[offsets[0] : offsets[len(strings)]]


def is_number(column: pa.Array) -> bool:
    return pa.types.is_integer(column.type) or pa.types.is_floating(column.type)


def any_match(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def dumps(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def flat(column: pa.Array) -> pa.Array:
    """Any column as strings, with gaps empty and lists joined by `|`."""
    if pa.types.is_boolean(column.type):
        column = pc.utf8_capitalize(column.cast(pa.string()))  # As Python writes a label of that type.
    try:
        if pa.types.is_nested(column.type):
            column = pc.binary_join(column.cast(pa.list_(pa.string())), scalar("|"))
        return as_strings(column)
    except pa.ArrowException:
        return from_strings(["" if value is None else dumps(value) for value in column.to_pylist()])
