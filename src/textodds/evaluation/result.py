"""The figures for a set of predictions. One that is undefined is None."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from textodds.evaluation.confusion import Confusion
from textodds.evaluation.counts import Outcomes, Totals, bootstrap
from textodds.evaluation.ranking import Ranking
from textodds.evaluation.reliability import Reliability
from textodds.evaluation.sample import Answers, label_sets
from textodds.labels import listed

_FIGURES = """rows unlabelled_rows seen_in_training multilabel accuracy baseline_accuracy baseline_label
    macro_precision macro_recall macro_f1 harmonic_macro_f1 micro_precision micro_recall micro_f1
    weighted_precision weighted_recall weighted_f1 samples_f1 hamming_loss
    macro_auc micro_auc macro_average_precision micro_average_precision ranked_rows log_loss ece mean_cost
    unseen_labels"""


def defined(figure: Any) -> float | None:
    return None if np.isnan(figure) else float(figure)


@dataclass(frozen=True)
class ClassFigures:
    label: Any
    support: int  # rows that have the label
    predicted: int  # rows that were given it
    correct: int
    precision: float | None
    recall: float | None
    f1: float | None
    auc: float | None
    average_precision: float | None


class _Average:
    """An attribute that is one of `Totals.averages`."""

    def __set_name__(self, _owner: type, name: str) -> None:
        self.name = name

    def __get__(self, evaluation: "Evaluation", _owner: type) -> Any:
        return self if evaluation is None else defined(evaluation.averages[self.name])


@dataclass(eq=False, repr=False)
class Evaluation:
    """Rankings and intervals take longer than the rest, so they are worked out when they are first read.

    `macro_f1` is the mean of the classes' F1, and `harmonic_macro_f1` the harmonic mean of macro precision and macro
    recall. For multi-label data, `accuracy` is the share of rows whose labels are all right.
    """

    labels: list[Any]
    totals: Totals
    confusion: Confusion | None  # None for multi-label data
    sample: Answers | None = None
    reliability: Reliability | None = None
    mean_cost: float | None = None
    unseen_labels: list[Any] = field(default_factory=list)
    unlabelled_rows: int = 0
    seen_in_training: int | None = None

    accuracy, harmonic_macro_f1 = _Average(), _Average()
    macro_precision, macro_recall, macro_f1 = _Average(), _Average(), _Average()
    micro_precision, micro_recall, micro_f1 = _Average(), _Average(), _Average()
    weighted_precision, weighted_recall, weighted_f1 = _Average(), _Average(), _Average()

    def __repr__(self) -> str:
        figures = {name: getattr(self, name) for name in ("accuracy", "macro_f1", "micro_f1", "log_loss")}
        shown = "".join(f", {name}={value:.4f}" for name, value in figures.items() if value is not None)
        return f"Evaluation(rows={self.rows}{shown})"

    def to_dict(self) -> dict[str, Any]:
        """Everything, in types that are valid JSON."""
        return {name: getattr(self, name) for name in _FIGURES.split()} | {
            "intervals": {name: list(ends) for name, ends in self.intervals.items()},
            "per_class": [asdict(figures) for figures in self.per_class.values()],
            "confusion": self.confusion and self.confusion.cells(),
            "notes": self.notes,
        }

    @cached_property
    def averages(self) -> dict[str, float]:
        return self.totals.averages()

    @property
    def rows(self) -> int:
        return int(self.totals.rows)

    @property
    def multilabel(self) -> bool:
        return self.confusion is None

    @property
    def samples_f1(self) -> float | None:
        return float(self.totals.row_f1 / self.rows) if self.multilabel else None

    @property
    def hamming_loss(self) -> float | None:
        wrong = (self.totals.support + self.totals.given - 2 * self.totals.hits).sum()
        return float(wrong / self.rows / max(len(self.labels), 1)) if self.multilabel else None

    @property
    def baseline_label(self) -> Any:
        """The commonest true label, or list of labels."""
        return self._baseline[0]

    @property
    def baseline_accuracy(self) -> float:
        return self._baseline[1]

    @cached_property
    def _baseline(self) -> tuple[Any, float]:
        if self.confusion or not self.sample:
            return self.labels[self.totals.support.argmax()], float(self.totals.support.max() / self.rows)
        offsets, columns, *_ = self.sample.true
        sets = label_sets(self.sample.true)
        _, firsts, counts = np.unique(sets, return_index=True, return_counts=True)
        row = firsts[counts.argmax()]
        return [self.labels[at] for at in columns[offsets[row] : offsets[row + 1]]], float(counts.max() / len(sets))

    @cached_property
    def per_class(self) -> dict[Any, ClassFigures]:
        """For each label that was true or given at least once."""
        counts = np.array([self.totals.support, self.totals.given, self.totals.hits], np.int64).T.tolist()
        figures = np.vstack([self.totals.by_label(), self._areas]).T.tolist()
        return {
            label: ClassFigures(label, support, given, hits, *(None if x != x else x for x in row))
            for label, (support, given, hits), row in zip(self.labels, counts, figures, strict=True)
            if support or given
        }

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """95% bootstrap intervals for accuracy and the averages of precision, recall and F1."""
        if cells := self.confusion:
            return bootstrap(
                Outcomes.of_cells(cells.true, cells.predicted, cells.counts, len(self.labels)), self.totals
            )
        assert self.sample
        return bootstrap(Outcomes.of_rows(self.sample.true, self.sample.predicted, len(self.labels)), self.totals)

    @property
    def log_loss(self) -> float | None:
        return self.reliability.log_loss if self.reliability else None

    @property
    def ece(self) -> float | None:
        return self.reliability.error if self.reliability else None

    @property
    def ranked_rows(self) -> int | None:
        """How many rows the areas under curves come from."""
        return self.sample.true.rows if self.sample and self.reliability else None

    @property
    def macro_auc(self) -> float | None:
        return _mean_of_defined(self._areas[0])

    @property
    def macro_average_precision(self) -> float | None:
        return _mean_of_defined(self._areas[1])

    @property
    def micro_auc(self) -> float | None:
        return self._pooled_areas[0]

    @property
    def micro_average_precision(self) -> float | None:
        return self._pooled_areas[1]

    def ranking(self, place: int | None = None) -> Ranking:
        """The curves of the label at this place in `labels`, or of all labels pooled. Needs probabilities."""
        assert self.sample
        columns = slice(None) if place is None else place
        return Ranking.of(self.sample.probabilities[:, columns].ravel(), self._truth[:, columns].ravel())

    def selective_ranking(self) -> Ranking:
        """Rows from the surest answer down, where a hit is a row with no mistake. Needs probabilities."""
        assert self.sample
        true, predicted, probabilities = self.sample
        if self.multilabel:
            sureness = np.maximum(probabilities, 1 - probabilities).prod(axis=1)
            return Ranking.of(sureness, Outcomes.of_rows(true, predicted, len(self.labels)).row_f1 == 1)
        return Ranking.of(probabilities.max(axis=1), probabilities.argmax(axis=1) == true.columns)

    @cached_property
    def _truth(self) -> np.ndarray:
        assert self.sample
        return self.sample.truth()

    @cached_property
    def _areas(self) -> np.ndarray:
        areas = np.full((2, len(self.labels)), np.nan)
        for place in np.flatnonzero(self._truth.any(axis=0)).tolist() if self.reliability else ():
            ranking = self.ranking(place)
            areas[:, place] = ranking.auc, ranking.average_precision
        return areas

    @cached_property
    def _pooled_areas(self) -> tuple[float | None, float | None]:
        if not self.reliability:
            return None, None
        ranking = self.ranking()
        return defined(ranking.auc), defined(ranking.average_precision)

    @property
    def notes(self) -> list[str]:
        """What a reader should know before trusting the figures."""
        notes, classes = [], self.per_class.values()
        if self.seen_in_training:
            notes.append(
                f"{self.seen_in_training:,} of the {self.rows:,} test texts ({self.seen_in_training / self.rows:.1%}) "
                "were also in the training data. New texts may score lower."
            )
        if self.unlabelled_rows:
            notes.append(f"Rows left out because they have no label: {self.unlabelled_rows:,}.")
        if self.unseen_labels:
            notes.append(f"Labels that the model never learned count as errors: {listed(self.unseen_labels)}.")
        if never := [each.label for each in classes if not each.predicted and each.label not in self.unseen_labels]:
            notes.append(f"Never predicted, so precision is undefined and averages count it as 0: {listed(never)}.")
        if absent := [each.label for each in classes if not each.support]:
            notes.append(f"Never the true label, so recall is undefined and averages count it as 0: {listed(absent)}.")
        if self.sample and self.sample.true.rows < self.rows:
            sampled = "AUC, average precision" + (", the baseline, intervals" if self.multilabel else "")
            notes.append(f"{sampled} and curves come from a random sample of {self.sample.true.rows:,} rows.")
        return notes


def _mean_of_defined(figures: np.ndarray) -> float | None:
    return float(np.nanmean(figures)) if np.isfinite(figures).any() else None
