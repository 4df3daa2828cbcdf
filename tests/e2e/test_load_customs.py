"""Tables as particular programs and services write them."""

import pytest
from loading import cells, daily, lines, load, refusal


@pytest.mark.parametrize(
    "content",
    [
        "station,time,v\r\n01001,2024-07-01 08:00,1\r\n\x1a",
        '"station","time","v"\n"1","01001","2024-07-01 08:00",1\n',
        "station datetime v\n01001 2024-07-01 08:00 1\n",
        'station,time,v\n="01001",2024-07-01 08:00,1\n',
        "station,time,v\n'01001,2024-07-01 08:00,1\n",
        "station,time,v\n\u300001001\u00a0,2024-07-01 08:00,1\n",
        "station,时间(北京时),v\n01001,2024-07-01 16:00,1\n",
        "Bureau of Meteorology station number,time,v\n01001,2024-07-01 08:00,1\n",
    ],
)
def test_it_is_the_same_table(hymet, content):
    load(hymet, content, "--tz", "UTC")
    assert hymet("query", "d") == "station,time,v\n01001,2024-07-01T08:00:00Z,1\n"


def test_a_second_row_of_names_joins_the_first(hymet):
    load(hymet, "站号,日期,气温,,风,\n,,最高,最低,速,向\nA,2024-07-01,30,20,3,N\n")
    assert hymet("query", "d").splitlines()[0] == "station,time,气温_最高,气温_最低,风_速,风_向"
    assert lines(hymet) == ["A,2024-07-01,30,20,3,N"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("# STN,YYYYMMDD,HH,DD,T,RH\n260,20240101,1,990,-1,-1\n", ",variable,-1,0,trace"),
        ("#YY MM DD hh mm WDIR WSPD GST DEWP\n2024 01 01 00 00 99 99.0 5 999.0\n", "99,,5,"),
        ("STATION,DATE,PRCP,GUST,FRSHTT\n1,2024-01-01,99.99,999.9,0\n", ",,0"),
    ],
)
def test_a_services_own_codes_are_no_values(hymet, content, expected):
    report = load(hymet, content, "--tz", "UTC", "--station", "A")
    assert cells(hymet) == [expected]
    assert "'s codes" in report["decisions"][0]


def test_an_option_beats_a_services_code(hymet):
    load(hymet, "STN,YYYYMMDD,RH\n260,20240101,-1\n", "--not-missing", "RH:-1")
    assert cells(hymet) == ["-1"]


def test_short_codes_are_missing_where_they_cannot_be_values(hymet):
    load(hymet, daily("TMAX,rain,wind_dir,PRS,lon", "-99.9,-99,999,999,-99.9"))
    assert cells(hymet) == [",,,999,-99.9"]


def test_a_row_of_units_may_give_the_zone(hymet):
    load(hymet, "station,time,v\n,UTC,m\n" + "A,2024-07-01 00:00,1\n" * 2, "--tz", "+08:00")
    assert lines(hymet) == ["A,2024-07-01T08:00:00+08:00,1"]


def test_a_header_with_other_columns_is_no_row_to_skip(hymet):
    content = daily("TEM,RHU", "1,50") + daily("RHU,TEM", "", "60,2")
    assert "line 3: another table starts" in refusal(hymet, content, "--skip-bad")


def test_a_flag_of_rain_is_not_rain(hymet):
    load(hymet, daily("Total Rain Flag", "T"))
    load(hymet, daily("Total Rain Flag", "", "E"))
    assert cells(hymet) == ["T", "E"]


def test_a_nil_bulletin_is_whole_and_has_no_rows(hymet):
    report = load(hymet, "\x01\r\r\n123\r\r\nISMD01 LIIB 210600\r\r\nNIL\r\r\n\x03")
    assert report["rows"] == 0
    assert "NIL" in report["decisions"][0]
