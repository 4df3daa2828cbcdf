"""Raw connections, for what a well-behaved client cannot be made to do, and a server's vitals."""

import http.client
import os
import re
import socket
import struct
from pathlib import Path

SANITIZED = "HYMET_SANITIZED" in os.environ  # Most of the memory is then the sanitiser's.


class Wire:
    """A connection to the test's server. With `narrow`, little of a reply fits in it unread."""

    def __init__(self, server, *, narrow=False):
        self.server = server
        self.socket = socket.socket()
        self.socket.settimeout(120)
        if narrow:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
        self.socket.connect(("127.0.0.1", server.port))
        if server.tls:
            self.socket = server.tls.wrap_socket(
                self.socket, server_hostname="127.0.0.1", suppress_ragged_eofs=False
            )
        self.input = self.socket.makefile("rb")

    def send(self, text):
        self.socket.sendall(text.encode())
        return self

    def ask(self, line, version="1.1", **fields):
        fields = {"Host": "localhost"} | self.server.writer | fields
        lines = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in fields.items())
        return self.send(f"{line} HTTP/{version}\r\n{lines}\r\n")

    def head(self):
        status = int(self.input.readline().split()[1])
        return status, http.client.parse_headers(self.input)

    def answer(self):
        status, headers = self.head()
        return status, self.input.read(int(headers["Content-Length"]))

    def is_closed(self):
        return self.input.read() == b""

    def close(self, *, reset=False):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0))
        self.input.close()
        self.socket.close()


def vitals(server):
    """Its own memory in bytes, which leaves out mapped files; its threads; its descriptors."""
    folder = Path(f"/proc/{server.process.pid}")
    status = dict(re.findall(r"(\w+):\s+(\d+)", (folder / "status").read_text()))
    descriptors = len(list((folder / "fd").iterdir()))
    return int(status["RssAnon"]) << 10, int(status["Threads"]), descriptors


def load_long_series(hymet):
    """Returns the path of 40 MB of CSV, which neither sockets nor the cache can hold."""
    names = "".join(f"S{n:04},{'x' * 8000}\n" for n in range(50))
    rows = "".join(f"S{n // 100:04},{1901 + n % 100}-07-01,{n}\n" for n in range(5000))
    hymet("stations", "load", hymet.write("names.csv", f"station,name\n{names}"))
    hymet("load", "long", hymet.write("long.csv", f"station,time,v\n{rows}"))
    return "/v1/datasets/long/rows?format=csv&elements=name,v"
