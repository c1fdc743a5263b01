"""Requests that arrive together share one call of the model, which costs little more for fifty texts than for one."""

import asyncio
from collections.abc import Callable
from itertools import islice
from typing import Any

_ENOUGH_REQUESTS = 64


class Batcher:
    """A batch closes when a turn of the event loop adds nothing to it. With no timer, a lone caller never waits."""

    def __init__(self, predict: Callable[[list[str]], list[Any]]) -> None:
        self._predict = predict
        self._waiting: list[tuple[list[str], asyncio.Future[list[Any]]]] = []

    def submit(self, texts: list[str]) -> asyncio.Future[list[Any]]:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._gather, 0)
        future = loop.create_future()
        self._waiting.append((texts, future))
        return future

    def _gather(self, before: int) -> None:
        if before < len(self._waiting) < _ENOUGH_REQUESTS:
            asyncio.get_running_loop().call_soon(self._gather, len(self._waiting))
        else:
            self._answer()

    def _answer(self) -> None:
        waiting = [(texts, future) for texts, future in self._waiting if not future.cancelled()]
        self._waiting = []
        try:
            results = iter(self._predict([text for texts, _ in waiting for text in texts]))
        except Exception as error:
            for _, future in waiting:
                future.set_exception(error)
        else:
            for texts, future in waiting:
                future.set_result(list(islice(results, len(texts))))
