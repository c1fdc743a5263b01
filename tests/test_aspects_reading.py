"""Mentions: the files that hold them, their errors, and the windows and trees that models see."""

import pandas as pd
import polars as pl
import pytest

import textodds
from textodds.aspect.context import contexts_of, usual_neighbours
from textodds.aspect.finding import Finder, usual_aspects, wanted_aspects
from textodds.aspect.mentions import Mention, mentions_of
from textodds.errors import InputError

TWICE = "The pizza was great, but yesterday's pizza was cold."
SEMEVAL_2014 = """<?xml version="1.0" encoding="UTF-8"?>
<sentences>
  <sentence id="1"><text>Fish &amp; chips were fine, the wine was not.</text><aspectTerms>
    <aspectTerm term="Fish &amp; chips" polarity="positive" from="0" to="12"/>
    <aspectTerm term="wine" polarity="conflict" from="28" to="32"/>
  </aspectTerms></sentence>
  <sentence id="2"><text>We left.</text></sentence>
</sentences>
"""
SEMEVAL_2016 = """<Reviews><Review><sentences><sentence id="1"><text>Rude staff.</text><Opinions>
  <Opinion target="staff" polarity="negative" from="5" to="10"/>
  <Opinion target="NULL" polarity="negative" from="0" to="0"/>
</Opinions></sentence></sentences></Review></Reviews>
"""


@pytest.fixture
def read(tmp_path):
    def from_content(name, content, encoding="utf-8", **options):
        (tmp_path / name).write_text(content, encoding)
        return textodds.read_aspects(tmp_path / name, **options)

    return from_content


def rows(data):
    return [(m.aspect, m.start, label) for m, label in zip(data.mentions, data.labels, strict=True)]


def window(text, aspect, neighbours=0):
    [context] = contexts_of([Mention.of(text, aspect)], "none", neighbours)
    assert text[context.origin :].startswith(context.text) and context.aspect == aspect
    return context.text.strip()


def test_offsets_tell_a_repeated_aspect_apart(read):
    data = read("a.csv", f'text,aspect,start,end,label\n"{TWICE}",pizza,4,9,good\n"{TWICE}",pizza,37,42,bad\n')
    assert rows(data) == [("pizza", 4, "good"), ("pizza", 37, "bad")]
    assert not any("more than once" in note for note in data.notes)


def test_without_offsets_the_first_occurrence_is_taken_and_noted(read):
    data = read("a.csv", f'text,aspect,label\n"{TWICE}",pizza,good\n')
    assert rows(data) == [("pizza", 4, "good")]
    assert any("more than once" in note for note in data.notes)


@pytest.mark.parametrize("header", ["Sentence;Aspect Term;polarity", "review;thing;sentiment"])
def test_columns_are_found_under_other_names(read, header):
    data = read("a.csv", f"{header}\nThe soup was cold;soup;negative\nWhat a fine view;view;positive\n")
    assert rows(data) == [("soup", 4, "negative"), ("view", 12, "positive")]


def test_offsets_count_characters_in_any_encoding(read):
    content = "text,aspect,start,label\n屏幕很清晰但是电池不耐用,电池,7,negative\n"
    assert rows(read("a.csv", content, "utf-16")) == [("电池", 7, "negative")]


def test_semeval_2014_leaves_out_conflicts(read):
    data = read("a.xml", SEMEVAL_2014)
    assert rows(data) == [("Fish & chips", 0, "positive")]
    assert any("conflict" in note for note in data.notes)


def test_semeval_2016_leaves_out_opinions_with_no_target(read):
    data = read("a.xml", SEMEVAL_2016)
    assert rows(data) == [("staff", 5, "negative")]
    assert any("no target" in note for note in data.notes)


def test_three_line_format(read):
    data = read("a.raw", "tea beats this $T$ .\r\ntea\r\n-1\r\n\r\nlove my $T$\r\nnew phone\r\n1")
    assert rows(data) == [("tea", 15, "negative"), ("new phone", 8, "positive")]
    assert data.mentions[0].text == "tea beats this tea ."


@pytest.mark.parametrize(("sample", "name"), [("Laptops_Test_Gold.xml", "lap14"), ("twitter_test.raw", "twitter")])
def test_published_files_equal_their_tables(corpora, sample, name):
    original = textodds.read_aspects(corpora / "absa" / "samples" / sample)
    assert rows(original) == rows(textodds.read_aspects(corpora / "absa" / name / "test.parquet"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,aspect,label\nGood soup,soup,a\nGood soup,wine,b\n", r'line 3: the aspect "wine" is not in'),
        ("a.csv", "text,aspect,start,label\nGood soup,soup,4,a\n", r'line 2: the text from 4 to 8 is " sou"'),
        ("a.csv", "text,aspect,start,label\nGood soup,soup,five,a\n", "not a whole number"),
        ("a.csv", "text,aspect,label\nGood soup,soup,a\nGood soup,,b\n", "line 3: no aspect is given"),
        ("a.csv", "text,label\nSoup was cold,a1\nFine wine,b2\n", "no column of aspects.*--aspect"),
        ("a.raw", "nice $T$\nsoup\n1\nbad $T$\nfine $T$\nwine\n1\n", "line 4: expected three lines"),
        ("a.xml", "<sentences>\n<sentence></sentences>", "line 2: the XML is broken"),
        ("a.xml", '<?xml version="1.0"?><books/>', "no <sentence>"),
        ("a.xml", '<!DOCTYPE sentences [<!ENTITY e "soup">]><sentences/>', 'declares the XML entity "e"'),
    ],
)
def test_a_faulty_file_is_told_where_and_why(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    ("text", "aspect", "start"),
    [("The price of rice", "rice", 13), ("SOUP!", "soup", 0), ("Kind waiters", "waiter", 5), ("这电池好", "电池", 1)],
)
def test_an_aspect_is_found_as_a_word(text, aspect, start):
    assert Mention.of(text, aspect).start == start


def test_every_form_of_mention_means_the_same():
    record = {"text": TWICE, "aspect": "pizza", "start": 37}
    frames = pd.DataFrame([record]), pl.DataFrame([record]), pl.DataFrame([record]).to_arrow()
    for given in [[(TWICE, "pizza", 37)], [(TWICE, "pizza", 37, 42)], [record], *frames]:
        assert mentions_of(given) == [Mention(TWICE, 37, 42)]


def test_plain_texts_are_pointed_to_opinions():
    with pytest.raises(InputError, match=r"At index 0.*use opinions"):
        mentions_of(["Good soup."])


def test_a_window_is_the_sentence_and_its_neighbours():
    text = "We came. We sat! Mr. Li's soup cost 4.50 here. We paid. We left."
    assert window(text, "soup") == "Mr. Li's soup cost 4.50 here."
    assert window(text, "soup", 1) == "We sat! Mr. Li's soup cost 4.50 here. We paid."
    assert window("屏幕很好。电池不行！送货快。", "电池") == "电池不行！"


def test_a_long_sentence_is_cut_around_the_aspect_between_words():
    words = window("filler " * 5000 + "awful soup indeed" + " filler" * 5000, "soup").split()
    assert set(words) == {"filler", "awful", "soup", "indeed"}
    assert 30 < words.index("soup") < 40 and len(words) < 80


def test_a_model_reads_as_many_sentences_as_it_was_trained_on():
    assert usual_neighbours([Mention.of("Good soup. ", "soup")]) == 0
    assert usual_neighbours([Mention.of("We had soup. It was good.", "soup")]) == 1


def test_paths_follow_a_files_own_tree(read):
    header, parse = (
        "text,aspect,label,tokens,heads,deps",
        "The soup was very cold,1 2 -1 4 2,det nsubj root advmod acomp",
    )
    [context] = contexts_of(read("a.csv", f"{header}\nThe soup was very cold,soup,a,{parse}\n").mentions, "columns", 0)
    assert context.word_offsets.tolist() == [-1, 0, 1, 2, 3]
    assert context.routes.distances.tolist() == [1, 0, 1, 3, 2]
    assert context.path(3) == ["advmod<", "acomp<", "nsubj>"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (None, "needs the columns tokens, heads and deps"),
        ((["Good", "soup"], [1], ["amod", "root"]), "2 tokens, 1 heads"),
        ((["Good", "soup"], [2, 0], ["amod", "root"]), "with -1 for the root"),
        ((["Fine", "soup"], [1, -1], ["amod", "root"]), 'the token "Fine" is not in the text'),
    ],
)
def test_a_faulty_parse_is_refused(columns, message):
    with pytest.raises(InputError, match=message):
        contexts_of([Mention.of("Good soup", "soup", columns=columns)], "columns", 0)


def test_finding_takes_synonyms_plurals_and_the_longest_term():
    finder = Finder(wanted_aspects("service=staff|waiter,wine,wine list,电池"))
    found = finder.find(["Nothing here.", "Café WAITERS lost the wine list, the swine.", "这电池好"])
    assert [(review, name, mention.aspect) for review, name, mention in found] == [
        (1, "service", "WAITERS"),
        (1, "wine list", "wine list"),
        (2, "电池", "电池"),
    ]


def test_a_word_that_is_seldom_an_aspect_is_not_sought():
    pairs = [("Long time.", "time"), ("Good soup this time.", "soup"), ("Bad soups that time.", "soups")]
    assert usual_aspects(mentions_of(pairs)) == {"soup": ["soup", "soups"]}
