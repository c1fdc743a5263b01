"""From labelled mentions to a calibrated model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from textodds.aspect.context import contexts_of, usual_neighbours
from textodds.aspect.finding import usual_aspects
from textodds.aspect.linear import SparseModel
from textodds.aspect.mentions import Mention
from textodds.aspect.model import AspectModel
from textodds.aspect.parsing import is_chinese, is_installed
from textodds.classifier.recipe import lexicon_of
from textodds.decision.calibration import FEWEST_ROWS, ClassCalibration
from textodds.decision.held_out import HeldOut
from textodds.errors import InputError, MissingExtra
from textodds.features.ngrams import fingerprints
from textodds.features.opinion_words import opinion_words
from textodds.labels import Labels, encode_labels, listed
from textodds.matrix import Matrix
from textodds.models.problem import NEVER_HELD_OUT, assign_folds
from textodds.text import Texts, tokenise

# By whether the texts are Chinese.
_PARSERS = {False: "en_core_web_sm", True: "zh_core_web_sm"}
_ENCODERS = {
    False: "sentence-transformers/all-MiniLM-L6-v2",
    True: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
_FOLDS = 4
# A network is trained only once, so the rows that calibrate it are lost to it: one in 12, or about 300 of many.
_FEWEST_PARTS, _ENOUGH_HELD_OUT = 12, 300


def train(settings: dict[str, Any], mentions: Sequence[Mention], given_labels: Any, threads: int | None) -> AspectModel:
    if settings["model"] != "linear":  # Said before a missing parser is, which linear can do without too.
        try:
            from textodds.aspect.network import Encoder, Network, usual_epochs
            from textodds.neural.training import using_threads
        except MissingExtra as error:
            raise MissingExtra(f"{error} (or give --model linear, which needs no extra)") from None

    labels, targets = _targets(given_labels, len(mentions))
    texts, codes = [mention.text for mention in mentions], targets.columns
    settings, chinese = dict(settings), is_chinese(texts)
    notes: list[str] = []
    # The aspects of one text share its words and often its label, so they are held out together.
    prints = fingerprints(tokenise(Texts.of(texts), spans=False))
    if settings["model"] != "attention" and settings.get("parser", "auto") == "auto":
        settings["parser"] = _usual_parser(settings["model"], _PARSERS[chinese], mentions, notes)
    parser, neighbours = settings.get("parser", "none"), usual_neighbours(mentions)

    scorer: Any
    if settings["model"] == "linear":
        # Named apart, so that a user's own lists of these names get their own weights.
        built_in = {f"built-in {name}": words for name, words in opinion_words().items()}
        lexicon = lexicon_of([built_in, *settings.get("lexicon", ())], "word")
        contexts, folds = contexts_of(mentions, parser, neighbours), assign_folds(prints, codes, _FOLDS)
        if len(mentions) < FEWEST_ROWS or not folds.any():
            folds[:] = NEVER_HELD_OUT
        held = folds != NEVER_HELD_OUT
        scorer, scores = SparseModel.fit(contexts, targets, folds, lexicon, threads)
        settings["lexicon"] = [Path(part).name for part in settings.get("lexicon", ()) if isinstance(part, str)]
    else:
        contexts = contexts_of(mentions, parser, neighbours)
        encoder = Encoder.pretrained(settings.get("encoder", _ENCODERS[chinese]))
        held = _held_back(prints, codes) & settings.get("calibrate", True)
        used, unused = ([contexts[row] for row in np.flatnonzero(chosen)] for chosen in (~held, held))
        settings = {"epochs": usual_epochs(len(used)), "seed": 0} | settings | {"encoder": encoder.name}
        with using_threads(threads):
            scorer = Network.fit(
                settings["model"],
                encoder,
                used,
                codes[~held],
                len(labels.classes),
                settings["epochs"],
                settings["seed"],
            )
            scores = scorer.scores(unused)

    held_out = HeldOut(scores.astype(np.float32), codes[held], np.ones(len(scores), np.float32), prints[held])
    calibration = ClassCalibration.fit(held_out.scores, held_out.truth, held_out.weights)
    aspects = usual_aspects(mentions)
    return AspectModel(
        settings, labels, len(mentions), neighbours, scorer, held_out.sample(), calibration, aspects, notes
    )


def _targets(given: Any, rows: int) -> tuple[Labels, Matrix]:
    labels, targets = encode_labels(given)
    if labels.multilabel:
        raise InputError("Each mention takes one label, such as positive. Give one a row, not a list or a table.")
    if targets.rows != rows:
        raise InputError(f"There are {rows:,} mentions but {targets.rows:,} labels. Give one for each.")
    if len(targets.columns) < rows:
        raise InputError(f"At index {np.diff(targets.offsets).argmin()}: there is no label. Give one, or leave it out.")
    if len(labels.classes) < 2:
        raise InputError(f"Training needs at least two different labels (found: {listed(labels.classes) or 'none'}).")
    return labels, targets


def _usual_parser(model: str, pipeline: str, mentions: Sequence[Mention], notes: list[str]) -> str:
    """spaCy comes before the data's own parses, as a model that needs those cannot read plain text."""
    if is_installed(pipeline):
        return pipeline
    remedy = f'pip install "textodds[syntax]" && python -m spacy download {pipeline}'
    if all(mention.columns for mention in mentions):
        notes.append(f"This model needs the columns tokens, heads and deps to predict. To parse instead, run: {remedy}")
        return "columns"
    if model != "linear":
        raise InputError(f"The model {model} needs a parser. Give --parser none for word distance, or run: {remedy}")
    notes.append(f"No parser is installed, so distances are in words. To add one, run: {remedy}")
    return "none"


def _held_back(prints: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """A mask of rows to calibrate on, unless they would be too few, or the greater part of a label's."""
    held = assign_folds(prints, codes, max(_FEWEST_PARTS, len(codes) // _ENOUGH_HELD_OUT)) == 0
    held &= (2 * np.bincount(codes, held) <= np.bincount(codes))[codes]
    return held & (held.sum() >= FEWEST_ROWS)
