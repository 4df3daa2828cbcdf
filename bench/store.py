"""A hymet store with default settings, driven through the built program."""

import re
import shutil
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.client import Client

DATASET = "surface"
ROWS_PATH = f"/v1/datasets/{DATASET}/rows"
HEAP_GOAL = 1 << 30


def heap_bytes(pid: int) -> int:
    """Resident memory that no file backs; 0 for a process that has just ended."""
    found = re.search(r"RssAnon:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 if found else 0


def as_options(parameters: Mapping[str, str]) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in parameters.items()]


@dataclass(frozen=True)
class Server:
    pid: int
    port: int

    def connect(self) -> closing[Client]:
        return closing(Client(self.port))


@dataclass(frozen=True)
class Store:
    program: Path
    folder: Path

    def command(self, *words: str | Path) -> list[str | Path]:
        return [self.program, "--store", self.folder, *words]

    def run(self, *words: str | Path) -> bytes:
        done = subprocess.run(self.command(*words), capture_output=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{done.args} failed: {done.stderr.decode()}")
        return done.stdout

    def peak_heap(self, *words: str | Path) -> int:
        """Runs a command, discarding its output, and samples its heap every millisecond."""
        quiet = subprocess.DEVNULL
        peak = 0
        with subprocess.Popen(self.command(*words), stdout=quiet, stderr=quiet) as process:
            while process.poll() is None:
                peak = max(peak, heap_bytes(process.pid))
                time.sleep(0.001)
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        return peak

    def size(self) -> int:
        """Bytes on disk, as du counts them."""
        return sum(path.stat().st_blocks * 512 for path in self.folder.rglob("*"))

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    @contextmanager
    def serve(self) -> Iterator[Server]:
        log = self.folder.with_suffix(".log")
        command = self.command("serve", "--listen", "127.0.0.1:0")
        with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as process:
            try:
                while not (found := re.search(r"Listening on \S+:(\d+)\n", log.read_text())):
                    if process.poll() is not None:
                        raise RuntimeError(f"hymet serve failed: {log.read_text()}")
                    time.sleep(0.01)
                yield Server(process.pid, int(found[1]))
            finally:
                process.terminate()
