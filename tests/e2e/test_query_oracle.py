"""Filters, windows, aggregates and sorting agree with pandas, on seeded data in several zones."""

import io
import json
import random

import numpy as np
import pandas as pd
import pytest
from conftest import Hymet

ZONES = ["UTC", "Asia/Kathmandu", "America/New_York", "Australia/Lord_Howe", "America/Santiago"]
TICK = pd.Timedelta(microseconds=1)


def make_rows(seed, stations, steps):
    """Ten-minute rows with holes and blanks, from before the clock changes of March and April."""
    rng = np.random.default_rng(seed)
    times = pd.date_range("2024-02-25", periods=steps, freq="10min", tz="UTC")
    index = pd.MultiIndex.from_product([stations, times], names=["station", "time"])
    rows = index.to_frame(index=False)
    count = len(rows)
    rows["TEM"] = rng.integers(-150, 400, count) / 10
    rows["rain"] = rng.integers(0, 3000, count) * (rng.random(count) < 0.2) / 100
    for name in ("TEM", "rain"):
        rows.loc[rng.random(count) < 0.05, name] = np.nan
    outage = np.repeat(rng.random(count // 400 + 1) < 0.1, 400)[:count]
    return rows[(rng.random(count) > 0.03) & ~outage].dropna(thresh=3).reset_index(drop=True)


class Store:
    def __init__(self, folder, rows):
        self.hymet, self.rows = Hymet(folder), rows
        spelled = np.datetime_as_string(rows.time.dt.tz_localize(None).to_numpy(), "s", "UTC")
        written = rows.assign(time=spelled)
        # The second load lands beside stored runs, in another order.
        late = written.sample(300, random_state=1)
        for name, part in (("bulk.csv", written.drop(late.index)), ("late.csv", late)):
            path = self.hymet.write(name, part.to_csv(index=False))
            self.hymet("load", "obs", path, "--kind", "rain=total:10min", "--step", "10min")

    def query(self, *options):
        answer = pd.read_csv(io.StringIO(self.hymet("query", "obs", *options)))
        for name in answer.columns[answer.columns.str.startswith("time")]:
            answer[name] = pd.to_datetime(answer[name], utc=True, format="ISO8601")
        return answer


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    """Long enough that one station's windows take more than one pass."""
    return Store(tmp_path_factory.mktemp("long"), make_rows(1, ["A", "B", "C"], 16_000))


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """Enough stations for several threads, and enough rows for a sort to spill."""
    return Store(
        tmp_path_factory.mktemp("wide"), make_rows(2, [f"S{i:03}" for i in range(300)], 900)
    )


def assert_same(ours, theirs):
    assert len(theirs) > 0
    pd.testing.assert_frame_equal(
        ours[list(theirs.columns)].reset_index(drop=True),
        theirs.reset_index(drop=True),
        check_dtype=False,
        rtol=1e-12,
        atol=1e-9,
    )


def labels(times, zone, every, day_end, closing):
    """The label of each time's window; a date is given as its midnight in UTC."""
    times = times - TICK if closing else times
    if every == "10min":
        return times.dt.floor(every) + pd.Timedelta(every)
    local = times.dt.tz_convert(zone).dt.tz_localize(None)
    if every == "6h":
        ends = local.dt.floor(every) + pd.Timedelta(every)
        ends = ends.dt.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
        return ends.dt.tz_convert("UTC")
    days = (local + pd.Timedelta(hours=24 - (day_end or 24))).dt.floor("D")
    back = {
        "1d": 0,
        "1w": days.dt.day_of_week,
        "dekad": days.dt.day - 1 - ((days.dt.day - 1) // 10).clip(upper=2) * 10,
        "1mo": days.dt.day - 1,
    }[every]
    return (days - pd.to_timedelta(back, unit="D")).dt.tz_localize("UTC")


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize(
    ("every", "day_end"),
    [("6h", None), ("1d", None), ("1d", 20), ("1w", 8), ("dekad", None), ("1mo", 20)],
)
def test_windows(long, zone, every, day_end):
    check_windows(long, zone, every, day_end, ["station"])


@pytest.mark.parametrize("by", [["station"], []])
def test_more_windows_than_one_pass_holds(long, by):
    check_windows(long, "UTC", "10min", None, by)


@pytest.mark.parametrize("by", [["station"], []])
def test_windows_of_many_stations(wide, by):
    check_windows(wide, "Asia/Kathmandu", "6h", None, by)


def check_windows(store, zone, every, day_end, by):
    functions = "sum(rain),count(rain>=10),mean(TEM),min(TEM),max(TEM),time_of_max(TEM)"
    options = ["--agg", functions, "--every", every, "--tz", zone, "--by", *(by or ["all"])]
    options += ["--day-ends", f"{day_end}:00"] if day_end else []
    ours = store.query(*options, "--agg", "first(TEM),last(TEM)")
    assert ours.sum_rain.isna().equals(ours.count_rain == 0)

    def grouped(name, closing):
        rows = store.rows.dropna(subset=name).sort_values(["time", "station"])
        window = labels(rows.time, zone, every, day_end, closing)
        return rows.assign(at=rows.time, time=window).groupby([*by, "time"])

    rain = grouped("rain", True).rain
    heavy = (rain.obj >= 10).groupby(rain.ngroup()).sum().to_numpy()
    theirs = rain.agg(sum_rain="sum", count_rain="count").assign(count_rain_ge_10=heavy)
    assert_same(ours[ours.count_rain > 0], theirs.reset_index())
    air = grouped("TEM", day_end is not None or every in ("6h", "10min")).TEM
    theirs = air.agg(["mean", "min", "max", "first", "last", "count"]).add_suffix("_TEM")
    theirs["time_of_max_TEM"] = store.rows.time[air.idxmax()].array
    assert_same(ours[ours.count_TEM > 0], theirs.reset_index())


@pytest.mark.parametrize("length", ["30min", "3h", "72h"])
def test_rolling(long, length):
    start = pd.Timestamp("2024-03-09T05:00Z")
    functions = "sum(rain),max(TEM),mean(TEM)"
    ours = long.query("--agg", functions, "--rolling", length, "--from", start.isoformat())
    windows = long.rows.set_index("time").groupby("station").rolling(length)
    theirs = pd.DataFrame(
        {
            "sum_rain": windows.rain.sum(),
            "max_TEM": windows.TEM.max(),
            "mean_TEM": windows.TEM.mean(),
            "count_TEM": windows.TEM.count(),
        }
    ).reset_index()
    assert_same(ours, theirs[theirs.time >= start])


def random_condition(rng, rows, depth):
    """A condition's text, and the rows that it chooses."""
    if depth == 0:
        name, operator = rng.choice(["TEM", "rain"]), rng.choice(["<", "<=", ">", ">=", "==", "!="])
        value = rng.choice(
            [0, 29.9, 39.9, rng.randint(-150, 400) / 10, rng.randint(0, 9999) / 1000]
        )
        text = f"{name}{operator}{value}"
        return text, rows.eval(text) & rows[name].notna()
    (a, in_a), (b, in_b) = (random_condition(rng, rows, rng.randrange(depth)) for _ in range(2))
    return rng.choice(
        [
            (f"({a} and {b})", in_a & in_b),
            (f"({a} or {b})", in_a | in_b),
            (f"({a} and not {b})", in_a & ~in_b),
        ]
    )


@pytest.mark.parametrize("seed", range(12))
def test_filters_and_ranges(long, seed):
    rng, rows = random.Random(seed), long.rows
    start, end = sorted(rows.time.sample(2, random_state=seed))
    inside = rows.time.between(start, end)
    chosen = inside & False
    while not chosen.any():
        condition, matches = random_condition(rng, rows, seed % 4)
        chosen = matches & inside
    options = ["--where", condition, "--from", start.isoformat(), "--to", end.isoformat()]
    assert_same(long.query(*options), rows[chosen])
    assert_same(long.query(*options, "--latest"), rows[chosen].groupby("station").tail(1))
    ours = long.query(*options, "--agg", "sum(rain)")
    theirs = rows[chosen & (rows.time > start)].groupby("station").rain
    assert_same(ours, theirs.sum(min_count=1).rename("sum_rain").reset_index())


def test_many_stations_come_whole_and_in_order(wide):
    assert_same(wide.query(), wide.rows)
    as_json = json.loads(wide.hymet("query", "obs", "--where", "rain>20", "--format", "json"))
    assert [row[3] for row in as_json["rows"]] == list(wide.rows.rain[wide.rows.rain > 20])
    theirs = wide.rows.groupby("station").agg(sum_rain=("rain", "sum"), max_TEM=("TEM", "max"))
    assert_same(wide.query("--agg", "sum(rain),max(TEM)"), theirs.reset_index())


@pytest.mark.parametrize("least", [None, 10])
@pytest.mark.parametrize("step", [0, 450, 899])
def test_many_stations_at_one_time(wide, step, least):
    time = pd.Timestamp("2024-02-25T00:00Z") + step * pd.Timedelta("10min")
    rows = wide.rows[wide.rows.time == time]
    ours = wide.query("--at", time.isoformat(), *(["--where", f"TEM>={least}"] if least else []))
    assert_same(ours, rows[rows.TEM.ge(least)] if least else rows)


@pytest.mark.parametrize("by", [["station"], []])
@pytest.mark.parametrize("revision", [1, 2])
def test_totals_over_whole_and_cut_tiles(wide, by, revision):
    start, end = pd.Timestamp("2024-02-25T12:00Z"), pd.Timestamp("2024-03-01T12:00Z")
    rows = wide.rows
    if revision == 1:
        rows = rows.drop(rows.sample(300, random_state=1).index)
    options = ["--from", start.isoformat(), "--to", end.isoformat(), "--as-of", revision]
    ours = wide.query(*options, "--agg", "sum(rain),min(TEM),mean(TEM)", "--by", *(by or ["all"]))
    inside = rows[rows.time.between(start, end)].assign(every=0)
    inside["rain"] = inside.rain.where(inside.time > start)
    theirs = inside.groupby(by or "every").agg(
        sum_rain=("rain", "sum"), min_TEM=("TEM", "min"), mean_TEM=("TEM", "mean")
    )
    assert_same(ours, theirs.reset_index(drop=not by))


@pytest.mark.parametrize("limit", [None, 7, 5000])
@pytest.mark.parametrize("order", [{"TEM": False}, {"rain": True}, {"TEM": True, "time": False}])
def test_order(wide, order, limit):
    spelled = ",".join(name + (":asc" if rising else ":desc") for name, rising in order.items())
    ours = wide.query("--order", spelled, *(["--limit", limit] if limit else []))
    theirs = wide.rows.sort_values(list(order), ascending=list(order.values()), kind="stable")
    assert_same(ours, theirs[:limit])
