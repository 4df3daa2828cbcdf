"""The manual's examples print what it says that they do."""

import re
import subprocess
from functools import partial
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [
    "README.md",
    "README.zh.md",
    "docs/backup.md",
    "docs/cascade.md",
    "docs/reservoirs.md",
    "docs/binary-formats.md",
    "docs/expiry.md",
    "docs/damage.md",
    "docs/hydrology.md",
    "docs/output-formats.md",
    "docs/search.md",
    *(
        f"docs/{name}.md"
        for name in ["corrections", "days-and-totals", "layouts", "loading", "querying", "stations"]
    ),
]


def in_parts(text, number=float):
    """Sets apart the long numbers, and leaves out how old a reused result is."""
    parts = re.split(r"(\d[\d.]{8,})", re.sub(r"began .* ago", "", text))
    return [number(float(part)) if i % 2 else part for i, part in enumerate(parts)]


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.embedded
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
        if page == "docs/cascade.md":  # where a solver ends depends on the machine's rounding
            about = partial(pytest.approx, rel=0.02)
            assert in_parts(done.stdout) == in_parts(output, about), command
        else:
            assert done.stdout == output, command
