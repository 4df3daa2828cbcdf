"""Too many clients, and clients that are slow, stall or vanish."""

import json
import resource
import select

import pytest
from waiting import eventually
from wire import SANITIZED, Wire, load_long_series, vitals

SMALL = "/v1/datasets/long/rows?station=S0001"


def stall(server, path):
    """A client that has a query's turn, and reads no further."""
    wire = Wire(server, narrow=True).ask(f"GET {path}")
    assert wire.head()[0] == 200
    return wire


def first_answered(wires):
    ready, _, _ = select.select([wire.socket for wire in wires], [], [], 120)
    return wires.pop([wire.socket for wire in wires].index(ready[0]))


def test_queries_queue_and_then_are_refused(hymet, limited):
    path = load_long_series(hymet)
    server = limited(running_queries=2, queued_queries=3, header_seconds=1000, idle_seconds=1000)
    running = [stall(server, path) for _ in range(2)]
    for leaves in True, False:
        waiting = [Wire(server).ask(f"GET {SMALL}") for _ in range(4)]
        refused = first_answered(waiting)
        status, headers = refused.head()
        assert (status, headers["Retry-After"]) == (429, "1")
        assert "queued_queries, which is 3" in json.loads(refused.input.readline())["detail"]
        if leaves:  # their places must be free for the second round
            threads = vitals(server)[1]
            for wire in waiting:
                wire.close()
            eventually(lambda most=threads - 3: vitals(server)[1] <= most)
    server.get("/healthz")
    server.write("PUT", "/v1/files/a", "writes go on", status=201)
    running[0].close(reset=True)
    assert [wire.answer()[0] for wire in waiting] == [200] * 3
    running[1].close()


@pytest.mark.parametrize("limit", ["header_seconds", "idle_seconds"])
def test_a_stalled_reader_loses_its_turn(hymet, limited, limit):
    path = load_long_series(hymet)
    server = limited(running_queries=1, **{"header_seconds": 999, "idle_seconds": 999, limit: 2})
    stalled = stall(server, path)
    assert Wire(server).ask(f"GET {SMALL}").answer()[0] == 200
    assert ("cut off a slow reader" in server.log) == (limit == "header_seconds")
    eventually(lambda: "hymet_http_cut_off_total 1" in server.get("/metrics").text)
    stalled.close()


def test_a_trickling_sender_keeps_its_place_only_while_it_is_not_needed(limited):
    def trickle(wire):
        return select.select([wire.send("x").socket], [], [], 0.1)[0]

    server = limited(queued_write_bytes=2000, idle_seconds=3)
    wires = [Wire(server).ask("PUT /v1/files/a", Content_Length=1500)]
    assert not any(trickle(wires[0]) for _ in range(40))
    wires.append(Wire(server).ask("PUT /v1/files/b", Content_Length=1500))
    eventually(lambda: trickle(wires[1]) or trickle(wires[0]))
    status, body = wires[0].answer()
    assert (status, b"trickled past the limit idle_seconds" in body) == (408, True)
    server.write("PUT", "/v1/files/a", "new", status=201)


def test_vanishing_clients_leave_nothing_behind(hymet, limited):
    path = load_long_series(hymet)
    server = limited(running_queries=1, queued_write_bytes=1, header_seconds=999, idle_seconds=999)
    stall(server, path).close()
    assert Wire(server).ask(f"GET {SMALL}", Connection="close").answer()[0] == 200
    _, threads, descriptors = vitals(server)
    for reset in [True, False] * 3:
        Wire(server).close(reset=reset)
        Wire(server).send("GET /heal").close(reset=reset)
        sender = Wire(server).ask("PUT /v1/files/a", Content_Length=3 << 20)
        sender.send("x" * (2 << 20)).close(reset=reset)
        stall(server, path).close(reset=reset)
    eventually(lambda: vitals(server)[1] <= threads and vitals(server)[2] <= descriptors)
    server.write("PUT", "/v1/files/a", "new", status=201)


def test_4096_connections_are_served_and_the_next_is_refused(server):
    usual = resource.getrlimit(resource.RLIMIT_NOFILE)
    if usual[1] < 4500:
        pytest.skip("a process may not have that many descriptors")
    resource.setrlimit(resource.RLIMIT_NOFILE, (usual[1], usual[1]))
    held = []
    try:
        for _ in range(4096):
            held.append(Wire(server).send("GET /healthz HTTP/1.1\r\n\r\n"))
            assert held[-1].answer()[0] == 200
        refusal = server.get("/healthz", status=503)
        assert "connections, which is 4096" in refusal.json["detail"]
        assert refusal.headers["Retry-After"] == "1"
        assert SANITIZED or vitals(server)[0] < 4096 * (128 << 10)
        assert held[0].ask("PUT /v1/files/a", Content_Length=1).send("a").answer()[0] == 201
    finally:
        for wire in held:
            wire.close()
        resource.setrlimit(resource.RLIMIT_NOFILE, usual)
    eventually(lambda: vitals(server)[1] < 100)
    server.get("/healthz")
