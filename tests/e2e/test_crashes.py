"""Writers are killed at seeded points, and the power is lost with whatever was not synced."""

import contextlib
import copy
import http.client
import os
import signal
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import Server
from disks import MIB, Disk, move_store
from ledger import Ledger
from tracing import Fault, Tracer

pytestmark = pytest.mark.embedded
CYCLES = int(os.environ.get("HYMET_CYCLES", "1000"))
SEED = int(os.environ.get("HYMET_SEED", "0"))
CYCLES_A_STORE = 25
KINDS = ["small_write", "fold", "bulk_load", "withdrawal", "station_list", "append", "new_pack"]
KINDS += ["arrival", "backup", "expiry", "repair", "server", "server"]


class Crashes:
    """The life of one store, from before it is made."""

    def __init__(self, hymet, disk, seed, points):
        self.hymet, self.disk, self.points = hymet, disk, points
        move_store(hymet, disk.path / "store")
        self.ledger = Ledger(hymet, seed, disk.path / "backup")
        self.chance = self.ledger.chance
        self.secret = None
        self.tally = Counter()
        self.ledger.configure()
        subprocess.run(["sync", "--file-system", disk.path], check=True)

    def cycle(self, kind):
        if kind == "server":
            self.crash_a_server()
        else:
            self.crash_a_command(kind)
        ending = self.chance.choice(["kill", "power", "power", "power with some written back"])
        print(kind, ending)
        if ending.endswith("back"):
            self.disk.write_back_some(self.chance)
        if ending != "kill":
            self.disk.lose_power()
        self.tally.update([ending, kind])
        self.ledger.verify()

    def crash_a_command(self, kind):
        """It dies at a call that such a command has made before, or just after its end."""
        write = getattr(self.ledger, kind)()
        points = self.points.get(kind)
        fault = self.chance.choice(points) if points and self.chance.random() < 0.7 else None
        done = Tracer(self.hymet, self.disk.path).run(write.words, fault, write.env)
        assert done.returncode in (0, -signal.SIGKILL), done.stderr
        if done.returncode == 0:
            self.points[kind] = done.points
        self.note(write, done.returncode == 0 or write.is_spent())

    def note(self, write, is_acknowledged):
        self.ledger.note(write, is_acknowledged)
        self.tally["acknowledged" if is_acknowledged else "cut short"] += 1

    def crash_a_server(self):
        """Three clients write to stations and files of their own, and so share commits."""
        ledger, chance = self.ledger, self.chance
        self.secret = self.secret or self.hymet("token", "create", "writer", "--scope", "write")
        queues = []
        for client in range(3):
            stations = range(client * 24, client * 24 + 22)
            makers = [ledger.small_write] * 3 + [ledger.fold, ledger.bulk_load]
            queue = [chance.choice(makers)(stations) for _ in range(3)]
            queue += [ledger.append(f"client{client}", 1) for _ in range(2)]
            queues.append(chance.sample(queue, len(queue)))
        traced = copy.copy(self.hymet)
        call = chance.choice(["pwrite64", "pwrite64", "fdatasync", "writev", "pwritev"])
        traced.program = Tracer(self.hymet, self.disk.path).program(
            Fault(call, chance.randint(1, 8))
        )
        server = Server(traced, "serve")
        server.secret = self.secret
        try:
            with ThreadPoolExecutor() as pool:
                counts = list(pool.map(lambda queue: send_all(server, queue), queues))
        finally:
            server.process.kill()
            server.process.wait()
        for queue, count in zip(queues, counts, strict=True):
            for place, write in enumerate(queue[: count + 1]):
                self.note(write, place < count)


def send_all(server, writes):
    """Returns how many were acknowledged before the server died."""
    with contextlib.closing(server.connect()) as connection:
        for count, write in enumerate(writes):
            try:
                connection.request(*write.request, server.writer)
                reply = connection.getresponse()
                assert reply.status < 300, reply.read()
                reply.read()
            except (OSError, http.client.HTTPException):
                return count
    return len(writes)


def live(hymet, seed, cycles, points):
    folder = hymet.folder / f"life-{seed}"
    folder.mkdir()
    with Disk(folder, "ext4", 64 * MIB) as disk:
        crashes = Crashes(hymet, disk, seed, points)
        kinds = []
        while len(kinds) < cycles:
            kinds += crashes.chance.sample(KINDS, len(KINDS))
        for kind in kinds[:cycles]:
            crashes.cycle(kind)
        crashes.ledger.do(crashes.ledger.small_write())
        crashes.ledger.verify()
    return crashes.tally


@pytest.mark.parametrize("cycles", [2 * len(KINDS), pytest.param(CYCLES, marks=pytest.mark.long)])
def test_what_was_acknowledged_outlives_every_crash(hymet, cycles):
    tally, points = Counter(), {}
    for start in range(0, cycles, CYCLES_A_STORE):
        print("seed", seed := SEED * 1_000_000 + start)
        tally += live(hymet, seed, min(CYCLES_A_STORE, cycles - start), points)
    print(dict(sorted(tally.items())))
    assert tally["acknowledged"]
    assert tally["cut short"]
