"""Decisions as Arrow columns, for writing. Arrays are built from buffers, as `pa.array` would import pandas."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from textodds.classifier.model import Model, Predictions
from textodds.decision.policy import REASONS, Decisions, Policy
from textodds.matrix import owners
from textodds.readers.arrays import from_numbers, from_strings

_DECIMALS = 6


class Totals(NamedTuple):
    rows: int
    answered: int
    without_evidence: int


@dataclass
class Tabulator:
    """From a `Source`'s batches to tables of results."""

    model: Model
    policy: Policy
    with_reasons: bool = False
    with_texts: bool = False
    interval: float | None = None

    def table(self, batch: Any) -> tuple[pa.RecordBatch, Totals]:
        parts = self.model.each_batch(self._decide, self.model.inputs(batch), threads=1)
        decisions = Decisions.joined(list(parts))
        kept = {"text": batch.texts} if self.with_texts and batch.texts is not None else batch.kept
        unknown = decisions.reason_codes == REASONS.index("no evidence")
        totals = Totals(len(decisions), int(decisions.answered.sum()), int(unknown.sum()))
        return decision_table(decisions, kept, self.with_reasons), totals

    def empty(self, keep: Iterable[str] = ()) -> pa.RecordBatch:
        """For an input without rows, whose output still has its header."""
        decisions = no_decisions(self.policy)
        decisions.intervals = None if self.interval is None else np.empty((0, 2))
        return decision_table(decisions, dict.fromkeys(keep, from_strings([])), self.with_reasons)

    def _decide(self, batch: Predictions) -> Decisions:
        decisions = batch.decisions(self.policy)
        if self.interval is not None:
            ends = batch.intervals(self.interval)
            ends = np.concatenate([ends, np.broadcast_to([0.0, 1.0], (len(ends), 1, 2))], axis=1)  # for unknown_label
            decisions.intervals = ends[owners(decisions.offsets), decisions.codes]
        return decisions


def decision_table(decisions: Decisions, kept: dict[str, pa.Array], with_reasons: bool) -> pa.RecordBatch:
    """The kept columns, then `label` and `probability`, then whatever else was asked for."""
    names = from_strings(list(map(str, decisions.names)))
    label = names.take(from_numbers(decisions.codes, decisions.answered if decisions.counts is None else None))
    columns = {"label": label, "probability": _rounded(decisions.probabilities)}
    if decisions.intervals is not None:
        columns["low"], columns["high"] = map(_rounded, decisions.intervals.T)
    if decisions.counts is not None:
        offsets = from_numbers(decisions.offsets.astype(np.int32))
        columns = {name: pa.ListArray.from_arrays(offsets, cells) for name, cells in columns.items()}
    if with_reasons:
        columns["reason"] = from_strings(REASONS).take(from_numbers(decisions.reason_codes))
    if decisions.expected_costs is not None:
        columns["expected_cost"] = _rounded(decisions.expected_costs)
    if decisions.top_codes is not None and decisions.top_probabilities is not None:
        for rank in range(decisions.top_codes.shape[1]):
            columns[f"label_{rank + 1}"] = names.take(from_numbers(decisions.top_codes[:, rank]))
            columns[f"probability_{rank + 1}"] = _rounded(decisions.top_probabilities[:, rank])
    columns = {f"input_{name}" if name in columns else name: column for name, column in kept.items()} | columns
    return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))


def no_decisions(policy: Policy) -> Decisions:
    nothing, probabilities = np.empty(0, bool), np.empty((0, len(policy.labels.classes)))
    return policy.decide(
        probabilities, probabilities > 0 if policy.labels.multilabel else np.arange(0), nothing, nothing
    )


def _rounded(values: np.ndarray) -> pa.Array:
    return from_numbers(np.ascontiguousarray(values.round(_DECIMALS)))
