"""Counts with their vocabulary and labels. They add, so updates, merges, streams and clusters share one logic."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from textodds import storage
from textodds.classifier import recipe, training
from textodds.classifier.examples import Examples, require_learnable
from textodds.classifier.model import Model
from textodds.classifier.recipe import Settings
from textodds.errors import InputError
from textodds.features.featuriser import Featuriser
from textodds.features.learning import Pruning, learn, transform
from textodds.features.vocabulary import Vocabulary
from textodds.labels import Labels
from textodds.models.counts import Counts

_SAMPLE_ROWS, _SAMPLE_BYTES = 5000, 2**24


@dataclass(eq=False)
class Sample:
    """The rows with the smallest fingerprints, in order: a fair sample, however the rows were split."""

    examples: Examples
    fingerprints: np.ndarray

    @classmethod
    def of(cls, examples: Examples, fingerprints: np.ndarray) -> "Sample":
        order = np.argsort(fingerprints, kind="stable")[:_SAMPLE_ROWS]
        sizes = examples.inputs.lengths()[order]
        order = order[np.cumsum(sizes) - sizes < _SAMPLE_BYTES]
        return cls(examples.take(order), fingerprints[order])

    def __add__(self, other: "Sample") -> "Sample":
        return Sample.of(
            Examples.joined([self.examples, other.examples]), np.append(self.fingerprints, other.fingerprints)
        )


@dataclass(eq=False)
class Tally:
    settings: Settings
    featuriser: Featuriser
    labels: Labels
    counts: Counts
    sample: Sample | None = None  # to calibrate on; it never reaches a model file

    @classmethod
    def of(cls, settings: Settings, start: Featuriser, examples: Examples, threads: int | None) -> "Tally":
        """Count some rows. `start` says how to read them, and has no n-grams yet."""
        featurised = learn(start, examples.inputs.batches(), Pruning(), threads)
        counts = Counts.of(training.pose(featurised, examples, 0, threads))
        return cls(
            settings, featurised.featuriser, examples.labels, counts, Sample.of(examples, featurised.fingerprints)
        )

    @classmethod
    def of_model(cls, model: Model) -> "Tally":
        assert model.counts
        return cls(model.settings, model.featuriser, model.labels, model.counts)

    def __add__(self, other: "Tally") -> "Tally":
        """The n-grams of `self` keep their columns."""
        return self._combined(other, 1)

    def __sub__(self, other: "Tally") -> "Tally":
        """Counts may come out negative, and n-grams that are left in no row stay."""
        return self._combined(other, -1)

    def _combined(self, other: "Tally", sign: int) -> "Tally":
        mine, theirs = self.featuriser, other.featuriser
        if _way_of_reading(mine) != _way_of_reading(theirs):
            raise InputError("These do not read texts alike: their features, stop words, lexicons or rules differ.")
        if self.labels.multilabel != other.labels.multilabel:
            raise InputError("Only some of these have several labels a row. Read them all with --multilabel.")
        labels, vocabulary = self.labels.joined(other.labels), Vocabulary(mine.keys)
        numbers = vocabulary.add(theirs.keys)[0]
        frequencies = np.zeros(vocabulary.size, np.int64)
        frequencies[: len(mine.keys)] = mine.frequencies
        frequencies[numbers] += sign * theirs.frequencies
        joint = replace(mine, keys=vocabulary.keys.copy(), frequencies=frequencies, rows=mine.rows + sign * theirs.rows)
        columns = np.append(np.arange(mine.first_ngram), mine.first_ngram + numbers)
        added = other._restandardised(mine).placed(
            labels.places(other.labels.classes), len(labels.classes), columns, joint.width
        )
        kept = self.counts.placed(labels.places(self.labels.classes), len(labels.classes), None, joint.width)
        sample = self.sample + other.sample if self.sample and other.sample and sign > 0 else None
        return Tally(self.settings, joint, labels, kept.plus(added, sign), sample)

    def _restandardised(self, like: Featuriser) -> Counts:
        """The counts, with the sums of (1, z, z^2) as they would be under another featuriser's centres and spreads."""
        old, new = self.featuriser.numeric, like.numeric
        if old is None or new is None or old is new:
            return self.counts
        from scipy import sparse

        block, at = like.continuous // 3, np.arange(len(old.names))
        scale, shift = old.spreads / new.spreads, (old.centres - new.centres) / new.spreads
        change = sparse.eye_array(self.counts.width, format="lil")
        change[block + at, block + at], change[at, block + at] = scale, shift
        for source, factor in enumerate((shift**2, 2 * scale * shift, scale**2)):
            change[source * block + at, 2 * block + at] = factor
        return Counts.from_table(self.counts.table @ change.tocsr(), self.counts.rows, self.counts.multilabel)

    def keeping(self, ngrams: np.ndarray) -> "Tally":
        if len(ngrams) == len(self.featuriser.keys):
            return self
        featuriser, columns = self.featuriser.keeping(ngrams)
        return replace(self, featuriser=featuriser, counts=self.counts.take(columns))

    def pruned(self, pruning: Pruning) -> "Tally":
        featuriser = self.featuriser
        return self.keeping(pruning.choose(featuriser.keys, featuriser.frequencies, featuriser.rows))

    def require_learnable(self) -> None:
        require_learnable(self.labels, self.totals["label_rows"], self.featuriser.rows)

    def naive_bayes(self, examples: Examples, threads: int | None) -> Model:
        """The model of these counts. `examples` are some of its rows, to calibrate on and to name n-grams by."""
        examples = examples.under(self.labels)
        featurised = transform(self.featuriser, examples.inputs.batches(), threads)
        problem = training.pose(featurised, examples, 5 * self.settings["calibrate"], threads)
        bayes = recipe.naive_bayes(self.settings, self.labels, self.featuriser.continuous)
        model = training.finish(self.settings, examples, featurised, problem, bayes.fit(problem, self.counts))
        model.receipts = np.sort(examples.receipts(featurised.fingerprints))
        return replace(model, bayes=bayes, counts=self.counts, **self.totals)

    @property
    def totals(self) -> dict[str, Any]:
        """A model's `label_rows` and `total_rows`."""
        rows = self.counts.rows
        if self.labels.multilabel:
            return {"label_rows": rows[len(rows) // 2 : -1].copy(), "total_rows": float(rows[-1])}
        return {"label_rows": rows, "total_rows": float(rows.sum())}


def _way_of_reading(featuriser: Featuriser) -> tuple[Any, ...]:
    bare = replace(featuriser.emptied(), numeric=None)
    return storage.encode(bare)[0], featuriser.numeric and featuriser.numeric.names
