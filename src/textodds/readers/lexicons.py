"""Word lists and sentiment lexicons, in the formats in which they are published."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from textodds.errors import InputError
from textodds.readers import json_records, names, workbooks
from textodds.readers.decoding import read_text
from textodds.readers.folders import files_under
from textodds.readers.formats import is_parquet
from textodds.readers.side_tables import as_number, number_in, read_table
from textodds.readers.streams import PathLike, Stream

Entries = Iterator[tuple[str, str, float]]  # Category, term and strength.

_TERM_COLUMNS = {"term", "word", "token", "phrase", "entry", "词语"}
_POLARITIES = {
    "positive": re.compile(r"(?<![a-z])pos(itive?s?)?(?![a-z])|正面|积极|褒义"),
    "negative": re.compile(r"(?<![a-z])neg(ative?s?)?(?![a-z])|负面|消极|贬义"),
}
_MPQA_POLARITIES = {"both": ("positive", "negative"), "neutral": ()}
_INQUIRER_NAMES = {"Positiv": "positive", "Negativ": "negative", "Strong": "strong", "Weak": "weak"}
_COMMENT = re.compile(r";(;|\s|$)|#[#\s]")  # But not the emoticon ;) or a hashtag.
_HOWNET_TITLE = re.compile(r"\S*(词语|words?)\s+\d+(\(个数\))?")
_HOWNET_HEADING = re.compile(r"\d+\.\s*“(.+)”\s*\d*")


def read_lexicon(path: PathLike) -> dict[str, dict[str, float]]:
    """Each category's terms with their strengths, which are positive. A folder's files are pooled."""
    files = list(files_under(Path(path))) if Path(path).is_dir() else [Path(path)]
    lexicon: dict[str, dict[str, float]] = {}
    for file in files:
        for category, term, strength in _entries(file):
            if term and strength:
                terms = lexicon.setdefault(category, {})
                terms[term] = max(strength, terms.get(term, 0))
    if not lexicon:
        raise InputError(f"{path} has no terms. Give a term a line, or a table with the columns term and category.")
    return lexicon


def read_word_list(path: PathLike) -> list[str]:
    """The different words or phrases of a file that has one a line."""
    if words := list(dict.fromkeys(_lines(path))):
        return words
    raise InputError(f"{path} has no words. Give one a line.")


def _lines(path: PathLike) -> list[str]:
    lines = map(names.tidy, re.split("[\r\n]", read_text(path)))
    return [line for line in lines if line and not _COMMENT.match(line)]


def _entries(file: Path) -> Entries:
    stream = Stream(file)
    if is_parquet(stream) or workbooks.is_workbook(stream) or stream.suffix in json_records.SUFFIXES:
        return _table(file)
    lines = _lines(file)
    first = lines[0] if lines else ""
    if "word1=" in first:
        return _mpqa(file, lines)
    if first == "%":
        return _liwc(file, lines)
    if _HOWNET_TITLE.fullmatch(first):
        return _listed(file, lines[1:])
    headings = re.split("[\t,;]", names.fold(first.replace("\t", ",").replace('"', "")))
    if len(headings) > 1 and _TERM_COLUMNS.intersection(map(str.strip, headings)) and not _is_scored(first):
        return _table(file)
    if len(lines) < 2 * sum(map(_is_scored, lines)):
        return _scored(file, lines)
    if len(lines) < 2 * sum("\t" in line or "," in line for line in lines):
        raise InputError(f"{file} has several columns, but no header. Name them: term, category and strength.")
    return _listed(file, lines)


def _category(name: str) -> str:
    """`positive` or `negative` for any name that says just one of them, or else the name."""
    found = [polarity for polarity, words in _POLARITIES.items() if words.search(names.fold(name))]
    return found[0] if len(found) == 1 else name


def _signed(term: str, score: float) -> tuple[str, str, float]:
    return "positive" if score > 0 else "negative", term, abs(score)


def _listed(file: Path, lines: list[str]) -> Entries:
    """A term a line. HowNet's list of degree words has a heading for each degree."""
    name = category = _category(file.name.partition(".")[0])
    for line in lines:
        if heading := _HOWNET_HEADING.fullmatch(line):
            category = f"{name} {heading[1]}"
        else:
            yield category, line, 1.0


def _term_and_score(line: str) -> tuple[str, str]:
    fields = line.split("\t") if "\t" in line else re.split(r"[ ,;]+(?=[^ ,;]+$)", line)
    return fields[0].strip(), "".join(fields[1:2]).strip()


def _is_scored(line: str) -> bool:
    return as_number(_term_and_score(line)[1]) is not None


def _scored(file: Path, lines: list[str]) -> Entries:
    """VADER and AFINN: a term, a signed score, and perhaps more."""
    for term, score in map(_term_and_score, lines):
        yield _signed(term, number_in(score, f'{file}: the score of "{term}"'))


def _mpqa(file: Path, lines: list[str]) -> Entries:
    for line in lines:
        fields = dict(re.findall(r"(\w+)=(\S+)", line))
        if not {"word1", "priorpolarity"} <= fields.keys():
            raise InputError(f'{file}: the line "{line[:60]}" lacks word1= or priorpolarity=. Repair or remove it.')
        term, polarity = fields["word1"], fields["priorpolarity"]
        for category in _MPQA_POLARITIES.get(polarity, ["negative" if "neg" in polarity else "positive"]):
            yield category, term, 1.0
        if "type" in fields:
            yield fields["type"].removesuffix("subj"), term, 1.0


def _liwc(file: Path, lines: list[str]) -> Entries:
    """Numbered categories between two `%` lines, then each term with its categories' numbers."""
    if "%" not in lines[1:]:
        raise InputError(f"{file} opens a list of categories with % but never closes it. Add a line with just %.")
    end = lines.index("%", 1)
    categories = {
        number.lstrip("0"): name for number, name in re.findall(r"(?m)^(\d+)\s+(\S+)", "\n".join(lines[:end]))
    }
    for line in lines[end + 1 :]:
        # LIWC's conditions on neighbouring words, as in `<of>131/125`, give way to the category that holds otherwise.
        term, *numbers = re.sub(r"(?<=\s)[<(][^>)]*[>)]\d+/?", "", line).split("\t" if "\t" in line else None)
        while numbers and not numbers[0].strip().isdecimal() and "\t" not in line:
            term += f" {numbers.pop(0)}"
        for number in " ".join(numbers).split():
            if number.lstrip("0") not in categories:
                raise InputError(f'{file}: "{term}" is in category {number}, which is not listed at the top. Add it.')
            yield categories[number.lstrip("0")], term.strip(), 1.0


def _table(file: Path) -> Entries:
    """Terms with a category, a score or both."""
    top, *rows = read_table(file) or [[]]
    headings = [*map(names.fold, top)]
    rows = [row + [""] * (len(top) - len(row)) for row in rows]
    if headings[:3] == ["entry", "source", "positiv"]:
        yield from _general_inquirer(top, rows)
        return
    term_at, category_at, score_at = (
        next((position for position, heading in enumerate(headings) if heading in known), None)
        for known in (_TERM_COLUMNS, {"polarity", *names.LABEL[0], *names.LABEL[1]}, {"strength", "score", "weight"})
    )
    if term_at is None:
        raise InputError(f'{file} has no column "term" (found: {", ".join(top[:10])}). Name the one with the terms.')
    if score_at is None and category_at is not None and any((as_number(row[category_at]) or 0) < 0 for row in rows):
        category_at, score_at = None, category_at
    for row in rows:
        term = _unescaped(row[term_at])
        score = 1.0 if score_at is None else number_in(row[score_at], f'{file}: the {top[score_at]} of "{term}"')
        if category_at is not None:
            if not row[category_at]:
                raise InputError(f'{file}: "{term}" has no {top[category_at]}. Give it one, or remove the row.')
            yield _unescaped(row[category_at]), term, abs(score)
        elif score_at is not None:
            yield _signed(term, score)
        else:
            yield _category(file.name.partition(".")[0]), term, score


def _unescaped(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from taking the cell for a formula."""
    return re.sub(r"^'(?=[=+\-@])", "", cell)


def _general_inquirer(top: list[str], rows: list[list[str]]) -> Entries:
    """A row for each sense, written `WORD#1`. A word's strength in a category is the share of its senses there."""
    words = [row[0].partition("#")[0].lower() for row in rows]
    senses = Counter(words)
    columns = {
        position: _INQUIRER_NAMES.get(name, name)
        for position, name in enumerate(top)
        if name not in ("Entry", "Source", "Othtags", "Defined")
    }
    counts = Counter(
        (name, word) for word, row in zip(words, rows, strict=True) for at, name in columns.items() if row[at]
    )
    return ((name, word, count / senses[word]) for (name, word), count in counts.items())
