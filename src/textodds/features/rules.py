"""Hand-written rules. Words and phrases match whole tokens; patterns run on RE2, in time linear in the text."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from textodds.errors import InputError
from textodds.features.lexicon import Hits
from textodds.features.phrases import PhraseTable, rows_of
from textodds.text import Texts, tokenise
from textodds.validation import require, require_strings


@dataclass(eq=False)
class Rule:
    name: str
    label: Any = None
    phrases: list[str] = field(default_factory=list)
    patterns: list[str] = field(default_factory=list)

    @cached_property
    def table(self) -> PhraseTable:
        return PhraseTable(self.phrases)


@dataclass(eq=False)
class Rules:
    rules: list[Rule]

    def check(self) -> None:
        require(self.rules)
        for rule in self.rules:
            require_strings([rule.name, *rule.phrases, *rule.patterns])
        self.hits(Texts.of([""]))

    @property
    def names(self) -> list[str]:
        return [f"rule {rule.name}" for rule in self.rules]

    def hits(self, texts: Texts, spans: bool = False) -> Hits:
        """One hit for each rule that a text meets. Without `spans`, a pattern's hit covers nothing."""
        words = tokenise(texts)
        parts = []
        for column, rule in enumerate(self.rules):
            firsts, ends, _ = rule.table.find(words)
            found = [(rows_of(words, firsts), words.starts[firsts], words.ends[ends - 1])]
            found += [_search(texts, pattern, rule.name, spans) for pattern in rule.patterns]
            rows, starts, ends = map(np.concatenate, zip(*found, strict=True))
            rows, once = np.unique(rows, return_index=True)
            parts.append((rows, np.full(len(rows), column), np.ones(len(rows), np.float32), starts[once], ends[once]))
        return Hits(*map(np.concatenate, zip(*parts, strict=True)))

    def fired(self, texts: Texts) -> np.ndarray:
        """A (rows, rules) mask."""
        hits, fired = self.hits(texts), np.zeros((texts.rows, len(self.rules)), bool)
        fired[hits.rows, hits.columns] = True
        return fired


def _search(texts: Texts, pattern: str, name: str, spans: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    import pyarrow.compute as pc

    strings = texts.to_arrow()
    try:
        met = pc.match_substring_regex(strings, pattern, ignore_case=True)
    except pa.ArrowInvalid as error:
        raise InputError(f'Rule "{name}" has a pattern that RE2 cannot run ({error}). It has no look-around.') from None
    rows = np.flatnonzero(np.from_dlpack(met.cast(pa.uint8())))
    starts = ends = texts.offsets[rows]
    if spans and len(rows):
        strings = strings.filter(met)
        rest = pc.replace_substring_regex(strings, f"(?i){pattern}", "", max_replacements=1)
        starts = starts + np.from_dlpack(pc.find_substring_regex(strings, pattern, ignore_case=True))
        ends = starts + np.from_dlpack(pc.binary_length(strings)) - np.from_dlpack(pc.binary_length(rest))
    return rows, starts, ends
