"""N-grams as 64-bit keys made from token hashes. The key formula is part of the model format."""

from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64

from textodds.compiled import inline, kernel
from textodds.text import Tokens

LONGEST_NGRAM = 8
STEP = uint64(0xF1357AEA2E62A9C5)  # an n-gram's key is the key of its first n - 1 tokens times this, plus the last hash


class Bags(NamedTuple):
    """Each text's distinct n-grams, and how often it has them. An origin is `8 * first token + n - 1`."""

    offsets: np.ndarray
    keys: np.ndarray
    counts: np.ndarray
    origins: np.ndarray

    def spans(self, tokens: Tokens, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where in the bytes these entries first occur."""
        first, further = np.divmod(self.origins[entries], LONGEST_NGRAM)
        return tokens.starts[first], tokens.ends[first + further]


def bag_ngrams(
    tokens: Tokens, shortest: int, longest: int, seed: uint64, pairs: bool = False, distinct: bool = True
) -> Bags:
    """The n-grams of each text. Without `distinct`, every occurrence is an entry. `seed` tells views apart.

    With `pairs`, only an n-gram's first and last tokens count, in either order.
    """
    count = len(tokens.hashes)
    room = count * (longest - shortest + 1) + 2
    offsets = np.empty(len(tokens.offsets), np.int64)
    keys, counts, origins = np.empty(room, uint64), np.empty(room, uint32), np.empty(room, uint32)
    seen = np.zeros(1 << _table_bits.py_func(count), uint32)  # type: ignore[attr-defined]
    scratch = np.empty(count, uint64)
    end = _bag(
        tokens.hashes,
        tokens.offsets,
        shortest,
        longest,
        seed,
        pairs,
        distinct,
        seen,
        scratch,
        offsets,
        keys,
        counts,
        origins,
    )
    return Bags(offsets, keys[1:end], counts[1:end], origins[1:end])


def whole_keys(tokens: Tokens, longest: int, seed: uint64) -> np.ndarray:
    """The key of each text that is one n-gram of at most this many tokens."""
    bags = bag_ngrams(tokens, 1, longest, seed)
    lengths = np.diff(tokens.offsets)
    return bags.keys[bags.offsets[1:][(lengths > 0) & (lengths <= longest)] - 1]


def fingerprints(tokens: Tokens) -> np.ndarray:
    """A hash of each text, which is the same for texts that differ only in case or spacing."""
    prints = np.empty(len(tokens.offsets) - 1, uint64)
    _fingerprint(tokens.hashes, tokens.offsets, prints)
    return prints


@kernel
def _fingerprint(hashes: np.ndarray, offsets: np.ndarray, prints: np.ndarray) -> None:
    for row in range(len(prints)):
        value = uint64(0)
        for at in range(uint64(offsets[row]), uint64(offsets[row + 1])):
            value = (value ^ (value >> uint64(29))) * STEP + hashes[at]
        prints[row] = value * STEP


@inline
def _table_bits(tokens: int) -> int:
    """A nearly empty table for a short text, where collisions cost most, and a tight one for a huge text."""
    bits = 8
    while 1 << bits < (16 * tokens if bits < 13 else tokens + tokens // 3):
        bits += 1
    return bits


@kernel
def _bag(
    hashes: np.ndarray,
    token_offsets: np.ndarray,
    shortest: int,
    longest: int,
    seed: uint64,
    pairs: bool,
    distinct: bool,
    seen: np.ndarray,
    grams: np.ndarray,
    offsets: np.ndarray,
    keys: np.ndarray,
    counts: np.ndarray,
    origins: np.ndarray,
) -> int:
    """Fill the last four arrays from entry 1, and return where the entries end.

    `seen` is a hash table of entry numbers. One from before the current run counts as free, so it is never cleared.
    """
    end = uint64(1)
    offsets[0] = keys[0] = 0
    for row in range(len(token_offsets) - 1):
        first_token, length = uint64(token_offsets[row]), token_offsets[row + 1] - token_offsets[row]
        bits = uint64(_table_bits(length))
        shift, mask = uint64(64) - bits, (uint64(1) << bits) - uint64(1)
        for at in range(length):
            grams[at] = seed
        for further in range(min(longest, length)):
            for at in range(length - further):
                first, last = hashes[first_token + uint64(at)], hashes[first_token + uint64(further + at)]
                before = seed + min(first, last) if pairs else grams[at]
                grams[at] = before * STEP + (max(first, last) if pairs else last)
            if further + 1 < shortest:
                continue
            run = end if distinct else uint64(2**32)
            origin = first_token * uint64(LONGEST_NGRAM) + uint64(further)
            for at in range(length - further):
                key = grams[at]
                slot = key >> shift
                entry = uint64(seen[slot])
                while (keys[entry] ^ key) * uint64(entry >= run):
                    slot = (slot + uint64(1)) & mask
                    entry = uint64(seen[slot])
                fresh = uint64(entry < run)
                entry += (end - entry) * fresh
                keys[end], counts[end], origins[end] = key, 0, origin + uint64(at * LONGEST_NGRAM)
                counts[entry] += 1
                seen[slot] = entry
                end += fresh
        offsets[row + 1] = end - uint64(1)
    return int(end)
