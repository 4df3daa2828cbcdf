"""SQL sources on PostgreSQL: the publication's two experiments, misses, and hits beside peers."""

import json
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from bench import jmeter
from bench.answers import WrongAnswerError, check_same
from bench.client import Client
from bench.clients import CLIENTS, race_rates, wrk
from bench.peers.nginx import nginx
from bench.peers.varnish import varnish
from bench.plot import plot
from bench.postgres import Postgres
from bench.report import Result, duration
from bench.settings import Settings
from bench.timing import Contender, race, seconds
from bench.workloads.endpoints import OFFSET, RESERVOIRS, SQL, TYPICAL, Endpoint, records, sources
from scripts.processes import free_ports
from scripts.redis_layout import Layout

WORKLOADS = ["endpoints", "sql-rows", "sql-direct", "proxy-direct", "hits"]
PUBLISHED_ROWS = 30_000
STEPS = (1000, *range(5000, 30_001, 5000), *range(50_000, 300_001, 50_000))

UNCACHED, PROCESS, REDIS = "uncached", "process hit", "Redis hit"
STATUS = {UNCACHED: "fwd=bypass", PROCESS: "detail=memory", REDIS: "detail=redis"}


class Cascade:
    """The database, and a server of the same sources for each way of answering."""

    def __init__(self, settings: Settings, stack: ExitStack) -> None:
        self.settings = settings
        self.stack = stack
        self.database = Postgres()
        stack.enter_context(self.database)
        tables = (Path(__file__).parents[1] / "data" / "sl323.sql").read_text()
        hours = settings.sql_rows // RESERVOIRS
        self.database(f"\\set hours {hours}\n\\set seed {settings.seed}\n{tables}")
        layout = Layout(settings.scratch / "redis", free_ports(6))
        stack.callback(layout.down)
        layout.up()
        cached = sources(self.database.url, "1h")
        self.ports = {
            UNCACHED: self.serve("uncached", sources(self.database.url, "0s")),
            PROCESS: self.serve("process", cached),
            REDIS: self.serve("shared", f"{cached}[cache]\nbytes = 0\n{layout.toml}"),
        }
        self.published = records(min(PUBLISHED_ROWS, settings.sql_rows))

    def serve(self, name: str, configuration: str) -> int:
        store = self.settings.store(name)
        store.folder.mkdir()
        (store.folder / "hymet.toml").write_text(configuration)
        return self.stack.enter_context(store.serve()).port

    def fetcher(
        self, port: int, path: str, endpoint: Endpoint, cached: bool
    ) -> Callable[[], bytes]:
        client = self.stack.enter_context(closing(Client(port)))
        return partial(client.send, client.request(path, endpoint.parameters, cached=cached))

    def check(self, endpoint: Endpoint) -> bytes:
        """Leaves the answer in every cache, and compares each one's with psql's."""
        ours, *hits = (
            await_status(port, endpoint.path, endpoint, STATUS[tier])
            for tier, port in self.ports.items()
        )
        if any(hit != ours for hit in hits):
            raise WrongAnswerError(f"{endpoint.title}: a hit differs from the uncached answer")
        theirs = self.database(f"copy ({endpoint.literal_sql}) to stdout csv header")
        check_same(endpoint.title, as_csv(ours), theirs.encode())
        return ours

    def measure(self, endpoints: Sequence[Endpoint], repeats: int) -> list[dict[str, float]]:
        """Each endpoint's mean seconds by tier, as JMeter sees them."""

        def request(endpoint: Endpoint, tier: str) -> jmeter.Request:
            target = f"{endpoint.path}?{endpoint.query}"
            return jmeter.Request(self.ports[tier], target, STATUS[tier])

        for endpoint in endpoints:
            self.check(endpoint)
        requests = [request(endpoint, tier) for tier in STATUS for endpoint in endpoints]
        warm_up = request(records(1000), PROCESS)
        means = jmeter.mean_seconds(self.settings, requests, repeats, warm_up)
        return [{tier: means[request(each, tier)] for tier in STATUS} for each in endpoints]

    def direct_seconds(self, sql: str, endpoint: Endpoint, repeats: int) -> float:
        """The mean time in which libpq has a whole result, with bound parameters."""
        command: list[str | Path] = [self.database.bin / "pgbench", "-n", "-Mextended", "-f-"]
        command += [f"-D{name}={value}" for name, value in endpoint.parameters.items()]
        command += [f"-t{repeats}", self.database.url]
        report = subprocess.check_output(command, input=sql, text=True)
        return float(re.findall(r"latency average = ([\d.]+) ms", report)[0]) / 1000


def await_status(port: int, path: str, endpoint: Endpoint, status: str) -> bytes:
    """Repeats a request until it is answered in that way: Redis is written in the background."""
    with closing(Client(port)) as client:
        for _ in range(50):
            body = client.send(client.request(path, endpoint.parameters, cached=True))
            if status in client.cache_status:
                return body
            time.sleep(0.05)
        raise WrongAnswerError(f"{endpoint.title}: {client.cache_status}, and never {status}")


def as_csv(answer: bytes) -> bytes:
    table = json.loads(answer, parse_float=str, parse_int=str)
    rows = [table["columns"], *table["rows"]]
    lines = (",".join((cell or "").removesuffix(OFFSET) for cell in row) for row in rows)
    return "\n".join(lines).encode()


def gains(title: str, means: Mapping[str, float], goal: float | None = None) -> Iterator[Result]:
    for tier in (PROCESS, REDIS):
        yield Result(f"{title}: {tier}", means[tier], duration, {UNCACHED: means[UNCACHED]}, goal)


def typical_endpoints(cascade: Cascade) -> Iterator[Result]:
    for endpoint, means in zip(TYPICAL, cascade.measure(TYPICAL, 100), strict=True):
        yield from gains(endpoint.title, means)


def time_against_rows(cascade: Cascade) -> Iterator[Result]:
    steps = [rows for rows in STEPS if rows <= cascade.settings.sql_rows]
    means = dict(zip(steps, cascade.measure([records(rows) for rows in steps], 10), strict=True))
    limits = sorted({min(PUBLISHED_ROWS, steps[-1]), steps[-1]})
    for rows in limits:
        yield from gains(f"{rows:,} rows", means[rows], 10 if rows == PUBLISHED_ROWS else None)
    curves = {tier: {rows: means[rows][tier] for rows in steps} for tier in STATUS}
    cascade.settings.plot.write_text(plot(curves, limits))


def against_direct(cascade: Cascade) -> Iterator[Result]:
    def compare(title: str, endpoint: Endpoint, sql: str, cached: bool, goal: float) -> Result:
        cascade.check(endpoint)
        fetch = Contender(cascade.fetcher(cascade.ports[PROCESS], endpoint.path, endpoint, cached))
        # Enough repeats to hide the slower first query of pgbench's new session.
        repeats = max(10, round(0.3 / cascade.direct_seconds(sql, endpoint, 3)))
        ours, theirs = [], []
        for _ in range(cascade.settings.rounds):
            ours.append(statistics.fmean(seconds(fetch) for _ in range(repeats)))
            theirs.append(cascade.direct_seconds(sql, endpoint, repeats))
        medians = {"hymet": statistics.median(ours), "PostgreSQL": statistics.median(theirs)}
        return Result.of_race(f"{endpoint.title}: {title}", medians, goal)

    as_json = f"select json_agg(answer) from ({SQL['records']}) answer"
    yield compare("a hit, against JSON made by SQL", cascade.published, as_json, True, 50)
    for endpoint in [*TYPICAL, cascade.published]:
        yield compare("a miss", endpoint, SQL[endpoint.source], False, 1 / 1.2)


def proxy_miss(cascade: Cascade, application: int) -> Result:
    endpoint = cascade.published
    section = f'path = "/daydb/"\nupstream = "http://127.0.0.1:{application}"\nmax_age = "1h"\n'
    ports = {"hymet": cascade.serve("proxy", f"[[proxy]]\n{section}"), "direct": application}
    path = f"/daydb/{endpoint.source}"
    fetchers = {name: cascade.fetcher(port, path, endpoint, False) for name, port in ports.items()}
    expected = cascade.check(endpoint)
    if any(fetch() != expected for fetch in fetchers.values()):
        raise WrongAnswerError(f"{endpoint.title}: the proxy's answer differs")
    contenders = {name: Contender(fetch) for name, fetch in fetchers.items()}
    medians = race(contenders, cascade.settings.rounds, cascade.settings.seconds)
    return Result.of_race(f"{endpoint.title}: a miss through the proxy", medians, 1 / 1.2)


def hits(cascade: Cascade, nginx_port: int) -> Iterator[Result]:
    settings = cascade.settings
    peer = varnish(settings.scratch / "varnish", cascade.ports[UNCACHED])
    varnish_port = cascade.stack.enter_context(peer)

    def hit_rate(port: int, target: str) -> float:
        return wrk(settings, port, target)[1]

    for endpoint, goal in [(records(10), 2), (records(17_000), 1)]:
        answer = cascade.check(endpoint)
        places = {
            "hymet": (cascade.ports[PROCESS], endpoint.path),
            "nginx": (nginx_port, f"/cached/{endpoint.source}"),
            "Varnish": (varnish_port, endpoint.path),
        }
        for name, (port, path) in places.items():
            if await_status(port, path, endpoint, f"{name.lower()}; hit") != answer:
                raise WrongAnswerError(f"{endpoint.title}: {name}'s answer differs")
        contenders = {
            name: partial(hit_rate, port, f"{path}?{endpoint.query}")
            for name, (port, path) in places.items()
        }
        title = f"hits of {len(answer):,} bytes, {CLIENTS} clients"
        yield race_rates(settings, title, contenders, goal)


def run(settings: Settings) -> Iterator[Result]:
    wanted = set(settings.workloads)
    with ExitStack() as stack:
        cascade = Cascade(settings, stack)
        if "endpoints" in wanted:
            yield from typical_endpoints(cascade)
        if "sql-rows" in wanted:
            yield from time_against_rows(cascade)
        if "sql-direct" in wanted:
            yield from against_direct(cascade)
        if wanted & {"hits", "proxy-direct"}:
            upstream = f"http://127.0.0.1:{cascade.ports[UNCACHED]}/v1/sources/"
            peer = stack.enter_context(nginx(settings.scratch / "nginx", upstream))
            if "proxy-direct" in wanted:
                yield proxy_miss(cascade, peer)
            if "hits" in wanted:
                yield from hits(cascade, peer)
