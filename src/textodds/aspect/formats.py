"""The field's own two file formats, as tables."""

import re
from typing import Any
from xml.parsers import expat

from textodds.aspect.mentions import PLACEHOLDER
from textodds.errors import InputError
from textodds.readers.arrays import from_strings
from textodds.readers.decoding import TextFile
from textodds.readers.table import SAMPLE_ROWS, Table, blocks_in_memory

_POLARITIES = {"-1": "negative", "0": "neutral", "1": "positive"}
_XML_OPENING = re.compile(rb"\s*<(\?xml|!DOCTYPE|sentences|Reviews)\b")


def is_semeval(file: TextFile) -> bool:
    return bool(_XML_OPENING.match(file.head))


def is_three_line(file: TextFile) -> bool:
    marked = [PLACEHOLDER.encode() in line for line in file.head.lstrip().splitlines()[:3]]
    return marked[:2] == [True, False] and not any(marked[2:])


def open_three_line(file: TextFile, labelled: bool) -> Table:
    """A text with `$T$` for its aspect, the aspect, and the label (Dong et al. 2014)."""
    lines = [line.decode().strip() for _, chunk in file.chunks() for line in chunk.splitlines()]
    rows, places, at = [], [], 0
    while at < len(lines):
        if not lines[at]:
            at += 1
            continue
        text, aspect, label = [*lines[at : at + 3], "", ""][:3]
        if PLACEHOLDER not in text or not aspect or PLACEHOLDER in aspect + label:
            raise InputError(
                f"{file.name}, line {at + 1}: expected three lines here: a text with {PLACEHOLDER} in the place of its "
                "aspect, the aspect, and the label. Check for a line that is missing or extra."
            )
        rows.append([text, aspect, label])
        places.append(at + 1)
        at += 3
    labels = {label for _, _, label in rows} - {""}
    if "-1" in labels and labels <= _POLARITIES.keys():
        rows = [[text, aspect, _POLARITIES.get(label, "")] for text, aspect, label in rows]
        file.notes.append(f"{file.name}: read -1, 0 and 1 as negative, neutral and positive." * labelled)
    return _table(file, ["text", "aspect", "label"], rows, places)


def open_semeval(file: TextFile, labelled: bool) -> Table:
    """SemEval's XML: `aspectTerm` of 2014, or `Opinion` of 2015 and 2016. Without either, it is a file of reviews."""
    sentences = _Sentences(file)
    if not sentences.texts:
        raise InputError(f"{file.name} is XML, but has no <sentence> with a <text>, as SemEval's has. Save it as CSV.")
    if not sentences.terms:
        return _table(file, ["id", "text"], [row for _, row in sentences.texts], [line for line, _ in sentences.texts])
    rows, places, left_out = [], [], {"with no target in the text": 0, "labelled conflict": 0}
    for line, sentence, term in sentences.terms:
        aspect, label = term.get("term", term.get("target", "NULL")), term.get("polarity", "")
        if "term" not in term and aspect == "NULL":
            left_out["with no target in the text"] += 1
        elif labelled and label == "conflict":
            left_out["labelled conflict"] += 1
        else:
            rows.append([*sentence, aspect, term.get("from", ""), term.get("to", ""), label])
            places.append(line)
    file.notes += [f"{file.name}: aspects {why} are left out ({count:,})." for why, count in left_out.items() if count]
    return _table(file, ["id", "text", "aspect", "start", "end", "label"], rows, places)


class _Sentences:
    """Each sentence's line and [id, text]; and each term's line, sentence and attributes."""

    def __init__(self, file: TextFile) -> None:
        self.texts: list[Any] = []
        self.terms: list[tuple[int, list[str], dict[str, str]]] = []
        self._name, self._sentence = file.name, ["", ""]
        self._pieces: list[str] | None = None
        self._parser = parser = expat.ParserCreate("utf-8")
        parser.StartElementHandler, parser.EndElementHandler = self._open, self._close
        parser.CharacterDataHandler, parser.EntityDeclHandler = self._read, self._refuse_entity
        try:
            parser.Parse(b"".join(chunk for _, chunk in file.chunks()), True)
        except expat.ExpatError as error:
            raise InputError(
                f"{file.name}, line {error.lineno}: the XML is broken ({expat.ErrorString(error.code)}). Repair it."
            ) from None

    def _open(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "sentence":
            self._sentence = [attributes.get("id", ""), ""]
        elif tag == "text":
            self._pieces = []
        elif tag in ("aspectTerm", "Opinion"):
            self.terms.append((self._parser.CurrentLineNumber, self._sentence, attributes))

    def _read(self, piece: str) -> None:
        if self._pieces is not None:
            self._pieces.append(piece)

    def _close(self, tag: str) -> None:
        if tag == "text":
            self._sentence[1], self._pieces = "".join(self._pieces or ()), None
        elif tag == "sentence":
            self.texts.append((self._parser.CurrentLineNumber, self._sentence))

    def _refuse_entity(self, name: str, *_: Any) -> None:
        # An entity can name another file, or expand without end.
        raise InputError(f'{self._name} declares the XML entity "{name[:40]}". Write its text out, and remove it.')


def _table(file: TextFile, columns: list[str], rows: list[Any], places: list[int]) -> Table:
    return Table(file.name, columns, rows[:SAMPLE_ROWS], blocks_in_memory(rows, places, from_strings))
