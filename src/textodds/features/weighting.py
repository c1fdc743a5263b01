"""How often a text has an n-gram, to the value of that feature.

    counts   the count                       binary   1
    tfidf    (1 + log count) * (1 + log((1 + rows) / (1 + rows with the n-gram))), at unit length
    damped   1 + log count, over the length to the power 0.8
    scaled   1, over the length to the power 0.8

An n-gram that the model does not know still adds to the length. So a text that is mostly unknown scores near the
prior, and a held-out training row looks like a new text.
"""

from typing import Literal

import numpy as np
from numpy import uint32, uint64

from textodds.compiled import kernel
from textodds.matrix import Matrix

Weighting = Literal["counts", "binary", "tfidf", "damped", "scaled"]

_LOG_COUNTS = 1 + np.log(np.maximum(np.arange(4096, dtype=np.float32), 1))
# The value of each count, where the last stands for all above it; and the power of the squared length that divides it.
SCHEMES = {
    "counts": (np.empty(0, np.float32), 0.0),
    "binary": (np.ones(1, np.float32), 0.0),
    "tfidf": (_LOG_COUNTS, 0.5),
    "damped": (_LOG_COUNTS, 0.4),
    "scaled": (np.ones(1, np.float32), 0.4),
}


def inverse_frequencies(frequencies: np.ndarray, rows: int) -> np.ndarray:
    """Each feature's factor, after a first one for unknown features."""
    return (1 + np.log((1 + rows) / (1 + np.append(0, frequencies)))).astype(np.float32)


def weigh(
    offsets: np.ndarray,
    numbers: np.ndarray,
    counts: np.ndarray,
    weighting: Weighting,
    idf: np.ndarray,
    first: int,
    width: int,
    chance: float,
    known: np.ndarray,
) -> tuple[Matrix, np.ndarray]:
    """The matrix in which feature number f is column `first + f` and -1 is left out; and the factor on each row.

    Sets `known` for each row in which more than the share `chance` of the n-grams are known.
    """
    kept_offsets, scales = np.empty_like(offsets), np.empty(len(offsets) - 1, np.float32)
    columns, values = np.empty(len(numbers) + 1, np.int32), np.empty(len(numbers) + 1, np.float32)
    end = _weigh(
        offsets, numbers, counts, *SCHEMES[weighting], idf, first, chance, kept_offsets, columns, values, scales, known
    )
    return Matrix(kept_offsets, columns[:end], values[:end], width), scales


@kernel
def _weigh(
    offsets: np.ndarray,
    numbers: np.ndarray,
    counts: np.ndarray,
    by_count: np.ndarray,
    power: float,
    idf: np.ndarray,
    first: int,
    chance: float,
    kept_offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    scales: np.ndarray,
    known: np.ndarray,
) -> int:
    end = kept_offsets[0] = uint64(0)
    for row in range(len(scales)):
        start, squares = end, np.float32(0)
        for at in range(uint64(offsets[row]), uint64(offsets[row + 1])):
            count = counts[at] if len(by_count) != 1 else uint32(1)  # binary features may come without counts
            value = by_count[min(count, uint32(len(by_count) - 1))] if len(by_count) else np.float32(count)
            if len(idf):
                value *= idf[uint32(numbers[at] + 1)]
            squares += value * value
            columns[end], values[end] = first + numbers[at], value
            end += uint64(numbers[at] >= 0)
        known[row] |= end - start > chance * (offsets[row + 1] - offsets[row])
        scales[row] = 1
        if power and squares:
            scale = scales[row] = np.float32(squares**-power)
            for at in range(start, end):
                values[at] *= scale
        kept_offsets[row + 1] = end
    return int(end)
