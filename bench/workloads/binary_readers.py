"""Each binary reader beside pandas or bufr_filter: reading alone, and reading and storing."""

import bz2
import gzip
import io
import lzma
import subprocess
import sys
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
from bench.loading import Loading
from bench.peers.parquet import keep
from bench.report import Result
from bench.settings import Settings

WORKLOADS = ["binary-readers"]
SMALL = Grid(stations=10, hours=100)
BULLETIN = Grid(stations=5, hours=4)
HOURS = 200
MESSAGES_IN_A_SCRIPT = 500  # bufr_filter's parser gives up at about 800
COMPARED = ["TEM", "DPT", "PRS"]
BUFR_KEYS = ["airTemperature", "dewpointTemperature", "nonCoordinatePressure"]
CLOCK = ["year", "month", "day", "hour"]

Writer = Callable[[Path, Path], object]  # from a CSV file to another file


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
    setup = "set dataCategory=0;" + "".join(f"set {rule};" for rule in rules)
    messages = []
    for row in read_csv(csv).dropna(subset=COMPARED).to_dict("records"):
        block, number = divmod(int(row["station"][1:]), 1000)
        values = {"blockNumber": 50 + block, "stationNumber": number}
        values |= {part: getattr(row["time"], part) for part in [*CLOCK, "minute"]}
        measured = [row["TEM"] + 273.15, row["DPT"] + 273.15, row["PRS"] * 100]
        values |= {key: round(value, 2) for key, value in zip(BUFR_KEYS, measured, strict=True)}
        message = "".join(f"set {key}={value};" for key, value in values.items())
        messages.append(message + "set pack=1; write;\n")
    samples = subprocess.check_output(["codes_info", "-s"], text=True).strip()
    part = path.with_suffix(".part")
    command: list[str | Path] = ["bufr_filter", "-o", part, "-", f"{samples}/BUFR4.tmpl"]
    with path.open("wb") as out:
        for first in range(0, len(messages), MESSAGES_IN_A_SCRIPT):
            script = setup + "".join(messages[first : first + MESSAGES_IN_A_SCRIPT])
            subprocess.run(command, input=script, text=True, check=True)
            out.write(part.read_bytes())
            part.unlink()


def compressing(compress: Callable[[bytes], bytes]) -> Writer:
    return lambda csv, path: path.write_bytes(compress(csv.read_bytes()))


def zstd(content: bytes) -> bytes:
    return subprocess.check_output(["zstd", "-c"], input=content)


def read_csv(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype={"station": str}, parse_dates=["time"])


def read_table(path: Path) -> pd.DataFrame:
    """For workbooks, calamine is the fastest of pandas' engines."""
    return pd.read_excel(path, engine="calamine") if path.suffix == ".xlsx" else read_csv(path)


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
PACKINGS: dict[str, tuple[Writer, float]] = {
    "csv.gz": (compressing(partial(gzip.compress, compresslevel=6)), 2),
    "csv.zst": (compressing(zstd), 2),
    "csv.bz2": (compressing(bz2.compress), 1),
    "csv.xz": (compressing(partial(lzma.compress, preset=1)), 1),
    "zip": (write_zip, 2),
    "tar.gz": (write_tar, 2),
}


def generated(settings: Settings, grid: Grid, extension: str, write: Writer) -> Path:
    csv = observations(settings.cache, grid, "time", settings.seed).csv
    name = f"observations.{extension}"
    key = f"binary-{extension}-{grid.stations}x{grid.hours}-seed-{settings.seed}"

    def generate(folder: Path) -> None:
        write(csv, folder / name)

    return cached(settings.cache, key, generate) / name


def comparable(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.assign(time=pd.to_datetime(frame["time"], utc=True))
    return frame.sort_values(["station", "time"], ignore_index=True)[["station", "time", *COMPARED]]


def checked(settings: Settings, path: Path, theirs: pd.DataFrame, goal: float) -> Loading:
    what = f"{path.name.partition('.')[2]}, {len(theirs):,} rows"
    loading = Loading(settings, what, [path], goal)
    answer = pd.read_csv(io.BytesIO(loading.answer()))
    try:
        pd.testing.assert_frame_equal(
            comparable(answer), comparable(theirs), check_dtype=False, rtol=0, atol=1e-9
        )
    except AssertionError as error:
        raise WrongAnswerError(f"{what}: {error}") from None
    return loading


def large(rows: int) -> Grid:
    return Grid(stations=max(rows // HOURS, 2), hours=HOURS)


def tables(
    settings: Settings, extension: str, write: Writer, rows: int, goal: float
) -> Iterator[Result]:
    path = generated(settings, SMALL, extension, write)
    yield checked(settings, path, read_table(path), goal).storing_by_script(__name__)
    path = generated(settings, large(rows), extension, write)
    read = partial(read_table, path)
    loading = checked(settings, path, read(), goal)
    yield loading.reading("a running pandas", read)
    yield loading.storing("a running pandas", read)


def bulletins(settings: Settings) -> Iterator[Result]:
    """ecCodes does nearly all the work on either side."""
    for grid in (BULLETIN, large(settings.files // 20)):
        path = generated(settings, grid, "bufr", write_bufr)
        loading = checked(settings, path, read_bufr(path), goal=1)
        yield loading.reading("bufr_filter", partial(filter_bufr, path))
        if grid != BULLETIN:
            yield loading.storing("bufr_filter into a running pandas", partial(read_bufr, path))


def run(settings: Settings) -> Iterator[Result]:
    for extension, (write, goal) in PACKINGS.items():
        yield from tables(settings, extension, write, 5 * settings.files, goal)
    yield from tables(settings, "xlsx", write_workbook, settings.files // 2, goal=2)
    yield from bulletins(settings)


if __name__ == "__main__":
    keep(read_table(Path(sys.argv[1])), Path(sys.argv[2]))
