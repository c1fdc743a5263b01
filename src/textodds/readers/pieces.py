"""A source as pieces that other processes can read by themselves: files, and runs of Parquet row groups."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from textodds.errors import InputError
from textodds.readers.formats import is_parquet
from textodds.readers.source import Source
from textodds.readers.streams import Stream


class Piece:
    def __init__(self, path: Path, options: dict[str, Any], row_groups: range | None = None) -> None:
        self.path, self.options, self.row_groups = path.absolute(), options, row_groups

    def source(self) -> Source:
        return Source(self.path, **self.options, row_groups=self.row_groups, is_piece=True)


def pieces_of(source: Source, most_bytes: int) -> list[Piece]:
    options, pieces = source.options | {"prefer_text": source.text_column}, []
    for stream in source.inputs:
        if not (isinstance(stream, Stream) and stream.is_file and stream.path):
            raise InputError(
                f"Workers cannot share {stream.name}. Give a cluster tables, such as Parquet or CSV files."
            )
        runs = _runs(stream.path, most_bytes) if is_parquet(stream) and not stream.is_packed else [None]
        pieces += [Piece(stream.path, options, run) for run in runs]
    return pieces


def _runs(path: Path, most_bytes: int) -> Iterator[range | None]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        metadata = pq.read_metadata(path)
    except (pa.ArrowException, OSError):
        yield None  # Reading it will say what is wrong.
        return
    first = size = 0
    for group in range(metadata.num_row_groups):
        size += metadata.row_group(group).total_byte_size
        if size > most_bytes and group > first:
            yield range(first, group)
            first, size = group, metadata.row_group(group).total_byte_size
    yield range(first, metadata.num_row_groups)
