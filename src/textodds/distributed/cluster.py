"""Parts on a Dask cluster. Workers read their own files, so every path must mean the same file on all of them."""

import logging
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeVar

import pyarrow as pa

from textodds.classifier.examples import Examples
from textodds.classifier.tables import Tabulator, Totals
from textodds.distributed.parts import chunks, dealt, size_of
from textodds.errors import InputError, requiring
from textodds.parallel import core_count
from textodds.readers import Source
from textodds.readers.pieces import Piece, pieces_of

with requiring("dask"):
    from dask import delayed
    from distributed import Client, LocalCluster

Total = TypeVar("Total")

_FAN_IN = 4
_SHUFFLED_TOGETHER = 16  # pieces; dealing every piece to every part would take a task for each pair
_PREDICTED_AT_ONCE = 2**26  # bytes


@contextmanager
def connected(cluster: Any) -> Iterator[Client]:
    """From a client, a scheduler's address, or "local" for one worker process a core, on loopback only."""
    with ExitStack() as stack, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # Scattered data would be lost with its worker.
        if isinstance(cluster, str) and cluster == "local":
            options: dict[str, Any] = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
            options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
            cluster = stack.enter_context(LocalCluster(n_workers=core_count(), threads_per_worker=1, **options))
        if not isinstance(cluster, Client):
            try:
                cluster = stack.enter_context(Client(cluster, timeout=10, set_as_default=False))
            except (OSError, ValueError, TypeError) as error:
                raise InputError(f"Cannot reach a Dask scheduler at {cluster} ({error}).") from None
        yield cluster


def worker_memory(client: Client) -> int:
    """What one task may use on the smallest worker, or 0 if none says. Half is left for results in waiting."""
    workers = client.scheduler_info()["workers"].values()
    return min((w["memory_limit"] // w["nthreads"] // 2 for w in workers if w["memory_limit"]), default=0)


@dataclass
class ClusterParts:
    client: Client
    parts: list[Any]  # each is a `Piece`, or a delayed list of `Examples`
    most_bytes: int

    @classmethod
    def of(cls, client: Client, source: Source, most_bytes: int) -> "ClusterParts":
        return cls(client, pieces_of(source, most_bytes), most_bytes)

    def first(self) -> Examples:
        return next(examples for piece in self.parts for examples in _read(piece, self.most_bytes))

    def total(self, _stage: str, work: Callable[[Examples], Total], add: Callable[[Total, Total], Total]) -> Total:
        shared = delayed(_Shared(work, add), traverse=False)
        totals = [delayed(_total)(shared, part, self.most_bytes) for part in self.parts]
        while len(totals) > 1:
            totals = [delayed(_sum)(shared, totals[at : at + _FAN_IN]) for at in range(0, len(totals), _FAN_IN)]
        return self.client.compute(totals[0]).result()

    @contextmanager
    def shuffled(self, size: int) -> Iterator["ClusterParts"]:
        # Each group takes every nth piece, so that it has every label even if the files are sorted by label.
        groups, parts = -(-len(self.parts) // _SHUFFLED_TOGETHER), []
        hands = -(-size // (groups * self.most_bytes))
        for group in range(groups):
            deals = [delayed(_deal)(piece, hands, self.most_bytes) for piece in self.parts[group::groups]]
            parts += [delayed(_gather)([deal[hand] for deal in deals]) for hand in range(hands)]
        yield ClusterParts(self.client, parts, self.most_bytes)


class _Shared:
    """Sent to each worker once. Dask would look inside a tuple or a dataclass."""

    def __init__(self, work: Callable[..., Any], add: Any = None) -> None:
        self.work, self.add = work, add


def _read(part: Piece | list[Examples], most_bytes: int) -> Iterator[Examples]:
    return chunks(part.source(), most_bytes) if isinstance(part, Piece) else iter(part)


def _total(shared: _Shared, part: Any, most_bytes: int) -> Any:
    return _sum(shared, map(shared.work, _read(part, most_bytes)))


def _sum(shared: _Shared, totals: Any) -> Any:
    """None stands for a part with no rows."""
    present = (total for total in totals if total is not None)
    return reduce(shared.add, present, next(present, None))


def _deal(piece: Piece, hands: int, most_bytes: int) -> list[list[Examples]]:
    deals = [dealt(examples, hands) for examples in _read(piece, most_bytes)]
    return [[deal[hand] for deal in deals] for hand in range(hands)]


def _gather(hands: list[list[Examples]]) -> list[Examples]:
    held = [examples for hand in hands for examples in hand if size_of(examples)]
    return [Examples.joined(held)] if held else []


def predicted(client: Client, source: Source, tabulator: Tabulator) -> Iterator[tuple[pa.RecordBatch, Totals]]:
    """The rows' results in order, with only a few pieces' results waiting at any time."""
    shared = client.submit(_Shared, tabulator.table, pure=False)
    ahead, waiting = 2 * max(sum(client.nthreads().values()), 1), deque[Any]()
    for piece in pieces_of(source, _PREDICTED_AT_ONCE):
        waiting.append(client.submit(_predict, shared, piece, pure=False))
        if len(waiting) > ahead:
            yield from waiting.popleft().result()
    while waiting:
        yield from waiting.popleft().result()


def _predict(shared: _Shared, piece: Piece) -> list[Any]:
    return list(map(shared.work, piece.source().batches()))
