"""Each write and sync of each kind of write fails in turn, or is the last thing that it does."""

import copy
import dataclasses
import random
import shutil
import signal

import pytest
from conftest import Server
from disks import move_store
from ledger import Ledger, Write, attempt, contents
from test_full_disk import sheet
from tracing import MESSAGES, Fault, Tracer

pytestmark = pytest.mark.embedded
NO_CACHE = {"Cache-Control": "no-cache"}
SAMPLES = [1, pytest.param(None, marks=pytest.mark.long, id="all")]
KINDS = ["small_write", "fold", "bulk_load", "withdrawal", "station_list", "append", "new_pack"]
KINDS += ["arrival", "backup", "expiry", "repair"]


def copy_tree(source, target):
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target)


def stock(ledger):
    ledger.configure()
    for kind in ["bulk_load", "small_write", "append", "new_pack", "backup"]:
        ledger.do(getattr(ledger, kind)())
    ledger.verify()


def meet(tracer, write, fault=None):
    """Only a fault stops a command, which then names it."""
    done = tracer.run(write.words, fault, write.env)
    if done.returncode != 0:
        assert fault, done.stderr
        assert done.returncode == (-signal.SIGKILL if fault.kind == "KILL" else 1), done.stderr
        assert MESSAGES.get(fault.kind, "") in done.stderr
        tracer.run(["dataset", "ls"])  # The audit must see whoever finishes making the store.
    return done


def in_turn(trial, most):
    """Tries each kind of fault at each point of a run without any, or at `most` of them."""
    points = trial(None).points
    assert "fdatasync" in {point.call for point in points}
    faults = [dataclasses.replace(point, kind=k) for point in points for k in ["KILL", *MESSAGES]]
    faults = random.Random(len(faults)).sample(faults, most or len(faults))
    for fault in faults:
        print(fault)
        trial(fault)
    print(len(faults), "faults")


@pytest.mark.parametrize("most", SAMPLES)
@pytest.mark.parametrize("kind", [*KINDS, "first small_write", "first append"])
def test_a_command_meets_each_fault(hymet, kind, most):
    disk, start = hymet.folder / "disk", hymet.folder / "start"
    disk.mkdir()
    move_store(hymet, disk / "store")
    stocked = Ledger(hymet, kind, disk / "backup")
    if not kind.startswith("first"):
        stock(stocked)
    copy_tree(disk, start)

    def trial(fault):
        copy_tree(start, disk)
        ledger, tracer = stocked.copy(), Tracer(hymet, disk)
        write = getattr(ledger, kind.split()[-1])()
        done = meet(tracer, write, fault)
        ledger.note(write, done.returncode == 0 or write.is_spent())
        if hymet.store.exists():
            ledger.verify()
        meet(tracer, write)
        ledger.note(write, True)
        ledger.verify()
        return done

    in_turn(trial, most)


@pytest.mark.parametrize("most", SAMPLES)
def test_a_restore_meets_each_fault(hymet, most):
    """The new store is whole, or empty, or refuses to be used until the restore is run again."""
    ledger = Ledger(hymet, 1)
    stock(ledger)
    disk = hymet.folder / "disk"
    move_store(hymet, disk / "store")

    def trial(fault):
        shutil.rmtree(disk, ignore_errors=True)
        disk.mkdir()
        tracer = Tracer(hymet, disk)
        done = meet(tracer, Write(["restore", ledger.backups], []), fault)
        is_usable = attempt(hymet, "dataset", "ls").returncode == 0
        if done.returncode != 0 and not (is_usable and contents(hymet)[0]):
            meet(tracer, Write(["restore", ledger.backups], []))
        ledger.verify()
        return done

    in_turn(trial, most)


@pytest.mark.long
@pytest.mark.parametrize("words", [["load", "large", "large.csv"], ["files", "add", "large.csv"]])
def test_a_write_of_several_commits_meets_faults(hymet, words):
    """Its first tiles, or pieces, are stored long before it is whole."""
    body = sheet(800_000)
    hymet.write("large.csv", body)
    disk = hymet.folder / "disk"
    move_store(hymet, disk / "store")
    read = ["query", "large", "--agg", "count(a)", "--by", "all"]
    read = read if words[0] == "load" else ["files", "get", "large.csv"]

    def trial(fault):
        shutil.rmtree(disk, ignore_errors=True)
        hymet("token", "create", "first", "--scope", "read")
        tracer = Tracer(hymet, disk)
        done = meet(tracer, Write(words, []), fault)
        before = attempt(hymet, *read)
        hymet("check")
        meet(tracer, Write(words, []))
        after = hymet(*read)
        is_right = after.endswith("800000\n") if words[0] == "load" else after == body
        is_whole_or_absent = before.stdout in ([after] if done.returncode == 0 else [after, ""])
        assert is_right and is_whole_or_absent
        return done

    in_turn(trial, 12)


SERVER_FAULTS = [
    Fault(call, number, kind)
    for call in ["pwrite64", "pwritev", "writev", "fdatasync", "fsync", "mkdirat"]
    for number in range(1, 7)
    for kind in MESSAGES
]


def send(server, connection, write):
    connection.request(*write.request, server.writer)
    reply = connection.getresponse()
    return reply.status, reply.read().decode()


@pytest.mark.parametrize(
    "faults",
    [
        [fault for fault in SERVER_FAULTS if fault.call in ("pwrite64", "fdatasync")][:6],
        pytest.param(SERVER_FAULTS, marks=pytest.mark.long),
    ],
    ids=["root page", "all"],
)
def test_a_server_outlives_each_failure(hymet, faults):
    """One connection has one thread, so just one of its calls fails."""
    ledger = Ledger(hymet, 1)
    stock(ledger)
    secret = hymet("token", "create", "writer", "--scope", "write")
    met = 0
    for fault in faults:
        print(fault)
        traced, tracer = copy.copy(hymet), Tracer(hymet, hymet.store)
        traced.program = tracer.program(fault)
        server = Server(traced, "serve")
        server.secret = secret
        try:
            connection, refusals = server.connect(), []
            for make in [ledger.small_write, lambda: ledger.append("brief", 1), ledger.fold] * 2:
                write = make()
                status, text = send(server, connection, write)
                ledger.note(write, status < 300)
                if status >= 300:
                    refusals.append((status, MESSAGES[fault.kind] in text))
                    server.get("/v1/datasets/obs/rows", limit=1, headers=NO_CACHE)
                    ledger.verify()
                    assert send(server, connection, write)[0] < 300
                    ledger.note(write, True)
            assert refusals in ([], [(503 if fault.kind == "EIO" else 507, True)])
            server.get("/healthz")
            connection.close()
        finally:
            assert server.stop() == 0, server.log
        met += "INJECTED" in tracer.log.read_text()
        ledger.verify()
    assert met > len(faults) / 2
    print(met, "faults")
