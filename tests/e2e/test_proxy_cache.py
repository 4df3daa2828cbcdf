"""What the proxy keeps, for whom, and for how long."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from proxied_app import DATA, MEGABYTE, app, curl, escaped, eventually, front, is_hit  # noqa: F401

# ruff: noqa: F811 (the fixtures are imported)


def test_a_reply_is_kept_revalidated_and_refreshed(front, app):
    server = front({"ignore": ["_"]})
    shape = ["Cache-Control: public, max-age=86400", "Expires: Thu, 01 Jan 2099 00:00:00 GMT"]

    def get(status=200, stamp=0, **headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return server.get(
            f"{DATA}?_={stamp}&a=1&header={escaped(shape[0])}&header={escaped(shape[1])}",
            headers=named,
            status=status,
        )

    first, second = get(), get(stamp=1, User_Agent="another")
    assert first.headers["Cache-Status"] == "hymet; fwd=miss; stored"
    assert is_hit(second)
    assert second.body == first.body
    assert 0 <= int(second.headers["Age"]) <= 300
    assert (second.headers["Cache-Control"], second.headers["Expires"]) == ("no-cache", None)
    assert get(304, If_None_Match=first.headers["ETag"]).body == b""
    assert len(app.requests) == 1
    for number, control in enumerate(["no-cache", "max-age=0"], 2):
        fresh = get(Cache_Control=control, If_None_Match=first.headers["ETag"])
        assert fresh.json["number"] == get().json["number"] == number
    for query in ["a=1", "a=2", "_=1;a=1", "_=1;a=2"]:
        assert not is_hit(server.get(f"{DATA}?{query}"))


def test_the_applications_own_validators_are_used(front):
    server, date = front(), "Wed, 01 May 2024 00:00:00 GMT"
    shape = ['ETag: W/"7"', f"Last-Modified: {date}"]
    server.get(DATA, header=shape, headers={"If-None-Match": '"6", W/"7"'}, status=304)
    server.get(DATA, header=shape, headers={"If-Modified-Since": date}, status=304)
    whole = server.get(DATA, header=shape, headers={"If-None-Match": '"77"'})
    assert (whole.json["number"], whole.headers.get_all("ETag")) == (1, ['W/"7"'])


@pytest.mark.parametrize("shape", [{"do": "until_closed"}, {"do": "megabytes", "count": 3}])
def test_a_reply_of_unknown_length_is_kept(front, shape):
    server = front()
    first, second = server.get(DATA, **shape), server.get(DATA, **shape)
    assert is_hit(second)
    assert first.body == second.body


def test_users_never_share_replies(front):
    server = front({"vary": ["User-Agent"], "ignore_headers": ["X-Nonce"]})
    server.get(DATA)
    names = ["Authorization", "Cookie", "Origin", "X-Api-Key", "token", "X-Real-IP", "Referer"]
    for name in [*names, "User-Agent", "Accept-Language", "X-Forwarded-For", "X-Forwarded-Host"]:
        for cached in [False, True]:
            for user in ["ann", "bo"]:
                answer = server.get(DATA, headers={name: user, "X-Nonce": str(cached)})
                assert is_hit(answer) == cached
                assert dict(answer.json["headers"])[name].startswith(user)
    both = [("-H", "Cookie: a=1", "-H", f"Cookie: user={user}") for user in "12"]
    assert curl(*both[0], server.url + DATA) != curl(*both[1], server.url + DATA)


@pytest.mark.parametrize(("ignored", "replies"), [([], 2), (["X-Forwarded-For"], 1)])
def test_machines_share_replies_only_if_that_is_asked_for(front, ignored, replies):
    url = front({"ignore_headers": ignored}).url + DATA
    assert len({curl("--interface", f"127.0.0.{n}", url) for n in (2, 3, 2)}) == replies


def test_a_whole_application_can_stand_behind_the_proxy(front):
    server = front({}, {"path": "/", "max_age": "0s"})
    server.get(DATA)
    for path in ("/", "/login", "/v1x"):
        assert "number" in server.get(path).json
    assert is_hit(server.get(DATA))
    server.request("POST", "/save")
    assert not is_hit(server.get(DATA))
    assert server.get("/v1/datasets").json["rows"] == []
    server.get("/v1/nothing", status=404)


def test_a_connection_that_was_signed_in_serves_nobody_else(front):
    server = front()
    signed_in = server.get(DATA, headers={"Authorization": "NTLM abc"})
    assert server.get(DATA).json["port"] != signed_in.json["port"]


def test_what_must_not_be_kept_is_not(front):
    server = front()
    for reason, shape in [
        *(("status", f"status={status}") for status in [206, 302, 401, 404, 500]),
        ("set-cookie", "header=set-cookie:+a=1"),
        *((word, f"header=Cache-Control:+{word}") for word in ["no-store", "private", "no-cache"]),
        ("no-store", "header=Cache-Control:+public&header=Cache-Control:+No-Store"),
        ("max-age", "header=Cache-Control:+max-age=0"),
        ("max-age", "header=Age:+300"),
        ("max-age", "header=Pragma:+no-cache"),
        ("max-age", "header=Expires:+0"),
        ("max-age", "header=Expires:+Thu,+01+Jan+1998+00:00:00+GMT"),
        *(("vary", f"header=Vary:+Accept,{name}") for name in ["*", "User-Agent"]),
    ]:
        first, second = (server.get(f"{DATA}?{shape}", status=None) for _ in range(2))
        assert first.json["number"] < second.json["number"], shape
        assert second.headers["Cache-Status"] == f"hymet; fwd=miss; detail={reason}"


@pytest.mark.parametrize(("shape", "replies"), [("Vary: Accept", 1), ("Set-Cookie: id=1", 8)])
def test_waiters_share_only_a_reply_that_is_kept(front, app, shape, replies):
    server = front()
    connections = [server.connect() for _ in range(8)]
    for connection in connections:
        connection.request("GET", f"{DATA}?do=wait&header={escaped(shape)}")
    server.get("/healthz")
    eventually(lambda: app.requests)
    app.gate.set()
    numbers = {json.load(connection.getresponse())["number"] for connection in connections}
    assert len(numbers) == len(app.requests) == replies


def test_a_cached_post_is_keyed_on_its_body_and_is_no_write(front):
    server = front({"methods": ["GET", "post"]})
    server.get(DATA)
    numbers = [server.request("POST", DATA, body).json["number"] for body in "abab"]
    assert numbers == [2, 3, 2, 3]
    assert is_hit(server.get(DATA))
    for query, body, rest in [
        ("", "a", {"headers": {"X-HTTP-Method-Override": "DELETE"}}),
        ("status=201", "a", {"status": 201}),
        ("header=Cache-Control:+no-store", "a", {}),
        ("", MEGABYTE * 2, {}),
    ]:
        server.request("POST", f"{DATA}?{query}", body, **rest)
        assert not is_hit(server.get(DATA))


def test_a_write_makes_the_next_read_fresh_on_every_node(front, app, start_server):
    one = front({}, {"path": "/admin", "max_age": "0s"})
    two = start_server()
    two.get(DATA)
    for method, path, status in [
        ("POST", DATA, 200),
        ("PUT", "/admin/x", 204),
        ("DELETE", DATA, 500),
    ]:
        app.level += 1
        assert is_hit(two.get(DATA))
        one.request(method, f"{path}?status={status}", status=status)
        assert two.get(DATA).json["level"] == app.level
    one.request("POST", f"{DATA}?status=401", status=401)
    one.request("OPTIONS", DATA)
    assert is_hit(two.get(DATA))


def test_a_write_that_goes_on_while_it_answers_is_seen_once_it_ends(front, app):
    server = front()
    connection = server.connect()
    connection.request("POST", f"{DATA}?do=drip")
    response = connection.getresponse()
    assert server.get(DATA).json["level"] == 0
    app.gate.set()
    response.read()
    assert server.get(DATA).json["level"] == 1


def test_a_read_that_overlaps_a_write_is_not_served_after_it(front, app):
    server = front()
    with ThreadPoolExecutor() as pool:
        early = pool.submit(server.get, DATA, do="wait")
        eventually(lambda: app.requests)
        app.level = 1
        server.request("PUT", DATA)
        app.gate.set()
        assert early.result().json["level"] == 0
    assert server.get(DATA, do="wait").json["level"] == 1


def test_a_write_whose_reply_is_lost_is_sent_once_and_still_counts(front, app):
    server = front()
    server.get(DATA)
    server.request("DELETE", f"{DATA}?do=hang_up", status=502)
    assert server.get(DATA).json["number"] == 3 == len(app.requests)


def test_tags_and_datasets_drop_entries_on_every_node(front, hymet, start_server):
    nodes = [front({"tags": ["reservoirs"], "datasets": ["inflow"]}), start_server()]
    rows = hymet.write("inflow.csv", "station,time,q\nA,2024-05-01,1\n")
    for node in nodes:
        node.get(DATA)
    for change in [
        lambda: nodes[0].write("POST", "/v1/invalidate", tag="reservoirs"),
        lambda: hymet("load", "inflow", rows),
    ]:
        change()
        assert [is_hit(node.get(DATA)) for node in nodes * 2] == [False, False, True, True]


@pytest.mark.parametrize(
    ("max_age", "shape"), [("1s", "A: b"), ("5m", "Cache-Control: max-age=1"), ("5m", "Age: 299")]
)
def test_nothing_older_than_max_age_is_served_when_the_upstream_is_down(front, app, max_age, shape):
    server = front({"max_age": max_age})
    question = {"header": [shape, "Connection: close"], "pwd": "secret"}
    server.get(DATA, **question)
    made_by = time.time()
    app.stop()
    eventually(lambda: time.time() > made_by + 1)
    problem = server.get(DATA, status=502, **question)
    assert f"{app.address} gave no reply: Connection refused" in problem.json["detail"]
    assert "secret" not in problem.text + server.log
