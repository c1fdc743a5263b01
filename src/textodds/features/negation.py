"""Which tokens stand between a negator and the next punctuation."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from textodds.features.phrases import PhraseTable, covered, rows_of
from textodds.text import Tokens, Unit
from textodds.validation import require, require_strings

_AUXILIARIES = "ai are ca could did do does had has have is might must need sha should was were wo would"
_ENGLISH = ["not", "no", "never", "cannot", "n't", "n ' t"] + [
    auxiliary + ending for auxiliary in _AUXILIARIES.split() for ending in ("n't", "nt", "n ' t")
]
_CHINESE = ["不", "没", "沒", "没有", "沒有", "别", "別", "未", "无", "無"]
NEGATORS = _ENGLISH + _CHINESE
# Set phrases that hold a negator and negate nothing. Being longer, they win the match.
_HARMLESS = (
    "not only|no doubt|no wonder|不错|不錯|不过|不過|不仅|不僅|不但|不少|不管|不论|不愧|不断|不禁|不久|不然|"
    "不得不|差不多|了不起|对不起|忍不住|没想到|没错|没问题|特别|特別|分别|分別|区别|區別|级别|性别|个别|告别|"
    "差别|识别|类别|别人|別人|别的|别墅|别致|未来|未來|无论|無論|无线|無線|无比|无数|无疑|无限|无敌"
)
_PUNCTUATION = '.,;:!?…()[]{}"<>—–、。《》「」।،؛؟'


@dataclass(eq=False)
class Negation:
    """The lists are saved with a model, so that a later release's lists cannot change what it reads."""

    negators: list[str]
    harmless: list[str] = field(default_factory=lambda: _HARMLESS.split("|"))
    punctuation: str = _PUNCTUATION
    unit: Unit = "word"

    def check(self) -> None:
        require_strings([*self.negators, *self.harmless, self.punctuation])
        require(self.unit in ("word", "whitespace"))

    @cached_property
    def _table(self) -> tuple[PhraseTable, np.ndarray, np.ndarray]:
        table = PhraseTable([*self.negators, *self.harmless, *self.punctuation], self.unit)
        opens = np.isin(np.arange(table.size), table.entries[: len(self.negators)])
        return table, opens, np.isin(np.arange(table.size), table.entries[-len(self.punctuation) :])

    @cached_property
    def _negators(self) -> PhraseTable:
        return PhraseTable(self.negators, self.unit)

    def scope(self, tokens: Tokens) -> np.ndarray:
        """For each token, whether it is negated."""
        if not self._negators.may_occur(tokens):
            return np.zeros(len(tokens.hashes), bool)
        table, opens, closes = self._table
        matches = table.find(tokens).longest()
        events = matches.select(opens[matches.entries] | closes[matches.entries])
        text_ends = tokens.offsets[rows_of(tokens, events.firsts) + 1]
        reaches = np.minimum(np.append(events.firsts[1:], len(tokens.hashes)), text_ends)
        negators = opens[events.entries]
        return covered(len(tokens.hashes), events.ends[negators], reaches[negators])
