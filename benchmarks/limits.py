"""Awkward inputs and start-up, through the command: python -m benchmarks.limits DATA"""

import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from os import environ
from pathlib import Path

import numpy as np

from benchmarks import corpora
from benchmarks.scale import measure
from benchmarks.timing import duration, timed
from textodds import Classifier


def write(path: str, texts: list[str], labels: list[str]) -> str:
    lines = (f"__label__{label} {' '.join(text.split())}\n" for text, label in zip(texts, labels, strict=True))
    Path(path).write_text("".join(lines), encoding="utf-8")
    return path


def main(data: Path) -> None:
    texts, labels, more, _ = corpora.load(data / "imdb")
    words, random = " ".join(texts[:3000]).split(), np.random.default_rng(0)
    many = [
        " ".join([f"topic{n // 5}", *(words[at] for at in random.integers(len(words), size=20))]) for n in range(50_000)
    ]
    cases = {
        "a 50 MB document": ([" ".join(texts + more)[:50_000_000], *texts[:200]], labels[:201]),
        "a 1 MB token": (["x" * 10**6, *texts[:200]], labels[:201]),
        "10,000 labels of five rows": (many, [str(n // 5) for n in range(50_000)]),
    }
    for name, rows in cases.items():
        measure(f"train on {name}", "train", write("rows.txt", *rows), "-o", "model")
        measure(f"predict {name}", "predict", "model", "rows.txt")
    measure("train nbsvm on IMDB", "train", data / "imdb", "-o", "model", "--model", "nbsvm", "--threads", 1)

    def seconds(*arguments: str, patience: float = 3, **options) -> float:
        return timed(
            partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True, **options), patience
        )[0]

    train = ("-m", "textodds", "train", "example:tickets", "-o", "model")
    print("first-ever train:", duration(seconds(*train, patience=0, env=environ | {"NUMBA_CACHE_DIR": "empty"})))
    print("--help:", duration(seconds("-m", "textodds", "--help")))
    ours = seconds("-m", "textodds", "predict", "model", "-", input=b"refund me\n")
    theirs = seconds("-c", "import pandas, sklearn.svm, sklearn.feature_extraction.text")
    print(f"predict one line: {duration(ours)}, which is {ours / theirs:.2f} of importing scikit-learn and pandas")

    for name in ("auto", "nbsvm"):
        small, large = (timed(partial(Classifier(model=name).fit, texts[:n], labels[:n]))[0] for n in (2500, 25_000))
        print(f"{name} takes {large / small:.1f} times as long on ten times the rows")


if __name__ == "__main__":
    folder = corpora.data_folder().resolve()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        main(folder)
