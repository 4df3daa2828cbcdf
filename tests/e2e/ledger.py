"""Makes writes of every kind, records which were acknowledged, and holds a store to that record."""

import copy
import json
import random
import shutil
import subprocess
import zlib
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path

from clocks import shifted
from conftest import Hymet

CONFIGURATION = """
[watch]
quiet = "0s"
settle = "0s"
[[rule]]
match = "arriving/*"
load = { dataset = "obs" }
after = "remove"
[[rule]]
match = "brief/*"
folder = "brief/%Y/%m"
pack = "brief"
keep = "30d"
"""
DAYS = [str(date(2000, 1, 1) + timedelta(days)) for days in range(40)]
STATIONS = 70  # two blocks


@dataclass
class Write:
    """Each of its `parts` is whole or absent: it maps keys to values, or to None to remove them."""

    words: list
    parts: list
    request: tuple = ()  # the same over HTTP: a method, a path and a body
    env: dict = field(default_factory=dict)
    input: Path | None = None  # which the command removes

    def is_spent(self):
        """Removing an input acknowledges it."""
        return self.input is not None and not self.input.exists()


def contents(hymet):
    """Every row, file and station, under the ledger's keys; and the revision of `obs`."""
    found, revision = {}, None
    for dataset in hymet.rows("dataset", "ls"):
        if dataset["name"] == "obs":
            revision = dataset["revision"]
        if dataset["rows"] != "0":
            found |= rows(hymet, dataset["name"])
    export = hymet.folder / "export"
    shutil.rmtree(export, ignore_errors=True)
    hymet("files", "export", export)
    for path in export.rglob("*"):
        if path.is_file():
            found["file", str(path.relative_to(export))] = zlib.crc32(path.read_bytes())
    for row in hymet.rows("stations", "ls"):
        if row["name"]:
            found["station", row["station"]] = row["name"]
    return found, revision


def rows(hymet, dataset, *options):
    answer = json.loads(hymet("query", dataset, "--format", "json", *options))
    return {(dataset, station, time): value for station, time, value in answer["rows"]}


def attempt(hymet, *words):
    """Runs a command that may fail."""
    hymet.join_cluster()
    command = [hymet.program, *words]
    return subprocess.run(
        command, cwd=hymet.folder, env=hymet.env, capture_output=True, text=True, check=False
    )


def apply(state, part):
    state.update(part)
    for key in [key for key, value in part.items() if value is None]:
        del state[key]


class Ledger:
    """The methods from small_write() on each make the inputs of a Write, and return it."""

    def __init__(self, hymet, seed, backups=None):
        self.hymet = hymet
        self.backups = backups or hymet.folder / "backup"
        self.chance = random.Random(seed)
        self.count = 0
        self.days_ahead = 0
        self.acknowledged = {}
        self.doubtful = []
        self.strays = []  # files that were absent, but which a repair may find whole in a pack
        self.revisions = {}
        self.backed_up = [None]  # what the backup may hold
        self.is_backup_verified = True

    def copy(self):
        return copy.deepcopy(self, {id(self.hymet): self.hymet})

    def configure(self):
        self.hymet.write(self.hymet.store / "hymet.toml", CONFIGURATION)

    def note(self, write, is_acknowledged):
        if write.words[0] == "backup":
            self.backed_up = [*([] if is_acknowledged else self.backed_up), dict(self.acknowledged)]
            self.is_backup_verified = False
        if not is_acknowledged:
            self.doubtful += write.parts
            return
        for part in write.parts:
            apply(self.acknowledged, part)
            self.strays = [stray for stray in self.strays if stray.keys() != part.keys()]

    def do(self, write):
        """Runs a write that must succeed."""
        hymet = copy.copy(self.hymet)
        hymet.env = hymet.env | write.env
        hymet(*write.words)
        self.note(write, True)

    def verify(self):
        """What was acknowledged is there, the rest is whole or absent, and the past is the same."""
        if not self.is_backup_verified:
            self.verify_backup()
        found, revision = contents(self.hymet)
        for part in self.strays + self.doubtful:
            if all(found.get(key) == value for key, value in part.items()):
                apply(self.acknowledged, part)
        self.strays += [p for p in self.doubtful for key in p if key[0] == "file" and p[key]]
        self.doubtful = []
        wrong = found.items() ^ self.acknowledged.items()
        assert not wrong, [(k, found.get(k), self.acknowledged.get(k)) for k, _ in wrong][:5]
        if self.revisions and found:
            past = self.chance.choice(list(self.revisions))
            assert rows(self.hymet, "obs", "--as-of", past) == self.revisions[past]
        if present := {key: value for key, value in found.items() if key[0] == "obs"}:
            self.revisions[revision] = present
        self.hymet("check")

    def verify_backup(self):
        restored = Hymet(self.hymet.folder / "restored")
        shutil.rmtree(restored.folder, ignore_errors=True)
        restored.folder.mkdir()
        done = attempt(restored, "restore", self.backups)
        found = contents(restored)[0] if done.returncode == 0 else None
        is_as_noted = found in self.backed_up
        assert is_as_noted, done.stderr
        self.backed_up, self.is_backup_verified = [found], True

    def rows_of(self, dataset, count, stations):
        self.count += 1
        keys = self.chance.sample([(f"s{n:02}", day) for n in stations for day in DAYS], count)
        part = {(dataset, *key): self.count * 10_000 + row for row, key in enumerate(sorted(keys))}
        body = "station,time,n\n" + "".join(f"{s},{t},{n}\n" for (_, s, t), n in part.items())
        path = self.hymet.write(f"inputs/{self.count}.csv", body)
        request = ("POST", f"/v1/datasets/{dataset}/rows", body)
        return Write(["load", dataset, path], [part], request)

    def small_write(self, stations=range(STATIONS)):
        return self.rows_of("obs", 3, stations)

    def fold(self, stations=range(STATIONS)):
        """Just few enough rows for a tail, which with any that it has is too many."""
        return self.rows_of("obs", 512, stations[:20])

    def bulk_load(self, stations=range(STATIONS)):
        return self.rows_of("obs", len(stations) * 35, stations)

    def withdrawal(self):
        """Of a station of its own, since it would outrank the loads that follow."""
        loading = self.rows_of("obs", 30, [STATIONS + 10 + self.count])
        self.do(loading)
        part = dict.fromkeys(loading.parts[0])
        return Write(["withdraw", "obs", "--station", next(iter(part))[1]], [part])

    def station_list(self):
        self.count += 1
        part = {("station", f"listed{self.count}-{n}"): f"name{self.count}" for n in range(50)}
        body = "station,name\n" + "".join(f"{id},{name}\n" for (_, id), name in part.items())
        path = self.hymet.write(f"inputs/{self.count}.csv", body)
        return Write(["stations", "load", path], [part], ("POST", "/v1/stations", body))

    def append(self, root="kept", count=3, month=1):
        """New files or new versions, of which some go to a pack that exists."""
        self.count += 1
        folder = self.hymet.folder / f"inputs/{self.count}/{root}"
        shutil.rmtree(folder, ignore_errors=True)
        parts = []
        for number in self.chance.sample(range(6), count):
            content = self.chance.randbytes(self.chance.choice([9, 5000, 70_000]))
            self.hymet.write(folder / str(number), content)
            parts.append({("file", f"{root}/{number}"): zlib.crc32(content)})
        request = ("PUT", f"/v1/files/{root}/{number}", content) if count == 1 else ()
        return Write(["files", "add", folder, "--time", f"2000-{month:02}-01"], parts, request)

    def new_pack(self):
        return self.append("brief", month=self.chance.randint(1, 12))

    def arrival(self):
        """A watched file, which is archived and loaded, and only then removed."""
        write = self.small_write()
        name = f"arriving/{self.count}.csv"
        shutil.rmtree(self.hymet.folder / "arriving", ignore_errors=True)
        path = self.hymet.write(name, write.request[2])
        parts = [*write.parts, {("file", name): zlib.crc32(path.read_bytes())}]
        return Write(["watch", "arriving", "--once"], parts, input=path)

    def expiry(self):
        """Of new files and rows too, by a clock that is far ahead. Each file or day goes whole."""
        self.do(self.new_pack())
        loading = self.rows_of("brief", 600, range(20))
        self.do(loading)
        self.hymet("dataset", "set", "brief", "--keep", "30d")
        self.days_ahead += 40
        old = [key for key in self.acknowledged if "brief" in (key[0], key[1].split("/")[0])]
        parts = [{key: None} for key in old if key[0] == "file"]
        parts += [{key: None for key in old if key[2:] == (day,)} for day in DAYS]
        return Write(["expire", "--yes"], parts, env=shifted(f"+{self.days_ahead}d"))

    def backup(self):
        return Write(["backup", self.backups], [])

    def repair(self):
        """Of a torn tail too, if the packs are on this disk."""
        self.do(self.append())
        for path in sorted(self.hymet.store.glob("packs/files/*.avro"))[-1:]:
            with path.open("ab") as pack:
                pack.write(b"\x02\x80\x10torn")
        return Write(["check", "--repair"], [])

    def reindex(self):
        return Write(["reindex"], [])
