"""Real Redis servers on free loopback ports, made from the files in deploy/redis."""

from contextlib import contextmanager

from scripts.redis_layout import HOST, Layout, Node, free_ports, wait_until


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
