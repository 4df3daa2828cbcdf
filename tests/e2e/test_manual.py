"""The manual's examples print what it says that they do."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [
    "README.md",
    "docs/hydrology.md",
    *(
        f"docs/{name}.md"
        for name in ["corrections", "days-and-totals", "layouts", "loading", "querying", "stations"]
    ),
]


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_examples_run_in_order(hymet, page):
    session = "".join(re.findall(r"```console\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
    examples = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE)
    assert examples
    for command, output in examples:
        if shown := re.fullmatch(r"cat (\S+)", command):
            hymet.write(shown[1], output)
            continue
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=hymet.folder,
            env=hymet.env | {"PATH": f"{hymet.program.parent}:{hymet.env['PATH']}"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert done.stdout == output, command
