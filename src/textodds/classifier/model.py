"""A trained model: everything that its file holds, and the one route from rows to scores and probabilities."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import NormalDist
from typing import Any, TypeVar

import numpy as np

from textodds import storage
from textodds.classifier.inputs import Inputs
from textodds.decision.calibration import ClassCalibration, LabelCalibration
from textodds.decision.held_out import Calibration, HeldOut
from textodds.decision.overrides import Overrides
from textodds.decision.policy import Decisions, Policy
from textodds.errors import InputError
from textodds.features.analyser import Analyser, View
from textodds.features.featuriser import Featuriser, Rows
from textodds.features.lexicon import Lexicon
from textodds.features.negation import Negation
from textodds.features.numeric import Numeric
from textodds.features.rules import Rule, Rules
from textodds.labels import Labels, listed
from textodds.matrix import Matrix, overlay
from textodds.models.counts import Counts
from textodds.models.langevin import Posterior
from textodds.models.naive_bayes import NaiveBayes
from textodds.models.network import OutputLayer
from textodds.models.scorer import Scorer
from textodds.options import MODELS
from textodds.parallel import ordered_map
from textodds.progress import tracked
from textodds.validation import require, require_array, require_strings

Result = TypeVar("Result")

_SCORES_IN_A_BATCH = 2**18
_PARTS = (
    *(Labels, Featuriser, Analyser, View, Negation, Numeric, Lexicon, Rules, Rule, "textodds.neural.encoder.Encoder"),
    *(Scorer, NaiveBayes, Counts, Posterior, OutputLayer, HeldOut, ClassCalibration, LabelCalibration, Overrides),
)


@dataclass(eq=False)
class Model:
    settings: dict[str, Any]  # the model's name and its options, with files by name alone
    labels: Labels
    label_rows: np.ndarray  # each label's weight of training rows
    total_rows: float
    featuriser: Featuriser
    scorer: Scorer
    held_out: HeldOut
    calibration: Calibration
    fingerprints: np.ndarray  # of the training rows, sorted; empty where there were too many to keep
    names: dict[int, str] = field(default_factory=dict)  # of the most telling n-grams, by column
    notes: list[str] = field(default_factory=list)  # what training chose
    text_column: str | None = None
    bayes: NaiveBayes | None = None
    counts: Counts | None = None  # which naive Bayes is made from
    receipts: np.ndarray = field(
        default_factory=lambda: np.empty(0, np.uint64)
    )  # of the counted rows, like fingerprints
    head: Any = None  # what turns the scorer's outputs into scores, where they are not the scores themselves
    rules: Rules | None = None  # those that override the model
    overrides: Overrides | None = None

    def check(self) -> None:
        require(self.settings.keys() == {"model", *MODELS[self.settings["model"]]})
        require_strings([*self.names.values(), *self.notes, self.text_column or "", self.unknown_label or ""])
        self.labels.check()
        self.featuriser.check()
        labels, width, multilabel = len(self.labels.classes), self.featuriser.width, self.labels.multilabel
        require_array(self.label_rows, np.float64, (labels,))
        require(self.label_rows.min() >= 0 and 0 <= self.total_rows < np.inf)
        require(all(type(column) is int and 0 <= column < width for column in self.names))
        require_array(self.fingerprints, np.uint64, (None,))
        require_array(self.receipts, np.uint64, (None,))
        self.scorer.check(width)
        if self.head:
            self.head.check(len(self.scorer.bias), self.outputs)
        require(self.head or len(self.scorer.bias) == self.outputs)
        self.held_out.check(self.outputs, labels, multilabel)
        require(isinstance(self.calibration, LabelCalibration if multilabel else ClassCalibration))
        self.calibration.check(self.outputs)
        if self.counts:
            self.counts.check(width, labels, multilabel)
        if self.bayes:
            self.bayes.check(width)
        require((self.rules is None) == (self.overrides is None))
        if self.rules and self.overrides:
            self.rules.check()
            self.overrides.check(len(self.rules.rules), labels)

    def without_row_hashes(self) -> "Model":
        return replace(self, fingerprints=self.fingerprints[:0], receipts=self.receipts[:0])

    def save(self, path: str | os.PathLike[str]) -> None:
        storage.write(path, self)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        return storage.read(path, cls, _PARTS)

    @property
    def outputs(self) -> int:
        """How many scores a row gets. Two classes share one: the second's lead."""
        return 1 if len(self.labels.classes) == 2 and not self.labels.multilabel else len(self.labels.classes)

    @property
    def summary(self) -> str:
        return f"{self.featuriser.rows:,} rows, {len(self.labels.classes):,} labels, {self.featuriser.width:,} features"

    @property
    def reading(self) -> dict[str, Any]:
        """For a `Source` of rows like those that the model learned from."""
        numeric = self.featuriser.numeric
        return {"prefer_text": self.text_column, "numeric": numeric.names if numeric else ()}

    @property
    def unknown_label(self) -> str | None:
        return self.settings["unknown_label"]

    @cached_property
    def base_rates(self) -> np.ndarray:
        """The probabilities of a text with no known evidence."""
        if self.bayes and self.bayes.prior == "uniform" and not self.labels.multilabel:
            return np.full(len(self.label_rows), 1 / len(self.label_rows))
        if self.bayes and isinstance(self.bayes.prior, list):
            return np.array(self.bayes.prior)
        return (self.label_rows + 1) / (self.total_rows + (2 if self.labels.multilabel else len(self.label_rows)))

    def scores(self, *parts: Matrix) -> np.ndarray:
        """(rows, outputs), before calibration."""
        scores = self.scorer.score(*parts)
        if self.bayes and self.counts and self.bayes.estimate == "bayes":
            scores += self.bayes.correction(self.counts, overlay(parts))
        return self.head.scores(scores) if self.head else scores

    def inputs(self, data: Any, numbers: Any = None) -> Inputs:
        """What a user passes, checked against what the model was trained on."""
        featuriser = self.featuriser
        inputs = Inputs.of(data, numbers, not featuriser.given_width)
        if inputs.texts is None and (featuriser.reads_text or self.rules):
            raise InputError("This model was trained on texts, but was given none.")
        if featuriser.given_width != (inputs.given.width if inputs.given else 0):
            raise InputError(f"This model takes a matrix of {featuriser.given_width:,} columns, as in training.")
        if featuriser.numeric is None:
            if inputs.numbers is not None:
                raise InputError("This model was trained without numeric columns. Leave them out.")
            return inputs
        wanted, found = featuriser.numeric.names, inputs.number_names
        if inputs.numbers is not None and found and set(wanted) <= set(found):
            return replace(
                inputs, numbers=inputs.numbers[:, [found.index(name) for name in wanted]], number_names=wanted
            )
        misnamed = found and wanted != unnamed_columns(len(wanted))
        if inputs.numbers is None or inputs.numbers.shape[1] != len(wanted) or misnamed:
            raise InputError(f"This model needs the numeric columns {listed(wanted)}. Pass them as numbers=.")
        return inputs

    def each_batch(
        self, work: Callable[["Predictions"], Result], inputs: Inputs, threads: int | None
    ) -> Iterator[Result]:
        if inputs.size == 1:  # Batches, threads and progress would cost more than the work.
            return iter([work(Predictions(self, inputs.rows(0, 1)))])
        batches = inputs.batches(max(_SCORES_IN_A_BATCH // len(self.scorer.bias), 1))
        results = ordered_map(lambda batch: work(Predictions(self, batch())), batches, threads)
        return tracked(results, "Predicting", len(batches))

    def decide(self, inputs: Inputs, policy: Policy, threads: int | None) -> Decisions:
        return Decisions.joined(list(self.each_batch(lambda batch: batch.decisions(policy), inputs, threads)))

    def policy(self, costs: Any = None, precision: Any = None, top: int | None = None) -> Policy:
        if isinstance(costs, str | os.PathLike):
            from textodds.readers.costs import read_costs

            costs = read_costs(costs)
        return Policy.of(self.labels, self.unknown_label, self.held_out, self.calibration, costs, precision, top)


def unnamed_columns(count: int) -> list[str]:
    return [f"column {number + 1}" for number in range(count)]


class Predictions:
    """A model's view of one batch of rows. Each part is worked out when it is asked for."""

    def __init__(self, model: Model, rows: Rows) -> None:
        self.model, self.rows = model, rows
        self._parts, self.known = model.featuriser.parts(rows)
        self.scores = model.scores(*self._parts)
        self.fired = model.rules.fired(rows.texts) if model.rules and rows.texts else None

    @cached_property
    def matrix(self) -> Matrix:
        return overlay(self._parts)

    @property
    def ruled(self) -> np.ndarray:
        return np.zeros(self.rows.size, bool) if self.fired is None else self.fired.sum(axis=1) > 0

    @property
    def _falls_back(self) -> bool:
        """Whether some rows get the base rates. An uncalibrated model keeps its textbook answer."""
        return self.model.settings.get("calibrate", True) and int(np.count_nonzero(self.known)) < self.rows.size

    def probabilities(self) -> np.ndarray:
        model = self.model
        probabilities = model.calibration.probabilities(self.scores)
        if self._falls_back:
            probabilities[~self.known] = model.base_rates
        if model.overrides and self.fired is not None:
            model.overrides.revise(self.fired, probabilities, model.labels.multilabel)
        return probabilities

    def chosen(self) -> np.ndarray:
        """Class numbers or, for multi-label data, a (rows, labels) mask."""
        model = self.model
        chosen = model.calibration.choose(self.scores)
        if self._falls_back:
            chosen[~self.known] = model.base_rates > 0.5 if model.labels.multilabel else model.base_rates.argmax()
        if model.overrides and self.fired is not None:
            model.overrides.choose(self.fired, chosen)
        return chosen

    def intervals(self, level: float) -> np.ndarray:
        """(rows, labels, 2): the ends of each probability's central credible interval."""
        model = self.model
        if not 0 < level < 1:
            raise InputError(f"An interval's level must be above 0 and below 1, such as 0.9, not {level}.")
        if isinstance(model.head, Posterior):
            ends = list(model.head.quantiles(model.scorer.score(self.matrix), level, model.labels.multilabel))
        elif model.bayes and model.counts:
            variances = model.bayes.score_variances(model.counts, self.matrix)
            ends = model.calibration.shifted(self.scores, variances, NormalDist().inv_cdf((1 + level) / 2))
        else:
            raise InputError("Only bayesian-logistic, and naive Bayes without a max_size, give intervals.")
        ends.append(self.probabilities())
        return np.stack([np.min(ends, axis=0), np.max(ends, axis=0)], axis=-1)

    def answers(self) -> Any:
        """The labels, in the form that the training labels came in."""
        labels, unknown = self.model.labels, self.model.unknown_label
        if unknown is None or labels.multilabel:
            return labels.decode(self.chosen())
        return np.where(self.known | self.ruled, labels.objects[self.chosen()], unknown)

    def decisions(self, policy: Policy) -> Decisions:
        return policy.decide(self.probabilities(), self.chosen(), self.known, self.ruled)
