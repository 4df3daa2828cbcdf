"""Rows, gaps and stations over HTTP: the command line's answers, from a store that they share."""

import gzip
import hashlib
import json
import os
import re
import shlex
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from pathlib import Path

import pytest
from wire import SANITIZED

ROWS = "/v1/datasets/obs/rows"
SURFACE = """\
station,time,TEM,PRE_1h,sky
A,2024-07-01 19:00,29.5,2,clear
A,2024-07-01 21:00,26.4,999990,"rain, 雷"
A,2024-07-01 22:00,25.1,3,=1+1
B,2024-07-01 19:00,35.2,0,
B,2024-07-01 20:00,999999,0.4,haze
"""
CORRECTION = "station,time,TEM\nA,2024-07-01 19:00,28.5\n"
STATIONS = """\
station,name,lat,lon,region,basin,aliases,valid_from
A,Town,28.1,112.9,430104,湘江,0-20000-0-A,
A,Airport,28.6,113.4,430121,,,2024-07-01T20:30+08:00
B,Lake,29.4,113.1,430602,Dongting Lake,,
"""


def as_query(options):
    """Options as a person types them into a URL, with a bare `+` for a plus or a space."""
    parameters = []
    for word in shlex.split(options):
        if word.startswith("--"):
            parameters.append(word[2:].replace("-", "_"))
        else:
            escaped = re.sub(r"[^ -~]", lambda c: "%" + c[0].encode().hex("%"), word)
            parameters[-1] += "=" + escaped.replace(" ", "+")
    return "&".join(parameters)


def one_row(station, value, minute=0):
    return f"station,time,x\n{station},2024-07-01T00:{minute:02}Z,{value}\n"


def curl(server, *words, stdin=None):
    header = "Authorization: " + server.writer["Authorization"]
    command = ["curl", "-sS", "--noproxy", "*", "-H", header, *map(str, words)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stdout


@pytest.fixture
def filled(server):
    server.write("POST", "/v1/stations", STATIONS.encode())
    server.write("POST", f"{ROWS}?tz=+08:00&step=1h", SURFACE.encode())
    server.write("POST", ROWS, CORRECTION, correction="CCA")
    server.write("POST", "/v1/stations", "station,name\nB,Shore\n")
    return server


@pytest.mark.parametrize(
    ("command", "path", "spread"),
    [
        (
            "query obs",
            ROWS,
            [
                "",
                "--station 0-20000-0-A --elements name,TEM",
                "--from 2024-07-01T20:00+08:00 --to '2024-07-01 21:00+08:00'",
                "--at '2024-07-01 16:45' --tz +05:45",
                "--where time>2024-07-01T20:00+08:00",
                "--where \"time between 2024-07-01T20:00+08:00 and '2024-07-01 21:00+08:00'\"",
                "--at 2024-07-01 --tz Etc/GMT+3",
                "--as-of 1 --elements name,TEM",
                "--as-of 2999-01-01T00:00+08:00",
                "--latest --basin 'Dongting Lake,湘江'",
                "--where 'TEM>=26 and PRE_1h<1' --order TEM:desc --limit 1",
                "--agg sum(PRE_1h),max(TEM) --every 1d --day-ends 20:00 --min-coverage 0.05",
                "--agg sum(PRE_1h) --rolling 3h --having sum_PRE_1h>2",
                "--agg mean(TEM) --by region --bbox 112,28,114,29",
            ],
        ),
        (
            "gaps obs",
            "/v1/datasets/obs/gaps",
            ["", "--summary", "--elements TEM --step 30min --as-of 1 --tz +09:00 --station B"],
        ),
        (
            "stations ls",
            "/v1/stations",
            ["", "--periods --tz +08:00", "--as-of 1", "--at 2024-07-01T20:00+08:00 --region 4301"],
        ),
    ],
)
def test_reads_equal_the_command_s(hymet, filled, command, path, spread):
    for options in spread:
        words = [*command.split(), *shlex.split(options)]
        answer = filled.get(f"{path}?{as_query(options)}")
        assert answer.json["rows"], options
        assert answer.text == hymet(*words, "--format", "json")
        table = filled.get(f"{path}?{as_query(options)}&format=csv")
        assert table.text == hymet(*words)
        assert table.headers["Content-Type"].startswith("text/csv")


def test_a_flag_may_be_spelled_out(filled):
    counts = [len(filled.get(ROWS, latest=value).json["rows"]) for value in ("", "true", "false")]
    assert counts == [2, 2, 5]


@pytest.mark.parametrize(
    ("body", "options"),
    [
        (SURFACE, "--tz Asia/Shanghai --input-tz +00:00 --scale TEM=0.1 --drop sky"),
        (
            "when;v\n01/02/24 08:00;1,5\n",
            "--station A --time-column when --tz +08:00 --time-format '%d/%m/%y %H:%M'",
        ),
        ('[{"station": "A", "time": "2024-07-01", "x": 1, "y": null}]', ""),
        ("station,x\nA,1\nA,2\n", "--time 2024-07-01T08:00+08:00 --on-conflict last"),
        (one_row("A", 1) + "B,soon,2\n", "--skip-bad"),
    ],
)
def test_a_body_loads_as_a_file_does(hymet, server, body, options):
    theirs = hymet.report("load", "file", hymet.write("rows", body), *shlex.split(options))
    ours = server.write("POST", f"{ROWS}?{as_query(options)}", body.encode()).json
    for name in ("revision", "rows", "new", "merged_rows"):
        assert ours[name] == theirs[name]
    assert hymet("query", "obs") == hymet("query", "file")


def test_a_station_list_loads_as_a_file_does(hymet, server):
    body = "no,lat,lon\nA,3427,11620\n"
    options = "--station-column no --degrees dm --valid-from 2016-01-01T08:00+08:00"
    other = ["--store", "other"]
    report = hymet.report("stations", "load", hymet.write("list", body), *options.split(), *other)
    assert server.write("POST", f"/v1/stations?{as_query(options)}", body).json == report
    assert hymet("stations", "ls") == hymet("stations", "ls", *other)


def test_a_body_is_always_applied_and_history_names_its_sender(hymet, server):
    for value in (1, 2, 1):
        server.write("POST", ROWS, one_row("A", value), file_name="logger.csv")
        assert server.get(ROWS).json["rows"][0][2] == value
    history = hymet("history", "obs", "--station", "A", "--at", "2024-07-01")
    assert history.count("logger.csv") == history.count(f"writer-{server.port}") == 3


def assert_problem(answer, status, words):
    assert answer.status == answer.json["status"] == status, answer.text
    assert answer.headers["Content-Type"] == "application/problem+json"
    assert {"type", "title", "detail", "remedy"} <= answer.json.keys()
    assert words in answer.json["detail"] + " " + answer.json["remedy"]


def test_a_wrong_read_is_a_problem_that_names_parameters(filled):
    for path, status, words in [
        ("/v1/datasets/ob/rows", 404, "'obs'"),
        (f"{ROWS}?elements=TEN", 404, "'TEM'"),
        (f"{ROWS}?station=--as-of", 404, "'--as-of'"),
        (f"{ROWS}?asof=1", 400, "'as_of'"),
        (f"{ROWS}?agg=sum(PRE_1h)&every=1d&day_ends=late", 400, "day_ends='late'"),
        (f"{ROWS}?agg=sum(PRE_1h)&min_coverage=0.9", 400, "`min_coverage` needs"),
        (f"{ROWS}?every=1d", 400, "as in agg='sum("),
        (f"{ROWS}?latest=maybe", 400, "`latest` cannot be"),
        ("/v1/datasets/obs/gaps?step=often", 400, "step='often'"),
        ("/v1/stations?bbox=1,2,3", 400, "four numbers"),
        ("/v1/stations?basin=Dongting", 404, "'Dongting Lake'"),
    ]:
        assert_problem(filled.get(path, status=None), status, words)


def test_a_bad_body_changes_nothing(hymet, filled):
    def state():
        return filled.get(ROWS).text, hymet("dataset", "ls"), hymet("stations", "ls", "--periods")

    before = state()
    good = "station,time,lat,lon,new\nC,2024-07-02 08:00,1,2,3\n"
    for path, body, status, words in [
        (ROWS, good + "C,soon,1,2,3\n", 422, "line 3"),
        (ROWS, good + 'C,"2024-07-02 09:00,1,2,3\n', 422, "line 3"),
        (ROWS, good + "C,2024-07-02 08:00,1,2,4\n", 409, "`on_conflict`"),
        (ROWS, '[{"station": "C", "time": "2024-07-02", "new": 1}, {"sta', 422, "request body"),
        (ROWS, good.encode() + b"\xb3\xa4,2024-07-02 09:00,1,2,3\n", 422, "encoding"),
        (ROWS, good + "C" * 200 + ",2024-07-02 09:00,1,2,3\n", 413, "station_id_bytes"),
        (ROWS, "", 422, "request body"),
        (f"{ROWS}?correction=soon", good, 400, "'soon'"),
        ("/v1/datasets/other/rows", good, 422, "as in tz=Asia/Shanghai"),
        ("/v1/stations", "station,lat,lon\nC,1,2\nD,95,2\n", 422, "line 3"),
        ("/v1/stations", "station,name\nC,One\nC,Two\n", 409, "line 2"),
    ]:
        assert_problem(filled.write("POST", path, body, status=None), status, words)
        assert state() == before
    assert filled.write("POST", f"{ROWS}?dry_run", good).json["rows"] == 1
    assert state() == before


@pytest.mark.parametrize("stations", [2, 60_000])
@pytest.mark.parametrize("chunked", [False, True])
def test_curl_sends_and_fetches_rows(hymet, server, chunked, stations):
    rows = "".join(f"S{i:05},2024-07-01T00:00:00Z,{i % 900}\n" for i in range(stations))
    text, url = "station,time,x\n" + rows, server.url + ROWS
    if chunked:
        report = curl(server, "-X", "POST", "-T", "-", url, stdin=text)
    else:
        report = curl(server, "--data-binary", f"@{hymet.write('rows.csv', text)}", url)
    assert json.loads(report)["rows"] == stations
    assert curl(server, url + "?format=csv") == text


def test_curl_s_option_that_drops_line_ends_is_noticed(hymet, server):
    answer = curl(server, "-d", f"@{hymet.write('rows.csv', SURFACE)}", server.url + ROWS)
    assert "curl --data-binary" in json.loads(answer)["remedy"]


def test_every_reader_sees_each_acknowledged_write(hymet, start_server):
    servers = [start_server(), start_server()]
    for turn in range(12):
        body = (
            f"station,time,name,x,e{turn}\nA,2024-07-01,N{turn},{turn},1\nS{turn},2024-07-01,,0,1\n"
        )
        if turn % 3 == 2:
            hymet("load", "obs", hymet.write("rows.csv", body))
        else:
            servers[turn % 3].write("POST", ROWS, body)
        answers = [server.get(ROWS).json for server in servers]
        answers.append(json.loads(hymet("query", "obs", "--format", "json")))
        for answer in answers:
            assert (answer["revision"], len(answer["rows"])) == (turn + 1, turn + 2)
            assert answer["rows"][0][2:] == [f"N{turn}", turn, *[1] * (turn + 1)]
        for server in servers:
            assert server.get("/v1/stations").json["rows"][0][:2] == ["A", f"N{turn}"]


def test_concurrent_writers_of_one_row_lose_nothing(hymet, start_server):
    """They also race to create the dataset, and to add their stations."""
    servers = [start_server(), start_server()]
    assert all(server.writer for server in servers)

    def send(writer):
        revisions = []
        for minute in range(20):
            body = one_row(f"S{writer}", minute, minute)
            revisions.append(servers[writer % 2].write("POST", ROWS, body).json["revision"])
            seen = servers[1 - writer % 2].get(ROWS, station=f"S{writer}").json["rows"]
            assert [row[2] for row in seen] == list(range(minute + 1))
        return revisions

    with ThreadPoolExecutor(8) as pool:
        revisions = [revision for sent in pool.map(send, range(8)) for revision in sent]
    assert sorted(revisions) == list(range(1, 161))
    assert len(hymet.rows("query", "obs")) == 160


def flow_by_days(years):
    """Fifteen-minute flow as CSV, in the spelling that a query gives."""
    yield b"station,time,flow,stage\n"
    for number in range(years * 365):
        day = date(1945, 1, 1) + timedelta(days=number)
        start = f"0-20000-0-07010000,{day}T"
        yield "".join(
            f"{start}{i // 4:02}:{i % 4 * 15:02}:00Z,{(number * 31 + i * i) % 7919}.5,{i}.25\n"
            for i in range(96)
        ).encode()


@pytest.fixture
def small_server(start_server):
    """A server on at most two cores, since each core that it may use has its own buffers."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:2])
    try:
        return start_server()
    finally:
        os.sched_setaffinity(0, cores)


def test_eighty_years_go_in_and_come_out_in_flat_memory(small_server):
    server = small_server
    status, done = Path(f"/proc/{server.process.pid}/status"), threading.Event()
    sent, received = hashlib.sha256(), hashlib.sha256()

    def watch():
        peak = 0
        while not done.wait(0.002):
            peak = max(peak, int(re.search(r"RssAnon:\s+(\d+)", status.read_text())[1]) * 1024)
        return peak

    def body():
        for piece in flow_by_days(80):
            sent.update(piece)
            yield piece

    with ThreadPoolExecutor(1) as pool:
        peak = pool.submit(watch)
        try:
            assert server.write("POST", ROWS, body()).json["rows"] == 2_803_200
            connection = server.connect()
            connection.request("GET", ROWS + "?format=csv")
            reply, size = connection.getresponse(), 0
            while piece := reply.read(1 << 20):
                received.update(piece)
                size += len(piece)
            connection.close()
        finally:
            done.set()
    assert received.digest() == sent.digest()
    gathered_for_the_cache = 32 << 20
    assert SANITIZED or peak.result() < size / 3 + gathered_for_the_cache


def test_a_body_may_state_its_compression_and_its_charset(hymet, server):
    def table(day):
        return f"station,time,sky\n武汉,2024-07-0{day},晴\n"

    gbk = {"Content-Encoding": "gzip", "Content-Type": 'text/csv; charset="GBK"'}
    server.write("POST", ROWS, gzip.compress(table(1).encode("gbk")), headers=gbk)
    server.write("POST", ROWS, table(2))  # the charset spoke of that body alone
    server.write("POST", ROWS, table(3).encode("gbk"), encoding="gbk")
    server.write("POST", ROWS, table(4), headers={"Content-Type": "text/csv;charset=UTF-8"})
    server.write("POST", ROWS, table(5).encode("gbk"))
    assert [(row["station"], row["sky"]) for row in hymet.rows("query", "obs")] == [
        ("武汉", "晴")
    ] * 5
    listed = gzip.compress("station,name\nA,长沙\n".encode("gbk"))
    server.write("POST", "/v1/stations", listed, headers=gbk)
    assert "长沙" in hymet("stations", "ls")
    server.write("POST", ROWS, b"x", headers={"Content-Encoding": "br"}, status=415)
    server.write("PUT", "/v1/files/a.csv", listed, headers=gbk, status=415)
