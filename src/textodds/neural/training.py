"""The one training loop, and the way a network's weights become arrays and come back."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from textodds.errors import InputError, requiring
from textodds.progress import tracked

with requiring("neural"):
    import torch

_WARM_UP = 0.1
_BATCHES_SORTED_TOGETHER = 48
_TOKENS_PER_INFERENCE = 2048


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed initial weights and dropout, and leave the caller's random state as it was."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def train(
    rates: Mapping[torch.nn.Module, float],
    loss_of: Callable[[np.ndarray], torch.Tensor],
    lengths: Sequence[int],
    epochs: int,
    batch_size: int,
) -> None:
    """Minimise `loss_of(rows)` by AdamW, with each module's rate rising to the one given and then falling to zero.

    The modules move to `best_device()`, where `loss_of` must put its inputs. `lengths` has each row's tokens.
    Randomness comes from PyTorch's generator: see `seeded`.
    """
    device = best_device()
    groups: list[dict[str, Any]] = [
        {"params": [weight for weight in module.to(device).train().parameters() if weight.requires_grad], "lr": rate}
        for module, rate in rates.items()
    ]
    weights = [weight for group in groups for weight in group["params"]]
    batches = [rows for _ in range(epochs) for rows in _shuffled_batches(np.asarray(lengths), batch_size)]
    steps = len(batches)
    optimiser = torch.optim.AdamW(groups, weight_decay=0.01, fused=device.type in ("cpu", "cuda"))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP * steps + 1), (steps - step) / ((1 - _WARM_UP) * steps))
    )
    halved = _has_bfloat16(device)
    for rows in tracked(batches, "Training", steps):
        with torch.autocast(device.type, torch.bfloat16, enabled=halved):
            loss = loss_of(rows)
        loss.backward()
        if not torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True).isfinite():
            raise InputError("Training diverged: the loss is no longer a number. Try another encoder.")
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    for module in rates:
        module.eval()


def infer(output_of: Callable[[np.ndarray], torch.Tensor], lengths: Sequence[int], stage: str) -> list[np.ndarray]:
    """Each row's output, worked out in batches of like length.

    It is in full precision, so that a row's answer does not depend on its neighbours or on the machine.
    """
    order = np.argsort(lengths, kind="stable")[::-1]
    batches = []
    while len(order):
        size = max(1, _TOKENS_PER_INFERENCE // max(lengths[order[0]], 1))
        batches.append(order[:size])
        order = order[size:]
    outputs: dict[int, np.ndarray] = {}
    with torch.no_grad():
        for rows in tracked(batches, stage, len(batches)):
            outputs.update(zip(rows.tolist(), output_of(rows).cpu().numpy(), strict=True))
    return [outputs[row] for row in range(len(lengths))]


def padded(rows: Sequence[Any], fill: int = 0) -> torch.Tensor:
    """Sequences of integers, or of rows of them, as one tensor."""
    tensors = [torch.as_tensor(row, dtype=torch.long) for row in rows]
    return torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=fill)


def arrays_of(module: torch.nn.Module) -> dict[str, np.ndarray]:
    """A module's weights in half precision. Predict with `rebuild` of these, so that saving changes no answer."""
    state = module.state_dict().items()
    return {name: (part.half() if part.is_floating_point() else part.long()).cpu().numpy() for name, part in state}


def rebuild(make: Callable[[], torch.nn.Module], arrays: Mapping[str, np.ndarray]) -> Any:
    """The module that `make` builds, with these weights, ready to predict."""
    with torch.random.fork_rng():
        module = make()
    module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    return module.eval()


def _shuffled_batches(lengths: np.ndarray, size: int) -> list[np.ndarray]:
    """Random batches of like length. Padding would otherwise be half of the work."""
    order, batches = torch.randperm(len(lengths)).numpy(), []
    for start in range(0, len(order), size * _BATCHES_SORTED_TOGETHER):
        pool = order[start : start + size * _BATCHES_SORTED_TOGETHER]
        batches += np.array_split(pool[np.argsort(lengths[pool], kind="stable")], -(-len(pool) // size))
    return [batches[at] for at in torch.randperm(len(batches))]


def _has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulation is slower than full precision."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
