"""What each Unicode character is, and what it does to the hash of the token that it is in.

A character maps the hash `h` to `h * multiplier + addend`. Such maps compose, so one table entry stands for a whole
folded form: `ß` acts as `ss`, and `É` as `e` followed by an acute accent. An accent has the multiplier 1, which makes
the order of accents on one letter irrelevant, and an invisible character does nothing at all.

The table and the constants here are part of the model format.
"""

from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np

_MULTIPLIER = np.uint64(0xD1342543DE82EF95)
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


class Kind(IntEnum):
    SPACE = 0
    LETTER = 1
    DIGIT = 2
    UNSPACED = 3  # a letter of a script that is written without spaces
    SYMBOL = 4  # punctuation and emoji too
    APOSTROPHE = 5
    MARK = 6  # stays with the character before it


def unspaced_share(text: str) -> float:
    """How many of a text's letters are of scripts that are written without spaces."""
    kinds = character_tables()[0][np.frombuffer(text.encode("utf-32-le"), np.uint32)]
    unspaced, spaced = (int((kinds == kind).sum()) for kind in (Kind.UNSPACED, Kind.LETTER))
    return unspaced / max(unspaced + spaced, 1)


@cache
def letter_tables() -> tuple[np.ndarray, np.ndarray]:
    """The tables in which digits, punctuation and symbols are spaces."""
    kinds, maps = (table.copy() for table in character_tables())
    others = np.flatnonzero((kinds == Kind.DIGIT) | (kinds == Kind.SYMBOL) | (kinds == Kind.APOSTROPHE))
    kinds[others], maps[others] = Kind.SPACE, maps[ord(" ")]
    return kinds, maps


@cache
def character_tables() -> tuple[np.ndarray, np.ndarray]:
    """Each code point's `Kind`, and its (multiplier, addend)."""
    with np.load(Path(__file__).with_name("unicode.npz")) as stored:
        kinds, marks, changed, lengths, parts = (stored[n] for n in ("kinds", "marks", "changed", "lengths", "parts"))
    maps = np.empty((len(kinds), 2), np.uint64)
    multipliers, addends = maps.T
    multipliers[:] = _MULTIPLIER
    np.multiply(np.arange(len(kinds), dtype=np.uint64), _SPREAD, out=addends)
    multipliers[ord(" ")] = 0  # a run of spaces hashes as one
    multipliers[marks] = 1
    # Accents are summed with their letter, so their addends must not be linear in the code point.
    addends[marks] = (addends[marks] ^ (addends[marks] >> np.uint64(29))) * _MULTIPLIER

    folded = np.tile(np.array([1, 0], np.uint64), (len(changed), 1))
    firsts = np.cumsum(lengths) - lengths
    for position in range(lengths.max()):
        longer = np.flatnonzero(lengths > position)
        part = parts[firsts[longer] + position]
        folded[longer] *= multipliers[part, None]
        folded[longer, 1] += addends[part]
    maps[changed] = folded
    return kinds, maps
