"""What the commands that report on a model share: CSV for pipes, JSON, and pages."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

import typer

from textodds.cli import console

AsJson = Annotated[bool, typer.Option("--json", help="Print everything as JSON.")]
HtmlPath = Annotated[str | None, typer.Option(metavar="FILE", help="Also write a page that opens offline.")]
Folds = Annotated[int, typer.Option(metavar="K", help="How many folds to cross-validate on.")]


def print_json(facts: Any) -> None:
    print(json.dumps(facts, indent=2, allow_nan=False))


def write_records(
    columns: Mapping[str, type], rows: Iterable[Sequence[Any]], path: str | None = None, inputs: Iterable[Any] = ()
) -> None:
    """Columns are of `str`, `int` or `float`. None is an empty cell, and a list of labels is joined by `|`."""
    import numpy as np
    import pyarrow as pa

    from textodds.readers.arrays import from_numbers, from_strings
    from textodds.writers import write_table

    def column(kind: type, cells: Sequence[Any]) -> pa.Array:
        if kind is str:
            return from_strings([shown(cell, "|") for cell in cells])
        numbers = np.array(
            [np.nan if cell is None else cell if kind is int else float(f"{cell:.8g}") for cell in cells]
        )
        return from_numbers(np.nan_to_num(numbers).astype(kind), ~np.isnan(numbers))

    cells = list(zip(*rows, strict=True)) or [()] * len(columns)
    batch = pa.RecordBatch.from_arrays(list(map(column, columns.values(), cells)), list(columns))
    write_table([batch], batch.schema, path, inputs=inputs)


def shown(label: Any, separator: str = ", ") -> str:
    return separator.join(map(str, label)) if isinstance(label, list) else "" if label is None else str(label)


def check_target(path: str | None, option: str, inputs: Iterable[Any]) -> None:
    """Refuse a file that cannot be written, or is an input, before the work starts."""
    from textodds.errors import InputError
    from textodds.writers import check_output

    try:
        check_output(path, inputs)
    except InputError as error:
        raise InputError(str(error).replace("with -o.", f"with {option}.")) from None
    if path == "-":
        raise InputError(f"{option} takes the name of a file.")


def write_page(path: str, page: str) -> None:
    from textodds.atomic import replacing

    with replacing(path) as file:
        file.write(page.encode(errors="replace"))
    console.note(f"Wrote {path}.")
