"""Requests and replies pass through the proxy as they are."""

import gzip
import hashlib
import http.client
import json
import re
import socket
from pathlib import Path

import pytest
from proxied_app import DATA, MEGABYTE, app, curl, escaped, eventually, front, is_hit, table  # noqa: F401
from wire import SANITIZED

# ruff: noqa: F811 (the fixtures are imported)


def test_any_method_target_and_body_passes_through_on_one_connection(front):
    server, ports = front(), set()
    target = f"{DATA}/%E6%B0%B4%2F/./a..b?stcd=1+2&&x=%zz&x=[1]"
    for method in ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "REPORT"]:
        for body in [None, b"\0\xff\r\n", [b"in ", b"chunks"]]:
            seen = server.request(method, target, body).json
            sent = b"".join(body) if isinstance(body, list) else body or b""
            assert (seen["method"], seen["target"]) == (method, target)
            assert seen["digest"] == hashlib.sha256(sent).hexdigest()
            ports.add(seen["port"])
    assert len(ports) == 1


def test_headers_pass_through_but_for_those_of_the_connection(front):
    server = front()
    kept = {"Authorization": "Bearer theirs", "Origin": "http://app.example", "X-Empty": ""}
    hops = {"Connection": "X-Hop", "X-Hop": "1", "TE": "trailers", "Proxy-Authorization": "x"}
    answer = server.request(
        "POST",
        DATA,
        headers=kept | hops | {"X-Forwarded-For": "192.0.2.1"},
        header=["Set-Cookie: a=1", "Set-Cookie: b=2; Domain=127.0.0.1; Path=/", "Keep-Alive: 5"],
    )
    host = f"127.0.0.1:{server.port}"
    assert dict(answer.json["headers"]) == kept | {
        "Host": host,
        "Accept-Encoding": "identity",
        "Content-Length": "0",
        "X-Forwarded-For": "192.0.2.1, 127.0.0.1",
        "X-Forwarded-Host": host,
        "X-Forwarded-Proto": "http",
        "Forwarded": f'for=127.0.0.1;proto=http;host="{host}"',
    }
    assert answer.headers.get_all("Set-Cookie") == ["a=1", "b=2; Path=/"]
    names = ["Server", "Date", "Set-Cookie", "Set-Cookie", "Cache-Status", "Content-Length"]
    assert answer.headers.keys() == names


@pytest.mark.parametrize("max_age", ["0s", "5m"])
def test_statuses_and_bodiless_replies_leave_the_connection_usable(front, max_age):
    connection = front({"max_age": max_age}).connect()

    def ask(method, query):
        connection.request(method, f"{DATA}?{query}")
        response = connection.getresponse()
        assert not response.will_close
        return response.status, response.headers["Content-Length"], response.read()

    for _ in range(2):
        assert ask("GET", "status=204") == (204, None, b"")
        assert ask("DELETE", "status=204") == (204, None, b"")
        assert ask("GET", "status=304") == (304, None, b"")
        assert ask("HEAD", "do=megabytes&count=9") == (200, None, b"")
        assert ask("HEAD", "do=ranges") == (200, "10", b"")
        assert ask("GET", "do=ranges") == (200, "10", b"0123456789")
        for status in [201, 299, 418, 503]:
            assert ask("GET", f"do=ranges&status={status}") == (status, "10", b"0123456789")


def test_redirects_lead_where_the_client_can_follow(front, app):
    server = front()
    for given, wanted in [
        (f"http://{app.address}/daydb/b?x=1#y", "/daydb/b?x=1#y"),
        (f"//{app.address}/daydb/", "/daydb/"),
        (f"http://{app.address}/login", None),
        (f"http://{app.address}0/daydb/b", None),
        (f"b?next=http://{app.address}/daydb/", None),
    ]:
        answer = server.get(f"{DATA}?status=302&header=Location:+{escaped(given)}", status=302)
        assert answer.headers["Location"] == (wanted or given)
    url = f"{server.url}{DATA}?status=307&header=Location:+http://{app.address}/daydb/b"
    assert "X-Forwarded-For" in dict(json.loads(curl("--location", url))["headers"])


def test_ranges_and_compression_give_each_client_what_it_asked_for(front):
    server = front()
    for _ in range(2):
        assert curl("--range", "2-4", f"{server.url}{DATA}?do=ranges") == b"234"
        assert curl(f"{server.url}{DATA}?do=ranges") == b"0123456789"
        packed = server.get(DATA, do="compress", headers={"Accept-Encoding": "gzip"})
        assert gzip.decompress(packed.body) == server.get(DATA, do="compress").body == b"rain"
        assert curl("--compressed", f"{server.url}{DATA}?do=compress") == b"rain"
    assert is_hit(packed)


@pytest.mark.parametrize(
    ("max_age", "kind"),
    [("5m", "text/event-stream"), ("0s", "text/plain"), ("1s", "application/x-ndjson")],
)
def test_a_stream_arrives_as_it_is_written(front, app, max_age, kind):
    connection = front({"max_age": max_age}).connect()
    connection.request("GET", f"{DATA}?do=drip&header=Content-Type:+{kind}")
    response = connection.getresponse()
    assert response.readline() == b"data: 1\n"
    app.gate.set()
    assert response.read() == b"data: 2\n"
    assert "stored" not in response.headers["Cache-Status"]


def test_a_quiet_stream_is_closed_when_its_client_leaves(front, app):
    connection = front().connect()
    connection.request("GET", f"{DATA}?do=listen")
    connection.getresponse().close()
    connection.close()
    eventually(app.gate.is_set)


def test_large_bodies_pass_in_flat_memory(front):
    server = front({"methods": ["GET", "POST"]}, rest="[cache]\nentry_bytes = 4000000\n")

    def peak():
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) << 10

    server.get(DATA)
    before, count = peak(), 200
    digest = hashlib.sha256(MEGABYTE * count).hexdigest()
    assert server.request("POST", DATA, [MEGABYTE] * count).json["digest"] == digest
    assert hashlib.sha256(server.get(DATA, do="megabytes", count=count).body).hexdigest() == digest
    assert SANITIZED or peak() - before < 50 << 20


def test_a_reply_reaches_a_client_that_is_still_sending(front, hymet):
    upload = hymet.write("upload", MEGABYTE * 30)
    url = front().url + DATA
    assert curl("--upload-file", upload, f"{url}?do=echo") == MEGABYTE * 30
    url += "?do=refuse&status=413"
    assert curl("--upload-file", upload, "--write-out", " %{http_code}", url) == b"too much 413"


def test_a_silent_or_broken_upstream_is_named_and_nothing_is_kept(front, app):
    server = front(rest="[limits]\nidle_seconds = 1\n")
    assert f"{app.address} was silent" in server.get(DATA, do="wait", status=504).json["detail"]
    for _ in range(2):
        assert f"{app.address} cut" in server.get(DATA, do="cut", status=502).json["detail"]
    assert len(app.requests) == 3
    with pytest.raises(http.client.IncompleteRead):
        server.get(DATA, do="drip", header="Content-Type: text/event-stream")


def test_a_server_stops_while_it_waits_for_its_upstream(front, app):
    server = front()
    connections = [server.connect() for _ in range(2)]
    for connection in connections:
        connection.request("GET", f"{DATA}?do=wait")
    eventually(lambda: app.requests)
    assert server.stop() == 0


def test_an_upstream_with_a_name_is_asked_by_it(front, app):
    name = f"app.localhost:{app.server_port}"  # libcurl knows that this is loopback.
    server = front({"upstream": f"http://{name}/"})
    headers = dict(server.get(DATA).json["headers"])
    assert (headers["Host"], headers["X-Forwarded-Host"]) == (name, f"127.0.0.1:{server.port}")


def test_the_longest_path_wins_by_whole_segments(front):
    server = front({"path": "/daydb/live", "max_age": "0s"}, {}, {"path": "/水库"})
    for path, how in [
        ("/daydb", "miss; stored"),
        ("/daydb/lively", "miss; stored"),
        ("/daydb/live/now", "bypass"),
        ("/daydb/%6cive", "bypass"),
        ("/%E6%B0%B4%E5%BA%93/1", "miss; stored"),
    ]:
        assert server.get(path).headers["Cache-Status"] == f"hymet; fwd={how}"
    for path in ["/daydbx", "/daydb%2Fx", "//daydb/x"]:
        server.get(path, status=404)


def test_a_request_cannot_leave_its_path_or_name_a_foreign_host(front, app):
    server = front()
    for way in [
        "..",
        "%2e%2E",
        ".%2e",
        "%252e%252e",
        "..;a",
        "..%5c",
        "..\\",
        "a%2f..",
        "..#",
        "..%00",
    ]:
        server.get(f"/daydb/{way}/admin", status=400)
    server.get(DATA, headers={"Host": "elsewhere.example"}, status=403)
    assert not app.requests


def test_an_old_client_gets_a_reply_that_ends_by_closing(front):
    with socket.create_connection(("127.0.0.1", front({"max_age": "0s"}).port)) as client:
        client.sendall(f"GET {DATA}?do=megabytes&count=8 HTTP/1.0\r\n\r\n".encode())
        client.shutdown(socket.SHUT_WR)
        assert client.makefile("rb").read().partition(b"\r\n\r\n")[2] == MEGABYTE * 8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"max_age": None}, "needs max_age"),
        *(({"path": path}, "would shadow") for path in ["/v1", "/v1/x/", "/healthz"]),
        ({"path": "daydb"}, "start with a slash"),
        ({"path": "/daydb/*"}, "wildcard"),
        ({"path": "/a/../v1"}, "only dots"),
        ({"upstream": "127.0.0.1:8080"}, "http://"),
        ({"upstream": "http://ann:secret@127.0.0.1"}, "no user or password"),
        ({"upstream": "http://127.0.0.1/app"}, "takes no path"),
        ({"upstream": "http://127.0.0.1:99999"}, "port"),
        ({"upstream": "http://"}, "no valid host"),
        ({"methods": ["DELETE"]}, "can be cached"),
        ({"vary": ["X-A, X-B"]}, "names of headers"),
        ({"ignore_headers": ["cookie"]}, "would share"),
        ({"datasets": ["a/b"]}, "names of datasets"),
        ({"varies": []}, "Did you mean 'vary'"),
    ],
)
def test_a_mistake_in_the_configuration_is_named(hymet, change, message):
    usual = {"path": "/daydb/", "upstream": "http://127.0.0.1:8080", "max_age": "5m"}
    hymet.write("store/hymet.toml", table(usual | change))
    error = hymet.error("dataset", "ls")
    assert message in error
    assert "hymet.toml, line" in error
    assert "secret" not in error


def test_a_path_cannot_be_given_twice(hymet, app):
    usual = {"upstream": f"http://{app.address}", "max_age": "5m"}
    hymet.write("store/hymet.toml", table(usual | {"path": "/a"}) + table(usual | {"path": "/a/"}))
    assert "two [[proxy]]" in hymet.error("serve", "--listen", "127.0.0.1:0")
