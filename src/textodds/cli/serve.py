from typing import Annotated

import typer

from textodds.cli import console
from textodds.cli.arguments import ModelPath
from textodds.cli.filter import FALSE_ALARM_COST, FalseAlarmCost, SpamLabel


def serve(
    path: ModelPath,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The port, or 0 for any free one.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets in other machines, with no password.")
    ] = "127.0.0.1",
    false_alarm_cost: FalseAlarmCost = FALSE_ALARM_COST,
    spam_label: SpamLabel = None,
) -> None:
    """Answer HTTP requests, and show a page to try the model on. A replaced model file is picked up."""
    from textodds.serve import ModelFile, address, create_app, listen, run

    with console.working():
        app = create_app(ModelFile(path, false_alarm_cost, spam_label, console.note))
    with listen(host, port) as listener:
        console.note(f"Serving {path} at {address(listener)}")
        run(app, listener)
