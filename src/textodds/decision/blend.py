"""How far to trust each of several models, by how their held-out scores fit the truth together."""

from typing import NamedTuple

import numpy as np

from textodds.decision.calibration import FEWEST_ROWS, by_class, minimise_log_loss, soft_truth

_MOST_SCORES = 200_000
_PULL = 4.0  # towards the first guess, in rows' worth of evidence


class Blend(NamedTuple):
    shares: np.ndarray  # of each member; none is negative
    bias: np.ndarray  # of each output


def fit_blend(
    scores: np.ndarray, guess: np.ndarray, truth: np.ndarray, weights: np.ndarray, rates: np.ndarray
) -> Blend:
    """`scores` is (members, rows, outputs), and `rates` is each label's share of the training rows."""
    outputs, multilabel = scores.shape[2], truth.ndim == 2
    if multilabel or outputs == 1:
        priors = np.log(rates / (1 - rates))[-outputs:]
        biases = np.stack([priors, np.ones(outputs)]) if outputs > 1 else np.ones((1, 1))
    else:
        biases = (np.log(rates) - np.log(rates).mean())[None]
    if len(truth) < FEWEST_ROWS:
        return Blend(guess, np.zeros(outputs))
    step = -(-scores[0].size // _MOST_SCORES)
    scores, truth, weights = scores[:, ::step], truth[::step], weights[::step] / weights.mean()
    inputs = np.concatenate(
        [scores, np.broadcast_to(biases[:, None], (len(biases), *scores.shape[1:]))], dtype=np.float32
    )
    if multilabel:  # every (row, label) is one yes-or-no question
        inputs, truth, weights = inputs.reshape(len(inputs), -1, 1), truth.ravel().astype(int), weights.repeat(outputs)
    inputs = np.ascontiguousarray(by_class(inputs).transpose(0, 2, 1))
    inputs -= inputs.mean(axis=1, keepdims=True)
    spreads = np.sqrt(np.mean(inputs**2, axis=(1, 2))) + np.float32(1e-6)
    inputs /= spreads[:, None, None]
    start = np.append(guess, np.zeros(len(biases))) * spreads
    lowest = np.append(np.zeros(len(guess)), np.full(len(biases), -np.inf))
    targets = soft_truth(truth, inputs.shape[1])
    found = minimise_log_loss(inputs, targets, weights, start, np.full(len(start), _PULL), lowest) / spreads
    return Blend(found[: len(guess)], found[len(guess) :] @ biases)
