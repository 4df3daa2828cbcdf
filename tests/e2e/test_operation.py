"""/openapi.json, /metrics and the request log. test_http_transport.py tests stopping."""

import json
import re
import subprocess
from pathlib import Path
from urllib.parse import urlencode

import pytest
from music_store import PASSWORD, USER, call, fill
from openapi_core import Config, OpenAPI
from openapi_core.testing import MockRequest, MockResponse
from prometheus_client.parser import text_string_to_metric_families
from waiting import eventually

ROWS = "/v1/datasets/{name}/rows"
CSV = "station,time,TEM\nA,2024-07-01T00:00Z,1\n"
RADAR_FILES = {"dataCode": "RADA_L2_FMT", "timeRange": "[20240701000000,20240702000000]"}


@pytest.fixture
def busy(hymet, start_server):
    fill(hymet, '[server]\nrequest_log = "requests.log"\n')
    return start_server()


def test_the_description_has_each_routes_methods_and_parameters(server):
    paths = server.get("/openapi.json").json["paths"]
    assert {ROWS, "/v1/files/{name}", "/metrics", "/music-ws/api"} <= set(paths)
    for pattern, operations in paths.items():
        path = re.sub(r"{\w+}", "none", pattern)
        allowed = server.request("TRACE", path, status=405).headers["Allow"].lower().split(", ")
        assert set(allowed) - {"head"} == set(operations)
        for method, operation in operations.items():
            names = [p["name"] for p in operation["parameters"] if p["in"] == "query"]
            refused = server.request(method.upper(), path, status=None).status == 401
            assert refused == (operation["security"] == [{"token": ["write"]}])
            if "others" in names or not names:
                continue
            # The server names the first parameter that it does not know.
            asked = dict.fromkeys([*names, "zzz"], "1")
            query = f"{path}?{urlencode(asked)}"
            assert "zzz" in server.write(method.upper(), query, status=400).json["detail"]


def test_real_replies_match_the_description(hymet, busy):
    described = busy.get("/openapi.json").json
    config = Config(extra_media_type_deserializers={"application/problem+json": json.loads})
    api = OpenAPI.from_dict(described, config)  # which checks it against the specification
    tried = set()

    def check(method, pattern, status=200, body=None, *, item="new", **parameters):
        path = re.sub(r"{\w+}", item, pattern)
        answer = busy.write(method, path, body, status=status, **parameters)
        kind = answer.headers["Content-Type"] or ""
        request = MockRequest(busy.url, method.lower(), path, path_pattern=pattern)
        api.validate_response(request, MockResponse(answer.body, answer.status, content_type=kind))
        if answer.status < 300:
            tried.add((pattern, method.lower()))
        return answer

    check("POST", ROWS, body=CSV)
    check("POST", ROWS, 422, body="station,time,TEM\nA,never,1\n")
    check("POST", "/v1/stations", body="station,lat,lon\nA,1,2\n")
    check("PUT", "/v1/files/{name}", 201, "bytes")
    check("PUT", "/v1/files/{name}", 200, "bytes")
    check("GET", "/v1/files/{name}", 206, headers={"Range": "bytes=1-2"})
    check("GET", ROWS, 404, item="unknown")
    check("GET", ROWS, 304, headers={"If-None-Match": check("GET", ROWS).headers["ETag"]})
    check("GET", "/v1/datasets/{name}/gaps", step="1h")
    check("GET", "/v1/datasets/{name}/history", station="A", at="2024-07-01")
    check("GET", "/v1/datasets/{name}/changes", since="0")
    check("GET", "/v1/models/{name}", item="muskingum")
    account = {"userId": USER, "pwd": PASSWORD, "interfaceId": "getRadaFileByTimeRange"}
    for name in "json", "xml", "text":
        check("GET", "/cimiss-web/api", dataFormat=name, **account, **RADAR_FILES)

    # Every other read needs no parameter, and is tried in each of its formats.
    for pattern, operations in described["paths"].items():
        needs_more = re.match(r"/v1/(runs|sources)/|/(?!v1/).*{", pattern)
        if "get" not in operations or needs_more or ((pattern, "get") in tried and pattern != ROWS):
            continue
        check("GET", pattern)
        for parameter in operations["get"]["parameters"]:
            for name in parameter["schema"]["enum"] if parameter["name"] == "format" else []:
                check("GET", pattern, format=name)

    check("PATCH", "/v1/datasets/{name}", step="1h")
    check("POST", "/v1/datasets/{name}/withdraw", station="A", at="2024-07-01", elements="TEM")
    check("POST", "/v1/datasets/{name}/rename", name="old")
    check("DELETE", "/v1/datasets/{name}", item="old", yes="true")


def samples(server):
    families = text_string_to_metric_families(server.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}


def test_metrics_count_requests_by_route_and_show_the_store(busy):
    size = sum(len(busy.get("/v1/datasets/daily/rows").body) for _ in range(3))
    size += len(busy.get("/v1/datasets/none/rows", status=404).body)
    busy.get("/no/such/path", status=404)
    call(busy, "getSurfEleByTime", elements="none", times="20240701000000")
    expected = {
        ("hymet_http_requests_total", ROWS, "GET", "200"): 3,
        ("hymet_http_requests_total", ROWS, "GET", "404"): 1,
        ("hymet_http_requests_total", "none", "", "404"): 1,
        ("hymet_http_request_duration_seconds_bucket", ROWS, "GET", "+Inf"): 4,
        ("hymet_http_request_duration_seconds_count", ROWS, "GET"): 4,
        ("hymet_http_reply_bytes_total", ROWS, "GET"): size,
        ("hymet_cache_replies_total", "hit"): 2,
        ("hymet_cache_replies_total", "miss"): 1,
        ("hymet_music_failures_total", "-3001"): 1,
        ("hymet_store_up",): 1,
        ("hymet_dataset_rows", "SURF_CHN_MUL_HOR"): 7,
        ("hymet_dataset_newest_timestamp_seconds", "SURF_CHN_MUL_HOR"): 1719799200,
    }
    # A request is counted once its reply has gone.
    eventually(lambda: expected.items() <= samples(busy).items())
    assert samples(busy)["process_resident_memory_bytes",] > 0
    busy.get("/metrics", headers={"X-Forwarded-For": "127.0.0.2"}, status=401)


def test_the_log_has_every_request_and_no_secret(hymet, busy):
    log = hymet.store / "requests.log"
    secret = hymet("token", "create", "夜 status=1", "--scope", "write").strip()
    busy.request(
        "POST", "/v1/datasets/new/rows", CSV, headers={"Authorization": f"Bearer {secret}"}
    )
    link = call(busy, "getRadaFileByTimeRange", **RADAR_FILES).json["DS"][0]["FILE_URL"]
    busy.get(link.removeprefix(busy.url))
    busy.get("/cimiss-web/api", userId="guess", pwd="guess")
    for slip in "&", "%3F", ";":
        busy.get(f"/cimiss-web/api{slip}pwd=guess", status=404)
    busy.get("/v1/files/a%0Atime=forged", status=404)
    assert busy.stop() == 0

    text = log.read_text(encoding="ascii")
    for hidden in secret, "guess", "sign", PASSWORD, link[-20:]:
        assert hidden not in text + busy.log
    lines = [dict(word.split("=") for word in line.split(" ")) for line in text.splitlines()]
    assert all(line["from"] == "127.0.0.1" and int(line["micros"]) >= 0 for line in lines)
    keys = "user", "method", "interface", "status", "code"
    assert sorted(" ".join(line.get(key, "-") for key in keys) for line in lines) == [
        "%E5%A4%9C%20status%3D1 POST - 200 -",
        "- GET - 200 -1004",
        *["- GET - 404 -"] * 4,
        "forecaster GET - 200 -",
        "forecaster GET getRadaFileByTimeRange 200 -",
    ]
    assert log.stat().st_mode & 0o077 == 0


def test_the_log_can_be_rotated(hymet, busy):
    log = hymet.store / "requests.log"
    log.rename(hymet.store / "requests.log.1")
    busy.get("/healthz")
    eventually(lambda: log.exists() and " path=/healthz status=200 bytes=16 " in log.read_text())


def test_a_log_that_cannot_be_written_stops_the_start(hymet):
    hymet.write("store/hymet.toml", '[server]\nrequest_log = "none/requests.log"\n')
    assert "none/requests.log" in hymet.error("serve", "--listen", "127.0.0.1:0")


@pytest.mark.parametrize("page", ["music", "operation"])
def test_the_manuals_examples_run_against_a_server(hymet, start_server, page):
    text = (Path(__file__).parents[2] / "docs" / f"{page}.md").read_text()
    session = "".join(re.findall(r"```console\n(.*?)```", text, re.DOTALL))
    script = expected = ""
    for command, output in re.findall(r"^\$ (.*\n)((?:(?!\$ ).*\n)*)", session, re.MULTILINE):
        if command.startswith("cat "):
            hymet.write(command.split()[1], output)
        else:
            script, expected = script + command, expected + output
    del hymet.env["HYMET_STORE"]
    hymet.env |= {"MUSIC_PASSWORD": "secret", "no_proxy": "127.0.0.1"}
    hymet.env["PATH"] = f"{hymet.program.parent}:{hymet.env['PATH']}"
    script = script.replace("http://127.0.0.1:8470", start_server().url)
    printed = subprocess.check_output(["bash", "-ec", script], cwd=hymet.folder, env=hymet.env)
    assert printed.decode() == expected != ""
