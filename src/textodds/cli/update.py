from typing import Annotated, Any

import typer

from textodds.cli import console
from textodds.cli.arguments import DataPaths, ModelPath, Threads, TrainingReading, with_option_groups
from textodds.errors import InputError


@with_option_groups
def update(
    path: ModelPath,
    data: DataPaths,
    *,
    forget: Annotated[bool, typer.Option("--forget", help="Undo these rows. For naive Bayes.")] = False,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="MODEL", help="Write here, and leave the model as it is.")
    ] = None,
    threads: Threads = None,
    reading: TrainingReading,
) -> None:
    """Teach a model more rows, in place. They may bring new words and new labels."""
    from textodds.classifier.estimator import editing
    from textodds.readers import Source
    from textodds.readers.dataset import Dataset
    from textodds.writers import check_output

    check_output(output, data)
    with console.working(), editing(path, threads, output) as classifier:
        before = classifier.trained
        keywords: dict[str, Any] = {"multilabel": before.labels.multilabel} | reading.keywords_for(before)
        rows = Dataset(Source(data, labelled=True, **keywords))
        console.notes(rows.notes)
        after = (classifier.forget if forget else classifier.partial_fit)(rows).trained
    console.note(f"{'Forgot' if forget else 'Learned'} {len(rows):,} rows. {output or path} now has {after.summary}.")
    if new := [label for label in after.labels.classes if label not in before.labels.classes]:
        from textodds.labels import listed

        console.note(f"New labels: {listed(new)}.")


def merge(
    paths: Annotated[list[str], typer.Argument(metavar="MODEL...", help="Naive Bayes models with the same settings.")],
    output: Annotated[str, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
) -> None:
    """Join naive Bayes models that were trained apart, as if on all their rows."""
    from textodds.atomic import locked
    from textodds.classifier import updating
    from textodds.classifier.model import Model
    from textodds.writers import check_output

    if len(paths) < 2:
        raise InputError("Give at least two models to merge.")
    check_output(output)
    with console.working(), locked(output):
        model = updating.merge([Model.load(path) for path in paths])
        model.save(output)
    console.note(f"Saved {output}, which has {model.summary}.")
