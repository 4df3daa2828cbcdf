#!/usr/bin/python3
"""Runs deploy/redis on loopback: a master, two replicas and three Sentinels.

`up` starts whichever are not running, and prints the [redis] lines for hymet.toml. `down` stops
them and removes their data.
"""

import argparse
import contextlib
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from string import Template

ROOT = Path(__file__).resolve().parents[1]
HOST = "127.0.0.1"
# Beside Redis's usual ports, where Debian's package may have started a server of its own.
PORTS = (6380, 6381, 6382, 26380, 26381, 26382)
ROLES = ("master", "replica-1", "replica-2")


def wait_until(condition: Callable[[], object], what: str, seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.02)


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


class Node:
    """A server or a Sentinel, with a folder to itself."""

    def __init__(self, folder: Path, port: int, password: str, *, is_sentinel: bool = False):
        self.folder = folder.resolve()
        self.port = port
        self.password = password
        self.is_sentinel = is_sentinel
        self.file = self.folder / "redis.conf"
        self.child: subprocess.Popen[bytes] | None = None

    def configure(self, templates: Sequence[str], **values: object) -> None:
        """Fills in files of deploy/redis, as envsubst does on a real machine."""
        text = "".join((ROOT / f"deploy/redis/{name}.conf").read_text() for name in templates)
        own = {"ADDRESS": HOST, "FOLDER": self.folder, "LOGS": self.folder, "MEMORY": "512mb"}
        self.folder.mkdir(mode=0o700, exist_ok=True)
        self.file.write_text(Template(text).substitute(own, **values))

    @property
    def pid(self) -> int | None:
        """None unless it runs. An id can be reused, so the process must also be in this folder."""
        with contextlib.suppress(OSError):
            pid = int((self.folder / "pid").read_text())
            process = Path(f"/proc/{pid}")
            is_redis = (process / "comm").read_text().startswith("redis")
            if is_redis and (process / "cwd").readlink() == self.folder:
                return pid
        return None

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
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind((HOST, self.port))
            except OSError as error:
                raise OSError(f"cannot use port {self.port}: {error.strerror}") from None
        with (self.folder / "output.log").open("ab") as output:
            self.child = child = subprocess.Popen(
                ["redis-server", self.file, *(["--sentinel"] if self.is_sentinel else [])],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        (self.folder / "pid").write_text(str(child.pid))
        wait_until(lambda: child.poll() is not None or self("ping") == "PONG", "Redis to start")
        if child.returncode is not None:
            raise OSError(f"Redis did not start: see the logs in {self.folder}")

    def send(self, number: signal.Signals) -> None:
        if pid := self.pid:
            os.kill(pid, number)

    def kill(self) -> None:
        self.send(signal.SIGKILL)
        wait_until(lambda: not self.pid, "Redis to end")
        if self.child:
            self.child.wait()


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

    def down(self) -> None:
        for node in self.sentinels + self.servers:
            node.kill()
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
