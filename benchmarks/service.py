"""The service under wrk, with a model swap, beside an empty FastAPI route: python -m benchmarks.service DATA_FOLDER"""

import json
import multiprocessing
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from urllib.request import urlopen

import textodds
from benchmarks.corpora import data_folder, load
from textodds import serve
from textodds.cli.filter import FALSE_ALARM_COST

_SECONDS, _CONNECTIONS = 30, 64
_SCRIPT = """
local requests, at = {}, 0
function init() for body in io.lines("%s") do table.insert(requests, wrk.format("POST", nil, nil, body)) end end
function request() at = at %% #requests + 1; return requests[at] end
"""


def server(model: Path, listener: socket.socket) -> None:
    app = serve.create_app(serve.ModelFile(str(model), FALSE_ALARM_COST, None, lambda _: None))

    @app.get("/empty")
    async def empty():
        return {}

    app.router.routes.insert(0, app.router.routes.pop())  # Routes are tried in turn, which must not count against it.
    serve.run(app, listener)


def wrk(url: str, seconds: int, connections: int, script: Path | None = None) -> subprocess.Popen:
    options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--latency", *(["-s", script] if script else [])]
    return subprocess.Popen(["wrk", *options, url], stdout=subprocess.PIPE, text=True)


def rate(run: subprocess.Popen) -> float:
    return float(re.search(r"Requests/sec:\s*(\S+)", run.communicate()[0])[1])


def megabytes(process: int) -> int:
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) >> 10


def compare(url: str, script: Path) -> None:
    """Short runs in turn, so that a change in the machine's load falls on both sides."""
    for connections in (_CONNECTIONS, 8, 1):
        pairs = [
            (rate(wrk(f"{url}/predict", 1, connections, script)), rate(wrk(f"{url}/empty", 1, connections)))
            for _ in range(5)
        ]
        ours, empty = map(median, zip(*pairs, strict=True))
        print(f"{connections:>2} connections: {ours:,.0f} requests/s, empty route {empty:,.0f}, ", end="")
        print(f"ratio {median(a / b for a, b in pairs):.2f}")


def endure(url: str, script: Path, process: int, model: Path, replacement: Path) -> None:
    run, memory = wrk(f"{url}/predict", _SECONDS, _CONNECTIONS, script), []
    for second in range(_SECONDS):
        if second == _SECONDS // 2:
            replacement.replace(model)
        if second % 4 == 1:
            memory.append(megabytes(process))
        time.sleep(1)
    report = run.communicate()[0]
    failures = re.findall(r"(?:Socket errors|Non-2xx or 3xx responses):.*", report)
    requests, slow = re.search(r"(\d+) requests in", report)[1], re.search(r" 99%\s+(\S+)", report)[1]
    print(f"{_SECONDS} s: {int(requests):,} requests, 99% within {slow}, failed: {'; '.join(failures) or 'none'}")
    print(f"models loaded: {json.load(urlopen(f'{url}/info'))['loads']}, resident MB every 4 s: {memory}")


def main() -> None:
    split = load(data_folder() / "rt-s")
    if not shutil.which("wrk"):
        sys.exit("This needs wrk: apt-get install wrk")
    with tempfile.TemporaryDirectory() as temporary, serve.listen("127.0.0.1", 0) as listener:
        model, replacement, bodies, script = (Path(temporary, n) for n in ("model", "next", "bodies", "script.lua"))
        textodds.Classifier().fit(split.texts, split.labels).save(model)
        shutil.copy(model, replacement)
        bodies.write_text("".join(json.dumps({"texts": [text]}) + "\n" for text in split.test_texts))
        script.write_text(_SCRIPT % bodies)
        process = multiprocessing.get_context("spawn").Process(target=server, args=(model, listener))
        process.start()
        try:
            url = serve.address(listener)
            urlopen(f"{url}/health", timeout=120).close()
            compare(url, script)
            endure(url, script, process.pid, model, replacement)
        finally:
            process.terminate()
            process.join()


if __name__ == "__main__":
    main()
