"""Why a text gets its label, and what a model has learned."""

from textodds.explanation.features import Feature, learned_lexicon, top_features
from textodds.explanation.result import Case, Evidence, Explanation
from textodds.explanation.text import explain

__all__ = ["Case", "Evidence", "Explanation", "Feature", "explain", "learned_lexicon", "top_features"]
