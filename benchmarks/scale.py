"""Peak memory and time on generated text whose vocabulary keeps growing: python -m benchmarks.scale [GIGABYTES]"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

WORDS_PER_ROW = 100


def generate(path: Path, size: float) -> None:
    """Zipf's law with no last rank, so new words never stop coming. Some words lean to one label."""
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        file.write(b"label,text\n")
        while file.tell() < size:
            labels = random.integers(2, size=20_000)
            ranks = np.minimum(10 * random.pareto(0.35, (len(labels), WORDS_PER_ROW)), 1e15).astype(np.int64)
            ranks = np.where(random.random(ranks.shape) < 0.15, ranks & ~1 | labels[:, None], ranks)
            words = pc.binary_join_element_wise("wo", pa.array(ranks.ravel()).cast(pa.string()), "")
            rows = pa.ListArray.from_arrays(np.arange(0, ranks.size + 1, WORDS_PER_ROW, dtype=np.int32), words)
            lines = pc.binary_join_element_wise(
                pa.array(["no,", "yes,"]).take(labels), pc.binary_join(rows, " "), "\n", ""
            )
            file.write("".join(lines.to_pylist()).encode())


def measure(name: str, *arguments: object) -> None:
    """Through GNU time, since a child of this process would inherit its peak."""
    command = ["time", "-f", "%e %U %S %M", sys.executable, "-m", "textodds", *map(str, arguments)]
    run = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if run.returncode:
        sys.exit(run.stderr)
    wall, user, system, peak = map(float, run.stderr.split()[-4:])
    print(f"{name}: {wall:.0f} s ({user + system:.0f} s of CPU), peak {peak * 1024 / 1e6:,.0f} MB", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder, "text.csv"), Path(folder, "model")
        generate(data, float(sys.argv[1] if len(sys.argv) > 1 else 2) * 1e9)
        for name in ("multinomial-nb", "nbsvm"):
            measure(f"train {name}", "train", data, "-o", model, "--model", name, "--memory", "1.5GB")
        measure("predict", "predict", model, data)
        measure("evaluate", "evaluate", model, data, "--json")


if __name__ == "__main__":
    main()
