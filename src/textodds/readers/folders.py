"""Folders: of data files, or of documents or mail with one folder for each class."""

import os
import re
from collections.abc import Iterator
from functools import partial
from itertools import combinations
from pathlib import Path

from textodds.errors import InputError
from textodds.readers import delimited, json_records, lines, mailboxes, workbooks
from textodds.readers.decoding import TextFile, read_text
from textodds.readers.documents import Document, document_table
from textodds.readers.streams import Stream, format_suffix
from textodds.readers.table import Hints, Table

_DATA_SUFFIXES = {*delimited.SUFFIXES, *json_records.SUFFIXES, *workbooks.SUFFIXES, ".parquet", ".pq"}
_SPLITS = {
    "train": {"train", "training"},
    "test": {"test", "testing"},
    "validation": {"dev", "val", "valid", "validation"},
}
_CLUTTER = re.compile(
    r"\.|~\$|.*\.msf$|__MACOSX$|_SUCCESS$|(thumbs\.db|desktop\.ini)$|(readme|licen[cs]e)(\.|$)", re.IGNORECASE
)
_NO_CLASS = {"unsup", "unlabeled", "unlabelled"}


def are_classes(folders: list[Path]) -> bool:
    """Whether folders that are given side by side are each a class, and not each a set of the same classes."""
    inner = [
        {entry.name for entry in _entries(folder) if entry.is_dir()} - {*mailboxes.MAILDIR_FOLDERS}
        for folder in folders
    ]
    is_split = any(_split_of(folder.name) == "train" for folder in folders)
    return len(folders) > 1 and not is_split and not any(one & other for one, other in combinations(inner, 2))


def open_folder(
    folder: Path, split: str, hints: Hints, notes: list[str], *, is_class: bool = False
) -> tuple[list[Path], Table | None]:
    """The files to read, with the table of them if they are documents or mail and not files of rows."""
    name = Path(os.path.abspath(folder)).name.lstrip(".")  # noqa: PTH100 (a link keeps the name that it was given)
    is_class = is_class or name.lower() in mailboxes.MAIL_CLASSES
    entries = _one_split(folder, _entries(folder), split, notes)
    if len(entries) == 1 and entries[0].is_dir() and _split_of(entries[0].name) and not is_class:
        return open_folder(entries[0], split, hints, notes)
    classes = [entry for entry in entries if entry.is_dir()]
    nested = [file for entry in classes for file in files_under(entry)]
    loose = [entry for entry in entries if not entry.is_dir()]
    documents = [file for file in nested if format_suffix(file) not in _DATA_SUFFIXES]
    data = [file for file in loose if _is_data(file)]
    others = [file for file in loose if not _is_data(file)]
    if _is_mail([*documents, *others]):
        files = sorted([*documents, *others])
        _note_ignored(folder, sorted({*nested, *loose, *_maildir_subfolders(folder)} - {*files}), notes)
        return files, document_table(str(folder), partial(_messages, folder, files, name, is_class))
    if is_class and len(documents) + len(others) > 2 * len(data) and (documents or _are_documents(others, hints)):
        files, ignored = sorted([*documents, *others]), data
    elif len(documents) > len(nested) / 2 and (len(classes) > 1 or not data):
        files, ignored = nested, loose
    elif not hints.labelled and len(data) < len(loose) / 3:
        files, ignored = others, data
    elif chosen := data or _one_split(folder, [file for file in nested if _is_data(file)], split, notes) or loose:
        _note_ignored(folder, sorted({*loose, *documents, *(nested if data else ())} - {*chosen}), notes)
        return chosen, None
    else:
        raise InputError(f"{folder} has no files to read. Give a data file, or a folder with a subfolder a class.")
    _note_ignored(folder, ignored, notes)
    return files, document_table(str(folder), partial(_texts, folder, files, name if is_class else None, hints))


def _is_mail(files: list[Path]) -> bool:
    sample = files[:: len(files) // 9 + 1]
    return sum(mailboxes.is_mail(Stream(file)) for file in sample) > len(sample) / 2


def _are_documents(files: list[Path], hints: Hints) -> bool:
    return not lines.has_marks(TextFile(Stream(files[0]), hints.encoding, []))


def _maildir_subfolders(folder: Path) -> list[Path]:
    return [inner.parent for inner in folder.glob(".*/cur")]


def _messages(folder: Path, files: list[Path], name: str, is_class: bool) -> Iterator[Document]:
    for file in files:
        stream = Stream(file)
        inner = [part for part in file.relative_to(folder).parent.parts if part not in mailboxes.MAILDIR_FOLDERS]
        label = name if is_class else inner[0] if inner else mailboxes.own_label(stream) or name
        yield from ((text, place, _class(label)) for text, place in mailboxes.messages(stream))


def _texts(folder: Path, files: list[Path], label: str | None, hints: Hints) -> Iterator[Document]:
    for file in files:
        yield read_text(file, hints.encoding), str(file), _class(label or file.relative_to(folder).parts[0])


def _class(name: str) -> str:
    return "" if name in _NO_CLASS else name


def _entries(folder: Path) -> list[Path]:
    try:
        entries = sorted(entry for entry in folder.iterdir() if not _CLUTTER.match(entry.name))
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}. Check its permissions.") from None
    if mailboxes.is_maildir(folder):  # Its own files are indexes, and `tmp` holds what is still being delivered.
        return [entry for entry in entries if entry.is_dir() and entry.name != "tmp"]
    return entries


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
