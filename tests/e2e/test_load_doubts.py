"""Everyday files that could be read in two ways."""

import pytest
from loading import cells, daily, lines, load, refusal

ZONE = ("--tz", "+08:00")


def stamped(*times, element="rain", header="date"):
    return f"station,{header},{element}\n" + "".join(f"A,{time},1\n" for time in times)


def times(hymet):
    return [line.split(",")[1] for line in lines(hymet)]


def said(report):
    return "\n".join(report["decisions"])


@pytest.mark.parametrize(("meaning", "clock"), [("dates", ""), ("times", "T00:00:00+08:00")])
def test_totals_at_midnights_alone_need_a_word_which_is_remembered(hymet, meaning, clock):
    content = stamped("2024-07-23 00:00:00", "2024-07-24 00:00:00")
    assert f"--midnights {meaning}" in refusal(hymet, content, *ZONE)
    load(hymet, content, *ZONE, "--midnights", meaning)
    assert f"--midnights {meaning}" in said(load(hymet, stamped("2024-07-25 00:00")))
    assert times(hymet) == [f"2024-07-{day}{clock}" for day in (23, 24, 25)]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (stamped("2024-07-01 00:00"), []),
        (stamped("2024-07-01 00:00", "2024-07-02 00:00", "2024-07-02 01:00"), []),
        (stamped("2024-07-01 00:00", "2024-07-01 01:00"), ["--midnights", "dates"]),
        (stamped("2024-06-30 24:00", "2024-07-01 24:00"), []),
        (stamped("2024-07-01T00:00+08:00", "2024-07-02T00:00+08:00"), []),
        (stamped("2024-07-01 00:00", "2024-07-02 00:00"), ["--step", "1h"]),
        (stamped("2024-07-01 00:00", "2024-07-02 00:00", element="PRE_1h"), []),
        (stamped("2024-07-01 00:00", "2024-07-02 00:00", element="TEM"), []),
    ],
)
def test_other_midnights_are_times(hymet, content, options):
    load(hymet, content, *ZONE, *options)
    assert times(hymet)[0] == "2024-07-01T00:00:00+08:00"


def test_midnights_join_a_dataset_of_dates_as_dates(hymet):
    load(hymet, stamped("2024-07-01"))
    assert "midnights as dates" in said(load(hymet, stamped("2024-07-02 00:00:00")))
    assert times(hymet) == ["2024-07-01", "2024-07-02"]


@pytest.mark.parametrize(
    "label", ["Total", "Grand Total", "合计", "Sum", "A Total", "全市平均合计"]
)
def test_a_dated_row_of_totals_is_no_station_unless_it_is_said_to_be(hymet, label):
    content = f"station,date,rain\nA,2024-07-01,1\n{label},2024-07-01,1\n"
    if label in ("Total", "Grand Total", "合计"):
        assert "Passed over 1 row" in said(load(hymet, content))
        assert len(lines(hymet)) == 1
    else:
        assert "--new-station" in refusal(hymet, content)
    load(hymet, content, "--new-station", label, "--again")
    load(hymet, content.replace("07-01", "07-02"))
    assert len(lines(hymet)) == 4


@pytest.mark.parametrize("label", ["Monthly total", "July 2024 total", "Annual mean", "月平均"])
def test_a_longer_label_in_place_of_the_time_marks_a_row_of_totals(hymet, label):
    report = load(hymet, f"date,rain\n2024-07-01,1\n{label},1\n", "--station", "A")
    assert "Passed over 1 row" in said(report)
    assert lines(hymet) == ["A,2024-07-01,1"]


@pytest.mark.parametrize(
    ("name", "written", "clock"),
    [
        ("hhmm", "5", "00:05:00"),
        ("Hour_Min", "20", "00:20:00"),
        ("时分", "10", "00:10:00"),
        ("Time (HHMM)", "10", "00:10:00"),
        ("hhmmss", "500", "00:05:00"),
        ("time", "5", "05:00:00"),
        ("time", "0.333333", "08:00:00"),
        ("time", "0.333333333333333", "08:00:00"),
    ],
)
def test_a_bare_time_of_day_is_read_as_its_column_is_called(hymet, name, written, clock):
    load(hymet, stamped(f"2024-07-01,{written}", header=f"date,{name}"), *ZONE)
    assert times(hymet) == [f"2024-07-01T{clock}+08:00"]


@pytest.mark.parametrize(
    ("name", "values"),
    [("Temperature (°C)", (312, 298)), ("气温", (312, 298)), ("TMAX", (312, 98, 150))],
)
def test_tenths_are_refused_under_everyday_names(hymet, name, values):
    assert f"{name}=0.1" in refusal(hymet, daily(name, *values))
    load(hymet, daily(name, *values), "--scale", f"{name}=0.1")
    assert cells(hymet)[0] == "31.2"


@pytest.mark.parametrize(
    ("name", "values", "is_remarked"),
    [
        ("TMAX", (312, 298), True),
        ("temperature", (95, 88), True),
        ("temperature", (301.5, 298), False),
        ("Temperature (K)", (312, 298), False),
        ("积温(℃)", (312, 298), False),
    ],
)
def test_what_may_be_in_another_unit_is_loaded(hymet, name, values, is_remarked):
    assert ("tenths" in said(load(hymet, daily(name, *values)))) == is_remarked
    assert cells(hymet) == [str(value) for value in values]
