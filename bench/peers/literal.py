"""The published cluster design followed literally, on the same servers as hymet."""

import io
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import fastavro

from scripts.cluster import Cluster
from scripts.cluster_services import status_of

FILE_SCHEMA = {
    "type": "record",
    "name": "File",
    "fields": [{"name": "name", "type": "string"}, {"name": "content", "type": "bytes"}],
}


class LiteralTable:
    """Literal.java, kept running so that its code stays compiled."""

    def __init__(self, process: subprocess.Popen[str], table: str) -> None:
        self.process = process
        self.table = table

    def ask(self, command: str, *words: str | Path) -> None:
        assert self.process.stdin and self.process.stdout
        print(command, self.table, *words, sep="\t", file=self.process.stdin, flush=True)
        if "done\n" not in self.process.stdout:
            raise RuntimeError(f"Literal.java failed to {command}")


@contextmanager
def literal_table(cluster: Cluster, *, thrift: bool) -> Iterator[LiteralTable]:
    gateway = cluster.gateway.address.split(":") if thrift else []
    command = cluster.hbase.java(Path(__file__).with_name("Literal.java"), *gateway, heap="4g")
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        yield LiteralTable(process, "thrift" if thrift else "native")


def append_each(cluster: Cluster, pack: str, files: Sequence[Path]) -> None:
    """One append to an Avro container for each file. It indexes nothing."""
    url = f"http://{cluster.namenode.address}/webhdfs/v1/{pack}?user.name=hymet"
    pending = io.BytesIO()
    writer = fastavro.write.Writer(pending, FILE_SCHEMA)
    for number, file in enumerate(files):
        writer.write({"name": file.name, "content": file.read_bytes()})
        writer.flush()
        method, operation = ("POST", "APPEND") if number else ("PUT", "CREATE&overwrite=true")
        if status_of(method, f"{url}&op={operation}", pending.getvalue()) not in (200, 201):
            raise RuntimeError(f"HDFS took no {operation}")
        pending.seek(0)
        pending.truncate()
