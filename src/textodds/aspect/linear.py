"""An SVM on sparse features that say what stands near the aspect, in the text and in the tree."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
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

_C = 0.03
_PATH_STEPS = 3
_CLAUSE_BREAKS = ", ; : . ! ? ( ) 。 、 but although though however while except yet whereas 但 却"
W = dict(
    any=0.4,
    near=1.0,
    tree=1.0,
    clause=0.5,
    pair=0.5,
    apair=0.2,
    aspect=1.0,
    beside=0.6,
    path=0.4,
    wpath=0.4,
    lany=0.5,
    lnear=1.5,
    ltree=1.5,
    lclause=1.0,
    lpath=0.7,
    lfirst=1.0,
    stem=0.7,
    dn=4,
    dt=2.5,
    neg=0.7,
    side=0.4,
)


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
    uses_tree: bool

    def features(self, contexts: Sequence[Context]) -> _Features:
        tokens = _Tokens(contexts, self)
        parts = []
        for name, at, keys, values in self._blocks(tokens):
            values = np.broadcast_to(values, at.shape)
            parts.append((at, keys * STEP + np.uint64(zlib.crc32(name.encode())), values))
        at, keys, values = map(np.concatenate, zip(*parts, strict=True))
        return _Features(tokens.rows[at], tokens.words[at], keys, values)

    def _blocks(self, tokens: "_Tokens") -> Iterator[tuple[str, np.ndarray, np.ndarray, Any]]:
        """Each kind of feature: its name, and the tokens, keys and values of its occurrences."""
        hashes, offsets, distances = tokens.hashes, tokens.offsets, tokens.distances
        near, tree = np.exp((1 - np.abs(offsets)) / W["dn"]), np.exp((1 - distances) / W["dt"])
        clause = 0.4**tokens.breaks
        marked = hashes + tokens.negated
        at = np.flatnonzero(offsets == 0)
        yield "aspect", at, hashes[at], W["aspect"]
        at = np.flatnonzero((offsets != 0) & (np.abs(offsets) <= 2))
        yield "beside", at, _joined(hashes[at], offsets[at]), W["beside"]
        at = np.flatnonzero(offsets)
        yield "anywhere", at, hashes[at], W["any"]
        yield "near", at, marked[at], W["near"] * near[at]
        yield "side", at, _joined(hashes[at], offsets[at] > 0), W["side"] * near[at]
        yield "clause", at, marked[at], W["clause"] * clause[at]
        yield "stem", at, tokens.stems[at] + tokens.negated[at], W["stem"] * (near[at] + clause[at]) / 2
        if self.uses_tree:
            yield "tree", at, marked[at], W["tree"] * tree[at]
            at = at[distances[at] <= _PATH_STEPS]
            yield "path", at, tokens.paths[at], W["path"]
            yield "word on path", at, _joined(hashes[at], tokens.paths[at]), W["wpath"]
        at = np.flatnonzero(np.diff(tokens.rows) == 0)
        masked = hashes * (offsets != 0)
        yield "pair", at, _joined(masked[at], masked[at + 1]), W["apair"] + W["pair"] * np.minimum(near[at], 1)
        outside = offsets[tokens.hit_places] != 0
        at, kinds, strengths = (array[outside] for array in (tokens.hit_places, tokens.hit_kinds, tokens.hit_strengths))
        yield "list anywhere", at, kinds, W["lany"] * strengths
        yield "list near", at, kinds, W["lnear"] * strengths * near[at]
        yield "list in clause", at, kinds, W["lclause"] * strengths * clause[at]
        order = np.lexsort((np.abs(offsets[at]), distances[at] + 2 * tokens.breaks[at], tokens.rows[at]))
        nearest = order[np.unique(tokens.rows[at][order], return_index=True)[1]]
        chosen = np.isin(at, at[nearest])
        yield "list nearest", at[chosen], kinds[chosen], W["lfirst"]
        if self.uses_tree:
            yield "list in tree", at, kinds, W["ltree"] * strengths * tree[at]
            chosen = distances[at] <= _PATH_STEPS
            yield "list on path", at[chosen], _joined(kinds[chosen], tokens.paths[at[chosen]]), W["lpath"]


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
        self.stems = np.array([zlib.crc32(word[:5].lower().encode()) * 2 for word in spelled], np.uint64)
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
        uses_tree: bool,
        threads: int | None,
    ) -> tuple["SparseModel", np.ndarray]:
        """The model, and the held-out rows' scores."""
        featuriser, vocabulary = AspectFeaturiser(lexicon, Negation(NEGATORS), uses_tree), Vocabulary()
        features = featuriser.features(contexts)
        matrix = _matrix(features, vocabulary.add(features.keys)[0], len(contexts), vocabulary.size)
        frequencies = np.bincount(matrix.columns, minlength=matrix.width)
        rows = np.arange(matrix.rows)
        problem = Problem(
            matrix, targets, False, np.ones(len(rows), np.float32), rows, folds, frequencies, threads=threads
        )
        fit = Linear(C=_C).fit(problem)
        return cls(featuriser, vocabulary.keys.copy(), fit.scorer), fit.held_out_scores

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
