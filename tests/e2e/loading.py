"""Shorthands for the tests of `hymet load`, which all use the dataset `d`."""

import json


def load(hymet, content, *options, name="in.csv", dataset="d"):
    """Loads a file with this content, and returns the report."""
    hymet.write(name, content)
    return hymet.report("load", dataset, name, *options)


def refusal(hymet, content, *options, name="in.csv", status=1):
    """The message of a load that must fail, and change nothing."""
    hymet.write(name, content)
    before = hymet("dataset", "ls") if hymet.store.exists() else None
    message = hymet.error("load", "d", name, *options, status=status)
    if before:
        assert hymet("dataset", "ls") == before
    elif hymet.store.exists():
        assert hymet.rows("dataset", "ls") == []
    return message


def lines(hymet, *options):
    """The rows of a query, without its header."""
    return hymet("query", "d", *options).splitlines()[1:]


def units(hymet):
    """Of the elements that have one."""
    answer = json.loads(hymet("query", "d", "--format", "json"))
    return {
        name: unit for name, unit in zip(answer["columns"], answer["units"], strict=True) if unit
    }


def daily(header, *rows):
    """A file of station A, with one row a day."""
    body = "".join(f"A,2024-01-{day:02},{row}\n" for day, row in enumerate(rows, 1))
    return f"station,time,{header}\n{body}"


def cells(hymet):
    """The rows of a query, without their station and time."""
    return [line.split(",", 2)[2] for line in lines(hymet)]
