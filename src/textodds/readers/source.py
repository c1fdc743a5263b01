"""Any number of files as one stream of batches."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

import numpy as np

from textodds.errors import InputError
from textodds.readers.arrays import byte_lengths
from textodds.readers.columns import Column, Request, Roles, assign_roles
from textodds.readers.folders import are_classes, open_folder
from textodds.readers.formats import open_table
from textodds.readers.labels import Survey
from textodds.readers.rows import Batch, Rows
from textodds.readers.streams import PathLike, Stream
from textodds.readers.table import Hints, Places, Table

Columns = Column | Sequence[Column] | None


class Source:
    """Files, folders or `-` (standard input), read a few megabytes at a time.

    With `labelled`, rows without a label are skipped and counted in `notes`. Without it, every row of the input gives
    one row here. The other arguments are those of `read`, and:

    keep: columns to pass on untouched, in `Batch.kept`.
    prefer_text: the column to take as the text if the file has it and `text` is not given.
    row_groups, is_piece: for one piece of a larger source, which may have no rows of its own.

    `notes` is complete once the batches have been read.
    """

    def __init__(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        labelled: bool,
        keep: Columns = (),
        prefer_text: str | None = None,
        text: Column | None = None,
        label: Columns = None,
        numeric: Columns = (),
        weight: Column | None = None,
        multilabel: bool | None = None,
        split: str = "train",
        encoding: str | None = None,
        delimiter: str | None = None,
        sheet: str | int | None = None,
        row_groups: range | None = None,
        is_piece: bool = False,
    ) -> None:
        # What it takes to read one of these files alike in another process.
        self.options: dict[str, Any] = {"labelled": labelled, "keep": keep, "text": text, "label": label}
        self.options |= {"numeric": numeric, "weight": weight, "multilabel": multilabel}
        self.options |= {"encoding": encoding, "delimiter": delimiter, "sheet": sheet}
        self._is_piece = is_piece
        if split not in ("train", "test"):
            raise InputError(f'split must be "train" or "test", not {split!r}.')
        self._request = Request(labelled, text, _several(label), _several(numeric), weight, _several(keep), prefer_text)
        asked = (text, *_several(label), *_several(numeric), weight, *_several(keep))
        self._hints = Hints(
            labelled, encoding, delimiter, sheet, tuple(c for c in asked if c is not None), prefer_text, row_groups
        )
        self._multilabel = multilabel
        self._notes: list[str] = []
        self._meanings: dict[Any, Any] | None = None
        self.files: list[Path] = []  # Every file that is read, also those inside folders.
        given = _paths(paths)
        is_class = are_classes([Path(path) for path in given if _is_folder(path)])
        self.inputs = [found for path in given for found in self._expand(path, split, is_class)]
        self._name = self.inputs[0].name + " and the other files" * (len(self.inputs) > 1)
        self._first = table, roles = self._open(self.inputs[0])
        self.text_column = None if roles.text is None else table.columns[roles.text] or None
        self._notes.append(_describe(table, roles))
        # Later files take the same text column as the first, where they have it.
        self._request = replace(self._request, prefer_text=self.text_column)

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(filter(None, self._notes)))

    @property
    def size(self) -> int | None:
        """The bytes on disk, which is less than is read where they are compressed. None for a pipe."""
        if any(isinstance(found, Stream) and not found.is_file for found in self.inputs):
            return None
        return sum(file.stat().st_size for file in self.files)

    def is_within(self, most_bytes: int) -> bool:
        """Whether the columns that are read come to no more than this. It reads no further than it must."""
        sizes = (array.nbytes for rows in self._blocks() for array in rows.arrays.values())
        return all(total <= most_bytes for total in accumulate(sizes))

    def batches(self, *, gather: bool = False) -> Iterator[Batch]:
        """The rows in order. Labels take a pass of their own first, unless `gather` allows holding all the rows."""
        blocks: Iterable[Rows] = self._blocks()
        if not self._request.labelled:
            yield from (rows.batch() for rows in blocks)
            return
        if gather:  # The places would keep the file's raw bytes alive.
            blocks = [replace(rows, places=partial(self._places_again, index)) for index, rows in enumerate(blocks)]
        if self._meanings is None:
            self._meanings = self._survey(blocks if gather else self._blocks())
        total = unlabelled = empty = 0
        for rows in blocks:
            batch, skipped = self._with_labels(rows, self._meanings)
            unlabelled += skipped
            total += len(batch)
            empty += 0 if batch.texts is None else int(np.count_nonzero(byte_lengths(batch.texts) == 0))
            if len(batch):
                yield batch
        if not self._is_piece:
            self._account_for(total, unlabelled, empty)

    def _account_for(self, total: int, unlabelled: int, empty: int) -> None:
        if not total:
            no_labels = f"{self._name} has no rows with a label, and {unlabelled:,} without one. Check --label."
            raise InputError(no_labels if unlabelled else _no_rows(self._name))
        if unlabelled:
            self._notes.append(f"{self._name}: skipped {unlabelled:,} row{'s' * (unlabelled > 1)} with no label.")
        if empty == total and not self._request.numeric:
            raise InputError(f"{self._name}: the text is empty in every row. Choose its column with --text.")
        if empty:
            self._notes.append(f"{self._name}: the text is empty in {empty:,} of {total:,} rows.")

    def _expand(self, path: PathLike, split: str, is_class: bool) -> Sequence[Stream | Table]:
        if not _is_folder(path):
            stream = Stream(path)
            self.files += [stream.path] if stream.path else []
            return [stream]
        files, documents = open_folder(Path(path), split, self._hints, self._notes, is_class=is_class)
        self.files += files
        return [documents] if documents else [Stream(file) for file in files]

    def _open(self, found: Stream | Table) -> tuple[Table, Roles]:
        table = found if isinstance(found, Table) else open_table(found, self._hints, self._notes)
        # A folder has been seen to hold files, and looking for its first row would read a whole block twice.
        if (
            isinstance(found, Stream)
            and not table.sample
            and not any(len(block.arrays[0]) for block in table.blocks([0]))
        ):
            if self._request.labelled and len(self.inputs) == 1 and not self._is_piece:
                raise InputError(_no_rows(table.name))
            with suppress(InputError):
                return table, assign_roles(table, self._request)
            return table, Roles(None, [], {}, None, {})
        return table, assign_roles(table, self._request)

    def _blocks(self) -> Iterator[Rows]:
        for index, found in enumerate(self.inputs):
            table, roles = self._open(found) if index else self._first
            if isinstance(found, Stream) and not self._request.labelled:
                found.stop_keeping()
            for block in table.blocks(roles.positions()) if roles.positions() else ():
                if len(rows := Rows.of(table, self._aligned(roles), block)):
                    yield rows

    def _aligned(self, roles: Roles) -> Roles:
        """The roles with the first file's spelling of the column names."""
        first = self._first[1]
        if len(first.numeric) != len(roles.numeric) or len(first.keep) != len(roles.keep):
            return roles
        numeric = dict(zip(first.numeric, roles.numeric.values(), strict=True))
        return replace(roles, numeric=numeric, keep=dict(zip(first.keep, roles.keep.values(), strict=True)))

    def _places_again(self, index: int) -> Places:
        return next(islice(self._blocks(), index, None)).places()

    def _survey(self, blocks: Iterable[Rows]) -> dict[Any, Any]:
        """What each label cell means."""
        survey = None
        for rows in blocks:
            position = rows.roles.label[0]
            survey = survey or Survey(self._name, rows.table.columns[position], rows.table.title(position))
            survey.add(rows.label_cells())
        meanings, self._multilabel = survey.interpret(self._multilabel, self._notes) if survey else ({}, False)
        return meanings

    def _with_labels(self, rows: Rows, meanings: dict[Any, Any]) -> tuple[Batch, int]:
        """The rows that stay, and how many texts are left out for having no label."""
        values, codes = rows.label_cells()
        meant = np.fromiter(map(meanings.get, values), object, len(values))
        chosen = np.array([meaning is not None for meaning in meant])[codes]
        skipped = 0
        if not chosen.all():
            unlabelled = rows.has_content() & ~chosen
            if self._multilabel:  # Having no tag is an answer like any other.
                chosen |= unlabelled
            else:
                skipped = int(unlabelled.sum())
        found = meant[codes[chosen]].tolist()
        return rows.select(chosen).batch([list(tags or ()) for tags in found] if self._multilabel else found), skipped


def _several(columns: Columns) -> tuple[Column, ...]:
    return () if columns is None else (columns,) if isinstance(columns, str | int) else tuple(columns)


def _paths(paths: Any) -> list[PathLike]:
    found = list(paths) if isinstance(paths, list | tuple | Iterator) and not hasattr(paths, "read") else [paths]
    if not found or not all(isinstance(path, str | os.PathLike) and "\0" not in str(path) and path for path in found):
        raise InputError(f"Expected the path of a file or folder, or a list of paths, but got {repr(paths)[:60]}.")
    return found


def _is_folder(path: PathLike) -> bool:
    return path != "-" and os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises on a name that is too long)


def _no_rows(name: str) -> str:
    return f"{name} has no rows: it is empty, or holds only a header. Add rows with a text and a label."


def _describe(table: Table, roles: Roles) -> str:
    if not table.sample or table.columns == [""]:
        return ""
    parts = [] if roles.text is None else [f"text from {table.title(roles.text)}"]
    if roles.label:
        parts.append(f"labels from {', '.join(map(table.title, roles.label))}")
    return f"{table.name}: {', '.join(parts)}." if parts else ""
