"""All 36 cells of Wang & Manning's (2012) table, beside the paper's: python -m benchmarks.wang_manning DATA"""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from sklearn.model_selection import StratifiedKFold, cross_val_score

from benchmarks import corpora
from benchmarks.timing import header, row
from textodds import Classifier

CORPORA = ("rt-s", "mpqa", "cr", "subj", "rt-2k", "imdb")
SIGNIFICANT_GAPS = (0.8, 0.8, 1.3, 0.8, 1.5, 0.4)
PAPER = {
    ("binary-nb", 1): (77.9, 85.3, 79.8, 92.6, 83.45, 83.55),
    ("binary-nb", 2): (79.0, 86.3, 80.0, 93.6, 85.85, 86.59),
    ("svm", 1): (76.2, 86.1, 79.0, 90.8, 86.25, 86.95),
    ("svm", 2): (77.7, 86.7, 80.8, 91.7, 87.40, 89.16),
    ("nbsvm", 1): (78.1, 85.3, 80.5, 92.4, 87.80, 88.29),
    ("nbsvm", 2): (79.4, 86.3, 81.8, 93.2, 89.45, 91.22),
}


def accuracy(model: Classifier, folder: Path) -> float:
    if not (folder / "all.parquet").exists():
        split = corpora.load(folder)
        return 100 * model.fit(*split[:2]).score(*split[2:])
    texts, labels = (
        np.array(column.to_pylist(), object)
        for column in pq.read_table(folder / "all.parquet").select(["text", "label"])
    )
    # The rows of rt-2k are in the order of its authors' own folds.
    folds = StratifiedKFold(10) if folder.name == "rt-2k" else StratifiedKFold(10, shuffle=True, random_state=0)
    return 100 * cross_val_score(model, texts, labels, cv=folds).mean()


def main() -> None:
    header("Model", *CORPORA)
    for (name, ngrams), published in PAPER.items():
        options = {"weighting": "binary", "C": 0.1} if name == "svm" else {"C": 1} if name == "nbsvm" else {}
        model, cells = Classifier(model=name, ngrams=ngrams, calibrate=False, **options), []
        for corpus, paper, gap in zip(CORPORA, published, SIGNIFICANT_GAPS, strict=True):
            ours = accuracy(model, corpora.data_folder() / corpus)
            cells.append(f"{ours:.1f} ({ours - paper:+.1f}){' *' * bool(paper - ours > gap)}")
        row(f"{name}, ngrams={ngrams}", *cells)
    print("In brackets: the difference from the paper. * is below it by more than the significant gap.")


if __name__ == "__main__":
    main()
