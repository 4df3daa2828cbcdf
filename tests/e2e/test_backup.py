"""A restored store answers as its original did, in either profile."""

import itertools
import json
import secrets
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import lmdb
import pytest
from backups import add_file, contents, fill, load, node
from clocks import shifted
from conftest import Server
from redis_servers import await_hit, configure, is_hit, single_redis
from sql_servers import Database, postgres  # noqa: F401
from test_random_history import Trial, check_tiles
from waiting import eventually

# ruff: noqa: F811 (the fixtures are imported)

PROFILES = ["embedded", "cluster"]


@pytest.fixture
def make_store(request, tmp_path):
    """Gives a new, empty store of a profile."""

    def make(profile, **keys):
        made = node(tmp_path / secrets.token_hex(4))
        if profile == "cluster":
            keys = {"name": f"test_{secrets.token_hex(5)}", "timeout": "120s"} | keys
            made.cluster_section = request.getfixturevalue("cluster").toml(redis=False, **keys)
        return made

    return make


@pytest.fixture
def serve():
    started = []
    yield lambda hymet: started.append(Server(hymet, "serve")) or started[-1]
    assert not any([server.stop() for server in started])  # noqa: C419 (it stops them all)


def move(source, target):
    source("backup", source.folder / "backup")
    report = target.report("restore", source.folder / "backup")
    target("check")
    return report


@pytest.mark.parametrize(
    "route",
    [["embedded"] * 2, ["embedded", "cluster", "cluster", "embedded"]],
    ids=["embedded", "through clusters"],
)
@pytest.mark.parametrize("seed", [2, pytest.param(0, marks=pytest.mark.long)])
def test_a_random_history_goes_on_in_each_restored_store(make_store, serve, route, seed):
    stores = [make_store(route[0])]
    trial = Trial(stores[0], lambda: serve(stores[-1]), seed)
    trial.load((70, 300 if seed == 0 and "cluster" not in route else 3))
    for profile in route[1:]:
        writes = [trial.load, trial.withdraw, trial.undo]
        for step in trial.random.choices(writes, [7, 1, 1], k=45 // (len(route) - 1)):
            step()
        restored = make_store(profile)
        move(trial.hymet, restored)
        assert contents(restored) == contents(trial.hymet)
        stores.append(restored)
        trial.hymet = restored
        trial.restart()
        for _ in range(4):
            trial.check_rows()
            trial.check_changes()
    for step in [trial.undo, trial.load, trial.withdraw, trial.undo, trial.load]:
        step()
    trial.check_rows(trial.choice(70, 300))
    check_tiles(trial.hymet, trial)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("embedded", "embedded"),
        ("embedded", "cluster"),
        ("cluster", "embedded"),
        pytest.param("cluster", "cluster", marks=pytest.mark.long),
    ],
)
def test_all_that_a_store_knows_comes_back(make_store, serve, first, second):
    source, target = make_store(first), make_store(second)
    if second == "cluster":
        target.cluster_section += '[cluster.dataset.rain]\nindexed = ["PRE"]\n'
        target.cluster_section += 'groups = [{name = "notes", elements = ["note"]}]\n'
    token = fill(source)
    server = serve(target)
    report = move(source, target)
    assert (report["datasets"], report["file_versions"]) == (3, 4)
    before = contents(source, as_of=True)
    assert contents(target, as_of=True) == before

    # The file is known, so its replay undoes no fix; its zone is remembered; undo reaches back.
    for store in (source, target):
        assert "already" in store.run("load", "rain", source.folder / "rain.csv").stderr
        later = "station,time,PRE\nA,2024-07-01 10:00,7\n"
        store("load", "rain", store.write("later.csv", later))
        store("undo", "rain", 2)
        add_file(store, "c.bin", b"more")
    assert target("query", "rain") == source("query", "rain")
    assert target("files", "get", "in/c.bin") == "more"
    server.request("PUT", "/v1/files/d.txt", "d", headers=token, status=201)

    if second == "cluster":
        counts = {part["dataset"]: part["documents"] for part in target.report("reindex")["index"]}
        assert (counts["rain"], counts[None]) == (4, 6)
        assert "in/b.bin" in target("search", "b.bin")


@pytest.mark.both_profiles
def test_a_backup_under_writes_has_each_rows_file_and_station(hymet, server, make_store):
    stop = threading.Event()
    server.writer  # noqa: B018 (it makes the token)

    def write(name):
        for number in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            station = f"{name}{number}"
            text = f"station,time,lat,lon,x\n{station},2024-07-01,30,110,{number}\n"
            text += f"{name},2024-07-01,30,110,{number}\n"
            server.write("PUT", f"/v1/files/{station}", text, status=201)
            server.write("POST", f"/v1/datasets/{name}/rows", text)

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, name) for name in "ab"]
        try:
            eventually(lambda: len(hymet.rows("dataset", "ls")) == 2)
            for round_ in range(3):
                hymet("backup", "backup")
                shutil.copytree(hymet.folder / "backup", hymet.folder / f"backup{round_}")
        finally:
            stop.set()
        for writer in writers:
            writer.result()

    for round_ in range(3):
        restored = make_store("embedded")
        restored("restore", hymet.folder / f"backup{round_}")
        restored("files", "export", "out")
        files = {path.name for path in (restored.folder / "out").iterdir()}
        stations = {row["station"] for row in restored.rows("stations", "ls")}
        for name in "ab":
            revision = restored.report("dataset", "show", name)["revision"]
            assert restored("history", name) == hymet("history", name, "--as-of", revision)
            own = {row["station"] for row in restored.rows("query", name)} - {name}
            assert len(own) == revision
            assert own <= files & stations


@pytest.mark.parametrize("profile", PROFILES)
def test_new_commits_are_later_than_restored_ones_whatever_the_clock(hymet, make_store, profile):
    hymet.env |= shifted("@2112-07-01 00:00:00")
    load(hymet, "A,2024-07-01,1")
    target = make_store(profile)
    move(hymet, target)
    load(target, "A,2024-07-01,2")
    times = {row["revision"]: row["written"] for row in target.rows("dataset", "log", "obs")}
    assert times["1"].startswith("2112")
    assert times["1"] < times["2"]


@pytest.mark.parametrize("profile", PROFILES)
def test_nothing_cached_before_a_restore_is_served(hymet, make_store, serve, tmp_path, profile):
    """Case 18, for a server that keeps its folder, its name and its Redis."""
    command = json.dumps([sys.executable, "-c", "import time; print(time.time_ns())"])
    load(hymet, "A,2024-07-01,1")
    target = make_store(profile)
    with single_redis(tmp_path / "redis") as redis:
        toml = f'[redis]\nurl = "{redis.url}"\n[model.m]\ncommand = {command}\n'
        configure(target, toml)
        server = serve(target)

        def run_model():
            return target.run("model", "run", "m", "-", stdin="{}").stdout

        old_result = run_model()
        assert run_model() == old_result
        move(hymet, target)
        assert run_model() != old_result
        tags = [await_hit(server).headers["ETag"]]

        target("dataset", "drop", "obs", "--yes")
        target("restore", hymet.folder / "backup")
        answer = server.get("/v1/datasets/obs/rows")
        assert not is_hit(answer)
        assert answer.headers["ETag"] not in tags
        assert server.stop() == 0


def test_a_pull_goes_on_where_it_was(hymet, make_store, postgres):
    postgres("""drop table if exists gauges; create table gauges (station text, time date, x int);
        insert into gauges values ('A', '2024-07-01', 1)""")
    hymet.write("store/hymet.toml", Database("postgresql", postgres).source("g", "table gauges"))
    for name in ("first", "g"):
        hymet("pull", "g", "--dataset", name)
    hymet("dataset", "drop", "first", "--yes")
    target = make_store("embedded")
    move(hymet, target)
    assert [target.report("pull", "g", "--dataset", n)["loaded"] for n in ("g", "first")] == [0, 1]


@pytest.mark.parametrize(
    ("profile", "toml", "name"),
    [
        ("embedded", "", "hymet.toml"),
        ("embedded", '[watch]\nfolders = ["/srv/incoming"]\n', "hymet.toml.restored"),
        ("cluster", "", "hymet.toml.restored"),
    ],
)
def test_a_configuration_is_used_only_if_it_shares_nothing(make_store, profile, toml, name):
    source, target = make_store(profile), make_store("embedded")
    source.write("store/hymet.toml", f'[[rule]]\nmatch = "*.bin"\ncode = "B"\n{toml}')
    add_file(source, "a.bin", b"a")
    assert move(source, target)["config"] == name
    assert [path.name for path in target.store.glob("hymet.*")] == [name]
    assert (target.store / name).read_text() == (source.store / "hymet.toml").read_text()
    assert (target.store / name).stat().st_mode & 0o077 == 0


def test_a_lease_stays_behind(hymet, make_store, start_server):
    (hymet.folder / "in").mkdir()
    hymet.write("store/hymet.toml", f'[watch]\nfolders = ["{hymet.folder}/in"]\nquiet = "1s"\n')
    start_server()
    hymet.write("in/a.txt", "a")
    eventually(lambda: "in/a.txt" in hymet("files", "ls"))
    target = make_store("embedded")
    move(hymet, target)
    for store, has_lease in [(hymet, True), (target, False)]:
        with lmdb.open(str(store.store / "tables"), max_dbs=32, readonly=True) as tables:
            keys = (
                tables.begin(tables.open_db(b"catalog", create=False))
                .cursor()
                .iternext(values=False)
            )
            assert any(key.startswith(b"\x04l") for key in keys) == has_lease


@pytest.mark.parametrize("profile", PROFILES)
def test_what_has_expired_stays_so_and_the_rest_keeps_its_age(hymet, make_store, profile):
    rule = '[[rule]]\nmatch = "*.bin"\nkeep = "30d"\n'
    hymet.write("store/hymet.toml", rule)
    for month in ("2020-01", "2020-06"):
        hymet.env |= shifted(f"@{month}-02 12:00:00")
        load(hymet, f"A,{month}-01,1")
        add_file(hymet, f"radar_{month.replace('-', '')}01.bin", month)
    hymet("dataset", "set", "obs", "--keep", "30d")
    assert hymet.report("backup", "backup")["packs"] == 2
    hymet.env |= shifted("@2020-06-03 12:00:00")
    hymet("expire", "--yes")
    hymet.env |= shifted("@2020-06-04 12:00:00")
    load(hymet, "A,2020-03-01,1")

    target = make_store(profile)
    target.write("store/hymet.toml", rule)
    move(hymet, target)
    assert len(list((hymet.folder / "backup").rglob("*.avro"))) == 1
    assert "expired" in target.error("files", "get", "in/radar_20200101.bin")
    assert "expired" in target.error("query", "obs", "--at", "2020-01-01")
    assert target("query", "obs") == hymet("query", "obs")
    due = target.report("expire")
    assert (due["files"], due["rows"]) == (1, 2)
