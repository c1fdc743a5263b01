"""`compare`: several models on the same folds."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from textodds.errors import InputError
from textodds.evaluation.counts import Outcomes
from textodds.evaluation.folds import Folds
from textodds.evaluation.result import Evaluation
from textodds.evaluation.significance import holm, mcnemar, swap_test
from textodds.evaluation.tally import Tally
from textodds.options import Options

DEFAULT_MODELS = ("auto", "multinomial-nb", "svm", "nbsvm", "logistic")
LEVEL = 0.05


@dataclass(frozen=True)
class Contender:
    name: str
    evaluation: Evaluation  # of all the rows, each from the fold that held it out
    seconds: float  # to train and predict, over all the folds
    p_value: float | None = None  # against the best, which has none

    @property
    def verdict(self) -> str:
        return "best" if self.p_value is None else "worse" if self.p_value < LEVEL else "unclear"


@dataclass(frozen=True)
class Comparison:
    """Best first: by accuracy or, for multi-label data, by micro-F1."""

    models: list[Contender]
    folds: int

    @property
    def best(self) -> Contender:
        return self.models[0]

    @property
    def measure(self) -> str:
        return "micro_f1" if self.best.evaluation.multilabel else "accuracy"

    @property
    def test(self) -> str:
        name = "a paired randomisation test" if self.best.evaluation.multilabel else "McNemar's exact test"
        return name + " with Holm's correction" * (len(self.models) > 2)

    def table(self) -> list[dict[str, Any]]:
        """A record for each model. `low` and `high` are the measure's 95% interval."""
        return [
            {"model": each.name, self.measure: getattr(each.evaluation, self.measure)}
            | dict(zip(("low", "high"), each.evaluation.intervals.get(self.measure, (None, None)), strict=True))
            | {name: getattr(each.evaluation, name) for name in ("macro_f1", "macro_auc", "log_loss", "ece")}
            | {"seconds": each.seconds, "p_value": each.p_value, "verdict": each.verdict}
            for each in self.models
        ]

    def to_dict(self) -> dict[str, Any]:
        about = {"rows": self.best.evaluation.rows, "folds": self.folds, "measure": self.measure, "test": self.test}
        return about | {"baseline_accuracy": self.best.evaluation.baseline_accuracy, "models": self.table()}

    def __repr__(self) -> str:
        lines = (
            f"{r['model']}: {r[self.measure] or 0:.4f} in {r['seconds']:.2f} s, {r['verdict']}" for r in self.table()
        )
        return "\n  ".join([f"Comparison by {self.measure} over {self.folds} folds", *lines])


def compare(
    texts: Any,
    labels: Any = None,
    models: Sequence[str | Options] | Mapping[str, str | Options] = DEFAULT_MODELS,
    folds: int = 5,
    *,
    numbers: Any = None,
) -> Comparison:
    """Cross-validate models, given as names or as `Classifier`s, and test each against the best.

    A mapping gives the models names of your own. What `textodds.read` gives may stand for both texts and labels.
    """
    contenders = _named(models)
    settings = {name: options.settings() for name, options in contenders.items()}
    dealt = Folds(texts, labels, folds, numbers)
    results = [_cross_validate(name, dealt, settings[name], contenders[name].threads) for name in contenders]
    multilabel = dealt.examples.labels.multilabel
    results.sort(key=lambda result: -(getattr(result[0].evaluation, "micro_f1" if multilabel else "accuracy") or 0))
    (best, best_rows), *others = results
    tests = [
        swap_test(best_rows, rows) if multilabel else mcnemar(best_rows[:, 0] > 0, rows[:, 0] > 0) for _, rows in others
    ]
    return Comparison(
        [best, *(replace(other[0], p_value=p) for other, p in zip(others, holm(tests), strict=True))], folds
    )


def _named(models: Any) -> dict[str, Options]:
    models = [models] if isinstance(models, str | Options) else models
    named = list(models.items()) if isinstance(models, Mapping) else [(model, model) for model in models]
    found = {str(name): model if isinstance(model, Options) else Options(model=model) for name, model in named}
    if not found or len(found) < len(named):
        raise InputError("Name at least one model to compare, and each only once.")
    return found


def _cross_validate(name: str, folds: Folds, settings: Any, threads: int | None) -> tuple[Contender, np.ndarray]:
    """Also, for each row: how many of its labels were right, and its true labels plus its given ones."""
    examples = folds.examples
    tally = Tally(examples.labels.classes, examples.labels.multilabel)
    by_row = np.zeros((examples.inputs.size, 2), np.int64)
    began = time.perf_counter()
    for rows, answers in folds.predict(settings, threads):
        tally.add(*answers)
        hits = Outcomes.of_rows(answers.true, answers.predicted, tally.known).hits[0]
        by_row[rows, 0] = np.bincount(hits, minlength=len(rows))
        by_row[rows, 1] = np.diff(answers.true.offsets) + np.diff(answers.predicted.offsets)
    return Contender(name, tally.result(), time.perf_counter() - began), by_row
