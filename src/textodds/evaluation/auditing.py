"""`audit`: what is wrong with labelled data, by what the other rows say. It changes nothing."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from textodds.evaluation.folds import Folds
from textodds.evaluation.sample import label_sets
from textodds.matrix import Matrix, owners, stack
from textodds.options import Options

# A label is thin with fewer texts than the first, or with fewer than the second if it is missed more often than found.
_ALWAYS_THIN, _NEVER_THIN = 5, 20


@dataclass(frozen=True)
class AuditedRow:
    """For multi-label data, `label` and `suggested` are lists, and each probability is that of its weakest part."""

    row: int  # from 0, among the rows that were given
    source: str | None  # the file and line, where the rows came from `textodds.read`
    text: str
    label: Any
    label_probability: float
    suggested: Any
    suggested_probability: float


@dataclass(frozen=True)
class ThinLabel:
    label: Any
    texts: int  # different ones
    recall: float
    rows: list[AuditedRow]


@dataclass(frozen=True)
class Audit:
    rows: int
    suspects: list[AuditedRow]  # the rows that get another answer when held out, least likely label first
    conflicts: list[list[AuditedRow]]  # each is the rows of one text, which do not all have the same label
    thin_labels: list[ThinLabel]
    repeats: int  # rows whose text, apart from case and spacing, is that of an earlier row

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def summary(self) -> str:
        return (
            f"Rows: {self.rows:,}. Suspect labels: {len(self.suspects):,}. Repeated rows: {self.repeats:,}. "
            f"Texts with conflicting labels: {len(self.conflicts):,}. Thin labels: {len(self.thin_labels):,}."
        )

    def __repr__(self) -> str:
        return f"<Audit. {self.summary}>"


def audit(
    texts: Any, labels: Any = None, model: str | Options = "auto", folds: int = 5, *, numbers: Any = None
) -> Audit:
    """Find suspect labels, repeated texts whose labels conflict, and labels too thin to learn.

    `model` is a name or a `Classifier`. What `textodds.read` gives may stand for both texts and labels.
    """
    options = model if isinstance(model, Options) else Options(model=model)
    settings = options.settings()
    held_out = _HeldOut(Folds(texts, labels, folds, numbers), settings, options.threads, getattr(texts, "origin", None))
    examples, (distinct, text_numbers) = held_out.examples, np.unique(held_out.folds.fingerprints, return_inverse=True)

    thin, suspect = [], held_out.disagrees.copy()
    rows, columns = owners(examples.targets.offsets), examples.targets.columns
    width = examples.targets.width
    text_counts = np.bincount(np.unique(text_numbers[rows] * width + columns) % width, minlength=width)
    recalls = held_out.hits / np.maximum(np.bincount(columns, minlength=width), 1)
    is_thin = text_counts < np.where(recalls < 0.5, _NEVER_THIN, _ALWAYS_THIN)
    for label in sorted(np.flatnonzero(is_thin), key=text_counts.__getitem__):
        own = rows[columns == label]
        suspect[own] = False  # they would all be missed, and crowd out the real suspects
        figures = int(text_counts[label]), float(recalls[label])
        thin.append(ThinLabel(examples.labels.classes[label], *figures, held_out.describe(own)))

    suspects = np.flatnonzero(suspect)
    suspects = suspects[np.argsort(held_out.label_probabilities[suspects], kind="stable")]
    conflicts = [held_out.describe(group) for group in _conflicts(text_numbers, examples.targets)]
    return Audit(len(text_numbers), held_out.describe(suspects), conflicts, thin, len(text_numbers) - len(distinct))


class _HeldOut:
    """What cross-validation says of each row."""

    def __init__(self, folds: Folds, settings: Any, threads: int | None, origin: Any) -> None:
        self.folds, self.examples, self._origin = folds, folds.examples, origin
        size, multilabel = self.examples.inputs.size, self.examples.labels.multilabel
        self.label_probabilities, self.suggested_probabilities = np.empty((2, size))
        self.disagrees, self.hits = np.empty(size, bool), np.zeros(self.examples.targets.width)
        order, suggestions = [], []
        for rows, answers in folds.predict(settings, threads):
            truth, given, probabilities = answers.truth(), answers.given(), answers.probabilities
            for found, mask in ((self.label_probabilities, truth), (self.suggested_probabilities, given)):
                found[rows] = np.where(mask, probabilities, 1 - probabilities if multilabel else 1).min(axis=1)
            self.disagrees[rows] = (truth != given).any(axis=1)
            self.hits += (truth & given).sum(axis=0)
            order.append(rows)
            suggestions.append(answers.predicted)
        self._suggestions = stack(suggestions).take(np.argsort(np.concatenate(order)))

    def describe(self, rows: np.ndarray) -> list[AuditedRow]:
        texts = self.examples.inputs.take(rows).strings() or [""] * len(rows)
        return [
            AuditedRow(
                given_row,
                self._origin and self._origin(given_row),
                text,
                self._labels(self.examples.targets, row),
                float(self.label_probabilities[row]),
                self._labels(self._suggestions, row),
                float(self.suggested_probabilities[row]),
            )
            for row, given_row, text in zip(rows.tolist(), self.folds.given_rows[rows].tolist(), texts, strict=True)
        ]

    def _labels(self, matrix: Matrix, row: int) -> Any:
        labels = self.examples.labels
        found = [labels.classes[at] for at in matrix.columns[matrix.offsets[row] : matrix.offsets[row + 1]]]
        return found if labels.multilabel else found[0]


def _conflicts(text_numbers: np.ndarray, targets: Matrix) -> list[np.ndarray]:
    """The rows of each text that has more than one label or set of labels, in the order of their first rows."""
    order = np.argsort(text_numbers, kind="stable")
    texts, sets = text_numbers[order], label_sets(targets)[order]
    torn = np.unique(texts[1:][(texts[1:] == texts[:-1]) & (sets[1:] != sets[:-1])])
    bounds = zip(np.searchsorted(texts, torn), np.searchsorted(texts, torn, "right"), strict=True)
    return sorted((order[start:end] for start, end in bounds), key=lambda rows: rows[0])
