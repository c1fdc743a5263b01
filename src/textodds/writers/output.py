"""Where results go, and in which format."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from textodds.atomic import replacing
from textodds.errors import InputError
from textodds.readers.streams import PathLike, format_suffix
from textodds.writers.delimited import delimited_pieces
from textodds.writers.json_records import json_pieces
from textodds.writers.terminal import printable
from textodds.writers.workbooks import write_workbook

_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}
# CSV under one of these names would pass for a damaged file.
_UNWRITABLE = (".xls", ".xlsm", ".xlsb", ".ods", ".zip", ".xz", ".bz2", ".zstd", ".feather", ".arrow")


def check_output(path: PathLike | None, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse an output that is one of the inputs, under any name, or that has no place to go."""
    if path is None or path == "-":
        return
    target = Path(path)
    if target.is_dir() or not target.resolve().parent.is_dir():
        cause = "it is a folder" if target.is_dir() else f"there is no folder {target.parent}"
        raise InputError(f"Cannot write {path}: {cause}. Give another name with -o.")
    if target.is_file() and any(_is_same_file(target, source) for source in inputs):
        raise InputError(f"{path} is also an input, and writing would overwrite it. Give another name with -o.")


def _is_same_file(target: Path, source: PathLike) -> bool:
    try:
        if source != "-" and Path(source).is_dir():
            return target.resolve().is_relative_to(Path(source).resolve())
        return os.path.samestat(target.stat(), os.fstat(0) if source == "-" else Path(source).stat())
    except OSError:
        return False


def write_table(
    batches: Iterable[pa.RecordBatch], schema: pa.Schema, path: PathLike | None, *, inputs: Iterable[PathLike] = ()
) -> None:
    """Stream rows to `path` in the format that its name ends with, or else as CSV. None is standard output.

    A file that is already there is replaced only once the last row has been written.
    """
    check_output(path, inputs)
    batches = (_conform(batch, schema) for batch in batches)
    if path is None or path == "-":
        _print(delimited_pieces(batches, schema, ","))
        return
    suffix, ending = format_suffix(path), Path(path).suffix.lower()
    compression = _COMPRESSIONS.get(ending)
    write_binary = {".parquet": _write_parquet, ".pq": _write_parquet, ".xlsx": write_workbook}.get(suffix)
    if ending in _UNWRITABLE or suffix in _UNWRITABLE or (compression and write_binary):
        raise InputError(
            f"Cannot write {path} in that format. End the name with .csv, .tsv, .jsonl, .parquet or .xlsx."
        )
    with replacing(path) as file:
        if write_binary:
            write_binary(batches, schema, file)
            return
        pieces = (
            json_pieces(batches, as_array=suffix == ".json")
            if suffix in (".json", ".jsonl", ".ndjson")
            else delimited_pieces(batches, schema, "\t" if suffix in (".tsv", ".tab") else ",")
        )
        for data in pieces:  # Both compressions allow compressed pieces end to end.
            file.write(pa.compress(data, compression) if compression else data)


def _print(pieces: Iterable[bytes]) -> None:
    sys.stdout.flush()
    for data in pieces:
        if sys.stdout.isatty():
            data = "\n".join(map(printable, data.decode().split("\n"))).encode()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def _conform(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    try:
        return batch if batch.schema == schema else batch.cast(schema)
    except pa.ArrowException as error:
        raise InputError(f"A column changes its type part of the way through ({error}). Give it one type.") from None


def _write_parquet(batches: Iterable[pa.RecordBatch], schema: pa.Schema, file: BinaryIO) -> None:
    import pyarrow.parquet as pq

    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_batch(batch)
