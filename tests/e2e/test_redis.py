"""One Redis server as the shared tier: its configuration, its faults, and fresh answers."""

import shutil
import signal
import socket
import socketserver
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import pytest
from redis_servers import (
    ROWS,
    await_hit,
    await_log,
    calls,
    configure,
    is_hit,
    restart_from,
    single_redis,
    take_snapshot,
)
from tracing import STRACE

from scripts.redis_layout import HOST, wait_until

DAYS = {"from_": "2024-01-05", "to": "2024-01-07"}
GONE, BACK = "Redis is unavailable", "Redis is back"


def load(hymet, **values):
    """Loads `d6=1` as the value 1 on 6 January."""
    rows = "".join(f"A,2024-01-0{day[1]},{value}\n" for day, value in values.items())
    hymet("load", "obs", hymet.write("obs.csv", f"station,time,x\n{rows}"), "--again")


def values(answer):
    return [row[2] for row in answer.json["rows"]]


def use(hymet, url, more=""):
    configure(hymet, f'[redis]\nurl = "{url}"\n{more}')


@pytest.fixture
def redis(hymet):
    with single_redis(hymet.folder / "redis") as node:
        use(hymet, node.url)
        load(hymet, d5=5, d6=6, d7=7)
        yield node


@pytest.mark.parametrize(
    ("toml", "line", "words"),
    [
        ("", 1, "needs url, or sentinels and master"),
        ("uri = 'sesame'", 2, "Did you mean 'url'?"),
        ("url = 'http://:sesame@127.0.0.1'", 2, "does not start with redis://"),
        ("url = 'rediss://:sesame@127.0.0.1'", 2, "TLS"),
        ("url = 'redis://sesame@127.0.0.1'", 2, "colon before its password"),
        ("url = 'redis://:sesame@'", 2, "needs a host"),
        ("url = 'redis://:sesame:1'", 2, "needs a host"),
        ("url = 'redis://:sesame@127.0.0.1:65536'", 2, "port"),
        ("url = 'redis://127.0.0.1/0?password=sesame'", 2, "must be a number"),
        ("url = 'redis://:sesame@127.0.0.1'\npassword = 'sesame'", 3, "in one place"),
        ("url = 'redis://127.0.0.1'\nmaster = 'm'", 3, "master does not go with url"),
        ("url = 'redis://127.0.0.1'\nuser = 'u'", 1, "needs password"),
        ("sentinels = []\nmaster = 'm'", 2, "is empty"),
        ("sentinels = ['sesame@127.0.0.1:1']\nmaster = 'm'", 2, "HOST:PORT"),
        ("sentinels = ['127.0.0.1:1']", 1, "needs master"),
    ],
)
def test_a_mistake_is_named_without_the_password(hymet, toml, line, words):
    hymet.write("store/hymet.toml", f"[redis]\n{toml}")
    message = hymet.error("files", "ls")
    assert f"hymet.toml, line {line}:" in message
    assert words in message
    assert "sesame" not in message


def test_a_second_server_has_the_first_ones_answer(redis, start_server):
    first = start_server()
    computed = first.get(ROWS)
    assert computed.headers["Cache-Status"] == "hymet; fwd=miss; stored"
    assert first.stop() == 0  # It sends what it has queued before it ends.
    second = start_server()
    await_hit(second, limit=1)  # It has found Redis.
    shared = second.get(ROWS)
    assert is_hit(shared)
    assert (shared.body, shared.headers["ETag"]) == (computed.body, computed.headers["ETag"])


@pytest.mark.parametrize(
    ("login", "more"),
    [("app:p%40ss%2F:@", ""), ("", "user = 'app'\npassword = 'p@ss/:'")],
)
def test_a_user_a_host_name_and_a_database(hymet, redis, start_server, login, more):
    redis("acl", "setuser", "app", "on", ">p@ss/:", "~hymet:*", "+get", "+set", "+select")
    use(hymet, f"redis://{login}localhost:{redis.port}/3", more)
    await_hit(start_server())
    assert redis("info", "keyspace").split()[2].startswith("db3:keys=1,expires=1")


def test_connections_are_reused_and_lifetimes_jittered(redis, start_server):
    server = start_server()
    await_hit(server)
    for limit in range(1, 21):
        await_hit(server, limit=limit)
    assert int(redis("client", "id")) < 20  # Each connection takes the next id.
    lifetimes = [int(redis("ttl", key)) for key in redis("keys", "hymet:*").split()]
    assert len(lifetimes) == 21
    assert all(0.79 * 86400 < lifetime <= 86400 for lifetime in lifetimes)
    assert max(lifetimes) - min(lifetimes) > 3600


def test_a_30_mb_answer_is_shared(hymet, redis, start_server):
    rows = "".join(f"B,2024-03-{day:02},{'ab' * 500_000}\n" for day in range(1, 31))
    hymet("load", "obs", hymet.write("notes.csv", f"station,time,note\n{rows}"))
    assert len(await_hit(start_server()).body) > 30_000_000


def test_a_command_that_needs_no_cache_neither_connects_nor_starts_threads(hymet, redis):
    def traced():
        words = [*STRACE, "-f", "-e", "connect,clone,clone3", hymet.program, "dataset", "ls"]
        done = subprocess.run(words, env=hymet.env, capture_output=True, text=True, check=True)
        return [done.stderr.count(call) for call in ["connect(", "clone(", "clone3("]]

    with_redis = traced()
    configure(hymet, "")
    assert with_redis == traced()


def test_a_wrong_password_is_logged_once_and_never_shown(hymet, redis, start_server):
    use(hymet, redis.url.replace("sesame", "barley"))
    server = start_server()
    for _ in range(5):
        assert values(server.get(ROWS)) == [5, 6, 7]
    await_log(server, "WRONGPASS")
    redis("acl", "setuser", "default", ">barley")
    await_hit(server)
    await_log(server, BACK)
    assert (server.log.count(GONE), server.log.count(BACK)) == (1, 1)
    assert "barley" not in server.log


@pytest.mark.parametrize(
    "damage",
    [
        "redis.call('set', KEYS[1], 'garbage')",
        "redis.call('set', KEYS[1], '')",
        "redis.call('set', KEYS[1], string.sub(redis.call('get', KEYS[1]), 1, -2))",
        "redis.call('set', KEYS[1], (string.gsub(redis.call('get', KEYS[1]), ',6]', ',9]')))",
        "redis.call('set', KEYS[1], redis.call('get', KEYS[2]))",
        "redis.call('del', KEYS[1]); redis.call('rpush', KEYS[1], 'a list')",
        "redis.call('flushall')",
    ],
)
def test_a_damaged_or_lost_entry_is_a_miss_and_is_replaced(redis, start_server, damage):
    server = start_server()
    await_hit(server, limit=1)
    other = redis("keys", "*")
    await_hit(server)
    [key] = set(redis("keys", "*").split()) - {other}
    await_hit(server, limit=2)  # Writes go in order, so none that would mend the entry is queued.
    assert redis("eval", damage, 2, key, other) == ""
    answer = server.get(ROWS)
    assert (values(answer), is_hit(answer)) == ([5, 6, 7], False)
    assert values(await_hit(server)) == [5, 6, 7]


@pytest.mark.parametrize("fault", [signal.SIGSTOP, signal.SIGKILL], ids=["hung", "dead"])
def test_a_write_during_an_outage_is_seen_during_it_and_after_it(hymet, redis, start_server, fault):
    """Case 15. Redis comes back with the old entry, from its memory or from a snapshot."""
    server = start_server()
    assert values(await_hit(server, **DAYS)) == [5, 6, 7]
    old_key, snapshot = redis("keys", "*"), take_snapshot(redis)
    old_entry, gets = redis("get", old_key), calls(redis, "get")
    redis.send(fault)
    load(hymet, d6=60)
    for _ in range(20):
        assert values(server.get(ROWS, **DAYS)) == [5, 60, 7]
    await_log(server, GONE)
    if fault == signal.SIGSTOP:
        redis.send(signal.SIGCONT)
        assert calls(redis, "get") < gets + 10  # It was not left a read from each request.
    else:
        restart_from(redis, snapshot)
    assert values(await_hit(server, **DAYS)) == [5, 60, 7]
    assert redis("get", old_key) == old_entry  # It was there to be served.
    await_log(server, BACK)
    assert (server.log.count(GONE), server.log.count(BACK)) == (1, 1)


def test_an_old_snapshot_brings_back_no_old_answer(hymet, redis, start_server):
    """Case 15, with a write that Redis saw and then forgot."""
    server = start_server()
    await_hit(server, **DAYS)
    old_key, snapshot = redis("keys", "*"), take_snapshot(redis)
    load(hymet, d6=60)
    await_hit(server, **DAYS)
    restart_from(redis, snapshot)
    assert redis("exists", old_key) == "1"
    assert values(await_hit(server, **DAYS)) == [5, 60, 7]


def test_a_server_starts_and_stops_while_redis_hangs(redis, start_server):
    redis.send(signal.SIGSTOP)
    server = start_server()
    assert values(server.get(ROWS)) == [5, 6, 7]
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(timeout=60) == 0


def test_a_full_redis_still_serves_what_it_has(redis, start_server):
    server = start_server()
    await_hit(server)
    redis("config", "set", "maxmemory-policy", "noeviction", "maxmemory", 1)
    wait_until(lambda: server.get(ROWS, limit=1) and "'OOM'" in server.log, "a refusal")
    await_hit(server)
    redis("config", "set", "maxmemory", 0)
    await_hit(server, limit=1)
    await_log(server, "Redis takes writes again")
    assert server.log.count("Redis refuses writes") == 1


@contextmanager
def relay(port, deliver):
    """A port that leads to Redis, whose replies go through `deliver(socket, bytes)`."""

    def copy(source, sink, send):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                send(sink, data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def handle(client, *_):
        with socket.create_connection((HOST, port)) as upstream:
            requests = (client, upstream, socket.socket.sendall)
            threading.Thread(target=copy, args=requests, daemon=True).start()
            copy(upstream, client, deliver)

    with socketserver.ThreadingTCPServer((HOST, 0), handle) as listener:
        listener.daemon_threads = True
        threading.Thread(target=listener.serve_forever, args=[0.01]).start()
        try:
            yield listener.server_address[1]
        finally:
            listener.shutdown()


def trickle(client, data):
    for byte in data:
        client.sendall(bytes([byte]))
        time.sleep(0.05)


def cut_off(client, data):
    client.sendall(data[:50])
    client.shutdown(socket.SHUT_RDWR)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (trickle, "did not answer in time"),
        (cut_off, "closed the connection"),
        (lambda client, _: client.sendall(b"HTTP/1.1 400\r\n"), "not in Redis's protocol"),
    ],
)
def test_a_link_that_fails_only_on_values_is_bypassed(hymet, redis, start_server, fault, cause):
    is_faulty = False

    def deliver(client, data):
        (fault if is_faulty and len(data) > 100 else socket.socket.sendall)(client, data)

    with relay(redis.port, deliver) as port:
        use(hymet, f"redis://:sesame@{HOST}:{port}")
        server = start_server()
        await_hit(server)
        is_faulty = True
        answer = server.get(ROWS)
        assert (values(answer), is_hit(answer)) == ([5, 6, 7], False)
        await_log(server, cause)
        is_faulty = False
        await_hit(server)


@pytest.mark.parametrize("in_place", [False, True], ids=["new files", "same files"])
@pytest.mark.embedded
def test_a_restored_store_is_served_nothing_of_its_lost_future(
    hymet, redis, start_server, in_place
):
    """Case 18. Both futures have the same revision number."""
    backup = shutil.copytree(hymet.store, hymet.folder / "backup")
    load(hymet, d6=60)
    server = start_server()
    lost = await_hit(server, **DAYS).json
    assert await_hit(server, agg="sum(x)").json["rows"][0].count(72) == 1
    assert server.stop() == 0

    if not in_place:
        shutil.rmtree(hymet.store)
    shutil.copytree(backup, hymet.store, dirs_exist_ok=True)
    server = start_server()
    assert values(await_hit(server, **DAYS)) == [5, 6, 7]
    load(hymet, d6=600)
    answer = await_hit(server, **DAYS)
    assert (values(answer), answer.json["revision"]) == ([5, 600, 7], lost["revision"])
    assert await_hit(server, agg="sum(x)").json["rows"][0].count(612) == 1
