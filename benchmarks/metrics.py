"""Metrics for a million predictions, against scikit-learn's classification_report.

    python -m benchmarks.metrics

`report` reads the figures that classification_report has. `to_dict` adds the bootstrap intervals and confusion cells.
"""

import time
from functools import partial

import numpy as np
from sklearn.metrics import classification_report

import textodds

ROWS = 1_000_000


def fastest(work, runs):
    """The least CPU time of some runs, and the last run's result."""
    times = []
    for _ in range(runs):
        began = time.process_time()
        result = work()
        times.append(time.process_time() - began)
    return min(times), result


def report(true, predicted):
    found = textodds.evaluate(true, predicted)
    return found.per_class, found.macro_f1


def everything(true, predicted):
    return textodds.evaluate(true, predicted).to_dict()


def main():
    random = np.random.default_rng(0)
    print("| Classes | Labels | scikit-learn | report | Ratio | to_dict | Ratio |\n" + "| --- " * 7 + "|")
    for classes in (2, 20, 77):
        true = random.integers(classes, size=ROWS)
        predicted = np.where(random.random(ROWS) < 0.85, true, random.integers(classes, size=ROWS))
        names = np.array([f"label {number}" for number in range(classes)])
        forms = {
            "integer array": (true, predicted),
            "integer list": (true.tolist(), predicted.tolist()),
            "string array": (names[true], names[predicted]),
            "string list": (names[true].tolist(), names[predicted].tolist()),
        }
        for form, pair in forms.items():
            theirs, expected = fastest(partial(classification_report, *pair, output_dict=True), 2)
            ours, (_, macro_f1) = fastest(partial(report, *pair), 3)
            whole, _ = fastest(partial(everything, *pair), 2)
            assert abs(macro_f1 - expected["macro avg"]["f1-score"]) < 1e-12
            times = f"{theirs:.2f} s | {ours:.3f} s | {theirs / ours:.0f}x | {whole:.3f} s | {theirs / whole:.1f}x"
            print(f"| {classes} | {form} | {times} |", flush=True)


if __name__ == "__main__":
    main()
