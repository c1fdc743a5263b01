"""Save a small model of each kind, with its probabilities, as the test of a new model format.

Run it once for each format version. The files of earlier versions stay, and are never written again.
"""

import json
import tempfile
from pathlib import Path

import numpy as np

import textodds
from textodds.options import MODELS
from textodds.storage import FORMAT_VERSION

TEXTS = ["Please refund my card, it is not right.", "ERROR 42: the app crashes", "谢谢 thanks 😀", ""]
RULES = '[[rule]]\nlabel = "billing"\nwords = ["refund"]\n[[rule]]\nlabel = "bug"\npatterns = ["error \\\\d+"]\n'


def main(rules: Path) -> None:
    folder = Path(__file__).parents[1] / "tests" / "saved_models" / f"format-{FORMAT_VERSION}"
    folder.mkdir(parents=True)
    rules.write_text(RULES)
    data = textodds.read("example:tickets")
    texts, labels = list(data.texts[:60]), data.labels[:60]
    # A transformer's file holds its whole encoder, which is too large to keep here.
    cases = {name: {"model": name} for name in MODELS if name != "transformer"}
    cases["rules"]["rules"] = rules
    cases["bayesian-logistic"]["draws"] = 8
    cases["everything"] = {"model": "svm", "chars": 3, "negation": True, "stop_words": 2, "mail": True}
    cases["everything"] |= {"lexicon": {"money": ["refund*", "my card"]}, "rules": rules, "rules_as": "overrides"}
    cases |= {"multilabel": {"model": "binary-nb"}, "shrunk": {"model": "nbsvm", "max_size": "7kB"}}
    for name, options in cases.items():
        if "max_features" in MODELS[options["model"]] and name not in ("auto", "shrunk"):
            options["max_features"] = 60
        numeric = name in ("gaussian-nb", "everything")
        numbers = [{"length": list(map(len, part))} if numeric else None for part in (texts, TEXTS)]
        given = [[label, "long"][: 1 + (len(text) > 50)] for text, label in zip(texts, labels, strict=True)]
        model = textodds.Classifier(**options).fit(texts, given if name == "multilabel" else labels, numbers=numbers[0])
        model.save(folder / f"{name}.model")
        probabilities = np.round(model.predict_proba(TEXTS, numbers=numbers[1]), 7).tolist()
        case = {"texts": TEXTS, "numbers": numbers[1], "probabilities": probabilities}
        (folder / f"{name}.json").write_text(json.dumps(case) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch, "rules.toml"))
