"""A node is killed, paused or cut off during upkeep, while another goes on."""

import random
import secrets
import signal
import subprocess
import threading

import pytest
from clocks import shifted
from conftest import Hymet
from ledger import CONFIGURATION, Ledger, Write, attempt, contents
from test_cluster_files import stub  # noqa: F401 (a fixture)
from thrift_tap import WRITES, Tap
from waiting import eventually

# ruff: noqa: F811 (the fixture is imported)

FAULTS = ["killed", "paused", "cut off"]
USUAL = [("repair", "killed"), ("backup", "cut off")]


def node(cluster, folder, name, **keys):
    hymet = Hymet(folder)
    hymet.name = name or f"test_{secrets.token_hex(5)}"
    keys = {"lease": "1s", "timeout": "120s"} | keys
    hymet.cluster_section = cluster.toml(redis=False, name=hymet.name, **keys)
    hymet.write("store/hymet.toml", CONFIGURATION)
    hymet.join_cluster()
    return hymet


class Victim:
    """A command that meets its fault at its `step`th call to HBase or to HDFS's NameNode.

    A killed one's call is carried out, a paused one's is held back, and from then on nothing that
    is cut off gets an answer.
    """

    def __init__(self, cluster, stub, survivor, write, fault=None, step=None):
        self.fault, self.step = fault, step
        self.calls = []  # whether each writes
        self.lock = threading.Lock()
        self.stopped, self.released = threading.Event(), threading.Event()
        self.tap = Tap(cluster.gateway.address)
        self.tap.before = lambda name, _call: self.intercept(name in WRITES)
        stub.answer = lambda method, target: (
            stub.stand_by if self.intercept(method != "GET") else stub.forward
        )(method, target)
        keys = {"hbase": [self.tap.address], "hdfs": [stub.url]}
        keys |= {"timeout": "2s"} if fault == "cut off" else {}
        hymet = node(cluster, survivor.folder / "victim", survivor.name, **keys)
        with self.lock:
            self.process = subprocess.Popen(
                [hymet.program, *write.words], env=hymet.env | write.env, stderr=subprocess.PIPE
            )
        eventually(lambda: self.stopped.is_set() or self.process.poll() is not None)

    def intercept(self, is_write):
        """Returns whether to drop the call."""
        with self.lock:
            self.calls.append(is_write)
            is_step = len(self.calls) - 1 == self.step
        if is_step:
            if self.fault != "cut off":
                self.process.send_signal(
                    signal.SIGKILL if self.fault == "killed" else signal.SIGSTOP
                )
            self.stopped.set()
            if self.fault == "paused":
                self.released.wait()
        return self.fault == "cut off" and self.stopped.is_set()

    def finish(self):
        """Lets it go on, and returns whether it succeeded."""
        self.released.set()
        self.process.send_signal(signal.SIGCONT)
        complaint = self.process.communicate(timeout=300)[1]
        self.tap.close()
        assert self.process.returncode in ((0, 1, -signal.SIGKILL) if self.fault else (0,)), (
            complaint
        )
        print(self.fault, "at", self.step, self.process.returncode, complaint)
        return self.process.returncode == 0

    def steps(self, count):
        """Of this run, for others to fail at: writes if it makes enough, else any."""
        writes = [step for step, is_write in enumerate(self.calls) if is_write]
        steps = writes if len(writes) > 20 else range(len(self.calls))
        return random.Random(count).sample(steps, min(count, len(steps)))


def stocked(cluster, folder):
    ledger = Ledger(node(cluster, folder, None), 1)
    for make in [ledger.fold, ledger.append, ledger.station_list]:
        ledger.do(make())
    return ledger


@pytest.mark.parametrize(
    ("kind", "fault", "count"),
    [
        *((*case, 1) for case in USUAL),
        *(
            pytest.param(kind, fault, 6, marks=pytest.mark.long)
            for kind in ["expiry", "backup", "repair", "reindex"]
            for fault in FAULTS
        ),
    ],
)
def test_a_node_fails_during_upkeep(cluster, stub, tmp_path, kind, fault, count):
    ledger = stocked(cluster, tmp_path)
    write = getattr(ledger, kind)()
    undisturbed = Victim(cluster, stub, ledger.hymet, write)
    ledger.note(write, undisturbed.finish())
    for step in undisturbed.steps(count):
        write = getattr(ledger, kind)()
        victim = Victim(cluster, stub, ledger.hymet, write, fault, step)
        ledger.note(write, False)
        try:
            for make in [ledger.small_write, ledger.append]:
                ledger.do(make())
                if kind == "backup" and fault == "paused":
                    ledger.note(write, False)  # it may yet take any of these states
        finally:
            is_acknowledged = victim.finish()
        if is_acknowledged and kind != "backup":
            ledger.note(write, True)
        ledger.verify()
        ledger.do(write)
        ledger.verify()


@pytest.mark.long
@pytest.mark.parametrize("fault", FAULTS)
def test_another_node_takes_over_a_restore(cluster, stub, tmp_path, fault):
    """By its clock, a paused node's turn has run out. That node must then do no harm."""
    ledger = stocked(cluster, tmp_path)
    ledger.do(ledger.backup())
    write = Write(["restore", ledger.backups], [], env=shifted("+0"))
    undisturbed = Victim(cluster, stub, node(cluster, tmp_path / "first", None), write)
    undisturbed.finish()
    for step in undisturbed.steps(4):
        restored = ledger.copy()
        restored.hymet = hymet = node(cluster, tmp_path / str(step), None)
        victim = Victim(cluster, stub, hymet, write, fault, step)
        try:
            if fault != "paused":
                victim.process.wait()
            if attempt(hymet, "dataset", "ls").returncode != 0 or not contents(hymet)[0]:
                restored.do(Write(write.words, [], env=shifted("+5m")))
            restored.do(restored.small_write())
            restored.do(restored.append())
        finally:
            victim.finish()
        restored.verify()


def test_packs_without_any_catalogue_are_damage(cluster, tmp_path):
    first = cluster.node(tmp_path / "first")
    first("files", "add", first.write("a.txt", "kept"))
    bereft = cluster.node(tmp_path / "bereft", hdfs_root=f"/{first.name}")
    assert "its catalogue knows of no file" in bereft.error("check")
    bereft("reindex")
    assert bereft.report("check")["findings"] == []
    assert bereft("files", "get", "a.txt") == "kept"
