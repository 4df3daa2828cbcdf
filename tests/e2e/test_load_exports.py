"""An export loads back unchanged, into its own dataset or a new one."""

import json

import pytest
from loading import cells, daily, lines, load

pytestmark = pytest.mark.parametrize("form", ["csv", "json"])

TEXTS = ["=1+1", "'=A1", "-x", "@home", "\tx", " padded ", 'a "b", c', "a\r\nb", "#1", "雷雨", "NA"]
VALUES = [1.25, "T", 999998, None, "0.06s", "<31", "=1+1", 999801.2, "1e25", -3, "calm"]


def export(hymet, form, dataset="d"):
    return hymet.run("query", dataset, "--format", form, text=False).stdout.split(b'"revision"')[0]


def assert_loads_back(hymet, form, *options):
    before = export(hymet, form)
    hymet("query", "d", "--format", form, "-o", "export")
    report = hymet.report("load", "d", "export", *options)
    assert (report["new_rows"], report["corrected"], report["outranked"]) == (0, 0, 0)
    assert export(hymet, form) == before


def test_states_texts_and_keys(hymet, form):
    records = [
        {"station": ["007", "=A", "#2"][n % 3], "time": ["2024-07-01", "2024-07-01 08:00"][n % 2]}
        | {"level": n // 2 or None, "type": "-x", "PRE_1h": value, "+note, text": text}
        | {"Year": 2024, "Month": 7, "Day": 1}
        for n, (value, text) in enumerate(zip(VALUES, TEXTS, strict=True))
    ]
    options = ["--tz", "Asia/Shanghai", "--key", "level,type"]
    load(hymet, json.dumps(records), *options)
    table = json.loads(hymet("query", "d", "--elements", '"+note, text"', "--format", "json"))
    assert sorted(row[-1] for row in table["rows"]) == sorted(TEXTS)
    assert_loads_back(hymet, form)
    hymet("load", "copy", "export", *options)
    assert export(hymet, form, "copy") == export(hymet, form)


def test_a_cell_that_was_never_reported_does_not_become_missing(hymet, form):
    load(hymet, daily("rain", "T", "", "NA"))
    assert_loads_back(hymet, form)
    assert cells(hymet) == ["0,trace", ",", ",missing"]


def test_rows_that_were_kept_apart(hymet, form):
    load(hymet, "station,time,v\nA,2024-01-01,1\nA,2024-01-01,2\n", "--on-conflict", "keep")
    assert_loads_back(hymet, form)
    hymet("load", "copy", "export", "--key", "seq")
    assert export(hymet, form, "copy") == export(hymet, form)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("site,date,v\nA,2024-01-01,-10\n", "--scale v=0.1 --missing=-1"),
        ("site,date,v\nA,2024-01-01 08:00,1\n", "--tz +08:00 --input-tz UTC"),
        ("site,date,v\nA,2024-01-01,274\n", "--scale v=0.1"),
        (
            "id,date,v\nA,2024-01-01,1\nB,2024-01-01,9999\n",
            "--station-column id --not-missing 9999",
        ),
        ("title\nA 01/02/24 1\n", "--skip 1 --columns site,date,v --time-format %d/%m/%y"),
        ("station;time;v\nA;2024-01-01;1,234\n", "--decimal comma"),
        (daily("v", "雷雨").encode("gbk"), "--encoding gbk"),
    ],
)
def test_remembered_options_do_not_spoil_it(hymet, form, content, options):
    load(hymet, content, *options.split())
    assert_loads_back(hymet, form)


def test_files_that_look_like_an_export_are_still_scaled(hymet, form):
    load(hymet, daily("v", 274))  # the scale is forgotten at first
    load(hymet, daily("v", 274), "--scale", "v=0.1")
    assert_loads_back(hymet, form, *["--export"] * (form == "csv"))
    load(hymet, "station,time,v\nA,2024-01-02,30\n")
    assert cells(hymet) == ["27.4", "3"]
    load(hymet, "station,time,v\nB,2024-01-01,5\n")
    assert lines(hymet, "--station", "B") == ["B,2024-01-01,0.5"]


def test_an_older_export_does_not_erase_a_late_value(hymet, form):
    load(hymet, daily("a,b", "1,", "2,3"))
    hymet("query", "d", "--format", form, "-o", "export")
    load(hymet, daily("b", 5))
    hymet("load", "d", "export")
    assert cells(hymet) == ["1,5", "2,3"]
