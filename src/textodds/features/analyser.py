"""Texts to tokens, once for each view: whatever happens to a text before its n-grams are looked up."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from textodds.features.negation import Negation
from textodds.features.ngrams import LONGEST_NGRAM, STEP, Bags, bag_ngrams
from textodds.features.phrases import PhraseTable, covered
from textodds.matrix import owners
from textodds.text import Texts, Tokens, Unit, tokenise
from textodds.validation import require, require_strings

_OPENING = np.arange(3)
_NEGATED = np.uint64(0x8CB92BA72F3D8DD7)


@dataclass(frozen=True)
class View:
    """One way to cut a text into features."""

    unit: Unit
    shortest: int
    longest: int
    kind: Literal["ngrams", "negated", "opening", "pairs"] = "ngrams"

    @property
    def of_words(self) -> bool:
        return self.unit in ("word", "whitespace")

    @cached_property
    def seed(self) -> np.uint64:
        """Keeps the keys of different views apart."""
        number = 2 * ("ngrams", "negated", "opening", "pairs").index(self.kind) + self.of_words + 1
        return np.uint64(number * 0xA24BAED4963EE407 % 2**64)

    def __str__(self) -> str:
        sizes = f"{self.shortest}-{self.longest}" if self.longest > self.shortest else self.longest
        others = {"negated": "negated words", "opening": "opening words", "pairs": "pairs of nearby words"}
        return others.get(self.kind, f"{'word' if self.of_words else 'character'} {sizes} grams")


class Analysis(NamedTuple):
    words: Tokens  # as they stand in the text
    negated: np.ndarray | None  # for each of the words
    views: list[Tokens]


@dataclass(eq=False)
class Analyser:
    views: list[View]
    negation: Negation | None = None
    marks_negation: bool = False  # whether a negated word is a feature of its own in the n-grams
    stop_words: list[str] = field(default_factory=list)
    fields: bool = False  # whether a text opens with `Name: value` lines, whose words are kept apart by name

    def check(self) -> None:
        for view in self.views:
            require(view.unit in ("word", "whitespace", "character", "letter") and view.seed)
            require(type(view.shortest) is type(view.longest) is int)
            require(1 <= view.shortest <= view.longest <= LONGEST_NGRAM)
            require(view.of_words or view.kind == "ngrams")
        require(self.negation or not (self.marks_negation or any(view.kind == "negated" for view in self.views)))
        require_strings(self.stop_words)
        if self.negation:
            self.negation.check()

    @cached_property
    def unit(self) -> Unit:
        return next((view.unit for view in self.views if view.of_words), "word")

    @cached_property
    def _letters_only(self) -> bool:
        return any(view.unit == "letter" for view in self.views)

    @cached_property
    def _stop_table(self) -> PhraseTable:
        return PhraseTable(self.stop_words, self.unit)

    def words(self, texts: Texts, spans: bool = False) -> Tokens:
        return tokenise(texts, self.unit, spans, self._letters_only)

    def analyse(self, texts: Texts, spans: bool = False) -> Analysis:
        words = marked = self.words(texts, spans or self.fields or bool(self.stop_words))
        negated = self.negation.scope(words) if self.negation else None
        if self.marks_negation and negated is not None:
            marked = marked._replace(hashes=marked.hashes + negated * _NEGATED)
        if self.fields:
            marked = marked._replace(hashes=marked.hashes + _field_names(texts, words) * STEP * _NEGATED)
        in_scope = negated
        if self.stop_words:
            found = self._stop_table.find(words).longest()
            kept = ~covered(len(words.hashes), found.firsts, found.ends)
            marked, in_scope = marked.select(kept), None if negated is None else negated[kept]
            texts = _blanked(texts, words.starts[found.firsts], words.ends[found.ends - 1])

        def tokens_of(view: View) -> Tokens:
            if not view.of_words:
                return tokenise(texts, view.unit, spans)
            if view.kind == "negated":
                return marked.select(np.asarray(in_scope))
            if view.kind == "opening":
                places = marked.offsets[:-1, None] + _OPENING
                return marked.take(places[places < marked.offsets[1:, None]])
            return marked

        return Analysis(words, negated, [tokens_of(view) for view in self.views])

    def bags(self, analysis: Analysis, distinct: bool = True) -> list[Bags]:
        return [
            bag_ngrams(tokens, view.shortest, view.longest, view.seed, view.kind == "pairs", distinct)
            for view, tokens in zip(self.views, analysis.views, strict=True)
        ]


def _blanked(texts: Texts, starts: np.ndarray, ends: np.ndarray) -> Texts:
    data = np.where(covered(len(texts.data), starts, ends), np.uint8(ord(" ")), texts.data)
    data.flags.writeable = False
    return Texts(data, texts.offsets)


def _field_names(texts: Texts, words: Tokens) -> np.ndarray:
    """For each word before a text's first blank line, the hash of the word that opens its line; for the rest, zero."""
    breaks = np.flatnonzero(texts.data == ord("\n"))
    blanks = np.append(breaks[:-1][np.diff(breaks) == 1], len(texts.data))
    head_ends = blanks[np.searchsorted(blanks, texts.offsets[:-1])]
    head_ends = np.where(head_ends < texts.offsets[1:], head_ends, texts.offsets[:-1])
    places = np.flatnonzero(words.starts < head_ends[owners(words.offsets)])
    line_starts = np.union1d(texts.offsets, breaks + 1)
    own_line = line_starts[np.searchsorted(line_starts, words.starts[places], "right") - 1]
    names = np.zeros(len(words.hashes), np.uint64)
    names[places] = words.hashes[np.searchsorted(words.starts, own_line)]
    return names
