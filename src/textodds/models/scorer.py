"""Weights and a bias: what nearly every model becomes once it is trained."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy import uint32, uint64

from textodds.compiled import inline, kernel, prefetch
from textodds.matrix import Matrix, gather_runs, offsets_from, owners
from textodds.models.solver import transposed
from textodds.validation import require, require_array, require_offsets

# Past this many weights (256 MB), a table is kept sparse.
MAX_DENSE_WEIGHTS = 2**26
_LOOKAHEAD = uint64(32)


@dataclass(eq=False)
class Scorer:
    """`scores = matrix @ table + bias`, with one output for two classes and one for each label otherwise.

    A dense table is `weights`, feature by feature, and has no `offsets`. In a sparse one, feature f has the entries
    `offsets[f]:offsets[f + 1]` of `outputs` and `weights`, on top of `base`, the weights that every feature has.
    """

    weights: np.ndarray
    bias: np.ndarray
    offsets: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    outputs: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    base: np.ndarray = field(default_factory=lambda: np.empty(0))
    step: float = 0.0  # where the weights are bytes, what one of them is worth

    def check(self, width: int) -> None:
        require_array(self.bias, np.float64, (None,))
        count = len(self.bias)
        require(count > 0 and 0 <= self.step < np.inf and not (self.step and self.is_sparse))
        require_array(
            self.weights,
            np.int8 if self.step else (np.float32, np.float64),
            (len(self.outputs) if self.is_sparse else width * count,),
        )
        require_array(self.outputs, np.int32, (None,), below=count)
        require_array(self.base, np.float64, (count if self.is_sparse else 0,))
        require_offsets(self.offsets, width if self.is_sparse else -1, len(self.outputs))

    @property
    def is_sparse(self) -> bool:
        return len(self.offsets) > 0

    @classmethod
    def from_dense(cls, table: np.ndarray, bias: np.ndarray, dtype: Any = np.float32) -> "Scorer":
        return cls(np.ascontiguousarray(table, dtype).ravel(), np.asarray(bias, np.float64))

    @classmethod
    def quantised(cls, table: np.ndarray, bias: np.ndarray) -> "Scorer":
        step = float(np.abs(table).max(initial=0)) / 127 or 1.0
        return replace(cls.from_dense(np.rint(table / step), bias, np.int8), step=step)

    @classmethod
    def from_sparse(cls, table: Any, base: np.ndarray, bias: np.ndarray, dtype: Any = np.float32) -> "Scorer":
        """From a SciPy (features, outputs) table. It is made dense where that is small, as dense scores faster."""
        if table.shape[0] * table.shape[1] <= max(MAX_DENSE_WEIGHTS // 8, 4 * table.nnz):
            return cls.from_dense(table.toarray() + base, bias, dtype)
        offsets, outputs, weights, _ = Matrix.from_scipy(table, dtype)
        return cls(weights, bias, offsets, outputs, base)

    @classmethod
    def from_outputs(
        cls, blocks: Iterable[tuple[np.ndarray, np.ndarray]], count: int, frequencies: np.ndarray
    ) -> "Scorer":
        """From weights as (outputs, features) and their biases, for a few of `count` outputs at a time.

        Where the whole would be too large, each output keeps the weights that move scores most.
        """
        if len(frequencies) * count <= MAX_DENSE_WEIGHTS:
            tables, biases = zip(*blocks, strict=True)
            table = np.vstack(tables)
            by_feature = transposed(table) if count > 1 and table.dtype == np.float32 else table.T
            return cls.from_dense(by_feature, np.concatenate(biases), table.dtype)
        from scipy.sparse import csc_array

        keep, reach = MAX_DENSE_WEIGHTS // 4 // count, np.sqrt(frequencies, dtype=np.float32)
        features, weights, base, bias = [], [], [], list[float]()
        for table, block_bias in blocks:
            bias.extend(block_bias)
            for output in table:
                base.append(np.median(output[:: len(output) // 1000 + 1]))
                features.append(np.argpartition(-np.abs(output - base[-1]) * reach, keep)[:keep].astype(np.int32))
                weights.append(output[features[-1]] - base[-1])
        parts = np.concatenate(weights), np.concatenate(features), np.arange(count + 1, dtype=np.int32) * keep
        return cls.from_sparse(csc_array(parts, (len(reach), count)), np.array(base, float), np.array(bias, float))

    def score(self, *parts: Matrix) -> np.ndarray:
        """Of a matrix, or of the sum of several."""
        scores = np.empty((parts[0].rows, len(self.bias)))
        scores[:] = self.bias
        for offsets, columns, values, _ in parts:
            if self.is_sparse:
                _score_sparse(offsets, columns, values, self.offsets, self.outputs, self.weights, self.base, scores)
            else:
                _score_dense(offsets, columns, values, self.weights, self.step or 1.0, scores)
        return scores

    def table(self, features: np.ndarray) -> np.ndarray:
        """These features' weights, as (features, outputs)."""
        if not self.is_sparse:
            return self.weights.reshape(-1, len(self.bias))[features] * np.float64(self.step or 1)
        part = self.take(features)
        table = np.tile(self.base, (len(features), 1))
        table[owners(part.offsets), part.outputs] += part.weights
        return table

    def take(self, features: np.ndarray) -> "Scorer":
        if not self.is_sparse:
            return replace(self, weights=self.weights.reshape(-1, len(self.bias)).take(features, axis=0).ravel())
        starts, lengths = self.offsets[features], np.diff(self.offsets)[features]
        outputs, weights = (gather_runs(array, starts, lengths) for array in (self.outputs, self.weights))
        return replace(self, weights=weights, offsets=offsets_from(lengths), outputs=outputs)


@kernel
def _score_dense(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    step: float,
    scores: np.ndarray,
) -> None:
    count, last = uint64(scores.shape[1]), uint64(len(columns) - 1)
    for row in range(len(scores)):
        start, end = uint64(offsets[row]), uint64(offsets[row + 1])
        if count == 1:  # the sum stays in a register
            total = 0.0
            for at in range(start, end):
                prefetch(weights, columns[min(at + _LOOKAHEAD, last)])
                total += np.float64(values[at]) * weights[uint32(columns[at])]
            scores[row, 0] += step * total
            continue
        for at in range(offsets[row], offsets[row + 1], 4):  # four features at a time, for a quarter of the stores
            a, u = _entry(columns, values, weights, at, end, count, step)
            b, v = _entry(columns, values, weights, at + 1, end, count, step)
            c, w = _entry(columns, values, weights, at + 2, end, count, step)
            d, x = _entry(columns, values, weights, at + 3, end, count, step)
            for output in range(count):
                first_two = u * weights[a + output] + v * weights[b + output]
                scores[row, output] += first_two + (w * weights[c + output] + x * weights[d + output])


@inline
def _entry(
    columns: np.ndarray, values: np.ndarray, weights: np.ndarray, at: int, end: uint64, count: uint64, step: float
) -> tuple[uint64, float]:
    """Where an entry's weights start, and its value, which is zero past the end of the row."""
    prefetch(weights, uint32(columns[min(uint64(at) + _LOOKAHEAD, uint64(len(columns) - 1))]) * count)
    place = min(uint64(at), end - uint64(1))
    return uint32(columns[place]) * count, step * values[place] * (uint64(at) < end)


@kernel
def _score_sparse(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    table_offsets: np.ndarray,
    outputs: np.ndarray,
    weights: np.ndarray,
    base: np.ndarray,
    scores: np.ndarray,
) -> None:
    for row in range(len(scores)):
        total = 0.0
        for at in range(offsets[row], offsets[row + 1]):
            total += values[at]
        for output in range(len(base)):
            scores[row, output] += total * base[output]
        for at in range(offsets[row], offsets[row + 1]):
            column, value = uint64(columns[at]), np.float64(values[at])
            for entry in range(uint64(table_offsets[column]), uint64(table_offsets[column + uint64(1)])):
                scores[row, uint32(outputs[entry])] += value * weights[entry]
