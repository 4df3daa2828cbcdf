"""Assembles JMeter from its Maven artefacts, and has it time requests."""

import csv
import hashlib
import shutil
import statistics
import subprocess
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.answers import WrongAnswerError
from bench.data.cache import cached
from bench.settings import Settings

HERE = Path(__file__).parent
WARM_UP = 3000


@dataclass(frozen=True)
class Request:
    port: int
    target: str
    status: str  # what the reply's Cache-Status must hold


def assemble(home: Path) -> None:
    lib = home / "lib"
    command: list[str | Path] = ["mvn", "--batch-mode", "--quiet", "--file", HERE / "pom.xml"]
    command += ["dependency:copy-dependencies", "-DincludeScope=runtime"]
    done = subprocess.run(
        [*command, f"-DoutputDirectory={lib}"], capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise RuntimeError(f"Maven could not fetch JMeter:\n{done.stdout}{done.stderr}")
    (config,) = lib.glob("ApacheJMeter_config-*.jar")
    with zipfile.ZipFile(config) as jar:
        jar.extractall(home, [name for name in jar.namelist() if name.startswith("bin/")])
    config.unlink()
    next(lib.glob("ApacheJMeter-*.jar")).rename(home / "bin" / "ApacheJMeter.jar")
    for folder in ("ext", "junit"):
        (lib / folder).mkdir()
    for part in list(lib.glob("ApacheJMeter_*.jar")):
        shutil.move(part, lib / "ext")


def mean_seconds(
    settings: Settings, requests: Sequence[Request], repeats: int, warm_up: Request
) -> dict[Request, float]:
    """Sends the requests in turn, `repeats` times over, once Java has compiled its own code."""
    pom = hashlib.sha256((HERE / "pom.xml").read_bytes()).hexdigest()[:8]
    home = cached(settings.cache, f"jmeter-{pom}", assemble)
    untimed = [warm_up] * WARM_UP + [*requests]
    sent = untimed + [*requests] * repeats
    listed, results = settings.scratch / "requests.csv", settings.scratch / "results.csv"
    listed.write_text("".join(f"{request.port},{request.target}\n" for request in sent))
    command: list[str | Path] = ["java", "-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch"]
    command += ["-XX:+UseSerialGC", "-Djava.awt.headless=true"]
    command += ["-jar", home / "bin" / "ApacheJMeter.jar", "-n", "-f", "-t", HERE / "plan.jmx"]
    command += ["-l", results, f"-Jrequests={listed}", "-Jsample_variables=status"]
    command += ["-Jjmeterengine.nongui.port=0", "-Jhttpsampler.max_bytes_to_store_per_request=1024"]
    said = subprocess.check_output(command, cwd=settings.scratch, stderr=subprocess.STDOUT)

    # JMeter exits with 0 whatever happened.
    samples = list(csv.DictReader(results.read_text().splitlines())) if results.exists() else []
    if len(samples) != len(sent):
        raise RuntimeError(f"JMeter sent {len(samples)} of {len(sent)} requests:\n{said.decode()}")
    milliseconds = defaultdict(list)
    for request, sample in list(zip(sent, samples, strict=True))[len(untimed) :]:
        if sample["success"] != "true" or request.status not in sample["status"]:
            raise WrongAnswerError(f"{request} got {sample}")
        milliseconds[request].append(int(sample["elapsed"]))
    # Its clock ticks in milliseconds, so a mean below one tick in all cannot be told from that.
    return {r: max(statistics.fmean(each), 1 / repeats) / 1000 for r, each in milliseconds.items()}
