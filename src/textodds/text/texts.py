"""A batch of texts as kernels see it: UTF-8 bytes end to end, which is also Arrow's layout."""

import re
from collections.abc import Sequence
from itertools import accumulate
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from textodds.errors import InputError
from textodds.limits import MAX_TEXT_BYTES

_SURROGATE = re.compile("[\ud800-\udfff]")
_STRING = pa.large_string()


class Texts(NamedTuple):
    """Text `i` is `data[offsets[i]:offsets[i + 1]]`. `data` is read-only, so that kernels compile for one type."""

    data: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, strings: Sequence[Any]) -> "Texts":
        """From Python strings. A gap (None or NaN) is an empty text."""
        try:
            encoded = list(map(str.encode, strings))
        except (TypeError, UnicodeError):
            encoded = [as_string(item).encode() for item in strings]
        offsets = np.fromiter(accumulate(map(len, encoded), initial=0), np.int64, len(encoded) + 1)
        return cls._checked(np.frombuffer(b"".join(encoded), np.uint8), offsets)

    @classmethod
    def from_arrow(cls, array: pa.Array) -> "Texts":
        """From an array of `string` or `large_string`, without copying its bytes."""
        if array.null_count:
            array = array.fill_null("")
        offsets = arrow_offsets(array)
        data = np.frombuffer(array.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
        data.flags.writeable = False
        return cls._checked(data, np.subtract(offsets, offsets[0], dtype=np.int64))

    @classmethod
    def _checked(cls, data: np.ndarray, offsets: np.ndarray) -> "Texts":
        if len(data) > MAX_TEXT_BYTES and (longest := np.diff(offsets).max()) > MAX_TEXT_BYTES:
            raise InputError(
                f"A text of {longest / 2**20:,.0f} MiB is past the limit of {MAX_TEXT_BYTES >> 20} MiB. Split it."
            )
        return cls(data, offsets)

    @property
    def rows(self) -> int:
        return len(self.offsets) - 1

    def to_arrow(self) -> pa.Array:
        return pa.Array.from_buffers(_STRING, self.rows, [None, pa.py_buffer(self.offsets), pa.py_buffer(self.data)])

    def excerpts(self, starts: np.ndarray, ends: np.ndarray) -> list[str]:
        view = self.data.data
        return [
            str(view[start:end], "utf-8", "replace") for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
        ]

    def characters_before(self, places: np.ndarray) -> np.ndarray:
        """Places in the bytes as places in the decoded text."""
        return places - np.searchsorted(np.flatnonzero(self.data & 0xC0 == 0x80), places)


def arrow_offsets(array: pa.Array) -> np.ndarray:
    offsets = np.frombuffer(array.buffers()[1], np.int64 if array.type == _STRING else np.int32)
    return offsets[array.offset : array.offset + len(array) + 1]


def is_gap(item: Any) -> bool:
    """Whether a value is one of the ways in which Python, NumPy and pandas say "missing"."""
    return item is None or type(item).__name__ in ("NAType", "NaTType") or (isinstance(item, Real) and item != item)


def as_string(item: Any) -> str:
    if isinstance(item, str):
        return _SURROGATE.sub("\ufffd", item)  # one character for one, which keeps spans right
    if is_gap(item):
        return ""
    if isinstance(item, Real):
        return str(item)  # a spreadsheet's text column can hold a cell such as 42
    if isinstance(item, bytes):
        raise InputError("A text is bytes, not a string. Decode it first, or read the file with textodds.read.")
    raise InputError(f"Each text must be a string, but one is a {type(item).__name__}: {item!r:.60}")
