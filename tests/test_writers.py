"""Results are written whole, read back the same, and cannot act as formulas or escape sequences."""

import csv
import io
import json
import sys
import unicodedata
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from textodds.errors import InputError
from textodds.readers import Source
from textodds.writers import check_output, printable, write_table

TEXTS = st.text(
    st.sampled_from("ab ,;|\"'\\\n\t=-1好😀\x1b") | st.characters(codec="utf-8", min_codepoint=32), max_size=12
)


def write(path, **columns):
    batch = pa.record_batch(columns)
    write_table([batch[:1], batch[:0], batch[1:]], batch.schema, path)
    return path


def csv_rows(path, delimiter=","):
    return list(csv.reader(io.StringIO(path.read_bytes().decode(), newline=""), delimiter=delimiter))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("written")


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "jsonl", "jsonl.zst", "json", "parquet", "xlsx"])
@settings(max_examples=25)
@given(st.lists(TEXTS, min_size=1, max_size=5))
@example(["<r>markup</r>", "_x000D_", "a\r\nb", ""])
@example(["one\ttwo\nthree\tfour"])
def test_write_then_read_gives_the_same_rows(folder, suffix, texts):
    if "sv" in suffix:  # These mark a formula, as tested below.
        texts = [f"x{text}" for text in texts]
    labels = ["ab"[row % 2] for row in range(len(texts))]
    batches = list(
        Source(write(folder / f"out.{suffix}", text=texts, label=labels), labelled=False, keep="label").batches()
    )
    assert [text for batch in batches for text in batch.texts.to_pylist()] == texts
    assert [label for batch in batches for label in batch.kept["label"].to_pylist()] == labels


@pytest.mark.parametrize(("suffix", "delimiter"), [("csv", ","), ("tsv", "\t")])
@given(st.sampled_from(["=", "+", "-", "@", " =", "\t", "\r"]), TEXTS)
def test_a_formula_stays_text_in_csv(folder, suffix, delimiter, start, rest):
    formula = f"{start}A1{rest}"
    assert csv_rows(write(folder / f"out.{suffix}", **{"=name": [formula]}), delimiter) == [["'=name"], [f"'{formula}"]]


def test_a_formula_stays_text_in_xlsx(tmp_path):
    with zipfile.ZipFile(write(tmp_path / "out.xlsx", text=["=1+1", "{=A1}"])) as book:
        sheet = book.read("xl/worksheets/sheet1.xml").decode()
    assert "<t>=1+1</t>" in sheet
    assert "<f" not in sheet


def test_plain_numbers_and_empty_rows_stay_as_they_are(tmp_path):
    cells = ["-1", "+2.5", "-1e-3", ""]
    assert csv_rows(write(tmp_path / "out.csv", label=cells)) == [["label"], *([cell] for cell in cells)]


def test_lists_booleans_and_gaps(tmp_path):
    columns = {"tags": [["a", "b"], []], "flag": [True, None], "probability": [0.25, None]}
    assert csv_rows(write(tmp_path / "out.csv", **columns))[1:] == [["a|b", "True", "0.25"], ["", "", ""]]
    assert json.loads(write(tmp_path / "out.json", **columns).read_text()) == pa.table(columns).to_pylist()
    assert pq.read_table(write(tmp_path / "out.parquet", **columns)).to_pydict() == columns


@pytest.mark.parametrize(("name", "content"), [("out.csv", "label\n"), ("out.json", "[]\n"), ("out.jsonl", "")])
def test_no_rows_still_make_a_valid_file(tmp_path, name, content):
    write_table([], pa.schema({"label": pa.string()}), tmp_path / name)
    assert (tmp_path / name).read_text() == content


@given(st.text(st.characters() | st.sampled_from("\x1b\x9b\x07\u202e\n")))
def test_printable_text_holds_no_control_character(text):
    shown = printable(text)
    assert not {unicodedata.category(character) for character in shown} & {"Cc", "Cs", "Zl", "Zp"}
    assert shown == text or not text.isprintable()


@pytest.mark.parametrize(("is_terminal", "shown"), [(True, r"\x1b[2J好\u202e"), (False, "\x1b[2J好\u202e")])
def test_escape_sequences_are_spelled_out_only_on_a_terminal(monkeypatch, is_terminal, shown):
    class Output(io.BytesIO):
        def isatty(self):
            return is_terminal

    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(Output()))
    write(None, text=["\x1b[2J好\u202e"])
    assert sys.stdout.buffer.getvalue().decode() == f"text\n{shown}\n"


def test_an_input_is_never_overwritten_under_any_name(tmp_path):
    (tmp_path / "in.csv").write_text("text\n")
    (tmp_path / "link.csv").hardlink_to(tmp_path / "in.csv")
    for source in (tmp_path / "in.csv", tmp_path):
        with pytest.raises(InputError, match="is also an input"):
            check_output(tmp_path / "link.csv", [source])


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx"])
def test_a_failure_part_way_leaves_the_old_file(tmp_path, name):
    def batches():
        yield pa.record_batch({"text": ["one"]})
        raise InputError("a bad row")

    (tmp_path / name).write_text("old")
    with pytest.raises(InputError, match="a bad row"):
        write_table(batches(), pa.schema({"text": pa.string()}), tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing/out.csv", "there is no folder"),
        ("out.xls", "in that format"),
        ("out.csv.zip", "in that format"),
        ("out.parquet.gz", "in that format"),
        ("out.xlsx", "Row 2 does not fit in xlsx"),
    ],
)
def test_what_cannot_be_written_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        write(tmp_path / name, text=["x" * 40_000])
