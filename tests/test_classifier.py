"""The Python class: what it takes, what it gives back, and how it fits in with scikit-learn."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from textodds import Classifier, InputError

MODELS = ["auto", "multinomial-nb", "binary-nb", "bernoulli-nb", "complement-nb", "svm", "logistic", "nbsvm"]
MODELS += ["nb-logistic", "bayesian-logistic"]


@pytest.fixture(scope="module")
def model(tickets):
    return Classifier().fit(*tickets)


@pytest.mark.kernels
@pytest.mark.parametrize("name", MODELS)
def test_every_model_learns_one_label_or_several(tickets, name):
    texts, labels = tickets
    assert Classifier(model=name).fit(texts[:260], labels[:260]).score(texts[260:], labels[260:]) > 0.55
    pairs = [f"{a} {b}" for a, b in zip(texts, reversed(texts), strict=True)]
    tags = [sorted({a, b}) for a, b in zip(labels, reversed(labels), strict=True)]
    found = Classifier(model=name).fit(pairs + texts, tags + [[label] for label in labels]).predict(pairs)
    assert np.mean([set(true) <= set(given) for true, given in zip(tags, found, strict=True)]) > 0.85
    assert np.mean([len(given) for given in found]) < 2.5


@pytest.mark.parametrize("name", ["auto", "nbsvm", "multinomial-nb"])
def test_neither_threads_nor_the_order_of_rows_changes_the_model(tickets, name):
    texts = [f"{text} {number} " + "filler " * 20 for number in range(12) for text in tickets[0]]
    labels = tickets[1] * 12
    one, two = (Classifier(model=name, threads=n).fit(texts, labels).predict_proba(texts) for n in (1, 3))
    assert (one == two).all()
    order = np.argsort(labels)
    by_label = Classifier(model=name).fit([texts[row] for row in order], [labels[row] for row in order])
    assert by_label.predict_proba(texts) == approx(one, abs=2e-3)


@pytest.mark.parametrize(
    "container",
    [
        tuple,
        iter,
        np.array,
        lambda texts: pd.Series(texts, index=range(9, 9 + len(texts))),
        lambda texts: pd.Series(texts, dtype="category"),
        pl.Series,
        lambda texts: pa.array(["skipped", *texts])[1:],
        lambda texts: pa.chunked_array([texts[:3], [], texts[3:]], pa.large_string()),
    ],
)
def test_any_sequence_of_strings(model, tickets, container):
    texts = tickets[0][:9]
    assert (model.predict_proba(container(texts)) == model.predict_proba(texts)).all()


@pytest.mark.kernels
def test_one_text_gets_what_it_gets_in_a_batch(model, tickets):
    texts = [*tickets[0][:20], "", "中文", "not good " * 3000]
    assert (np.vstack([model.predict_proba([text]) for text in texts]) == model.predict_proba(texts)).all()
    assert [model.predict([text])[0] for text in texts] == model.predict(texts).tolist()


def test_gaps_are_empty_texts_and_never_the_word_nan():
    model = Classifier(model="multinomial-nb").fit(["nan none", "other", "other too"], ["a", "b", "b"])
    decisions = model.decide([None, float("nan"), pd.NA, "", "\ud800", "nan"])
    assert [each.reason for each in decisions] == ["no evidence"] * 5 + ["model"]
    assert decisions[0].probability == approx(3 / 5)
    assert model.predict([]).shape == (0,)


@pytest.mark.parametrize("labels", [[1, 2], [True, False], ["007", "NA"], [1, "b"], [0.5, 2.0]])
def test_labels_come_back_as_given(labels):
    found = Classifier().fit(["good fun", "dull plot"], labels).predict(["fun", "dull"]).tolist()
    assert found == labels
    assert list(map(type, found)) == list(map(type, labels))


def test_a_table_of_labels_comes_back_as_a_table():
    table = np.array([[1, 0], [0, 1], [1, 1], [0, 0]] * 10)
    texts = [f"{'cat' * a} {'dog' * b} row{at}" for at, (a, b) in enumerate(table)]
    assert (Classifier().fit(texts, table).predict(texts) == table).all()


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (["a", "b"], ["x", "x"], "at least two classes"),
        ([], [], "no rows"),
        ("one string", ["x"], "got one string"),
        (["a", "b"], ["x"], "2 texts but 1 labels"),
        (pd.DataFrame({"text": ["a", "b"], "label": ["x", "y"]}), ["x", "y"], "whole table"),
        (["", " "], ["x", "y"], "No features"),
        ([f"text {n}" for n in range(99)], range(99), "look like ids"),
        (["a", "b"], [1, "1"], "one type"),
    ],
)
def test_bad_input_names_its_cause(texts, labels, message):
    with pytest.raises(InputError, match=message):
        Classifier().fit(texts, labels)


def test_auto_copes_with_a_class_of_one_row(tickets):
    model = Classifier().fit([*tickets[0], "Ich möchte kündigen"], [*tickets[1], "cancel"])
    assert model.predict(["Ich möchte kündigen"])[0] == "cancel"


def test_repeated_texts_do_not_flatter_the_estimate():
    random = np.random.default_rng(0)
    texts, labels = [f"word{n} other{n}" for n in range(200)], random.integers(2, size=200).tolist()
    model = Classifier().fit(texts * 5, labels * 5).trained
    assert model.held_out.quality(model.calibration)[0] < 0.62


def test_thousands_of_labels():
    texts = [f"topic{label} word{row}" for label in range(1200) for row in range(3)]
    labels = np.arange(1200).repeat(3)
    assert Classifier().fit(texts, labels).predict(["topic7", "topic1199"]).tolist() == [7, 1199]


def test_inside_scikit_learn(tickets):
    texts, labels = tickets
    assert cross_val_score(Classifier(), texts, labels, cv=3).mean() > 0.7
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), Classifier(model="svm"))
    search = GridSearchCV(pipeline, {"classifier__C": [1e-6, 1]}, scoring="neg_log_loss", cv=3).fit(texts, labels)
    assert search.best_params_ == {"classifier__C": 1}
    calibrated = CalibratedClassifierCV(Classifier(model="svm"), cv=2).fit(texts, labels)
    assert calibrated.predict(["refund my card"])[0] == "billing"


def test_pickles_for_other_processes(model, tickets):
    before = model.predict_proba(tickets[0])
    assert (pickle.loads(pickle.dumps(model)).predict_proba(tickets[0]) == before).all()
