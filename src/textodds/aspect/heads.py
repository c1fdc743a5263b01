"""The three neural families. Each turns the encoder's word states into scores, and says where it looked."""

from collections.abc import Callable
from typing import NamedTuple

from textodds.errors import requiring

with requiring("neural"):
    import torch
    from torch import Tensor, nn

HOPS = 3
PATH_STEPS = 4
FARTHEST = 12  # Words farther than this, in the tree or in the text, are alike.
_GRAPH_LAYERS = 2
_KEY_WIDTH = 64
_EMBEDDING_WIDTH = 16
_DROPOUT = 0.1


class Words(NamedTuple):
    """A batch. Every tensor starts (mentions, words)."""

    states: Tensor  # from the encoder
    present: Tensor  # False for padding
    offsets: Tensor  # signed distance to the aspect in the text
    distances: Tensor  # to the aspect in the tree
    heads: Tensor  # each word's head in the tree, or -1
    paths: Tensor  # the numbers of the first PATH_STEPS steps to the aspect, with 0 for none

    def aspect_shares(self) -> Tensor:
        inside = (self.offsets == 0) & self.present
        return inside / inside.sum(1, keepdim=True).clamp(min=1)


def _weighted(weights: Tensor, states: Tensor) -> Tensor:
    return (weights[:, None] @ states)[:, 0]


class _Hop(nn.Module):
    """`weight_i = softmax(v . tanh(K state_i + Q query + steering_i) + prior_i)`, over the words i."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.key, self.query = nn.Linear(width, _KEY_WIDTH), nn.Linear(width, _KEY_WIDTH, bias=False)
        self.score = nn.Linear(_KEY_WIDTH, 1, bias=False)

    def forward(self, words: Words, query: Tensor, steering: Tensor | float = 0, prior: Tensor | float = 0) -> Tensor:
        scores = self.score(torch.tanh(self.key(words.states) + self.query(query)[:, None] + steering))[..., 0]
        return (scores.float() + prior).masked_fill(~words.present, -1e9).softmax(1)


class AttentionHead(nn.Module):
    """Multi-hop attention (Tang, Qin & Liu 2016): the query starts as the aspect, and each hop adds what it reads."""

    def __init__(self, width: int, classes: int, _steps: int) -> None:
        super().__init__()
        self.hops = nn.ModuleList(_Hop(width) for _ in range(HOPS))
        self.output = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(width, classes))

    def guidance(self, words: Words) -> list[tuple[Tensor, ...]]:
        """Each hop's steering and prior."""
        return [()] * HOPS

    def forward(self, words: Words) -> tuple[Tensor, Tensor]:
        """(mentions, classes) scores, and (mentions, hops, words) weights."""
        query, looks = _weighted(words.aspect_shares(), words.states), []
        for hop, guidance in zip(self.hops, self.guidance(words), strict=True):
            looks.append(hop(words, query, *guidance))
            query = query + _weighted(looks[-1], words.states)
        return self.output(query / (HOPS + 1)), torch.stack(looks, 1)


class PathHead(AttentionHead):
    """Attention that each word's labelled path and distances to the aspect steer.

    Syntax enters only the weights; what is read, and so the polarity, is the words' meaning. The prior falls with
    distance in the tree, at first steeply for the first hop and hardly at all for the last, and then as is learned.
    """

    def __init__(self, width: int, classes: int, steps: int) -> None:
        super().__init__(width, classes, steps)
        self.steps = nn.Embedding(steps, _EMBEDDING_WIDTH)
        self.distances = nn.Embedding(FARTHEST + 1, _EMBEDDING_WIDTH)
        self.offsets = nn.Embedding(2 * FARTHEST + 1, _EMBEDDING_WIDTH)
        self.steering = nn.Sequential(
            nn.Linear((PATH_STEPS + 2) * _EMBEDDING_WIDTH, _KEY_WIDTH),
            nn.GELU(),
            nn.Linear(_KEY_WIDTH, HOPS * _KEY_WIDTH),
        )
        self.decay = nn.Parameter(torch.linspace(1, 0.1, HOPS))

    def guidance(self, words: Words) -> list[tuple[Tensor, ...]]:
        distances = words.distances.clamp(max=FARTHEST)
        offsets = words.offsets.clamp(-FARTHEST, FARTHEST) + FARTHEST
        places = torch.cat([self.steps(words.paths).flatten(2), self.distances(distances), self.offsets(offsets)], 2)
        # The query holds the aspect's own words already, so they get no head start.
        remoteness = torch.where(distances == 0, 3, distances)
        priors = [-decay * remoteness for decay in self.decay]
        return list(zip(self.steering(places).chunk(HOPS, 2), priors, strict=True))


class GraphHead(nn.Module):
    """Graph convolutions along the tree, then one hop of attention from the aspect (Zhang, Li & Song 2019).

    A layer's weights are each word's share in what has reached the aspect by then.
    """

    def __init__(self, width: int, classes: int, _steps: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(_GRAPH_LAYERS))
        self.hop = _Hop(width)
        self.output = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(width, classes))

    def forward(self, words: Words) -> tuple[Tensor, Tensor]:
        places = torch.arange(words.heads.shape[1], device=words.heads.device)
        upward = words.heads[..., None] == places
        linked = (upward | upward.mT) & words.present[:, None] | (places[:, None] == places)
        means = linked / linked.sum(2, keepdim=True)
        states, looks = words.states, [words.aspect_shares()]
        for layer in self.layers:
            states = states + torch.relu(layer(means @ states))
            looks.append(_weighted(looks[-1], means).float())
        query = _weighted(looks[0], states)
        looks.append(self.hop(words, query))
        return self.output((query + _weighted(looks[-1], words.states)) / 2), torch.stack(looks[1:], 1)


HEADS: dict[str, Callable[[int, int, int], nn.Module]] = {
    "attention": AttentionHead,
    "graph": GraphHead,
    "path": PathHead,
}
