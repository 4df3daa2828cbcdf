"""Medians of interleaved runs, so that a slow spell of the machine falls on every side."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

MOST_ROUNDS = 101


@dataclass(frozen=True)
class Contender:
    run: Callable[[], object]
    prepare: Callable[[], object] = lambda: None  # before each run, and not timed


def seconds(contender: Contender) -> float:
    contender.prepare()
    start = time.perf_counter()
    contender.run()
    return time.perf_counter() - start


def race(contenders: Mapping[str, Contender], rounds: int, budget: float = 0) -> dict[str, float]:
    """Each one's median seconds over `rounds` rounds, and more while `budget` seconds last."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    deadline = time.perf_counter() + budget
    for done in range(max(rounds, MOST_ROUNDS)):
        if done >= rounds and time.perf_counter() > deadline:
            break
        for name, contender in contenders.items():
            times[name].append(seconds(contender))
    return {name: statistics.median(taken) for name, taken in times.items()}
