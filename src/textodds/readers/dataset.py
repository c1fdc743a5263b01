"""Labelled files gathered in memory."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from textodds.errors import InputError
from textodds.readers.arrays import from_strings
from textodds.readers.columns import Column
from textodds.readers.source import Columns, Source
from textodds.readers.streams import PathLike


class Texts(Sequence[str]):
    """A read-only list of strings that stay in Arrow's buffers (`arrow`) until one is asked for."""

    def __init__(self, arrow: pa.ChunkedArray) -> None:
        self.arrow = arrow

    def __len__(self) -> int:
        return len(self.arrow)

    def __getitem__(self, index: Any) -> Any:
        """One string, or the `Texts` at a slice, a list of positions or a mask."""
        if isinstance(index, slice):
            return Texts(self.arrow[index])
        if np.ndim(index):
            return Texts(self.arrow.take(np.arange(len(self))[index]))
        return self.arrow[operator.index(index)].as_py()

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(chunk.to_pylist() for chunk in self.arrow.chunks)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Texts | list | tuple):
            return NotImplemented
        return len(self) == len(other) and all(map(operator.eq, self, other))

    def __add__(self, other: Iterable[str]) -> list[str]:
        return [*self, *other]

    def __radd__(self, other: Iterable[str]) -> list[str]:
        return [*other, *self]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        # NumPy's own string type would pad every text to the length of the longest.
        return np.array(list(self), dtype or object)

    def __repr__(self) -> str:
        shown = ", ".join(repr(text if len(text) <= 60 else text[:57] + "...") for text in self[:3])
        return f"Texts([{shown}{f', ... {len(self):,} in all' * (len(self) > 3)}])"


class Dataset:
    """The rows of labelled files.

    texts: a sequence of strings, or None where there are only numeric columns.
    labels: a list with each row's label or, for multi-label data, each row's list of labels.
    numbers: the numeric columns by name, with NaN for gaps, or None.
    weights: each row's weight, or None.
    text_column: the name of the column that the texts came from, if it has one.
    notes: what was decided or left out while reading.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        batches = list(source.batches(gather=True))
        texts = [batch.texts for batch in batches if batch.texts is not None]
        if 0 < len(texts) < len(batches):
            raise InputError("Only some of the files have a column of text. Choose it with --text.")
        weights = [batch.weights for batch in batches if batch.weights is not None]
        numbers = [batch.numbers for batch in batches if batch.numbers]
        self.texts = Texts(pa.chunked_array(texts)) if texts else None
        self.labels: list[Any] = list(chain.from_iterable(batch.labels or () for batch in batches))
        self.numbers = (
            {name: np.concatenate([part[name] for part in numbers]) for name in numbers[0]} if numbers else None
        )
        self.weights = np.concatenate(weights) if weights else None
        self.text_column = source.text_column
        self.notes = source.notes

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"Dataset({len(self):,} rows)"

    def origin(self, row: int) -> str:
        """Where a row (from 0) came from, as in `reviews.csv, line 14`. The first call reads the files again."""
        if len(self._origins) != len(self):
            raise InputError(
                "The files have changed since they were read, so their rows cannot be found. Read them again."
            )
        return self._origins[row].as_py()

    @cached_property
    def _origins(self) -> pa.ChunkedArray:
        return pa.chunked_array([from_strings(batch.origins()) for batch in self._source.batches()])


def read(
    paths: PathLike | Iterable[PathLike],
    *,
    text: Column | None = None,
    label: Columns = None,
    numeric: Columns = (),
    weight: Column | None = None,
    multilabel: bool | None = None,
    split: str = "train",
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | int | None = None,
) -> Dataset:
    """Read labelled texts from files, folders or `-` (standard input). Whatever is not given is worked out.

    text, label: columns by name or 1-based number. Several label columns of 0 and 1 are multi-label data.
    numeric, weight: columns of numeric features, and the column of row weights.
    multilabel: whether a row has a list of labels or just one.
    split: which of `train.*` and `test.*` to read from a folder that holds both.
    encoding, delimiter, sheet: settle what a file leaves ambiguous.

    Raises `InputError`, naming the file, the cause and the fix, where the rows cannot be read for certain.
    """
    return Dataset(
        Source(
            paths,
            labelled=True,
            text=text,
            label=label,
            numeric=numeric,
            weight=weight,
            multilabel=multilabel,
            split=split,
            encoding=encoding,
            delimiter=delimiter,
            sheet=sheet,
        )
    )
