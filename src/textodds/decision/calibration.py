"""Scores to probabilities, by a map fitted on held-out rows."""

from dataclasses import dataclass

import numpy as np

from textodds.validation import require, require_array

# With fewer held-out rows than this, a fitted map would be noise, and scores are read as log odds.
FEWEST_ROWS = 20


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.maximum(logits, -700)))


def by_class(scores: np.ndarray) -> np.ndarray:
    """One column for each class. Two classes share one score, the second's lead over the first."""
    return np.concatenate([np.zeros_like(scores), scores], axis=-1) if scores.shape[-1] == 1 else scores


def minimise_log_loss(
    inputs: np.ndarray, truth: np.ndarray, weights: np.ndarray, start: np.ndarray, pull: np.ndarray, lowest: np.ndarray
) -> np.ndarray:
    """The coefficients, none below `lowest`, for which softmax(coefficients . inputs) best fits `truth`.

    `inputs` is (coefficients, classes, rows), `truth` is (classes, rows), and `pull` is the precision of a Gaussian
    prior around `start`. Solved by Newton's method on the coefficients that are not held at their bound.
    """
    flat = inputs.reshape(len(inputs), -1)
    weights, weighted_truth = weights.astype(inputs.dtype), (truth * weights).astype(inputs.dtype)

    def loss_at(point: np.ndarray) -> tuple[float, np.ndarray]:
        logits = np.einsum("c,ckn->kn", point.astype(inputs.dtype), inputs)
        logits -= logits.max(axis=0)
        odds = np.exp(np.maximum(logits, -60))
        totals = odds.sum(axis=0)
        fit = (weights * np.log(totals)).sum(dtype=float) - (weighted_truth * logits).sum(dtype=float)
        return fit + (pull * (point - start) ** 2).sum() / 2, odds / totals

    point = start.astype(float)
    loss, probabilities = loss_at(point)
    for _ in range(40):
        mass = probabilities * weights
        means = np.einsum("ckn,kn->cn", inputs, probabilities)
        gradient = flat @ (mass - weighted_truth).ravel() + pull * (point - start)
        hessian = (flat * mass.ravel()) @ flat.T - (means * weights) @ means.T + np.diag(pull)
        free = (point > lowest) | (gradient < 0)
        step = np.zeros_like(point)
        step[free] = np.linalg.lstsq(hessian[np.ix_(free, free)], gradient[free])[0]
        if step @ gradient < 1e-3 + 1e-5 * loss:
            break
        for size in 0.5 ** np.arange(20):
            trial = np.maximum(point - size * step, lowest)
            trial_loss, trial_probabilities = loss_at(trial)
            if trial_loss < loss:
                point, loss, probabilities = trial, trial_loss, trial_probabilities
                break
        else:
            break
    return point


def soft_truth(codes: np.ndarray, classes: int) -> np.ndarray:
    """(classes, rows) targets that allow for one error more than was seen, so that no errors do not mean certainty."""
    doubt = 1 / (len(codes) + 2)
    truth = np.full((classes, len(codes)), doubt / (classes - 1), np.float32)
    truth[codes, np.arange(len(codes))] = 1 - doubt
    return truth


@dataclass(eq=False)
class ClassCalibration:
    """A class that trails the leader by d gets the logit `-(near * s * log(1 + d/s) + far * (d - s * log(1 + d/s)))`.

    So the slope is `near` for close calls and `far` for clear ones, where naive Bayes is most overconfident. Equal
    slopes are temperature scaling, and 1 and 1 the plain softmax. The order of the classes never changes.
    """

    near: float = 1.0
    far: float = 1.0
    scale: float = 1.0

    def check(self, _outputs: int) -> None:
        require(0 < self.near < np.inf and 0 < self.far < np.inf and 0 < self.scale < np.inf)

    @classmethod
    def fit(cls, scores: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> "ClassCalibration":
        if len(codes) < FEWEST_ROWS:
            return cls()
        scores = np.ascontiguousarray(by_class(scores).T)
        gaps = scores.max(axis=0) - scores
        runner_up = np.where(gaps > 0, gaps, np.inf).min(axis=0)
        if not np.isfinite(runner_up).any():
            return cls()
        scale = float(np.median(runner_up[np.isfinite(runner_up)]))
        gaps = np.minimum(gaps / scale, 1e6).astype(np.float32)
        inputs = np.stack([-np.log1p(gaps), np.log1p(gaps) - gaps])
        start, pull, lowest = np.array([2.0, 0.5]), np.full(2, 0.02), np.array([1e-2, 1e-6])
        near, far = minimise_log_loss(inputs, soft_truth(codes, len(scores)), weights, start, pull, lowest) / scale
        return cls(float(near), float(far), scale)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        if scores.shape[-1] == 1:
            logits = np.copysign(self._squeezed(np.abs(scores)), scores)
            return sigmoid(np.concatenate([-logits, logits], axis=-1))
        odds = np.exp(-self._squeezed(scores.max(axis=-1, keepdims=True) - scores))
        return odds / odds.sum(axis=-1, keepdims=True)

    def choose(self, scores: np.ndarray) -> np.ndarray:
        return (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(axis=1)

    def shifted(self, scores: np.ndarray, variances: np.ndarray, deviations: float) -> list[np.ndarray]:
        """Each class's probability if its lead over its closest rival were so many deviations less, and more."""
        if scores.shape[1] == 1:
            return [self.probabilities(scores + side * np.sqrt(variances)) for side in (-deviations, deviations)]
        second, first = np.argsort(scores, axis=1)[:, -2:].T
        rivals = np.where(np.arange(scores.shape[1]) == first[:, None], second[:, None], first[:, None])
        leads = scores - np.take_along_axis(scores, rivals, axis=1)
        spreads = deviations * np.sqrt(variances + np.take_along_axis(variances, rivals, axis=1))
        probabilities = np.clip(self.probabilities(scores), 1e-300, 1 - 1e-16)
        logits = np.log(probabilities / (1 - probabilities)) - np.copysign(self._squeezed(np.abs(leads)), leads)
        return [
            sigmoid(logits + np.copysign(self._squeezed(np.abs(end)), end))
            for end in (leads - spreads, leads + spreads)
        ]

    def linear_form(self, _places: np.ndarray, outputs: int) -> tuple[np.ndarray, np.ndarray]:
        """The slopes and intercepts that turn a typical score into a logit."""
        return np.full(outputs, self._squeezed(np.array(self.scale)) / self.scale), np.zeros(outputs)

    def _squeezed(self, gaps: np.ndarray) -> np.ndarray:
        return self.far * gaps + (self.near - self.far) * self.scale * np.log1p(gaps / self.scale)


@dataclass(eq=False)
class LabelCalibration:
    """For multi-label data: each label's Platt scaling, and the score above which the label is given."""

    slopes: np.ndarray
    intercepts: np.ndarray
    thresholds: np.ndarray

    def check(self, outputs: int) -> None:
        for array in (self.slopes, self.intercepts, self.thresholds):
            require_array(array, np.float64, (outputs,))

    @classmethod
    def fit(cls, scores: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> "LabelCalibration":
        labels = scores.shape[1]
        if len(scores) < FEWEST_ROWS:
            return cls(np.ones(labels), np.zeros(labels), np.zeros(labels))
        scale = float(np.abs(scores).mean()) or 1.0
        columns, truth = np.ascontiguousarray(scores.T) / scale, np.ascontiguousarray(truth.T)
        # A rare label borrows from the map that fits all labels together.
        step = max(1, columns.size // 200_000)
        shared = _platt(
            columns[:, ::step].ravel(),
            truth[:, ::step].ravel(),
            np.tile(weights[::step], labels),
            np.array([1.0, 0.0]),
            0.02,
        )
        slopes, intercepts = np.array(
            [_platt(*pair, weights, shared, 0.3) for pair in zip(columns, truth, strict=True)]
        ).T
        cuts = _f1_cuts(slopes[:, None] * columns + intercepts[:, None], truth, weights)
        return cls(slopes / scale, intercepts.copy(), (cuts - intercepts) / slopes * scale)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return sigmoid(scores * self.slopes + self.intercepts)

    def choose(self, scores: np.ndarray) -> np.ndarray:
        return scores > self.thresholds

    def shifted(self, scores: np.ndarray, variances: np.ndarray, deviations: float) -> list[np.ndarray]:
        return [self.probabilities(scores + side * np.sqrt(variances)) for side in (-deviations, deviations)]

    def linear_form(self, places: np.ndarray, outputs: int) -> tuple[np.ndarray, np.ndarray]:
        """The slopes and intercepts, at these places among more labels."""
        slopes, intercepts = (np.full(outputs, np.median(own)) for own in (self.slopes, self.intercepts))
        slopes[places], intercepts[places] = self.slopes, self.intercepts
        return slopes, intercepts


def _platt(scores: np.ndarray, truth: np.ndarray, weights: np.ndarray, start: np.ndarray, pull: float) -> np.ndarray:
    inputs = np.zeros((2, 2, len(scores)), np.float32)
    inputs[0, 1], inputs[1, 1] = scores, 1
    targets = np.stack([~truth, truth]).astype(np.float32)
    return minimise_log_loss(inputs, targets, weights, start, np.full(2, pull), np.array([1e-2, -np.inf]))


def _f1_cuts(logits: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each label's cut in log odds. A calibrated label's F1 is best when cut at half that F1 (Lipton et al. 2014).

    The best F1 is steadier than the place where it occurs. It is averaged with the F1 of all labels pooled, by how
    much the label counts in each: that cut is best for macro-F1 and micro-F1 together.
    """
    cuts = np.linspace(-4, 0.5, 46)
    bins = np.clip((logits - cuts[0]) / (cuts[1] - cuts[0]) + 1, 0, len(cuts)).astype(np.intp)

    def above(row_weights: np.ndarray) -> np.ndarray:
        counts = [np.bincount(row, mass, len(cuts) + 1) for row, mass in zip(bins, row_weights, strict=True)]
        return np.cumsum(np.array(counts)[:, ::-1], axis=1)[:, ::-1]

    hits, given = above(truth * weights), above(np.broadcast_to(weights, truth.shape))
    totals = given[:, 1:] + hits[:, :1] + 1e-9
    own, pooled = (2 * hits[:, 1:] / totals).max(axis=1), (2 * hits[:, 1:].sum(axis=0) / totals.sum(axis=0)).max()
    rarity = hits[:, 0].mean() / (hits[:, 0] + 1)
    probability = np.clip((rarity * own + pooled) / (rarity + 1) / 2, 0.1, 0.5)
    return np.log(probability / (1 - probability))
