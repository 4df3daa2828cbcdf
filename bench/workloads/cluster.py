"""The cluster profile, beside the published design followed literally on the same servers."""

import itertools
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

from bench.answers import check_same
from bench.data.loose_files import loose_files
from bench.data.observations import observations
from bench.data.weather import ELEMENTS, SHAPES, STATION_ID, Grid
from bench.peers.literal import append_each, literal_table
from bench.report import Result, duration, megabytes
from bench.settings import Settings
from bench.store import DATASET, HEAP_GOAL, ROWS_PATH, Store
from bench.timing import Contender, race, seconds
from bench.workloads import queries
from bench.workloads.cluster_index import index_against_scan
from bench.workloads.files import check_archive
from scripts.cluster import Cluster, Options, temporary_cluster

WORKLOADS = ["cluster-rows", "cluster-files", "cluster-index"]
REGIONS = 4
APPENDED_FILES = 10

store_numbers = itertools.count()


def run(settings: Settings) -> Iterator[Result]:
    options = Options(("hbase", "index"), stock_delays=True, full_jit=True)
    with temporary_cluster(options) as cluster:
        if "cluster-rows" in settings.workloads:
            for shape in SHAPES:
                yield from rows(settings, cluster, Grid.of(shape, settings.cluster_rows))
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


def rows(settings: Settings, cluster: Cluster, grid: Grid) -> Iterator[Result]:
    data = observations(settings.cache, grid, settings.order, settings.seed)
    node = new_node(settings, cluster)
    splits = [STATION_ID % (part * grid.stations // REGIONS) for part in range(1, REGIONS)]
    answer = settings.scratch / "literal.csv"
    with ExitStack() as stack:
        # Only the gateway's race has a goal: hymet has no other way into HBase.
        literal = {
            name: stack.enter_context(literal_table(cluster, thrift=thrift))
            for name, thrift in [
                ("a cell an element", True),
                ("the same, HBase's Java client", False),
            ]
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
    drop()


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
