"""What the benchmark needs from a database."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

SORT_KEYS = {"by_time": "time, station", "by_station": "station, time"}


class Peer(Protocol):
    """Every table has a station, a time and the named elements, as exact decimals."""

    name: str

    def load(self, table: str, csv: Path, elements: Sequence[str]) -> None:
        """Makes a durable table from a file in the quickest way: unsorted and unmerged."""

    def arrange(self, table: str, select: str, elements: Sequence[str], key: str) -> None:
        """Makes a table from a query in the form that reads best, sorted by `key`."""

    def drop(self, table: str) -> None:
        """Removes the table, if there is one."""

    def size(self, table: str) -> int:
        """Bytes on disk."""

    def answer(self, sql: str) -> bytes:
        """CSV with a header."""

    def close(self) -> None: ...
