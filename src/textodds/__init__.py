"""Fast, calibrated, explainable text classification.

    data = textodds.read("reviews.csv")
    model = textodds.Classifier().fit(data.texts, data.labels)
    model.predict(["Works as promised."])

Names are imported on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from textodds.errors import ConvergenceWarning, InputError

if TYPE_CHECKING:
    from textodds.aspect.estimator import AspectClassifier
    from textodds.aspect.reading import read_aspects
    from textodds.classifier.estimator import Classifier, editing, load, merge
    from textodds.evaluation import evaluate
    from textodds.evaluation.auditing import audit
    from textodds.evaluation.comparison import compare
    from textodds.readers import read
    from textodds.report import html_report

_HOMES = {
    "AspectClassifier": "aspect.estimator",
    "read_aspects": "aspect.reading",
    "Classifier": "classifier.estimator",
    "audit": "evaluation.auditing",
    "compare": "evaluation.comparison",
    "editing": "classifier.estimator",
    "evaluate": "evaluation",
    "html_report": "report",
    "load": "classifier.estimator",
    "merge": "classifier.estimator",
    "read": "readers",
}
__all__ = [
    "AspectClassifier",
    "Classifier",
    "ConvergenceWarning",
    "InputError",
    "audit",
    "compare",
    "editing",
    "evaluate",
    "html_report",
    "load",
    "merge",
    "read",
    "read_aspects",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("textodds")
    if name not in _HOMES:
        raise AttributeError(f"module 'textodds' has no attribute {name!r}")
    return getattr(import_module(f"textodds.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
