"""The commands train, predict, info, update and merge."""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from pytest import approx

import textodds

INPUTS = Path(__file__).with_name("inputs")


@pytest.fixture
def run(command):
    command("train", "example:tickets", "-o", "m", "--model", "multinomial-nb")
    return command


def records(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_train_says_what_it_read_and_how_well_it_did(command):
    printed, noted = command("train", "example:tickets", "-o", "m")
    assert printed == ""
    assert all(part in noted for part in ('text from "text"', "Blend:", "Held-out accuracy", "gets 20.0%"))
    assert json.loads(command("info", "m", "--json").out)["rows"] == 320


def test_predict_gives_one_row_for_each_row_in_order(run):
    Path("in.csv").write_text('id,text\n007,"refund\nmy card"\n-1,\n=1+1,app crashes\n')
    rows = records(run("predict", "m", "in.csv", "--keep", "id").out)
    assert [row["id"] for row in rows] == ["007", "-1", "'=1+1"]
    assert [rows[0]["label"], rows[2]["label"]] == ["billing", "bug"]
    expected = textodds.load("m").predict_proba(["refund\nmy card", "", "app crashes"]).max(axis=1)
    assert [float(row["probability"]) for row in rows] == approx(expected, abs=1e-6)
    Path("lines.txt").write_text("refund\n\n\ncrashes, again\n")
    assert len(records(run("predict", "m", "lines.txt").out)) == 4


def test_predict_with_every_kind_of_decision(run):
    Path("costs.csv").write_text("true,predicted,cost\nbug,praise,9\n")
    asked = ("--top", 2, "--costs", "costs.csv", "--precision", 0.9, "--interval", 0.9)
    assert "Coverage" in run("predict", "m", "example:new-tickets", *asked, "-o", "out.parquet").err
    first = pq.read_table("out.parquet").to_pylist()[0]
    assert first["label"] == first["label_1"] == "billing" and first["reason"] == "model"
    assert first["low"] < first["probability"] < first["high"]
    assert first["expected_cost"] == approx(1 - first["probability"], abs=1e-5)


def test_multilabel_from_file_to_file(command):
    command("train", INPUTS / "tags.csv", "-o", "m")
    command("predict", "m", INPUTS / "tags.csv", "-o", "out.jsonl")
    found = [json.loads(line)["label"] for line in Path("out.jsonl").read_text().splitlines()]
    truth = textodds.read(INPUTS / "tags.csv").labels
    assert sum(given == sorted(tags) for given, tags in zip(found, truth, strict=True)) >= 36


def test_update_forget_and_merge(run):
    Path("more.csv").write_text("text,label\nI want to unsubscribe,cancel\nunsubscribe me,cancel\nit crashes,bug\n")
    assert "New labels: cancel" in run("update", "m", "more.csv").err
    run("update", "m", "more.csv", "--forget")
    assert "cancel" not in textodds.load("m").classes_
    before = Path("m").read_bytes()
    run("update", "m", "more.csv", "--forget", status=1)
    assert Path("m").read_bytes() == before
    run("train", "more.csv", "-o", "other", "--model", "multinomial-nb")
    assert "323 rows, 6 labels" in run("merge", "m", "other", "-o", "both").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("train", "missing.csv", "-o", "x"), "missing.csv"),
        (("train", "example:tickets", "-o", "x", "--text", "body"), "body"),
        (("train", INPUTS / "bad-single-class.csv", "-o", "x"), "two classes"),
        (("train", "example:tickets", "-o", "no/such/x"), "no folder"),
        (("train", "example:tickets", "-o", "x", "--memory", "lots"), "such as 500kB"),
        (("train", "example:tickets", "-o", "x", "--label", "text", "--text", "label"), "ids or texts|id or"),
        (("predict", INPUTS / "reviews.csv", "example:tickets"), "not a textodds model"),
        (("predict", "m", "example:tickets", "-o", "m"), "also an input"),
        (("update", "missing", "example:tickets"), "missing"),
    ],
)
def test_a_mistake_is_one_message(run, arguments, message):
    last = run(*arguments, status=1).err.splitlines()[-1]
    assert last.startswith("Error: ") and any(part in last for part in message.split("|"))
    assert not Path("x").exists()


def test_a_closed_pipe_is_quiet(run):
    Path("many.txt").write_text("refund\n" * 200_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "textodds", "predict", "m", "many.txt"], **pipes) as process:
        assert process.stdout.readline().startswith(b"label,")
        process.stdout.close()
        assert [line for line in process.stderr if b"Compiling" not in line] == []


def test_help_imports_nothing_heavy():
    script = "import sys, textodds.cli; print({'numpy', 'numba', 'pyarrow'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_it_works_where_numba_can_keep_no_cache(run, tmp_path):
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "HOME": os.devnull, "TMPDIR": str(tmp_path)}
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | nowhere
    arguments = [sys.executable, "-m", "textodds", "predict", "m", "example:new-tickets"]
    assert b"billing" in subprocess.check_output(arguments, env=environment)
