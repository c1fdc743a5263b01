"""The sample files of tests/inputs, whose README says what each one is."""

from pathlib import Path

import pytest

from textodds.errors import InputError
from textodds.readers import Source, read

INPUTS = Path(__file__).parent / "inputs"
REFERENCES = ["reviews.csv", "pinglun.csv", "tags.csv"]
SHORTER = {"reviews-cp1252.csv": 37, "reviews-no-header.tsv": 34, "tags-joined.csv": 38, "tags-fasttext.txt": 38}
VARIANTS = sorted(
    path.name
    for path in INPUTS.iterdir()
    if path.name.startswith(("reviews", "pinglun", "tags")) and path.name not in REFERENCES
)


def reference_of(name):
    return read(INPUTS / next(reference for reference in REFERENCES if name.startswith(reference[:4])))


def test_the_references_are_read_as_typed():
    reviews, pinglun, tags = (read(INPUTS / name) for name in REFERENCES)
    assert (len(reviews), len(pinglun), len(tags), len(VARIANTS)) == (40, 40, 40, 22)
    assert (reviews.texts[11], reviews.texts[20]) == ("NA", "null")
    assert reviews.texts[35] == "First one was dead on arrival.\n\nThe replacement died after a week."
    assert set(pinglun.labels) == {"好评", "中评", "差评"}
    assert (tags.labels[4], tags.labels[39]) == (["billing", "delivery"], [])


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_gives_the_rows_of_its_reference(name):
    data, reference, rows = read(INPUTS / name), reference_of(name), SHORTER.get(name, 40)
    labels = reference.labels[:rows]
    if name == "tags-billing-floats.csv":
        labels = ["1" if "billing" in tags else "0" for tags in labels]
    assert data.texts == reference.texts[:rows]
    assert data.labels == labels


@pytest.mark.parametrize("name", [name for name in VARIANTS if name != "reviews-empty-rows.csv"])
def test_a_variant_gives_the_same_texts_without_its_labels(name):
    texts = [text for batch in Source(INPUTS / name, labelled=False).batches() for text in batch.texts.to_pylist()]
    assert texts == reference_of(name).texts[: SHORTER.get(name, 40)]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("bad-truncated.csv.gz", "compressed file ends early"),
        ("bad-unclosed-quote.csv", "line 10: a quote .* never closed"),
        ("bad-ragged-row.csv", "line 14 has 3 fields where the header has 2"),
        ("bad-header-only.csv", "no rows"),
        ("bad-two-text-columns.csv", '"liked", "disliked".*--text liked'),
    ],
)
def test_a_near_miss_is_refused_with_its_cause(name, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(INPUTS / name)


def test_near_misses_that_can_be_read():
    assert read(INPUTS / "bad-single-class.csv").labels == ["very good"] * 14
    assert len(read(INPUTS / "bad-two-text-columns.csv", text="liked")) == 12


@pytest.mark.parametrize(
    ("name", "row", "place"),
    [
        ("reviews.csv", 0, "line 2"),
        ("reviews.csv", 37, "line 43"),
        ("reviews-title-rows.csv", 0, "line 5"),
        ("reviews-sep-line.csv", 0, "line 3"),
        ("reviews-no-header.tsv", 33, "line 34"),
        ("reviews-utf16.txt", 37, "line 43"),
        ("reviews.jsonl", 39, "line 40"),
        ("reviews.json", 39, "record 40"),
        ("reviews.parquet", 39, "row 40"),
        ("reviews.xlsx", 39, "row 41"),
        ("tags-fasttext.txt", 4, "line 5"),
    ],
)
def test_a_row_knows_its_origin(name, row, place):
    assert read(INPUTS / name).origin(row) == f"{INPUTS / name}, {place}"
