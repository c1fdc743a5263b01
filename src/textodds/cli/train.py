import time
from pathlib import Path
from typing import Annotated

import typer

from textodds.cli import console
from textodds.cli.arguments import Cluster, DataPaths, TrainingReading, with_option_groups
from textodds.errors import InputError
from textodds.options import Options


@with_option_groups
def train(
    data: DataPaths = None,  # type: ignore[assignment]
    *,
    output: Annotated[str, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    memory: Annotated[
        str | None, typer.Option(metavar="SIZE", help="Stream the rows if they do not fit in this, such as 1.5GB.")
    ] = None,
    cluster: Cluster = None,
    reading: TrainingReading,
    options: Options,
) -> None:
    """Train a model on labelled texts."""
    from textodds.classifier.summary import held_out_line
    from textodds.classifier.training import rules_model
    from textodds.distributed.files import train_on
    from textodds.readers import Source
    from textodds.writers import check_output

    began, settings = time.monotonic(), options.settings()
    if not data and settings["model"] != "rules":
        raise InputError("Give the data to train on, as in: textodds train reviews.csv -o reviews.model")
    check_output(output, data or ())
    with console.working():
        if data:
            source = Source(data, labelled=True, **reading.keywords())
            try:
                model = train_on(source, settings, options.threads, memory, cluster)
            finally:
                console.notes(source.notes)
        else:
            model = rules_model(settings, None)
    model.save(output)
    console.note(f"Trained {model.settings['model']} on {model.summary} in {time.monotonic() - began:.1f} s.")
    console.notes([*model.notes, held_out_line(model)])
    console.note(f"Saved {output} ({Path(output).stat().st_size / 1e6:.2f} MB).")
