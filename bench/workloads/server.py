"""The server under many clients: small durable writes, and files in and out."""

import itertools
import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass

from bench.answers import WrongAnswerError, records
from bench.client import Client
from bench.clients import CLIENTS, race_rates, spell_seconds, wrk
from bench.data.loose_files import MEDIAN_BYTES, loose_files
from bench.data.observations import observations
from bench.data.weather import Grid
from bench.peers import postgres_writes
from bench.peers.nginx import nginx
from bench.peers.seaweed import find_weed, seaweed
from bench.postgres import Postgres
from bench.report import Result, megabytes, rate
from bench.settings import Settings
from bench.store import DATASET, Store, heap_bytes

WORKLOADS = ["idle", "write-rows", "put-files", "get-files"]
IDLE_GOAL = 50e6


@dataclass(frozen=True)
class Served:
    settings: Settings
    store: Store
    port: int
    token: str

    def writer(self, script: str, argument: str, listing: list[str]) -> Callable[[], float]:
        """Writes for a while, and checks that `listing` grew by as many as were acknowledged."""
        rounds = itertools.count()

        def write() -> float:
            before = self.store.run(*listing).count(b"\n")
            arguments = (str(next(rounds)), self.token, argument)
            acknowledged, speed = wrk(self.settings, self.port, "/", script, *arguments)
            kept = self.store.run(*listing).count(b"\n") - before
            # Each client may have had one more write under way when wrk stopped.
            if not 0 < acknowledged <= kept <= acknowledged + CLIENTS:
                raise WrongAnswerError(f"{acknowledged} writes were acknowledged, {kept} stored")
            return speed

        return write


def write_rows(served: Served) -> Result:
    settings = served.settings
    database = Postgres(*postgres_writes.SETTINGS)
    with database:
        database(postgres_writes.TABLE)
        seconds = spell_seconds(settings)
        contenders = {
            "hymet": served.writer("write_row", DATASET, ["query", DATASET, "--elements", "TEM"]),
            "PostgreSQL": lambda: postgres_writes.insert_rate(database, CLIENTS, seconds),
        }
        return race_rates(settings, "durable one-row writes", contenders, 2)


def put_files(served: Served) -> Result:
    settings, size = served.settings, str(MEDIAN_BYTES)
    title = f"durable PUT of {MEDIAN_BYTES:,} bytes"
    ours = served.writer("put_file", size, ["files", "ls"])
    if not (weed := find_weed(settings.cache)):
        return Result(f"{title} (SeaweedFS is not installed)", ours(), rate)
    with seaweed(weed, settings.scratch / "seaweed") as peer:
        rounds = itertools.count()
        files = 2000 * spell_seconds(settings)

        def through_filer() -> float:
            arguments = (str(next(rounds)), "", size, "?fsync=true")
            return wrk(settings, peer.filer_port, "/", "put_file", *arguments)[1]

        contenders = {
            "hymet": ours,
            "SeaweedFS by its own client": lambda: peer.own_client_rate(
                CLIENTS, MEDIAN_BYTES, files
            ),
            "its filer": through_filer,
        }
        return race_rates(settings, title, contenders, 4)


def get_files(served: Served) -> Result:
    settings = served.settings
    folder = loose_files(settings.cache, settings.files, settings.seed)
    served.store.run("files", "add", folder)
    names = [row["name"] for row in records(served.store.run("files", "ls"))]
    listed = settings.scratch / "names.txt"
    listed.write_text("".join(f"{name}\n" for name in names))
    with ExitStack() as stack:
        peer = stack.enter_context(nginx(settings.scratch / "nginx", files=folder.parent))
        for port in (served.port, peer):
            client = stack.enter_context(closing(Client(port)))
            for name in random.Random(settings.seed).choices(names, k=100):
                fetched = client.send(client.request(f"/v1/files/{name}", {}))
                if fetched != (folder.parent / name).read_bytes():
                    raise WrongAnswerError(f"{name} comes back changed from port {port}")

        def fetcher(port: int) -> Callable[[], float]:
            return lambda: wrk(settings, port, "/", "get_file", str(listed))[1]

        contenders = {"hymet": fetcher(served.port), "nginx": fetcher(peer)}
        return race_rates(settings, f"random GET among {settings.files:,} files", contenders, 1.2)


def run(settings: Settings) -> Iterator[Result]:
    store = settings.store("served")
    data = observations(settings.cache, Grid(1000, 24), settings.order, settings.seed)
    store.run("load", DATASET, data.csv)
    token = store.run("token", "create", "bench", "--scope", "write").decode().strip()
    races = {"get-files": get_files, "write-rows": write_rows, "put-files": put_files}
    with store.serve() as server:
        if "idle" in settings.workloads:
            heap = heap_bytes(server.pid)
            yield Result("heap of an idle server", heap, megabytes, goal=IDLE_GOAL)
        for name, workload in races.items():
            if name in settings.workloads:
                yield workload(Served(settings, store, server.port, token))
