"""`expire` destroys what is past its keep and nothing else, and reads of it say so."""

import contextlib
import os
import random
import re
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import lmdb
import pytest
from clocks import shifted
from disks import MIB, Disk, move_store
from music_store import CONFIG, PASSWORD, call
from sql_servers import Database, postgres  # noqa: F401
from thrift_tap import Tap
from tracing import STRACE

# ruff: noqa: F811 (the fixtures are imported)

NOW = datetime.now(UTC)
RULE = '[[rule]]\nmatch = "*.bin"\ncode = "RADAR"\nkeep = "30d"\n'


def day(age):
    return f"{NOW - timedelta(days=age):%Y-%m-%d}"


@contextlib.contextmanager
def days_ago(hymet, age):
    """A store's times of writing never fall, so go from the oldest to the newest."""
    env = hymet.env
    hymet.env = env | shifted(f"{-age:+}d")
    yield
    hymet.env = env


def add(hymet, age, name, content="bytes", data_age=None):
    path = hymet.write(name, content)
    time = (NOW - timedelta(days=age if data_age is None else data_age)).timestamp()
    os.utime(path, (time, time))
    with days_ago(hymet, age):
        hymet("files", "add", name)


def names(hymet, *words):
    return [row["name"] for row in hymet.rows("files", "ls", *words)]


def packs(hymet):
    return {row["name"]: row["pack"] for row in hymet.rows("files", "ls")}


def due(hymet, *words):
    return [pack["path"] for pack in hymet.report("expire", *words)["packs"]]


@pytest.mark.both_profiles
def test_only_a_pack_whose_data_and_arrival_are_both_past_its_rule_goes(hymet, server):
    add(hymet, 41, "forever.txt")
    assert "no rule or dataset has a keep" in hymet.run("expire", "--yes").stderr
    hymet.write("store/hymet.toml", RULE)
    add(hymet, 40, "old.bin")
    add(hymet, 40, "ruleless.txt")
    add(hymet, 40, "forecast.bin", data_age=20)
    add(hymet, 29, "young.bin")
    add(hymet, 0, "archive_19980701.bin")
    before = packs(hymet)
    tag = server.get("/v1/files/old.bin").headers["ETag"]

    assert due(hymet) == [before["old.bin"]]
    assert packs(hymet) == before
    assert due(hymet, "--yes") == [before.pop("old.bin")]
    assert packs(hymet) == before
    assert all(hymet("files", "get", name) == "bytes" for name in before)
    assert due(hymet) == []
    assert "5, 25 B" in hymet("status")

    server.get("/v1/files/old.bin", headers={"If-None-Match": tag}, status=410)
    server.get("/v1/files/never.bin", status=404)
    assert "'old.bin' has expired" in hymet.error("files", "get", "old.bin")
    assert "old.bin" not in hymet("search", "bin")
    that_day = {"from_": day(40), "to": day(40)}
    server.get("/v1/files", name="old*", status=410)
    server.get("/v1/files", code="RADAR", **that_day, status=410)
    assert server.get("/v1/files", **that_day).json["expired"]
    assert "expired" not in server.get("/v1/files", name="*.txt", **that_day).json
    assert "have expired" in hymet.error("files", "export", "out", "--name", "old*")
    assert names(hymet, "--from", day(60), "--to", day(50)) == []


@pytest.mark.embedded
def test_a_pack_stays_for_any_file_in_it_that_must(hymet):
    for name in "a.bin", "b.txt":  # which share a pack, since they came before the rule
        add(hymet, 40, name)
    hymet.write("store/hymet.toml", RULE)
    report = hymet.report("expire", "--yes")
    assert (report["packs"], report["waiting"]) == ([], 1)

    shared = '[[rule]]\nmatch = "*.{}"\npack = "all"\n{}\n'
    hymet.write("store/hymet.toml", shared.format("x", 'keep = "30d"') + shared.format("y", ""))
    for name in "c.x", "d.y":
        add(hymet, 40, name)
    assert due(hymet, "--yes") == ["all_keep30d_local_0001.avro"]
    add(hymet, 0, "c.x")
    assert packs(hymet)["c.x"] == "all_keep30d_local_0002.avro"
    assert names(hymet) == ["a.bin", "b.txt", "c.x", "d.y"]


@pytest.mark.embedded
def test_records_without_entries_are_judged_too(hymet):
    hymet.write("store/hymet.toml", RULE)
    add(hymet, 40, "old.bin")
    (hymet.store / "tables").rename(hymet.folder / "older")
    subprocess.run(["cp", "-a", "older", "store/tables"], cwd=hymet.folder, check=True)
    add(hymet, 0, "late.bin", data_age=40)
    subprocess.run(["cp", "-aT", "older", "store/tables"], cwd=hymet.folder, check=True)
    assert names(hymet) == ["old.bin"]
    assert due(hymet, "--yes") == []


@pytest.mark.both_profiles
def test_an_older_version_never_becomes_current(hymet):
    hymet.write("store/hymet.toml", RULE)
    add(hymet, 50, "a.bin", "first")
    add(hymet, 50, "b.bin", "first", data_age=45)
    add(hymet, 40, "a.bin", "second")
    add(hymet, 1, "b.bin", "second")
    add(hymet, 0, "holds_the_first_pack.bin", data_age=50)
    assert hymet.report("expire", "--yes")["files"] == 3
    assert "has expired" in hymet.error("files", "get", "a.bin")
    assert "has expired" in hymet.error("files", "get", "b.bin", "--as-of", day(10))
    assert "had not arrived" in hymet.error("files", "get", "b.bin", "--as-of", day(60))
    assert hymet("files", "get", "b.bin") == "second"
    hymet("check")
    hymet("reindex")
    assert names(hymet, "--versions") == ["b.bin", "holds_the_first_pack.bin"]


def killed_at(hymet, call, number, *words):
    """Returns whether the command got as far as that call."""
    tracer = [*STRACE, "-fqq", "-o/dev/null", f"--inject={call}:signal=KILL:when={number}"]
    tracer.append("-ETMPDIR=/nonexistent")  # where the thread sanitiser would unlink a file first
    command = [*tracer, f"--trace={call}", hymet.program, *words]
    return subprocess.run(command, env=hymet.env, capture_output=True, check=False).returncode != 0


@pytest.mark.embedded
@pytest.mark.parametrize("step", [("fdatasync", 2), ("fdatasync", 3), ("unlinkat", 1)])
def test_the_next_run_finishes_one_that_was_killed(hymet, step):
    hymet.write("store/hymet.toml", RULE)
    add(hymet, 40, "old.bin")
    pack = hymet.store / "packs" / packs(hymet)["old.bin"]
    assert killed_at(hymet, *step, "expire", "--yes")
    add(hymet, 0, "late.bin", data_age=40)
    assert all(hymet("files", "get", name) == "bytes" for name in names(hymet))
    hymet("expire", "--yes")
    assert not pack.exists()
    assert hymet("files", "get", "late.bin") == "bytes"
    assert "has expired" in hymet.error("files", "get", "old.bin")


@pytest.mark.embedded
def test_a_server_keeps_no_room_of_a_deleted_pack_and_a_link_keeps_its_bytes(hymet, server):
    hymet.write("store/hymet.toml", RULE)
    add(hymet, 41, "linked.bin")
    add(hymet, 40, "open.bin")
    link = hymet.folder / "link.avro"
    link.hardlink_to(hymet.store / "packs" / packs(hymet)["linked.bin"])
    linked = link.read_bytes()
    server.get("/v1/files/open.bin")
    hymet("expire", "--yes")
    held = Path(f"/proc/{server.process.pid}/fd").iterdir()
    assert not any(file.stat().st_size for file in held if ".avro" in str(file.resolve()))
    assert link.read_bytes() == linked


@pytest.mark.both_profiles
def test_a_watched_folder_brings_nothing_back(hymet):
    hymet.write("store/hymet.toml", RULE + 'load = { dataset = "d", tz = "UTC" }\n')
    file = hymet.write("in/a_19980701.bin", "station,time,TEM\nA,1998-07-01 08:00,1\n")
    os.utime(file, (0, 0))
    with days_ago(hymet, 40):
        hymet("watch", "in", "--once")
    hymet("dataset", "set", "d", "--keep", "30d")
    report = hymet.report("expire", "--yes")
    assert (report["files"], report["rows"]) == (1, 1)
    os.utime(file, (1, 1))
    with days_ago(hymet, -1):
        hymet("watch", "in", "--once")
    assert names(hymet) == []
    assert "have expired" in hymet.error("query", "d")


def test_a_pull_brings_nothing_back(hymet, postgres):
    sql = "select 'A' stcd, timestamp '1998-07-01 08:00' tm, 1 rz"
    hymet.write("store/hymet.toml", Database("postgresql", postgres).source("s", sql, tz="UTC"))
    with days_ago(hymet, 40):
        hymet("pull", "s")
    hymet("dataset", "set", "s", "--keep", "30d")
    assert hymet.report("expire", "--yes")["rows"] == 1
    assert hymet.report("pull", "s", "--all")["loaded"] == 0


def load(hymet, age, dates, *options, stations="AB", rain=1):
    """Hourly rows for whole UTC days."""
    rows = [f"{s},{d}T{h:02}:00Z,{rain},5" for s in stations for d in dates for h in range(24)]
    file = hymet.write("rows.csv", "\n".join(["station,time,PRE_1h,GST_5cm", *rows]))
    with days_ago(hymet, age):
        return hymet.report("load", "d", file, "--tz", "+08:00", "--again", *options)["revision"]


def days_of(hymet, *words):
    return sorted({row["time"][:10] for row in hymet.rows("query", "d", "--tz", "UTC", *words)})


@pytest.fixture
def aged(hymet):
    """Of its days, those 42 and 41 days old are due."""
    load(hymet, 45, [day(42)], stations="ABC")
    load(hymet, 44, [day(age) for age in (42, 41, 28, 27, 26)], rain=2)
    load(hymet, 0, ["1998-07-01"])
    hymet("dataset", "set", "d", "--keep", "30d")
    return hymet


@pytest.mark.both_profiles
def test_only_days_whose_rows_and_arrival_are_both_past_the_keep_go(aged, server):
    hymet = aged
    kept = ["1998-07-01", day(28), day(27), day(26)]
    listed = {"name": "d", "rows": 5 * 24, "days": 2, "first": day(42), "last": day(41)}
    paths = ["/v1/datasets/d/rows", "/v1/datasets/d/history", "/v1/datasets/d/gaps"]
    tags = [server.get(path, at=day(41)).headers.get("ETag", '"none"') for path in paths]
    everything = server.get(paths[0])
    assert hymet.report("expire")["datasets"] == [listed]
    assert len(days_of(hymet)) == 6
    assert hymet.report("expire", "--yes")["datasets"] == [listed]
    assert hymet.report("expire")["datasets"] == []

    hymet("check")
    assert days_of(hymet) == kept
    after = server.get(paths[0], headers={"If-None-Match": everything.headers["ETag"]}).json
    shown = hymet.report("dataset", "show", "d")
    assert len(after["rows"]) == shown["rows"] == 8 * 24
    assert (shown["keep"], shown["expired"]) == ("30d", [{"first": day(42), "last": day(41)}])
    for path, tag in zip(paths, tags, strict=True):
        server.get(path, at=day(41), headers={"If-None-Match": tag}, status=410)
    for asked in [
        {"from_": day(50)},
        {"last": "60d"},
        {"to": day(41)},
        {"station": "C"},
        {"as_of": 2},
        {"agg": "sum(PRE_1h)"},
        {"agg": "sum(PRE_1h)", "every": "1d", "at": day(40)},  # whose day began in UTC's before
        {"agg": "sum(PRE_1h)", "rolling": "20d", "at": day(27)},
    ]:
        server.get(paths[0], status=410, **asked)
    assert days_of(hymet, "--as-of", 2, "--from", day(30)) == kept[1:]
    assert days_of(hymet, "--latest") == [day(26)]
    assert {row["time"][:4] for row in hymet.rows("changes", "d", "--since", 0)} >= {"1998"}
    assert "have expired" in hymet.error("undo", "d", 1, "--anyway")
    assert "is an expiry" in hymet.error("undo", "d", shown["revision"])


@pytest.mark.embedded
def test_the_remedy_of_a_refused_total_works(aged):
    aged("expire", "--yes")
    for windows in [], ["--every=1d"], ["--every=3h"], ["--every=1w"], ["--rolling=2d"]:
        total = ["query", "d", "--agg=sum(PRE_1h),max(GST_5cm)", *windows]
        assert aged.rows(*total, "--from", re.search(r"--from (\S+)\.", aged.error(*total))[1])
    assert "not a clear length" in aged.error("dataset", "set", "d", "--keep", "6m", status=2)
    aged("dataset", "set", "d", "--keep", "forever")
    with days_ago(aged, -100):
        assert aged.report("expire")["datasets"] == []


@pytest.mark.both_profiles
def test_a_day_that_is_loaded_again_is_read_but_not_totalled_until_it_is_reopened(aged):
    hymet = aged
    hymet("expire", "--yes")
    revision = load(hymet, 0, [day(42)], stations="A", rain=2)
    hymet("expire", "--yes")
    that_day = ["--at", day(42), "--tz", "UTC"]
    assert len(hymet.rows("query", "d", *that_day)) == 24
    assert {row["revision"] for row in hymet.rows("history", "d", *that_day)} == {str(revision)}
    assert "have expired" in hymet.error("query", "d", *that_day, "--station", "B")
    total = ["query", "d", "--agg", "sum(PRE_1h)", "--from", day(42) + "T00:00Z"]
    total += ["--to", day(42) + "T10:00Z"]
    assert "have expired" in hymet.error(*total)
    hymet("dataset", "set", "d", "--reopen")
    assert [row["sum_PRE_1h"] for row in hymet.rows(*total)] == ["20"]
    assert "have expired" in hymet.error("query", "d", "--at", day(41), "--tz", "UTC")


def test_music_and_search_serve_nothing_that_expired(aged, start_server):
    hymet = aged
    hymet.env["MUSIC_PASSWORD"] = PASSWORD
    hymet.write("store/hymet.toml", CONFIG + RULE)
    add(hymet, 40, "old.bin")
    server = start_server()
    span = f"[{day(42).replace('-', '')}000000,{day(39).replace('-', '')}000000]"
    calls = [("getSurfEleByTimeRange", "d", "PRE_1h"), ("getRadaFileByTimeRange", "RADAR", None)]

    def replies():
        return [call(server, i, dataCode=c, elements=e, timeRange=span).json for i, c, e in calls]

    assert [reply["returnCode"] for reply in replies()] == ["0", "0"]
    with days_ago(hymet, -40):
        hymet("expire", "--yes")
    assert all("have expired" in reply["returnMessage"] for reply in replies())
    assert hymet.rows("search", "--from", day(42), "--to", day(39)) == []


def load_bulk(hymet, age, ages, stations=256, step=10):
    """Noise in many tiles, whose edges are not those of days."""
    noise = random.Random(1)
    times = [f"{day(a)}T{m // 60:02}:{m % 60:02}Z" for a in ages for m in range(0, 1440, step)]
    rows = (f"S{s},{time},{noise.getrandbits(55)}\n" for time in times for s in range(stations))
    with days_ago(hymet, age):
        hymet("load", "d", hymet.write("bulk.csv", "station,time,N\n" + "".join(rows)), "--tz=UTC")
    hymet("dataset", "set", "d", "--keep", "30d")


def on_disk(hymet):
    return (hymet.store / "tables" / "data.mdb").stat().st_blocks * 512


@pytest.mark.embedded
def test_the_tables_give_their_room_back_and_a_read_under_way_is_cut_off(hymet):
    load_bulk(hymet, 45, [*range(48, 40, -1), 20])
    kept = hymet("query", "d", "--from", day(20))
    before = on_disk(hymet)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([hymet.program, "query", "d"], env=hymet.env, **pipes) as slow:
        slow.stdout.read(1)
        assert hymet.report("expire", "--yes")["bytes"] > before / 2 > on_disk(hymet)
        rows, error = slow.communicate()
    # Unless it had read them all ahead, as it may with many cores.
    assert b"expired while" in error or rows.count(b"\n") > 8.9 * 256 * 144
    assert hymet("query", "d") == kept
    before = on_disk(hymet)
    hymet("dataset", "drop", "d", "--yes")
    assert on_disk(hymet) < before - 200_000


@pytest.mark.embedded
def test_no_hole_is_made_under_a_reader(hymet):
    load_bulk(hymet, 45, [42, 41], stations=64)
    with lmdb.open(str(hymet.store / "tables"), max_dbs=32, readonly=True) as tables:
        tiles = tables.open_db(b"tiles", create=False)
        with tables.begin() as reader:
            seen = list(reader.cursor(tiles))
            hymet("expire", "--yes")
            assert list(reader.cursor(tiles)) == seen
    assert hymet.report("expire", "--yes")["bytes"] > 100_000


@pytest.mark.embedded
@pytest.mark.parametrize("with_files", [False, True])
def test_it_makes_room_on_a_full_disk(hymet, with_files):
    with Disk(hymet.folder, "tmpfs", 32 * MIB) as disk:
        move_store(hymet, disk.path / "store")
        hymet.write("disk/store/hymet.toml", RULE)
        if with_files:
            add(hymet, 46, "old.bin", random.Random(1).randbytes(3 * MIB))
        load_bulk(hymet, 45, [*range(48, 40, -1), 21, 20], stations=256, step=20)
        kept = hymet("query", "d", "--from", day(21))
        (hymet.store / "tables" / "ballast").open("ab").truncate(128 << 10)
        disk.fill()
        hymet("expire", "--yes")
        assert disk.free > (MIB if with_files else 0)
        assert hymet("query", "d") == kept
        assert hymet.report("dataset", "show", "d")["rows"] == kept.count("\n") - 1


def test_rows_that_a_dead_node_marked_are_unread_and_then_deleted(cluster, tmp_path):
    hymet = cluster.node(tmp_path, timeout="120s")
    load(hymet, 45, [day(42), day(28)])
    hymet("dataset", "set", "d", "--keep", "30d")
    hymet("reindex")
    tap = Tap(cluster.gateway.address)
    victim = cluster.node(tmp_path / "victim", hymet.name, hbase=[tap.address])
    with subprocess.Popen([victim.program, "expire", "--yes"], env=victim.env) as process:
        tap.before = lambda name, call: (
            name == "deleteMultiple" and b":d_1" in call and not process.kill()
        )
    tap.close()
    assert process.returncode == -9
    assert days_of(hymet) == days_of(hymet, "--where=PRE_1h>0", "--via=index") == [day(28)]
    load(hymet, 0, [day(42)], stations="A")
    hymet("expire", "--yes")
    assert len(hymet.rows("query", "d")) == 3 * 24
    printed = cluster.hbase.run(Path(__file__).parent / "java" / "PrintRows.java", hymet.name)
    assert len(re.findall(r"^d_1\t", printed.decode(), re.MULTILINE)) == 3 * 24
    hymet("dataset", "drop", "d", "--yes")
