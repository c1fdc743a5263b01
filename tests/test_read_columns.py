"""Which columns are taken, what their cells mean, and one row out for each row in. The texts are model-written."""

import io
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textodds.errors import InputError
from textodds.readers import Source, read, streams


@pytest.fixture
def save(tmp_path):
    def save(content, name="rows.csv"):
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return save


def texts_of(path, **settings):
    return [text for batch in Source(path, labelled=False, **settings).batches() for text in batch.texts.to_pylist()]


def test_unfamiliar_columns_are_told_apart_by_their_contents(save):
    rows = "".join(f"{number},{'xy'[number % 2]}-desk,the words of request {number}\n" for number in range(12))
    data = read(save("nr,desk,wording\n" + rows))
    assert (data.text_column, data.labels[:2]) == ("wording", ["x-desk", "y-desk"])
    assert data.notes[0].endswith('text from "wording", labels from "desk".')


def test_a_missing_column_is_named_beside_those_found(save):
    with pytest.raises(InputError, match=r'no column "text" \(found: "body", "stars"\)'):
        read(save("body,stars\nfine,5\n"), text="text")


def test_rows_without_a_label_are_counted_aloud(save):
    data = read(save("text,label\none,a\ntwo,\n,\nthree, \nfour,b\n"))
    assert data.texts == ["one", "four"]
    assert data.notes[-1].endswith("skipped 2 rows with no label.")
    assert data.origin(1).endswith("line 6")


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["NA", "null", "007", "7"], ["NA", "null", "007", "7"]),
        (["1.0", "0", "1"], ["1", "0", "1"]),
        (["spam", "Spam ", "spam", "ham"], ["spam", "spam", "spam", "ham"]),
        (["TV|Radio", "Books"], ["TV|Radio", "Books"]),
        (["a|b", "a", ""], [["a", "b"], ["a"], []]),
        (["\"['a', 'b']\"", "[]"], [["a", "b"], []]),
        (["__label__a __label__b", "__label__a"], [["a", "b"], ["a"]]),
    ],
)
def test_what_label_cells_mean(save, cells, labels):
    assert read(save("text,label\n" + "".join(f"some words,{cell}\n" for cell in cells))).labels == labels


def test_a_list_column_is_multi_label(save):
    path = save('{"text": "one", "labels": ["a", "b"]}\n{"text": "two", "labels": []}\n', "rows.jsonl")
    assert read(path).labels == [["a", "b"], []]


@pytest.mark.parametrize("multilabel", [None, True])
@pytest.mark.parametrize(("text", "label"), [("text", "id"), ("label", "text")])
def test_an_id_or_a_text_is_not_taken_as_the_label(save, text, label, multilabel):
    rows = "".join(f"{number},words {number % 6},{'ab'[number % 2]}\n" for number in range(8))
    with pytest.raises(InputError, match=f'"{label}" has . different values in 8 rows, so it looks like an id'):
        read(save("id,text,label\n" + rows), text=text, label=label, multilabel=multilabel)


def test_numbers_and_weights(save):
    data = read(save("text;label;price;w\none;a;1,5;2\ntwo;b;;1\n"), numeric="price", weight="w")
    np.testing.assert_array_equal(data.numbers["price"], [1.5, np.nan])
    assert data.weights.tolist() == [2, 1]
    with pytest.raises(InputError, match='line 2: "price" holds "1,234"'):
        read(save('text,label,price\none,a,"1,234"\n'), numeric="price")


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("in.txt", "", []),
        ("in.txt", "hello, world", ["hello, world"]),
        ("in.txt", "text", ["text"]),
        ("in.txt", "a\n\nb\n\n", ["a", "", "b", ""]),
        ("in.txt", "a\rb\r", ["a", "b"]),
        ("in.txt", "a\x0cb\u2028c\n", ["a\x0cb\u2028c"]),
        ("in.txt", "Good, thanks\nBad, sorry\nFine, ok\n", ["Good, thanks", "Bad, sorry", "Fine, ok"]),
        ("in.txt", '"quoted"\n"open\nnext\n', ['"quoted"', '"open', "next"]),
        ("in.txt", "PAR1\n[urgent] help", ["PAR1", "[urgent] help"]),
        ("in.txt", "text\nhello", ["hello"]),
        ("in.txt", "__label__a one\ntwo\n", ["one", "two"]),
        ("in.csv", 'text\nhello, world\n\n"a\nb"\n', ["hello, world", "", "a\nb"]),
        ("in.csv", "text\na\x1fb\n", ["a\x1fb"]),
        ("in.csv", "id,text\n1,one\n\n3,\n4,four\n\n\n", ["one", "", "", "four"]),
        ("in.jsonl", '{"text": "one"}\n{"text": null}\n{}\n', ["one", "", ""]),
    ],
)
def test_unlabelled_input_gives_one_row_for_each_row(save, name, content, texts):
    assert texts_of(save(content, name)) == texts


@given(st.lists(st.text('ab ,;|"好', max_size=12), max_size=8))
def test_plain_lines_are_read_as_typed(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "property.txt"
    path.write_bytes("".join(f"{line}\n" for line in lines).encode())
    assert texts_of(path) == lines


def test_the_delimiter_none_takes_every_line_as_a_text(save):
    lines = ['{"text": 1} is what I sent', "one\ttwo"]
    assert texts_of(save("\n".join(lines), "in.txt"), delimiter="none") == lines


def test_kept_columns_are_passed_on_as_typed(save):
    (batch,) = Source(save("ID,text\n007,one\n,two\n"), labelled=False, keep="id").batches()
    assert batch.kept["ID"].to_pylist() == ["007", ""]


def test_a_long_pipe_is_not_held_and_says_so_if_read_again(monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 64)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"some words\n" * 100)))
    source = Source("-", labelled=False)
    assert sum(map(len, source.batches())) == 100
    with pytest.raises(InputError, match="cannot be read twice"):
        list(source.batches())
