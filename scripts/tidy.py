"""Runs clang-tidy, on every core, over the files recompiled since they last passed.

The build must be up to date: an object file's age stands for that of its source and its headers.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SETTINGS = [ROOT / ".clang-tidy", *ROOT.glob("tests/.clang-tidy")]


def passes(build: Path, entry: dict[str, str]) -> bool:
    """Checks one entry of the compilation database, and prints any findings."""
    words = shlex.split(entry["command"])
    compiled = Path(entry["directory"], words[words.index("-o") + 1])
    stamp = compiled.with_suffix(".tidy")
    changed = max(path.stat().st_mtime for path in [compiled, *SETTINGS])
    if stamp.exists() and stamp.stat().st_mtime > changed:
        return True

    command = ["clang-tidy-19", "--quiet", "-p", str(build), entry["file"]]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout + done.stderr, end="", flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds compile_commands.json")
    build = parser.parse_args().build
    entries = json.loads((build / "compile_commands.json").read_text())
    generated = build.resolve()
    entries = [entry for entry in entries if generated not in Path(entry["file"]).parents]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda entry: passes(build, entry), entries))
    print(f"clang-tidy: {sum(results)} of {len(results)} files pass")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
