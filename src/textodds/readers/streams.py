"""The bytes of a file or a pipe, unpacked if they are compressed, and readable more than once."""

import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePath
from typing import IO, Any

import pyarrow as pa

from textodds import limits
from textodds.errors import InputError

PathLike = str | os.PathLike[str]

CHUNK_BYTES = 2 * 2**20
_EXAMPLES = {"example:tickets": "tickets.csv", "example:new-tickets": "new-tickets.txt"}
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zstd", ".zip")
_PACKING = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh\d(?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\0)|(?P<zstd>\x28\xb5\x2f\xfd)"
    rb"|(?P<zip>PK\x03\x04)"
)


def format_suffix(name: PathLike) -> str:
    """`.csv` for `a.CSV` and for `a.csv.gz`."""
    path = PurePath(os.fspath(name).lower())
    return (path.with_suffix("") if path.suffix in _PACKED_SUFFIXES else path).suffix


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(limits.ALWAYS_ALLOWED_EXPANDED_BYTES, limits.MAX_EXPANSION * packed):
        raise InputError(
            f"{name} expands to over {limits.MAX_EXPANSION} times its size, which is the limit for compressed "
            "input. If you trust the file, save its rows uncompressed."
        )


class Stream:
    """One input, where `-` is standard input. What a pipe has given stays in memory until `stop_keeping`."""

    def __init__(self, path: PathLike) -> None:
        self.name = "standard input" if path == "-" else os.fspath(path)
        if self.name in _EXAMPLES:
            path = Path(__file__).parents[1] / "examples" / _EXAMPLES[self.name]
        self.path = None if path == "-" else Path(path)
        self.suffix = format_suffix(path)
        self.is_file = self.path is not None and self.path.is_file()
        self.is_packed = False
        self._pipe = self._read_once()
        self._kept: list[bytes] = []
        self._keeping = True
        self._is_spent = False

    def stop_keeping(self) -> None:
        """Promise that the next pass is the last, so that an endless pipe needs no memory."""
        self._keeping = False

    @cached_property
    def head(self) -> bytes:
        """The first chunk, unpacked."""
        return next(self.chunks(), b"")

    def whole(self) -> bytes:
        return b"".join(self.chunks())

    def chunks(self) -> Iterator[bytes]:
        stored = self._read_once() if self.is_file else self._replay()
        first = next(stored, b"")
        stored = chain([first], stored)
        packing = _PACKING.match(first)
        self.is_packed = packing is not None
        return self._unpack(str(packing.lastgroup), stored) if packing else stored

    def _read_once(self) -> Iterator[bytes]:
        try:
            with ExitStack() as stack:
                file = stack.enter_context(self.path.open("rb")) if self.path else sys.stdin.buffer
                while chunk := file.read(CHUNK_BYTES):
                    yield chunk
                    if len(chunk) < CHUNK_BYTES:  # Asking a terminal again would wait for a second Ctrl-D.
                        return
        except OSError as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror}. Check the path.") from None

    def _replay(self) -> Iterator[bytes]:
        if self._is_spent:
            raise InputError(f"{self.name} is a pipe, which cannot be read twice. Save it to a file first.")
        yield from self._kept
        for chunk in self._pipe:
            if self._keeping:
                self._kept.append(chunk)
            self._is_spent = not self._keeping
            yield chunk

    def _unpack(self, packing: str, stored: Iterator[bytes]) -> Iterator[bytes]:
        import bz2
        import gzip
        import lzma
        import zipfile

        openers: dict[str, Any] = {
            "gzip": gzip.open,
            "bz2": bz2.open,
            "xz": lzma.open,
            "zstd": lambda file: pa.CompressedInputStream(file, "zstd"),
            "zip": lambda file: self._only_member(file.read()),
        }
        packed = _ChunkFile(stored)
        unpacked = 0
        try:
            with openers[packing](io.BufferedReader(packed)) as file:
                while chunk := file.read(CHUNK_BYTES):
                    unpacked += len(chunk)
                    check_expansion(self.name, packed.bytes_read, unpacked)
                    yield chunk
        except (EOFError, OSError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            cut_off = isinstance(error, EOFError) or re.search("Truncated|not a zip", str(error))
            cause = "ends early, so it was cut off (truncated)" if cut_off else f"cannot be unpacked ({error})"
            raise InputError(f"{self.name}: the compressed file {cause}. Copy or download it again.") from None

    def _only_member(self, data: bytes) -> IO[bytes]:
        """The one file in a zip archive. A workbook is a zip archive too, and is passed on whole."""
        import zipfile

        archive = zipfile.ZipFile(io.BytesIO(data))
        check_expansion(self.name, len(data), sum(member.file_size for member in archive.infolist()))
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            return io.BytesIO(data)
        names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX|readme)", name, re.I)]
        if len(names) != 1:
            raise InputError(
                f"{self.name} holds {len(names)} files ({', '.join(names[:5])}). Unpack it and name the ones to read."
            )
        self.suffix = format_suffix(names[0])
        return archive.open(names[0])


class _ChunkFile(io.RawIOBase):
    """Chunks as the file object that decompressors want."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._current = io.BytesIO()
        self.bytes_read = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (count := self._current.readinto(buffer)):
            self._current = io.BytesIO(next(self._chunks, b""))
            count = self._current.readinto(buffer)
        self.bytes_read += count
        return count
