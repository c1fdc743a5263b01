"""One text a line, with or without fastText's `__label__` marks."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from textodds.readers.arrays import as_strings, string_array
from textodds.readers.decoding import TextFile
from textodds.readers.table import Block, Table

MARK = "__label__"
_SPACES = " \t\u00a0\u3000"
_LEADING = f"^[{_SPACES}]*(?:{MARK}[^{_SPACES}]+[{_SPACES}]*)+"
_TRAILING = f"(?:[{_SPACES}]+{MARK}[^{_SPACES}]+)+[{_SPACES}]*$"


def has_marks(file: TextFile) -> bool:
    lines = [line for line in file.head[: 2**20].decode(errors="ignore").splitlines()[:50] if line.strip()]
    if not lines or re.match(rf"{MARK}[^\s,]+,", lines[0]):  # The second is a CSV whose labels kept their marks.
        return False
    if re.match(_LEADING, lines[0]) or re.search(_TRAILING, lines[0][-1000:]):
        return True
    # The first line may just lack its label, unless it is the header of a table.
    return not re.fullmatch(r"\w+([\t,;]\w+)+", lines[0]) and any(re.match(_LEADING, line) for line in lines)


def open_lines(file: TextFile, *, marked: bool) -> Table:
    def blocks(wanted: list[int]) -> Iterator[Block]:
        for first, chunk in file.chunks():
            lines = _split(chunk)
            arrays = _part_marks(lines) if marked or MARK.encode() in chunk else [lines]
            yield Block([arrays[position] for position in wanted], partial(range, first, first + len(lines)))

    return Table(file.name, ["text", "label"] if marked else ["text"], [], blocks)


def _split(chunk: bytes) -> pa.Array:
    # A lone CR ends a line only in a file without LFs, so that there are as many rows as `wc -l` counts.
    if b"\r" in chunk:
        chunk = chunk.replace(b"\r\n" if b"\n" in chunk else b"\r", b"\n")
    if not chunk.endswith(b"\n"):
        chunk += b"\n"
    ends = np.flatnonzero(np.frombuffer(chunk, np.uint8) == 10)
    return string_array(chunk.replace(b"\n", b""), ends - np.arange(len(ends)))


def _part_marks(lines: pa.Array) -> list[pa.Array]:
    """The texts, and the marks that stood before them or, in the style of some tools, after them."""
    import pyarrow.compute as pc

    pattern = _LEADING if pc.any(pc.match_substring_regex(lines, _LEADING)).as_py() else _TRAILING
    marks = pc.extract_regex(lines, f"(?P<marks>{pattern})").flatten()[0]
    return [pc.replace_substring_regex(lines, pattern, "", max_replacements=1), as_strings(marks)]
