"""The training options, which have the same names in Python and on the command line."""

# `_like` returns a `field`, which the linter cannot see.
# ruff: noqa: RUF009

from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from textodds.errors import InputError
from textodds.options import Options, given_options

DEFAULT_MODEL = "path"
_NEURAL = ("encoder", "epochs", "seed", "calibrate")
# The options that each model takes.
MODELS = {
    "linear": ("parser", "lexicon"),
    "attention": _NEURAL,
    "graph": ("parser", *_NEURAL),
    "path": ("parser", *_NEURAL),
}


def _like(name: str, description: str, **changes: Any) -> Any:
    """An option that is typed and checked as `Classifier`'s of this name is."""
    about = Options.__dataclass_fields__[name].metadata
    return field(default=None, metadata={**about, "group": "Model", "help": description, **changes})


def _model(value: Any) -> str:
    if value not in list(MODELS):
        raise ValueError(f"one of {', '.join(MODELS)}")
    return value


def _seed(value: Any) -> int:
    if not (isinstance(value, Integral) and 0 <= int(value) < 2**32):
        raise ValueError("a whole number from 0 to 4294967295")
    return int(value)


@dataclass(eq=False, repr=False)
class AspectOptions:
    """None means the model's own default. An option that the model does not take is an error, never ignored."""

    model: str | None = _like("model", f"{', '.join(MODELS)}. The default is {DEFAULT_MODEL}.", check=_model)
    parser: str | None = _like(
        "model",
        "auto; a spaCy pipeline; columns, for the data's own tokens, heads and deps; or none, for word distance.",
        check=str,
    )
    encoder: Any = _like("encoder", "The encoder to fine-tune: its name on Hugging Face, or a folder.")
    lexicon: Any = _like("lexicon", "For linear: a lexicon file or folder. May be repeated.")
    epochs: int | None = _like("epochs", "A neural model's passes over the rows. The default goes by their number.")
    seed: int | None = _like("epochs", "For a neural model's random choices. The default is 0.", check=_seed)
    calibrate: bool | None = _like("calibrate", "Hold rows back from a neural model to calibrate it. On by default.")
    threads: int | None = _like("threads", "How many cores to use. The default is all.")

    def settings(self) -> dict[str, Any]:
        """The model's name and the options that were given, checked."""
        given = given_options(self)
        given.pop("threads", None)
        model = given.pop("model", DEFAULT_MODEL)
        for name in given.keys() - MODELS[model]:
            takers = ", ".join(other for other, taken in MODELS.items() if name in taken)
            raise InputError(f"The model {model} has no option {name}. Leave it out, or choose one of: {takers}.")
        return {"model": model} | given
