"""Varnish in front of a port, keeping every reply in memory for an hour."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.peers.nginx import is_listening
from scripts.processes import HOST, Process, free_ports

RULES = """
sub vcl_backend_fetch { unset bereq.http.X-Forwarded-For; unset bereq.http.Via; }
sub vcl_backend_response { set beresp.ttl = 1h; return (deliver); }
sub vcl_deliver {
  if (obj.hits > 0) { set resp.http.Cache-Status = "varnish; hit"; }
}
"""


@contextmanager
def varnish(folder: Path, upstream_port: int) -> Iterator[int]:
    """Yields its port."""
    [port] = free_ports(1)
    folder.mkdir()
    backend = f'backend hymet {{ .host = "{HOST}"; .port = "{upstream_port}"; }}'
    host = f'sub vcl_recv {{ set req.http.Host = "{HOST}:{upstream_port}"; }}'
    (folder / "cache.vcl").write_text(f"vcl 4.1;\n{backend}\n{host}{RULES}")
    program = shutil.which("varnishd") or "/usr/sbin/varnishd"
    server = Process(folder, [port])
    options = [
        "-F",
        "-jnone",
        "-Tnone",
        f"-a{HOST}:{port}",
        "-smalloc,256m",
        "-pvsl_mask=-ReqHeader,-RespHeader",
    ]
    server.spawn([program, *options, f"-n{folder}/work", f"-f{folder}/cache.vcl"])
    try:
        server.await_ready(lambda: is_listening(port))
        yield port
    finally:
        server.stop()
