"""From probabilities to answers, under costs and a precision target."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from textodds.decision.costs import cost_matrix
from textodds.decision.held_out import Calibration, HeldOut
from textodds.decision.precision import precision_cutoffs
from textodds.errors import InputError
from textodds.labels import Labels
from textodds.matrix import offsets_from

REASONS = ("model", "cost", "rule", "abstained", "no evidence")
_MODEL, _COST, _RULE, _ABSTAINED, _NO_EVIDENCE = range(len(REASONS))


class Decision(NamedTuple):
    """For multi-label data, `label` and `probability` are lists."""

    label: Any  # None where it abstains
    probability: Any
    reason: str
    expected_cost: float | None = None
    top: list[tuple[Any, float]] | None = None  # the likeliest labels, with their probabilities


@dataclass(eq=False)
class Decisions(Sequence[Decision]):
    """A list of `Decision`, kept as columns. Row i has the next `counts[i]` of `codes`, or just one."""

    names: list[Any]  # what the codes stand for
    codes: np.ndarray
    probabilities: np.ndarray
    counts: np.ndarray | None
    answered: np.ndarray
    reason_codes: np.ndarray
    expected_costs: np.ndarray | None = None
    top_codes: np.ndarray | None = None
    top_probabilities: np.ndarray | None = None
    intervals: np.ndarray | None = None  # of the probabilities

    @classmethod
    def joined(cls, parts: Sequence["Decisions"]) -> "Decisions":
        if len(parts) == 1:
            return parts[0]
        names = [column.name for column in fields(cls)[1:] if getattr(parts[0], column.name) is not None]
        columns: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return replace(parts[0], **columns)

    @property
    def coverage(self) -> float:
        """The share of texts that got an answer."""
        return float(self.answered.mean()) if len(self) else 1.0

    @cached_property
    def offsets(self) -> np.ndarray:
        return np.arange(len(self) + 1) if self.counts is None else offsets_from(self.counts)

    def __len__(self) -> int:
        return len(self.answered)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        row, top = range(len(self))[index], None
        cells = slice(self.offsets[row], self.offsets[row + 1])
        label, probability = [self.names[code] for code in self.codes[cells]], self.probabilities[cells].tolist()
        if self.counts is None:
            label, probability = label[0], probability[0]
        if self.top_codes is not None and self.top_probabilities is not None:
            top = [
                (self.names[c], float(p)) for c, p in zip(self.top_codes[row], self.top_probabilities[row], strict=True)
            ]
        cost = None if self.expected_costs is None else float(self.expected_costs[row])
        return Decision(label if self.answered[row] else None, probability, REASONS[self.reason_codes[row]], cost, top)

    def __repr__(self) -> str:
        return f"[{', '.join(map(repr, self[:20]))}{f', ... {len(self):,} in all' * (len(self) > 20)}]"


@dataclass(eq=False)
class Policy:
    labels: Labels
    unknown_label: str | None = None
    costs: np.ndarray | None = None
    top: int | None = None
    cutoffs: np.ndarray | None = field(default=None, init=False)

    @classmethod
    def of(
        cls,
        labels: Labels,
        unknown_label: str | None,
        held_out: HeldOut,
        calibration: Calibration,
        costs: Any,
        precision: Any,
        top: int | None,
    ) -> "Policy":
        if top is not None and not (isinstance(top, int | np.integer) and top >= 1):
            raise InputError(f"top must be a whole number of at least 1, not {top!r:.40}.")
        policy = cls(labels, unknown_label, None if costs is None else cost_matrix(costs, labels), top)
        if precision is None:
            return policy
        probabilities, chosen = (
            calibration.probabilities(held_out.scores.astype(float)),
            calibration.choose(held_out.scores),
        )
        if labels.multilabel:
            rows, answers = np.nonzero(chosen)
            right = held_out.truth[rows, answers]
        else:
            rows = np.arange(len(held_out))
            answers = chosen if policy.costs is None else (probabilities @ policy.costs).argmin(axis=1)
            right = answers == held_out.truth
        policy.cutoffs = precision_cutoffs(
            precision, labels, answers, probabilities[rows, answers], right, held_out.weights[rows]
        )
        return policy

    def decide(self, probabilities: np.ndarray, chosen: np.ndarray, known: np.ndarray, ruled: np.ndarray) -> Decisions:
        """`chosen` is the model's own answer, `known` whether it had any evidence, and `ruled` whether a rule chose."""
        reasons = np.where(ruled, _RULE, np.where(known, _MODEL, _NO_EVIDENCE))
        decide = self._several if self.labels.multilabel else self._one
        decisions = decide(probabilities, chosen, reasons)
        if self.top:
            best = np.argsort(-probabilities, axis=1, kind="stable")[:, : self.top]
            decisions.top_codes = best
            decisions.top_probabilities = np.take_along_axis(probabilities, best, axis=1)
        return decisions

    def _one(self, probabilities: np.ndarray, chosen: np.ndarray, reasons: np.ndarray) -> Decisions:
        rows, risks = np.arange(len(chosen)), None
        if self.costs is not None:
            risks = probabilities @ self.costs
            cheaper = (risks.min(axis=1) < risks[rows, chosen]) & (reasons != _RULE)
            chosen = np.where(cheaper, risks.argmin(axis=1), chosen)
            reasons[cheaper & (reasons == _MODEL)] = _COST
            risks = risks[rows, chosen]
        confidence, answered = probabilities[rows, chosen], np.ones(len(rows), bool)
        if self.cutoffs is not None:
            reasons[(confidence < self.cutoffs[chosen]) & (reasons <= _COST)] = _ABSTAINED
            answered = reasons < _ABSTAINED
        if self.unknown_label is not None:
            chosen = np.where(reasons == _NO_EVIDENCE, len(self.labels.classes), chosen)
        return Decisions(self.names, chosen, confidence, None, answered, reasons, risks)

    def _several(self, probabilities: np.ndarray, chosen: np.ndarray, reasons: np.ndarray) -> Decisions:
        answered = np.ones(len(chosen), bool)
        if self.cutoffs is not None:
            kept = chosen & ((probabilities >= self.cutoffs) | (reasons == _RULE)[:, None])
            reasons[chosen.any(axis=1) & ~kept.any(axis=1)] = _ABSTAINED
            answered = reasons < _ABSTAINED
            chosen = kept & answered[:, None]
        return Decisions(
            self.names, np.nonzero(chosen)[1], probabilities[chosen], chosen.sum(axis=1), answered, reasons
        )

    @cached_property
    def names(self) -> list[Any]:
        return self.labels.classes + [self.unknown_label] * (self.unknown_label is not None)
