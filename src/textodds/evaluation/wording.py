"""The headline figures in plain words, for the terminal and the page alike."""

from typing import NamedTuple

from textodds.evaluation.result import Evaluation


class Line(NamedTuple):
    name: str
    value: str
    interval: str
    remark: str


def headline(evaluation: Evaluation) -> list[Line]:
    def line(figure: str, name: str, remark: str, form: str = ".1%") -> Line:
        value, (low, high) = getattr(evaluation, figure), evaluation.intervals.get(figure, (0, 0))
        # With no errors to resample, the bootstrap has nothing to say.
        interval = f"{100 * low:.1f} to {high:.1%}" if low < high else ""
        return Line(name, "n/a" if value is None else format(value, form), interval, remark)

    commonest = evaluation.baseline_label
    if evaluation.multilabel:
        always = f'"{", ".join(map(str, commonest)):.60}"' if commonest else "no label"
        lines = [
            line("micro_f1", "Micro-F1", "over all labels of all rows"),
            line("accuracy", "Exact match", "rows with every label right"),
            line("baseline_accuracy", "Baseline", f"exact match by always giving {always}"),
            line("samples_f1", "Row F1", "the mean of the rows' F1"),
            line("hamming_loss", "Hamming loss", "wrong yes-or-no calls", ".2%"),
        ]
    else:
        lines = [
            line("accuracy", "Accuracy", "rows with the right label"),
            line("baseline_accuracy", "Baseline", f'always answering "{commonest!s:.60}"'),
        ]
    lines += [
        line("macro_f1", "Macro-F1", "the mean of the labels' F1"),
        line("harmonic_macro_f1", "Harmonic macro-F1", "of macro precision and recall"),
        line("macro_auc", "Macro AUC", "0.5 is chance, 1 is perfect", ".3f"),
        line("log_loss", "Log loss", "lower is better", ".3f"),
        line("ece", "Calibration error", "stated odds against real ones"),
    ]
    return lines + [line("mean_cost", "Mean cost", "of an answer", ",.4g")] * (evaluation.mean_cost is not None)
