"""Models that read datasets and archived files, and results that are saved as rows."""

import json

import pytest
from reservoir_models import days, plant

HOURS = [f"2024-07-01T{hour:02}:00:00+08:00" for hour in range(1, 7)]
RIVER = "station,time,Q,Z,PRE_1h\n" + "".join(
    f"{station},{time},{q},3,1\n"
    for station in "AB"
    for time, q in zip(HOURS, [10, 50, 90, 60, 30, 10], strict=True)
)
REACH = {"K_h": 2, "x": 0.25, "dt_h": 1}
OUTFLOW = [10, 10, 30, 60, 60, 45]


def series(element="Q", dataset="river", **query):
    chosen = {} if "agg" in query else {"elements": element}
    return {"$series": {"dataset": dataset, "station": "A"} | chosen | query}


ROUTING = REACH | {"inflow": series()}


class Models:
    """The built-in models, and `echo`, whose result is its request."""

    def __init__(self, hymet):
        self.hymet = hymet
        hymet.write("store/hymet.toml", '[model.echo]\ncommand = ["cat"]\n')
        self.load("river", RIVER)

    def load(self, dataset, text, *words):
        self.hymet.run("load", dataset, "-", "--tz", "+08:00", *words, stdin=text)

    def archive(self, content):
        self.hymet("files", "add", self.hymet.write("curve.csv", content).name)

    def run(self, model, request, *words, status=0):
        words = ["model", "run", model, "-", *words]
        return self.hymet.run(*words, stdin=json.dumps(request), status=status)

    def __call__(self, model, request):
        return json.loads(self.run(model, request).stdout)


@pytest.fixture
def models(hymet):
    return Models(hymet)


def test_a_result_has_the_times_and_unit_of_its_series(models):
    result = models("muskingum", ROUTING)
    assert result == {"time": HOURS, "unit": "m³/s", "outflow": OUTFLOW, "warnings": []}


def test_a_correction_recomputes_what_depends_on_it_and_only_that(hymet, models):
    def reused():
        requests = [
            ("xaj", xaj | {"rain": series("PRE_1h")}),
            ("xaj", xaj | {"rain": series("PRE_1h", station="B")}),
            ("muskingum", ROUTING),
        ]
        return ["Reused" in models.run(*request).stderr for request in requests]

    xaj = json.loads(hymet("model", "show", "xaj", "--example")) | {"dt_h": 1, "pet": [0] * 6}
    assert reused() == [False, True, False]  # both gauges had the same rain
    models.load("river", f"station,time,PRE_1h\nA,{HOURS[2]},14\n")
    assert reused() == [False, True, True]


@pytest.mark.parametrize(
    ("model", "given", "message"),
    [
        ("muskingum", ROUTING | {"dt_h": 3}, f"inflow[1], at {HOURS[1]}: it comes 1 h after"),
        (
            "muskingum",
            REACH | {"inflow": series(station="B")},
            f"inflow[2], at {HOURS[2]}: the value is missing",
        ),
        (
            "muskingum",
            REACH | {"dt_h": 2, "inflow": series(station="B", agg="mean(Q)", every="2h")},
            f"inflow[1], at {HOURS[3]}: the value is missing",
        ),
        ("muskingum", REACH | {"inflow": series(to="2024-07-01T08:00")}, "has no row from"),
        (
            "scores",
            {"sim": series(to=HOURS[4]), "obs": series(**{"from": HOURS[1]})},
            f"obs[0], at {HOURS[1]}: sim[0] is at {HOURS[0]}",
        ),
        ("scores", {"sim": series(), "obs": series("Z")}, "obs: its unit is 'm', and that of sim"),
        (
            "xaj",
            {"pet": series(), "dt_h": 1, "parameters": {}},
            "pet: its unit is 'm³/s', and must be mm",
        ),
    ],
)
def test_a_series_that_does_not_fit_is_refused(hymet, models, model, given, message):
    models.hymet.run(
        "load", "river", "-", stdin=json.dumps([{"station": "B", "time": HOURS[2], "Q": None}])
    )
    assert message in models.run(model, given, status=1).stderr


def test_an_incomplete_window_is_used_only_if_asked(models):
    mean = series(agg="mean(Q)", every="4h", min_coverage=0.5)
    assert models("muskingum", REACH | {"dt_h": 4, "inflow": mean})["outflow"][0] == 52.5


def test_a_series_may_lie_in_the_future(models):
    models.load("ahead", RIVER.replace("2024", "2224"))
    assert models("muskingum", REACH | {"inflow": series(dataset="ahead")})["outflow"] == OUTFLOW
    beyond = series(dataset="ahead", to="2224-07-01T07:00")
    assert "has no row from" in models.run("echo", beyond, status=1).stderr


def test_rows_of_dekads_are_a_series(models):
    rows = "station,time,Q\n" + "".join(
        f"A,2023-{d},5\n" for d in ["02-11", "02-21", "03-01", "03-11"]
    )
    models.load("dekads", rows)
    assert models("echo", series(dataset="dekads")) == [5] * 4
    assert (
        models(
            "scores",
            {"sim": series(dataset="dekads", agg="mean(Q)", every="dekad"), "obs": [1, 2, 3, 4]},
        )["n"]
        == 4
    )
    models.load("dekads", "station,time,Q\nA,2023-04-01,5\n")
    assert "no row from 2023-03-21" in models.run("echo", series(dataset="dekads"), status=1).stderr


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("level,storage\n540,51.5\n541,1200\n", {}),
        ('\ufeff"level (m)", storage [hm3],\r\n540,51.50,\r\n\r\n541,"1,200",\r\n,,\r\n', {}),
        ("Speicher\nlevel;storage\nm;hm3\n540;51,5\n541;1.200\n", {}),
        ("level\tstorage\n540\t51.5\n541\t1.2E+03\n", {}),
        (
            "plant,Z,V\na,1,2\nb,540,51.5\nb,541,1200\n",
            {"where": {"plant": "b"}, "columns": {"level": "Z", "storage": "V"}},
        ),
        (
            "水位（m）,库容\n540,51.5\n541,1200\n".encode("gbk"),
            {"encoding": "gbk", "columns": {"level": "水位", "storage": "库容"}},
        ),
    ],
)
def test_a_curve_is_read_as_people_save_it(models, content, options):
    models.archive(content)
    curve = models("echo", {"$file": {"name": "curve.csv"} | options})
    assert curve == {"level": [540, 541], "storage": [51.5, 1200]}


def test_a_file_gives_a_column_or_rows_and_a_new_version_recomputes(models):
    request = REACH | {"inflow": {"$file": {"name": "curve.csv", "column": "q"}}}
    models.archive("name,q (cfs)\n007,1\n012,\n")
    rows = models("echo", {"$file": {"name": "curve.csv", "rows": True}})
    assert rows == [{"name": "007", "q": 1}, {"name": "012"}]
    for flow in [4, 5]:
        models.archive(f"q (cfs)\n{flow}\n{flow}\n")
        assert models("muskingum", request) == {
            "unit": "cfs",
            "outflow": [flow] * 2,
            "warnings": [],
        }
    assert "Reused" in models.run("muskingum", request).stderr


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("e,z\n1,1\nl.5,1\n2,1\n", {}, "curve.csv, line 3: 'l.5' is not a number"),
        ("e;z\n1,234;1\n", {}, "line 2: the comma in '1,234' may mark decimals or thousands"),
        ("e,z\n1,1\n,2\n", {}, "pet[1]: the value is missing"),
        ("e (in)\n1\n", {}, "pet: its unit is 'in', and must be mm"),
        ("e_m3s\n1\n", {"column": "e_m3s"}, "its unit is 'm3/s'"),
        ("E,z\n1,1\n", {}, "has no column 'e'\nDid you mean 'E'?"),
        ("e,at\n1,up\n", {"where": {"at": "Up"}}, "no row whose 'at' is 'Up'"),
        ("e,at\n1,up\n2,\n", {"where": {"at": "up"}}, "line 3: 'at' is blank"),
        ("e\n1\n", {"name": "curv.csv"}, "curv.csv"),
        ("e,雨\n1,1\n".encode("gbk"), {}, '"encoding": "gbk"'),
    ],
)
def test_a_doubtful_file_is_refused(models, content, options, message):
    models.archive(content)
    pet = {"$file": {"name": "curve.csv", "column": "e"} | options}
    assert message in models.run("xaj", {"pet": pet, "dt_h": 1, "parameters": {}}, status=1).stderr


def test_forecasts_are_saved_under_their_issue_times_and_read_back(hymet, models):
    save = ["--save", "forecast", "--station", "A", "--fields", "outflow=Q", "--issued"]
    models.run("muskingum", ROUTING, *save, "2024-06-30T16:00Z")
    later = REACH | {"inflow": series(**{"from": HOURS[3]})}
    models.run("muskingum", later, *save, "2024-07-01 03:00")
    assert "6 unchanged" in models.run("muskingum", ROUTING, *save, "2024-07-01T00:00").stderr
    for issued, flow in [("00", OUTFLOW), ("03", [60, 60, 45])]:
        saved = series(dataset="forecast", where=f"issued='2024-07-01 {issued}:00'")
        assert models("echo", saved) == flow
    assert json.loads(hymet("query", "forecast", "--format", "json"))["units"][-1] == "m³/s"


def test_plants_are_saved_as_stations_with_every_number_as_it_is(hymet, models):
    plants = [
        {"name": "溪洛渡", "flow": [9999, 1.234567890123456e-05], "ends": [1, 2, 3]},
        {"name": "007", "flow": [32700, None], "note": ["a", "b"]},
    ]
    result = {"time": ["2024-07-01", "2024-07-11"], "plants": plants, "total": [-999, 2]}
    report = models.run("echo", result, "--save", "plan").stderr
    assert "Not saved: total (needs --station), ends (not one value for each time)." in report
    models.run("echo", result, "--save", "plan", "--station", "all")
    assert hymet("query", "plan").splitlines() == [
        "station,time,flow,total",
        "007,2024-07-01,32700,",
        "007,2024-07-11,,",
        "all,2024-07-01,,-999",
        "all,2024-07-11,,2",
        "溪洛渡,2024-07-01,9999,",
        "溪洛渡,2024-07-11,0.00001234567890123456,",
    ]


@pytest.mark.parametrize(
    ("given", "words", "message"),
    [
        (ROUTING, "--save out", "need a station"),
        (ROUTING, "--station A", "--station needs --save"),
        (ROUTING, "--save out --station A --fields flow", "the result has no series 'flow'"),
        (ROUTING, "--save river --station A --issued 2024-07-01", "river does not hold forecasts"),
        (ROUTING, "--save river --station A --fields outflow=Z", "the dataset's Z is in m"),
        (REACH | {"inflow": [1]}, "--save out --station A", "the result has no times"),
        (
            REACH | {"inflow": [1]},
            "--save out --station A --start 2024-07-01T08:00 --step 1h",
            "has no zone",
        ),
    ],
)
def test_a_doubtful_save_changes_nothing(hymet, models, given, words, message):
    before = hymet("dataset", "ls")
    status = 1 if "Z" in message else 2
    assert message in models.run("muskingum", given, *words.split(), status=status).stderr
    assert hymet("dataset", "ls") == before


def test_over_http_running_is_a_read_and_saving_is_a_write(hymet, models, server):
    shown = server.get("/v1/models/muskingum").json
    assert {"name": "dt_h", "unit": "h", "required": True}.items() <= shown["request"][1].items()
    assert server.get("/v1/models/echo").json == {"name": "echo", "kind": "command"}
    body = json.dumps(shown["example"])
    assert server.request("POST", "/v1/models/muskingum/runs", body).json["outflow"] == OUTFLOW
    assert (
        "is required" in server.request("POST", "/v1/models/muskingum/runs", "{}", status=422).text
    )

    path = "/v1/models/muskingum/saves"
    place = {"dataset": "out", "station": "A", "start": HOURS[0], "step": "1h"}
    reader = {"Authorization": "Bearer " + hymet("token", "create", "r", "--scope", "read").strip()}
    server.request("POST", path, body, status=401, **place)
    server.request("POST", path, body, headers=reader, status=403, **place)
    server.write("POST", path, "{}", status=422, **place)
    saved = server.write("POST", path, body, **place)
    assert (saved.json["rows"], "hit" in saved.headers["Cache-Status"]) == (6, True)
    rows = hymet.rows("query", "out")
    assert [(row["time"], int(row["outflow"])) for row in rows] == list(
        zip(HOURS, OUTFLOW, strict=True)
    )


def hourly_days(models):
    rows = "".join(
        f"{station},2024-07-{1 + hour // 24:02}T{hour % 24:02}:00,100,1,24,0.1\n"
        for station in "AB"
        for hour in range(5 * 24)
    )
    models.load("days", "station,time,Q,PRE_1h,PRE_24h,E\n" + rows, "--unit", "E=mm/h")


def daily(agg, **query):
    span = {"from": "2024-07-03", "to": "2024-07-04", "every": "1d"}
    return series(dataset="days", agg=agg, **(span | query))


def basin(hymet, **changes):
    example = json.loads(hymet("model", "show", "xaj", "--example"))
    return example | {"rain": [24, 24], "pet": [2.4, 2.4]} | changes


TWO_HOURS = {"dataset": "days", "from": "2024-07-03T01:00", "to": "2024-07-03T02:00"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"rain": daily("sum(PRE_1h)", day_ends="08:00"), "pet": daily("sum(PRE_1h)")},
            "rain: its first day starts at 2024-07-02T08:00:00+08:00, and that of pet at",
        ),
        (
            {"rain": daily("sum(PRE_1h)", tz="UTC"), "pet": daily("sum(PRE_1h)")},
            "rain: its first day starts at 2024-07-03T00:00:00Z",
        ),
        ({"rain": daily("mean(PRE_1h)")}, "rain: each value is the depth of 1 h, but dt_h calls"),
        ({"rain": daily("count(PRE_1h)")}, "rain: its unit is 'count'"),
        ({"rain": daily("sum(PRE_1h)", station="A,B", by="all")}, "depths of several stations"),
        ({"rain": series("PRE_24h", **TWO_HOURS), "dt_h": 1}, "the depth of 24 h"),
        ({"rain": series(agg="sum(PRE_1h)", rolling="3h", **TWO_HOURS), "dt_h": 1}, "depth of 3 h"),
        ({"pet": daily("mean(E)")}, "pet: each value is the depth of 1 h"),
    ],
)
def test_depths_of_other_periods_are_refused(hymet, models, change, message):
    hourly_days(models)
    assert message in models.run("xaj", basin(hymet, **change), status=1).stderr


def test_depths_of_the_step_may_come_by_any_route(hymet, models):
    hourly_days(models)
    expected = models("xaj", basin(hymet))["flow"]
    for rain in [
        daily("sum(PRE_1h)", day_ends="08:00"),
        daily("last(PRE_24h)"),
        {"values": [24, 24], "time": ["2024-07-03", "2024-07-04"], "unit": "mm/day"},
    ]:
        assert models("xaj", basin(hymet, rain=rain))["flow"] == expected
    hours = TWO_HOURS | {"from": "2024-07-03T00:00"}
    areal = series(agg="mean(PRE_1h)", every="1h", station="A,B", by="all", **hours)
    assert models("xaj", basin(hymet, rain=areal, dt_h=1, pet=[0, 0]))["balance"]["rain"] == 2


def test_a_cascade_takes_means_and_its_first_level_from_queries(models):
    def simulate(inflow, status=0, **more):
        level = series("Z", "levels", at=HOURS[0])
        given = plant(local_inflow=inflow, initial_level=level, release=100)
        return models.run("cascade_simulation", days(given, **more), status=status)

    hourly_days(models)
    models.load("levels", f"station,time,Z\nA,{HOURS[0]},101\nA,{HOURS[1]},102\n")
    for inflow, start in [
        (daily("mean(Q)"), "2024-07-03T00:00"),
        (daily("mean(Q)", day_ends="08:00"), "2024-07-02T08:00+08:00"),
    ]:
        result = json.loads(simulate(inflow, start=start).stdout)
        assert result["plants"][0]["level"] == pytest.approx([101, 101])
    assert "begin at" in simulate(daily("mean(Q)"), 1, start="2024-07-02T00:00").stderr
    assert "a sum over time" in simulate(daily("sum(Q)"), 1, start=None).stderr


def test_level_pool_takes_its_times_from_a_query(models):
    pool = {"curve": {"storage": [0, 1e6], "outflow": [0, 90]}, "initial_storage": 0}
    timed = pool | {"inflow": series()}
    seconds = {"time_s": list(range(0, 6 * 3600, 3600))}
    assert models("level_pool", timed) == models("level_pool", timed | seconds)
    assert "time_s is required" in models.run("level_pool", pool | {"inflow": [1]}, status=1).stderr


def simulate_with_curve(models, header, columns=None, status=0):
    width = header.count(",") + 1
    rows = [header] + [",".join(row[:width]) for row in [["90", "1", "5"], ["110", "3", "7"]]]
    models.archive("\n".join(rows) + "\n")
    chosen = {"columns": dict(zip(["level", "storage"], columns, strict=True))} if columns else {}
    given = plant(storage_curve={"$file": {"name": "curve.csv"} | chosen}, release=100)
    return models.run("cascade_simulation", days(given), status=status)


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("Level (m a.s.l.),Storage (10⁸ m³),Area (km2)", None),
        ("level_m,storage_1e8m3,area_km2", None),
        ("水位/m,库容/(亿m³)", ["水位", "库容"]),
    ],
)
def test_a_curve_may_have_capitals_units_and_more_columns(models, header, columns):
    result = json.loads(simulate_with_curve(models, header, columns).stdout)
    assert result["plants"][0]["storage"] == [2, 2, 2]


@pytest.mark.parametrize(
    ("header", "columns", "message"),
    [
        ("水位/m,库容/万m3", ["水位/m", "库容/万m3"], "its unit is '万m3'"),
        ("水位,库容万立方米", ["水位", "库容万立方米"], "its unit is '万立方米'"),
        ("level,storage_mcm", ["level", "storage_mcm"], "its unit is 'mcm'"),
        ("level m,storage hm3", None, "its unit is 'hm3'"),
        ("level_m,storage,level_ft", None, "several columns could be level"),
        ("Z,V", None, '"columns": {"level"'),
    ],
)
def test_a_curve_in_other_units_or_names_is_refused(models, header, columns, message):
    assert message in simulate_with_curve(models, header, columns, status=1).stderr


def test_an_issue_time_gives_a_new_dataset_its_zone(hymet, models):
    result = {"time": ["2024-07-01", "2024-07-02"], "flow": [1, 2]}
    for issued in ["2024-07-01T08:00+08:00", "2024-07-01 08:00"]:
        models.run("echo", result, "--save", "out", "--station", "A", "--issued", issued)
    assert [row["issued"] for row in hymet.rows("query", "out")] == [
        "2024-07-01T08:00:00+08:00"
    ] * 2


def test_saved_depths_are_totals(hymet, models):
    request = basin(hymet, dt_h=12)
    save = ["--save", "out", "--station", "A", "--start", "2024-07-01T12:00Z", "--step", "12h"]
    models.run("xaj", request, *save)
    [day] = hymet.rows("query", "out", "--every", "1d", "--agg", "sum(flow_mm)")
    assert float(day["sum_flow_mm"]) == pytest.approx(sum(models("xaj", request)["flow_mm"]))


def test_two_series_are_not_saved_as_one(models):
    result = {"time": ["2024-07-01"], "flow": [3], "parts": [{"name": "A", "flow": [1]}]}
    refused = models.run("echo", result, "--save", "out", "--station", "A", status=2)
    assert "two series named 'flow'" in refused.stderr
