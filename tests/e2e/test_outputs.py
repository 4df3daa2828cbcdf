"""Each output format, read by the tools that its users have."""

import contextlib
import io
import json
import os
import pty
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pyogrio.raw
import pytest
import xarray as xr

STATIONS = "station,name,lat,lon,height,region\n00123,长沙,28.22,112.92,68,43\nB,<b>&,-5,350,,44\n"
ROWS = """station,time,TEM,PRE_1h,天气,风速 (x)
00123,2024-07-01 01:00,25.1,0,多云,1
00123,2024-07-01 02:00,-0.5,999990,=1+1,2
00123,2024-07-01 03:00,999999,1.5,,3
00123,2024-07-01 04:00,26,2,,4
00123,2024-07-01 05:00,27,0,,5
00123,2024-07-01 08:00,28,0,,6
B,2024-07-01 02:00,20,0.1,"a ""b"", c",7
C,2024-07-01 03:00,21,,,8
"""
HOURLY = ["--agg", "sum(PRE_1h),max(TEM),time_of_max(TEM)", "--every", "3h"]


@pytest.fixture
def obs(hymet):
    hymet("stations", "load", hymet.write("stations.csv", STATIONS))
    hymet("load", "obs", hymet.write("rows.csv", ROWS), "--tz", "Asia/Shanghai", "--step", "1h")
    return hymet


def written(hymet, name, *words):
    hymet("query", *words, "-o", name)
    return hymet.folder / name


def as_frame(hymet, *words):
    text = io.StringIO(hymet("query", *words))
    frame = pd.read_csv(text, dtype={"station": str})
    return frame.assign(time=pd.to_datetime(frame["time"], utc=True).dt.tz_localize(None))


def load_series(hymet, stations, hours, *, apart=0):
    """Each station's times lie `apart` seconds after those of the one before."""
    number, hour = np.divmod(np.arange(stations * hours), hours)
    times = np.datetime64("2000-01-01T00:00:00") + hour * 3600 + number * apart
    frame = pd.DataFrame({"station": number + 1000, "time": times, "x": (number + hour) % 997})
    frame.to_csv(hymet.folder / "series.csv", index=False)
    hymet("load", "series", "series.csv", "--tz", "UTC")


def features(hymet, *words):
    return json.loads(hymet("query", *words, "--format", "geojson"))["features"]


def points(hymet, *words):
    return [
        each["geometry"] and each["geometry"]["coordinates"] for each in features(hymet, *words)
    ]


def test_gdal_reads_geojson(obs):
    about, _, shapes, columns = pyogrio.raw.read(written(obs, "obs.GeoJSON", "obs"))
    columns = dict(zip(about["fields"], columns, strict=True))
    assert about["crs"] == "EPSG:4326"
    assert list(columns) == list(obs.rows("query", "obs")[0])
    assert list(columns["station"][-3:]) == ["00123", "B", "C"]
    assert list(columns["天气"][[0, 1, 2, 6]]) == ["多云", "=1+1", None, 'a "b", c']
    np.testing.assert_array_equal(columns["TEM"], as_frame(obs, "obs")["TEM"])
    places = [shape and list(np.frombuffer(shape[5:])) for shape in shapes[-3:]]
    assert places == [[112.92, 28.22], [-10, -5], None]


def test_a_point_is_where_the_row_was_observed(obs):
    moved = obs.write("moved.csv", "station,lat,lon\n00123,29,113\n")
    obs("stations", "load", moved, "--valid-from", "2024-07-01T05:00+08:00")
    one = ["obs", "--station", "00123"]
    assert points(obs, *one) == [[112.92, 28.22]] * 4 + [[113, 29]] * 2
    assert points(obs, *one, "--agg", "max(TEM)") == [[113, 29]]
    assert points(obs, *one, "--agg", "max(TEM)", "--to", "2024-07-01T04:00") == [[112.92, 28.22]]
    assert points(obs, "obs", "--agg", "max(TEM)", "--by", "all") == [None]
    assert points(obs, "obs", "--where", "TEM>99") == []
    ship = "station,time,lat,lon,TEM\nS,2024-07-01,1,2,20\nS,2024-07-02,3,4,21\n"
    obs("load", "ships", obs.write("ship.csv", ship))
    assert points(obs, "ships", "--elements", "TEM", "--order", "TEM:desc") == [[4, 3], [2, 1]]


def test_xarray_reads_netcdf(obs):
    data = xr.load_dataset(written(obs, "obs.nc", "obs", "--order", "TEM:desc"))
    assert list(data.station_id.values) == ["00123", "B", "C"]
    assert list(data.station_name.values) == ["长沙", "<b>&", ""]
    np.testing.assert_array_equal(data.lon, [112.92, -10, np.nan])
    expected = as_frame(obs, "obs")
    for name in ("TEM", "PRE_1h"):
        grid = expected.pivot(index="station", columns="time", values=name)
        np.testing.assert_array_equal(data[name], grid)
        np.testing.assert_array_equal(data.time, grid.columns)
    assert (data.TEM.standard_name, data.TEM.units) == ("air_temperature", "degC")
    assert data.PRE_1h_state.values[0, 1] == "trace"
    assert (data.value.long_name, data.value.values[0, 0]) == ("天气", "多云")


def test_windows_have_bounds_and_keys_make_series(obs):
    data = xr.load_dataset(written(obs, "sums.nc", "obs", *HOURLY))
    assert [str(t)[:13] for t in data.time_bounds.values[0]] == ["2024-06-30T16", "2024-06-30T19"]
    assert (data.sum_PRE_1h.cell_methods, data.sum_PRE_1h.values[0, 0]) == ("time: sum", 1.5)
    assert data.time_of_max_TEM.values[0, 0] == np.datetime64("2024-06-30T17")
    levels = "station,time,level,x\nA,2024-07-01,850,1\nA,2024-07-01,500,2\nA,2024-07-02,850,3\n"
    obs("load", "upper", obs.write("upper.csv", levels), "--key", "level")
    data = xr.load_dataset(written(obs, "upper.nc", "upper"))
    assert list(data.station_id.values) == ["A/500", "A/850"]
    np.testing.assert_array_equal(data.x, [[2, np.nan], [1, 3]])


RAIN_DAYS = "--every 1d --day-ends"


@pytest.mark.parametrize(
    ("words", "time", "start", "end", "date"),
    [
        (f"{RAIN_DAYS} 20:00", "07-01T00", "06-30T12", "07-01T12", "07-01"),
        (f"{RAIN_DAYS} 08:00 --label start", "06-30T00", "06-30T00", "07-01T00", "06-30"),
        (f"{RAIN_DAYS} 06:00", "06-30T22", "06-29T22", "06-30T22", "07-01"),
        ("--every 1d --tz America/Chicago", "06-30T05", "06-30T05", "07-01T05", "06-30"),
        ("--every 1mo", "07-01T00", "06-30T16", "07-31T16", "07-01"),
        ("--every 1mo --label end", "07-31T16", "06-30T16", "07-31T16", "08-01"),
        ("--rolling 3h", "06-30T17", "06-30T14", "06-30T17", None),
        ("--rolling 3h --label start", "06-30T14", "06-30T14", "06-30T17", None),
    ],
)
def test_every_window_says_what_it_covers(obs, words, time, start, end, date):
    words = ["obs", "--agg", "sum(PRE_1h) as rain, max(TEM) as min_TEM", *words.split()]
    data = xr.load_dataset(written(obs, "sums.nc", *words)).isel(station=0, time=0)
    assert [str(t)[5:13] for t in (data.time.values, *data.time_bounds.values)] == [
        time,
        start,
        end,
    ]
    assert (str(data.date.values)[5:10] if "date" in data else None) == date
    assert (data.rain.cell_methods, data.min_TEM.cell_methods) == ("time: sum", "time: maximum")
    assert data.rain == float(obs.rows("query", *words)[0]["rain"])


@pytest.mark.parametrize(
    ("words", "bounds"),
    [("--every 1mo", ["07-01T00", "08-01T00"]), ("--rolling 3d", ["07-08T00", "07-11T00"])],
)
def test_windows_of_plain_dates_are_in_no_zone(hymet, words, bounds):
    hymet("load", "d", hymet.write("d.csv", "station,time,x\nA,2024-07-10,1\n"), "--tz", "+08:00")
    data = xr.load_dataset(written(hymet, "d.nc", "d", "--agg", "sum(x)", *words.split()))
    assert [str(t)[5:13] for t in data.time_bounds.values[0]] == bounds


def test_scattered_times_are_ragged_and_every_layout_follows_cf(obs):
    load_series(obs, 200, 30, apart=1)
    ragged = written(obs, "ragged.nc", "series")
    data, expected = xr.load_dataset(ragged), as_frame(obs, "series")
    np.testing.assert_array_equal(
        np.repeat(data.station_id.values, data.row_size), expected.station
    )
    np.testing.assert_array_equal(data.time, expected.time)
    np.testing.assert_array_equal(data.x, expected.x)
    rolling = written(obs, "rolling.nc", "series", "--agg", "sum(x)", "--rolling", "2h")
    data = xr.load_dataset(rolling)
    starts = expected.time - pd.Timedelta("2h")
    np.testing.assert_array_equal(data.time_bounds, np.stack([starts, expected.time], axis=1))
    days = f"--agg mean(TEM),last(TEM),count(*) {RAIN_DAYS} 06:00 --by region".split()
    files = [written(obs, f"{n}.nc", "obs", *words) for n, words in enumerate([[], HOURLY, days])]
    checker = [Path(sys.executable).with_name("compliance-checker"), "--test", "cf:1.8"]
    done = subprocess.run(
        [*checker, ragged, rolling, *files], capture_output=True, text=True, check=False
    )
    assert done.stdout.count("All tests passed!") == 5, done.stdout + done.stderr


def test_a_large_answer_fills_netcdf_s_blocks_and_is_too_long_for_a_sheet(hymet):
    load_series(hymet, 128, 8192)
    data = xr.load_dataset(written(hymet, "large.nc", "series"))
    np.testing.assert_array_equal(data.x, np.add.outer(range(128), range(8192)) % 997)
    assert "1,048,575 rows" in hymet.error("query", "series", "-o", "large.xlsx", status=2)
    assert not (hymet.folder / "large.xlsx").exists()
    assert len(features(hymet, "series", "--limit", "30000")) == 30000
    assert written(hymet, "large.svg", "series", "--station", "1000").stat().st_size < 50_000


def test_openpyxl_reads_xlsx_and_hymet_loads_it_back(obs):
    path = written(obs, "obs.xlsx", "obs")
    sheet = openpyxl.load_workbook(path).active
    header, *rows = sheet.values
    assert list(header) == list(obs.rows("query", "obs")[0])
    assert rows[1] == ("00123", datetime(2024, 7, 1, 2), -0.5, 0, "trace", "=1+1", 2)
    assert rows[2][2] is None
    assert (sheet["F3"].data_type, sheet["B2"].number_format) == ("s", 'yyyy-mm-dd hh:mm" +08:00"')
    obs("load", "again", path, "--tz", "Asia/Shanghai")
    assert obs("query", "again") == obs("query", "obs")


def test_a_sheet_holds_odd_texts_and_old_dates_or_refuses(hymet):
    texts = ["<r><t>x</t></r>", "@a & b", "two\nlines", "x" * 40_000]
    rows = "".join(f'A,{1899 + n}-03-01,"{text}"\n' for n, text in enumerate(texts))
    hymet("load", "odd", hymet.write("odd.csv", "station,time,note\n" + rows))
    _, *rows = openpyxl.load_workbook(written(hymet, "a.xlsx", "odd", "--limit", "3")).active.values
    assert [row[2] for row in rows] == texts[:3]
    assert [row[1] for row in rows[:2]] == ["1899-03-01", datetime(1900, 3, 1)]
    assert "'note' in row 4 is longer" in hymet.error("query", "odd", "-o", "b.xlsx", status=2)


def chart(hymet, *words):
    """Its texts, and the path of each line and of each set of bars."""
    root = ElementTree.parse(written(hymet, "chart.svg", *words))
    paths = ([p.get("d") for p in root.iterfind(f"*[@class='{c}']")] for c in ("line", "bars"))
    return [text.text for text in root.iterfind("{*}text")], *paths


def test_a_chart_has_lines_with_gaps_and_bars_for_totals(obs):
    texts, lines, bars = chart(obs, "obs", "--elements", "TEM,PRE_1h")
    assert {"00123 长沙", "B <b>&", "C", "TEM (°C)", "PRE_1h (mm)", "07-01 06:00"} <= set(texts)
    assert [re.sub("[^ML]", "", line) for line in lines] == ["MLMLM", "M", "M"]
    heights = [float(y) for y in re.findall(r"[ML][\d.]+ ([\d.]+)", lines[0])]
    assert np.corrcoef(heights, [25.1, -0.5, 26, 27, 28])[0, 1] == pytest.approx(-1, abs=1e-4)
    assert [path.count("M") for path in bars] == [6, 1, 0]
    texts, lines, _ = chart(obs, "obs", *HOURLY, "--by", "all")
    assert not any("count" in text for text in texts)
    assert re.sub("[^ML]", "", lines[0]) == "MLL"
    assert "PRE_1h (mm)" not in chart(obs, "obs", "--station", "C")[0]
    assert "PRE_1h (mm)" in chart(obs, "obs", "--station", "C", "--elements", "TEM,PRE_1h")[0]
    assert "No row matches." in chart(obs, "obs", "--where", "TEM>99")[0]


def test_a_chart_marks_lone_values_and_gives_long_names_room(obs):
    names = ["长沙国家基本气象站" * 3, "Long " * 100]
    obs("stations", "load", obs.write("names.csv", "station,name\nB,{}\nC,{}\n".format(*names)))
    root = ElementTree.parse(written(obs, "chart.svg", "obs", "--elements", "TEM"))
    assert [dots.get("d").count("M") for dots in root.iterfind("*[@class='dots']")] == [1, 1, 1]
    legend = [text for text in root.iterfind("{*}text") if re.match("(00123|B|C) ", text.text)]
    assert len({text.get("y") for text in legend}) == 3
    assert (legend[1].text, legend[2].text[-1]) == (f"B {names[0]}", "…")


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("obs --agg max(TEM) -o out.nc", 2, "Give --every"),
        ("obs --agg max(TEM) -o out.svg", 2, "Give --every"),
        ("obs --where TEM>99 -o out.nc", 1, "no row matches"),
        ("obs --elements 天气 -o out.svg", 2, "needs numbers"),
        ("obs --format xslx", 2, "xlsx"),
        ("series -o out.svg", 2, "--station"),
        ("mixed -o out.nc", 2, "both dates and times"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(obs, words, status, message):
    load_series(obs, 13, 2)
    for time in ("2024-07-01", "2024-07-01T08:00Z"):
        obs("load", "mixed", obs.write("mixed.csv", f"station,time,x\nA,{time},1\n"))
    assert message in obs.error("query", *words.split(), status=status)
    assert not list(obs.folder.glob("out.*"))


@pytest.mark.parametrize(
    ("name", "extension", "media_type"),
    [
        ("geojson", "geojson", "application/geo+json"),
        ("netcdf", "nc", "application/x-netcdf"),
        ("xlsx", "xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
        ("svg", "svg", "image/svg+xml"),
    ],
)
def test_http_gives_the_same_file_and_never_a_stale_one(obs, server, name, extension, media_type):
    def content(data):  # a workbook bears the time at which it was made
        return (
            list(openpyxl.load_workbook(io.BytesIO(data)).active.values) if name == "xlsx" else data
        )

    def fetch(limit=100):
        answer = server.get("/v1/datasets/obs/rows", format=name, limit=limit)
        assert answer.headers["Content-Type"] == media_type
        assert answer.headers["Content-Disposition"].endswith(f"obs.{extension}")
        return content(answer.body)

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(fetch, range(100, 108)))
    assert answers == [content(written(obs, f"a.{extension}", "obs").read_bytes())] * 8
    obs("load", "obs", obs.write("more.csv", "station,time,TEM\nC,2024-07-01 04:00,30\n"))
    assert answers[0] != fetch() == content(written(obs, f"a.{extension}", "obs").read_bytes())


def raw_on_terminal(hymet, *words):
    ours, theirs = pty.openpty()
    env = hymet.env | {"LC_ALL": "C"}
    with subprocess.Popen([hymet.program, *words], env=env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # a terminal's end of file is an error
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    return shown.decode()


def on_terminal(hymet, *words):
    return raw_on_terminal(hymet, *words).splitlines()


def test_a_terminal_gets_a_table(obs):
    obs("load", "obs", obs.write("odd.csv", "station,time,天气\nC,2024-07-01 03:00,a\x1b[2J\n"))
    words = ["query", "obs", "--elements", "name,天气,TEM", "--to", "2024-07-01T03:00"]
    assert on_terminal(obs, *words) == [
        "station  time                       name  天气       TEM",
        "-------  -------------------------  ----  --------  ----",
        "00123    2024-07-01T01:00:00+08:00  长沙  多云      25.1",
        "00123    2024-07-01T02:00:00+08:00  长沙  =1+1      -0.5",
        "00123    2024-07-01T03:00:00+08:00  长沙",
        'B        2024-07-01T02:00:00+08:00  <b>&  a "b", c    20',
        "C        2024-07-01T03:00:00+08:00        a\\x1b[2J    21",
    ]
    csv = obs(*words).replace("\x1b", "\\x1b")
    assert on_terminal(obs, *words, "--format", "csv") == csv.splitlines()
    assert "-o rows.nc" in on_terminal(obs, *words, "--format", "netcdf")[1]
    load_series(obs, 3, 4000)
    assert len(on_terminal(obs, "query", "series")) == 2 + 12000


@pytest.mark.parametrize(
    ("language", "command", "proof"),
    [
        ("python", [sys.executable, "-c"], "print(rows.station[0])"),
        ("r", ["Rscript", "-e"], "cat(rows$station[1])"),
        ("sh", ["sh", "-ec"], "grep -ao 00123 surface.nc"),
    ],
)
def test_the_manual_s_clients(obs, server, language, command, proof):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    page = (Path(__file__).parents[2] / "docs/output-formats.md").read_text()
    code = re.search(f"```{language}\n(.*?)```", page, re.DOTALL)[1]
    code = code.replace(
        "http://127.0.0.1:8470/v1/datasets/surface", f"{server.url}/v1/datasets/obs"
    )
    assert subprocess.check_output([*command, code + proof], cwd=obs.folder).strip() == b"00123"
