"""What the machine allows any program, to set the other figures against."""

import os
from collections.abc import Iterator
from contextlib import closing
from functools import partial

import numpy as np

from bench.client import Client
from bench.clients import CLIENTS, wrk
from bench.peers.nginx import nginx
from bench.report import Result, duration, megabytes, rate
from bench.settings import Settings
from bench.timing import Contender, Median, race

WORKLOADS = ["machine"]
BLOCK_BYTES = 256 << 20


def run(settings: Settings) -> Iterator[Result]:
    def median(contender: Contender) -> float:
        return race({"": contender}, settings.rounds, settings.seconds)[""]

    def bandwidth(seconds: float) -> str:
        return f"{megabytes(BLOCK_BYTES / seconds)} a second"

    block = np.random.default_rng(settings.seed).bytes(BLOCK_BYTES)
    source = np.frombuffer(block, np.uint8)
    copying = Contender(partial(np.copyto, source.copy(), source))
    yield Result("memory: a copy on one core", median(copying), bandwidth)

    with (settings.scratch / "disk").open("wb", buffering=0) as file:

        def write(size: int) -> None:
            os.pwrite(file.fileno(), memoryview(block)[:size], 0)
            os.fdatasync(file.fileno())

        filling = Contender(partial(write, BLOCK_BYTES), partial(file.truncate, 0))
        yield Result("disk: a new file, synced", median(filling), bandwidth)
        yield Result("disk: a page, synced", median(Contender(partial(write, 4096))), duration)

    with nginx(settings.scratch / "nginx") as port, closing(Client(port)) as client:
        trip = Contender(partial(client.send, client.request("/empty", {})))
        yield Result("loopback: nginx's empty reply, one client", median(trip), duration)
        speed = Median([wrk(settings, port, "/empty")[1] for _ in range(settings.rounds)])
        yield Result(f"loopback: the same, {CLIENTS} clients", speed, rate)
