"""The same rows in many encodings, dialects and containers. The texts are model-written."""

import bz2
import csv
import gzip
import io
import json
import lzma
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from textodds.errors import InputError
from textodds.readers import Source, read, streams
from textodds.readers.decoding import read_text
from textodds.readers.side_tables import read_table

ROWS = [
    ("Boils fast, stays cool.", "good"),
    ('The "steel" lid is plastic; it cracked.', "bad"),
    ("NA", "good"),
    ("Two lines,\nboth unhappy.", "bad"),
]
SENTENCES = {
    "ja": [
        "お湯がすぐに沸いて、とても便利です。",
        "二日目に壊れてしまいました。",
        "値段の割には良い商品だと思います。",
    ],
    "zh": ["水壺燒水很快，把手也不燙。", "拉鍊第二天就壞了，客服一直不回覆。", "這個價錢買到這樣的品質很划算。"],
    "ko": ["물이 빨리 끓고 손잡이가 뜨겁지 않아요.", "이틀 만에 지퍼가 고장 났습니다.", "가격에 비해 품질이 좋습니다."],
    "ru": ["Чайник быстро закипает, ручка не греется.", "Молния сломалась на второй день.", "Хорошее качество."],
    "pl": ["Czajnik świetnie działa, rączka się nie grzeje.", "Zamek zepsuł się już następnego dnia.", "Dobra jakość."],
}


def as_csv(rows, header=("text", "label"), **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows([header, *rows])
    return file.getvalue()


def rows_of(paths, **settings):
    data = read(paths, **settings)
    return list(zip(data.texts, data.labels, strict=True))


def zipped(data):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("rows.csv", data)
    return file.getvalue()


@pytest.fixture
def save(tmp_path):
    def save(content, name="rows.csv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("language", "encoding"),
    [
        *[("ja", encoding) for encoding in ("shift_jis", "euc_jp", "iso2022_jp", "utf-32")],
        *[("zh", encoding) for encoding in ("big5", "gbk", "utf-16-le", "utf-16-be")],
        *[("ru", encoding) for encoding in ("cp1251", "koi8_r", "utf-16-le")],
        ("ko", "euc_kr"),
        ("pl", "cp1250"),
    ],
)
def test_an_encoding_is_recognised(save, language, encoding):
    rows = list(zip(SENTENCES[language], "aba", strict=True))
    assert rows_of(save(as_csv(rows).encode(encoding))) == rows


def test_a_legacy_byte_far_into_an_ascii_file_is_read_and_noted(save):
    rows = [*ROWS * 20_000, ("It’s a café that charges £5.", "bad")]
    data = read(save(as_csv(rows).encode("cp1252")))
    assert data.texts[-1] == rows[-1][0]
    assert "not UTF-8" in " ".join(data.notes)


def test_one_bad_byte_in_utf8_is_named_and_does_not_garble_the_rest(save):
    with pytest.raises(InputError, match="line 3: the byte 0xE9 is not valid UTF-8"):
        read(save("text,label\ncrème brûlée,a\n".encode() + b"caf\xe9,b\n"))


def test_a_given_encoding_is_obeyed(save):
    assert read_text(save(b"\xa4"), "iso8859-15") == "€"


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("trailing", [(), ("",)])
def test_separators_and_line_ends(save, delimiter, line_end, trailing):
    rows = [row + trailing for row in ROWS[:3]]
    text = as_csv(rows, ("text", "label", *trailing), delimiter=delimiter, lineterminator=line_end)
    assert rows_of(save(text)) == rows_of(save(text.rstrip("\r\n"))) == ROWS[:3]


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lzma.compress, zipped, lambda data: pa.compress(data, "zstd", asbytes=True)]
)
def test_compression_is_told_by_content_and_a_cut_off_file_is_refused(save, pack):
    packed = pack(as_csv(ROWS).encode())
    assert rows_of(save(packed, "download")) == ROWS
    with pytest.raises(InputError, match="ends early"):
        read(save(packed[:-20], "download"))


def test_several_files_may_differ_in_format_and_column_order(save):
    records = "".join(json.dumps({"label": label, "text": text}) + "\n" for text, label in ROWS)
    swapped = as_csv([row[::-1] for row in ROWS], ("LABEL", "Text"), delimiter=";")
    assert rows_of([save(as_csv(ROWS)), save(records, "b.jsonl"), save(swapped, "c.csv")]) == ROWS * 3


def test_the_header_of_a_file_joined_on_is_not_a_class(save):
    assert rows_of(save(as_csv(ROWS) + "\ufeff" + as_csv(ROWS))) == ROWS * 2


def test_standard_input_may_be_compressed(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(as_csv(ROWS).encode()))))
    assert rows_of("-") == ROWS


def test_several_sheets_need_a_choice_only_if_several_hold_tables(tmp_path):
    def book(**sheets):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
            for title, rows in sheets.items():
                sheet = workbook.add_worksheet(title)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return tmp_path / "book.xlsx"

    table = [("text", "label"), *ROWS]
    assert rows_of(book(Notes=[["Exported in May"]], May=table)) == ROWS
    path = book(May=table, June=table[:3])
    with pytest.raises(InputError, match=r"several sheets \(May, June\).*--sheet"):
        read(path)
    assert rows_of(path, sheet="june") == rows_of(path, sheet=2) == ROWS[:2]


def test_a_folder_has_a_subfolder_a_class_and_one_split_is_read(save, tmp_path):
    for name in ("train/bad/1.txt", "train/good/1.txt", "train/good/.DS_Store", "test/good/2.txt"):
        save(name, name)
    assert rows_of(tmp_path) == [("train/bad/1.txt", "bad"), ("train/good/1.txt", "good")]
    assert rows_of(tmp_path, split="test") == [("test/good/2.txt", "good")]


def test_a_side_table_loses_its_title_and_stray_spaces(save):
    assert read_table(save("Costs;\n\ntrue;cost\nspam ; 1\n")) == [["true", "cost"], ["spam", "1"]]


def test_reading_csv_does_not_import_pandas(save):
    script = "import sys; from textodds.readers import read; read(sys.argv[1]); print('pandas' in sys.modules)"
    path = save(as_csv([*ROWS, ("no label", "")]))
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True).strip() == "False"


TEXTS = st.text(st.sampled_from('ab ,;|"\n\r\t好é😀') | st.characters(codec="utf-8", min_codepoint=32), max_size=20)


@given(st.lists(TEXTS, max_size=12), st.sampled_from(",;|"), st.integers(40, 200))
def test_what_the_csv_module_writes_is_read_back_wherever_the_chunks_end(tmp_path_factory, texts, delimiter, size):
    rows = [("first", "a"), *((text, "b") for text in texts if "\r\r\n" not in text and "\ufeff" not in text)]
    path = tmp_path_factory.getbasetemp() / "property.csv"
    path.write_bytes(as_csv(rows, delimiter=delimiter).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "CHUNK_BYTES", size)
        assert rows_of(path) == rows
        batches = list(Source(path, labelled=True).batches())
    assert [text for batch in batches for text in batch.texts.to_pylist()] == [text for text, _ in rows]


@pytest.mark.parametrize("name", ["sms-spam/all.parquet", "thucnews-titles/test.parquet", "goemotions/test.parquet"])
def test_a_real_corpus_is_read_as_arrow_reads_it(corpora, name):
    table = pq.read_table(corpora / name).to_pydict()
    assert rows_of(corpora / name) == list(zip(table["text"], table.get("label") or table["labels"], strict=True))
