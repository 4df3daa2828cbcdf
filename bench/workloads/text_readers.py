"""Each text reader beside pandas: reading alone, and reading and storing durably."""

import io
import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from bench.answers import WrongAnswerError
from bench.data import texts
from bench.data.cache import cached
from bench.data.weather import START, Grid
from bench.loading import Loading
from bench.peers.parquet import keep
from bench.report import Result
from bench.settings import Settings

WORKLOADS = ["text-readers", "small-files"]
SMALL_ROWS = 1000
ROWS_IN_A_SMALL_FILE = 12
COMPARED = ["TEM", "DPT", "PRS_Sea", "WIN_S"]


def read_csv(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype={"station": str}, parse_dates=["time"])


def read_spreadsheet(path: Path) -> pd.DataFrame:
    frame = pd.read_csv(path, sep=";", decimal=",", dtype={"station": str})
    return frame.assign(time=pd.to_datetime(frame["time"], format="%d.%m.%Y %H:%M"))


def with_time(frame: pd.DataFrame, parts: list[str]) -> pd.DataFrame:
    named = frame[parts].set_axis(["year", "month", "day", "hour"], axis=1)
    return frame.assign(time=pd.to_datetime(named))


def read_cma(path: Path) -> pd.DataFrame:
    frame = pd.read_csv(path, sep=r"\s+", dtype={"Station_Id_C": str}, na_values=[999999])
    return with_time(frame, ["Year", "Mon", "Day", "Hour"])


def read_json(path: Path, *, lines: bool = False) -> pd.DataFrame:
    frame = pd.read_json(path, lines=lines, dtype=False)
    return frame.assign(time=pd.to_datetime(frame["time"]))


def read_nested_json(path: Path) -> pd.DataFrame:
    frame = pd.json_normalize(json.loads(path.read_bytes())["sites"], "hours", "station")
    return frame.assign(time=pd.to_datetime(frame["time"]))


def read_rdb(path: Path) -> pd.DataFrame:
    frame = pd.read_csv(path, sep="\t", skiprows=[0, 2], dtype={"site_no": str})
    return frame.assign(time=pd.to_datetime(frame["datetime"]))


def read_toa5(path: Path) -> pd.DataFrame:
    frame = pd.read_csv(path, skiprows=[0, 2, 3], na_values=["NAN"])
    return frame.assign(time=pd.to_datetime(frame["TIMESTAMP"]))


def from_tenths(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(**{name: frame[name] / 10 for name in [*COMPARED, "PRE_1h"]})


def read_isd_lite(path: Path) -> pd.DataFrame:
    parts = ["year", "month", "day", "hour"]
    names = [*parts, "TEM", "DPT", "PRS_Sea", "WIN_D", "WIN_S", "sky", "PRE_1h", "PRE_6h"]
    frame = pd.read_csv(path, sep=r"\s+", names=names, na_values=[-9999])
    return from_tenths(with_time(frame, parts))


def read_isd(path: Path) -> pd.DataFrame:
    spans = {"station": (4, 15), "time": (15, 27), "WIN_D": (60, 63), "WIN_S": (65, 69)}
    spans |= {"TEM": (87, 92), "DPT": (93, 98), "PRS_Sea": (99, 104), "PRE_1h": (113, 117)}
    frame = pd.read_fwf(
        path, colspecs=list(spans.values()), names=list(spans), dtype={"station": str, "time": str}
    )
    return from_tenths(frame.assign(time=pd.to_datetime(frame["time"], format="%Y%m%d%H%M")))


def read_micaps(path: Path) -> pd.DataFrame:
    frame = pd.read_csv(path, sep=r"\s+", skiprows=2, header=None, na_values=[9999], dtype={0: str})
    return frame.rename(columns={7: "WIN_S", 8: "PRS_Sea", 16: "DPT", 19: "TEM"}).assign(time=START)


def network(rows: int) -> Grid:
    return Grid(stations=max(rows // 2000, 5), hours=min(rows // 5, 2000))


def one_station(rows: int) -> Grid:
    return Grid(stations=1, hours=rows)


def one_time(rows: int) -> Grid:
    """The largest networks have about a tenth as many stations as a large table has rows."""
    return Grid(stations=max(rows // 10, SMALL_ROWS), hours=1)


@dataclass(frozen=True)
class Format:
    write: texts.Writer
    read: Callable[[Path], pd.DataFrame]
    grid: Callable[[int], Grid] = network


FORMATS = {
    "CSV": Format(texts.csv, read_csv),
    "CSV with decimal commas": Format(texts.spreadsheet, read_spreadsheet),
    "CMA's spaced text": Format(texts.cma, read_cma),
    "JSON array": Format(texts.json_array, read_json),
    "JSON lines": Format(texts.json_lines, partial(read_json, lines=True)),
    "nested JSON": Format(texts.nested_json, read_nested_json),
    "RDB": Format(texts.rdb, read_rdb),
    "TOA5": Format(texts.toa5, read_toa5, one_station),
    "ISD": Format(texts.isd, read_isd),
    "ISD-Lite": Format(texts.isd_lite, read_isd_lite, one_station),
    "MICAPS": Format(texts.micaps, read_micaps, one_time),
}


def check(loading: Loading, theirs: pd.DataFrame) -> None:
    """Every file is in order of station and time, as a query's answer is."""
    answer = loading.answer("--elements", ",".join(COMPARED))
    ours = pd.read_csv(io.BytesIO(answer), parse_dates=["time"])
    ours["time"] = ours["time"].dt.tz_localize(None)
    columns = ["time", *COMPARED]
    try:
        pd.testing.assert_frame_equal(
            ours[columns], theirs[columns], check_dtype=False, check_column_type=False, atol=1e-9
        )
    except AssertionError as error:
        raise WrongAnswerError(f"{loading.what}: {error}") from None


def compare(loading: Loading, read: Callable[[], pd.DataFrame]) -> Iterator[Result]:
    check(loading, read())
    yield loading.reading("a running pandas", read)
    yield loading.storing("a running pandas", read)


def generated(settings: Settings, name: str, grid: Grid) -> Path:
    file_name = "100000-99999-2020"  # as ISD-Lite needs; the others go by content
    write = FORMATS[name].write

    def generate(folder: Path) -> None:
        (folder / file_name).write_text(write(texts.table(grid, settings.seed)))

    key = f"text-{write.__name__}-{grid.stations}x{grid.hours}-seed-{settings.seed}"
    return cached(settings.cache, key, generate) / file_name


def one_file(settings: Settings, name: str, rows: int) -> Loading:
    grid = FORMATS[name].grid(rows)
    what = f"{name}, {grid.stations * grid.hours:,} rows"
    return Loading(settings, what, [generated(settings, name, grid)])


def readers(settings: Settings) -> Iterator[Result]:
    for name, form in FORMATS.items():
        small = one_file(settings, name, SMALL_ROWS)
        check(small, form.read(small.paths[0]))
        yield small.storing_by_script(__name__, name)
        large = one_file(settings, name, 5 * settings.files)
        yield from compare(large, partial(form.read, large.paths[0]))


def small_files(settings: Settings) -> Iterator[Result]:
    count = max(settings.files // 10, 1)
    grid = Grid(stations=count, hours=ROWS_IN_A_SMALL_FILE)

    def generate(folder: Path) -> None:
        texts.write_small_files(folder, texts.table(grid, settings.seed), ROWS_IN_A_SMALL_FILE)

    folder = cached(settings.cache, f"text-files-{count}-seed-{settings.seed}", generate)
    paths = sorted(folder.glob("*.csv"))

    def read() -> pd.DataFrame:
        frames = (pd.read_csv(path, dtype={"station": str}) for path in paths)
        frame = pd.concat(frames, ignore_index=True)
        return frame.assign(time=pd.to_datetime(frame["time"]))

    return compare(Loading(settings, f"{count:,} CSV files in one command", paths), read)


def run(settings: Settings) -> Iterator[Result]:
    if "text-readers" in settings.workloads:
        yield from readers(settings)
    if "small-files" in settings.workloads:
        yield from small_files(settings)


if __name__ == "__main__":
    keep(FORMATS[sys.argv[1]].read(Path(sys.argv[2])), Path(sys.argv[3]))
