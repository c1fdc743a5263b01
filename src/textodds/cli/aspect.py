import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from textodds.aspect.options import AspectOptions
from textodds.cli import console, results
from textodds.cli.arguments import ModelPath, Reading, Threads, with_option_groups
from textodds.cli.evaluate import print_evaluation
from textodds.cli.predict import precision_targets, shortened
from textodds.errors import InputError

if TYPE_CHECKING:
    from textodds.aspect.estimator import AspectClassifier
    from textodds.aspect.finding import Opinion
    from textodds.aspect.model import AspectExplanation

app = typer.Typer(no_args_is_help=True, help="Sentiment toward each aspect of a text, such as its food or its service.")

_MOST_ROWS_IN_A_TABLE = 1000
_BAR = 10

Data = Annotated[
    list[str],
    typer.Argument(
        metavar="DATA",
        help="Tables (CSV, xlsx, JSON, Parquet), SemEval XML, or the three-line $T$ format. - is standard input.",
        show_default=False,
    ),
]
Output = Annotated[
    str | None, typer.Option("--output", "-o", metavar="FILE", help="Write .csv, .tsv, .jsonl, .parquet or .xlsx.")
]
Aspects = Annotated[
    str | None,
    typer.Option(
        metavar="LIST",
        help="What to find in raw reviews, as in 'food,service=staff|waiter', or a file with one a line. "
        "The default is the aspects seen in training.",
    ),
]
Precision = Annotated[
    list[str] | None, typer.Option(metavar="P", help="Abstain enough to be right this often: 0.9, or LABEL=0.9.")
]


def _column(description: str) -> Any:
    return field(default=None, metadata={"type": str, "group": "Reading", "help": description})


@dataclass
class MentionReading(Reading):
    aspect: str | None = _column("The column of aspects, by name or number.")


@dataclass
class LabelledMentionReading(MentionReading):
    label: str | None = _column("The column of labels.")


@app.command(no_args_is_help=True)
@with_option_groups
def train(
    data: Data,
    *,
    output: Annotated[str, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    reading: LabelledMentionReading,
    options: AspectOptions,
) -> None:
    """Train a model on mentions: each a text, an aspect in it, and a label."""
    from textodds.aspect.estimator import AspectClassifier
    from textodds.aspect.reading import read_aspects
    from textodds.decision.calibration import FEWEST_ROWS

    began, classifier = time.monotonic(), AspectClassifier(**vars(options))
    options.settings()
    results.check_target(output, "-o", [*data, *(options.lexicon or ())])
    with console.working():
        rows = read_aspects(data, **reading.keywords())
        console.notes(rows.notes)
        model = classifier.fit(rows).trained
    classifier.save(output)
    chosen = ", ".join(
        f"{name} {value}" for name in ("encoder", "parser", "epochs") if (value := model.settings.get(name))
    )
    console.note(
        f"Trained {model.settings['model']} ({chosen}) on {model.rows:,} mentions in {time.monotonic() - began:.1f} s."
    )
    console.notes(model.notes)
    if len(model.held_out) >= FEWEST_ROWS:
        accuracy, baseline = model.held_out.quality(model.calibration)
        console.note(
            f"Held-out accuracy {accuracy:.1%} on {len(model.held_out):,} mentions. "
            f"Always answering the commonest label gets {baseline:.1%}."
        )
    else:
        console.note("Too few rows were held out to calibrate. Check the model with textodds aspect evaluate.")
    console.note(f"Saved {output} ({Path(output).stat().st_size / 1e6:.2f} MB).")


@app.command(no_args_is_help=True)
@with_option_groups
def predict(
    path: ModelPath,
    data: Data,
    *,
    output: Output = None,
    aspects: Aspects = None,
    keep: Annotated[list[str] | None, typer.Option(metavar="COL", help="Copy this column. May be repeated.")] = None,
    top: Annotated[int | None, typer.Option(min=1, metavar="K", help="Also give the runners-up, to rank K.")] = None,
    costs: Annotated[
        str | None, typer.Option(metavar="FILE", help="Give the answer of least cost, by a table: true,predicted,cost.")
    ] = None,
    precision: Precision = None,
    threads: Threads = None,
    reading: MentionReading,
) -> None:
    """Label mentions: one row out for each row in or, for raw reviews, for each aspect found."""
    from textodds.aspect.estimator import AspectClassifier
    from textodds.aspect.tables import mention_table
    from textodds.writers import check_output, write_table

    inputs = [path, *data, *filter(None, [costs, aspects])]
    check_output(output, inputs)
    on_terminal = output is None and sys.stdout.isatty()
    with console.working():
        classifier = AspectClassifier.load(path, threads)
        asked: dict[str, Any] = {"costs": costs, "precision": precision_targets(precision), "top": top}
        classifier.decide([], **asked)
        tables = (
            mention_table(
                batch, classifier.decide(batch.mentions, **asked), bool(costs or precision), on_terminal and not keep
            )
            for batch in _found(classifier, data, aspects, keep or [], reading)
        )
        first = next(tables)
        if on_terminal and first.num_rows <= _MOST_ROWS_IN_A_TABLE:
            for table in chain([first], tables):
                console.show_table(table.column_names, ([*map(shortened, row.values())] for row in table.to_pylist()))
        else:
            write_table(chain([first], tables), first.schema, output, inputs=inputs)


@app.command(no_args_is_help=True)
@with_option_groups
def summary(
    path: ModelPath,
    data: Data,
    *,
    output: Output = None,
    aspects: Aspects = None,
    precision: Precision = None,
    as_json: results.AsJson = False,
    threads: Threads = None,
    reading: MentionReading,
) -> None:
    """Count what reviews say of each aspect, the most mentioned first."""
    from textodds.aspect.estimator import AspectClassifier
    from textodds.aspect.finding import opinions_of

    if as_json and output:
        raise InputError("--json prints to standard output. Leave it out, and end the name of the file with .json.")
    inputs = [path, *data, *filter(None, [aspects])]
    results.check_target(output, "-o", inputs)

    def opinions() -> Iterator["Opinion"]:
        for batch in _found(classifier, data, aspects, [], reading):
            yield from opinions_of(
                batch.found, classifier.decide(batch.mentions, precision=precision_targets(precision))
            )

    with console.working():
        classifier = AspectClassifier.load(path, threads)
        summaries = classifier.summarise(opinions(), aspects)
    if as_json:
        results.print_json([each._asdict() for each in summaries])
        return
    names = ("aspect", "mentions", "reviews", "net")
    labels = [f"label_{label}" if label in names else str(label) for label in classifier.trained.labels.classes]
    columns = {"aspect": str, "mentions": int, "reviews": int, **dict.fromkeys(labels, int), "net": float}
    rows = [(each.aspect, each.mentions, each.reviews, *each.counts.values(), each.net) for each in summaries]
    if output is None and sys.stdout.isatty():
        console.show_table(list(columns), rows)
    else:
        results.write_records(columns, rows, output, inputs)


@app.command(no_args_is_help=True)
@with_option_groups
def evaluate(
    path: ModelPath,
    data: Data,
    *,
    as_json: results.AsJson = False,
    threads: Threads = None,
    reading: LabelledMentionReading,
) -> None:
    """Measure a model on labelled mentions that it has not seen."""
    from textodds.aspect.estimator import AspectClassifier
    from textodds.aspect.reading import read_aspects

    with console.working():
        classifier = AspectClassifier.load(path, threads)
        rows = read_aspects(data, split="test", **reading.keywords())
        console.notes(rows.notes)
        evaluation = classifier.evaluate(rows)
    print_evaluation(evaluation, as_json)


@app.command(no_args_is_help=True)
def explain(
    path: ModelPath,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A text, or - for standard input.", show_default=False)],
    aspect: Annotated[
        str | None,
        typer.Argument(metavar="[ASPECT]", help="A word or phrase of the text. The default is each one found."),
    ] = None,
    *,
    start: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Where a repeated aspect starts, from 0.")
    ] = None,
    as_json: results.AsJson = False,
) -> None:
    """Show each hop's weights on the words around an aspect."""
    from textodds.aspect.estimator import AspectClassifier
    from textodds.readers.decoding import read_text

    if aspect is None and start is not None:
        raise InputError("--start says where an aspect starts. Give the aspect after the text.")
    text = read_text("-").removesuffix("\n") if text == "-" else text
    with console.working():
        classifier = AspectClassifier.load(path)
        places = (
            [(aspect, start)]
            if aspect is not None
            else [(m.aspect, m.start) for *_, m in classifier.finder().find([text])]
        )
        if not places:
            raise InputError("The text has no aspect that this model has seen. Name one after the text.")
        cases = [classifier.explain(text, *place) for place in places]
    hops = len(cases[0].words[0].weights)
    titles = ["weight"] if classifier.model == "linear" else [f"hop_{hop + 1}" for hop in range(hops)]
    if as_json:
        results.print_json([case._asdict() | {"words": [word._asdict() for word in case.words]} for case in cases])
    elif sys.stdout.isatty():
        for case in cases:
            _show(case, titles)
    else:
        columns = {"aspect": str, "aspect_start": int, "label": str, "probability": float}
        columns |= {"word": str, "start": int, "end": int, "distance": int, "path": str} | dict.fromkeys(titles, float)
        rows = (
            (c.aspect, c.start, c.label, c.probability, *word[:-1], *word.weights) for c in cases for word in c.words
        )
        results.write_records(columns, rows)


def _show(case: "AspectExplanation", titles: list[str]) -> None:
    largest = max(abs(weight) for word in case.words for weight in word.weights) or 1
    rows = (
        (
            f"[{word.text}]" if word.distance == 0 else word.text,
            word.distance,
            *(f"{weight:5.2f} {'█' * round(_BAR * abs(weight) / largest)}" for weight in word.weights),
            word.path,
        )
        for word in case.words
    )
    console.show_table(
        ("word", "distance", *titles, "path"), rows, f"{case.aspect}: {case.label} ({case.probability:.1%})"
    )
    print()


def _found(
    classifier: "AspectClassifier", data: list[str], aspects: str | None, keep: list[str], reading: MentionReading
) -> Iterator[Any]:
    """At least one batch of the mentions that the files mark, or else of those found in their texts."""
    from textodds.aspect.reading import AspectSource
    from textodds.aspect.tables import found_batches

    source = AspectSource(data, labelled=False, split="test", keep=keep, raw=aspects is not None, **reading.keywords())
    mentions, with_some, reviews = 0, 0, 0
    for batch in found_batches(source, classifier.finder(aspects), keep):
        mentions, reviews = mentions + len(batch.found), reviews + batch.reviews
        with_some += len({found.review for found in batch.found})
        yield batch
    console.notes(source.notes)
    if not source.has_aspects:
        advice = " of the aspects seen in training. Name others with --aspects." if aspects is None else "."
        console.note(f"In {with_some:,} of {reviews:,} reviews, found {mentions:,} mentions{advice}")
