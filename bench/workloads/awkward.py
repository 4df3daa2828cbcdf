"""The queries of observations again, on stores whose rows came or lie awkwardly."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from http.client import HTTPConnection
from itertools import groupby
from pathlib import Path

import duckdb

from bench.data.observations import Observations, observations
from bench.data.weather import ELEMENTS, Grid, moment
from bench.report import Result, duration
from bench.settings import Settings
from bench.store import DATASET, ROWS_PATH, Server, Store
from bench.timing import Contender, seconds
from bench.workloads import queries
from bench.workloads.observations import against_peers
from bench.workloads.tables import Tables

SPARSE_ELEMENTS = 300
STATIONS_TO_A_RARE_ELEMENT = 40
MOST_SECONDS_LATE = 180
HOURS_ROW_BY_ROW = 20
WRITERS = 32


def rewritten(source: Path, target: Path, select: str) -> Path:
    """`select` reads the table `source`, whose fields are texts."""
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        database.read_csv(str(source), all_varchar=True).create_view("source")
        database.sql(select).write_csv(str(target), timestamp_format="%Y-%m-%dT%H:%M:%SZ")
    return target


def load_selected(select: str, store: Store, data: Observations) -> float:
    csv = rewritten(data.csv, store.folder.with_suffix(".csv"), select)
    taken = seconds(Contender(partial(store.run, "load", DATASET, csv)))
    csv.unlink()
    return taken


def with_rare_elements() -> str:
    """Each further element is reported by one station in forty."""
    common = list(ELEMENTS)
    rare = (
        f"if(kind = {n % STATIONS_TO_A_RARE_ELEMENT}, {common[n % len(common)]}, NULL) AS rare{n}"
        for n in range(SPARSE_ELEMENTS - len(common))
    )
    kinds = f"SELECT *, hash(station) % {STATIONS_TO_A_RARE_ELEMENT} AS kind FROM source"
    return f"SELECT * EXCLUDE (kind), {', '.join(rare)} FROM ({kinds})"


def post(store: Store, bodies: Iterable[bytes], writers: int) -> float:
    """Sends each body to a server in a request of its own, and gives the seconds taken."""
    token = store.run("token", "create", "bench", "--scope", "write").decode().strip()
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "text/csv"}
    left, turn = iter(bodies), threading.Lock()

    def take() -> bytes | None:
        with turn:
            return next(left, None)

    def write(server: Server) -> None:
        with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
            while body := take():
                connection.request("POST", ROWS_PATH, body, headers)
                reply = connection.getresponse()
                text = reply.read()
                if reply.status >= 300:
                    raise RuntimeError(f"a write got {reply.status}: {text!r}")

    with store.serve() as server, ThreadPoolExecutor(writers) as pool:
        return seconds(Contender(lambda: list(pool.map(write, [server] * writers))))


def time_of(line: bytes) -> bytes:
    return line.split(b",", 2)[1]


def write_batches(store: Store, data: Observations) -> float:
    with data.csv.open("rb") as lines:
        header = next(lines)
        return post(store, (header + b"".join(rows) for _, rows in groupby(lines, time_of)), 1)


def write_rows(store: Store, data: Observations) -> float:
    """Only the last hours come row by row, which is enough to fill every tail and fold it twice."""
    start = queries.rfc3339(moment(data.grid.hours - HOURS_ROW_BY_ROW))
    load_selected(f"FROM source WHERE time < '{start}'", store, data)
    with data.csv.open("rb") as lines:
        header = next(lines)
        rows = [header + line for line in lines if time_of(line) >= start.encode()]
    return post(store, rows, WRITERS)


# Each fills a store with the same rows, and gives the seconds that hymet took.
BUILDERS: dict[str, Callable[[Store, Observations], float]] = {
    "by-station": partial(load_selected, "FROM source ORDER BY station, time"),
    "shuffled": partial(load_selected, "FROM source ORDER BY hash(station, time)"),
    "sparse": partial(load_selected, with_rare_elements()),
    "batches": write_batches,
    "row-by-row": write_rows,
}
SERVED = ["batches", "row-by-row"]
WORKLOADS = ["orderly", *BUILDERS, "irregular"]


def ask_all(name: str, tables: Tables, server: Server) -> Iterator[Result]:
    grid = tables.data.grid
    asked: Sequence[queries.Query] = [
        queries.series(grid),
        queries.last_hour(grid),
        queries.threshold(tables.rare_rain),
        queries.totals(),
        queries.daily(grid),
    ]
    for query in asked:
        halved = replace(query, title=f"{name}: {query.title}", goal=query.goal / 2)
        yield against_peers(tables, halved, server, tables.current)


def run(settings: Settings, grid: Grid) -> Iterator[Result]:
    wanted = settings.workloads
    settings = replace(settings, workloads=[])  # so that no load is repeated
    data = observations(settings.cache, grid, "time", settings.seed)
    if set(wanted) & {"orderly", *BUILDERS}:
        with ExitStack() as stack:
            tables = Tables(settings, data, stack)
            if "orderly" in wanted:
                yield Result("orderly: writing", tables.load_times["hymet"], duration)
                yield from ask_all("orderly", tables, tables.clean)
            for name in filter(wanted.__contains__, BUILDERS):
                store = settings.store(name)
                yield Result(f"{name}: writing", BUILDERS[name](store, data), duration)
                with store.serve() as server:
                    if name in SERVED:  # a lull, as between real batches, in which tails are folded
                        time.sleep(8 * settings.seconds)
                    yield from ask_all(name, tables, server)
    if "irregular" in wanted:
        settings = replace(settings, scratch=settings.scratch / "irregular")
        settings.scratch.mkdir()
        late = f"time::TIMESTAMP + to_seconds(hash(station, time) % {MOST_SECONDS_LATE})"
        select = f"SELECT * REPLACE ({late} AS time) FROM source"
        csv = rewritten(data.csv, settings.scratch / "late.csv", select)
        with ExitStack() as stack:
            tables = Tables(settings, replace(data, csv=csv), stack)
            yield Result("irregular: writing", tables.load_times["hymet"], duration)
            yield from ask_all("irregular", tables, tables.clean)
