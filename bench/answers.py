"""Compares answers by value, whatever each program's spelling of numbers and times."""

import csv
import io
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from itertools import zip_longest

Value = str | Decimal | datetime


class WrongAnswerError(Exception):
    pass


def records(answer: bytes) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(answer.decode(), newline="")))


@cache
def value(column: str, text: str) -> Value:
    if column in ("station", "name") or not text:
        return text
    if column == "time":
        time = datetime.fromisoformat(text)
        return time if time.tzinfo else time.replace(tzinfo=UTC)
    return Decimal(text)


def values(answer: bytes) -> list[dict[str, Value]]:
    """Leaves out windows without a value: hymet lists them, and GROUP BY only some."""
    rows = (row for row in records(answer) if row.get("count_PRE_1h") != "0")
    return [{name: value(name, text) for name, text in row.items()} for row in rows]


def check_same(what: str, ours: bytes, theirs: bytes) -> None:
    """Both must have the same columns and the same rows in the same order, and have some."""
    our_rows = values(ours)
    if not our_rows:
        raise WrongAnswerError(f"{what}: hymet gives no rows")
    for number, (our_row, their_row) in enumerate(zip_longest(our_rows, values(theirs)), 1):
        if our_row != their_row:
            raise WrongAnswerError(f"{what}, row {number}:\n  hymet {our_row}\n  other {their_row}")
