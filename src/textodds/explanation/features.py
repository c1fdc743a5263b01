"""What a model has learned: each label's most telling features."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from textodds.classifier.model import Model
from textodds.errors import InputError
from textodds.text import Texts

_MOST_WEIGHTS = 2**22
_PLAIN_MARKS = ".,;:'\"()-，。、；：“”（）《》"


@dataclass(frozen=True)
class Feature:
    name: str
    weight: float  # what one unit of it adds to the label's score
    rows: int | None  # how many training rows had it, where that is known


class _Named(NamedTuple):
    column: int
    name: str
    is_term: bool = False  # whether the name, as a text, has this feature


def top_features(model: Model, count: int = 20) -> dict[Any, list[Feature]]:
    """For each label, the features with the most weight, favouring those that are neither rare nor everywhere."""
    return _ranked(model, [*_other_columns(model), *_ngrams(model)], count)


def learned_lexicon(model: Model, count: int = 200) -> dict[Any, dict[str, float]]:
    """Each label's most telling words and phrases with their weights, as `Classifier(lexicon=...)` takes them."""
    words = any(view.of_words for view in model.featuriser.analyser.views[:1])
    # A lexicon reads a closing * as a wildcard, and a spreadsheet reads an opening sign as a formula.
    terms = [n for n in _ngrams(model) if words and n.is_term and n.name[0].isalnum() and n.name[-1].isalnum()]
    lists = {label: {f.name: f.weight for f in found} for label, found in _ranked(model, terms, count).items() if found}
    if not lists:
        raise InputError("This model has learned no words to list. Train one on words, with more rows.")
    return lists


def _ranked(model: Model, named: list[_Named], count: int) -> dict[Any, list[Feature]]:
    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"The number of features must be a whole number of at least 1, not {count!r:.40}.")
    featuriser, classes = model.featuriser, model.labels.classes
    columns = np.array([each.column for each in named], np.intp)
    rows = featuriser.column_frequencies[columns]
    is_ngram = columns >= featuriser.first_ngram
    # A weight on a few rows is luck, and a word that is everywhere tells little wherever it stands.
    seen = np.where(is_ngram, np.maximum(rows, 1), np.sqrt(rows + 1))
    reach = np.log1p(seen) * np.log((featuriser.rows + 2) / seen)
    found: list[tuple[int, float, int, float]] = []
    step = max(_MOST_WEIGHTS // max(len(classes), len(model.scorer.bias)), 1)
    for first in range(0, len(columns), step):
        weights = _weights(model, columns[first : first + step])
        # A feature tells for a label only if it does so about as much as for any other.
        telling = weights > (0 if model.labels.multilabel else 0.5 * np.maximum(weights.max(axis=1)[:, None], 0))
        places, labels = np.nonzero(telling)
        strengths = -weights[telling] * reach[first + places]
        found += zip(*(part.tolist() for part in (labels, strengths, first + places, weights[telling])), strict=True)
    lists: list[dict[str, Feature]] = [{} for _ in classes]
    for label, _, place, weight in sorted(found):
        if len(lists[label]) < count:
            name = named[place].name
            lists[label].setdefault(name, Feature(name, weight, int(rows[place]) if is_ngram[place] else None))
    return {label: list(features.values()) for label, features in zip(classes, lists, strict=True)}


def _weights(model: Model, columns: np.ndarray) -> np.ndarray:
    """(features, labels), on the scale of an explanation's score."""
    table, bias = model.scorer.table(columns), model.scorer.bias
    if model.head:
        table = model.head.scores(bias + table) - model.head.scores(bias[None])
    if model.labels.multilabel:
        return table
    return np.hstack([-table, table]) if model.outputs == 1 else table - table.mean(axis=1, keepdims=True)


def _other_columns(model: Model) -> list[_Named]:
    featuriser = model.featuriser
    # A Gaussian has no one slope to report.
    numeric = featuriser.numeric.names if featuriser.numeric and not featuriser.gaussian else []
    others = [*featuriser.list_names, *(f"column {number + 1}" for number in range(featuriser.given_width))]
    return [_Named(at, f"[high {name}]") for at, name in enumerate(numeric)] + [
        _Named(at, f"[{name}]") for at, name in enumerate(others, featuriser.continuous)
    ]


def _ngrams(model: Model) -> list[_Named]:
    """A name is only a spelling. Where its feature is that spelling after a negator or in a header, it says so."""
    featuriser, analyser = model.featuriser, model.featuriser.analyser
    names = {column: name for column, name in model.names.items() if _reads_well(name)}
    if not (analyser.marks_negation or analyser.fields):
        return [_Named(column, name, True) for column, name in names.items()]
    columns = np.array(list(names), np.intp)

    def found_after(opening: str) -> list[bool]:
        hits, _ = featuriser.occurrences(Texts.of([opening + name for name in names.values()]))
        return np.isin(np.arange(len(columns)), hits.rows[hits.columns == columns[hits.rows]]).tolist()

    negators = analyser.negation.negators if analyser.negation else [""]
    return [
        _Named(column, name if plain else f"{name} [negated]" if negated else f"{name} [in a header]", plain)
        for (column, name), plain, negated in zip(
            names.items(),
            found_after(""),
            found_after(f"{negators[0]} ") if analyser.fields else [True] * len(names),
            strict=True,
        )
    ]


def _reads_well(name: str) -> bool:
    """Not a full stop or the like, alone or stuck to a word."""
    return bool(name) and name.strip(_PLAIN_MARKS) == name
