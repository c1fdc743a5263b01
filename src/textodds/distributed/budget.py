"""What fits in memory: how much text at once, and how many n-grams."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from textodds.classifier import recipe
from textodds.classifier.recipe import Settings
from textodds.models.scorer import MAX_DENSE_WEIGHTS

# Measured peaks, rounded up.
_INTERPRETER_BYTES = 300e6
_BYTES_PER_ENTRY = 35
_BYTES_PER_NGRAM, _BYTES_PER_WEIGHT = 170, 20
_WORDS_PER_BYTE = 0.25
_LEAST_ROOM = 150e6
_MOST_NGRAMS, _LARGEST_CHUNK = 20_000_000, 2**27


def usable_memory() -> int:
    """Two thirds of this machine's memory, or of its container's."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else 2**34]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(limits) * 2 // 3


@dataclass(frozen=True)
class Budget:
    memory: int
    settings: Settings

    @property
    def _room(self) -> float:
        return max(self.memory - _INTERPRETER_BYTES, _LEAST_ROOM)

    @property
    def text_at_once(self) -> int:
        """The most bytes of text that can be trained on in memory."""
        if self.settings["model"] == "auto":  # It takes fewer views of more text.
            return int(self._room / (25 if self._room > 4e9 else 60))
        sizes = (
            (v.longest - v.shortest + 1) * (_WORDS_PER_BYTE if v.of_words else 1)
            for v in recipe.plain_views(self.settings)
        )
        return int(self._room / (2 + _BYTES_PER_ENTRY * sum(sizes)))

    @property
    def chunk_bytes(self) -> int:
        """Leaves most of the room to the vocabulary."""
        return min(self.text_at_once // 3, _LARGEST_CHUNK)

    def ngrams(self, labels: int) -> int:
        weights = min(labels, 8) if recipe.is_bayes(self.settings) else labels
        affordable = 0.6 * self._room / (_BYTES_PER_NGRAM + _BYTES_PER_WEIGHT * weights)
        return int(min(affordable, _MOST_NGRAMS, 0.9 * MAX_DENSE_WEIGHTS / weights))
