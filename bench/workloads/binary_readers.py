"""Each binary reader beside a peer that only decodes; hymet also stores what it reads, durably."""

import bz2
import gzip
import io
import lzma
import subprocess
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from bench.answers import WrongAnswerError
from bench.data.cache import cached
from bench.data.observations import observations
from bench.data.weather import Grid
from bench.report import Result
from bench.settings import Settings
from bench.store import DATASET
from bench.timing import Contender, race

WORKLOADS = ["binary-readers"]
SMALL = Grid(stations=10, hours=100)
BULLETIN = Grid(stations=5, hours=4)
HOURS = 200
COMPARED = ["TEM", "DPT", "PRS"]
BUFR_KEYS = ["airTemperature", "dewpointTemperature", "nonCoordinatePressure"]
CLOCK = ["year", "month", "day", "hour"]


def write_zip(csv: Path, path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(csv, csv.name)


def write_tar(csv: Path, path: Path) -> None:
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        archive.add(csv, csv.name)


def write_workbook(csv: Path, path: Path) -> None:
    frame = read_csv(csv)
    frame.assign(time=frame["time"].dt.tz_localize(None)).to_excel(path, index=False)


def write_bufr(csv: Path, path: Path) -> None:
    """One message of WMO's SYNOP template for each row."""
    rules = ["inputDelayedDescriptorReplicationFactor={1,0}", "unexpandedDescriptors={307080}"]
    script = "set dataCategory=0;" + "".join(f"set {rule};" for rule in rules)
    for row in read_csv(csv).dropna(subset=COMPARED).to_dict("records"):
        block, number = divmod(int(row["station"][1:]), 1000)
        values = {"blockNumber": 50 + block, "stationNumber": number}
        values |= {part: getattr(row["time"], part) for part in [*CLOCK, "minute"]}
        measured = [row["TEM"] + 273.15, row["DPT"] + 273.15, row["PRS"] * 100]
        values |= {key: round(value, 2) for key, value in zip(BUFR_KEYS, measured, strict=True)}
        script += "".join(f"set {key}={value};" for key, value in values.items())
        script += "set pack=1; write;\n"
    samples = subprocess.check_output(["codes_info", "-s"], text=True).strip()
    command: list[str | Path] = ["bufr_filter", "-o", path, "-", f"{samples}/BUFR4.tmpl"]
    subprocess.run(command, input=script, text=True, check=True)


def compressing(compress: Callable[[bytes], bytes]) -> Callable[[Path, Path], object]:
    return lambda csv, path: path.write_bytes(compress(csv.read_bytes()))


def zstd(content: bytes) -> bytes:
    return subprocess.check_output(["zstd", "-c"], input=content)


def read_csv(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype={"station": str}, parse_dates=["time"])


def read_workbook(path: Path) -> pd.DataFrame:
    """calamine is the fastest of pandas' engines."""
    return pd.read_excel(path, engine="calamine")


def filter_bufr(path: Path) -> bytes:
    keys = " ".join(f"[{key}]" for key in ["blockNumber", "stationNumber", *CLOCK, *BUFR_KEYS])
    rules = f'set skipExtraKeyAttributes=1; set unpack=1; print "{keys}";'
    return subprocess.check_output(["bufr_filter", "-", str(path)], input=rules.encode())


def read_bufr(path: Path) -> pd.DataFrame:
    names = ["block", "number", *CLOCK, *COMPARED]
    frame = pd.read_csv(io.BytesIO(filter_bufr(path)), sep=" ", names=names)
    frame[["TEM", "DPT"]] -= 273.15
    station = frame["block"] * 1000 + frame["number"]
    return frame.assign(station=station, time=pd.to_datetime(frame[CLOCK]), PRS=frame["PRS"] / 100)


# By extension, from which pandas tells the packing: how to write it, and the goal. Unpacking bzip2
# and xz is nearly all the work on either side, and the same library does it.
PACKINGS: dict[str, tuple[Callable[[Path, Path], object], float]] = {
    "csv.gz": (compressing(partial(gzip.compress, compresslevel=6)), 2),
    "csv.zst": (compressing(zstd), 2),
    "csv.bz2": (compressing(bz2.compress), 1),
    "csv.xz": (compressing(partial(lzma.compress, preset=1)), 1),
    "zip": (write_zip, 2),
    "tar.gz": (write_tar, 2),
}


def generated(
    settings: Settings, grid: Grid, extension: str, write: Callable[[Path, Path], object]
) -> Path:
    csv = observations(settings.cache, grid, "time", settings.seed).csv
    name = f"observations.{extension}"
    key = f"binary-{extension}-{grid.stations}x{grid.hours}-seed-{settings.seed}"

    def generate(folder: Path) -> None:
        write(csv, folder / name)

    return cached(settings.cache, key, generate) / name


def comparable(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.assign(time=pd.to_datetime(frame["time"], utc=True))
    return frame.sort_values(["station", "time"], ignore_index=True)[["station", "time", *COMPARED]]


def compare(
    settings: Settings, path: Path, theirs: pd.DataFrame, peer: dict[str, Contender], goal: float
) -> Result:
    what = f"{path.name.partition('.')[2]}, {len(theirs):,} rows"
    store = settings.store("binary")
    ours = Contender(partial(store.run, "load", DATASET, path, "--tz", "UTC"), store.clear)
    ours.prepare()
    ours.run()
    answer = pd.read_csv(io.BytesIO(store.run("query", DATASET)))
    try:
        pd.testing.assert_frame_equal(
            comparable(answer), comparable(theirs), check_dtype=False, rtol=0, atol=1e-9
        )
    except AssertionError as error:
        raise WrongAnswerError(f"{what}: {error}") from None
    medians = race({"hymet": ours, **peer}, settings.rounds, settings.seconds)
    return Result.of_race(what, medians, goal)


def sizes(small: Grid, rows: int) -> list[Grid]:
    return [small, Grid(stations=max(rows // HOURS, 2), hours=HOURS)]


def run(settings: Settings) -> Iterator[Result]:
    for extension, (write, goal) in PACKINGS.items():
        for grid in sizes(SMALL, 5 * settings.files):
            path = generated(settings, grid, extension, write)
            peer = {"pandas": Contender(partial(read_csv, path))}
            yield compare(settings, path, read_csv(path), peer, goal)
    for grid in sizes(SMALL, settings.files // 2):
        path = generated(settings, grid, "xlsx", write_workbook)
        peer = {"pandas with calamine": Contender(partial(read_workbook, path))}
        yield compare(settings, path, read_workbook(path), peer, goal=2)
    for grid in sizes(BULLETIN, settings.files // 20):
        path = generated(settings, grid, "bufr", write_bufr)
        peer = {"bufr_filter": Contender(partial(filter_bufr, path))}
        yield compare(settings, path, read_bufr(path), peer, goal=1)
