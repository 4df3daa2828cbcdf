"""Runs HDFS, HBase with its Thrift2 gateway, a search server and Redis on loopback.

  up        starts whichever are not running, and writes hymet.toml in the folder
  down      stops them, and keeps their data and ports for the next `up`
  remove    kills them, and deletes the folder
  run CMD   runs a command beside a cluster of its own, whose hymet.toml is in $HYMET_CLUSTER

For example: python3 -m scripts.cluster run --index opensearch-2 -- .venv/bin/pytest tests/e2e
"""

import argparse
import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

from scripts.cluster_jars import fetch
from scripts.cluster_services import (
    INDEXES,
    SERVICES,
    DataNode,
    Gateway,
    Hbase,
    Index,
    NameNode,
    Options,
)
from scripts.processes import ROOT, free_ports
from scripts.redis_layout import Layout

__all__ = ["Cluster", "Options", "temporary_cluster"]

PORTS = [name for kind in (NameNode, DataNode, Hbase, Gateway, Index) for name in kind.PORTS]


def in_parallel(*jobs: Callable[[], object]) -> None:
    with ThreadPoolExecutor(len(jobs) or 1) as pool:
        for result in [pool.submit(job) for job in jobs]:
            result.result()


class Cluster:
    """The servers in a folder, which remembers their ports and the last options given.

    Each of `namenode`, `datanode`, `hbase`, `gateway` and `index` can stop(), kill(), pause() and
    resume(). up() then brings back whatever is missing.
    """

    def __init__(self, folder: Path, options: Options | None = None):
        self.folder = folder = folder.resolve()
        self.file = folder / "hymet.toml"
        folder.mkdir(parents=True, exist_ok=True)
        record = folder / "cluster.json"
        known = json.loads(record.read_text()) if record.exists() else {}
        self.options = options = options or Options(**known.get("options", {}))
        numbers = known.get("ports") or free_ports(len(PORTS) + 6)
        if (kept := json.dumps({"ports": numbers, "options": asdict(options)})) != json.dumps(
            known
        ):
            record.write_text(kept)

        ports = dict(zip(PORTS, numbers, strict=False))
        self.namenode = NameNode(folder / "namenode", ports, options)
        self.datanode = DataNode(folder / "datanode", ports, options)
        self.hbase = Hbase(folder / "hbase", ports, options)
        self.gateway = Gateway(folder / "gateway", ports, options)
        self.index = Index(folder / "index", ports, options)
        self.redis = Layout(folder / "redis", numbers[len(PORTS) :])

    def has(self, service: str) -> bool:
        return service in self.options.services or (service == "hdfs" and self.has("hbase"))

    def up(self) -> None:
        """Returns once every service takes requests."""
        jobs: dict[str, Callable[[], object]] = {
            "hdfs": self._start_storage,
            "hbase": lambda: fetch("hbase"),  # while HDFS starts
            "index": self.index.start,
            "redis": self.redis.up,
        }
        in_parallel(*(job for service, job in jobs.items() if self.has(service)))
        self.file.touch(mode=0o600)
        self.file.write_text(self.toml())

    def _start_storage(self) -> None:
        if not self.datanode.pid:
            self.hbase.kill()  # Its log was on the only DataNode, so its next write would end it.
        in_parallel(self.namenode.start, self.datanode.begin)
        self.datanode.start()
        if self.has("hbase"):
            self.gateway.begin()
            self.hbase.start()
            self.gateway.start()

    def down(self) -> None:
        def stop_storage() -> None:
            in_parallel(self.gateway.stop, self.hbase.stop)
            in_parallel(self.datanode.stop, self.namenode.stop)

        in_parallel(stop_storage, self.index.stop, self.redis.kill)

    def remove(self) -> None:
        for server in (self.gateway, self.hbase, self.datanode, self.namenode, self.index):
            server.kill()
        self.redis.kill()
        self.index.erase()
        shutil.rmtree(self.folder)

    @property
    def keys(self) -> dict[str, list[str]]:
        """The addresses, as the [cluster] section has them."""
        keys = {
            "hdfs": [f"http://{self.namenode.address}"],
            "hbase": [self.gateway.address],
            "index": [f"http://{self.index.address}"],
        }
        return {service: addresses for service, addresses in keys.items() if self.has(service)}

    def toml(self, *, redis: bool = True, **keys: object) -> str:
        """A node's hymet.toml. `keys` add to or replace those of [cluster]; None drops one."""
        chosen = {key: value for key, value in {**self.keys, **keys}.items() if value is not None}
        lines = [
            f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in chosen.items()
        ]
        cache = ["", self.redis.toml] if redis and self.has("redis") else [""]
        return "\n".join(["[cluster]", *lines, *cache])


@contextlib.contextmanager
def temporary_cluster(options: Options | None = None) -> Iterator[Cluster]:
    """A running cluster, of which nothing is left afterwards."""
    cluster = Cluster(Path(tempfile.mkdtemp(prefix="hymet-cluster-")), options)
    try:
        try:
            cluster.up()
        except OSError as error:
            for log in sorted(cluster.folder.glob("*/output.log")):
                error.add_note(f"--- {log}\n{log.read_text(errors='replace')[-2000:]}")
            raise
        yield cluster
    finally:
        cluster.remove()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python3 -m scripts.cluster",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("action", choices=["up", "down", "remove", "run"])
    parser.add_argument("command", nargs="*", help="for run, after --")
    parser.add_argument("--folder", type=Path, default=ROOT / "build" / "cluster")
    parser.add_argument("--only", action="append", choices=SERVICES, help="may be repeated")
    parser.add_argument("--index", choices=INDEXES, default=Options.index)
    parser.add_argument("--stock-delays", action="store_true", help="HDFS's own 400 ms an append")
    parser.add_argument("--sync-on-close", action="store_true", help="HDFS syncs each append")
    parser.add_argument("--full-jit", action="store_true", help="slower to start, quicker later")
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    given = parser.parse_args(words[:end])
    given.command += words[end + 1 :]
    if bool(given.command) != (given.action == "run"):
        parser.error("run needs a command, and the other actions take none")
    if given.action in ("down", "remove") and not (given.folder / "cluster.json").exists():
        parser.error(f"{given.folder} holds no cluster")
    return given


def main() -> None:
    given = parse_arguments()
    services = tuple(given.only or SERVICES)
    options = Options(
        services, given.index, given.stock_delays, given.sync_on_close, given.full_jit
    )
    if given.action == "run":
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.default_int_handler)
        with temporary_cluster(options) as cluster:
            env = os.environ | {"HYMET_CLUSTER": str(cluster.file)}
            sys.exit(subprocess.call(given.command, env=env))
    elif given.action == "up":
        cluster = Cluster(given.folder, options)
        try:
            cluster.up()
        except OSError as error:
            sys.exit(f"{error}. Run 'down' to stop whatever has started.")
        print(f"The cluster is up. Any empty folder with a copy of {cluster.file} is a node.")
    elif given.action == "down":
        Cluster(given.folder).down()
    else:
        Cluster(given.folder).remove()


if __name__ == "__main__":
    main()
