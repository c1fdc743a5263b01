"""What people run today. Each recipe trains on texts and labels, and returns the function that predicts."""

import re
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import fasttext
import numpy as np
import rjieba
from scipy.sparse import hstack
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

Predict = Callable[[list[str]], Any]

_HAN = re.compile("[\u4e00-\u9fff]")
_TOKEN = re.compile(r"\w+|[^\w\s]")


def tokens(text: str) -> list[str]:
    text = text.lower()
    return [word for word in rjieba.cut(text) if not word.isspace()] if _HAN.search(text) else _TOKEN.findall(text)


def spaced(texts: list[str]) -> list[str]:
    return [" ".join(tokens(text)) for text in texts]


def word_options(texts: list[str]) -> dict[str, Any]:
    """scikit-learn's own tokens are its fastest, but Chinese needs a segmenter."""
    return {"tokenizer": tokens, "token_pattern": None} if _HAN.search(texts[0]) else {}


def sklearn_bigrams(texts: list[str], labels: list[str]) -> Predict:
    counter = CountVectorizer(ngram_range=(1, 2), binary=True, **word_options(texts))
    return make_pipeline(counter, LinearSVC()).fit(texts, labels).predict


def fasttext_model(tokenised: list[str], labels: list[str], **settings: Any) -> Any:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(f"__label__{label} {text}\n" for label, text in zip(labels, tokenised, strict=True))
        file.flush()
        return fasttext.train_supervised(file.name, verbose=0, **{"thread": 1} | settings)


def fasttext_bigrams(tokenised: list[str], labels: list[str], threads: int = 1) -> Any:
    return fasttext_model(tokenised, labels, dim=10, wordNgrams=2, epoch=5, thread=threads)


def _tfidf(**options: Any) -> TfidfVectorizer:
    return TfidfVectorizer(sublinear_tf=True, dtype=np.float32, **options)


def _words() -> TfidfVectorizer:
    return _tfidf(tokenizer=tokens, token_pattern=None, ngram_range=(1, 2))


def sklearn_tuned(texts: list[str], labels: list[str]) -> Predict:
    """Words with or without characters, and three values of C, chosen on the last 15% of the rows."""
    sizes = (1, 3) if _HAN.search(texts[0]) else (2, 5)
    readers = [_words(), _tfidf(analyzer="char_wb", ngram_range=sizes, min_df=2)]
    parts, cut = [reader.fit_transform(texts) for reader in readers], int(0.85 * len(texts))
    matrices = {1: parts[0], 2: hstack(parts, "csr")}

    def trial(choice: tuple[int, float]) -> float:
        matrix = matrices[choice[0]]
        return LinearSVC(C=choice[1], tol=1e-2).fit(matrix[:cut], labels[:cut]).score(matrix[cut:], labels[cut:])

    views, c = max(((views, c) for views in matrices for c in (0.1, 0.5, 2)), key=trial)
    svm = LinearSVC(C=c, tol=1e-2).fit(matrices[views], labels)
    return lambda new: svm.predict(hstack([reader.transform(new) for reader in readers[:views]], "csr"))


def fasttext_tuned(texts: list[str], labels: list[str]) -> Predict:
    """Two schedules, with or without bigrams, chosen on the last 15% of the rows."""
    tokenised, cut = spaced(texts), int(0.85 * len(texts))
    train = partial(fasttext_model, dim=32, bucket=1_000_000)

    def answers(model: Any, new: list[str]) -> np.ndarray:
        return np.array([found[0].removeprefix("__label__") for found in model.predict(new)[0]])

    def trial(settings: dict[str, Any]) -> float:
        return np.mean(answers(train(tokenised[:cut], labels[:cut], **settings), tokenised[cut:]) == labels[cut:])

    choices = [{"epoch": epoch, "lr": lr, "wordNgrams": n} for epoch, lr in ((10, 0.3), (25, 0.7)) for n in (1, 2)]
    model = train(tokenised, labels, **max(choices, key=trial))
    return lambda new: answers(model, spaced(new))


def sklearn_calibrated(texts: list[str], labels: list[str]) -> Predict:
    return make_pipeline(_words(), CalibratedClassifierCV(LinearSVC())).fit(texts, labels).predict_proba


def sklearn_nb_logistic(texts: list[str], table: np.ndarray) -> Predict:
    reader = _words().set_params(min_df=3, max_df=0.9)
    matrix, fitted = reader.fit_transform(texts), []
    for truth in table.T:
        inside, outside = ((matrix[truth == side].sum(axis=0) + 1) / (np.sum(truth == side) + 1) for side in (1, 0))
        ratios = np.log(inside / outside)
        svm = LogisticRegression(C=4, dual=True, solver="liblinear").fit(matrix.multiply(ratios).tocsr(), truth)
        fitted.append(np.append(np.asarray(ratios) * svm.coef_, svm.intercept_))
    weights = np.array(fitted).T
    return lambda new: reader.transform(new) @ weights[:-1] + weights[-1]
