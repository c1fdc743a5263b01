"""Making a model's file fit a budget: only the n-grams that move scores most, at one byte a weight."""

from dataclasses import replace

import numpy as np

from textodds import storage
from textodds.classifier.examples import Examples
from textodds.classifier.model import Model
from textodds.decision.calibration import FEWEST_ROWS
from textodds.decision.held_out import HeldOut
from textodds.errors import InputError
from textodds.features.learning import transform
from textodds.models.scorer import Scorer

_EXTRAS_SHARE = 0.03  # of the budget, each for held-out scores and for names
_BYTES_PER_NAME, _BYTES_PER_NGRAM = 24, 12
_WEIGHTS_AT_ONCE = 2**22


def within_budget(model: Model, trial: Model, unseen: Examples, threads: int | None) -> Model:
    """`trial` is the same kind of model, trained without the rows `unseen`. Shrinking it too shows what that costs."""
    budget = model.settings["max_size"]
    if (size := _size(model)) <= budget:
        return model
    if model.bayes and (model.bayes.numeric or model.bayes.estimate == "bayes"):
        raise InputError("Naive Bayes with numeric columns or estimate=bayes cannot be shrunk. Use max_features.")
    note = f"Shrunk from {size / 1e6:.2f} MB and {model.featuriser.width:,} features."
    if unseen.inputs.size:
        before, after = (_judged(each, unseen, threads) for each in (trial, _shrunk(trial, budget)))
        was, now = (held_out.quality(held_out.calibration())[0] for held_out in (before, after))
        note += f" On {len(after):,} held-out rows, that took the score from {was:.1%} to {now:.1%}."
        model = replace(model, held_out=after, calibration=after.calibration(model.settings["calibrate"]))
    return _shrunk(replace(model, notes=[*model.notes, note]), budget)


def _size(model: Model) -> int:
    return sum(map(len, storage.encode(model)))


def _judged(model: Model, examples: Examples, threads: int | None) -> HeldOut:
    found = transform(model.featuriser, examples.inputs.batches(), threads)
    return examples.held_out(np.arange(examples.inputs.size), model.scores(found.matrix), found.fingerprints)


def _shrunk(model: Model, budget: int) -> Model:
    spare, first = int(_EXTRAS_SHARE * budget), model.featuriser.first_ngram
    rows = max(spare // (16 + 4 * model.outputs), FEWEST_ROWS)
    lean = replace(model.without_row_hashes(), bayes=None, counts=None)
    lean.held_out = model.held_out.sample(rows * model.outputs)
    ranked, each = np.argsort(-_reach(model), kind="stable"), _BYTES_PER_NGRAM + len(model.scorer.bias)
    count = min(len(ranked), budget // each)
    while True:
        featuriser, columns = model.featuriser.keeping(ranked[:count])
        featuriser.frequencies = featuriser.frequencies.clip(max=2**31 - 1).astype(np.int32)
        named = np.flatnonzero(np.isin(columns, list(model.names)))[: spare // _BYTES_PER_NAME].tolist()
        scorer = Scorer.quantised(_table(model, columns), model.scorer.bias)
        small = replace(
            lean, featuriser=featuriser, scorer=scorer, names={at: model.names[columns[at]] for at in named}
        )
        if (excess := _size(small) - budget) <= 0:
            return small
        count -= excess // each + 1
        if count < (0 if first else 1):
            raise InputError(
                f"This model cannot fit in {budget:,} bytes: its labels, settings and any lexicon or encoder take "
                f"nearly {_size(small):,}. Raise max_size."
            )


def _table(model: Model, columns: np.ndarray) -> np.ndarray:
    """Where classes compete, only the differences between their weights matter."""
    table = model.scorer.table(columns)
    competing = model.outputs > 1 and not (model.labels.multilabel or model.head)
    return table - table.mean(axis=1, keepdims=True) if competing else table


def _reach(model: Model) -> np.ndarray:
    """For each n-gram, the sum over the training rows of the squares of what it adds to their scores."""
    featuriser = model.featuriser
    columns = np.arange(featuriser.first_ngram, featuriser.width)
    blocks = np.array_split(columns, len(columns) * len(model.scorer.bias) // _WEIGHTS_AT_ONCE + 1)
    squares = np.concatenate([(_table(model, block) ** 2).sum(axis=1) for block in blocks])
    # A training row's own rare n-grams fit that row, and seldom come again.
    return (
        squares
        * np.maximum(featuriser.frequencies - 0.9, 0.1)
        * (featuriser.idf[1:] ** 2 if len(featuriser.idf) else 1)
    )
