"""From labelled rows to a calibrated model."""

from dataclasses import replace
from typing import Any

import numpy as np

from textodds.classifier import auto, recipe, shrinking
from textodds.classifier.examples import Examples
from textodds.classifier.inputs import Inputs
from textodds.classifier.model import Model
from textodds.classifier.naming import telling_names
from textodds.classifier.recipe import Settings
from textodds.decision.blend import fit_blend
from textodds.decision.overrides import Overrides
from textodds.errors import InputError
from textodds.features.analyser import Analyser
from textodds.features.featuriser import Featuriser
from textodds.features.learning import Featurised, learn
from textodds.features.rules import Rules
from textodds.labels import Labels, sorted_classes
from textodds.matrix import Matrix
from textodds.models.counts import Counts
from textodds.models.langevin import CHAINS, sample_posterior
from textodds.models.problem import NEVER_HELD_OUT, Fit, Problem
from textodds.models.scorer import Scorer

MOST_FINGERPRINTS = 2_000_000
_MOST_DRAWN_WEIGHTS = 2**24
_COSTLY = ("bayesian-logistic", "mlp")  # each fold is a whole run of its own
_ROWS_FOR_ONE_FOLD = 5000  # from here on, a fifth of the rows is enough to calibrate on


def train(settings: Settings, examples: Examples, threads: int | None, featurise: Any = learn) -> Model:
    """Cross-validation passes a `featurise` that reuses one reading of the texts."""
    if settings["model"] == "rules":
        return rules_model(settings, examples)
    examples.require_learnable()
    examples = examples.weighted(settings["class_weight"])
    model = _fitted(settings, examples, threads, featurise)
    if not settings.get("max_size"):
        return model
    is_unseen = examples.folds(examples.word_fingerprints(), 1) == 0
    trial = _fitted(settings, examples.take(np.flatnonzero(~is_unseen)), threads, learn)
    return shrinking.within_budget(model, trial, examples.take(np.flatnonzero(is_unseen)), threads)


def _fitted(settings: Settings, examples: Examples, threads: int | None, featurise: Any) -> Model:
    name, notes = settings["model"], []
    if name == "auto" and examples.targets.width > auto.MOST_LABELS:
        name = "complement-nb"
        settings = recipe.as_model(settings, name, ngrams=2, weighting="damped", alpha=0.1)
        notes = [f"With over {auto.MOST_LABELS:,} labels, auto is complement naive Bayes, whose table stays sparse."]
    plan = auto.plan(settings, examples) if name == "auto" else None
    encoder, unseen = _encoder(settings, examples, threads)
    start = recipe.featuriser(settings, examples.inputs, plan.views if plan else recipe.plain_views(settings), encoder)
    start, pruning = (auto.seeded(start, plan), plan.pruning) if plan else (start, recipe.pruning(settings))
    if name == "bayesian-logistic" and not pruning.max_features:
        pruning = replace(pruning, max_features=_MOST_DRAWN_WEIGHTS // (settings["draws"] * examples.targets.width))
    featurised = featurise(start, examples.inputs.batches(), pruning, threads)
    if not len(featurised.matrix.columns):
        raise InputError("No features are left: the texts are empty, or min_df, max_df or stop_words drop every word.")
    many_folds = (examples.inputs.size < _ROWS_FOR_ONE_FOLD or examples.labels.multilabel) and name not in _COSTLY
    folds = plan.folds if plan else (3 if many_folds else 1) * settings["calibrate"]
    problem = pose(featurised, examples, folds, threads)
    parts: dict[str, Any] = {"notes": notes}
    if plan:
        fit, parts["notes"] = auto.fit(plan, featurised, problem, examples)
    elif recipe.is_bayes(settings):
        parts["counts"], parts["bayes"] = (
            Counts.of(problem),
            recipe.naive_bayes(settings, examples.labels, start.continuous),
        )
        parts["receipts"] = _kept(examples.receipts(featurised.fingerprints))
        fit = parts["bayes"].fit(problem, parts["counts"])
    elif name == "bayesian-logistic":
        fit, parts["head"] = sample_posterior(problem, settings["C"], settings["draws"])
        notes.append(
            f"Kept {parts['head'].draws} draws from {CHAINS} chains. R-hat is {parts['head'].r_hat:.2f}; 1 is best."
        )
    elif name == "mlp":
        from textodds.neural.documents import fit_network

        fit, parts["head"] = fit_network(problem, examples.truth(np.arange(examples.inputs.size)), settings["epochs"])
    else:
        problem = problem if unseen is None else replace(problem, folds=unseen)
        fit = rebalanced(settings, examples, problem, recipe.linear(settings).fit(problem))
    return replace(finish(settings, examples, featurised, problem, fit), **parts)


def _encoder(settings: Settings, examples: Examples, threads: int | None) -> tuple[Any, np.ndarray | None]:
    """The encoder, if any. One that is fine-tuned comes with the fold that it has not seen, to calibrate on."""
    if not settings.get("encoder") or examples.inputs.texts is None:
        return None, None
    from textodds.neural.documents import fine_tuned
    from textodds.neural.encoder import Encoder
    from textodds.neural.training import using_threads

    encoder = Encoder.pretrained(settings["encoder"])
    if settings["model"] != "transformer":
        return encoder, None
    prints = examples.word_fingerprints()
    folds = examples.folds(prints, 10 * settings["calibrate"])
    folds[folds > 0] = NEVER_HELD_OUT
    rows = np.lexsort((examples.strata, prints))
    seen = examples.take(rows[folds[rows] == NEVER_HELD_OUT])
    truth, texts = seen.truth(np.arange(seen.inputs.size)), seen.inputs.strings()
    with using_threads(threads):
        return fine_tuned(encoder, texts, truth, seen.weights, seen.targets.width, settings["epochs"]), folds


def pose(featurised: Featurised, examples: Examples, folds: int, threads: int | None) -> Problem:
    return Problem(
        featurised.matrix,
        examples.targets,
        examples.labels.multilabel,
        examples.weights,
        order=np.lexsort((examples.strata, featurised.fingerprints)),
        folds=examples.folds(featurised.fingerprints, folds),
        frequencies=featurised.featuriser.column_frequencies,
        continuous=featurised.featuriser.continuous,
        threads=threads,
    )


def rebalanced(settings: Settings, examples: Examples, problem: Problem, fit: Fit) -> Fit:
    """NBSVM's interpolation moves the weights and not the bias, which costs a point where classes are uneven."""
    if settings.get("beta", 1) == 1 or problem.multilabel:
        return fit
    rows, scores = problem.held_out, fit.held_out_scores
    (share,), bias = fit_blend(scores[None], np.ones(1), examples.truth(rows), examples.weights[rows], examples.rates)
    shift = bias / share if share > 0.1 else 0
    return Fit(replace(fit.scorer, bias=fit.scorer.bias + shift), scores + shift)


def finish(settings: Settings, examples: Examples, featurised: Featurised, problem: Problem, fit: Fit) -> Model:
    held_out = examples.held_out(problem.held_out, fit.held_out_scores, featurised.fingerprints)
    rules = recipe.rules(settings, "overrides")
    return Model(
        recipe.saved(settings),
        examples.labels,
        examples.label_rows,
        float(examples.weights.sum()),
        featurised.featuriser,
        fit.scorer,
        held_out.sample(),
        held_out.calibration(settings["calibrate"]),
        _kept(featurised.fingerprints),
        telling_names(featurised, fit.scorer, examples.inputs),
        rules=rules,
        overrides=_overrides(rules, examples) if rules else None,
    )


def _kept(hashes: np.ndarray) -> np.ndarray:
    return np.sort(hashes[: 0 if len(hashes) > MOST_FINGERPRINTS else None])


def rules_model(settings: Settings, examples: Examples | None) -> Model:
    """Rules alone. Labelled rows, if there are any, tell how far each rule can be trusted."""
    rules = recipe.rules(settings, "overrides")
    assert rules
    examples = examples or Examples(
        Inputs(0, []), Labels([]), Matrix.from_dense(np.empty((0, 0), np.float32)), np.empty(0)
    )
    own = examples.labels
    others = {rule.label for rule in rules.rules if own.places([rule.label]) == [-1]}
    if len(others) + len(own.classes) < 2 and not own.multilabel:
        raise InputError(f'{settings["rules"]} has only one label. Give the other as its first line: default = "other"')
    examples = examples.under(Labels(sorted_classes([*own.classes, *others]), own.form) if others else own)
    outputs = 1 if len(examples.labels.classes) == 2 and not own.multilabel else len(examples.labels.classes)
    nothing = np.arange(0)
    held_out = examples.held_out(nothing, np.empty((0, outputs)), nothing.astype(np.uint64))
    return Model(
        recipe.saved(settings),
        examples.labels,
        examples.label_rows.astype(float),
        float(examples.weights.sum()),
        Featuriser(Analyser([])),
        Scorer.from_dense(np.empty((0, outputs)), np.zeros(outputs)),
        held_out,
        held_out.calibration(),
        held_out.fingerprints,
        rules=rules,
        overrides=_overrides(rules, examples),
    )


def _overrides(rules: Rules, examples: Examples) -> Overrides:
    labels = np.array([examples.labels.index(rule.label, f'The rule "{rule.name}"') for rule in rules.rules], np.int64)
    if examples.inputs.texts is None:
        raise InputError("Rules need texts, but these rows have none.")
    fired = np.vstack([rules.fired(texts) for batch in examples.inputs.batches() if (texts := batch().texts)])
    truth = examples.truth(np.arange(examples.inputs.size))
    multilabel = examples.labels.multilabel
    return Overrides.fit(labels, fired, truth[:, labels] if multilabel else truth[:, None] == labels, multilabel)
