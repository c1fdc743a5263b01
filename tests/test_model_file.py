import errno
import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import textodds
from textodds import Classifier, InputError

SAVED = Path(__file__).with_name("saved_models")


@pytest.fixture
def path(tickets, tmp_path):
    Classifier(model="multinomial-nb").fit(*tickets).save(tmp_path / "m")
    return tmp_path / "m"


@pytest.mark.parametrize("saved", sorted(SAVED.glob("*/*.model")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_saved_models_keep_their_scores(saved):
    case = json.loads(saved.with_suffix(".json").read_text(encoding="utf-8"))
    found = textodds.load(saved).predict_proba(case["texts"], numbers=case["numbers"])
    assert found == approx(np.array(case["probabilities"]), abs=1e-5)


def test_every_change_of_a_byte_and_every_truncation_is_refused(path):
    whole, random = path.read_bytes(), np.random.default_rng(0)
    places = [*range(60), *random.integers(len(whole), size=200)]
    damaged = [whole[:at] + bytes([whole[at] ^ random.integers(1, 256)]) + whole[at + 1 :] for at in places]
    for data in [*damaged, *(whole[:end] for end in np.linspace(0, len(whole) - 1, 20, dtype=int)), whole + b"\n"]:
        path.write_bytes(data)
        with pytest.raises(InputError):
            textodds.load(path)


def test_a_newer_format_says_to_upgrade(path):
    whole = path.read_bytes()
    path.write_bytes(whole[:8] + b"\x63" + whole[9:])
    with pytest.raises(InputError, match="Upgrade textodds"):
        textodds.load(path)


@pytest.mark.parametrize(
    ("part", "array", "change"),
    [
        ("scorer", "weights", lambda array: array[:-1]),
        ("scorer", "bias", lambda array: array * np.nan),
        ("counts", "features", lambda array: array + 10**6),
        ("featuriser", "keys", lambda array: array.astype(np.int32)),
        ("held_out", "truth", lambda array: array - 9),
    ],
)
def test_arrays_that_do_not_fit_are_refused_despite_a_right_checksum(path, part, array, change):
    model = textodds.load(path).trained
    broken = replace(getattr(model, part), **{array: change(getattr(getattr(model, part), array))})
    replace(model, **{part: broken}).save(path)
    with pytest.raises(InputError, match="do not fit"):
        textodds.load(path)


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file_whole(path, monkeypatch, failure):
    def fail(_):
        raise failure

    before, model = path.read_bytes(), Classifier().fit(["a", "b"], [0, 1])
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        model.save(path)
    assert [*path.parent.iterdir()] == [path] and path.read_bytes() == before


KILLER = """
import os, signal, sys, time, textodds
model = textodds.load(sys.argv[1])
for kill in range(20):
    if not (child := os.fork()):
        while True:
            model.save(sys.argv[1])
    time.sleep(0.02 + kill / 997)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    textodds.load(sys.argv[1])
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs fork")
def test_twenty_kills_during_saves(path):
    subprocess.run([sys.executable, "-c", KILLER, path], check=True)
