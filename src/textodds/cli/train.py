import time
from pathlib import Path
from typing import Annotated

import typer

from textodds.cli import console
from textodds.cli.arguments import DataPaths, TrainingReading, with_option_groups
from textodds.errors import InputError
from textodds.options import Options


@with_option_groups
def train(
    data: DataPaths = None,  # type: ignore[assignment]
    *,
    output: Annotated[str, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    reading: TrainingReading,
    options: Options,
) -> None:
    """Train a model on labelled texts."""
    from textodds.classifier.estimator import Classifier
    from textodds.classifier.summary import held_out_line
    from textodds.readers import read
    from textodds.writers import check_output

    began, classifier = time.monotonic(), Classifier(**vars(options))
    if not data and options.settings()["model"] != "rules":
        raise InputError("Give the data to train on, as in: textodds train reviews.csv -o reviews.model")
    options.settings()
    check_output(output, data or ())
    with console.working():
        rows = read(data, **reading.keywords()) if data else None
        console.notes(rows.notes if rows else ())
        model = classifier.fit(rows).trained
    classifier.save(output)
    size = f"{model.featuriser.rows:,} rows, {len(model.labels.classes):,} labels, {model.featuriser.width:,} features"
    console.note(f"Trained {model.settings['model']} on {size} in {time.monotonic() - began:.1f} s.")
    console.notes([*model.notes, held_out_line(model)])
    console.note(f"Saved {output} ({Path(output).stat().st_size / 1e6:.2f} MB).")
