"""Rows that were loaded under two names, once a list says that they are one station."""

from datetime import date, timedelta

import pytest


def load(hymet, rows, *options, dataset="obs", header="station,time,TEM"):
    hymet("load", dataset, hymet.write("rows.csv", f"{header}\n{rows}\n"), "--again", *options)


def join(hymet, row="Y,X"):
    report = hymet.report("stations", "load", hymet.write("list.csv", f"station,aliases\n{row}\n"))
    return [tuple(joined.values()) for joined in report["joined_rows"]]


def lines(hymet, *options, dataset="obs"):
    return hymet("query", dataset, *options).splitlines()[1:]


def test_two_names_become_one_series(hymet):
    for dataset in ("obs", "other"):
        load(hymet, "X,2024-07-01,1", dataset=dataset)
        load(hymet, "Y,2024-07-01,1\nY,2024-07-02,2", dataset=dataset)
    assert join(hymet) == [("obs", 3, "X", "Y"), ("other", 3, "X", "Y")]
    assert join(hymet) == []
    assert [row["action"] for row in hymet.rows("dataset", "log", "obs")].count("join") == 1
    for name in "XY":
        for choice in (["--station", name], ["--where", f"station='{name}'"]):
            assert lines(hymet, *choice) == ["Y,2024-07-01,1", "Y,2024-07-02,2"]
            assert len(lines(hymet, *choice, "--as-of", 2)) == 3
        assert lines(hymet, "--where", f"station!='{name}'", "--as-of", 2) == []
    total = ["--agg", "sum(TEM)", "--by", "all", "--from", "2024-07-01", "--to", "2024-07-02"]
    assert lines(hymet, *total, "--min-coverage", 1) == ["3,2"]
    load(hymet, "X,2024-07-02,5", "--correction", "CCA")
    assert lines(hymet) == ["Y,2024-07-01,1", "Y,2024-07-02,5"]


@pytest.mark.parametrize("names", ["XY", "YX"])
@pytest.mark.parametrize(
    ("first", "second", "joined", "after_a_replay"),
    [
        ("000", "000", ["2"], ["9"]),
        ("CCB", "CCA", ["1"], ["1"]),
        ("000", "CCA", ["2"], ["2"]),
        ("withdrawn", "CCA", [], []),
        ("manual", "withdrawn", [], []),
        ("withdrawn", "manual", ["2"], ["2"]),
    ],
)
def test_rank_wins_and_then_revision(hymet, names, first, second, joined, after_a_replay):
    for name, mark, value in zip(names, (first, second), (1, 2), strict=True):
        load(hymet, f"{name},2024-07-01,{value}", "--correction", mark.replace("withdrawn", "000"))
        if mark == "withdrawn":
            hymet("withdraw", "obs", "--station", name)
    assert len(join(hymet)) == 1
    assert join(hymet) == []
    assert lines(hymet) == [f"Y,2024-07-01,{value}" for value in joined]
    load(hymet, "X,2024-07-01,9")
    assert lines(hymet) == [f"Y,2024-07-01,{value}" for value in after_a_replay]


def test_keys_texts_and_blank_rows_move_through_several_joins(hymet):
    rows = "X,2024-07-01,850,1,\nY,2024-07-01,850,,fog\nX,2024-07-01,low,3,sun\nW,2024-07-02,850,,"
    load(hymet, rows, "--key", "level", header="station,time,level,TEM,sky")
    expected = ["2024-07-01,850,1,fog", "2024-07-01,low,3,sun", "2024-07-02,850,,"]
    assert len(join(hymet, "Y,W;X")) == 2
    assert lines(hymet) == [f"Y,{row}" for row in expected]
    join(hymet, "Z,Y")
    assert lines(hymet, "--station", "Z") == lines(hymet) == [f"W,{row}" for row in expected]


def test_a_list_loaded_again_finishes_a_long_join(hymet):
    days = [date(1700, 1, 1) + timedelta(i) for i in range(100_000)]
    load(hymet, "\n".join(f"Y,{day},1" for day in days[::2]))
    load(hymet, "\n".join(f"X,{day},2" for day in days[1:]))
    join(hymet)
    hymet("undo", "obs", 3)
    assert lines(hymet, "--agg", "count(*)") == ["X,99999", "Y,50000"]
    assert join(hymet) == [("obs", 5, "X", "Y")]
    assert lines(hymet, "--agg", "sum(TEM)") == ["Y,199999,100000"]


def test_a_join_does_not_make_a_value_newer(hymet):
    for value, name in enumerate("YXW"):
        load(hymet, f"{name},2024-07-01,{value}")
    join(hymet, "Y,X")
    join(hymet, "Y,W")
    assert lines(hymet) == ["Y,2024-07-01,2"]


def test_a_joined_name_has_no_gaps_and_its_load_is_undone_only_after_the_join(hymet):
    for name, value in [("X", 1), ("Y", 2)]:
        rows = f"station,time,TEM\n{name},2024-07-01T0{value}:00Z,{value}\n"
        hymet("load", "obs", hymet.write(f"{name}.csv", rows), "--step", "1h")
    hymet("stations", "load", hymet.write("stations.csv", "station,aliases\nY,X\n"))
    assert [(row["station"], row["missed"]) for row in hymet.rows("gaps", "obs")] == [("Y", "0")]
    assert len(hymet.rows("query", "obs", "--agg", "max(TEM)", "--having", "station='X'")) == 1
    assert "unknown station" in hymet.error("query", "obs", "--having", "station='y'")
    assert "Undo 3 first" in hymet.error("undo", "obs", 1)
    hymet("undo", "obs", 3)
    hymet("undo", "obs", 1)
    assert [row["TEM"] for row in hymet.rows("query", "obs")] == ["2"]
