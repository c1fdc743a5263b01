import json

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import textodds
from textodds import Classifier, InputError
from textodds.evaluation import folds as folds_module
from textodds.evaluation.folds import Folds
from textodds.evaluation.significance import holm, mcnemar, swap_test


@pytest.fixture(scope="module")
def tickets():
    data = textodds.read("example:tickets")
    return list(data.texts), data.labels


def test_folds_are_stratified_and_keep_repeats_together(tickets):
    texts, labels = tickets
    folds = Folds(texts + [text.upper() for text in texts], labels * 2, 4)
    assert (folds.of_rows[:320] == folds.of_rows[320:]).all()
    for label in set(labels):
        sizes = np.bincount(folds.of_rows[:320][np.array(labels) == label])
        assert len(sizes) == 4 and np.ptp(sizes) <= 1


@pytest.mark.parametrize(
    ("options", "readings"),
    [
        ({"model": "multinomial-nb", "chars": "2-3", "lexicon": {"money": ["refund"]}}, 1),
        ({"model": "bernoulli-nb", "min_df": 2, "max_df": 0.2, "max_features": 150}, 1),
        ({"model": "nbsvm"}, 1),
        ({"model": "multinomial-nb", "stop_words": 10}, 3),
        ({"model": "svm"}, 3),
    ],
)
def test_cross_validation_equals_separate_fits_and_reads_once_where_it_may(tickets, options, readings, monkeypatch):
    texts, labels = (np.array(column, object) for column in tickets)
    folds, calls, learn = Folds(texts, labels, 3), [], folds_module.learn
    monkeypatch.setattr(folds_module, "learn", lambda *arguments: calls.append(1) or learn(*arguments))
    for rows, answers in folds.predict(Classifier(**options).settings(), 1):
        seen = folds.of_rows != folds.of_rows[rows[0]]
        expected = Classifier(**options).fit(texts[seen], labels[seen]).predict_proba(texts[rows])
        np.testing.assert_allclose(answers.probabilities, expected, atol=1e-4)
    assert len(calls) == readings


def test_random_labels_score_at_chance(tickets):
    labels = np.random.default_rng(0).integers(2, size=320)
    found = textodds.compare(tickets[0] * 2, np.tile(labels, 2), ["auto", "nbsvm", "binary-nb"])
    assert all(0.38 < each.evaluation.accuracy < 0.6 for each in found.models)


def test_a_real_gap_is_significant_and_a_twin_is_not(tickets):
    models = {"weak": Classifier(model="svm", max_features=5), "svm": "svm", "twin": Classifier(model="svm")}
    found = textodds.compare(*tickets, models)
    assert [(each.name, each.verdict) for each in found.models] == [
        ("svm", "best"),
        ("twin", "unclear"),
        ("weak", "worse"),
    ]
    assert found.models[1].p_value == 1
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["rows"] == 320


def test_multi_label_models_are_ranked_by_micro_f1(tickets):
    tags = [[label] + ["question"] * ("?" in text) for text, label in zip(*tickets, strict=True)]
    found = textodds.compare(tickets[0], tags, [Classifier(model="svm", max_features=5), "svm"], folds=3)
    assert (found.measure, found.best.name, found.models[1].verdict) == ("micro_f1", "svm", "worse")


@pytest.mark.parametrize(("wins", "losses"), [(0, 6), (12, 25), (7, 7), (300, 250)])
def test_paired_tests_agree_with_the_binomial(wins, losses):
    first = np.repeat([True, False, True, False], [wins, losses, 50, 9])
    second = np.repeat([False, True, True, False], [wins, losses, 50, 9])
    expected = stats.binomtest(wins, wins + losses).pvalue
    assert mcnemar(first, second) == approx(expected)
    # With one label a row, micro-F1 is accuracy, and the swaps estimate the same p.
    by_row = (np.stack([right, np.full(len(right), 2)], axis=1) for right in (first, second))
    assert swap_test(*by_row) == approx(expected, abs=0.006)


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.6]) == approx([0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"folds": 1}, "from 2 to"),
        ({"folds": 9}, "too few"),
        ({"models": []}, "at least one"),
        ({"models": "x"}, "one of"),
    ],
)
def test_bad_requests_are_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        textodds.compare(list("abcdef"), [0, 1] * 3, **arguments)
