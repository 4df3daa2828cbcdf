"""Ids, names and cells stay text wherever they are written. test_sources does the same for SQL."""

# ruff: noqa: F811 (the fixtures are imported)

import csv
import io
import json
import re
from urllib.parse import quote
from xml.etree import ElementTree

import openpyxl
import pytest
from music_store import PASSWORD, USER, call
from openpyxl.utils.escape import unescape
from playwright.sync_api import expect
from test_console import browser, open_console  # noqa: F401
from test_outputs import raw_on_terminal

DAY = "2024-07-01T00:00:00Z"
IDS = [
    *["<img src=x onerror=alert(1)>", "]]></text>&amp;", "'; select 1; --", 'a"b\\', "{0}%s${x}"],
    *["=1+1", "+A1", "-A1", "@SUM(A1)", "'=1", "#a", "a,b;c", "a_b|c:d", "_x0041_", "%5f%00"],
    *["*", "a*", "a?", "[a]", "a OR b", "a", "..", "a.b", "__proto__", "水\ufffe\u202e🌧"],
    *["\x9b2J\x7f", "x" * 128, "<r></r></is></c><c><f>1+1</f></c><c><is><r></r>"],
]
CONTROLS = ["a\r\nSet-Cookie: b=c", "\x1b[2J\x1b]0;title\x07", "a\0b", "a\rb\tc", "y" * 5000]
TEXTS = IDS + CONTROLS
NOTES = dict(zip([*IDS, *(f"S{n}" for n in range(len(CONTROLS)))], TEXTS, strict=True))
STEERING = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")


def named(text):
    """As a list or a filter takes a name with odd characters."""
    return '"' + text.replace('"', '""') + '"'


def unguarded(field):
    assert not field.startswith(("=", "+", "-", "@", "\t", "\r")), "a spreadsheet would run it"
    return re.sub(r"^'(?='*[-=+@\t\r])", "", field)


def as_json(rows):
    return json.dumps([{"time": DAY} | row for row in rows])


@pytest.fixture
def odd(hymet):
    """In `ids` each text is a cell and, if it may be, a station. In `names` it is an element."""
    rows = [{"station": name, "note": note, "v": 1} for name, note in NOTES.items()]
    hymet("load", "ids", hymet.write("ids.json", as_json(rows)), "--tz", "UTC", "--new-station=*")
    row = {"station": "A"} | {text: n for n, text in enumerate(IDS)}
    hymet("load", "names", hymet.write("names.json", as_json([row])), "--tz", "UTC")
    places = [{"station": s, "name": f"<{s}>", "lat": 1, "lon": n} for n, s in enumerate(NOTES)]
    hymet("stations", "load", hymet.write("places.json", json.dumps(places)))
    return hymet


def table(hymet, dataset, *words):
    answer = json.loads(hymet("query", dataset, "--format", "json", *words))
    return [answer["columns"], *answer["rows"]]


@pytest.mark.both_profiles
def test_each_text_comes_back_and_finds_only_itself(odd, server):
    assert {row[0]: row[2] for row in table(odd, "ids")[1:]} == NOTES
    assert table(odd, "names")[0][2:] == IDS
    via = {}
    if odd.cluster_section:
        odd("reindex")
        via = {"via": "index"}

    def rows(dataset, **query):
        return server.get(f"/v1/datasets/{dataset}/rows", **query).json["rows"]

    for station, note in NOTES.items():
        literal = "'" + note.replace("'", "''") + "'"
        assert rows("ids", station=named(station)) == [[station, DAY, note, 1]]
        assert rows("ids", where=f"note={literal}", **via) == [[station, DAY, note, 1]]
    for number, name in enumerate(IDS):
        where = f"{named(name)}={number}"
        assert rows("names", elements=named(name), where=where, **via) == [["A", DAY, number]]
        assert name in [row[1] for row in server.get("/v1/search", text=name).json["rows"]]


@pytest.mark.parametrize("dataset", ["ids", "names"])
def test_spreadsheets_get_texts_that_load_back(odd, dataset):
    expected = table(odd, dataset)
    texts = [[cell for cell in row if isinstance(cell, str) and cell != DAY] for row in expected]
    for name in "out.csv", "out.xlsx":
        odd("query", dataset, "-o", name)
        odd("load", name, name, "--tz", "UTC", "--new-station=*")
        assert table(odd, name) == expected

    with (odd.folder / "out.csv").open(newline="") as file:
        fields = [[unguarded(field) for field in row] for row in csv.reader(file)]
    assert fields == [list(map(str, row)) for row in expected]
    sheet = openpyxl.load_workbook(odd.folder / "out.xlsx").active
    assert "f" not in [cell.data_type for row in sheet for cell in row]
    strings = [[cell.value for cell in row if cell.data_type == "s"] for row in sheet]
    assert [[unescape(text).replace("''=", "'=") for text in row] for row in strings] == texts


def test_listings_hold_no_formula(odd):
    odd("files", "add", odd.write("=1+1.txt", "a"), "--code", "@A1")
    for words in [
        ["stations", "ls"],
        ["files", "ls"],
        ["search", "1"],
        ["history", "ids", "--station", "=1+1", "--at", DAY],
        ["changes", "names", "--since", "0"],
        ["query", "names", "--agg", 'max("=1+1")', "--by", "station"],
    ]:
        rows = list(csv.reader(io.StringIO(odd(*words), newline="")))
        assert any("=1+1" in unguarded(field) for row in rows for field in row), words
        assert all(unguarded(field) is not None for row in rows for field in row)


def test_svg_and_xml_gain_no_markup(odd, start_server):
    def legible(text):
        return re.sub("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe]", "\ufffd", text)

    odd.write("store/hymet.toml", f'[music.users]\n{USER} = "{PASSWORD}"\n')
    server = start_server()
    for text in IDS:
        for dataset, choice in ("ids", "station"), ("names", "elements"):
            query = {choice: named(text), "format": "svg"}
            chart = ElementTree.fromstring(server.get(f"/v1/datasets/{dataset}/rows", **query).body)
            tags = {element.tag.split("}")[1] for element in chart.iter()}
            assert tags <= {"svg", "title", "rect", "text", "path", "g", "circle"}

    query = {"dataCode": "ids", "times": "20240701000000", "elements": "Station_Id_C,note"}
    rows = call(server, "getSurfEleByTime", **query).json["DS"]
    assert {row["Station_Id_C"]: row["note"] for row in rows} == NOTES
    root = ElementTree.fromstring(call(server, "getSurfEleByTime", dataFormat="xml", **query).body)
    assert [row.attrib for row in root] == [{k: legible(v) for k, v in r.items()} for r in rows]
    for text in TEXTS:  # which a refusal repeats
        asked = query | {"userId": USER, "pwd": PASSWORD, "interfaceId": text}
        assert server.get("/cimiss-web/api", **asked).json["returnCode"] != "0"
        refusal = server.get("/cimiss-web/api", dataFormat="xml", **asked)
        assert len(ElementTree.fromstring(refusal.body)) == 0


def test_nothing_steers_a_terminal(odd):
    steer = "\x1b]0;title\x07\x9b2J"
    file = odd.write(f"in/{steer}.csv", f"station,time,e{steer}\n\x9bS,{DAY},{steer}\n")
    for words in [
        ["load", "steers", file, "--tz", "UTC", "--dry-run"],
        ["load", "steers", file, "--tz", "UTC"],
        ["load", "steers", odd.write(f"in/{steer}.txt", "no table")],
        ["files", "add", file.parent],
        ["files", "ls"],
        ["files", "get", f"in/{steer}.csv"],
        ["stations", "ls"],
        ["search", "title"],
        ["dataset", "show", "steers"],
        ["query", "ids"],
        ["query", "ids", "--format", "csv"],
        ["query", "ids", "--format", "json"],
        ["history", "steers", "--station", "\x9bS", "--at", DAY],
    ]:
        shown = re.sub(r"\r[^\r\n]*\x1b\[K", "", raw_on_terminal(odd, *words))  # the progress bar
        assert shown.strip()
        assert not STEERING.search(re.sub(r"\r+\n", "\n", shown)), (words, shown)
    assert odd("files", "get", f"in/{steer}.csv") == file.read_text()


@pytest.mark.both_profiles
def test_file_names_stay_text_in_headers_logs_and_exports(hymet, start_server):
    hymet.write("store/hymet.toml", '[server]\nrequest_log = "-"\n')
    server = start_server()
    names = [text.replace("/", "") for text in TEXTS if text not in ("..", "a\0b", "y" * 5000)]
    for name in names:
        server.write("PUT", f"/v1/files/{quote(name)}", name, status=201)
        answer = server.get(f"/v1/files/{quote(name)}")
        assert (answer.text, answer.headers["Set-Cookie"]) == (name, None)
    for refused in "..", "a%00b", "%FF", "y" * 5000:
        assert server.write("PUT", f"/v1/files/{refused}", "a", status=None).json["status"] < 500
    assert sorted(row[0] for row in server.get("/v1/files").json["rows"]) == sorted(names)
    hymet("files", "export", "out")
    exported = {path.name: path.read_bytes().decode() for path in (hymet.folder / "out").iterdir()}
    assert exported == {name: name for name in names}
    server.stop()
    log = server.log_path.read_bytes().decode()
    assert not STEERING.search(log)
    assert all(line.startswith(("time=", "Listening")) for line in log.splitlines())


def test_bytes_that_are_not_text_break_no_reply(hymet, server):
    rows = f"station,time,v\nA,{DAY},1\n"
    hymet("load", "d", hymet.write("\udcc8\udcfd.csv", rows), "--tz", "UTC")
    server.write("POST", "/v1/datasets/d/rows?file_name=%FF", rows.replace(",1", ",2"))
    history = hymet.rows("history", "d", "--station", "A", "--at", DAY)
    assert sorted(row["source"].split("/")[-1] for row in history) == ["%C8%FD.csv", "%FF"]
    for path, methods in server.get("/openapi.json").json["paths"].items():
        for method, operation in methods.items():
            body = rows if "requestBody" in operation else None
            names = [p["name"] for p in operation.get("parameters", []) if p["in"] == "query"]
            targets = [re.sub("{.*}", "d", path) + f"?{name}=%FF%00" for name in names]
            for target in re.sub("{.*}", "%FF%00", path), *targets:
                answer = server.write(method.upper(), target, body, status=None)
                assert answer.status < 500, (method, target, answer.body)
                assert "json" not in answer.headers["Content-Type"] or json.loads(answer.text)


@pytest.mark.embedded
def test_the_console_shows_them_as_they_are(odd, open_console):
    markup = IDS[0]
    odd("files", "add", odd.write(f"{markup}.txt", markup))
    console = open_console()
    for view in "explore?dataset=ids", "explore?dataset=names", "files":
        console.go(view)
        console.page.reload()
        console.shows(markup)
        expect(console.page.locator("img[src=x]")).to_have_count(0)
