import json

import numpy as np
import pytest

import textodds


@pytest.fixture(scope="module")
def tickets():
    data = textodds.read("example:tickets")
    return list(data.texts), data.labels


def test_each_kind_of_fault_is_found(tickets):
    planted = [
        ("a row with no label", None),
        ("Please refund the payment on this invoice", "praise"),
        ("Same  words", "bug"),
        ("same words", "account"),
        ("My parcel delivery is late", "delivry"),
        (tickets[0][0], tickets[1][0]),
    ]
    texts, labels = ([row[at] for row in planted] + tickets[at] for at in (0, 1))
    with pytest.warns(UserWarning, match="no label"):
        found = textodds.audit(texts, labels)
    first = found.suspects[0]
    assert (first.row, first.text, first.label, first.suggested) == (1, texts[1], "praise", "billing")
    assert first.label_probability < 0.05 < first.suggested_probability
    assert [[row.row for row in rows] for rows in found.conflicts] == [[2, 3]]
    assert found.repeats == 2
    (thin,) = found.thin_labels
    assert (thin.label, thin.texts, thin.recall, thin.rows[0].suggested) == ("delivry", 1, 0, "delivery")
    assert 4 not in [row.row for row in found.suspects]
    json.dumps(found.to_dict(), allow_nan=False)


def test_a_missing_tag_is_suggested(tickets):
    texts = [*tickets[0], "Can I have a refund of the payment on this invoice?"]
    tags = [[label] + ["question"] * ("?" in text) for text, label in zip(*tickets, strict=True)] + [["question"]]
    found = textodds.audit([*texts, "hello", "hello"], [*tags, ["bug"], ["bug", "account"]], "svm")
    assert (320, ["billing", "question"]) in [(row.row, row.suggested) for row in found.suspects[:3]]
    assert [row.row for row in found.conflicts[0]] == [321, 322]


def test_changed_banking77_labels_are_found(corpora):
    data = textodds.read(corpora / "banking77" / "train.parquet")
    classes, codes = np.unique(data.labels, return_inverse=True)
    random = np.random.default_rng(0)
    changed = random.choice(len(codes), 300, replace=False)
    codes[changed] = (codes[changed] + random.integers(1, len(classes), 300)) % len(classes)
    suspects = textodds.audit(data.texts, classes[codes]).suspects[:300]
    assert np.isin([suspect.row for suspect in suspects], changed).sum() >= 225
