"""Times hymet beside its peers, and prints Markdown tables. Stops if any answers differ."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from bench.answers import WrongAnswerError
from bench.clients import CLIENTS
from bench.data.observations import ORDERS
from bench.data.weather import SHAPES, Grid
from bench.report import HEADER, Result
from bench.settings import Settings
from bench.workloads import (
    arrivals,
    awkward,
    binary_readers,
    cache,
    cluster,
    files,
    hydrology,
    machine,
    music,
    observations,
    outputs,
    process,
    schedules,
    server,
    text_readers,
)
from bench.workloads.tables import PEERS

BUILD = Path(__file__).resolve().parents[1] / "build"
# Each module has WORKLOADS, the names of its own, and run().
GROUPS = {
    "The machine": machine,
    "Files": files,
    "Command line": process,
    f"Server, {CLIENTS} clients": server,
    "Cache": cache,
    "MUSIC": music,
    "Text readers": text_readers,
    "Workbooks, archives and BUFR": binary_readers,
    "Output formats": outputs,
    "Arrivals": arrivals,
    "Hydrological models": hydrology,
    "Schedules": schedules,
    "Cluster": cluster,
}
WORKLOADS = [
    name for group in (observations, awkward, *GROUPS.values()) for name in group.WORKLOADS
]

Section = tuple[str, Sequence[str], Callable[[Settings], Iterator[Result]]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description=__doc__,
        epilog="Example: make bench ARGS='--rows 500000 --shapes wide --workloads load series'",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS, metavar="NAME", help="any")
    add("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES), help="many stations or hours")
    add("--peers", nargs="+", choices=PEERS, default=list(PEERS), help="the databases to run")
    add("--order", choices=ORDERS, default="time", help="of the rows in the input")
    add("--rows", type=int, default=10_000_000, help="about how many, in each shape")
    add("--files", type=int, default=100_000, help="how many to archive")
    add("--sql-rows", type=int, default=300_000, help="of the largest answer from PostgreSQL")
    add("--cluster-rows", type=int, default=500_000, help="about how many go into HBase")
    add("--plot", type=Path, help="of time against rows; cache.svg in the folder if not given")
    add("--seed", type=int, default=1, help="of the generated data")
    add("--rounds", type=int, default=3, help="the fewest repeats of anything timed")
    add("--seconds", type=float, default=1.5, help="for further repeats of each query")
    add("--program", type=Path, default=BUILD / "hymet", help="the program to time")
    add("--folder", type=Path, default=BUILD / "bench", help="for data, on the disk to measure")
    return parser.parse_args()


def sections(arguments: argparse.Namespace) -> Iterator[Section]:
    for shape in arguments.shapes:
        grid = Grid.of(shape, arguments.rows)
        title = f"{grid}, input order: {arguments.order}"
        yield title, observations.WORKLOADS, partial(observations.run, grid=grid)
    grid = Grid.of("wide", arguments.rows // 4)
    yield f"Awkward stores, {grid}", awkward.WORKLOADS, partial(awkward.run, grid=grid)
    for title, group in GROUPS.items():
        yield title, group.WORKLOADS, group.run


def main() -> None:
    arguments = parse_arguments()
    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    for title, workloads, run in sections(arguments):
        if set(workloads).isdisjoint(arguments.workloads):
            continue
        print(f"### {title}\n\n{HEADER}", flush=True)
        with tempfile.TemporaryDirectory(prefix="run-", dir=folder) as scratch:
            settings = Settings(
                program=arguments.program.resolve(),
                cache=folder / "inputs",
                scratch=Path(scratch),
                workloads=arguments.workloads,
                peers=arguments.peers,
                seed=arguments.seed,
                files=arguments.files,
                sql_rows=arguments.sql_rows,
                cluster_rows=arguments.cluster_rows,
                plot=arguments.plot or folder / "cache.svg",
                order=arguments.order,
                rounds=arguments.rounds,
                seconds=arguments.seconds,
            )
            for result in run(settings):
                print(result, flush=True)
        print()


if __name__ == "__main__":
    try:
        main()
    except WrongAnswerError as error:
        sys.exit(f"The answers differ: {error}")
