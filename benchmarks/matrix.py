"""Each feature and interface beside its fastest peer, on one thread: python -m benchmarks.matrix DATA [TABLE...]

A cell is our time, and how many times as fast as the peer that is. Below 1x, the peer wins.
"""

import json
import subprocess
import sys
import tempfile
import warnings
from contextlib import chdir
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

import fasttext
import numpy as np
import pandas as pd
import pyarrow as pa
import vowpalwabbit
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

import textodds
from benchmarks import corpora, peers
from benchmarks.timing import duration, header, row, timed

Classifier = partial(textodds.Classifier, threads=1)
COMMAND = [sys.executable, "-m", "textodds"]
LARGE = 330e6  # bytes: ten times IMDB


def cell(ours, theirs) -> str:
    ours, theirs = (timed(work, 0.4)[0] if callable(work) else work for work in (ours, theirs))
    return (
        f"{duration(ours)} ({theirs / ours:.2g}x)" if theirs < 10 * ours else f"{duration(ours)} ({theirs / ours:.0f}x)"
    )


def workloads(data: Path) -> dict[str, tuple[list[str], list[str]]]:
    texts, tags = corpora.load(data / "jigsaw-toxic")[:2]
    return {
        "English, 2": (texts[:8000], [str(bool(found)) for found in tags[:8000]]),
        "Chinese, 10": corpora.load(data / "thucnews-titles")[:2],
        "English, 77": corpora.load(data / "banking77")[:2],
    }


def fasttext_peer(texts: list[str], labels: list[str], **settings):
    model = peers.fasttext_model(peers.spaced(texts), labels, **{"dim": 10, "wordNgrams": 2} | settings)
    return lambda new: model.predict(peers.spaced(new))


def features(data: Path) -> None:
    def sklearn(reader, model, **options):
        return lambda x, y: make_pipeline(reader(**options, **peers.word_options(x)), model()).fit(x, y).predict

    Path("rules.toml").write_text('[[rule]]\nwords = ["card", "idiot"]\n[[rule]]\npatterns = ["[0-9]{3}"]\n')
    cases = {
        "auto": ({}, fasttext_peer),
        **{name: ({"model": name}, fasttext_peer) for name in ("nbsvm", "svm", "logistic", "nb-logistic")},
        "multinomial-nb": ({"model": "multinomial-nb"}, sklearn(CountVectorizer, naive_bayes.MultinomialNB)),
        "binary-nb": ({"model": "binary-nb"}, sklearn(CountVectorizer, naive_bayes.MultinomialNB, binary=True)),
        "bernoulli-nb": ({"model": "bernoulli-nb"}, sklearn(CountVectorizer, naive_bayes.BernoulliNB)),
        "complement-nb": ({"model": "complement-nb"}, sklearn(CountVectorizer, naive_bayes.ComplementNB)),
        "bayesian-logistic": ({"model": "bayesian-logistic"}, sklearn(TfidfVectorizer, LogisticRegression)),
        "characters": ({"model": "nbsvm", "chars": (3, 4)}, partial(fasttext_peer, minn=3, maxn=4)),
        "negation": ({"model": "nbsvm", "negation": True}, fasttext_peer),
        "lexicon": ({"model": "nbsvm", "lexicon": "built-in"}, fasttext_peer),
        "rules": ({"model": "nbsvm", "rules": "rules.toml"}, fasttext_peer),
    }
    loads, trained = workloads(data), {}
    header("Feature", *(f"{name}: {step}" for name in loads for step in ("train", "predict 1,000")), "Predict one")
    for name, (options, peer) in cases.items():
        cells, single = [], None
        Classifier(**options).fit(["a b", "b c"] * 30, [0, 1] * 30).predict(["a"])
        for load, (texts, labels) in loads.items():
            ours, model = timed(partial(Classifier(**options).fit, texts, labels), 0.5)
            if (peer, load) not in trained:
                trained[peer, load] = timed(partial(peer, texts, labels), 0)
            theirs, predict = trained[peer, load]
            cells += [cell(ours, theirs), cell(*(partial(each, texts[:1000]) for each in (model.predict, predict)))]
            single = single or cell(*(partial(each, ["Thanks for the edit"]) for each in (model.predict, predict)))
        row(name, *cells, single)


def interfaces(data: Path) -> None:
    header("Texts, classes", "Size", "Python list", "Arrow", "Command", "HTTP")
    for name, (texts, labels) in workloads(data).items():
        model, peer = Classifier(model="nbsvm").fit(texts, labels), peers.fasttext_bigrams(peers.spaced(texts), labels)
        model.save("model")
        peer.save_model("peer")
        serve = [*COMMAND, "serve", "model", "--port", "0"]
        with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
            address = next(line for line in server.stderr if "Serving" in line).split("//")[-1].strip(" /\n")
            copies = int(LARGE / len("".join(texts).encode()))
            for size, new, times in (("one", texts[:1], 1), ("1,000", texts[:1000], 1), ("330 MB", texts, copies)):
                # fastText gets ready tokens, and its time on the large input is that on one copy, times the copies.
                theirs = timed(partial(peer.predict, peers.spaced(new)), 0.4)[0] * times
                pd.DataFrame({"text": new}).to_csv("one.csv", index=False, header=False)
                Path("new.csv").write_bytes(b"text\n" + Path("one.csv").read_bytes() * times)
                starting = timed(
                    partial(subprocess.run, [sys.executable, "-c", "import fasttext as f; f.load_model('peer')"]), 0
                )[0]
                command = [*COMMAND, "predict", "model", "new.csv", "-o", "out.csv", "--threads", "1"]
                cells = [cell(partial(model.predict, form), theirs) for form in (new * times, pa.array(new * times))]
                cells.append(cell(partial(subprocess.run, command, check=True, capture_output=True), starting + theirs))
                post = partial(_post, HTTPConnection(address), json.dumps({"texts": new}).encode())
                row(name, size, *cells, cell(post, theirs) if times == 1 else "past its limit")
            server.terminate()


def _post(connection: HTTPConnection, body: bytes) -> bytes:
    connection.request("POST", "/predict", body, {"Content-Type": "application/json"})
    answer = connection.getresponse()
    assert answer.status == 200
    return answer.read()


def formats(data: Path) -> None:
    forms = {
        "csv": (partial(pd.DataFrame.to_csv, index=False), pd.read_csv),
        "csv.gz": (partial(pd.DataFrame.to_csv, index=False), pd.read_csv),
        "jsonl": (partial(pd.DataFrame.to_json, orient="records", lines=True), partial(pd.read_json, lines=True)),
        "parquet": (pd.DataFrame.to_parquet, partial(pd.read_parquet, use_threads=False)),
        "xlsx": (partial(pd.DataFrame.to_excel, index=False), partial(pd.read_excel, engine="calamine")),
    }
    header("Read, beside pandas", *forms)
    loads = workloads(data) | {"IMDB": corpora.load(data / "imdb")[:2]}
    for name, (texts, labels) in loads.items():
        cells = []
        for suffix, (write, read) in forms.items():
            write(pd.DataFrame({"text": texts, "label": labels}), f"rows.{suffix}")
            cells.append(cell(partial(textodds.read, f"rows.{suffix}"), partial(read, f"rows.{suffix}")))
        row(name, *cells)


def operations(data: Path) -> None:
    header("Operation", "Peer", *(loads := workloads(data)))
    for cells in zip(*(_operations(*load) for load in loads.values()), strict=True):
        row(*cells[0][:2], *(cell(*each[2:]) for each in cells))

    texts, tags = corpora.load(data / "jigsaw-toxic")[:2]
    random, words = np.random.default_rng(0), [text.split() for text in texts]
    picks = np.arange(159_571) % len(texts)
    texts = [" ".join(np.array(words[at], object)[random.random(len(words[at])) < 0.9]) for at in picks]
    table = MultiLabelBinarizer().fit_transform(tags)[picks]
    Classifier(model="nb-logistic").fit(texts[:9000], table[:9000])
    ours, theirs = (
        partial(Classifier(model="nb-logistic").fit, texts, table),
        partial(peers.sklearn_nb_logistic, texts, table),
    )
    print(f"\nnb-logistic on 159,571 comments and six labels, beside scikit-learn: {cell(ours, theirs)}")
    Classifier(model="nbsvm", max_features=10**6).fit(*corpora.load(data / "imdb")[:2]).save("model")
    print(f"Loading a million features: {duration(timed(partial(textodds.load, 'model'))[0])}")


def _operations(texts: list[str], labels: list[str]):
    model, bayes = (Classifier(model=name).fit(texts, labels) for name in ("nbsvm", "multinomial-nb"))
    peer, tokenised = peers.fasttext_bigrams(peers.spaced(texts), labels), peers.spaced(texts[:1000])
    yield "save", "fastText", partial(model.save, "model"), partial(peer.save_model, "peer")
    yield "load", "fastText", partial(textodds.load, "model"), partial(fasttext.load_model, "peer")

    pipeline = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), **peers.word_options(texts)), LinearSVC())
    reader, svm = pipeline.fit(texts, labels)
    names = reader.get_feature_names_out()

    def by_hand() -> list:
        found = reader.transform(texts[:1])
        return sorted(zip(svm.coef_[0, found.indices] * found.data, names[found.indices], strict=True))

    yield "explain one", "scikit-learn, by hand", partial(model.explain, texts[0]), by_hand
    crossed = partial(cross_val_predict, pipeline, texts, labels, method="decision_function")
    yield "audit", "scikit-learn, 5 folds", partial(textodds.audit, texts, labels, Classifier()), crossed

    classes = sorted(set(labels))
    online = vowpalwabbit.Workspace(oaa=len(classes), ngram=2, quiet=True)
    cleaned = (text.replace(":", "").replace("|", "") for text in tokenised)
    lines = [f"{classes.index(label) + 1} | {text}" for label, text in zip(labels, cleaned, strict=False)]
    for name, start in (("naive Bayes", bayes), ("nbsvm", model)):
        update = partial(_updated, start, texts[:1000], labels[:1000])
        yield f"update {name}, 1,000 rows", "Vowpal Wabbit", update, lambda: list(map(online.learn, lines))


def _updated(model, texts: list[str], labels: list[str]):
    return textodds.Classifier.holding(model.trained, 1).partial_fit(texts, labels)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    tables, folder = (
        {each.__name__: each for each in (features, interfaces, formats, operations)},
        corpora.data_folder().resolve(),
    )
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for chosen in sys.argv[2:] or tables:
            tables[chosen](folder)
