"""`hymet demo`."""

import csv
import io
import json
import shlex
import struct
import time
import zlib
from datetime import UTC, datetime, timedelta

import pytest


def suggested(text):
    lines = [line for line in text.splitlines() if line.startswith("  ") and "  # " not in line]
    return [shlex.split(line) for line in lines]


def state(hymet):
    return hymet("dataset", "ls"), hymet("stations", "ls"), hymet("files", "ls")


def cut_short(hymet):
    """Leaves the store as a fill that was interrupted before its reservoirs would."""
    marker = hymet.store / "demo"
    marker.write_text(marker.read_text().removesuffix("filled\n"))
    hymet("dataset", "drop", "reservoirs", "--yes")


def test_everything_that_it_suggests_works(hymet, start_server):
    server = start_server("demo", "--store", "a demo's store")
    while "Ctrl-C" not in server.log:
        assert server.process.poll() is None
        time.sleep(0.005)
    commands = suggested(server.log)
    assert len(commands) == 9
    for program, *words in commands:
        if program == "curl":
            answer = server.get(words[0].removeprefix(server.url))
            assert len(answer.text.splitlines() if "csv" in words[0] else answer.json["rows"]) >= 4
        elif "-o" in words:
            hymet(*words)
        else:
            assert len(hymet.rows(*words)) >= 2, words

    png = (hymet.folder / "radar.png").read_bytes()
    width, height = struct.unpack(">II", png[16:24])
    start = png.index(b"IDAT")
    end = start + 4 + int.from_bytes(png[start - 4 : start])
    assert zlib.crc32(png[start:end]) == int.from_bytes(png[end : end + 4])
    assert len(zlib.decompress(png[start + 4 : end])) == (width + 1) * height


def test_it_looks_like_weather(hymet):
    started = datetime.now(UTC)
    hymet("demo", "--no-serve")
    assert len(hymet.rows("stations", "ls")) == 3600
    text = hymet("query", "surface", "--class", "national", "--elements", "height,TEM,PRS,PRE_1h")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert (
        timedelta(hours=-1)
        < datetime.fromisoformat(rows[-1]["time"]) - started
        < timedelta(minutes=5)
    )

    def mean(element, test):
        values = [float(row[element]) for row in rows if test(row)]
        return sum(values) / len(values)

    def at(hour):
        return lambda row: row["time"][11:13] == hour

    def is_high(row):
        return float(row["height"]) > 500

    assert 3 < mean("TEM", at("15")) - mean("TEM", at("05")) < 12
    assert mean("TEM", is_high) < mean("TEM", bool) - 1
    assert mean("PRS", is_high) < mean("PRS", bool) - 20
    assert 0.75 < sum(row["PRE_1h"] == "0" for row in rows) / len(rows) < 0.98
    assert any(row["PRE_1h_state"] == "trace" for row in rows)
    counts = [
        int(row["count_TEM"]) for row in hymet.rows("query", "surface", "--agg", "count(TEM)")
    ]
    assert min(counts) < max(counts) == 21 * 24


@pytest.mark.embedded
def test_its_default_store_is_its_own_and_a_second_run_writes_nothing(hymet):
    del hymet.env["HYMET_STORE"]
    tour = hymet("demo", "--no-serve")
    assert [path.name for path in hymet.folder.iterdir()] == ["hymet-demo"]
    hymet.env["HYMET_STORE"] = "hymet-demo"
    hymet("load", "mine", hymet.write("mine.csv", "station,time,x\nA,2024-07-01,1\n"))
    before = state(hymet)
    assert hymet("demo", "--no-serve") == tour
    assert state(hymet) == before


def test_it_finishes_an_interrupted_fill_unless_others_have_written_since(hymet):
    hymet("demo", "--no-serve")
    whole = (
        hymet("query", "reservoirs"),
        hymet("changes", "surface", "--since", "1"),
        state(hymet)[1:],
    )
    cut_short(hymet)
    hymet("demo", "--no-serve")
    assert (
        hymet("query", "reservoirs"),
        hymet("changes", "surface", "--since", "1"),
        state(hymet)[1:],
    ) == whole
    cut_short(hymet)
    hymet("files", "add", hymet.write("mine.txt", "mine"))
    assert "holds other data" in hymet.error("demo", "--no-serve")


@pytest.mark.parametrize("command", ["load surface", "stations load", "files add"])
def test_it_refuses_a_store_with_other_data(hymet, command):
    hymet(*command.split(), hymet.write("mine.csv", "station,time,x\nA,2024-07-01,1\n"))
    before = state(hymet)
    assert "holds other data" in hymet.error("demo", "--no-serve")
    assert state(hymet) == before
    assert not (hymet.store / "demo").exists()


def test_its_requests_run_and_a_rain_correction_recomputes_only_what_depends_on_it(hymet):
    hymet("demo", "--no-serve")
    results = {}

    def run(model, name, *words):
        request = hymet("files", "get", f"demo/{name}.json")
        done = hymet.run("model", "run", model, "-", *words, stdin=request)
        results[name] = done.stdout and json.loads(done.stdout)
        return "Reused" in done.stderr

    def reused():
        save = ["--save", "forecast", "--issued", "2023-01-01", "--fields", "flow", "--station"]
        return [
            run("xaj", "requests/xaj/wudongde", *save, "wudongde"),
            run("xaj", "requests/xaj/three_gorges", *save, "three_gorges"),
            run("cascade_schedule", "cascade/plan"),
            run("cascade_simulation", "requests/cascade_simulation/rules"),
            run("cascade_schedule", "requests/cascade_schedule/energy"),
            run("cascade_schedule", "requests/cascade_schedule/flood"),
        ]

    def correct(station):
        fix = hymet.write("fix.csv", f"station,time,PRE\n{station},2023-10-05,60\n")
        hymet("load", "assumed_weather", fix, "--correction", "manual")

    assert reused() == [False] * 6
    _, _, plan, rules, energy, flood = results.values()
    assert [each["violations"] for each in (plan, rules, energy, flood)] == [[]] * 4
    assert 3e8 < rules["energy_mwh"] < energy["energy_mwh"] < 3.5e8
    assert flood["peak_flow"] < rules["peak_flow"]
    correct("baihetan")  # no forecast reads it
    assert reused() == [True] * 6
    correct("wudongde")
    assert reused() == [False, True, False, True, True, True]
    assert results["cascade/plan"]["energy_mwh"] > plan["energy_mwh"]
