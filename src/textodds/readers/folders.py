"""Folders: of data files, or of documents with one subfolder for each class."""

import re
from collections.abc import Iterator
from pathlib import Path

from textodds.errors import InputError
from textodds.readers import delimited, json_records, workbooks
from textodds.readers.arrays import from_strings
from textodds.readers.decoding import read_text
from textodds.readers.streams import CHUNK_BYTES, format_suffix
from textodds.readers.table import Block, Hints, Table

_DATA_SUFFIXES = {*delimited.SUFFIXES, *json_records.SUFFIXES, *workbooks.SUFFIXES, ".parquet", ".pq"}
_SPLITS = {
    "train": {"train", "training"},
    "test": {"test", "testing"},
    "validation": {"dev", "val", "valid", "validation"},
}
_CLUTTER = re.compile(r"\.|~\$|__MACOSX$|_SUCCESS$|(thumbs\.db|desktop\.ini)$|(readme|licen[cs]e)(\.|$)", re.IGNORECASE)
_NO_CLASS = {"unsup", "unlabeled", "unlabelled"}


def open_folder(folder: Path, split: str, hints: Hints, notes: list[str]) -> tuple[list[Path], Table | None]:
    """The files to read, with the table of them if each is one document and not a file of rows."""
    entries = _one_split(folder, _entries(folder), split, notes)
    if len(entries) == 1 and entries[0].is_dir() and _split_of(entries[0].name):
        return open_folder(entries[0], split, hints, notes)
    classes = [entry for entry in entries if entry.is_dir()]
    nested = [file for entry in classes for file in files_under(entry)]
    loose = [entry for entry in entries if not entry.is_dir()]
    documents = [file for file in nested if format_suffix(file) not in _DATA_SUFFIXES]
    data = [file for file in loose if _is_data(file)]
    if len(documents) > len(nested) / 2 and (len(classes) > 1 or not data):
        files, ignored = nested, loose
    elif not hints.labelled and len(data) < len(loose) / 3:
        files, ignored = [file for file in loose if not _is_data(file)], data
    elif chosen := data or _one_split(folder, [file for file in nested if _is_data(file)], split, notes) or loose:
        _note_ignored(folder, sorted({*loose, *documents, *(nested if data else ())} - {*chosen}), notes)
        return chosen, None
    else:
        raise InputError(f"{folder} has no files to read. Give a data file, or a folder with a subfolder a class.")
    _note_ignored(folder, ignored, notes)
    columns = ["text", "file", "label"] if files is nested else ["text", "file"]
    return files, Table(str(folder), columns, [], lambda wanted: _blocks(folder, files, hints.encoding, wanted))


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(entry for entry in folder.iterdir() if not _CLUTTER.match(entry.name))
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}. Check its permissions.") from None


def files_under(folder: Path) -> Iterator[Path]:
    """The files at any depth, but for hidden ones, licences and the like."""
    for entry in _entries(folder):
        if not entry.is_dir():
            yield entry
        elif not (entry.is_symlink() and folder.resolve().is_relative_to(entry.resolve())):
            yield from files_under(entry)


def _is_data(file: Path) -> bool:
    return format_suffix(file) in _DATA_SUFFIXES or re.fullmatch(r"(train|test)(\.\w+)+", file.name) is not None


def _split_of(name: str) -> str | None:
    words = re.split(r"[\W_\d]+", name.lower())
    return next((split for split, forms in _SPLITS.items() if forms.intersection(words)), None)


def _one_split(folder: Path, entries: list[Path], split: str, notes: list[str]) -> list[Path]:
    """Where a folder holds training rows beside held-out ones, only those of `split`."""
    splits = {entry: _split_of(str(entry.relative_to(folder))) for entry in entries}
    found = set(splits.values()) - {None}
    # Among class folders, `training` and `testing` may be two classes of many.
    other_classes = sum(entry.is_dir() and not splits[entry] for entry in entries)
    if len(found) < 2 or "train" not in found or other_classes > 1:
        return entries
    split = split if split in found else "validation"
    chosen = [entry for entry in entries if splits[entry] == split]
    notes.append(f"{folder} holds several splits: read only {_some(chosen)}.")
    return chosen


def _note_ignored(folder: Path, files: list[Path], notes: list[str]) -> None:
    if files:
        notes.append(f"{folder}: did not read {_some(files)}.")


def _some(paths: list[Path]) -> str:
    return ", ".join(path.name for path in paths[:3]) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")


def _blocks(folder: Path, files: list[Path], encoding: str | None, wanted: list[int]) -> Iterator[Block]:
    rows: list[tuple[str, str, str]] = []
    size = 0
    for file in files:
        label = file.relative_to(folder).parts[0]
        rows.append((read_text(file, encoding), str(file), "" if label in _NO_CLASS else label))
        size += len(rows[-1][0])
        if size > CHUNK_BYTES or file is files[-1]:
            columns = list(zip(*rows, strict=True))
            yield Block([from_strings(columns[position]) for position in wanted], list(columns[1]).copy)
            rows, size = [], 0
