"""How a user of pandas keeps what was read."""

import os
from pathlib import Path

import pandas as pd


def keep(frame: pd.DataFrame, path: Path) -> None:
    """Writes Parquet with the default settings, and returns once it is on the disk."""
    with path.open("wb") as file:
        frame.to_parquet(file, index=False)
        file.flush()
        os.fsync(file.fileno())
