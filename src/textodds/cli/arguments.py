"""Arguments that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass
from functools import wraps
from typing import Annotated, Any

import typer

ModelPath = Annotated[str, typer.Argument(metavar="MODEL", help="A model file.", show_default=False)]
DataPaths = Annotated[
    list[str],
    typer.Argument(
        metavar="DATA",
        help="Tables (CSV, xlsx, JSON, Parquet), fastText lines, mail, or folders. - is standard input.",
        show_default=False,
    ),
]
Threads = Annotated[int | None, typer.Option(min=1, help="How many cores to use. The default is all.")]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on a Dask cluster: its scheduler's address, or local.")
]
_METAVARS: dict[Any, str] = {int: "N", float: "X", str: "TEXT", list[str]: "TEXT"}


def _reading(typed_as: Any, description: str) -> Any:
    return field(default=None, metadata={"type": typed_as, "group": "Reading", "help": description})


@dataclass
class Reading:
    """How to read a file. Whatever is not given is worked out."""

    text: str | None = _reading(str, "The column of texts, by name or number.")
    encoding: str | None = _reading(str, "The file's encoding, such as cp1252 or gb18030.")
    delimiter: str | None = _reading(str, "What separates columns, or none for one text a line.")
    sheet: str | None = _reading(str, "The workbook's sheet, by name or number.")

    def keywords(self) -> dict[str, Any]:
        """For `textodds.read` and `Source`."""
        return {name: value for name, value in vars(self).items() if value is not None}

    def keywords_for(self, model: Any) -> dict[str, Any]:
        """For a `Source` of rows like those that a trained model learned from."""
        return model.reading | self.keywords()


@dataclass
class LabelledReading(Reading):
    label: list[str] | None = _reading(list[str], "The column of labels. Repeat it for several 0/1 columns.")
    multilabel: bool | None = _reading(bool, "Whether a row may have several labels, as in a|b.")


@dataclass
class TrainingReading(LabelledReading):
    numeric: list[str] | None = _reading(list[str], "A column of numbers to learn from. May be repeated.")
    weight: str | None = _reading(str, "A column of row weights.")


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each parameter that is typed as a dataclass into one option for each of its fields."""
    signature = inspect.signature(command)
    groups: dict[str, Any] = {
        name: given.annotation for name, given in signature.parameters.items() if is_dataclass(given.annotation)
    }
    parameters = [given for name, given in signature.parameters.items() if name not in groups]
    for option in (option for group in groups.values() for option in fields(group)):
        about, flag = option.metadata, option.name.replace("_", "-")
        names = f"--{flag}/--no-{flag}" if about["type"] is bool else f"--{flag}"
        declared = typer.Option(
            None,
            names,
            metavar=_METAVARS.get(about["type"], ""),
            help=about["help"],
            rich_help_panel=about["group"],
            show_default=False,
        )
        kind = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(f"{option.name}_", kind, default=declared, annotation=about["type"] | None))

    @wraps(command)
    def expanded(**given: Any) -> None:
        built = {
            name: group(**{f.name: given.pop(f"{f.name}_") for f in fields(group)}) for name, group in groups.items()
        }
        command(**given, **built)

    expanded.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
