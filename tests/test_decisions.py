import numpy as np
import pytest
from pytest import approx

import textodds
from textodds import Classifier, InputError


def noisy(rows, seed):
    """Each word is said three times, which makes naive Bayes far too sure."""
    random = np.random.default_rng(seed)
    labels = random.integers(3, size=rows)
    words = np.where(random.random((rows, 6)) < 0.25, labels[:, None] * 20, 60) + random.integers(20, size=(rows, 6))
    words = np.where(random.random(words.shape) < 0.2, random.integers(60, size=words.shape), words)
    return [" ".join(f"a{w} b{w} c{w}" for w in row) for row in words], np.array(list("xyz"))[labels].tolist()


TRAIN, TEST = noisy(6000, 0), noisy(6000, 1)


@pytest.fixture(scope="module")
def model():
    return Classifier().fit(*TRAIN)


def calibration_error(model):
    return textodds.evaluate(TEST[1], model.predict(TEST[0]), model.predict_proba(TEST[0]), model.classes_).ece


@pytest.mark.parametrize("name", ["auto", "multinomial-nb", "svm", "nbsvm"])
def test_probabilities_are_calibrated(name):
    assert calibration_error(Classifier(model=name).fit(*TRAIN)) < 0.04


def test_the_textbook_posterior_is_not():
    assert calibration_error(Classifier(model="multinomial-nb", calibrate=False).fit(*TRAIN)) > 0.1


def test_costs_give_the_answer_of_least_risk(model):
    table = 1 - np.eye(3)
    table[0, 1] = table[0, 2] = 8
    risks = model.predict_proba(TEST[0][:300]) @ table
    decisions = model.decide(TEST[0][:300], costs={("x", "y"): 8, ("x", "z"): 8})
    assert [each.label for each in decisions] == model.classes_[risks.argmin(axis=1)].tolist()
    assert [each.expected_cost for each in decisions] == approx(risks.min(axis=1))
    changed = model.classes_[risks.argmin(axis=1)] != model.predict(TEST[0][:300])
    assert changed.any()
    assert [each.reason == "cost" for each in decisions] == changed.tolist()


def test_a_precision_target_abstains_until_it_is_met(model):
    decisions = model.decide(TEST[0], precision=0.9)
    right = [each.label == true for each, true in zip(decisions, TEST[1], strict=True) if each.label]
    assert np.mean(right) == approx(0.91, abs=0.02)
    assert 0.3 < decisions.coverage == len(right) / 6000 < 0.9
    assert {each.reason for each in decisions if not each.label} == {"abstained"}


def test_a_target_for_one_label_leaves_the_others(model):
    pairs = list(zip(model.predict(TEST[0]), model.decide(TEST[0], precision={"x": 0.9}), strict=True))
    assert {plain for plain, decision in pairs if decision.label is None} == {"x"}


def test_top_labels(model):
    top = model.decide(TEST[0][:1], top=2)[0].top
    assert [p for _, p in top] == approx(sorted(model.predict_proba(TEST[0][:1])[0])[:0:-1])


def test_a_text_with_no_evidence_is_never_confident(model):
    (decision,) = model.decide(["完全陌生"], precision=0.5)
    assert (decision.label, decision.reason, decision.probability) == (None, "no evidence", approx(1 / 3, abs=0.02))


@pytest.mark.parametrize("asked", [{"precision": 95}, {"costs": {("x", "nobody"): 2}}, {"top": 0}])
def test_bad_policies_are_refused(model, asked):
    with pytest.raises(InputError):
        model.decide(["a1"], **asked)
