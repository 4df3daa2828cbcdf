"""Real Redis servers on free loopback ports, made from the files in deploy/redis."""

import re
from contextlib import contextmanager

from scripts.redis_layout import HOST, Layout, Node, free_ports, wait_until

ROWS = "/v1/datasets/obs/rows"


@contextmanager
def single_redis(folder, password="sesame"):
    """One server without persistence. Call it to run a command; `url` is for hymet.toml."""
    node = Node(folder, *free_ports(1), password)
    node.configure(["server", "master"], PORT=node.port, PASSWORD=password)
    node.url = f"redis://:{password}@{HOST}:{node.port}"
    try:
        node.start()
        yield node
    finally:
        node.kill()


@contextmanager
def sentinel_redis(folder):
    """The whole layout, quicker to fail over. `toml` is its section of hymet.toml."""
    layout = Layout(folder, free_ports(6))
    try:
        layout.up()
        for sentinel in layout.sentinels:
            quick = ["down-after-milliseconds", 1000, "failover-timeout", 2000]
            assert sentinel("sentinel", "set", "hymet", *quick) == "OK"
        yield layout
    finally:
        layout.down()


def master_of(layout):
    """The server that the last Sentinel names."""
    port = layout.sentinels[-1]("sentinel", "get-master-addr-by-name", "hymet").split()[1]
    return next(node for node in layout.servers if node.port == int(port))


def await_failover(layout, old):
    wait_until(lambda: master_of(layout) is not old, "a failover")
    return master_of(layout)


def configure(hymet, section):
    """Uses a [redis] section with the in-process tier off, so that every hit is from Redis."""
    hymet.write("store/hymet.toml", f"[cache]\nbytes = 0\n{section}")


def is_hit(answer):
    return bool(re.fullmatch(r"hymet; hit; ttl=\d+; detail=redis", answer.headers["Cache-Status"]))


def await_hit(server, **query):
    """Reads the dataset `obs` until Redis has the answer, which every read must have given."""
    answers = []

    def read():
        answers.append(server.get(ROWS, **query))
        return is_hit(answers[-1])

    wait_until(read, "a hit from Redis")
    assert len({answer.body for answer in answers}) == 1
    return answers[-1]


def await_log(server, text, count=1):
    wait_until(lambda: server.log.count(text) >= count, f"{text!r} in the log")


def calls(node, command):
    """How often a server has run a command."""
    found = re.search(rf"cmdstat_{command}:calls=(\d+)", node("info", "commandstats"))
    return int(found[1]) if found else 0


def take_snapshot(node):
    assert node("save") == "OK"
    return (node.folder / "dump.rdb").read_bytes()


def restart_from(node, snapshot):
    node.kill()
    (node.folder / "dump.rdb").write_bytes(snapshot)
    node.start()
