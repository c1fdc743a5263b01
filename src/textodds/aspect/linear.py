"""An SVM on sparse features that say what stands near the aspect, in the text and in the tree."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array

from textodds.aspect.context import Context, offsets_from_span
from textodds.aspect.parsing import in_characters
from textodds.decision.calibration import by_class
from textodds.features.analyser import Analysis
from textodds.features.lexicon import Lexicon
from textodds.features.negation import NEGATORS, Negation
from textodds.features.ngrams import STEP
from textodds.features.vocabulary import Vocabulary
from textodds.matrix import Matrix, owners
from textodds.models.linear import Linear
from textodds.models.problem import Problem
from textodds.models.scorer import Scorer
from textodds.text import Texts, tokenise
from textodds.validation import require, require_array

_C = 0.012
_PATH_STEPS = 3
_CLAUSE_BREAKS = ", ; : . ! ? ( ) 。 、 but although though however while except yet whereas 但 却"
_STEM_LETTERS = 5


class _Features(NamedTuple):
    """Each feature of some contexts, with the word that it came from."""

    rows: np.ndarray
    words: np.ndarray
    keys: np.ndarray
    values: np.ndarray


@dataclass(eq=False)
class AspectFeaturiser:
    """The keys are part of the model format: a changed name or rule needs a new format version."""

    lexicon: Lexicon
    negation: Negation

    def features(self, contexts: Sequence[Context]) -> _Features:
        tokens = _Tokens(contexts, self)
        parts = []
        for name, at, keys, values in self._blocks(tokens):
            values = np.broadcast_to(values, at.shape)
            parts.append((at, keys * STEP + np.uint64(zlib.crc32(name.encode())), values))
        at, keys, values = map(np.concatenate, zip(*parts, strict=True))
        return _Features(tokens.rows[at], tokens.words[at], keys, values)

    def _blocks(self, tokens: "_Tokens") -> Iterator[tuple[str, np.ndarray, np.ndarray, Any]]:
        """Each kind of feature: its name, and the tokens, keys and values of its occurrences.

        The sizes come from cross-validation on training sets, where halving or doubling one mostly moved accuracy by
        under half a point.
        """
        hashes, offsets, distances = tokens.hashes, tokens.offsets, tokens.distances
        near, in_clause = np.exp((1 - np.abs(offsets)) / 7), 0.4**tokens.breaks
        # Without a parser, the tree is a chain of the words.
        linked, marked = np.exp((1 - distances) / 3.5), hashes + tokens.negated

        at = np.flatnonzero(offsets == 0)
        yield "aspect", at, hashes[at], 1.5
        at = at[np.diff(tokens.rows[at], append=-1) != 0]
        yield "aspect's last stem", at, tokens.stems[at], 1.0
        at = np.flatnonzero((offsets != 0) & (np.abs(offsets) <= 2))
        yield "beside", at, _joined(hashes[at], offsets[at]), 0.8
        at, masked = np.flatnonzero(np.diff(tokens.rows) == 0), hashes * (offsets != 0)
        yield "pair", at, _joined(masked[at], masked[at + 1]), 0.8 * near[at]
        listed = np.zeros_like(hashes)
        listed[tokens.hit_places] = tokens.hit_kinds + np.uint64(1)
        listed *= offsets != 0
        at, general = at[listed[at] + listed[at + 1] > 0], np.where(listed, listed, masked)
        yield "pair with a list", at, _joined(general[at], general[at + 1]), 0.7 * near[at]
        at = np.flatnonzero(offsets)
        yield "anywhere", at, hashes[at], 0.5
        yield "near", at, marked[at], 0.6 * near[at]
        yield "linked", at, marked[at], 1.6 * linked[at]
        yield "stem", at, tokens.stems[at] + tokens.negated[at], 0.2 * (near[at] + in_clause[at])
        at = at[distances[at] <= _PATH_STEPS]
        yield "path", at, tokens.paths[at], 0.5
        yield "word on path", at, _joined(hashes[at], tokens.paths[at]), 0.5

        outside = offsets[tokens.hit_places] != 0
        at, kinds, strengths = (array[outside] for array in (tokens.hit_places, tokens.hit_kinds, tokens.hit_strengths))
        yield "list near", at, kinds, 1.5 * strengths * near[at]
        yield "list linked", at, kinds, 1.5 * strengths * linked[at]
        yield "list in clause", at, kinds, strengths * in_clause[at]
        chosen = distances[at] <= _PATH_STEPS
        yield "list on path", at[chosen], _joined(kinds[chosen], tokens.paths[at[chosen]]), 0.7
        by_nearness = at[np.lexsort((np.abs(offsets[at]), distances[at] + 2 * tokens.breaks[at]))]
        chosen = np.isin(at, by_nearness[np.unique(tokens.rows[by_nearness], return_index=True)[1]])
        yield "list nearest", at[chosen], kinds[chosen], 1.0


class _Tokens:
    """The tokens of some contexts, end to end. Each takes its place from the parser's word that holds it."""

    def __init__(self, contexts: Sequence[Context], featuriser: AspectFeaturiser) -> None:
        texts = Texts.of([context.text for context in contexts])
        tokens = tokenise(texts)
        self.hashes, self.rows = tokens.hashes, owners(tokens.offsets)
        self.negated = featuriser.negation.scope(tokens)
        hits = featuriser.lexicon.hits(texts, Analysis(tokens, self.negated, []))
        self.hit_places = np.searchsorted(tokens.starts, hits.starts)
        self.hit_kinds, self.hit_strengths = hits.columns.astype(np.uint64), hits.values
        spelled = texts.excerpts(tokens.starts, tokens.ends)
        self.stems = np.array([zlib.crc32(word[:_STEM_LETTERS].lower().encode()) * 2 for word in spelled], np.uint64)
        is_break = np.isin(tokens.hashes, tokenise(Texts.of([_CLAUSE_BREAKS])).hashes)
        spans = in_characters(texts, tokens)
        places = np.zeros((5, len(self.hashes)), np.int64)
        for context, first, end in zip(contexts, tokens.offsets, tokens.offsets[1:], strict=False):
            places[:, first:end] = _places(context, spans.starts[first:end], spans.ends[first:end], is_break[first:end])
        self.words, self.offsets, self.distances, self.breaks, paths = places
        self.paths = paths.astype(np.uint64)


def _places(context: Context, starts: np.ndarray, ends: np.ndarray, is_break: np.ndarray) -> list[np.ndarray]:
    """Each token's word, offset, distance in the tree, clause breaks from the aspect, and path."""
    words = np.minimum(np.searchsorted(context.parse.ends, starts, "right"), len(context.parse.ends) - 1)
    offsets = offsets_from_span(starts, ends, context.start, context.end)
    passed = np.cumsum(is_break & (offsets != 0))
    breaks = np.abs(passed - passed[offsets == 0][:1].sum())
    distances = context.routes.distances
    paths = [
        zlib.crc32(" ".join(context.path(word)).encode(errors="replace")) if distance <= _PATH_STEPS else 0
        for word, distance in enumerate(distances.tolist())
    ]
    return [words, offsets, np.maximum(distances[words], 1), breaks, np.array(paths)[words]]


def _joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first + np.uint64(1)) * STEP + second.astype(np.uint64)


@dataclass(eq=False)
class SparseModel:
    featuriser: AspectFeaturiser
    keys: np.ndarray
    scorer: Scorer

    @classmethod
    def fit(
        cls,
        contexts: Sequence[Context],
        targets: Matrix,
        folds: np.ndarray,
        lexicon: Lexicon,
        threads: int | None,
    ) -> tuple["SparseModel", np.ndarray]:
        """The model, and the held-out rows' scores."""
        featuriser, vocabulary = AspectFeaturiser(lexicon, Negation(NEGATORS)), Vocabulary()
        features = featuriser.features(contexts)
        matrix = _matrix(features, vocabulary.add(features.keys)[0], len(contexts), vocabulary.size)
        frequencies = np.bincount(matrix.columns, minlength=matrix.width)
        rarities = (0.3 + np.log(matrix.rows / frequencies) / 5).astype(np.float32)
        matrix, rows = matrix._replace(values=matrix.values * rarities[matrix.columns]), np.arange(matrix.rows)
        problem = Problem(
            matrix, targets, False, np.ones(len(rows), np.float32), rows, folds, frequencies, threads=threads
        )
        fit = Linear(C=_C).fit(problem)
        scorer = Scorer.from_dense(fit.scorer.table(np.arange(matrix.width)) * rarities[:, None], fit.scorer.bias)
        return cls(featuriser, vocabulary.keys.copy(), scorer), fit.held_out_scores

    def check(self, outputs: int) -> None:
        self.featuriser.lexicon.check()
        self.featuriser.negation.check()
        require_array(self.keys, np.uint64, (None,))
        self.scorer.check(len(self.keys))
        require(len(self.scorer.bias) == outputs)

    def scores(self, contexts: Sequence[Context]) -> np.ndarray:
        features = self.featuriser.features(contexts)
        return self.scorer.score(_matrix(features, self._vocabulary.find(features.keys), len(contexts), len(self.keys)))

    def word_weights(self, context: Context) -> np.ndarray:
        """(1, words): what each word adds to the best label's lead over the next."""
        runner_up, best = np.argsort(by_class(self.scores([context]))[0])[-2:]
        features = self.featuriser.features([context])
        columns = self._vocabulary.find(features.keys)
        known = columns >= 0
        table = by_class(self.scorer.table(columns[known]))
        leads = features.values[known] * (table[:, best] - table[:, runner_up])
        return np.bincount(features.words[known], leads, len(context.parse.starts))[None]

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.keys)


def _matrix(features: _Features, columns: np.ndarray, rows: int, width: int) -> Matrix:
    known = columns >= 0
    return Matrix.from_scipy(coo_array((features.values[known], (features.rows[known], columns[known])), (rows, width)))
