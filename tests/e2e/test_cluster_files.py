"""Packs on a real HDFS, in good times and bad."""

import http.client
import io
import json
import random
import shutil
import threading
from collections import Counter
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, quote, urlsplit

import fastavro
import pytest

from scripts.processes import HOST, free_ports, wait_until

MIB = 1 << 20
STANDBY = json.dumps({"RemoteException": {"exception": "StandbyException", "message": "standby"}})


def fetch(method, url):
    """The status, location and body of a reply."""
    parts = urlsplit(url)
    with closing(http.client.HTTPConnection(parts.netloc, timeout=120)) as connection:
        connection.request(method, f"{parts.path}?{parts.query}")
        reply = connection.getresponse()
        return reply.status, reply.headers["Location"], reply.read()


class Stub(ThreadingHTTPServer):
    """A NameNode that counts operations, and gives `answer`: by default, the real one's."""

    def __init__(self, real):
        self.real = real
        self.operations = Counter()
        self.answer = self.forward
        stub = self

        class Handler(BaseHTTPRequestHandler):
            def reply(self):
                stub.operations.update(parse_qs(urlsplit(self.path).query)["op"])
                status, location, body = stub.answer(self.command, self.path)
                self.send_response(status)
                if location:
                    self.send_header("Location", location)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            do_GET = do_PUT = do_POST = do_DELETE = reply  # noqa: N815 (http.server's names)

        super().__init__((HOST, 0), Handler)
        self.url = f"http://{HOST}:{self.server_port}"

    def forward(self, method, target):
        return fetch(method, self.real + target)

    def stand_by(self, _method, _target):
        return 403, None, STANDBY.encode()


@pytest.fixture
def stub(cluster):
    with Stub(f"http://{cluster.namenode.address}") as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


@pytest.fixture
def hymet(cluster, tmp_path):
    return cluster.node(tmp_path)


@pytest.fixture
def pack_url(cluster):
    def url(hymet, name, operation):
        path = quote(
            f"/{hymet.name}/{entry(hymet, name)['pack']}".replace("%", "%25").replace(":", "%3A")
        )
        return f"http://{cluster.namenode.address}/webhdfs/v1{path}?user.name=hymet&op={operation}"

    return url


def noise(size):
    return random.Random(size).randbytes(size)


def add(hymet, name, content=b"text"):
    hymet.write(name, content)
    hymet("files", "add", name, "--time", "2024-07-01T00:00")


def get(hymet, name):
    return hymet.run("files", "get", name, text=False).stdout


def entry(hymet, name):
    (row,) = hymet.rows("files", "ls", "--name", name)
    return row


@pytest.mark.parametrize("codec", ["null", "deflate"])
def test_packs_are_created_and_appended_to_under_any_name(cluster, tmp_path, pack_url, codec):
    folder = "雷达 a+b;c=d&e?#%%41:/%Y"
    rule = f"[[rule]]\nmatch = '*'\nfolder = '{folder}'\npack = 'day_%d'\ncodec = '{codec}'\n"
    hymet = cluster.node(tmp_path, extra=rule)
    files = {"a": b"first", "empty": b"", "large": noise(9 * MIB + 7)}
    for name, content in files.items():
        add(hymet, name, content)
    assert {name: get(hymet, name) for name in files} == files

    (pack,) = {row["pack"] for row in hymet.rows("files", "ls")}
    assert pack.startswith("雷达 a+b;c=d&e?#%41:/2024/day_01_")
    _, location, _ = fetch("GET", pack_url(hymet, "a", "OPEN"))
    reader = fastavro.reader(io.BytesIO(fetch("GET", location)[2]))
    assert reader.codec == codec
    assert b"".join(record["bytes"] for record in reader) == b"".join(files.values())


def test_a_node_with_another_root_is_refused(cluster, hymet, tmp_path):
    add(hymet, "a")
    stray = cluster.node(tmp_path / "stray", hymet.name, hdfs_root=f"/{hymet.name}_other")
    for words in [("add", stray.write("b", "b")), ("get", "a")]:
        assert "is not this store's folder" in stray.error("files", *words)
    assert "is not this store's folder" in stray.run("status", status=1).stdout
    assert "readable" in hymet("status")
    assert [row["name"] for row in hymet.rows("files", "ls")] == ["a"]


def test_javas_avro_reader_opens_a_file_from_its_pack_and_offset(cluster, hymet):
    add(hymet, "before")
    add(hymet, "wanted", noise(5000))
    row = entry(hymet, "wanted")
    program = Path(__file__).parent / "java" / "ReadBlock.java"
    printed = cluster.namenode.run(program, f"/{hymet.name}/{row['pack']}", row["offset"])
    assert printed == b"wanted\n" + noise(5000)


def test_many_files_share_their_appends_and_reads(cluster, tmp_path, stub):
    hymet = cluster.node(tmp_path, hdfs=[stub.url])
    files = {f"in/{n}_2024{n % 3 + 1:02}01.bin": noise(1000 + n) for n in range(900)}
    for name, content in files.items():
        hymet.write(name, content)
    hymet("files", "add", "in")
    hymet("files", "export", "out")
    assert {name: (tmp_path / "out" / name).read_bytes() for name in files} == files
    assert (stub.operations["CREATE"], stub.operations["OPEN"]) == (4, 3)  # the root's mark too
    assert stub.operations.total() < 25

    stub.operations.clear()
    assert hymet.report("files", "add", "in")["unchanged"] == len(files)
    assert get(hymet, "in/0_20240101.bin") == noise(1000)
    assert set(stub.operations) == {"OPEN"}  # The stored copies are verified, many to a read.
    assert stub.operations.total() < len(files) / 3


def test_a_copied_node_has_packs_of_its_own(cluster, tmp_path):
    first = cluster.node(tmp_path / "first")
    add(first, "a")
    shutil.copytree(first.folder, tmp_path / "second")
    second = cluster.node(tmp_path / "second", first.name)
    add(second, "b", b"from the copy")
    add(first, "c")
    a, b, c = (row["pack"] for row in second.rows("files", "ls"))
    assert a == c != b
    assert get(first, "b") == b"from the copy"


def test_the_active_namenode_is_found_and_remembered(cluster, tmp_path, stub):
    dead = f"http://{HOST}:{free_ports(1)[0]}"
    hymet = cluster.node(tmp_path, hdfs=[stub.url, dead, stub.real])
    add(hymet, "a", b"before the failover")
    stub.answer = stub.stand_by
    stub.operations.clear()
    add(hymet, "b", b"after it")
    assert [get(hymet, "a"), get(hymet, "b")] == [b"before the failover", b"after it"]
    assert entry(hymet, "a")["pack"] == entry(hymet, "b")["pack"]
    assert stub.operations.total() == 1


def test_a_failover_in_progress_is_waited_for(cluster, tmp_path, stub):
    hymet = cluster.node(tmp_path, hdfs=[stub.url], timeout="60s")
    stub.answer = lambda *call: (stub.forward if stub.operations.total() > 2 else stub.stand_by)(
        *call
    )
    add(hymet, "a")
    assert get(hymet, "a") == b"text"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((403, None, STANDBY.encode()), "is not an active NameNode"),
        ((404, None, b"<html>"), "does not answer as WebHDFS does"),
        ((200, None, b"{}"), "does not answer as WebHDFS does"),
        ((401, None, b""), "asks for a sign-in"),
    ],
)
def test_a_wrong_server_is_named(cluster, tmp_path, stub, answer, cause):
    hymet = cluster.node(tmp_path, hdfs=[stub.url], timeout="3s")
    hymet.write("a", "text")
    hymet("files", "ls")
    stub.answer = lambda *_: answer
    message = hymet.error("files", "add", "a")
    assert "HDFS" in message
    assert f"{HOST}:{stub.server_port} {cause}" in message


def test_a_dead_datanode_is_passed_over_and_its_token_never_shown(cluster, tmp_path, stub):
    hymet = cluster.node(tmp_path, hdfs=[stub.url])
    dead = f"{HOST}:{free_ports(1)[0]}"

    def answer(method, target, *, has_another=True):
        target, excludes, _ = target.partition("&excludedatanodes=")
        status, location, body = stub.forward(method, target)
        if location and not (excludes and has_another):
            location = f"http://{dead}/webhdfs/v1/a?op=OPEN&delegation=SECRET"
        return status, location, body

    stub.answer = answer
    add(hymet, "a")
    add(hymet, "b")
    assert get(hymet, "b") == b"text"
    stub.answer = lambda *call: answer(*call, has_another=False)
    for words in (["get", "a"], ["export", "out"]):
        message = hymet.error("files", *words)
        assert message.count(dead) == 1
        assert "SECRET" not in message


@pytest.mark.parametrize("size", [10, 8 * MIB])
def test_a_pack_whose_lease_is_held_is_left_for_the_next_part(hymet, pack_url, size):
    add(hymet, "a")
    _, location, _ = fetch("POST", pack_url(hymet, "a", "APPEND"))
    blocks = pack_url(hymet, "a", "GET_BLOCK_LOCATIONS")
    parts = urlsplit(location)
    with closing(http.client.HTTPConnection(parts.netloc)) as stalled:
        stalled.request("POST", f"{parts.path}?{parts.query}", headers={"Content-Length": "100"})
        wait_until(lambda: b'"isUnderConstruction":true' in fetch("GET", blocks)[2], "the lease")
        hymet.write("in/other_20240801.txt", "for a pack that is free")
        hymet.write("in/held_20240701.txt", noise(size))
        hymet("files", "add", "in")
        add(hymet, "z")
        assert get(hymet, "a") == b"text"
    assert get(hymet, "in/held_20240701.txt") == noise(size)
    assert get(hymet, "in/other_20240801.txt") == b"for a pack that is free"
    assert [row["pack"][-9:-5] for row in hymet.rows("files", "ls")] == ["0001", "0002"] * 2


def test_a_pack_that_is_short_or_missing_fails_only_the_files_that_are_lost(hymet, pack_url):
    for name in "abc":
        add(hymet, name, noise(2000))
    cut = pack_url(hymet, "a", f"TRUNCATE&newlength={int(entry(hymet, 'b')['offset']) + 100}")
    wait_until(lambda: b"true" in fetch("POST", cut)[2], "the truncation")
    assert hymet.error("files", "export", "out").count("the pack ends too soon") == 2
    assert [path.name for path in (hymet.folder / "out").iterdir()] == ["a"]
    fetch("DELETE", pack_url(hymet, "a", "DELETE"))
    assert "the pack is missing" in hymet.error("files", "get", "a")
    add(hymet, "d")
    assert get(hymet, "d") == b"text"


@pytest.mark.long  # HBase may end in safe mode
def test_safe_mode_refuses_writes_and_serves_reads(cluster, hymet):
    add(hymet, "a")
    hymet.write("small_20240701.txt", "for the pack that exists")
    hymet.write("large_20240801.bin", noise(8 * MIB))
    cluster.namenode.set_safe_mode(on=True)
    try:
        for name in ("small_20240701.txt", "large_20240801.bin"):
            message = hymet.error("files", "add", name)
            assert f"HDFS at {cluster.namenode.address}" in message
            assert "is in safe mode" in message
        assert get(hymet, "a") == b"text"
    finally:
        cluster.namenode.set_safe_mode(on=False)
        cluster.up()
    assert hymet.report("files", "add", "small_20240701.txt", "large_20240801.bin")["new"] == 2


@pytest.mark.long  # HBase may end with its NameNode
def test_a_server_reports_that_hdfs_is_down_and_resumes_unaided(cluster, server):
    server.write("PUT", "/v1/files/a", "before", status=201)
    try:
        cluster.namenode.kill()
        refused = server.write("PUT", "/v1/files/b", "during", status=503)
        assert f"HDFS is unavailable: {cluster.namenode.address}" in refused.text
        server.get("/v1/files/a", status=503, headers={"Cache-Control": "no-cache"})
    finally:
        cluster.up()
    server.get("/v1/files/b", status=404)
    server.write("PUT", "/v1/files/b", "after", status=201)
    assert [server.get(f"/v1/files/{name}").text for name in "ab"] == ["before", "after"]
