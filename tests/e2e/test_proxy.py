"""`[[proxy]]` in front of a real application: what passes through, what is kept, and for whom."""

import gzip
import hashlib
import http.client
import json
import re
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

DATA = "/daydb/getBetweenData"
MEGABYTE = bytes(range(256)) * 4096


class Handler(BaseHTTPRequestHandler):
    """Describes each request. The parameters `status`, `header` and `do` shape the reply."""

    protocol_version = "HTTP/1.1"

    def __getattr__(self, name):
        if name.startswith("do_"):
            return self.answer
        raise AttributeError(name)

    def log_message(self, *_):
        pass

    def pieces(self):
        if self.headers["Transfer-Encoding"]:
            while size := int(self.rfile.readline(), 16):
                yield self.rfile.read(size)
                self.rfile.readline()
            self.rfile.readline()
        left = int(self.headers["Content-Length"] or 0)
        while left and (piece := self.rfile.read(min(left, 1 << 20))):
            left -= len(piece)
            yield piece

    def answer(self):
        app = self.server
        self.asked = parse_qs(urlsplit(self.path).query)
        action = self.asked.get("do", ["describe"])[0]
        digest = hashlib.sha256()
        for piece in self.pieces() if action not in ("refuse", "echo") else []:
            digest.update(piece)
        with app.lock:
            app.requests.append(self.path)
            self.description = {
                "number": len(app.requests),
                "method": self.command,
                "target": self.path,
                "headers": self.headers.items(),
                "digest": digest.hexdigest(),
                "port": self.client_address[1],
                "level": app.level,
            }
        try:
            getattr(self, action)()
        except OSError:
            self.close_connection = True

    def begin(self, *headers):
        self.send_response(int(self.asked.get("status", [200])[0]))
        for header in [*self.asked.get("header", []), *headers]:
            self.send_header(*header.split(": ", 1))
        self.end_headers()

    def whole(self, body, *headers):
        self.begin(f"Content-Length: {len(body)}", *headers)
        if self.command != "HEAD":
            self.wfile.write(body)

    def chunk(self, piece):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    def describe(self):
        if self.asked.get("status") in (["204"], ["304"]):
            return self.begin()
        return self.whole(json.dumps(self.description).encode())

    def wait(self):
        self.server.gate.wait()
        self.describe()

    def refuse(self):
        self.whole(b"too much", "Connection: close")
        for _ in self.pieces():
            pass

    def echo(self):
        self.begin("Transfer-Encoding: chunked")
        for piece in self.pieces():
            self.chunk(piece)
        self.chunk(b"")

    def hang_up(self):
        self.close_connection = True

    def cut(self):
        self.begin("Content-Length: 100")
        self.wfile.write(b"a start")
        self.hang_up()

    def compress(self):
        if "gzip" in self.headers.get("Accept-Encoding", ""):
            return self.whole(gzip.compress(b"rain"), "Content-Encoding: gzip")
        return self.whole(b"rain")

    def ranges(self):
        if self.headers["Range"] != "bytes=2-4":
            return self.whole(b"0123456789")
        self.asked["status"] = [206]
        return self.whole(b"234", "Content-Range: bytes 2-4/10")

    def megabytes(self):
        self.begin("Transfer-Encoding: chunked")
        if self.command != "HEAD":
            for _ in range(int(self.asked["count"][0])):
                self.chunk(MEGABYTE)
            self.chunk(b"")

    def until_closed(self):
        self.begin("Connection: close")
        self.wfile.write(json.dumps(self.description).encode())

    def drip(self):
        """Sends a line, and at the gate changes the level and ends."""
        self.begin("Transfer-Encoding: chunked")
        self.chunk(b"data: 1\n")
        self.server.gate.wait()
        self.server.level += 1
        self.chunk(b"data: 2\n")
        self.chunk(b"")

    def listen(self):
        self.begin("Content-Type: text/event-stream", "Connection: close")
        self.rfile.read(1)
        self.server.gate.set()


class Application(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.lock = threading.Lock()
        self.gate = threading.Event()
        self.requests = []
        self.level = 0
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.gate.set()
        self.shutdown()
        self.server_close()


@pytest.fixture
def app():
    application = Application()
    yield application
    application.stop()


@pytest.fixture
def front(hymet, app, start_server):
    """Starts a server with a [[proxy]] for each dictionary of changes to the usual one."""

    def start(*proxies, rest=""):
        usual = {"path": "/daydb/", "upstream": f"http://{app.address}", "max_age": "5m"}
        hymet.write("store/hymet.toml", "".join(table(usual | p) for p in proxies or [{}]) + rest)
        return start_server()

    return start


def table(keys):
    lines = [f"{key} = {json.dumps(value)}\n" for key, value in keys.items() if value is not None]
    return "[[proxy]]\n" + "".join(lines)


def is_hit(answer):
    return "; hit" in answer.headers["Cache-Status"]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def curl(*words):
    command = ["curl", "--silent", "--show-error", "--noproxy", "*", *words]
    return subprocess.run(command, capture_output=True, check=True, timeout=120).stdout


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


def escaped(text):
    return "".join(f"%{byte:02x}" for byte in text.encode())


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
    if "asan" not in Path(f"/proc/{server.process.pid}/maps").read_text():
        assert peak() - before < 50 << 20


def test_a_reply_reaches_a_client_that_is_still_sending(front, hymet):
    upload = hymet.write("upload", MEGABYTE * 30)
    url = front().url + DATA
    assert curl("--upload-file", upload, f"{url}?do=echo") == MEGABYTE * 30
    url += "?do=refuse&status=413"
    assert curl("--upload-file", upload, "--write-out", " %{http_code}", url) == b"too much 413"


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

    first, second = get(), get(stamp=1, User_Agent="another", Referer="http://app.example/")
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
    server = front({"vary": ["Referer"], "ignore_headers": ["X-Nonce"]})
    server.get(DATA)
    names = ["Authorization", "Cookie", "Origin", "X-Api-Key", "token", "X-Real-IP", "Referer"]
    for name in [*names, "Accept-Language", "X-Forwarded-For", "X-Forwarded-Host"]:
        for cached in [False, True]:
            for user in ["ann", "bo"]:
                answer = server.get(DATA, headers={name: user, "X-Nonce": str(cached)})
                assert is_hit(answer) == cached
                assert dict(answer.json["headers"])[name].startswith(user)
    both = [("-H", "Cookie: a=1", "-H", f"Cookie: user={user}") for user in "12"]
    assert curl(*both[0], server.url + DATA) != curl(*both[1], server.url + DATA)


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
        *(("vary", f"header=Vary:+Accept,{name}") for name in ["*", "User-Agent", "Forwarded"]),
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
        *(({"path": path}, "would shadow") for path in ["/", "/v1", "/v1/x/", "/healthz"]),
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
