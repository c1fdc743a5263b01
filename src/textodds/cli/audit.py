import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from textodds.cli import console, results
from textodds.cli.arguments import DataPaths, TrainingReading, with_option_groups
from textodds.options import Options

if TYPE_CHECKING:
    from textodds.evaluation.auditing import Audit, AuditedRow

_SHOWN = 15
_COLUMNS = {
    "finding": str,
    "source": str,
    "label": str,
    "label_probability": float,
    "suggested": str,
    "suggested_probability": float,
    "text": str,
}


@with_option_groups
def audit(
    data: DataPaths,
    *,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write every finding as .csv, .jsonl, .parquet or .xlsx."),
    ] = None,
    folds: results.Folds = 5,
    as_json: results.AsJson = False,
    reading: TrainingReading,
    options: Options,
) -> None:
    """Find suspect labels, duplicates that disagree, and labels too thin to learn. The data is not changed."""
    from textodds.evaluation import auditing
    from textodds.readers import read
    from textodds.writers import check_output

    options.settings()
    check_output(output, data)
    with console.working():
        rows = read(data, **reading.keywords())
        console.notes(rows.notes)
        found = auditing.audit(rows, model=options, folds=folds)
    if output or not (as_json or sys.stdout.isatty()):
        results.write_records(_COLUMNS, _records(found), output, data)
    if as_json:
        results.print_json(found.to_dict())
    elif sys.stdout.isatty():
        _show(found)
    console.note(found.summary)
    if output:
        console.note(f"Wrote {output}.")
    elif sys.stdout.isatty() and not as_json:
        console.note("For every finding, add -o findings.csv.")


def _records(found: "Audit") -> Iterator[list[Any]]:
    findings = {
        "suspect label": [found.suspects],
        "conflicting duplicate": found.conflicts,
        "thin label": [thin.rows for thin in found.thin_labels],
    }
    for finding, groups in findings.items():
        yield from ([finding, *(getattr(row, name) for name in [*_COLUMNS][1:])] for rows in groups for row in rows)


def _show(found: "Audit") -> None:
    def table(title: str, columns: tuple[str, ...], lines: list[Any], total: int) -> None:
        if lines:
            console.show_table(columns, lines, title + f" (the first {len(lines)} of {total:,})" * (total > len(lines)))
            print()

    suspects = [
        (row.source, _label(row.label), row.label_probability, _label(row.suggested), _text(row))
        for row in found.suspects[:_SHOWN]
    ]
    table("Suspect labels", ("source", "label", "probability", "suggested", "text"), suspects, len(found.suspects))
    conflicts = [
        (
            _text(rows[0]),
            "; ".join(f"{_label(row.label)} ({row.source})" for row in rows[:4]) + "; ..." * (len(rows) > 4),
        )
        for rows in found.conflicts[:_SHOWN]
    ]
    table("Texts with conflicting labels", ("text", "labels"), conflicts, len(found.conflicts))
    thin = [
        (each.label, each.texts, each.recall, each.rows[0].source if each.rows else "")
        for each in found.thin_labels[:_SHOWN]
    ]
    table("Labels too thin to learn", ("label", "texts", "recall", "first row"), thin, len(found.thin_labels))


def _label(label: Any) -> str:
    return results.shown(label) or "(none)"


def _text(row: "AuditedRow") -> str:
    return row.text[:97] + "..." if len(row.text) > 100 else row.text
