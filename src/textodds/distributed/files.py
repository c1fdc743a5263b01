"""From files to a model, by whichever route fits: in memory, streamed, or on a cluster."""

from typing import Any

from textodds.classifier import training
from textodds.classifier.estimator import examples_of
from textodds.classifier.inputs import Inputs
from textodds.classifier.model import Model
from textodds.classifier.recipe import Settings
from textodds.distributed.budget import Budget, usable_memory
from textodds.distributed.parts import LocalParts, chunks
from textodds.distributed.training import streamable, train_in_parts
from textodds.errors import InputError
from textodds.options import byte_size
from textodds.readers import Source
from textodds.readers.dataset import Dataset

_PACKED_RATIO = 10  # a file this many times smaller than what fits is taken to fit, whatever its compression


def train_on(source: Source, settings: Settings, threads: int | None, memory: int | str | None, cluster: Any) -> Model:
    try:
        memory = None if memory is None else byte_size(memory)
    except ValueError as error:
        raise InputError(f"memory must be {error}, not {memory!r:.40}.") from None
    whole = Budget(memory or usable_memory(), settings)
    streamed, notes = streamable(settings)
    budget = Budget(whole.memory, streamed)
    if cluster is not None:
        from textodds.distributed.cluster import ClusterParts, connected, worker_memory

        with connected(cluster) as client:
            budget = Budget(memory or worker_memory(client) or whole.memory, streamed)
            model = train_in_parts(ClusterParts.of(client, source, budget.chunk_bytes), budget, 1)
    elif _fits(source, whole.text_at_once):
        rows, notes = Dataset(source), []
        model = training.train(settings, examples_of(Inputs.of(rows), rows, None, None), threads)
    else:
        model = train_in_parts(
            LocalParts(lambda: chunks(source, budget.chunk_bytes), budget.chunk_bytes), budget, threads
        )
    model.text_column, model.notes = source.text_column, notes + model.notes
    return model


def _fits(source: Source, most_bytes: int) -> bool:
    return (source.size is not None and source.size * _PACKED_RATIO < most_bytes) or source.is_within(most_bytes)
