import operator
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from typing import Annotated, Any

import typer

from textodds.cli import console
from textodds.cli.arguments import Cluster, DataPaths, ModelPath, Reading, Threads, with_option_groups
from textodds.errors import InputError
from textodds.progress import tracked

_MOST_ROWS_IN_A_TABLE = 1000
_LONGEST_TEXT_SHOWN = 80


@with_option_groups
def predict(
    path: ModelPath,
    data: DataPaths,
    *,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Write .csv, .tsv, .jsonl, .parquet or .xlsx.")
    ] = None,
    keep: Annotated[list[str] | None, typer.Option(metavar="COL", help="Copy this column. May be repeated.")] = None,
    top: Annotated[int | None, typer.Option(min=1, metavar="K", help="Also give the runners-up, to rank K.")] = None,
    costs: Annotated[
        str | None, typer.Option(metavar="FILE", help="Give the answer of least cost, by a table: true,predicted,cost.")
    ] = None,
    precision: Annotated[
        list[str] | None,
        typer.Option(
            metavar="P", help="Abstain enough to be right this often: 0.95, LABEL=0.99, or '*=0.9' for each label."
        ),
    ] = None,
    reasons: Annotated[
        bool, typer.Option("--reasons", help="Add the column reason, as --costs and --precision do.")
    ] = False,
    interval: Annotated[
        float | None,
        typer.Option(metavar="P", help="Add low and high, a credible interval of this level, such as 0.9."),
    ] = None,
    cluster: Cluster = None,
    threads: Threads = None,
    reading: Reading,
) -> None:
    """Label texts: one row out for each row in, in order."""
    from textodds.classifier.model import Model
    from textodds.classifier.tables import Tabulator
    from textodds.parallel import ordered_map
    from textodds.readers import Source
    from textodds.writers import check_output, write_table

    inputs = [path, *data, *([costs] if costs else [])]
    check_output(output, inputs)
    on_terminal, totals = output is None and sys.stdout.isatty(), [0, 0, 0]

    def counted(results: Iterable[Any]) -> Iterator[Any]:
        for table, more in tracked(results, "Predicting", 0):
            totals[:] = map(operator.add, totals, more)
            yield table

    with console.working(), ExitStack() as stack:
        model = Model.load(path)
        policy = model.policy(costs, precision_targets(precision), top)
        with_reasons = bool(reasons or costs or precision or model.rules)
        tabulator = Tabulator(model, policy, with_reasons, on_terminal and not keep, interval)
        source = Source(data, labelled=False, keep=keep, **reading.keywords_for(model))
        if cluster:
            from textodds.distributed.cluster import connected, predicted

            tables = counted(predicted(stack.enter_context(connected(cluster)), source, tabulator))
        else:
            tables = counted(ordered_map(tabulator.table, source.batches(), threads))
        first = next(tables, None) or tabulator.empty(keep or ())
        if on_terminal and first.num_rows <= _MOST_ROWS_IN_A_TABLE:
            for table in chain([first], tables):
                console.show_table(table.column_names, ([*map(shortened, row.values())] for row in table.to_pylist()))
        else:
            write_table(chain([first], tables), first.schema, output, inputs=inputs)
    console.notes(source.notes)
    rows, answered, without_evidence = totals
    if without_evidence:
        console.note(f"{without_evidence:,} of {rows:,} rows hold nothing that the model knows.")
    if precision and rows:
        console.note(f"Coverage {answered / rows:.1%}: answered {answered:,} of {rows:,} rows.")


def shortened(cell: Any) -> Any:
    if isinstance(cell, list):
        return ", ".join(f"{item:.3f}" if isinstance(item, float) else str(item) for item in cell)
    return (
        cell[: _LONGEST_TEXT_SHOWN - 3] + "..." if isinstance(cell, str) and len(cell) > _LONGEST_TEXT_SHOWN else cell
    )


def precision_targets(given: list[str] | None) -> float | dict[str, float] | None:
    if not given:
        return None
    try:
        targets = {label or "*": float(number) for label, _, number in (part.rpartition("=") for part in given)}
    except ValueError:
        raise InputError(f"--precision takes a number such as 0.95, or LABEL=0.95, not {' '.join(given)}.") from None
    return targets if any("=" in part for part in given) else targets["*"]
