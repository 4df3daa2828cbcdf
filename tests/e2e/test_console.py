"""The console, in a real Chromium."""

import json
import re
import shlex
import shutil
import struct
import threading
import zlib
from datetime import UTC, datetime
from functools import reduce
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import Locator, expect, sync_playwright

pytestmark = pytest.mark.embedded

PATIENCE_MS = 90_000
QUIET = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"
CHOSEN = "Values of the chosen stations"
FIRST_ROWS = "The first rows, as they would be stored"
MARKUP = "<img src=x onerror=alert(1)>"
STATIONS = f"station,name,lat,lon\nA,长沙,28,113\nB,{MARKUP},29,114\n"
ROWS = """station,time,TEM,PRE_1h
A,2024-07-01T08:00,21.5,0
A,2024-07-01T09:00,22.5,1.5
A,2024-07-01T10:00,23.5,2
B,2024-07-01T08:00,30,7
"""


def png():
    """One grey pixel."""
    header = struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(b"\0\x80"), b"IEND"]
    framed = [struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks]
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


class Console:
    """A browser's tab, with its parts found as a reader finds them: by their names."""

    def __init__(self, page, server):
        self.page = page
        self.server = server

    def go(self, view=""):
        self.page.goto(f"{self.server.url}/#/{view}" if view else self.server.url)

    def card(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def field(self, name):
        return self.page.get_by_label(name, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def enter(self, name, text):
        self.field(name).fill(text)
        self.field(name).press("Enter")

    def shows(self, text):
        expect(self.page.locator("body")).to_contain_text(text)

    def give_token(self, secret=None):
        self.enter("Token", secret or self.server.writer["Authorization"].split()[1])

    def sign_in(self):
        self.page.get_by_role("banner").get_by_role("button", name="Sign in").click()
        self.give_token()
        expect(self.field("Token")).to_have_count(0)

    def download(self, link):
        with self.page.expect_download() as started:
            link.click()
        return started.value.path().read_bytes()


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    program = shutil.which("chromium")
    assert program, "chromium is not on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET.split())


@pytest.fixture
def open_console(browser, start_server):
    """Opens a view. No script may fail, break the page's policy or ask another server."""
    contexts, faults = [], []

    def start(view="", others=(), **options):
        server = start_server()
        allowed = (server.url, "blob:", "data:", *others)
        contexts.append(browser.new_context(**{"locale": "en-GB"} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda note: "Policy" in note.text and faults.append(note.text))
        page.on("request", lambda sent: sent.url.startswith(allowed) or faults.append(sent.url))
        console = Console(page, server)
        console.go(view)
        return console

    yield start
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def surface(hymet):
    hymet("stations", "load", hymet.write("stations.csv", STATIONS))
    hymet("files", "add", hymet.write("rows.csv", ROWS))
    hymet("load", "surface", "rows.csv", "--tz", "+08:00")


def test_only_a_browser_gets_the_page(server):
    for accepted in ("*/*", "application/json", "text/html, image/gif, image/jpeg, */*; q=.2"):
        assert server.get("/", headers={"Accept": accepted}).json["name"] == "hymet"
    page = server.get("/", headers={"Accept": "text/html", "Via": "proxy"})
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert not re.search("http|unsafe", page.headers["Content-Security-Policy"])
    tag = server.get("/console/main.js").headers["ETag"]
    server.get("/console/main.js", headers={"If-None-Match": tag}, status=304)
    server.get("/console/main.js", headers={"Host": "other.example.org"}, status=403)
    server.get("/console/nothing.js", status=404)


@pytest.mark.usefixtures("surface")
def test_a_view_has_an_address_a_command_and_downloads(hymet, open_console):
    console = open_console()
    ranking, values = console.card("Stations on the map"), console.card(CHOSEN)
    expect(ranking).to_contain_text(f"B{MARKUP}2024-07-01 08:0030")
    console.field("Element").select_option("PRE_1h")
    console.field("Map shows").select_option("sum")
    expect(ranking).to_contain_text("A长沙3.5")
    expect(ranking).to_contain_text(f"B{MARKUP}7")
    ranking.get_by_role("button", name="B", exact=True).click()
    expect(values).to_contain_text("--station A,B")

    console.page.reload()
    expect(console.card("Charts").locator(".u-legend")).to_contain_text(re.compile("A.*B"))
    for card in (ranking, values):
        printed = hymet(*shlex.split(card.locator("code").inner_text())[1:])
        assert console.download(card.get_by_role("link", name="CSV")).decode() == printed
        for link in card.locator("a[download]").all():
            assert console.server.get(f"/{link.get_attribute('href')}").body
    assert printed.count("\n") == 5
    console.page.go_back()
    expect(values).to_contain_text("--station A --")

    console.field("Map shows").select_option("at")
    console.button("Earlier").click()
    expect(ranking).to_contain_text("A长沙2024-07-01 09:001.5")
    console.enter("Time", "2020-01-01 00:00")
    expect(ranking).to_contain_text("No rows at this time")
    console.enter("From", "yesterday-ish")
    expect(console.card("Charts").get_by_role("alert")).to_contain_text("yesterday-ish")


@pytest.mark.parametrize("mode", ["latest", "max"])
def test_a_files_own_positions_reach_the_map(hymet, open_console, mode):
    rows = "station,NAME,Latitude (y),Lon,time,TEM\n59287,广州,23.2,113.5,2024-07-01T00:00Z,30\n"
    hymet("load", "surface", hymet.write("rows.csv", rows))
    console = open_console(f"explore?stations=,&mode={mode}")
    expect(console.card("Stations on the map")).to_contain_text("广州")
    console.field("Map of stations").hover()
    expect(console.page.get_by_role("tooltip")).to_contain_text("59287 广州")


def test_a_station_is_picked_on_the_map_and_its_gap_is_left_open(hymet, open_console):
    hymet("stations", "load", hymet.write("stations.csv", STATIONS))
    hours = "".join(f"B,2024-07-01T{hour:02}:00Z,20\n" for hour in [*range(8), *range(16, 24)])
    hymet("load", "surface", hymet.write("rows.csv", f"station,time,TEM\n{hours}"))
    console = open_console("explore?stations=,")
    console.shows("No station is chosen")
    expect(console.card("Stations on the map")).to_contain_text(MARKUP)
    console.field("Map of stations").hover()
    expect(console.page.get_by_role("tooltip")).to_contain_text(f"B {MARKUP}")
    console.field("Map of stations").click()
    canvas = console.card("Charts").locator("canvas")
    console.page.wait_for_selector(".u-legend")
    has_line_at = """(canvas, share) => canvas.getContext("2d")
        .getImageData(56 + (canvas.width - 80) * share, 0, 1, canvas.height - 40).data
        .some((red, i, pixels) => i % 4 == 0 && red < 100 && pixels[i + 3] > 150)"""
    assert [canvas.evaluate(has_line_at, x) for x in (0.15, 0.5, 0.85)] == [True, False, True]


@pytest.mark.usefixtures("surface")
def test_a_value_is_corrected_withdrawn_and_traced_to_its_file(hymet, open_console):
    def stored():
        return hymet.rows("query", "surface", "--at", "2024-07-01T09:00")[0]["TEM"]

    console = open_console()
    console.link("22.5").click()
    console.enter("New value (°C)", "12.5")
    console.give_token("hymet_wrong")
    console.shows("This token is unknown or revoked.")
    console.give_token(hymet("token", "create", "reader", "--scope", "read").strip())
    console.shows("may only read")
    console.give_token()
    console.shows("Saved as revision 2.")
    expect(console.card("History")).to_contain_text(re.compile("12.5currentmanual.*22.5replaced"))
    assert stored() == "12.5"
    console.button("Withdraw").click()
    console.shows("Saved as revision 3.")
    assert stored() == ""
    console.button("Undo").click()
    console.shows("Saved as revision 4.")
    assert stored() == "12.5"

    hymet("files", "add", hymet.write("rows.csv", "a later version"))
    console.link("rows.csv").click()
    expect(console.card("Preview")).to_contain_text("A,2024-07-01T09:00,22.5")
    assert console.download(console.link("Download")).decode() == ROWS


def test_a_change_reaches_one_cell_whatever_the_files_layout(hymet, open_console):
    rows = "声明\n站号;时间;P;T\n甲;2024-07-01;850;215\n甲;2024-07-01;500;-52\n"
    layout = ["--encoding", "gbk", "--skip", 1, "--key", "P", "--scale", "T=0.1"]
    hymet("load", "air", hymet.write("air.csv", rows.encode("gbk")), *layout)
    console = open_console()
    console.sign_in()
    console.link("21.5").click()
    console.enter("New value", "20.25")
    console.shows("Saved as revision 2.")
    console.link("‹ Back to the chart").click()
    console.link("-5.2").click()
    console.button("Withdraw").click()
    console.shows("Saved as revision 3.")
    assert {row["P"]: row["T"] for row in hymet.rows("query", "air") if row["T"]} == {
        "850": "20.25"
    }


def test_a_dropped_file_is_settled_loaded_and_charted(hymet, open_console):
    console = open_console()
    console.shows("This store has no data yet")
    console.link("Load a file").click()
    console.shows("Drop a file here")
    text = "Pegel;Datum;flow\nAu;01/02/2024 08:00;4000\nAu;02/02/2024 08:00;9999\n"
    transfer = console.page.evaluate_handle(
        "text => { const t = new DataTransfer(); t.items.add(new File([text], 'River.csv')); "
        "return t }",
        text,
    )
    console.page.dispatch_event(".drop", "drop", {"dataTransfer": transfer})
    console.give_token()
    console.button("--station-column …").click()
    console.page.keyboard.type("Pegel\n")
    answers = ["--tz Asia/Shanghai", "--date-order dmy", "--missing flow:9999"]
    while answers:
        offered = reduce(Locator.or_, map(console.button, answers))
        answers.remove(offered.inner_text())
        offered.click()
    expect(console.card(FIRST_ROWS)).to_contain_text("Au2024-02-01T08:00:00+08:004000")
    assert hymet.rows("dataset", "ls") == []
    console.button("Create river").click()
    console.link("See the chart").click()
    expect(console.card("Charts").locator("canvas")).to_be_visible()
    console.shows("These stations have no position")
    assert hymet("query", "river").splitlines()[1:] == [
        "Au,2024-02-01T08:00:00+08:00,4000",
        "Au,2024-02-02T08:00:00+08:00,",
    ]
    assert hymet("files", "get", "River.csv") == text

    console.link("Load").click()
    console.field("The file holds").select_option("stations")
    console.field("File").set_input_files(hymet.write("list.csv", "station,lat,lon\nAu,47.5,9.7\n"))
    console.button("Load the stations").click()
    console.shows("Stations: 1 new, 0 changed.")


def test_previews_follow_the_encoding_and_hints_are_spelled_as_options(hymet, open_console):
    console = open_console("load")
    console.sign_in()
    file = hymet.write("air.csv", "站号,时间,气温\n长沙,2024-07-01 08:00,21.5\n".encode("gbk"))
    console.field("File").set_input_files(file)
    alert = console.page.get_by_role("alert")
    expect(alert.locator("> span")).to_contain_text("--encoding")
    console.enter("Encoding", "gbk")
    expect(alert.locator("> span")).to_contain_text("--tz Asia/Shanghai")
    expect(alert).not_to_contain_text(re.compile("[`=]"))
    expect(console.card("The start of the file")).to_contain_text("站号,时间,气温")
    console.button("--tz Asia/Shanghai").click()
    expect(console.card(FIRST_ROWS)).to_contain_text("长沙2024-07-01T08:00:00+08:0021.5")
    console.field("Add another option").select_option("scale")
    console.enter("--scale", "气温=10")
    expect(console.card(FIRST_ROWS)).to_contain_text("+08:00215")
    console.button("Create air").click()
    console.shows("Loaded into air")

    console.link("Files").click()
    console.button("air.csv").click()
    console.field("Encoding").select_option("gb18030")
    expect(console.card("Preview")).to_contain_text("站号,时间,气温")


def test_files_are_found_previewed_and_retried(hymet, open_console):
    hymet.write("store/hymet.toml", '[[rule]]\nmatch = "*.csv"\nload = { dataset = "surface" }\n')
    hymet.write("in/Z_RADA_I_Z1_20240701000000_O_DOR.png", png())
    hymet.write("in/page #1_20240702.html", MARKUP)
    for name in ("a[1].csv", "a1.csv"):
        hymet.write(f"in/{name}", "station,time,TEM\nA,2024-07-01,1\nA,never,2\n")
    for day in range(1, 21):
        hymet.write(f"in/note_202301{day:02}.txt", "")
    hymet.run("watch", "in", "--once", status=1)
    console = open_console("files")
    archive, preview = console.card("Archive"), console.card("Preview")
    console.button("Next page").click()
    console.button("in/page #1_20240702.html").click()
    expect(preview.locator("pre")).to_have_text(MARKUP)
    console.enter("Code", "RADA_DOR")
    expect(archive.locator("tbody tr")).to_have_count(1)
    archive.get_by_role("button", name="Z_RADA").click()
    expect(preview.get_by_role("img")).to_have_js_property("naturalWidth", 1)
    console.enter("From (UTC)", "2024-07-02")
    expect(archive).to_contain_text("No files found")

    bad = console.card("Set aside").get_by_role("row", name="in/a[1].csv")
    bad.get_by_role("button", name="Retry", exact=True).click()
    console.give_token()
    console.shows("in/a[1].csv still cannot be loaded.")
    bad.get_by_role("button", name="Retry without bad rows").click()
    console.shows("in/a[1].csv is loaded.")
    assert [row["name"] for row in hymet.rows("files", "aside")] == ["in/a1.csv"]
    console.button("Dismiss").click()
    console.shows("No file is set aside.")


def test_two_runs_are_compared(hymet, open_console):
    console = open_console("cascade")
    console.shows("Nothing has run yet")
    first, second = console.card("Run A"), console.card("Run B")
    for run, model in ((first, "cascade_simulation"), (second, "cascade_schedule")):
        run.get_by_role("button", name="Run").click()
        expect(run).to_contain_text("Done in")
        example = hymet("model", "show", model, "--example")
        energy = json.loads(hymet.run("model", "run", model, "-", stdin=example).stdout)
        console.shows(f"{energy['energy_mwh'] / 1000:,.2f}".rstrip("0").rstrip("."))
    for title in ("Level (m)", "Release (m³/s)", "Output (MW)"):
        expect(console.field(title).locator(".u-legend")).to_contain_text(re.compile("A.*B"))
    console.shows("% against A")

    first.get_by_label("Model").select_option("xaj")
    first.get_by_role("button", name="Run").click()
    expect(console.field("Flow (m³/s)").locator("canvas")).to_be_visible()
    second.get_by_text("Edit the request").click()
    second.locator("textarea").fill('{"plantz": []}')
    second.get_by_role("button", name="Run").click()
    expect(second.get_by_role("alert")).to_contain_text("plantz")


@pytest.mark.usefixtures("surface")
def test_status_shows_late_stations_and_a_server_that_has_gone(open_console):
    console = open_console("status")
    expect(console.card("Late stations")).to_contain_text("1 of 2 are behind 2024-07-01 10:00.")
    expect(console.card("Late stations")).to_contain_text(f"B{MARKUP}2024-07-01 08:002")
    expect(console.card("Arrivals")).to_contain_text("rows.csv4")
    expect(console.card("Arrivals").locator("canvas")).to_be_visible()
    console.shows("Healthy")
    console.button("Refresh").click()
    console.shows(re.compile(r"Cache hits\d+%\d+ of [1-9]"))
    console.server.stop()
    console.link("Files").click()
    console.shows("The server does not answer.")
    expect(console.button("Try again")).to_be_visible()


@pytest.mark.usefixtures("surface")
def test_behind_a_proxy_nothing_shows_until_one_signs_in(hymet, open_console):
    console = open_console(extra_http_headers={"Via": "proxy"})
    for page in ("Load", "Files", "Cascade", "Status", "Explore"):
        console.link(page).click()
        expect(console.page).to_have_title(f"{page} · hymet")
        console.shows("You are signed out")
    console.sign_in()
    rows = console.download(console.card(CHOSEN).get_by_role("link", name="CSV"))
    assert rows.decode() == hymet("query", "surface", "--station", "A")
    hymet("token", "revoke", f"writer-{console.server.port}")
    console.link("Status").click()
    console.shows("You are signed out")
    expect(console.button("Sign out")).to_have_count(0)


@pytest.mark.usefixtures("surface")
def test_the_keyboard_alone_reaches_a_values_history(open_console):
    console = open_console("explore?stations=,")
    keyboard = console.page.keyboard

    def tab_to(target):
        expect(target).to_be_visible()
        for _ in range(80):
            keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"Tab does not reach {target}")

    tab_to(console.field("Search"))
    keyboard.insert_text("长沙")
    expect(console.page.get_by_role("button", name="station A 长沙")).to_be_visible()
    keyboard.press("ArrowDown")
    keyboard.press("Enter")
    tab_to(console.link("23.5"))
    keyboard.press("Enter")
    tab_to(console.button("Withdraw"))
    keyboard.press("Enter")
    expect(console.field("Token")).to_be_focused()
    keyboard.press("Escape")
    console.shows("Nothing was changed.")


@pytest.mark.usefixtures("surface")
def test_every_page_fits_a_phone_in_chinese(open_console):
    console = open_console(locale="zh-CN", viewport={"width": 360, "height": 700})
    pages = {
        "浏览": "22.5",
        "导入": "将文件拖到此处",
        "文件": "rows.csv",
        "梯级调度": "尚未运行",
        "状态": "落后小时数",
    }
    for page, text in pages.items():
        console.link(page).click()
        console.shows(text)
        expect(console.page.locator("html")).to_have_js_property("scrollWidth", 360)
    console.button("English").click()
    console.shows("Late stations")


@pytest.mark.usefixtures("surface")
def test_the_map_takes_its_tiles_from_a_configured_server(hymet, open_console):
    class Tiles(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if re.fullmatch(r"/\d+/\d+/\d+\.png", self.path) else 404)
            self.send_header("Content-Type", "image/png")
            self.end_headers()
            self.wfile.write(png())

    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as tiles:
        threading.Thread(target=tiles.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{tiles.server_port}"
        settings = f'tiles = "{origin}/{{z}}/{{x}}/{{y}}.png"\nattribution = "{MARKUP}"'
        hymet.write("store/hymet.toml", f"[console]\n{settings}\n")
        console = open_console(others=[origin])
        expect(console.page.locator(".leaflet-tile-loaded").first).to_be_attached()
        expect(console.page.locator(".credit")).to_have_text(MARKUP)
        tiles.shutdown()


def test_3600_stations_and_a_million_points_take_few_elements(hymet, open_console):
    places = "".join(f"S{i},2024-01-01,{i % 60 / 10},{i // 60 / 10 + 1},{i}\n" for i in range(3600))
    hymet("load", "many", hymet.write("many.csv", f"station,time,Lat,Lon,TEM\n{places}"))
    start = int(datetime(2022, 1, 1, tzinfo=UTC).timestamp())
    minutes = "".join(f"{start + 60 * i},{i % 311},{i % 7}\n" for i in range(1_000_000))
    file = hymet.write("long.csv", f"time,TEM,rain\n{minutes}")
    hymet("load", "long", file, "--station", "A", "--time-format", "%s", "--scale", "TEM=1")
    console = open_console("explore?dataset=many")
    console.shows("1–10 of 3,600")
    assert console.page.locator("*").count() < 1000
    console.field("Dataset").select_option("long")
    console.shows("1–10 of 43,201")
    console.button("All").click()
    console.shows("1–10 of 1,000,000")
    console.field("TEM (°C)").locator(".u-over").click()
    expect(console.card(CHOSEN).locator("tr.marked")).to_contain_text("2022-12-")
    assert console.page.locator("*").count() < 1000
