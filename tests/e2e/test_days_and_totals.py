"""Days, windows and totals: the places where a general database gives a wrong answer."""

from datetime import UTC, datetime, timedelta

import pytest


def load(hymet, text, *options):
    hymet("load", "obs", hymet.write("obs.csv", text), *options)


def series(start, step_minutes, values, station="A"):
    first = datetime.fromisoformat(start)
    return "".join(
        f"{station},{(first + timedelta(minutes=step_minutes * i)).isoformat()},{value}\n"
        for i, value in enumerate(values)
        if value is not None
    )


def lines(hymet, *options):
    return hymet("query", "obs", *options).splitlines()[1:]


@pytest.fixture
def showers(hymet):
    rows = "A,2024-07-01T19:00,2\nA,2024-07-01T21:00,3\nA,2024-07-02T09:00,4\n"
    load(hymet, "station,time,PRE_1h\n" + rows, "--tz", "+08:00")
    return hymet


@pytest.fixture
def steady_rain(hymet):
    """1 mm in every hour of June, July and August, in UTC+8."""
    rows = series("2024-06-01T01:00+08:00", 60, ["1,24,20"] * 92 * 24)
    load(hymet, "station,time,PRE_1h,PRE_24h,TEM\n" + rows, "--tz", "+08:00")
    return hymet


@pytest.mark.parametrize(
    ("options", "days"),
    [
        (["--day-ends", "20:00"], ["A,2024-07-01,2,1", "A,2024-07-02,7,2"]),
        (["--day-ends", "08:00"], ["A,2024-07-02,5,2", "A,2024-07-03,4,1"]),
        (["--day-ends", "8:00", "--label", "start"], ["A,2024-07-01,5,2", "A,2024-07-02,4,1"]),
        (["--day-ends", "20:00", "--at", "2024-07-02"], ["A,2024-07-02,7,2"]),
        (["--day-ends", "24:00"], ["A,2024-07-01,5,2", "A,2024-07-02,4,1"]),
        (["--label", "end"], ["A,2024-07-02,5,2", "A,2024-07-03,4,1"]),
        (["--tz", "UTC"], ["A,2024-07-01,5,2", "A,2024-07-02,4,1"]),
    ],
)
def test_a_day_ends_when_it_is_told_to(showers, options, days):
    assert lines(showers, "--agg", "sum(PRE_1h)", "--every", "1d", *options) == days


def test_a_total_leaves_out_the_value_stamped_at_its_start(hymet):
    rows = series("2024-07-01T22:00Z", 5, ["0.1,20"] * 72)
    load(hymet, "station,time,rain,TEM\n" + rows, "--kind", "rain=total:5min")
    span = ["--from", "2024-07-01T23:10", "--to", "2024-07-02T02:10"]
    assert hymet("query", "obs", "--agg", "sum(rain),count(TEM)", *span) == (
        "station,sum_rain,count_rain,count_TEM\nA,3.6,36,37\n"
    )
    assert len(lines(hymet, *span)) == 37


@pytest.mark.parametrize(
    "route",
    [
        ["--at", "2024-07-05"],
        ["--from", "2024-07-05", "--to", "2024-07-05"],
        ["--from", "2024-07-05T00:00", "--to", "2024-07-06T00:00"],
        ["--from", "2024-07-05T00:00", "--to", "2024-07-05 24:00", "--every", "1d"],
        ["--at", "2024-07-05", "--every", "1d"],
        ["--at", "2024-07-05T13:00", "--every", "1d"],
        ["--at", "2024-07-05", "--every", "6h"],
        ["--at", "2024-07-05", "--every", "12h", "--day-ends", "20:00"],
        ["--at", "2024-07-05", "--day-ends", "08:00"],
        ["--at", "2024-07-05T17:00", "--rolling", "24h"],
        ["--last", "1d", "--to", "2024-07-05T17:00"],
        ["--last", "1d", "--to", "2024-07-05"],
        ["--at", "2024-07-05", "--by", "all"],
    ],
)
def test_a_millimetre_an_hour_is_24_a_day_by_every_route(steady_rain, route):
    rows = steady_rain.rows("query", "obs", "--agg", "sum(PRE_1h)", *route)
    assert sum(int(row["sum_PRE_1h"]) for row in rows) == 24


def test_dekads_months_and_weeks_hold_whole_days(steady_rain):
    def totals(every, *options):
        return lines(steady_rain, "--agg", "sum(PRE_1h)", "--every", every, *options)

    assert totals("dekad", "--from", "2024-07-05", "--to", "2024-07-22") == [
        "A,2024-07-01,240,240",
        "A,2024-07-11,240,240",
        "A,2024-07-21,264,264",
    ]
    assert totals("1mo", "--day-ends", "20:00") == [
        "A,2024-06-01,716,716",
        "A,2024-07-01,744,744",
        "A,2024-08-01,744,744",
        "A,2024-09-01,4,4",
    ]
    assert totals("1w", "--at", "2024-07-04") == ["A,2024-07-01,168,168"]
    assert totals("1y") == ["A,2024-01-01,2208,2208"]


@pytest.mark.parametrize("route", [[], ["--every", "1d"], ["--rolling", "48h"], ["--by", "all"]])
def test_overlapping_totals_are_never_summed(steady_rain, route):
    done = steady_rain.run("query", "obs", "--agg", "sum(PRE_24h)", *route, status=2)
    assert "overlap" in done.stderr
    assert done.stdout == ""


def test_a_daily_total_among_hourly_rows_can_be_summed(hymet):
    values = ["1,24" if hour % 24 == 8 else "1," for hour in range(72)]
    load(hymet, "station,time,PRE_1h,PRE_24h\n" + series("2024-07-01T00:00Z", 60, values))
    assert lines(hymet, "--agg", "sum(PRE_24h)") == ["A,72,3"]


def test_a_missing_code_is_no_value_but_backflow_is(hymet):
    load(hymet, "station,time,flow\n" + series("2024-07-01T00:00Z", 60, [120, -999999, -1500]))
    assert lines(hymet, "--agg", "count(flow),mean(flow),min(flow)") == ["A,2,-690,-1500"]


def test_a_trace_is_an_observed_zero_and_exports_as_a_trace(hymet):
    rows = "A,2024-07-01,0\nA,2024-07-02,999990\nA,2024-07-03,999999\nA,2024-07-04,1.2\n"
    load(hymet, "station,time,PRE_Time_2020\n" + rows)
    assert lines(hymet, "--agg", "sum(PRE_Time_2020)") == ["A,1.2,3"]
    export = hymet("query", "obs")
    assert export.splitlines() == [
        "station,time,PRE_Time_2020,PRE_Time_2020_state",
        "A,2024-07-01,0,",
        "A,2024-07-02,0,trace",
        "A,2024-07-03,,missing",
        "A,2024-07-04,1.2,",
    ]
    assert lines(hymet, "--where", "PRE_Time_2020_state='trace'") == ["A,2024-07-02,0,trace"]
    hymet("load", "copy", hymet.write("export.csv", export))
    assert hymet("query", "copy") == export


@pytest.mark.parametrize(
    ("directions", "mean"),
    [([355, 5, 15], "5,3"), ([90, 270], ",2"), ([350, 10], "360,2"), ([200, 999017], "200,1")],
)
def test_directions_average_as_vectors(hymet, directions, mean):
    load(hymet, "station,time,WIN_D_Avg_2mi\n" + series("2024-07-01T01:00Z", 60, directions))
    assert lines(hymet, "--agg", "mean(WIN_D_Avg_2mi)") == [f"A,{mean}"]
    assert lines(hymet, "--agg", "mean(WIN_D_Avg_2mi)", "--rolling", "6h")[-1].endswith(mean)


def test_a_day_with_too_few_values_is_blank_but_shows_its_count(hymet):
    values = [20] * 47 + [None] + [21] * 10 + [None] * 86 + [22] * 48
    load(hymet, "station,time,TEM\n" + series("2024-07-01T00:00Z", 30, values))
    mean = ["--agg", "mean(TEM)", "--min-coverage"]
    assert lines(hymet, *mean, "0.9", "--every", "1d") == [
        "A,2024-07-01,20,47",
        "A,2024-07-02,,10",
        "A,2024-07-03,,0",
        "A,2024-07-04,22,48",
    ]
    assert lines(hymet, *mean, "100%", "--at", "2024-07-01") == ["A,,47"]
    assert lines(hymet, *mean, "1", "--at", "2024-07-04") == ["A,22,48"]


def test_a_day_with_a_clock_change_is_complete_with_23_or_25_hours(hymet):
    rows = series("2024-03-30T00:00Z", 60, [1] * 72) + series("2024-10-26T00:00Z", 60, [1] * 72)
    load(hymet, "station,time,PRE_1h\n" + rows, "--tz", "Europe/Berlin")
    daily = ["--agg", "sum(PRE_1h)", "--every", "1d", "--min-coverage", "1"]
    assert lines(hymet, *daily, "--at", "2024-03-31") == ["A,2024-03-31,23,23"]
    assert lines(hymet, *daily, "--at", "2024-10-27") == ["A,2024-10-27,25,25"]
    hourly = lines(hymet, "--agg", "sum(PRE_1h)", "--every", "1h", "--at", "2024-10-27")
    assert hourly[1:3] == ["A,2024-10-27T02:00:00+02:00,1,1", "A,2024-10-27T02:00:00+01:00,1,1"]
    assert len(hourly) == 25


def test_a_logger_in_the_future_does_not_hide_the_present_value(hymet):
    now = datetime.now(UTC).replace(microsecond=0)
    recent = (now - timedelta(minutes=70)).isoformat()
    rows = series(recent, 60, ["20,50", ",55"]) + "A,2099-01-01T00:00Z,99,99\n"
    load(hymet, "station,time,TEM,RHU\n" + rows)
    assert [row["RHU"] for row in hymet.rows("query", "obs", "--latest")] == ["55"]
    assert lines(hymet, "--latest", "--elements", "TEM") == [f"A,{recent[:19]}Z,20"]
    assert [row["RHU"] for row in hymet.rows("query", "obs", "--last", "1h")] == ["55"]
    assert len(lines(hymet, "--agg", "max(TEM)", "--every", "1h")) < 5


def test_a_fixed_offset_has_no_summer_time(hymet):
    load(hymet, "station,time,PRE_1h\nA,1988-07-01 23:30,5\n", "--tz", "+08:00")
    daily = ["--agg", "sum(PRE_1h)", "--every", "1d"]
    assert lines(hymet) == ["A,1988-07-01T23:30:00+08:00,5"]
    assert lines(hymet, *daily) == ["A,1988-07-01,5,1"]
    assert lines(hymet, "--tz", "Asia/Shanghai") == ["A,1988-07-02T00:30:00+09:00,5"]
    assert lines(hymet, *daily, "--tz", "Asia/Shanghai") == ["A,1988-07-02,5,1"]


@pytest.mark.parametrize("zone", ["UTC", "Pacific/Kiritimati", "America/Los_Angeles"])
def test_plain_dates_are_the_same_days_in_every_zone(hymet, zone):
    rows = "".join(f"A,{datetime(1969, 12, 1) + timedelta(days=i):%F},1\n" for i in range(62))
    load(hymet, "station,time,rain\n" + rows, "--tz", zone, "--kind", "rain=total")
    total = ["--agg", "sum(rain)"]
    months = ["A,1969-12-01,31,31", "A,1970-01-01,31,31"]
    assert lines(hymet, *total, "--every", "1mo", "--min-coverage", "1") == months
    assert lines(hymet, *total, "--every", "1mo", "--day-ends", "20:00") == months
    assert lines(hymet, *total, "--from", "1969-12-31", "--to", "1970-01-02") == ["A,3,3"]
    assert lines(hymet, *total, "--last", "7d", "--to", "1970-01-02") == ["A,7,7"]
    assert lines(hymet, *total, "--rolling", "3d", "--at", "1970-01-01") == ["A,1970-01-01,3,3"]
    assert "whole days" in hymet.error("query", "obs", *total, "--every", "6h", status=2)


def test_dates_and_instants_in_one_dataset_meet_in_their_day(hymet):
    load(hymet, "station,time,v\nA,2024-07-01,1\nA,2024-07-02,2\n", "--tz", "+08:00")
    load(hymet, "station,time,v\nA,2024-07-01T23:00+08:00,10\nA,2024-07-02T01:00+08:00,20\n")
    assert lines(hymet, "--agg", "sum(v)", "--every", "1d") == [
        "A,2024-07-01,11,2",
        "A,2024-07-02,22,2",
    ]
    assert lines(hymet, "--at", "2024-07-01") == [
        "A,2024-07-01,1",
        "A,2024-07-01T23:00:00+08:00,10",
    ]


def test_sums_are_exact(hymet):
    values = ["0.1", "0.2", "123456789012345678901234.5", "7"]
    load(hymet, "station,time,v\n" + series("2024-07-01T00:00Z", 60, values))
    assert lines(hymet, "--agg", "sum(v),max(v)") == [f"A,123456789012345678901241.8,{values[2]},4"]
    assert lines(hymet, "--agg", "sum(v),mean(v)", "--where", "v<1") == ["A,0.3,0.15,2"]


@pytest.mark.parametrize(
    ("last", "overlaps"),
    [
        ("14:00,6,6", True),
        ("15:30,6,6", True),
        ("16:00,6,6", False),
        ("10:30,6,0.30", False),
        ("10:20,6,0.30", True),
        ("11:00,6,", False),
    ],
)
def test_sl323_rain_covers_each_row_s_own_period(hymet, last, overlaps):
    rows = "".join(f"A,2024-07-01 {row}\n" for row in ("09:00,1,1", "10:00,2,1", last))
    load(hymet, "STCD,TM,DRP,INTV\n" + rows, "--tz", "+08:00")
    if not overlaps:
        assert lines(hymet, "--agg", "sum(DRP)") == ["A,9,3"]
        return
    for window in ([], ["--every", "1d"], ["--rolling", "12h"]):
        message = hymet.error("query", "obs", "--agg", "sum(DRP)", *window, status=2)
        assert "--where INTV=1" in message
    assert lines(hymet, "--agg", "sum(DRP)", "--where", "INTV=1") == ["A,3,2"]
