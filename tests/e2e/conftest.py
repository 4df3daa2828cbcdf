"""Fixtures that drive the built program as a user does."""

import csv
import io
import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("HYMET_PROGRAM", ROOT / "build" / "hymet"))


class Hymet:
    """Runs commands in a scratch folder, against a store inside it."""

    def __init__(self, folder):
        self.program = PROGRAM
        self.folder = folder
        self.store = folder / "store"
        # An unusual zone shows up anything that depends on the machine's own.
        self.env = {**os.environ, "HYMET_STORE": str(self.store), "TZ": "Pacific/Chatham"}

    def run(self, *words, status=0, stdin=None, text=True):
        done = subprocess.run(
            [self.program, *map(str, words)],
            cwd=self.folder,
            env=self.env,
            input=stdin,
            capture_output=True,
            text=text,
            timeout=300,
            check=False,
        )
        assert done.returncode == status, done.stderr
        return done

    def __call__(self, *words):
        """The standard output of a command that must succeed."""
        return self.run(*words).stdout

    def error(self, *words, status=1):
        """The message of a command that must fail."""
        return self.run(*words, status=status).stderr

    def rows(self, *words):
        """A command's CSV, as dictionaries."""
        return list(csv.DictReader(io.StringIO(self(*words), newline="")))

    def report(self, *words):
        """A command's report, parsed."""
        return json.loads(self(*words, "--json"))

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path


@pytest.fixture
def hymet(tmp_path):
    return Hymet(tmp_path)


@pytest.fixture(scope="session")
def corpus():
    """Real files that belong to others, and so are not part of the project."""
    folder = ROOT.parent / "shared" / "corpus"
    if not folder.is_dir():
        pytest.skip("the corpus of real files is not at ../shared/corpus")
    return folder
