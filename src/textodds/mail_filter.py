"""A mail message in; the same bytes out, with one header that gives the verdict."""

import math
import re
from typing import Any, NamedTuple

from textodds.classifier.model import Model, Predictions
from textodds.errors import InputError
from textodds.labels import listed
from textodds.readers.message import VERDICT_HEADER, message_text

_SPAM_NAMES = ("spam", "junk", "1", "true", "yes")
# The mbox line has to stay first, and a stray indented line would pass for the rest of any header above it.
_ABOVE_THE_VERDICT = re.compile(rb"(?:From (?![ \t]*:).*\n)?(?:[ \t].*\n)*+")
_FORGED = re.compile(rb"(?im)^%b[ \t]*:.*\n?(?:[ \t].*\n?)*+" % VERDICT_HEADER.encode())


class Verdict(NamedTuple):
    label: str  # spam, ham or unsure
    probability: float  # of spam

    def __str__(self) -> str:
        return f"{self.label}; probability={self.probability:.4f}"


class MailFilter:
    """Calls a message spam where that is the answer of least expected cost, and unsure where it is only the likelier.

    false_alarm_cost: how many missed spams are as bad as one good message called spam.
    spam_label: the model's label for spam, where that is not plain from its name.
    """

    def __init__(self, model: Model, false_alarm_cost: float, spam_label: Any = None) -> None:
        classes = model.labels.classes
        if not 1 <= false_alarm_cost < math.inf:
            raise InputError(f"The cost of a false alarm must be a number of at least 1, not {false_alarm_cost}.")
        if spam_label is None:
            self._spam = [at for at, label in enumerate(classes) if str(label).casefold() in _SPAM_NAMES]
        else:
            self._spam = [model.labels.index(spam_label, "--spam-label")]
        if not 0 < len(self._spam) < len(classes) or (model.labels.multilabel and len(self._spam) > 1):
            raise InputError(f"Which of the model's labels ({listed(classes)}) means spam? Name it with --spam-label.")
        self._model = model
        self._cutoff = false_alarm_cost / (false_alarm_cost + 1)

    def verdicts(self, texts: Any) -> list[Verdict]:
        """For messages as `message_text` or `textodds.read` gives them."""
        batches = self._model.each_batch(self._judge, self._model.inputs(texts), None)
        return [verdict for batch in batches for verdict in batch]

    def stamped(self, message: bytes) -> bytes:
        return with_verdict(message, self.verdicts([message_text(message)])[0])

    def _judge(self, batch: Predictions) -> list[Verdict]:
        chances = batch.probabilities()[:, self._spam].sum(axis=1).tolist()
        return [
            Verdict("unsure" if not known or 0.5 <= p <= self._cutoff else "spam" if p > 0.5 else "ham", p)
            for p, known in zip(chances, batch.known | batch.ruled, strict=True)
        ]


def with_verdict(message: bytes, verdict: Verdict) -> bytes:
    """The message with the verdict as its first header, and without any copy of that header which it came with."""
    above = _ABOVE_THE_VERDICT.match(message)
    start = above.end() if above else 0
    is_crlf = message[start : message.find(b"\n", start) + 1].endswith(b"\r\n")
    # Where lines end in LF, procmail reads on past a line that holds just a CR, so a forgery there must go too.
    blank = re.compile(rb"(?m)^\r?\n" if is_crlf else rb"(?m)^\n").search(message, start)
    end = blank.start() if blank else len(message)
    header = f"{VERDICT_HEADER}: {verdict}".encode() + (b"\r\n" if is_crlf else b"\n")
    return b"".join([message[:start], header, _FORGED.sub(b"", message[start:end]), message[end:]])
