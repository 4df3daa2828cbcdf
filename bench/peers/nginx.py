"""nginx, as a proxy (caching under /cached/, and not under /daydb/) or a server of loose files."""

import getpass
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from string import Template

from bench.postgres import free_port

CONFIGURATION = Template("""
daemon off; user $user; pid nginx.pid; worker_processes $workers;
events {}
http {
  access_log off; sendfile on; tcp_nopush on; keepalive_requests 100000000;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
  uwsgi_temp_path temp; scgi_temp_path temp;
  proxy_cache_path cache keys_zone=answers:1m;
  server {
    listen 127.0.0.1:$port reuseport;
    location = /empty { return 200; }
    $locations
  }
}
""")
PROXY = Template("""
    open_file_cache max=100;
    proxy_http_version 1.1; proxy_ignore_headers Cache-Control; proxy_hide_header Cache-Control;
    proxy_hide_header Cache-Status; proxy_hide_header Age;
    location /daydb/ { proxy_pass $upstream; proxy_pass_request_headers off; }
    location /cached/ {
      proxy_pass $upstream; proxy_cache answers; proxy_cache_valid 1h;
      add_header Cache-Status "nginx; $$upstream_cache_status";
    }
""")


@contextmanager
def nginx(folder: Path, upstream: str = "", files: Path | None = None) -> Iterator[int]:
    """Yields its port."""
    port = free_port()
    folder.mkdir()
    locations = PROXY.substitute(upstream=upstream) if upstream else ""
    if files:
        locations += f'location /v1/files/ {{ alias "{files}/"; }}'
    (folder / "nginx.conf").write_text(
        CONFIGURATION.substitute(
            user=getpass.getuser(), workers=os.cpu_count(), port=port, locations=locations
        )
    )
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "log"]) as process:
        try:
            while not is_listening(port):
                if process.poll() is not None:
                    raise RuntimeError(f"nginx failed: {(folder / 'log').read_text()}")
                time.sleep(0.01)
            yield port
        finally:
            process.terminate()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
