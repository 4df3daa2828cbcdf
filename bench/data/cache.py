"""Keeps generated inputs between runs."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path


def cached(cache: Path, name: str, generate: Callable[[Path], None]) -> Path:
    """The folder that `generate` fills. `name` must hold every argument that shapes it.

    The generators' own source is part of the key, and a half-made folder never gets the name.
    """
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    folder = cache / f"{name}-{hashlib.sha256(sources).hexdigest()[:8]}"
    if not folder.exists():
        for outdated in cache.glob(f"{name}-*"):
            shutil.rmtree(outdated)
        partial = cache / f"{name}-partial"
        partial.mkdir(parents=True)
        generate(partial)
        partial.rename(folder)
    return folder
