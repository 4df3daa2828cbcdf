"""Watched folders, and pulls from PostgreSQL beside pandas.read_sql and Parquet."""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from bench.answers import WrongAnswerError, records
from bench.postgres import Postgres
from bench.report import Result, duration, megabytes, rate
from bench.settings import Settings
from bench.store import DATASET, HEAP_GOAL, ROWS_PATH, Store
from bench.timing import Contender, race, seconds
from bench.workloads.endpoints import RESERVOIRS

WORKLOADS = ["watch", "watch-delay", "pull"]
STATIONS = 3600
RULE = f'[[rule]]\nmatch = "*.csv"\nload = {{ dataset = "{DATASET}", tz = "UTC" }}\n'
SQL = "select * from st_rsvr_r"
# It prints the count of rows, and the seconds that it took once pandas had been imported.
READ_SQL = f"""
import sys, time, warnings, pathlib, pandas, psycopg, pyarrow.parquet
from bench.peers.parquet import keep
warnings.simplefilter("ignore")
start = time.perf_counter()
frame = pandas.read_sql("{SQL}", psycopg.connect(sys.argv[1]))
keep(frame, pathlib.Path(sys.argv[2]))
print(len(frame), time.perf_counter() - start)
"""


def run(settings: Settings) -> Iterator[Result]:
    for name, workload in zip(WORKLOADS, (watch, watch_delay, pull), strict=True):
        if name in settings.workloads:
            yield from workload(settings)


def configure(store: Store, configuration: str) -> None:
    store.clear()
    store.folder.mkdir()
    (store.folder / "hymet.toml").write_text(configuration)


def write_report(folder: Path, number: int) -> None:
    """Stations take turns to report, every five minutes, into a folder for each hour."""
    station = 50_000 + number % STATIONS
    when = datetime(2024, 7, 1) + timedelta(minutes=5 * (number // STATIONS))
    path = folder / f"{when:%d%H}" / f"Z_SURF_I_{station}_{when:%Y%m%d%H%M%S}_O_AWS_FTM.csv"
    path.parent.mkdir(parents=True, exist_ok=True)
    row = f"{station},{when},{number % 350 / 10},{number % 90},{number % 7 / 10}"
    path.write_text(f"station,time,TEM,RHU,PRE\n{row}\n")


def check_rows(what: str, store: Store, element: str, expected: int) -> None:
    [row] = records(store.run("query", DATASET, "--agg", f"count({element})", "--by", "all"))
    if int(row[f"count_{element}"]) != expected:
        raise WrongAnswerError(f"{what}: {row} does not count {expected} rows")


def watch(settings: Settings) -> Iterator[Result]:
    folder = settings.scratch / "backlog"
    for number in range(settings.files):
        write_report(folder, number)
    store = settings.store("watched")
    words = ("watch", folder, "--once")
    configure(store, RULE)
    peak = store.peak_heap(*words)  # which also waits for the last file to be quiet
    taken = seconds(Contender(partial(store.run, *words), partial(configure, store, RULE)))
    check_rows("watch", store, "TEM", settings.files)
    files = f"{settings.files:,} one-row files"
    yield Result(f"watch: archive and load {files}", settings.files / taken, rate)
    yield Result("peak heap: watch", peak, megabytes, goal=HEAP_GOAL)
    find = partial(subprocess.check_output, ["find", folder, "-type", "f", "-newer", store.folder])
    contenders = {"hymet": Contender(partial(store.run, *words)), "find -newer": Contender(find)}
    medians = race(contenders, settings.rounds)
    yield Result(f"rescan {files}", medians.pop("hymet"), duration, medians)


def watch_delay(settings: Settings) -> Iterator[Result]:
    folder = settings.scratch / "live"
    folder.mkdir()
    store = settings.store("live-store")
    configure(store, f'[watch]\nfolders = ["{folder}"]\n{RULE}')
    first = settings.scratch / "first.csv"
    first.write_text("station,time,TEM\nfirst,2024-07-01T00:00Z,1\n")
    store.run("load", DATASET, first)
    delays = []
    with store.serve() as server, server.connect() as client:
        request = client.request(ROWS_PATH, {"format": "csv"})
        for number in range(2 * settings.rounds):
            write_report(folder, number)
            closed = time.perf_counter()
            while len(records(client.send(request))) < number + 2:
                if time.perf_counter() > closed + 60:
                    raise WrongAnswerError("watch: a file was never loaded")
                time.sleep(0.005)
            delays.append(time.perf_counter() - closed)
    yield Result("from closing a file to querying it, at worst", max(delays), duration, goal=2)


def pull(settings: Settings) -> Iterator[Result]:
    hours = settings.sql_rows // RESERVOIRS
    rows = hours * RESERVOIRS
    store = settings.store("pulled")
    database = Postgres()
    with database:
        tables = (Path(__file__).parents[1] / "data" / "sl323.sql").read_text()
        database(f"\\set hours {hours}\n\\set seed {settings.seed}\n{tables}")
        source = f'[source.{DATASET}]\nurl = "{database.url}"\nsql = "{SQL}"\ntz = "+08:00"\n'
        afresh = partial(configure, store, source + "pull = {}")
        ours = partial(store.run, "pull", DATASET)
        windowed = partial(ours, "--cursor", "tm", "--recheck", "1d")
        times: dict[str, list[float]] = {"first": [], "again": [], "windowed": [], "pandas": []}
        script = [sys.executable, "-c", READ_SQL, database.url, f"{settings.scratch}/rows.parquet"]
        for _ in range(settings.rounds):
            times["first"].append(seconds(Contender(ours, afresh)))
            times["again"].append(seconds(Contender(ours)))
            times["windowed"].append(seconds(Contender(windowed, windowed)))
            theirs = subprocess.check_output(script).split()
            times["pandas"].append(float(theirs[1]))
            check_rows("pull", store, "rz", int(theirs[0]))
        afresh()
        peak = store.peak_heap("pull", DATASET)
    median = {name: statistics.median(taken) for name, taken in times.items()}
    peers = {"a running pandas, with read_sql, Parquet and fsync,": median["pandas"]}
    yield Result(f"pull {rows:,} rows: read and store", median["first"], duration, peers, goal=2)
    yield Result("pull again, comparing every row", median["again"], duration, peers)
    yield Result("pull again, by a cursor", median["windowed"], duration, peers)
    yield Result("peak heap: pull", peak, megabytes, goal=HEAP_GOAL)
