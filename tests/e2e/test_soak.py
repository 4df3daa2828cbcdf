"""Steady mixed traffic on one server: nothing grows, slows down or is lost."""

import hashlib
import os
import random
import re
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from statistics import median

import pytest
from wire import Wire, vitals

SECONDS = float(os.environ.get("HYMET_SOAK_SECONDS", "1800"))
ROUNDS_A_SECOND = 5
ROWS = "/v1/datasets/soak/rows"
STATIONS = [f"S{n:03}" for n in range(100)]
MIB = 1 << 20


def moment(step):
    return f"{datetime(2024, 1, 1, tzinfo=UTC) + timedelta(minutes=5 * step):%FT%TZ}"


class Traffic:
    """Each method of MIX makes one request, and checks it against what was acknowledged."""

    MIX = "load correct put fetch cached uncached export mistake vanish"

    def __init__(self, server):
        self.server = server
        self.dice = random.Random(1)
        self.steps = []  # each station's value, for each five minutes
        self.hashes = []

    def lines(self, step, stations):
        return [f"{s},{moment(step)},{self.steps[step][s]}" for s in stations]

    def send(self, step, stations):
        text = "\n".join(["station,time,v", *self.lines(step, stations)])
        self.server.write("POST", ROWS, text, tz="UTC")

    def load(self):
        self.steps.append({station: self.dice.randrange(500) for station in STATIONS})
        self.send(len(self.steps) - 1, STATIONS)

    def correct(self):
        step, station = self.dice.randrange(len(self.steps)), self.dice.choice(STATIONS)
        self.steps[step][station] += 1
        self.send(step, [station])

    def put(self):
        body = self.dice.randbytes(2 * MIB if len(self.hashes) % 100 == 0 else 4000)
        self.server.write("PUT", f"/v1/files/{len(self.hashes)}.bin", body, status=201)
        self.hashes.append(hashlib.sha256(body).digest())

    def fetch(self, number=None):
        number = self.dice.randrange(len(self.hashes)) if number is None else number
        body = self.server.get(f"/v1/files/{number}.bin").body
        assert hashlib.sha256(body).digest() == self.hashes[number]

    def read(self, step, **headers):
        answer = self.server.get(ROWS, at=moment(step), format="csv", headers=headers)
        assert answer.text.splitlines()[1:] == self.lines(step, STATIONS)

    def cached(self):
        self.read(0)

    def uncached(self):
        self.read(self.dice.randrange(len(self.steps)), Pragma="no-cache")

    def export(self):
        form = self.dice.choice(["csv", "json", "geojson", "netcdf", "xlsx", "svg"])
        query = {"station": ",".join(STATIONS[:5]), "from_": moment(len(self.steps) - 100)}
        assert self.server.get(ROWS, format=form, headers={"Accept-Encoding": "gzip"}, **query).body

    def mistake(self):
        self.server.get(ROWS, elements=f"e{len(self.steps)}", status=404)
        self.server.write("POST", ROWS, "station,time,v\nS000,never,1\n", status=422)
        self.server.request("PUT", "/v1/files/a", "a", status=401)

    def vanish(self):
        start = f"station,time,v\nS000,{moment(0)},-1\n"
        for wire in (
            Wire(self.server).send("GET /heal"),
            Wire(self.server).ask(f"POST {ROWS}", Content_Length=len(start) + 1).send(start),
            Wire(self.server).ask("GET /v1/files/0.bin"),
            Wire(self.server).ask(f"GET {ROWS}?from={moment(len(self.steps) - 50)}"),
        ):
            wire.close(reset=self.dice.random() < 0.5)


@pytest.mark.long
def test_mixed_traffic_leaves_a_server_as_it_was(hymet, start_server, capsys):
    # The cache grows to a bound. A low one is met early, and so hides no leak.
    hymet.write("store/hymet.toml", f'[cache]\nbytes = {4 * MIB}\n[server]\nrequest_log = "log"\n')
    server = start_server()
    traffic = Traffic(server)
    tenths = [defaultdict(list) for _ in range(10)]
    began = time.monotonic()
    while (spent := time.monotonic() - began) < SECONDS:
        samples = tenths[int(10 * spent / SECONDS)]
        for name, value in zip(["memory", "threads", "descriptors"], vitals(server), strict=True):
            samples[name].append(value)
        for kind in Traffic.MIX.split():
            start = time.monotonic()
            getattr(traffic, kind)()
            samples[kind].append(1000 * (time.monotonic() - start))
        time.sleep(max(0.02, began + spent + 1 / ROUNDS_A_SECOND - time.monotonic()))

    early, late = ({name: median(values) for name, values in tenths[n].items()} for n in (2, 9))
    metrics = server.get("/metrics").text
    requests = sum(map(int, re.findall(r"^hymet_http_requests_total.* (\d+)$", metrics, re.M)))
    cores = float(re.search(r"^process_cpu_seconds_total (.*)", metrics, re.M)[1]) / SECONDS
    with capsys.disabled():
        print(f"\n{SECONDS:.0f} s, {requests} requests, {len(traffic.steps) * len(STATIONS)} rows,")
        print(
            f"{len(traffic.hashes)} files, {cores:.2f} cores. Medians of the 3rd and 10th tenths:"
        )
        for name in early:
            unit, scale = ("MiB", MIB) if name == "memory" else ("ms" * (name in Traffic.MIX), 1)
            print(f"{name:12} {early[name] / scale:8.1f} {late[name] / scale:8.1f} {unit}")
        print("MiB in each tenth:", *(round(median(each["memory"]) / MIB) for each in tenths))

    for step in range(len(traffic.steps)):
        traffic.read(step)
    for number in range(len(traffic.hashes)):
        traffic.fetch(number)
    assert late["memory"] < 1.5 * early["memory"] + 32 * MIB
    assert late["threads"] <= early["threads"] + 8
    assert late["descriptors"] <= early["descriptors"] + 8
    for kind in Traffic.MIX.split():
        assert late[kind] < 10 * early[kind] + 100, kind
