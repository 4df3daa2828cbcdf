"""SQL sources on real PostgreSQL and MariaDB servers, and through PostgreSQL's ODBC driver."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from sql_servers import PASSWORD, database, mariadb, postgres  # noqa: F401
from wire import SANITIZED

from bench.store import heap_bytes

# ruff: noqa: F811 (the fixtures are imported)

LEVELS = "select tm, rz, stnm from st_rsvr_r where stcd = :station and tm >= :from_time order by tm"
TOTAL = "select sum(rz) from st_rsvr_r"
RAISE = "update st_rsvr_r set rz = rz + 1 where stcd = '60115400'"


@pytest.fixture
def serve(hymet, start_server):
    def start(*sections):
        hymet.write("store/hymet.toml", "\n".join(sections))
        return start_server()

    return start


def rows(server, name, **parameters):
    return server.get(f"/v1/sources/{name}", **parameters).json["rows"]


def is_hit(server, name, **parameters):
    return "; hit" in server.get(f"/v1/sources/{name}", **parameters).headers["Cache-Status"]


def failure(server, name, status, **parameters):
    answer = server.get(f"/v1/sources/{name}", status=status, **parameters)
    return f"{answer.json['detail']} {answer.json.get('remedy')}"


def test_rows_by_command_and_by_url(hymet, serve, database):
    server = serve(database.source("levels", LEVELS, tz="+08:00", tags=["a", "b"]))
    csv = 'tm,rz,stnm\n2024-07-01T08:00:00+08:00,145.12,三峡\n2024-07-01T09:00:00.25+08:00,,""\n'
    assert hymet("source", "run", "levels", "station=60115400", "from_time=2024-07-01") == csv
    start = "/v1/sources/levels?station=60115400&from_time="
    assert server.get(f"{start}2024-07-01+08:00&format=csv").text == csv
    for moment in ["2024-07-01T09:00:00+08:00", "2024-07-01T01:00Z", "2024-07-01T09:00:00"]:
        assert server.get(start + moment).json == {
            "columns": ["tm", "rz", "stnm"],
            "rows": [["2024-07-01T09:00:00.25+08:00", None, ""]],
        }
    assert rows(server, "levels", station="0", from_time="2024-07-01") == []
    listed = ["levels", database.driver, "station from_time", "1h", "a b"]
    assert server.get("/v1/sources").json["rows"] == [listed]
    assert hymet("source", "ls").splitlines()[1] == ",".join(listed)


def test_values_are_exact(serve, database):
    long = "水位🌧" * 3000
    exact = "123456789012345678901234567890.123456789"
    cases = [
        (("numeric(40, 10)",) * 2, exact, Decimal(exact)),
        (("bigint",) * 2, "-9223372036854775807", -9223372036854775807),
        (("int", "int(5) zerofill"), "70", 70),
        (("float8", "double"), "0.30000000000000004", Decimal("0.30000000000000004")),
        (("float8", "double"), "1.5e300", Decimal("1.5e300")),
        (("float4", "float"), "0.1", Decimal("0.1")),
        (("boolean", "bit(1)"), "true", True),
        (("boolean", "bit(1)"), "false", False),
        (("date",) * 2, "'1949-10-01'", "1949-10-01"),
        (("time",) * 2, "'08:30:00'", "08:30:00"),
        (("timestamp", "datetime(6)"), "'1954-07-01 08:00:00.5'", "1954-07-01T08:00:00.5"),
        (("timestamptz", "timestamp"), "'2024-07-01 08:00:00'", "2024-07-01T11:30:00Z"),
        (("text",) * 2, f"'{long}'", long),
        (("text",) * 2, "'\"a\",\n'", '"a",\n'),
        (("bytea", "blob"), database.either(r"'\x00ff'", "x'00ff'"), r"\x00ff"),
    ]
    cases += database.either(
        [((t, ""), f"'{v}'", v) for t in ("float8", "numeric") for v in ("NaN", "-Infinity")], []
    )
    columns = ", ".join(f"c{i} {database.either(*case[0])} null" for i, case in enumerate(cases))
    database(f"""{database.either("set time zone interval '-03:30';", "")}
        drop table if exists kinds; create table kinds ({columns});
        insert into kinds values ({", ".join(case[1] for case in cases)});
        insert into kinds (c0) values (null);""")
    server = serve(database.source("kinds", "select * from kinds"))
    answer = json.loads(server.get("/v1/sources/kinds").body, parse_float=Decimal)
    assert answer["rows"] == [[case[2] for case in cases], [None] * len(cases)]
    assert answer["rows"][0][6] is True


@pytest.mark.parametrize("database", ["postgresql", "odbc"], indirect=True)
def test_no_offset_is_guessed_where_the_clocks_changed(hymet, database):
    times = ["2024-03-10T02:30:00", "2024-11-03T01:30:00", "2024-11-03T02:30:00"]
    sql = "select " + ", ".join(f"timestamp '{each}' as 时间" for each in times)
    hymet.write("store/hymet.toml", database.source("a", sql, tz="America/New_York"))
    assert hymet("source", "run", "a") == f"时间,时间,时间\n{','.join(times)}-05:00\n"


def test_parameters_stay_text_and_other_colons_stay_sql(serve, database):
    sql = database.either(
        r"""select :v::text as ":a", ':b''\', E'\':c', $x$ :d $x$ /* :e /* :f */ ' */ -- :g '
            , (array[1, 2])[n:n]::text, :v::text from (select 1 as n) one -- :h""",
        r"""select :v as `:a`, ':b''\\', '\':c', " :d " /* :e ' */ -- :g '
            , concat('{', 0--1, '}'), :v # :h""",
    )
    server = serve(database.source("echo", sql), database.source("levels", LEVELS))
    for text in ["'; drop table st_rsvr_r; --", "' or '1'='1", ":v $1 ? %s \\", "三峡🌧", ""]:
        assert rows(server, "echo", v=text) == [[text, ":b'\\", "':c", " :d ", "{1}", text]]
        assert rows(server, "levels", station=text, from_time="2000-01-01") == []
    assert database("select count(*) from st_rsvr_r") == "3\n"


def test_a_wrong_request_says_what_is_wrong(hymet, serve, database):
    above = "select stcd from st_rsvr_r where rz > :level; -- m"
    server = serve(
        database.source("levels", LEVELS),
        database.source("above", above),
        database.source("echo", "select :level"),
    )
    for parameters, words in [
        ({}, "'from_time' is needed"),
        ({"from_tme": "2024-07-01"}, "Did you mean 'from_time'?"),
        ({"from_time": ["2024-07-01"] * 2}, "more than once"),
        ({"from_time": "2024-13-45"}, "cannot take a value"),
        ({"from_time": "2024\0"}, "is not text"),
        ({"from_time": b"\xff"}, "is not text"),
        ({"from_time": "2024-07-01T00:00Z"}, "give the source a tz"),
    ]:
        assert words in failure(server, "levels", 400, station="60115400", **parameters)
    for level in ["high", "高", "1 or 1=1"]:
        assert "cannot take a value" in failure(server, "above", 400, level=level)
        assert rows(server, "echo", level=level) == [[level]]
    assert rows(server, "above", level="145.119") == [["60115400"]]
    assert "Did you mean 'levels'?" in failure(server, "level", 404)
    assert "Did you mean 'level'?" in hymet.error("source", "run", "above", "levl=1", status=2)


def test_a_source_cannot_write(serve, database):
    writes = ["delete from st_rsvr_r returning stcd", "drop table st_rsvr_r", RAISE]
    server = serve(*(database.source(f"w{i}", sql) for i, sql in enumerate(writes)))
    for i in range(len(writes)):
        assert f"'w{i}' cannot run its sql" in failure(server, f"w{i}", 503)
    assert database(TOTAL) == "144.620\n"


def test_answers_last_until_they_expire_or_are_invalidated(serve, start_server, database):
    first = serve(
        database.source("kept", TOTAL, tags=["reservoirs"]),
        database.source("brief", TOTAL, max_age="200ms"),
        database.source("never", TOTAL, max_age="0s"),
    )
    second = start_server()
    for server, name in [(first, "kept"), (second, "kept"), (first, "brief"), (first, "never")]:
        assert rows(server, name) == [[144.62]]
    database(RAISE)
    assert rows(first, "never") == [[145.62]]
    time.sleep(0.2)  # the promise is that this is enough
    assert rows(first, "brief") == [[145.62]]
    kept = second.get("/v1/sources/kept")
    assert kept.json["rows"] == [[144.62]]
    assert "Age" in kept.headers
    second.get("/v1/sources/kept", headers={"If-None-Match": kept.headers["ETag"]}, status=304)
    for tag, total in [("reservoirs", 145.62), ("source:kept", 146.62)]:
        first.write("POST", "/v1/invalidate", tag=tag)
        assert rows(second, "kept") == [[total]]
        assert is_hit(second, "kept")
        database(RAISE)


def test_a_new_version_is_seen_at_once(serve, database):
    where = " where stcd = :station"
    version = "select count(*) from st_rsvr_r" + where
    server = serve(database.source("total", TOTAL + where, version_sql=version))
    assert rows(server, "total", station="60115400") == [[145.12]]
    assert rows(server, "total", station="00012345") == [[-0.5]]
    database("insert into st_rsvr_r (stcd, rz) values ('60115400', 1)")
    assert rows(server, "total", station="60115400") == [[146.12]]
    assert is_hit(server, "total", station="00012345")


def test_concurrent_misses_run_one_query_in_a_bounded_pool(serve, database):
    sql = database.either(
        "select pg_backend_pid(), random(), :n::text from pg_sleep(0.1)",
        "select connection_id(), rand(), :n, sleep(0.1)",
    )
    server = serve(database.source("slow", sql, connections=2))
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda n: rows(server, "slow", n=n % 4)[0], range(16)))
    assert len({tuple(answer) for answer in answers}) == 4
    assert len({answer[0] for answer in answers}) <= 2


def test_errors_are_not_cached(serve, database):
    server = serve(database.source("later", "select max(w) from st_rsvr_r"))
    assert "'later' cannot run its sql" in failure(server, "later", 503)
    database("alter table st_rsvr_r add w int default 7")
    assert rows(server, "later") == [[7]]


def test_a_restart_is_survived_and_an_outage_is_named(serve, database):
    server = serve(
        database.source("brief", TOTAL, max_age="1ms"),
        database.source("kept", TOTAL, connections=1),
    )
    assert rows(server, "brief") == rows(server, "kept") == [[144.62]]
    database.server.stop()
    try:
        assert "'brief' cannot reach its database" in failure(server, "brief", 503)
        assert is_hit(server, "kept")
    finally:
        database.server.start()
    database(RAISE)
    # The pool of `kept` still holds a connection from before the restart.
    assert rows(server, "kept", headers={"Cache-Control": "no-cache"}) == [[145.62]]
    assert rows(server, "brief") == [[145.62]]


def test_time_limits_and_passwords(serve, database):
    sleep = database.either("select pg_sleep(600)", "select 1 from st_rsvr_r where sleep(600)")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = database.url(port=silent.getsockname()[1])
        server = serve(
            "[limits]\nsql_seconds = 1",
            database.source("slow", sleep),
            database.source("quick", TOTAL),
            database.source("silent", TOTAL, url=url, connect_timeout="1s"),
            database.source("denied", TOTAL, url=database.url(PASSWORD + "2")),
        )
        with ThreadPoolExecutor() as pool:
            said = list(pool.map(lambda n: failure(server, n, 503), ["slow", "silent", "denied"]))
    assert "'slow' passed the limit sql_seconds" in said[0]
    assert "'silent' cannot reach" in said[1]
    assert "'denied' cannot reach" in said[2]
    assert "s3cr" not in "".join(said) + server.log + server.get("/v1/sources").text
    assert rows(server, "quick") == [[144.62]]


def test_a_large_answer_holds_neither_memory_nor_a_connection(hymet, serve, database):
    count, width = 50_000, 2000
    numbers = database.either(f"generate_series(1, {count}) seq", f"seq_1_to_{count}")
    server = serve(
        database.source("large", f"select seq, repeat('x', {width}) from {numbers}", connections=1),
        database.source("small", TOTAL, connections=1),
    )
    idle = heap_bytes(server.process.pid)
    slow = server.connect()
    slow.request("GET", "/v1/sources/large?format=csv")
    answer = slow.getresponse()
    assert rows(server, "small") == [[144.62]]
    assert SANITIZED or heap_bytes(server.process.pid) - idle < count * width / 2
    assert answer.read().splitlines()[1:] == [
        b"%d,%s" % (n, b"x" * width) for n in range(1, count + 1)
    ]
    slow.close()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"max_age": None}, "max_age"),
        ({"maxage": "1s"}, "Did you mean 'max_age'?"),
        ({"url": "oracle://reader:s3cret@127.0.0.1"}, "postgresql://, mysql:// or odbc:"),
        ({"url": "postgresql://reader:s3cr/et@127.0.0.1/x"}, "%2F for /"),
        ({"url": "postgresql://reader:s3cr%00t@127.0.0.1/x"}, "%25 for %"),
        ({"url": "mysql://127.0.0.1/x?s3cret=1"}, "unknown option"),
        ({"sql": "select 'a"}, "not closed"),
        ({"sql": "select 1; commit"}, "more than one statement"),
        ({"sql": "select $1, :a"}, "as :name"),
        ({"sql": "select :format"}, "hymet's own"),
        ({"version_sql": "select NOW()"}, 'tz = "+08:00"'),
        ({"tz": "Beijing"}, "unknown time zone"),
    ],
)
def test_mistakes_in_the_configuration(hymet, keys, words):
    keys = {"url": "postgresql://127.0.0.1/x", "sql": "select 1", "max_age": "1s"} | keys
    lines = [f'{key} = "{value}"' for key, value in keys.items() if value]
    hymet.write("store/hymet.toml", "\n".join(["[source.a]", *lines]))
    message = hymet.error("source", "ls")
    assert words in message
    assert "hymet.toml" in message
    assert "s3cr" not in message
