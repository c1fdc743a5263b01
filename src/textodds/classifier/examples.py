"""Labelled rows, checked and weighted, and how they are dealt into folds."""

import warnings
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from textodds.classifier.inputs import Inputs
from textodds.decision.held_out import HeldOut
from textodds.errors import InputError
from textodds.features.analyser import Analyser, View
from textodds.features.featuriser import Featuriser
from textodds.features.learning import row_fingerprints
from textodds.features.ngrams import STEP
from textodds.labels import Labels, encode_labels, spelling
from textodds.matrix import Matrix, owners, stack
from textodds.models.problem import NEVER_HELD_OUT, assign_folds

_MOST_HELD_OUT_ROWS, _MOST_HELD_OUT_SCORES = 50_000, 4_000_000


@dataclass(eq=False)
class Examples:
    inputs: Inputs
    labels: Labels
    targets: Matrix  # (rows, labels)
    weights: np.ndarray

    @classmethod
    def of(cls, inputs: Inputs, given_labels: Any, sample_weight: Any = None) -> "Examples":
        """Rows with no label or no weight are left out."""
        labels, targets = encode_labels(given_labels)
        if targets.rows != inputs.size:
            raise InputError(f"There are {inputs.size:,} texts but {targets.rows:,} labels. Give one for each text.")
        if not inputs.size:
            raise InputError("There are no rows to learn from.")
        examples = cls(inputs, labels, targets, _checked_weights(sample_weight, inputs.size))
        labelled = np.diff(targets.offsets) > (-1 if labels.multilabel else 0)
        if not examples.weights[labelled].any():
            raise InputError("No row has a label and a weight above 0, so there is nothing to learn.")
        if not labelled.all():
            warnings.warn(f"Skipped {np.count_nonzero(~labelled):,} rows with no label.", stacklevel=3)
        kept = labelled & (examples.weights > 0)
        return examples if kept.all() else examples.take(np.flatnonzero(kept))

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        labels = reduce(Labels.joined, (part.labels for part in parts))
        targets, weights = stack(part.under(labels).targets for part in parts), [part.weights for part in parts]
        return cls(Inputs.joined([part.inputs for part in parts]), labels, targets, np.concatenate(weights))

    def take(self, rows: np.ndarray) -> "Examples":
        return Examples(self.inputs.take(rows), self.labels, self.targets.take(rows), self.weights[rows])

    def under(self, labels: Labels) -> "Examples":
        """With the labels numbered as in `labels`, which has them all."""
        places = np.array(labels.places(self.labels.classes), np.int32)
        targets = self.targets._replace(columns=places[self.targets.columns], width=len(labels.classes))
        return Examples(self.inputs, labels, targets, self.weights)

    @cached_property
    def label_rows(self) -> np.ndarray:
        return np.bincount(self.targets.columns, self.weights[owners(self.targets.offsets)], self.targets.width)

    @property
    def rates(self) -> np.ndarray:
        return (self.label_rows + 0.5) / (self.weights.sum() + 1)

    def truth(self, rows: np.ndarray) -> np.ndarray:
        """These rows' class numbers or, for multi-label data, their (rows, labels) mask."""
        if not self.labels.multilabel:
            return self.targets.columns[rows]
        chosen, mask = self.targets.take(rows), np.zeros((len(rows), self.targets.width), bool)
        mask[owners(chosen.offsets), chosen.columns] = True
        return mask

    def held_out(self, rows: np.ndarray, scores: np.ndarray, fingerprints: np.ndarray) -> HeldOut:
        scores, weights = np.clip(scores, -1e30, 1e30).astype(np.float32), self.weights[rows].astype(np.float32)
        return HeldOut(scores, self.truth(rows), weights, fingerprints[rows])

    def receipts(self, fingerprints: np.ndarray) -> np.ndarray:
        """A hash of each row's text, labels and weight."""
        names = np.array(
            [zlib.crc32(spelling(label).encode(errors="replace")) for label in self.labels.classes], np.uint64
        )
        receipts = fingerprints + self.weights.view(np.uint64)
        np.add.at(receipts, owners(self.targets.offsets), (names * names * STEP)[self.targets.columns])
        return receipts

    def word_fingerprints(self) -> np.ndarray:
        words = Featuriser(Analyser([View("word", 1, 1)]))
        return np.concatenate([row_fingerprints(words, batch()) for batch in self.inputs.batches()])

    def require_learnable(self) -> None:
        require_learnable(self.labels, self.label_rows, self.inputs.size)

    def weighted(self, class_weight: Any) -> "Examples":
        """In multi-label data, a class weight applies to the rows that have the label, and only for that label."""
        if class_weight is None:
            return self
        if class_weight == "balanced":
            factors = balancing(self.label_rows, self.weights.sum(), self.labels.multilabel)
        else:
            factors = np.ones(self.targets.width)
            for label, factor in class_weight.items():
                factors[self.labels.index(label, "class_weight")] = factor
        each = factors[self.targets.columns]
        if self.labels.multilabel:
            return replace(self, targets=self.targets._replace(values=each.astype(np.float32)))
        return replace(self, weights=self.weights * each)

    @cached_property
    def strata(self) -> np.ndarray:
        """Each row's rarest label, or -1."""
        if not self.labels.multilabel:
            return self.targets.columns
        rarest_last = np.argsort(-self.label_rows[self.targets.columns], kind="stable")
        strata = np.full(self.inputs.size, -1, np.int32)
        strata[owners(self.targets.offsets)[rarest_last]] = self.targets.columns[rarest_last]
        return strata

    def folds(self, fingerprints: np.ndarray, count: int) -> np.ndarray:
        """Deal the rows into `count` folds, where 1 holds out a fifth. A class's only text is never held out."""
        rows = self.inputs.size
        if not count:
            return np.full(rows, NEVER_HELD_OUT, np.int32)
        affordable = min(_MOST_HELD_OUT_ROWS, _MOST_HELD_OUT_SCORES // self.targets.width)
        parts = max(5 if count == 1 else count, -(-count * rows // affordable))
        folds = assign_folds(fingerprints, self.strata, parts)
        some_text = np.zeros(self.targets.width + 1, np.uint64)
        some_text[self.strata] = fingerprints
        varied = np.zeros(len(some_text), bool)
        varied[self.strata[fingerprints != some_text[self.strata]]] = True
        folds[(folds >= count) | ~varied[self.strata]] = NEVER_HELD_OUT
        return folds


def require_learnable(labels: Labels, label_rows: np.ndarray, rows: int) -> None:
    classes, present = labels.classes, np.flatnonzero(label_rows)
    if not len(present):
        raise InputError("No row has a label, so there is nothing to learn.")
    if len(present) < 2 and not labels.multilabel:
        raise InputError(f'Every row has the label "{classes[present[0]]}". Training needs at least two classes.')
    if rows >= 50 and len(classes) > 0.9 * rows and not labels.multilabel:
        raise InputError(
            f"{rows:,} rows have {len(classes):,} different labels, so they look like ids or texts. Check them."
        )


def balancing(label_rows: np.ndarray, total: float, multilabel: bool) -> np.ndarray:
    """The class weights under which every label counts alike."""
    rows = np.maximum(label_rows, 1e-12)
    return np.maximum(total - rows, 1) / rows if multilabel else total / (len(rows) * rows)


def _checked_weights(given: Any, rows: int) -> np.ndarray:
    try:
        weights = np.ones(rows) if given is None else np.asarray(given, np.float64)
    except (TypeError, ValueError):
        weights = np.empty(0)
    if weights.shape != (rows,) or not ((weights >= 0) & (weights <= 1e12)).all():
        raise InputError(f"The row weights must be {rows:,} numbers from 0 to 1e12, one for each text.")
    return weights
