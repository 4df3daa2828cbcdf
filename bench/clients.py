"""Many clients at once, made by wrk."""

import re
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path

from bench.answers import WrongAnswerError
from bench.report import Result, rate
from bench.settings import Settings
from bench.timing import Median

CLIENTS = 32


def spell_seconds(settings: Settings) -> int:
    """How long the clients keep on in each round."""
    return max(1, round(2 * settings.seconds))


def wrk(
    settings: Settings, port: int, target: str, script: str = "", *arguments: str
) -> tuple[int, float]:
    """How many requests succeeded, and how many a second. None may fail."""
    options = {
        "threads": 1,
        "connections": CLIENTS,
        "duration": spell_seconds(settings),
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


def race_rates(
    settings: Settings, title: str, contenders: Mapping[str, Callable[[], float]], goal: float
) -> Result:
    """Each contender runs for a while, and gives how many it did a second."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(settings.rounds):
        for name, contender in contenders.items():
            times[name].append(1 / contender())
    medians = {name: Median(each) for name, each in times.items()}
    return Result(title, medians.pop("hymet"), lambda each: rate(1 / each), medians, goal)
