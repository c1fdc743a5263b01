"""How much of a text is in each of some word lists. Each list has two features: its plain hits and its negated ones."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from textodds.features.analyser import Analysis
from textodds.features.phrases import Matches, PhraseTable, join_matches, rows_of
from textodds.matrix import gather_runs, offsets_from
from textodds.text import Texts, Tokens, Unit, tokenise
from textodds.validation import require, require_array, require_offsets, require_strings


class Hits(NamedTuple):
    """Features found in a batch, each with its row and the bytes that it covers."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    starts: np.ndarray
    ends: np.ndarray


@dataclass(eq=False)
class Lexicon:
    """Term t is in the categories `members[offsets[t]:offsets[t + 1]]`, with those `strengths`.

    A term that ends in `*` matches any word that starts with the rest.
    """

    categories: list[str]
    terms: list[str]
    offsets: np.ndarray
    members: np.ndarray
    strengths: np.ndarray
    unit: Unit = "word"

    def check(self) -> None:
        require_strings([*self.categories, *self.terms])
        require(self.unit in ("word", "whitespace"))
        require_array(self.members, np.int32, (None,), below=len(self.categories))
        require_array(self.strengths, np.float32, self.members.shape)
        require_offsets(self.offsets, len(self.terms), len(self.members))

    @classmethod
    def of(cls, lists: dict[str, dict[str, float]], unit: Unit) -> "Lexicon":
        """From each category's terms and their strengths, which are scaled to a mean of 1."""
        spellings = list({term: None for terms in lists.values() for term in terms})
        first_spelling: dict[tuple[int, bool], str] = {}
        entries = PhraseTable(spellings, unit).entries.tolist()
        same = {t: first_spelling.setdefault((e, _is_prefix(t)), t) for t, e in zip(spellings, entries, strict=True)}
        by_term: dict[str, dict[int, float]] = {}
        for category, terms in enumerate(lists.values()):
            mean = sum(terms.values()) / len(terms)
            for term, strength in terms.items():
                by_term.setdefault(same[term], {})[category] = strength / mean
        offsets = offsets_from(np.array([len(found) for found in by_term.values()]))
        members = np.array([category for found in by_term.values() for category in found], np.int32)
        strengths = np.array([strength for found in by_term.values() for strength in found.values()], np.float32)
        return cls(list(lists), list(by_term), offsets, members, strengths, unit)

    @property
    def names(self) -> list[str]:
        return [f"{mark}{category} words" for category in self.categories for mark in ("", "negated ")]

    @cached_property
    def _tables(self) -> list[tuple[PhraseTable, np.ndarray]]:
        """The table of whole terms and that of prefixes, each with its entries' terms."""
        tables = []
        for prefixes in (False, True):
            numbers = np.array([at for at, term in enumerate(self.terms) if _is_prefix(term) == prefixes], np.intp)
            phrases = [self.terms[at][:-1] if prefixes else self.terms[at] for at in numbers]
            table = PhraseTable(phrases, "character" if prefixes else self.unit)
            terms = np.zeros(table.size + 1, np.intp)
            terms[table.entries] = numbers
            tables.append((table, terms))
        return tables

    def hits(self, texts: Texts, analysis: Analysis) -> Hits:
        words = analysis.words
        (whole, whole_terms), (prefixes, prefix_terms) = self._tables
        found = whole.find(words)
        parts = [found._replace(entries=whole_terms[found.entries])]
        if prefixes.size:
            found = _prefix_matches(prefixes, texts, words)
            parts.append(found._replace(entries=prefix_terms[found.entries]))
        firsts, ends, terms = join_matches(parts).longest()

        def each(array: Any) -> np.ndarray:
            return np.repeat(array, lengths)

        lengths = self.offsets[terms + 1] - self.offsets[terms]
        members, strengths = (gather_runs(a, self.offsets[terms], lengths) for a in (self.members, self.strengths))
        negated = 0 if analysis.negated is None else each(analysis.negated[firsts])
        rows = each(rows_of(words, firsts))
        return Hits(rows, 2 * members + negated, strengths, each(words.starts[firsts]), each(words.ends[ends - 1]))


def _is_prefix(term: str) -> bool:
    return term.endswith("*") and term[-2:-1].isalnum()  # and not an emoticon such as :*


def _prefix_matches(table: PhraseTable, texts: Texts, words: Tokens) -> Matches:
    """The words that start with a prefix, longest prefix first."""
    characters = tokenise(texts, "character")
    found = table.find(characters)
    starts, ends = characters.starts[found.firsts], characters.ends[found.ends - 1]
    firsts = np.searchsorted(words.starts, starts)
    chosen = np.flatnonzero(np.append(words.starts, -1)[firsts] == starts)[::-1]
    return Matches(firsts, np.searchsorted(words.ends, ends) + 1, found.entries).select(chosen)
