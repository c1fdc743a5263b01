"""Whether probabilities mean what they say: log loss and calibration error, summed batch by batch."""

import numpy as np

BINS = 15
_FLOOR = np.finfo(float).eps  # scikit-learn's, so that one impossible row does not make the loss infinite


class Reliability:
    """Claims in equal bins of probability. A claim is a row's likeliest class, or each label of a multi-label row."""

    def __init__(self) -> None:
        self.claims, self.promised, self.came_true = np.zeros((3, BINS))
        self._loss = 0.0

    def add_classes(self, probabilities: np.ndarray, true: np.ndarray) -> None:
        """A true class past the last column is one that the model does not know, and gave no chance."""
        rows, likeliest = np.arange(len(true)), probabilities.argmax(axis=1)
        known = true < probabilities.shape[1]
        self._add(probabilities[rows, likeliest], likeliest == true, probabilities[rows, true * known] * known)

    def add_labels(self, probabilities: np.ndarray, truth: np.ndarray) -> None:
        self._add(probabilities.ravel(), truth.ravel(), np.where(truth, probabilities, 1 - probabilities))

    def _add(self, claimed: np.ndarray, right: np.ndarray, given_to_truth: np.ndarray) -> None:
        bins = np.minimum((claimed * BINS).astype(np.intp), BINS - 1)
        self.claims += np.bincount(bins, minlength=BINS)
        self.promised += np.bincount(bins, claimed, BINS)
        self.came_true += np.bincount(bins, right, BINS)
        self._loss -= np.log(np.maximum(given_to_truth, _FLOOR)).sum()

    @property
    def log_loss(self) -> float:
        return float(self._loss / self.claims.sum())

    @property
    def error(self) -> float:
        return float(np.abs(self.promised - self.came_true).sum() / self.claims.sum())
