"""Records that stand deep in a JSON document."""

import json

import pytest
from loading import lines, load, refusal, units

ROWS = [{"time": "2024-07-01", "v": 1.5}, {"time": "2024-07-02", "v": 2}]
FLAT = [{"station": "A"} | row for row in ROWS]
COLUMNS = {name: [row[name] for row in ROWS] for name in ROWS[0]}
EXPECTED = "station,time,v\nA,2024-07-01,1.5\nA,2024-07-02,2\n"
DOCUMENTS = {
    "in an envelope": {"returnCode": "0", "note": 'a "[{\\', "DS": FLAT},
    "two levels down": {"result": {"count": 2, "数据": FLAT}},
    "with the station before": {"site": {"stationCode": "A"}, "records": ROWS},
    "with the station after": {"records": ROWS, "station": "A"},
    "beside another list": {"links": [{"href": "next"}], "data": FLAT},
    "under the time of the reply": {"timestamp": "2030-01-01T00:00Z", "station": "X", "d": FLAT},
    "by station": [{"station": "B", "obs": []}, {"station": "A", "obs": ROWS}],
    "in columns": {"station": "A"} | COLUMNS,
    "in columns, two levels down": {"station": "A", "box": [1, 2, 3], "a": {"b": COLUMNS}},
    "in columns by station": [{"station": "A", "obs": COLUMNS}],
    "in the columns of pandas": {
        name: dict(enumerate(row[name] for row in FLAT)) for name in FLAT[0]
    },
    "by time": [{"time": r["time"], "sites": [{"station": "A", "v": r["v"]}]} for r in ROWS],
}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", DOCUMENTS)
def test_the_records_are_found(hymet, name, indent):
    load(hymet, json.dumps(DOCUMENTS[name], indent=indent))
    assert hymet("query", "d") == EXPECTED


def test_members_of_members_are_columns_and_lists_stay_as_text(hymet):
    record = {"at": {"station": "A"}, "time": "2024-07-01", "wind": {"s": 2, "gust": {"s": 3}}}
    load(hymet, json.dumps(record | {"sky": [{"id": 8}], "flags": [], "n": 1}))
    [row] = hymet.rows("query", "d")
    assert list(row.items())[2:] == [
        ("wind.s", "2"),
        ("wind.gust.s", "3"),
        ("sky", '[{"id": 8}]'),
        ("flags", ""),
        ("n", "1"),
    ]


def test_pythons_nan_is_missing(hymet):
    load(hymet, json.dumps(FLAT))
    load(hymet, json.dumps({"data": [FLAT[1] | {"v": float("nan")}]}))
    assert hymet("query", "d") == EXPECTED.replace(",2\n", ",\n")


def test_a_station_list_does_not_take_its_documents_name(hymet):
    hymet.write("list.json", json.dumps({"name": "Network", "sites": [{"id": "A", "alt": 5}]}))
    hymet("stations", "load", "list.json")
    [station] = hymet.rows("stations", "ls")
    assert (station["name"], station["height"]) == ("", "5")


def test_geojson_points_give_positions(hymet):
    point = {"type": "Point", "coordinates": [112.9, 28.2]}
    features = [{"type": "Feature", "geometry": point, "properties": row} for row in FLAT]
    load(hymet, json.dumps({"type": "FeatureCollection", "features": features}))
    assert hymet("query", "d", "--elements", "v") == EXPECTED
    [station] = hymet.rows("stations", "ls")
    assert (station["lon"], station["lat"]) == ("112.9", "28.2")


def test_a_doubt_is_settled_by_an_option_which_is_remembered(hymet):
    document = json.dumps({"daily": FLAT, "hourly": [FLAT[0] | {"v": 9}]})
    assert "--records daily or --records hourly" in refusal(hymet, document)
    assert "Did you mean 'daily'" in refusal(hymet, document, "--records", "dayly")
    load(hymet, document, "--records", "daily")
    load(hymet, document + "\n")
    load(hymet, json.dumps(FLAT))
    assert hymet("query", "d") == EXPECTED


def test_a_list_with_times_inside_a_record_with_a_time_is_a_doubt(hymet):
    document = json.dumps([row | {"alerts": [{"time": "2020-01-01"}]} for row in FLAT])
    assert "--records alerts or --records ." in refusal(hymet, document)
    load(hymet, document, "--records", ".", "--drop", "alerts")
    assert hymet("query", "d") == EXPECTED


def test_a_document_that_is_cut_off_anywhere_is_refused(hymet):
    whole = json.dumps({"station": "A", "data": {"rows": ROWS}, "end": True})
    for size in range(5, len(whole), 9):
        assert "cut off" in refusal(hymet, whole[:size]), size


def test_depth_has_a_limit(hymet):
    assert "nesting (64)" in refusal(hymet, '{"a":' * 2000 + "1" + "}" * 2000)
    assert "nesting (64)" in refusal(hymet, '{"a":' * 100 + "1" + "}" * 100)


def test_a_long_document_keeps_its_escapes_late_names_and_line_numbers(hymet):
    rows = [{"station": f"S{n}", "time": "2024-07-01", "t": '\\"]' * (n % 9)} for n in range(9000)]
    rows[-1]["late"] = 7
    assert load(hymet, json.dumps({"data": rows}))["rows"] == len(rows)
    [row] = hymet.rows("query", "d", "--station", "S8999")
    assert (row["t"], row["late"]) == (rows[-1]["t"], "7")
    rows[-1]["time"] = "soon"
    assert "line 44998: the time 'soon'" in refusal(hymet, json.dumps({"data": rows}, indent=1))


def test_records_over_http(hymet, server):
    document = json.dumps({"a": FLAT, "b": [FLAT[0] | {"v": 9}]})
    server.write("POST", "/v1/datasets/d/rows", document, status=422)
    server.write("POST", "/v1/datasets/d/rows", document, records="a")
    assert hymet("query", "d") == EXPECTED


@pytest.mark.parametrize(
    ("unit", "times"),
    [("iso8601", ["2024-07-01T02:00", "2024-07-01T03:00"]), ("unixtime", [1719792000, 1719795600])],
)
def test_open_meteo_gives_its_zone_and_units(hymet, unit, times):
    document = {
        "utc_offset_seconds": 7200,
        "hourly_units": {"time": unit, "temperature_2m": "°C"},
        "hourly": {"time": times, "temperature_2m": [17.1, None]},
    }
    load(hymet, json.dumps(document), "--station", "B")
    assert lines(hymet) == ["B,2024-07-01T00:00:00Z,17.1", "B,2024-07-01T01:00:00Z,"]
    assert units(hymet) == {"temperature_2m": "°C"}


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (json.dumps(COLUMNS | {"w": [1]}), "the column 'w' lacks rows"),
        (json.dumps({"time": {0: "2024-07-01"}, "w": {1: 5}}), "the column 'w' lacks rows"),
        (json.dumps({"daily": COLUMNS})[:-1], "cut off"),
        (json.dumps({"a": COLUMNS, "b": COLUMNS}), "--records a or --records b"),
    ],
)
def test_columns_that_make_no_one_table_are_refused(hymet, document, message):
    assert message in refusal(hymet, document, "--station", "A")


@pytest.mark.parametrize(
    ("columns", "index", "row", "options"),
    [
        (["station", "time", "v"], [7], ["A", "2024-01-01T00:00:00.000Z", 1.5], []),
        (["station", "time", "v"], None, ["A", "2024-01-01T00:00:00.000Z", 1.5], []),
        (["station", "v"], [1704067200000], ["A", 1.5], ["--time-format", "%Q"]),
        (["v"], [["A", "2024-01-01T00:00:00.000Z"]], [1.5], ["--station-column", "index"]),
    ],
)
def test_pandas_split_form(hymet, columns, index, row, options):
    document = {"columns": columns} | ({"index": index} if index else {}) | {"data": [row]}
    assert "cut off" in refusal(hymet, json.dumps(document)[:-1], *options)
    assert "does not fit" in refusal(hymet, json.dumps(document | {"data": [[*row, 2]]}), *options)
    load(hymet, json.dumps(document), *options)
    assert hymet("query", "d") == "station,time,v\nA,2024-01-01T00:00:00Z,1.5\n"
