"""Filling in the templates, which escape all that they are given."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from textodds.classifier.estimator import Classifier
from textodds.classifier.model import Model
from textodds.evaluation import Evaluation
from textodds.evaluation.assessment import Mistake, Worst, assess
from textodds.evaluation.wording import headline
from textodds.explanation import Explanation, Feature, explain, top_features
from textodds.explanation.markup import explanation_markup, highlighted
from textodds.explanation.result import percent
from textodds.report import charts
from textodds.report.heat_map import HeatMap

_MOST_LABELS_LISTED = 200
_LONGEST_EXCERPT = 420
_CARDS = ("Accuracy", "Micro-F1", "Exact match", "Baseline", "Macro-F1", "Macro AUC", "Calibration error", "Mean cost")

_TEMPLATES = Environment(
    loader=PackageLoader("textodds.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "percent": lambda share: "n/a" if share is None else percent(share),
    "decimal": lambda figure: "n/a" if figure is None else f"{figure:.3f}",
    "whole": "{:,}".format,
}


def html_report(
    model: Classifier,
    texts: Any,
    labels: Any = None,
    *,
    numbers: Any = None,
    costs: Mapping[Any, Any] | None = None,
    title: str = "Model evaluation",
) -> str:
    """The page that `textodds evaluate --html` writes. What `textodds.read` gives may stand for texts and labels."""
    if hasattr(texts, "labels") and labels is None:
        texts, labels, numbers = texts.texts, texts.labels, texts.numbers
    rows, worst = SimpleNamespace(texts=texts, labels=labels, numbers=numbers, origins=list), Worst()
    evaluation = assess(model.trained, [rows], costs, model.threads, worst)
    return evaluation_page(model.trained, evaluation, worst.mistakes, title)


def evaluation_page(model: Model, evaluation: Evaluation, mistakes: list[Mistake], title: str) -> str:
    listed = sorted(evaluation.per_class.values(), key=lambda each: -each.support)[:_MOST_LABELS_LISTED]
    lines, selective = headline(evaluation), evaluation.selective_ranking()
    return _TEMPLATES.get_template("evaluation.html").render(
        title=title,
        model=model,
        evaluation=evaluation,
        cards=[line for line in lines if line.name in _CARDS],
        other_figures=[line for line in lines if line.name not in _CARDS],
        coverage=charts.useful_coverage(selective),
        heat_map=HeatMap.of(evaluation),
        plots=[charts.precision_recall(evaluation), charts.reliability(evaluation), charts.coverage(selective)],
        classes=sorted(listed, key=lambda each: each.f1 or 0),
        features=top_features(model, 10 if len(listed) <= 12 else 6),
        mistakes=[(mistake, _why(model, mistake)) for mistake in mistakes],
    )


def explanation_page(explanations: list[Explanation], title: str) -> str:
    return _TEMPLATES.get_template("explanation.html").render(title=title, parts=map(explanation_markup, explanations))


def features_page(features: dict[Any, list[Feature]], title: str) -> str:
    return _TEMPLATES.get_template("features.html").render(title=title, features=features)


def _why(model: Model, mistake: Mistake) -> Any:
    """The text, in blue where it points to the truth and in orange where it points to the mistake."""
    if not mistake.text:
        return ", ".join(f"{name} = {value:g}" for name, value in mistake.numbers.items())
    if not model.labels.multilabel:
        case = explain(model, mistake.text, mistake.missed, mistake.extra, mistake.numbers).runner_up
        assert case
        return highlighted(case, mistake.text, _LONGEST_EXCERPT)
    label = mistake.missed if mistake.extra is None else mistake.extra
    case = explain(model, mistake.text, label, None, mistake.numbers)
    return highlighted(case, mistake.text, _LONGEST_EXCERPT, inverted=mistake.extra is not None)
