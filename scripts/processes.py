"""Servers on loopback that outlive the script that starts them."""

import contextlib
import os
import pwd
import random
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOST = "127.0.0.1"


def wait_until(condition: Callable[[], object], what: str, seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.02)


def is_free(port: int) -> bool:
    with contextlib.suppress(OSError), socket.create_server((HOST, port)):
        return True
    return False


def free_ports(count: int) -> list[int]:
    """Below those that Linux lends to connections, so each stays free while its server is down."""
    ports: set[int] = set()
    while len(ports) < count:
        if is_free(port := random.SystemRandom().randrange(20000, 32000)):
            ports.add(port)
    return sorted(ports)


def start_time(pid: int) -> str | None:
    """In clock ticks; None once every thread of the process has ended."""
    with contextlib.suppress(OSError):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        state, threads, started = fields[0], fields[17], fields[19]
        if state != "Z" or threads != "1":
            return started
    return None


class Process:
    """A server with a folder to itself, through which any later script finds it again."""

    def __init__(self, folder: Path, ports: Sequence[int]):
        self.folder = folder.resolve()
        self.ports = ports
        self.log = self.folder / "output.log"
        self.child: subprocess.Popen[bytes] | None = None

    @property
    def pid(self) -> int | None:
        """None unless it runs. An id can be reused, so the time of its start must match too."""
        with contextlib.suppress(OSError, ValueError):
            pid, started = (self.folder / "pid").read_text().split()
            if start_time(int(pid)) == started:
                return int(pid)
        return None

    def spawn(
        self,
        command: Sequence[str | Path],
        env: Mapping[str, str] | None = None,
        user: pwd.struct_passwd | None = None,
        cwd: Path | None = None,
    ) -> None:
        for port in self.ports:
            if not is_free(port):
                raise OSError(f"cannot use port {port}: Address already in use")
        if self.log.exists():
            self.log.replace(self.log.with_suffix(".previous.log"))
        with self.log.open("ab") as output:
            self.child = subprocess.Popen(
                command,
                cwd=cwd or self.folder,
                env={**os.environ, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                user=user.pw_uid if user else None,
                group=user.pw_gid if user else None,
                extra_groups=[] if user else None,
            )
        (self.folder / "pid").write_text(f"{self.child.pid} {start_time(self.child.pid)}")

    def await_ready(self, is_ready: Callable[[], object], seconds: float = 60) -> None:
        """An OSError from `is_ready` means not yet."""

        def check() -> object:
            if not self.pid:
                raise OSError(f"{self.folder.name} has ended: see the logs in {self.folder}")
            with contextlib.suppress(OSError):
                return is_ready()
            return False

        wait_until(check, f"{self.folder.name} to start (its logs are in {self.folder})", seconds)

    def send(self, number: signal.Signals) -> None:
        """Signals the server, and whatever it has started."""
        if pid := self.pid:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(pid, number)

    def pause(self) -> None:
        self.send(signal.SIGSTOP)

    def resume(self) -> None:
        self.send(signal.SIGCONT)

    def kill(self) -> None:
        if not self.pid:
            return
        self.send(signal.SIGKILL)
        # The ports may be held by a process that it started.
        wait_until(
            lambda: not self.pid and all(map(is_free, self.ports)), f"{self.folder.name} to end"
        )
        if self.child:
            self.child.wait()

    def stop(self) -> None:
        """Lets it close its files, if it does so soon."""
        self.send(signal.SIGTERM)
        self.resume()
        with contextlib.suppress(TimeoutError):
            wait_until(lambda: not self.pid, f"{self.folder.name} to stop", 30)
        self.kill()
