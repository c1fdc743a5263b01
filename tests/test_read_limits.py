"""Large input is read, and input past a stated limit is refused."""

import gzip

import pytest

from textodds import limits
from textodds.errors import InputError
from textodds.readers import read


def test_a_document_of_50_mb_is_read(tmp_path):
    text = 'a "quoted" word, and a line\n' * 1_900_000
    (tmp_path / "big.csv").write_bytes(b'text,label\n"%b",a\nshort,b\n' % text.replace('"', '""').encode())
    assert read(tmp_path / "big.csv").texts == [text, "short"]


def test_10000_labels_of_five_rows_each_are_read(tmp_path):
    (tmp_path / "many.csv").write_text("text,desk\n" + "".join(f"words {row},c{row // 5}\n" for row in range(50_000)))
    assert read(tmp_path / "many.csv").labels == [f"c{row // 5}" for row in range(50_000)]


@pytest.mark.parametrize("cell", ["word " * 2**20, '"' + "word\n" * 2**21 + '"'], ids=["one line", "many lines"])
def test_a_text_past_the_limit_is_refused(tmp_path, monkeypatch, cell):
    monkeypatch.setattr(limits, "MAX_TEXT_BYTES", 2**20)
    (tmp_path / "big.csv").write_text(f"text,label\nshort,a\n{cell},b\n")
    with pytest.raises(InputError, match="over the limit of 1 MB for one text"):
        read(tmp_path / "big.csv")


def test_labels_past_the_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LABELS", 10)
    (tmp_path / "many.csv").write_text("text,label\n" + "".join(f"words,c{row % 11}\n" for row in range(55)))
    with pytest.raises(InputError, match="over the limit of 10 labels"):
        read(tmp_path / "many.csv")


def test_expansion_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_ALLOWED_EXPANDED_BYTES", 2**20)
    (tmp_path / "rows.csv.gz").write_bytes(gzip.compress(b"text,label\n" + b"same,a\n" * 2**20))
    with pytest.raises(InputError, match="expands to over 250 times its size"):
        read(tmp_path / "rows.csv.gz")


@pytest.mark.parametrize("name", ["rows.json", "rows.jsonl"])
def test_json_nesting_is_read_up_to_the_limit_and_refused_past_it(tmp_path, name):
    def nested(depth):
        (tmp_path / name).write_text(f'{{"text": "one", "label": "a", "x": {"[" * (depth - 1)}{"]" * (depth - 1)}}}\n')
        return tmp_path / name

    assert read(nested(100)).texts == ["one"]
    for depth in (101, 200_000):
        with pytest.raises(InputError, match="line 1: the JSON is nested past the limit of 100 levels"):
            read(nested(depth))
