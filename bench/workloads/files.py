"""Archiving and finding files, beside cp, tar and find."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.answers import WrongAnswerError, records
from bench.data.loose_files import KINDS, loose_files
from bench.data.weather import moment
from bench.report import Result, megabytes
from bench.settings import Settings
from bench.store import HEAP_GOAL, Store
from bench.timing import Contender, race

WORKLOADS = ["files-add", "files-find", "files-heap"]


def run(settings: Settings) -> Iterator[Result]:
    folder = loose_files(settings.cache, settings.files, settings.seed)
    store = settings.store("archive")
    peak = store.peak_heap("files", "add", folder)  # which also brings them into the page cache
    check_archive(store, folder)
    if "files-add" in settings.workloads:
        yield from add(settings, store, folder)
    if "files-find" in settings.workloads:
        yield find(settings, store, folder)
    if "files-heap" in settings.workloads:
        yield Result("peak heap: files add", peak, megabytes, goal=HEAP_GOAL)


def output(*command: str | Path) -> bytes:
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def found_names(folder: Path, pattern: str) -> bytes:
    return output("find", folder, "-type", "f", "-name", pattern, "-printf", f"{folder.name}/%P\n")


def check_names(what: str, listing: bytes, found: bytes) -> list[str]:
    names = sorted(record["name"] for record in records(listing))
    expected = sorted(found.decode().splitlines())
    if not names or names != expected:
        raise WrongAnswerError(f"{what}: hymet's {len(names)} names are not find's {len(expected)}")
    return names


def check_archive(store: Store, folder: Path) -> None:
    names = check_names("files add", store.run("files", "ls"), found_names(folder, "*"))
    for name in names[:: 1 + len(names) // 20]:
        if store.run("files", "get", name) != (folder.parent / name).read_bytes():
            raise WrongAnswerError(f"files add: {name} comes back changed")


def add(settings: Settings, store: Store, folder: Path) -> Iterator[Result]:
    copies = settings.scratch / "copies"

    def start_afresh(target: Path) -> None:
        shutil.rmtree(target, ignore_errors=True)
        target.mkdir(mode=0o700)
        os.sync()

    def then_sync(*command: str | Path) -> Contender:
        return Contender(
            lambda: (output(*command), output("sync", "--file-system", copies)),
            partial(start_afresh, copies),
        )

    ours = partial(store.run, "files", "add", folder)
    contenders = {
        "hymet": Contender(ours, partial(start_afresh, store.folder)),
        "cp -r": then_sync("cp", "-r", folder, copies),
        "tar": then_sync("tar", "-cf", copies / "files.tar", "-C", folder.parent, folder.name),
    }
    medians = race(contenders, settings.rounds)
    for peer, goal in [("cp -r", 2), ("tar", 1)]:
        pair = {"hymet": medians["hymet"], f"{peer} and sync": medians[peer]}
        yield Result.of_race(f"files add, {settings.files:,} files", pair, goal)


def find(settings: Settings, store: Store, folder: Path) -> Result:
    hour = moment(8)
    pattern = KINDS[-1].format(station="*", time=f"{hour:%Y%m%d%H}????")
    theirs = partial(found_names, folder, pattern)
    code = records(store.run("files", "ls", "--name", f"*{pattern}"))[0]["code"]
    parameters = {
        "code": code,
        "from": f"{hour:%FT%H}:00:00Z",
        "to": f"{hour:%FT%H}:59:59Z",
        "limit": str(settings.files),
        "format": "csv",
    }
    with store.serve() as server, server.connect() as client:
        ours = partial(client.send, client.request("/v1/files", parameters))
        names = check_names("one code's hour", ours(), theirs())
        contenders = {"hymet": Contender(ours), "find": Contender(theirs)}
        medians = race(contenders, settings.rounds, settings.seconds)
    title = f"one code's hour among {settings.files:,} files ({len(names):,} found)"
    return Result.of_race(title, medians, goal=100)
