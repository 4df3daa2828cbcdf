"""The benchmark at a tiny size, for its comparison of hymet's answers with its peers'."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bench.answers import WrongAnswerError, check_same
from bench.plot import plot
from bench.workloads import awkward, files, observations

OURS = b"station,time,TEM\nA1,2024-07-01T08:00:00+08:00,1.5\nA2,2024-07-01T00:00:00Z,\n"
THEIRS = b'"station","time","TEM"\n"A1",2024-07-01 00:00:00,1.50\n"A2",2024-07-01 00:00:00,\n'


@pytest.mark.parametrize(
    "wrong",
    [
        THEIRS.replace(b"1.50", b"1.51"),
        THEIRS.replace(b"00,\n", b"00,0\n"),
        THEIRS.replace(b"01 00", b"01 08"),
        THEIRS.replace(b"TEM", b"PRS"),
        THEIRS[: THEIRS.index(b'"A2"')],
    ],
)
def test_comparison_ignores_spelling_and_nothing_else(wrong):
    check_same("rows", OURS, THEIRS)
    with pytest.raises(WrongAnswerError):
        check_same("rows", OURS, wrong)


def run_benchmark(hymet, *words):
    command = [sys.executable, "-m", "bench", *words]
    command += ["--program", hymet.program, "--folder", hymet.folder]
    root = Path(__file__).parents[2]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_answers_agree(hymet):
    tiny = "--rows 20000 --files 400 --rounds 1 --seconds 0 --order shuffled --peers duckdb"
    workloads = [*observations.WORKLOADS, *files.WORKLOADS]
    report = run_benchmark(hymet, *tiny.split(), "--shapes", "wide", "--workloads", *workloads)
    assert "| each station's latest row (161 rows) |" in report
    assert "| one code's hour among 400 files (6 found) |" in report


@pytest.mark.long
def test_awkward_stores_give_the_same_answers(hymet):
    tiny = "--rows 80000 --rounds 1 --seconds 0 --peers duckdb --workloads"
    report = run_benchmark(hymet, *tiny.split(), *awkward.WORKLOADS)
    assert report.count("sum and maximum for each station (161 rows)") == len(awkward.WORKLOADS)


def test_cached_answers_agree_with_postgresql(hymet):
    """JMeter and nginx are left out: only `make bench` fetches them."""
    tiny = "--sql-rows 1000 --rounds 1 --workloads sql-direct"
    assert "| 1,000 rows: a miss |" in run_benchmark(hymet, *tiny.split())


def test_the_plot_scales_each_panel_to_its_own_rows():
    curves = {name: {1000: 0.005, 3000: 0.03, 30_000: 0.3} for name in "abc"}
    lines = ElementTree.fromstring(plot(curves, [3000, 30_000])).findall(".//{*}polyline")
    near, far = "113.3,200.0 340.0,0.0", "11.3,236.0 34.0,216.0 340.0,0.0"
    assert [line.get("points") for line in lines] == [near] * 3 + [far] * 3
