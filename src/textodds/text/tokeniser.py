"""UTF-8 bytes to (hash, start, end), folding case and accents' forms as it goes, so that spans fit the original."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from numpy import uint64

from textodds.compiled import inline, kernel
from textodds.text.characters import Kind, character_tables, letter_tables
from textodds.text.texts import Texts

Unit = Literal["word", "whitespace", "character", "letter"]

_SPACE, _LETTER, _APOSTROPHE, _MARK = (uint64(k) for k in (Kind.SPACE, Kind.LETTER, Kind.APOSTROPHE, Kind.MARK))
_ONE = uint64(1)
_NO_PLACES = np.empty(0, np.int64)


class Tokens(NamedTuple):
    """Text `i` has the tokens `offsets[i]:offsets[i + 1]`. Starts and ends are places in the batch's bytes."""

    hashes: np.ndarray
    offsets: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    def select(self, chosen: np.ndarray) -> "Tokens":
        """The tokens that a mask chooses."""
        return self.take(chosen.nonzero()[0])

    def take(self, places: np.ndarray) -> "Tokens":
        spans = (self.starts[places], self.ends[places]) if len(self.starts) else (self.starts, self.ends)
        return Tokens(self.hashes[places], places.searchsorted(self.offsets), *spans)


def _grammar(continues: Callable[[Kind, Kind], bool], spaces_are_tokens: bool = False) -> tuple[uint64, uint64]:
    """Two 8 x 8 bit tables by (kind, kind before): does the character join a token, and does it close one?"""
    joins = closes = 0
    for kind in Kind:
        for before in Kind:
            bit = 1 << (8 * kind + before)
            if kind == Kind.MARK or kind == before == Kind.SPACE or continues(before, kind):
                joins |= bit
            elif before != Kind.SPACE or spaces_are_tokens:
                closes |= bit
    return uint64(joins), uint64(closes)


_GRAMMARS = {
    "word": _grammar(lambda *pair: set(pair) <= {Kind.LETTER, Kind.DIGIT}),
    "whitespace": _grammar(lambda *pair: Kind.SPACE not in pair),
    "character": _grammar(lambda *_: False, spaces_are_tokens=True),
}
_GRAMMARS["letter"] = _GRAMMARS["character"]


def tokenise(texts: Texts, unit: Unit = "word", spans: bool = True, letters_only: bool = False) -> Tokens:
    """Split texts into tokens. Without `spans`, starts and ends are empty.

    - `word`: a run of letters and digits, with any apostrophe inside it, is a token. So is each punctuation mark, each
      emoji, and each character of a script written without spaces.
    - `whitespace`: whatever stands between spaces.
    - `character`: each character with its accents. A run of spaces is one token, and so is each end of the text.
    - `letter`: as `character`, where digits, punctuation and symbols are spaces. `letters_only` does that for any unit.
    """
    room = len(texts.data) + 2 * texts.rows + 1
    hashes = np.empty(room, uint64)
    places = np.empty((2, room if spans else 1), np.int64)
    offsets = np.empty(texts.rows + 1, np.int64)
    tables = letter_tables() if letters_only or unit == "letter" else character_tables()
    count = _scan(*texts, *tables, *_GRAMMARS[unit], unit in ("character", "letter"), hashes, offsets, places)
    if not spans:
        return Tokens(hashes[:count], offsets, _NO_PLACES, _NO_PLACES)
    return Tokens(hashes[:count], offsets, places[0, :count], places[1, :count])


@inline
def _decode(data: np.ndarray, at: uint64, end: uint64) -> tuple[uint64, uint64]:
    """The code point at a place, and the place after it. Broken UTF-8 never leads past `end` or the tables."""
    code = uint64(data[at])
    at += _ONE
    if code >= 0x80:
        following = _ONE + uint64(code >= 0xE0) + uint64(code >= 0xF0)
        code &= uint64(0x3F) >> following
        while following and at < end:
            code = (code << uint64(6)) | uint64(data[at] & 0x3F)
            at += _ONE
            following -= _ONE
        if code > 0x10FFFF:
            code = uint64(0xFFFD)
    return code, at


@kernel
def _scan(
    data: np.ndarray,
    text_offsets: np.ndarray,
    kinds: np.ndarray,
    maps: np.ndarray,
    joins: uint64,
    closes: uint64,
    padded: bool,
    hashes: np.ndarray,
    offsets: np.ndarray,
    places: np.ndarray,
) -> int:
    """Fill `hashes`, `offsets` and `places`, and return the number of tokens.

    Where a word ends is unpredictable, so the loop does not branch on it: every character overwrites the open token's
    entry, and `count` moves on when the token closes.
    """
    spans = places.shape[1] > 1
    space = maps[32, 1]
    count = offsets[0] = uint64(0)
    for row in range(len(text_offsets) - 1):
        at, end = uint64(text_offsets[row]), uint64(text_offsets[row + 1])
        before, start, value = _SPACE, at, space
        hashes[count] = space
        if spans:
            places[0, count] = places[1, count] = at
        while at < end:
            code, after = _decode(data, at, end)
            kind = uint64(kinds[code])
            if kind == _APOSTROPHE and before == _LETTER and after < end:
                kind = _LETTER if kinds[_decode(data, after, end)[0]] == _LETTER else kind
            pair = kind * uint64(8) + before
            joined = uint64(0) - ((joins >> pair) & _ONE)
            count += (closes >> pair) & _ONE
            value = value * (maps[code, 0] & joined) + maps[code, 1]
            hashes[count] = value
            if spans:
                start = (start & joined) | (at & ~joined)
                places[0, count], places[1, count] = start, after
            before = before if kind == _MARK else kind
            at = after
        if before != _SPACE:
            count += _ONE
            hashes[count] = space
            if spans:
                places[0, count] = places[1, count] = end
        if padded and count > uint64(offsets[row]):
            count += _ONE
        offsets[row + 1] = count
    return int(count)
