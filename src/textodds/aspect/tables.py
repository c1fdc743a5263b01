"""From a file to its mentions, batch by batch, and from their answers to Arrow columns."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textodds.aspect.finding import Finder, Found
from textodds.aspect.mentions import Mention
from textodds.aspect.reading import AspectSource
from textodds.classifier.tables import decision_table
from textodds.decision.policy import Decisions
from textodds.readers.arrays import from_numbers, from_strings


class FoundBatch(NamedTuple):
    found: list[Found]
    kept: dict[str, pa.Array]  # with a row for each mention
    reviews: int
    is_raw: bool

    @property
    def mentions(self) -> list[Mention]:
        return [found.mention for found in self.found]


def found_batches(source: AspectSource, finder: Finder, keep: Sequence[str]) -> Iterator[FoundBatch]:
    """The mentions that a file marks, or else those that `finder` finds. An empty file gives one empty batch."""
    reviews, rows, previous = 0, 0, None
    for batch in source.mention_batches():
        if batch.mentions is None:
            found = finder.find(batch.texts)
            places = from_numbers(np.array([each.review for each in found], np.int64))
            found = [each._replace(review=rows + each.review) for each in found]
            yield FoundBatch(
                found, {name: cells.take(places) for name, cells in batch.kept.items()}, len(batch.texts), True
            )
        else:
            found, before = [], reviews
            for mention in batch.mentions:  # The mentions of one review stand on neighbouring rows.
                reviews, previous = reviews + (mention.text != previous), mention.text
                found.append(Found(reviews - 1, " ".join(mention.aspect.lower().split()), mention))
            yield FoundBatch(found, batch.kept, reviews - before, False)
        rows += len(batch.texts)
    if not rows:
        yield FoundBatch([], dict.fromkeys(keep, from_strings([])), 0, not source.has_aspects)


def mention_table(batch: FoundBatch, decisions: Decisions, with_reasons: bool, with_text: bool) -> pa.RecordBatch:
    """The kept columns, where each mention is, and the answer. Reviews count from 1, as people count rows."""
    mentions, columns = batch.mentions, {}
    if batch.is_raw:
        columns["review"] = from_numbers(np.array([found.review + 1 for found in batch.found], np.int64))
    if with_text:
        columns["text"] = from_strings(
            [mention.text[max(mention.start - 35, 0) : mention.end + 35] for mention in mentions]
        )
    columns["aspect"] = from_strings([found.aspect if batch.is_raw else found.mention.aspect for found in batch.found])
    for edge in ("start", "end"):
        columns[edge] = from_numbers(np.array([getattr(mention, edge) for mention in mentions], np.int64))
    kept = {f"input_{name}" if name in columns else name: cells for name, cells in batch.kept.items()}
    return decision_table(decisions, kept | columns, with_reasons)
