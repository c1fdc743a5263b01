"""The figures that come from counting right and wrong answers, and their bootstrap intervals."""

from typing import NamedTuple

import numpy as np

from textodds.matrix import Matrix, owners

CONFIDENCE = 0.95
_MOST_RESAMPLES, _FEWEST_RESAMPLES, _DRAWS = 1000, 200, 20_000_000


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """NaN where the whole is zero."""
    return np.divide(part, whole, out=np.full(np.shape(whole), np.nan), where=whole > 0)


class Totals(NamedTuple):
    """For each label: how often it was rightly given, how often it was true, and how often it was given."""

    hits: np.ndarray
    support: np.ndarray
    given: np.ndarray
    rows: float
    exact: float  # rows with no mistake
    row_f1: float  # each row's own F1, summed

    def plus(self, later: "Totals") -> "Totals":
        """The later totals may have more labels."""
        new = (0, len(later.hits) - len(self.hits))
        hits, support, given = np.pad(np.array(self[:3]), ((0, 0), new)) + later[:3]
        return Totals(hits, support, given, *np.add(self[3:], later[3:]).tolist())

    def by_label(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Precision, recall and F1."""
        hits, support, given = self[:3]
        return ratio(hits, given), ratio(hits, support), ratio(2 * hits, support + given)

    def averages(self) -> dict[str, float]:
        """Over the labels that were true or given at least once, where an undefined figure counts as zero."""
        used = self.support + self.given > 0
        pooled = self._replace(hits=self.hits.sum(), support=self.support.sum(), given=self.given.sum())
        figures = {"accuracy": self.exact / self.rows}
        for name, each, micro in zip(("precision", "recall", "f1"), self.by_label(), pooled.by_label(), strict=True):
            figures[f"micro_{name}"] = float(micro)
            figures[f"macro_{name}"] = float(ratio(np.nansum(each), used.sum()))
            figures[f"weighted_{name}"] = float(ratio(np.nansum(each * self.support), pooled.support))
        precision, recall = figures["macro_precision"], figures["macro_recall"]
        figures["harmonic_macro_f1"] = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
        return figures


class Outcomes(NamedTuple):
    """Groups of rows that had the same truth and the same answer. Each of the pairs is (groups, labels)."""

    sizes: np.ndarray
    hits: tuple[np.ndarray, np.ndarray]
    true: tuple[np.ndarray, np.ndarray]
    given: tuple[np.ndarray, np.ndarray]
    row_f1: np.ndarray
    labels: int

    @classmethod
    def of_cells(cls, true: np.ndarray, predicted: np.ndarray, sizes: np.ndarray, labels: int) -> "Outcomes":
        """From a confusion matrix's cells, where a prediction of -1 is no answer."""
        right, answered = np.flatnonzero(true == predicted), np.flatnonzero(predicted >= 0)
        pairs = (right, true[right]), (np.arange(len(true)), true), (answered, predicted[answered])
        return cls(sizes, *pairs, (true == predicted).astype(float), labels)

    @classmethod
    def of_rows(cls, true: Matrix, predicted: Matrix, labels: int) -> "Outcomes":
        """From multi-label rows. To give no label where none is true has an F1 of one."""
        pairs = [(owners(matrix.offsets), matrix.columns) for matrix in (true, predicted)]
        true_cells, given_cells = (rows * labels + columns for rows, columns in pairs)
        hits = np.divmod(np.intersect1d(true_cells, given_cells), max(labels, 1))
        both = np.diff(true.offsets) + np.diff(predicted.offsets)
        row_f1 = np.nan_to_num(ratio(2 * np.bincount(hits[0], minlength=true.rows), both), nan=1)
        return cls(np.ones(true.rows, np.int64), hits, pairs[0], pairs[1], row_f1, labels)

    def totals(self, sizes: np.ndarray) -> Totals:
        hits, support, given = (np.bincount(labels, sizes[groups], self.labels) for groups, labels in self[1:4])
        return Totals(hits, support, given, sizes.sum(), sizes[self.row_f1 == 1].sum(), (sizes * self.row_f1).sum())


def bootstrap(outcomes: Outcomes, whole: Totals) -> dict[str, tuple[float, float]]:
    """Percentile intervals. Drawing the groups' sizes from a multinomial is the same as resampling the rows.

    Where the outcomes are m of the n rows, their spread is scaled by sqrt(m / n) and put around the whole's figure.
    """
    random, rows = np.random.default_rng(0), outcomes.sizes.sum()
    resamples = min(max(_DRAWS // (len(outcomes.sizes) + outcomes.labels), _FEWEST_RESAMPLES), _MOST_RESAMPLES)
    shares = outcomes.sizes / rows
    draws = [outcomes.totals(random.multinomial(rows, shares)).averages() for _ in range(resamples)]
    centres, intervals = outcomes.totals(outcomes.sizes).averages(), {}
    for name, figure in whole.averages().items():
        shifts = np.array([draw[name] for draw in draws]) - centres[name]
        if np.isfinite(shifts).any():
            ends = np.nanquantile(shifts, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]) * np.sqrt(rows / whole.rows)
            # On a few rows a class, resampling lowers a macro average, and the percentiles can miss the figure itself.
            intervals[name] = (max(figure + min(float(ends[0]), 0), 0.0), min(figure + max(float(ends[1]), 0), 1.0))
    return {name: (float(low), float(high)) for name, (low, high) in intervals.items()}
