"""JSON Lines, or one JSON array with a record a line."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from textodds.readers.arrays import from_strings, scalar
from textodds.writers.cells import any_match, dumps, end_to_end, is_number, join


def json_pieces(batches: Iterable[pa.RecordBatch], *, as_array: bool) -> Iterator[bytes | memoryview]:
    is_first = True
    for batch in filter(len, batches):
        pairs = [
            join(f"{dumps(name)}: ", _json_values(column))
            for name, column in zip(batch.schema.names, batch.columns, strict=True)
        ]
        records = end_to_end(
            join(",\n{" if as_array else "{", join(*pairs, separator=", "), "}" if as_array else "}\n")
        )
        yield b"[" + records[1:] if as_array and is_first else records
        is_first = False
    yield (b"[]\n" if is_first else b"\n]\n") if as_array else b""


def _json_values(column: pa.Array) -> pa.Array:
    null = scalar("null")
    if is_number(column):
        return pc.if_else(pc.is_finite(column), column.cast(pa.string()), null).fill_null(null)
    if column.type == pa.string() and not any_match(column, r'["\\\x00-\x1f]'):
        return join('"', column, '"').fill_null(null)
    return from_strings([*map(dumps, column.to_pylist())])
