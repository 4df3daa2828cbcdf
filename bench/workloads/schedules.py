"""A year's schedule for six plants, beside five seeded starts of SciPy's SLSQP."""

import json
import statistics
import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from bench.answers import WrongAnswerError
from bench.data.cascade import DAYS, six_plants
from bench.peers.slsqp import Chain
from bench.report import Result, duration
from bench.settings import Settings
from bench.timing import Contender, race

WORKLOADS = ["schedule"]
STARTS = 5


def run(settings: Settings) -> Iterator[Result]:
    request = six_plants(settings.seed)
    path = settings.scratch / "cascade.json"
    path.write_text(json.dumps(request))
    store = settings.store("schedules")
    store.run("token", "create", "reader", "--scope", "read")  # makes the store
    schedule = partial(store.run, "model", "run", "cascade_schedule", path, "--refresh")
    ours = json.loads(schedule())
    rules = json.loads(store.run("model", "run", "cascade_simulation", path))

    chain = Chain(request, DAYS)
    energies, times = [], []
    for start in range(STARTS):
        began = time.perf_counter()
        energies.append(chain.schedule(settings.seed + start))
        times.append(time.perf_counter() - began)
    feasible = [energy for energy in energies if energy is not None]

    energy = chain.energy(np.array([plant["level"] for plant in ours["plants"]]))
    if ours["violations"] or abs(energy / ours["energy_mwh"] - 1) > 1e-9:
        raise WrongAnswerError("the schedule breaks a constraint, or NumPy finds another energy")
    if energy < max([rules["energy_mwh"], *(0.999 * theirs for theirs in feasible)]):
        raise WrongAnswerError(f"{energy} MWh falls short of the rules' or of SLSQP's {feasible}")

    best = f"{max(feasible) / 1e6:.3f}" if feasible else "none"
    yield Result(
        f"six plants, 36 dekads, as a whole process: {energy / 1e6:.3f} TWh (by rules"
        f" {rules['energy_mwh'] / 1e6:.3f}; best of {len(feasible)} feasible SLSQP starts {best})",
        race({"hymet": Contender(schedule)}, settings.rounds)["hymet"],
        duration,
        {"one SLSQP start": statistics.median(times)},
        goal=2,
    )
