"""Whatever users pass as rows, cut into batches that are converted only when their turn comes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from textodds.errors import InputError
from textodds.features.featuriser import Rows
from textodds.labels import listed
from textodds.matrix import Matrix, stack
from textodds.text import Texts
from textodds.text.texts import arrow_offsets, as_string

# Small enough for a batch's tokens to stay in the processor's cache.
_BATCH_BYTES = 2**18
_BATCH_ROWS = 2**13
_STRINGS = (pa.string(), pa.large_string())


@dataclass(eq=False)
class Inputs:
    size: int
    texts: list[Any] | pa.ChunkedArray | None = None
    numbers: np.ndarray | None = None
    number_names: list[str] | None = None  # None where the columns came without names
    given: Matrix | None = None

    @classmethod
    def of(cls, data: Any, numbers: Any = None, tables_are_numbers: bool = True) -> "Inputs":
        """From texts, a sparse matrix or a table of numbers; with any numeric columns that stand beside them."""
        if type(data) is list and numbers is None and not (data and isinstance(data[0], list | tuple | np.ndarray)):
            return cls(len(data), data)
        inputs = cls._of_main(data, tables_are_numbers) if data is not None or numbers is None else None
        if numbers is None:
            assert inputs
            return inputs
        table, names = _numeric_table(numbers)
        if inputs and (inputs.size != len(table) or inputs.numbers is not None):
            raise InputError(f"There are {inputs.size:,} texts but {len(table):,} rows of numbers. Give one for each.")
        return cls(len(table), inputs.texts if inputs else None, table, names, inputs.given if inputs else None)

    @classmethod
    def _of_main(cls, data: Any, tables_are_numbers: bool) -> "Inputs":
        if isinstance(data, str):
            raise InputError(f"Expected a list of texts, but got one string. Pass [{data!r:.40}].")
        if hasattr(data, "texts") and hasattr(data, "numbers"):
            return cls.of(data.texts, data.numbers)
        if isinstance(data, bytes | Mapping | set | frozenset) or not (
            hasattr(data, "__iter__") or hasattr(data, "shape")
        ):
            raise InputError(f"Expected a list of texts, but got {type(data).__name__}: {data!r:.60}")
        if hasattr(data, "tocsr"):
            return cls._of_matrix(Matrix.from_scipy(data.tocsr(copy=True).tocoo().tocsr()))
        if isinstance(data, list | tuple) and data and isinstance(data[0], list | tuple | np.ndarray):
            data = _nested(data)
        if len(getattr(data, "shape", ())) < 2:
            texts = _text_column(data)
            return cls(len(texts), texts)
        cells = np.asarray(data)
        if cells.dtype.kind not in "biuf" and (cells.ndim > 2 or any(isinstance(cell, str) for cell in cells.flat)):
            if cells.shape[1:] == (1,):
                return cls(len(cells), cells[:, 0].tolist())
            columns = f" (columns: {listed(names)})" if (names := _column_names(data)) else ""
            raise InputError(f'Expected texts, but got a whole table{columns}. Pass one column, such as table["text"].')
        table, names = _numeric_table(data)
        if tables_are_numbers:
            return cls(len(table), None, table, names)
        return cls._of_matrix(Matrix.from_dense(table.astype(np.float32)))

    @classmethod
    def _of_matrix(cls, matrix: Matrix) -> "Inputs":
        if not np.isfinite(matrix.values).all():
            raise InputError("The matrix holds NaN or infinite values. Pass columns with gaps as numbers=.")
        return cls(matrix.rows, given=matrix)

    @classmethod
    def joined(cls, parts: Sequence["Inputs"]) -> "Inputs":
        first = parts[0]
        texts: Any = None
        if all(isinstance(part.texts, pa.ChunkedArray) for part in parts):
            texts = pa.chunked_array([c.cast(pa.large_string()) for p in parts for c in p.texts.chunks])  # type: ignore[union-attr]
        elif first.texts is not None:
            texts = [text for part in parts for text in part.strings()]
        numbers = None if first.numbers is None else np.vstack([np.asarray(part.numbers) for part in parts])
        given = first.given and stack(part.given for part in parts if part.given)
        return cls(sum(part.size for part in parts), texts, numbers, first.number_names, given)

    def take(self, rows: np.ndarray) -> "Inputs":
        texts = self.texts
        if texts is not None:
            texts = [texts[row] for row in rows.tolist()] if isinstance(texts, list) else _take_arrow(texts, rows)
        numbers = None if self.numbers is None else self.numbers[rows]
        return Inputs(len(rows), texts, numbers, self.number_names, self.given and self.given.take(rows))

    def strings(self) -> list[str]:
        texts = self.texts if isinstance(self.texts, list) else [] if self.texts is None else self.texts.to_pylist()
        return list(map(as_string, texts))

    def lengths(self) -> np.ndarray:
        """About how many bytes each row has."""
        if isinstance(self.texts, list):
            try:
                return np.fromiter(map(len, self.texts), np.int64, self.size)
            except TypeError:
                return np.fromiter(map(len, self.strings()), np.int64, self.size)
        if self.texts is None:
            return (
                np.diff(self.given.offsets) if self.given else np.full(self.size, np.asarray(self.numbers)[:1].nbytes)
            )
        chunks = (np.diff(arrow_offsets(chunk)) for chunk in self.texts.chunks if len(chunk))
        return np.concatenate([np.empty(0, np.int64), *chunks])

    def batches(self, most_rows: int = _BATCH_ROWS) -> list[Callable[[], Rows]]:
        """The cuts depend on the rows alone, so the number of threads cannot change a result."""
        if not self.size:
            return [partial(self.rows, 0, self.size)]
        loads = np.maximum(self.lengths(), _BATCH_BYTES // min(most_rows, _BATCH_ROWS))
        cuts = np.flatnonzero(np.diff((np.cumsum(loads) - loads) // _BATCH_BYTES)) + 1
        return [partial(self.rows, start, end) for start, end in pairwise([0, *cuts.tolist(), self.size])]

    def rows(self, start: int, end: int) -> Rows:
        texts = None
        if isinstance(self.texts, list):
            texts = Texts.of(self.texts[start:end])
        elif self.texts is not None:
            chunks = self.texts.slice(start, end - start).chunks
            texts = (
                Texts.from_arrow(chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks)) if end else Texts.of([])
            )
        numbers = None if self.numbers is None else self.numbers[start:end]
        return Rows(end - start, texts, numbers, self.given and self.given.take(np.arange(start, end)))


def _text_column(data: Any) -> list[Any] | pa.ChunkedArray:
    data = getattr(data, "arrow", data)
    if hasattr(data, "to_arrow"):  # Polars
        data = data.to_arrow()
    elif getattr(getattr(data, "dtype", None), "storage", None) == "pyarrow":  # pandas' strings
        data = pa.array(data)
    if isinstance(data, pa.Array | pa.ChunkedArray):
        if data.type in _STRINGS:
            return pa.chunked_array([data]) if isinstance(data, pa.Array) else data
        return data.to_pylist()
    if getattr(data, "ndim", 1) == 0:
        raise InputError(f"Expected a list of texts, but got one value: {data!r:.60}")
    return data.tolist() if hasattr(data, "tolist") else list(data)


def _take_arrow(texts: pa.ChunkedArray, rows: np.ndarray) -> pa.ChunkedArray | list[str]:
    if len(rows) < 10_000:  # Arrow's own `take` would import its compute module and join the chunks.
        return [texts[row].as_py() for row in rows.tolist()]
    places = pa.Array.from_buffers(pa.int64(), len(rows), [None, pa.py_buffer(rows.astype(np.int64))])
    return texts.cast(pa.large_string()).take(places)


def _nested(rows: Any) -> np.ndarray:
    if any(isinstance(cell, str) for cell in rows[0]) and len(rows[0]) > 1:
        raise InputError('Each text must be one string. Join its tokens with spaces, and use tokens="whitespace".')
    try:
        return np.array(rows)
    except ValueError:
        raise InputError(
            "The rows are lists of different lengths. Each must be a string, or a row of numbers."
        ) from None


def _column_names(table: Any) -> list[str] | None:
    names = table if isinstance(table, Mapping) else getattr(table, "column_names", getattr(table, "columns", None))
    return None if names is None else [str(name) for name in names]


def _numeric_table(numbers: Any) -> tuple[np.ndarray, list[str] | None]:
    try:
        cells = np.column_stack(list(numbers.values())) if isinstance(numbers, Mapping) else np.asarray(numbers)
        table = cells.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Numeric columns must be equally long and hold only numbers ({error}).") from None
    if table.ndim not in (1, 2) or np.isinf(table).any() or table.shape[1:] == (0,):
        raise InputError("Numeric columns must be a table of finite numbers, with NaN for a gap.")
    return table[:, None] if table.ndim == 1 else table, _column_names(numbers)
