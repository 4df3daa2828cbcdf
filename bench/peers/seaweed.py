"""SeaweedFS in one process: a master, a volume server, and a filer that gives files their names."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.request import urlopen

from bench.answers import WrongAnswerError
from scripts.processes import HOST, Process, free_ports

PARTS = ("master", "volume", "filer")


def find_weed(cache: Path) -> Path | None:
    """Debian has no package of it, so it is on the PATH, or else micromamba can fetch it."""
    if found := shutil.which("weed"):
        return Path(found)
    program = cache / "seaweedfs" / "bin" / "weed"
    if not program.exists() and shutil.which("micromamba"):
        command = ["micromamba", "create", "-qy", "-cconda-forge", "seaweedfs=4.18"]
        subprocess.run([*command, f"--prefix={program.parents[1]}"], check=True, stdout=2)
    return program if program.exists() else None


@dataclass(frozen=True)
class Seaweed:
    program: Path
    folder: Path
    master: str
    filer_port: int

    def own_client_rate(self, clients: int, size: int, files: int) -> float:
        """Its own benchmark goes straight to the volume server, and keeps no names."""
        command = [str(self.program), "benchmark", f"-master={self.master}", "-fsync", "-writeOnly"]
        command += [f"-c={clients}", f"-size={size}", f"-n={files}", f"-list={self.folder}/ids"]
        command.append("-collection=")  # whose volumes exist already
        report = subprocess.check_output(command, text=True, stderr=subprocess.STDOUT)
        found = re.search(r"Failed requests:\s+0\n.*Requests per second:\s+([\d.]+)", report, re.S)
        if not found:
            raise WrongAnswerError(f"SeaweedFS's writes failed:\n{report}")
        return float(found[1])


@contextmanager
def seaweed(program: Path, folder: Path) -> Iterator[Seaweed]:
    folder.mkdir()
    ports = free_ports(2 * len(PARTS))
    command = [str(program), "server", f"-dir={folder}", f"-ip={HOST}", "-filer", "-volume.max=64"]
    command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=256"]
    command.append(f"-filer.localSocket={folder}/filer.sock")
    for part, http, grpc in zip(PARTS, ports[::2], ports[1::2], strict=True):
        command += [f"-{part}.port={http}", f"-{part}.port.grpc={grpc}"]
    server = Process(folder, ports)
    server.spawn(command)
    try:
        peer = Seaweed(program, folder, f"{HOST}:{ports[0]}.{ports[1]}", ports[4])
        server.await_ready(lambda: urlopen(f"http://{HOST}:{peer.filer_port}/").read())
        # A new master fails some writes in its first quarter of a minute.
        with suppress(WrongAnswerError):
            peer.own_client_rate(clients=4, size=1000, files=1000)
        yield peer
    finally:
        server.kill()
