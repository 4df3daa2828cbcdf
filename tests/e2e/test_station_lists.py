"""`stations load` and `stations ls`."""

import json
from decimal import Decimal

import pytest

HEADER = "station,name,lat,lon,height,region,basin,class,aliases,valid_from\n"
LIST = HEADER + (
    '00123,Hill,28.1,112.9,68,430104,Xiang,011,"0-20000-0-00123;H1",\n'
    "57687,长沙,28.2,113.1,44.9,430121,Xiang,12,,\n"
    "57745,Zhijiang,27.45,109.68,272.2,431228,Yuan,12,,\n"
    "91680,Nadi,-17.75,177.45,18,,,,,\n"
    "91762,Apia,-13.8,-171.78,2,,,,,\n"
)


def load(hymet, text, *options):
    return hymet.report("stations", "load", hymet.write("list.csv", text).name, *options)


def refusal(hymet, text, *options, status=1):
    name = hymet.write("list.csv", text).name
    return hymet.error("stations", "load", name, *options, status=status)


def listed(hymet, *options, columns="station"):
    rows = hymet.rows("stations", "ls", *options)
    return [" ".join(row[column] for column in columns.split()) for row in rows]


def test_a_list_comes_back_as_it_was_written(hymet):
    assert load(hymet, LIST)["new"] == 5
    assert hymet("stations", "ls") == LIST
    answer = json.loads(hymet("stations", "ls", "--station", "H1", "--format", "json"))
    assert answer["rows"] == [
        ["00123", "Hill", 28.1, 112.9, 68, "430104", "Xiang", "011", "0-20000-0-00123;H1", None]
    ]
    again = load(hymet, LIST)
    assert (again["unchanged"], again["revision"]) == (5, 1)


@pytest.mark.parametrize("form", ["csv", "json"])
def test_a_listing_loads_back_unchanged(hymet, form):
    load(hymet, LIST + '=1+1,"@a, ""b""",1,2,,,,,,\n')
    load(hymet, "station,lat,lon\n57687,28.11,112.79\n", "--valid-from", "2014-01-01")
    load(hymet, "station,name\n57687,黄花\nnew,New\n", "--valid-from", "2020-05-01T08:00+08:00")
    periods = hymet("stations", "ls", "--periods")
    assert "\n'=1+1," in periods
    for options in ([], ["--periods"]):
        hymet("stations", "ls", *options, "--format", form, "-o", "listing")
        assert hymet.report("stations", "load", "listing")["unchanged"] == 7
        assert hymet("stations", "ls", "--periods") == periods
    hymet("stations", "load", "listing", "--store", "other")
    assert hymet("stations", "ls", "--periods", "--store", "other") == periods


@pytest.mark.parametrize(
    "text",
    [
        "站号,站名,经度,纬度,测站海拔\n01001,甲,112.5,28.25,30.48\n",
        "STCD;STNM;LGTD;LTTD;高程\r\n01001;甲;112,5;28,25;30,48\r\n",
        "\ufeffStation_Id_C\tStation_Name\tLat\tLon\tAlti\n\n01001\t甲\t28.25\t112.5\t30.48\n",
        "ID,Site,Name,Latitude (°),Long,Elevation (ft)\n1,01001,甲,28°15′N,112 30 00 E,100\n",
        '"stcd","name","lat","lon","height"\n"01001","甲","28.25","112.5","30.48"\n',
        "Stations,of,the,whole,province\nstcd,name,lat,lon,height\n01001,甲,２８.２５,112.5,30.48\n",
        '[{"station": "01001", "name": "甲", "lat": 28.25, "lon": 112.5, "height": 30.48}]',
    ],
)
def test_usual_headers_and_spellings(hymet, text):
    load(hymet, text)
    assert hymet("stations", "ls") == HEADER + "01001,甲,28.25,112.5,30.48,,,,,\n"


@pytest.mark.parametrize(
    ("cells", "column", "expected"),
    [
        ("27.3|112.7|1,265|||", "height", "1265"),
        ("27,3|112,7|1,265|||", "height", "1.265"),
        ("27,3|112,7|1.265|||", "height", "1265"),
        ("27|112|1 265,9|||", "height", "1265.9"),
        ("27,125|\u221268,125||||", "lat lon", "27.125 -68.125"),
        ("|||430,104||", "region", "430104"),
        ("|||430104.0||", "region", "430104"),
        ("||||57687,57688|", "aliases", "57687;57688"),
        ("1|2||||2014年1月21日", "valid_from", "2014-01-21"),
        ("1|2||||21/01/2014", "valid_from", "2014-01-21"),
    ],
)
def test_values_as_spreadsheets_write_them(hymet, cells, column, expected):
    load(hymet, f"station|lat|lon|height|region|aliases|valid_from\nA|{cells}\n")
    assert listed(hymet, columns=column) == [expected]


def test_options_describe_other_lists(hymet):
    load(
        hymet,
        "编号,河名\n7,湘江\n".encode("gbk"),
        "--encoding",
        "gbk",
        "--station-column",
        "编号",
        "--rename",
        "河名=basin",
    )
    assert "--columns" in refusal(hymet, "7,Seven\n8,Eight\n")
    load(hymet, "7,Seven\n8,Eight\n", "--columns", "station,name")
    assert listed(hymet, columns="name basin") == ["Seven 湘江", "Eight "]


def test_blanks_and_codes_leave_what_is_known(hymet):
    load(hymet, LIST)
    report = load(
        hymet, "station,name,lat,lon,height,note\n57687,,0,0,999999,x\n57745,芷江,,,NA,y\n"
    )
    assert (report["changed"], report["unchanged"], report["ignored_columns"]) == (1, 1, ["note"])
    assert listed(hymet, "--class", "12", columns="name lat height") == [
        "长沙 28.2 44.9",
        "芷江 27.45 272.2",
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--bbox 112.9,28.1,113.1,28.2", "00123 57687"),
        ("--bbox 170,-20,-170,0", "91680 91762"),
        ("--bbox 180,-20,200,0", "91762"),
        ("--bbox -180,-90,180,0", "91680 91762"),
        ("--region 430000", "00123 57687 57745"),
        ("--region 4301", "00123 57687"),
        ("--region 430104,431200", "00123 57745"),
        ("--basin xiang --class 12", "57687"),
        ("--class 11", "00123"),
        ("--station 57745,H1,00123", "00123 57745"),
    ],
)
def test_filters(hymet, options, expected):
    load(hymet, LIST)
    assert listed(hymet, *options.split()) == expected.split()


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--basin Xian", 1, "Did you mean 'Xiang'?"),
        ("--region 430105", 1, "Did you mean '430104'?"),
        ("--station 57678", 1, "Did you mean '57687'?"),
        ("--bbox 28,112,29,114", 2, "latitude outside"),
        ("--bbox 112,29,114,28", 2, "south above"),
        ("--bbox 1,2,3", 2, "four numbers"),
        ("--as-of 7", 2, "no revision 7"),
    ],
)
def test_an_unknown_value_is_never_an_empty_answer(hymet, options, status, words):
    load(hymet, LIST)
    assert words in hymet.error("stations", "ls", *options.split(), status=status)


@pytest.mark.parametrize("step", [1, -1])
def test_dated_lists_give_the_same_periods_in_any_order(hymet, step):
    lists = [
        ("1", None),
        ("2", "2010-01-01"),
        ("3", "2015-01-01"),
        ("2", "2020-01-01"),
        ("4", "2999-01-01"),
    ]
    for lat, start in lists[::step]:
        load(hymet, f"station,lat,lon\nA,{lat},9\n", *(["--valid-from", start] if start else []))
    assert listed(hymet, "--periods", columns="lat valid_from") == [
        f"{lat} {start or ''}" for lat, start in lists
    ]
    assert listed(hymet, columns="lat") == ["2"]
    assert listed(hymet, "--at", "2014-12-31", columns="lat") == ["2"]
    assert listed(hymet, "--at", "2015-01-01T00:00", "--tz", "+08:00", columns="lat") == ["3"]
    assert listed(hymet, "--at", "2016-01-01", "--bbox", "8,2.5,10,3.5") == ["A"]
    assert listed(hymet, "--bbox", "8,2.5,10,3.5") == []


def test_an_undated_list_does_not_rewrite_a_move(hymet):
    load(hymet, "station,lat,lon,valid_from\nA,1,9,\nA,2,9,2010-01-01\n")
    assert load(hymet, "station,lat,lon\nA,2,9\n")["unchanged"] == 1
    assert load(hymet, "station,lat,lon\nA,1.5,9\n")["outdated"] == 1
    assert listed(hymet, "--periods", columns="lat") == ["1.5", "2"]


def test_dated_values_are_bounded(hymet):
    def years(lat):
        return "station,lat,lon,valid_from\n" + "".join(
            f"A,{lat(i)},9,{1000 + i}-01-01\n" for i in range(600)
        )

    assert "more than 500" in refusal(hymet, years(lambda i: i % 2))
    load(hymet, years(lambda _: 5))
    assert load(hymet, "station,lat,lon\nA,5,9\n", "--valid-from", "2020-01-01")["revision"] == 1


def test_every_version_is_kept(hymet):
    for name in ("First", "Second", "Third"):
        load(hymet, f"station,name\nA,{name}\n{name},\n")
    assert listed(hymet, "--as-of", "1", columns="station name") == ["A First", "First "]
    assert listed(hymet, "--as-of", "2", "--station", "A", columns="name") == ["Second"]
    assert listed(hymet, "--as-of", "2001-01-01") == []
    assert listed(hymet, "--as-of", "2999-01-01", "--station", "A", columns="name") == ["Third"]


def test_an_alias_joins_what_was_known_under_it(hymet):
    load(hymet, "station,name,height\n16434,Old,7\n")
    wigos = "wigos_station_identifier,traditional_station_identifier,name\n"
    assert load(hymet, wigos + "0-20000-0-16434,16434,New\n")["joined"] == 1
    load(hymet, "station,basin\n16434,Po\n")
    assert hymet("stations", "ls") == HEADER + "0-20000-0-16434,New,,,7,,Po,,16434,\n"
    assert listed(hymet, "--as-of", "1", columns="station name") == ["16434 Old"]
    assert "'0-20000-0-16434'" in refusal(hymet, wigos + "0-380-0-1,16434,Other\n")
    assert "line 2" in refusal(hymet, "station,alias\nA,B\nB,\n")


def test_rows_that_disagree_are_refused_with_both_lines(hymet):
    text = "station,name,height\nA,One,\nB,,\nA,Two,5\n"
    message = refusal(hymet, text)
    assert all(words in message for words in ("line 2", "line 4", "'One'", "'Two'"))
    assert listed(hymet) == []
    for choice, expected in (("first", "One 5"), ("last", "Two 5")):
        load(hymet, text, "--on-conflict", choice)
        assert listed(hymet, "--station", "A", columns="name height") == [expected]


@pytest.mark.parametrize(
    ("row", "value", "remedy"),
    [
        ("B,3427,11620,1,", "3427", "--degrees dm"),
        ("B,116.3,34.4,1,", "116.3", "swapped"),
        ("B,34.4,4OO,1,", "4OO", "-180 to 360"),
        ("B,34.4E,116,1,", "34.4E", "-90 to 90"),
        ("B,34°61′,116,1,", "34°61′", "-90 to 90"),
        ("B,34.4,116.3,44200,", "44200", "metres"),
        ('B,34,116,"1,265",', "1,265", "1265 or 1.265"),
        ("B,34.4,116.3,1,01/02/2020", "01/02/2020", "2016-01-01"),
        ("B,34.4,116.3,1,soon", "soon", "2016-01-01"),
        ("B,34.4,116.3,1,2020-01-01 08:00", "08:00", "--tz"),
        (",34.4,116.3,1,", "station", "Fill it in"),
        ("B" * 129 + ",34.4,116.3,1,", "BBB", "station_id_bytes"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(hymet, row, value, remedy):
    message = refusal(hymet, f"station,lat,lon,height,valid_from\nA,1,2,3,\n{row}\n")
    assert all(words in message for words in ("list.csv", "line 3", value, remedy))
    assert listed(hymet) == []


def test_degrees_and_minutes(hymet):
    load(
        hymet,
        "id,lat,lon\nA,3427,11620\nB,275338,1161549\nC,-6213,-5858\nD,30,10330.6\n",
        "--degrees",
        "dm",
    )
    assert listed(hymet, columns="lat lon") == [
        "34.45 116.333333",
        "27.893889 116.263611",
        "-62.216667 -58.966667",
        "0.5 103.51",
    ]
    assert "below 60" in refusal(hymet, "id,lat,lon\nA,3467,11620\n", "--degrees", "dm")


def test_minutes_after_a_point_are_noticed(hymet):
    text = "id,lat,lon\n" + "".join(f"S{i},{20 + i}.{2 * i:02},110.3\n" for i in range(30))
    assert "--degrees dm" in refusal(hymet, text)
    for degrees, expected in (("dm", "35.5 110.5"), ("decimal", "35.3 110.3")):
        load(hymet, text, "--degrees", degrees)
        assert listed(hymet, "--station", "S15", columns="lat lon") == [expected]
    assert load(hymet, hymet("stations", "ls"))["unchanged"] == 30


@pytest.mark.parametrize(
    ("name", "options", "columns"),
    [
        ("stations.csv", "", {"纬度": "lat", "测站海拔": "height"}),
        ("station_list.csv", "", {"latitude": "lat", "elevation": "height"}),
        ("st2400_2016_origin.csv", "--degrees dm --valid-from 2016-01-01", {"alt": "height"}),
        ("sta2411_alt.txt", "", {"field 3": "lat", "field 4": "height"}),
        ("China_SURF_Station.csv", "--columns station,name", {}),
    ],
)
def test_real_lists(hymet, corpus, name, options, columns):
    expected = json.loads((corpus / "expected.json").read_text())[f"stations/{name}"]
    hymet("stations", "load", corpus / "stations" / name, *options.split())
    rows = hymet.rows("stations", "ls")
    assert len(rows) == expected["stations"]
    for theirs, ours in columns.items():
        values = [Decimal(row[ours]) for row in rows if row[ours]]
        ships = 6 if theirs == "latitude" else 0  # listed at 0,0, and so stored with no position
        assert len(values) == expected["columns"][theirs]["count"] - ships
        assert float(sum(values)) == pytest.approx(expected["columns"][theirs]["sum"], abs=1e-5)


@pytest.mark.parametrize("stray", ["```", "合计"])
def test_a_stray_line_is_no_station(hymet, stray):
    message = refusal(hymet, f"station,name\nA,Hill\n{stray}\n")
    assert "line 3" in message
    assert f"'{stray}' stands alone" in message
    for text in ("station,name\nA,\n", '[{"id":"C","name":"c"},{"id":"D"}]'):
        load(hymet, text)
    assert listed(hymet) == ["A", "C", "D"]
