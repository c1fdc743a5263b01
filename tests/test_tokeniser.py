import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textodds.features.analyser import View
from textodds.features.ngrams import bag_ngrams
from textodds.text import Texts, tokenise
from textodds.text.characters import Kind, character_tables

pytestmark = pytest.mark.kernels


def words(text, unit="word"):
    texts = Texts.of([text])
    tokens = tokenise(texts, unit)
    return texts.excerpts(tokens.starts, tokens.ends)


def hashes(text):
    return tokenise(Texts.of([text])).hashes.tolist()


def reference(text):
    """The rules for words, one character at a time."""
    kinds = [Kind(character_tables()[0][ord(character)]) for character in text]
    found, before = [], Kind.SPACE
    for at, (character, kind) in enumerate(zip(text, kinds, strict=True)):
        if kind == Kind.APOSTROPHE and before == Kind.LETTER and kinds[at + 1 : at + 2] == [Kind.LETTER]:
            kind = Kind.LETTER
        if kind == Kind.MARK or {kind, before} <= {Kind.LETTER, Kind.DIGIT}:
            if before != Kind.SPACE:
                found[-1] += character
        elif kind != Kind.SPACE:
            found.append(character)
        before = before if kind == Kind.MARK else kind
    return found


@given(st.lists(st.text() | st.text("ab1 '’\u0301中ก!😀\u200d\n"), max_size=4))
def test_any_unicode_splits_as_the_reference_does(batch):
    texts = Texts.of(batch)
    tokens = tokenise(texts)
    assert texts.excerpts(tokens.starts, tokens.ends) == [word for text in batch for word in reference(text)]
    assert tokens.hashes.tolist() == [value for text in batch for word in reference(text) for value in hashes(word)]


@given(st.text(st.characters(max_codepoint=0x52F, categories=["L", "Zs"])))
def test_composed_and_decomposed_accents_are_one(text):
    assert hashes(unicodedata.normalize("NFD", text)) == hashes(unicodedata.normalize("NFC", text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I didn't, a 5!", ["I", "didn't", ",", "a", "5", "!"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("iPhone15很好", ["iPhone15", "很", "好"]),
        ("ดีมาก", ["ดี", "ม", "า", "ก"]),
        ("ok😀😀", ["ok", "😀", "😀"]),
        ("", []),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


def test_whitespace_tokens_keep_their_punctuation():
    assert words(" 很好 ,  a.b ", "whitespace") == ["很好", ",", "a.b"]


@pytest.mark.parametrize(
    ("one", "other"), [("CAFÉ", "cafe\u0301"), ("ＧＯＯＤ１", "good1"), ("didn’t", "didn't"), ("STRASSE", "straße")]
)
def test_forms_that_fold_alike(one, other):
    assert hashes(one) == hashes(other) != hashes("cafe")


def test_hashes_and_keys_are_pinned_because_saved_models_hold_them():
    view, tokens = View("word", 2, 2), tokenise(Texts.of(["Naïve 贝叶"]))
    assert tokens.hashes.tolist() == [11904092908146102313, 8814658411095891809, 416051375144569646]
    assert bag_ngrams(tokens, 2, 2, view.seed).keys.tolist() == [9026996234615184972, 3655640265001072689]
