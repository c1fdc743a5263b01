"""The three plots, as points in a unit square. The template draws them."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from textodds.evaluation import Evaluation
from textodds.evaluation.ranking import Ranking

_POINTS = 160
_MOST_NAMED_CURVES, _MOST_CURVES = 6, 100
_COLOURS = ("#2563eb", "#ea580c", "#0d9488", "#a21caf", "#ca8a04", "#64748b")  # the first also draws lone curves
_FAINT = "#94a3b855"
_FEWEST_ANSWERS = 20  # a precision on fewer rows is noise

Points = list[tuple[float, float]]


class Curve(NamedTuple):
    name: str
    points: Points
    colour: str = _COLOURS[0]
    width: float = 2


class Dot(NamedTuple):
    x: float
    y: float
    radius: float
    tip: str


@dataclass
class Plot:
    title: str
    caption: str
    x_name: str
    y_name: str
    curves: list[Curve]
    legend: list[Curve] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)
    floor: float = 0  # where the y axis starts
    diagonal: bool = False


class Coverage(NamedTuple):
    share: float
    precision: float
    cut: float


def precision_recall(evaluation: Evaluation) -> Plot:
    def points(ranking: Ranking) -> Points:
        return _thinned(np.append(0, ranking.recall), np.append(ranking.precision[0], ranking.precision))

    figures = [evaluation.per_class.get(label) for label in evaluation.labels]
    places = [at for at, each in enumerate(figures) if each and each.average_precision is not None]
    places = sorted(places, key=lambda at: -evaluation.totals.support[at])[:_MOST_CURVES]
    curves = [Curve(str(evaluation.labels[at]), points(evaluation.ranking(at)), _FAINT, 1) for at in places]
    if len(curves) <= _MOST_NAMED_CURVES:
        legend = curves = [c._replace(colour=colour, width=2) for c, colour in zip(curves, _COLOURS, strict=False)]
    else:
        curves.append(Curve("all labels together", points(evaluation.ranking()), width=2.5))
        legend = [curves[-1], Curve("each label", [], "#94a3b8")]
    caption = "Catching more of a label's rows lets in more false alarms. Nearer the top right is better."
    return Plot("Precision and recall", caption, "Recall: share caught", "Precision: share right", curves, legend)


def reliability(evaluation: Evaluation) -> Plot:
    bins = evaluation.reliability
    assert bins
    dots = [
        Dot(said / n, right / n, 2.5 + 6 * (n / bins.claims.max()) ** 0.5, f"{right:,.0f} of {n:,.0f} came true")
        for n, said, right in zip(bins.claims, bins.promised, bins.came_true, strict=True)
        if n
    ]
    caption = "On the dashed line, 80% sure means right 80% of the time. Larger dots hold more answers."
    return Plot("Reliability", caption, "Stated probability", "Share that came true", [], dots=dots, diagonal=True)


def useful_coverage(ranking: Ranking) -> Coverage | None:
    """A round precision above that of answering everything, and how many rows can be answered at it."""
    fewest = max(_FEWEST_ANSWERS, ranking.taken[-1] / 10)
    for target in (0.9, 0.95, 0.99):
        reached = np.flatnonzero((ranking.precision >= target) & (ranking.taken >= fewest))
        if target > ranking.precision[-1] + 0.03 and len(reached):
            at = reached[-1]
            return Coverage(float(ranking.coverage[at]), float(ranking.precision[at]), float(ranking.cuts[at]))
    return None


def coverage(ranking: Ranking) -> Plot:
    steady = ranking.taken >= min(_FEWEST_ANSWERS, ranking.taken[-1] // 4)
    points = _thinned(ranking.coverage[steady], ranking.precision[steady])
    floor = next(start for start in (0.95, 0.9, 0.75, 0.5, 0) if start <= min(y for _, y in points))
    marked = useful_coverage(ranking)
    x, y = marked[:2] if marked else points[-1]
    dot = Dot(x, y, 5, f"{x:.1%} answered, {y:.1%} right")
    caption = "Answer only the surest rows and pass the others to a person: fewer answers, fewer mistakes."
    axes = "Coverage: share answered", "Precision: share right"
    return Plot("Coverage and precision", caption, *axes, [Curve("", points)], dots=[dot], floor=floor)


def _thinned(xs: np.ndarray, ys: np.ndarray) -> Points:
    """Points about equally far apart along the curve."""
    travelled = np.append(0, np.cumsum(np.abs(np.diff(xs)) + np.abs(np.diff(ys))))
    kept = np.unique(np.searchsorted(travelled, np.linspace(0, travelled[-1], _POINTS)))
    return list(zip(xs[kept].tolist(), ys[kept].tolist(), strict=True))
