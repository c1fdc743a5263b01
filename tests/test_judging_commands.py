"""The commands evaluate, explain, compare and audit."""

import csv
import io
import json
import re
from pathlib import Path

import pytest
from pytest import approx

import textodds


@pytest.fixture
def run(command):
    """Runs a command in a folder that has train.csv, test.csv and a model m, and gives its output and its notes."""
    data = textodds.read("example:tickets")
    rows = list(zip(data.texts, data.labels, strict=True))
    write("train.csv", rows[:240])
    write("test.csv", rows[237:])
    textodds.Classifier(model="svm").fit(data.texts[:240], data.labels[:240]).save("m")
    return command


def write(path, rows, header=("text", "label")):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])


def records(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_evaluate_gives_what_the_function_gives(run):
    model, test = textodds.load("m"), textodds.read("test.csv")
    expected = textodds.evaluate(
        test.labels, model.predict(test.texts), model.predict_proba(test.texts), model.classes_
    )
    expected.seen_in_training = 3
    printed, noted = run("evaluate", "m", "test.csv", "--json", "--html", "page.html")
    assert json.loads(printed) == expected.to_dict()
    assert "3 of the 83 test texts" in noted
    assert "test.csv, line " in Path("page.html").read_text(encoding="utf-8")

    piped = {
        (row["measure"], row["label"], row["predicted"]): row for row in records(run("evaluate", "m", "test.csv").out)
    }
    assert float(piped["accuracy", "", ""]["value"]) == approx(expected.accuracy)
    assert float(piped["confusion", "bug", "bug"]["value"]) == expected.per_class["bug"].correct
    shown = run("evaluate", "m", "test.csv", terminal=True).out
    assert f"{expected.accuracy:.1%}" in shown and "true \\ predicted" in shown


def test_evaluate_judges_the_answers_that_predict_gives_under_costs(run):
    write("costs.csv", [("bug", other, 30) for other in ("account", "billing")], ("true", "predicted", "cost"))
    answers = [row["label"] for row in records(run("predict", "m", "test.csv", "--costs", "costs.csv").out)]
    pairs = zip(textodds.read("test.csv").labels, answers, strict=True)
    paid = [30 if pair in [("bug", "account"), ("bug", "billing")] else pair[0] != pair[1] for pair in pairs]
    found = json.loads(run("evaluate", "m", "test.csv", "--costs", "costs.csv", "--json").out)
    assert found["mean_cost"] == approx(sum(paid) / len(paid))


def test_evaluate_spans_batches_and_matches_numbered_labels(run):
    textodds.Classifier(model="multinomial-nb", unknown_label="unsure").fit(["aa", "bb"] * 2, [1, 2] * 2).save("m")
    write("big.csv", [("aa " * 60, 1), ("bb " * 60, 2), ("aa " * 60, 2), ("zz", 1), ("aa", 3)] * 12_000)
    found = json.loads(run("evaluate", "m", "big.csv", "--json").out)
    assert (found["rows"], found["accuracy"], found["seen_in_training"]) == (60_000, 0.4, 12_000)
    assert {"true": 1, "predicted": "unsure", "count": 12_000} in found["confusion"]


def test_multi_label_files(run):
    write("tags.csv", [("aa x", "a"), ("bb x", "b"), ("aa bb", "a|b"), ("cc x", "")] * 9)
    run("train", "tags.csv", "-o", "m", "--model", "multinomial-nb")
    write("test.csv", [("aa y", "a"), ("bb y", "a"), ("cc y", "")])
    found = json.loads(run("evaluate", "m", "test.csv", "--json").out)
    assert (found["multilabel"], found["micro_f1"], found["accuracy"]) == (True, 0.5, approx(2 / 3))
    assert "Exact match" in run("evaluate", "m", "test.csv", terminal=True).out
    assert {row["label"] for row in records(run("explain", "m", "aa bb").out)} == {"a", "b"}


def test_explain_a_text(run):
    expected = textodds.load("m").explain("refund the invoice")
    printed, noted = run("explain", "m", "refund the invoice", "--html", "page.html")
    assert sum(float(row["weight"]) for row in records(printed)) == approx(expected.score)
    assert expected.verdict in noted
    assert "<mark" in Path("page.html").read_text(encoding="utf-8")
    assert json.loads(run("explain", "m", "refund", "--label", "bug", "--json").out)["label"] == "bug"


def test_a_terminal_gets_colour_and_no_commands_from_the_text(run, monkeypatch):
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.delenv("NO_COLOR", raising=False)
    shown = run("explain", "m", "refund \x1b]0;title\x07 [bold]x", terminal=True).out
    assert "mrefund\x1b[0m" in shown and " rather than " in shown
    assert "\x1b]" not in shown and "\x07" not in shown and "[bold]x" in re.sub("\x1b[^m]*m", "", shown)


def test_explain_a_model_and_export_its_lexicon(run):
    assert ("billing", "invoice") in {(row["label"], row["feature"]) for row in records(run("explain", "m").out)}
    assert "parcel" in run("explain", "m", "--label", "delivery", terminal=True).out
    run("explain", "m", "--lexicon", "words.csv", "--top", "30")
    entries = records(Path("words.csv").read_text(encoding="utf-8-sig"))
    assert ([*entries[0]], len(entries)) == (["term", "category", "strength"], 150)
    run("train", "train.csv", "-o", "n", "--model", "svm", "--lexicon", "words.csv")
    assert "billing words" in {hit.name for hit in textodds.load("n").explain("an invoice").fired}


def test_compare_gives_each_model_the_options_that_it_takes(run):
    arguments = "compare", "train.csv", "--models", "svm, binary-nb", "--alpha", "0.2", "--folds", "3"
    models = {"svm": "svm", "binary-nb": textodds.Classifier(model="binary-nb", alpha=0.2)}
    expected = textodds.compare(textodds.read("train.csv"), models=models, folds=3)
    found = {row["model"]: float(row["accuracy"]) for row in records(run(*arguments).out)}
    assert found == approx({each.name: each.evaluation.accuracy for each in expected.models})
    assert "best" in run(*arguments, terminal=True).out


def test_audit_names_the_source_line_and_changes_nothing(run):
    with Path("train.csv").open("a", newline="") as file:
        file.write('"Please refund the payment\non this invoice",praise\r\n=1+1,bug\r\n=1+1,other\r\n')
    before = Path("train.csv").read_bytes()
    run("audit", "train.csv", "-o", "found.jsonl", "--model", "svm")
    found = [json.loads(line) for line in Path("found.jsonl").read_text().splitlines()]
    assert (found[0]["source"], found[0]["suggested"]) == ("train.csv, line 242", "billing")
    assert [(row["finding"], row["source"][-3:]) for row in found[-3:]] == [
        ("conflicting duplicate", "244"),
        ("conflicting duplicate", "245"),
        ("thin label", "245"),
    ]
    assert "too thin" in run("audit", "train.csv", "--model", "svm", terminal=True).out
    assert Path("train.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate m test.csv --html test.csv", "another name with --html"),
        ("evaluate m other.csv", "None of the test labels"),
        ("explain m --lexicon m", "also an input"),
        ("explain m text --lexicon words.csv", "Give it alone"),
        ("explain m text --number stars", "stars=4"),
        ("explain m --label nothing", "not a label"),
        ("compare train.csv --models svm,forest", "not 'forest'"),
        ("compare train.csv --models svm --alpha 2", "no option alpha"),
        ("audit train.csv -o train.csv", "also an input"),
    ],
)
def test_mistakes_get_one_message(run, arguments, message):
    write("other.csv", [("some words here", "x"), ("other words there", "y")] * 3)
    printed, noted = run(*arguments.split(), status=1)
    assert message in noted and not printed
