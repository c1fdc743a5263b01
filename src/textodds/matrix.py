"""The sparse matrix that features hand to models. It is SciPy's CSR layout without SciPy's import time."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from textodds.compiled import kernel


class Matrix(NamedTuple):
    """Row `i` has `values[offsets[i]:offsets[i + 1]]` in those `columns` (int32). Offsets are int64."""

    offsets: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    width: int

    @property
    def rows(self) -> int:
        return len(self.offsets) - 1

    @classmethod
    def from_scipy(cls, sparse: Any, dtype: Any = np.float32) -> "Matrix":
        csr = sparse.tocsr()
        return cls(csr.indptr.astype(np.int64), csr.indices.astype(np.int32), csr.data.astype(dtype), csr.shape[1])

    @classmethod
    def from_dense(cls, dense: np.ndarray) -> "Matrix":
        rows, columns = np.nonzero(dense)
        offsets = offsets_from(np.bincount(rows, minlength=len(dense)))
        return cls(offsets, columns.astype(np.int32), dense[rows, columns], dense.shape[1])

    def to_scipy(self) -> Any:
        from scipy.sparse import csr_array

        # SciPy would widen, and so copy, the columns to match 64-bit offsets.
        offsets = self.offsets.astype(np.int32) if len(self.columns) < 2**31 else self.offsets
        return csr_array((self.values, self.columns, offsets), shape=(self.rows, self.width))

    def take(self, rows: np.ndarray) -> "Matrix":
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        columns, values = (gather_runs(array, starts, lengths) for array in (self.columns, self.values))
        return Matrix(offsets_from(lengths), columns, values, self.width)


def offsets_from(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def owners(offsets: np.ndarray) -> np.ndarray:
    """The row that each entry belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def gather_runs(array: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The runs `array[start:start + length]`, end to end."""
    offsets = offsets_from(lengths)
    gathered = np.empty(offsets[-1], array.dtype)
    _copy_runs(array, starts, gathered, offsets[:-1], lengths)
    return gathered


def stack(parts: Iterable[Matrix], room: int = 0) -> Matrix:
    """One matrix from several, each below the one before. With `room` for the entries, each is copied only once."""
    lengths, columns, values, end, width = [], np.empty(room, np.int32), np.empty(room, np.float32), 0, 0
    for part in parts:
        start, end, width = end, end + len(part.columns), part.width
        if end > len(columns) or part.values.itemsize > values.itemsize:
            columns = np.append(columns[:start], np.empty(max(room, 2 * end) - start, np.int32))
            values = np.append(values[:start], np.empty(len(columns) - start, part.values.dtype))
        columns[start:end], values[start:end] = part.columns, part.values
        lengths.append(np.diff(part.offsets))
    return Matrix(offsets_from(np.concatenate(lengths)), columns[:end], values[:end], width)


def overlay(parts: Sequence[Matrix]) -> Matrix:
    """One matrix from several that have the same rows and fill different columns."""
    if len(parts) == 1:
        return parts[0]
    offsets = np.sum([part.offsets for part in parts], axis=0)
    columns = np.empty(offsets[-1], np.int32)
    values = np.empty(offsets[-1], np.result_type(*(part.values for part in parts)))
    free = offsets[:-1].copy()
    for part in parts:
        lengths = np.diff(part.offsets)
        _copy_runs(part.columns, part.offsets[:-1], columns, free, lengths)
        _copy_runs(part.values.astype(values.dtype, copy=False), part.offsets[:-1], values, free, lengths)
        free += lengths
    return Matrix(offsets, columns, values, max(part.width for part in parts))


def _copy_runs(source: np.ndarray, starts: np.ndarray, target: np.ndarray, to: np.ndarray, lengths: np.ndarray) -> None:
    # As bytes, so that one compiled loop serves every type.
    source_bytes = source.view(np.uint8)
    source_bytes.flags.writeable = False
    starts, to, lengths = (np.multiply(a, source.itemsize, dtype=np.int64) for a in (starts, to, lengths))
    _copy_bytes(source_bytes, starts, target.view(np.uint8), to, lengths)


@kernel
def _copy_bytes(source: np.ndarray, starts: np.ndarray, target: np.ndarray, to: np.ndarray, sizes: np.ndarray) -> None:
    for run in range(len(starts)):
        start, place = uint64(starts[run]), uint64(to[run])
        for step in range(uint64(sizes[run])):
            target[place + uint64(step)] = source[start + uint64(step)]
