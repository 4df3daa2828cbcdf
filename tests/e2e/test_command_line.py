"""Help, and progress on a terminal."""

import contextlib
import os
import pty
import re
import subprocess
from datetime import datetime, timedelta


def test_every_command_has_help_with_an_example(hymet):
    seen = []
    waiting = [[]]
    while waiting:
        words = waiting.pop()
        seen.append(" ".join(words))
        text = hymet(*words, "--help")
        assert " ".join(["hymet", *words]) in text.partition("Example:")[2], words
        listed = text.partition("Subcommands:\n")[2].partition("Example:")[0]
        waiting += [[*words, name] for name in re.findall(r"^  ([a-z]+) ", listed, re.MULTILINE)]
    assert {"load", "undo", "dataset drop", "files add", "model run"} <= set(seen)


def test_a_long_load_shows_progress_on_a_terminal_and_nowhere_else(hymet):
    start = datetime(2024, 1, 1)
    times = [f"{start + timedelta(minutes=n):%FT%TZ}" for n in range(10_000)]
    station = "".join(f"@,{time},{n % 97}.5\n" for n, time in enumerate(times))
    rows = "".join(station.replace("@", str(number)) for number in range(1000))
    path = hymet.write("long.csv", "station,time,x\n" + rows)
    assert "\r" not in hymet.run("load", "piped", path, text=False).stderr.decode()

    ours, theirs = pty.openpty()
    words = [hymet.program, "load", "shown", path]
    with subprocess.Popen(words, env=hymet.env | {"TERM": "xterm"}, stderr=theirs) as command:
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # a terminal's end of file is an error
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    assert command.returncode == 0
    assert re.search(rb"\r(Reading|storing).*\d%", shown.partition(b"Loaded")[0]), shown
