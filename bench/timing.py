"""Medians of interleaved runs, so that a slow spell of the machine falls on every side."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

MOST_ROUNDS = 101


class Median(float):
    """Its `spread` is half the interquartile range of the figures, as a share of the median."""

    spread: float | None

    def __new__(cls, figures: Sequence[float]) -> "Median":
        median = super().__new__(cls, statistics.median(figures))
        median.spread = None
        if len(figures) > 1:
            low, _, high = statistics.quantiles(figures, method="inclusive")
            median.spread = (high - low) / 2 / median
        return median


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
    return {name: Median(taken) for name, taken in times.items()}
