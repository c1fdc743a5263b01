"""How the benchmarks time and print."""

import gc
import time
from collections.abc import Callable
from typing import Any


def timed(work: Callable[[], Any], patience: float = 1.5) -> tuple[float, Any]:
    """The least wall time of as many runs as fit in `patience` seconds, and the last result."""
    gc.collect()
    best, deadline = float("inf"), time.perf_counter() + patience
    while True:
        began = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - began)
        if time.perf_counter() > deadline:
            return best, result
        del result


def duration(seconds: float) -> str:
    unit, scale = next((pair for pair in (("s", 1), ("ms", 1e3)) if seconds * pair[1] >= 1), ("µs", 1e6))
    return f"{seconds * scale:.3g} {unit}"


def row(*cells: Any) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))
