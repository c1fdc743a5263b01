"""A pretrained transformer: fetched once by name, then kept whole inside the model file.

What is kept is JSON and arrays. Rebuilding uses only the architectures that ship with transformers, and no network.
"""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from textodds.errors import InputError, requiring
from textodds.neural.training import arrays_of, best_device, infer, padded, rebuild
from textodds.text import Texts
from textodds.validation import Malformed, require, require_array

with requiring("neural"):
    import tokenizers
    import torch
    import transformers

_MOST_TOKENS = 512
_TEXTS_AT_ONCE = 4096


@dataclass(eq=False)
class Encoder:
    name: str  # only for display
    config: str  # JSON, as transformers writes it
    tokeniser: str  # JSON, as tokenizers writes it
    max_tokens: int
    weights: dict[str, np.ndarray]

    @classmethod
    def pretrained(cls, source: str | os.PathLike[str]) -> "Encoder":
        """From a name on Hugging Face or a folder, with safetensors weights and no code of its own."""
        name = os.fspath(source)
        try:
            with _quiet():
                tokeniser = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
                module, report = transformers.AutoModel.from_pretrained(
                    name, trust_remote_code=False, use_safetensors=True, dtype=torch.float32, output_loading_info=True
                )
        except Exception as error:  # The hub, its HTTP client and each file's parser raise types of their own.
            cause = str(error).strip().partition("\n")[0][:200]
            raise InputError(
                f'Cannot load the encoder "{name}" ({cause}). Give the name of a model on Hugging Face, or a folder '
                "with config.json, model.safetensors and the tokenizer's files."
            ) from None
        backend = getattr(tokeniser, "backend_tokenizer", None)
        if backend is None or len(tokeniser) <= len(tokeniser.all_special_ids):
            raise InputError(f'The encoder "{name}" has no usable tokenizer. Add its tokenizer.json.')
        if module.config.is_encoder_decoder or any("pooler" not in key for key in report["missing_keys"]):
            raise InputError(f'"{name}" is not a complete text encoder. Choose one like BERT, RoBERTa or MiniLM.')
        backend.no_padding()
        backend.no_truncation()
        positions = getattr(module.config, "max_position_embeddings", _MOST_TOKENS)
        # RoBERTa's positions start at 2, which its tokenizer may not say.
        max_tokens = min(tokeniser.model_max_length, positions - 2, _MOST_TOKENS)
        shown = Path(name).resolve().name if Path(name).is_dir() else name
        config = module.config.to_json_string(use_diff=False).replace(json.dumps(name), '""')
        return cls(shown, config, backend.to_str(), max_tokens, arrays_of(module))

    def check(self) -> None:
        require(isinstance(self.name, str) and isinstance(self.max_tokens, int) and isinstance(self.weights, dict))
        try:
            # Sizes are compared before anything is allocated, so a small file cannot ask for a huge network.
            require(self._config.num_hidden_layers <= len(self.weights))
            with torch.device("meta"):
                skeleton = self._untrained()
            require(8 <= self.max_tokens <= getattr(self._config, "max_position_embeddings", _MOST_TOKENS))
            token_ids = [*self._tokeniser.get_vocab().values(), *self._tokeniser.encode("", "").ids]
            require(max(token_ids) < skeleton.get_input_embeddings().num_embeddings)
        except Exception:  # tokenizers raises a bare Exception, and a configuration can fail in any way.
            raise Malformed from None
        require_weights(skeleton, self.weights)

    @property
    def width(self) -> int:
        return self._config.hidden_size

    @property
    def token_width(self) -> int:
        """Of the token embeddings, which are narrower than the states in ALBERT and ELECTRA."""
        return getattr(self._config, "embedding_size", self.width)

    @property
    def learning_rate(self) -> float:
        """For fine-tuning. Wider and deeper networks need smaller steps: 1e-4 for MiniLM-L6, 3.5e-5 for BERT-base."""
        return 1e-4 * (384 / self.width) * (6 / self._config.num_hidden_layers) ** 0.5

    def module(self) -> torch.nn.Module:
        """A fresh copy of the network, whose token embeddings are frozen.

        They are half of a small encoder's weights, and few of them meet enough examples to improve.
        """
        module = rebuild(self._untrained, self.weights)
        module.get_input_embeddings().requires_grad_(False)
        for name, part in list(module.named_modules()):
            if isinstance(part, torch.nn.Dropout):
                module.set_submodule(name, _ByteDropout(part.p).eval())
        return module

    def tuned(self, module: torch.nn.Module) -> "Encoder":
        """This encoder with the weights that `module` has now."""
        return replace(self, weights=arrays_of(module))

    def tokenise(self, texts: Sequence[str], pairs: Sequence[str] | None = None) -> list[tokenizers.Encoding]:
        """Each text's `ids`, `type_ids`, `sequence_ids` and `offsets` (in characters), cut to `max_tokens`."""
        clean = Texts.of(texts).to_arrow().to_pylist()
        if pairs is not None:
            clean = list(zip(clean, Texts.of(pairs).to_arrow().to_pylist(), strict=True))
        return self._tokeniser.encode_batch(clean)

    def inputs(self, encodings: Sequence[tokenizers.Encoding]) -> dict[str, torch.Tensor]:
        """A batch as the module's keyword arguments."""
        inputs = {
            "input_ids": padded([encoding.ids for encoding in encodings], self._config.pad_token_id or 0),
            "attention_mask": padded([encoding.attention_mask for encoding in encodings]),
        }
        if getattr(self._config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = padded([encoding.type_ids for encoding in encodings])
        return inputs

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, width): the mean of each text's token states, scaled to length 1."""
        parts = [self._embed(texts[at : at + _TEXTS_AT_ONCE]) for at in range(0, len(texts), _TEXTS_AT_ONCE)]
        return np.concatenate([np.empty((0, self.width), np.float32), *parts])

    def _embed(self, texts: Sequence[str]) -> np.ndarray:
        # Tokenising all of a huge text only to cut it would take far longer than encoding what is left.
        encodings = self.tokenise([text[: 20 * self.max_tokens] for text in texts])
        lengths = [len(encoding) for encoding in encodings]
        return np.array(
            infer(lambda rows: self.pooled(self._frozen, [encodings[r] for r in rows]), lengths, "Encoding")
        )

    def pooled(self, module: torch.nn.Module, encodings: Sequence[tokenizers.Encoding]) -> torch.Tensor:
        inputs = {name: part.to(best_device()) for name, part in self.inputs(encodings).items()}
        states = module(**inputs).last_hidden_state
        return torch.nn.functional.normalize((states * inputs["attention_mask"][..., None]).sum(1))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    @cached_property
    def _frozen(self) -> torch.nn.Module:
        return self.module().to(best_device())

    @cached_property
    def _config(self) -> Any:
        # These settings could name a kernel or code to fetch. The rest only describe shapes.
        fetching = ("attn_implementation", "experts_implementation", "auto_map", "quantization")
        settings = json.loads(self.config)
        return transformers.AutoConfig.for_model(
            **{name: value for name, value in settings.items() if not any(word in name for word in fetching)}
        )

    @cached_property
    def _tokeniser(self) -> tokenizers.Tokenizer:
        tokeniser = tokenizers.Tokenizer.from_str(self.tokeniser)
        tokeniser.no_padding()
        tokeniser.enable_truncation(self.max_tokens)
        tokeniser.encode_special_tokens = True  # A text that holds "[SEP]" is only text.
        return tokeniser

    def _untrained(self) -> Any:
        with _quiet():
            return transformers.AutoModel.from_config(self._config, trust_remote_code=False, dtype=torch.float32)


class _ByteDropout(torch.nn.Dropout):
    """Dropout that gets eight choices from each random number. PyTorch's own took 15% of training on a CPU."""

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        if not (self.training and self.p and values.is_cpu):
            return super().forward(values)
        noise = torch.empty(values.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None).view(torch.uint8)
        dropped = min(round(256 * self.p), 255)
        kept = noise[: values.numel()].view(values.shape) >= dropped
        return values * kept.to(values.dtype).mul_(256 / (256 - dropped))


def require_weights(module: torch.nn.Module, weights: Any) -> None:
    """Check loaded arrays against a module, which may be on the `meta` device."""
    expected = module.state_dict()
    require(isinstance(weights, dict) and weights.keys() == expected.keys())
    for name, tensor in expected.items():
        require_array(weights[name], np.float16 if tensor.is_floating_point() else np.int64, tuple(tensor.shape))


@contextmanager
def _quiet() -> Iterator[None]:
    """transformers draws a bar and a table of unused weights on every load."""
    logging = transformers.utils.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
