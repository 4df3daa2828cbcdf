"""Queries by value, through the index and by a filtered scan of HBase."""

import csv
import io
import json
from collections.abc import Iterator
from functools import partial

from bench.report import Result, rate
from bench.store import DATASET, ROWS_PATH, Store
from bench.timing import Contender, race, seconds


def index_against_scan(node: Store, rounds: int = 3, element: str = "TEM") -> Iterator[Result]:
    """`node` must have an index, and the dataset, whose `element` is indexed."""
    rebuilding = seconds(Contender(partial(node.run, "reindex", "--rebuild")))
    documents = sum(part["documents"] for part in json.loads(node.run("status", "--json"))["index"])
    yield Result("Rows and files indexed from nothing", documents / rebuilding, rate)

    highest = node.run(
        "query", DATASET, "--elements", element, "--order", f"{element}:desc", "--limit=10000"
    )
    values = [row[element] for row in csv.DictReader(io.StringIO(highest.decode())) if row[element]]
    with node.serve() as server, server.connect() as client:
        for rank in (100, 10_000):
            where = f"{element}>={values[min(rank, len(values)) - 1]}"
            asks = {
                name: partial(client.send, client.request(ROWS_PATH, {"where": where, "via": via}))
                for name, via in [("hymet", "auto"), ("a filtered scan", "scan")]
            }
            answers = {ask() for ask in asks.values()}
            if len(answers) != 1:
                raise RuntimeError(f"the index and a scan disagree on {where}")
            rows = len(json.loads(answers.pop())["rows"])
            medians = race({name: Contender(ask) for name, ask in asks.items()}, rounds)
            yield Result.of_race(f"{rows:,} rows by value, of all times", medians, goal=1)
