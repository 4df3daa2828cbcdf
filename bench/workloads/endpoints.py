"""What a reservoir cascade's decision-support system asks of its SL 323 tables."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from urllib.parse import urlencode

RESERVOIRS = 10
OFFSET = "+08:00"

SQL = {
    "latest": """select b.stcd as station, stnm as name, tm as time, rz, inq, otq
        from st_stbprp_b b, lateral (select * from st_rsvr_r r where r.stcd = b.stcd
          order by tm desc limit 1) newest where sttp = 'RR' order by 1""",
    "river": """select tm as time, z, q from st_river_r
        where stcd = :station and tm >= :start and tm < :stop order by tm""",
    "daily": """select date_trunc('day', tm) as time, round(avg(rz), 3) as rz,
          round(avg(inq), 3) as inq, round(avg(otq), 3) as otq from st_rsvr_r
        where stcd = :station and tm >= :start and tm < :stop group by 1 order by 1""",
    "rain": """select stcd as station, date_trunc('month', tm - interval '9 hours') as time,
          sum(drp) as drp from st_pptn_r
        where tm >= :start and tm < :stop group by 1, 2 order by 1, 2""",
    "records": """select stcd as station, stnm as name, tm as time, rz, inq, w, otq
        from st_rsvr_r join st_stbprp_b using (stcd)
        where tm >= :start and tm < :stop order by tm, stcd""",
}


@dataclass(frozen=True)
class Endpoint:
    title: str
    source: str
    parameters: Mapping[str, str]

    @property
    def path(self) -> str:
        return f"/v1/sources/{self.source}"

    @property
    def query(self) -> str:
        return urlencode(self.parameters)

    @property
    def literal_sql(self) -> str:
        return re.sub(r":(\w+)", lambda name: f"'{self.parameters[name[1]]}'", SQL[self.source])


def first_hours(count: int) -> dict[str, str]:
    start = datetime(2020, 1, 1)
    return {"start": start.isoformat(), "stop": (start + timedelta(hours=count)).isoformat()}


def records(rows: int) -> Endpoint:
    return Endpoint(f"{rows:,} rows", "records", first_hours(rows // RESERVOIRS))


MONTH, YEAR = first_hours(31 * 24), first_hours(366 * 24)
TYPICAL = [
    Endpoint("every reservoir's latest state", "latest", {}),
    Endpoint("a month of a river's hours", "river", {"station": "60100011"} | MONTH),
    Endpoint("a year of a reservoir's daily means", "daily", {"station": "60100001"} | YEAR),
    Endpoint("a year of every gauge's monthly rain", "rain", YEAR),
    Endpoint("a month of the cascade's hours", "records", MONTH),
]


def sources(url: str, max_age: str) -> str:
    """Their sections of hymet.toml."""
    keys = f'url = "{url}"\nmax_age = "{max_age}"\ntz = "{OFFSET}"\n'
    return "".join(f"[source.{name}]\n{keys}sql = {json.dumps(sql)}\n" for name, sql in SQL.items())
