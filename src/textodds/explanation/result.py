"""What an explanation holds."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

_FAINTEST = 0.1  # of the strongest phrase; anything weaker is not worth colouring


@dataclass(frozen=True)
class Evidence:
    """The characters `start:end` of the text, or a named term with no place in it, where both are 0."""

    text: str
    start: int
    end: int
    weight: float


@dataclass(frozen=True)
class Fired:
    """A lexicon's list or a rule that the text met. Its weight is already part of the evidence at its place."""

    name: str
    text: str
    start: int
    end: int
    weight: float
    overrides: Any = None  # the label, where the rule overrules the model

    @property
    def sentence(self) -> str:
        effect = f"{self.weight:+.3f}" if self.overrides is None else f"the label is {self.overrides}"
        return f'{self.name}, on "{self.text:.100}": {effect}' if self.text else f"{self.name}: {effect}"


@dataclass(frozen=True)
class Case:
    """The case for a label: `bias` and the weights of `evidence`, strongest first, sum to `score`."""

    label: Any
    probability: float
    score: float
    bias: float
    evidence: list[Evidence]

    def strongest(self, count: int) -> list[Evidence]:
        """At most this many items and one for the rest, so that they still sum to the score."""
        if len(self.evidence) <= count + 1:
            return self.evidence
        rest = self.evidence[count:]
        return [*self.evidence[:count], Evidence(f"{len(rest):,} weaker items", 0, 0, sum(e.weight for e in rest))]

    def runs(self, text: str, longest: int) -> Iterator[tuple[str, float, float]]:
        """The text in pieces, each with its weight and a shade from 0 to 1.

        A longer text is cut to the stretch around its strongest phrase.
        """
        phrases = [item for item in self.evidence if item.end]
        top = abs(phrases[0].weight) if phrases else 0
        at = max(min(phrases[0].start - longest // 2 if phrases else 0, len(text) - longest), 0)
        end = min(at + longest, len(text))
        # Cut between words, where the script has spaces.
        at = max(text.find(" ", at, at + 20) + 1, at) if at else 0
        end = max(text.find(" ", end, end + 20), end)
        yield "… " * (at > 0), 0, 0
        for item in sorted((item for item in phrases if item.end > at and item.start < end), key=lambda e: e.start):
            if abs(item.weight) >= _FAINTEST * top:
                yield text[at : item.start], 0, 0
                yield text[max(item.start, at) : min(item.end, end)], item.weight, abs(item.weight) / top
                at = item.end
        yield text[at:end] + " …" * (end < len(text)), 0, 0


@dataclass(frozen=True)
class Explanation(Case):
    """A positive weight speaks for the label.

    With two classes the score is the label's lead over the other; with more, its lead over the mean of all; and in
    multi-label data, the label's own score. `runner_up` is the next label, with the case for `label` against it:
    its score is the lead, and a negative weight speaks for the runner-up.
    """

    text: str
    answer: Any  # what `predict` gives, but always a list of labels for multi-label data
    reason: str  # "model", "rule" or "no evidence"
    runner_up: Case | None
    fired: list[Fired]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def contrast(self) -> Case | None:
        """The runner-up's case where it adds something, which with two classes it does not."""
        return self.runner_up if self.runner_up and self.runner_up.evidence != self.evidence else None

    @property
    def verdict(self) -> str:
        """One line for people."""
        line = f"{self.label} ({percent(self.probability)})"
        if isinstance(self.answer, list) and self.label not in self.answer:
            line += ", not given"
        elif not isinstance(self.answer, list) and self.label != self.answer:
            line += f", where the answer is {self.answer}"
        if self.runner_up:
            line += f". Runner-up: {self.runner_up.label} ({percent(self.runner_up.probability)})"
        why = {"rule": " A rule overrules the model.", "no evidence": " The text holds nothing that the model knows."}
        return f"{line}.{why.get(self.reason, '')}"

    def __repr__(self) -> str:
        shown = ", ".join(f"{item.text!r:.40} {item.weight:+.2f}" for item in self.strongest(5))
        return f"<Explanation: {self.verdict} Score {self.score:+.2f}: bias {self.bias:+.2f}, {shown}>"

    def _repr_html_(self) -> str:
        from textodds.explanation.markup import explanation_markup

        return str(explanation_markup(self))


def percent(share: float) -> str:
    """Never rounded to all or none."""
    return ">99.9%" if 0.9995 <= share < 1 else "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"
