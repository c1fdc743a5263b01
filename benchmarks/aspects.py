"""Accuracy and training time of the aspect models, with their default settings.

    python -m benchmarks.aspects DATA --sets rest14 lap14 --models linear path path:none --seeds 0 1 2

DATA holds absa/SET/{train,test}.parquet. A model may name its parser after a colon. Each run is added to --results
as it ends, and is not run again, so a long table can be filled in several sittings.
"""

import argparse
import json
import time
from collections import defaultdict
from itertools import product
from pathlib import Path
from statistics import mean
from typing import Any

import textodds


def measure(
    folder: Path, model: str, encoder: str | None, seed: int, epochs: int | None, threads: int | None
) -> dict[str, Any]:
    family, _, parser = model.partition(":")
    neural = {} if family == "linear" else {"encoder": encoder, "seed": seed, "epochs": epochs}
    classifier = textodds.AspectClassifier(family, parser or None, threads=threads, **neural)
    began, cpu_began = time.perf_counter(), time.process_time()
    trained = classifier.fit(textodds.read_aspects(folder / "train.parquet")).trained
    seconds, cpu_seconds = time.perf_counter() - began, time.process_time() - cpu_began
    test = classifier.evaluate(textodds.read_aspects(folder / "test.parquet"))
    return {
        "accuracy": 100 * test.accuracy,
        "macro_f1": 100 * test.macro_f1,
        "ece": 100 * test.ece,
        "held_out": 100 * trained.held_out.quality(trained.calibration)[0],
        "seconds": seconds,
        "cpu_seconds": cpu_seconds,
        "threads": threads,
        "settings": trained.settings,
    }


def print_table(runs: list[dict[str, Any]]) -> None:
    groups = defaultdict(list)
    for run in runs:
        groups[run["set"], run["model"], run["settings"].get("encoder", "").rpartition("/")[2]].append(run)
    figures = ("accuracy", "macro_f1", "ece", "held_out", "seconds", "cpu_seconds")
    print("| set | model | encoder | each run |", " | ".join(figures), "|\n" + "| --- " * (4 + len(figures)) + "|")
    for key, group in sorted(groups.items()):
        each = ", ".join(f"{run['accuracy']:.1f}" for run in group)
        print("|", " | ".join([*key, each, *(f"{mean(run[name] for run in group):.1f}" for name in figures)]), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="*", default=["rest14", "lap14", "twitter", "zh-phone"])
    parser.add_argument(
        "--models", nargs="+", default=["linear", "linear:none", "attention", "graph", "path", "path:none"]
    )
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--encoder")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--results", type=Path, default=Path("aspects.jsonl"))
    given = parser.parse_args()

    given.results.touch()
    runs = [json.loads(line) for line in given.results.read_text().splitlines()]
    for name, model, seed in product(given.sets, given.models, given.seeds):
        key = {"set": name, "model": model}
        if not model.startswith("linear"):
            key |= {"seed": seed, "encoder": given.encoder, "epochs": given.epochs}
        if not any(key.items() <= run.items() for run in runs):
            runs.append(
                key | measure(given.data / "absa" / name, model, given.encoder, seed, given.epochs, given.threads)
            )
            with given.results.open("a") as file:
                print(json.dumps(runs[-1]), file=file)
    print_table(runs)


if __name__ == "__main__":
    main()
