"""Training the two neural document models. Each ends as arrays that the ordinary scorer and featuriser use."""

from collections.abc import Sequence

import numpy as np

from textodds.errors import requiring
from textodds.matrix import Matrix
from textodds.models.network import OutputLayer
from textodds.models.problem import NEVER_HELD_OUT, Fit, Problem
from textodds.models.scorer import Scorer
from textodds.neural.encoder import Encoder
from textodds.neural.training import best_device, seeded, train, using_threads

with requiring("neural"):
    import torch
    from torch import Tensor, nn

_BATCH_SIZE = 32
_HIDDEN_UNITS = 64
_LOGIT_SCALE = 10  # embeddings have length 1


def _loss(scores: Tensor, truth: np.ndarray, weights: np.ndarray) -> Tensor:
    """`truth` is class numbers or a (rows, labels) mask."""
    target, weight = torch.as_tensor(truth, device=scores.device), torch.as_tensor(weights, device=scores.device)
    if scores.shape[1] > 1 and truth.ndim == 1:
        losses = nn.functional.cross_entropy(scores.float(), target.long(), reduction="none")
    else:
        losses = nn.functional.binary_cross_entropy_with_logits(
            scores.float(), target.float().view_as(scores), reduction="none"
        ).sum(1)
    return (losses * weight.float()).mean()


def _epochs(rows: int, batch_size: int, usual: int, fewest_steps: int) -> int:
    """A small file gets more passes."""
    return int(np.clip(fewest_steps // -(-rows // batch_size), usual, 10 * usual))


def fit_network(problem: Problem, truth: np.ndarray, epochs: int | None) -> tuple[Fit, OutputLayer]:
    """One hidden layer over the features. The held-out rows are scored by a network trained without them."""

    def fitted(rows: np.ndarray) -> tuple[Scorer, OutputLayer]:
        return _network(problem.matrix.take(rows), truth[rows], problem.weights[rows], len(problem.outputs), epochs)

    scores = np.empty((0, len(problem.outputs)))
    with using_threads(problem.threads):
        if len(problem.held_out):
            hidden, top = fitted(problem.order[problem.folds[problem.order] == NEVER_HELD_OUT])
            scores = top.scores(hidden.score(problem.unseen))
        hidden, top = fitted(problem.order)
    return Fit(hidden, scores), top


def _network(
    matrix: Matrix, truth: np.ndarray, weights: np.ndarray, outputs: int, epochs: int | None
) -> tuple[Scorer, OutputLayer]:
    weights, batch_size = weights / weights.mean(), max(_BATCH_SIZE, min(matrix.rows // 100, 512))
    with seeded(0):
        embedding, bias = (
            nn.EmbeddingBag(matrix.width, _HIDDEN_UNITS, mode="sum"),
            nn.Parameter(torch.zeros(_HIDDEN_UNITS)),
        )
        nn.init.normal_(embedding.weight, std=0.01)
        embedding.register_parameter("bias", bias)
        top = nn.Sequential(nn.ReLU(), nn.Dropout(0.5), nn.Linear(_HIDDEN_UNITS, outputs))

        def loss_of(rows: np.ndarray) -> Tensor:
            offsets, columns, values = (torch.as_tensor(part, device=best_device()) for part in matrix.take(rows)[:3])
            hidden = embedding(columns.long(), offsets[:-1], nn.functional.dropout(values, 0.3)) + embedding.bias
            return _loss(top(hidden), truth[rows], weights[rows])

        epochs = epochs or _epochs(matrix.rows, batch_size, 4, 400)
        train({embedding: 5e-3, top: 5e-3}, loss_of, np.zeros(matrix.rows, int).tolist(), epochs, batch_size)
    arrays = [part.detach().cpu().numpy().copy() for part in (embedding.weight, bias, top[2].weight.T, top[2].bias)]
    return Scorer.from_dense(*arrays[:2]), OutputLayer(*arrays[2:])


def fine_tuned(
    encoder: Encoder, texts: Sequence[str], truth: np.ndarray, weights: np.ndarray, outputs: int, epochs: int | None
) -> Encoder:
    """The encoder, trained so that a linear model of its embeddings tells these labels apart."""
    encodings, weights = encoder.tokenise(texts), weights / weights.mean()
    with seeded(0):
        body, top = encoder.module(), nn.Linear(encoder.width, outputs)

        def loss_of(rows: np.ndarray) -> Tensor:
            embedded = encoder.pooled(body, [encodings[row] for row in rows])
            return _loss(top(_LOGIT_SCALE * embedded), truth[rows], weights[rows])

        epochs = epochs or _epochs(len(texts), _BATCH_SIZE, 3, 100)
        train({body: encoder.learning_rate, top: 3e-3}, loss_of, list(map(len, encodings)), epochs, _BATCH_SIZE)
    return encoder.tuned(body)
