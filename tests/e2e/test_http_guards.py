"""Tokens, and who may ask a server what."""

import os
import subprocess
import sys
import time
from itertools import product

import pytest
from redis_servers import ROWS, await_hit, configure, single_redis
from wire import Wire, load_long_series


def bearer(secret):
    return {"Authorization": f"Bearer {secret.strip()}"}


def test_tokens_are_created_listed_and_revoked(hymet):
    secret = hymet("token", "create", "logger", "--scope", "write")
    other = hymet("token", "create", "预报员")
    assert len(secret.split()) == 1
    assert secret != other
    listed = hymet.rows("token", "ls")
    assert [(row["name"], row["scope"]) for row in listed] == [
        ("logger", "write"),
        ("预报员", "read"),
    ]
    assert "already" in hymet.error("token", "create", "logger")
    assert "'write'" in hymet.error("token", "create", "x", "--scope", "wrote", status=2)
    assert "cannot name" in hymet.error("token", "create", "a\nb", status=2)
    assert "Did you mean 'logger'?" in hymet.error("token", "revoke", "loger")
    assert secret.strip() not in hymet.error("token", "revoke", secret.strip(), status=2)
    assert hymet.report("token", "revoke", "logger") == {"revoked": "logger"}
    assert [row["name"] for row in hymet.rows("token", "ls")] == ["预报员"]


def test_a_secret_is_not_stored_logged_or_echoed(hymet, server):
    secret = server.writer["Authorization"].split()[1]
    answers = [
        server.write("PUT", "/v1/files/a.txt", "a", status=201),
        server.get("/v1/files", headers=bearer(secret + "0"), status=401),
        server.get("/v1/files", pwd=secret, status=400),
        server.get("/v1/nothing", sign=secret, status=404),
    ]
    digits = secret.removeprefix("hymet_")
    seen = [answer.body for answer in answers] + [server.log.encode()]
    seen += [path.read_bytes() for path in hymet.store.rglob("*") if path.is_file()]
    assert not any(digits.encode() in text or bytes.fromhex(digits) in text for text in seen)


def test_every_write_needs_a_write_token(hymet, server):
    reader = bearer(hymet("token", "create", "reader", "--scope", "read"))
    writes = [(method, path) for method, path, _ in server.get("/").json["rows"] if method != "GET"]
    assert ("PUT", "/v1/files/{name...}") in writes
    writes.remove(("POST", "/v1/models/{name}/runs"))  # running a model is a read
    writes.remove(("DELETE", "/v1/runs/{id}"))
    for method, pattern in writes:
        path = pattern.replace("{name...}", "a").replace("{name}", "a")
        refusal = server.request(method, path, "x", status=401)
        assert refusal.headers["WWW-Authenticate"].startswith("Bearer")
        assert "hymet token create" in refusal.json["remedy"]
        server.request(method, path, "x", headers=bearer("hymet_wrong"), status=401)
        server.request(method, path, "x", headers=reader, status=403)
    assert hymet.rows("files", "ls") == []


def test_running_servers_see_a_revocation_at_once(hymet, start_server):
    servers = [start_server(), start_server()]
    token = bearer(hymet("token", "create", "logger", "--scope", "write"))
    connections = [server.connect() for server in servers]

    def statuses(method):
        for connection in connections:
            connection.request(method, "/v1/files/a.txt", None, token)
            response = connection.getresponse()
            response.read()
            yield response.status

    assert list(statuses("PUT")) == [201, 200]
    hymet("token", "revoke", "logger")
    assert list(statuses("PUT")) == list(statuses("GET")) == [401, 401]


@pytest.mark.parametrize(
    "header", ["Forwarded", "X-Forwarded-For", "x-forwarded-host", "X-Real-IP", "Via"]
)
def test_a_forwarded_read_needs_a_token(server, header):
    forwarded = {header: "127.0.0.1"}
    for method, pattern, _ in server.get("/").json["rows"]:
        path = pattern.replace("{name...}", "a").replace("{name}", "a")
        answer = server.request(method, path, headers=forwarded, status=None)
        if path.endswith("/api"):  # MUSIC and its links have signatures of their own
            assert answer.json["returnCode"] == -1004
        else:
            assert answer.status == {"/healthz": 200, "/music-ws/files/a": 403}.get(path, 401)
    server.get("/v1/files", headers=forwarded | server.writer)


def test_a_configured_name_is_answered_but_is_not_loopback(hymet, start_server):
    hymet.write("store/hymet.toml", '[server]\nhosts = ["Data.example.org"]\n')
    server = start_server()
    for named in (
        {"Host": "data.example.org"},
        {"Host": "DATA.example.org:8470"},
        {"Host": "data.example.org", "Origin": "https://data.example.org"},
        {"Origin": "https://data.example.org"},
    ):
        server.get("/v1/files", headers=named, status=401)
        server.get("/v1/files", headers=named | server.writer)
    server.get("/v1/files")


def test_a_foreign_host_or_origin_is_refused_even_with_a_token(server):
    own = f"127.0.0.1:{server.port}"
    hosts = ["example.org", "127.0.0.1.example.org", "localhost.example.org", "192.0.2.1", ""]
    origins = ["http://example.org", "null", "http://127.0.0.1:1", f"http://{own}.example.org", ""]
    for foreign in [{"Host": host} for host in hosts] + [{"Origin": name} for name in origins]:
        server.get("/healthz", headers=foreign, status=403)
        server.write("PUT", "/v1/files/a.txt", "a", headers=foreign, status=403)
    server.get("/v1/files", headers={"Host": "", "Origin": "null"}, status=403)
    for host in (own, "localhost:9000", "[::1]:8470", "LOCALHOST"):
        server.get("/v1/files", headers={"Host": host, "Origin": f"http://{host}"})


@pytest.mark.parametrize("name", ["page.html", "chart.svg", "feed.xml", "page.XHTML", "plain"])
def test_an_archived_page_never_runs_as_our_origin(server, name):
    page = '<svg xmlns="http://www.w3.org/2000/svg"><script>1</script></svg>'
    server.write("PUT", f"/v1/files/{name}", page, status=201)
    for part, status in ({}, 200), ({"Range": "bytes=0-"}, 206):
        answer = server.get(f"/v1/files/{name}", headers=part, status=status)
        assert answer.text == page
        assert answer.headers["Content-Security-Policy"] == "sandbox"
        assert answer.headers["X-Content-Type-Options"] == "nosniff"
        assert answer.headers["Cross-Origin-Resource-Policy"] == "same-origin"
        if "ml" in answer.headers["Content-Type"]:
            assert answer.headers["Content-Disposition"] == "attachment"


def test_a_parameter_stays_text_in_a_header(server):
    for name in "ab":
        server.write("PUT", f"/v1/files/{name}%0D%0ASet-Cookie:a=b", name, status=201)
    page = server.get("/v1/files", name="*\r\nSet-Cookie:a=b", limit=1)
    assert "%0D%0ASet-Cookie" in page.headers["Link"]
    assert "Set-Cookie" not in page.headers


@pytest.mark.both_profiles
def test_a_revoked_token_gets_nothing_that_is_cached(hymet, start_server):
    with single_redis(hymet.folder / "redis") as redis:
        section = f'[redis]\nurl = "{redis.url}"\n'
        hymet.write("store/hymet.toml", section)
        hymet("load", "obs", hymet.write("obs.csv", "station,time,v\nA,2024-07-01,1\n"))
        hymet("files", "add", "obs.csv")
        from_memory = start_server()
        configure(hymet, section)
        from_redis = start_server()
        token = bearer(hymet("token", "create", "reader")) | {"Via": "proxy"}
        from_memory.get(ROWS, headers=token)
        assert "hit" in from_memory.get(ROWS, headers=token).headers["Cache-Status"]
        await_hit(from_redis, headers=token)
        asked = []
        for server, path in product([from_memory, from_redis], [ROWS, "/v1/files/obs.csv"]):
            held = token | {"If-None-Match": server.get(path, headers=token).headers["ETag"]}
            server.get(path, headers=held, status=304)
            asked += [(server, path, token), (server, path, held)]
        hymet("token", "revoke", "reader")
        hymet("token", "create", "reader")
        for server, path, headers in asked:
            assert "ETag" not in server.get(path, headers=headers, status=401).headers


def test_a_revocation_ends_the_transfers_that_are_under_way(hymet, limited):
    path = load_long_series(hymet)
    server = limited(running_queries=1)
    reading = Wire(server, narrow=True).ask(f"GET {path}")
    sending = Wire(server).ask("PUT /v1/files/a", Content_Length=2, Expect="100-continue")
    assert (reading.head()[0], sending.head()[0]) == (200, 100)
    queued = Wire(server).ask(f"GET {path}")
    hymet("token", "revoke", f"writer-{server.port}")
    time.sleep(1)  # the longest that an admission lasts
    assert sending.send("hi").answer()[0] == 401
    assert b"S0049" not in reading.input.read()
    assert queued.answer()[0] == 401
    server.get("/v1/files/a", status=404)


@pytest.mark.embedded
def test_reads_need_a_token_on_any_address_but_loopback(hymet):
    """The server listens on every address of a network of its own, which has only loopback."""
    if subprocess.run(["unshare", "-rn", "true"], check=False).returncode:
        pytest.skip("a process may not have a network of its own")
    set_flags = "fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 1))"
    up = f"import fcntl, socket, struct; {set_flags}"
    script = f"""{sys.executable} -c "{up}" || exit
        "$0" serve --listen 0.0.0.0:8470 & trap "kill $!; wait" EXIT
        ask() {{ curl -s --noproxy '*' -o /dev/null -w '%{{http_code}} ' "$@"; }}
        ask --retry 9 --retry-connrefused http://127.0.0.1:8470/healthz > /dev/null
        ask http://127.0.0.1:8470/v1/files
        ask http://127.0.0.1:8470/v1/files -H "Authorization: Bearer $1"
    """
    words = [
        "unshare",
        "-rn",
        "bash",
        "-c",
        script,
        hymet.program,
        hymet("token", "create", "a").strip(),
    ]
    assert subprocess.check_output(words, env=hymet.env, text=True) == "401 200 "


@pytest.mark.embedded
def test_the_store_is_its_owner_s_alone(hymet):
    usual = os.umask(0)
    try:
        hymet("load", "obs", hymet.write("obs.csv", "station,time,v\nA,2024-07-01,1\n"))
        hymet("files", "add", "obs.csv")
    finally:
        os.umask(usual)
    files = [path for path in hymet.store.rglob("*") if path.is_file()]
    modes = {path.name: path.stat().st_mode & 0o077 for path in [hymet.store, *files]}
    assert not any(modes.values()), modes
