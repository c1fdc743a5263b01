"""Updating, forgetting and merging."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import textodds
from textodds import Classifier, InputError

TEXTS = st.lists(st.sampled_from(["a", "b", "c", "好", "not", "!"]), min_size=1, max_size=5).map(" ".join)
BAYES = st.sampled_from(["multinomial-nb", "binary-nb", "bernoulli-nb", "complement-nb"])


def batches(labels):
    """Each has the labels x and y, so that it can be a model of its own."""
    rows = st.lists(st.tuples(TEXTS, labels), max_size=5)
    return st.lists(rows, min_size=2, max_size=4)


def columns(batch, multilabel):
    rows = [("a", "x"), ("b", "y"), *batch]
    return [text for text, _ in rows], [sorted(set(label)) if multilabel else label[0] for _, label in rows]


def counts(classifier):
    model = classifier.trained
    order = np.argsort(model.featuriser.keys)
    arrays = model.featuriser.keys[order], model.featuriser.frequencies[order], model.counts.cells(order)
    return model.labels.classes, model.counts.rows.tolist(), *(array.tolist() for array in arrays)


@pytest.mark.kernels
@given(batches(st.text("axyz", min_size=1, max_size=2)), BAYES, st.booleans(), st.randoms())
def test_any_split_in_any_order_gives_the_one_pass_counts(parts, name, multilabel, random):
    parts = [columns(part, multilabel) for part in parts]
    texts, labels = ([item for part in parts for item in part[side]] for side in (0, 1))
    whole = Classifier(model=name, ngrams=2).fit(texts, labels)
    random.shuffle(parts)
    updated = Classifier(model=name, ngrams=2)
    for part in parts:
        updated.partial_fit(*part)
    merged = textodds.merge(*(Classifier(model=name, ngrams=2).fit(*part) for part in parts))
    assert counts(updated) == counts(merged) == counts(whole)
    assert merged.decision_function(texts) == approx(whole.decision_function(texts), abs=1e-4)
    merged.trained.check()
    updated.trained.check()


@given(batches(st.text("axyz", min_size=1, max_size=2)), BAYES, st.booleans())
def test_update_then_forget_gives_the_first_counts(parts, name, multilabel):
    first, second = (columns(part, multilabel) for part in parts[:2])
    model = Classifier(model=name).fit(*first)
    before = counts(model)
    assert counts(model.partial_fit(*second).forget(*second)) == before
    model.trained.check()


@pytest.mark.parametrize(
    ("text", "label"), [("never seen", "bug"), ("Undo doesn't work any more.", "praise"), ("the", "bug")]
)
def test_forgetting_what_was_never_learned_is_refused(tickets, text, label):
    model = Classifier(model="multinomial-nb").fit(*tickets)
    before = counts(model)
    with pytest.raises(InputError, match="negative"):
        model.forget([text], [label])
    assert counts(model) == before


def test_numeric_columns_merge_though_each_part_has_its_own_scale():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=80)
    numbers = random.normal(labels[:, None], 1, (80, 2)) * np.linspace(1, 5, 80)[:, None]
    parts = (slice(40), slice(40, None), slice(None))
    *halves, whole = (Classifier(model="gaussian-nb").fit(numbers[part], labels[part]) for part in parts)
    assert textodds.merge(*halves).decision_function(numbers) == approx(whole.decision_function(numbers), abs=1e-4)


def test_models_that_differ_are_not_merged(tickets):
    with pytest.raises(InputError, match="differ in ngrams"):
        textodds.merge(*(Classifier(model="binary-nb", ngrams=n).fit(*tickets) for n in (1, 2)))
    with pytest.raises(InputError, match="Only naive Bayes"):
        textodds.merge(*[Classifier().fit(*tickets)] * 2)


def test_partial_fit_waits_for_a_second_class():
    model = Classifier(model="multinomial-nb").partial_fit(["good"], ["pos"]).partial_fit(["bad"], ["neg"])
    assert model.predict(["good", "bad"]).tolist() == ["pos", "neg"]


@pytest.mark.parametrize("name", ["auto", "nbsvm", "logistic", "multinomial-nb"])
def test_a_new_label_is_learned_and_the_others_are_kept(tickets, name, tmp_path):
    texts, labels = map(np.array, tickets)
    is_train, is_new = np.arange(len(texts)) % 4 > 0, labels == "delivery"
    whole = Classifier(model=name).fit(texts[is_train], labels[is_train])
    model = Classifier(model=name).fit(texts[is_train & ~is_new], labels[is_train & ~is_new])
    model.partial_fit(texts[is_train & is_new], labels[is_train & is_new]).save(tmp_path / "m")
    model, test = textodds.load(tmp_path / "m"), ~is_train
    assert model.score(texts[test], labels[test]) > whole.score(texts[test], labels[test]) - 0.08
    assert model.score(texts[test & is_new], labels[test & is_new]) > 0.3


def test_one_correction_takes_hold(tickets):
    model, text = Classifier().fit(*tickets), "The zorblax voucher"
    wanted = model.decide([text], top=2)[0].top[1][0]
    assert model.partial_fit([text], [wanted]).predict([text])[0] == wanted
    assert model.score(*tickets) > 0.98


@pytest.mark.parametrize("name", ["auto", "nbsvm", "logistic"])
def test_many_small_updates_do_no_harm(tickets, name):
    texts, labels = tickets
    model = Classifier(model=name).fit(texts[:180], labels[:180])
    before = model.score(texts[220:], labels[220:])
    for row in range(180, 220):
        model.partial_fit(texts[row : row + 1], labels[row : row + 1])
    assert model.score(texts[220:], labels[220:]) >= before - 0.02


@pytest.mark.parametrize("name", ["auto", "binary-nb"])
def test_rows_with_no_tags_correct_a_false_alarm(name):
    model = Classifier(model=name).fit(["you idiot", "nice work", "idiot savant"] * 4, [["insult"], [], ["insult"]] * 4)
    before = model.predict_proba(["savant"])
    assert model.partial_fit(["a savant", "the savant"], [[], []]).predict_proba(["savant"]) < before


def test_a_row_is_forgotten_only_with_its_own_label_and_weight():
    model = Classifier(model="multinomial-nb").fit(["a b", "a b c", "a b d", "x"], list("pqqp"), [3, 3, 3, 3])
    for label, weight in (("q", 3), ("p", 1)):
        with pytest.raises(InputError, match="never learned"):
            model.forget(["a b"], [label], [weight])
    assert model.forget(["a b"], ["p"], [3]).trained.total_rows == 9


@pytest.mark.parametrize(("old", "read", "both"), [([1, 2], "9", [1, 2, 9]), ([False, True], "1", [False, True])])
def test_labels_from_a_file_take_the_models_type(old, read, both):
    model = Classifier(model="binary-nb").fit(["a", "b"], old).partial_fit(["c"], [read])
    assert model.classes_.tolist() == both


def test_two_updates_at_once_lose_nothing(tickets, tmp_path):
    Classifier(model="multinomial-nb").fit(*tickets).save(tmp_path / "m")
    script = "import sys, textodds\n" + "with textodds.editing('m') as m: m.partial_fit(['hi'], sys.argv[1:])\n" * 15
    processes = [subprocess.Popen([sys.executable, "-c", script, label], cwd=tmp_path) for label in ("a", "b")]
    assert [process.wait() for process in processes] == [0, 0]
    assert textodds.load(tmp_path / "m").trained.total_rows == 350


def test_a_model_file_holds_no_text_from_a_single_row(tickets, tmp_path):
    model = Classifier().fit([*tickets[0], "secretword here"], [*tickets[1], "bug"])
    model.partial_fit(["hushword there"], ["bug"]).save(tmp_path / "m")
    saved = (tmp_path / "m").read_bytes()
    assert b"refund" in saved and b"secretword" not in saved and b"hushword" not in saved


def test_a_model_that_ignores_punctuation_knows_its_own_rows():
    model = Classifier(preset="language").fit(["Hello, you 2!", "good day", "Guten Tag."], ["en", "en", "de"])
    assert model.forget(["Hello, you 2!"], ["en"]).trained.total_rows == 2
