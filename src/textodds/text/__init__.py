"""The one tokeniser, and the form in which it takes text."""

from textodds.text.texts import Texts
from textodds.text.tokeniser import Tokens, Unit, tokenise

__all__ = ["Texts", "Tokens", "Unit", "tokenise"]
