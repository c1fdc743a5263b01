"""The spam preset beside bogofilter on the SpamAssassin corpus: python -m benchmarks.mail DATA_FOLDER"""

import argparse
import resource
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import textodds
from textodds.cli.filter import FALSE_ALARM_COST
from textodds.mail_filter import MailFilter
from textodds.readers.message import VERDICT_HEADER

_COMMAND = [sys.executable, "-m", "textodds"]


def splits(folder: Path) -> dict[str, tuple[list[Path], list[Path]]]:
    groups = {group.name: sorted(group.iterdir()) for group in sorted(folder.glob("*/*"))}
    return {
        "alternating": tuple([file for files in groups.values() for file in files[first::2]] for first in (0, 1)),
        "across collections": tuple(
            [file for name, files in groups.items() if name.endswith(ending) for file in files] for ending in "12"
        ),
    }


def is_spam(files: list[Path]) -> np.ndarray:
    return np.array([file.parts[-3] == "spam" for file in files])


def timed(command: list, files: list[Path] = ()) -> tuple[str, float]:
    """A command's output and its CPU seconds. The files are listed on its standard input."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, input="\n".join(map(str, files)), capture_output=True, text=True)
    if done.returncode > (2 if command[0] == "bogofilter" else 0):  # Its status is its last verdict.
        sys.exit(done.stderr)
    return done.stdout, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def ours(train: list[Path], test: list[Path], model: Path) -> tuple[list[float], list[str]]:
    labels = np.where(is_spam(train), "spam", "ham")
    classifier = textodds.Classifier(preset="spam").fit(textodds.read(train).texts, labels)
    classifier.save(model)
    verdicts = MailFilter(classifier.trained, FALSE_ALARM_COST).verdicts(textodds.read(test).texts)
    return [verdict.probability for verdict in verdicts], [verdict.label for verdict in verdicts]


def bogofilter(train: list[Path], test: list[Path], database: Path) -> tuple[list[float], list[str]]:
    for flag, wanted in (("-s", True), ("-n", False)):
        timed(["bogofilter", "-d", database, flag, "-b"], np.array(train)[is_spam(train) == wanted].tolist())
    rows = [line.split() for line in timed(["bogofilter", "-d", database, "-T", "-b"], test)[0].splitlines()]
    return [float(row[2]) for row in rows], [{"S": "spam", "H": "ham", "U": "unsure"}[row[1]] for row in rows]


def show(name: str, test: list[Path], scores: list[float], verdicts: list[str]) -> None:
    spam, called = is_spam(test), np.array(verdicts) == "spam"
    print(
        f"  {name:<11} AUC {roc_auc_score(spam, scores):.5f}, spam caught {called[spam].mean():.1%}, "
        f"ham called spam {called[~spam].sum()} of {(~spam).sum():,}, unsure {verdicts.count('unsure')}"
    )


def unchanged(model: Path, files: list[Path]) -> int:
    mail_filter, count = MailFilter(textodds.load(model).trained, FALSE_ALARM_COST), 0
    for file in files:
        lines = mail_filter.stamped(file.read_bytes()).split(b"\n")
        others = [line for line in lines if not line.startswith(f"{VERDICT_HEADER}: ".encode())]
        count += len(others) == len(lines) - 1 and b"\n".join(others) == file.read_bytes()
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds spamassassin/messages.tar.xz")
    archive = parser.parse_args().data / "spamassassin" / "messages.tar.xz"
    has_peer = shutil.which("bogofilter")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        with tarfile.open(archive) as messages:
            messages.extractall(scratch / "mail", filter="data")
        for name, (train, test) in splits(scratch / "mail").items():
            print(name)
            show("textodds", test, *ours(train, test, scratch / f"{name}.model"))
            if has_peer:
                show("bogofilter", test, *bogofilter(train, test, scratch / name))
        files, model = sorted(scratch.glob("mail/*/*/*")), scratch / "alternating.model"
        print(f"unchanged but for the header: {unchanged(model, files):,} of {len(files):,}")
        print("messages a CPU second, for one whole command")
        print(f"  textodds    {len(files) / timed([*_COMMAND, 'predict', model, scratch / 'mail'])[1]:,.0f}")
        if has_peer:
            seconds = timed(["bogofilter", "-d", scratch / "alternating", "-T", "-b"], files)[1]
            print(f"  bogofilter  {len(files) / seconds:,.0f}")


if __name__ == "__main__":
    main()
