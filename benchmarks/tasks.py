"""Accuracy at particular jobs: python -m benchmarks.tasks DATA [NAME...]"""

import sys
from pathlib import Path

import numpy as np

import textodds
from benchmarks import corpora
from benchmarks.timing import header, row
from textodds import Classifier

MINI_LM = "sentence-transformers/all-MiniLM-L6-v2"


def multilabel(data: Path) -> None:
    header("Corpus", "Model", "Macro AUC", "Micro-F1", "Macro-F1")
    for name, kind in [*((name, "auto") for name in corpora.MULTI_LABEL), ("jigsaw-toxic", "nb-logistic")]:
        texts, labels, test, truth = corpora.load(data / name)
        model = Classifier(model=kind).fit(texts, labels)
        found = textodds.evaluate(truth, model.predict(test), model.predict_proba(test), model.classes_)
        row(name, kind, f"{found.macro_auc:.4f}", f"{found.micro_f1:.1%}", f"{found.macro_f1:.1%}")


def decisions(data: Path) -> None:
    texts, labels, test, truth = corpora.load(data / "banking77")
    decided = Classifier().fit(texts, labels).decide(test, precision=0.95)
    precision = np.mean([each.label == true for each, true in zip(decided, truth, strict=True) if each.label])
    print(f"banking77 at a 95% target: precision {precision:.1%}, coverage {decided.coverage:.1%}")
    texts, labels, test, truth = corpora.load(data / "sms-spam")
    model = Classifier().fit(texts, labels)
    for dear in (("ham", "spam"), ("spam", "ham")):
        answers = model.predict(test), [each.label for each in model.decide(test, costs={dear: 20})]
        costs = [sum(20 if p == dear else p[0] != p[1] for p in zip(truth, given, strict=True)) for given in answers]
        print(f"sms-spam, {dear[0]} called {dear[1]} costs 20: likeliest class {costs[0]}, Bayes decision {costs[1]}")


def updates(data: Path) -> None:
    header("Corpus", "New label", "Trained on all", "Updated", "Other labels, on all", "Other labels, updated")
    for name, step in (("banking77", 16), ("thucnews-titles", 5), ("ag-news", 2)):
        texts, labels, test, truth = (np.array(part, object) for part in corpora.load(data / name))
        whole = Classifier().fit(texts, labels).predict(test) == truth
        for label in sorted(set(labels))[::step]:
            model = Classifier().fit(texts[labels != label], labels[labels != label])
            updated = model.partial_fit(texts[labels == label], labels[labels == label]).predict(test) == truth
            shares = (whole, updated, whole[truth != label], updated[truth != label])
            row(name, label, *(f"{right.mean():.1%}" for right in shares))


def lexicons(data: Path) -> None:
    header("100 rows of", "Model", "Plain", "With Hu & Liu", "With VADER")
    for name in ("cr", "rt-s"):
        texts, labels, test, truth = corpora.load(data / name)
        for kind in ("multinomial-nb", "nbsvm", "svm", "auto"):
            means = []
            for lexicon in (None, data / "lexicons" / "hu-liu", data / "lexicons" / "vader"):
                draws = (slice(at, at + 100) for at in range(0, 1000, 100))
                models = (Classifier(model=kind, lexicon=lexicon).fit(texts[rows], labels[rows]) for rows in draws)
                means.append(f"{np.mean([model.score(test, truth) for model in models]):.1%}")
            row(name, kind, *means)


def _table(data: Path, names: tuple[str, ...], variants: list[dict]) -> None:
    header("Options", *names)
    splits = [corpora.load(data / name) for name in names]
    for options in variants:
        scores = (Classifier(**options).fit(*split[:2]).score(*split[2:]) for split in splits)
        row(" ".join(f"{name}={value}" for name, value in options.items()), *(f"{score:.2%}" for score in scores))


def features(data: Path) -> None:
    changes = [{}, {"negation": True}, {"stop_words": 50}]
    variants = [{"model": "multinomial-nb"}, *({"model": k} | c for k in ("binary-nb", "nbsvm") for c in changes)]
    _table(data, ("cr", "rt-s", "imdb", "chnsenticorp"), [*variants, {"model": "nbsvm", "preset": "sentiment"}])


def models(data: Path) -> None:
    kinds = "multinomial-nb binary-nb bernoulli-nb complement-nb svm logistic nbsvm nb-logistic bayesian-logistic auto"
    _table(data, ("cr", "rt-s", "ag-news", "banking77", "chnsenticorp"), [{"model": kind} for kind in kinds.split()])


def encoder(data: Path) -> None:
    _table(data, ("cr", "rt-s", "ag-news", "banking77"), [{"model": "auto", "encoder": MINI_LM}])


def neural(data: Path) -> None:
    _table(data, ("cr",), [{"model": "mlp"}, {"model": "gaussian-nb", "encoder": MINI_LM}, {"model": "transformer"}])


def sizes(data: Path) -> None:
    _table(
        data, ("imdb",), [{"model": kind, "max_size": size} for kind in ("auto", "nbsvm") for size in ("1MB", "100kB")]
    )
    test = corpora.load(data / "imdb")[2:]
    for kind in ("nbsvm", "logistic"):
        for memory in (None, "600MB"):
            model = Classifier(model=kind).fit_files(data / "imdb", memory=memory)
            row(f"model={kind} memory={memory}", f"{model.score(*test):.2%}")


if __name__ == "__main__":
    tasks = {
        task.__name__: task
        for task in (multilabel, decisions, updates, lexicons, features, models, sizes, encoder, neural)
    }
    for chosen in sys.argv[2:] or tasks:
        tasks[chosen](corpora.data_folder())
