"""Dependency trees: from spaCy, from a file's own columns, or a plain chain of words where there is no parser."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

import numpy as np

from textodds.errors import InputError, requiring
from textodds.progress import tracked
from textodds.text import Texts, Tokens, tokenise

_HAN = re.compile("[\u3400-\u9fff]")
_LETTER = re.compile(r"[^\W\d_]")


@dataclass(eq=False)
class Parse:
    """Word i is `text[starts[i]:ends[i]]`, and depends on word `heads[i]` (-1 for a root) by `relations[i]`."""

    starts: np.ndarray
    ends: np.ndarray
    heads: np.ndarray
    relations: list[str]

    @classmethod
    def from_columns(cls, text: str, tokens: Sequence[Any], heads: Sequence[Any], relations: Sequence[Any]) -> "Parse":
        """From the text's tokens in order, each one's head (from 0, with -1 for a root) and each one's relation."""
        if not len(tokens) == len(heads) == len(relations) > 0:
            raise InputError(
                f"there are {len(tokens)} tokens, {len(heads)} heads and {len(relations)} deps. Give as many of each."
            )
        numbers = [int(head) if re.fullmatch(r"-?\d{1,9}", str(head)) else -2 for head in heads]
        if not -1 == min(numbers) <= max(numbers) < len(tokens):
            raise InputError(f"heads must count tokens from 0 to {len(tokens) - 1}, with -1 for the root.")
        spans, place = [], 0
        for token in (str(token).strip() for token in tokens):
            start = text.find(token, place)
            if start < 0:
                raise InputError(f'the token "{token[:40]}" is not in the text. Give the tokens as they are written.')
            place = start + len(token)
            spans.append((start, place))
        starts, ends = np.array(spans).T
        return cls(starts, ends, np.array(numbers), [str(relation) for relation in relations])

    def within(self, start: int, end: int) -> "Parse":
        """The parse of `text[start:end]`. A word whose head is outside becomes a root."""
        first = min(int(np.searchsorted(self.ends, start, "right")), len(self.ends) - 1)
        kept = slice(first, max(int(np.searchsorted(self.starts, end)), first + 1))
        heads = self.heads[kept] - first
        heads[(heads < 0) | (heads >= len(heads))] = -1
        starts, ends = (np.clip(places[kept], start, end) - start for places in (self.starts, self.ends))
        return Parse(starts, ends, heads, self.relations[kept])


def is_chinese(texts: Sequence[str]) -> bool:
    sample = "".join(text[:200] for text in texts[:: len(texts) // 500 + 1])
    return len(_HAN.findall(sample)) > 0.3 * len(_LETTER.findall(sample))


def is_installed(parser: str) -> bool:
    return find_spec("spacy") is not None and parser in entry_points(group="spacy_models").names


def parse_texts(texts: Sequence[str], parser: str) -> list[Parse]:
    """Each text's tree, by an installed spaCy pipeline. With "none", each word depends on the one before it."""
    distinct = list(dict.fromkeys(texts))
    if parser == "none":
        batch = Texts.of(distinct)
        tokens = in_characters(batch, tokenise(batch))
        parses = [_chain(tokens.starts[first:end], tokens.ends[first:end]) for first, end in pairwise(tokens.offsets)]
    else:
        # spaCy makes words of line ends and runs of spaces, and cannot hold half a surrogate pair.
        plain = (re.sub(r"\s", " ", text) for text in Texts.of(distinct).to_arrow().to_pylist())
        documents = _pipeline(parser).pipe(plain, batch_size=256)
        parses = [_from_spacy(document) for document in tracked(documents, "Parsing", len(distinct))]
    by_text = dict(zip(distinct, parses, strict=True))
    return [by_text[text] for text in texts]


def in_characters(texts: Texts, tokens: Tokens) -> Tokens:
    """The tokens with their starts and ends counted in characters from the start of their own text."""
    characters = np.append(0, np.cumsum((texts.data & 0xC0) != 0x80))
    origins = np.repeat(characters[texts.offsets[:-1]], np.diff(tokens.offsets))
    return tokens._replace(starts=characters[tokens.starts] - origins, ends=characters[tokens.ends] - origins)


def _chain(starts: np.ndarray, ends: np.ndarray) -> Parse:
    return Parse(starts, ends, np.arange(len(starts)) - 1, ["next"] * len(starts))


def _from_spacy(document: Any) -> Parse:
    words = [word for word in document if not word.is_space]
    places = {word.i: place for place, word in enumerate(words)}
    heads = [-1 if word.head.i == word.i else places.get(word.head.i, -1) for word in words]
    starts, lengths = np.array([word.idx for word in words]), np.array([len(word) for word in words])
    return Parse(starts, starts + lengths, np.array(heads), [word.dep_ for word in words])


@cache
def _pipeline(name: str) -> Any:
    with requiring("syntax"):
        import spacy
    # spaCy would import any module or read any folder of this name, and the name may come from a model file.
    if not is_installed(name):
        raise InputError(f'The parser "{name}" is not installed. Install it with: python -m spacy download {name}')
    with requiring("syntax"):  # The Chinese pipeline imports its word segmenter only now.
        pipeline = spacy.load(name, exclude=["ner", "lemmatizer", "tagger", "attribute_ruler", "senter"])
    if "parser" not in pipeline.pipe_names:
        raise InputError(f'The spaCy pipeline "{name}" has no dependency parser. Choose one such as en_core_web_sm.')
    return pipeline
