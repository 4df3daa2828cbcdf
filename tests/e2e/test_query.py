"""Choosing rows, the forms of an answer, and what a wrong request is told."""

import json

import pytest

SURFACE = """\
station,time,TEM,Q_TEM,RHU,PRE_1h,sky,wind speed
B,2024-07-01T01:00Z,36.50,0,30,0,clear,1.25
B,2024-07-01T02:00Z,35,1,45,0,"=1+1, hazy",-0.004
A,2024-07-01T01:00Z,-0.5,0,90,12.5,rain,12345.678901
A,2024-07-01T02:00Z,,8,95,50,it's wet,
C,2024-07-01T02:00Z,20,3,60,0.1,,3
"""
STATIONS = """\
station,name,lat,lon,region,basin,aliases
A,Hill,28.2,112.9,430100,Xiang,0-20000-0-A
B,Lake,29.4,113.1,430600,Dongting,
C,Town,27.8,112.9,430100,Xiang,
"""


@pytest.fixture
def surface(hymet):
    hymet("load", "obs", hymet.write("obs.csv", SURFACE))
    return hymet


@pytest.fixture
def placed(surface):
    surface("stations", "load", surface.write("stations.csv", STATIONS))
    return surface


def lines(hymet, *options):
    return hymet("query", "obs", *options).splitlines()[1:]


def keys(hymet, *options):
    """Each row's station and hour, as in "A1 B2"."""
    rows = hymet.rows("query", "obs", *options)
    return " ".join(row["station"] + row["time"][12] for row in rows)


def test_csv_is_in_order_without_trailing_zeros_or_live_formulas(surface):
    assert surface("query", "obs", "--elements", "wind speed,tem,sky").splitlines() == [
        "station,time,wind speed,TEM,sky",
        "A,2024-07-01T01:00:00Z,12345.678901,-0.5,rain",
        "A,2024-07-01T02:00:00Z,,,it's wet",
        "B,2024-07-01T01:00:00Z,1.25,36.5,clear",
        'B,2024-07-01T02:00:00Z,-0.004,35,"\'=1+1, hazy"',
        "C,2024-07-01T02:00:00Z,3,20,",
    ]


def test_json_has_numbers_nulls_units_and_the_revision(surface):
    surface("query", "obs", "--station", "C,A", "--elements", "TEM,sky", "-o", "out.json")
    assert json.loads((surface.folder / "out.json").read_text()) == {
        "columns": ["station", "time", "TEM", "sky"],
        "units": [None, None, "°C", None],
        "rows": [
            ["A", "2024-07-01T01:00:00Z", -0.5, "rain"],
            ["A", "2024-07-01T02:00:00Z", None, "it's wet"],
            ["C", "2024-07-01T02:00:00Z", 20, None],
        ],
        "revision": 1,
    }
    assert (
        json.loads(surface("query", "obs", "--at", "2020-01-01", "--format", "json"))["rows"] == []
    )


@pytest.mark.parametrize(
    ("condition", "chosen"),
    [
        ("TEM>=35 and RHU<40", "B1"),
        ("TEM>35 OR RHU>=95 and PRE_1h=50", "A2 B1"),
        ("(TEM>35 or RHU>=95) and PRE_1h=50.00", "A2"),
        ("TEM!=20", "A1 B1 B2"),
        ("not TEM>0", "A1 A2"),
        ("TEM is missing", "A2"),
        ("TEM>-0.51 and TEM<-0.49", "A1"),
        ("TEM<1e30 and TEM>-1e30", "A1 B1 B2 C2"),
        ("TEM between 20 and 35", "B2 C2"),
        ("TEM not in (20, 35)", "A1 B1"),
        ("TEM>RHU", "B1"),
        ('"wind speed"<0', "B2"),
        ("sky='it''s wet' or sky<'d' and sky>='a'", "A2 B1"),
        ("station in ('A','C') and time>2024-07-01T01:00", "A2 C2"),
        ("time=2024-07-01 and Q_TEM=3", "C2"),
    ],
)
def test_conditions(surface, condition, chosen):
    assert keys(surface, "--where", condition) == chosen


def test_order_puts_blanks_last_and_keeps_ties_in_place(surface):
    assert keys(surface, "--order", "TEM:desc") == "B1 B2 C2 A1 A2"
    assert keys(surface, "--order", "TEM", "--elements", "RHU") == "A1 C2 B2 B1 A2"
    assert keys(surface, "--order", "time:desc,sky", "--limit", "3") == "B2 A2 C2"
    assert keys(surface, "--order", "PRE_1h", "--limit", "1") == "B1"
    assert keys(surface, "--limit", "3") == "A1 A2 B1"
    assert keys(surface, "--order", "TEM", "--limit", "0") == ""


def test_every_function_and_its_column(surface):
    functions = "first(sky),last(sky),time_of_min(TEM),count(PRE_1h>=50),avg(RHU) as damp,count(*)"
    assert surface("query", "obs", "--agg", functions, "--station", "A").splitlines() == [
        "station,first_sky,last_sky,count_sky,time_of_min_TEM,count_TEM,"
        "count_PRE_1h_ge_50,count_PRE_1h,damp,count_RHU,count",
        "A,rain,it's wet,2,2024-07-01T01:00:00Z,1,1,2,92.5,2,2",
    ]


def test_having_filters_results(surface):
    wettest = ["--agg", "sum(PRE_1h)", "--order", "sum(PRE_1h):desc"]
    assert lines(surface, *wettest, "--having", "sum_PRE_1h>0") == ["A,62.5,2", "C,0.1,1"]
    assert keys(surface, "--latest", "--where", "TEM>36") == "B1"
    assert keys(surface, "--latest", "--having", "TEM>30") == "B2"


def test_quality_blanks_the_values_that_it_does_not_trust(surface):
    trusted = ["--quality", "0,3,4"]
    assert lines(surface, *trusted, "--agg", "min(TEM),count(RHU)", "--station", "B") == [
        "B,36.5,1,2"
    ]
    assert keys(surface, *trusted, "--where", "TEM>30") == "B1"
    assert keys(surface, *trusted, "--latest", "--elements", "TEM") == "A1 B1 C2"


def test_as_of_hides_later_values_and_columns(surface):
    before = surface("query", "obs")
    later = "station,time,TEM,PRE_1h,VIS\nA,2024-07-01T01:00Z,7,999990,100\n"
    surface("load", "obs", surface.write("later.csv", later))
    assert surface("query", "obs", "--as-of", "1") == before != surface("query", "obs")


def test_stations_are_chosen_by_alias_and_place(placed):
    assert keys(placed, "--station", "0-20000-0-A,A") == "A1 A2"
    assert keys(placed, "--bbox", "112,28,114,30", "--basin", "Xiang") == "A1 A2"
    assert lines(placed, "--region", "430600", "--latest", "--elements", "name,lat,TEM") == [
        "B,2024-07-01T02:00:00Z,Lake,29.4,35"
    ]
    assert lines(placed, "--agg", "max(RHU)", "--elements", "name", "--limit", "1") == [
        "A,Hill,95,2"
    ]
    assert keys(placed, "--where", "lat<28") == "C2"


def test_a_row_belongs_to_where_its_station_was_then(placed):
    moved = placed.write("moved.csv", "station,lat,lon,region\nA,29.5,113,430600\n")
    placed("stations", "load", moved, "--valid-from", "2024-07-01T01:30Z")
    assert keys(placed, "--region", "430600") == "A2 B1 B2"
    assert keys(placed, "--bbox", "112,28,114,29", "--latest") == "A1"
    assert [line[-4:] for line in lines(placed, "--station", "A", "--elements", "lat")] == [
        "28.2",
        "29.5",
    ]
    assert placed("query", "obs", "--agg", "sum(PRE_1h)", "--by", "region") == (
        "region,sum_PRE_1h,count_PRE_1h\n430100,12.6,2\n430600,50,3\n"
    )
    assert lines(placed, "--agg", "max(TEM)", "--by", "basin", "--latest") == [
        "Dongting,35,1",
        "Xiang,20,2",
    ]


def test_a_box_follows_a_ship(hymet):
    rows = "".join(f"S,2024-07-01T0{i}:00Z,{10 + i},{120 + i},25\n" for i in range(8))
    hymet("load", "obs", hymet.write("ship.csv", "station,time,lat,lon,TEM\n" + rows))
    assert keys(hymet, "--bbox", "121.5,0,130,13") == "S2 S3"


def test_extra_keys_keep_their_own_aggregates(hymet):
    levels = range(1000, 400, -2)
    rows = "".join(f"A,2024-07-01T0{h}:00Z,{p},{h + p}\n" for h in (1, 2, 3) for p in levels)
    hymet("load", "obs", hymet.write("up.csv", "station,time,p,T\n" + rows), "--key", "p")
    assert lines(hymet, "--agg", "mean(T)") == [f"A,{p},{p + 2},3" for p in sorted(levels)]
    assert lines(hymet, "--latest") == lines(hymet, "--at", "2024-07-01T03:00")
    assert lines(hymet, "--agg", "min(T)", "--rolling", "2h")[-1] == (
        "A,2024-07-01T03:00:00Z,1000,1002,2"
    )


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--station", "AA"], 1, "unknown station 'AA'"),
        (["--elements", "TEMP"], 1, "Did you mean 'TEM'"),
        (["--where", "RUH>3"], 1, "'RHU'"),
        (["--where", "sky=rain"], 1, "single quotes"),
        (["--where", "TEM>'warm'"], 2, "holds numbers"),
        (["--where", "TEM>"], 2, "expected a value, but found the end"),
        (["--where", "(TEM>1"], 2, "expected ')'"),
        (["--where", "TEM>1 RHU>1"], 2, "unexpected 'RHU'"),
        (["--where", "sky='open"], 2, "never closed"),
        (["--where", "(" * 5000 + "TEM>1" + ")" * 5000], 1, "nesting"),
        (["--where", "not " * 5000 + "TEM>1"], 1, "nesting"),
        (["--agg", "summ(TEM)"], 2, "Did you mean 'sum'"),
        (["--agg", "mean(sky)"], 2, "holds texts"),
        (["--agg", "max(TEM),max(TEM)"], 2, "two columns"),
        (["--agg", "max(TEM)", "--having", "max_TEN>1"], 1, "Did you mean 'max_TEM'"),
        (["--agg", "max(TEM)", "--by", "regoin"], 2, "'region'"),
        (["--agg", "max(TEM)", "--every", "1M"], 2, "minutes or months"),
        (["--agg", "max(TEM)", "--every", "0d"], 2, "not a window"),
        (["--agg", "max(TEM)", "--every", "1d", "--day-ends", "25:00"], 2, "time of day"),
        (["--agg", "max(TEM)", "--min-coverage", "90"], 2, "0 to 1"),
        (["--agg", "max(TEM)", "--min-coverage", "0.9"], 2, "--every"),
        (["--every", "1d"], 2, "needs --agg"),
        (["--from", "2024-07-02", "--to", "2024-07-01"], 2, "is after"),
        (["--from", "yesterday"], 2, "not a time"),
        (["--at", "2024-07-01", "--last", "1h"], 2, "together"),
        (["--quality", "0", "--elements", "RHU"], 1, "Q_"),
        (["--bbox", "0,0,10,10"], 1, "positions"),
        (["--order", "TEM:down"], 1, "unknown element"),
    ],
)
def test_a_wrong_request_names_its_cause_and_prints_no_rows(surface, options, status, words):
    done = surface.run("query", "obs", *options, status=status)
    assert words in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("option", "value", "status", "words"),
    [
        ("--where", "station='a'", 1, "Did you mean 'A'?"),
        ("--where", "station in ('B','AA')", 1, "Did you mean 'A'?"),
        ("--where", "station!='b'", 1, "Did you mean 'B'?"),
        ("--where", "PRE_1h_state='trase'", 1, "Did you mean 'trace'?"),
        ("--agg", "count(PRE_1h_state='Trace')", 1, "Did you mean 'trace'?"),
        ("--quality", "034", 2, "Did you mean 0,3,4?"),
        ("--as-of", "2024-07-01T02:00Z", 2, "time of writing, and obs was first written at 20"),
    ],
)
def test_a_slip_is_no_empty_answer(surface, option, value, status, words):
    assert words in surface.error("query", "obs", option, value, status=status)


def test_aliases_and_notes_are_no_slips(placed):
    assert keys(placed, "--where", "station in ('0-20000-0-A','C')") == "A1 A2 C2"
    assert keys(placed, "--where", "station>'AA'") == "B1 B2 C2"
    placed("load", "obs", placed.write("odd.csv", "station,time,RHU\nC,2024-07-01T02:00Z,cold\n"))
    assert keys(placed, "--where", "RHU_state='cold'") == "C2"
    assert keys(placed, "--where", "RHU_state in ('T','frozen','calm')") == ""
    assert keys(placed, "--as-of", "0") == ""


@pytest.mark.parametrize("name", ["h.xls", "h.PNG", "h.parquet"])
def test_csv_is_not_written_under_another_format_s_name(surface, name):
    assert "does not write" in surface.error("query", "obs", "-o", name, status=2)
    assert not (surface.folder / name).exists()
    surface("query", "obs", "-o", name, "--format", "csv")
    assert (surface.folder / name).read_text() == surface("query", "obs")
