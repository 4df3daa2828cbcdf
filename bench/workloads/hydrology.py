"""Xin'anjiang and its calibration over HTTP, uncached, beside hydromodel in a warm process."""

import json
import time
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from bench.answers import WrongAnswerError
from bench.client import Client
from bench.peers.hydromodel import Hydromodel
from bench.report import Result
from bench.settings import Settings
from bench.timing import Contender, race

WORKLOADS = ["xaj", "calibrate"]
GOAL = 100
YEAR = 365
PARAMETERS = {
    "K": 0.9,
    "B": 0.3,
    "IM": 0.02,
    "UM": 15,
    "LM": 75,
    "DM": 80,
    "C": 0.15,
    "SM": 35,
    "EX": 1.3,
    "KI": 0.35,
    "KG": 0.25,
    "CS": 0.4,
    "L": 2,
    "CI": 0.6,
    "CG": 0.99,
}
PEER_RUNS = 500


def weather(seed: int, days: int) -> tuple[list[float], list[float]]:
    """Daily rain and potential evaporation of a monsoon climate."""
    random = np.random.default_rng(seed)
    summer = 0.5 - 0.5 * np.cos(2 * np.pi * np.arange(days) / YEAR)
    rain = (random.random(days) < 0.25 + 0.25 * summer) * random.gamma(0.7, 8 + 14 * summer)
    pet = (1 + 3.5 * summer) * random.uniform(0.7, 1.3, days)
    return rain.round(1).tolist(), pet.round(2).tolist()


def run_request(client: Client, model: str, request: Mapping[str, object]) -> bytes:
    body = json.dumps(request)
    return (
        f"POST /v1/models/{model}/runs HTTP/1.1\r\nHost: 127.0.0.1:{client.port}\r\n"
        f"Cache-Control: no-cache\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    ).encode()


def run(settings: Settings) -> Iterator[Result]:
    rain, pet = weather(settings.seed, 10 * YEAR)
    peer = Hydromodel(settings.cache, rain, pet)
    flow = peer.simulate(PARAMETERS)  # which also compiles its kernels
    store = settings.store("hydrology")
    with store.serve() as server:
        if "xaj" in settings.workloads:
            with server.connect() as client:
                request = {"rain": rain, "pet": pet, "dt_h": 24, "parameters": PARAMETERS}
                ours = partial(client.send, run_request(client, "xaj", request))
                if not np.allclose(json.loads(ours())["flow_mm"], flow, rtol=0, atol=1e-6):
                    raise WrongAnswerError("xaj: the flows differ")
                theirs = partial(peer.simulate, PARAMETERS)
                contenders = {"hymet": Contender(ours), "hydromodel": Contender(theirs)}
                medians = race(contenders, settings.rounds, settings.seconds)
            yield Result.of_race("xaj: ten years of days", medians, GOAL)
        if "calibrate" not in settings.workloads:
            return

        days = 2 * YEAR
        noise = np.random.default_rng(settings.seed).lognormal(0, 0.15, days)
        observed = (noise * flow[:days]).round(4).tolist()
        start = time.perf_counter()  # once is enough for what takes minutes
        fit = peer.calibrate(observed, YEAR, PEER_RUNS, settings.seed)
        medians = {"hydromodel": time.perf_counter() - start}
        fitting = {
            "model": "xaj",
            "request": {"rain": rain[:days], "pet": pet[:days], "dt_h": 24},
            "observed": observed,
            "calibration_from": YEAR,
            "seed": settings.seed,
        }
        with server.connect() as client:
            # Ours gets as many runs as the peer took, and more until it fits at least as well.
            for runs in (fit.runs << doublings for doublings in range(8)):
                message = run_request(client, "calibrate", fitting | {"max_runs": runs})
                if json.loads(client.send(message))["nse"] >= fit.nse:
                    break
            else:
                raise WrongAnswerError(f"calibrate: hymet does not reach NSE {fit.nse}")
            timed = {"hymet": Contender(partial(client.send, message))}
            medians |= race(timed, settings.rounds, settings.seconds)
        title = f"calibrate: two years, to NSE {fit.nse:.3f} ({runs} runs; the peer's {fit.runs})"
        yield Result.of_race(title, medians, GOAL)
