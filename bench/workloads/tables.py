"""The same observations in hymet and in each peer. Everything is made when first needed."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import cached_property, partial
from pathlib import Path

from bench.answers import records
from bench.data.observations import CORRECTED_ELEMENTS, Observations
from bench.data.weather import ELEMENTS
from bench.peers.clickhouse import ClickHouse
from bench.peers.duck import DuckDb
from bench.peers.peer import SORT_KEYS, Peer
from bench.settings import Settings
from bench.store import DATASET, Server
from bench.timing import Contender, race
from bench.workloads.queries import ASKED, ASKED_ELEMENTS

PEERS: dict[str, Callable[[Path], Peer]] = {"duckdb": DuckDb, "clickhouse": ClickHouse}

# Each version of a row, with the revisions that wrote and replaced it. That makes a peer's read
# of the past a plain filter.
NEVER = 255
CORRECTED = ",".join(f"{'c' if e in CORRECTED_ELEMENTS else 'l'}.{e}" for e in ASKED_ELEMENTS)
VERSIONS = f"""
    SELECT station, time, {ASKED}, 1::UInt8 AS written,
      if((station, time) IN (SELECT station, time FROM corrections), 2, {NEVER})::UInt8 AS replaced
    FROM loaded
    UNION ALL
    SELECT station, time, {CORRECTED}, 2::UInt8, {NEVER}::UInt8
    FROM loaded l JOIN corrections c USING (station, time)"""


class Tables:
    def __init__(self, settings: Settings, data: Observations, stack: ExitStack) -> None:
        self.settings = settings
        self.data = data
        self.stack = stack
        self.store = settings.store("clean")
        self.peers = [
            stack.enter_context(closing(PEERS[name](settings.scratch))) for name in settings.peers
        ]
        self.load_times = self.load(settings.rounds if "load" in settings.workloads else 1)

    def load(self, rounds: int) -> dict[str, float]:
        csv = self.data.csv
        loads = {
            "hymet": Contender(partial(self.store.run, "load", DATASET, csv), self.store.clear)
        }
        for peer in self.peers:
            load = partial(peer.load, "loaded", csv, list(ELEMENTS))
            loads[peer.name] = Contender(load, partial(peer.drop, "loaded"))
        read_into_page_cache(csv)
        return race(loads, rounds)

    def arrange(self, name: str, select: str, elements: Sequence[str]) -> dict[str, str]:
        """Gives each peer a table in each sort order, and returns their names by order."""
        tables = {order.replace("_", " "): f"{name}_{order}" for order in SORT_KEYS}
        for peer in self.peers:
            for table, key in zip(tables.values(), SORT_KEYS.values(), strict=True):
                peer.arrange(table, select, elements, key)
        os.sync()
        return tables

    @cached_property
    def current(self) -> dict[str, str]:
        return self.arrange("current", "SELECT * FROM loaded", list(ELEMENTS))

    @cached_property
    def versions(self) -> dict[str, str]:
        for peer in self.peers:
            peer.load("corrections", self.data.corrections, CORRECTED_ELEMENTS)
        return self.arrange("versions", VERSIONS, [*ASKED_ELEMENTS, "written", "replaced"])

    def as_of(self, revision: int) -> dict[str, str]:
        alive = f"written <= {revision} AND replaced > {revision}"
        return {o: f"(SELECT * FROM {table} WHERE {alive})" for o, table in self.versions.items()}

    @cached_property
    def rare_rain(self) -> str:
        """An hour's rain that about one row in 100,000 reaches."""
        rank = self.data.grid.stations * self.data.grid.hours // 100_000
        sql = f"SELECT PRE_1h FROM loaded ORDER BY PRE_1h DESC NULLS LAST LIMIT 1 OFFSET {rank}"
        return records(self.peers[0].answer(sql))[0]["PRE_1h"]

    @cached_property
    def clean(self) -> Server:
        return self.stack.enter_context(self.store.serve())

    @cached_property
    def corrected(self) -> Server:
        """A store with the observations as revision 1, and the corrections as revision 2."""
        store = self.settings.store("corrected")
        store.run("load", DATASET, self.data.csv)
        store.run("load", DATASET, self.data.corrections, "--correction", "CCA")
        return self.stack.enter_context(store.serve())


def read_into_page_cache(path: Path) -> None:
    os.sync()
    with path.open("rb") as file:
        while file.read(1 << 24):
            pass
