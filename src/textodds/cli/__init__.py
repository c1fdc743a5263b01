"""The command. Its modules import the library only when a command runs, so that `--help` is instant."""

import atexit
import gc
import os
import sys
import warnings
from typing import Annotated

import typer

import textodds
from textodds.cli import aspect, audit, compare, console, evaluate, explain, info, predict, serve, train, update
from textodds.cli.filter import FilterCommand, filter_mail
from textodds.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    train.train,
    predict.predict,
    evaluate.evaluate,
    compare.compare,
    explain.explain,
    audit.audit,
    update.update,
    update.merge,
    info.info,
    serve.serve,
):
    app.command(no_args_is_help=True)(command)
app.add_typer(aspect.app, name="aspect")
app.command("filter", cls=FilterCommand)(filter_mail)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"textodds {textodds.__version__}")
        raise typer.Exit


@app.callback()
def _textodds(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Fast, calibrated, explainable text classification.

    Try: textodds train example:tickets -o tickets.model
    """


def main() -> None:
    """A user's mistake is one message and exit status 1."""
    # Importing makes many objects and no garbage. Collecting among them, and again at exit, slows a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    warnings.showwarning = lambda message, *_: console.note(f"Warning: {message}")
    try:
        app(prog_name="textodds")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python would try to flush again at exit.
    except InputError as error:
        console.fail(str(error))
    except OSError as error:
        console.fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        console.fail("Out of memory. To train within a budget, give --memory.")
