"""Files of mentions, or of raw reviews, through the same readers as every other file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pyarrow as pa

from textodds.aspect import formats
from textodds.aspect.mentions import PARSE_COLUMNS, PLACEHOLDER, Mention, occurrences, parse_columns
from textodds.errors import InputError
from textodds.labels import listed
from textodds.readers import Batch, Source, names, workbooks
from textodds.readers.columns import Column, Roles, assign_roles
from textodds.readers.decoding import TextFile
from textodds.readers.formats import open_table
from textodds.readers.streams import PathLike, Stream
from textodds.readers.table import Table

_ASPECT = ("aspect", "aspect term", "aspect_term", "aspectterm", "方面", "方面词", "评价对象")
_PERHAPS_ASPECT = ("term", "target", "entity", "span", "feature", "属性")
_OFFSETS = (("start", "end"), ("from", "to"), ("begin", "end"), ("aspect_start", "aspect_end"), ("offset", "end"))
_OWN = "\0"  # Marks the columns that travel in `Batch.kept` without having been asked for.


class MentionBatch(NamedTuple):
    texts: list[str]
    mentions: list[Mention] | None  # None for raw reviews
    labels: list[Any] | None
    kept: dict[str, pa.Array]


@dataclass(eq=False)
class AspectData:
    mentions: list[Mention]
    labels: list[Any]
    notes: list[str]  # what was decided or left out while reading

    def __len__(self) -> int:
        return len(self.mentions)

    def __repr__(self) -> str:
        return f"AspectData({len(self):,} mentions)"


class AspectSource(Source):
    """A `Source` that also reads SemEval XML and the three-line format, and knows the columns of a mention.

    With `raw`, any column of aspects is ignored.
    """

    def __init__(self, paths: Any, *, aspect: Column | None = None, raw: bool = False, **options: Any) -> None:
        self._aspect, self._raw = aspect, raw
        super().__init__(paths, multilabel=False, **options)

    @property
    def has_aspects(self) -> bool:
        return _OWN + "aspect" in self._first[1].keep

    def mention_batches(self) -> Iterator[MentionBatch]:
        unsure = 0
        for batch in self.batches():
            texts = [] if batch.texts is None else batch.texts.to_pylist()
            own = {name[1:]: cells.to_pylist() for name, cells in batch.kept.items() if name.startswith(_OWN)}
            kept = {name: cells for name, cells in batch.kept.items() if not name.startswith(_OWN)}
            if bool(own) != self.has_aspects:
                raise InputError("Only some of the files have a column of aspects. Read them one at a time.")
            mentions = [_mention(batch, row, text, own) for row, text in enumerate(texts)] if own else None
            for text, start, mention in zip(texts, own.get("start", [None] * len(texts)), mentions or (), strict=False):
                unsure += start in (None, "") and len(occurrences(text, mention.aspect)) > 1
            yield MentionBatch(texts, mentions, batch.labels, kept)
        if unsure:
            self._notes.append(
                f"{self._name}: in {unsure:,} row{'s' * (unsure > 1)} the aspect occurs more than once, and the first "
                "was taken. Add the columns start and end to tell them apart."
            )

    def _open(self, found: Stream | Table) -> tuple[Table, Roles]:
        table = found if isinstance(found, Table) else self._table(found)
        own = _own_columns(table, self._aspect, self._request.labelled)
        if not own and self._request.labelled and table.sample:
            raise InputError(
                f"{table.name} has no column of aspects (found: {listed(table.columns)}). Choose it with --aspect."
            )
        if not own or not table.sample:
            return super()._open(table)
        roles = assign_roles(table, self._request, reserved=own.values())
        return table, replace(roles, keep=roles.keep | {_OWN + name: at for name, at in own.items() if not self._raw})

    def _table(self, stream: Stream) -> Table:
        notes: list[str] = []
        if not (stream.head.startswith(b"PAR1") or workbooks.is_workbook(stream)):
            file = TextFile(stream, self._hints.encoding, notes)
            if formats.is_semeval(file) or formats.is_three_line(file):
                opener = formats.open_semeval if formats.is_semeval(file) else formats.open_three_line
                table = opener(file, self._request.labelled)
                self._notes += notes
                return table
        return open_table(stream, self._hints, self._notes)


def read_aspects(
    paths: PathLike | Iterable[PathLike],
    *,
    text: Column | None = None,
    aspect: Column | None = None,
    label: Column | None = None,
    split: str = "train",
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | int | None = None,
) -> AspectData:
    """Read labelled mentions from tables, SemEval XML or the three-line `$T$` format. See `textodds.read`.

    A table has a text, an aspect and a label; perhaps `start` and `end`; and perhaps `tokens`, `heads` and `deps`.
    """
    source = AspectSource(
        paths,
        labelled=True,
        text=text,
        aspect=aspect,
        label=label,
        split=split,
        encoding=encoding,
        delimiter=delimiter,
        sheet=sheet,
    )
    batches = list(source.mention_batches())
    mentions = [mention for batch in batches for mention in batch.mentions or ()]
    return AspectData(mentions, [label for batch in batches for label in batch.labels or ()], source.notes)


def _mention(batch: Batch, row: int, text: str, own: dict[str, list[Any]]) -> Mention:
    aspect, start, end, *parse = (
        own[name][row] if name in own else None for name in ("aspect", "start", "end", *PARSE_COLUMNS)
    )
    try:
        return Mention.of(text, aspect, start, end, parse_columns(parse))
    except InputError as error:
        raise InputError(f"{batch.origins()[row]}: {error}") from None


def _own_columns(table: Table, asked: Column | None, labelled: bool) -> dict[str, int]:
    """The positions of the aspect, its offsets and the parse."""
    by_name = {names.fold(name): position for position, name in reversed(list(enumerate(table.columns)))}
    if asked is not None:
        if len(found := names.find(table.columns, asked)) != 1:
            raise InputError(
                f'{table.name} has no one column "{asked}" (found: {listed(table.columns)}). Give --aspect one of '
                "those, by name or number. To name the aspects to look for, use --aspects."
            )
    elif not (found := [by_name[name] for name in _ASPECT if name in by_name]):
        # A labelled file must have aspects, whatever it calls them. Reviews may have a title that they repeat.
        unfamiliar = range(len(table.columns)) if labelled else ()
        likely = [*(by_name[name] for name in _PERHAPS_ASPECT if name in by_name), *unfamiliar]
        found = [position for position in likely if _quotes_another_column(table, position)]
    if not found:
        return {}
    own = {"aspect": found[0]}
    if offsets := next((pair for pair in _OFFSETS if pair[0] in by_name), None):
        own |= {role: by_name[name] for role, name in zip(("start", "end"), offsets, strict=True) if name in by_name}
    if by_name.keys() >= set(PARSE_COLUMNS):
        own |= {name: by_name[name] for name in PARSE_COLUMNS}
    return own


def _quotes_another_column(table: Table, position: int) -> bool:
    def quotes(row: Any) -> bool:
        cell = row[position]
        return (
            isinstance(cell, str)
            and any(map(str.isalpha, cell))
            and any(
                isinstance(other, str)
                and len(other) > len(cell)
                and (
                    cell.strip().lower() in other.lower()
                    or (PLACEHOLDER in other and not names.is_label(table.columns[position]))
                )
                for other in row
            )
        )

    return sum(map(quotes, table.sample)) > 0.8 * len(table.sample)
