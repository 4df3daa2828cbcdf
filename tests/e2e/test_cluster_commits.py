"""Two nodes write to one dataset while one of them, or a service, fails."""

import contextlib
import csv
import io
import itertools
import random
import signal
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import Server
from thrift_tap import WRITES, Tap

from scripts.processes import wait_until

ROWS = 1500  # enough noise that a commit's puts are staged in rows of their own
SPLIT = '[cluster.dataset.{}]\ngroups = [{{ name = "soil", elements = ["GST"] }}]\n'


def sheet(hymet, dataset, value):
    """Every row says `value` in both element groups, and so does the station's height."""
    noise = random.Random(value)
    lines = [
        f"{dataset},{2000 + row}-01-01,{value},{value},{noise.random():.15f},{value}"
        for row in range(ROWS)
    ]
    return hymet.write(f"{dataset}-{value}.csv", "\n".join(["station,time,TEM,GST,n,Alti", *lines]))


def only_value(hymet, dataset):
    rows = hymet.rows("query", dataset, "--elements", "TEM,GST,station.height")
    values = {value for row in rows for value in list(row.values())[2:]}
    assert len(rows) == ROWS
    assert len(values) == 1, "a load is half there"
    return int(values.pop())


def history(hymet, dataset):
    rows = hymet.rows("history", dataset, "--station", dataset, "--at", "2000-01-01")
    return [int(row["value"]) for row in rows if row["element"] == "GST"]


class Victim:
    """A load that is stopped at its `step`th write to HBase."""

    def __init__(self, cluster, survivor, dataset, step, fault):
        self.tap = Tap(cluster.gateway.address)
        self.hymet = cluster.node(
            survivor.folder / dataset, survivor.name, hbase=[self.tap.address], lease="1s"
        )
        self.steps = itertools.count(step, -1)
        self.stopped = threading.Event()
        self.released = threading.Event()
        self.fault = fault
        setattr(self.tap, "before" if fault == "paused" else "after", self.intercept)
        self.process = subprocess.Popen(
            [self.hymet.program, "load", dataset, sheet(self.hymet, dataset, 2)],
            env=self.hymet.env,
            stderr=subprocess.PIPE,
        )

    def intercept(self, name, _call):
        if name not in WRITES or next(self.steps) != 0:
            return False
        if self.fault != "cut off":
            self.process.send_signal(signal.SIGKILL if self.fault == "killed" else signal.SIGSTOP)
        self.stopped.set()
        self.released.wait()
        return self.fault != "paused"

    def finish(self):
        """Lets it go on, with any call that was held, and returns whether it was acknowledged."""
        self.released.set()
        self.process.send_signal(signal.SIGCONT)
        complaint = self.process.communicate(timeout=300)[1]
        self.tap.close()
        assert self.process.returncode in (0, -signal.SIGKILL), complaint
        return self.process.returncode == 0


@pytest.mark.parametrize(
    "fault", ["killed", "paused", pytest.param("cut off", marks=pytest.mark.long)]
)
def test_a_node_fails_at_each_step_of_a_commit(cluster, tmp_path, fault):
    steps = range(13)
    extra = "".join(SPLIT.format(f"d{step}") for step in steps)
    survivor = cluster.node(tmp_path, lease="1s", timeout="120s", extra=extra)

    def trial(step):
        dataset = f"d{step}"
        survivor("load", dataset, sheet(survivor, dataset, 1))
        victim = Victim(cluster, survivor, dataset, step, fault)
        try:
            wait_until(lambda: victim.stopped.is_set() or victim.process.poll() is not None, "it")
            if fault == "cut off":
                victim.released.set()
                victim.process.wait()
            assert only_value(survivor, dataset) in (1, 2)
            survivor("load", dataset, sheet(survivor, dataset, 3))
            assert only_value(survivor, dataset) == 3
        finally:
            is_acknowledged = victim.finish()
        values = history(survivor, dataset)
        assert only_value(survivor, dataset) == values[-1]
        assert sorted(values) in ([[1, 2, 3]] if is_acknowledged else [[1, 3], [1, 2, 3]])
        return tuple(values), is_acknowledged, victim.stopped.is_set()

    outcomes = [trial(step) for step in steps]
    assert not outcomes[-1][2] or outcomes[-1][0] == (1, 2, 3), "a commit has more steps than tried"
    if fault == "killed":  # before the decision it is absent, and after it another node finishes it
        assert {((1, 3), False, True), ((1, 2, 3), False, True)} <= set(outcomes)
    if fault == "paused":  # before the decision it starts again
        assert {((1, 3, 2), True, True), ((1, 2, 3), True, True)} <= set(outcomes)


def test_a_server_finishes_a_dead_nodes_commit_unasked(cluster, tmp_path):
    hymet = cluster.node(tmp_path, lease="1s", timeout="120s")
    hymet("load", "d", sheet(hymet, "d", 1))
    victim = Victim(cluster, hymet, "d", 0, "killed")
    victim.tap.after = lambda name, call: b"d_1" in call[:64] and victim.intercept(name, call)
    wait_until(victim.stopped.is_set, "its first put of rows")
    assert not victim.finish()
    assert only_value(hymet, "d") == 1
    server = Server(hymet, "serve")
    try:
        wait_until(lambda: only_value(hymet, "d") == 2, "the commit's end")
    finally:
        assert server.stop() == 0


class Traffic:
    """Two servers take numbered loads and files, and each reads what the other acknowledged."""

    def __init__(self, cluster, folder):
        first = cluster.node(folder / "a", redis=True, lease="1s", timeout="5s")
        second = cluster.node(folder / "b", first.name, redis=True, lease="1s", timeout="5s")
        self.servers = [Server(first, "serve"), Server(second, "serve")]
        self.numbers = itertools.count(2000)
        self.loads, self.files = [], []
        self.is_over = False

    def rows(self, server, **options):
        reply = server.get("/v1/datasets/obs/rows", format="csv", status=None, **options)
        assert reply.status in (200, 503), reply.text
        rows = csv.DictReader(io.StringIO(reply.text))
        return Counter(int(row["n"]) for row in rows) if reply.status == 200 else None

    def run(self, writer, reader):
        while not self.is_over:
            number = next(self.numbers)
            rows = "".join(f"s{station},{number}-01-01,{number}\n" for station in range(5))
            body = f"station,time,n\n{rows}"
            if self.is_done(writer.write("POST", "/v1/datasets/obs/rows", body, status=None)):
                self.loads.append(number)
                seen = self.rows(reader, from_=f"{max(number - 9, 2000)}-01-01")
                assert seen is None or (seen[number] == 5 and set(seen.values()) == {5})
            if self.is_done(writer.write("PUT", f"/v1/files/{number}.csv", body, status=None)):
                self.files.append((number, body))
                reply = reader.get(f"/v1/files/{number}.csv", status=None)
                assert not self.is_done(reply) or reply.text == body

    def is_done(self, reply):
        if reply.status == 503:
            assert "127.0.0.1:" in reply.text and ("HBase" in reply.text or "HDFS" in reply.text)
            threading.Event().wait(0.1)
        else:
            assert reply.status in (200, 201), reply.text
        return reply.status != 503

    def await_progress(self, running):
        goal = len(self.loads) + 6, len(self.files) + 6
        wait_until(
            lambda: (
                (len(self.loads) > goal[0] and len(self.files) > goal[1])
                or any(job.done() for job in running)
            ),
            "more writes",
            300,
        )


@pytest.mark.parametrize(
    "service",
    [
        "gateway",
        *(
            pytest.param(name, marks=pytest.mark.long)
            for name in ("hbase", "namenode", "datanode", "index")
        ),
    ],
)
def test_two_nodes_write_while_a_service_is_killed_and_restarted(cluster, tmp_path, service):
    traffic = Traffic(cluster, tmp_path)
    with contextlib.ExitStack() as stack:
        for server in traffic.servers:
            stack.callback(server.stop)
            assert server.writer
        pool = stack.enter_context(ThreadPoolExecutor())
        running = [
            pool.submit(traffic.run, *pair) for pair in itertools.permutations(traffic.servers)
        ]
        try:
            traffic.await_progress(running)
            getattr(cluster, service).kill()
            cluster.up()
            traffic.await_progress(running)
        finally:
            traffic.is_over = True
            cluster.up()
        for job in running:
            job.result()

        for server in traffic.servers:
            stored = traffic.rows(server)
            assert set(stored.values()) == {5}
            assert set(traffic.loads) <= set(stored)
        for number, body in traffic.files:
            assert traffic.servers[0].get(f"/v1/files/{number}.csv").text == body
