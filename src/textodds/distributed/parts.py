"""Labelled rows in parts that each fit in memory. Training sees only this, on one machine or on many."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np

from textodds.classifier.examples import Examples
from textodds.classifier.inputs import Inputs
from textodds.progress import tracked
from textodds.readers import Source

Total = TypeVar("Total")

_BYTES_PER_ROW = 20  # what a row costs beyond its text, in bytes of text


class Parts(Protocol):
    def first(self) -> Examples: ...

    def total(self, stage: str, work: Callable[[Examples], Total], add: Callable[[Total, Total], Total]) -> Total: ...

    def shuffled(self, size: int) -> Any:
        """A context with the same rows, of this `size_of` in all, in parts that are each a fair sample."""


def size_of(examples: Examples) -> int:
    return int(examples.inputs.lengths().sum()) + _BYTES_PER_ROW * examples.inputs.size


def chunks(source: Source, most_bytes: int) -> Iterator[Examples]:
    waiting, size = list[Examples](), 0
    for batch in source.batches():
        if batch.weights is not None and not batch.weights.any():
            continue
        examples = Examples.of(Inputs.of(batch), batch.labels, batch.weights)
        if waiting and size + size_of(examples) > most_bytes:
            waiting, size = [Examples.joined(waiting)], 0
            yield waiting.pop()
        waiting.append(examples)
        size += size_of(examples)
    if waiting:
        yield Examples.joined(waiting)


def dealt(examples: Examples, hands: int) -> list[Examples]:
    order = np.random.default_rng(examples.inputs.size).permutation(examples.inputs.size)
    return [examples.take(order[hand::hands]) for hand in range(hands)]


@dataclass
class LocalParts:
    read: Callable[[], Iterable[Examples]]
    most_bytes: int

    def first(self) -> Examples:
        return next(iter(self.read()))

    def total(self, stage: str, work: Callable[[Examples], Total], add: Callable[[Total, Total], Total]) -> Total:
        return reduce(add, map(work, tracked(self.read(), stage, 0)))

    @contextmanager
    def shuffled(self, size: int) -> Iterator["LocalParts"]:
        """By way of a private temporary folder, which needs room for the texts."""
        with tempfile.TemporaryDirectory(prefix="textodds-") as folder:
            paths = [Path(folder, str(hand)) for hand in range(-(-size // self.most_bytes))]
            for examples in tracked(self.read(), "Shuffling", 0):
                for path, hand in zip(paths, dealt(examples, len(paths)), strict=True):
                    with path.open("ab") as file:
                        pickle.dump(hand, file)
            yield LocalParts(lambda: filter(size_of, map(_gathered, paths)), self.most_bytes)


def _gathered(path: Path) -> Examples:
    hands = []
    with path.open("rb") as file:
        while file.peek(1):
            hands.append(pickle.load(file))
    return Examples.joined(hands)
