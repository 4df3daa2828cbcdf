"""Runs deploy/redis on loopback: a master, two replicas and three Sentinels.

`up` starts whichever are not running, and prints the [redis] lines for hymet.toml. `down` stops
them and removes their data.
"""

import argparse
import json
import os
import secrets
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from string import Template

from scripts.processes import HOST, ROOT, Process, free_ports, wait_until

# Beside Redis's usual ports, where Debian's package may have started a server of its own.
PORTS = (6380, 6381, 6382, 26380, 26381, 26382)
ROLES = ("master", "replica-1", "replica-2")


class Node(Process):
    """A server or a Sentinel, with a folder to itself."""

    def __init__(self, folder: Path, port: int, password: str, *, is_sentinel: bool = False):
        super().__init__(folder, [port])
        self.port = port
        self.password = password
        self.is_sentinel = is_sentinel
        self.file = self.folder / "redis.conf"

    def configure(self, templates: Sequence[str], **values: object) -> None:
        """Fills in files of deploy/redis, as envsubst does on a real machine."""
        text = "".join((ROOT / f"deploy/redis/{name}.conf").read_text() for name in templates)
        own = {"ADDRESS": HOST, "FOLDER": self.folder, "LOGS": self.folder, "MEMORY": "512mb"}
        self.folder.mkdir(mode=0o700, exist_ok=True)
        self.file.write_text(Template(text).substitute(own, **values))

    def __call__(self, *words: object, stdin: bytes | None = None) -> str:
        """What redis-cli prints for a command. `stdin` is its last argument."""
        options = ["-h", HOST, "-p", str(self.port), *([] if stdin is None else ["-x"])]
        done = subprocess.run(
            ["redis-cli", *options, *map(str, words)],
            env=os.environ | {"REDISCLI_AUTH": self.password},
            input=stdin or b"",
            capture_output=True,
            timeout=60,
            check=False,
        )
        return done.stdout.decode(errors="replace").strip()

    def start(self) -> None:
        if self.pid:
            return
        self.spawn(["redis-server", self.file, *(["--sentinel"] if self.is_sentinel else [])])
        self.await_ready(lambda: self("ping") == "PONG")


class Layout:
    """The six processes. The folder remembers their ports and passwords until down()."""

    def __init__(self, folder: Path, ports: Sequence[int] = PORTS):
        self.record = folder / "layout.json"
        if not self.record.exists():
            folder.mkdir(parents=True, exist_ok=True)
            self.record.touch(mode=0o600)
            self.record.write_text(json.dumps([ports, *(secrets.token_hex(16) for _ in range(2))]))
        ports, self.password, self.sentinel_password = json.loads(self.record.read_text())
        self.servers = [
            Node(folder / role, port, self.password)
            for role, port in zip(ROLES, ports[:3], strict=True)
        ]
        self.sentinels = [
            Node(folder / f"sentinel-{number}", port, self.sentinel_password, is_sentinel=True)
            for number, port in enumerate(ports[3:], 1)
        ]

    def up(self) -> None:
        values = {
            "MASTER_ADDRESS": HOST,
            "MASTER_PORT": self.servers[0].port,
            "PASSWORD": self.password,
            "SENTINEL_PASSWORD": self.sentinel_password,
        }
        for role, node in zip(ROLES, self.servers, strict=True):
            if not node.file.exists():
                node.configure(["server", role], PORT=node.port, **values)
            node.start()
        # A Sentinel that starts before the replicas have joined takes 10 s to learn of them.
        wait_until(
            lambda: any(node("info", "replication").count("=online") == 2 for node in self.servers),
            "the replicas to join",
        )
        for node in self.sentinels:
            if not node.file.exists():
                node.configure(["sentinel"], SENTINEL_PORT=node.port, **values)
            node.start()
        wait_until(self.is_watched, "the Sentinels to meet")

    def is_watched(self) -> bool:
        reports = (node("info", "sentinel") for node in self.sentinels)
        return all("status=ok" in text and "slaves=2,sentinels=3" in text for text in reports)

    def kill(self) -> None:
        for node in self.sentinels + self.servers:
            node.kill()

    def down(self) -> None:
        self.kill()
        for node in self.sentinels + self.servers:
            shutil.rmtree(node.folder, ignore_errors=True)
        self.record.unlink()

    @property
    def toml(self) -> str:
        return (
            "[redis]\n"
            f"sentinels = {json.dumps([f'{HOST}:{node.port}' for node in self.sentinels])}\n"
            'master = "hymet"\n'
            f'password = "{self.password}"\n'
            f'sentinel_password = "{self.sentinel_password}"\n'
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["up", "down"])
    parser.add_argument("--folder", type=Path, default=ROOT / "build" / "redis")
    parser.add_argument("--free-ports", action="store_true", help=f"instead of {PORTS}")
    options = parser.parse_args()
    layout = Layout(options.folder, free_ports(6) if options.free_ports else PORTS)
    if options.action == "down":
        layout.down()
        return
    try:
        layout.up()
    except OSError as error:
        sys.exit(f"{error}. Run 'down' to stop whatever has started.")
    print(layout.toml, end="")


if __name__ == "__main__":
    main()
