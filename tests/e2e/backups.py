"""Stores to back up, and ways to compare them."""

import random

from conftest import Hymet

RAIN = """station,time,PRE,note
A,2024-07-01 08:00,1.5,雾
A,2024-07-01 09:00,trace,
B,2024-07-01 08:00,0.06s,"a, b"
"""


def node(folder):
    folder.mkdir()
    return Hymet(folder)


def load(hymet, *lines):
    hymet("load", "obs", hymet.write("obs.csv", "\n".join(["station,time,x", *lines])))


def add_file(hymet, name, content):
    hymet("files", "add", hymet.write(f"in/{name}", content), "--root", hymet.folder)


def fill(hymet):
    """Some of everything. Returns the header of a write token."""
    hymet("load", "gone", hymet.write("gone.csv", "station,time,x\nA,2024-07-01,1\n"))
    hymet("dataset", "drop", "gone", "--yes")
    for height in (10, 12):
        text = f"station,name,lat,lon,height\nA,长沙,28.1,112.8,{height}\n"
        hymet("stations", "load", hymet.write("stations.csv", text))
    hymet("load", "rain", hymet.write("rain.csv", RAIN), "--tz", "+08:00", "--input-tz", "UTC")
    for mark, value in [("CCB", 2), ("CCA", 3)]:
        fix = hymet.write("fix.csv", f"station,time,PRE\nA,2024-07-01 08:00,{value}\n")
        hymet("load", "rain", fix, "--correction", mark)
    hymet("dataset", "set", "rain", "--code", "A.1")
    twice = "station,time,x\nA,1900-01-01,1\nA,1900-01-01,2\n"
    hymet("load", "old", hymet.write("twice.csv", twice), "--on-conflict", "keep")
    hymet("dataset", "rename", "old", "日值")
    load(hymet, "A,2024-07-01,1")
    hymet("withdraw", "obs", "--station", "A", "--at", "2024-07-01")
    add_file(hymet, "a.txt", "first")
    add_file(hymet, "a.txt", "second")
    add_file(hymet, "b.bin", random.Random(1).randbytes(2_500_000))
    add_file(hymet, "empty", "")
    return {"Authorization": "Bearer " + hymet("token", "create", "t", "--scope", "write").strip()}


def contents(hymet, as_of=False):
    """What the commands say of a store; with `as_of`, of each of its past states too."""
    reads = [("dataset", "ls"), ("token", "ls"), ("stations", "ls"), ("files", "ls", "--versions")]
    for name in [row["name"] for row in hymet.rows("dataset", "ls")]:
        reads += [("dataset", "show", name), ("dataset", "log", name), ("query", name)]
        reads += [("history", name), ("changes", name, "--since", 0)]
        for entry in hymet.rows("dataset", "log", name) * as_of:
            reads.append(("query", name, "--as-of", entry["written"]))
    files = [row["name"] for row in hymet.rows("files", "ls")]
    reads += [("files", "get", name) for name in files]
    if as_of:
        reads += [("stations", "ls", "--as-of", 1), ("files", "get", files[0], "--as-of", 1)]
    runs = {words: hymet.run(*words, text=False) for words in reads}
    return {words: (done.stdout, done.stderr) for words, done in runs.items()}
