"""A throwaway PostgreSQL on loopback, for the benchmark and the tests."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class DatabaseServer:
    """A server and its folder, both gone after a `with`. Databases refuse to run as root."""

    stop_signal = signal.SIGTERM

    def __init__(self) -> None:
        self.port = free_port()
        self.user = "nobody" if os.geteuid() == 0 else None
        self.folder = Path(tempfile.mkdtemp(prefix="hymet-database-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        self.server: list[str | Path] = []
        self.client: list[str | Path] = []

    def set_up(self, *command: str | Path) -> None:
        subprocess.run(command, user=self.user, cwd=self.folder, capture_output=True, check=True)

    def __call__(self, sql: str) -> str:
        """Runs statements as the administrator, and returns what they print."""
        done = subprocess.run(self.client, input=sql.encode(), capture_output=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(done.stderr.decode())
        return done.stdout.decode()

    def start(self) -> None:
        log = self.folder / "log"
        with log.open("a") as out:
            self.process = subprocess.Popen(
                self.server, user=self.user, cwd=self.folder, stdout=out, stderr=out
            )
        while True:
            try:
                self("select 1")
                return
            except RuntimeError:
                if self.process.poll() is not None:
                    raise RuntimeError(log.read_text()) from None
                time.sleep(0.05)

    def stop(self) -> None:
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def __enter__(self) -> "DatabaseServer":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(DatabaseServer):
    """The administrator, `postgres`, needs no password; any other user does."""

    stop_signal = signal.SIGINT  # which does not wait for clients to leave

    def __init__(self, *settings: str) -> None:
        super().__init__()
        self.bin = max(Path("/usr/lib/postgresql").glob("*/bin"))
        data = self.folder / "data"
        self.set_up(self.bin / "initdb", data, "-Upostgres", "-EUTF8", "--locale=C", "--no-sync")
        (data / "pg_hba.conf").write_text(
            "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        )
        self.server = [self.bin / "postgres", "-D", data, "-h", "127.0.0.1", f"-p{self.port}"]
        self.server += [f"--{s}" for s in ("unix_socket_directories=", "fsync=off", *settings)]
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self.client = [self.bin / "psql", "-XqAt", "-vON_ERROR_STOP=1", self.url]
