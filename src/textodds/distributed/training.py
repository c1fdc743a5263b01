"""Training on rows that come in parts.

1. Count each part, and add the counts. Past the vocabulary's bound, the rarest n-grams so far are dropped.
2. If that lost anything, count again with the vocabulary fixed, so that every count which is kept is exact.
3. For a linear model, deal the rows into shuffled parts, fit each with the ratios of all the rows, and join them.
"""

import operator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from textodds.classifier import recipe, shrinking, training
from textodds.classifier.examples import Examples, balancing
from textodds.classifier.model import Model
from textodds.classifier.recipe import Settings
from textodds.classifier.tally import Tally
from textodds.distributed.budget import Budget
from textodds.distributed.parts import Parts, size_of
from textodds.errors import InputError
from textodds.features.featuriser import Featuriser
from textodds.features.learning import Pruning, transform
from textodds.labels import Labels
from textodds.matrix import owners
from textodds.models.committee import Committee, Votes
from textodds.models.counts import Counts
from textodds.models.problem import Fit, Problem
from textodds.models.scorer import Scorer

_LINEAR = ("nbsvm", "svm", "logistic", "nb-logistic")
_HELD_OUT_SHARE, _FEWEST_HELD_OUT = 0.02, 200
_RARE_ROWS = 20


class _Census(NamedTuple):
    tally: Tally
    size: int
    exact: bool


def train_in_parts(parts: Parts, budget: Budget, threads: int | None) -> Model:
    settings = budget.settings
    if not (recipe.is_bayes(settings) or settings["model"] in _LINEAR) or settings.get("encoder"):
        raise InputError(
            f"{settings['model']}{' with an encoder' * bool(settings.get('encoder'))} needs all its rows in the memory "
            f"of one machine. Raise --memory, or choose naive Bayes, {', '.join(_LINEAR)}."
        )
    start = recipe.featuriser(settings, parts.first().inputs, recipe.plain_views(settings), None)
    tally, size, exact = parts.total("Counting", partial(_census, budget, start, threads), partial(_added, budget))
    tally.require_learnable()
    tally, notes = tally.pruned(recipe.pruning(settings)), []
    if not exact:
        notes.append(f"To fit in memory, the vocabulary is bounded to {len(tally.featuriser.keys):,} common n-grams.")
    assert tally.sample
    sample, prints = tally.sample.examples.under(tally.labels), tally.sample.fingerprints
    # Naive Bayes can take rows back out of its counts. Other models must never see the rows that they are judged on.
    unseen = 0
    if settings.get("max_size") or (settings["calibrate"] and not recipe.is_bayes(settings)):
        unseen = min(max(int(_HELD_OUT_SHARE * tally.featuriser.rows), _FEWEST_HELD_OUT), tally.featuriser.rows // 5)
        unseen = min(unseen, len(prints) - 1)
    totals = tally.totals
    rare = totals["label_rows"] * tally.featuriser.rows < _RARE_ROWS * totals["total_rows"]
    lowest = prints[unseen] if unseen else 0
    reader = _Reader(tally.featuriser, tally.labels, _class_weights(tally), lowest, rare, threads)
    linear = None if recipe.is_bayes(settings) else recipe.linear(settings)
    if linear.ratio if linear else (not exact or unseen or reader.class_weights or start.weighting == "tfidf"):
        tally = replace(tally, counts=parts.total("Counting again", reader.count, Counts.plus))

    sample, is_held_out = sample.weighted(reader.class_weights), reader.holds_out(sample, prints)
    held_out = np.flatnonzero(is_held_out)
    if linear:
        committee = Committee.of(linear, tally.counts, start.continuous)
        with parts.shuffled(size) as shards:
            votes = shards.total("Training", partial(reader.vote, committee), operator.add)
        model = _linear_model(tally, committee.scorer(votes), sample, held_out, threads)
        notes.append(f"Trained in {votes.parts:,} part{'s' * (votes.parts > 1)}.")
    else:
        model = tally.naive_bayes(sample.take(np.flatnonzero(~is_held_out)), threads)
    model = replace(model.without_row_hashes(), notes=notes, **(totals if linear else {}))
    if settings.get("max_size"):
        return shrinking.within_budget(model, model, sample.take(held_out), threads)
    return model


def _census(budget: Budget, start: Featuriser, threads: int | None, examples: Examples) -> _Census:
    return _bounded(budget, Tally.of(budget.settings, start, examples, threads), size_of(examples), True)


def _added(budget: Budget, first: _Census, second: _Census) -> _Census:
    return _bounded(budget, first.tally + second.tally, first.size + second.size, first.exact and second.exact)


def _bounded(budget: Budget, tally: Tally, size: int, exact: bool) -> _Census:
    most = budget.ngrams(len(tally.labels.classes))
    if len(tally.featuriser.keys) <= most:
        return _Census(tally, size, exact)
    return _Census(tally.pruned(Pruning(max_features=most)), size, False)


def _class_weights(tally: Tally) -> Any:
    if tally.settings["class_weight"] != "balanced":
        return tally.settings["class_weight"]
    factors = balancing(tally.totals["label_rows"], tally.totals["total_rows"], tally.labels.multilabel)
    return dict(zip(tally.labels.classes, factors, strict=True))


@dataclass
class _Reader:
    """Reads a part in the finished vocabulary."""

    featuriser: Featuriser
    labels: Labels
    class_weights: Any
    lowest: Any  # rows with a smaller fingerprint are held out
    rare: np.ndarray  # labels that cannot spare a row
    threads: int | None

    def holds_out(self, examples: Examples, fingerprints: np.ndarray) -> np.ndarray:
        chosen = fingerprints < self.lowest
        chosen[owners(examples.targets.offsets)[self.rare[examples.targets.columns]]] = False
        return chosen

    def count(self, examples: Examples) -> Counts:
        return Counts.of(self._problem(examples))

    def vote(self, committee: Committee, examples: Examples) -> Votes:
        return committee.vote(self._problem(examples))

    def _problem(self, examples: Examples) -> Problem:
        examples = examples.under(self.labels).weighted(self.class_weights)
        featurised = transform(self.featuriser, examples.inputs.batches(), self.threads)
        examples = replace(examples, weights=examples.weights * ~self.holds_out(examples, featurised.fingerprints))
        return training.pose(featurised, examples, 0, self.threads)


def _linear_model(tally: Tally, scorer: Scorer, sample: Examples, held_out: np.ndarray, threads: int | None) -> Model:
    featurised = transform(tally.featuriser, sample.inputs.batches(), threads)
    problem = training.pose(featurised, sample, 0, threads)
    problem.folds[held_out] = 0
    fit = training.rebalanced(tally.settings, sample, problem, Fit(scorer, scorer.score(problem.unseen)))
    return training.finish(tally.settings, sample, featurised, problem, fit)


def streamable(settings: Settings) -> tuple[Settings, list[str]]:
    """The settings to use where the rows come in parts, and a note if they differ."""
    if settings["model"] != "auto":
        return settings, []
    return recipe.as_model(settings, "nbsvm"), ["auto needs all its rows in one memory, so this is nbsvm."]
