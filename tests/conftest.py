import os
import shutil
import sys
import warnings
from pathlib import Path

import pytest
from hypothesis import settings

import textodds
from textodds.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    """The folder of real corpora, which is not part of the project."""
    folder = Path(os.environ.get("TEXTODDS_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the real corpora: set TEXTODDS_DATA to their folder")
    return folder


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium, driven by Playwright."""
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright: run .ci/install-browser")
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("needs Chromium on PATH: run .ci/install-browser")
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def tickets():
    data = textodds.read("example:tickets")
    return list(data.texts), data.labels


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs `textodds` in an empty folder, checks its exit status, and gives its output and its notes."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(warnings, "showwarning", warnings.showwarning)

    def run(*arguments, terminal=False, status=0):
        monkeypatch.setattr(sys, "argv", ["textodds", *map(str, arguments)])
        monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed

    return run
