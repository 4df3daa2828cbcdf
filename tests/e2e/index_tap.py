"""A proxy in front of the real index, which a test can make fail."""

import contextlib
import http.client
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def exchange(address, method, path, body=None):
    with contextlib.closing(http.client.HTTPConnection(address, timeout=300)) as connection:
        connection.request(method, path, body, {"Content-Type": "application/json"})
        reply = connection.getresponse()
        return reply.status, reply.read()


class IndexTap(ThreadingHTTPServer):
    """`meddle(path, body)` sees each request first, and may return a status and a reply for it."""

    def __init__(self, address):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = address
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.paths = []
        self.closed = threading.Event()
        self.meddle = lambda path, body: None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def ask(self, method, path, body=None):
        """Asks the real index."""
        text = body if body is None or isinstance(body, str) else json.dumps(body)
        status, reply = exchange(self.address, method, path, text and text.encode())
        assert status < 300, reply
        return json.loads(reply)

    def hang(self, _path, _body):
        self.closed.wait()

    def handle_error(self, request, client_address):
        """A client may have given up."""

    def close(self):
        self.closed.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def forward(self):
        tap = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        tap.paths.append(self.path)
        answer = tap.meddle(self.path, body)
        if tap.closed.is_set():
            return
        status, reply = answer or exchange(tap.address, self.command, self.path, body or None)
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST = do_PUT = do_DELETE = forward  # noqa: N815

    def log_message(self, *_):
        pass
