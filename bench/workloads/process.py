"""One small query as a whole process, beside DuckDB's command line."""

import subprocess
import sysconfig
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from bench.answers import check_same
from bench.data.observations import observations
from bench.data.weather import ELEMENTS, Grid
from bench.peers.duck import DuckDb
from bench.report import Result
from bench.settings import Settings
from bench.store import DATASET, as_options
from bench.timing import Contender, race
from bench.workloads.queries import series

WORKLOADS = ["process"]
# The program itself: the `duckdb` that pip puts on the path would start Python first.
DUCKDB = Path(sysconfig.get_path("platlib"), "duckdb_cli", "duckdb")
SMALL = Grid(stations=20, hours=500)


def run(settings: Settings) -> Iterator[Result]:
    data = observations(settings.cache, SMALL, settings.order, settings.seed)
    store = settings.store("small")
    store.run("load", DATASET, data.csv)
    with closing(DuckDb(settings.scratch)) as duck:
        duck.load("small", data.csv, list(ELEMENTS))

    query = series(SMALL)
    ours = partial(store.run, "query", DATASET, *as_options(query.parameters))
    sql = query.sql[0].format(table="small")
    command = [str(DUCKDB), "-readonly", "-csv", "-nullvalue", "", str(duck.path("small")), sql]

    def theirs() -> bytes:
        return subprocess.check_output(command)

    check_same(query.title, ours(), theirs())
    contenders = {"hymet": Contender(ours), "DuckDB": Contender(theirs)}
    medians = race(contenders, settings.rounds, settings.seconds)
    yield Result.of_race(f"whole process: one station of {SMALL}", medians, goal=1)
