"""One table of generated weather, written in each text format that hymet reads."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd  # type: ignore[import-untyped, unused-ignore]

from bench.data.weather import START, Grid, Weather

NAMES = {"TEM": "TEM", "DPT": "DPT", "PRS_Sea": "PRS_Sea", "PRE_1h": "PRE_1h"} | {
    "WIN_D_Avg_10mi": "WIN_D",
    "WIN_S_Avg_10mi": "WIN_S",
}
ELEMENTS = list(NAMES.values())
STAMP = "%Y-%m-%d %H:%M:%S"


def table(grid: Grid, seed: int) -> pd.DataFrame:
    """Station by station, with no gaps."""
    values = {
        NAMES[name]: field.T.ravel().astype(float).round(0 if "WIN_D" in name else 1)
        for name, field in Weather(grid, seed).elements()
        if name in NAMES
    }
    hours = pd.date_range(START, periods=grid.hours, freq="h")
    stations = np.repeat(np.arange(grid.stations) + 10_000, grid.hours).astype(str)
    frame = pd.DataFrame({"station": stations, "time": np.tile(hours, grid.stations), **values})
    return frame.astype({"WIN_D": int})[["station", "time", *ELEMENTS]]


def stamped(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(time=frame["time"].dt.strftime(STAMP))


def csv(frame: pd.DataFrame) -> str:
    return str(frame.to_csv(index=False))


def spreadsheet(frame: pd.DataFrame) -> str:
    return str(frame.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M"))


def cma(frame: pd.DataFrame) -> str:
    time = frame["time"].dt
    parts = {"Year": time.year, "Mon": time.month, "Day": time.day, "Hour": time.hour}
    columns = pd.DataFrame({"Station_Id_C": frame["station"], **parts}).join(frame[ELEMENTS])
    return str(columns.to_csv(index=False, sep=" ", float_format="%.4f"))


def json_lines(frame: pd.DataFrame) -> str:
    return str(stamped(frame).to_json(orient="records", lines=True))


def json_array(frame: pd.DataFrame) -> str:
    return str(stamped(frame).to_json(orient="records"))


def nested_json(frame: pd.DataFrame) -> str:
    sites = [
        {"station": station, "hours": rows.drop(columns="station").to_dict("records")}
        for station, rows in stamped(frame).groupby("station")
    ]
    return json.dumps({"source": "generated", "sites": sites})


def rdb(frame: pd.DataFrame) -> str:
    rows = frame.assign(agency="USGS", zone="UTC")[["agency", "station", "time", "zone", *ELEMENTS]]
    names = "\t".join(["agency_cd", "site_no", "datetime", "tz_cd", *ELEMENTS])
    formats = "\t".join(["5s", "15s", "20d", "6s", *["14n"] * len(ELEMENTS)])
    body = rows.to_csv(index=False, header=False, sep="\t", date_format="%Y-%m-%d %H:%M")
    return f"# Generated\n{names}\n{formats}\n{body}"


def toa5(frame: pd.DataFrame) -> str:
    header = [
        ["TOA5", "10000", "CR1000", "1", "OS", "CPU:program", "1", "Hourly"],
        ["TIMESTAMP", "RECORD", *ELEMENTS],
        ["TS", "RN", *[""] * len(ELEMENTS)],
        ["", "", *["Smp"] * len(ELEMENTS)],
    ]
    rows = stamped(frame).assign(record=frame.index)[["time", "record", *ELEMENTS]]
    body = rows.to_csv(index=False, header=False, quoting=2)
    return "".join('"' + '","'.join(row) + '"\n' for row in header) + str(body)


def tenths(frame: pd.DataFrame) -> pd.DataFrame:
    scaled = [name for name in ELEMENTS if name != "WIN_D"]
    return frame.assign(**{name: (frame[name] * 10).round().astype(int) for name in scaled})


def isd_lite(frame: pd.DataFrame) -> str:
    return "".join(
        f"{r.time:%Y %m %d %H}{r.TEM:6}{r.DPT:6}{r.PRS_Sea:6}{r.WIN_D:6}{r.WIN_S:6}"
        f"     4{r.PRE_1h:6} -9999\n"
        for r in tenths(frame).itertuples()
    )


def isd(frame: pd.DataFrame) -> str:
    return "".join(
        f"0014{r.station}099999{r.time:%Y%m%d%H%M}4+43879-091253FM-12+0200"
        f"99999V020{r.WIN_D:03}1N{r.WIN_S:04}12200019N016093199"
        f"{r.TEM:+05}1{r.DPT:+05}1{r.PRS_Sea:05}1ADDAA101{r.PRE_1h:04}91\n"
        for r in tenths(frame).itertuples()
    )


def micaps(frame: pd.DataFrame) -> str:
    return f"diamond 1 Generated\n{START:%y %m %d %H} {len(frame)}\n" + "".join(
        f"{r.station} {100 + n % 2000 / 100:.2f} {20 + n // 2000 / 100:.2f} 50 1 9999 {r.WIN_D} "
        f"{r.WIN_S} {r.PRS_Sea} 0 0 0 {r.PRE_1h} 9999 9999 9999 {r.DPT} 10 0 {r.TEM} "
        "9999 9999 9999 9999\n"
        for n, r in enumerate(frame.itertuples())
    )


def write_small_files(folder: Path, frame: pd.DataFrame, rows: int) -> None:
    """Small CSV files, of `rows` rows each."""
    header, *lines = csv(frame).splitlines(keepends=True)
    for start in range(0, len(lines), rows):
        (folder / f"{start:08}.csv").write_text(header + "".join(lines[start : start + rows]))


Writer = Callable[[pd.DataFrame], str]
