"""Lexicons, word lists, rules, costs and the bundled example."""

import pyarrow as pa
import pytest

from textodds.errors import InputError
from textodds.readers import Source, read
from textodds.readers.costs import read_costs
from textodds.readers.lexicons import read_lexicon, read_word_list
from textodds.readers.rules import read_rules
from textodds.writers import write_table


@pytest.fixture
def save(tmp_path):
    def save(content, name="file.txt", encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return tmp_path / name

    return save


MPQA = """type=strongsubj len=1 len=1 word1=falter pos1=verb stemmed1=y priorpolarity=negative
type=weaksubj len=1 word1=impassive pos1=adj stemmed1=n polarity=negative priorpolarity=weakneg
type=strongsubj len=1 word1=brag pos1=verb stemmed1=y priorpolarity=both
type=weaksubj len=1 word1=think pos1=verb stemmed1=y priorpolarity=neutral
"""
INQUIRER = "Entry,Source,Positiv,Negativ,Weak,Othtags,Defined\nFINE#1,H4,Positiv,,,Modif,|\nFINE#2,H4,,Negativ,Weak,,\n"
LIWC = "%\n01\tposemo\n2\tnegemo\n%\nhapp*\t1\nkind of\t1\t2\nkind\t<of>2/1\nnot bad 1\n"


@pytest.mark.parametrize(
    ("name", "content", "lexicon"),
    [
        (
            "clues.tff",
            MPQA,
            {
                "negative": {"falter": 1, "impassive": 1, "brag": 1},
                "positive": {"brag": 1},
                "strong": {"falter": 1, "brag": 1},
                "weak": {"impassive": 1, "think": 1},
            },
        ),
        ("negative-words.txt", ";;;;\n; Note\n;\n\n2-faced\nnaïve\n", {"negative": {"2-faced": 1, "naïve": 1}}),
        ("v.txt", ";)\t0.9\t1.0\t[1, 0]\nno fun\t-3\nso\t0\n", {"positive": {";)": 0.9}, "negative": {"no fun": 3}}),
        ("scores.csv", "good,2\nno fun,-1.5\n", {"positive": {"good": 2}, "negative": {"no fun": 1.5}}),
        ("s.csv", "Word;Sentiment\ngood;2\nbad;-1,5\n", {"positive": {"good": 2}, "negative": {"bad": 1.5}}),
        ("正面情感词语（中文）.txt", "中文正面情感词语\t2\n\n爱 \n喜欢 \n", {"positive": {"爱": 1, "喜欢": 1}}),
        ("degree.txt", "中文程度级别词语\t\t1(个数)\n\n2. “很|very”\t1\n不过\n", {"degree 很|very": {"不过": 1}}),
        ("gi.csv", INQUIRER, {"positive": {"fine": 0.5}, "negative": {"fine": 0.5}, "weak": {"fine": 0.5}}),
        ("liwc.dic", LIWC, {"posemo": {"happ*": 1, "kind of": 1, "kind": 1, "not bad": 1}, "negemo": {"kind of": 1}}),
        ("posh-words.txt", "caviar\r\nsilver spoon\r\n", {"posh-words": {"caviar": 1, "silver spoon": 1}}),
    ],
)
def test_each_lexicon_format_is_read(save, name, content, lexicon):
    assert read_lexicon(save(content, name)) == lexicon


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "json", "jsonl", "parquet", "xlsx"])
def test_an_exported_lexicon_is_read_back(tmp_path, suffix):
    table = pa.table({"term": ["a, b", "-_-", "10"], "category": ["pos", "-1", "pos"], "strength": [1.125, 2, 0.5]})
    write_table(table.to_batches(), table.schema, tmp_path / f"learned.{suffix}")
    assert read_lexicon(tmp_path / f"learned.{suffix}") == {"pos": {"a, b": 1.125, "10": 0.5}, "-1": {"-_-": 2}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("; only a comment\n", "has no terms"),
        ("good\t1\nfine\t1\nbad\tlow\n", 'the score of "bad" is "low"'),
        ("good\tjoy\nbad\tanger\n", "no header"),
        ("%\n1\tjoy\n%\ngood\t2\n", "category 2, which is not listed"),
        ("term,category\ngood,\n", '"good" has no category'),
    ],
)
def test_a_faulty_lexicon_is_refused(save, content, cause):
    with pytest.raises(InputError, match=cause):
        read_lexicon(save(content))


@pytest.mark.parametrize(
    ("folder", "positive", "negative", "members"),
    [
        ("mpqa", 2321, 4170, ("abound", "impassive")),
        ("hu-liu", 2006, 4783, ("a+", "naïve")),
        ("general-inquirer", 1637, 2005, ("able", "abandon")),
        ("vader", 3337, 4171, (";)", "$:")),
        ("afinn", 1179, 2204, ("cool stuff", "does not work")),
        ("ntusd", 2647, 7741, ("一帆风顺", "一巴掌")),
        ("hownet", 4528, 4320, ("俶傥", "啰啰唆唆")),
    ],
)
def test_the_published_lexicons_are_read(corpora, folder, positive, negative, members):
    lexicon = read_lexicon(corpora / "lexicons" / folder)
    assert (len(lexicon["positive"]), len(lexicon["negative"])) == (positive, negative)
    assert members[0] in lexicon["positive"] and members[1] in lexicon["negative"]
    assert not any("licen" in category.lower() for category in lexicon)


def test_a_word_list_loses_comments_repeats_and_spaces(save):
    assert read_word_list(save("# Stop words\nthe \n\nof course\nthe\n#\n", encoding="utf-16")) == [
        "the",
        "of course",
        "#",
    ]


def test_rules_come_in_order_with_the_default_last(save):
    content = """default = "other"
        [[rule]]
        name = "refunds"
        label = "billing"
        words = ["refund"]
        phrases = ["money back"]
        [[rule]]
        patterns = '\\d{6}'
    """
    assert read_rules(save(content)) == [
        {"name": "refunds", "label": "billing", "phrases": ["refund", "money back"], "patterns": []},
        {"name": "2", "label": None, "phrases": [], "patterns": [r"\d{6}"]},
        {"name": "default", "label": "other", "phrases": [], "patterns": []},
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[[rule]]\nword = ['a']", 'rule 1 has the unknown key "word"'),
        ("[[rule]]\nwords = ['a']\ndefault = 'b'", "goes above the first"),
        ("[[rules]]\nwords = ['a']", 'unknown key "rules"'),
        ("[rule]\nwords = ['a']", "has no rules"),
        ("[[rule]]\nlabel = 'a'", "can match nothing"),
        ("[[rule]]\nwords = [1]", "words must be a list of texts"),
        ("[[rule]]\nwords = ['a']\nlabel = ['b']", "Give one label"),
        ("[[rule]]\nwords = [a]", "not valid TOML.*line 2"),
    ],
)
def test_faulty_rules_are_refused(save, content, cause):
    with pytest.raises(InputError, match=cause):
        read_rules(save(content))


@pytest.mark.parametrize(
    "content",
    [
        "true,predicted,cost\nham,spam,9\nspam,ham,0.5\n",
        "Our costs\n\nLoss;Answer;Actual label;Note\n9;spam;ham;lost mail\n0,5;ham;spam;\n",
        "true \\ predicted,ham,spam\nham,,9\nspam,0.5,\n",
        "predicted/true\tham\tspam\nham\t\t0.5\nspam\t9\n",
        "actual,ham,spam\nham,,9\nspam,0.5,\n",
        '[{"true": "ham", "predicted": "spam", "cost": 9}, {"true": "spam", "predicted": "ham", "cost": 0.5}]',
    ],
)
def test_costs_are_keyed_by_truth_then_answer(save, content):
    assert read_costs(save(content)) == {("ham", "spam"): 9, ("spam", "ham"): 0.5}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (",ham,spam\nham,0,9\nspam,1,0\n", "which labels are the true ones"),
        ("from,to,cost\nham,spam,9\n", "which labels are the true ones"),
        ("true,to,cost\n0,1,9\n", "which labels are the true ones"),
        ("true,predicted,cost\nham,spam,high\n", 'is "high", which is not a plain number'),
        ('true,predicted,cost\nham,spam,"1,000"\n', "not a plain number"),
        ("true,predicted,cost\nham,spam,9\nham,spam,8\n", "given twice"),
        ("true,predicted,cost\n", "has no costs"),
    ],
)
def test_unclear_costs_are_refused(save, content, cause):
    with pytest.raises(InputError, match=cause):
        read_costs(save(content))


def test_the_examples_are_found_by_name():
    assert len(read("example:tickets")) == 320
    assert sum(map(len, Source("example:new-tickets", labelled=False).batches())) == 6
