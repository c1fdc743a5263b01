"""Running a trained model over labelled rows, batch by batch."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from textodds.classifier.inputs import Inputs
from textodds.classifier.model import Model, Predictions
from textodds.errors import InputError
from textodds.evaluation.result import Evaluation
from textodds.evaluation.sample import Answers
from textodds.evaluation.tally import Tally, matrix_of
from textodds.features.learning import row_fingerprints
from textodds.labels import Labels, encode_labels, listed
from textodds.matrix import Matrix, owners
from textodds.progress import tracked


@dataclass(frozen=True)
class Mistake:
    """`true` and `predicted` are lists for multi-label data. `missed` and `extra` are the labels most at fault."""

    text: str
    numbers: dict[str, float]
    source: str | None
    true: Any
    predicted: Any
    missed: Any
    extra: Any
    gravity: float  # how far the probabilities were from the truth, from 0 to 1


@dataclass
class Worst:
    """Keeps the wrong answers that the model was surest of, with no text twice."""

    count: int = 10
    mistakes: list[Mistake] = field(default_factory=list)

    def add(self, answers: Answers, tally: Tally, inputs: Inputs, origins: Callable[[], list[str]], first: int) -> None:
        probabilities, truth = answers.probabilities, answers.truth()
        given = answers.given()
        misses, extras = np.where(truth & ~given, 1 - probabilities, -1), np.where(given & ~truth, probabilities, -1)
        gravities = extras.max(axis=1)
        if tally.multilabel:
            gravities = np.maximum(gravities, misses.max(axis=1))
        else:
            gravities[~truth.any(axis=1)] = -1  # a label that was never learned has a note of its own
        floor = self.mistakes[-1].gravity if len(self.mistakes) == self.count else 0
        rows = np.flatnonzero(gravities > floor)
        for row in rows[np.argsort(-gravities[rows], kind="stable")[: 4 * self.count]].tolist():
            one = inputs.take(np.array([first + row]))
            text = "".join(one.strings())
            if text and any(text == mistake.text for mistake in self.mistakes):
                continue
            numbers = {} if one.numbers is None else dict(zip(one.number_names or (), one.numbers[0], strict=False))
            true, predicted = (
                [tally.labels[at] for at in matrix.columns[owners(matrix.offsets) == row]] for matrix in answers[:2]
            )
            missed, extra = (tally.labels[a[row].argmax()] if a[row].max() >= 0 else None for a in (misses, extras))
            if not tally.multilabel:
                (true,), (predicted,) = true, predicted
            elif misses[row].max() > extras[row].max():
                extra = None
            source = origins()[first + row] if origins() else None
            self.mistakes.append(Mistake(text, numbers, source, true, predicted, missed, extra, float(gravities[row])))
        self.mistakes = sorted(self.mistakes, key=lambda mistake: -mistake.gravity)[: self.count]


def assess(
    model: Model,
    batches: Iterable[Any],
    costs: Mapping[Any, Any] | None = None,
    threads: int | None = None,
    worst: Worst | None = None,
) -> Evaluation:
    """Evaluate the answers that `predict` gives, which under costs are those of least expected cost.

    A batch has `texts`, `numbers`, `labels` and `origins`, as a `Source` gives them.
    """
    tally, policy, seen = Tally(model.labels.classes, model.labels.multilabel), model.policy(costs), 0

    def work(batch: Predictions) -> tuple[Matrix, np.ndarray, int]:
        probabilities, chosen = batch.probabilities(), batch.chosen()
        if not tally.multilabel:
            chosen = policy.decide(probabilities, chosen, batch.known, batch.ruled).codes
        return matrix_of(chosen, len(policy.names)), probabilities, _count_seen(batch)

    for batch in tracked(batches, "Evaluating", 0):
        inputs, origins, first = model.inputs(batch), cache(batch.origins), 0
        truth = tally.number(*_true_labels(batch.labels, inputs.size, model.labels))
        places = tally.places(policy.names)
        for chosen, probabilities, repeats in model.each_batch(work, inputs, threads):
            true = truth.take(np.arange(first, first + chosen.rows))
            answers = Answers(true, chosen._replace(columns=places[chosen.columns]), probabilities)
            tally.add(*answers)
            if worst:
                worst.add(answers, tally, inputs, origins, first)
            seen, first = seen + repeats, first + chosen.rows

    evaluation = tally.result(costs)
    if evaluation.unseen_labels and not evaluation.totals.support[: tally.known].any():
        raise InputError(
            f"None of the test labels ({listed(evaluation.unseen_labels)}) is one of the model's "
            f"({listed(model.labels.classes)}). Check the model, or choose the column with --label."
        )
    evaluation.seen_in_training = seen if len(model.fingerprints) else None
    return evaluation


def _true_labels(given: Any, rows: int, known: Labels) -> tuple[Labels, Matrix]:
    labels, truth = encode_labels(given)
    if truth.rows != rows:
        raise InputError(f"There are {rows:,} texts but {truth.rows:,} labels. Give one for each text.")
    if labels.multilabel and not known.multilabel:
        raise InputError("The test rows have lists of labels, but the model gives one label a row.")
    return labels, truth


def _count_seen(batch: Predictions) -> int:
    known = batch.model.fingerprints
    if not len(known):
        return 0
    prints = row_fingerprints(batch.model.featuriser, batch.rows)
    return int(np.count_nonzero(known.take(np.searchsorted(known, prints), mode="clip") == prints))
