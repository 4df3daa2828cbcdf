"""Seeded random loads, corrections, withdrawals, undos and restarts, against a plain table.

Loads of a few rows go to tails, hundreds fold them, and thousands write and split tiles. At the
end, an independent reader of the stored format must agree too.
"""

import csv
import io
import os
import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from memory_table import MANUAL, MISSING, MemoryTable
from tile_reader import read_dataset

STATIONS = [f"{number * 37 % 70:03}" for number in range(70)]  # two blocks, not in order of id
HOURS = range(300)
ELEMENTS = ["a", "b", "note"]
MARKS = {"": 0, "CCA": 1, "CCB": 2, "manual": MANUAL}
PATH = "/v1/datasets/obs"
START = datetime(1969, 12, 25, tzinfo=UTC)
STAMPS = [f"{START + timedelta(hours=hour):%FT%TZ}" for hour in HOURS]
SEEDS = range(int(os.environ.get("HYMET_SEEDS", "3")))


def shown(value):
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    return "" if value in (None, MISSING) else value


class Trial:
    def __init__(self, hymet, start_server, seed):
        self.hymet = hymet
        self.start_server = start_server
        self.server = start_server()
        self.random = random.Random(seed)
        self.levels = [850, 1000] if seed % 3 == 2 else [None]
        self.table = MemoryTable()
        self.undoable = []

    def value(self, element):
        if element == "note":
            return self.random.choice(["fog", "雾", 'a "b", c'])
        pick = self.random.random()
        if pick < 0.05:
            return MISSING
        if pick < 0.051:
            return Decimal("1234567890.0123456789")
        return Decimal(self.random.randrange(-3, 9)).scaleb(-self.random.choice([0, 1, 1, 1, 2]))

    def region(self, stations, hours):
        first = self.random.choice([0, 250, self.random.randrange(len(HOURS))]) * (hours < 300)
        return self.random.sample(STATIONS, stations), HOURS[first : first + hours]

    def key(self, station, hour, level):
        return [station, STAMPS[hour], *([str(level)] if level else [])]

    def load(self, shape=None):
        shapes = [(1, 1), (3, 3), (70, 1), (70, 5), (2, 200), (40, 30), (70, 300)]
        stations, hours = self.region(
            *(shape or self.random.choices(shapes, [4, 4, 6, 8, 4, 3, 0.4])[0])
        )
        elements = ELEMENTS if shape else self.random.sample(ELEMENTS, self.random.randint(1, 3))
        keys = [(s, hour, level) for s in stations for hour in hours for level in self.levels]
        keys = self.random.sample(keys, len(keys) - len(keys) // 10)
        text = io.StringIO()
        out = csv.writer(text)
        out.writerow(["station", "time", *(["level"] if self.levels[0] else []), *elements])
        cells = {}
        for key in keys:
            filled = self.random.sample(elements, self.random.randint(1, len(elements)))
            row = {element: self.value(element) for element in filled}
            out.writerow([*self.key(*key), *(row.get(element, "") for element in elements)])
            cells |= {(*key, element): value for element, value in row.items()}

        mark = "" if shape else self.random.choice(["", "", *MARKS])
        options = {"correction": mark} if mark else {}
        options |= {"key": "level"} if self.levels[0] else {}
        report = self.server.write("POST", f"{PATH}/rows", text.getvalue(), **options).json
        is_new = report["revision"] > self.table.revision
        tally = self.table.write(report["revision"], cells, MARKS[mark])
        for outcome in ("new", "unchanged", "corrected", "outranked"):
            assert report[outcome] == tally[outcome], outcome
        self.undoable += [report["revision"]] * is_new

    def choice(self, stations, hours):
        stations, hours = self.region(stations, hours)
        options = {"station": ",".join(stations), "from": STAMPS[hours[0]], "to": STAMPS[hours[-1]]}
        return options, lambda place: place[0] in stations and place[1] in hours

    def any_choice(self):
        return self.choice(self.random.choice([1, 5, 70]), self.random.choice([1, 20, 300]))

    def withdraw(self):
        options, is_chosen = self.choice(*self.random.choice([(1, 1), (2, 50), (70, 10)]))
        elements = self.random.choice([ELEMENTS, ["a"], ["b", "note"]])
        if elements is not ELEMENTS:
            options["elements"] = ",".join(elements)
        cells = {p: None for p in self.table.cells() if is_chosen(p) and p[3] in elements}
        report = self.hymet.report("withdraw", "obs", *(f"--{k}={v}" for k, v in options.items()))
        assert report["withdrawn"] == len(cells)
        self.table.write(report["revision"], cells, MANUAL)
        self.undoable += [report["revision"]] * bool(cells)

    def undo(self):
        standing = sorted(set(self.undoable) - self.table.undone())
        target = self.random.choice(self.random.choice([standing, standing[-3:]]))
        revision = self.hymet.report("undo", "obs", target, "--anyway")["revision"]
        self.table.undo(revision, target)
        self.undoable.append(revision)

    def restart(self):
        assert self.server.stop() == 0
        self.server = self.start_server()

    def read(self, route, **options):
        text = self.server.get(f"{PATH}/{route}", format="csv", **options).text
        return list(csv.reader(io.StringIO(text, newline="")))[1:]

    def any_revision(self):
        return self.random.choice(
            [self.table.revision, self.random.randint(1, self.table.revision)]
        )

    def check_rows(self, choice=None):
        options, is_chosen = choice or self.any_choice()
        revision = self.table.revision if choice else self.any_revision()
        options |= {"as_of": revision}
        rows = {key: row for key, row in self.table.rows(revision).items() if is_chosen(key)}
        lines = {
            key: [*self.key(*key), *(shown(row.get(element)) for element in ELEMENTS)]
            for key, row in rows.items()
        }
        assert self.read("rows", elements="a,b,note", **options) == list(lines.values())

        numbers = {key: row["a"] for key, row in rows.items() if isinstance(row.get("a"), Decimal)}
        high = [lines[key] for key, number in numbers.items() if number >= 7]
        assert self.read("rows", elements="a,b,note", where="a>=7", **options) == high

        if not self.levels[0]:
            groups = {key[0]: [] for key in rows}
            for key, number in numbers.items():
                groups[key[0]].append(number)
            totals = [
                [station, *(shown(f(own)) if own else "" for f in (sum, max)), str(len(own))]
                for station, own in groups.items()
            ]
            assert self.read("rows", agg="sum(a),max(a)", **options) == totals
            newest = {key[0]: lines[key][:3] for key in numbers}
            options.pop("as_of")
            if revision == self.table.revision:
                assert self.read("rows", latest=1, elements="a", **options) == list(newest.values())

    def check_changes(self):
        options, is_chosen = self.any_choice()
        since, until = sorted([self.any_revision(), self.any_revision()])
        old, new = self.table.cells(since), self.table.cells(until)
        places = sorted(p for p in old | new if is_chosen(p) and old.get(p) != new.get(p))
        expected = [[*self.key(*p[:3]), p[3], shown(old.get(p)), shown(new.get(p))] for p in places]
        found = self.read("changes", since=since, as_of=until, **options)
        assert [[*line[:-9], line[-8]] for line in found] == expected


@pytest.mark.both_profiles
@pytest.mark.parametrize("seed", SEEDS)
def test_every_read_agrees_with_a_plain_table(hymet, start_server, seed):
    trial = Trial(hymet, start_server, seed)
    trial.load((70, 300 if seed % 3 == 0 else 3))
    steps = {
        trial.load: 14,
        trial.withdraw: 2,
        trial.undo: 2,
        trial.restart: 1,
        trial.check_rows: 5,
        trial.check_changes: 2,
    }
    for step in trial.random.choices(list(steps), list(steps.values()), k=120):
        step()
    trial.check_rows(trial.choice(70, 300))
    assert hymet.report("dataset", "show", "obs")["rows"] == len(trial.table.rows())

    if not hymet.cluster_section:
        check_tiles(hymet, trial)


def check_tiles(hymet, trial):
    revision = trial.any_revision()
    stored = read_dataset(hymet.store, "obs", revision)
    assert len(stored) == len(trial.table.rows(revision))
    for (station, hour, level), row in trial.table.rows(revision).items():
        time = int((START + timedelta(hours=hour)).timestamp()) * 2_000_000 + 1
        found = stored[station, time, (level,) if level else ()]
        assert {name: shown(value).strip() for name, value in found.items()} == {
            name: "missing" if value == MISSING else shown(value) for name, value in row.items()
        }
