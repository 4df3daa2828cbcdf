"""Fixtures that drive the built program as a user does."""

import csv
import http.client
import io
import json
import os
import re
import secrets
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import pytest
from cluster_servers import cluster  # noqa: F401 (a fixture)

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("HYMET_PROGRAM", ROOT / "build" / "hymet"))


class Hymet:
    """Runs commands in a scratch folder, against a store inside it."""

    def __init__(self, folder):
        self.program = PROGRAM
        self.folder = folder
        self.store = folder / "store"
        self.cluster_section = ""
        # An unusual zone shows up anything that depends on the machine's own.
        self.env = {**os.environ, "HYMET_STORE": str(self.store), "TZ": "Pacific/Chatham"}

    def join_cluster(self):
        """Makes the store a node, whatever the test has written into its hymet.toml."""
        file = self.store / "hymet.toml"
        written = file.read_text() if self.cluster_section and file.exists() else ""
        if self.cluster_section not in written:
            self.write("store/hymet.toml", f"{written}\n{self.cluster_section}")

    def run(self, *words, status=0, stdin=None, text=True):
        self.join_cluster()
        done = subprocess.run(
            [self.program, *map(str, words)],
            cwd=self.folder,
            env=self.env,
            input=stdin,
            capture_output=True,
            text=text,
            timeout=300,
            check=False,
        )
        assert done.returncode == status, done.stderr
        return done

    def __call__(self, *words):
        """The standard output of a command that must succeed."""
        return self.run(*words).stdout

    def error(self, *words, status=1):
        """The message of a command that must fail."""
        return self.run(*words, status=status).stderr

    def rows(self, *words):
        """A command's CSV, as dictionaries."""
        return list(csv.DictReader(io.StringIO(self(*words), newline="")))

    def report(self, *words):
        """A command's report, parsed."""
        return json.loads(self(*words, "--json"))

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)


class Server:
    """A command that serves, such as `serve` or `demo`, on a free loopback port."""

    def __init__(self, hymet, *words):
        self.hymet = hymet
        self.secret = None
        self.tls = None  # a client's SSLContext, for a server that has a certificate
        hymet.join_cluster()
        descriptor, name = tempfile.mkstemp(suffix=".log", dir=hymet.folder)
        self.log_path = Path(name)
        self.process = subprocess.Popen(
            [hymet.program, *map(str, words), "--listen", "127.0.0.1:0"],
            cwd=hymet.folder,
            env=hymet.env,
            stdout=descriptor,
            stderr=descriptor,
        )
        os.close(descriptor)
        while not (found := re.search(r"Listening on (https?://127.0.0.1:(\d+))\n", self.log)):
            assert self.process.poll() is None, self.log
            time.sleep(0.005)
        self.url, self.port = found[1], int(found[2])

    @property
    def log(self):
        """All that it has printed."""
        return self.log_path.read_text()

    @property
    def writer(self):
        """The header of a write token, named `writer-PORT`."""
        if self.secret is None:
            self.secret = self.hymet("token", "create", f"writer-{self.port}", "--scope", "write")
        return {"Authorization": f"Bearer {self.secret.strip()}"}

    def connect(self):
        if self.tls:
            return http.client.HTTPSConnection(
                "127.0.0.1", self.port, timeout=300, context=self.tls
            )
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)

    def request(self, method, path, body=None, *, headers=None, status=200, **parameters):
        """Sends no token unless `headers` has one. Write `from_` for the parameter `from`."""
        query = urlencode({name.rstrip("_"): value for name, value in parameters.items()}, True)
        connection = self.connect()
        try:
            content = body.encode() if isinstance(body, str) else body
            connection.request(method, f"{path}?{query}" if query else path, content, headers or {})
            response = connection.getresponse()
            answer = Answer(response.status, response.headers, response.read())
        finally:
            connection.close()
        assert status in (None, answer.status), (answer.status, answer.body[:2000])
        return answer

    def get(self, path, **rest):
        return self.request("GET", path, **rest)

    def write(self, method, path, body=None, *, headers=None, **rest):
        """A request with a write token."""
        return self.request(method, path, body, headers=self.writer | (headers or {}), **rest)

    def stop(self):
        """Asks it to stop, and returns its exit status."""
        self.process.terminate()
        try:
            return self.process.wait(timeout=60)
        finally:
            self.process.kill()


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the long tests too")
    parser.addoption("--everywhere", action="store_true", help="run every test in both profiles")


def pytest_generate_tests(metafunc):
    marked = metafunc.definition.get_closest_marker
    is_for_both = marked("both_profiles") or metafunc.config.getoption("everywhere")
    is_settled = marked("embedded") or "cluster" in metafunc.fixturenames
    if "hymet" in metafunc.fixturenames and is_for_both and not is_settled:
        metafunc.parametrize("hymet", ["embedded", "cluster"], indirect=True)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("long"):
        config.hook.pytest_deselected(items=[t for t in items if t.get_closest_marker("long")])
        items[:] = [test for test in items if not test.get_closest_marker("long")]


@pytest.fixture
def hymet(request, tmp_path):
    made = Hymet(tmp_path)
    if getattr(request, "param", "embedded") == "cluster":
        servers = request.getfixturevalue("cluster")
        name = f"test_{secrets.token_hex(5)}"
        made.cluster_section = servers.toml(redis=False, name=name, timeout="120s")
    return made


@pytest.fixture
def start_server(hymet):
    """Starts `hymet serve`, or the command given. Each must stop cleanly after the test."""
    started = []

    def start(*words):
        started.append(Server(hymet, *(words or ["serve"])))
        return started[-1]

    yield start
    statuses = [server.stop() for server in started]
    assert not any(statuses), [server.log for server in started]


@pytest.fixture
def server(start_server):
    """A server of the `hymet` fixture's store."""
    return start_server()


@pytest.fixture
def limited(hymet, start_server):
    """Starts a server with these [limits]."""

    def start(**limits):
        lines = "".join(f"{name} = {value}\n" for name, value in limits.items())
        hymet.write("store/hymet.toml", f"[limits]\n{lines}")
        return start_server()

    return start


@pytest.fixture(scope="session")
def corpus():
    """Real files that belong to others, and so are not part of the project."""
    folder = ROOT.parent / "shared" / "corpus"
    if not folder.is_dir():
        pytest.skip("the corpus of real files is not at ../shared/corpus")
    return folder
