import json
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import textodds
from textodds import Classifier, InputError
from textodds.explanation import explain, learned_lexicon

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

LEXICON = {"money": ["refund", "invoice", "charg*"], "glad": ["thank you", "great"]}
KINDS = {
    **{name: {"model": name} for name in ("auto", "multinomial-nb", "binary-nb", "bernoulli-nb", "complement-nb")},
    **{name: {"model": name} for name in ("svm", "logistic", "nbsvm", "nb-logistic", "bayesian-logistic")},
    "fully Bayesian": {"model": "multinomial-nb", "estimate": "bayes"},
    "characters": {"model": "svm", "ngrams": 0, "chars": "1-4"},
    "letters": {"preset": "language"},
    "whitespace": {"model": "nbsvm", "tokens": "whitespace", "ngrams": 3},
    "everything": {"model": "svm", "chars": "2-4", "negation": True, "stop_words": 5, "lexicon": LEXICON, "mail": True},
}
TEXTS = [
    "I was not charged twice, twice! Thank you for the refund 😀 İ ＩＮＶＯＩＣＥ 发票",
    "Subject: my parcel\n\nthe parcel is late",
    "",
    " \n",
    "zzzz",
    "half \ud83d a refund",
]


@cache
def tickets(form="several"):
    data = textodds.read("example:tickets")
    texts, labels = list(data.texts), data.labels
    if form == "two":
        return texts, [label == "billing" for label in labels]
    if form == "lists":
        return texts, [[label] + ["question"] * ("?" in text) for text, label in zip(texts, labels, strict=True)]
    return texts, labels


@cache
def trained(kind, form="several"):
    return Classifier(**KINDS[kind]).fit(*tickets(form))


def total(case):
    return case.bias + sum(item.weight for item in case.evidence)


def weights(case):
    return {item.text: item.weight for item in case.evidence}


@pytest.mark.parametrize("form", ["two", "several", "lists"])
@pytest.mark.parametrize("kind", KINDS)
def test_evidence_and_bias_sum_to_the_models_own_score(kind, form):
    model = trained(kind, form)
    classes = list(model.classes_)
    for text, scores, answer in zip(TEXTS, model.decision_function(TEXTS), model.predict(TEXTS), strict=True):
        found = model.explain(text)
        assert found.answer == answer
        assert form == "lists" or found.label == answer
        assert total(found) == approx(found.score, abs=1e-8)
        assert total(found.runner_up) == approx(found.runner_up.score, abs=1e-8)
        json.dumps(found.to_dict(), allow_nan=False)
        if found.label not in classes:
            continue
        own, rival = classes.index(found.label), classes.index(found.runner_up.label)
        if form == "two":
            assert found.score == approx(scores if own else -scores)
        else:
            assert found.score == approx(scores[own] - (scores.mean() if form == "several" else 0))
            assert found.runner_up.score == approx(scores[own] - scores[rival])
        # A remainder could make any sum come right, so only the models that are not linear may have one.
        allowed = {
            "bernoulli-nb": {"words that are absent"},
            "fully Bayesian": {"repeated words"},
            "bayesian-logistic": {"features acting together"},
        }
        assert {item.text for item in found.evidence if not item.end} <= allowed.get(kind, set()) or text.isspace()


def test_jurafsky_and_martin_example():
    texts = ["just plain boring", "entirely predictable and lacks energy", "no surprises and very few laughs"]
    texts += ["very powerful", "the most fun film of the summer"]
    found = Classifier(model="multinomial-nb").fit(texts, list("---++")).explain("predictable with no fun")
    assert (found.label, found.runner_up.label) == ("-", "+")
    assert found.bias == approx(np.log(3 / 2))
    once, never = np.log((2 / 34) / (1 / 29)), np.log((1 / 34) / (2 / 29))
    assert weights(found) == approx({"predictable": once, "no": once, "fun": never})


def test_bernoullis_absent_words_are_one_term():
    texts = ["Chinese Beijing Chinese", "Chinese Chinese Shanghai", "Chinese Macao", "Tokyo Japan Chinese"]
    model = Classifier(model="bernoulli-nb").fit(texts, ["yes", "yes", "yes", "no"])
    found = model.explain("Chinese Chinese Chinese Tokyo Japan")
    assert (found.label, found.bias) == ("no", approx(np.log(1 / 3)))
    assert weights(found) == approx(
        {
            "Tokyo Japan": 2 * np.log((2 / 3) / (1 / 5)),
            "Chinese Chinese Chinese": np.log((2 / 3) / (4 / 5)),
            "words that are absent": 3 * np.log((2 / 3) / (3 / 5)),
        },
        rel=1e-5,
    )


@pytest.mark.parametrize("options", [{"model": "multinomial-nb"}, {"model": "svm", "chars": "2-3"}, {}])
@pytest.mark.parametrize(
    ("learned", "written"),
    [("😀", "😀"), ("İyi", "İyi"), ("good", "ＧＯＯＤ"), ("很好", "很好"), ("café", "cafe\u0301")],
)
def test_spans_count_characters_of_the_original_text(options, learned, written):
    model = Classifier(**options).fit([learned, "bad", "差劲"] * 4, ["yes", "no", "no"] * 4)
    before = "👩‍👩‍👧 İİ ﬃ ＱＱ 𠀀, "
    top = model.explain(f"{before}{written}; xx", "yes").evidence[0]
    assert (top.start, top.end, top.text) == (len(before), len(before + written), written)


@given(
    st.lists(st.sampled_from(["refund", " ", "not ", "parcel", "\n", "😀", "İ", "Ａ", "好", ","]) | st.text(max_size=3))
)
def test_phrases_never_overlap_and_quote_the_text(pieces):
    text = "".join(pieces)
    found = trained("everything").explain(text)
    phrases = sorted((item for item in found.evidence if item.end), key=lambda item: item.start)
    assert all(item.text == text[item.start : item.end] != "" and len(item.text.split()) <= 4 for item in phrases)
    assert all(one.end <= other.start for one, other in pairwise(phrases))
    assert total(found) == approx(found.score, abs=1e-8)
    assert "repeated words" not in weights(found)
    assert "".join(piece for piece, *_ in found.runs(text, 10_000)) == text


def test_a_phrase_stops_at_four_words_punctuation_and_stop_words():
    model = Classifier(model="multinomial-nb", ngrams=2, stop_words=["the"]).fit(["a a a a a", "b"], [1, 0])
    assert {item.text for item in model.explain("a a a a a").evidence} == {"a a a a", "a"}
    assert [item.text for item in model.explain("a, a the a").evidence] == ["a"] * 3


def test_any_label_can_be_set_against_any_other():
    model = trained("svm")
    one, other = (model.explain("my refund", a, against=b).runner_up for a, b in [("bug", "praise"), ("praise", "bug")])
    assert one.score == approx(-other.score)
    with pytest.raises(InputError, match="not a label"):
        model.explain("my refund", "refunds")
    with pytest.raises(InputError, match="against itself"):
        model.explain("my refund", "bug", against="bug")


def test_lexicon_hits_are_named_with_their_places():
    fired = trained("everything").explain("😀 Charged twice, and no refund").fired
    assert {(hit.name, hit.text, hit.start) for hit in fired} == {
        ("money words", "Charged", 2),
        ("negated money words", "refund", 24),
    }


@pytest.mark.parametrize("options", [{"model": "svm"}, {"model": "svm", "rules_as": "overrides"}, {"model": "rules"}])
def test_a_rule_that_fires_is_shown(tmp_path, options):
    rules = tmp_path / "rules.toml"
    rules.write_text("[[rule]]\nname = 'code'\nlabel = 'bug'\npatterns = ['E\\d+|error']\n")
    found = Classifier(rules=rules, **options).fit(*tickets()).explain("发票 invoice E42 refund")
    (hit,) = found.fired
    assert (hit.name, hit.text, hit.start, hit.end) == ("rule code", "E42", 11, 14)
    assert total(found) == approx(found.score)
    if options == {"model": "svm"}:
        assert weights(found)["E42"] == approx(hit.weight)
    else:
        assert (found.label, found.reason, hit.overrides) == ("bug", "rule", "bug")


@pytest.mark.parametrize("name", ["logistic", "bernoulli-nb", "gaussian-nb"])
def test_numeric_columns_are_named_terms(name):
    texts, labels = tickets("two")
    random = np.random.default_rng(0)
    numbers = {"age": random.normal(size=len(texts)), "paid": 3.0 * np.array(labels) + random.normal(size=len(texts))}
    model = Classifier(model=name).fit(texts, labels, numbers=numbers)
    found = model.explain("hello", True, numbers={"paid": 5})
    assert found.score == approx(model.decision_function(["hello"], numbers={"age": [np.nan], "paid": [5]})[0])
    assert weights(found)["column paid"] > 1 and total(found) == approx(found.score)
    assert not {"column age", "repeated words"} & weights(found).keys()
    with pytest.raises(InputError, match='no numeric column "size"'):
        model.explain("hello", numbers={"size": 1})


def test_weights_pass_through_a_head_that_is_not_linear():
    class Squash:
        def scores(self, linear):
            return 3 * np.tanh(linear)

    linear = trained("svm", "two").trained
    plain, bent = (explain(model, "refund my invoice") for model in (linear, replace(linear, head=Squash())))
    stretch = 3 * (np.tanh(plain.score) - np.tanh(plain.bias)) / (plain.score - plain.bias)
    assert bent.evidence[0].weight == approx(stretch * plain.evidence[0].weight, rel=1e-2)
    assert total(bent) == approx(3 * np.tanh(plain.score))


def test_a_saved_model_explains_alike(tmp_path):
    model = trained("everything")
    model.save(tmp_path / "m")
    loaded = textodds.load(tmp_path / "m")
    assert loaded.explain(TEXTS[0]) == model.explain(TEXTS[0])
    assert loaded.top_features() == model.top_features()


@pytest.mark.parametrize("kind", ["auto", "multinomial-nb", "bernoulli-nb", "svm", "nbsvm", "bayesian-logistic"])
def test_top_features_are_the_words_a_person_would_name(kind):
    features = trained(kind).top_features(8)
    names = {label: [feature.name for feature in found] for label, found in features.items()}
    assert {"invoice", "refund"} <= set(names["billing"])
    assert "parcel" in names["delivery"]
    assert all(len(set(found)) == 8 for found in names.values())


def test_a_negated_word_is_named_as_one():
    model = Classifier(model="multinomial-nb", negation=True).fit(["good", "not good"] * 3, ["pos", "neg"] * 3)
    names = {label: {feature.name for feature in found} for label, found in model.top_features().items()}
    assert names == {"pos": {"good"}, "neg": {"not", "good [negated]"}}


def test_a_learned_lexicon_classifies_by_itself():
    texts, labels = tickets()
    lexicon = learned_lexicon(Classifier(model="svm").fit(texts[::2], labels[::2]).trained)
    model = Classifier(model="multinomial-nb", ngrams=0, lexicon=lexicon).fit(texts[::2], labels[::2])
    assert model.score(texts[1::2], labels[1::2]) > 0.5


def test_a_long_text_is_shown_around_its_strongest_phrase():
    text = "lorem " * 5000 + "refund" + " ipsum" * 5000
    shown = "".join(piece for piece, *_ in trained("svm").explain(text).runs(text, 100))
    assert shown.startswith("… lorem") and "refund" in shown and shown.endswith("ipsum …") and len(shown) < 130
