"""Bytes in any encoding to UTF-8, in chunks that end where a line does."""

import codecs
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa

from textodds import limits
from textodds.errors import InputError
from textodds.readers.arrays import string_array
from textodds.readers.streams import PathLike, Stream


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """The whole of a small text file, whatever its encoding, without its byte-order mark."""
    return b"".join(chunk for _, chunk in TextFile(Stream(path), encoding, []).chunks()).decode()


def count_lines(data: bytes) -> int:
    """The number of line ends, be they LF, CRLF or CR."""
    codes = np.frombuffer(data, np.uint8)
    count = np.count_nonzero(codes == 10)
    if b"\r" in data:
        count += np.count_nonzero((codes[:-1] == 13) & (codes[1:] != 10)) + data.endswith(b"\r")
    return int(count)


def guess_encoding(data: bytes) -> str | None:
    import chardet

    # By default the detector reads only the start, which may be all ASCII.
    return chardet.detect(data, max_bytes=len(data), prefer_superset=True, compat_names=False)["encoding"]


def too_long(place: str) -> InputError:
    return InputError(f"{place} is over the limit of {limits.MAX_TEXT_BYTES >> 20} MB for one text. Split it up.")


class TextFile:
    """A stream read as text. It is UTF-8 until a byte shows otherwise, however far in that byte is."""

    def __init__(self, stream: Stream, encoding: str | None, notes: list[str]) -> None:
        self.stream = stream
        self.name = stream.name
        self.notes = notes
        self._encoding = encoding
        try:
            "".encode(encoding or "utf-8")
        except (LookupError, UnicodeError):
            raise InputError(f'There is no encoding "{encoding}". Try utf-8, cp1252, gb18030 or utf-16.') from None

    @cached_property
    def head(self) -> bytes:
        return next(self.chunks(), (1, b""))[1]

    def chunks(self) -> Iterator[tuple[int, bytes]]:
        """Runs of whole lines as valid UTF-8, each with the number of its first line."""
        line = 1
        try:
            for chunk in self._utf8():
                chunk = chunk.removeprefix(codecs.BOM_UTF8)
                if b"\r\r\n" in chunk[:4096]:  # What CRLF becomes when Windows writes it in text mode.
                    chunk = chunk.replace(b"\r\r\n", b"\r\n")
                if chunk:
                    yield line, chunk
                line += count_lines(chunk)
        except UnicodeDecodeError as error:
            encoding = self._encoding or "UTF-8"
            line += count_lines(error.object[: error.start].decode(encoding, "replace").encode())
            raise InputError(
                f"{self.name}, line {line}: the byte 0x{error.object[error.start]:02X} is not valid {encoding}, so "
                "the file is damaged or mixes encodings. Repair that line, or name the encoding with --encoding."
            ) from None

    def _utf8(self) -> Iterator[bytes]:
        chunks = self._whole_lines(self.stream.chunks())
        if self._encoding is None:
            all_ascii = True
            for chunk in chunks:
                if not _is_utf8(chunk) or (all_ascii and _hides_in_ascii(chunk)):
                    break
                all_ascii = all_ascii and chunk.isascii()
                yield chunk
            else:
                return
            if not all_ascii or _is_mostly_utf8(chunk):
                chunk.decode()  # Raises: any other encoding would garble the UTF-8 around the bad byte.
            self._encoding = self._detect(chunk)
            chunks = chain([chunk], chunks)
        try:
            yield from self._whole_lines(
                text.encode(errors="replace") for text in codecs.iterdecode(chunks, self._encoding)
            )
        except UnicodeDecodeError:
            raise
        except UnicodeError as error:
            raise InputError(f"{self.name} is not {self._encoding} ({error}). Check --encoding.") from None

    def _detect(self, chunk: bytes) -> str:
        encoding = guess_encoding(chunk)
        if encoding is None:
            raise InputError(
                f"{self.name} is not text, Parquet or a workbook. Save it as CSV, or if it is text, give --encoding."
            )
        if not encoding.lower().startswith("utf"):
            self.notes.append(f"{self.name} is not UTF-8: read it as {encoding}. If that is wrong, give --encoding.")
        return encoding

    def _whole_lines(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        held: list[bytes | memoryview] = []
        for chunk, following in pairwise(chain(filter(None, chunks), [b""])):
            # A CR at the very end may be the first half of a CRLF.
            end = (chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1) if following else len(chunk)
            if end:
                yield b"".join([*held, memoryview(chunk)[:end]])
                held.clear()
            held.append(chunk[end:])
            if sum(map(len, held)) > limits.MAX_TEXT_BYTES:
                raise too_long(f"A line of {self.name}")


def _is_utf8(data: bytes) -> bool:
    try:
        string_array(data, np.array([len(data)])).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _hides_in_ascii(data: bytes) -> bool:
    """Whether this looks like UTF-16, UTF-32 or ISO-2022-JP, whose bytes can pass for ASCII."""
    start = data[:4096]
    marked = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return marked or start.count(0) > max(3, len(start) // 50) or b"\x1b$B" in start


def _is_mostly_utf8(data: bytes) -> bool:
    """Legacy text forms a valid UTF-8 sequence by chance far less often than an invalid one."""
    text = data.decode(errors="replace")
    invalid = text.count("\ufffd")
    valid = len(text) - len(text.encode("ascii", "ignore")) - invalid
    return data.startswith(codecs.BOM_UTF8) or valid >= invalid
