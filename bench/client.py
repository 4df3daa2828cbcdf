"""A lean HTTP client, so that the time of a quick request is mostly the server's."""

import socket
from collections.abc import Mapping
from urllib.parse import quote, urlencode


class Client:
    """One connection, kept alive."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.stream = self.socket.makefile("rb", buffering=1 << 16)
        self.cache_status = ""  # of the last reply

    def request(self, path: str, parameters: Mapping[str, str], *, cached: bool = False) -> bytes:
        """A GET, ready for send(). No cache may answer it unless it is `cached`."""
        control = "" if cached else "Cache-Control: no-cache\r\n"
        return (
            f"GET {quote(path)}?{urlencode(parameters)} HTTP/1.1\r\n"
            f"Host: 127.0.0.1:{self.port}\r\n{control}\r\n"
        ).encode()

    def send(self, request: bytes) -> bytes:
        """The whole body of a reply, which must be a success."""
        self.socket.sendall(request)
        status = self.stream.readline()
        length = None
        while (line := self.stream.readline()).strip():
            name, _, value = line.lower().partition(b":")
            if name == b"content-length":
                length = int(value)
            elif name == b"cache-status":
                self.cache_status = value.strip().decode()
        body = self.chunks() if length is None else self.stream.read(length)
        if not status.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(f"{request!r} got {status!r}: {body!r}")
        return body

    def chunks(self) -> bytes:
        pieces = []
        while size := int(self.stream.readline(), 16):
            pieces.append(self.stream.read(size))
            self.stream.readline()
        self.stream.readline()
        return b"".join(pieces)

    def close(self) -> None:
        self.stream.close()
        self.socket.close()
