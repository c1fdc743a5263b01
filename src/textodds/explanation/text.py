"""Explaining one text, by the same route that predicts it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from textodds.classifier.model import Model, Predictions
from textodds.errors import InputError
from textodds.explanation.phrases import Words
from textodds.explanation.result import Case, Evidence, Explanation, Fired
from textodds.explanation.terms import Terms, direction, split_score
from textodds.labels import listed
from textodds.text.texts import as_string

_MOST_FIRED = 200


def explain(
    model: Model, text: str | None, label: Any = None, against: Any = None, numbers: Mapping[str, float] | None = None
) -> Explanation:
    """The case for `label` (by default the answer), and what separates it from `against` (the runner-up).

    `numbers` are the row's numeric columns by name. One that is left out is a gap, which is no evidence.
    """
    row = _Row(model, as_string(text), numbers or {})
    labels, prediction, probabilities = model.labels, row.prediction, row.probabilities
    chosen = prediction.chosen()[0]
    ranked = np.lexsort((-probabilities, ~chosen if labels.multilabel else np.arange(len(probabilities)) != chosen))
    first = int(ranked[0]) if label is None else labels.index(label, "The explanation")
    others = ranked[ranked != first][:1].tolist() if against is None else [labels.index(against, "The explanation")]
    if others == [first]:
        raise InputError(f'"{against}" cannot be set against itself. Name another label.')
    terms = split_score(prediction, direction(model, first))
    case = row.case(first, terms)
    runner_up = row.case(others[0], split_score(prediction, direction(model, first, others[0]))) if others else None
    answer = labels.lists(chosen[None])[0] if labels.multilabel else prediction.answers().tolist()[0]
    reason = "rule" if prediction.ruled[0] else "model" if prediction.known[0] else "no evidence"
    name = answer if label is None and not labels.multilabel else case.label
    parts: dict[str, Any] = vars(case) | {"label": name}
    return Explanation(
        **parts, text=row.text, answer=answer, reason=reason, runner_up=runner_up, fired=row.fired(terms)
    )


class _Row:
    """One text with its prediction, and the places where its features occur."""

    def __init__(self, model: Model, text: str, numbers: Mapping[str, float]) -> None:
        featuriser = model.featuriser
        if featuriser.given_width:
            raise InputError("This model was trained on a matrix, so it has no words to point at. Try top_features.")
        names = featuriser.numeric.names if featuriser.numeric else []
        for name in numbers.keys() - set(names):
            raise InputError(f'The model has no numeric column "{name}" (it has: {listed(names) or "none"}).')
        rows = model.inputs([text], {name: [numbers.get(name, np.nan)] for name in names} or None).rows(0, 1)
        assert rows.texts
        self.model, self.text, self._encoded = model, text, rows.texts
        self.prediction = Predictions(model, rows)
        self.probabilities = self.prediction.probabilities()[0]
        self._words = Words(featuriser.analyser, text, rows.texts)
        self._hits, self._apart = featuriser.occurrences(rows.texts)
        columns = self.prediction.matrix.columns
        order = np.argsort(columns)
        self._entries = order[np.searchsorted(columns, self._hits.columns, sorter=order)]
        totals = np.bincount(self._entries, self._hits.values, len(columns))
        self._shares = self._hits.values / totals[self._entries]
        self._placeless = np.flatnonzero((totals == 0) | (len(self._words) == 0))

    def case(self, label: int, terms: Terms) -> Case:
        evidence, named = [], dict(terms.named)
        if len(self._words):
            evidence = self._words.phrases(self._words.spread(self._hits, self._apart, self._at_hits(terms)))
        for entry in self._placeless.tolist():
            name = self._column_name(self.prediction.matrix.columns[entry])
            named[name] = named.get(name, 0) + terms.features[entry]
        evidence += [Evidence(name, 0, 0, float(weight)) for name, weight in named.items() if weight]
        evidence.sort(key=lambda item: -abs(item.weight))
        probability = float(self.probabilities[label])
        return Case(self.model.labels.classes[label], probability, terms.score, terms.bias, evidence)

    def fired(self, terms: Terms) -> list[Fired]:
        """The rules that overrule the model, then the strongest hits of lexicons and of rules that are features."""
        model, hits, weights = self.model, self._hits, self._at_hits(terms)
        found = []
        if model.rules and model.overrides:
            met = model.rules.hits(self._encoded, spans=True)
            for rule, start, end in zip(met.columns[: None if model.labels.multilabel else 1], *met[3:], strict=False):
                label = model.labels.classes[model.overrides.labels[rule]]
                found.append(Fired(model.rules.names[rule], *self._excerpt(start, end), 0.0, label))
        listed_hits = np.flatnonzero(hits.columns < model.featuriser.first_ngram)
        for at in listed_hits[np.argsort(-np.abs(weights[listed_hits]), kind="stable")[:_MOST_FIRED]]:
            name = self._column_name(hits.columns[at])
            found.append(Fired(name, *self._excerpt(hits.starts[at], hits.ends[at]), float(weights[at])))
        return found

    def _at_hits(self, terms: Terms) -> np.ndarray:
        return terms.features[self._entries] * self._shares

    def _excerpt(self, *places: int) -> tuple[str, int, int]:
        start, end = self._encoded.characters_before(np.array(places)).tolist()
        return self.text[start:end], start, end

    def _column_name(self, column: int) -> str:
        featuriser = self.model.featuriser
        if column >= featuriser.first_ngram:
            return "spacing and marks"
        if column >= featuriser.continuous:
            return featuriser.list_names[column - featuriser.continuous]
        numeric = featuriser.numeric.names if featuriser.numeric else []
        column %= featuriser.continuous // (3 if featuriser.gaussian else 1)
        return f"column {numeric[column]}" if column < len(numeric) else "meaning of the whole text"
