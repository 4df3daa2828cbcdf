"""Copying rows from outside databases."""

import contextlib
import subprocess
from pathlib import Path

import pytest
from sql_servers import Database, database, mariadb, postgres  # noqa: F401
from waiting import column, eventually, running

# ruff: noqa: F811 (the fixtures are imported)

SL323 = (Path(__file__).parents[2] / "bench/data/sl323.sql").read_text()


def configure(hymet, database, sql="select * from st_rsvr_r", pull="", **keys):
    source = database.source("rsvr", sql, **{"tz": "+08:00"} | keys)
    hymet.write("store/hymet.toml", f"{source}[source.rsvr.pull]\n{pull}")


def pull(hymet, *words):
    report = hymet.report("pull", "rsvr", *words)
    return report["read"], report["loaded"]


def levels(hymet):
    return column(hymet, "rsvr", "rz")


@pytest.fixture
def own(postgres):
    """PostgreSQL, with no tables."""
    postgres("drop schema public cascade; create schema public")
    return Database("postgresql", postgres)


def test_new_and_changed_rows_are_copied_with_no_mapping(hymet, database):
    hymet.write(
        "store/hymet.toml", database.source("rsvr", "select * from st_rsvr_r;", tz="+08:00")
    )
    assert pull(hymet) == (3, 3)
    assert hymet("query", "rsvr") == (
        "station,time,rz,stnm\n"
        "00012345,2024-07-01T08:00:00+08:00,-0.5,\n"
        "60115400,2024-07-01T08:00:00+08:00,145.12,三峡\n"
        "60115400,2024-07-01T09:00:00.25+08:00,,\n"
    )
    changes = hymet("changes", "rsvr", "--since", "0")
    assert pull(hymet) == (3, 0)
    assert hymet("changes", "rsvr", "--since", "0") == changes

    database("insert into st_rsvr_r values ('00012345', '1998-08-01 08:00:00', 7, null)")
    assert pull(hymet) == (4, 1)
    for level, shown in [("null", ""), ("1", "1"), ("-0.5", "-0.5"), ("1", "1")]:
        database(f"update st_rsvr_r set rz = {level} where stcd = '00012345' and tm > '2000-01-01'")
        assert pull(hymet) == (4, 1)
        assert levels(hymet) == ["7", shown, "145.12", ""]
    assert "source rsvr" in hymet("history", "rsvr", "--station", "00012345", "--at", "1998-08-01")


@pytest.mark.parametrize("kind", ["time", "instant", "date", "number"])
def test_a_cursor_saves_reading_and_misses_no_row_that_shares_its_value(hymet, database, kind):
    zoned = database.either("timestamptz", "timestamp null")
    type_ = {"time": database.either("timestamp", "datetime"), "instant": zoned, "date": "date"}
    old, new = (1, 50_000) if kind == "number" else ("'2020-01-01'", "'2024-07-02'")
    database(f"""alter table st_rsvr_r add changed {type_.get(kind, "bigint")};
        update st_rsvr_r set changed = {old};
        update st_rsvr_r set changed = {new} where rz > 0;""")
    configure(hymet, database, pull='cursor = "CHANGED"\nrecheck = "1d"\ndrop = "changed"')
    assert [pull(hymet), pull(hymet)] == [(3, 3), (1, 0)]
    database(f"""insert into st_rsvr_r values ('A', '2024-07-01', 1, null, {new});
        insert into st_rsvr_r values ('B', '2024-07-01', 2, null, {old});
        insert into st_rsvr_r values ('C', '2024-07-01', 3, null, null);""")
    assert pull(hymet) == (2, 1)
    assert pull(hymet, "--all") == (6, 2)
    assert levels(hymet)[3:] == ["1", "2", "3"]


@pytest.mark.parametrize(("age", "settings"), [("10 minutes", 'recheck = "1d"'), ("1 year", "")])
def test_a_row_that_commits_late_is_not_missed(hymet, own, age, settings):
    own("create table t (stcd text, tm timestamp, rz real, moditime timestamptz)")
    configure(hymet, own, "select * from t", f'cursor = "moditime"\n{settings}')
    pipe = subprocess.PIPE
    with subprocess.Popen(own.server.client, stdin=pipe, stdout=pipe, text=True) as slow:
        row = f"('A', '2024-07-01', 1, now() - interval '{age}')"
        print(f"begin; insert into t values {row} returning 1;", file=slow.stdin, flush=True)
        assert slow.stdout.readline() == "1\n"
        own("insert into t values ('B', '2024-07-01', 2, now())")
        own("insert into t values ('C', '2024-07-01', 3, '2099-01-01')")
        assert pull(hymet) == (2, 2)
        slow.communicate("commit;")
    eventually(lambda: pull(hymet) == (3, 1))
    assert hymet("query", "rsvr").startswith("station,time,rz\nA,")


def test_a_row_that_has_not_changed_undoes_no_fix(hymet, own):
    own("create table t as select 'A' stcd, timestamp '2024-07-01 08:00' tm, 1 rz")
    configure(hymet, own, "select * from t")
    pull(hymet)
    hymet("load", "rsvr", hymet.write("fix.csv", "station,time,rz\nA,2024-07-01 08:00,2\n"))
    own("insert into t values ('B', '2024-07-01 08:00', 3)")
    assert (pull(hymet), levels(hymet)) == ((2, 1), ["2", "3"])
    assert (pull(hymet, "--again"), levels(hymet)) == ((2, 2), ["1", "3"])
    hymet("dataset", "drop", "rsvr", "--yes")
    assert (pull(hymet), levels(hymet)) == ((2, 2), ["1", "3"])


def test_the_tables_of_sl_323(hymet, own):
    own(f"\\set hours 48\n\\set seed 1\n{SL323}")
    own("""alter table st_stbprp_b add moditime timestamp default now(), add usfl char(1);
        create table st_forecast_f as select 'A' stcd, '长江委' unitname, 'P1' plcd,
          timestamp '2024-07-01' fymdh, timestamp '2024-07-01' + h * interval '1h' iymdh,
          timestamp '2024-07-02' ymdh, 10.5 + h z from generate_series(1, 2) h""")
    tables = ["st_stbprp_b", "st_rsvr_r", "st_river_r", "st_pptn_r", "st_forecast_f"]
    sources = (own.source(table, f"select * from {table}", tz="+08:00") for table in tables)
    hymet.write("store/hymet.toml", "".join(sources))
    for table in tables:
        hymet("pull", table)
    assert len(hymet.rows("stations", "ls")) == 40
    assert column(hymet, "st_forecast_f", "z") == ["11.5", "12.5"]
    for table, name in [("st_rsvr_r", "inq"), ("st_river_r", "z"), ("st_pptn_r", "drp")]:
        theirs = own(f"select trim_scale({name}) from {table} order by stcd, tm")
        assert column(hymet, table, name) == theirs.splitlines()


def test_a_large_pull_resumes_where_it_was_cut_short(hymet, own):
    own("""create table t as select n % 50 stcd, timestamp '2020-01-01' + n / 50 * interval '1h' tm,
        n % 997 rz, repeat('x', 2000) note from generate_series(0, 19999) n;
        insert into t values (null, '2024-01-01', 1, null)""")
    configure(hymet, own, "select * from t")
    hymet.error("pull", "rsvr")
    stored = len(hymet.rows("query", "rsvr", "--elements", "rz"))
    assert 0 < stored < 20_000
    own("delete from t where stcd is null")
    assert pull(hymet) == (20_000, 20_000 - stored)
    own("update t set rz = rz + 1 where stcd = 7")
    assert [pull(hymet), pull(hymet)] == [(20_000, 400), (20_000, 0)]
    [total] = hymet.rows("query", "rsvr", "--agg", "sum(rz)", "--by", "all")
    assert f"{total['sum_rz']}|{total['count_rz']}\n" == own("select sum(rz), count(*) from t")


def test_a_pull_that_is_killed_holds_up_no_other(hymet, own):
    configure(hymet, own, "select 'A' stcd, date '2024-07-01' tm, 1 rz from pg_sleep(${WAIT})")
    hymet.join_cluster()
    command = [hymet.program, "pull", "rsvr"]
    with subprocess.Popen(command, env=hymet.env | {"WAIT": "500"}) as first:
        eventually(lambda: own("select 1 from pg_stat_activity where wait_event = 'PgSleep'"))
        first.kill()
    hymet.env["WAIT"] = "0"
    assert (pull(hymet), levels(hymet)) == ((1, 1), ["1"])


@pytest.mark.parametrize("way", ["pull", "serve"])
def test_rounds_on_an_interval_outlast_a_fault(hymet, own, start_server, way):
    configure(hymet, own, "select * from t", 'every = "1s"')
    with contextlib.ExitStack() as stack:
        if way == "pull":
            log = stack.enter_context(running(hymet, "pull", "rsvr", "--every", "1s")).log
        else:
            log = start_server().log_path.read_text
        eventually(lambda: "Cannot pull rsvr" in log())
        own("create table t as select 'A' stcd, timestamp '2024-07-01 08:00' tm, 1 rz")
        eventually(lambda: levels(hymet) == ["1"])
        own("update t set rz = 2")
        eventually(lambda: levels(hymet) == ["2"])
        assert "s3cr" not in log()


def test_parameters_and_load_options(hymet, own):
    own("create table t as select 'A' id, date '2024-07-01' d, n v from generate_series(1, 2) n")
    configure(hymet, own, "select * from t where v = :v", 'dataset = "other"\nscale = { v = 10 }')
    pull(hymet, "v=2", "--station-column", "id", "--time-column", "d")
    assert hymet("query", "other") == "station,time,v\nA,2024-07-01,20\n"


@pytest.mark.parametrize(
    ("sql", "words", "status", "message"),
    [
        ("select 1 rz", ["--cursor", "r"], 2, "no column 'r'"),
        ("select 'x' c", ["--cursor", "c"], 2, "has the text 'x'"),
        ("select 1 a, 2 a", [], 2, "two columns called 'a'"),
        ("select :a", [], 2, "'a' is needed"),
        ("select 1", ["--every", "0s"], 2, "cannot be 0"),
        ("select null stcd, now() tm, 1 rz", [], 1, "station"),
    ],
)
def test_a_pull_that_cannot_work_changes_nothing(hymet, own, sql, words, status, message):
    configure(hymet, own, sql)
    assert message in hymet.error("pull", "rsvr", *words, status=status)
    assert hymet.rows("dataset", "ls") == []
