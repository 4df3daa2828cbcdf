"""How each Java server of the cluster is set up, started, and known to be ready."""

import http.client
import os
import pwd
import shutil
import socket
import struct
import subprocess
import tempfile
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from string import Template
from urllib.parse import urlsplit
from xml.etree import ElementTree

from scripts.cluster_jars import SETTINGS, fetch
from scripts.processes import HOST, Process

SERVICES = ("hdfs", "hbase", "index", "redis")
INDEXES = {"elasticsearch-7": "7.17.29", "elasticsearch-8": "8.19.4", "opensearch-2": "2.19.6"}
OPENED_PACKAGES = ("java.lang", "java.lang.reflect", "java.nio", "sun.nio.ch", "jdk.internal.misc")


@dataclass(frozen=True)
class Options:
    services: tuple[str, ...] = SERVICES  # HBase brings HDFS with it.
    index: str = "elasticsearch-7"
    stock_delays: bool = False  # An append then takes 400 ms, not 30.
    sync_on_close: bool = False
    full_jit: bool = False  # Quicker once warm, at twice the processor time to start.


def status_of(method: str, url: str, body: bytes | None = None) -> int:
    """Follows redirects, and uses no proxy."""
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=30)
    try:
        connection.request(method, f"{parts.path}?{parts.query}", body)
        reply = connection.getresponse()
    except http.client.HTTPException as error:
        raise OSError(error) from error
    finally:
        connection.close()
    location = reply.headers["Location"]
    return status_of(method, location, body) if reply.status == 307 else reply.status


class Server(Process, ABC):
    """One Java process. `PORTS` are its own, by their names in deploy/cluster."""

    PORTS: tuple[str, ...]

    def __init__(self, folder: Path, ports: Mapping[str, int], options: Options):
        super().__init__(folder, [ports[name] for name in self.PORTS])
        self.all_ports = ports
        self.options = options
        self.address = f"{HOST}:{self.ports[0]}"

    @abstractmethod
    def launch(self) -> None: ...

    @abstractmethod
    def is_ready(self) -> bool: ...

    def begin(self) -> None:
        """Launches it unless it runs, and does not wait."""
        self.resume()
        if not self.pid:
            self.folder.mkdir(exist_ok=True)
            self.launch()

    def start(self) -> None:
        self.begin()
        self.await_ready(self.is_ready, 300)

    def settings(self, name: str) -> str:
        delay, retries = (400, 5) if self.options.stock_delays else (5, 12)
        return Template((SETTINGS / name).read_text()).substitute(
            self.all_ports,
            HOST=HOST,
            FOLDER=self.folder,
            SYNC_ON_CLOSE=str(self.options.sync_on_close).lower(),
            CLOSE_DELAY=delay,
            CLOSE_RETRIES=retries,
        )

    @property
    def jvm_options(self) -> list[str]:
        quick = [] if self.options.full_jit else ["-XX:TieredStopAtLevel=1"]
        return ["-XX:+UseSerialGC", "-XX:-UsePerfData", "-Djava.net.preferIPv4Stack=true", *quick]


class HadoopServer(Server):
    """A server of HDFS or HBase, as `FAMILY` says."""

    FAMILY: str

    @property
    def classpath(self) -> str:
        """The jars, and settings with which a client finds this cluster."""
        return f"{self.folder / 'conf'}:{fetch(self.FAMILY)}/*"

    def java(self, *words: str | Path, heap: str = "512m") -> list[str | Path]:
        """The command that runs a class or a source file on the classpath."""
        opens = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED_PACKAGES]
        own = ["-Xms128m", f"-Xmx{heap}", f"-Djava.io.tmpdir={self.folder}"]
        return ["java", *self.jvm_options, *opens, *own, "-cp", self.classpath, *words]

    def run(self, *words: str | Path) -> bytes:
        """What java() prints."""
        done = subprocess.run(self.java(*words), capture_output=True, timeout=300, check=False)
        if done.returncode != 0:
            raise OSError(f"{words[0]} failed:\n{done.stderr.decode(errors='replace')}")
        return done.stdout

    def configure(self) -> None:
        site = ElementTree.Element("configuration")
        for line in self.settings(f"{self.FAMILY}.properties").splitlines():
            if line and not line.startswith("#"):
                setting = ElementTree.SubElement(site, "property")
                for tag, text in zip(("name", "value"), line.split("=", 1), strict=True):
                    ElementTree.SubElement(setting, tag).text = text
        ElementTree.indent(site)
        conf = self.folder / "conf"
        conf.mkdir(exist_ok=True)
        for name in ("core", self.FAMILY):
            ElementTree.ElementTree(site).write(conf / f"{name}-site.xml")
        shutil.copy(SETTINGS / "log4j.properties", conf)


class NameNode(HadoopServer):
    FAMILY = "hdfs"
    PORTS = ("NAMENODE_HTTP", "NAMENODE_RPC")

    def launch(self) -> None:
        self.configure()
        main = "org.apache.hadoop.hdfs.server.namenode.NameNode"
        if not (self.folder / "data/dfs/name/current/seen_txid").exists():
            self.run(main, "-format", "-force")
        self.spawn(self.java(main))

    def is_ready(self) -> bool:
        return status_of("GET", f"http://{self.address}/webhdfs/v1/?op=GETFILESTATUS") == 200

    def set_safe_mode(self, *, on: bool) -> None:
        self.run("org.apache.hadoop.hdfs.tools.DFSAdmin", "-safemode", "enter" if on else "leave")


class DataNode(HadoopServer):
    FAMILY = "hdfs"
    PORTS = ("DATANODE_HTTP", "DATANODE_DATA", "DATANODE_RPC")

    def launch(self) -> None:
        self.configure()
        self.spawn(self.java("org.apache.hadoop.hdfs.server.datanode.DataNode"))

    def is_ready(self) -> bool:
        """Whether HDFS takes a write."""
        url = f"http://{HOST}:{self.all_ports['NAMENODE_HTTP']}/webhdfs/v1/.ready"
        return status_of("PUT", f"{url}?op=CREATE&overwrite=true&user.name=hymet", b"1") == 201


class Hbase(HadoopServer):
    FAMILY = "hbase"
    PORTS = ("ZOOKEEPER", "HBASE_MASTER", "HBASE_REGIONS")

    def launch(self) -> None:
        self.configure()
        self.spawn(self.java("org.apache.hadoop.hbase.master.HMaster", "start", heap="2g"))

    def is_ready(self) -> bool:
        return b"Master has completed initialization" in self.log.read_bytes()


class Gateway(HadoopServer):
    FAMILY = "hbase"
    PORTS = ("THRIFT",)

    def launch(self) -> None:
        self.configure()
        main = "org.apache.hadoop.hbase.thrift2.ThriftServer"
        self.spawn(self.java(main, "start", "--bind", HOST, "--port", str(self.ports[0])))

    def is_ready(self) -> bool:
        """Whether it lists HBase's namespaces, asked in Thrift's binary protocol."""
        method = b"listNamespaces"
        head = struct.pack(f">i{len(method)}si", len(method), method, 0)
        with socket.create_connection((HOST, self.ports[0]), timeout=30) as connection:
            connection.sendall(b"\x80\x01\x00\x01" + head + b"\x00")
            listed = b"\x80\x01\x00\x02" + head + b"\x0f\x00\x00"
            return connection.makefile("rb").read(len(listed)) == listed


class Index(Server):
    """Elasticsearch or OpenSearch. Both refuse to run as root, so root runs them as `nobody`."""

    PORTS = ("INDEX_HTTP", "INDEX_TRANSPORT")

    def launch(self) -> None:
        product = self.options.index.partition("-")[0]
        user = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        home = self.unpack(product, user)
        security = "xpack.security.enabled: false\n" if product == "elasticsearch" else ""
        (home / f"config/{product}.yml").write_text(self.settings("index.yml") + security)
        # Replaces the stock file, which chooses another collector and touches the whole heap.
        jvm = [*self.jvm_options, "-XX:-AlwaysPreTouch", "-Xms512m", "-Xmx512m"]
        (home / "config/jvm.options").write_text("\n".join([*jvm, f"-Djava.io.tmpdir={home}/tmp"]))
        prefix = "ES" if product == "elasticsearch" else "OPENSEARCH"
        java = Path(shutil.which("java") or "/usr/bin/java").resolve()
        env = {f"{prefix}_JAVA_HOME": str(java.parents[1]), f"{prefix}_TMPDIR": f"{home}/tmp"}
        self.spawn([home / "bin" / product], env, user, cwd=home)

    def unpack(self, product: str, user: pwd.struct_passwd | None) -> Path:
        """The server's home, which is elsewhere if `user` cannot reach this folder."""
        version = INDEXES[self.options.index]
        place = self.folder / self.options.index
        home = place / f"{product}-{version}"
        if not (home / "tmp").exists():
            (archive,) = fetch("index", PRODUCT=product, VERSION=version).glob("*.zip")
            if place.is_symlink():
                place.unlink()
            if user and not can_enter(user, self.folder):
                place.symlink_to(tempfile.mkdtemp(prefix="hymet-index-", dir="/tmp"))
            with zipfile.ZipFile(archive) as contents:
                contents.extractall(place)
            for program in (home / "bin").iterdir():
                program.chmod(0o755)
            (home / "tmp").mkdir()
            if user:
                for path in [place, *place.resolve().rglob("*")]:
                    os.chown(path, user.pw_uid, user.pw_gid)
        return home.resolve()

    def is_ready(self) -> bool:
        health = "_cluster/health?wait_for_status=yellow&timeout=5s"
        return status_of("GET", f"http://{self.address}/{health}") == 200

    def erase(self) -> None:
        """Removes its data, wherever that is. It must not be running."""
        for name in INDEXES:
            shutil.rmtree((self.folder / name).resolve(), ignore_errors=True)


def can_enter(user: pwd.struct_passwd, folder: Path) -> bool:
    command = ["test", "-x", str(folder)]
    return subprocess.call(command, user=user.pw_uid, group=user.pw_gid, extra_groups=[]) == 0
