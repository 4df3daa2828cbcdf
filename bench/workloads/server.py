"""The server under 32 clients of wrk. No peer is run for these."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench.answers import WrongAnswerError, records
from bench.data.loose_files import MEDIAN_BYTES, loose_files
from bench.data.observations import observations
from bench.data.weather import Grid
from bench.report import Result, megabytes, rate
from bench.settings import Settings
from bench.store import DATASET, heap_bytes

WORKLOADS = ["idle", "write-rows", "put-files", "get-files"]
CLIENTS = 32
IDLE_GOAL = 50e6


def run(settings: Settings) -> Iterator[Result]:
    wanted = settings.workloads
    store = settings.store("served")
    data = observations(settings.cache, Grid(1000, 24), settings.order, settings.seed)
    store.run("load", DATASET, data.csv)
    token = store.run("token", "create", "bench", "--scope", "write").decode().strip()

    with store.serve() as server:
        if "idle" in wanted:
            yield Result(
                "heap of an idle server", heap_bytes(server.pid), megabytes, goal=IDLE_GOAL
            )
        if "get-files" in wanted:
            store.run("files", "add", loose_files(settings.cache, settings.files, settings.seed))
            names = settings.scratch / "names.txt"
            names.write_text("".join(f"{r['name']}\n" for r in records(store.run("files", "ls"))))
            _, speed = wrk(settings, server.port, "/", "get_file", str(names))
            yield Result(f"random GET among {settings.files:,} files", speed, rate)
        if "write-rows" in wanted:
            acknowledged, speed = wrk(settings, server.port, "/", "write_row", token, DATASET)
            check_kept(acknowledged, store.run("query", DATASET, "--from", "2021-01-01"))
            yield Result("durable one-row writes", speed, rate)
        if "put-files" in wanted:
            acknowledged, speed = wrk(
                settings, server.port, "/", "put_file", token, str(MEDIAN_BYTES)
            )
            check_kept(acknowledged, store.run("files", "ls", "--name", "uploads/*"))
            yield Result(f"durable PUT of {MEDIAN_BYTES:,} bytes", speed, rate)


def wrk(
    settings: Settings, port: int, target: str, script: str = "", *arguments: str
) -> tuple[int, float]:
    """How many requests succeeded, and how many a second. None may fail."""
    options = {
        "threads": 1,
        "connections": CLIENTS,
        "duration": max(1, round(3 * settings.seconds)),
        "timeout": 60,
    }
    command = ["wrk", *(f"--{name}={value}" for name, value in options.items())]
    if script:
        command.append(f"--script={Path(__file__).parent}/wrk/{script}.lua")
    command += [f"http://127.0.0.1:{port}{target}", "--", *arguments]
    report = subprocess.check_output(command, text=True)
    found = re.search(r"(\d+) requests in.*Requests/sec:\s*([\d.]+)", report, re.DOTALL)
    if not found or "Non-2xx" in report or "Socket errors" in report:
        raise WrongAnswerError(f"{script or target}: requests failed:\n{report}")
    return int(found[1]), float(found[2])


def check_kept(acknowledged: int, listing: bytes) -> None:
    """Each client may have had one more write under way when wrk stopped."""
    kept = listing.count(b"\n") - 1
    if not 0 < acknowledged <= kept <= acknowledged + CLIENTS:
        raise WrongAnswerError(f"{acknowledged} writes were acknowledged, and {kept} are stored")
