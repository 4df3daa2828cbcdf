"""`cascade_schedule`."""

import csv
import json

import numpy as np
import pytest
from pytest import approx
from reservoir_models import days, plant, random_cascade, refusal, replay, run

from bench.data.cascade import DAYS, six_plants
from bench.peers.slsqp import Chain


def schedule(hymet, request):
    """Also checks that the simulator makes the same of its releases, and finds nothing broken."""
    result = run(hymet, "cascade_schedule", request)
    assert result["violations"] == []
    assert replay(hymet, request, result) == result
    return result


def dynamic_programme(given, points=500):
    """The most energy from one plant in a year of dekads, over a grid of levels."""
    curve, tail = given["storage_curve"], given["tailwater_curve"]
    limit = given.get("output_limit", {"head": [0], "output": [given["installed_mw"]]})
    levels, best = np.array([given["initial_level"]]), np.zeros(1)
    for t, length in enumerate(DAYS):
        ends = np.unique(np.linspace(given["min_level"], given["max_level"][t], points))
        if t == len(DAYS) - 1:
            ends = np.array([given["final_level"]])
        before, after = (np.interp(z, curve["level"], curve["storage"]) for z in (levels, ends))
        flow = given["local_inflow"][t] + (before[:, None] - after) * 1e8 / 86400 / length
        head = (levels[:, None] + ends) / 2 - np.interp(flow, tail["outflow"], tail["level"])
        output = 0.0088 * np.minimum(flow, given["max_turbine_flow"]) * head
        output = np.minimum(output, np.interp(head, limit["head"], limit["output"]))
        allowed = (flow >= given["min_outflow"]) & (output >= given["firm_output_mw"])
        best = np.where(allowed, best[:, None] + output * 24 * length, -np.inf).max(axis=0)
        levels = ends
    return best[0]


def alone(index, seed):
    """One of the six plants, with all the water from above and no rule to start from."""
    request = six_plants(seed)
    inflow = np.sum([each["local_inflow"] for each in request["plants"][: index + 1]], axis=0)
    given = request["plants"][index] | {"local_inflow": list(inflow), "target_level": None}
    return request | {"plants": [given]}


@pytest.mark.parametrize("index", range(5))
def test_one_plant_matches_a_dynamic_programme(hymet, index):
    request = alone(index, seed=index)
    best = dynamic_programme(request["plants"][0])
    assert schedule(hymet, request)["energy_mwh"] == approx(best, rel=1e-3)


@pytest.mark.parametrize(("index", "name"), [(3, "xiangjiaba"), (4, "three_gorges")])
def test_so_does_one_with_real_tables(hymet, corpus, index, name):
    request = alone(index, seed=1)
    for field, file, axes in [
        ("storage_curve", "level_storage", ["level", "storage"]),
        ("tailwater_curve", "tailwater", ["outflow", "level"]),
        ("output_limit", "head_output_limit", ["head", "output"]),
    ]:
        rows = csv.reader((corpus / f"models/cascade/{file}.csv").read_text().splitlines())
        points = np.array([row[1:] for row in rows if row[0] == name], float)
        request["plants"][0][field] = dict(zip(axes, points.T.tolist(), strict=True))
    best = dynamic_programme(request["plants"][0])
    assert schedule(hymet, request)["energy_mwh"] == approx(best, rel=1e-3)


def test_six_plants_beat_their_rules_without_being_shown_them(hymet):
    request = six_plants(seed=1)
    rules = run(hymet, "cascade_simulation", request)
    assert rules["violations"] == []
    request["plants"][0]["target_level"] = None
    result = schedule(hymet, request)
    assert result["energy_mwh"] > 1.01 * rules["energy_mwh"]
    levels = np.array([each["level"] for each in result["plants"]])
    assert Chain(request, DAYS).energy(levels) == approx(result["energy_mwh"], rel=1e-9)


def test_a_small_cascade_does_as_well_as_slsqp(hymet):
    request = six_plants(seed=2)
    request["plants"] = [
        given | {name: given[name][:12] for name in ["local_inflow", "max_level", "target_level"]}
        for given in request["plants"][:3]
    ]
    starts = [Chain(request, DAYS[:12]).schedule(seed) for seed in range(2)]
    assert schedule(hymet, request)["energy_mwh"] > 0.999 * max(filter(None, starts))


@pytest.mark.parametrize("seed", range(12))
def test_any_cascade_does_no_worse_than_rules_that_work(hymet, seed):
    request = random_cascade(seed)
    rules = run(hymet, "cascade_simulation", request)
    for given, got in zip(request["plants"], rules["plants"], strict=True):
        # Each constraint is eased until the rules just meet it, so a schedule exists.
        given["firm_output_mw"] = list(np.minimum(given["firm_output_mw"], got["output_mw"]))
        given["min_outflow"] = list(np.minimum(given["min_outflow"], got["release"]))
        given |= {"final_level": got["level"][-1], "target_level": None}
    assert schedule(hymet, request)["energy_mwh"] > (1 - 1e-5) * rules["energy_mwh"]
    flood = schedule(hymet, request | {"objective": "flood_peak"})
    assert flood["peak_flow"] < (1 + 1e-5) * rules["peak_flow"]


def test_a_flood_is_cut_by_all_the_room_there_is(hymet):
    """Two days bring 1,300, and 300 more from a tributary. The pool has room for 500."""
    given = plant(local_inflow=[0, 600, 700, 400, 0, 0], min_level=100, max_level=105)
    given |= {"travel_time_h": 24, "initial_outflow": 0, "final_level": 103}
    request = days(given, objective="flood_peak", downstream_inflow=[0, 0, 0, 300, 0, 0])
    result = schedule(hymet, request)
    assert result["peak_flow"] == approx(550)
    assert result["plants"][0]["release"][:3] == approx([0, 550, 250], abs=1e-4)


def test_a_flood_cannot_hide_past_the_end(hymet):
    given = plant(travel_time_h=24, initial_outflow=0, final_level=97)
    result = schedule(hymet, days(given, objective="flood_peak"))
    assert result["plants"][0]["release"] == approx([200] * 3)


@pytest.mark.parametrize(
    ("change", "whole", "clash"),
    [
        (
            {"min_outflow": [300, 300, 0], "min_level": [None, 97, None], "max_outflow": 900},
            {},
            "min_level 97 of 'A' in period 2 (2024-07-02 to 2024-07-03); "
            "min_outflow 300 of 'A' in periods 1 to 2 (2024-07-01 to 2024-07-03)\n",
        ),
        (
            {"final_level": 98},
            {"max_downstream_flow": [150, 160, 150]},
            "max_downstream_flow 150 to 160 in periods 1 to 3 (2024-07-01 to 2024-07-04); "
            "final_level 98 of 'A' in period 3 (2024-07-03 to 2024-07-04)\n",
        ),
        (
            {"firm_output_mw": 60, "final_level": 100},
            {},
            "final_level 100 of 'A' in period 3 (2024-07-03 to 2024-07-04); "
            "firm_output_mw 60 of 'A' in periods 1 to 3 (2024-07-01 to 2024-07-04)\n",
        ),
        ({}, {"firm_output_mw": [0, 201, 0]}, "firm_output_mw 201 in period 2 "),
        ({"min_outflow": 600}, {}, "the end of storage_curve at level 90 of 'A' in period 3"),
        (
            {"discharge_capacity": {"level": [90, 110], "outflow": [0, 100]}, "max_level": 101},
            {},
            "discharge_capacity 5",
        ),
    ],
)
def test_an_impossible_schedule_names_the_clash(hymet, change, whole, clash):
    assert clash in refusal(hymet, "cascade_schedule", days(plant(**change), **whole))


def test_too_large_a_schedule_is_refused(hymet):
    request = days(plant(local_inflow=[100] * 60_001))
    assert "the limit is 60000" in refusal(hymet, "cascade_schedule", request)


def test_a_long_schedule_can_be_cancelled(hymet, start_server):
    server = start_server()
    request = six_plants(seed=1) | {"step": "1h"}
    for given in request["plants"]:
        given |= {"local_inflow": given["local_inflow"] * 200, "target_level": None}
        given["max_level"] = given["initial_level"]
    path = "/v1/models/cascade_schedule/runs"
    started = server.request("POST", path, json.dumps(request), status=202, wait=1).json
    assert started["state"] == "running"
    server.request("DELETE", f"/v1/runs/{started['id']}", status=None)
    assert server.get(f"/v1/runs/{started['id']}").json["state"] == "cancelled"
    assert server.stop() == 0  # it waits for the solver, which had many minutes to go
