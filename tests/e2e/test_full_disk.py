"""A full disk refuses writes, stops no read or deletion, and leaves nothing to clean up."""

import random
import shutil

import pytest
from disks import MIB, Disk, move_store
from waiting import column, eventually, running

pytestmark = pytest.mark.embedded
ROWS = "/v1/datasets/obs/rows"


@pytest.fixture(params=["tmpfs", "ext4"])
def disk(request, hymet):
    with Disk(hymet.folder, request.param, 48 * MIB) as mounted:
        move_store(hymet, mounted.path / "store")
        yield mounted


def noise(size):
    return random.Random(size).randbytes(size)


def sheet(count, station="s"):
    """About 25 stored bytes a row."""
    chance = random.Random(count)
    lines = (
        f"{station}{row // 1000},{2000 + row % 1000}-01-01,"
        + ",".join(str(chance.getrandbits(50)) for _ in range(4))
        for row in range(count)
    )
    return "\n".join(["station,time,a,b,c,d", *lines, ""])


def test_a_server_refuses_writes_and_resumes_unaided(disk, hymet, server):
    server.write("POST", ROWS, sheet(5))
    server.write("PUT", "/v1/files/old", b"old", status=201)
    disk.fill()

    for method, path, body in [
        ("POST", ROWS, sheet(6)),
        ("PUT", "/v1/files/new", b"new"),
        ("POST", "/v1/stations", "station,name\ns0,first\n"),
    ]:
        assert "disk is full" in server.write(method, path, body, status=507).json["detail"]
    assert "disk is full" in server.get("/healthz", status=503).text
    assert server.get("/v1/status").json["faults"] == ["the disk"]
    assert server.get(ROWS, format="csv").text == sheet(5)
    assert server.get(ROWS, format="xlsx").body.startswith(b"PK")
    assert server.get("/v1/files/old").body == b"old"

    disk.empty()
    server.get("/healthz")
    server.write("POST", ROWS, sheet(6))
    server.write("PUT", "/v1/files/new", b"new", status=201)
    assert hymet("query", "obs") == sheet(6)


def test_a_server_is_unwell_while_its_writes_do_not_fit(disk, hymet, server):
    server.write("POST", ROWS, sheet(5))
    disk.fill(leaving=2 * MIB)
    server.write("PUT", "/v1/files/large", noise(3 * MIB), status=507)
    server.get("/healthz", status=503)
    server.write("PUT", "/v1/files/small", b"small", status=201)
    server.get("/healthz")
    server.write("POST", ROWS, sheet(200_000), status=507)
    server.get("/healthz", status=503)
    disk.empty()
    server.get("/healthz")
    assert hymet("query", "obs") == sheet(5)


def test_commands_read_and_delete(disk, hymet):
    hymet("load", "obs", hymet.write("a.csv", sheet(5)))
    hymet("load", "large", hymet.write("large.csv", sheet(20_000)))
    hymet("files", "add", "a.csv")
    hymet("token", "create", "leaked", "--scope", "write")
    shutil.rmtree(hymet.store / "scratch")
    (hymet.store / "tables" / "lock.mdb").unlink()  # as a careful copy of the store would
    disk.fill()

    assert hymet("query", "obs") == hymet("files", "get", "a.csv") == sheet(5)
    hymet("query", "obs", "-o", "obs.xlsx")
    assert ": full" in hymet.run("status", status=1).stdout
    hymet("token", "revoke", "leaked")
    disk.fill()
    hymet.write("b.csv", sheet(6))
    for words in [("load", "obs", "b.csv"), ("files", "add", "b.csv")]:
        assert "disk is full" in hymet.error(*words)
    hymet("dataset", "drop", "large", "--yes")
    assert [row["name"] for row in hymet.rows("dataset", "ls")] == ["obs"]


@pytest.mark.parametrize("words", [("load", "obs", "large.csv"), ("files", "add", "large")])
def test_a_write_that_does_not_fit_gives_its_room_back(disk, hymet, words):
    hymet("load", "obs", hymet.write("a.csv", sheet(5)))
    is_load = words[0] == "load"
    hymet.write(words[-1], sheet(200_000, "t") if is_load else noise(30 * MIB))
    disk.fill(leaving=3 * MIB if is_load else 24 * MIB)
    free = disk.free
    assert "Free some disk space" in hymet.error(*words)
    assert disk.free > free - MIB // 2
    assert hymet("query", "obs") == sheet(5)
    disk.empty()
    hymet(*words)


@pytest.mark.long
def test_a_load_of_several_commits_gives_its_room_back(disk, hymet):
    hymet("load", "obs", hymet.write("a.csv", sheet(5)))
    disk.fill(leaving=22 * MIB)
    assert "No space" in hymet.error("load", "obs", hymet.write("large.csv", sheet(1_200_000, "t")))
    assert disk.free > 18 * MIB
    hymet("load", "obs", hymet.write("b.csv", sheet(6)))
    hymet("check")


def test_an_append_is_taken_back_if_its_entries_do_not_fit(disk, hymet):
    hymet("files", "add", hymet.write("first", "first"))
    for number in range(6000):
        hymet.write(f"many/{number:0200}", "")
    (pack,) = hymet.store.rglob("*.avro")
    before = pack.read_bytes()
    disk.fill(leaving=3 * MIB)
    assert "cannot write to the store: No space" in hymet.error("files", "add", "many")
    assert pack.read_bytes() == before
    disk.empty()
    hymet("files", "add", "many")
    assert list(hymet.store.rglob("*.avro")) == [pack]


def test_a_store_is_made_on_a_disk_with_any_little_room(disk, hymet):
    hymet.write("a.csv", sheet(5))
    for pages in [*range(8), 18, 20, 22, 24, 26, 90]:
        disk.fill(leaving=pages * 4096)
        assert "Free some disk space" in hymet.error("load", "obs", "a.csv")
        disk.empty()
        hymet("load", "obs", "a.csv")
        shutil.rmtree(hymet.store)


@pytest.mark.parametrize("leaving", [0, 2 * MIB, 24 * MIB])
def test_watched_files_wait_for_room(disk, hymet, leaving):
    rules = '[[rule]]\nmatch = "*.csv"\nload = { dataset = "obs" }\nafter = "remove"\n'
    rules += '[[rule]]\nmatch = "*"\nafter = "remove"\n'
    hymet.write(hymet.store / "hymet.toml", f'[watch]\nquiet = "0s"\nsettle = "0s"\n{rules}')
    hymet("load", "obs", hymet.write("a.csv", sheet(5)))
    late = hymet.write("in/b.csv", sheet(6))
    large = hymet.write("in/large", noise(leaving + MIB))
    disk.fill(leaving)
    with running(hymet, "watch", "in") as watcher:
        eventually(lambda: "Free some disk space" in watcher.log())
        assert large.exists()
        assert hymet.rows("files", "aside") == []
        disk.empty()
        eventually(lambda: not large.exists() and not late.exists())
    assert len(column(hymet, "obs", "a")) == 6
    assert hymet.run("files", "get", "in/large", text=False).stdout == noise(leaving + MIB)
