import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from textodds.cli import console, results
from textodds.cli.arguments import DataPaths, LabelledReading, ModelPath, Threads, with_option_groups

if TYPE_CHECKING:
    from textodds.evaluation import Evaluation

_MOST_CLASSES_SHOWN, _MOST_IN_A_MATRIX, _MISTAKES_SHOWN = 100, 12, 10
_UNDEFINED = "n/a"


@with_option_groups
def evaluate(
    path: ModelPath,
    data: DataPaths,
    *,
    as_json: results.AsJson = False,
    html: results.HtmlPath = None,
    costs: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Judge the answers of least cost, by a table: true,predicted,cost."),
    ] = None,
    threads: Threads = None,
    reading: LabelledReading,
) -> None:
    """Measure a model on labelled texts that it has not seen."""
    from textodds.classifier.model import Model
    from textodds.evaluation.assessment import Worst, assess
    from textodds.readers import Source
    from textodds.readers.costs import read_costs

    results.check_target(html, "--html", [path, *data, *filter(None, [costs])])
    with console.working():
        model, worst = Model.load(path), Worst() if html else None
        keywords: dict[str, Any] = {"multilabel": model.labels.multilabel} | reading.keywords_for(model)
        source = Source(data, labelled=True, split="test", **keywords)
        evaluation = assess(model, source.batches(), read_costs(costs) if costs else None, threads, worst)
        console.notes(source.notes)
        if html and worst:
            from textodds.report import evaluation_page

            title = f"{Path(path).name} on {', '.join(Path(name).name for name in data)}"
            results.write_page(html, evaluation_page(model, evaluation, worst.mistakes, title))
    print_evaluation(evaluation, as_json)


def print_evaluation(evaluation: "Evaluation", as_json: bool) -> None:
    if as_json:
        results.print_json(evaluation.to_dict())
    elif sys.stdout.isatty():
        _show(evaluation)
    else:
        columns = {"measure": str, "label": str, "predicted": str, "value": float, "low": float, "high": float}
        results.write_records(columns, _records(evaluation))
    console.notes(evaluation.notes)


def _records(evaluation: "Evaluation") -> Iterator[tuple[Any, ...]]:
    facts = evaluation.to_dict()
    for name, value in facts.items():
        if type(value) in (int, float) and name != "baseline_label":
            yield name, None, None, value, *evaluation.intervals.get(name, (None, None))
    for figures in facts["per_class"]:
        label = figures.pop("label")
        yield from ((name, label, None, value, None, None) for name, value in figures.items())
    for cell in facts["confusion"] or ():
        yield "confusion", cell["true"], cell["predicted"], cell["count"], None, None


def _show(evaluation: "Evaluation") -> None:
    from textodds.evaluation.wording import headline

    rows = [(line.name, line.value, line.interval, line.remark) for line in headline(evaluation)]
    console.show_table(("", "", "95% interval", ""), rows, f"{evaluation.rows:,} rows")
    print()
    _show_classes(evaluation)
    if not (confusion := evaluation.confusion):
        return
    print()
    if len(confusion.labels) <= _MOST_IN_A_MATRIX:
        numbered = sum(len(str(label)) + 2 for label in confusion.labels) > 55
        names = [f"{at} {label}" if numbered else label for at, label in enumerate(confusion.labels, 1)]
        columns = [str(at if numbered else label) for at, label in enumerate(confusion.labels, 1)]
        lines = ([name, *counts] for name, counts in zip(names, confusion.table().tolist(), strict=True))
        console.show_table(["true \\ predicted", *columns], lines)
    elif mistakes := confusion.mistakes(_MISTAKES_SHOWN):
        console.show_table(("true", "predicted", "rows"), ([*cell.values()] for cell in mistakes), "Commonest mistakes")


def _show_classes(evaluation: "Evaluation") -> None:
    classes, title = list(evaluation.per_class.values()), None
    if len(classes) > _MOST_CLASSES_SHOWN:
        title = f"The {_MOST_CLASSES_SHOWN} commonest of {len(classes):,} labels (--json has them all)"
        classes = sorted(classes, key=lambda each: -each.support)[:_MOST_CLASSES_SHOWN]
    names = ("precision", "recall", "f1", "auc", "average_precision")
    lines = [(each.label, each.support, *(getattr(each, name) for name in names)) for each in classes]
    for kind in ("micro", "macro", "weighted"):
        lines.append((f"({kind})", "", *(getattr(evaluation, f"{kind}_{name}", "") for name in names)))
    marked = ([_UNDEFINED if cell is None else cell for cell in line] for line in lines)
    console.show_table(("label", "rows", "precision", "recall", "F1", "AUC", "AP"), marked, title)
