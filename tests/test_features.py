import numpy as np
import pytest
from pytest import approx
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import textodds
from textodds import Classifier, InputError
from textodds.features.featuriser import Rows
from textodds.features.negation import NEGATORS, Negation
from textodds.text import Texts, tokenise

pytestmark = pytest.mark.kernels

RULES = """default = "other"

[[rule]]
label = "billing"
words = ["refund"]
phrases = ["credit card"]

[[rule]]
label = "bug"
patterns = ['error \\d+', '(a+)+$']
"""


def matrix_of(model, texts):
    return model.trained.featuriser.transform(Rows(len(texts), Texts.of(texts)))[0].to_scipy()


@pytest.mark.parametrize(
    ("options", "peer"),
    [
        ({"weighting": "counts"}, CountVectorizer(ngram_range=(1, 2))),
        ({"weighting": "binary", "ngrams": 3}, CountVectorizer(ngram_range=(1, 3), binary=True)),
        ({"weighting": "tfidf"}, TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)),
        ({"weighting": "counts", "ngrams": 1, "min_df": 3, "max_df": 0.1}, CountVectorizer(min_df=3, max_df=0.1)),
    ],
)
def test_features_agree_with_scikit_learn(tickets, options, peer):
    texts, labels = tickets
    ours = matrix_of(Classifier(model="svm", tokens="whitespace", **options).fit(texts, labels), texts)
    theirs = peer.set_params(token_pattern=r"\S+").fit_transform(texts)
    assert ours.shape == theirs.shape
    assert (ours @ ours.T).toarray() == approx((theirs @ theirs.T).toarray(), abs=1e-5)


def test_character_ngrams_include_the_ends_of_the_text():
    model = Classifier(model="multinomial-nb", ngrams=0, chars=(2, 2)).fit(["abab", "c"], [0, 1])
    assert sorted(matrix_of(model, ["ABAB"]).data) == [1, 1, 1, 2]  # " a", "ba", "b ", and "ab" twice


def test_what_is_pruned_leaves_the_file(tickets, tmp_path):
    for name, cap in (("whole", None), ("capped", 50)):
        Classifier(model="nbsvm", max_features=cap).fit(*tickets).save(tmp_path / name)
    assert textodds.load(tmp_path / "capped").trained.featuriser.width == 50
    assert (tmp_path / "capped").stat().st_size < (tmp_path / "whole").stat().st_size / 3


@pytest.mark.parametrize("stop_words", [1, ["THE"]])
def test_stop_words_are_dropped_in_training_and_prediction(stop_words):
    model = Classifier(model="svm", stop_words=stop_words).fit(["the good the film", "the bad"], [1, 0])
    assert matrix_of(model, ["the"]).nnz == 0
    assert model.decision_function(["good film"]) == model.decision_function(["good the film"])


@pytest.mark.parametrize(
    ("text", "negated"),
    [
        *((f"I {form} like it, but I", "like it") for form in ("didn't", "didn’t", "didnt", "did n't")),
        ("never again. fine", "again"),
        ("房间不干净，很好", "干 净"),
        ("没有窗户", "窗 户"),
        ("不错，非常好", ""),
    ],
)
def test_negation_runs_to_the_next_punctuation(text, negated):
    texts = Texts.of([text, "the next row"])
    tokens = tokenise(texts)
    marked = tokens.select(Negation(list(NEGATORS)).scope(tokens))
    assert " ".join(texts.excerpts(marked.starts, marked.ends)) == negated


def test_own_negators():
    model = Classifier(model="binary-nb", negators=["nicht"]).fit(["gut", "nicht gut"], ["pos", "neg"])
    assert model.trained.featuriser.width == 3


def test_a_lexicon_carries_over_to_unseen_words_phrases_and_negation():
    lexicon = {"up": ["good", "superb*", "top notch"], "down": ["bad", "awful"]}
    texts, labels = ["good", "bad", "not good", "not bad"] * 3, ["pos", "neg", "neg", "pos"] * 3
    model = Classifier(model="svm", lexicon=lexicon).fit(texts, labels)
    unseen = ["superbly", "top notch", "awful", "not superb", "not awful"]
    assert model.predict(unseen).tolist() == ["pos", "pos", "neg", "neg", "pos"]


def test_numbers_stand_beside_the_text():
    random = np.random.default_rng(0)
    ages, words = random.normal(40, 10, 200), random.choice(["red", "blue"], 200)
    labels = np.where(words == "red", "r", np.where(ages > 40, "old", "young"))
    for name in ("auto", "svm", "multinomial-nb"):
        model = Classifier(model=name).fit(words, labels, numbers={"age": ages})
        found = model.predict(["red", "blue", "blue"], numbers={"age": [np.nan, 55, 25]})
        assert found.tolist() == ["r", "old", "young"]
    with pytest.raises(InputError, match="numeric columns age"):
        model.predict(["red"])


def test_rules_alone_as_overrides_and_as_features(tickets, tmp_path):
    (path := tmp_path / "rules.toml").write_text(RULES)
    texts = ["A REFUND now", "my Credit  Card", "Error 42", "refunded", "a" * 50_000 + "!"]
    alone = Classifier(model="rules", rules=path).fit()
    assert alone.predict(texts).tolist() == ["billing", "billing", "bug", "other", "other"]

    overridden = Classifier(model="svm", rules=path, rules_as="overrides").fit(*tickets)
    decisions = overridden.decide(["thank you, wonderful team, lovely refund", "thank you, wonderful team"])
    assert [(each.label, each.reason) for each in decisions] == [("billing", "rule"), ("praise", "model")]

    featured = Classifier(model="svm", rules=path).fit(["x refund", "x"] * 3, ["pay", "no"] * 3)
    path.unlink()
    assert featured.predict(["x credit card", "x card"]).tolist() == ["pay", "no"]
