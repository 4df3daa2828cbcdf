"""Each output format beside the library that a user would pick, given the rows in memory.

A running server is raced against a running Python, and a whole process against a script. Each ends
with the file written, and hymet reads its store too.
"""

import io
import json
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from bench.answers import WrongAnswerError
from bench.data.observations import observations
from bench.data.weather import STATION_ID, Grid
from bench.report import Result
from bench.settings import Settings
from bench.store import DATASET, ROWS_PATH, Server
from bench.timing import Contender, race

WORKLOADS = ["outputs"]
COLUMNS = ["TEM", "PRS", "RHU"]
SMALL = Grid(stations=5, hours=200)
LINES = 5

Frame = Any  # pandas, which has no type hints; peers are imported only by the runs that use them


def write_geojson(frame: Frame, path: Path) -> None:
    rows = frame.assign(time=frame["time"].astype(str)).to_json(orient="records", lines=True)
    places = zip(frame["lon"], frame["lat"], rows.splitlines(), strict=True)
    features = (
        f'{{"type":"Feature","geometry":{{"type":"Point","coordinates":[{x},{y}]}},"properties":{row}}}'
        for x, y, row in places
    )
    path.write_text(f'{{"type":"FeatureCollection","features":[{",".join(features)}]}}')


def read_geojson(path: Path) -> list[float]:
    return [each["properties"]["TEM"] for each in json.loads(path.read_bytes())["features"]]


def write_netcdf(frame: Frame, path: Path) -> None:
    frame.set_index(["station", "time"])[COLUMNS].to_xarray().to_netcdf(path)


def read_netcdf(path: Path) -> list[float]:
    return list(import_module("xarray").load_dataset(path)["TEM"].values.ravel())


def write_xlsx(frame: Frame, path: Path) -> None:
    frame[["station", "time", *COLUMNS]].to_excel(path, index=False, engine="xlsxwriter")


def read_xlsx(path: Path) -> list[float]:
    return list(import_module("pandas").read_excel(path, engine="calamine")["TEM"])


def write_svg(frame: Frame, path: Path) -> None:
    figure = import_module("matplotlib.figure").Figure(figsize=(10, 8))
    for axes, name in zip(figure.subplots(len(COLUMNS), sharex=True), COLUMNS, strict=True):
        for station, rows in frame.groupby("station"):
            axes.plot(rows["time"], rows[name], label=station)
    figure.legend(*axes.get_legend_handles_labels())
    figure.savefig(path)


FORMATS: dict[str, tuple[str, str, Callable[[Frame, Path], None]]] = {
    ".geojson": ("geojson", "pandas", write_geojson),
    ".nc": ("netcdf", "xarray", write_netcdf),
    ".xlsx": ("xlsx", "pandas with XlsxWriter", write_xlsx),
    ".svg": ("svg", "matplotlib", write_svg),
}
READERS = {".geojson": read_geojson, ".nc": read_netcdf, ".xlsx": read_xlsx}


def check(ours: Path, theirs: Path) -> None:
    if read := READERS.get(ours.suffix):
        first, second = (
            [x for x in read(path) if x is not None and x == x] for path in (ours, theirs)
        )
        is_right = first == second and len(first) > 0
    else:
        is_right = len(ElementTree.parse(ours).findall("*[@class='line']")) == LINES * len(COLUMNS)
    if not is_right:
        raise WrongAnswerError(f"{ours.name} differs from {theirs.name}")


def download(server: Server, name: str, path: Path) -> None:
    with server.connect() as client:
        request = client.request(ROWS_PATH, {"elements": ",".join(COLUMNS), "format": name})
        path.write_bytes(client.send(request))


def compare(settings: Settings, grid: Grid, suffixes: list[str]) -> Iterator[Result]:
    store = settings.store("outputs")
    store.clear()
    store.run("load", DATASET, observations(settings.cache, grid, "time", settings.seed).csv)
    places = (f"{STATION_ID % n},{25 + n / 1000},{110 + n / 1000}" for n in range(grid.stations))
    stations = settings.scratch / "stations.csv"
    stations.write_text("\n".join(["station,lat,lon", *places]))
    store.run("stations", "load", stations, "--degrees", "decimal")
    answer = store.run("query", DATASET, "--elements", ",".join(["lat", "lon", *COLUMNS]))
    frame = import_module("pandas").read_csv(io.BytesIO(answer), parse_dates=["time"])
    frame["time"] = frame["time"].dt.tz_convert(None)
    pickled = settings.scratch / "frame.pickle"
    frame.to_pickle(pickled)

    query = partial(store.run, "query", DATASET, "--elements", ",".join(COLUMNS), "-o")
    script: list[str | Path] = [sys.executable, "-m", __name__, pickled]
    with store.serve() as server:
        for suffix in suffixes:
            name, peer, write = FORMATS[suffix]
            ours, theirs = settings.scratch / f"ours{suffix}", settings.scratch / f"theirs{suffix}"
            manners: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
                "both running": (
                    partial(download, server, name, ours),
                    partial(write, frame, theirs),
                ),
                "whole processes": (
                    partial(query, ours),
                    partial(subprocess.check_call, [*script, theirs]),
                ),
            }
            for manner, (our_way, their_way) in manners.items():
                our_way()
                their_way()
                check(ours, theirs)
                contenders = {
                    "hymet": Contender(our_way, ours.unlink),
                    peer: Contender(their_way, theirs.unlink),
                }
                medians = race(contenders, settings.rounds, settings.seconds)
                yield Result.of_race(f"{suffix}, {len(frame):,} rows; {manner}", medians, goal=2)


def run(settings: Settings) -> Iterator[Result]:
    rows = 10 * settings.files
    yield from compare(settings, SMALL, list(FORMATS))
    yield from compare(
        settings, Grid(stations=max(rows // 1000, 1), hours=1000), [".geojson", ".nc"]
    )
    yield from compare(settings, Grid(stations=max(rows // 5000, 1), hours=1000), [".xlsx"])
    yield from compare(settings, Grid(stations=LINES, hours=rows // LINES), [".svg"])


if __name__ == "__main__":
    target = Path(sys.argv[2])
    FORMATS[target.suffix][2](pickle.loads(Path(sys.argv[1]).read_bytes()), target)
