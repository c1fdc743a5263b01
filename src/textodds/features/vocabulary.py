"""An exact map from 64-bit keys to column numbers, in the order in which the keys were first seen."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy import uint64

from textodds.compiled import aligned_zeros, inline, kernel, prefetch

# A bucket is one cache line: five keys, their five numbers (each plus one, so that zero is free), and minus its load.
# A look-up compares all five at once, and moves on to the next bucket only from one that overflowed.
_SLOTS = 5
_NUMBERS, _LOAD = 10, 15  # places within the bucket's sixteen 32-bit words
_OVERFLOWED = -_SLOTS - 1
_KEYS_PER_BUCKET = 2
_LOOKAHEAD = 32


class Vocabulary:
    def __init__(self, keys: np.ndarray | None = None) -> None:
        self.size = 0
        self._keys = np.empty(0, uint64)
        self._allocate(0)
        if keys is not None:
            self.add(keys)

    def __reduce__(self) -> tuple[type, tuple[np.ndarray]]:
        return Vocabulary, (self.keys,)

    @property
    def keys(self) -> np.ndarray:
        return self._keys[: self.size]

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's number, or -1."""
        numbers = np.empty(len(keys), np.int32)
        _find_all(self._buckets, self._words, keys, numbers)
        return numbers

    def add(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each key's number, giving new keys the next ones; and where in `keys` each new one first stands."""
        if self.size + len(keys) > len(self._keys):
            known = self.keys
            self._allocate(max(self.size + len(keys), 4 * self.size if self.size < 2**20 else 2 * self.size))
            self.add(known)
        numbers, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64)
        added = _add_all(self._buckets, self._words, keys, self.size, numbers, firsts)
        self._keys[self.size : self.size + added] = keys[firsts[:added]]
        self.size += added
        return numbers, firsts[:added]

    def _allocate(self, capacity: int) -> None:
        self.size = 0
        self._keys = np.empty(capacity, uint64)
        self._buckets = aligned_zeros(capacity // _KEYS_PER_BUCKET + 64, 8, uint64)
        self._words = self._buckets.view(np.int32)


@inline
def _home(buckets: np.ndarray, key: uint64) -> uint64:
    return ((key >> uint64(32)) * uint64(len(buckets))) >> uint64(32)


@intrinsic
def _slot_of(_context: Any, buckets: Any, bucket: Any, key: Any) -> Any:
    """The first slot that holds the key, or `_SLOTS`, by one vector comparison."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        line = ir.VectorType(ir.IntType(64), 8)
        lines = builder.bitcast(context.make_array(buckets)(context, builder, arguments[0]).data, line.as_pointer())
        single = builder.insert_element(line(ir.Undefined), arguments[2], ir.IntType(32)(0))
        sought = builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), 8)(None))
        equal = builder.icmp_unsigned("==", builder.load(builder.gep(lines, [arguments[1]]), align=64), sought)
        bits = builder.zext(builder.bitcast(equal, ir.IntType(8)), ir.IntType(64))
        return builder.cttz(builder.or_(bits, bits.type(1 << _SLOTS)), ir.IntType(1)(1))

    return types.uint64(buckets, types.uint64, types.uint64), generate


@inline
def _next(buckets: np.ndarray, bucket: uint64) -> uint64:
    return bucket + uint64(1) if bucket + uint64(1) < uint64(len(buckets)) else uint64(0)


@inline
def _probe(buckets: np.ndarray, words: np.ndarray, key: uint64) -> tuple[int, uint64]:
    """The key's number or -1, and the last bucket that was looked in."""
    bucket = _home(buckets, key)
    while True:
        # For a key that is not here, this reads the load, which is negative so that it is never taken for a number.
        found = words[bucket, uint64(_NUMBERS) + _slot_of(buckets, bucket, key)]
        if found != _OVERFLOWED:
            return max(found, 0) - 1, bucket
        bucket = _next(buckets, bucket)


@kernel
def _find_all(buckets: np.ndarray, words: np.ndarray, keys: np.ndarray, numbers: np.ndarray) -> None:
    for at in range(len(keys)):
        if at + _LOOKAHEAD < len(keys):
            prefetch(buckets, _home(buckets, keys[uint64(at + _LOOKAHEAD)]))
        numbers[at] = _probe(buckets, words, keys[at])[0]


@kernel
def _add_all(
    buckets: np.ndarray, words: np.ndarray, keys: np.ndarray, size: int, numbers: np.ndarray, firsts: np.ndarray
) -> int:
    added = 0
    for at in range(len(keys)):
        if at + _LOOKAHEAD < len(keys):
            prefetch(buckets, _home(buckets, keys[uint64(at + _LOOKAHEAD)]))
        number, bucket = _probe(buckets, words, keys[at])
        if number < 0:
            number = size + added
            while words[bucket, _LOAD] <= -_SLOTS:
                words[bucket, _LOAD] = _OVERFLOWED
                bucket = _next(buckets, bucket)
            slot = -words[bucket, _LOAD]
            buckets[bucket, slot] = keys[at]
            words[bucket, _NUMBERS + slot] = number + 1
            words[bucket, _LOAD] = -slot - 1
            firsts[added] = at
            added += 1
        numbers[at] = number
    return added
