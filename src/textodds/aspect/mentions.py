"""An aspect at one place in one text."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from textodds.aspect.parsing import Parse
from textodds.errors import InputError
from textodds.text.texts import as_string, is_gap

MAX_ASPECT_CHARACTERS = 200
PLACEHOLDER = "$T$"
PARSE_COLUMNS = ("tokens", "heads", "deps")
_SPACED_LETTER = r"[^\W\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"
_FORMS = "(text, aspect), (text, aspect, start), or a record with the keys text and aspect"


@dataclass(frozen=True)
class Mention:
    """`text[start:end]` is the aspect. `columns` are the text's own tokens, heads and deps, where a file gives them."""

    text: str
    start: int
    end: int
    columns: tuple[Sequence[Any], Sequence[Any], Sequence[Any]] | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.start < self.end <= len(self.text) or not any(map(_is_visible, self.aspect)):
            raise InputError(f"there is no aspect from {self.start} to {self.end} in {_quoted(self.text)}.")
        _require_short(self.aspect)

    @classmethod
    def of(cls, text: Any, aspect: Any, start: Any = None, end: Any = None, columns: Any = None) -> "Mention":
        """The aspect at `start`, or else in the place of `$T$`, or else where it first occurs as a word."""
        text, aspect, start, end = as_string(text), as_string(aspect), _offset(start), _offset(end)
        if start is not None:
            end = start + len(aspect) if end is None else end
            if aspect.strip() and _folded(text[start:end]) != _folded(aspect):
                raise InputError(
                    f"the text from {start} to {end} is {_quoted(text[start:end])}, not the aspect {_quoted(aspect)}. "
                    "Offsets count characters from 0, and the end is one past the last."
                )
            return cls(text, start, end, columns)
        if not (aspect := aspect.strip()):
            raise InputError(f"no aspect is given for {_quoted(text)}. Name a word or a phrase of the text.")
        if PLACEHOLDER in text and len(aspect) <= MAX_ASPECT_CHARACTERS:
            start = text.index(PLACEHOLDER)
            return cls(text.replace(PLACEHOLDER, aspect), start, start + len(aspect), columns)
        if not (places := occurrences(text, aspect)):
            raise InputError(
                f"the aspect {_quoted(aspect)} is not in its text, {_quoted(text)}. Give it as it is written there."
            )
        return cls(text, *places[0], columns)

    @property
    def aspect(self) -> str:
        return self.text[self.start : self.end]

    def own_parse(self) -> Parse:
        if self.columns is None:
            raise InputError(
                'The parser "columns" needs the columns tokens, heads and deps, and these texts have none. '
                "Add them, or train again with another --parser, such as en_core_web_sm or none."
            )
        try:
            return Parse.from_columns(self.text, *self.columns)
        except InputError as error:
            raise InputError(f"In the parse of {_quoted(self.text)}, {error}") from None


def occurrences(text: str, aspect: str) -> list[tuple[int, int]]:
    """Where the aspect stands as whole words, in any case. Failing that, where it starts a word, as in "waiters"."""
    _require_short(aspect)
    opening, closing = (bool(re.match(_SPACED_LETTER, edge)) for edge in (aspect[0], aspect[-1]))
    pattern = f"(?<!{_SPACED_LETTER})" * opening + r"\s+".join(map(re.escape, aspect.split()))
    places = [found.span() for found in re.finditer(pattern, text, re.IGNORECASE)]
    return [
        (start, end) for start, end in places if not (closing and re.match(_SPACED_LETTER, text[end : end + 1]))
    ] or places


def mentions_of(given: Any) -> list[Mention]:
    """From whatever users pass: mentions, tuples, records, a data frame, or what `read_aspects` gives."""
    given = getattr(given, "mentions", given)
    if hasattr(given, "to_dicts"):  # Polars
        given = given.to_dicts()
    elif hasattr(given, "to_pylist"):  # Arrow
        given = given.to_pylist()
    elif hasattr(given, "columns"):  # pandas
        given = given.to_dict("records")
    if isinstance(given, str | bytes | Mapping) or not hasattr(given, "__iter__"):
        raise InputError(f"Expected a list in which each item is {_FORMS}, but got {given!r:.60}.")
    mentions = []
    for index, item in enumerate(given):
        try:
            mentions.append(_mention_of(item))
        except InputError as error:
            raise InputError(f"At index {index}: {error}") from None
    return mentions


def parse_columns(cells: Sequence[Any]) -> Any:
    """The lists in a row's cells for tokens, heads and deps, or None. A CSV cell holds JSON, or spaced items."""
    lists = [
        _items(cell) if isinstance(cell, str) else list(cell) if hasattr(cell, "__len__") else [] for cell in cells
    ]
    return tuple(lists) if any(lists) else None


def _items(cell: str) -> list[Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(items := json.loads(cell), list):
            return items
    return cell.split()


def _mention_of(item: Any) -> Mention:
    if isinstance(item, Mention):
        return item
    if isinstance(item, Mapping) and {"text", "aspect"} <= item.keys():
        columns = parse_columns([item.get(name) for name in PARSE_COLUMNS])
        return Mention.of(item["text"], item["aspect"], item.get("start"), item.get("end"), columns)
    if isinstance(item, tuple | list | np.ndarray) and 2 <= len(item) <= 4:
        return Mention.of(*item)
    raise InputError(f"expected {_FORMS}, but got {item!r:.60}. For reviews with no aspect marked, use opinions.")


def _offset(cell: Any) -> int | None:
    if is_gap(cell) or not str(cell).strip():
        return None
    # A column with gaps is often saved as floats.
    if not (number := re.fullmatch(r"(\d{1,10})(\.0*)?", str(cell).strip())):
        raise InputError(f"the offset {_quoted(str(cell))} is not a whole number of characters, counted from 0.")
    return int(number[1])


def _require_short(aspect: str) -> None:
    if len(aspect) > MAX_ASPECT_CHARACTERS:
        raise InputError(
            f"the aspect {_quoted(aspect)} is over the limit of {MAX_ASPECT_CHARACTERS} characters. "
            "An aspect is a word or a phrase of the text."
        )


def _folded(aspect: str) -> list[str]:
    return aspect.casefold().split()


def _is_visible(character: str) -> bool:
    return character.isprintable() and not character.isspace()


def _quoted(text: str) -> str:
    return f'"{text[:60]}{"..." * (len(text) > 60)}"'
