"""Races hymet's readers against a peer that is given the same job."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from bench.peers.parquet import keep
from bench.report import Result
from bench.settings import Settings
from bench.store import DATASET, Store
from bench.timing import Contender, race


@dataclass(frozen=True)
class Loading:
    """One input. A dry run parses and checks it; a load also sorts, encodes and syncs a store."""

    settings: Settings
    what: str
    paths: Sequence[Path]
    goal: float = 2

    @property
    def store(self) -> Store:
        return self.settings.store("loaded")

    @property
    def parquet(self) -> Path:
        return self.settings.scratch / "loaded.parquet"

    def load(self, *options: str) -> Contender:
        run = partial(self.store.run, "load", DATASET, *self.paths, "--tz", "UTC", *options)
        return Contender(run, self.store.clear)

    def answer(self, *options: str) -> bytes:
        """What a query gives after a load."""
        load = self.load()
        load.prepare()
        load.run()
        return self.store.run("query", DATASET, *options)

    def race(self, job: str, ours: Contender, peer: str, run: Callable[[], object]) -> Result:
        theirs = Contender(run, partial(self.parquet.unlink, missing_ok=True))
        medians = race({"hymet": ours, peer: theirs}, self.settings.rounds, self.settings.seconds)
        return Result.of_race(f"{self.what}: {job}", medians, self.goal)

    def reading(self, peer: str, read: Callable[[], object]) -> Result:
        return self.race("read", self.load("--dry-run"), peer, read)

    def storing(self, peer: str, read: Callable[[], pd.DataFrame]) -> Result:
        peer += ", then Parquet and fsync,"
        return self.race("read and store", self.load(), peer, lambda: keep(read(), self.parquet))

    def storing_by_script(self, module: str, *arguments: str) -> Result:
        """The module is run with the arguments, then the input and the Parquet file to write."""
        command = [
            sys.executable,
            "-m",
            module,
            *arguments,
            *map(str, self.paths),
            str(self.parquet),
        ]
        peer = "a pandas script, with Parquet and fsync,"
        script = partial(subprocess.check_call, command)
        return self.race("read and store, as whole processes", self.load(), peer, script)
