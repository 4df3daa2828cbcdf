"""Loading, storing and querying observations, beside DuckDB and ClickHouse."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from bench.answers import check_same
from bench.data.observations import observations
from bench.data.weather import Grid
from bench.peers.peer import Peer
from bench.report import Result, megabytes
from bench.settings import Settings
from bench.store import DATASET, HEAP_GOAL, ROWS_PATH, Server
from bench.timing import Contender, race, seconds
from bench.workloads import queries
from bench.workloads.queries import Query
from bench.workloads.tables import Tables

QUERIES = ["series", "snapshot", "threshold", "totals", "daily", "rolling", "latest"]
WORKLOADS = ["load", "size", *QUERIES, "as-of", "corrected", "heap"]


def run(settings: Settings, grid: Grid) -> Iterator[Result]:
    wanted = settings.workloads
    data = observations(settings.cache, grid, settings.order, settings.seed)
    with ExitStack() as stack:
        tables = Tables(settings, data, stack)
        if "load" in wanted:
            title = f"load {megabytes(data.csv.stat().st_size)} of CSV"
            yield Result.of_race(title, tables.load_times, goal=4)
        if "size" in wanted:
            yield size(tables)

        scans = {
            "series": queries.series(grid),
            "snapshot": queries.snapshot(grid),
            "threshold": queries.threshold(tables.rare_rain),
            "totals": queries.totals(),
        }
        windows = {
            "daily": queries.daily(grid),
            "rolling": queries.rolling(grid),
            "latest": queries.latest(),
        }
        for name, query in (scans | windows).items():
            if name in wanted:
                yield against_peers(tables, query, tables.clean, tables.current)
        if "as-of" in wanted:
            for query in scans.values():
                yield against_peers(tables, as_of_first(query), tables.corrected, tables.as_of(1))
        if "corrected" in wanted:
            for query in scans.values():
                yield against_clean_store(tables, query)
        if "heap" in wanted:
            yield from heap(tables)


def size(tables: Tables) -> Result:
    peers = {}
    for peer in tables.peers:
        least, order = min((peer.size(table), order) for order, table in tables.current.items())
        peers[f"{peer.name} {order}"] = least
    return Result("bytes on disk", tables.store.size(), megabytes, peers, goal=1)


def as_of_first(query: Query) -> Query:
    title = f"before 1% corrections: {query.title}"
    return replace(query, title=title, goal=2, parameters={**query.parameters, "as_of": "1"})


def ask(stack: ExitStack, server: Server, query: Query) -> partial[bytes]:
    client = stack.enter_context(server.connect())
    return partial(client.send, client.request(ROWS_PATH, {**query.parameters, "format": "csv"}))


def best_attempt(
    peer: Peer, query: Query, sources: Mapping[str, str], expected: bytes, rounds: int
) -> tuple[str, Contender]:
    """The peer's quickest sort order and formulation. Each must give the expected answer."""
    attempts = []
    for order, table in sources.items():
        for sql in query.formulations(peer.name):
            answer = partial(peer.answer, sql.format(table=table))
            check_same(f"{query.title}, {peer.name} {order}", expected, answer())
            attempts.append((f"{peer.name} {order}", Contender(answer)))
    return min(attempts, key=lambda attempt: min(seconds(attempt[1]) for _ in range(rounds)))


def against_peers(
    tables: Tables, query: Query, server: Server, sources: Mapping[str, str]
) -> Result:
    settings = tables.settings
    with ExitStack() as stack:
        ours = ask(stack, server, query)
        expected = ours()
        contenders = {"hymet": Contender(ours)} | dict(
            best_attempt(peer, query, sources, expected, settings.rounds) for peer in tables.peers
        )
        medians = race(contenders, settings.rounds, settings.seconds)
    rows = len(expected.splitlines()) - 1
    return Result.of_race(f"{query.title} ({rows:,} rows)", medians, query.goal)


def against_clean_store(tables: Tables, query: Query) -> Result:
    title = f"after 1% corrections: {query.title}"
    peer = tables.peers[0]
    sql = query.formulations(peer.name)[0].format(table=tables.as_of(2)["by station"])
    with ExitStack() as stack:
        corrected, clean = ask(stack, tables.corrected, query), ask(stack, tables.clean, query)
        check_same(title, corrected(), peer.answer(sql))
        clean()
        contenders = {"hymet": Contender(corrected), "a clean store": Contender(clean)}
        medians = race(contenders, tables.settings.rounds, tables.settings.seconds / 2)
    return Result.of_race(title, medians, goal=1 / 1.2)


def heap(tables: Tables) -> Iterator[Result]:
    store = tables.settings.store("heap")
    peak = store.peak_heap("load", DATASET, tables.data.csv)
    yield Result("peak heap: load", peak, megabytes, goal=HEAP_GOAL)
    peak = store.peak_heap("query", DATASET)
    yield Result("peak heap: export every row", peak, megabytes, goal=HEAP_GOAL)
