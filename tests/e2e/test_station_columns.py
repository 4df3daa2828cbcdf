"""Stations as loads fill them in, and as queries use them."""

import itertools
import random

import pytest

MOVED = (
    "station,name,lat,lon,region,basin,aliases,valid_from\n"
    "A,Town,28.1,112.9,430104,Xiang,0-20000-0-A,\n"
    "A,Airport,28.6,113.4,430121,,,2024-07-02\n"
    "B,Lake,29.4,113.1,430602,Dongting,,\n"
)


def load(hymet, text, *options, dataset="obs"):
    hymet("load", dataset, hymet.write("rows.csv", text), "--again", *options)


def load_list(hymet, text):
    return hymet.report("stations", "load", hymet.write("list.csv", text))


def positions(*rows):
    """CSV for station A from pairs of a year and a latitude."""
    lines = (f"A,{year}-01-01T00:00:00Z,{lat},112,1\n" for year, lat in rows)
    return "station,time,Lat,Lon,TEM\n" + "".join(lines)


def periods(hymet):
    return [
        (row["valid_from"][:4], row["lat"]) for row in hymet.rows("stations", "ls", "--periods")
    ]


def values(hymet, *options):
    return [row["TEM"] for row in hymet.rows("query", "obs", *options)]


def test_station_columns_fill_in_the_station_and_stay_elements(hymet):
    header = "station,time,Station_Name,Lat,Lon,Alti,Admin_Code_CHN,Station_levl,TEM\n"
    row = "01001,2024-07-01T00:00:00Z,长沙,28.1,112.9,68,430104,12,27.4\n"
    load(hymet, header + row + "ship,2024-07-01T00:00:00Z,,0,0,999999,,,20\n")
    assert hymet("stations", "ls").splitlines()[1:] == [
        "01001,长沙,28.1,112.9,68,430104,,12,,2024-07-01T00:00:00Z"
    ]
    assert hymet("query", "obs", "--region", "43").splitlines()[1].startswith(row.strip())


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_a_move_and_a_return_are_found_in_any_order(hymet, order):
    loads = [[(2001, 28), (2002, 28)], [(2003, 29), (2004, 29)], [(2006, 28), (2007, 28)]]
    for index in order:
        load(hymet, positions(*loads[index]))
    assert periods(hymet) == [("2001", "28"), ("2003", "29"), ("2006", "28")]


@pytest.mark.parametrize("seed", range(8))
def test_periods_follow_the_rows_however_they_are_dealt_into_loads(hymet, seed):
    dice = random.Random(seed)
    years = range(1981, 2021)
    moves = dice.sample(years[1:], 3)
    rows = [(year, 28 + sum(year >= move for move in moves) % 2) for year in years]
    expected = [(str(year), str(lat)) for year, lat in rows if year in (years[0], *moves)]
    cuts = [0, *sorted(dice.sample(range(1, len(rows)), 4)), len(rows)]
    pieces = [rows[start:end] for start, end in itertools.pairwise(cuts)]
    for piece in dice.sample(pieces, len(pieces)):
        load(hymet, positions(*dice.sample(piece, len(piece))))
    assert periods(hymet) == expected


def test_old_rows_do_not_displace_a_listed_position_that_newer_rows_confirm(hymet):
    load_list(hymet, "station,lat,lon\nA,29,112\n")
    load(hymet, positions((2020, 29)), dataset="live")
    load(hymet, positions((2001, 28)))
    assert periods(hymet)[1:] == [("2001", "28"), ("2020", "29")]


def test_a_corrected_position_leaves_no_period_behind(hymet):
    load(hymet, positions((2001, 28), (2002, 82), (2003, 28), (2004, 28)))
    assert len(periods(hymet)) == 3
    load(hymet, positions((2001, 28), (2002, 28), (2003, 28), (2004, 28)))
    assert periods(hymet) == [("2001", "28")]


def test_a_repeated_or_rounded_position_writes_nothing(hymet):
    load(hymet, positions((2001, 28.1167)))
    load(hymet, positions((2002, 28.1167), (2003, "28.11670")))
    load(hymet, positions((2004, 28.12)), dataset="coarse")
    assert "no revision 2" in hymet.error("stations", "ls", "--as-of", "2", status=2)


def test_a_ship_has_no_periods_and_its_rows_have_positions(hymet):
    load(hymet, positions(*((1000 + i, i / 20) for i in range(1, 1000))))
    assert periods(hymet) == [("", "")]
    assert len(values(hymet, "--bbox", "111,10,113,11")) == 21


def test_a_wavering_position_keeps_its_real_move(hymet):
    load(hymet, positions(*((1900 + i, f"{28 + i // 60}.100{i % 7 + 1}") for i in range(100))))
    assert periods(hymet) == [("1900", "28.1001"), ("1960", "29.1005")]


def test_a_height_alone_is_not_the_stations(hymet):
    load(hymet, "station,time,height\nA,2024-07-01,2.5\n")
    assert periods(hymet) == []


def test_aliases_name_one_series(hymet):
    load_list(hymet, MOVED)
    load(hymet, "station,time,TEM\nA,2024-07-01,1\n0-20000-0-A,2024-07-02,2\n")
    assert (
        hymet("query", "obs", "--station", "0-20000-0-A")
        == "station,time,TEM\nA,2024-07-01,1\nA,2024-07-02,2\n"
    )


def test_a_later_alias_does_not_split_a_series(hymet):
    load(hymet, "station,time,TEM\n16434,2024-07-01,1\n")
    load_list(hymet, "station,aliases,basin\n0-20000-0-16434,16434,Po\n")
    load(hymet, "station,time,TEM\n0-20000-0-16434,2024-07-01,2\n")
    assert values(hymet, "--basin", "Po") == ["2"]
    assert values(hymet, "--station", "0-20000-0-16434") == ["2"]


@pytest.mark.parametrize(
    ("zone", "before", "after"),
    [
        ("Asia/Shanghai", "2024-07-01T23:00", "2024-07-02T00:00"),
        ("America/Lima", "2024-07-01T23:00", "2024-07-02T00:00"),
        ("America/Lima", "2024-07-01", "2024-07-02"),
    ],
)
def test_queries_use_where_the_station_was_at_the_rows_time(hymet, zone, before, after):
    load_list(hymet, MOVED)
    load(
        hymet,
        f"station,time,TEM\nA,{before},1\nA,{after},2\nB,{after},3\nC,{after},4\n",
        "--tz",
        zone,
    )
    assert values(hymet, "--bbox", "112,28,113,29") == ["1"]
    assert values(hymet, "--region", "430121") == ["2"]
    assert values(hymet, "--region", "430000") == ["1", "2", "3"]
    assert values(hymet, "--basin", "Xiang") == ["1", "2"]
    rows = hymet.rows("query", "obs", "--elements", "name,lat,TEM")
    assert [(row["name"], row["lat"]) for row in rows] == [
        ("Town", "28.1"),
        ("Airport", "28.6"),
        ("Lake", "29.4"),
        ("", ""),
    ]
    rows = hymet.rows("query", "obs", "--region", "43", "--by", "region", "--agg", "max(TEM)")
    assert {row["region"]: row["max_TEM"] for row in rows} == {
        "430104": "1",
        "430121": "2",
        "430602": "3",
    }


def test_a_query_as_of_a_revision_sees_the_stations_of_then(hymet):
    load(hymet, "station,time,basin,TEM\nA,2024-07-01,Xiang,1\n")
    load_list(hymet, "station,basin,valid_from\nA,Yuan,2024-07-01\nB,Xiang,\n")
    assert values(hymet, "--basin", "Xiang") == []
    assert values(hymet, "--basin", "Xiang", "--as-of", "1") == ["1"]


def test_a_refused_load_leaves_the_stations_alone(hymet):
    hymet.error("load", "obs", hymet.write("rows.csv", positions((2001, 28), (2001, 29))))
    assert periods(hymet) == []


def test_a_server_sees_another_process_write_at_once(hymet, server):
    for name in ("First", "Second"):
        load_list(hymet, f"station,name\nA,{name}\n")
        assert server.get("/v1/stations").json["rows"][0][:2] == ["A", name]
