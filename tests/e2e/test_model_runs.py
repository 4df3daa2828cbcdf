"""Runs over HTTP: sharing, following and ending them, for programs and for URLs."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

RUNS = "/v1/models/slow/runs"
ASYNC = {"Prefer": "respond-async"}

# It waits for the file `go`, beside one child in its group and one that has left it.
SLOW = """import os, subprocess, sys, time
children = [subprocess.Popen(["sleep", "600"], start_new_session=own) for own in (False, True)]
print(os.getpid(), *(child.pid for child in children), file=open("runs", "a"), flush=True)
print("step 1 --of 2", file=sys.stderr)
while not os.path.exists("go"):
    time.sleep(0.01)
print(sys.stdin.read())
"""


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def configure(hymet, lines=""):
    hymet.write("store/slow.py", SLOW)
    command = json.dumps([sys.executable, "slow.py"])
    hymet.write("store/hymet.toml", f"[model.slow]\ncommand = {command}\n{lines}\n")


def runs(hymet):
    """The process ids of each run so far."""
    path = hymet.store / "runs"
    return [line.split() for line in path.read_text().splitlines()] if path.exists() else []


def all_ended(hymet):
    return not any(Path("/proc", pid).exists() for run in runs(hymet) for pid in run)


def begin(server, body="{}"):
    return server.request("POST", RUNS, body, headers=ASYNC, status=202).headers["Location"]


def test_a_run_is_followed_and_its_result_reused_everywhere(hymet, start_server):
    configure(hymet)
    server, other = start_server(), start_server()
    assert server.get("/v1/models").json["rows"][0][:2] == ["slow", "command"]
    place = server.request("POST", RUNS, '{"q": 0.10}', wait=1, status=202).headers["Location"]
    assert until(lambda: server.get(place).json["log"]) == ["step 1 --of 2"]
    assert server.get(place).json["state"] == "running"
    other.get(place, status=404)
    hymet.write("store/go", "")
    ended = server.get(place, wait=60).json
    assert (ended["state"], ended["result"]) == ("done", {"q": 0.1})
    assert server.request("DELETE", place).json == ended
    assert all_ended(hymet)

    hit = other.request("POST", RUNS, '{"q":0.1}', wait=60)
    assert (hit.text, "hit" in hit.headers["Cache-Status"]) == ('{"q":0.1}\n', True)
    server.request(
        "POST", RUNS, hit.body, headers={"If-None-Match": hit.headers["ETag"]}, status=304
    )
    assert server.get(begin(server, hit.body)).json["result"] == hit.json
    assert hymet("model", "run", "slow", hymet.write("q.json", hit.body)) == hit.text
    assert len(runs(hymet)) == 1
    again = server.request("POST", RUNS, hit.body, headers={"Cache-Control": "no-cache"})
    assert (again.headers["Cache-Status"], len(runs(hymet))) == ("hymet; fwd=request; stored", 2)


def test_callers_share_one_run_and_cancel_only_their_own(hymet, start_server):
    configure(hymet)
    server = start_server()
    with ThreadPoolExecutor(16) as pool:
        first = begin(server)
        places = list(pool.map(lambda _: begin(server), range(8)))
        waiting = [pool.submit(server.request, "POST", RUNS, "{}") for _ in range(8)]
        assert server.request("DELETE", first).json["state"] == "cancelled"
        hymet.write("store/go", "")
        assert [answer.result().json for answer in waiting] == [{}] * 8
    for place in places:
        answer = server.get(place, wait=60)
        assert (answer.json["result"], "collapsed" in answer.headers["Cache-Status"]) == ({}, True)
    assert server.get(first).json["state"] == "cancelled"
    assert (len(set(places)), len(runs(hymet))) == (8, 1)


def test_runs_queue_within_bounds_and_a_cancelled_one_makes_room(hymet, start_server):
    configure(hymet, "runs_at_once = 1\nqueued_runs = 1")
    server = start_server()
    first, second = begin(server, "1"), begin(server, "2")
    until(lambda: runs(hymet))
    assert server.get(second).json["state"] == "queued"
    assert "queued_runs" in server.request("POST", RUNS, "3", status=429).json["detail"]
    for place in (second, first):
        server.request("DELETE", place)
    again = begin(server, "1")
    until(lambda: len(runs(hymet)) == 2)
    assert not any(Path("/proc", pid).exists() for pid in runs(hymet)[0])
    hymet.write("store/go", "")
    assert server.get(again, wait=60).json["result"] == 1


def test_only_the_newest_ended_runs_are_kept(hymet, start_server):
    hymet.write("store/hymet.toml", '[model.slow]\ncommand = ["cat"]')
    server = start_server()
    large = json.dumps(list(range(400_000)))
    assert server.request("POST", RUNS, large).json == json.loads(large)
    server.request("POST", RUNS, "{}")
    places = [begin(server) for _ in range(1001)]
    server.get(places[0], status=404)
    assert server.get(places[1]).json["state"] == "done"


@pytest.mark.parametrize("lines", ['timeout = "2s"', "[limits]\nmodel_seconds = 2"])
def test_a_time_out_ends_every_process(hymet, start_server, lines):
    configure(hymet, lines)
    server = start_server()
    place = begin(server)
    error = server.request("POST", RUNS, "{}", status=504).json
    assert error["detail"].endswith("out of time after 2s. Its last words:\n  step 1 --of 2")
    assert server.get(place).json["error"] == error
    assert all_ended(hymet)


def test_a_stopping_server_ends_its_runs(hymet, start_server):
    configure(hymet)
    server = start_server()
    begin(server, "1")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(server.request, "POST", RUNS, "2", status=503)
        until(lambda: len(runs(hymet)) == 2)
        assert server.stop() == 0
        assert "stopping" in waiting.result().json["detail"]
    assert all_ended(hymet)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_the_command(hymet, number):
    configure(hymet)
    # A test run in the background inherits an ignored SIGINT.
    words = ["env", "--default-signal", hymet.program, "model", "run", "slow"]
    words.append(hymet.write("q.json", "{}"))
    with subprocess.Popen(words, env=hymet.env, start_new_session=True) as command:
        until(lambda: runs(hymet))
        os.killpg(command.pid, number)
    assert command.returncode == -number
    until(lambda: all_ended(hymet))


@pytest.mark.parametrize(
    ("path", "body", "headers", "status"),
    [
        ("/v1/models/slwo/runs", "{}", {}, 404),
        (RUNS, "{", {}, 422),
        (RUNS + "?wait=soon", "{}", {}, 400),
        (RUNS, "[" + "0," * 50 + "0]", {}, 413),
        (RUNS, [b"[" + b"0," * 50, b"0]"], {}, 413),
        (RUNS, "{}", {"X-Forwarded-For": "127.0.0.1"}, 401),
    ],
)
def test_refused_requests(hymet, start_server, path, body, headers, status):
    configure(hymet, "[limits]\nmodel_request_bytes = 100")
    start_server().request("POST", path, body, headers=headers, status=status)
    assert not runs(hymet)


@pytest.fixture
def remote(hymet):
    """A model behind a URL. It answers as its request says, or never."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            model.keys.append(self.headers["X-Key"])
            if not request:
                self.rfile.read()
                model.abandoned += 1
                return
            self.send_response(request["status"])
            self.end_headers()
            self.wfile.write(request["body"].encode())

        def log_message(self, *_):
            pass

    def configure_url(lines):
        url = f"http://127.0.0.1:{model.server_port}/run?key=${{KEY}}"
        text = f'[model.slow]\nurl = "{url}"\nheaders = ["X-Key: ${{KEY}}"]\n{lines}'
        hymet.write("store/hymet.toml", text)

    hymet.env["KEY"] = "hunter22"
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as model:
        model.keys, model.abandoned, model.configure = [], 0, configure_url
        threading.Thread(target=model.serve_forever, args=[0.01]).start()
        yield model
        model.shutdown()


def test_a_url_is_reused_until_its_age_or_its_tag_says_otherwise(hymet, start_server, remote):
    request = json.dumps({"status": 200, "body": "[0.10]"})
    remote.configure('max_age = "1h"\ntags = ["curves"]')
    server = start_server()
    assert {server.request("POST", RUNS, request).text for _ in range(3)} == {"[0.10]\n"}
    assert remote.keys == ["hunter22"]
    hymet("invalidate", "curves")
    server.request("POST", RUNS, request)
    assert len(remote.keys) == 2

    remote.configure('max_age = "1s"\ntags = ["curves"]')
    server = start_server()
    while len(remote.keys) < 4:
        headers = server.request("POST", RUNS, request).headers
        assert "hit" not in headers["Cache-Status"] or int(headers["Age"]) <= 1
        time.sleep(0.05)


def test_a_url_that_fails(start_server, remote):
    remote.configure('max_age = "1h"\ntimeout = "2s"')
    server = start_server()
    for status, message in [(500, "status 500. Its last words:\n  bad ***"), (200, "not JSON")] * 2:
        request = json.dumps({"status": status, "body": "bad hunter22"})
        answer = server.request("POST", RUNS, request, status=502)
        assert message in answer.json["detail"]
        assert "hunter22" not in answer.text
    assert len(remote.keys) == 4

    place = begin(server)
    until(lambda: len(remote.keys) == 5)
    server.request("DELETE", place)
    server.request("POST", RUNS, "{}", status=504)
    until(lambda: remote.abandoned == 2)

    remote.shutdown()
    remote.server_close()
    detail = server.request("POST", RUNS, "{}", status=502).json["detail"]
    assert f"127.0.0.1:{remote.server_port}" in detail
