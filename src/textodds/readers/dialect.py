"""The grammar of a delimited file: where its records and cells begin and end.

Arrow parses the cells, but it is lenient about quotes: one that is never closed swallows the rows after it without
a word. So the quotes are checked here first, by a pattern that leaps from each one to the next.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from textodds import limits
from textodds.errors import InputError
from textodds.readers.decoding import count_lines, too_long

NO_DELIMITER = "\x1f"  # For a single column, whose commas are text.
_INSIDE_QUOTES = re.compile(rb'[^"]*+(?:""[^"]*+)*+')
_QUOTED = re.compile(b'"%b"' % _INSIDE_QUOTES.pattern)


class Record(NamedTuple):
    line: int
    start: int
    cells: list[str]


class Dialect:
    """`padded` means that a space follows each delimiter, as in `a, "b, c"`."""

    def __init__(self, delimiter: str, *, quoting: bool = True, padded: bool = False) -> None:
        self.delimiter, self.quoting, self.padded = delimiter, quoting, padded
        # In the patterns below, `,` stands for the delimiter, `Q` for a quoted cell and `_` for padding.
        self._parts = {
            b",": b"\xff" if delimiter == NO_DELIMITER else re.escape(delimiter.encode()),  # 0xFF is never in UTF-8.
            b"Q": _QUOTED.pattern if quoting else b"(?!)",
            b"_": b" " if padded else b"",
        }

    def _pattern(self, pattern: bytes) -> re.Pattern[bytes]:
        return re.compile(re.sub(b"[,Q_]", lambda found: self._parts[found[0]], pattern))

    def records(self, data: bytes, line: int = 1) -> Iterator[Record]:
        """Every record, blank ones too. A misplaced quote is taken as text."""
        cell = self._pattern(rb"(?:(?<=,)_)?(?:(Q)|([^,\r\n]*+))(?:(,)|\r\n|\r|\n|\Z)")
        cells: list[str] = []
        start = 0
        for found in cell.finditer(data):
            if start == len(data):
                return
            quoted, plain, goes_on = found.groups()
            cells.append((plain if quoted is None else quoted[1:-1].replace(b'""', b'"')).decode())
            if not goes_on:
                yield Record(line, start, cells)
                line += len(data[start : found.end()].splitlines())
                cells, start = [], found.end()

    def _first_bad_quote(self, data: bytes, start: int = 0) -> int:
        """Where a quoted cell opens that does not close properly within `data`, or else the length of `data`."""
        opens = rb"(?:(?<![^,\r\n])|(?<=,_))" if self.padded else rb"(?<![^,\r\n])"
        sound = self._pattern(rb'(?:[^"]*+(?>%bQ(?![^,\r\n])|(?!%b)"))*[^"]*+' % (opens, opens))
        found = sound.match(data, start)
        return found.end() if found else start

    def settled(self, data: bytes) -> "Dialect":
        """This dialect, or one without quoting: many programs write tabs or bare lines and leave quotes alone."""
        if self.delimiter not in ("\t", NO_DELIMITER):
            return self
        tabs = {line.count(b"\t") for line in data.splitlines() if line.strip()}
        each_line_is_a_row = self.delimiter == "\t" and len(tabs) == 1 and tabs != {0}
        bad = self._first_bad_quote(data)
        if not each_line_is_a_row and not _QUOTED.match(data, bad):
            data = data[:bad]  # The last cell may close in the next chunk.
        quoted_cell = self._pattern(rb"(?<![^,\r\n])Q(?![^,\r\n])")
        quoted = quoted_cell.findall(data)
        swallows_rows = each_line_is_a_row and any(len(cell.splitlines()) > 1 for cell in quoted)
        # A program that quotes doubles the quotes inside a cell, and leaves none outside.
        strays, escapes = quoted_cell.sub(b"", data).count(b'"'), sum(b'""' in cell[1:-1] for cell in quoted)
        return Dialect(self.delimiter, quoting=False) if swallows_rows or strays > escapes else self

    def blocks(self, name: str, chunks: Iterable[tuple[int, bytes]]) -> Iterator[tuple["Dialect", int, bytes]]:
        """Regroup runs of whole lines into runs of whole records, each with its dialect and first line."""
        chunks = iter(chunks)
        for line, chunk in chunks:
            if b'"' in chunk and self._pattern(rb'"(?:(?<![^,\r\n]")|(?<=,_"))').search(chunk):
                dialect = self.settled(chunk)
                rest = chain([(line, chunk)], chunks)
                for line, block in dialect._checked(name, rest) if dialect.quoting else rest:
                    yield dialect, line, block
                return
            yield self, line, chunk

    def _checked(self, name: str, chunks: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, bytes]]:
        cell = rb'(?>Q|(?<=,)_Q|(?!"|(?<=,)_")[^,\r\n]*+)'
        rest_of_record = self._pattern(rb"%b(?:,%b)*(?:\r\n|\r|\n)" % (cell, cell))
        held, line, checked = b"", 1, 0  # `held` is sound up to `checked`, where a quoted cell is still open.
        for first_line, chunk in chunks:
            line = line if held else first_line
            if len(held) - checked > limits.MAX_TEXT_BYTES:
                raise too_long(f"{name}, line {line + count_lines(held[:checked])}: a cell (or an unclosed quote)")
            is_mid_cell = held and _INSIDE_QUOTES.fullmatch(chunk)
            held += chunk
            if is_mid_cell:  # Checking a long cell from its start at every chunk would take quadratic time.
                continue
            was_open, checked = checked, self._first_bad_quote(held, checked)
            if checked == len(held):
                yield line, held
                held, checked = b"", 0
            elif _QUOTED.match(held, checked):
                break
            elif was_open and (found := rest_of_record.match(held, was_open)):
                block, held, checked = held[: found.end()], held[found.end() :], checked - found.end()
                yield line, block
                line += count_lines(block)
        if held:
            raise InputError(
                f"{name}, line {line + count_lines(held[:checked])}: a quote opens a cell and is never closed at the "
                'end of it (an unclosed quote). Put the whole cell in quotes, and double ("") each quote inside it.'
            )
