"""What a model sees of a mention: a window of its text, as words, each with its place relative to the aspect."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from textodds.aspect.mentions import Mention
from textodds.aspect.parsing import Parse, parse_texts

# On each side of the aspect. This is about 50 English words, and at most 240 tokens in any script.
_REACH_IN_CHARACTERS = 240
MOST_NEIGHBOURS = 2
_SENTENCE_END = re.compile(
    r"""(?<!\.)(?<!\b[a-z])(?<!\b(?:mr|ms|dr|st|vs|no))(?<!\b(?:mrs|etc|ave))\.(?!\.)["')”’]*\s+"""
    r"""|[!?]+["')”’]*\s+|[。\uff01\uff1f]+[”’\uff09]*|\n\s*\n""",
    re.IGNORECASE,
)
_SPACE = re.compile(r"\s")


class Routes(NamedTuple):
    """For each word, the shortest way through the tree to the aspect."""

    distances: np.ndarray  # in edges; 0 within the aspect
    nearer: np.ndarray  # the next word on the way; itself within the aspect
    steps: list[str]  # the edge to that word, such as "amod<" up to its head or "nsubj>" down to its dependent


@dataclass(eq=False)
class Context:
    """`text` starts at `origin` in the mention's text. Other offsets are within `text`."""

    text: str
    origin: int
    start: int
    end: int
    parse: Parse

    @property
    def aspect(self) -> str:
        return self.text[self.start : self.end]

    @cached_property
    def word_offsets(self) -> np.ndarray:
        """How many words after the aspect each word stands: negative before it, and 0 within it."""
        return offsets_from_span(self.parse.starts, self.parse.ends, self.start, self.end)

    @cached_property
    def heads(self) -> list[int]:
        """The parse's heads, with each sentence's root hung from the one before, so that the window is one tree."""
        heads = self.parse.heads.tolist()
        roots = [word for word, head in enumerate(heads) if head < 0]
        for earlier, root in pairwise(roots):
            heads[root] = earlier
        return heads

    @cached_property
    def routes(self) -> Routes:
        heads, relations = self.heads, self.parse.relations
        edges: list[list[tuple[int, str]]] = [[] for _ in heads]
        for word, head in enumerate(heads):
            if head >= 0:
                edges[head].append((word, relations[word] + "<"))
                edges[word].append((head, relations[word] + ">"))
        queue = np.flatnonzero(self.word_offsets == 0).tolist()
        distances = dict.fromkeys(queue, 0)
        nearer, steps = np.arange(len(heads)), [""] * len(heads)
        for word in queue:
            for neighbour, step in edges[word]:
                if neighbour not in distances:
                    distances[neighbour], nearer[neighbour], steps[neighbour] = distances[word] + 1, word, step
                    queue.append(neighbour)
        # Only a cycle in a file's own parse can leave a word out of reach.
        return Routes(np.array([distances.get(word, len(heads)) for word in range(len(heads))]), nearer, steps)

    def path(self, word: int) -> list[str]:
        """The steps from a word to the aspect."""
        _, nearer, steps = self.routes
        path = []
        while steps[word]:
            path.append(steps[word])
            word = nearer[word]
        return path


def offsets_from_span(starts: np.ndarray, ends: np.ndarray, start: int, end: int) -> np.ndarray:
    """How many places after those that overlap a span each word stands."""
    places = np.arange(len(starts))
    first = min(int(np.searchsorted(ends, start, "right")), len(places) - 1)
    last = max(int(np.searchsorted(starts, end)) - 1, first)
    return places - np.clip(places, first, last)


def contexts_of(mentions: Sequence[Mention], parser: str, neighbours: int) -> list[Context]:
    """Each mention's sentence and up to `neighbours` more on each side, parsed."""
    windows = [_window(mention, neighbours) for mention in mentions]
    texts = [mention.text[start:end] for mention, (start, end) in zip(mentions, windows, strict=True)]
    if parser == "columns":
        parses = [mention.own_parse().within(*window) for mention, window in zip(mentions, windows, strict=True)]
    else:
        parses = parse_texts(texts, parser)
    return [
        Context(text, origin, mention.start - origin, mention.end - origin, parse)
        for mention, text, (origin, _), parse in zip(mentions, texts, windows, parses, strict=True)
    ]


def usual_neighbours(mentions: Sequence[Mention]) -> int:
    """How many sentences beside the aspect's own a model of these mentions should read.

    One that was trained on single sentences has never learned to ignore the others in a review.
    """
    windows = (mention.text[slice(*_window(mention, MOST_NEIGHBOURS))].strip() for mention in mentions)
    others = [sum(found.end() < len(window) for found in _SENTENCE_END.finditer(window)) for window in windows]
    return min(int(np.quantile(others, 0.9, method="lower")), MOST_NEIGHBOURS)


def _window(mention: Mention, neighbours: int) -> tuple[int, int]:
    text = mention.text
    start, end = max(mention.start - _REACH_IN_CHARACTERS, 0), min(mention.end + _REACH_IN_CHARACTERS, len(text))
    # Where the reach ends within a word, that word is left out.
    if start > 0 and (space := _SPACE.search(text, start - 1, min(start + 30, mention.start))):
        start = space.end()
    if end < len(text):
        end = max((space.start() for space in _SPACE.finditer(text, max(end - 30, mention.end), end + 1)), default=end)
    breaks = [found.end() for found in _SENTENCE_END.finditer(text, start, end)]
    before = [start, *(place for place in breaks if place <= mention.start)]
    after = [*(place for place in breaks if place >= mention.end), end]
    return before[max(len(before) - 1 - neighbours, 0)], after[min(neighbours, len(after) - 1)]
