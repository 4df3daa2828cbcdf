"""Listing, describing, changing, renaming and dropping datasets."""

import pytest


@pytest.fixture
def loaded(hymet):
    rows = "station,time,TEM,rain\nA,2024-07-01 08:00,210,1\nA,2024-07-01 09:00,220,2\n"
    hymet("load", "obs", hymet.write("a.csv", rows), "--tz", "+08:00", "--scale", "TEM=0.1")
    return hymet


def test_a_dataset_is_listed_and_described(loaded, server):
    assert loaded("dataset", "ls").splitlines() == [
        "name,code,zone,step,stations,rows,elements,first,last,revision",
        "obs,,UTC+08:00,,1,2,2,2024-07-01T08:00:00+08:00,2024-07-01T09:00:00+08:00,1",
    ]
    assert "--scale TEM=0.1" in loaded("dataset", "show", "obs")
    shown = loaded.report("dataset", "show", "obs")
    assert [element["name"] for element in shown["elements"]] == ["TEM", "rain"]
    assert server.get("/v1/datasets/obs").json == shown
    assert server.get("/v1/datasets", format="csv").text == loaded("dataset", "ls")
    assert "Did you mean 'obs'" in loaded.error("dataset", "show", "ob")


def test_units_kinds_and_the_code_are_set(loaded):
    loaded("dataset", "set", "obs", "--unit", "rain=mm", "--kind", "rain=total:1h", "--code", "A.1")
    rain = loaded.report("dataset", "show", "A.1")["elements"][1]
    assert (rain["unit"], rain["kind"], rain["period"]) == ("mm", "total", "1h")
    totals = loaded.rows("query", "obs", "--agg", "sum(rain)", "--from", "2024-07-01 08:00")
    assert totals[0]["sum_rain"] == "2"
    assert "rain" in loaded.error("dataset", "set", "obs", "--unit", "rian=mm")
    assert loaded.report("dataset", "set", "obs", "--unit", "rain=mm")["revision"] == 2


def test_a_new_zone_does_not_shift_the_files_that_go_on_arriving(loaded):
    loaded("dataset", "set", "obs", "--tz", "UTC")
    loaded("load", "obs", loaded.write("b.csv", "station,time,TEM\nA,2024-07-01 10:00,230\n"))
    assert loaded("query", "obs").splitlines()[-1] == "A,2024-07-01T02:00:00Z,23,"


def test_a_remembered_option_is_forgotten(loaded):
    loaded("dataset", "set", "obs", "--forget", "scale")
    loaded("load", "obs", loaded.write("b.csv", "station,time,TEM\nA,2024-07-01 10:00,23\n"))
    assert [row["TEM"] for row in loaded.rows("query", "obs")] == ["21", "22", "23"]
    loaded.error("dataset", "set", "obs", "--forget", "scale", status=2)


def test_a_renamed_dataset_keeps_its_rows_and_history(loaded):
    before = loaded("history", "obs")
    loaded("dataset", "rename", "obs", "地面")
    assert loaded("history", "地面") == before
    assert "unknown dataset" in loaded.error("query", "obs")
    loaded("load", "obs", "a.csv", "--tz", "UTC", "--scale", "TEM=1")
    assert "already" in loaded.error("dataset", "rename", "obs", "地面")
    loaded.error("dataset", "rename", "obs", "../up", status=2)


def test_drop_only_lists_until_it_is_given_yes(loaded):
    assert loaded.report("dataset", "drop", "obs") == {
        "dataset": "obs",
        "rows": 2,
        "dropped": False,
    }
    assert len(loaded.rows("query", "obs")) == 2
    loaded("dataset", "drop", "obs", "--yes")
    assert loaded.rows("dataset", "ls") == []
    report = loaded.report("load", "obs", "a.csv", "--tz", "UTC", "--scale", "TEM=1")
    assert (report["revision"], report["new"]) == (1, 4)


def test_changes_over_http_need_a_write_token(loaded, server):
    for method, path, parameters in [
        ("PATCH", "/v1/datasets/obs", {"step": "5min"}),
        ("POST", "/v1/datasets/obs/rename", {"name": "new"}),
        ("DELETE", "/v1/datasets/new", {}),
    ]:
        server.request(method, path, status=401, **parameters)
        server.write(method, path, **parameters)
    assert server.get("/v1/datasets/new").json["step"] == "5min"
    assert server.write("DELETE", "/v1/datasets/new", yes="true").json["dropped"]
    server.get("/v1/datasets/new", status=404)
