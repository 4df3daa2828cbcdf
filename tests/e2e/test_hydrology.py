"""The built-in models of forecasting and evaluation, against oracles and their own laws."""

import csv
import json
import math
import os
import random
import subprocess
from functools import partial

import pytest
from pytest import approx

VARIANTS = ["hf", "eh", "hf5", "eh5", "eh5_surface"]
RANGES = {
    "K": (0.1, 1),
    "B": (0.1, 0.4),
    "IM": (0.01, 0.1),
    "UM": (0, 20),
    "LM": (60, 90),
    "DM": (60, 120),
    "C": (0, 0.2),
    "SM": (1, 100),
    "EX": (1, 1.5),
    "KI": (0.05, 0.5),
    "KG": (0.05, 0.45),
    "CS": (0, 0.9),
    "CI": (0, 0.9),
    "CG": (0.9, 0.97),
}
FLOOD = [10, 50, 90, 60, 30, 10]


def call(hymet, model, request, status=0):
    done = hymet.run("model", "run", model, "-", stdin=json.dumps(request), status=status)
    return done.stderr if status else json.loads(done.stdout)


@pytest.fixture
def run(hymet):
    return partial(call, hymet)


def oracle(corpus, name):
    path = corpus / "models" / name
    if path.suffix == ".json":
        return json.loads(path.read_text())
    columns = zip(*csv.reader(path.read_text().splitlines()), strict=True)
    return {c[0]: c[1:] if c[0] == "date" else [float(x) for x in c[1:]] for c in columns}


def basin(seed, steps=200, **changes):
    """A request with storms and droughts, and any parameters of the customary ranges."""
    draw = random.Random(seed)
    rain = [round(draw.expovariate(0.04), 1) * (draw.random() < 0.3) for _ in range(steps)]
    parameters = {name: draw.uniform(*ends) for name, ends in RANGES.items()}
    return {
        "rain": [mm if i % 200 < 110 else 0 for i, mm in enumerate(rain)],
        "pet": [round(draw.uniform(0, 9), 1) for _ in rain],
        "dt_h": 24,
        "parameters": parameters | {"L": draw.randint(1, 4), "CS_surface": 0.2},
    } | changes


@pytest.mark.embedded
def test_every_example_runs_and_gives_only_declared_fields(hymet, run):
    assert "K_h" in hymet("model", "show", "muskingum")
    assert not hymet.store.exists()
    for name in ["xaj", "calibrate", "muskingum", "scores", "forecast_grade"]:
        shown = json.loads(hymet("model", "show", name, "--format", "json"))
        assert json.loads(hymet("model", "show", name, "--example")) == shown["example"]
        assert set() < set(run(name, shown["example"])) <= {f["name"] for f in shown["result"]}


@pytest.mark.parametrize("case", ["chow", "neh_17_4"])
def test_published_routings(run, corpus, case):
    case = oracle(corpus, f"routing/muskingum_{case}.json")
    result = run(
        "muskingum", {k: case[k] for k in ["K_h", "x", "dt_h", "initial_outflow", "inflow"]}
    )
    assert result["outflow"] == approx(case["expected_outflow"], abs=case["abs_tolerance"])


def test_wilsons_fit(run, corpus):
    case = oracle(corpus, "routing/muskingum_fit_wilson.json")
    request = {name: case[name] for name in ["dt_h", "initial_outflow", "inflow"]}
    fit = run(
        "calibrate",
        {"model": "muskingum", "request": request, "observed": case["observed_outflow"]},
    )
    for name, value in (fit["parameters"] | {"ssq": fit["ssq"]}).items():
        assert value == approx(case["least_squares"][name], abs=case["tolerance"][name])
    routed = run("muskingum", request | case["published_fit"])
    assert routed["outflow"] == approx(case["routed_with_published_fit"], abs=1e-6)
    assert "negative" in routed["warnings"][0]


@pytest.mark.parametrize("variant", VARIANTS[:4])
def test_leaf_river(run, corpus, variant):
    case, days = oracle(corpus, "xaj/leaf_river.json"), oracle(corpus, "xaj/leaf_river_daily.csv")
    expected = oracle(corpus, "xaj/leaf_river_expected.csv")
    request = {"rain": days["p_mm"], "pet": days["pet_mm"], "dt_h": 24, "variant": variant}
    result = run("xaj", request | {"parameters": case["parameters"]})
    assert result["flow_mm"] == approx(expected[f"q_{variant}_mm"], abs=1e-6)
    assert result["evaporation"] == approx(expected["e_mm"], abs=1e-6)
    known = case["variants"][variant]
    assert {k: result["final_state"][k] for k in known["final_state"]} == approx(
        known["final_state"]
    )
    scores = run("scores", {"sim": result["flow_mm"][365:2191], "obs": days["q_obs_mm"][365:2191]})
    assert {name: scores[name] for name in known["calibration"]} == approx(known["calibration"])


def test_leaf_river_is_fitted_from_the_customary_ranges(run, corpus):
    days = oracle(corpus, "xaj/leaf_river_daily.csv")
    request = {"rain": days["p_mm"], "pet": days["pet_mm"], "dt_h": 24}
    observed = {"time": days["date"], "values": days["q_obs_mm"]}
    periods = {"calibration_from": "1949-10-01", "validation_from": "1954-10-01"}
    fit = run("calibrate", {"model": "xaj", "request": request, "observed": observed} | periods)
    assert (fit["n"], fit["validation"]["n"]) == (1826, 1461)
    assert fit["nse"] >= 0.8314


def test_chengcun(run, corpus):
    case, days = oracle(corpus, "xaj/chengcun.json"), oracle(corpus, "xaj/chengcun_daily.csv")
    parts = zip(case["subbasin_area_km2"], case["gauge_weights"], strict=True)
    request = {name: case[name] for name in ["dt_h", "area_km2", "parameters"]} | {
        "variant": "eh5_surface",
        "pet": days["pan_evap_mm"],
        "gauges": [days[f"p{i}_mm"] for i in range(1, 11)],
        "subbasins": [{"area_km2": area, "weights": weights} for area, weights in parts],
        "initial_state": {"WU": 10, "WL": 30, "WD": 20, "S": 0, "FR": 0, "QI": 0, "QG": 0},
    }
    assert run("xaj", request)["flow"] == approx(days["q_expected_m3s"], rel=case["rel_tolerance"])


def test_published_scores(run, corpus):
    known = oracle(corpus, "evaluation/scores.json")
    for case in known["cases"]:
        scores = run("scores", {"sim": case.pop("sim"), "obs": case.pop("obs")})
        for name, value in case.items():
            assert scores[name.removeprefix("pearson_")] == approx(
                value, abs=known["abs_tolerance"]
            )


def test_a_reach_delays_a_flood_by_its_travel_time_and_keeps_its_water(run):
    request = {"K_h": 2, "x": 0.25, "dt_h": 1, "inflow": FLOOD}
    assert run("muskingum", request) == {"outflow": [10, 10, 30, 60, 60, 45], "warnings": []}
    for seed in range(4):
        draw = random.Random(seed)
        inflow = [0, *(draw.uniform(0, 900) for _ in range(30)), *[0] * 400]
        reach = {"K_h": draw.uniform(2, 12), "x": draw.uniform(0, 0.5), "reaches": seed + 1}
        outflow = run("muskingum", reach | {"dt_h": 1, "inflow": inflow})["outflow"]
        assert sum(outflow) == approx(sum(inflow))
        delay = sum(t * (o - i) for t, (i, o) in enumerate(zip(inflow, outflow, strict=True)))
        assert delay / sum(inflow) == approx(reach["K_h"])


def test_a_day_of_rain_on_full_soil_worked_by_hand(run):
    """All 30 mm run off. Free water, 10 of 20 mm deep with EX = 1, overflows by 20 and fills."""
    parameters = basin(0)["parameters"] | {"IM": 0, "SM": 20, "EX": 1, "KI": 0.3, "KG": 0.1}
    parameters |= {"CS_surface": 0, "CI": 0.5, "CG": 0.9, "CS": 0, "L": 0}
    state = {f"W{layer}": parameters[f"{layer}M"] for layer in "ULD"}
    request = {"rain": [30], "pet": [0], "dt_h": 24, "area_km2": 864, "parameters": parameters}
    result = run("xaj", request | {"initial_state": state | {"S": 10, "FR": 1, "QI": 0, "QG": 0}})
    assert result["flow"] == approx([10 * (20 + 0.5 * 6 + 0.1 * 2)], abs=1e-3)
    assert result["final_state"]["S"] == approx(12)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("seed", range(3))
def test_the_water_balance_closes(run, variant, seed):
    hours = [24, 6, 1][seed]
    request = basin(seed, 600, variant=variant, dt_h=hours)
    request["parameters"] |= {"KE_h": hours, "XE": 0.2}
    empty = dict.fromkeys(["WU", "WL", "WD", "S", "FR", "QI", "QG", "Q"], 0)
    request["initial_state"] = empty | {"QT": [0] * request["parameters"]["L"]}
    for name in ["rain", "pet"]:  # a long calm, in which all runoff reaches the outlet
        request[name] += [0] * (700 * 24 // hours)
    result = run("xaj", request)
    end, balance = result["final_state"], result["balance"]
    held = (1 - request["parameters"]["IM"]) * (
        end["WU"] + end["WL"] + end["WD"] + end["S"] * end["FR"]
    )
    assert (held, sum(result["flow_mm"])) == approx((balance["storage_change"], balance["runoff"]))
    left = sum(result["evaporation"]) + sum(result["flow_mm"]) + balance["discarded"]
    assert sum(request["rain"]) + balance["created"] == approx(left + held, rel=1e-8)
    assert min(result["flow_mm"]) >= 0


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("cut", [1, 57])
def test_a_final_state_starts_the_next_run(run, variant, cut):
    parts = [{"area_km2": 50, "reaches": 3}, {"area_km2": 80, "parameters": {"L": 3, "WM": 130}}]
    request = basin(5, variant=variant, dt_h=3, subbasins=parts)
    request["parameters"] |= {"KE_h": 3, "XE": 0.3}
    first = run("xaj", request | {name: request[name][:cut] for name in ["rain", "pet"]})
    rest = {name: request[name][cut:] for name in ["rain", "pet"]}
    second = run("xaj", request | rest | {"initial_state": first["final_state"]})
    assert first["flow"] + second["flow"] == run("xaj", request)["flow"]


def test_daily_constants_and_a_daily_state_serve_hourly_steps(run):
    request = basin(1, 40, area_km2=500)
    request["parameters"] |= {"L": 1}
    state = run("xaj", request)["final_state"] | {"S": 0, "QS": 0, "QI": 0, "QG": 2, "QT": [2]}
    calm = request | {"initial_state": state, "rain": [0] * 24, "pet": [0] * 24, "dt_h": 1}
    calm["parameters"] |= {"L": 24, "CS": 0}
    result = run("xaj", calm)
    assert result["flow"] == approx([2 * 500 / 86.4] * 24)
    assert result["final_state"]["QG"] * 24 == approx(2 * request["parameters"]["CG"])


def test_sub_basins_add_up(run):
    request, other = basin(2), basin(3)["rain"]
    mixed = [(a + b) / 2 for a, b in zip(request["rain"], other, strict=True)]
    parts = [{"name": "up", "area_km2": 30, "weights": [0.5, 0.5]}, {"area_km2": 70}]
    result = run("xaj", request | {"gauges": [request["rain"], other], "subbasins": parts})
    upper = run("xaj", request | {"rain": mixed, "area_km2": 30})["flow"]
    lower = run("xaj", request | {"area_km2": 70})["flow"]
    assert result["subbasins"] == [{"name": "up", "flow": approx(upper)}]
    assert result["flow"] == approx([a + b for a, b in zip(upper, lower, strict=True)])


def test_calibration_finds_known_parameters_on_any_number_of_cores(hymet, run):
    request = basin(4, 400, area_km2=900)
    observed = run("xaj", request)["flow"]
    observed[:50], observed[120], observed[300:] = [0] * 50, None, [q * 2 for q in observed[300:]]
    truth = dict(request["parameters"])
    del request["parameters"]["SM"], request["parameters"]["L"]
    fitting = {
        "model": "xaj",
        "request": request,
        "observed": observed,
        "ranges": {"K": [0.05, 1.5]},
    }
    fitting |= {"calibration_from": 50, "validation_from": 300, "objective": "kge_2012"}
    fit = run("calibrate", fitting)
    assert fit["parameters"] == approx(truth, rel=1e-3)
    assert (fit["n"], fit["converged"], fit["validation"]["beta"]) == (249, True, approx(0.5, 1e-3))
    assert run("xaj", request | {"parameters": fit["parameters"]})["flow"] == approx(fit["flow"])

    short = fitting | {"max_runs": 100}
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0))), hymet.program]
    words = ["model", "run", "calibrate", hymet.write("short.json", json.dumps(short)), "--refresh"]
    alone = json.loads(subprocess.check_output([*one_core, *words], env=hymet.env))
    assert alone == json.loads(hymet(*words)) != run("calibrate", short | {"seed": 1})
    assert (alone["runs"] <= 100, alone["converged"]) == (True, False)


def test_a_calibration_can_be_cancelled(server):
    request = basin(0, 20_000, subbasins=[{"area_km2": 1}] * 100, parameters={})
    body = json.dumps({"model": "xaj", "request": request, "observed": request["pet"]})
    path = server.request("POST", "/v1/models/calibrate/runs", body, wait=1, status=202).headers[
        "Location"
    ]
    assert server.request("DELETE", path).json["state"] == "cancelled"
    assert server.stop() == 0  # which waits for the search to end


def test_scores_use_the_pairs_that_both_have(run):
    scores = run("scores", {"sim": [2, 99, 4, None, 9, 1], "obs": [1, None, 6, 50, 5, 4]})
    assert {
        name: scores[name] for name in ["n", "nse", "rmse", "volume_error", "peak_error"]
    } == approx(
        {
            "n": 4,
            "nse": 1 - 30 / 14,
            "rmse": math.sqrt(30 / 4),
            "volume_error": 0,
            "peak_error": 0.5,
        }
    )
    assert scores["peak_time_error"] == 2
    flat = run("scores", {"sim": [1, 2, 3], "obs": [0.1] * 3})
    assert (flat["nse"], flat["kge_2009"], flat["beta"]) == (None, None, approx(20))


def test_grades_and_their_thresholds(run):
    def floods(passing):
        peaks = [120] * passing + [120.1] * (20 - passing)
        return {"dt_h": 1, "floods": [{"sim": [10, q, 10], "obs": [10, 100, 10]} for q in peaks]}

    for passing, grade in [(17, "A"), (16, "B"), (14, "B"), (12, "C"), (11, "none")]:
        result = run("forecast_grade", floods(passing))
        assert (result["peak_flow"]["passed"], result["grade"]) == (passing, grade)
        assert (result["edition"], result["dc_grade"]) == ("GB/T 22482-2008", "A")
    wider = floods(0) | {"thresholds": {"peak_flow": 0.3}}
    result = run("forecast_grade", wider)
    assert (result["grade"], result["edition"]) == ("A", "GB/T 22482-2008, with changed thresholds")
    assert run("forecast_grade", wider | {"edition": "ours"})["edition"] == "ours"


def test_permissible_errors(run):
    flood = {
        "obs": [100, 100, 100, 400, 500, 300],
        "sim": [100, 104, 106, 450, 470, 480],
        "basis": 1,
    }
    request = {"dt_h": 6, "lead_h": 6, "area_km2": 216, "floods": [flood]}
    result = run("forecast_grade", request)
    judged = {k: list(v.values()) for k, v in result["floods"][0].items() if k != "dc"}
    assert judged == {
        "peak_flow": [480, 500, 100, True],
        "peak_time": [24, 18, 6, True],
        "runoff_depth": [approx(171), approx(150), 20, False],
    }
    assert result["hydrograph"] == {"forecasts": 5, "passed": 2, "rate": 0.4, "grade": "none"}
    channel = run("forecast_grade", request | {"kind": "channel"})
    assert channel["floods"][0]["peak_flow"]["permissible"] == 20


XAJ = basin(0, 3)
REACH = {"K_h": 2, "x": 0.2, "dt_h": 1, "inflow": FLOOD}
FIT = {"model": "muskingum", "request": {"dt_h": 1, "inflow": FLOOD}, "observed": FLOOD}
GRADE = {"dt_h": 1, "floods": [{"sim": FLOOD, "obs": FLOOD}]}


def with_parameters(**changes):
    return XAJ | {"parameters": XAJ["parameters"] | changes}


@pytest.mark.parametrize(
    ("model", "given", "message"),
    [
        ("muskingum", [1], "the request: it must be an object"),
        ("muskingum", REACH | {"inflw": 1}, "no field 'inflw'\nDid you mean 'inflow'?"),
        ("muskingum", REACH | {"x": None}, "x is required"),
        ("muskingum", REACH | {"x": "0.2"}, "x: it must be a number"),
        ("muskingum", REACH | {"inflow": [1, None]}, "inflow[1]: the value is missing"),
        ("muskingum", REACH | {"inflow": [1, [2]]}, "inflow[1]: '[2]' is not a number"),
        ("muskingum", REACH | {"inflow": []}, "inflow: it has no values"),
        ("muskingum", REACH | {"K_h": {"value": 2, "unit": "d"}}, "K_h: its unit is 'd'"),
        ("xaj", XAJ | {"rain": [1, 9999, 0]}, "rain[1]: 9999 is not from 0 to 3000 mm"),
        ("xaj", XAJ | {"rain": [1]}, "rain: it has 1 value, and pet has 3"),
        ("xaj", XAJ | {"variant": "HF"}, "Did you mean 'hf'?"),
        ("xaj", with_parameters(SM=None), "parameters.SM is required"),
        ("xaj", with_parameters(KE_h=2), "parameters.XE is required"),
        ("xaj", with_parameters(KI=0.6, KG=0.4), "must add up to less than 1"),
        ("xaj", with_parameters(L=1.5), "parameters.L: it must be a whole number"),
        ("xaj", XAJ | {"initial_state": {"WU": 21}}, "initial_state.WU is 21 mm, but its capacity"),
        (
            "xaj",
            XAJ | {"subbasins": [{"area_km2": 1, "parameters": {"sm": 1}}]},
            "subbasins[0].parameters: there is no",
        ),
        (
            "xaj",
            XAJ | {"gauges": [[0] * 3], "subbasins": [{"area_km2": 1, "weights": [50]}]},
            "subbasins[0].weights:",
        ),
        ("xaj", XAJ | {"area_km2": 9, "subbasins": [{"area_km2": 1}]}, "add up to 1 km2"),
        ("calibrate", FIT | {"request": REACH}, "there is nothing to fit"),
        ("calibrate", FIT | {"ranges": {"x": [0, 0.9]}}, "ranges.x[1]: it must be from"),
        ("calibrate", FIT | {"ranges": {"K": [1, 2]}}, "Did you mean 'K_h'?"),
        ("calibrate", FIT | {"observed": [5] * 6}, "they do not vary"),
        ("calibrate", FIT | {"calibration_from": 3, "validation_from": 2}, "must be after"),
        ("calibrate", FIT | {"calibration_from": "2024-01-01"}, "the series have no times"),
        (
            "calibrate",
            {"model": "xaj", "request": XAJ, "observed": [1, 2, 3], "ranges": {"WM": [99, 150]}},
            "fit DM without",
        ),
        ("scores", {"sim": [1, None], "obs": [None, 1]}, "no time has both"),
        ("forecast_grade", GRADE | {"kind": "channel"}, "needs lead_h"),
        ("forecast_grade", GRADE | {"edition": "2026"}, "only GB/T 22482-2008 is built in"),
    ],
)
def test_a_wrong_request_is_refused_with_its_place(run, model, given, message):
    assert message in run(model, given, status=1)
