"""The real command, on a free port."""

import subprocess
import sys
import time
from contextlib import contextmanager

import pytest


@contextmanager
def serving(model, *options):
    """Gives a client of `textodds serve`."""
    pytest.importorskip("uvicorn", reason='needs the extra: pip install "textodds[serve]"')
    httpx = pytest.importorskip("httpx", reason='needs the extra: pip install "textodds[test]"')
    command = [sys.executable, "-m", "textodds", "serve", model, "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while "Serving" not in said and (line := process.stderr.readline()):
                said += line
            assert "Serving" in said, said
            with httpx.Client(base_url=said.split()[-1], timeout=60, trust_env=False) as client:
                yield client
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()


def wait_for(client, condition):
    """What /info says, once it meets the condition."""
    for _ in range(1200):
        if condition(info := client.get("/info").json()):
            return info
        time.sleep(0.05)
    raise AssertionError(info)
