"""HTTP itself: framing, errors, limits and stopping."""

import http.client
import json
import random
import signal
import socket
import subprocess

import pytest
from wire import Wire

LARGE = random.Random(1).randbytes(24 << 20)


def test_errors_are_problems_that_suggest_the_nearest(server):
    answer = server.get("/v1/flies", status=404)
    assert answer.headers["Content-Type"] == "application/problem+json"
    assert answer.json == {
        "type": "about:blank",
        "title": "Not Found",
        "status": 404,
        "detail": "there is no route '/v1/flies'",
        "remedy": "Did you mean '/v1/files'? GET / lists the routes.",
    }
    assert "'/v1/files'" in server.get("/v1/files/", status=404).json["remedy"]
    assert "'/v1/files/a.txt'" in server.get("/v1/file/a.txt", status=404).json["remedy"]
    assert "'as_of'" in server.get("/v1/files", asof=1, status=400).json["remedy"]
    assert server.request("POST", "/v1/files/a", status=405).headers["Allow"] == "GET, HEAD, PUT"
    for odd in "/v1/files/%ff%00%22", "/v1/files?%ff=1", "/v1/files?from=%ff%0a":
        assert server.get(odd, status=None).json["status"] in (400, 404)


def test_a_connection_is_kept_through_errors_head_and_pipelining(server):
    wire = Wire(server).ask("GET /nothing").ask("HEAD /healthz").ask("HEAD /nothing")
    wire.ask("PUT /v1/files/a", Content_Length=2).send("hi\r\n").ask("GET /v1/files/a")
    assert wire.answer()[0] == 404
    status, headers = wire.head()
    assert (status, int(headers["Content-Length"])) == (200, len(server.get("/healthz").body))
    assert wire.head()[0] == 404
    assert wire.answer()[0] == 201
    assert wire.answer() == (200, b"hi")
    assert wire.ask("GET /healthz", Connection="close").answer()[0] == 200
    assert wire.is_closed()


def test_http_1_0_closes_unless_asked_not_to(server):
    wire = Wire(server).send("GET /healthz HTTP/1.0\r\nConnection: keep-alive\r\n\r\n")
    assert wire.answer()[0] == 200
    assert wire.send("GET /healthz HTTP/1.0\r\n\r\n").answer()[0] == 200
    assert wire.is_closed()


def test_a_chunked_request_may_arrive_a_byte_at_a_time(server):
    wire = Wire(server)
    wire.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    head = f"PUT /v1/files/a HTTP/1.1\r\nAuthorization: {server.writer['Authorization']}\r\n"
    for (
        byte
    ) in f"{head}Transfer-Encoding: chunked\r\n\r\n3;x=1\r\nabc\r\n1\r\nd\r\n0\r\nA: b\r\n\r\n":
        wire.send(byte)
    assert wire.answer()[0] == 201
    assert wire.ask("GET /v1/files/a").answer() == (200, b"abcd")


@pytest.mark.parametrize(
    "request_text",
    [
        "\x16\x03\x01\x02\x00",
        "GET /a b HTTP/1.1\r\n\r\n",
        "GET / HTTP/1.1\r\nHost: localhost\r\nHost: example.org\r\n\r\n",
        "GET / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
        "GET / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n",
        "GET / HTTP/1.1\r\nContent-Length: -1\r\n\r\n",
    ],
)
def test_a_malformed_request_is_refused_and_ends_its_connection(server, request_text):
    wire = Wire(server).send(request_text)
    assert wire.answer()[0] == 400
    assert wire.is_closed()


def test_a_body_is_asked_for_only_once_it_is_allowed(server):
    expect = {"Expect": "100-continue", "Content_Length": 2}
    refused = Wire(server).ask("PUT /v1/files/a", Authorization="Bearer wrong", **expect)
    assert refused.answer()[0] == 401
    allowed = Wire(server).ask("PUT /v1/files/a", **expect)
    assert allowed.head()[0] == 100
    assert allowed.send("hi").answer()[0] == 201


def test_a_client_that_sends_a_large_body_regardless_still_hears_why_not(server):
    assert "token" in server.request("PUT", "/v1/files/a", LARGE, status=401).json["detail"]


@pytest.mark.parametrize("framing", [{"Content_Length": 9}, {"Transfer_Encoding": "chunked"}])
def test_an_upload_that_is_cut_off_stores_nothing(server, framing):
    wire = Wire(server).ask("PUT /v1/files/a", **framing).send("2\r\nhi\r\n")
    wire.socket.shutdown(socket.SHUT_WR)
    assert wire.is_closed()
    server.get("/v1/files/a", status=404)


def test_curl_sends_and_fetches_a_large_file(hymet, server):
    def curl(*words, **rest):
        header = f"Authorization: {server.writer['Authorization']}"
        command = ["curl", "-sS", "--noproxy", "*", "-H", header, *words]
        return subprocess.run(command, check=True, capture_output=True, **rest).stdout

    path = hymet.write("radar.bin", LARGE)
    assert json.loads(curl("-T", path, f"{server.url}/v1/files/"))["outcome"] == "new"
    curl("-T", "-", f"{server.url}/v1/files/piped.bin", input=LARGE)
    assert curl(f"{server.url}/v1/files/radar.bin", f"{server.url}/v1/files/piped.bin") == LARGE * 2
    form = json.loads(curl("-X", "PUT", "-F", f"file=@{path}", f"{server.url}/v1/files/form"))
    assert form["status"] == 415
    assert list((hymet.store / "scratch").iterdir()) == []


def test_a_stalled_reader_or_sender_holds_up_nobody(server):
    server.write("PUT", "/v1/files/large", LARGE, status=201)
    readers = [Wire(server).ask("GET /v1/files/large") for _ in range(10)]
    senders = [Wire(server).ask("PUT /v1/files/b", Content_Length=2).send("h") for _ in range(100)]
    assert [wire.head()[0] for wire in readers] == [200] * 10
    server.write("PUT", "/v1/files/large", "newer", status=200)
    assert server.get("/v1/files/large").text == "newer"
    assert senders[-1].send("i").answer()[0] == 201
    assert readers[0].input.read(len(LARGE)) == LARGE


@pytest.mark.embedded
def test_damage_met_part_way_cuts_the_reply_short(hymet, server):
    server.write("PUT", "/v1/files/large.bin", LARGE, status=201)
    (pack,) = hymet.store.rglob("*.avro")
    with pack.open("r+b") as file:
        file.seek(len(LARGE) // 2)
        file.write(bytes(64))
    with pytest.raises(http.client.IncompleteRead) as cut:
        server.get("/v1/files/large.bin")
    assert LARGE.startswith(cut.value.partial)
    assert "damaged" in server.log
    middle = {"Range": f"bytes={len(cut.value.partial)}-"}
    assert "damaged" in server.get("/v1/files/large.bin", headers=middle, status=500).json["detail"]


def test_the_limit_on_headers(server):
    server.get("/healthz", headers={"Padding": "x" * (1023 << 10)})
    server.get("/v1/files", name="x" * (100 << 10))
    for large in {"name": "x" * (1 << 20)}, {"headers": {f"A{n}": "x" * 99 for n in range(11000)}}:
        assert "header_bytes" in server.get("/v1/files", status=431, **large).json["detail"]


def test_the_limit_on_a_body(limited):
    server = limited(file_bytes=1000)
    server.write("PUT", "/v1/files/a", bytes(1000), status=201)
    status, body = Wire(server).ask("PUT /v1/files/b", Content_Length=1001).answer()
    assert (status, b"file_bytes" in body) == (413, True)
    server.write("PUT", "/v1/files/b", iter([bytes(600)] * 2), status=413)
    server.get("/v1/files/b", status=404)


def test_the_limit_on_connections(limited):
    server = limited(connections=3)
    held = [Wire(server) for _ in range(3)]
    assert "connections" in server.get("/healthz", status=503).json["detail"]
    assert [wire.ask("GET /healthz").answer()[0] for wire in held] == [200] * 3
    held[0].socket.shutdown(socket.SHUT_WR)
    assert held[0].is_closed()
    server.get("/healthz")


def test_the_limit_on_queued_writes(limited):
    server = limited(queued_write_bytes=10)
    first = Wire(server).ask("PUT /v1/files/a", Content_Length=10, Expect="100-continue")
    assert first.head()[0] == 100
    refusal = server.write("PUT", "/v1/files/b", "b", status=429)
    assert "queued_write_bytes" in refusal.json["detail"]
    assert refusal.headers["Retry-After"] == "1"
    assert first.send("0123456789").answer()[0] == 201
    server.write("PUT", "/v1/files/b", "larger than the limit, but alone", status=201)


def test_the_limits_on_time(limited):
    server = limited(header_seconds=1, idle_seconds=1)
    silent = Wire(server)
    in_header = Wire(server).send("GET /healthz HT")
    in_body = Wire(server).ask("PUT /v1/files/a", Content_Length=2).send("h")
    idle = Wire(server).ask("GET /healthz")
    for wire, limit in (in_header, b"header_seconds"), (in_body, b"idle_seconds"):
        status, body = wire.answer()
        assert (status, limit in body) == (408, True)
    assert idle.answer()[0] == 200
    assert all(wire.is_closed() for wire in (silent, in_header, in_body, idle))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_finishes_replies_and_closes_idle_connections(server, stop):
    server.write("PUT", "/v1/files/large", LARGE, status=201)
    idle = Wire(server).ask("GET /healthz")
    reading = Wire(server).ask("GET /v1/files/large")
    assert idle.answer()[0] == reading.head()[0] == 200
    server.process.send_signal(stop)
    assert idle.is_closed()
    assert reading.input.read() == LARGE
    assert server.process.wait() == 0


def test_an_address_that_cannot_be_used_says_why(hymet, server):
    assert "in use" in hymet.error("serve", "--listen", f"127.0.0.1:{server.port}")
    for wrong in "8470", "127.0.0.1", "127.0.0.1:70000", ":8470":
        assert "127.0.0.1:8470" in hymet.error("serve", "--listen", wrong, status=2)
