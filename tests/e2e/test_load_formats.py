"""Delimited text and JSON as people and programs write them, and what is wrong with them."""

import re

import pytest
from loading import cells, daily, lines, load, refusal, units

PLAIN = "station,time,TEM,note\n01027,2024-07-01,-1.5,雷雨\n57687,2024-07-02,1027.25,fog\n"
RECORDS = [
    '{"station": "01027", "time": "2024-07-01", "TEM": -1.5, "note": "\\u96f7雨"}',
    '{"note": "fog", "time": "2024-07-02", "TEM": "1027.25", "station": 57687}',
]
SPELLINGS = {
    "CRLF and a byte order mark": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.rstrip(),
    "semicolons and quotes": re.sub(r"[^;\n]+", r'"\g<0>"', PLAIN.replace(",", ";")),
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "runs of blanks": PLAIN.replace(",", "  \t").replace("\n", " \n"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "padding": PLAIN.replace(",", " , "),
    "trailing separators": PLAIN.replace("\n", ",,\n"),
    "titles, comments and empty rows": "Daily values\n\n# by hand\n" + PLAIN + "\n,,,\n# end\n",
    "a header in a comment": "# From the archive\n# station: an id\n# "
    + PLAIN.replace("note\n", "note\n#\n"),
    "DWD's end of row": PLAIN.replace("\n", ",eor\n"),
    "a row of units": PLAIN.replace("note\n", "note\n,,°C,\n"),
    "joined files": PLAIN.replace("57687", "station,time,TEM,note\n57687"),
    "thousands and a typographic minus": PLAIN.replace("-1.5", "\u22121.5").replace(
        "1027.25", '"1,027.25"'
    ),
    "a pandas index": ",station,time,TEM,note\n0,{}\n1,{}\n".format(*PLAIN.split()[1:]),
    "JSON array": "[\n" + ",\n".join(RECORDS) + "\n]",
    "JSON lines": "\r\n".join(RECORDS),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_a_table_gives_the_same_rows(hymet, spelling):
    load(hymet, SPELLINGS[spelling])
    assert hymet("query", "d") == PLAIN


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_another_encoding_is_asked_for_and_remembered(hymet, encoding):
    assert "--encoding" in refusal(hymet, PLAIN.encode(encoding))
    load(hymet, PLAIN.encode(encoding), "--encoding", encoding)
    load(hymet, PLAIN.replace("fog", "雾").encode(encoding))
    assert cells(hymet) == ["-1.5,雷雨", "1027.25,雾"]


@pytest.mark.parametrize(
    "content",
    [
        "SOURCE: KNMI\nHH = time (hour) / Date\n\n"
        "# STN,YYYYMMDD,   HH,   DD\n\n  260,20240701,    8,  230\n",
        "#YY  MM DD hh mm STN DD\n#yr  mo dy hr mn id degT\n2024 07 01 08 00 260 230\n",
        "STATIONS_ID;MESS_DATUM;  DD;eor\n   260;2024070108; 230;eor\n",
        "station,valid,DD\n260,2024-07-01 08:00,230\n",
    ],
)
def test_the_services_own_headers_need_no_options(hymet, content):
    load(hymet, content, "--tz", "UTC")
    assert lines(hymet) == ["260,2024-07-01T08:00:00Z,230"]


def test_a_row_of_units_gives_units_and_a_row_of_translations_does_not(hymet):
    load(hymet, "station,time,t,flow,TEM,note\n站号,时间,(°F),m3/s,,备注\nA,2024-01-01,1,2,3,fog\n")
    assert units(hymet) == {"t": "°F", "flow": "m3/s", "TEM": "°C"}


def test_standard_input_is_read(hymet):
    hymet.run("load", "d", "-", stdin=PLAIN)
    assert hymet("query", "d") == PLAIN


def test_null_sets_missing_but_a_blank_or_absent_cell_changes_nothing(hymet):
    load(hymet, daily("stage,flow,gate", "3.2,80,1"))
    load(hymet, '{"station": "A", "time": "2024-01-01", "flow": null, "gate": ""}')
    load(hymet, daily("stage,flow,gate", ""))
    assert cells(hymet) == ["3.2,,1"]


BAD_ROWS = {
    "A,soon,2": "the time 'soon' cannot be read",
    "A,soon,NA": "the time 'soon' cannot be read",
    "A,2024-02-30,2": "the time '2024-02-30' cannot be read",
    "A,,2": "the time is blank",
    ",2024-01-02,2": "the station is blank",
    "NA,2024-01-02,2": "'NA' is not a station",
    'A,2024-01-02,"2': "a quoted field is not closed",
    "A,2024-01-02,2,5": "the row has 4 fields",
}


@pytest.mark.parametrize("row", BAD_ROWS)
def test_a_bad_row_stops_the_load_unless_it_is_skipped(hymet, row):
    content = f'station,time,v\nA,2024-01-01,1\n{row}\nA,2024-01-03,"3"\n'
    message = refusal(hymet, content)
    assert f"in.csv, line 3: {BAD_ROWS[row]}" in message
    assert "--skip-bad" in message
    report = load(hymet, content, "--skip-bad")
    assert report["refused"] == 1
    assert report["refused_examples"][0].startswith("in.csv, line 3: ")
    assert cells(hymet) == ["1", "3"]


def test_one_bad_file_keeps_the_others_out(hymet):
    load(hymet, daily("v", 1))
    hymet.write("good.csv", daily("v", 5))
    assert "bad.csv, line 2" in refusal(
        hymet, "station,time,v\nA,x,1\n", "good.csv", name="bad.csv"
    )
    assert cells(hymet) == ["1"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "is empty"),
        ("station,time,TE", "cut off in its header"),
        ("1,2,3\n4,5,6\n", "--columns"),
        ("time,v\n2024-01-01,1\n", "--station-column"),
        ("station,v\nA,1\n", "--time-column"),
        (f"[{RECORDS[0]},", "cut off"),
        (f'{RECORDS[0]}\n{{"station" "A"}}', "line 2"),
        ("station,time,a,b\nA,2024-01-01,1,2\nA,2024-01-02,1", "line 3: the file is cut off"),
        ('[{"station": "A", "time": "2024-01-01", "v": 1, "v": 2}]', "'v' twice"),
        ('{"columns":["station","time","a","b"],"rows":[["A","2024-01-01",1]]}', "fewer values"),
        ('station,time,v\nA,2024-01-01,"1,234"\n', "--decimal"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(hymet, content, expected):
    assert expected in refusal(hymet, content)


@pytest.mark.parametrize(
    ("limit", "most", "content"),
    [
        ("file_bytes", 20, PLAIN),
        ("line_bytes", 100, daily("v", "x" * 100)),
        ("line_bytes", 30, RECORDS[0]),
        ("cell_bytes", 5, daily("v", "x" * 6)),
        ("elements", 1, PLAIN),
        ("station_id_bytes", 4, PLAIN),
        ("file_name_bytes", 5, PLAIN),
    ],
)
def test_a_limit_is_named_and_can_be_raised(hymet, limit, most, content):
    hymet.write("store/hymet.toml", f"[limits]\n{limit} = {most}\n")
    assert f"{limit} ({most})" in refusal(hymet, content)
    hymet.write("store/hymet.toml", f"[limits]\n{limit} = {most * 10}\n")
    assert load(hymet, content)["rows"] == len(lines(hymet)) > 0


@pytest.mark.parametrize("separator", [",", ";", " "])
@pytest.mark.parametrize("header", ["station,time,v\n", ""])
def test_a_row_that_starts_as_a_comment_does_is_never_dropped_unasked(hymet, separator, header):
    content = f"{header}#1,2024-01-01,1\n# checked by Li, 2024\n#2,2024-01-01,2\n"
    content = content.replace(",", separator)
    options = [] if header else ["--columns", "station,time,v"]
    message = refusal(hymet, content, *options)
    assert "'#1' may start a row or a comment" in message
    assert "--hash-lines rows" in message
    load(hymet, content, *options, "--hash-lines", "rows")
    load(hymet, content.replace("01-01", "01-02"), name="next.csv")
    assert [row["station"] for row in hymet.rows("query", "d")] == ["#1", "#1", "#2", "#2"]


def test_rows_that_are_struck_out_can_be_passed_over(hymet):
    content = "station,time,v\nA,2024-01-01,1\n# A,2024-01-02,99\n#station,time,v\n"
    assert "line 3" in refusal(hymet, content)
    assert "2 comment lines" in load(hymet, content, "--hash-lines", "comments")["decisions"][0]
    assert lines(hymet) == ["A,2024-01-01,1"]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("station,time,v\nA,2024-01-01,1\nTotal,,1\n,平均,1\n", []),
        ("站名,v\nA,1\n合 计,1\n", ["--time", "2024-01-01"]),
    ],
)
def test_rows_of_totals_are_passed_over(hymet, content, options):
    assert any("totals" in line for line in load(hymet, content, *options)["decisions"])
    assert lines(hymet) == ["A,2024-01-01,1"]
    assert "line 2" in refusal(hymet, "station,time,v\nMAX,2024-13-13,1\n")
