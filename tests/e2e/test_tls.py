"""A server with a certificate, and a server behind a real nginx."""

# ruff: noqa: F811 (the fixtures are imported)

import http.client
import random
import shutil
import socket
import ssl
import subprocess
from copy import copy

import pytest
from conftest import ROOT, Server
from music_store import MODEL, call, fill
from playwright.sync_api import expect
from proxied_app import DATA, app, curl  # noqa: F401
from test_console import PATIENCE_MS, Console, browser  # noqa: F401
from waiting import eventually
from wire import Wire, load_long_series

from scripts.processes import Process, free_ports

TLS = '[server]\ncertificate = "chain.pem"\nkey = "key.pem"\n'
LARGE = random.Random(1).randbytes(12 << 20)
ROWS = "station,time,TEM\nA,2024-07-01T00:00:00Z,21.5\n"
FIND_MODEL = {"dataCode": "NAFP_FOR_FTM_HIGH_EC_ANEA", "time": "20240701000000"}


@pytest.fixture(scope="module")
def pems(tmp_path_factory):
    """NAME.pem and NAME.key. `root` signs `middle`, which signs `first`, `second` and `rsa`."""
    folder = tmp_path_factory.mktemp("pems")

    def openssl(words):
        subprocess.run(["openssl", *words.split()], cwd=folder, check=True, capture_output=True)

    def issue(name, more, key="ec -pkeyopt ec_paramgen_curve:P-256"):
        files = f"-keyout {name}.key -out {name}.pem"
        openssl(f"req -x509 -nodes -newkey {key} -subj /CN={name} {files} {more}")

    signs = "-addext keyUsage=keyCertSign"
    serves = "-CA middle.pem -CAkey middle.key -addext subjectAltName=IP:127.0.0.1"
    issue("root", signs)
    issue("middle", f"-CA root.pem -CAkey root.key {signs}")
    issue("first", serves)
    issue("second", serves)
    issue("rsa", serves, "rsa:2048")
    for name in "first", "second", "rsa":
        with (folder / f"{name}.pem").open("a") as chain:
            chain.write((folder / "middle.pem").read_text())
    openssl("pkey -in first.key -aes128 -passout pass:sesame -out locked.key")
    return folder


def install(hymet, pems, chain=None, key=None):
    for source, target in (chain, "chain.pem"), (key, "key.pem"):
        if source:
            hymet.write(f"store/{target}", (pems / source).read_bytes())


def trusting(pems):
    return ssl.create_default_context(cafile=pems / "root.pem")


@pytest.fixture
def secure(hymet, pems, start_server):
    """Starts a server with TLS, and with these limits."""

    def start(**limits):
        lines = "".join(f"{name} = {value}\n" for name, value in limits.items())
        hymet.write("store/hymet.toml", f"{TLS}[limits]\n{lines}")
        install(hymet, pems, "first.pem", "first.key")
        server = start_server()
        server.tls = trusting(pems)
        return server

    return start


@pytest.mark.parametrize("version", ["1.2", "1.3"])
def test_curl_and_python_send_and_fetch(hymet, pems, secure, version):
    server = secure()
    assert server.url.startswith("https://")
    server.tls.maximum_version = ssl.TLSVersion[f"TLSv{version.replace('.', '_')}"]
    words = ["--cacert", pems / "root.pem", f"--tlsv{version}", "--tls-max", version]
    words += ["-H", f"Authorization: {server.writer['Authorization']}"]
    curl(*words, "-T", hymet.write("curl.bin", LARGE), f"{server.url}/v1/files/")
    server.write("PUT", "/v1/files/python.bin", iter([LARGE[:5], LARGE[5:]]), status=201)
    assert server.get("/v1/files/curl.bin").body == LARGE
    assert curl(*words, *[f"{server.url}/v1/files/python.bin"] * 2) == LARGE * 2
    assert "token" in server.request("PUT", "/v1/files/a", LARGE, status=401).json["detail"]
    wire = Wire(server).ask("GET /healthz").ask("GET /nothing", Connection="close")
    assert (wire.answer()[0], wire.answer()[0], wire.is_closed()) == (200, 404, True)


def test_plain_http_and_old_tls_are_told_why_not(secure):
    server = secure()
    plain = copy(server)
    plain.tls = None
    assert "https://" in plain.get("/healthz", status=400).json["remedy"]
    assert "TLS" in plain.write("PUT", "/v1/files/a", LARGE, status=400).json["detail"]
    server.get("/v1/files/a", status=404)
    old = f"openssl s_client -tls1_1 -cipher DEFAULT@SECLEVEL=0 -connect 127.0.0.1:{server.port}"
    done = subprocess.run(old.split(), input="", capture_output=True, text=True, check=False)
    assert "alert protocol version" in done.stderr


@pytest.mark.parametrize(
    ("chain", "key", "words"),
    [
        ("first.pem", "second.key", "key.pem' does not match the certificate"),
        ("first.pem", "rsa.key", "key.pem' does not match the certificate"),
        ("first.pem", "locked.key", "without a passphrase"),
        ("first.pem", "first.pem", "key.pem' holds no private key"),
        ("first.key", "first.key", "chain.pem' holds no certificate"),
        ("first.pem", None, "key.pem': No such file"),
    ],
)
def test_a_wrong_pair_stops_a_server_but_no_other_command(hymet, pems, chain, key, words):
    hymet.write("store/hymet.toml", TLS)
    install(hymet, pems, chain, key)
    assert words in hymet.error("serve", "--listen", "127.0.0.1:0")
    hymet("token", "create", "a")


def test_mistakes_in_the_section_are_named_and_a_key_is_never_shown(hymet, pems):
    key = (pems / "first.key").read_text()
    for lines, words in [
        ('certificate = "a.pem"', "needs key"),
        ('key = "a.pem"', "needs certificate"),
        ('certificate = "a.pem"\nkey = "${UNSET_KEY}"', "UNSET_KEY"),
        (f'certificate = "a.pem"\nkey = """{key}"""', "not its contents"),
    ]:
        hymet.write("store/hymet.toml", f"[server]\n{lines}\n")
        message = hymet.error("serve", "--listen", "127.0.0.1:0")
        assert words in message
        assert key.split("\n")[1] not in message


def test_a_renewed_certificate_is_used_and_no_client_is_dropped(hymet, pems, secure):
    def presented():
        return Wire(server).socket.getpeercert()["subject"][0][0][1]

    server = secure()
    sending = Wire(server).ask("PUT /v1/files/a", Content_Length=2).send("h")
    for name, previous in ("second", "first"), ("rsa", "second"):
        install(hymet, pems, chain=f"{name}.pem")
        assert presented() == presented() == previous
        install(hymet, pems, key=f"{name}.key")
        assert presented() == name
    assert server.log.count("still using the previous certificate") == 2
    assert sending.send("i").answer()[0] == 201


def test_a_handshake_has_the_time_limit_of_headers(secure):
    server = secure(header_seconds=1, idle_seconds=1000)
    for sent in b"", b"\x16\x03\x01\x02\x00\x01":
        with socket.create_connection(("127.0.0.1", server.port), timeout=60) as client:
            client.sendall(sent)
            while client.recv(100):
                pass


def test_a_connection_too_many_hears_why(secure):
    server = secure(connections=2)
    held = [Wire(server), Wire(server)]
    assert "limit connections" in server.get("/healthz", status=503).json["detail"]
    held[0].close()
    eventually(lambda: server.get("/healthz", status=None).status == 200)


def test_links_origins_and_upstreams_know_the_scheme(hymet, pems, app, start_server):
    fill(hymet, f'{TLS}[[proxy]]\npath = "/daydb/"\nupstream = "http://{app.address}"\n'
         'max_age = "0s"\n')  # fmt: skip
    install(hymet, pems, "first.pem", "first.key")
    server = start_server()
    server.tls = trusting(pems)
    [row] = call(server, "getNafpFileByTime", **FIND_MODEL).json["DS"]
    assert row["FILE_URL"].startswith(f"{server.url}/")
    assert curl("--cacert", pems / "root.pem", row["FILE_URL"]).decode() == f"bytes of {MODEL}"
    server.get("/v1/files", headers={"Origin": server.url})
    server.get("/v1/files", headers={"Origin": server.url.replace("https", "http")}, status=403)
    told = dict(server.request("POST", DATA, LARGE).json["headers"])
    assert (told["X-Forwarded-Proto"], "proto=https" in told["Forwarded"]) == ("https", True)


def test_only_a_whole_reply_ends_cleanly(hymet, server, secure):
    """HTTP/1.0 has no last chunk. A stopping server cuts off what it cannot finish."""
    path = load_long_series(hymet)
    stalled = []
    for each in server, secure():
        whole = Wire(each).ask(f"GET {path}", "1.0")
        assert "Content-Length" not in whole.head()[1]
        assert whole.input.read().count(b"\n") == 5001
        stalled.append(Wire(each, narrow=True).ask(f"GET {path}", "1.0", Cache_Control="no-cache"))
        assert stalled[-1].head()[0] == 200
        each.process.terminate()
    for wire in stalled:
        assert wire.server.process.wait(timeout=60) == 0
        with pytest.raises((ConnectionResetError, ssl.SSLError)):
            wire.input.read()


NGINX = """daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
  access_log off; client_max_body_size 0;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
  uwsgi_temp_path tmp; scgi_temp_path tmp;
  server {{
    listen 127.0.0.1:{port} {ssl} sndbuf=128k;
    ssl_certificate {pems}/second.pem; ssl_certificate_key {pems}/second.key;
    {location}
  }}
}}"""
BARE = "location / { proxy_pass http://127.0.0.1:8470; }"
ADVISED = (ROOT / "docs/safety.md").read_text().split("```nginx\n")[1].split("```")[0]


@pytest.fixture
def nginx(hymet, pems):
    """Puts nginx before a server, and returns the server as clients of nginx see it."""
    folder = hymet.folder / "nginx"
    process = Process(folder, free_ports(1))

    def start(server, location, scheme):
        seen = copy(server)
        seen.port, seen.secret = process.ports[0], server.writer["Authorization"].split()[1]
        seen.url = f"{scheme}://127.0.0.1:{seen.port}"
        seen.tls = trusting(pems) if scheme == "https" else None
        location = location.replace("http://127.0.0.1:8470", server.url)
        settings = {"port": seen.port, "ssl": "ssl" if seen.tls else "", "location": location}
        hymet.write("nginx/nginx.conf", NGINX.format(pems=pems, **settings))
        program = shutil.which("nginx") or "/usr/sbin/nginx"
        process.spawn([program, "-e", "stderr", "-p", folder, "-c", "nginx.conf"])
        process.await_ready((folder / "nginx.pid").exists)
        return seen

    yield start
    process.kill()


@pytest.mark.parametrize(
    ("location", "outer", "inner"),
    [
        pytest.param(BARE, "http", "http", id="bare"),
        pytest.param(BARE, "https", "https", id="bare with TLS on both hops"),
        pytest.param(ADVISED, "http", "http", id="advised"),
        pytest.param(ADVISED, "https", "http", id="advised with TLS"),
    ],
)
def test_behind_nginx(hymet, secure, start_server, nginx, location, outer, inner):
    path = load_long_series(hymet)
    direct = secure() if inner == "https" else start_server()
    server = nginx(direct, location, outer)
    server.get("/healthz")
    for read in "/v1/files", "/metrics", path:
        assert "needs a token" in server.get(read, status=401).json["detail"]
    direct.get("/v1/files")

    name = "/v1/files/a%20b/%E6%B0%B4%3F%25.bin"
    stored = server.write("PUT", name, iter([LARGE[:5], LARGE[5:]]), status=201)
    assert stored.json["name"] == "a b/水?%.bin"
    assert server.write("GET", name).body == LARGE
    assert server.write("GET", name, headers={"Range": "bytes=1-2"}, status=206).body == LARGE[1:3]
    server.write("GET", name, headers={"If-None-Match": stored.headers["ETag"]}, status=304)
    assert server.write("GET", path).text == hymet("query", "long", "--elements", "name,v")
    for text in ROWS, ROWS.replace("21.5", "22"):
        server.write("POST", "/v1/datasets/d/rows", text)
        assert server.write("GET", "/v1/datasets/d/rows", format="csv").text == text


@pytest.mark.embedded
@pytest.mark.parametrize("location", [BARE, ADVISED], ids=["bare", "advised"])
def test_a_reply_that_is_cut_off_stays_so_through_nginx(hymet, nginx, location):
    path = load_long_series(hymet)
    direct = Server(hymet, "serve")
    try:
        server = nginx(direct, location.replace("{", "{ proxy_max_temp_file_size 0;", 1), "https")
        reply = http.client.HTTPResponse(Wire(server, narrow=True).ask(f"GET {path}").socket)
        reply.begin()
    finally:
        direct.process.kill()
        direct.process.wait()
    with pytest.raises((http.client.IncompleteRead, OSError)):
        reply.read()


def test_the_console_and_music_s_links_work_through_nginx(hymet, start_server, nginx, browser):
    fill(hymet)
    server = nginx(start_server(), ADVISED, "https")
    [row] = call(server, "getNafpFileByTime", **FIND_MODEL).json["DS"]
    assert row["FILE_URL"].startswith(f"{server.url}/")
    assert server.get(row["FILE_URL"].removeprefix(server.url)).text == f"bytes of {MODEL}"

    with browser.new_context(locale="en-GB", ignore_https_errors=True) as context:
        console = Console(context.new_page(), server)
        console.page.set_default_timeout(PATIENCE_MS)
        console.go("load")
        console.shows("You are signed out")
        console.sign_in()
        file = {"name": "river.csv", "mimeType": "text/csv", "buffer": ROWS.encode()}
        console.page.locator("input[type=file]").set_input_files(file)
        console.button("Create river").click()
        console.link("See the chart").click()
        expect(console.card("Charts").locator("canvas")).to_be_visible()
    assert hymet("query", "river") == ROWS
