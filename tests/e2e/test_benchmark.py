"""The benchmark at a tiny size, for its comparison of hymet's answers with DuckDB's and find's."""

import subprocess
import sys
from pathlib import Path

import pytest

from bench.answers import WrongAnswerError, check_same
from bench.workloads import files, observations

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


def test_answers_agree(hymet):
    tiny = "--rows 20000 --files 400 --rounds 1 --seconds 0 --order shuffled --peers duckdb"
    command = [sys.executable, "-m", "bench", *tiny.split(), "--shapes", "wide"]
    command += ["--workloads", *observations.WORKLOADS, *files.WORKLOADS]
    command += ["--program", hymet.program, "--folder", hymet.folder]
    root = Path(__file__).parents[2]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "| each station's latest row (161 rows) |" in done.stdout
    assert "| one code's hour among 400 files (6 found) |" in done.stdout
