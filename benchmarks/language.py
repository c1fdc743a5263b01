"""The language preset beside py3langid: python -m benchmarks.language DATA_FOLDER"""

import time
from collections.abc import Callable

import numpy as np
import py3langid

import textodds
from benchmarks.corpora import data_folder, load

_OTHER_DOMAINS = {"banking77": "en", "sms-spam": "en", "chnsenticorp": "zh", "thucnews-titles": "zh"}
_PEERS_NAMES = {"no": "nb"}


def peer(texts: list[str]) -> np.ndarray:
    return np.array([_PEERS_NAMES.get(code, code) for code, _ in map(py3langid.classify, texts)])


def rate(predict: Callable, texts: list[str]) -> float:
    began = time.process_time()
    predict(texts)
    return len(texts) / (time.process_time() - began)


def main() -> None:
    folder = data_folder()
    split = load(folder / "langid")
    model = textodds.Classifier(preset="language", threads=1).fit(split.texts, split.labels)
    texts, truth = split.test_texts, np.array(split.test_labels)
    known = np.isin(truth, [_PEERS_NAMES.get(code, code) for code, _ in py3langid.rank("a")])

    def show(name: str, texts: list[str], truth: np.ndarray | str, rows: np.ndarray | slice = slice(None)) -> None:
        ours, theirs = ((predict(texts) == truth)[rows].mean() for predict in (model.predict, peer))
        print(f"{name:<40} textodds {ours:.2%}, py3langid {theirs:.2%}")

    print(f"all {len(set(truth))} languages: {(model.predict(texts) == truth).mean():.2%} of {len(texts):,}")
    show(f"the {len(set(truth[known]))} languages that py3langid knows", texts, truth, known)
    show("their first 20 characters", [text[:20] for text in texts], truth, known)
    for name, language in _OTHER_DOMAINS.items():
        show(f"{name} ({language})", load(folder / name).test_texts[:1000], language)
    ours, theirs = np.median([(rate(model.predict, texts), rate(peer, texts[::5])) for _ in range(5)], axis=0)
    print(f"texts a CPU second: textodds {ours:,.0f}, py3langid {theirs:,.0f}, ratio {ours / theirs:.1f}")


if __name__ == "__main__":
    main()
