"""Spotting aspects in raw reviews, and adding up what is said of each."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from textodds.aspect.mentions import MAX_ASPECT_CHARACTERS, Mention
from textodds.aspect.parsing import in_characters
from textodds.decision.policy import Decisions
from textodds.errors import InputError
from textodds.features.phrases import PhraseTable, rows_of
from textodds.readers.lexicons import read_word_list
from textodds.text import Texts, tokenise

# "Time" and "use" are aspects now and then. Seeking them would mostly find words that are not.
_LEAST_SHARE = 0.4
_SIGNS = {"positive": 1, "pos": 1, "negative": -1, "neg": -1}


class Found(NamedTuple):
    review: int
    aspect: str
    mention: Mention


class Opinion(NamedTuple):
    """What `reviews[review][start:end]` is said to be. `label` is None where the model abstains."""

    review: int
    aspect: str
    start: int
    end: int
    label: Any
    probability: float


class AspectSummary(NamedTuple):
    aspect: str
    mentions: int
    reviews: int
    counts: dict[Any, int]  # by label
    net: float | None  # the share of positive answers less that of negative ones, where labels have those names


class Finder:
    """Finds whole words in any case, and their English plurals. Of two terms that overlap, the longer wins."""

    def __init__(self, aspects: Mapping[str, Sequence[str]]) -> None:
        pairs = [(name, term) for name, terms in aspects.items() for term in terms]
        pairs += [(name, _plural(term)) for name, term in pairs]
        self._table = PhraseTable([term for _, term in pairs])
        self._names: dict[int, str] = {}
        for (name, _), entry in zip(pairs, self._table.entries.tolist(), strict=True):
            self._names.setdefault(entry, name)

    def find(self, reviews: Sequence[str]) -> list[Found]:
        texts = Texts.of(reviews)
        tokens = in_characters(texts, tokenise(texts))
        firsts, ends, entries = self._table.find(tokens).longest()
        spans = np.column_stack([rows_of(tokens, firsts), entries, tokens.starts[firsts], tokens.ends[ends - 1]])
        return [
            Found(review, self._names[entry], Mention(reviews[review], start, end))
            for review, entry, start, end in spans.tolist()
            if end - start <= MAX_ASPECT_CHARACTERS
        ]


def usual_aspects(mentions: Sequence[Mention]) -> dict[str, list[str]]:
    """The terms that were marked as an aspect in enough of the texts that hold them, by their singular."""
    terms = sorted({" ".join(mention.aspect.lower().split()) for mention in mentions})
    singulars = {_plural(term): term for term in terms}
    groups: dict[str, list[str]] = defaultdict(list)
    for term in terms:
        groups[singulars.get(term, term)].append(term)
    marked = {(mention.text, mention.start, mention.end) for mention in mentions}
    found = Finder(groups).find(list(dict.fromkeys(mention.text for mention in mentions)))
    holding = Counter(name for name, _ in {(name, review) for review, name, _ in found})
    right = Counter(name for name, _ in {(name, at) for at, name, m in found if (m.text, m.start, m.end) in marked})
    return {name: group for name, group in groups.items() if right[name] >= _LEAST_SHARE * max(holding[name], 1)}


def wanted_aspects(given: Any) -> dict[str, list[str]]:
    """From a list of terms, a mapping of names to terms, a file with one a line, or `food,service=staff|waiter`."""
    if isinstance(given, str | os.PathLike):
        is_file = not isinstance(given, str) or os.path.isfile(given) or given.endswith(".txt")  # noqa: PTH113
        given = read_word_list(given) if is_file else str(given).replace("，", ",").split(",")
    try:
        if not isinstance(given, Mapping):
            given = {name: terms.split("|") for name, _, terms in (item.partition("=") for item in given)}
        aspects = {
            name.strip(): [
                term.strip() for term in (name, *([terms] if isinstance(terms, str) else terms)) if term.strip()
            ]
            for name, terms in given.items()
            if name.strip()
        }
    except (AttributeError, TypeError):
        aspects = {}
    if not aspects:
        raise InputError('Name the aspects to find, as in "food,service", or as {"service": ["staff", "waiter"]}.')
    return aspects


def opinions_of(found: Sequence[Found], decisions: Decisions) -> list[Opinion]:
    return [
        Opinion(review, aspect, mention.start, mention.end, decision.label, decision.probability)
        for (review, aspect, mention), decision in zip(found, decisions, strict=True)
    ]


def summarise(opinions: Iterable[Opinion], classes: Sequence[Any], aspects: Iterable[str] = ()) -> list[AspectSummary]:
    """The most mentioned first. `aspects` are listed even where nothing is said of them."""
    labels: dict[str, Counter[Any]] = defaultdict(Counter, {aspect: Counter() for aspect in aspects})
    reviews: dict[str, set[int]] = defaultdict(set)
    for opinion in opinions:
        labels[opinion.aspect][opinion.label] += 1
        reviews[opinion.aspect].add(opinion.review)
    signs = {label: _SIGNS.get(str(label).lower(), 0) for label in classes}
    summaries = []
    for aspect, found in labels.items():
        counts = {label: found[label] for label in classes}
        answers, lead = sum(counts.values()), sum(signs[label] * count for label, count in counts.items())
        net = lead / answers if answers and {1, -1} <= set(signs.values()) else None
        summaries.append(AspectSummary(aspect, found.total(), len(reviews[aspect]), counts, net))
    return sorted(summaries, key=lambda summary: (-summary.mentions, summary.aspect))


def _plural(term: str) -> str:
    term = term.lower()
    if term.endswith(("s", "x", "ch", "sh")):
        return term + "es"
    return term[:-1] + "ies" if term.endswith("y") and term[-2:-1] not in "aeou" else term + "s"
