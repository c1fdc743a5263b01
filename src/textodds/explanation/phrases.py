"""From the weights of features to those of the words that they cover, and from words to phrases."""

import numpy as np

from textodds.explanation.result import Evidence
from textodds.features.analyser import Analyser
from textodds.features.lexicon import Hits
from textodds.text import Texts

_LONGEST_PHRASE = 4
_JOINING_SHARE = 0.3  # a neighbour joins a phrase if it has this much of the strongest word's weight


class Words:
    """The tokens of one text that the model reads."""

    def __init__(self, analyser: Analyser, text: str, encoded: Texts) -> None:
        analysis = analyser.analyse(encoded, spans=True)
        by_view = zip(analyser.views, analysis.views, strict=True)
        without_stop_words = [tokens for view, tokens in by_view if view.of_words and view.kind == "ngrams"]
        self._text, self._tokens = text, next((t for t in without_stop_words if len(t.hashes)), analysis.words)
        self._starts, self._ends = (encoded.characters_before(places).tolist() for places in self._tokens[2:])

    def __len__(self) -> int:
        return len(self._starts)

    def spread(self, hits: Hits, apart: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each word's share of the hits that touch it. A hit on the gap between words goes to the word after."""
        firsts = np.minimum(np.searchsorted(self._tokens.ends, hits.starts, "right"), len(self) - 1)
        lasts = np.maximum(np.searchsorted(self._tokens.starts, hits.ends) - 1, firsts)
        counts = np.where(apart, 2, lasts - firsts + 1)
        owner = np.repeat(np.arange(len(counts)), counts)
        steps = np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
        words = firsts[owner] + steps * np.where(apart, lasts - firsts, 1)[owner]
        return np.bincount(words, (weights / counts)[owner], len(self))

    def phrases(self, weights: np.ndarray) -> list[Evidence]:
        """From the strongest word down, each takes in the neighbours that push the same way about as hard."""
        free, phrases = [*weights.tolist(), 0.0], []  # the last stands for what lies beyond either end
        for first in np.argsort(-np.abs(weights), kind="stable").tolist():
            if not (seed := free[first]):
                continue
            last = first
            while last - first + 1 < _LONGEST_PHRASE:
                left = free[first - 1] / seed * self._joins(first - 1)
                right = free[last + 1] / seed * self._joins(last)
                if max(left, right) < _JOINING_SHARE:
                    break
                first, last = (first - 1, last) if left > right else (first, last + 1)
            start, end = self._starts[first], self._ends[last]
            phrases.append(Evidence(self._text[start:end], start, end, sum(free[first : last + 1])))
            free[first : last + 1] = [0.0] * (last + 1 - first)
        return phrases

    def _joins(self, word: int) -> bool:
        """Whether a word and the next may share a phrase, which crosses no punctuation, line or stop word."""
        if not 0 <= word < len(self) - 1:
            return False
        text, starts, ends = self._text, self._starts, self._ends
        one, other = (text[starts[at]].isalnum() or text[starts[at] : ends[at]] == "-" for at in (word, word + 1))
        return one == other and not text[ends[word] : starts[word + 1]].strip(" \u00a0\u3000")
