import os
import sys
from contextlib import suppress
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from textodds.cli import console
from textodds.cli.arguments import ModelPath

FALSE_ALARM_COST = 9.0
_TRY_AGAIN_LATER = 75  # EX_TEMPFAIL: a mail server keeps the message and retries, where other statuses bounce it.

FalseAlarmCost = Annotated[
    float, typer.Option(min=1, metavar="X", help="How many missed spams are as bad as one good message called spam.")
]
SpamLabel = Annotated[
    str | None, typer.Option(metavar="LABEL", help="The model's label for spam, if it is not spam, junk or 1.")
]


class FilterCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """A mistyped option must not bounce mail either."""
        try:
            return super().parse_args(ctx, args)
        except typer.Exit:
            raise
        except Exception as error:
            error.exit_code = _TRY_AGAIN_LATER  # type: ignore[attr-defined]
            raise


def filter_mail(
    path: ModelPath, false_alarm_cost: FalseAlarmCost = FALSE_ALARM_COST, spam_label: SpamLabel = None
) -> None:
    """Copy a mail message from standard input to standard output, adding the header X-Textodds: spam, ham or unsure.

    On any failure the message is copied as it came, and the exit status is 75, so that delivery is retried.
    """
    unsent = b""
    try:
        unsent = sys.stdin.buffer.read()
        from textodds.classifier.model import Model
        from textodds.mail_filter import MailFilter

        stamped = MailFilter(Model.load(path), false_alarm_cost, spam_label).stamped(unsent)
        unsent = b""
        _send(stamped)
    except (Exception, KeyboardInterrupt) as error:
        with suppress(OSError):
            _send(unsent)
        try:
            console.note(f"Error: {error or type(error).__name__}")
        finally:
            sys.exit(_TRY_AGAIN_LATER)


def _send(data: bytes) -> None:
    # Not through sys.stdout, whose failed buffer Python would flush again at exit, and change the status.
    with os.fdopen(os.dup(1), "wb") as output:
        output.write(data)
