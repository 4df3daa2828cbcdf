"""The Java servers, fetched through Maven once for all of a user's clusters and checkouts."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path
from string import Template

from scripts.processes import ROOT

SETTINGS = ROOT / "deploy" / "cluster"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hymet"
COPY = "org.apache.maven.plugins:maven-dependency-plugin:2.8:copy-dependencies"


def fetch(name: str, **values: str) -> Path:
    """The folder that holds what deploy/cluster/NAME.pom.xml lists, once `values` are filled in."""
    pom = Template((SETTINGS / f"{name}.pom.xml").read_text()).substitute(values)
    jars = CACHE / f"{name}-{hashlib.sha256(pom.encode()).hexdigest()[:12]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with jars.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not jars.exists():
            print(f"Fetching {name} into {jars}", file=sys.stderr)
            download(pom, jars)
    return jars


def download(pom: str, jars: Path) -> None:
    """Uses a repository of its own, since two runs of Maven cannot safely share one."""
    scratch = jars.with_suffix(".partial")
    shutil.rmtree(scratch, ignore_errors=True)  # left by a run that was interrupted
    scratch.mkdir()
    (scratch / "pom.xml").write_text(pom)
    options = ["-Dmaven.repo.local=repository", "-DoutputDirectory=jars"]
    done = subprocess.run(
        ["mvn", "--batch-mode", "--quiet", *options, "-DincludeScope=runtime", COPY],
        cwd=scratch,
        env={"MAVEN_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC", **os.environ},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        raise OSError(f"Maven could not fetch {jars.name}:\n{done.stdout}{done.stderr}")
    (scratch / "jars").rename(jars)
    shutil.rmtree(scratch)
