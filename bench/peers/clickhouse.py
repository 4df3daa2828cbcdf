"""ClickHouse, in process, through chdb."""

from collections.abc import Sequence
from pathlib import Path

from bench.data.weather import ELEMENTS

CODEC = "CODEC(T64, ZSTD(1))"


def column_type(element: str) -> str:
    if element not in ELEMENTS:
        return "UInt8"  # a revision
    return f"Nullable(Decimal32({ELEMENTS[element]}))"


class ClickHouse:
    name = "ClickHouse"

    def __init__(self, folder: Path) -> None:
        from chdb.session import Session  # large, and not installed for the tests

        self.session = Session(str(folder / "clickhouse"))
        # That cache remembers which granules matched an earlier query, and no side may use one.
        self.answer("SET use_query_condition_cache = 0, format_csv_null_representation = ''")

    def create(self, table: str, elements: Sequence[str], key: str, indexes: str = "") -> None:
        columns = ", ".join(f"{name} {column_type(name)} {CODEC}" for name in elements)
        self.answer(
            f"""CREATE TABLE {table} (
                  station LowCardinality(String) CODEC(ZSTD(1)),
                  time DateTime('UTC') CODEC(DoubleDelta, ZSTD(1)), {columns} {indexes}
                ) ENGINE MergeTree ORDER BY ({key})
                SETTINGS fsync_after_insert = 1, old_parts_lifetime = 0"""
        )

    def load(self, table: str, csv: Path, elements: Sequence[str]) -> None:
        self.create(table, elements, key="")
        self.answer(f"SYSTEM STOP MERGES {table}")
        self.answer(
            f"""INSERT INTO {table} SELECT * FROM file('{csv}', CSVWithNames)
                SETTINGS date_time_input_format = 'best_effort', max_insert_threads = 0"""
        )

    def arrange(self, table: str, select: str, elements: Sequence[str], key: str) -> None:
        self.create(table, elements, key, ", INDEX rain PRE_1h TYPE minmax GRANULARITY 1")
        self.answer(f"INSERT INTO {table} {select}")
        self.answer(f"OPTIMIZE TABLE {table} FINAL")

    def drop(self, table: str) -> None:
        self.answer(f"DROP TABLE IF EXISTS {table} SYNC")

    def size(self, table: str) -> int:
        parts = f"SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND table = '{table}'"
        return int(self.answer(parts).split()[-1])

    def answer(self, sql: str) -> bytes:
        return bytes(self.session.query(sql, "CSVWithNames").bytes())

    def close(self) -> None:
        self.session.close()
