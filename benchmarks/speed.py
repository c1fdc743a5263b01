"""Bigram NBSVM beside scikit-learn and fastText, in one run: python -m benchmarks.speed DATA [--without-sklearn]"""

import sys
import warnings
from functools import partial
from statistics import median

from threadpoolctl import threadpool_limits

from benchmarks import corpora, peers
from benchmarks.timing import duration, header, row, timed
from textodds import Classifier
from textodds.classifier.inputs import Inputs
from textodds.text import tokenise

CORPORA = ("imdb", "rt-s", "ag-news", "chnsenticorp", "banking77")


def beside(ours: float, theirs: float | None) -> str:
    return "" if theirs is None else f"{duration(theirs)} ({theirs / ours:.1f}x)"


def main() -> None:
    header("Corpus", "Step", "textodds", "fastText, given tokens", "fastText, raw text", "scikit-learn")
    for name in CORPORA:
        texts, labels = corpora.load(corpora.data_folder() / name)[:2]
        Classifier(model="nbsvm").fit(texts[:500], labels[:500]).predict(texts[:9])  # loads the compiled loops
        training, model = timed(partial(Classifier(model="nbsvm", threads=1).fit, texts, labels), 3)
        predicting, _ = timed(partial(model.predict, texts))
        splitting, tokenised = timed(partial(peers.spaced, texts), 0)
        fast_training, fast = timed(partial(peers.fasttext_bigrams, tokenised, labels))
        fast_predicting, _ = timed(partial(fast.predict, tokenised))
        slow_training = slow_predicting = None
        if "--without-sklearn" not in sys.argv:
            slow_training, predict = timed(partial(peers.sklearn_bigrams, texts, labels), 0)
            slow_predicting, _ = timed(partial(predict, texts), 0)
        for step, ours, fasttext, sklearn in (
            ("train", training, fast_training, slow_training),
            ("predict", predicting, fast_predicting, slow_predicting),
        ):
            row(name, step, duration(ours), *(beside(ours, t) for t in (fasttext, fasttext + splitting, sklearn)))
        if name == CORPORA[0]:
            batches = [batch().texts for batch in Inputs.of(texts).batches()]
            scanning, _ = timed(lambda batches=batches: [len(tokenise(part, spans=False)) for part in batches])
            turns = [
                [timed(partial(model.set_params(threads=n).predict, texts), 0.5)[0] for n in (1, 2)] for _ in range(5)
            ]
            size = sum(len(part.data) for part in batches) / 1e6
            rates = f"the tokeniser alone scans {size / scanning:.0f} MB/s, and predict does {size / predicting:.0f}"
            gain = median(one / two for one, two in turns)
            closing = f"\nOn {name}, {rates}. Two threads predict {gain:.2f}x as fast as one."
    print(closing)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main()
