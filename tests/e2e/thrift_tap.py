"""A relay in front of the real Thrift2 gateway, which can stop at any call."""

import contextlib
import socket
import threading

CALL = b"\x80\x01\x00\x01"  # starts each call in Thrift's binary protocol
WRITES = ("checkAndPut", "putMultiple", "deleteMultiple", "createTable", "deleteTable")


class Tap:
    """`before` and `after` are given each call's name and first bytes.

    They run before the call is passed on, and before its reply is. If one returns True, the node's
    connection is closed instead.
    """

    def __init__(self, gateway):
        host, port = gateway.split(":")
        self.gateway = (host, int(port))
        self.before = self.after = lambda name, call: False
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                node, _ = self.listener.accept()
                threading.Thread(target=self.relay, args=[node], daemon=True).start()

    def relay(self, node):
        unanswered = []

        def replies(gateway):
            with contextlib.suppress(OSError):
                while (data := gateway.recv(1 << 16)) and not (
                    unanswered and self.after(*unanswered.pop())
                ):
                    node.sendall(data)
            with contextlib.suppress(OSError):
                node.shutdown(socket.SHUT_RDWR)

        with contextlib.suppress(OSError), node, socket.create_connection(self.gateway) as gateway:
            for end in (node, gateway):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=replies, args=[gateway], daemon=True).start()
            try:
                while data := node.recv(1 << 16):
                    if not unanswered and data.startswith(CALL):
                        unanswered.append((data[8 : 8 + data[7]].decode(), data))
                        if self.before(*unanswered[0]):
                            break
                    gateway.sendall(data)
            finally:
                gateway.shutdown(socket.SHUT_RDWR)
