"""The results, as a Markdown table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from bench.timing import Median

Unit = Callable[[float], str]

HEADER = "| workload | hymet | compared with | ratio | goal | met |\n" + "| --- " * 6 + "|"


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds > 0.999 else f"{seconds * 1000:.3g} ms"


def megabytes(count: float) -> str:
    return f"{count / 1e6:,.1f} MB"


def rate(count: float) -> str:
    return f"{count:,.0f} a second"


@dataclass(frozen=True)
class Result:
    """Where there are peers, less is better, and the ratio is the best of theirs over ours."""

    workload: str
    ours: float
    unit: Unit
    peers: Mapping[str, float] = field(default_factory=dict)
    goal: float | None = None  # the least ratio; without peers, the most that ours may be

    @staticmethod
    def of_race(workload: str, medians: Mapping[str, float], goal: float) -> "Result":
        peers = {name: median for name, median in medians.items() if name != "hymet"}
        return Result(workload, medians["hymet"], duration, peers, goal)

    def __str__(self) -> str:
        ranked = sorted(self.peers.items(), key=lambda peer: peer[1])
        peers = "; ".join(f"{name} {self.show(figure)}" for name, figure in ranked)
        cells = [self.workload, self.show(self.ours), peers or "no peer", *self.verdict()]
        return f"| {' | '.join(cells)} |"

    def show(self, figure: float) -> str:
        spread = figure.spread if isinstance(figure, Median) else None
        return self.unit(figure) + ("" if spread is None else f" ±{spread:.0%}")

    def verdict(self) -> tuple[str, str, str]:
        if not self.peers:
            if self.goal is None:
                return "", "", ""
            return "", f"under {self.unit(self.goal)}", "yes" if self.ours < self.goal else "no"
        ratio = min(self.peers.values()) / self.ours
        if self.goal is None:
            return f"{ratio:.2f}x", "", ""
        return f"{ratio:.2f}x", f"{self.goal:.3g}x", "yes" if ratio >= self.goal else "no"
