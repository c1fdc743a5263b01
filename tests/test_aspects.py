"""Each aspect model, from Python and from the command line. The sample is model-written and model-labelled."""

import csv
import io
import json
import subprocess
import sys
from itertools import permutations, product

import numpy as np
import pytest
from pytest import approx

import textodds
from textodds import AspectClassifier
from textodds.aspect.parsing import is_installed
from textodds.errors import InputError

ASPECTS = ("food", "service", "wine", "music")
OPINIONS = {"great": "positive", "lovely": "positive", "awful": "negative", "poor": "negative", "average": "neutral"}
REVIEW = "the food was great but the service was awful"


def sample():
    """Every text holds two opinions that differ, so a model that ignores the aspect gets half at best."""
    for (first, second), (one, other) in product(permutations(ASPECTS, 2), permutations(OPINIONS, 2)):
        text = f"the {first} was {one} but the {second} was {other}"
        if OPINIONS[one] != OPINIONS[other] and text != REVIEW:
            yield (text, first), OPINIONS[one]
            yield (text, second), OPINIONS[other]


MENTIONS, LABELS = zip(*sample(), strict=True)


def needs_parser(name="en_core_web_sm"):
    if not is_installed(name):
        pytest.skip(f'needs the extra "syntax" and a parser: python -m spacy download {name}')


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """The folder of a tiny BERT with random weights, so that nothing is downloaded."""
    torch, transformers = (
        pytest.importorskip(name, reason='needs the extra "neural": run .ci/install-neural')
        for name in ("torch", "transformers")
    )
    folder = tmp_path_factory.mktemp("encoder")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "was", "but", *ASPECTS, *OPINIONS]
    transformers.BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(words), max_position_embeddings=40, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module", params=["linear:none", "linear", "attention", "graph", "path", "path:none"])
def model(request):
    name, _, parser = request.param.partition(":")
    options = {} if name == "linear" else {"encoder": request.getfixturevalue("encoder"), "epochs": 12}
    if name != "attention" and not parser:
        needs_parser()
    return AspectClassifier(name, parser or None, threads=1, **options).fit(MENTIONS, LABELS)


def test_one_text_gets_an_answer_for_each_aspect(model):
    assert model.predict([(REVIEW, "food"), (REVIEW, "service")]).tolist() == ["positive", "negative"]
    assert model.evaluate(MENTIONS, LABELS).accuracy > 0.9


def test_a_repeated_aspect_is_told_apart(model):
    text = "the wine was great but the wine was awful"
    assert model.predict([(text, "wine", 4), (text, "wine", 27)]).tolist() == ["positive", "negative"]


def test_reloaded_equals_saved(model, tmp_path):
    model.save(tmp_path / "m")
    loaded = textodds.load(tmp_path / "m")
    loaded.threads = 1
    assert np.array_equal(loaded.predict_proba(MENTIONS), model.predict_proba(MENTIONS))
    assert loaded.classes_.tolist() == ["negative", "neutral", "positive"]


def test_an_answer_does_not_depend_on_its_batch(model):
    short = ("great wine", "wine")
    assert model.predict_proba([short, *MENTIONS[:9]])[0] == approx(model.predict_proba([short])[0], abs=1e-4)
    assert model.predict_proba([]).shape == (0, 3)


def test_a_mention_at_the_end_of_a_long_review_is_read(model):
    review = "the music was awful. " * 2000 + REVIEW
    assert model.predict_proba([(review, "food")]) == approx(model.predict_proba([(REVIEW, "food")]))


def test_a_sentence_longer_than_the_encoder_keeps_its_aspect(model):
    case = model.explain("the " * 200 + "food was great", "food")
    assert any(next(word for word in case.words if word.text == "great").weights)


@pytest.mark.parametrize("text", ["food", "\n food\t\t😀 \x00", "\ud83d food", "菜 food 很好"])
def test_odd_texts_get_probabilities(model, text):
    assert model.predict_proba([(text, "food")]).sum() == approx(1)


def test_an_explanation_weighs_each_word_in_each_hop(model):
    text = f"We came late. {REVIEW}"
    case = model.explain(text, "service")
    assert (case.label, case.probability) == ("negative", approx(model.predict_proba([(text, "service")]).max()))
    assert [text[word.start : word.end] for word in case.words] == REVIEW.split()
    assert [word.text for word in case.words if word.distance == 0] == ["service"]
    weights = np.array([word.weights for word in case.words])
    if model.model == "linear":
        assert case.words[weights.argmax()].text == "awful"
    else:
        assert weights.sum(axis=0) == approx([1, 1, 1], abs=1e-5)


def test_raw_reviews_are_summed_up_by_aspect(model):
    opinions = model.opinions([REVIEW, "We left.", "the wine was poor but the food was lovely"])
    assert [opinion[:5] for opinion in opinions[:2]] == [
        (0, "food", 4, 8, "positive"),
        (0, "service", 27, 34, "negative"),
    ]
    summary = [(each.aspect, each.mentions, each.net) for each in model.summarise(opinions, ["view"])]
    assert summary == [("food", 2, 1), ("service", 1, -1), ("wine", 1, -1), ("view", 0, None)]


def test_the_seed_fixes_a_network_and_two_labels_keep_their_type(encoder):
    def probabilities(seed):
        model = AspectClassifier("attention", encoder=encoder, epochs=1, seed=seed, threads=1)
        model.fit(MENTIONS[:40], [int(label == "positive") for label in LABELS[:40]])
        assert model.classes_.tolist() == [0, 1]
        return model.predict_proba(MENTIONS[:5]).tolist()

    assert probabilities(1) == probabilities(1) != probabilities(2)


@pytest.mark.parametrize("parser", ["none", "zh_core_web_sm"])
def test_chinese(parser):
    if parser != "none":
        needs_parser(parser)
    pairs = list(permutations(["屏幕", "电池", "外观", "音质"], 2))
    texts = [(f"{a}{x}，{b}{y}", a, b, x) for a, b in pairs for x, y in permutations(["很不错", "太差了"])]
    mentions = [(text, aspect) for text, *aspects, _ in texts for aspect in aspects]
    labels = [(said == "很不错") == first for *_, said in texts for first in (True, False)]
    model = AspectClassifier("linear", parser).fit(mentions, labels)
    found = [(opinion.aspect, opinion.label) for opinion in model.opinions(["电池太差了，屏幕很不错"])]
    assert found == [("电池", False), ("屏幕", True)]


def test_a_users_lexicon_teaches_words_that_training_lacks():
    lexicon = {"up": ["great", "lovely", "zesty"], "down": ["awful", "poor", "manky"]}
    model = AspectClassifier("linear", "none", lexicon=lexicon).fit(MENTIONS, LABELS)
    zesty, manky = model.predict_proba([(f"the wine was {word}", "wine") for word in ("zesty", "manky")])
    assert zesty[2] > manky[2] and manky[0] > zesty[0]


def test_spacy_puts_an_opinion_nearer_than_the_text_does():
    needs_parser()
    model = AspectClassifier("linear").fit(MENTIONS, LABELS)
    case = model.explain("The food that we ordered last night was great.", "food")
    assert [(word.distance, word.path) for word in case.words if word.text == "great"] == [(2, "acomp< nsubj>")]


@pytest.mark.parametrize(
    ("options", "labels", "message"),
    [
        ({"model": "lstm"}, LABELS, "linear, attention, graph, path"),
        ({"model": "linear", "epochs": 2}, LABELS, "linear has no option epochs"),
        ({"model": "linear"}, LABELS[:3], "mentions but 3 labels"),
        ({"model": "linear"}, ["good"] * len(LABELS), "at least two different labels"),
        ({"model": "linear", "parser": "xx_absent"}, LABELS, r"spacy download xx_absent|textodds\[syntax\]"),
    ],
)
def test_a_mistake_in_training_says_what_to_do(options, labels, message):
    with pytest.raises((InputError, textodds.errors.MissingExtra), match=message):
        AspectClassifier(**options).fit(MENTIONS, labels)


@pytest.fixture
def run(command, tmp_path):
    """Runs `textodds aspect ...` in a folder with mentions.csv, reviews.csv and a model m, and gives its output."""
    rows = (f"{text},{aspect},{label}\n" for (text, aspect), label in sample())
    (tmp_path / "mentions.csv").write_text("text,aspect,label\n" + "".join(rows))
    (tmp_path / "reviews.csv").write_text(f"id,text\na,We left early.\nb,{REVIEW}\n")
    command("aspect", "train", "mentions.csv", "-o", "m", "--model", "linear", "--parser", "none")
    return lambda *arguments, **options: command("aspect", *arguments, **options).out


def records(output, *columns):
    return [tuple(row[column] for column in columns) for row in csv.DictReader(io.StringIO(output))]


def test_predict_gives_a_row_for_each_mention(run):
    assert records(run("predict", "m", "mentions.csv"), "label") == [(label,) for label in LABELS]
    assert json.loads(run("evaluate", "m", "mentions.csv", "--json"))["accuracy"] == 1


def test_predict_finds_the_aspects_of_raw_reviews(run):
    found = records(run("predict", "m", "reviews.csv", "--keep", "id"), "id", "review", "aspect", "label")
    assert found == [("b", "2", "food", "positive"), ("b", "2", "service", "negative")]
    assert records(run("predict", "m", "reviews.csv", "--aspects", "view"), "label") == []


def test_summary_groups_the_terms_of_an_aspect(run):
    output = run("summary", "m", "reviews.csv", "--aspects", "meal=food|service")
    assert records(output, "aspect", "mentions", "reviews", "positive", "negative") == [("meal", "2", "1", "1", "1")]


def test_explain_in_a_pipe_and_on_a_terminal(run):
    assert records(run("explain", "m", REVIEW, "food"), "word") == [(word,) for word in REVIEW.split()]
    shown = run("explain", "m", REVIEW, terminal=True)
    assert "food: positive" in shown and "[service]" in shown


def test_without_the_extras_linear_trains_and_the_rest_say_what_to_install(run):
    script = """if True:
        import sys
        sys.modules.update(torch=None, transformers=None, spacy=None)
        import textodds
        data = textodds.read_aspects("mentions.csv")
        print(textodds.AspectClassifier("linear").fit(data).trained.notes)
        for options in [("attention",), ("path",), ("linear", "en_core_web_sm")]:
            try:
                textodds.AspectClassifier(*options).fit(data)
            except Exception as error:
                print(error)
    """
    lines = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    linear, attention, path, parser = lines.splitlines()
    assert "python -m spacy download en_core_web_sm" in linear
    assert 'pip install "textodds[neural]"' in attention and "--model linear" in attention
    assert "textodds[neural]" in path and "--model linear" in path
    assert 'pip install "textodds[syntax]"' in parser
