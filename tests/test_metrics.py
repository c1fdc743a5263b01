import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn import metrics

from textodds.errors import InputError
from textodds.evaluation import evaluate
from textodds.evaluation.tally import Tally, matrix_of

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn", "error::RuntimeWarning")
seeds = st.integers(0, 2**32)


def draw(seed, rows, classes):
    """True classes, and rough probabilities with ties among them."""
    random = np.random.default_rng(seed)
    true = random.integers(classes, size=rows)
    odds = random.integers(1, 5, (rows, classes)) + 2.0 * (true[:, None] == np.arange(classes))
    return true, odds / odds.sum(axis=1, keepdims=True)


def test_jurafsky_and_martin_example():
    names, by_prediction = ["urgent", "normal", "spam"], [[8, 10, 1], [5, 60, 50], [3, 30, 200]]
    pairs = [(names[t], names[p]) for p, row in enumerate(by_prediction) for t, n in enumerate(row) for _ in range(n)]
    result = evaluate(*zip(*pairs, strict=True))
    assert result.macro_precision == approx(0.6004, abs=5e-5)
    assert result.micro_precision == result.accuracy == approx(268 / 367)
    assert result.per_class["urgent"].precision == approx(8 / 19)
    assert result.per_class["urgent"].recall == approx(8 / 16)
    assert result.confusion.count(true="normal", predicted="urgent") == 10
    assert result.macro_f1 == approx((16 / 35 + 120 / 215 + 400 / 484) / 3)
    recall = (8 / 16 + 60 / 100 + 200 / 251) / 3
    assert result.harmonic_macro_f1 == approx(2 / (1 / result.macro_precision + 1 / recall))
    assert (result.baseline_label, result.baseline_accuracy) == ("spam", approx(251 / 367))


def assert_counts_agree(result, true, predicted):
    assert result.accuracy == approx(metrics.accuracy_score(true, predicted))
    for average in ("micro", "macro", "weighted"):
        expected = metrics.precision_recall_fscore_support(true, predicted, average=average, zero_division=0)[:3]
        assert [getattr(result, f"{average}_{name}") for name in ("precision", "recall", "f1")] == approx(expected)
    expected = metrics.precision_recall_fscore_support(true, predicted, zero_division=np.nan)
    found = [(each.precision, each.recall, each.f1, each.support) for each in result.per_class.values()]
    np.testing.assert_allclose(np.array(found, float).T, expected)


@given(seeds, st.integers(1, 60), st.integers(2, 9), st.booleans())
def test_counts_agree_with_scikit_learn(seed, rows, classes, named):
    true, predicted = np.random.default_rng(seed).integers(-2, classes, size=(2, rows))
    if named:
        true, predicted = ([f"class {code}" for code in codes] for codes in (true, predicted))
    result = evaluate(true, predicted)
    assert_counts_agree(result, true, predicted)
    assert (result.confusion.table() == metrics.confusion_matrix(true, predicted)).all()


@given(seeds, st.integers(2, 5))
def test_probabilities_agree_with_scikit_learn(seed, classes):
    true, probabilities = draw(seed, 120, classes)
    result = evaluate(true, probabilities.argmax(axis=1), probabilities)
    truth = true[:, None] == np.arange(classes)
    assert result.log_loss == approx(metrics.log_loss(true, probabilities))
    for average in ("micro", "macro"):
        assert getattr(result, f"{average}_auc") == approx(metrics.roc_auc_score(truth, probabilities, average=average))
        expected = metrics.average_precision_score(truth, probabilities, average=average)
        assert getattr(result, f"{average}_average_precision") == approx(expected)


@given(seeds, st.integers(2, 6))
def test_multi_label_agrees_with_scikit_learn(seed, labels):
    random = np.random.default_rng(seed)
    truth = (random.random((80, labels)) < 0.3).astype(int)
    probabilities = (random.random(truth.shape) * 0.7 + 0.1 + truth * 0.1).round(1)
    predicted = (probabilities > 0.5).astype(int)
    result = evaluate(truth, predicted, probabilities)
    assert_counts_agree(result, truth, predicted)
    assert result.hamming_loss == approx(metrics.hamming_loss(truth, predicted))
    assert result.samples_f1 == approx(metrics.f1_score(truth, predicted, average="samples", zero_division=1))
    assert result.macro_auc == approx(metrics.roc_auc_score(truth, probabilities))
    assert result.log_loss == approx(metrics.log_loss(truth.ravel(), probabilities.ravel()))
    assert result.baseline_accuracy == np.unique(truth, axis=0, return_counts=True)[1].max() / 80

    names = np.array(list("abcdef")[:labels])
    as_lists = [list(names[row > 0]) for row in truth]
    assert evaluate(as_lists, predicted, classes=names).macro_f1 == result.macro_f1
    assert evaluate(pd.DataFrame(truth, columns=names), predicted).per_class["b"].f1 == result.per_class[1].f1


def test_calibration_error_by_hand():
    # Four claims of 0.9, of which three hold, and one of 0.62 that fails.
    result = evaluate([1, 1, 0, 0, 0], [1, 1, 0, 1, 1], [0.9, 0.9, 0.1, 0.9, 0.62])
    assert result.ece == approx((abs(3.6 - 3) + 0.62) / 5)


def test_columns_follow_the_given_classes():
    result = evaluate(["a", "b"], ["a", "b"], [[0.2, 0.8], [0.6, 0.4]], classes=["b", "a"])
    assert result.log_loss == approx(-np.log([0.8, 0.6]).mean())


def test_text_names_a_numbered_class_and_an_unseen_label_is_an_error():
    result = evaluate(["1", "2", "7"], [1, 2, 2], [[0.9, 0.1], [0.2, 0.8], [0.3, 0.7]], classes=[1, 2])
    assert result.accuracy == approx(2 / 3)
    assert result.unseen_labels == ["7"]
    assert result.per_class["7"].auc is None
    assert np.isfinite(result.log_loss)
    assert evaluate(["true", "false"], [True, False]).accuracy == 1


def test_labels_that_differ_in_case_stay_apart():
    assert evaluate(["us", "US"], ["US", "us"]).accuracy == 0


def test_no_true_label_is_left_out_and_no_answer_is_an_error():
    result = evaluate(["a", None, "b", "b"], ["a", "a", None, "b"])
    assert (result.rows, result.unlabelled_rows, result.accuracy) == (3, 1, approx(2 / 3))
    assert (result.micro_precision, result.confusion.count(true="b", predicted=None)) == (1, 1)


@pytest.mark.parametrize("form", [np.array, pd.Series, pl.Series, pa.array, pd.Categorical, tuple])
@pytest.mark.parametrize("labels", [[3, -1, 3], [True, False, True], ["x", "y", "x"], [10**12, 5, 10**12]])
def test_any_sequence_will_do(form, labels):
    result = evaluate(form(labels), form([labels[0]] * 3))
    assert result.accuracy == approx(2 / 3)
    assert type(result.baseline_label) is type(labels[0])


@pytest.mark.parametrize(
    "arguments",
    [
        (["a", "a"], ["a", "b"], [[0.6, 0.4], [0, 1]]),
        ([[], []], [[], []]),
        ([["a"], []], [[], []], [[0.1], [0.2]]),
        (["a"], [None]),
    ],
)
def test_undefined_figures_are_null_in_valid_json(arguments):
    figures = json.loads(json.dumps(evaluate(*arguments).to_dict(), allow_nan=False))
    assert figures["macro_auc"] is None or figures["micro_precision"] is None


def test_intervals_match_the_binomial():
    result = evaluate([0, 1] * 500, [0, 1] * 400 + [1, 0] * 100)
    margin = 1.96 * np.sqrt(0.8 * 0.2 / 1000)
    assert result.intervals["accuracy"] == approx((0.8 - margin, 0.8 + margin), abs=0.004)


@pytest.mark.parametrize("multilabel", [False, True])
def test_batches_equal_the_whole_and_a_sample_is_stated(multilabel):
    true, probabilities = draw(1, 6000, 4)
    predicted = probabilities.argmax(axis=1)
    if multilabel:
        true, predicted = true[:, None] == np.arange(4), probabilities > 0.3
    whole = evaluate(true, predicted, probabilities)

    def streamed(batches):
        tally = Tally([0, 1, 2, 3], multilabel, sample_size=1500)
        for rows in np.array_split(np.arange(6000), batches):
            tally.add(matrix_of(true[rows], 4), matrix_of(predicted[rows], 4), probabilities[rows])
        return tally.result()

    result = streamed(37)
    for name in ("accuracy", "macro_f1", "log_loss", "ece"):
        assert getattr(result, name) == approx(getattr(whole, name))
    assert result.macro_auc == streamed(2).macro_auc == approx(whole.macro_auc, abs=0.02)
    assert result.intervals["accuracy"] == approx(whole.intervals["accuracy"], abs=0.003)
    assert result.ranked_rows == 1500
    assert "1,500 rows" in result.notes[-1]


def test_many_labels_need_no_square_table():
    true = np.arange(40_000)
    result = evaluate(true, np.where(true % 4, true, true + 1))
    assert result.accuracy == 0.75
    assert len(result.confusion.counts) == 40_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a"], ["a", "b"]), "must pair up"),
        (([], []), "nothing to evaluate"),
        ((["a", "b"], ["a", "b"], [[0.2, 0.3, 0.5]] * 2), "classes="),
        ((["a", "b"], ["a", "b"], [2.5, -1]), "between 0 and 1"),
        ((["a", "b"], ["a", "b"], [0.5, np.nan]), "between 0 and 1"),
        ((["a", "b"], ["a", "b"], ["a", "b"]), "table of numbers"),
        ((["a", "b"], ["a", "b"], None, ["a", "a"]), "each label once"),
        ((np.eye(2), np.eye(2, 3)), "2 columns for 3 labels"),
    ],
)
def test_bad_input_is_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate(*arguments)
