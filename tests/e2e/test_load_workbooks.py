"""Workbooks give what the same table gives as CSV."""

import io
import json
import zipfile
from datetime import date, datetime, time
from decimal import Decimal

import openpyxl
import pytest
from loading import cells, lines, load, refusal
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

HEADER = ["station", "time", "x"]
DAY = date(2024, 1, 1)


def workbook(*rows, epoch=CALENDAR_WINDOWS_1900, **more_sheets):
    """A cell is a value, or a value with its number format."""
    book = openpyxl.Workbook()
    book.epoch = epoch
    for title, sheet_rows in {"Sheet": rows, **more_sheets}.items():
        sheet = book[title] if title in book else book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row, values in enumerate(sheet_rows, 1):
            for column, value in enumerate(values, 1):
                is_formatted = isinstance(value, tuple)
                cell = sheet.cell(row, column, value[0] if is_formatted else value)
                if is_formatted:
                    cell.number_format = value[1]
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def edited(book, old, new):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(book)) as source, zipfile.ZipFile(out, "w") as target:
        assert any(old.encode() in source.read(name) for name in source.namelist())
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old.encode(), new.encode()))
    return out.getvalue()


def with_cell(xml):
    """A workbook whose one value is written as other programs would."""
    book = workbook(HEADER, ["A", DAY, 12345])
    return edited(book, '<c r="C2" t="n"><v>12345</v></c>', xml)


def test_a_sheet_with_titles_and_gaps_reads_as_its_csv_does(hymet):
    book = workbook(
        ["Gauges, 2024"],
        [],
        [None, "站号", "时间", "TEM", "remark"],
        [None, (1001, "00000"), datetime(2024, 1, 1, 8), 0.1 + 0.2, 'wet; "very",\ncold'],
        [],
        [None, 54511, datetime(2024, 1, 1, 9), None, "干"],
        [None, 54511, datetime(2024, 1, 1, 10), "#N/A"],
    )
    text = (
        '站号,时间,TEM,remark\n01001,2024-01-01 08:00,0.3,"wet; ""very"",\ncold"\n'
        "54511,2024-01-01 09:00,,干\n54511,2024-01-01 10:00,#N/A,\n"
    )
    load(hymet, book, "--tz", "UTC")
    load(hymet, text, "--tz", "UTC", dataset="text")
    assert hymet("query", "d") == hymet("query", "text")


@pytest.mark.parametrize("epoch", [CALENDAR_WINDOWS_1900, CALENDAR_MAC_1904])
@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (DAY, "2024-01-01"),
        ((DAY, 'yyyy"年"m"月"d"日"'), "2024-01-01"),
        ((DAY, "mm-dd-yy"), "2024-01-01"),
        ((date(1904, 3, 1), "[$-409]d\\-mmm\\-yy;@"), "1904-03-01"),
        (datetime(2024, 1, 1), "2024-01-01T00:00:00Z"),
        (datetime(2024, 1, 1, 7, 59, 59, 995000), "2024-01-01T08:00:00Z"),
        ((datetime(2024, 1, 1, 8, 0, 0, 250000), "d/m/yy h:mm:ss.00"), "2024-01-01T08:00:00.25Z"),
    ],
)
def test_dates(hymet, epoch, cell, expected):
    load(hymet, workbook(HEADER, ["A", cell, 1], epoch=epoch), "--tz", "UTC")
    [row] = hymet.rows("query", "d")
    assert datetime.fromisoformat(row["time"]) == datetime.fromisoformat(expected)


def test_hours_that_a_format_hides_or_another_column_holds(hymet):
    hours = [["A", (datetime(2024, 1, 1, hour), "yyyy-mm-dd"), hour] for hour in range(2)]
    load(hymet, workbook(HEADER, *hours), "--tz", "UTC")
    apart = [["A", DAY, time(2), 2], ["A", DAY, (1, "[h]:mm"), 24]]
    load(hymet, workbook(["station", "date", "time", "x"], *apart))
    times = ["01T00", "01T01", "01T02", "02T00"]
    assert [row["time"] for row in hymet.rows("query", "d")] == [
        f"2024-01-{hour}:00:00Z" for hour in times
    ]


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        ("<c><v>0.30000000000000004</v></c>", "0.3"),
        ('<c r="C2"><v>1013.1999999999999</v></c>', "1013.2"),
        ('<c r="C2"><v>7.0000000000000007E-2</v></c>', "0.07"),
        ('<c r="C2"><f>1+1</f><v>2</v></c>', "2"),
        ('<c r="C2" t="str"><f>A2</f><v>a_x005F_x0041_</v></c>', "a_x0041_"),
        ('<c r="C2" t="b"><v>1</v></c>', "TRUE"),
        (
            '<c t="inlineStr"><is><r><t>东</t></r><r><t>京</t></r><rPh><t>x</t></rPh></is></c>',
            "东京",
        ),
    ],
)
def test_cells(hymet, xml, expected):
    load(hymet, with_cell(xml))
    assert cells(hymet) == [expected]


def test_an_error_cell_is_kept_as_a_state_and_a_unit_is_no_date(hymet):
    values = [(1.25, '0.0 "mm"'), "#DIV/0!", (3, "[Red]General"), (0.07, "0%")]
    load(hymet, workbook(HEADER, *([f"S{n}", DAY, value] for n, value in enumerate(values))))
    assert cells(hymet) == ["1.25,", ',"#DIV/0!"', "3,", "7,"]


def test_a_decimal_comma_is_for_texts_alone(hymet):
    load(hymet, workbook(HEADER, ["A", DAY, 1.234], ["B", DAY, "2,5"]), "--decimal", "comma")
    assert cells(hymet) == ["1.234", "2.5"]


def test_sheets(hymet):
    north, south = [HEADER, ["N", DAY, 1]], [HEADER, ["S", DAY, 2]]
    load(hymet, workbook(north=north, hidden=south), dataset="plain")
    assert [row["station"] for row in hymet.rows("query", "plain")] == ["N"]
    book = workbook(north=north, south=south)
    assert "several sheets: 'north', 'south'" in refusal(hymet, book)
    assert "no sheet 'east'" in refusal(hymet, book, "--sheet", "east")
    load(hymet, book, "--sheet", "North")
    load(hymet, book, "--sheet", "3")
    load(hymet, "station,time,x\nN,2024-01-01,5\n", name="fix.csv")
    load(hymet, book, "--sheet", "North")
    assert lines(hymet) == ["N,2024-01-01,5", "S,2024-01-01,2"]


@pytest.mark.parametrize(
    ("book", "cause"),
    [
        (workbook(), "is empty"),
        (workbook(HEADER, ["A", DAY, 1])[:-200], "cut short"),
        (workbook(HEADER, ["A", DAY, "=1+1"]), "cell C2: the formula's result was not saved"),
        (workbook(HEADER, ["A", DAY, "a\nb\nc"], [], ["A", "soon", 1]), "line 4:"),
        (with_cell('<c r="C2" t="s"><v>99</v></c>'), "cell C2: the cell's text is missing"),
        (with_cell("<c>"), "mismatched tag"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(hymet, book, cause):
    assert cause in refusal(hymet, book)


def test_workbooks_in_archives_over_http_and_as_station_lists(hymet, server):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("a.xlsx", workbook(HEADER, ["A", DAY, 1]))
    server.write("POST", "/v1/datasets/d/rows", out.getvalue())
    assert lines(hymet) == ["A,2024-01-01,1"]
    hymet.write("s.xlsx", workbook(["station", "name", "lat", "lon"], ["A", "Alpha", 30.1, 114]))
    hymet("stations", "load", "s.xlsx")
    assert "Alpha,30.1,114" in hymet("stations", "ls")


@pytest.mark.parametrize(
    ("name", "options"),
    [("2024-04-03.xlsx", ["--time", "2024-04-03"]), ("hubei_data.xlsx", ["--tz", "UTC"])],
)
def test_real_workbooks(hymet, corpus, name, options):
    expected = json.loads((corpus / "expected.json").read_text())[f"tables/{name}"]
    hymet("load", "d", corpus / "tables" / name, *options)
    rows = hymet.rows("query", "d")
    assert len(rows) == expected["rows"]
    stations = {row["station"] for row in rows}
    assert len(stations) == expected["stations"]
    assert expected["first_station"] in stations
    for column, facts in expected["columns"].items():
        values = [Decimal(row[column]) for row in rows if row[column]]
        assert (len(values), float(sum(values))) == (facts["count"], facts["sum"])


def test_merged_labels_hold_for_each_row_but_a_merged_measure_counts_once(hymet):
    book = openpyxl.Workbook()
    for row in [
        ["station", "year", "month", "day", "rain", "wind", None, "remark"],
        [None, None, None, None, None, "speed", "dir"],
        [57494, 2024, 1, 1, 5, 2, 90, "wet"],
        [None, None, None, 2, None, 3, 180],
        ["B", None, None, 1, 0, 4, 270],
        ["合计", None, None, None, 5],
    ]:
        book.active.append(row)
    for cells_merged in ["A1:A2", "F1:G1", "A3:A4", "B3:B5", "C3:C5", "E3:E4", "H3:H4", "A6:D6"]:
        book.active.merge_cells(cells_merged)
    book.save(hymet.folder / "in.xlsx")
    hymet("load", "d", "in.xlsx")
    assert lines(hymet) == [
        "57494,2024-01-01,5,2,90,wet",
        "57494,2024-01-02,,3,180,wet",
        "B,2024-01-01,0,4,270,",
    ]
