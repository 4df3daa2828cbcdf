"""Tokens, and who may ask a server what."""

import pytest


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
