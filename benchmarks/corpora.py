"""The public corpora that the benchmarks use, each a folder of Parquet files with `text` and `label` or `labels`."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow.parquet as pq

SINGLE_LABEL = (
    *("cr", "rt-s", "subj", "mpqa", "sms-spam", "ag-news", "chnsenticorp", "thucnews-titles", "banking77"),
    *("rt-2k", "20newsgroups", "imdb"),
)
MULTI_LABEL = ("jigsaw-toxic", "reuters-21578", "goemotions")


class Split(NamedTuple):
    texts: list[str]
    labels: list[Any]
    test_texts: list[str]
    test_labels: list[Any]


def data_folder() -> Path:
    if len(sys.argv) < 2 or not Path(sys.argv[1]).is_dir():
        sys.exit("Give the folder of corpora as the first argument. docs/benchmarks.md says what it holds.")
    return Path(sys.argv[1])


def load(folder: Path) -> Split:
    """A corpus's own split or, where it has none, every fifth row as the test. Training rows are shuffled."""
    if (folder / "all.parquet").exists():
        table = pq.read_table(folder / "all.parquet")
        is_test = np.arange(len(table)) % 5 == 4
        train, test = table.filter(~is_test), table.filter(is_test)
    else:
        train, test = (pq.read_table(folder / f"{part}.parquet") for part in ("train", "test"))
    train = train.take(np.random.default_rng(0).permutation(len(train)))
    label = "labels" if "labels" in train.column_names else "label"
    return Split(*(table[column].to_pylist() for table in (train, test) for column in ("text", label)))
