"""Learning a vocabulary from training rows, in the same pass that turns them into a matrix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy import uint32, uint64

from textodds.compiled import kernel
from textodds.features.featuriser import Counted, Featuriser, Rows
from textodds.features.ngrams import STEP, Bags, fingerprints
from textodds.features.vocabulary import Vocabulary
from textodds.matrix import Matrix, overlay, owners, stack
from textodds.parallel import ordered_map
from textodds.progress import tracked
from textodds.text import Texts, Unit, tokenise

Batches = Sequence[Callable[[], Rows]]


@dataclass(frozen=True)
class Pruning:
    """Which new n-grams to keep. A whole number is a count of rows, and a fraction is a share of them."""

    min_df: float = 1
    max_df: float = 1.0
    max_features: int | None = None
    repeated_views: tuple[int, ...] = ()  # whose n-grams must be in two rows at least

    def beyond(self, known: int) -> "Pruning":
        """For new n-grams, when this many are kept already."""
        return replace(self, max_features=self.max_features and max(self.max_features - known, 0))

    def choose(self, keys: np.ndarray, frequencies: np.ndarray, rows: int, views: Any = -1) -> np.ndarray:
        fewest, most = (df if isinstance(df, int) else df * rows for df in (self.min_df, self.max_df))
        lone = np.isin(views, self.repeated_views) & (frequencies < 2)
        kept = np.flatnonzero((frequencies >= fewest) & (frequencies <= most) & ~lone)
        if self.max_features is None or len(kept) <= self.max_features:
            return kept
        return kept[commonest(keys[kept], frequencies[kept], self.max_features)]


def commonest(keys: np.ndarray, frequencies: np.ndarray, count: int) -> np.ndarray:
    """The places, in order, of this many features. Keys break ties, so that the order of rows cannot."""
    # Mixed first: choosing by a key's own high bits would crowd one end of the vocabulary's table.
    rank = (frequencies.astype(uint64) << uint64(32)) | ((keys * STEP) >> uint64(32))
    return np.sort(np.argpartition(rank, len(rank) - count)[len(rank) - count :]) if count > 0 else np.empty(0, np.intp)


class Featurised(NamedTuple):
    featuriser: Featuriser
    matrix: Matrix
    fingerprints: np.ndarray  # of each row; equal for repeated rows
    views: np.ndarray  # the view that each column belongs to, or -1
    first_rows: np.ndarray  # a row that has each n-gram, or -1


def learn(start: Featuriser, batches: Batches, pruning: Pruning, threads: int | None) -> Featurised:
    """Add these rows' n-grams to a featuriser. Its own columns keep their places."""

    def read(batch: Callable[[], Rows]) -> tuple[Rows, list[Bags], Any, np.ndarray]:
        rows = batch()
        prints = _numeric_fingerprints(rows)
        if rows.texts is None or not start.reads_text:
            return rows, [], None, prints
        analysis = start.analyse(rows.texts)
        bags, hits = start.analyser.bags(analysis), start.list_hits(rows.texts, analysis)
        return rows if start.encoder else rows._replace(texts=None), bags, hits, prints + fingerprints(analysis.words)

    vocabulary, known = Vocabulary(start.keys), len(start.keys)
    pending, prints, runs = [], [], [(-1, known)]
    for rows, bags, hits, batch_prints in tracked(ordered_map(read, batches, threads), "Reading words", len(batches)):
        counted = []
        for view, bag in enumerate(bags):
            numbers, firsts = vocabulary.add(bag.keys)
            counts = np.ones(0, uint32) if start.weighting in ("binary", "scaled") else bag.counts.copy()
            counted.append(Counted(bag.offsets, numbers, counts))
            runs.append((view, len(firsts)))
        pending.append((rows, counted, hits))
        prints.append(batch_prints)

    seen, total = np.zeros((vocabulary.size, 2), np.int32), 0  # how many rows have each n-gram, and one of them
    for rows, counted, _ in pending:
        for offsets, numbers, _ in counted:
            _count_rows(offsets, numbers, total + 1, seen)
        total += rows.size
    keys, frequencies, first_rows = vocabulary.keys, seen[:, 0].astype(np.int64), seen[:, 1] - 1
    frequencies[:known] += start.frequencies
    views = np.repeat(*np.array(runs).T).astype(np.int8)
    renumbered = None
    if pruning != Pruning():
        kept = pruning.beyond(known).choose(keys[known:], frequencies[known:], total, views[known:])
        kept = np.append(np.arange(known), known + kept)
        renumbered = np.full(len(keys), -1, np.int32)
        renumbered[kept] = np.arange(len(kept))
        keys, frequencies, first_rows, views = keys[kept], frequencies[kept], first_rows[kept], views[kept]
    featuriser = replace(start, keys=keys, frequencies=frequencies, rows=start.rows + total)

    def assemble(at: int) -> Matrix:
        (rows, counted, hits), pending[at] = pending[at], None  # type: ignore[call-overload]
        if renumbered is not None:
            counted = [part._replace(numbers=renumbered.take(part.numbers)) for part in counted]
        return overlay(featuriser.assemble(rows, counted, hits)[0])

    room = sum(len(part.numbers) for _, counted, _ in pending for part in counted)
    matrix = stack(ordered_map(assemble, range(len(pending)), threads), room)
    views = np.append(np.full(featuriser.first_ngram, -1, np.int8), views)
    return Featurised(featuriser, matrix, np.concatenate(prints), views, first_rows)


def transform(featuriser: Featuriser, batches: Batches, threads: int | None) -> Featurised:
    """Rows in a vocabulary that is finished. It does not know which view each n-gram came from."""

    def read(batch: Callable[[], Rows]) -> tuple[Matrix, np.ndarray]:
        rows = batch()
        return featuriser.transform(rows)[0], row_fingerprints(featuriser, rows)

    featuriser.vocabulary  # noqa: B018 (built before the threads start)
    parts, prints = map(list, zip(*ordered_map(read, batches, threads), strict=True))
    matrix = stack((parts.pop(0) for _ in prints), sum(len(part.columns) for part in parts))
    seen = np.zeros((matrix.width, 2), np.int32)
    _count_rows(matrix.offsets, matrix.columns, 1, seen)
    views, first_rows = np.full(matrix.width, -1, np.int8), seen[featuriser.first_ngram :, 1] - 1
    return Featurised(featuriser, matrix, np.concatenate(prints), views, first_rows)


def row_fingerprints(featuriser: Featuriser, rows: Rows) -> np.ndarray:
    prints = _numeric_fingerprints(rows)
    if rows.texts is None or not featuriser.reads_text:
        return prints
    return prints + fingerprints(featuriser.analyser.words(rows.texts))


def commonest_words(batches: Batches, unit: Unit, count: int) -> list[str]:
    """The words that occur most often, which punctuation is not."""
    vocabulary, totals, spellings = Vocabulary(), np.zeros(0, np.int64), []
    for batch in batches:
        texts = batch().texts or Texts.of([])
        tokens = tokenise(texts, unit)
        numbers, firsts = vocabulary.add(tokens.hashes * STEP)
        spellings += texts.excerpts(tokens.starts[firsts], tokens.ends[firsts])
        totals = np.append(totals, np.zeros(len(firsts), np.int64))
        np.add.at(totals, numbers, 1)
    words = np.flatnonzero([any(map(str.isalnum, spelling)) for spelling in spellings])
    chosen = words[commonest(vocabulary.keys[words], totals[words], min(count, len(words)))]
    return sorted(spellings[at].lower() for at in chosen)


def _numeric_fingerprints(rows: Rows) -> np.ndarray:
    prints = np.zeros(rows.size, uint64)
    numbers = None if rows.numbers is None else Matrix.from_dense(rows.numbers)
    for matrix in filter(None, (numbers, rows.given)):
        cells = (matrix.values.astype(np.float64).view(uint64) + matrix.columns.astype(uint64)) * STEP
        np.add.at(prints, owners(matrix.offsets), (cells ^ (cells >> uint64(32))) * STEP)
    return prints


@kernel
def _count_rows(offsets: np.ndarray, numbers: np.ndarray, first_row: int, seen: np.ndarray) -> None:
    for row in range(len(offsets) - 1):
        for at in range(uint64(offsets[row]), uint64(offsets[row + 1])):
            number = uint32(numbers[at])
            seen[number, 0] += 1
            seen[number, 1] = seen[number, 1] if seen[number, 1] else first_row + row
