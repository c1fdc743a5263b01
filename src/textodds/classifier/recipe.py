"""Settings to the two things that training needs: an empty featuriser, and a learner."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from textodds.classifier.inputs import Inputs
from textodds.classifier.model import unnamed_columns
from textodds.errors import InputError
from textodds.features.analyser import Analyser, View
from textodds.features.featuriser import Featuriser
from textodds.features.learning import Pruning, commonest_words
from textodds.features.lexicon import Lexicon
from textodds.features.negation import NEGATORS, Negation
from textodds.features.numeric import Numeric
from textodds.features.opinion_words import opinion_words
from textodds.features.rules import Rule, Rules
from textodds.labels import Labels
from textodds.models.linear import Linear
from textodds.models.naive_bayes import NaiveBayes
from textodds.options import BUILT_IN_LEXICON, MODELS
from textodds.text import Unit

Settings = dict[str, Any]

_BAYES_VARIANTS = {
    "multinomial-nb": "multinomial",
    "binary-nb": "multinomial",
    "bernoulli-nb": "bernoulli",
    "complement-nb": "complement",
    "gaussian-nb": "multinomial",
}


def is_bayes(settings: Settings) -> bool:
    return settings["model"] in _BAYES_VARIANTS


def as_model(settings: Settings, model: str, **defaults: Any) -> Settings:
    """What was asked of `auto`, for the model that stands in for it."""
    asked = {name: value for name, value in settings.items() if value is not None and name in MODELS[model]}
    return {"model": model} | MODELS[model] | defaults | asked


def takes_tables_as_numbers(settings: Settings) -> bool:
    """Other models take a dense table as they do a sparse one: as the user's own features."""
    return settings["model"] in ("auto", "gaussian-nb")


def saved(settings: Settings) -> Settings:
    """The settings without the folders of this machine. What the files held is in the model."""

    def name(value: Any) -> Any:
        return Path(value).name if isinstance(value, str) else value

    files: Settings = {key: name(settings[key]) for key in ("stop_words", "negators", "rules") if key in settings}
    if settings.get("lexicon"):
        files["lexicon"] = [
            name(part) if isinstance(part, str) else ", ".join(map(str, part)) for part in settings["lexicon"]
        ]
    if settings.get("encoder") and Path(settings["encoder"]).is_dir():
        files["encoder"] = name(settings["encoder"])
    return settings | files


def pruning(settings: Settings) -> Pruning:
    return Pruning(settings.get("min_df", 1), settings.get("max_df", 1.0), settings.get("max_features"))


def plain_views(settings: Settings) -> list[View]:
    words = [View(word_unit(settings), 1, settings["ngrams"])] if settings.get("ngrams") else []
    chars = settings.get("chars") or (0, 0)
    return words + ([View(character_unit(settings), *chars)] if chars[1] else [])


def word_unit(settings: Settings) -> Unit:
    return "whitespace" if settings.get("tokens") == "whitespace" else "word"


def character_unit(settings: Settings) -> Unit:
    return "letter" if settings["tokens"] == "letter" else "character"


def featuriser(settings: Settings, inputs: Inputs, views: list[View], encoder: Any) -> Featuriser:
    model, unit = settings["model"], word_unit(settings)
    _require_fitting_inputs(settings, inputs)
    stop_words = settings.get("stop_words") or []
    if isinstance(stop_words, int):
        stop_words = commonest_words(inputs.batches(), unit, stop_words)
    lexicon = lexicon_of(settings["lexicon"], unit) if settings.get("lexicon") else None
    marks = bool(settings.get("negation")) and model != "auto"
    negation = None
    if marks or lexicon or any(view.kind == "negated" for view in views):
        negation = Negation(_word_list(settings["negators"] or NEGATORS), unit=unit)
    names = None if inputs.numbers is None else inputs.number_names or unnamed_columns(inputs.numbers.shape[1])
    return Featuriser(
        Analyser(
            views if inputs.texts is not None else [],
            negation,
            marks,
            _word_list(stop_words),
            settings.get("mail", False),
        ),
        settings.get("weighting", "scaled" if model == "auto" else "binary"),
        numeric=Numeric.fit(names, np.asarray(inputs.numbers)) if names else None,
        encoder=encoder,
        lexicon=lexicon,
        rules=rules(settings, "features"),
        given_width=inputs.given.width if inputs.given else 0,
        gaussian=is_bayes(settings),
        presence_only=model == "bernoulli-nb",
    )


def _require_fitting_inputs(settings: Settings, inputs: Inputs) -> None:
    model = settings["model"]
    if model == "gaussian-nb" and (inputs.given or (inputs.numbers is None and not settings["encoder"])):
        raise InputError("gaussian-nb needs numbers. Name their columns with --numeric, or embed texts with --encoder.")
    if model in ("rules", "transformer") and (inputs.texts is None or inputs.numbers is not None):
        raise InputError(f"The model {model} takes texts, and nothing else.")
    if inputs.texts is None:
        defaults = MODELS[model]
        about_text = MODELS["auto"].keys() - {"class_weight", "calibrate", "unknown_label", "max_size"}
        for name in (name for name in about_text if settings.get(name) != defaults.get(name)):
            raise InputError(f"The option {name} is for texts, but these rows have none. Leave it out.")
        if settings.get("weighting") == "tfidf" != defaults.get("weighting"):
            raise InputError("A matrix is taken as it is, or as binary. Apply TF-IDF to it beforehand.")
    if inputs.given and inputs.given.values.min(initial=0) < 0 and ("alpha" in settings or model == "auto"):
        raise InputError(f"{model} counts features, so they cannot be negative. Use svm, logistic or gaussian-nb.")


def rules(settings: Settings, role: str) -> Rules | None:
    """The rules, if they have this role. A file's default label applies only where there is no model."""
    if not settings["rules"] or settings.get("rules_as", "overrides") != role:
        return None
    from textodds.readers.rules import read_rules

    found = [Rule(**rule) for rule in read_rules(settings["rules"])]
    if settings["model"] == "rules":
        for rule in found:
            rule.patterns = rule.patterns or ([] if rule.phrases else [""])
    found = [rule for rule in found if rule.phrases or rule.patterns]
    for rule in found:
        if role == "overrides" and rule.label is None:
            raise InputError(f'{settings["rules"]}: the rule "{rule.name}" has no label. Give it one.')
    return Rules(found) if found else None


def _word_list(words: str | list[str]) -> list[str]:
    if not isinstance(words, str):
        return list(words)
    from textodds.readers.lexicons import read_word_list

    return read_word_list(words)


def lexicon_of(sources: list[Any], unit: Unit) -> Lexicon:
    from textodds.readers.lexicons import read_lexicon

    lists: dict[str, dict[str, float]] = {}
    for source in sources:
        found = (
            opinion_words()
            if source == BUILT_IN_LEXICON
            else read_lexicon(source)
            if isinstance(source, str)
            else source
        )
        for category, terms in found.items():
            strengths = dict(terms) if isinstance(terms, Mapping) else dict.fromkeys(terms, 1.0)
            if isinstance(terms, str) or not strengths or not all(0 < value < np.inf for value in strengths.values()):
                raise InputError(
                    f'The lexicon\'s "{category}" must be a list of terms, or map them to positive strengths.'
                )
            lists.setdefault(str(category), {}).update(strengths)
    return Lexicon.of(lists, unit)


def naive_bayes(settings: Settings, labels: Labels, continuous: int) -> NaiveBayes:
    prior = settings["prior"]
    if not isinstance(prior, str):
        shares = np.zeros(len(labels.classes))
        shares[[labels.index(label, "The prior") for label in prior]] = list(prior.values())
        if not shares.all() or (labels.multilabel and shares.max() >= 1):
            raise InputError("The prior needs a probability, above 0 and below 1, for every label.")
        prior = (shares if labels.multilabel else shares / shares.sum()).tolist()
    variant = _BAYES_VARIANTS[settings["model"]]
    return NaiveBayes(variant, settings.get("alpha", 1.0), settings.get("estimate", "mean"), prior, continuous // 3)


def linear(settings: Settings) -> Linear:
    model = settings["model"]
    shared = {
        name: settings[name]
        for name in ("C", "penalty", "alpha", "beta", "tolerance", "max_passes")
        if name in settings
    }
    ratio: Any = {"nbsvm": "words", "nb-logistic": "rows"}.get(model)
    return Linear("hinge" if "svm" in model else "logistic", ratio=ratio, **shared)
