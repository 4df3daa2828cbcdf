"""Ranks, replays, conflicts, history, changes, withdrawals and undos."""

import itertools
import json
import time
from datetime import UTC, datetime

import pytest

AT = "2024-07-01T00:00:00Z"


def report_of(hymet, name, value, element="TEM"):
    return hymet.write(name, f"station,time,{element}\n57687,{AT},{value}\n")


def values(hymet, *options):
    return [list(row.values())[2:] for row in hymet.rows("query", "obs", *options)]


def history(hymet, *fields):
    lines = hymet.rows("history", "obs", "--station", "57687", "--at", AT)
    return [tuple(line[field] for field in fields) for line in lines]


def test_a_correction_stands_when_the_original_comes_again(hymet):
    original = report_of(hymet, "original.csv", "21.0")
    hymet("load", "obs", original)
    hymet("load", "obs", report_of(hymet, "fix.csv", "12.0"), "--correction", "CCA")
    assert hymet.report("load", "obs", original)["skipped"] == 1
    again = hymet.report("load", "obs", original, "--again")
    assert (again["outranked"], again["corrected"]) == (1, 0)
    assert "lost to 12 (CCA)" in again["outranked_examples"][0]
    assert values(hymet) == [["12"]]
    assert history(hymet, "value", "status", "mark") == [
        ("21", "replaced", ""),
        ("12", "current", "CCA"),
        ("21", "outranked", ""),
    ]


@pytest.mark.parametrize("order", list(itertools.permutations(range(4)))[::3])
def test_the_order_of_differently_marked_reports_does_not_matter(hymet, order):
    reports = [
        ("", "1,1,1,1"),
        ("CCA", "2,2,2,"),
        ("CCB", "3,2,,"),
        ("manual", "1,,,"),
    ]
    for mark, cells in (reports[place] for place in order):
        path = hymet.write(f"{mark}.csv", f"station,time,a,b,c,d\n57687,{AT},{cells}\n")
        hymet("load", "obs", path, *(["--correction", mark] if mark else []))
    assert values(hymet) == [["1", "2", "2", "1"]]


def test_an_equal_value_raises_the_rank_and_is_no_change(hymet):
    hymet("load", "obs", report_of(hymet, "a.csv", "5"))
    hymet("load", "obs", report_of(hymet, "b.csv", "5.0"), "--correction", "CCB")
    hymet("load", "obs", report_of(hymet, "c.csv", "6"), "--correction", "CCA")
    assert values(hymet) == [["5"]]
    assert hymet.rows("changes", "obs", "--since", 1) == []
    assert [line["revision"] for line in hymet.rows("changes", "obs", "--since", 0)] == ["1"]


def test_a_replaced_value_stays_replaced_through_folds_and_restarts(hymet, start_server):
    hymet("load", "obs", report_of(hymet, "a.csv", "9791", "PRS"))
    hymet("load", "obs", report_of(hymet, "b.csv", "979.1", "PRS"))
    for day in range(2, 8):
        server = start_server()
        rows = "".join(
            f"57687,2024-07-0{day}T{n // 12:02}:{n % 12 * 5:02}Z,980\n" for n in range(200)
        )
        server.write("POST", "/v1/datasets/obs/rows", "station,time,PRS\n" + rows)
        assert server.get("/v1/datasets/obs/rows", at=AT).json["rows"] == [["57687", AT, 979.1]]
        server.stop()
    assert history(hymet, "value") == [("9791",), ("979.1",)]


def conflicting(hymet):
    between = "".join(f"57687,2024-07-02T0{hour}:00Z,0\n" for hour in range(6))
    return hymet.write("two.csv", f"station,time,TEM\n57687,{AT},1.0\n{between}57687,{AT},3.0\n")


def test_two_values_in_one_load_are_refused_with_both_lines(hymet):
    message = hymet.error("load", "obs", conflicting(hymet))
    assert all(part in message for part in ("line 2", "line 9", "--on-conflict"))
    assert hymet.rows("dataset", "ls") == []


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("first", [["1"]]), ("last", [["3"]]), ("keep", [["1", "1"], ["2", "3"]])],
)
def test_a_conflict_is_settled_as_asked_and_loses_nothing(hymet, rule, expected):
    hymet("load", "obs", conflicting(hymet), "--on-conflict", rule)
    assert values(hymet, "--at", AT) == expected
    assert sorted(history(hymet, "value")) == [("1",), ("3",)]
    hymet("undo", "obs", 1)
    assert values(hymet) == []
    hymet("undo", "obs", 2)
    assert values(hymet, "--at", AT) == expected


def test_the_past_is_read_by_time_or_by_revision(hymet):
    before = datetime.now(UTC).isoformat()
    hymet("load", "obs", report_of(hymet, "a.csv", "25.3", "Z"))
    between = datetime.now(UTC).isoformat()
    time.sleep(0.002)
    hymet("load", "obs", report_of(hymet, "b.csv", "25.1", "Z"))
    assert values(hymet) == [["25.1"]]
    assert values(hymet, "--as-of", between) == values(hymet, "--as-of", 1) == [["25.3"]]
    assert "time of writing" in hymet.error("query", "obs", "--as-of", before, status=2)
    (change,) = hymet.rows("changes", "obs", "--since", between)
    assert (change["old_value"], change["value"]) == ("25.3", "25.1")
    assert "newest revision is 2" in hymet.error("query", "obs", "--as-of", 3, status=2)


def test_null_sets_missing_and_an_absent_element_is_left_alone(hymet, server):
    hymet("load", "obs", report_of(hymet, "a.csv", "3.2,80", "stage,flow"))
    record = json.dumps({"station": "57687", "time": AT, "flow": None})
    assert server.write("POST", "/v1/datasets/obs/rows", record).json["corrected"] == 1
    assert values(hymet) == [["3.2", ""]]
    assert history(hymet, "element", "state", "user")[-1] == (
        "flow",
        "missing",
        f"writer-{server.port}",
    )


@pytest.fixture
def spike(hymet):
    rows = f"station,time,TEM,RHU\n57687,{AT},88,50\n57687,2024-07-01T01:00Z,21,\n"
    hymet("load", "obs", hymet.write("yesterday.csv", rows))
    return hymet


def test_a_withdrawn_spike_stays_withdrawn_until_that_is_undone(spike):
    chosen = ["withdraw", "obs", "--where", "TEM>60", "--elements", "TEM"]
    assert spike.report(*chosen, "--dry-run")["withdrawn"] == 1
    assert values(spike)[0] == ["88", "50"]
    assert spike.report(*chosen)["revision"] == 2
    spike("load", "obs", "yesterday.csv")
    spike("load", "obs", "yesterday.csv", "--again", "--correction", "CCZ")
    assert values(spike) == [["", "50"], ["21", ""]]
    assert spike.rows("query", "obs", "--agg", "max(TEM)")[0]["max_TEM"] == "21"
    assert values(spike, "--as-of", 1)[0] == ["88", "50"]
    spike("undo", "obs", 2)
    assert values(spike)[0] == ["88", "50"]


def test_a_withdrawn_row_is_gone_but_what_it_never_had_may_still_come(spike):
    spike("withdraw", "obs", "--at", "2024-07-01T01:00Z")
    assert values(spike) == [["88", "50"]]
    assert spike.rows("dataset", "ls")[0]["last"] == AT
    spike("load", "obs", spike.write("late.csv", "station,time,TEM,RHU\n57687,2024-07-01T01Z,21,7"))
    assert values(spike) == [["88", "50"], ["", "7"]]


def test_a_row_that_was_loaded_blank_is_withdrawn_and_comes_back(spike):
    spike("load", "obs", spike.write("blank.csv", "station,time,TEM\nB,2024-07-01T02:00Z,\n"))
    spike("load", "obs", spike.write("full.csv", "station,time,TEM\nB,2024-07-01T02:00Z,4\n"))
    for words, left in [
        (["undo", "obs", 3], [["", ""]]),
        (["withdraw", "obs", "--station", "B"], []),
        (["undo", "obs", 5], [["", ""]]),
        (["undo", "obs", 2], []),
    ]:
        spike(*words)
        assert values(spike, "--station", "B") == left, words


def test_withdrawing_needs_a_choice(spike):
    assert "--station" in spike.error("withdraw", "obs", status=2)
    for option in ("--station", "--elements", "--where", "--at", "--region"):
        for nothing in ("", " ", ","):
            spike.run("withdraw", "obs", option, nothing, status=2)
    assert "57687" in spike.error("withdraw", "obs", "--station", "57678")
    assert spike.report("withdraw", "obs", "--where", "TEM>100") == {
        "dataset": "obs",
        "rows": 0,
        "withdrawn": 0,
        "revision": 1,
    }


def test_an_undo_leaves_later_writes_and_lets_outranked_ones_through(hymet):
    for name, cells, mark in [("a", "1,1", []), ("b", "2,2", ["--correction=CCB"])]:
        hymet("load", "obs", report_of(hymet, f"{name}.csv", cells, "x,y"), *mark)
    hymet("load", "obs", report_of(hymet, "c.csv", "3", "x"), "--correction=manual")
    hymet("load", "obs", report_of(hymet, "d.csv", "4", "y"), "--correction=CCA")
    assert hymet.report("undo", "obs", 2)["changed"] == 1
    assert values(hymet) == [["3", "4"]]
    assert "undone already, by revision 5" in hymet.error("undo", "obs", 2)
    assert [(line["action"], line["undoes"]) for line in hymet.rows("dataset", "log", "obs")][
        3:
    ] == [
        ("load", ""),
        ("undo", "2"),
    ]


def test_an_undo_that_may_take_a_later_loads_values_is_refused(hymet):
    hymet("load", "obs", report_of(hymet, "a.csv", "1", "x"))
    later = report_of(hymet, "b.csv", "1,2", "x,y")
    hymet("load", "obs", later)
    assert "revision 2 repeated 1 stored value" in hymet.error("undo", "obs", 1)
    hymet("undo", "obs", 1, "--anyway")
    hymet("load", "obs", later, "--again")
    assert values(hymet) == [["1", "2"]]


def test_a_rain_day_is_withdrawn_as_it_is_summed(hymet):
    rows = "".join(f"A,2024-07-0{1 + n // 24}T{n % 24:02}:00Z,1\n" for n in range(1, 73))
    hymet("load", "obs", hymet.write("rain.csv", "station,time,PRE_1h\n" + rows))
    hymet("withdraw", "obs", "--at", "2024-07-02", "--day-ends", "24:00")
    days = hymet.rows("query", "obs", "--agg", "sum(PRE_1h)", "--every", "1d")
    assert [day["sum_PRE_1h"] for day in days] == ["24", "", "24"]
    (gap,) = hymet.rows("gaps", "obs", "--at", "2024-07-02", "--day-ends", "24:00")
    assert (gap["missed"], gap["present"]) == ("24", "0")


def test_parameters_in_a_body_are_refused_rather_than_ignored(spike, server):
    for body in (json.dumps({"at": AT}), iter([b"elements=TEM"])):
        server.write("POST", "/v1/datasets/obs/withdraw", body, station="57687", status=400)
    assert len(values(spike)) == 2


def test_a_correction_without_its_quality_code_says_so(hymet):
    hymet("load", "obs", report_of(hymet, "a.csv", "88,2", "TEM,Q_TEM"))
    assert "load Q_TEM too" in hymet.run("load", "obs", report_of(hymet, "b.csv", "21")).stderr


def test_what_cannot_be_undone_is_refused(spike):
    spike("dataset", "set", "obs", "--step", "2h")
    assert "dataset set" in spike.error("undo", "obs", 2)
    assert "newest is 2" in spike.error("undo", "obs", 7)
    assert "not a revision" in spike.error("undo", "obs", "last", status=2)


def test_a_value_that_changed_back_has_not_changed(hymet):
    for name, cells in [("a", "1,1"), ("b", "2,2"), ("c", "1,3")]:
        hymet("load", "obs", report_of(hymet, f"{name}.csv", cells, "x,y"))
    (change,) = hymet.rows("changes", "obs", "--since", 1)
    assert [change[name] for name in ("element", "old_value", "value", "revision")] == list("y133")
    assert change["source"].endswith("c.csv")
    assert "--since" in hymet.error("changes", "obs", status=2)


def test_http_gives_what_the_command_line_does(spike, server):
    path = "/v1/datasets/obs"
    server.request("POST", f"{path}/withdraw", at=AT, status=401)
    assert server.write("POST", f"{path}/withdraw", at=AT).json["withdrawn"] == 2
    for route, words in [("history", []), ("changes", ["--since=1"])]:
        parameters = dict(word[2:].split("=") for word in words)
        assert server.get(f"{path}/{route}", format="csv", **parameters).text == spike(
            route, "obs", *words
        )
    assert server.get(f"{path}/changes", since=1).json["revision"] == 2
    assert server.get(f"{path}/log", format="csv").text == spike("dataset", "log", "obs")
    server.request("POST", f"{path}/undo", revision=2, status=401)
    server.write("POST", f"{path}/undo", status=400)
    assert server.write("POST", f"{path}/undo", revision=2).json["changed"] == 2
    assert values(spike)[0] == ["88", "50"]
