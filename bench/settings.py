"""What one run was asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.store import Store


@dataclass(frozen=True)
class Settings:
    program: Path
    cache: Path  # generated inputs, which alone outlive a run
    scratch: Path
    workloads: Sequence[str]
    peers: Sequence[str]
    seed: int
    files: int
    sql_rows: int
    cluster_rows: int
    plot: Path
    order: str
    rounds: int
    seconds: float

    def store(self, name: str) -> Store:
        return Store(self.program, self.scratch / name)
