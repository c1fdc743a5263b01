"""Finding listed words and phrases in tokens. Stop words, negators, lexicons and rules all match through here."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textodds.compiled import kernel
from textodds.features.ngrams import STEP
from textodds.features.vocabulary import Vocabulary
from textodds.text import Texts, Tokens, Unit, tokenise


class Matches(NamedTuple):
    """Entry `entries[i]` covers the tokens `firsts[i]:ends[i]`."""

    firsts: np.ndarray
    ends: np.ndarray
    entries: np.ndarray

    def select(self, chosen: np.ndarray) -> "Matches":
        return Matches(*(column[chosen] for column in self))

    def longest(self) -> "Matches":
        """Reading left to right, the longest match at each place, and none that overlaps it. The earlier wins a tie."""
        ordered = self.select(np.lexsort((-self.ends, self.firsts)))
        chosen = np.zeros(len(ordered.firsts), np.bool_)
        _choose_apart(ordered.firsts, ordered.ends, chosen)
        return ordered.select(chosen)


def join_matches(parts: Sequence[Matches]) -> Matches:
    return Matches(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))


def rows_of(tokens: Tokens, places: np.ndarray) -> np.ndarray:
    return np.searchsorted(tokens.offsets, places, "right") - 1


def covered(count: int, firsts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Which of `count` tokens lie in one of these runs, which must not overlap."""
    edges = np.column_stack([firsts, ends]).ravel()
    return np.repeat(np.arange(len(edges) + 1) % 2 == 1, np.diff(edges, prepend=0, append=count))


class PhraseTable:
    """A trie of token hashes. Phrase i has `entries[i]` (-1 if it has no token). Phrases that fold alike share one."""

    def __init__(self, phrases: Sequence[str], unit: Unit = "word") -> None:
        tokens = tokenise(Texts.of(phrases), unit, spans=False)
        padding = int(unit == "character")
        firsts, lengths = tokens.offsets[:-1] + padding, np.diff(tokens.offsets) - 2 * padding
        self._prefixes = Vocabulary()
        self.entries = np.full(len(phrases), -1)
        keys = np.zeros(len(phrases), np.uint64)
        continued = [np.empty(0, np.int32)]
        for position in range(lengths.max(initial=0)):
            longer = np.flatnonzero(lengths > position)
            continued.append(self.entries[longer] if position else continued[0])
            keys[longer] = keys[longer] * STEP + tokens.hashes[firsts[longer] + position]
            self.entries[longer] = self._prefixes.add(keys[longer])[0]
        self.size = self._prefixes.size
        self._is_phrase = np.isin(np.arange(self.size), self.entries)
        self._continues = np.isin(np.arange(self.size), np.concatenate(continued))

    def may_occur(self, tokens: Tokens) -> bool:
        """Whether any token opens a phrase. For one short text, that is much quicker to learn than where."""
        return bool(np.count_nonzero(self._prefixes.find(tokens.hashes) + 1))

    def find(self, tokens: Tokens) -> Matches:
        """Every occurrence of every phrase, overlapping ones too."""
        entries = self._prefixes.find(tokens.hashes)
        firsts = np.flatnonzero(entries >= 0)
        keys, entries = tokens.hashes[firsts], entries[firsts]
        limits = tokens.offsets[rows_of(tokens, firsts) + 1]
        found, length = [], 1
        while True:
            whole = (entries >= 0) & self._is_phrase[entries]
            found.append(Matches(firsts[whole], firsts[whole] + length, entries[whole]))
            going = (entries >= 0) & self._continues[entries] & (firsts + length < limits)
            if not going.any():
                return join_matches(found)
            firsts, limits = firsts[going], limits[going]
            keys = keys[going] * STEP + tokens.hashes[firsts + length]
            entries = self._prefixes.find(keys)
            length += 1


@kernel
def _choose_apart(firsts: np.ndarray, ends: np.ndarray, chosen: np.ndarray) -> None:
    reached = 0
    for match in range(len(firsts)):
        if firsts[match] >= reached:
            chosen[match] = True
            reached = ends[match]
