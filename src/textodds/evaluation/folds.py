"""Cross-validation: each row is predicted by a model that was trained without it, and without its repeats."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from textodds.classifier import recipe, training
from textodds.classifier.examples import Examples
from textodds.classifier.inputs import Inputs
from textodds.classifier.model import Predictions
from textodds.errors import InputError
from textodds.evaluation.sample import Answers
from textodds.evaluation.tally import matrix_of
from textodds.features.featuriser import Featuriser
from textodds.features.learning import Batches, Featurised, Pruning, learn
from textodds.labels import encode_labels, listed
from textodds.matrix import Matrix
from textodds.models.problem import assign_folds
from textodds.progress import listener, tracked

MOST_FOLDS = 100


class Folds:
    """Labelled rows, dealt evenly by label. What `textodds.read` gives may stand for both texts and labels."""

    def __init__(self, texts: Any, labels: Any, count: int, numbers: Any = None) -> None:
        if not isinstance(count, int | np.integer) or not 2 <= count <= MOST_FOLDS:
            raise InputError(f"folds must be a whole number from 2 to {MOST_FOLDS}, not {count!r:.40}.")
        weights = getattr(texts, "weights", None)
        labels = getattr(texts, "labels", None) if labels is None else labels
        inputs = Inputs.of(texts, numbers)
        examples = Examples.of(inputs, labels, weights)
        self.examples: Examples = examples
        self.given_rows: np.ndarray = np.arange(inputs.size)  # where each example stood before any were left out
        if examples.inputs.size < inputs.size:
            labelled = examples.labels.multilabel | (np.diff(encode_labels(labels)[1].offsets) > 0)
            self.given_rows = np.flatnonzero(labelled & (weights is None or weights > 0))
        examples.require_learnable()
        self.fingerprints: np.ndarray = examples.word_fingerprints()
        self.count: int = count
        self.of_rows: np.ndarray = assign_folds(self.fingerprints, examples.strata, count)
        for fold in range(count):
            others = examples.strata[self.of_rows != fold]
            if len(others) == len(self.of_rows) or (len(np.unique(others)) < 2 and not examples.labels.multilabel):
                raise InputError(
                    f"{len(np.unique(self.fingerprints)):,} different texts are too few for {count} folds, each of "
                    "which must leave two labels to learn from. Add rows, or lower --folds."
                )

    def predict(self, settings: recipe.Settings, threads: int | None) -> Iterator[tuple[np.ndarray, Answers]]:
        """Batches of held-out answers, each with the numbers of its rows."""
        classes = self.examples.labels.classes
        shared = _SharedFeatures(self.examples.inputs) if _features_leak_nothing(settings, self.examples) else None
        for fold in tracked(range(self.count), f"Cross-validating {settings['model']}", self.count):
            seen, unseen = np.flatnonzero(self.of_rows != fold), np.flatnonzero(self.of_rows == fold)
            token = listener.set(None)  # one bar for the folds, and none for the steps inside them
            try:
                featurise = shared.of_rows(seen) if shared else learn
                model = training.train(settings, self.examples.take(seen), threads, featurise)
            finally:
                listener.reset(token)
            if strangers := set(model.labels.classes) - set(classes):
                raise InputError(f"The rules give labels that no row has: {listed([*strangers])}. Add rows for them.")
            first = 0
            for batch in self.examples.inputs.take(unseen).batches(max(2**20 // len(model.scorer.bias), 1)):
                found = Predictions(model, batch())
                rows, first = unseen[first : first + found.rows.size], first + found.rows.size
                chosen = matrix_of(found.chosen(), len(classes))
                yield rows, Answers(self.examples.targets.take(rows), chosen, found.probabilities())


def _features_leak_nothing(settings: recipe.Settings, examples: Examples) -> bool:
    """Counts depend on no other row. TF-IDF, standardised numbers and the commonest words do."""
    counted = settings.get("weighting", "binary" if recipe.is_bayes(settings) else None) in ("counts", "binary")
    fitted = isinstance(settings.get("stop_words"), int) or examples.inputs.numbers is not None
    return counted and not fitted and not settings.get("encoder")


class _SharedFeatures:
    """Reads all the texts once. A fold gets its own rows, and only the n-grams that those rows would have kept."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._whole: Featurised | None = None

    def of_rows(self, rows: np.ndarray) -> Callable[..., Featurised]:
        def featurise(start: Featuriser, _batches: Batches, pruning: Pruning, threads: int | None) -> Featurised:
            whole = self._whole = self._whole or learn(start, self._inputs.batches(), Pruning(), threads)
            matrix, first = whole.matrix.take(rows), start.first_ngram
            frequencies = np.bincount(matrix.columns, minlength=matrix.width)[first:]
            present = np.flatnonzero(frequencies)
            ngrams = present[pruning.choose(whole.featuriser.keys[present], frequencies[present], len(rows))]
            featuriser, columns = whole.featuriser.keeping(ngrams)
            featuriser.frequencies, featuriser.rows = frequencies[ngrams], len(rows)
            unnamed = np.full(len(ngrams), -1)
            return Featurised(
                featuriser, _keep(matrix, columns), whole.fingerprints[rows], whole.views[columns], unnamed
            )

        return featurise


def _keep(matrix: Matrix, columns: np.ndarray) -> Matrix:
    places = np.full(matrix.width, -1, np.int32)
    places[columns] = np.arange(len(columns))
    moved = places.take(matrix.columns)
    dropped = np.flatnonzero(moved < 0)
    offsets = matrix.offsets - np.searchsorted(dropped, matrix.offsets)
    return Matrix(offsets, np.delete(moved, dropped), np.delete(matrix.values, dropped), len(columns))
