"""How a load reads times and zones."""

from datetime import UTC, datetime, timedelta

import pytest
from loading import lines, load, refusal


def table(*times, header="time"):
    return f"station,{header},v\n" + "".join(f"A,{time},{n}\n" for n, time in enumerate(times))


def times(hymet):
    """The stored times, in the order of the file."""
    return [row["time"] for row in hymet.rows("query", "d", "--order", "v")]


@pytest.mark.parametrize(
    ("header", "written", "time_format", "expected"),
    [
        ("time", "2024-07-13T00:00:00Z", "", "2024-07-13T08:00:00+08:00"),
        ("time", "2024-07-13 08:00:00.000250", "", "2024-07-13T08:00:00.00025+08:00"),
        ("time", "2024-07-12 24:00", "", "2024-07-13T00:00:00+08:00"),
        ("time", "1901/7/3 8:05", "", "1901-07-03T08:05:00+08:00"),
        ("time", "2024071308", "", "2024-07-13T08:00:00+08:00"),
        ("时间", "2024年7月13日8时", "", "2024-07-13T08:00:00+08:00"),
        ("time", "07/13/2024 8:00 PM", "", "2024-07-13T20:00:00+08:00"),
        ("date", "3.7.2024", "", "2024-07-03"),
        ("date", "13 Jul 1951", "", "1951-07-13"),
        ("Date,Time", "2024-07-13,08:30", "", "2024-07-13T08:30:00+08:00"),
        ("Year,Mon,Day,Hour", "2024,7,3,8", "", "2024-07-03T08:00:00+08:00"),
        ("日期,时间", "2024-07-13 00:00:00,08:30:00", "", "2024-07-13T08:30:00+08:00"),
        ("date,hour", "2024/7/13 0:00,8", "", "2024-07-13T08:00:00+08:00"),
        ("date,time", "2024-07-13,1899-12-30 08:30:00", "", "2024-07-13T08:30:00+08:00"),
        ("Observation Date,Observation Time", "13 Jul 2024,8:30", "", "2024-07-13T08:30:00+08:00"),
        ('"Date Time, GMT-05:00"', "2024-07-13 08:00", "", "2024-07-13T21:00:00+08:00"),
        ("YEAR,DOY", "2024,2", "", "2024-01-02"),
        ("YEAR,DOY,HR", "2024,60,8", "", "2024-02-29T08:00:00+08:00"),
        ("time", "7/13/2024\u00a08:00\u202fPM", "", "2024-07-13T20:00:00+08:00"),
        ("time", "2024/7/13 下午 8:00:00", "", "2024-07-13T20:00:00+08:00"),
        ("年月日,时(世界时)", "20240713,0", "", "2024-07-13T08:00:00+08:00"),
        ("Datum,Uhrzeit", "13.07.2024,08:30", "", "2024-07-13T08:30:00+08:00"),
        ("time_utc", "2024-07-13 00:00", "", "2024-07-13T08:00:00+08:00"),
        ("Time (UTC+8)", "2024-07-13 08:00", "", "2024-07-13T08:00:00+08:00"),
        ("Date Time (GMT-05:00)", "2024-07-13 08:00", "", "2024-07-13T21:00:00+08:00"),
        ("time", "01/02/24 08", "%d/%m/%y %H", "2024-02-01T08:00:00+08:00"),
        ("time", "1720828800", "%s", "2024-07-13T08:00:00+08:00"),
        ("time", "2024 60 130", "%Y %j %H%M", "2024-02-29T01:30:00+08:00"),
        ("date,time", "20240713,10", "%Y%m%d %H%M", "2024-07-13T00:10:00+08:00"),
        ("date,time", "20240713,13005", "%Y%m%d %H%M%S", "2024-07-13T01:30:05+08:00"),
    ],
)
def test_a_time_is_read(hymet, header, written, time_format, expected):
    load(hymet, table(written, header=header), "--tz", "+08:00", "--time-format", time_format)
    assert times(hymet) == [expected]


@pytest.mark.parametrize(
    ("written", "options", "expected"),
    [
        (["2024-07-01 08:00"], [], "--tz"),
        (["2024-03-31 02:30"], ["--tz", "Europe/Berlin"], "does not exist in Europe/Berlin"),
        (["01/02/2024"], [], "--date-order"),
        (["13/02/2024", "02/13/2024"], [], "has the month first"),
        (["13/02/2024"], ["--date-order", "mdy"], "does not fit --date-order"),
        (["1720828800"], ["--tz", "UTC"], "%s"),
        (["2024111"], ["--time-format", "%Y%m%d"], "does not fit --time-format"),
    ],
)
def test_a_doubtful_time_is_refused(hymet, written, options, expected):
    message = refusal(hymet, table(*written), *options)
    assert expected in message
    assert f"line {len(written) + 1}" in message


def test_one_plain_date_settles_the_order_for_good(hymet):
    load(hymet, table("01/02/2024", "01/13/2024"))
    load(hymet, "station,time,v\nA,03/04/2024,2\n")
    assert times(hymet) == ["2024-01-02", "2024-01-13", "2024-03-04"]


def test_the_input_zone_and_format_are_remembered(hymet):
    zones = ["--tz", "Asia/Shanghai", "--input-tz", "UTC"]
    load(hymet, table("2024070100"), *zones, "--time-format", "%Y%m%d%H")
    load(hymet, "station,time,v\nA,2024070101,1\n")
    assert times(hymet) == ["2024-07-01T08:00:00+08:00", "2024-07-01T09:00:00+08:00"]


@pytest.mark.parametrize("step", [1, -1])
def test_a_repeated_hour_is_read_in_file_order(hymet, step):
    clock = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"]
    load(hymet, table(*[f"2024-10-27 {time}" for time in clock[::step]]), "--tz", "Europe/Berlin")
    expected = [f"2024-10-27T{time}:00+0{2 - n // 3}:00" for n, time in enumerate(clock)]
    assert times(hymet) == expected[::step]


def test_a_fixed_offset_ignores_summer_time(hymet):
    load(hymet, table("1988-07-01 08:00"), "--tz", "+08:00")
    assert lines(hymet, "--tz", "UTC") == ["A,1988-07-01T00:00:00Z,0"]


def test_a_load_cannot_change_the_zone(hymet):
    load(hymet, table("2024-07-01 08:00"), "--tz", "Asia/Shanghai")
    message = refusal(hymet, table("2024-07-01 01:00"), "--tz", "UTC", status=2)
    assert "--input-tz UTC" in message
    assert "hymet dataset set d --tz UTC" in message


def test_the_report_says_that_an_input_zone_lasts(hymet):
    load(hymet, table("2024-07-01 08:00"), "--tz", "Asia/Shanghai")
    once = load(hymet, table("2024-07-01 01:00"), "--input-tz", "UTC")["decisions"]
    assert "Later loads will also read times without a zone as UTC" in once[-1]
    later = load(hymet, table("2024-07-01 02:00"))["decisions"]
    assert "as UTC, not Asia/Shanghai" in later[-1]
    assert "--forget input-tz" in later[-1]


@pytest.mark.parametrize(
    "spelling", ["%d.%m.%Y %H:%M", "%Y-%m-%d %H", "%Y-%m-%dT%H:%M+00:00", "%d %b %Y %I:%M %p"]
)
def test_a_run_of_hours_is_read_across_midnight(hymet, spelling):
    hours = [datetime(2024, 7, 13, tzinfo=UTC) + timedelta(hours=n) for n in range(30)]
    load(hymet, "station,time,v\n" + "".join(f"A,{t:{spelling}},1\n" for t in hours), "--tz", "UTC")
    assert lines(hymet) == [f"A,{time:%Y-%m-%dT%H:%M:%SZ},1" for time in hours]


@pytest.mark.parametrize("filler", [0, 20_000])
def test_a_date_among_times_of_day_is_midnight(hymet, filler):
    days = [f"{datetime(1900, 1, 1, tzinfo=UTC) + timedelta(n):%F}" for n in range(filler)]
    load(hymet, table(*days, "2024/7/2", "2024/7/2 1:00"), "--tz", "+08:00")
    assert times(hymet)[-2:] == ["2024-07-02T00:00:00+08:00", "2024-07-02T01:00:00+08:00"]


def test_a_time_of_day_may_repeat_what_the_date_has(hymet):
    rows = ["2024-07-02 00:00:00,0:00", "2024-07-02 01:00:00,1:00", "2024-07-02 01:30:00,1:30"]
    load(hymet, table(*rows, header="date,time"), "--tz", "UTC")
    assert [time[11:16] for time in times(hymet)] == ["00:00", "01:00", "01:30"]


def test_a_refusal_names_the_column(hymet):
    message = refusal(hymet, table("2024,13,1", header="year,month,day"))
    assert "(column 'year,month,day')" in message


def test_a_dataset_that_grows_by_single_rows_gets_its_step(hymet):
    def step_after(*hours):
        for hour in hours:
            load(hymet, table(f"2024-07-01T{hour:02}:00Z"))
        return hymet.rows("dataset", "ls")[0]["step"]

    assert step_after(0, 2, 4) == ""
    assert step_after(1, 3, 5) == "1h"
    hymet("dataset", "set", "d", "--step", "none")
    assert step_after(6) == ""


@pytest.mark.parametrize(
    ("header", "day", "clocks", "expected"),
    [
        ("date,time", "2024-07-01", "0 10 30 930 2330", "00:00 00:10 00:30 09:30 23:30"),
        ("year,month,day,hour", "2024,7,1", "0 100 1200", "00:00 01:00 12:00"),
        ("year,doy,hhmm", "2024,183", "5 30 100", "00:05 00:30 01:00"),
        ("date,time", "2024-07-01", "0 10 23", "00:00 10:00 23:00"),
        ("date,time", "45474", "0 0.395833333 23:30", "00:00 09:30 23:30"),
    ],
)
def test_a_bare_time_of_day_is_read_as_its_column_shows(hymet, header, day, clocks, expected):
    load(hymet, table(*(f"{day},{c}" for c in clocks.split()), header=header), "--tz", "UTC")
    assert times(hymet) == [f"2024-07-01T{clock}:00Z" for clock in expected.split()]


@pytest.mark.parametrize("slip", ["30", "130"])
def test_one_mistyped_hour_does_not_make_minutes_of_the_others(hymet, slip):
    content = table(*(f"2024-07-01,{hour}" for hour in (1, 2, slip)), header="date,time")
    assert "line 4" in refusal(hymet, content, "--tz", "UTC")


def test_a_spreadsheets_count_of_days_is_a_time(hymet):
    load(hymet, table("45474", "45474.04167", "45474.0833"), "--tz", "UTC")
    assert times(hymet) == [f"2024-07-01T0{hour}:00:00Z" for hour in range(3)]
    # This could as well be day 183 of 2024.
    assert "excel" in refusal(hymet, table("24183"))
    load(hymet, table("24183"), "--time-format", "excel")
    assert lines(hymet)[0].startswith("A,1966-03-17")
