"""What the tests of the reservoir models share."""

import json

import numpy as np

# One m3/s for a day, in 1e8 m3.
DAY = 86400 / 1e8


def run(hymet, model, request):
    return json.loads(hymet("model", "run", model, hymet.write("r.json", json.dumps(request))))


def refusal(hymet, model, request):
    return hymet.error("model", "run", model, hymet.write("r.json", json.dumps(request)))


def plant(**changes):
    """Each metre of its pool holds a day of 100 m3/s, and its tailwater is 50 m + flow / 100."""
    return {
        "name": "A",
        "local_inflow": [100, 100, 100],
        "storage_curve": {"level": [90, 110], "storage": [0, 2000 * DAY]},
        "tailwater_curve": {"outflow": [0, 2000], "level": [50, 70]},
        "installed_mw": 200,
        "output_coefficient": 8,
        "initial_level": 100,
    } | changes


def days(*plants, **more):
    return {"start": "2024-07-01", "step": "1d", "plants": plants, **more}


def replay(hymet, request, schedule):
    plants = zip(request["plants"], schedule["plants"], strict=True)
    request = request | {"plants": [given | {"release": got["release"]} for given, got in plants]}
    request.pop("objective", None)
    return run(hymet, "cascade_simulation", request)


def random_cascade(seed):
    """A tree of plants of any size, with travel times, that its rules can usually run."""
    random = np.random.default_rng(seed)
    count, periods = random.integers(1, 6), random.integers(4, 25)
    size, hours = 10 ** random.uniform(0, 4), int(random.choice([1, 6, 24, 240]))
    plants, flows = [], np.zeros(count + 1)
    for i in range(count):
        foot, below = 60.0 * (count - i), int(random.integers(i + 1, count + 1))
        flows[i] += size
        flows[below] += flows[i]
        flow = flows[i]
        volume = flow * hours * 3600e-8 * random.uniform(0.5, 10)
        plants.append(
            {
                "name": f"P{i}",
                "releases_into": f"P{below}" if below < count else None,
                "travel_time_h": random.choice([0, random.uniform(0, 3 * hours)]),
                "initial_outflow": flow,
                "local_inflow": list(size * random.lognormal(0, 0.5, periods)),
                "storage_curve": {
                    "level": [foot + rise for rise in (40, 50, 60, 70)],
                    "storage": list(volume * np.cumsum(np.sort(random.uniform(0.2, 1, 4)))),
                },
                "tailwater_curve": {
                    "outflow": [0, flow, 100 * flow],
                    "level": [foot, foot + 3, foot + 30],
                },
                "discharge_capacity": {
                    "level": [foot + 40, foot + 70],
                    "outflow": [flow, 8 * flow],
                },
                "output_limit": {"head": [0, 50, 80], "output": [0, 0.6 * flow, 0.6 * flow]},
                "installed_mw": 0.6 * flow,
                "output_coefficient": 8.5,
                "firm_output_mw": random.choice([0, 0.25 * flow]),
                "initial_level": foot + 60,
                "min_level": foot + 42,
                "max_level": foot + 68,
                "min_outflow": 0.3 * flow,
                "target_level": list(foot + random.uniform(58, 62, periods)),
            }
        )
    return {"step": f"{hours}h", "plants": plants}
