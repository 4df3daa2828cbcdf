"""The services' own text files."""

import pytest
from loading import daily, lines, load, refusal, units

SURFACE = """diamond 1 2024年07月01日08时地面填图
24 07 01 08 3
57687 112.92 28.22 68 1 8 0 0 139 -2 0 0 0.01 **** 9999 600 22.1 12.5 10 27.4 9999 9999 1 2 -1 3
01009 25.00 80.66 5 1 9999 70 9 994 0 0 0 9999 38 9999 100 -18 999 0 -4.5 9999 9999 4 2 9999 9999
805444 112.93 28.34 52 1 9999 999017 0.1 9999 0 0 0 1.5 38 9999 100 20 1 0 999999 20 10 1 2 0 0
"""
VALUES = """diamond 3 2024年07月01日 温度
2024 07 01 08 850 2 10 20 1 0
2 100.0 20.0
120.0 40.0 2 2
57687 112.92 28.22 68 18.5 9999
57679 113.20 28.11 101 -0.5 3
"""
RDB = """# Two sites, each with its own "columns"
#
agency_cd\tsite_no\tdatetime\ttz_cd\t11_00060\t11_00060_cd
5s\t15s\t20d\t6s\t14n\t10s
USGS\t01001\t2023-11-05 01:30\tEDT\tIce\t5
USGS\t01001\t2023-11-05 01:30\tEST\t120\t5
#
# The second
agency_cd\tsite_no\tdatetime\ttz_cd\t22_00045\t22_00045_cd\t11_00060_cd
5s\t15s\t20d\t6s\t14n\t10s\t10s
USGS\t01002\t2023-11-05 01:30\tPST\t0.25\tP\t5,8
"""
TOA5 = """"TOA5","Hill","CR1000","1","OS","CPU:a.CR1","1","Hourly"
"TIMESTAMP","RECORD","T_Avg","Tips_Tot","WindDir"
"TS","RN","Deg C","mm","degrees"
"","","Avg","Tot","WVc"
"2024-07-01 08:00:00",0,"NAN",0.2,355
"2024-07-01 09:00:00",1,21.5,0.4,5
"TOA5","Hill","CR1000","1","OS","CPU:b.CR1","2","Hourly"
"TIMESTAMP","RECORD","RH","T_Avg"
"TS","RN","%","Deg C"
"","","Smp","Avg"
"2024-07-01 10:00:00",0,-7999,22.5
"""
ISD_LITE = """\
2024 07 01 00    -1  -102 10132     0     0     4    -1 -9999
2024 07 01 01   215     5 -9999   270    31 -9999    12    30
"""
LITE_NAME = "726430-14920-2024"


def isd_line(time, kind, wind, air, tail=""):
    fixed = f"72643014920{time}7+43879-091253{kind}+0200KLSE V030{wind}2200059N0099995N5{air}"
    return f"{len(tail):04}{fixed}-01565102275{tail}\n"


ISD = (
    isd_line("202407010053", "FM-15", "2605N00465", "-00035", "ADDAA101000025MA1102035099645")
    + isd_line("202407010120", "FM-16", "9999C00005", "+0215A", "ADDAA101001095")
    + isd_line("202407010153", "FM-15", "9999V00155", "+99999", "ADDAA101001595AA206003095REM a")
    + isd_line("202407010153", "SOD  ", "9999999999", "+99999", "ADDAA124004595OC101085")
)
SAMPLES = {"micaps": SURFACE, "rdb": RDB, "toa5": TOA5, "isd": ISD, "isd-lite": ISD_LITE}


def load_sample(hymet, content, *options, **rest):
    return load(hymet, content, "--tz", "+08:00", *options, name=LITE_NAME, **rest)


def column(hymet, name):
    """Each cell's state, or else its value."""
    return [row.get(f"{name}_state") or row[name] for row in hymet.rows("query", "d")]


@pytest.mark.parametrize("lines_in_report", [1, 2])
def test_micaps_surface_reports_are_decoded(hymet, lines_in_report):
    title, time, *reports = SURFACE.splitlines()
    if lines_in_report == 2:
        reports = [f"{' '.join(r.split()[:12])}\n {' '.join(r.split()[12:])}" for r in reports]
    load_sample(hymet, "\n".join([title, time, *reports, ""]).encode("gbk"))
    expected = {
        "station": ["01009", "57687", "805444"],
        "time": ["2024-07-01T08:00:00+08:00"] * 3,
        "TEM": ["-4.5", "27.4", ""],
        "PRS_Sea": ["999.4", "1013.9", ""],
        "WIN_D": ["70", "calm", "calm"],
        "PRE_6h": ["missing", "trace", "1.5"],
        "VIS": ["", "12500", "1000"],
        "CLO_Form_Low": ["38", "", "38"],
        "ship_direction": ["4", "", ""],
        "TEM_Change_24h": ["", "-1", "0"],
    }
    assert {name: column(hymet, name) for name in expected} == expected


def test_micaps_pressures_in_hectopascals_stay(hymet):
    load_sample(hymet, SURFACE.replace(" 139 ", " 998 ").replace(" 994 ", " 1002.5 "))
    assert column(hymet, "PRS_Sea") == ["1002.5", "998", ""]


@pytest.mark.parametrize("header", [VALUES, VALUES.replace("\n", " ", 3)])
def test_micaps_values_follow_a_header_of_any_length(hymet, header):
    load_sample(hymet, header)
    assert hymet("query", "d", "--station", "57687") == (
        "station,time,Lon,Lat,Alti,value,value_2,level\n"
        "57687,2024-07-01T08:00:00+08:00,112.92,28.22,68,18.5,,850\n"
    )


@pytest.mark.parametrize("option", ["--time=2020-01-02", "--name-pattern={time:%Y%m%d}"])
def test_a_given_time_replaces_the_layouts(hymet, option):
    load(hymet, VALUES, option, name="20200102")
    assert lines(hymet, "--station", "57679") == ["57679,2020-01-02,113.2,28.11,101,-0.5,3,850"]


def test_a_miscount_is_reported_and_the_zone_is_asked_for(hymet):
    short = SURFACE.replace("08 3\n", "08 5\n")
    assert "--tz" in refusal(hymet, short)
    assert "announces 5 stations, but 3 follow" in load_sample(hymet, short)["decisions"][0]


@pytest.mark.parametrize("first", ["805444", "P5444"])
def test_a_numeric_id_and_its_lettered_form_are_one_station(hymet, first):
    files = [SURFACE, "station,time,TEM\nP5444,2024-07-02 08:00,30\n"]
    for content in files if first == "805444" else reversed(files):
        load_sample(hymet, content)
    for name in ("805444", "P5444"):
        assert [r["station"] for r in hymet.rows("query", "d", "--station", name)] == [first] * 2


def test_rdb_has_zones_units_and_columns_for_each_site(hymet):
    load(hymet, RDB, "--drop", "agency_cd,tz_cd")
    assert hymet("query", "d") == (
        "station,time,11_00060,11_00060_state,11_00060_cd,22_00045,22_00045_cd\n"
        "01001,2023-11-05T05:30:00Z,,Ice,5,,\n"
        "01001,2023-11-05T06:30:00Z,120,,5,,\n"
        '01002,2023-11-05T09:30:00Z,,,"5,8",0.25,P\n'
    )
    assert units(hymet) == {"11_00060": "ft³/s", "22_00045": "in"}
    assert "line 11" in refusal(hymet, RDB.replace("PST", "XST"))


def test_toa5_has_units_kinds_and_appended_tables(hymet):
    load_sample(hymet, TOA5, "--unit", "T_Avg=°C")
    assert lines(hymet) == [
        "Hill,2024-07-01T08:00:00+08:00,0,,0.2,355,",
        "Hill,2024-07-01T09:00:00+08:00,1,21.5,0.4,5,",
        "Hill,2024-07-01T10:00:00+08:00,0,22.5,,,",
    ]
    assert units(hymet) == {"T_Avg": "°C", "Tips_Tot": "mm", "WindDir": "degrees", "RH": "%"}
    [means] = hymet.rows("query", "d", "--agg", "mean(WindDir)")
    assert means["mean_WindDir"] in ("0", "360")


def test_isd_lite_is_in_tenths_and_utc_and_only_rain_has_traces(hymet):
    load_sample(hymet, ISD_LITE)
    assert lines(hymet) == [
        "726430-14920,2024-07-01T08:00:00+08:00,-0.1,-10.2,1013.2,,calm,0,4,0,trace,",
        "726430-14920,2024-07-01T09:00:00+08:00,21.5,0.5,,270,,3.1,,1.2,,3",
    ]
    assert "--station" in refusal(hymet, ISD_LITE)


def test_isd_is_keyed_by_report_type_and_counts_rain_once(hymet):
    load(hymet, ISD)
    expected = {
        "station": ["72643014920"] * 4,
        "report_type": ["FM-15", "FM-16", "FM-15", "SOD"],
        "Lon": ["-91.253"] * 4,
        "TEM": ["-0.3", "21.5", "", ""],
        "quality_TEM": ["5", "A", "9", "9"],
        "WIN_D": ["260", "calm", "variable", "missing"],
        "VIS": ["9999"] * 4,
        "PRS": ["996.4", "", "", ""],
        "WIN_S_Inst_Max": ["", "", "", "10.8"],
        "PRE_1h": ["trace", "", "1.5", ""],
        "PRE_6h": ["", "", "3", ""],
        "PRE_24h": ["", "", "", "4.5"],
    }
    assert {name: column(hymet, name) for name in expected} == expected


SAVED = {
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "empty lines": lambda text: "\n" + text.replace("\n", "\n\n"),
}


@pytest.mark.parametrize("layout", SAMPLES)
def test_a_layout_is_the_same_however_it_is_saved_or_sent(hymet, server, layout):
    load_sample(hymet, SAMPLES[layout])
    expected = hymet("query", "d")
    for number, (how, save) in enumerate(SAVED.items()):
        load_sample(hymet, save(SAMPLES[layout]), dataset=f"d{number}")
        assert hymet("query", f"d{number}") == expected, how
    path = "/v1/datasets/sent/rows"
    server.write("POST", path, SAMPLES[layout], tz="+08:00", layout=layout, file_name=LITE_NAME)
    assert hymet("query", "sent") == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (SURFACE[:-30], "line 5: the report has"),
        (SURFACE[: SURFACE.index("\n805444") - 2], "cut off: the header announces 3"),
        (VALUES[:50], "the header is cut off"),
        (VALUES.replace("diamond 3", "diamond 4"), "diamond 4; load reads 1 and 3"),
        (RDB[:-12], "line 11: the file is cut off"),
        (TOA5[:100], "the header is cut off"),
        (TOA5[:-20], "line 11"),
        (TOA5.replace("Hill", "Dale", 1), "the station 'Hill' follows the station 'Dale'"),
        (ISD[:-5], "line 4: the report is cut off"),
        (ISD.replace("-00035", "-0O035"), "'-0O03' is not a whole number"),
        (ISD_LITE[:-2], "line 2: the line is cut off"),
        (ISD_LITE.replace("   215", ""), "line 2: the line has 11 numbers"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_damaged_file_is_refused_with_the_cause(hymet, content, expected):
    assert expected in refusal(hymet, content, "--tz", "UTC", name=LITE_NAME)


@pytest.mark.parametrize("layout", SAMPLES)
def test_a_named_layout_refuses_other_files(hymet, layout):
    assert f"the layout {layout}" in refusal(hymet, daily("v", 1), "--layout", layout)
    assert "is empty" in refusal(hymet, "", "--layout", layout)


def test_an_unknown_layout_is_wrong_usage(hymet):
    assert "'isd-lite'" in refusal(hymet, ISD_LITE, "--layout", "isdlite", status=2)


def test_a_layout_and_a_csv_keep_their_options_apart(hymet):
    csv = "station,time,TEM\nA,2024-07-01 08:00,215\n"
    load(hymet, csv, "--tz", "UTC", "--input-tz", "+08:00", "--scale", "TEM=0.1")
    load(hymet, ISD_LITE, name=LITE_NAME)
    load(hymet, csv.replace("A,", "B,"))
    assert lines(hymet, "--elements", "TEM") == [
        "726430-14920,2024-07-01T00:00:00Z,-0.1",
        "726430-14920,2024-07-01T01:00:00Z,21.5",
        "A,2024-07-01T00:00:00Z,21.5",
        "B,2024-07-01T00:00:00Z,21.5",
    ]


def test_options_given_for_a_layout_beat_it_and_are_remembered(hymet):
    options = ["--input-tz", "+01:00", "--rename", "TEM=t", "--scale", "t=10"]
    load(hymet, ISD_LITE, *options, name=LITE_NAME)
    load(hymet, ISD_LITE, name="726431-14920-2024")
    assert lines(hymet, "--elements", "t", "--at", "2024-07-01T00:00Z") == [
        f"{station}-14920,2024-07-01T00:00:00Z,215" for station in (726430, 726431)
    ]
    load(hymet, hymet("query", "d"))
    assert column(hymet, "t") == ["-1", "215"] * 2
