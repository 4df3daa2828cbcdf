"""Cached reads of datasets are never stale, and stay cached while other days change."""

import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

ROWS = "/v1/datasets/obs/rows"
FRESH = {"Cache-Control": "no-cache"}
DAYS = {"from_": "2024-01-05", "to": "2024-01-07"}


def put(server, *rows, **options):
    body = "station,time,PRE_1h\n" + "".join(f"{row}\n" for row in rows)
    return server.write("POST", ROWS, body, **options).json


def is_hit(answer):
    return "; hit" in answer.headers["Cache-Status"]


def values(answer):
    return [row[2] for row in answer.json["rows"]]


def test_a_change_within_the_range_is_seen_at_once_on_every_server(hymet, start_server):
    one, other = start_server(), start_server()
    put(one, *(f"A,2024-01-0{day}T12:00Z,{day}" for day in range(1, 10)))
    for server in (one, other):
        assert server.get(ROWS, **DAYS).headers["Cache-Status"] == "hymet; fwd=miss; stored"
        assert is_hit(server.get(ROWS, **DAYS))
    put(one, "A,2024-01-06T12:00Z,60")
    assert values(other.get(ROWS, **DAYS)) == values(one.get(ROWS, **DAYS)) == [5, 60, 7]
    hymet("withdraw", "obs", "--at", "2024-01-07")
    assert values(one.get(ROWS, **DAYS)) == [5, 60]


def test_a_cached_empty_answer_ends_with_the_first_row(server):
    put(server, "A,2024-01-01T12:00Z,1", "A,2024-01-09T12:00Z,9")
    assert values(server.get(ROWS, **DAYS)) == []
    assert is_hit(server.get(ROWS, **DAYS))
    put(server, "A,2024-01-06T12:00Z,6")
    assert values(server.get(ROWS, **DAYS)) == [6]


def test_a_change_that_lands_during_a_slow_first_read_is_seen_by_the_next(server):
    start = datetime(2024, 1, 5, tzinfo=UTC)
    put(server, *(f"A,{start + timedelta(seconds=n):%FT%TZ},{n % 397}" for n in range(200_000)))
    with ThreadPoolExecutor() as pool:
        for value in range(1000, 1020):
            # Each turn's limit makes a new request, whose first read is a miss.
            options = {"order": "PRE_1h:desc", "limit": 100_000 + value, "format": "csv", **DAYS}
            slow = pool.submit(server.get, ROWS, **options)
            time.sleep(value % 10 / 500)
            put(server, f"A,2024-01-06T12:00Z,{value}")
            top = server.get(ROWS, **options).text.split("\n", 2)[1]
            assert top == f"A,2024-01-06T12:00:00Z,{value}"
            slow.result()


def test_a_late_value_changes_its_month_and_leaves_the_others_cached(server):
    put(server, "A,2024-04-10T06:00Z,40", "A,2024-05-10T06:00Z,100.0", "A,2024-06-10T06:00Z,60")
    total = {"agg": "sum(PRE_1h)", "every": "1mo"}
    months = [{"from_": f"2024-0{n}-01", "to": f"2024-0{n}-28", **total} for n in (4, 5, 6)]
    assert [values(server.get(ROWS, **month)) for month in months] == [[40], [100], [60]]
    put(server, "A,2024-05-03T06:00Z,7.5", "B,2024-07-15T06:00Z,1")
    answers = [server.get(ROWS, **month) for month in months]
    assert [values(answer) for answer in answers] == [[40], [107.5], [60]]
    assert [is_hit(answer) for answer in answers[:2]] == [True, False]
    assert answers[0].body == server.get(ROWS, headers=FRESH, **months[0]).body


@pytest.mark.parametrize("over_the_same_files", [False, True])
@pytest.mark.embedded
def test_nothing_cached_before_a_restore_is_served(hymet, start_server, over_the_same_files):
    def load(value):
        hymet("load", "obs", hymet.write("a.csv", f"station,time,x\nA,2024-01-06,{value}\n"))

    load(1)
    backup = shutil.copytree(hymet.store, hymet.folder / "backup")
    load(2)
    server = start_server()
    before = server.get(ROWS)
    server.stop()
    if not over_the_same_files:
        shutil.rmtree(hymet.store)
    shutil.copytree(backup, hymet.store, dirs_exist_ok=True)
    load(3)
    after = start_server().get(ROWS, headers={"If-None-Match": before.headers["ETag"]})
    assert (after.json["revision"], values(after)) == (before.json["revision"], [3])


@pytest.mark.embedded
def test_a_restore_over_the_same_files_changes_every_key(hymet, start_server):
    def tag():
        server = start_server()
        found = server.get("/v1/datasets/obs/rows").headers["ETag"]
        server.stop()
        return found

    hymet("load", "obs", hymet.write("a.csv", "station,time,x\nA,2024-01-06,1\n"))
    backup = shutil.copytree(hymet.store, hymet.folder / "backup")
    before = tag()
    assert tag() == before
    shutil.copytree(backup, hymet.store, dirs_exist_ok=True)
    assert tag() != before


def test_an_etag_holds_until_its_days_change(server):
    put(server, "A,2024-01-01T12:00Z,1", "A,2024-01-06T12:00Z,6", "A,2024-01-09T12:00Z,9")
    known = {"If-None-Match": server.get(ROWS, **DAYS).headers["ETag"]}
    put(server, "A,2024-02-01T12:00Z,1")
    assert server.get(ROWS, headers=known, status=304, **DAYS).body == b""
    server.get(ROWS, headers=known, format="csv", **DAYS)
    put(server, "A,2024-01-06T12:00Z,7")
    assert values(server.get(ROWS, headers=known, **DAYS)) == [7]
    assert server.get(ROWS, headers=FRESH, **DAYS).headers["Cache-Status"] == "hymet; fwd=request"


def test_relative_times_are_cached_until_a_row_enters_or_leaves(server):
    now = datetime.now(UTC).replace(microsecond=0)
    put(server, *(f"A,{now + timedelta(seconds=n):%FT%TZ},{n + 99}" for n in (-99, -57, 3)))
    requests = [{"last": "1min"}, {"latest": "true"}]
    assert [values(server.get(ROWS, **request)) for request in requests] == [[42], [42]]
    assert any(is_hit(server.get(ROWS, last="1min")) for _ in range(3))
    time.sleep(max(0, (now + timedelta(seconds=3.01) - datetime.now(UTC)).total_seconds()))
    assert [values(server.get(ROWS, **request)) for request in requests] == [[102], [102]]


@pytest.mark.parametrize(
    ("setting", "status"),
    [("datasets = false", "hymet; fwd=bypass"), ("entry_bytes = 50", "hymet; fwd=miss")],
)
def test_a_reply_that_is_not_cached_is_still_whole(hymet, start_server, setting, status):
    hymet.write("store/hymet.toml", f"[cache]\n{setting}\n")
    server = start_server()
    put(server, "A,2024-01-06T12:00Z,6")
    for _ in range(2):
        answer = server.get(ROWS)
        assert answer.headers["Cache-Status"] == status
        assert answer.text == hymet("query", "obs", "--format", "json")


def test_an_unknown_tag_is_refused(hymet, server):
    server.request("POST", "/v1/invalidate", tag="dams", status=401)
    server.write("POST", "/v1/invalidate", tag="dams", status=404)
    assert "nothing has the tag 'dams'" in hymet.error("invalidate", "dams")


@pytest.mark.parametrize("seed", range(2))
def test_cached_and_fresh_answers_agree_through_any_writes(hymet, server, seed):
    pick = random.Random(seed)
    start = datetime(1969, 12, 20, tzinfo=UTC)

    def moment():
        days = pick.choice([0, 250, 600]) + pick.randrange(20)
        return start + timedelta(days=days, hours=pick.choice([0, 1, 12, 16, 23]))

    def load():
        rows = {(pick.choice("AB"), moment()) for _ in range(pick.choice([1, 1, 3]))}
        amounts = ["1", "2", "3", "999990"] if pick.random() < 0.1 else ["1", "2", "3"]
        put(server, *(f"{name},{at:%FT%TZ},{pick.choice(amounts)}" for name, at in sorted(rows)))

    def request():
        first, last = sorted([moment(), moment()])
        times = pick.choice([{"from_": f"{first:%F}", "to": f"{last:%F}"}, {"at": f"{first:%F}"}])
        total = {"agg": "sum(PRE_1h)"}
        shapes = [{}, {"latest": "true"}, {"elements": "PRE_1h,name"}, total, {"as_of": 1}]
        shapes += [total | {"every": every} for every in ("6h", "1d", "dekad", "1mo", "1y")]
        shapes += [total | {"rolling": "5d"}, total | {"every": "1d", "day_ends": "08:00"}]
        shapes += [total | {"by": "all", "every": "1d", "min_coverage": 0.02}]
        zone = pick.choice([{}, {"tz": "-11:00"}])
        return pick.choice([(ROWS, times | pick.choice(shapes) | zone)] * 9 + [(history, times)])

    history = "/v1/datasets/obs/history"
    put(server, f"A,{start:%FT%TZ},0", f"B,{start:%FT%TZ},0", step="1h")
    requests = [request() for _ in range(40)]
    writes = {
        load: 30,
        lambda: put(server, f"S{pick.randrange(99)},{moment():%FT%TZ},1"): 2,
        lambda: hymet("withdraw", "obs", "--at", f"{moment():%F}"): 3,
        lambda: hymet("dataset", "set", "obs", "--tz", pick.choice(["UTC", "+08:00"])): 1,
        lambda: server.write("POST", "/v1/stations", f"station,name\nA,n{pick.random()}\n"): 1,
    }
    hits = 0
    for write in pick.choices(list(writes), list(writes.values()), k=60):
        write()
        for path, options in requests:
            answer = server.get(path, **options)
            assert answer.body == server.get(path, headers=FRESH, **options).body, options
            hits += is_hit(answer)
    assert 500 < hits < 2200
