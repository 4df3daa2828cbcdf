"""Real databases for the tests of SQL sources. Their own zones and spellings are unusual."""

import json
import shutil
from dataclasses import dataclass
from urllib.parse import quote

import pytest

from bench.postgres import DatabaseServer, Postgres

PASSWORD = "s3cr@t/pw"
ROWS = """insert into st_rsvr_r values
  ('60115400', '2024-07-01 08:00:00', 145.120, '三峡'),
  ('60115400', '2024-07-01 09:00:00.25', null, ''),
  ('00012345', '2024-07-01 08:00:00', -0.500, null);"""


class Mariadb(DatabaseServer):
    def __init__(self):
        super().__init__()
        common = ["--no-defaults", f"--datadir={self.folder}/data", "--innodb-log-file-size=8M"]
        self.set_up(
            "mariadb-install-db",
            *common,
            "--auth-root-authentication-method=normal",
            "--skip-test-db",
        )
        socket = f"--socket={self.folder}/socket"
        self.server = [shutil.which("mariadbd") or "/usr/sbin/mariadbd", *common, socket]
        self.server += ["--bind-address=127.0.0.1", f"--port={self.port}", "--skip-name-resolve"]
        self.server += ["--default-time-zone=-03:30"]
        self.client = ["mariadb", "--no-defaults", socket, "-uroot", "-N", "mysql"]
        self.client += ["--default-character-set=utf8mb4"]


@dataclass
class Database:
    """One of the three drivers, and its server. Its user may write, so only hymet prevents it."""

    driver: str
    server: DatabaseServer

    def __call__(self, sql):
        return self.server(self.either("", "use hydro;") + sql)

    def either(self, postgresql, mysql):
        return mysql if self.driver == "mysql" else postgresql

    def url(self, password=PASSWORD, port=None):
        port = port or self.server.port
        if self.driver == "odbc":
            place = f"Server=127.0.0.1;Port={port};Database=postgres"
            return f"odbc:Driver=PostgreSQL Unicode;{place};UID=reader;PWD={password}"
        place = f"127.0.0.1:{port}/{self.either('postgres', 'hydro')}"
        return f"{self.driver}://reader:{quote(password, safe='')}@{place}"

    def source(self, name, sql, **keys):
        """A section of hymet.toml."""
        keys = {"url": self.url(), "sql": sql, "max_age": "1h"} | keys
        lines = (
            f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items()
        )
        return f"[source.{name}]\n{''.join(lines)}"


@pytest.fixture(scope="session")
def postgres():
    with Postgres("timezone=America/St_Johns", "datestyle=German") as server:
        server(f"create user reader superuser password '{PASSWORD}'")
        yield server


@pytest.fixture(scope="session")
def mariadb():
    with Mariadb() as server:
        server("create database hydro character set utf8mb4")
        server(f"grant all on hydro.* to reader@'127.0.0.1' identified by '{PASSWORD}'")
        yield server


@pytest.fixture(params=["postgresql", "mysql", "odbc"])
def database(request):
    """It has a fresh table, st_rsvr_r."""
    server = request.getfixturevalue("mariadb" if request.param == "mysql" else "postgres")
    database = Database(request.param, server)
    time = database.either("timestamp", "datetime(6)")
    database(f"""drop table if exists st_rsvr_r;
        create table st_rsvr_r (stcd char(8), tm {time}, rz decimal(7, 3), stnm varchar(30));
        {ROWS}""")
    return database
