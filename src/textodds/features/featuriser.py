"""Rows to a matrix. Its columns are, in order: numbers, an encoder's embedding, lexicons, rules, and n-grams."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from textodds.features.analyser import Analyser, Analysis
from textodds.features.lexicon import Hits, Lexicon
from textodds.features.numeric import Numeric, gaussian_moments
from textodds.features.rules import Rules
from textodds.features.vocabulary import Vocabulary
from textodds.features.weighting import SCHEMES, Weighting, inverse_frequencies, weigh
from textodds.matrix import Matrix, offsets_from, overlay
from textodds.text import Texts
from textodds.validation import require, require_array

# A list or a rule is a better guess than one word, so it counts as this many words and is penalised less.
_LIST_BOOST = 3.0
_NO_IDF = np.empty(0, np.float32)


class Rows(NamedTuple):
    """A batch of input. A user's own sparse matrix stands in place of the texts."""

    size: int
    texts: Texts | None = None
    numbers: np.ndarray | None = None
    given: Matrix | None = None


class Counted(NamedTuple):
    """One view's n-grams in a batch, as feature numbers (-1 if unknown)."""

    offsets: np.ndarray
    numbers: np.ndarray
    counts: np.ndarray


@dataclass(eq=False)
class Featuriser:
    analyser: Analyser
    weighting: Weighting = "binary"
    keys: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    frequencies: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))  # rows that had each key
    rows: int = 0
    numeric: Numeric | None = None
    encoder: Any = None  # has `width`, `check()` and `embed(strings)`
    lexicon: Lexicon | None = None
    rules: Rules | None = None
    given_width: int = 0
    gaussian: bool = False  # whether continuous columns arrive as (1, z, z^2)
    presence_only: bool = False  # whether lists too are just present or absent

    def check(self) -> None:
        require(
            self.weighting in SCHEMES and self.rows >= 0 and type(self.given_width) is int and self.given_width >= 0
        )
        require_array(self.keys, np.uint64, (None,))
        require_array(self.frequencies, (np.int32, np.int64), self.keys.shape, below=2**62)
        for part in (self.analyser, self.numeric, self.encoder, self.lexicon, self.rules):
            if part:
                part.check()
        require(self.vocabulary.size == len(self.keys))

    @cached_property
    def continuous(self) -> int:
        """How many columns hold numbers or an embedding."""
        count = (len(self.numeric.names) if self.numeric else 0) + (self.encoder.width if self.encoder else 0)
        return 3 * count if self.gaussian else count

    @cached_property
    def list_names(self) -> list[str]:
        return [name for part in (self.lexicon, self.rules) if part for name in part.names]

    @cached_property
    def first_ngram(self) -> int:
        return self.continuous + len(self.list_names) + self.given_width

    @cached_property
    def width(self) -> int:
        return self.first_ngram + len(self.keys)

    @cached_property
    def reads_text(self) -> bool:
        return bool(self.analyser.views or self.list_names or self.encoder)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.keys)

    @cached_property
    def idf(self) -> np.ndarray:
        return inverse_frequencies(self.frequencies, self.rows) if self.weighting == "tfidf" else _NO_IDF

    @property
    def column_frequencies(self) -> np.ndarray:
        """How many training rows had each column, taking those before the n-grams to be in every row."""
        return np.append(np.full(self.first_ngram, self.rows), self.frequencies)

    def keeping(self, ngrams: np.ndarray) -> tuple["Featuriser", np.ndarray]:
        """With only these n-grams, in this order; and the columns that remain."""
        kept = replace(self, keys=self.keys[ngrams], frequencies=self.frequencies[ngrams])
        return kept, np.append(np.arange(self.first_ngram), self.first_ngram + ngrams)

    def emptied(self) -> "Featuriser":
        """The same way of reading rows, with no n-grams."""
        return replace(self.keeping(np.arange(0))[0], rows=0)

    def transform(self, rows: Rows) -> tuple[Matrix, np.ndarray]:
        """The matrix, and which rows have any evidence in it."""
        parts, known = self.parts(rows)
        return overlay(parts), known

    def parts(self, rows: Rows) -> tuple[list[Matrix], np.ndarray]:
        """As `transform`, with the matrix as one part for each view, and one for the other columns."""
        counted, hits = [], None
        if rows.texts is not None and self.reads_text:
            analysis = self.analyse(rows.texts)
            bags = self.analyser.bags(analysis)
            counted = [Counted(bag.offsets, self.vocabulary.find(bag.keys), bag.counts) for bag in bags]
            hits = self.list_hits(rows.texts, analysis)
        return self.assemble(rows, counted, hits)

    def analyse(self, texts: Texts) -> Analysis:
        return self.analyser.analyse(texts, spans=self.lexicon is not None)

    def list_hits(self, texts: Texts, analysis: Analysis, spans: bool = False) -> Hits | None:
        """What lexicons and rules find, by column of the matrix."""
        if not self.list_names:
            return None
        parts, first = [], self.continuous
        if self.lexicon:
            hits = self.lexicon.hits(texts, analysis)
            parts.append(hits._replace(columns=hits.columns + first))
            first += 2 * len(self.lexicon.categories)
        if self.rules:
            hits = self.rules.hits(texts, spans)
            parts.append(hits._replace(columns=hits.columns + first))
        return Hits(*map(np.concatenate, zip(*parts, strict=True)))

    def assemble(self, rows: Rows, counted: list[Counted], hits: Hits | None) -> tuple[list[Matrix], np.ndarray]:
        parts: list[Matrix] = []
        scales: Any = 1.0
        known = np.zeros(rows.size, bool)
        for view, found in zip(self.analyser.views, counted, strict=True):
            # Any string of letters has a few character n-grams in common with the training texts.
            chance = 1 / 3 if parts and not view.of_words else 0.0
            part, row_scales = weigh(*found, self.weighting, self.idf, self.first_ngram, self.width, chance, known)
            scales = scales if parts else row_scales
            parts.append(part)
        if self.first_ngram or not parts:
            parts.append(self._named_columns(rows, hits, scales))
            known |= np.diff(parts[-1].offsets) > 0
        return parts, known

    def _named_columns(self, rows: Rows, hits: Hits | None, scales: Any) -> Matrix:
        parts = [Matrix(np.zeros(rows.size + 1, np.int64), np.empty(0, np.int32), np.empty(0, np.float32), self.width)]
        if self.continuous:
            parts.append(Matrix.from_dense(self._continuous_values(rows)))
        if hits is not None:
            cells, places = np.unique(hits.rows * self.first_ngram + hits.columns, return_inverse=True)
            owners, columns = np.divmod(cells, self.first_ngram)
            values = (
                _LIST_BOOST * np.bincount(places, hits.values, len(cells)) * np.broadcast_to(scales, rows.size)[owners]
            )
            if self.weighting == "tfidf":
                values *= self.idf[0] / 2
            values = np.ones(len(cells)) if self.presence_only else values
            offsets = offsets_from(np.bincount(owners, minlength=rows.size))
            parts.append(Matrix(offsets, columns.astype(np.int32), values.astype(np.float32), self.width))
        if rows.given is not None:
            values = (rows.given.values != 0).astype(np.float32) if self.weighting == "binary" else rows.given.values
            parts.append(rows.given._replace(columns=rows.given.columns + np.int32(self.continuous), values=values))
        return overlay(parts)

    def _continuous_values(self, rows: Rows) -> np.ndarray:
        blocks = [self.numeric.standardise(np.asarray(rows.numbers))] if self.numeric else []
        if self.encoder and rows.texts is not None:
            blank = np.diff(rows.texts.offsets) == 0
            blocks.append(np.where(blank[:, None], np.nan, self.encoder.embed(rows.texts.to_arrow().to_pylist())))
        values = np.hstack(blocks)
        return gaussian_moments(values) if self.gaussian else np.nan_to_num(values).astype(np.float32)

    def occurrences(self, texts: Texts) -> tuple[Hits, np.ndarray]:
        """Every place where a known n-gram, listed term or rule occurs; and which are pairs of words apart.

        A feature's value is shared among its places in proportion to the values here.
        """
        analysis = self.analyser.analyse(texts, spans=True)
        listed = self.list_hits(texts, analysis, spans=True)
        parts: list[Any] = [] if listed is None else [(*listed, np.zeros(len(listed.rows), bool))]
        bags = self.analyser.bags(analysis, distinct=False)
        for view, tokens, bag in zip(self.analyser.views, analysis.views, bags, strict=True):
            numbers = self.vocabulary.find(bag.keys)
            known = np.flatnonzero(numbers >= 0)
            rows, ones = np.searchsorted(bag.offsets, known, "right") - 1, np.ones(len(known))
            parts.append(
                (
                    rows,
                    self.first_ngram + numbers[known],
                    ones,
                    *bag.spans(tokens, known),
                    ones * (view.kind == "pairs") > 0,
                )
            )
        *columns, apart = map(np.concatenate, zip(*parts or [[np.empty(0, np.intp)] * 6], strict=True))
        return Hits(*columns), apart.astype(bool)
