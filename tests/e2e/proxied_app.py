"""An application to put behind the proxy, and the fixtures that start both."""

import gzip
import hashlib
import json
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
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


def escaped(text):
    return "".join(f"%{byte:02x}" for byte in text.encode())
