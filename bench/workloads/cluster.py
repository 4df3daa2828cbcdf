"""The cluster profile, beside the published design followed literally on the same servers."""

import itertools
import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from http.client import HTTPConnection

from bench.answers import WrongAnswerError, check_same
from bench.data.loose_files import loose_files
from bench.data.observations import observations
from bench.data.weather import ELEMENTS, SHAPES, STATION_ID, Grid, moment
from bench.peers.literal import append_each, literal_table
from bench.report import Result, duration, megabytes
from bench.settings import Settings
from bench.store import DATASET, HEAP_GOAL, ROWS_PATH, Store
from bench.timing import Contender, race, seconds
from bench.workloads import queries
from bench.workloads.cluster_index import index_against_scan
from bench.workloads.files import check_archive
from scripts.cluster import Cluster, Options, temporary_cluster

WORKLOADS = ["cluster-rows", "cluster-live", "cluster-files", "cluster-index"]
REGIONS = 4
APPENDED_FILES = 10
LIVE_STATIONS = 3600
THRIFT = "a cell an element"
NATIVE = "the same, by HBase's Java client"

store_numbers = itertools.count()


def run(settings: Settings) -> Iterator[Result]:
    options = Options(("hbase", "index"), stock_delays=True, full_jit=True)
    with temporary_cluster(options) as cluster:
        if "cluster-rows" in settings.workloads:
            for shape in SHAPES:
                yield from rows(settings, cluster, Grid.of(shape, settings.cluster_rows))
        if "cluster-live" in settings.workloads:
            yield from live(settings, cluster)
        if "cluster-files" in settings.workloads:
            yield from files(settings, cluster)
        if "cluster-index" in settings.workloads:
            node = new_node(settings, cluster, indexed=True)
            grid = Grid.of("wide", settings.cluster_rows)
            data = observations(settings.cache, grid, settings.order, settings.seed)
            node.run("load", DATASET, data.csv)
            yield from index_against_scan(node, settings.rounds)


def new_node(settings: Settings, cluster: Cluster, *, indexed: bool = False) -> Store:
    name = f"bench_{next(store_numbers)}"
    node = settings.store(name)
    node.folder.mkdir()
    index = cluster.keys["index"] if indexed else None
    (node.folder / "hymet.toml").write_text(cluster.toml(name=name, index=index))
    return node


def hdfs_bytes(cluster: Cluster, folder: str) -> int:
    with closing(HTTPConnection(cluster.namenode.address)) as connection:
        connection.request("GET", f"/webhdfs/v1{folder}?op=GETCONTENTSUMMARY&user.name=hymet")
        return int(json.load(connection.getresponse())["ContentSummary"]["length"])


def stored_rows(node: Store) -> int:
    return int(json.loads(node.run("dataset", "show", DATASET, "--json"))["rows"])


def rows(settings: Settings, cluster: Cluster, grid: Grid) -> Iterator[Result]:
    data = observations(settings.cache, grid, settings.order, settings.seed)
    node = new_node(settings, cluster)
    splits = [STATION_ID % (part * grid.stations // REGIONS) for part in range(1, REGIONS)]
    answer = settings.scratch / "literal.csv"
    with ExitStack() as stack:
        # Only the gateway's race has a goal: hymet has no other way into HBase.
        literal = {
            name: stack.enter_context(literal_table(cluster, thrift=thrift))
            for name, thrift in [(THRIFT, True), (NATIVE, False)]
        }

        def results(title: str, medians: dict[str, float]) -> Iterator[Result]:
            for name, goal in zip(literal, (2, None), strict=True):
                yield Result(
                    f"{grid}: {title}", medians["hymet"], duration, {name: medians[name]}, goal
                )

        peak = node.peak_heap("load", DATASET, data.csv)
        drop = partial(node.run, "dataset", "drop", DATASET, "--yes")
        loads = {"hymet": Contender(partial(node.run, "load", DATASET, data.csv), drop)}
        for name, table in literal.items():
            loads[name] = Contender(
                partial(table.ask, "load", data.csv, *splits), partial(table.ask, "drop")
            )
        yield from results("load", race(loads, settings.rounds))
        yield Result(f"{grid}: peak heap of the load", peak, megabytes, goal=HEAP_GOAL)

        client = stack.enter_context(stack.enter_context(node.serve()).connect())
        everything = partial(client.send, client.request(ROWS_PATH, {"format": "csv"}))
        scans = {"hymet": Contender(everything)}
        for name, table in literal.items():
            scans[name] = Contender(partial(table.ask, "scan", answer, *ELEMENTS))
            scans[name].run()
            check_same("a scan", everything(), answer.read_bytes())
        yield from results("every row as CSV", race(scans, settings.rounds))

        for query in (queries.series(grid), queries.snapshot(grid), queries.latest()):
            ask = partial(client.send, client.request(ROWS_PATH, query.parameters))
            median = race({"hymet": Contender(ask)}, settings.rounds, settings.seconds)["hymet"]
            yield Result(f"{grid}: {query.title}", median, duration)
        for table in literal.values():
            table.ask("drop")
        literal[NATIVE].ask("flush", node.folder.name)
        size = hdfs_bytes(cluster, f"/hbase/data/{node.folder.name}") / stored_rows(node)
        yield Result(f"{grid}: on HDFS, for each row", size, lambda count: f"{count:.0f} bytes")
    drop()


def live(settings: Settings, cluster: Cluster) -> Iterator[Result]:
    """A province's stations, each time for a new hour, through a running node."""
    node = new_node(settings, cluster)
    token = node.run("token", "create", "bench", "--scope", "write").decode().strip()
    hours = itertools.count()
    values = ",".join(f"{number}.5" for number in range(len(ELEMENTS)))
    with node.serve() as server, server.connect() as client:

        def post(stations: int) -> None:
            time = queries.rfc3339(moment(next(hours)))
            lines = (f"{STATION_ID % station},{time},{values}\n" for station in range(stations))
            body = f"station,time,{','.join(ELEMENTS)}\n{''.join(lines)}"
            head = f"POST {ROWS_PATH} HTTP/1.1\r\nHost: 127.0.0.1:{server.port}\r\n"
            head += f"Authorization: Bearer {token}\r\nContent-Length: {len(body)}\r\n\r\n"
            client.send((head + body).encode())

        post(LIVE_STATIONS)
        snapshot = {"at": queries.rfc3339(moment(0))}
        jobs: dict[str, Callable[[], object]] = {
            f"write {LIVE_STATIONS:,} stations at one time": partial(post, LIVE_STATIONS),
            "read them": partial(client.send, client.request(ROWS_PATH, snapshot)),
            "read them again, cached": partial(
                client.send, client.request(ROWS_PATH, snapshot, cached=True)
            ),
            "write one row": partial(post, 1),
        }
        for title, job in jobs.items():
            job()
            median = race({"hymet": Contender(job)}, settings.rounds, settings.seconds)["hymet"]
            yield Result(title, median, duration)
    if stored_rows(node) <= LIVE_STATIONS * settings.rounds:
        raise WrongAnswerError("live rows are missing")


def files(settings: Settings, cluster: Cluster) -> Iterator[Result]:
    folder = loose_files(settings.cache, settings.files, settings.seed)
    first = new_node(settings, cluster)
    peak = first.peak_heap("files", "add", folder)
    check_archive(first, folder)
    node = new_node(settings, cluster)
    ours = seconds(Contender(partial(node.run, "files", "add", folder))) / settings.files
    some = [path for path in folder.rglob("*") if path.is_file()][:APPENDED_FILES]
    theirs = seconds(Contender(partial(append_each, cluster, "literal.avro", some))) / len(some)
    title = f"files add, each of {settings.files:,} files"
    yield Result(title, ours, duration, {"an append a file": theirs}, goal=100)
    yield Result("peak heap: files add", peak, megabytes, goal=HEAP_GOAL)
