"""Files that are cut into pieces for several threads."""

import csv
import io
import json
import random
from datetime import UTC, datetime, timedelta

import pytest
from loading import cells, load, refusal

START = datetime(2024, 1, 1, tzinfo=UTC)
# Parts of a text that look like the end of a field, a new row or a comment.
PARTS = ["\r\n", "\n", '"', '""', ",", '","', "\n#", "雨", "\r\nA,2024-01-01,1,x\r\n", "x" * 150]


@pytest.fixture(scope="module")
def rows():
    """About 14 MB as CSV, so several pieces, with most line ends inside quotes."""
    draw = random.Random(7)
    return [
        [
            f"S{draw.randrange(20):02}",
            f"{START + timedelta(minutes=n):%Y-%m-%dT%H:%M:%SZ}",
            f"{draw.randrange(-400, 400) / 10:g}",
            f"a{''.join(draw.choices(PARTS, k=draw.randrange(30)))}z",
        ]
        for n in range(45_000)
    ]


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows([["station", "time", "v", "note"], *rows])
    return text.getvalue()


def test_quoted_line_ends_load_as_the_csv_module_reads_them(hymet, rows):
    content = as_csv(rows)
    assert len(content) > 12 << 20
    load(hymet, content)
    stored = hymet.run("query", "d", text=False).stdout.decode()
    header, *expected = csv.reader(io.StringIO(content, newline=""))
    assert list(csv.reader(io.StringIO(stored, newline=""))) == [header, *sorted(expected)]


def line_of(rows, index):
    return as_csv(rows[:index]).count("\n") + 1


def test_errors_name_the_right_line(hymet, rows):
    places = [25_000, 44_990]
    spoilt = [[row[0], "soon", *row[2:]] if n in places else row for n, row in enumerate(rows)]
    expected = [f"in.csv, line {line_of(rows, n)}: the time 'soon' cannot be read" for n in places]
    assert expected[0] in refusal(hymet, as_csv(spoilt))
    report = load(hymet, as_csv(spoilt), "--skip-bad")
    assert (report["rows"], report["refused_examples"]) == (len(rows) - 2, expected)


def test_a_conflict_between_pieces_names_both_lines(hymet, rows):
    message = refusal(hymet, as_csv([*rows, [*rows[100][:2], "99", ""]]))
    assert (
        f"line {line_of(rows, 100)}, and 99 in 'in.csv', line {line_of(rows, len(rows))}" in message
    )


def test_the_last_rows_can_change_how_the_first_are_read(hymet):
    body = "".join(f"S{n};01/02/2024;9999\n" for n in range(30_000))
    load(hymet, f"station;time;v\n{body}Z;01/13/2024;1,5\n")
    stored = hymet.rows("query", "d")
    assert {(row["time"], row["v"]) for row in stored} == {
        ("2024-01-02", ""),
        ("2024-01-13", "1.5"),
    }


def test_pieces_that_guess_differently_at_a_code_end_up_agreeing(hymet):
    """The first 9999 is far from every value before it, and the second is in a rising count."""
    values = [*[1] * 20_000, 9999, *[1] * 100_000, *range(9990, 10_010)]
    body = "".join(f"A,{START + timedelta(hours=n)},{value}\n" for n, value in enumerate(values))
    load(hymet, f"station,time,v\n{body}")
    assert cells(hymet) == [str(value) for value in values]


@pytest.mark.parametrize(("rule", "expected"), [("first", "0.5"), ("last", "139999.5")])
def test_json_on_one_line_keeps_its_order(hymet, rule, expected):
    records = [{"station": "A", "time": "2024-01-01", "v": n + 0.5} for n in range(140_000)]
    load(hymet, json.dumps(records), "--on-conflict", rule)
    assert cells(hymet) == [expected]


def test_stations_that_report_a_little_late_are_not_given_a_step_of_seconds(hymet):
    draw = random.Random(3)
    lines = [
        f"S{station},{START + timedelta(hours=hour, seconds=draw.randrange(60)):%FT%TZ},1"
        for hour in range(8)
        for station in range(200)
    ]
    path = hymet.write("late.csv", "\n".join(["station,time,v", *lines, ""]))
    done = hymet.run("load", "d", path)
    assert "Loaded 1600 rows" in done.stdout + done.stderr
    assert "The step is" not in done.stdout + done.stderr
