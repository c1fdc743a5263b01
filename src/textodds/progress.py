"""Long work reports how far it is to whoever listens. The library itself prints nothing."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

listener: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("listener", default=None)


def tracked(items: Iterable[Item], stage: str, total: int) -> Iterator[Item]:
    report = listener.get() or (lambda *_: None)
    report(stage, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        report(stage, done, total)
