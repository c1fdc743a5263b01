import sys
from dataclasses import replace
from typing import Annotated

import typer

from textodds.cli import console, results
from textodds.cli.arguments import DataPaths, TrainingReading, with_option_groups
from textodds.errors import InputError
from textodds.options import MODELS, Options


@with_option_groups
def compare(
    data: DataPaths,
    *,
    models: Annotated[
        str | None,
        typer.Option(metavar="A,B,...", help="The default is auto,multinomial-nb,svm,nbsvm,logistic."),
    ] = None,
    folds: results.Folds = 5,
    as_json: results.AsJson = False,
    reading: TrainingReading,
    options: Options,
) -> None:
    """Cross-validate models on the same folds, and test which differences are real.

    A training option applies to those of the models that take it.
    """
    from textodds.evaluation import comparison
    from textodds.readers import read

    given = [name.strip() for name in ",".join(filter(None, (models, options.model))).split(",") if name.strip()]
    contenders = _contenders(given or list(comparison.DEFAULT_MODELS), options)
    with console.working():
        rows = read(data, **reading.keywords())
        console.notes(rows.notes)
        found = comparison.compare(rows, models=contenders, folds=folds)
    table = found.table()
    if as_json:
        results.print_json(found.to_dict())
    elif sys.stdout.isatty():
        measure = "micro-F1" if found.best.evaluation.multilabel else "accuracy"
        lines = (
            [
                row["model"],
                f"{row[found.measure] or 0:.1%}",
                f"{100 * (row['low'] or 0):.1f} to {row['high'] or 0:.1%}",
                f"{row['macro_f1'] or 0:.1%}",
                row["log_loss"],
                f"{row['seconds']:.2f}",
                "" if row["p_value"] is None else "<0.001" if row["p_value"] < 0.001 else f"{row['p_value']:.3f}",
                row["verdict"],
            ]
            for row in table
        )
        columns = ("model", measure, "95% interval", "macro-F1", "log loss", "seconds", "p", "")
        console.show_table(columns, lines)
    else:
        kinds = {name: str if name in ("model", "verdict") else float for name in table[0]}
        results.write_records(kinds, ([*row.values()] for row in table))
    tested = f" p is against the best, by {found.test}." * (len(table) > 1)
    console.note(f"{found.best.evaluation.rows:,} rows in {folds} folds.{tested}")


def _contenders(names: list[str], options: Options) -> dict[str, Options]:
    """Each model with the options that it takes. One that none takes is left in, to be refused."""
    if len(set(names)) < len(names):
        raise InputError(f"--models names a model twice: {','.join(names)}.")
    taken = {option for name in names for option in MODELS.get(name, ())}
    contenders = {
        name: replace(options, model=name, **dict.fromkeys(taken - set(MODELS.get(name, ())))) for name in names
    }
    for contender in contenders.values():
        contender.settings()
    return contenders
