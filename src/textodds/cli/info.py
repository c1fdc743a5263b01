import json
from typing import Annotated

import typer

from textodds.cli import console
from textodds.cli.arguments import ModelPath

_MOST_LABELS_SHOWN = 100


def info(path: ModelPath, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Describe a model: its labels, features, settings and held-out accuracy."""
    from textodds.classifier.model import Model
    from textodds.classifier.summary import describe, held_out_line

    with console.working():
        model = Model.load(path)
    facts = describe(model)
    if as_json:
        print(json.dumps(facts, indent=2))
        return
    labels = [f"{label} ({rows:,.0f})" for label, rows in zip(facts["labels"], facts["label_rows"], strict=True)]
    more = f", ... {len(labels):,} in all" * (len(labels) > _MOST_LABELS_SHOWN)
    rows = [
        ("model", facts["model"] + ", multi-label" * facts["multilabel"]),
        ("rows", f"{facts['rows']:,}"),
        ("labels", ", ".join(labels[:_MOST_LABELS_SHOWN]) + more),
        ("features", ", ".join([f"{facts['features']:,}", *facts["views"]])),
        ("settings", ", ".join(f"{name}={value!s:.60}" for name, value in facts["settings"].items())),
        *(("training", note) for note in [*facts["notes"], held_out_line(model)]),
    ]
    console.show_table(("", ""), rows)
