"""The training options, which have the same names in Python and on the command line, and each model's defaults."""

import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any

from textodds.errors import InputError

BUILT_IN_LEXICON = "built-in"

_COMMON = {"class_weight": None, "calibrate": True, "rules": None, "rules_as": "features", "unknown_label": None}
_TEXT = _COMMON | {
    "ngrams": 2,
    "chars": None,
    "tokens": "word",
    "min_df": 1,
    "max_df": 1.0,
    "max_features": None,
    "stop_words": None,
    "negation": False,
    "negators": None,
    "lexicon": None,
    "mail": False,
    "max_size": None,
}
_BAYES = _TEXT | {"ngrams": 1, "alpha": 1.0, "prior": "empirical", "estimate": "mean"}
_LINEAR = _TEXT | {"weighting": "tfidf", "encoder": None, "C": 1.0, "tolerance": 0.1, "max_passes": 1000}
_LOGISTIC = _LINEAR | {"C": 10.0, "penalty": "l2"}

# The options that each model takes, with their defaults. None leaves the choice to the model.
MODELS: dict[str, dict[str, Any]] = {
    "auto": _TEXT | {"ngrams": None, "negation": None, "encoder": None},
    "multinomial-nb": _BAYES | {"weighting": "counts"},
    "binary-nb": _BAYES,
    "bernoulli-nb": _BAYES,
    "complement-nb": _BAYES | {"weighting": "counts", "prior": "uniform"},
    "gaussian-nb": _COMMON | {"rules_as": "overrides", "prior": "empirical", "encoder": None},
    "svm": _LINEAR,
    "logistic": _LOGISTIC,
    "nbsvm": _LINEAR | {"weighting": "binary", "alpha": 1.0, "beta": 0.25, "C": 0.1, "tolerance": 0.5},
    "nb-logistic": _LOGISTIC | {"min_df": 3, "max_df": 0.9, "C": 4.0, "alpha": 1.0},
    "bayesian-logistic": _TEXT | {"weighting": "tfidf", "min_df": 2, "encoder": None, "C": 10.0, "draws": 32},
    "rules": {"rules": None, "unknown_label": "undetermined"},
    "mlp": _TEXT | {"weighting": "tfidf", "max_features": 50_000, "epochs": None},
    "transformer": _COMMON
    | {"rules_as": "overrides", "encoder": "sentence-transformers/all-MiniLM-L6-v2", "epochs": None},
}
PRESETS: dict[str, dict[str, Any]] = {
    "sentiment": {"lexicon": [BUILT_IN_LEXICON]},
    "spam": {"model": "svm", "ngrams": 1, "chars": (4, 4), "C": 4.0, "tolerance": 0.01, "mail": True},
    "language": {
        "model": "multinomial-nb",
        "chars": (3, 3),
        "weighting": "damped",
        "tokens": "letter",
        "alpha": 0.005,
        "prior": "uniform",
        "unknown_label": "undetermined",
    },
}


def _choice(*choices: str) -> Callable[[Any], str]:
    def check(value: Any) -> str:
        if value not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return value

    return check


def _number(kind: type, lowest: float, highest: float = math.inf, above: bool = False) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        try:
            number = kind(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not (lowest <= number <= highest and number < math.inf and number == float(value)) or (
            above and number == lowest
        ):
            bounds = f"{'above' if above else 'of at least'} {lowest:g}" + f" and at most {highest:g}" * (
                highest < math.inf
            )
            raise ValueError(f"a {'whole ' * (kind is int)}number {bounds}")
        return number

    return check


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) or (isinstance(value, str) and value.isdecimal())


def _flag(value: Any) -> bool:
    if value not in (True, False):
        raise ValueError("True or False")
    return bool(value)


def _rows_or_share(value: Any) -> float:
    try:
        return _number(int, 1)(value) if _is_whole(value) else _number(float, 0, 1)(value)
    except ValueError:
        raise ValueError("a whole number of rows, or a share from 0.0 to 1.0") from None


def _sizes(value: Any) -> tuple[int, int]:
    try:
        parts = [
            _number(int, 0, 8)(part) for part in (value if isinstance(value, tuple | list) else str(value).split("-"))
        ]
    except ValueError:
        parts = []
    if len(parts) == 1:
        return min(parts[0], 1), parts[0]
    if len(parts) != 2 or not (1 <= parts[0] <= parts[1] or parts == [0, 0]):
        raise ValueError("a longest size of at most 8, or a range such as 2-5")
    return parts[0], parts[1]


def _by_label(*names: str) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if isinstance(value, str) and value in names:
            return value
        try:
            pairs = (part.rsplit("=", 1) for part in value.split(",")) if isinstance(value, str) else value.items()
            return {label: _number(float, 0, 1e9, above=True)(number) for label, number in pairs}
        except (ValueError, AttributeError):
            raise ValueError(f"{', '.join(names)}, or a positive number for each label, as in spam=1,ham=9") from None

    return check


def byte_size(value: Any) -> int:
    found = re.fullmatch(r"(\d+\.?\d*)\s*(?:([kmgt])(i?))?b?", str(value).strip().lower())
    size = found and float(found[1]) * (1024 if found[3] else 1000) ** " kmgt".index(found[2] or " ")
    if not size or size < 1000:
        raise ValueError("a size with its unit, such as 500kB, 20MB or 1.5GB")
    return int(size)


def _path(value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise ValueError("a name or a path")
    return os.fspath(value)


def _words(value: Any) -> str | list[str]:
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if not isinstance(value, Sequence | set | frozenset) or not all(isinstance(word, str) for word in value):
        raise ValueError("a list of words, or the path of a file with one a line")
    return sorted(value)


def _stop_words(value: Any) -> int | str | list[str]:
    return _number(int, 0)(value) if _is_whole(value) else _words(value)


def _lexicons(value: Any) -> list[Any]:
    return [
        part if isinstance(part, Mapping) else _path(part)
        for part in (value if isinstance(value, list | tuple) else [value])
    ]


def _option(check: Callable[[Any], Any], typed_as: Any, group: str, description: str) -> Any:
    return field(default=None, metadata={"check": check, "type": typed_as, "group": group, "help": description})


_POSITIVE = _number(float, 0, 1e9, above=True)


@dataclass(eq=False, repr=False)
class Options:
    """None means the model's own default. An option that the model does not take is an error, never ignored."""

    model: str | None = _option(_choice(*MODELS), str, "Model", f"{', '.join(MODELS)}. The default is auto.")
    preset: str | None = _option(_choice(*PRESETS), str, "Model", f"Settings for one job: {', '.join(PRESETS)}.")
    ngrams: int | None = _option(_number(int, 0, 8), int, "Features", "The longest word n-gram, or 0 for no words.")
    chars: Any = _option(_sizes, str, "Features", "Character n-grams of these sizes, such as 2-5.")
    tokens: str | None = _option(
        _choice("word", "whitespace", "letter"),
        str,
        "Features",
        "word; whitespace, for text that is already split; or letter, to ignore digits and punctuation.",
    )
    weighting: str | None = _option(
        _choice("counts", "binary", "tfidf", "damped"), str, "Features", "counts, binary, tfidf or damped (log counts)."
    )
    min_df: float | None = _option(
        _rows_or_share, str, "Features", "Drop n-grams in fewer rows (3) or a smaller share (0.01)."
    )
    max_df: float | None = _option(_rows_or_share, str, "Features", "Drop n-grams in more rows or a larger share.")
    max_features: int | None = _option(
        _number(int, 1), int, "Features", "Keep only this many of the commonest n-grams."
    )
    stop_words: Any = _option(
        _stop_words, str, "Features", "Ignore this many of the commonest words, or those in a file."
    )
    negation: bool | None = _option(_flag, bool, "Features", "Mark the words from a negator to the next punctuation.")
    negators: Any = _option(_words, str, "Features", "A file of negators, in place of the English and Chinese ones.")
    lexicon: Any = _option(
        _lexicons, list[str], "Features", "A lexicon file, folder or built-in, to count hits in. May be repeated."
    )
    rules: Any = _option(_path, str, "Features", "A TOML file of hand-written rules.")
    rules_as: str | None = _option(
        _choice("features", "overrides"), str, "Features", "Use the rules as features or overrides."
    )
    mail: bool | None = _option(_flag, bool, "Features", "Keep the words of each header field apart from the body's.")
    encoder: Any = _option(_path, str, "Features", "A pretrained encoder: its name on Hugging Face, or a folder.")
    alpha: float | None = _option(_number(float, 0, 1e9), float, "Learning", "Naive Bayes smoothing.")
    prior: Any = _option(
        _by_label("empirical", "smoothed", "uniform"), str, "Learning", "empirical, smoothed, uniform, or a=0.9,b=0.1."
    )
    estimate: str | None = _option(
        _choice("mean", "ml", "map", "bayes"),
        str,
        "Learning",
        "mean (of the posterior), ml (maximum likelihood), map (maximum a posteriori) or bayes (fully Bayesian).",
    )
    C: float | None = _option(_POSITIVE, float, "Learning", "How closely a linear model fits: the prior's variance.")
    beta: float | None = _option(_number(float, 0, 1), float, "Learning", "The SVM's share in NBSVM's interpolation.")
    penalty: str | None = _option(
        _choice("l2", "l1"), str, "Learning", "l2 (a Gaussian prior) or l1 (a Laplace prior)."
    )
    tolerance: float | None = _option(
        _POSITIVE, float, "Learning", "How small the gradients must be for the solver to stop."
    )
    max_passes: int | None = _option(_number(int, 1), int, "Learning", "The solver's limit of passes over the rows.")
    draws: int | None = _option(_number(int, 8, 100_000), int, "Learning", "How many posterior draws to keep.")
    epochs: int | None = _option(_number(int, 1, 1000), int, "Learning", "A neural model's passes over the rows.")
    class_weight: Any = _option(_by_label("balanced"), str, "Learning", "balanced, or weights such as spam=1,ham=5.")
    calibrate: bool | None = _option(_flag, bool, "Model", "Fit probabilities on held-out rows. On by default.")
    max_size: Any = _option(byte_size, str, "Model", "Prune and quantise the model file to this size, such as 1MB.")
    unknown_label: str | None = _option(str, str, "Model", "The answer for a text with no known evidence.")
    threads: int | None = _option(_number(int, 1, 4096), int, "Model", "How many cores to use. The default is all.")

    def settings(self) -> dict[str, Any]:
        """The model's name and every option that it takes, checked and with the preset and defaults filled in."""
        given = given_options(self)
        given.pop("threads", None)
        preset = PRESETS.get(given.pop("preset", ""), {})
        model = given.pop("model", preset.get("model", "auto"))
        for name in given.keys() - MODELS[model].keys():
            takers = ", ".join(other for other, options in MODELS.items() if name in options)
            raise InputError(f"The model {model} has no option {name}. Leave it out, or choose one of: {takers}.")
        defaults = {name: preset.get(name, default) for name, default in MODELS[model].items()}
        return _consistent({"model": model} | defaults | given, given)


def given_options(options: Any) -> dict[str, Any]:
    """Those fields of a dataclass of options that are not None, checked."""
    given = {}
    for option in fields(options):
        if (value := getattr(options, option.name)) is not None:
            try:
                given[option.name] = option.metadata["check"](value)
            except ValueError as error:
                raise InputError(f"{option.name} must be {error}, not {value!r:.80}.") from None
    return given


def _consistent(settings: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    model, estimate = settings["model"], settings.get("estimate")
    if estimate == "map" and "alpha" not in given:
        settings["alpha"] = 2.0
    if "negators" in given and "negation" not in given:
        settings["negation"] = True
    has_chars = (settings.get("chars") or (0, 0))[1] > 0
    clashes = {
        "Maximum likelihood has no smoothing. Leave out alpha, or choose another estimate.": (
            estimate == "ml" and "alpha" in given
        ),
        "The MAP estimate smooths by alpha - 1, so alpha must be at least 1.": estimate == "map"
        and settings["alpha"] < 1,
        f"{model} needs an alpha above 0.": settings.get("alpha") == 0 and estimate in (None, "bayes"),
        "complement-nb has no fully Bayesian estimate. Use multinomial-nb.": (
            model == "complement-nb" and estimate == "bayes"
        ),
        "negators need negation. Turn it on, or leave them out.": "negators" in given and not settings["negation"],
        "Give the rules to use, as in --rules rules.toml.": ("rules_as" in given or model == "rules")
        and not settings["rules"],
        f"{model} can use rules only as overrides.": "ngrams" not in settings
        and settings.get("rules_as") == "features",
        "tokens=letter is for character n-grams. Add them, as in --chars 1-5.": (
            settings.get("tokens") == "letter" and not has_chars and model != "auto"
        ),
        "With ngrams=0 there are no features. Add some, as in --chars 2-5.": (
            settings.get("ngrams") == 0
            and not (has_chars or model == "auto" or any(map(settings.get, ("lexicon", "rules", "encoder"))))
        ),
    }
    for message in filter(clashes.get, clashes):
        raise InputError(message)
    return settings
