"""Counting predictions batch by batch, in memory that does not grow with the rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from textodds.decision.costs import cost_matrix
from textodds.errors import InputError
from textodds.evaluation.confusion import Confusion, count_pairs, merge_pairs
from textodds.evaluation.counts import Outcomes, Totals
from textodds.evaluation.reliability import Reliability
from textodds.evaluation.result import Evaluation
from textodds.evaluation.sample import Answers, Sample
from textodds.labels import Labels, listed
from textodds.limits import MAX_LABELS
from textodds.matrix import Matrix

SAMPLE_ROWS, SAMPLE_PROBABILITIES = 200_000, 5_000_000


class Tally:
    """Labels are numbered as in `classes`. Others get the next numbers when they are met."""

    def __init__(self, classes: list[Any], multilabel: bool, sample_size: int | None = None) -> None:
        self.labels, self.multilabel, self.known = list(classes), multilabel, len(classes)
        self._places = {label: place for place, label in enumerate(classes)}
        self._classes = Labels(classes)
        self._sample = Sample(sample_size or min(SAMPLE_ROWS, max(1000, SAMPLE_PROBABILITIES // max(self.known, 1))))
        self._reliability = Reliability()
        self._cells: list[np.ndarray] = []
        self._totals = Totals(np.zeros(0), np.zeros(0), np.zeros(0), 0, 0, 0)
        self._rows = self._unlabelled = 0

    def places(self, labels: list[Any]) -> np.ndarray:
        new = [label for label in labels if label not in self._places]
        for label, place in zip(new, self._classes.places(new), strict=True):
            self._places[label] = len(self.labels) if place < 0 else place
            self.labels += [label] * (place < 0)
        if len(self.labels) - self.known > MAX_LABELS:
            raise InputError(f"The test labels are past the limit of {MAX_LABELS:,} kinds. Is this the label column?")
        return np.array([self._places[label] for label in labels], np.int32)

    def number(self, labels: Labels, matrix: Matrix) -> Matrix:
        """What `encode_labels` gave, in this tally's numbers."""
        return matrix._replace(columns=self.places(labels.classes).take(matrix.columns), width=len(self.labels))

    def add(self, true: Matrix, predicted: Matrix, probabilities: np.ndarray | None = None) -> None:
        answers = Answers(true, predicted, np.empty((true.rows, 0)) if probabilities is None else probabilities)
        if not self.multilabel and len(true.columns) < true.rows:
            answers = answers.take(np.flatnonzero(np.diff(true.offsets)))
            self._unlabelled += true.rows - answers.true.rows
        self._rows += answers.true.rows
        if self.multilabel:
            outcomes = Outcomes.of_rows(true, predicted, len(self.labels))
            self._totals = self._totals.plus(outcomes.totals(outcomes.sizes))
            if probabilities is not None:
                self._reliability.add_labels(probabilities, answers.truth())
        else:
            self._cells.append(count_pairs(answers.true.columns, codes_of(answers.predicted), len(self.labels)))
            if sum(part.size for part in self._cells) > 2 * self._cells[0].size:
                self._cells = [merge_pairs(self._cells, len(self.labels))]
            if probabilities is not None:
                self._reliability.add_classes(answers.probabilities, answers.true.columns)
        if self.multilabel or probabilities is not None:
            self._sample.add(answers)

    def result(self, costs: Mapping[Any, Any] | None = None) -> Evaluation:
        if not self._rows:
            raise InputError("There is nothing to evaluate: no row has a true label.")
        confusion, totals = None, self._totals
        if not self.multilabel:
            true, predicted, counts = merge_pairs(self._cells, len(self.labels))
            confusion = Confusion(self.labels, true, predicted, counts)
            totals = Outcomes.of_cells(true, predicted, counts, len(self.labels)).totals(counts)
        reliability = self._reliability if self._reliability.claims.any() else None
        return Evaluation(
            self.labels,
            totals,
            confusion,
            self._sample.rows() if reliability or self.multilabel else None,
            reliability,
            mean_cost=None if costs is None else _mean_cost(costs, confusion),
            unseen_labels=[self.labels[at] for at in np.flatnonzero(totals.support) if at >= self.known],
            unlabelled_rows=self._unlabelled,
        )


def codes_of(single: Matrix) -> np.ndarray:
    """Each row's one label, or -1."""
    if len(single.columns) == single.rows:
        return single.columns
    codes = np.full(single.rows, -1, np.int32)
    codes[np.diff(single.offsets) > 0] = single.columns
    return codes


def matrix_of(chosen: np.ndarray, width: int) -> Matrix:
    """From each row's class number, or from a (rows, labels) mask."""
    if chosen.ndim == 2:
        return Matrix.from_dense(chosen.astype(np.float32))
    return Matrix(np.arange(len(chosen) + 1), chosen.astype(np.int32), np.ones(len(chosen), np.float32), width)


def _mean_cost(costs: Mapping[Any, Any], confusion: Confusion | None) -> float:
    if confusion is None:
        raise InputError("Costs are for data with one label a row, and this data is multi-label.")
    if (confusion.predicted < 0).any():
        silent = [confusion.labels[at] for at in confusion.true[confusion.predicted < 0]]
        raise InputError(f"Some rows of {listed(silent)} have no prediction, which has no cost. Leave those rows out.")
    matrix = cost_matrix(costs, Labels(confusion.labels))
    return float(np.average(matrix[confusion.true, confusion.predicted], weights=confusion.counts))
