"""`level_pool`, `reservoir_network`, `operation_measures` and `cascade_simulation`."""

import json

import numpy as np
import pytest
from pytest import approx
from reservoir_models import DAY, days, plant, random_cascade, refusal, run
from scipy.optimize import linprog

POOL = {
    "curve": {"level": [0, 2], "storage": [0, 1000], "outflow": [0, 100]},
    "initial_storage": 0,
    "time_s": [0, 10, 20],
    "inflow": [0, 30, 30],
}


@pytest.mark.parametrize("case", ["chow", "neh_17_1", "neh_17_2"])
def test_level_pool_matches_the_published_tables(hymet, corpus, case):
    book = json.loads((corpus / f"models/routing/level_pool_{case}.json").read_text())
    seconds = {"min": 60, "h": 3600, "day": 86400}[book["time_unit"]]
    scale = seconds if "*" in book["storage_unit"] else 1
    curve = book["curve"]
    request = {
        "curve": {
            "level": curve.get("level_ft"),
            "storage": [scale * storage for storage in curve["storage"]],
            "outflow": curve["outflow"],
        },
        "time_s": [seconds * time for time in book["time"]],
        "initial_storage": book["initial_storage"],
        "inflow": book["inflow"],
    }
    result = run(hymet, "level_pool", request)
    assert result["outflow"] == approx(book["expected_outflow"], abs=book["abs_tolerance"])
    if peak := book.get("expected_peak_level_ft"):
        assert max(result["level"]) == approx(peak, abs=0.05)


def test_level_pool_solves_a_linear_pool(hymet):
    result = run(hymet, "level_pool", POOL)
    assert result["outflow"] == approx([0, 10, 70 / 3])
    assert result["level"] == approx([0, 0.2, 7 / 15])


@pytest.mark.parametrize("seed", range(5))
def test_level_pool_keeps_its_water(hymet, seed):
    random = np.random.default_rng(seed)
    storage, outflow = np.cumsum(random.uniform(1, 9, (2, 30)), axis=1)
    times, inflow = np.cumsum(random.uniform(1, 60, 200)), random.uniform(10, 30, 200)
    curve = {"storage": [0, *storage * 500], "outflow": [0, *outflow]}
    request = POOL | {"curve": curve, "time_s": list(times), "inflow": list(inflow)}
    result = run(hymet, "level_pool", request)
    assert result["storage"][-1] == approx(np.trapezoid(inflow - result["outflow"], times))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"inflow": [0, 300, 300]}, "storage 2333.3333 at 20 s is outside the curve"),
        ({"initial_storage": -1}, "storage -1 at 0 s is outside the curve"),
        ({"inflow": [0, None, 1]}, "inflow[1]: the value is missing"),
        ({"time_s": [0, 10, 10]}, "time_s does not rise: 10 at time_s[2]"),
        ({"curve": POOL["curve"] | {"level": [2, 1]}}, "level is 2 at point 1 and 1 at point 2"),
        (
            {"curve": POOL["curve"] | {"storage": {"values": [0, 1], "unit": "1e8 m3"}}},
            "curve.storage: its unit is 1e8 m3",
        ),
    ],
)
def test_level_pool_names_what_is_wrong(hymet, change, message):
    assert message in refusal(hymet, "level_pool", POOL | change)


def test_a_curve_is_extrapolated_when_asked(hymet):
    result = run(hymet, "level_pool", POOL | {"inflow": [0, 300, 300], "extrapolate": True})
    assert result["outflow"] == approx([0, 100, 700 / 3])


@pytest.mark.parametrize("case", ["discrete", "continuous"])
def test_the_four_reservoir_problems_reach_their_optima(hymet, corpus, case):
    book = json.loads((corpus / f"models/scheduling/four_reservoir_{case}.json").read_text())
    request = {name: book[name] for name in ("periods", "reservoirs")}
    result = run(hymet, "reservoir_network", request)
    assert result["objective"] == approx(book["lp_optimum"], abs=book["abs_tolerance"])


@pytest.mark.parametrize("seed", range(4))
def test_a_network_is_solved_exactly(hymet, seed):
    count, periods = 5, 8
    inflow, benefit = np.random.default_rng(seed).uniform(0, 2, (2, count, periods))
    reservoirs = [
        {"id": i, "releases_into": (i - 1) // 2 if i else None}
        | {"local_inflow": list(inflow[i]), "benefit": list(benefit[i])}
        | {"storage_initial": 3, "storage_final": 3, "storage_max": [5] * (periods - 1)}
        | {"release_max": 4 if i > 1 else None}
        for i in range(count)
    ]
    result = run(hymet, "reservoir_network", {"periods": periods, "reservoirs": reservoirs})

    links = -np.eye(count)
    links[[0, 0, 1, 1], [1, 2, 3, 4]] = 1
    gain = np.kron(links, np.tri(periods))
    natural = 3 + inflow.cumsum(axis=1).ravel()
    last = slice(periods - 1, None, periods)
    best = linprog(
        -benefit.ravel(),
        np.vstack([gain, -gain]),
        np.append(5 - natural, natural),
        gain[last],
        3 - natural[last],
        [(0, each["release_max"]) for each in reservoirs for _ in range(periods)],
    )
    assert result["objective"] == approx(-best.fun, abs=1e-6)
    storage = natural + gain @ np.ravel(result["releases"])
    assert np.ravel([each["storage"] for each in result["reservoirs"]]) == approx(storage, abs=1e-7)
    assert np.min(result["releases"]) == 0
    assert -1e-7 < storage.min() < storage.max() < 5 + 1e-7


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"release_min": 2, "storage_min": [0, 2, None]},
            "together: release_min 2 of 'a' in periods 1 to 2; storage_min 2 of 'a' in period 2\n",
        ),
        ({"storage_min": None}, "the benefit has no limit"),
        ({"releases_into": "a"}, "the releases of 'a' flow back into it"),
        ({"releases_into": "b"}, "reservoirs[0].releases_into: no reservoir has the id 'b'"),
        ({"benefit": 1e30}, "too large for the solver"),
    ],
)
def test_a_network_names_what_is_wrong(hymet, change, message):
    reservoir = {"id": "a", "benefit": 1, "storage_initial": 3, "local_inflow": [1, 1, 9]} | change
    request = {"periods": 3, "reservoirs": [reservoir]}
    assert message in refusal(hymet, "reservoir_network", request)


@pytest.mark.parametrize(
    ("basis", "rate"),
    [({}, 2 / 3), ({"guarantee_divisor": "n+1"}, 2 / 4), ({"guarantee_basis": "years"}, 1 / 2)],
)
def test_operation_measures_weigh_periods_by_their_length(hymet, basis, rate):
    request = {"start": "2023-12-21", "step": "dekad", "inflow": 100, "firm_output_mw": 50}
    request |= {"turbine_flow": [100, 40, 80], "output_mw": [50, 20, 60], "assessed_output_mw": 40}
    result = run(hymet, "operation_measures", request | basis)
    assert result["energy_mwh"] == approx(1350 * 24)
    assert result["water_use_rate"] == approx(2300 / 3100)
    assert result["water_consumption_rate"] == approx(2300 * 3.6 / 1350)
    assert result["energy_improvement_rate"] == approx(1350 / 1240 - 1)
    assert result["guarantee_rate"] == approx(rate)


@pytest.mark.parametrize("operation", [{"release": [200, 0, 600]}, {"level": [99, 100, 95]}])
def test_a_plant_is_simulated_as_by_hand(hymet, operation):
    given = plant(head_loss=0.5, max_turbine_flow=500, **operation)
    given["output_limit"] = {"head": [40, 50], "output": [120, 200]}
    result = run(hymet, "cascade_simulation", days(given))
    got = result["plants"][0]
    assert result["time"] == ["2024-07-01", "2024-07-02", "2024-07-03"]
    assert got["level"] == approx([99, 100, 95])
    assert got["head"] == approx([47, 49, 41])
    assert got["output_mw"] == approx([75.2, 0, 128], abs=1e-9)
    assert got["spill"] == approx([0, 0, 600 - 128 / 0.328], abs=1e-9)
    assert result["energy_mwh"] == approx(203.2 * 24)


@pytest.mark.parametrize(("backwater", "tailwater"), [(1, 60), (0.5, 56), (0, 52)])
def test_releases_arrive_late_and_meet_backwater(hymet, backwater, tailwater):
    upper = plant(release=[200, 0, 0], travel_time_h=30, initial_outflow=40, backwater=backwater)
    lower = {"name": "B", "initial_level": 60, "level": 60}
    lower["storage_curve"] = {"level": [55, 65], "storage": [0, 1]}
    result = run(hymet, "cascade_simulation", days(upper, lower, downstream_inflow=1))
    assert result["plants"][1]["inflow"] == approx([40, 160, 50])
    assert result["downstream_flow"] == approx([41, 161, 51])
    assert result["plants"][0]["tailwater"][0] == approx(tailwater)


def test_each_broken_constraint_is_listed(hymet):
    given = plant(release=[0, 500, 100], min_level=[0, 98, None], max_level=100.5, final_level=100)
    given |= {"min_outflow": 10, "max_outflow": 450, "firm_output_mw": [1, 1, None]}
    given["discharge_capacity"] = {"level": [90, 110], "outflow": [400, 400]}
    request = days(given, firm_output_mw=[0, 0, 99], max_downstream_flow=300)
    broken = run(hymet, "cascade_simulation", request)["violations"]
    assert [(each["period"], each.get("plant"), each["constraint"]) for each in broken] == [
        *((1, "A", name) for name in ["max_level", "min_outflow", "firm_output_mw"]),
        *((2, "A", name) for name in ["min_level", "max_outflow", "discharge_capacity"]),
        (2, None, "max_downstream_flow"),
        (3, "A", "final_level"),
        (3, None, "firm_output_mw"),
    ]
    assert [broken[3][name] for name in ["start", "value", "limit"]] == [
        "2024-07-02",
        approx(97),
        98,
    ]


@pytest.mark.parametrize(
    ("change", "name", "expected"),
    [
        ({}, "level", [101, 102, 103]),
        ({"target_level": {"07-01": 100, "07-05": 96}}, "level", [99, 98, 97]),
        ({"min_outflow": 50}, "release", [50, 50, 50]),
        ({"firm_output_mw": 60}, "output_mw", [60, 60, 60]),
        ({"min_outflow": 300, "min_level": 97}, "level", [98, 97, 97]),
        (
            {"local_inflow": [400] * 3, "max_outflow": 50, "max_level": 108},
            "level",
            [104, 107.5, 108],
        ),
        ({"final_level": 100}, "level", [101, 102, 100]),
    ],
)
def test_a_rule_follows_its_guide_as_far_as_it_may(hymet, change, name, expected):
    result = run(hymet, "cascade_simulation", days(plant(target_level=105) | change))
    assert result["plants"][0][name] == approx(expected)


@pytest.mark.parametrize("seed", range(12))
def test_a_cascade_keeps_its_water(hymet, seed):
    request = random_cascade(seed)
    result = run(hymet, "cascade_simulation", request)
    hours = int(request["step"][:-1])
    periods = len(result["downstream_flow"])
    balance = -sum(result["downstream_flow"])
    for given, got in zip(request["plants"], result["plants"], strict=True):
        first = np.interp(given["initial_level"], *given["storage_curve"].values())
        stored = np.diff([first, *got["storage"]]) * 1e8 / 3600 / hours
        assert stored + got["turbine_flow"] + got["spill"] == approx(got["inflow"])
        lag = given["travel_time_h"] / hours
        under_way = np.clip(np.arange(periods) + 1 + lag - periods, 0, 1) @ got["release"]
        balance += sum(given["local_inflow"]) + lag * given["initial_outflow"]
        balance -= stored.sum() + under_way
    assert balance == approx(0, abs=1e-9 * sum(result["downstream_flow"]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"release": [100, 1500, 0]},
            "level 86 in period 2 (2024-07-02 to 2024-07-03) is outside the storage_curve of 'A'",
        ),
        ({"initial_level": 111}, "level 111 in plants[0].initial_level is outside"),
        (
            {"storage_curve": {"level": [90, 100, 110], "storage": [0, DAY, DAY]}},
            "the storage_curve of 'A' does not rise: storage is 0.000864 at point 2",
        ),
        ({"output_limit": {"head": [10, 20], "output": [1, 2]}}, "head 49 in period 1"),
        ({"release": None, "level": 105}, "'A' would have to release -400 m3/s in period 1"),
        ({"release": None}, "plants[0]: nothing says how it is run"),
        ({"local_inflow": [1, None, 1]}, "plants[0].local_inflow[1]: the value is missing"),
        ({"local_inflow": {"values": [1], "unit": "mm"}}, "its unit is 'mm', and must be m3/s"),
        ({"local_inflow": {"values": [1], "time": ["2024-07-02"]}}, "begin at 2024-07-01, but"),
        ({"max_level": [1, 2]}, "plants[0].max_level: it has 2 values"),
        ({"max_level": {"13-01": 100}}, "'13-01' is not a day of every year"),
        ({"travel_time_h": 2}, "initial_outflow is required with travel_time_h"),
        ({"releases_into": "A"}, "'A' is not later in the list"),
    ],
)
def test_a_simulation_names_what_is_wrong(hymet, change, message):
    assert message in refusal(hymet, "cascade_simulation", days(plant(release=100) | change))
