"""A trained aspect model: everything that its file holds, and the one route from mentions to answers."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from textodds import storage
from textodds.aspect.context import MOST_NEIGHBOURS, Context, contexts_of
from textodds.aspect.linear import AspectFeaturiser, SparseModel
from textodds.aspect.mentions import Mention
from textodds.aspect.options import MODELS
from textodds.decision.calibration import ClassCalibration
from textodds.decision.held_out import HeldOut
from textodds.decision.policy import Decisions, Policy
from textodds.features.lexicon import Lexicon
from textodds.features.negation import Negation
from textodds.labels import Labels
from textodds.models.scorer import Scorer
from textodds.readers.costs import read_costs
from textodds.validation import require, require_strings

if TYPE_CHECKING:
    from textodds.aspect.network import Network

_MENTIONS_AT_ONCE = 4096


class Word(NamedTuple):
    """`text` stands from `start` to `end` in the mention's text."""

    text: str
    start: int
    end: int
    distance: int  # to the aspect, in edges of the tree or, with no parser, in words
    path: str  # its dependency path to the aspect: "amod<" goes up to a head, "nsubj>" down to a dependent
    weights: list[float]  # one for each hop


class AspectExplanation(NamedTuple):
    """A neural model's weights sum to 1 in each hop. `linear` has one for a word: what it adds to the label's lead."""

    aspect: str
    start: int
    end: int
    label: Any
    probability: float
    words: list[Word]


@dataclass(eq=False)
class AspectModel:
    settings: dict[str, Any]  # with what training chose filled in, and files by name alone
    labels: Labels
    rows: int
    neighbours: int  # the sentences read on each side of the aspect's own
    scorer: "SparseModel | Network"
    held_out: HeldOut
    calibration: ClassCalibration
    aspects: dict[str, list[str]]  # what to look for in raw reviews, unless told
    notes: list[str]

    def check(self) -> None:
        require(self.settings.keys() <= {"model", *MODELS[self.settings["model"]]})
        require_strings([self.parser, *self.notes, *self.aspects])
        for terms in self.aspects.values():
            require_strings(terms)
        self.labels.check()
        classes = len(self.labels.classes)
        outputs = 1 if classes == 2 else classes
        require(not self.labels.multilabel and type(self.rows) is type(self.neighbours) is int)
        require(0 <= self.neighbours <= MOST_NEIGHBOURS)
        require(type(self.scorer).__name__ == ("SparseModel" if self.settings["model"] == "linear" else "Network"))
        self.scorer.check(outputs)
        self.held_out.check(outputs, classes, False)
        require(isinstance(self.calibration, ClassCalibration))
        self.calibration.check(outputs)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "AspectModel":
        parts = (Labels, HeldOut, ClassCalibration, SparseModel, AspectFeaturiser, Lexicon, Negation, Scorer)
        return storage.read(path, cls, (*parts, "textodds.aspect.network.Network", "textodds.neural.encoder.Encoder"))

    @property
    def parser(self) -> str:
        return self.settings.get("parser", "none")

    def scores(self, mentions: Sequence[Mention]) -> np.ndarray:
        """(mentions, outputs), before calibration."""
        parts = (mentions[at : at + _MENTIONS_AT_ONCE] for at in range(0, len(mentions), _MENTIONS_AT_ONCE))
        nothing = np.empty((0, self.held_out.scores.shape[1]))
        return np.concatenate([nothing, *(self.scorer.scores(self._contexts(part)) for part in parts)])

    def policy(self, costs: Any = None, precision: Any = None, top: int | None = None) -> Policy:
        costs = read_costs(costs) if isinstance(costs, str | os.PathLike) else costs
        return Policy.of(self.labels, None, self.held_out, self.calibration, costs, precision, top)

    def decide(self, mentions: Sequence[Mention], policy: Policy) -> Decisions:
        scores, every = self.scores(mentions), np.ones(len(mentions), bool)
        return policy.decide(self.calibration.probabilities(scores), self.calibration.choose(scores), every, ~every)

    def explain(self, mention: Mention) -> AspectExplanation:
        [context], [decision] = self._contexts([mention]), self.decide([mention], self.policy())
        weights, origin = self.scorer.word_weights(context).T.tolist(), context.origin
        spans = zip(context.parse.starts.tolist(), context.parse.ends.tolist(), strict=True)
        words = [
            Word(
                context.text[start:end],
                origin + start,
                origin + end,
                int(context.routes.distances[word]),
                "" if self.parser == "none" else " ".join(context.path(word)),
                weights[word],
            )
            for word, (start, end) in enumerate(spans)
        ]
        return AspectExplanation(
            mention.aspect, mention.start, mention.end, decision.label, decision.probability, words
        )

    def _contexts(self, mentions: Sequence[Mention]) -> list[Context]:
        return contexts_of(mentions, self.parser, self.neighbours)
