"""`auto`: several views of the text and several models of them, blended by held-out evidence into one scorer."""

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from textodds.classifier import recipe
from textodds.classifier.examples import Examples
from textodds.classifier.inputs import Inputs
from textodds.classifier.recipe import Settings
from textodds.decision.blend import fit_blend
from textodds.features.analyser import View
from textodds.features.featuriser import Featuriser
from textodds.features.learning import Featurised, Pruning
from textodds.features.ngrams import whole_keys
from textodds.features.opinion_words import opinion_words
from textodds.matrix import Matrix
from textodds.models.blocks import padded
from textodds.models.linear import Linear
from textodds.models.members import Ensemble
from textodds.models.problem import Fit, Problem
from textodds.models.scorer import MAX_DENSE_WEIGHTS, Scorer
from textodds.models.solver import row_sums
from textodds.text import Texts, tokenise
from textodds.text.characters import unspaced_share

MOST_LABELS = 1000  # beyond this, only sparse naive Bayes is affordable
_LONG_TEXT = 400  # characters
_MOST_ENTRIES = 60e6  # in the matrix, at 8 bytes each
_MOST_LABELS_FOR_OPINIONS = 32
_EMPHASIS = {"ngrams": 1.0, "negated": 0.25, "opening": 0.1, "pairs": 0.35}
# Shares for when there are too few held-out rows to tell, and the centre of the prior when there are enough.
_SVM_SHARE, _BAYES_SHARE, _OPINION_SHARE = 2.0, 0.2, 0.0


@dataclass
class Plan:
    """How much effort these rows are worth."""

    views: list[View]
    pruning: Pruning
    folds: int
    svms: tuple[str, ...]
    opinions: bool


def plan(settings: Settings, examples: Examples) -> Plan:
    inputs, labels = examples.inputs, examples.targets.width
    outputs = 1 if labels == 2 and not examples.labels.multilabel else labels
    views, size = _views(settings, inputs, outputs) if inputs.texts is not None else ([], 0)
    pruning = recipe.pruning(settings)
    opinions = bool(views) and views[0].of_words and outputs <= _MOST_LABELS_FOR_OPINIONS and pruning == Pruning()
    # An n-gram from one row still helps in a little data. Otherwise it is most of the cost and none of the gain.
    repeated = tuple(at for at, view in enumerate(views) if size > 2e6 or (at and inputs.size > 200))
    room = min(pruning.max_features or MAX_DENSE_WEIGHTS, MAX_DENSE_WEIGHTS // outputs - 10_000)
    folds = 3 if inputs.size < 8000 or examples.labels.multilabel or (outputs == 1 and size < 2e6) else 1
    svms = ("ratio", "rarity") if outputs * (folds + 1) <= 8 or inputs.size < 2000 else ("ratio",)
    return Plan(views, replace(pruning, max_features=room, repeated_views=repeated), folds, svms, opinions)


def _views(settings: Settings, inputs: Inputs, outputs: int) -> tuple[list[View], int]:
    """The views, and the number of characters."""
    lengths = inputs.lengths()
    # Chosen by length, so that the order of the rows does not matter; and counted in characters in any container.
    typical = np.argsort(lengths, kind="stable")[:: inputs.size // 200 + 1]
    sample = inputs.take(typical).strings()
    size = int(lengths.sum() * sum(map(len, sample)) / max(lengths[typical].sum(), 1))
    unspaced, long = unspaced_share("".join(text[:200] for text in sample)) > 0.3, size > _LONG_TEXT * inputs.size
    unit, longest = recipe.word_unit(settings), settings["ngrams"]
    tokens = size * (1 if unspaced else 0.2)
    budget = _MOST_ENTRIES / max(1, outputs / 32)

    views = []
    if longest != 0:
        longest = longest or (3 if unspaced or (long and outputs == 1 and 3 * tokens < budget) else 2)
        views += [View(unit, 1, longest), View(unit, 1, min(longest, 2), "opening")]
        views += [View(unit, 1, 2 if unspaced else 1, "negated")] * (settings["negation"] is not False)
        budget -= longest * tokens
    chars = settings["chars"]
    if chars is None and (not views or not unspaced):
        choices = [(1, 3)] if unspaced else [(5, 5)] if long else [(2, 5), (4, 4)]
        chars = next((c for c in choices if (c[1] - c[0] + 1) * size < budget), (0, 0) if views else choices[-1])
    if chars and chars[1]:
        views.insert(1, View(recipe.character_unit(settings), *chars))
        budget -= (chars[1] - chars[0] + 1) * size
    if settings["ngrams"] is None and not long and 4 * tokens < budget:
        views.append(View(unit, 3, 4, "pairs"))
    return views, size


class _Opinions(NamedTuple):
    keys: np.ndarray
    views: np.ndarray
    lists: np.ndarray  # positive, negative, negated positive or negated negative


@cache
def _opinions(views: tuple[View, ...]) -> _Opinions:
    parts = []
    for at, view in enumerate(views):
        for number, words in enumerate(opinion_words().values() if at == 0 or view.kind == "negated" else ()):
            keys = whole_keys(tokenise(Texts.of(words), view.unit, spans=False), view.longest, view.seed)
            parts.append((keys, np.full(len(keys), at, np.int8), np.full(len(keys), number + 2 * (at > 0))))
    return _Opinions(*map(np.concatenate, zip(*parts, strict=True)))


def seeded(start: Featuriser, chosen: Plan) -> Featuriser:
    """With the opinion words in the vocabulary, whether or not the rows have them."""
    if not chosen.opinions:
        return start
    keys = _opinions(tuple(chosen.views)).keys
    return replace(start, keys=keys, frequencies=np.zeros(len(keys), np.int64))


def fit(chosen: Plan, featurised: Featurised, problem: Problem, examples: Examples) -> tuple[Fit, list[str]]:
    """The blend, and a note of what is in it. Sets the views of the opinion words in `featurised`."""
    first, views = featurised.featuriser.first_ngram, featurised.views
    opinions = _opinions(tuple(chosen.views)) if chosen.opinions else None
    if opinions:
        views[first : first + len(opinions.keys)] = opinions.views
    emphasis = np.array([*(_EMPHASIS[view.kind] for view in chosen.views), 1], np.float32)
    views = np.where(views < 0, np.int8(len(chosen.views)), views)
    members = Ensemble(problem, views, emphasis, chosen.svms).fit()
    svms, scores = len(chosen.svms), members.held_out_scores
    names = [{"ratio": "naive-Bayes-weighted SVM", "rarity": "TF-IDF SVM"}[kind] for kind in chosen.svms]
    names += [f"naive Bayes on {view}" for view in [*chosen.views, "the other columns"]]
    guess = [_SVM_SHARE / svms] * svms + [_BAYES_SHARE * weight for weight in emphasis]

    extras = []
    if opinions:
        projection = np.zeros((4, problem.matrix.width), np.float32)
        projection[opinions.lists, first + np.arange(len(opinions.keys))] = 1
        extras.append(_Extra.fit("built-in opinion words", _OPINION_SHARE, problem, projection))
    if encoder := featurised.featuriser.encoder:
        columns = np.arange(problem.continuous - encoder.width, problem.continuous)
        extras.append(_Extra.of_embeddings(problem, columns))
    scores = np.concatenate([scores, *(extra.scores[None] for extra in extras)])
    truth, weights = examples.truth(problem.held_out), examples.weights[problem.held_out]
    shares, bias = fit_blend(
        scores, np.array(guess + [extra.guess for extra in extras]), truth, weights, examples.rates
    )

    single = shares.astype(np.float32)
    table = members.tables[-1]
    table *= single[svms:][views]
    for share, part in zip(single, members.tables[:-1], strict=False):
        table += share * part
    held_out = np.einsum("m,mro->ro", single, scores) + bias
    bias = bias + shares[:svms] @ members.biases
    for share, extra in zip(single[len(guess) :], extras, strict=True):
        table[:, extra.columns] += share * extra.table
        bias += share * extra.bias
    scorer = Scorer.from_outputs([(table, bias)], len(bias), problem.frequencies)
    return Fit(scorer, held_out), _described(names + [extra.name for extra in extras], shares, scores)


class _Extra(NamedTuple):
    """An SVM on a few sums of columns."""

    name: str
    guess: float
    columns: np.ndarray
    table: np.ndarray
    bias: np.ndarray
    scores: np.ndarray

    @classmethod
    def fit(cls, name: str, guess: float, problem: Problem, projection: np.ndarray) -> "_Extra":
        sums = Matrix.from_dense(row_sums(problem.matrix, padded(projection)))
        small = replace(problem, matrix=sums, frequencies=np.ones(sums.width), continuous=0)
        found = Ensemble(small, np.zeros(sums.width, np.int8), np.ones(1, np.float32), ("rarity",)).fit()
        columns = np.flatnonzero(projection.any(axis=0))
        return cls(
            name, guess, columns, found.tables[0] @ projection[:, columns], found.biases[0], found.held_out_scores[0]
        )

    @classmethod
    def of_embeddings(cls, problem: Problem, columns: np.ndarray) -> "_Extra":
        embeddings = Matrix.from_scipy(problem.matrix.to_scipy()[:, columns])
        fit = Linear().fit(
            replace(problem, matrix=embeddings, frequencies=np.ones(len(columns)), continuous=len(columns))
        )
        table = fit.scorer.table(np.arange(len(columns))).T.astype(np.float32)
        scores = fit.held_out_scores.astype(np.float32)
        return cls("SVM on the encoder's embeddings", _SVM_SHARE, columns, table, fit.scorer.bias, scores)


def _described(names: list[str], shares: np.ndarray, scores: np.ndarray) -> list[str]:
    if scores.shape[1] < 2:
        return []
    sway = shares * scores[:, :2000].std(axis=1).mean(axis=1)
    sway /= sway.sum() or 1
    parts = [f"{sway[at]:.0%} {names[at]}" for at in np.argsort(-sway) if sway[at] >= 0.02]
    return [f"Blend: {', '.join(parts)}."] if parts else []
