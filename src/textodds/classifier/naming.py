"""Readable names for the n-grams that tell most. The vocabulary holds only hashes, so names come from the texts."""

from dataclasses import replace

import numpy as np

from textodds.classifier.inputs import Inputs
from textodds.features.learning import Featurised
from textodds.features.vocabulary import Vocabulary
from textodds.models.scorer import Scorer

_NAMES, _NAMES_FOR_EACH_LABEL = 2000, 20
_MOST_WEIGHED = 2_000_000
_LONGEST_NAME = 80


def telling_names(featurised: Featurised, scorer: Scorer, inputs: Inputs) -> dict[int, str]:
    """By column. An n-gram from just one row is never named, so a model file gives no single text away."""
    featuriser, outputs = featurised.featuriser, len(scorer.bias)
    views = featuriser.analyser.views
    # Words, where there are any, read better than the fragments and pairs of other views.
    in_first_view = featurised.views[featuriser.first_ngram :] <= 0
    ngrams = np.flatnonzero((featuriser.frequencies > 1) & (featurised.first_rows >= 0) & in_first_view)
    if not views or not len(ngrams):
        return {}
    ngrams = ngrams[_largest(featuriser.frequencies[ngrams], max(min(_MOST_WEIGHED // outputs, 50_000), _NAMES))]
    table = scorer.table(featuriser.first_ngram + ngrams)
    table = np.hstack([table, -table]) if outputs == 1 else table - table.mean(axis=1, keepdims=True)
    strengths = table.T * np.sqrt(featuriser.frequencies[ngrams])
    each = max(_NAMES // len(strengths), min(_NAMES_FOR_EACH_LABEL, 10 * _NAMES // len(strengths) + 1))
    wanted = np.zeros(featuriser.width, bool)
    wanted[featuriser.first_ngram + ngrams[_largest(strengths, each)]] = True

    names: dict[int, str] = {}
    analyser = replace(featuriser.analyser, views=views[:1])
    columns = np.flatnonzero(wanted)
    sought = Vocabulary(featuriser.keys[columns - featuriser.first_ngram])
    for batch in inputs.take(np.unique(featurised.first_rows[wanted[featuriser.first_ngram :]])).batches():
        texts = batch().texts
        assert texts
        analysis = analyser.analyse(texts, spans=True)
        bag = analyser.bags(analysis)[0]
        numbers = sought.find(bag.keys)
        entries = np.flatnonzero((numbers >= 0) & wanted[columns][numbers])
        found, firsts = np.unique(columns[numbers[entries]], return_index=True)
        wanted[found] = False
        starts, ends = bag.spans(analysis.views[0], entries[firsts])
        spellings = texts.excerpts(starts, np.minimum(ends, starts + 4 * _LONGEST_NAME))
        names |= {
            c: " ".join(s.lower().split())[:_LONGEST_NAME] for c, s in zip(found.tolist(), spellings, strict=True)
        }
    return names


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the largest values along the last axis, in no order."""
    spare = max(values.shape[-1] - count, 0)
    return np.argpartition(values, spare, axis=-1)[..., spare:]
