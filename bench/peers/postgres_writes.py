"""One-row inserts into PostgreSQL, each its own durable commit."""

import re
import subprocess

from bench.answers import WrongAnswerError
from bench.postgres import Postgres

SETTINGS = ("fsync=on", "shared_buffers=1GB", "max_wal_size=4GB")
TABLE = """
create table surface (station text, time timestamptz, tem numeric(4,1), prs numeric(5,1),
  rhu smallint, pre_1h numeric(4,1), wind numeric(4,1), primary key (station, time));
"""
INSERT = r"""
\set station random(0, 999)
\set second random(0, 2000000000)
insert into surface values ('A' || :station, to_timestamp(:second), 21.5, 1003.2, 80, 0, 3.4)
  on conflict do nothing;
"""


def insert_rate(database: Postgres, clients: int, seconds: int) -> float:
    """pgbench, with prepared statements and one thread, as wrk has."""
    command = [str(database.bin / "pgbench"), "-n", "-Mprepared", "-f-", f"-c{clients}"]
    command += [f"-T{seconds}", database.url]
    report = subprocess.check_output(command, input=INSERT, text=True)
    found = re.search(r"failed transactions: 0 .*tps = ([\d.]+)", report, re.DOTALL)
    if not found:
        raise WrongAnswerError(f"PostgreSQL's writes failed:\n{report}")
    return float(found[1])
