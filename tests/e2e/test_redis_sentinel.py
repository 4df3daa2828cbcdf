"""The layout of deploy/redis: replicas, failover, and no stale read whatever happens to them."""

import itertools
import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from redis_servers import (
    ROWS,
    await_failover,
    await_hit,
    await_log,
    calls,
    configure,
    is_hit,
    restart_from,
    sentinel_redis,
    take_snapshot,
)

from scripts.redis_layout import wait_until

SEED = 5
STATIONS = "ABCD"
DAYS = [f"2024-0{month}-0{day}" for month in (4, 5) for day in (1, 2, 3)]


@pytest.fixture
def layout(hymet):
    with sentinel_redis(hymet.folder / "redis") as running:
        configure(hymet, running.toml)
        rows = "".join(f"{station},{day},0\n" for station in STATIONS for day in DAYS)
        hymet("load", "obs", hymet.write("obs.csv", f"station,time,x\n{rows}"))
        yield running


def test_the_layout_is_the_published_one_and_each_part_may_fail(layout, start_server):
    master, *replicas = layout.servers
    assert [node("config", "get", "appendonly").split()[1] for node in layout.servers] == [
        "no",
        "yes",
        "yes",
    ]
    assert [node("config", "get", "save").split()[1:] for node in layout.servers] == [
        [],
        ["900", "1"],
        ["1380", "1"],
    ]
    for sentinel in layout.sentinels:
        sentinel("sentinel", "set", "hymet", "down-after-milliseconds", 60_000)

    layout.sentinels[0].send(signal.SIGSTOP)
    server = start_server()
    await_hit(server)
    before = [calls(node, "get") for node in layout.servers]
    for _ in range(10):
        await_hit(server)
    after = [calls(node, "get") for node in layout.servers]
    assert [now > then for then, now in zip(before, after, strict=True)] == [False, True, True]

    replicas[0].send(signal.SIGSTOP)
    replicas[1].kill()
    await_hit(server, limit=1)
    assert calls(master, "get") > after[0]

    for sentinel in layout.sentinels:
        sentinel.kill()
    surveys = calls(master, "role")
    wait_until(lambda: calls(master, "role") > surveys + 1, "a survey without Sentinels")
    await_hit(server, limit=2)


def test_writes_follow_a_failover_and_avoid_the_old_master(hymet, layout, start_server):
    server = start_server()
    await_hit(server)
    old = layout.servers[0]
    old.kill()
    await_log(server, "Redis is unavailable")
    await_hit(server)  # From a replica.
    new = await_failover(layout, old)
    await_log(server, f"Redis is back, at 127.0.0.1:{new.port}")
    for sentinel in layout.sentinels:
        wait_until(lambda s=sentinel: f":{new.port}," in s("info", "sentinel"), "all to agree")

    old.start()
    assert old("role").startswith("master")
    await_hit(server, limit=1)
    await_hit(start_server(), limit=2)
    assert calls(old, "set") == 0

    for right, wrong, cause in [
        (layout.sentinel_password, "barley", "Sentinel 127.0.0.1"),
        (layout.password, "barley", f"{new.port}: it answered AUTH with 'WRONGPASS'"),
        ('"hymet"', '"other"', "knows no master named 'other'"),
    ]:
        configure(hymet, layout.toml.replace(right, wrong))
        mistaken = start_server()
        assert not is_hit(mistaken.get(ROWS))
        await_log(mistaken, cause)
        assert "barley" not in mistaken.log


class Traffic:
    """Clients that write ever larger values, and check each read against what was acknowledged."""

    def __init__(self, servers):
        self.servers = servers
        self.numbers = itertools.count(1)
        self.sent = dict.fromkeys(itertools.product(STATIONS, DAYS), 0)
        self.acknowledged = dict(self.sent)
        # The server's port, whether it was a total, and the newest value that the answer had.
        self.hits = []
        self.is_over = threading.Event()

    def run(self, own_station):
        chance = random.Random(f"{SEED} {own_station}")
        while not self.is_over.is_set():
            server, day = chance.choice(self.servers), chance.choice(DAYS)
            if chance.random() < 0.04:
                self.write(server, own_station, day)
                self.read(chance.choice(self.servers), own_station, day[:7], chance.random() < 0.5)
            else:
                self.read(server, chance.choice(STATIONS), day[:7], chance.random() < 0.5)

    def write(self, server, station, day):
        value = self.sent[station, day] = next(self.numbers)
        server.write("POST", ROWS, f"station,time,x\n{station},{day},{value}\n")
        self.acknowledged[station, day] = value

    def read(self, server, station, month, is_total):
        days = [day for day in DAYS if day.startswith(month)]
        least = [self.acknowledged[station, day] for day in days]
        query = {"agg": "sum(x)"} if is_total else {}
        answer = server.get(ROWS, station=station, from_=days[0], to=days[-1], **query)
        most = [self.sent[station, day] for day in days]
        column = answer.json["columns"].index("sum_x" if is_total else "x")
        seen = [row[column] for row in answer.json["rows"]]
        bounds = ([sum(least)], [sum(most)]) if is_total else (least, most)
        for value, low, high in zip(seen, *bounds, strict=True):
            assert low <= value <= high, (station, month, answer.headers["Cache-Status"])
        if is_hit(answer):
            self.hits.append((server.port, is_total, max(least)))


def test_no_read_is_stale_while_the_master_is_restored_killed_and_paused(
    hymet, layout, start_server
):
    servers = [start_server()]
    hymet.write("store/hymet.toml", layout.toml)  # The second has an in-process tier too.
    servers.append(start_server())
    assert all(server.writer for server in servers)
    traffic = Traffic(servers)

    def await_new_hits():
        """Both servers have had rows and totals from Redis that were written from now on."""
        start, first = next(traffic.numbers), len(traffic.hits)

        def has_enough():
            for client in clients:
                if client.done():
                    client.result()
            new = [hit[:2] for hit in traffic.hits[first:] if hit[2] > start]
            return len(new) >= 50 and len(set(new)) == 4

        wait_until(has_enough, "hits from Redis")

    def set_patience(milliseconds):
        for sentinel in layout.sentinels:
            sentinel("sentinel", "set", "hymet", "down-after-milliseconds", milliseconds)

    def await_mark(mark):
        wait_until(lambda: all(node("get", "mark") == mark for node in layout.servers), mark)

    with ThreadPoolExecutor(len(STATIONS)) as pool:
        clients = [pool.submit(traffic.run, station) for station in STATIONS]
        try:
            # It comes back before the Sentinels notice, so the replicas return to the past too.
            master = layout.servers[0]
            set_patience(60_000)
            await_new_hits()
            master("set", "mark", "old")
            snapshot = take_snapshot(master)
            master("set", "mark", "new")
            await_mark("new")
            await_new_hits()
            restart_from(master, snapshot)
            await_mark("old")
            await_new_hits()
            set_patience(1000)

            master.kill()
            second = await_failover(layout, master)
            wait_until(lambda: "=online" in second("info", "replication"), "a replica")
            await_new_hits()

            second.send(signal.SIGSTOP)
            await_failover(layout, second)
            await_new_hits()
            second.send(signal.SIGCONT)
            await_new_hits()
        finally:
            traffic.is_over.set()
    for client in clients:
        client.result()
