"""Each query as hymet's parameters, and as every SQL formulation that might be a peer's best."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from bench.data.weather import STATION_ID, Grid, moment

ASKED_ELEMENTS = ["TEM", "PRS", "RHU", "PRE_1h", "WIN_S_Avg_10mi"]
ASKED = ",".join(ASKED_ELEMENTS)
SELECT_ROWS = f"SELECT station, time, {ASKED} FROM {{table}}"
RAIN = "sum(PRE_1h) {0} AS sum_PRE_1h, count(PRE_1h) {0} AS count_PRE_1h"
HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class Query:
    """In the SQL, `{table}` stands for the table."""

    title: str
    goal: float
    parameters: Mapping[str, str]
    sql: Sequence[str] = ()
    dialects: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def formulations(self, peer: str) -> list[str]:
        return [*self.sql, *self.dialects.get(peer, ())]


def rfc3339(time: datetime) -> str:
    return f"{time.isoformat()}Z"


def series(grid: Grid) -> Query:
    station = STATION_ID % (grid.stations // 2)
    return Query(
        "one station, 5 elements",
        4,
        {"station": station, "elements": ASKED},
        [f"{SELECT_ROWS} WHERE station = '{station}' ORDER BY time"],
    )


def snapshot(grid: Grid) -> Query:
    time = moment(grid.hours // 2)
    return Query(
        "every station at one time, 5 elements",
        3,
        {"at": rfc3339(time), "elements": ASKED},
        [f"{SELECT_ROWS} WHERE time = '{time}' ORDER BY station"],
    )


def last_hour(grid: Grid) -> Query:
    """A snapshot that suits any times, of the rows that were written last."""
    first = moment(grid.hours - 1)
    last = first + HOUR - timedelta(seconds=1)
    return Query(
        "every station in the last hour, 5 elements",
        3,
        {"from": rfc3339(first), "to": rfc3339(last), "elements": ASKED},
        [f"{SELECT_ROWS} WHERE time BETWEEN '{first}' AND '{last}' ORDER BY station"],
    )


def threshold(millimetres: str) -> Query:
    return Query(
        f"every row with {millimetres} mm of rain or more",
        10,
        {"where": f"PRE_1h>={millimetres}", "elements": ASKED},
        [
            f"{SELECT_ROWS} WHERE PRE_1h >= CAST('{millimetres}' AS DECIMAL(4, 1))"
            " ORDER BY station, time"
        ],
    )


def totals() -> Query:
    return Query(
        "sum and maximum for each station",
        10,
        {"agg": "sum(PRE_1h),max(TEM)"},
        [
            f"""SELECT station, {RAIN.format("")}, max(TEM) AS max_TEM, count(TEM) AS count_TEM
                FROM {{table}} GROUP BY station ORDER BY station"""
        ],
    )


def middle_days(grid: Grid, most: int) -> tuple[datetime, datetime]:
    """The midnights around up to `most` days, with at least a day of data before them."""
    whole_days = (grid.hours - 1) // 24
    days = min(most, whole_days - 1)
    first = (whole_days - days + 1) // 2
    return moment(24 * first), moment(24 * (first + days))


def daily(grid: Grid) -> Query:
    start, end = middle_days(grid, 28)

    def by(day: str) -> str:
        return f"""SELECT station, day AS time, sum_PRE_1h, count_PRE_1h FROM (
                     SELECT station, {day} AS day, {RAIN.format("")} FROM {{table}}
                     WHERE time > '{start}' AND time <= '{end}' GROUP BY station, day
                   ) ORDER BY station, day"""

    return Query(
        f"daily totals, every station, {(end - start).days} days",
        4,
        {"agg": "sum(PRE_1h)", "every": "1d", "from": f"{start:%F}", "to": f"{end - HOUR:%F}"},
        dialects={
            "DuckDB": [by("(time - INTERVAL 1 SECOND)::DATE")],
            "ClickHouse": [by("toDate(time - 1)")],
        },
    )


def rolling(grid: Grid) -> Query:
    first, last = middle_days(grid, 3)

    def over(reach: str) -> str:
        return f"""SELECT * FROM (
                     SELECT station, time, {RAIN.format("OVER day")} FROM {{table}}
                     WHERE time > '{first - 24 * HOUR}' AND time <= '{last}'
                     WINDOW day AS (PARTITION BY station ORDER BY time RANGE {reach} PRECEDING)
                   ) WHERE time >= '{first}' ORDER BY station, time"""

    return Query(
        f"rolling 24-hour rain, every station, {(last - first).days} days",
        2,
        {"agg": "sum(PRE_1h)", "rolling": "24h", "from": rfc3339(first), "to": rfc3339(last)},
        dialects={"DuckDB": [over("INTERVAL 23 HOURS")], "ClickHouse": [over(str(23 * 3600))]},
    )


def latest() -> Query:
    newest = "SELECT station, max(time) AS time FROM {table} GROUP BY station"

    def picked(pick: str) -> str:
        columns = ", ".join(f"{pick.format(f't.{name}')} AS {name}" for name in ASKED_ELEMENTS)
        return f"""SELECT station, max(t.time) AS time, {columns} FROM {{table}} t
                   GROUP BY station ORDER BY station"""

    return Query(
        "each station's latest row",
        2,
        {"latest": "true", "elements": ASKED},
        [f"{SELECT_ROWS} JOIN ({newest}) n USING (station, time) ORDER BY station"],
        {
            "DuckDB": [picked("arg_max_null({}, t.time)")],
            "ClickHouse": [
                picked("argMax(tuple({}), t.time).1"),
                f"{SELECT_ROWS} WHERE (station, time) IN ({newest}) ORDER BY station",
            ],
        },
    )
