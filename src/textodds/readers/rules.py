"""Hand-written rules in TOML."""

import tomllib
from typing import Any

from textodds.errors import InputError
from textodds.readers.decoding import read_text
from textodds.readers.streams import PathLike

_LISTS = ("words", "phrases", "patterns")


def read_rules(path: PathLike) -> list[dict[str, Any]]:
    """Each `[[rule]]` as its name, label, phrases and patterns, then any `default` label as a rule with neither."""
    try:
        document = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Put each text in quotes, and a pattern in single ones."
        ) from None
    _check_keys(document, ("rule", "default"), str(path))
    tables = document.get("rule")
    if not (isinstance(tables, list) and tables and all(isinstance(table, dict) for table in tables)):
        raise InputError(f"{path} has no rules. Open each with [[rule]], and give it a label and some words.")
    rules = [_rule(table, number, f"{path}, rule {number}") for number, table in enumerate(tables, 1)]
    if "default" in document:
        label = _label(document["default"], f"{path}: the default")
        rules.append({"name": "default", "label": label, "phrases": [], "patterns": []})
    return rules


def _rule(table: dict[str, Any], number: int, place: str) -> dict[str, Any]:
    _check_keys(table, ("name", "label", *_LISTS), place)
    words, phrases, patterns = (_strings(table.get(key, []), f"{place}: {key}") for key in _LISTS)
    if not (words or phrases or patterns):
        raise InputError(f"{place} can match nothing. Give it words, phrases or patterns.")
    return {
        "name": str(table.get("name", number)),
        "label": _label(table["label"], f"{place}: the label") if "label" in table else None,
        "phrases": words + phrases,
        "patterns": patterns,
    }


def _check_keys(table: dict[str, Any], known: tuple[str, ...], place: str) -> None:
    for key in table:
        if key not in known:
            hint = " The default goes above the first [[rule]]." * (key == "default")
            raise InputError(f'{place} has the unknown key "{key}". The keys here are {", ".join(known)}.{hint}')


def _strings(value: Any, place: str) -> list[str]:
    strings = value if isinstance(value, list) else [value]
    if not all(isinstance(string, str) and string.strip() for string in strings):
        raise InputError(f'{place} must be a list of texts that are not empty, such as ["refund", "money back"].')
    return strings


def _label(value: Any, place: str) -> str | int:
    if not isinstance(value, str | int) or value == "":
        raise InputError(f'{place} is {value!r}. Give one label, such as "billing".')
    return value
