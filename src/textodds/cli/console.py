"""What commands say. Results go to standard output; notes and progress go to standard error."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

from textodds.progress import listener

_QUIET_SECONDS = 1.0  # shorter work gets no progress bar


def note(message: str) -> None:
    from textodds.writers.terminal import printable

    print(printable(message), file=sys.stderr, flush=True)


def notes(messages: Iterable[str]) -> None:
    for message in messages:
        note(message)


def fail(message: str, status: int = 1) -> NoReturn:
    note(f"Error: {message}")
    sys.exit(status)


def show_table(columns: Sequence[str], rows: Iterable[Sequence[Any]], title: str | None = None) -> None:
    """A table for people. Floats get three decimals, and users' text stays text."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from textodds.writers.terminal import printable

    def cell(value: Any) -> Text:
        if isinstance(value, float):
            return Text(f"{value:.3f}", justify="right")
        return Text("" if value is None else printable(str(value)))

    table = Table(box=None, title=title and cell(title), title_justify="left", show_header=any(columns), pad_edge=False)
    for column in columns:
        table.add_column(cell(column), overflow="fold")
    for row in rows:
        table.add_row(*map(cell, row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


@contextmanager
def working() -> Iterator[None]:
    """Around a command's work: says when loops are being compiled, and shows a bar for long work on a terminal."""
    from numba.core import event

    class CompileNotice(event.Listener):
        said = False

        def on_start(self, _event: Any) -> None:
            if not self.said:
                note("Compiling for this machine. This takes a few seconds, and only the first time.")
            self.said = True

        def on_end(self, _event: Any) -> None:
            pass

    bar = _Bar()
    token = listener.set(bar.update if sys.stderr.isatty() else None)
    try:
        with event.install_listener("numba:compile", CompileNotice()):
            yield
    finally:
        listener.reset(token)
        bar.close()


class _Bar:
    def __init__(self) -> None:
        self._began = time.monotonic()
        self._progress: Any = None

    def update(self, stage: str, done: int, total: int) -> None:
        if total and done >= total:
            self.close()
        elif self._progress:
            self._progress.update(self._progress.task_ids[0], description=stage, completed=done, total=total or None)
        elif time.monotonic() - self._began > _QUIET_SECONDS:
            from rich.console import Console
            from rich.progress import Progress

            self._progress = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._progress.add_task(stage, completed=done, total=total or None)
            self._progress.start()

    def close(self) -> None:
        if self._progress:
            self._progress.stop()
        self._progress = None
