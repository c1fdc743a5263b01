"""The model in service, and its replacement when the file changes."""

import asyncio
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from textodds.classifier.model import Model
from textodds.decision.policy import Decisions, Policy
from textodds.errors import InputError
from textodds.explanation import explain
from textodds.mail_filter import MailFilter

_SECONDS_BETWEEN_LOOKS = 0.25
_SAMPLE = "A first text, not a real one. 你好"


class Served:
    """A model that has answered each kind of request once, so that no caller waits for a loop to compile."""

    def __init__(self, model: Model, false_alarm_cost: float, spam_label: str | None) -> None:
        self.model, self._policy = model, model.policy()
        self.is_fast = not model.settings.get("encoder")
        self.mail_filter: MailFilter | None = None
        numeric = model.featuriser.numeric
        self.predict([_SAMPLE, ""], {name: [math.nan] * 2 for name in numeric.names} if numeric else None)
        explain(model, _SAMPLE)
        try:
            mail_filter = MailFilter(model, false_alarm_cost, spam_label)
            mail_filter.stamped(f"Subject: Hello\n\n{_SAMPLE}".encode())
            self.mail_filter = mail_filter
        except InputError:
            if spam_label is not None:
                raise

    def decide(self, texts: list[str], numbers: Any, policy: Policy) -> Decisions:
        return self.model.decide(self.model.inputs(texts, numbers), policy, threads=1)

    def predict(self, texts: list[str], numbers: Any = None) -> list[dict[str, Any]]:
        decisions = self.decide(texts, numbers, self._policy)
        if self.model.labels.multilabel:
            return [{"label": one.label, "probability": one.probability} for one in decisions]
        # From the columns: making a Decision for each text would cost more than the model does.
        names, pairs = decisions.names, zip(decisions.codes.tolist(), decisions.probabilities.tolist(), strict=True)
        return [{"label": names[code], "probability": probability} for code, probability in pairs]


class ModelFile:
    """`current` is the last good model at a path. A request reads it once, and so sees one model throughout."""

    def __init__(self, path: str, false_alarm_cost: float, spam_label: str | None, say: Callable[[str], None]) -> None:
        self._path, self._say = Path(path), say
        self._load = lambda: Served(Model.load(path), false_alarm_cost, spam_label)
        self._seen = self._state()
        self.current = self._load()
        self.loads = 1
        self.refusal: str | None = None  # why the file as it stands is not the model in service

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            await asyncio.to_thread(self._refresh)

    def _refresh(self) -> None:
        if (state := self._state()) == self._seen:
            return
        self._seen = state  # From before the read, so a file that is still being copied is read again.
        try:
            self.current = self._load()
        except Exception as error:  # Whatever is wrong with the new model, the old one must serve on.
            self.refusal = str(error) or type(error).__name__
            self._say(f"Keeping the old model. {self.refusal}")
        else:
            self.loads, self.refusal = self.loads + 1, None
            self._say(f"Loaded the new {self._path}.")

    def _state(self) -> tuple[int, ...] | None:
        try:
            found = self._path.stat()
        except OSError:
            return None
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
