"""The wall clock is set back, between commands and under a running server."""

import signal
import time

import pytest
from clocks import adjustable
from proxied_app import DATA, app, front, is_hit  # noqa: F401
from tracing import Fault, Tracer
from waiting import eventually, running

# ruff: noqa: F811 (the fixtures are imported)

SETTINGS = ["+0", "-1h", "-10y", "+0"]


@pytest.fixture
def set_clock(hymet):
    return adjustable(hymet)


@pytest.mark.both_profiles
@pytest.mark.parametrize("way", ["command", "server"])
def test_writes_keep_their_order(hymet, set_clock, start_server, way):
    server = start_server() if way == "server" else None
    for number, setting in enumerate(SETTINGS):
        set_clock(setting)
        body = f"station,time,n\na,2000-01-01,{number}\n"
        if server:
            server.write("POST", "/v1/datasets/obs/rows", body)
            assert server.get("/v1/datasets/obs/rows", format="csv").text == body
        else:
            hymet("load", "obs", hymet.write(f"{number}.csv", body))
        for name in ["same", f"new{number}"]:
            if server:
                assert server.write("PUT", f"/v1/files/{name}", body, status=None).status < 300
            else:
                hymet("files", "add", hymet.write(name, body))
        assert hymet("query", "obs") == hymet("files", "get", "same") == body

    log = sorted(hymet.rows("dataset", "log", "obs"), key=lambda row: int(row["revision"]))
    files = hymet.rows("files", "ls", "--name", "new*")
    assert len(log) == len(files) == len(SETTINGS)
    for number, (commit, file) in enumerate(zip(log, files, strict=True)):
        assert hymet.rows("query", "obs", "--as-of", commit["written"])[0]["n"] == str(number)
        then = ("--as-of", file["received"])
        assert hymet("files", "get", "same", *then).endswith(f",{number}\n")
        assert hymet.rows("files", "ls", "--name", "new*", *then) == files[: number + 1]


@pytest.mark.parametrize("contents", ["ab", "ba"])
@pytest.mark.embedded
def test_a_repair_brings_back_no_crashed_version_over_a_later_one(hymet, set_clock, contents):
    hymet("files", "add", hymet.write("first", "first"))
    set_clock("-1h")
    words = ["files", "add", hymet.write("file", contents[0]), "--time", "2000-01-01"]
    assert Tracer(hymet, hymet.store).run(words, Fault("fsync", 2)).returncode == -signal.SIGKILL
    hymet.write("file", contents[1])
    hymet(*words)
    hymet("check", "--repair")
    assert len(hymet.rows("files", "ls", "--name", "file", "--versions")) == 2
    assert hymet("files", "get", "file") == contents[1]


def test_a_cached_reply_grows_no_younger(set_clock, front):
    server = front({"max_age": "2s"})
    first = server.get(DATA).json["number"]
    asked = time.monotonic()
    eventually(lambda: time.monotonic() > asked + 2)
    set_clock("-1.5")
    assert server.get(DATA).json["number"] > first


def test_caching_goes_on_and_nothing_old_comes_back(set_clock, front):
    server = front()
    first = server.get(DATA).json["number"]
    set_clock("-1h")
    assert server.get(DATA).json["number"] > first
    assert is_hit(server.get(DATA))
    set_clock("+0")
    assert server.get(DATA).json["number"] > first


def test_a_lease_lasts_no_longer_for_it(hymet, set_clock):
    """A paused holder looks like a dead one on another machine."""
    hymet.write("store/hymet.toml", '[watch]\nquiet = "0s"\nsettle = "0s"\n')
    hymet.write("in/first", "1")
    with running(hymet, "watch", "in") as holder:
        eventually(lambda: "1 file archived" in holder.log())
        holder.send_signal(signal.SIGSTOP)
        try:
            set_clock("-86400")
            assert "another process is watching" in hymet.error("watch", "in", "--once")
            set_clock("-86340")
            hymet("watch", "in", "--once")
        finally:
            holder.send_signal(signal.SIGCONT)
