"""The language preset."""

import unicodedata

import numpy as np
import pytest

import textodds

SENTENCES = {
    "de": "Die Straße ist heute sehr schön, und wir gehen um 12 Uhr über die Brücke.",
    "en": "The weather is very nice today, and we are walking over the bridge at 10:30.",
    "fr": "Il fait très beau aujourd'hui, et nous allons à l'école d'été en 2024 !",
    "ru": "Сегодня очень хорошая погода, и мы идём через мост.",
    "zh": "今天天气很好，我们走过那座桥。",
}
UNSEEN = {
    "de": "die schöne Brücke",
    "en": "the nice bridge",
    "fr": "très belle école",
    "ru": "хороший мост",
    "zh": "天气好",
}


@pytest.fixture(scope="module")
def model():
    return textodds.Classifier(preset="language").fit(list(SENTENCES.values()), list(SENTENCES))


def test_it_names_the_language(model):
    assert model.predict(list(UNSEEN.values())).tolist() == list(UNSEEN)


def full_width(text):
    return text.translate({code: code + 0xFEE0 for code in range(0x21, 0x7F)} | {0x20: 0x3000})


@pytest.mark.parametrize(
    "change", [str.upper, full_width, lambda text: unicodedata.normalize("NFD", text), lambda text: f"12, {text} 2024!"]
)
def test_capitals_width_the_form_of_accents_and_digits_change_nothing(model, change):
    texts = list(UNSEEN.values())
    np.testing.assert_array_equal(model.decision_function(list(map(change, texts))), model.decision_function(texts))


@pytest.mark.parametrize("text", ["", " \n", "12", "10:30", "２０２４", "!", "😀"])
def test_a_text_without_letters_is_undetermined(model, text):
    assert model.predict([text]).tolist() == ["undetermined"]
    assert model.decide([text])[0].reason == "no evidence"


def test_seventy_five_languages(corpora):
    train, test = (textodds.read(corpora / "langid" / f"{part}.parquet") for part in ("train", "test"))
    model = textodds.Classifier(preset="language", calibrate=False).fit(train)
    assert model.score(test.texts, test.labels) > 0.978
