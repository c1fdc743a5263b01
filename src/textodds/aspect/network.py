"""A fine-tuned encoder with one of the heads on top."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from textodds.aspect.context import Context
from textodds.aspect.heads import HEADS, PATH_STEPS, Words
from textodds.errors import requiring
from textodds.neural.encoder import Encoder, require_weights
from textodds.neural.training import arrays_of, best_device, infer, padded, rebuild, seeded, train
from textodds.validation import require, require_strings

with requiring("neural"):
    import torch
    from torch import Tensor, nn

_BATCH_SIZE = 16
_HEAD_RATE = 1e-3
_LABEL_SMOOTHING = 0.1
_NO_STEP, _RARE_STEP, _FIRST_STEP = range(3)


class _Example(NamedTuple):
    encoding: Any  # of the pair (window, aspect)
    token_spans: np.ndarray  # (tokens, 2), empty outside the window
    marks: np.ndarray  # (tokens,): 1 within the aspect
    words: np.ndarray  # (words, 5 + PATH_STEPS): start, end, offset, distance, head, path


def usual_epochs(rows: int) -> int:
    """Three passes, or two over many rows: more only overfit. A small file gets up to 20, to reach 150 steps."""
    return max(3 if rows < 5000 else 2, min(150 * _BATCH_SIZE // rows, 20))


class _Top(nn.Module):
    """What is added to the encoder: a mark on the aspect's tokens, which tells a repeated word apart, and the head."""

    def __init__(self, family: str, token_width: int, width: int, classes: int, steps: int) -> None:
        super().__init__()
        self.mark = nn.Parameter(torch.zeros(token_width))
        self.head = HEADS[family](width, classes, steps)


@dataclass(eq=False)
class Network:
    family: str
    encoder: Encoder
    classes: int
    steps: list[str]  # the steps of a path that have an embedding of their own
    weights: dict[str, np.ndarray]

    @classmethod
    def fit(
        cls,
        family: str,
        encoder: Encoder,
        contexts: Sequence[Context],
        codes: np.ndarray,
        classes: int,
        epochs: int,
        seed: int,
    ) -> "Network":
        counts = Counter(step for context in contexts for step in context.routes.steps if step)
        draft = cls(family, encoder, classes, sorted(step for step, count in counts.items() if count >= 5), {})
        examples = draft._examples(contexts)
        with seeded(seed):
            body, top = encoder.module(), draft._untrained_top()

            def loss_of(rows: np.ndarray) -> Tensor:
                scores, _ = draft._run(body, top, [examples[row] for row in rows])
                truth = torch.as_tensor(codes[rows], dtype=torch.long, device=scores.device)
                return nn.functional.cross_entropy(scores, truth, label_smoothing=_LABEL_SMOOTHING)

            rates = {body: encoder.learning_rate, top: _HEAD_RATE}
            train(rates, loss_of, [len(example.encoding) for example in examples], epochs, _BATCH_SIZE)
        return cls(family, encoder.tuned(body), classes, draft.steps, arrays_of(top))

    def check(self, outputs: int) -> None:
        require(self.family in HEADS and isinstance(self.encoder, Encoder) and type(self.classes) is int)
        require(self.classes == max(outputs, 2))
        require_strings(self.steps)
        self.encoder.check()
        with torch.device("meta"):
            require_weights(self._untrained_top(), self.weights)

    def scores(self, contexts: Sequence[Context]) -> np.ndarray:
        """(mentions, outputs). Two classes share one output, as in every other model."""
        scores = np.array(self._infer(contexts, 0), np.float64).reshape(len(contexts), self.classes)
        return np.diff(scores) if self.classes == 2 else scores

    def word_weights(self, context: Context) -> np.ndarray:
        """(hops, words): each hop's weights, which sum to 1."""
        return self._infer([context], 1)[0]

    def _infer(self, contexts: Sequence[Context], output: int) -> list[np.ndarray]:
        examples = self._examples(contexts)
        return infer(
            lambda rows: self._run(*self._modules, [examples[row] for row in rows])[output],
            [len(example.encoding) for example in examples],
            "Predicting",
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_modules"}

    @cached_property
    def _modules(self) -> tuple[nn.Module, _Top]:
        return self.encoder.module().to(best_device()), rebuild(self._untrained_top, self.weights).to(best_device())

    def _untrained_top(self) -> _Top:
        return _Top(
            self.family, self.encoder.token_width, self.encoder.width, self.classes, _FIRST_STEP + len(self.steps)
        )

    def _examples(self, contexts: Sequence[Context]) -> list[_Example]:
        encodings = self.encoder.tokenise([c.text for c in contexts], [c.aspect for c in contexts])
        numbers = {"": _NO_STEP} | {step: number for number, step in enumerate(self.steps, _FIRST_STEP)}
        examples = []
        for context, encoding in zip(contexts, encodings, strict=True):
            origin, reach = 0, len(context.text)
            while len(encoding) >= self.encoder.max_tokens and reach:  # Cutting off the end could lose the aspect.
                reach = reach * 2 // 3
                origin = max(context.start - reach, 0)
                [encoding] = self.encoder.tokenise([context.text[origin : context.end + reach]], [context.aspect])
            spans = (np.array(encoding.offsets) + origin) * np.array([[part == 0] for part in encoding.sequence_ids])
            marks = (spans[:, 0] < context.end) & (spans[:, 1] > context.start)
            distances, nearer, steps = context.routes
            path = [np.array([numbers.get(step, _RARE_STEP) for step in steps])]
            while len(path) < PATH_STEPS:
                path.append(path[-1][nearer])
            places = context.parse.starts, context.parse.ends, context.word_offsets, distances, context.heads
            examples.append(_Example(encoding, spans, marks, np.column_stack([*places, *path])))
        return examples

    def _run(self, body: Any, top: _Top, examples: Sequence[_Example]) -> tuple[Tensor, Tensor]:
        device = top.mark.device
        encodings, *columns = zip(*examples, strict=True)
        inputs = {name: part.to(device) for name, part in self.encoder.inputs(encodings).items()}
        spans, marks, words = (padded(column).to(device) for column in columns)
        embedded = body.get_input_embeddings()(inputs.pop("input_ids")) + marks[..., None] * top.mark
        tokens = body(inputs_embeds=embedded, **inputs).last_hidden_state
        # The parser and the encoder split text differently: a word is the mean of the tokens that overlap it.
        overlap = (spans[:, None, :, 0] < words[..., 1:2]) & (spans[:, None, :, 1] > words[..., 0:1])
        states = (overlap / overlap.sum(2, keepdim=True).clamp(min=1)) @ tokens
        return top.head(Words(states, overlap.any(2), words[..., 2], words[..., 3], words[..., 4], words[..., 5:]))
