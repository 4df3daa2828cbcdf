"""MUSIC beside the same query in hymet's own JSON, from one server with no cache."""

import hashlib
import json
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from decimal import Decimal
from functools import partial

from bench.answers import WrongAnswerError
from bench.client import Client
from bench.data.observations import observations
from bench.data.weather import ELEMENTS, Grid, moment
from bench.report import Result, megabytes
from bench.settings import Settings
from bench.store import DATASET, HEAP_GOAL, ROWS_PATH, heap_bytes
from bench.timing import Contender, race

WORKLOADS = ["music"]
GRID = Grid(3600, 168)
GOAL = 0.5
PASSWORD = "benchmark"
FEW = "TEM,PRS,RHU,PRE_1h"

Parameters = Mapping[str, str]


class Drain(Client):
    """Drops a long reply as it comes: gathering it takes Python longer than the server takes."""

    def chunks(self) -> bytes:
        while size := int(self.stream.readline(), 16):
            self.stream.read(size)
            self.stream.readline()
        return self.stream.readline()


def rows_of(hours: int, elements: str, station: str = "") -> tuple[Parameters, Parameters]:
    """One query for MUSIC, and for the rows' route."""
    first, last = moment(1), moment(hours)
    music = {"elements": f"Station_Id_C,Datetime,{elements}", "staIds": station}
    if hours == 1:
        music |= {"interfaceId": "getSurfEleByTime", "times": f"{first:%Y%m%d%H%M%S}"}
    else:
        span = f"[{first:%Y%m%d%H%M%S},{last:%Y%m%d%H%M%S}]"
        music |= {"interfaceId": "getSurfEleByTimeRange", "timeRange": span}
    own = {"elements": elements, "from": f"{first:%FT%TZ}", "to": f"{last:%FT%TZ}"}
    return music, own | ({"station": station} if station else {})


def queries() -> Iterator[tuple[str, Parameters, Parameters]]:
    week = GRID.hours - 1
    yield "one station's day", *rows_of(24, FEW, "A0007")
    yield "every station at one time", *rows_of(1, FEW)
    yield f"the same with {len(ELEMENTS)} elements", *rows_of(1, ",".join(ELEMENTS))
    music, own = rows_of(week, FEW)
    yield "every station's week", music, own
    yield (
        "the same in order of time",
        {**music, "orderBy": "Datetime:ASC"},
        {**own, "order": "time"},
    )
    totals = {"interfaceId": "statSurfEle", "elements": "Station_Id_C"}
    totals |= {"statEles": "SUM_PRE_1h,COUNT_PRE_1h", "timeRange": "(" + music["timeRange"][1:]}
    span = {end: own[end] for end in ("from", "to")}
    yield "every station's total of rain", totals, span | {"agg": "sum(PRE_1h)"}


def signed(parameters: Parameters) -> Parameters:
    sent = {**parameters, "dataCode": DATASET, "userId": "bench", "nonce": "1"}
    sent["timestamp"] = str(int(time.time() * 1000))
    text = "&".join(f"{key}={value}" for key, value in sorted((sent | {"pwd": PASSWORD}).items()))
    return sent | {"sign": hashlib.md5(text.encode()).hexdigest().upper()}


def check_same(what: str, music: bytes, own: bytes) -> int:
    """Returns the number of rows."""
    ours = json.loads(music)["DS"]
    theirs = json.loads(own, parse_float=Decimal)["rows"]
    if not ours or len(ours) != len(theirs):
        raise WrongAnswerError(f"{what}: {len(ours)} rows from MUSIC, and {len(theirs)} in JSON")
    for row, other in zip(ours, theirs, strict=True):
        cells = ["999999" if cell is None else str(cell) for cell in other]
        if "Datetime" in row:
            cells[1] = cells[1].replace("T", " ").removesuffix("Z")
        if list(row.values()) != cells:
            raise WrongAnswerError(f"{what}:\n  MUSIC {row}\n  JSON {other}")
    return len(ours)


def run(settings: Settings) -> Iterator[Result]:
    store = settings.store("music")
    store.run(
        "load", DATASET, observations(settings.cache, GRID, settings.order, settings.seed).csv
    )
    config = f'[cache]\ndatasets = false\n[music.users]\nbench = "{PASSWORD}"\n'
    (store.folder / "hymet.toml").write_text(config)
    with store.serve() as server, server.connect() as client, closing(Drain(server.port)) as drain:
        for what, music, own in queries():
            requests = {
                "hymet": client.request("/music-ws/api", signed(music)),
                "its own JSON": client.request(ROWS_PATH, own),
            }
            count = check_same(what, *(client.send(request) for request in requests.values()))
            sides = {name: Contender(partial(drain.send, sent)) for name, sent in requests.items()}
            medians = race(sides, settings.rounds, settings.seconds)
            yield Result.of_race(f"{what} ({count:,} rows)", medians, GOAL)
        yield Result("heap afterwards", heap_bytes(server.pid), megabytes, goal=HEAP_GOAL)
