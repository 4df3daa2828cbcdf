from collections.abc import Iterator

from bench.report import Result
from bench.settings import Settings

WORKLOADS: list[str] = []


def run(settings: Settings) -> Iterator[Result]:
    yield from ()
