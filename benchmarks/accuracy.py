"""`auto` beside the tuned peers, on one thread: python -m benchmarks.accuracy DATA [--alone]"""

import sys
import warnings
from collections import defaultdict
from functools import partial

import numpy as np
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

import textodds
from benchmarks import corpora, peers
from benchmarks.timing import duration, header, row, timed


def judged(labels, probabilities, classes):
    return textodds.evaluate(labels, np.array(classes)[probabilities.argmax(axis=1)], probabilities, classes)


def main() -> None:
    rivals = () if "--alone" in sys.argv else (peers.sklearn_tuned, peers.fasttext_tuned)
    figures = defaultdict(list)
    header("Corpus", "auto", "ECE", "Log loss", "Train", "Predict", *(rival.__name__ for rival in rivals))
    for name in corpora.SINGLE_LABEL:
        texts, labels, test, truth = corpora.load(corpora.data_folder() / name)
        training, model = timed(partial(textodds.Classifier(threads=1).fit, texts, labels))
        predicting, _ = timed(partial(model.predict, test), 0.5)
        ours, cells = judged(truth, model.predict_proba(test), model.classes_), []
        figures["ECE"].append(ours.ece)
        figures["log loss"].append(ours.log_loss)
        for rival in rivals:
            their_training, predict = timed(partial(rival, texts, labels), 0)
            their_predicting, answers = timed(partial(predict, test), 0.5)
            accuracy = np.mean(answers == np.array(truth))
            figures[f"error ratio to {rival.__name__}"].append((1 - ours.accuracy) / (1 - accuracy))
            figures[f"training speed over {rival.__name__}"].append(their_training / training)
            figures[f"predicting speed over {rival.__name__}"].append(their_predicting / predicting)
            cells.append(f"{accuracy:.2%} in {duration(their_training)}")
        if rivals:
            theirs = judged(truth, peers.sklearn_calibrated(texts, labels)(test), model.classes_)
            figures["log loss of CalibratedClassifierCV"].append(theirs.log_loss)
        times = map(duration, (training, predicting))
        row(name, f"{ours.accuracy:.2%}", f"{ours.ece:.3f}", f"{ours.log_loss:.3f}", *times, *cells)
    for name, values in figures.items():
        print(f"{name}: {(gmean if 'ratio' in name or 'speed' in name else np.mean)(values):.3f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main()
