"""Decisions as Arrow columns, for writing. Arrays are built from buffers, as `pa.array` would import pandas."""

import numpy as np
import pyarrow as pa

from textodds.decision.policy import REASONS, Decisions, Policy
from textodds.readers.arrays import from_numbers, from_strings

_DECIMALS = 6


def decision_table(decisions: Decisions, kept: dict[str, pa.Array], with_reasons: bool) -> pa.RecordBatch:
    """The kept columns, then `label` and `probability`, then whatever else was asked for."""
    names = from_strings(list(map(str, decisions.names)))
    label = names.take(from_numbers(decisions.codes, decisions.answered if decisions.counts is None else None))
    probability = _rounded(decisions.probabilities)
    if decisions.counts is not None:
        offsets = from_numbers(decisions.offsets.astype(np.int32))
        label, probability = (pa.ListArray.from_arrays(offsets, cells) for cells in (label, probability))
    columns = {"label": label, "probability": probability}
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
    """For an input without rows, whose output still has its header."""
    nothing, probabilities = np.empty(0, bool), np.empty((0, len(policy.labels.classes)))
    return policy.decide(
        probabilities, probabilities > 0 if policy.labels.multilabel else np.arange(0), nothing, nothing
    )


def _rounded(values: np.ndarray) -> pa.Array:
    return from_numbers(values.round(_DECIMALS))
