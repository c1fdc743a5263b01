"""The class that users hold."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from textodds import storage
from textodds.aspect.finding import AspectSummary, Finder, Opinion, opinions_of, summarise, wanted_aspects
from textodds.aspect.mentions import Mention, mentions_of
from textodds.aspect.model import AspectExplanation, AspectModel
from textodds.aspect.options import AspectOptions
from textodds.aspect.training import train
from textodds.classifier.estimator import NotFittedError
from textodds.classifier.inputs import Inputs
from textodds.decision.policy import Decisions
from textodds.errors import InputError
from textodds.evaluation import Evaluation, evaluate


class AspectClassifier(AspectOptions):
    """Sentiment toward one aspect of a text.

    >>> mentions = [("Great food, slow service.", "food"), ("Great food, slow service.", "service")]
    >>> model = AspectClassifier(model="linear", parser="none").fit(mentions, ["positive", "negative"])
    >>> model.predict([("The waiter was slow.", "waiter")]).tolist()
    ['negative']

    A mention is `(text, aspect)`, `(text, aspect, start)` or `(text, aspect, start, end)`, or a record with those
    names. In the place of a list of them may stand a data frame, or what `textodds.read_aspects` gives.
    """

    def fit(self, mentions: Any, labels: Any = None) -> Self:
        labels = getattr(mentions, "labels", None) if labels is None else labels
        self.model_ = train(self.settings(), mentions_of(mentions), labels, self.threads)
        return self

    def predict(self, mentions: Any) -> np.ndarray:
        return self.trained.labels.decode(self.trained.calibration.choose(self._scores(mentions)))

    def predict_proba(self, mentions: Any) -> np.ndarray:
        """(mentions, classes) probabilities, in the order of `classes_`."""
        return self.trained.calibration.probabilities(self._scores(mentions))

    def decide(self, mentions: Any, *, precision: Any = None, costs: Any = None, top: int | None = None) -> Decisions:
        """For each mention a `label` (None to abstain), its `probability` and the `reason`. See `Classifier.decide`."""
        with self._threads():
            return self.trained.decide(mentions_of(mentions), self.trained.policy(costs, precision, top))

    def evaluate(self, mentions: Any, labels: Any = None) -> Evaluation:
        labels = getattr(mentions, "labels", None) if labels is None else labels
        probabilities = self.predict_proba(mentions)
        return evaluate(labels, self.classes_[probabilities.argmax(axis=1)], probabilities, self.classes_)

    def opinions(self, reviews: Any, aspects: Any = None, *, precision: Any = None, costs: Any = None) -> list[Opinion]:
        """Every mention of an aspect in raw reviews, with its label.

        aspects: a list of terms, or a mapping such as `{"service": ["staff", "waiter"]}`. By default, the terms that
            were usually marked as aspects in training.
        """
        inputs = Inputs.of(reviews)
        if inputs.texts is None:
            raise InputError("Expected a list of reviews, but got a table of numbers.")
        found = self.finder(aspects).find(inputs.strings())
        decisions = self.decide([mention for _, _, mention in found], precision=precision, costs=costs)
        return opinions_of(found, decisions)

    def summarise(self, opinions: Iterable[Opinion], aspects: Any = None) -> list[AspectSummary]:
        """Each aspect's mentions by label, the most mentioned first. `aspects` are listed even with no mentions."""
        return summarise(opinions, self.trained.labels.classes, () if aspects is None else wanted_aspects(aspects))

    def finder(self, aspects: Any = None) -> Finder:
        return Finder(self.trained.aspects if aspects is None else wanted_aspects(aspects))

    def explain(self, text: str, aspect: str, start: int | None = None) -> AspectExplanation:
        """The words that were read, each with its place relative to the aspect and its weight in each hop."""
        with self._threads():
            return self.trained.explain(Mention.of(text, aspect, start))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one checksummed file, which holds the encoder too. `textodds.load` opens it."""
        storage.write(path, self.trained)

    @classmethod
    def load(cls, path: str | os.PathLike[str], threads: int | None = None) -> Self:
        model = AspectModel.load(path)
        classifier = cls(**model.settings, threads=threads)
        classifier.model_ = model
        return classifier

    @property
    def trained(self) -> AspectModel:
        if "model_" not in vars(self):
            raise NotFittedError("This classifier is not trained yet. Call fit, or open one with textodds.load.")
        return self.model_

    @property
    def classes_(self) -> np.ndarray:
        return self.trained.labels.array

    def __repr__(self) -> str:
        given = (
            f"{name}={value!r:.60}" for name, value in vars(self).items() if value is not None and name != "model_"
        )
        return f"AspectClassifier({', '.join(given)})"

    def _scores(self, mentions: Any) -> np.ndarray:
        with self._threads():
            return self.trained.scores(mentions_of(mentions))

    @contextmanager
    def _threads(self) -> Iterator[None]:
        if self.trained.settings["model"] == "linear":
            yield
            return
        from textodds.neural.training import using_threads

        with using_threads(self.threads):
            yield
