"""How good a model is, which model is better, and what is wrong with the data."""

from textodds.evaluation.metrics import evaluate
from textodds.evaluation.result import ClassFigures, Evaluation

__all__ = ["ClassFigures", "Evaluation", "evaluate"]
