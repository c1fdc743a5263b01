"""How many of 300 labels changed at random are among the audit's 300 top suspects.

python -m benchmarks.audit DATA_FOLDER [--corpus banking77] [--model auto] [--seeds 3]
"""

import argparse
import time
from pathlib import Path

import numpy as np

import textodds

CHANGED = 300


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--corpus", default="banking77")
    parser.add_argument("--model", default="auto")
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    data = textodds.read(given.folder / given.corpus)
    for seed in range(given.seeds):
        classes, codes = np.unique(data.labels, return_inverse=True)
        random, original = np.random.default_rng(seed), codes.copy()
        changed = random.choice(len(codes), CHANGED, replace=False)
        codes[changed] = (codes[changed] + random.integers(1, len(classes), CHANGED)) % len(classes)
        began = time.process_time()
        suspects = textodds.audit(data.texts, classes[codes], given.model).suspects[:CHANGED]
        seconds = time.process_time() - began
        found = [suspect for suspect in suspects if suspect.row in changed]
        restored = sum(suspect.suggested == classes[original[suspect.row]] for suspect in found)
        print(f"seed {seed}: found {len(found)} of {CHANGED}, {restored} with the old label suggested, {seconds:.1f} s")


if __name__ == "__main__":
    main()
