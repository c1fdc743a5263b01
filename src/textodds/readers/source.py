"""Any number of files as one stream of batches."""

import os
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from textodds import limits
from textodds.errors import InputError
from textodds.readers import labels
from textodds.readers.arrays import as_strings, byte_lengths, from_mask, from_strings
from textodds.readers.columns import Column, Request, Roles, assign_roles
from textodds.readers.decoding import too_long
from textodds.readers.folders import open_folder
from textodds.readers.formats import open_table
from textodds.readers.numbers import check_weights, read_numbers
from textodds.readers.streams import PathLike, Stream
from textodds.readers.table import Block, Hints, Places, Table

Columns = Column | Sequence[Column] | None


@dataclass(frozen=True)
class Batch:
    """Some rows. What was not asked for is None."""

    texts: pa.Array | None
    labels: list[Any] | None = None
    numbers: dict[str, np.ndarray] | None = None
    weights: np.ndarray | None = None
    kept: dict[str, pa.Array] = field(default_factory=dict)
    origins: Callable[[], list[str]] = list  # Where each row came from. Slow, so ask only when it is needed.
    size: int = 0

    def __len__(self) -> int:
        return self.size


@dataclass(frozen=True)
class _Rows:
    """A block with its columns by position, and its label cells counted but not yet interpreted."""

    table: Table
    roles: Roles
    arrays: dict[int, pa.Array]
    places: Callable[[], Places]
    cells: labels.Cells | None


class Source:
    """Files, folders or `-` (standard input), read a few megabytes at a time.

    With `labelled`, rows without a label are skipped and counted in `notes`. Without it, every row of the input gives
    one row here. The other arguments are those of `read`, and:

    keep: columns to pass on untouched, in `Batch.kept`.
    prefer_text: the column to take as the text if the file has it and `text` is not given.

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
    ) -> None:
        if split not in ("train", "test"):
            raise InputError(f'split must be "train" or "test", not {split!r}.')
        self._request = Request(labelled, text, _several(label), _several(numeric), weight, _several(keep), prefer_text)
        asked = (text, *_several(label), *_several(numeric), weight, *_several(keep))
        self._hints = Hints(labelled, encoding, delimiter, sheet, tuple(c for c in asked if c is not None), prefer_text)
        self._multilabel = multilabel
        self._notes: list[str] = []
        self._meanings: dict[Any, Any] | None = None
        self.files: list[Path] = []  # Every file that is read, also those inside folders.
        self._inputs = [found for path in _paths(paths) for found in self._expand(path, split)]
        self._name = self._inputs[0].name + " and the other files" * (len(self._inputs) > 1)
        self._first = table, roles = self._open(self._inputs[0])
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
        if any(isinstance(found, Stream) and not found.is_file for found in self._inputs):
            return None
        return sum(file.stat().st_size for file in self.files)

    def batches(self, *, gather: bool = False) -> Iterator[Batch]:
        """The rows in order. Labels take a pass of their own first, unless `gather` allows holding all the rows."""
        blocks: Iterable[_Rows] = self._blocks()
        if not self._request.labelled:
            yield from (_batch(rows, None) for rows in blocks)
            return
        if gather:  # The places would keep the file's raw bytes alive.
            blocks = [replace(rows, places=partial(self._places_again, index)) for index, rows in enumerate(blocks)]
        if self._meanings is None:
            self._survey(blocks if gather else self._blocks())
        total = unlabelled = empty = 0
        for rows in blocks:
            found, chosen, skipped = self._labels(rows)
            unlabelled += skipped
            if found:
                batch = replace(_batch(rows, None if chosen.all() else chosen), labels=found)
                total += len(batch)
                empty += 0 if batch.texts is None else int(np.count_nonzero(byte_lengths(batch.texts) == 0))
                yield batch
        if not total:
            no_labels = f"{self._name} has no rows with a label, and {unlabelled:,} without one. Check --label."
            raise InputError(no_labels if unlabelled else _no_rows(self._name))
        if unlabelled:
            self._notes.append(f"{self._name}: skipped {unlabelled:,} row{'s' * (unlabelled > 1)} with no label.")
        if empty == total and not self._request.numeric:
            raise InputError(f"{self._name}: the text is empty in every row. Choose its column with --text.")
        if empty:
            self._notes.append(f"{self._name}: the text is empty in {empty:,} of {total:,} rows.")

    def _expand(self, path: PathLike, split: str) -> Sequence[Stream | Table]:
        if path == "-" or not os.path.isdir(path):  # noqa: PTH112 (Path("") would be the current folder)
            self.files += [] if path == "-" else [Path(path)]
            return [Stream(path)]
        files, documents = open_folder(Path(path), split, self._hints, self._notes)
        self.files += files
        return [documents] if documents else [Stream(file) for file in files]

    def _open(self, found: Stream | Table) -> tuple[Table, Roles]:
        table = found if isinstance(found, Table) else open_table(found, self._hints, self._notes)
        if not table.sample and not any(len(block.arrays[0]) for block in table.blocks([0])):
            if self._request.labelled and len(self._inputs) == 1:
                raise InputError(_no_rows(table.name))
            with suppress(InputError):
                return table, assign_roles(table, self._request)
            return table, Roles(None, [], {}, None, {})
        return table, assign_roles(table, self._request)

    def _blocks(self) -> Iterator[_Rows]:
        for index, found in enumerate(self._inputs):
            table, roles = self._open(found) if index else self._first
            if isinstance(found, Stream) and not self._request.labelled:
                found.stop_keeping()
            for block in table.blocks(roles.positions()) if roles.positions() else ():
                block = _without_repeated_headers(table, roles, block)
                if len(block.arrays[0]):
                    yield _rows(table, self._aligned(roles), block)

    def _aligned(self, roles: Roles) -> Roles:
        """The roles with the first file's spelling of the column names."""
        first = self._first[1]
        if len(first.numeric) != len(roles.numeric) or len(first.keep) != len(roles.keep):
            return roles
        numeric = dict(zip(first.numeric, roles.numeric.values(), strict=True))
        return replace(roles, numeric=numeric, keep=dict(zip(first.keep, roles.keep.values(), strict=True)))

    def _places_again(self, index: int) -> Places:
        return next(islice(self._blocks(), index, None)).places()

    def _survey(self, blocks: Iterable[_Rows]) -> None:
        survey = None
        for rows in blocks:
            assert rows.cells is not None
            position = rows.roles.label[0]
            survey = survey or labels.Survey(self._name, rows.table.columns[position], rows.table.title(position))
            survey.add(rows.cells)
        self._meanings, self._multilabel = survey.interpret(self._multilabel, self._notes) if survey else ({}, False)

    def _labels(self, rows: _Rows) -> tuple[list[Any], np.ndarray, int]:
        """The labels of the rows that stay, which rows those are, and how many texts are left out for having none."""
        assert rows.cells is not None and self._meanings is not None
        values, codes = rows.cells
        meanings = np.fromiter(map(self._meanings.get, values), object, len(values))
        chosen = np.array([meaning is not None for meaning in meanings])[codes]
        skipped = 0
        if not chosen.all():
            has_text = _has_content(rows) & ~chosen
            if self._multilabel:  # Having no tag is an answer like any other.
                chosen |= has_text
            else:
                skipped = int(has_text.sum())
        found = meanings[codes[chosen]].tolist()
        return [list(tags or ()) for tags in found] if self._multilabel else found, chosen, skipped


def _several(columns: Columns) -> tuple[Column, ...]:
    return () if columns is None else (columns,) if isinstance(columns, str | int) else tuple(columns)


def _paths(paths: Any) -> list[PathLike]:
    found = list(paths) if isinstance(paths, list | tuple | Iterator) and not hasattr(paths, "read") else [paths]
    if not found or not all(isinstance(path, str | os.PathLike) and "\0" not in str(path) and path for path in found):
        raise InputError(f"Expected the path of a file or folder, or a list of paths, but got {repr(paths)[:60]}.")
    return found


def _no_rows(name: str) -> str:
    return f"{name} has no rows: it is empty, or holds only a header. Add rows with a text and a label."


def _describe(table: Table, roles: Roles) -> str:
    if len(table.columns) == 1 or not table.sample:
        return ""
    parts = [] if roles.text is None else [f"text from {table.title(roles.text)}"]
    if roles.label:
        parts.append(f"labels from {', '.join(map(table.title, roles.label))}")
    return f"{table.name}: {', '.join(parts)}." if parts else ""


def _rows(table: Table, roles: Roles, block: Block) -> _Rows:
    arrays = dict(zip(roles.positions(), block.arrays, strict=True))

    def origin(row: int) -> str:
        return table.origin(block.places()[row])

    cells = None
    try:
        if len(roles.label) > 1:
            cells = labels.flag_cells({table.columns[at] or str(at + 1): arrays[at] for at in roles.label}, origin)
        elif roles.label:
            cells = labels.column_cells(arrays[roles.label[0]])
        if roles.text is not None:
            arrays[roles.text] = as_strings(arrays[roles.text])
    except pa.ArrowException as error:
        raise InputError(
            f"{table.name}: the text or label column holds values of another kind ({error}). Check --text and --label."
        ) from None
    if roles.text is not None and (lengths := byte_lengths(arrays[roles.text])).max() > limits.MAX_TEXT_BYTES:
        raise too_long(origin(int(lengths.argmax())))
    return _Rows(table, roles, arrays, block.places, cells)


def _without_repeated_headers(table: Table, roles: Roles, block: Block) -> Block:
    """Files that were joined end to end repeat their header, which must not become a class."""
    if not roles.label or roles.text is None or not table.columns[roles.text] or not table.sample:
        return block
    import pyarrow.compute as pc

    arrays = dict(zip(roles.positions(), block.arrays, strict=True))
    texts, name = arrays[roles.text], table.columns[roles.text]
    if texts.type != pa.string() or not (byte_lengths(texts) <= len(name.encode()) + len(BOM_UTF8) + 2).any():
        return block
    repeats = np.ones(len(texts), bool)
    for position in (roles.label[0], roles.text):
        if arrays[position].type != pa.string():
            return block
        cells = pc.utf8_trim(as_strings(arrays[position]), ' \ufeff"')
        repeats &= np.from_dlpack(pc.equal(cells, from_strings([table.columns[position]])[0]).cast(pa.uint8())) > 0
        if not repeats.any():
            return block
    return _select(block, ~repeats)


def _select(block: Block, chosen: np.ndarray) -> Block:
    arrays = [array.filter(from_mask(chosen)) for array in block.arrays]
    return Block(arrays, lambda: list(compress(block.places(), chosen)))


def _has_content(rows: _Rows) -> np.ndarray:
    import pyarrow.compute as pc

    positions = [*rows.roles.numeric.values()] if rows.roles.text is None else [rows.roles.text]
    lengths = [byte_lengths(pc.utf8_trim_whitespace(as_strings(rows.arrays[at]))) for at in positions]
    return np.sum(lengths, axis=0) > 0


def _batch(rows: _Rows, chosen: np.ndarray | None) -> Batch:
    table, roles = rows.table, rows.roles
    block = Block([*rows.arrays.values()], rows.places)
    block = block if chosen is None else _select(block, chosen)
    arrays = dict(zip(rows.arrays, block.arrays, strict=True))

    def origins() -> list[str]:
        return [table.origin(place) for place in block.places()]

    def origin(row: int) -> str:
        return origins()[row]

    def numbers(position: int) -> np.ndarray:
        return read_numbers(arrays[position], table.title(position), origin, decimal_comma=table.decimal_comma)

    weights = None
    if roles.weight is not None:
        weights = numbers(roles.weight)
        check_weights(weights, table.title(roles.weight), origin)
    return Batch(
        texts=None if roles.text is None else arrays[roles.text],
        numbers={name: numbers(position) for name, position in roles.numeric.items()} or None,
        weights=weights,
        kept={name: arrays[position] for name, position in roles.keep.items()},
        origins=origins,
        size=len(next(iter(arrays.values()))),
    )
