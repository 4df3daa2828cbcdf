"""Options that describe files, what a dataset remembers, marks, replays and dry runs."""

import json
import shlex
import textwrap

import pytest
from loading import cells, daily, lines, load, refusal


def test_the_second_load_needs_no_options(hymet):
    options = shlex.split(
        "--skip 1 --columns id,y,m,d,lev,t,junk --station-column id --time-column y,m,d"
        " --key lev --rename t=TEM --drop junk --scale TEM=0.1 --missing=-1"
    )
    load(hymet, "3 rows\n007 2024 1 2 850 215 x\n007 2024 1 2 500 -1 x\n", *options)
    report = load(hymet, "1 row\n008 2024 1 3 850 220 x\n")
    assert report["decisions"][0].startswith("Remembered from earlier loads:")
    assert hymet("query", "d").split() == [
        "station,time,lev,TEM",
        "007,2024-01-02,500,",
        "007,2024-01-02,850,21.5",
        "008,2024-01-03,850,22",
    ]


def test_an_empty_value_cancels_a_remembered_option(hymet):
    load(hymet, daily("a,b", "1,2"), "--drop", "b")
    load(hymet, daily("a,b", "1,3"), "--drop", "")
    load(hymet, daily("a,b", "1,4"))
    assert cells(hymet) == ["1,4"]


def test_a_missing_code_holds_for_a_file_in_another_layout(hymet):
    load(hymet, "id,date,v\nA,2024-01-01,1\n", "--station-column", "id", "--missing=-99")
    load(hymet, daily("v", -99))
    assert cells(hymet) == [""]


def test_station_and_time_come_from_options_or_the_name(hymet):
    load(hymet, "a,b\n1,2\n", "--station", "A", "--time", "2024-01-01T08:00", "--tz", "UTC")
    pattern = "{station}_{time:%Y%m%d%H}*"
    load(hymet, "a,b\n3,4\n", "--name-pattern", pattern, name="in/B_2024010209.csv")
    load(hymet, "a,b\n5,6\n", name="C_2024010310.txt")
    assert lines(hymet) == [
        "A,2024-01-01T08:00:00Z,1,2",
        "B,2024-01-02T09:00:00Z,3,4",
        "C,2024-01-03T10:00:00Z,5,6",
    ]


@pytest.mark.parametrize(
    ("options", "status", "expected"),
    [
        ("--time-column tiem", 1, "'time'"),
        ("--key level", 1, "no column is called 'level'"),
        ("--rename TME=T", 2, "'TEM'"),
        ("--drop TME", 2, "'TEM'"),
        ("--scale TEM=0", 2, "not a factor"),
        ("--state TEM:1=trcae", 2, "'trace'"),
        ("--station A --station-column station", 2, "both given"),
        ("--time-format %d/%m", 2, "not a time format"),
        ("--correction yes", 2, "CCA"),
        ("--encoding nonsense", 2, "unknown encoding"),
        ("--name-pattern {station}.txt", 1, "does not match"),
    ],
)
def test_an_option_that_does_not_fit_is_an_error(hymet, options, status, expected):
    assert expected in refusal(hymet, daily("TEM", 1), *options.split(), status=status)


@pytest.mark.parametrize(
    ("content", "options", "name"),
    [
        (daily("v", 2), ["--correction", "CCB"], "in.csv"),
        (daily("v,REP_CORR_ID", "2,CCB"), [], "in.csv"),
        (daily("v", 2), [], "Z_SURF_I_57687_20240101000000_O_AWS_FTM-CCB.txt"),
    ],
)
def test_a_mark_comes_from_an_option_a_column_or_the_name(hymet, content, options, name):
    load(hymet, content, *options, name=name)
    assert load(hymet, daily("v", 1), "--correction", "CCA")["outranked"] == 1
    assert cells(hymet) == ["2"]
    assert load(hymet, daily("v", 3), "--correction", "CCC")["corrected"] == 1


def test_a_replay_is_skipped_until_it_is_asked_for(hymet):
    load(hymet, daily("v", 1), "--tz", "UTC")
    load(hymet, daily("v", 2), "--missing=-1", name="fix.csv")
    assert load(hymet, daily("v", 1), "--tz", "UTC")["skipped_files"] == ["in.csv"]
    assert load(hymet, daily("v", 1), name="copy/in.csv")["skipped"] == 1
    assert cells(hymet) == ["2"]
    load(hymet, daily("v", 1), "--again")
    assert cells(hymet) == ["1"]
    load(hymet, daily("v", 1), "--scale", "v=10")
    assert cells(hymet) == ["10"]


def test_a_dry_run_shows_the_first_rows_as_they_would_be_stored(hymet):
    rows = [f"A;2024-07-01 08:00;{level};215;999990;多云\n" for level in range(100_000)]
    hymet.write("air.csv", ("站号;时间;P;T;PRE_1h;天气\n" + "".join(rows)).encode("gbk"))
    words = shlex.split("load air air.csv --encoding gbk --key P --scale T=0.1 --tz +08:00")
    shown, report = hymet.run(*words, "--dry-run").stderr, hymet.report(*words, "--dry-run")
    hymet(*words)
    stored = json.loads(hymet("query", "air", "--limit", "5", "--format", "json"))
    assert report["first_rows"] == {"columns": stored["columns"], "rows": stored["rows"]}
    assert textwrap.indent(hymet("query", "air", "--limit", "5"), "  ") in shown
    assert hymet.report("load", "air", "air.csv", "--again", "--dry-run")["encoding"] == "gbk"


def test_a_dry_run_changes_nothing_and_gives_a_command_that_works(hymet):
    content = "Site No;Date;v\nA;13/01/2024;1,5\n"
    report = load(hymet, content, "--dry-run", name="my file.csv")
    assert report["command"] == (
        "hymet load d 'my file.csv' --station-column 'Site No' --time-column Date --date-order dmy"
    )
    assert hymet.rows("dataset", "ls") == []
    hymet(*shlex.split(report["command"])[1:])
    assert lines(hymet) == ["A,2024-01-13,1.5"]
