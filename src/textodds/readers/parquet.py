"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice

import pyarrow as pa
import pyarrow.parquet as pq

from textodds.errors import InputError
from textodds.readers.streams import CHUNK_BYTES, Stream, check_expansion
from textodds.readers.table import BLOCK_ROWS, SAMPLE_ROWS, Block, Table


def open_parquet(stream: Stream, row_groups: range | None) -> Table:
    in_place = stream.path is not None and stream.is_file and not stream.is_packed
    data = stream.path if in_place else pa.py_buffer(stream.whole())

    @contextmanager
    def opened() -> Iterator[pq.ParquetFile]:
        try:
            # Buffered reads keep memory constant even where the whole file is one row group.
            with pq.ParquetFile(data, buffer_size=2**20, pre_buffer=False, page_checksum_verification=True) as file:
                yield file
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise InputError(
                f"{stream.name} is a damaged or truncated Parquet file ({str(error).strip()}). Copy or export it again."
            ) from None

    with opened() as file:
        columns = file.schema_arrow.names
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        packed = sum(
            group.column(index).total_compressed_size for group in groups for index in range(group.num_columns)
        )
        unpacked = sum(group.total_byte_size for group in groups)
        check_expansion(stream.name, packed, unpacked)
        row_bytes = unpacked // max(file.metadata.num_rows, 1) + 1
        sample = []
        for first in islice(
            file.iter_batches(min(SAMPLE_ROWS, 8 * CHUNK_BYTES // row_bytes + 1), use_threads=False), 1
        ):
            sample = list(zip(*map(_sample_values, first.columns), strict=True))
            row_bytes = max(row_bytes, first.nbytes // len(first))  # Repeated texts are stored only once.

    def blocks(wanted: list[int]) -> Iterator[Block]:
        row = 1 + sum(group.num_rows for group in groups[: row_groups.start if row_groups else 0])
        chosen = list(dict.fromkeys(columns[position] for position in wanted))
        with opened() as file:
            size = min(4 * BLOCK_ROWS, 2 * CHUNK_BYTES // row_bytes + 1)
            for batch in file.iter_batches(size, row_groups, columns=chosen, use_threads=False):
                batch.validate(full=True)
                arrays = [batch.column(batch.schema.names.index(columns[position])) for position in wanted]
                yield Block(arrays, partial(range, row, row + len(batch)))
                row += len(batch)

    return Table(stream.name, columns, sample, blocks, unit="row")


def _sample_values(column: pa.Array) -> list:
    # Times are never a text or a label, and some have no Python equivalent.
    return [None] * len(column) if pa.types.is_temporal(column.type) else column.to_pylist()
