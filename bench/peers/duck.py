"""DuckDB, in process, with a database file for each table."""

import os
from collections.abc import Sequence
from pathlib import Path

import duckdb

from bench.data.weather import ELEMENTS

# Up to four digits fit 16 bits.
WIDE_ELEMENTS = {"PRS", "PRS_Sea"}


def column_type(element: str) -> str:
    places = ELEMENTS[element]
    if places == 0:
        return "SMALLINT"
    return f"DECIMAL({9 if element in WIDE_ELEMENTS else 4}, {places})"


class DuckDb:
    name = "DuckDB"

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.database = duckdb.connect(config={"temp_directory": str(folder / "spill")})
        self.database.execute("SET enable_progress_bar = false")
        self.output = os.memfd_create("answer")

    def path(self, table: str) -> Path:
        return self.folder / f"{table}.duckdb"

    def create(self, table: str, select: str) -> None:
        self.database.execute(
            f"""ATTACH '{self.path(table)}' AS {table}_file (STORAGE_VERSION 'latest');
                CREATE TABLE {table}_file.{table} AS {select};
                CHECKPOINT {table}_file;
                CREATE VIEW {table} AS FROM {table}_file.{table}"""
        )

    def load(self, table: str, csv: Path, elements: Sequence[str]) -> None:
        types = {"station": "VARCHAR", "time": "TIMESTAMP"} | {e: column_type(e) for e in elements}
        self.create(table, f"FROM read_csv('{csv}', header=1, auto_detect=0, columns={types})")

    def arrange(self, table: str, select: str, elements: Sequence[str], key: str) -> None:
        self.database.execute(
            f"CREATE TYPE {table}_id AS ENUM (SELECT DISTINCT station FROM ({select}) ORDER BY 1)"
        )
        self.create(
            table,
            f"SELECT * REPLACE (station::{table}_id AS station) FROM ({select}) ORDER BY {key}",
        )

    def drop(self, table: str) -> None:
        self.database.execute(
            f"DROP VIEW IF EXISTS {table}; DETACH DATABASE IF EXISTS {table}_file"
        )
        self.path(table).unlink(missing_ok=True)

    def size(self, table: str) -> int:
        return self.path(table).stat().st_size

    def answer(self, sql: str) -> bytes:
        self.database.execute(
            f"COPY ({sql}) TO '/proc/self/fd/{self.output}' (FORMAT csv, USE_TMP_FILE false)"
        )
        return os.pread(self.output, os.fstat(self.output).st_size, 0)

    def close(self) -> None:
        self.database.close()
        os.close(self.output)
