"""Moving values into and out of Arrow without `pa.array`, `pa.scalar` or `to_numpy`.

Each of those imports pandas where it is installed, which takes longer than reading most files.
"""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa


def string_array(data: bytes, ends: np.ndarray) -> pa.Array:
    """The strings that lie end to end in `data`, without a copy."""
    offsets = np.zeros(len(ends) + 1, np.int32)
    offsets[1:] = ends
    return pa.Array.from_buffers(pa.string(), len(ends), [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def from_strings(strings: Sequence[str]) -> pa.Array:
    try:
        encoded = [string.encode() for string in strings]
    except UnicodeEncodeError:  # JSON escapes and file names can hold half a surrogate pair.
        return from_strings([re.sub("[\ud800-\udfff]", "\ufffd", string) for string in strings])
    return string_array(b"".join(encoded), np.cumsum([len(string) for string in encoded]))


def scalar(string: str) -> pa.Scalar:
    return from_strings([string])[0]


def from_mask(mask: np.ndarray) -> pa.Array:
    return pa.Array.from_buffers(pa.bool_(), len(mask), [None, pa.py_buffer(np.packbits(mask, bitorder="little"))])


def from_numbers(values: np.ndarray, present: np.ndarray | None = None) -> pa.Array:
    validity = None if present is None else pa.py_buffer(np.packbits(present, bitorder="little"))
    buffers = [validity, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def as_strings(column: pa.Array) -> pa.Array:
    """Any flat column as strings, with the empty string for a gap."""
    if column.type != pa.string():
        column = column.cast(pa.string())
    return column.fill_null(scalar("")) if column.null_count else column


def byte_lengths(strings: pa.Array) -> np.ndarray:
    return np.diff(np.frombuffer(strings.buffers()[1], np.int32, len(strings) + 1, 4 * strings.offset))


def distinct(column: pa.Array) -> tuple[list, np.ndarray]:
    """The different values of a column, and each row's index among them."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    coded = column.dictionary_encode(null_encoding="encode")
    return coded.dictionary.to_pylist(), np.from_dlpack(coded.indices)
