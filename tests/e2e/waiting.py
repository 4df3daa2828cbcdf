"""Commands that run until they are stopped, and waiting for what they do."""

import contextlib
import subprocess
import tempfile
import time
from pathlib import Path


def eventually(condition):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


@contextlib.contextmanager
def running(hymet, *words, **popen_options):
    """Its `log()` gives what it has printed. Unless the test kills it, it must stop cleanly."""
    with tempfile.NamedTemporaryFile(dir=hymet.folder, suffix=".log") as log:
        hymet.join_cluster()
        command = [hymet.program, *words]
        process = subprocess.Popen(
            command, cwd=hymet.folder, env=hymet.env, stderr=log, **popen_options
        )
        process.log = Path(log.name).read_text
        try:
            eventually(lambda: process.log() or process.poll() is not None)
            yield process
            process.terminate()
            assert process.wait(timeout=120) in (0, -9), process.log()
        finally:
            process.kill()
            process.wait()
            print(process.log())


def column(hymet, dataset, name):
    """An element's values; none while the dataset does not exist."""
    if dataset not in [row["name"] for row in hymet.rows("dataset", "ls")]:
        return []
    return [row[name] for row in hymet.rows("query", dataset)]
