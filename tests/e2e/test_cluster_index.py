"""The index changes how long a read takes, and never its answer."""

import json
import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import test_search
from conftest import Server
from index_tap import IndexTap

from scripts.processes import Process, free_ports, wait_until

HOT = ["--where=TEM>=38"]


@pytest.fixture
def tap(cluster):
    tap = IndexTap(cluster.index.address)
    yield tap
    tap.close()


@pytest.fixture
def hymet(cluster, tmp_path, tap):
    node = cluster.node(tmp_path, index=[tap.url])
    yield node
    for name in indexes(node, tap):
        tap.ask("DELETE", f"/{name}")


def indexes(hymet, tap):
    return sorted(tap.ask("GET", f"/{hymet.name}-*/_alias"))


def load(hymet, header, rows, *options):
    text = "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"
    hymet("load", "d", hymet.write("d.csv", text), "--tz=+08:00", "--again", *options)


def load_summer(hymet, day=1):
    """Has too many times for them to be listed, and four rows that are HOT."""
    rows = [
        (f"S{n:02}", f"2024-07-{day:02}T{hour:02}:01", n + hour // 12, 50 + n)
        for n in range(39)
        for hour in (0, 6, 12)
    ]
    load(hymet, "station,time,TEM,RHU", rows)


def route(hymet, *words):
    (explained,) = hymet.rows("query", "d", "--explain", *words)
    return explained


def check_hot(hymet, way, reason="", rows=4):
    explained = route(hymet, *HOT, "--via=index")
    assert (explained["way"], reason in explained["reason"]) == (way, True), explained
    answer = hymet("query", "d", *HOT, "--via=index")
    assert answer == hymet("query", "d", *HOT, "--via=scan")
    assert answer.count("\n") == 1 + rows


def behind(hymet):
    return [part["behind"] for part in hymet.report("status")["index"]]


NUMBERS = ["0", "-0.0", "0.1", "0.10000000000000000001", "0.09999999999999999999", "-3.5", "35"]
NUMBERS += ["9007199254740993", "9007199254740992", "1e320", "-1e-330"]
CELLS = [*NUMBERS, "", "", "999999", "0.06s", "<31"]
TEXTS = ["雾", "a*", "x" * 300]
PLACES = [(10, 179.9), (10, -179.9), (10, 180), (-5, 359), (28.1, 112.8), ("", "")]
BOXES = ["179,0,-179,20", "-2,-5,0,0", "112.8,28.1,113,29", "350,-90,181,90", "180,10,180,10"]
SHAPES = [
    [],
    ["--from=2024-07-02", "--to=2024-07-03T04:00"],
    ["--station=S1,S_2"],
    ["--quality=0"],
    ["--latest"],
    ["--agg=count(*),sum(PRE_1h)", "--every=1d", "--from=2024-07-02T12:00", "--day-ends=20:00"],
    ["--agg=max(PRE_1h)", "--rolling=30h", "--from=2024-07-03"],
    ["--agg=count(A)", "--by=all"],
]


def random_condition(dice, depth=2):
    if depth and dice.random() < 0.6:
        left, right = (random_condition(dice, depth - 1) for _ in range(2))
        return dice.choice([f"not ({left})", f"({left}) and ({right})", f"({left}) or ({right})"])
    compare = dice.choice(["=", "!=", "<", "<=", ">", ">="])
    return dice.choice(
        [
            *[f"A {compare} {dice.choice(NUMBERS)}"] * 5,
            f"PRE_1h {compare} 0",
            f"B {compare} {dice.choice(NUMBERS)}",
            f"A {compare} B",
            f"note {compare} '{dice.choice(TEXTS)}'",
            dice.choice(["A is missing", "note is not missing", "PRE_1h_state = 'trace'"]),
        ]
    )


def random_write(hymet, dice, keyed):
    rows = {
        (
            dice.choice(["S1", "S_2", "站 3"]),
            f"2024-07-0{dice.randint(1, 4)}T0{dice.randint(0, 5)}:07",
        )
        + ((dice.choice([850, 500]),) if keyed else ())
        for _ in range(40)
    }
    cells = [
        (*key, dice.choice(CELLS), dice.choice(NUMBERS), dice.choice([0, 2]))
        + (dice.choice([0, 1.5, 999990, ""]), dice.choice([*TEXTS, ""]))
        + (dice.choice(PLACES) if keyed else ())
        for key in sorted(rows)
    ]
    header = f"station,time,{'p,' * keyed}A,B,Q_A,PRE_1h,note{',lat,lon' * keyed}"
    mark = dice.choice([[], ["--correction=CCA"]])
    load(hymet, header, cells, "--missing=999999", *mark, *["--key=p"] * keyed)


@pytest.mark.parametrize("seed", range(int(os.environ.get("HYMET_SEEDS", 2))))
def test_the_index_and_a_scan_agree(cluster, hymet, tap, seed):
    dice = random.Random(seed)
    with (hymet.store / "hymet.toml").open("a") as toml:
        toml.write('[cluster.dataset.d]\nindexed = ["A", "pre_*", "note"]\n')
    narrowed = 0
    for turn in range(4):
        latitude, longitude = dice.choice(PLACES[:-1])
        places = f"id,lat,lon,valid_from\nS1,{latitude},{longitude},2024-07-0{turn + 1}\n"
        random_write(hymet, dice, keyed=seed % 2)
        if turn in (0, 2):
            hymet("reindex")
        hymet("stations", "load", hymet.write("s.csv", places))
        what = dice.choice([[], ["--elements=A"]])
        hymet("withdraw", "d", f"--at=2024-07-0{turn + 1}T02:07", *what)
        newest = int(route(hymet)["revision"])
        questions = [
            [
                "--where=" + random_condition(dice),
                f"--as-of={dice.choice([newest, dice.randint(1, newest)])}"
                if dice.random() < 0.5
                else f"--bbox={dice.choice(BOXES)}"
                if dice.random() < 0.5
                else "--tz=UTC",
                *dice.choice(SHAPES),
            ]
            for _ in range(16)
        ]
        for words in questions:
            if "--quality=0" in words:
                words.append("--elements=A")
            by_index, by_scan = (
                hymet("query", "d", *words, f"--via={v}") for v in ["index", "scan"]
            )
            assert by_index == by_scan, words
        explained = route(hymet, "--where=A=35", "--via=index")
        assert explained["way"] == "index", explained
        narrowed += int(explained["proposed"]) < len(hymet.rows("query", "d")) / 2
    assert narrowed


def test_it_proposes_little_more_than_what_matches(hymet):
    values = [*NUMBERS, "999999"]
    rows = [("S", f"2024-07-{n + 1:02}T00:01", a, *PLACES[n % 5]) for n, a in enumerate(values)]
    load(hymet, "station,time,A,lat,lon", rows, "--missing=999999")
    hymet("reindex")
    expected = {
        "--where=A>0": (7, 8),
        "--where=A=0": (2, 2),
        "--where=A>0.1 and A<1": (1, 2),
        "--where=A>9007199254740992": (2, 3),
        "--where=not A<=35": (4, 4),
        "--where=A is missing": (1, 1),
        "--bbox=179,0,-179,20": (8, 8),
        "--bbox=-1,-5,-1,-5": (2, 2),
    }
    found = {
        word: (
            len(hymet.rows("query", "d", word, "--via=index")),
            int(route(hymet, word, "--via=index")["proposed"]),
        )
        for word in expected
    }
    assert found == expected


def test_a_query_takes_the_cheaper_way(hymet, tap):
    load_summer(hymet)
    assert route(hymet, *HOT, "--via=index")["reason"] == "the index is not built yet"
    hymet("reindex")
    wait_until(lambda: route(hymet, *HOT)["way"] == "index", "a query to use the index")
    assert route(hymet, *HOT, "--via=index") == {
        "way": "index",
        "stations": "39",
        "proposed": "4",
        "revision": "1",
        "tables": "d_1",
        "reason": "the index picks from about 156 rows",
    }
    tap.paths.clear()
    assert route(hymet, *HOT, "--at=2024-07-01T06:01")["way"] == "keys"
    assert route(hymet, *HOT, "--station=S01")["way"] == "scan"
    assert route(hymet, *HOT, "--latest")["way"] == "scan"
    assert not tap.paths


def test_many_matches_come_in_pages_or_by_a_scan(hymet):
    rows = [
        (f"S{n}", f"2024-07-{d + 1:02}T00:{m:02}", 40)
        for n in range(20)
        for d in range(4)
        for m in range(20)
    ]
    load(hymet, "station,time,TEM", rows)
    hymet("reindex")
    check_hot(hymet, "index", rows=1600)
    wait_until(lambda: "would propose more" in route(hymet, *HOT)["reason"], "a scan to be chosen")


def test_answers_are_right_with_the_index_behind_down_or_hung(cluster, hymet, tap, tmp_path):
    load_summer(hymet)
    hymet("reindex")
    tap.meddle = tap.hang
    load_summer(hymet, day=2)
    assert route(hymet, *HOT)["way"] == "scan"
    assert len(hymet.rows("query", "d", *HOT)) == 8

    tap.meddle = lambda path, body: None
    assert behind(hymet) == [1]
    check_hot(hymet, "index", "the log adds the last 1 revision", rows=8)

    (port,) = free_ports(1)
    nowhere = f"http://127.0.0.1:{port}"
    cut_off = cluster.node(tmp_path / "cut", hymet.name, index=[nowhere])
    check_hot(cut_off, "scan", f"the index at 127.0.0.1:{port}", rows=8)
    assert f"127.0.0.1:{port}" in cut_off.error("reindex")
    assert f"index at 127.0.0.1:{port}: down" in cut_off.run("status", status=1).stdout
    check_hot(cluster.node(tmp_path / "two", hymet.name, index=[nowhere, tap.url]), "index", rows=8)
    check_hot(cluster.node(tmp_path / "none", hymet.name, index=None), "scan", "no index", rows=8)


def delete_documents(tap, name, query):
    hits = tap.ask("POST", f"/{name}/_search", {"size": 1000, "query": query})["hits"]["hits"]
    lines = "".join(json.dumps({"delete": {"_id": hit["_id"]}}) + "\n" for hit in hits)
    tap.ask("POST", f"/{name}/_bulk?refresh=true", lines)


HARMS = {
    "deleted": lambda tap, name: tap.ask("DELETE", f"/{name}"),
    "emptied": lambda tap, name: delete_documents(tap, name, {"match_all": {}}),
    "thinned": lambda tap, name: delete_documents(tap, name, {"term": {"station": "S38"}}),
}


@pytest.mark.parametrize("harm", HARMS.values(), ids=HARMS)
def test_an_index_that_someone_harms_is_distrusted_and_made_again(hymet, tap, harm):
    load_summer(hymet)
    hymet("reindex")
    (name,) = indexes(hymet, tap)
    harm(tap, name)
    check_hot(hymet, "scan")
    assert behind(hymet) == [1]
    hymet("reindex")
    check_hot(hymet, "index")

    # The same, between a writer's documents and its marker.
    harms = [harm]

    def meddle(path, _body):
        if path.endswith("_refresh") and harms:
            tap.ask("POST", path)
            harms.pop()(tap, name)

    load_summer(hymet, day=2)
    tap.meddle = meddle
    hymet("reindex")
    assert not harms
    check_hot(hymet, "index", rows=8)


def test_a_busy_index_is_asked_again(hymet, tap):
    def refuse_each(body):
        items = [{"index": {"status": 429}}] * (body.count(b"\n") // 2)
        return 200, json.dumps({"items": items}).encode()

    refusals = [refuse_each, lambda body: (429, b"{}")]
    tap.meddle = lambda path, body: refusals.pop()(body) if "_bulk" in path and refusals else None
    load_summer(hymet)
    hymet("reindex")
    assert not refusals
    check_hot(hymet, "index")


def test_an_index_of_another_store_with_the_same_name_is_not_used(cluster, hymet, tap, tmp_path):
    other = cluster.node(tmp_path / "other")
    load_summer(other, day=2)
    load_summer(hymet)
    hymet("reindex")
    (name,) = indexes(hymet, tap)
    tap.ask("PUT", f"/{name}/_block/write")
    copy = name.replace(hymet.name, other.name)
    writable = {"settings": {"index.blocks.write": None}, "aliases": {f"{copy}-write": {}}}
    tap.ask("POST", f"/{name}/_clone/{copy}", writable)
    wait_until(lambda: "other data" in route(other, *HOT, "--via=index")["reason"], "the copy")
    other("reindex")
    check_hot(other, "index")
    other("dataset", "drop", "d", "--yes")
    other("reindex")
    assert not indexes(other, tap)


def test_servers_keep_it_up_to_date_whatever_elements_each_chooses(
    cluster, hymet, tap, tmp_path, start_server
):
    load_summer(hymet)
    extra = '[cluster.dataset.d]\nindexed = ["rhu", "TME"]\n'
    changed = cluster.node(tmp_path / "changed", hymet.name, extra=extra)
    servers = [start_server(), start_server(), Server(changed, "serve")]
    try:
        load_summer(hymet, day=2)
        wait_until(lambda: behind(hymet) == behind(changed) == [0], "the index to catch up")
        assert "with RHU; 'TME' in 'indexed' matches no element" in changed("status")
        for node, proposed in [(hymet, "8"), (changed, "234")]:
            check_hot(node, "index", rows=8)
            assert route(node, *HOT, "--via=index")["proposed"] == proposed

        with ThreadPoolExecutor() as pool:
            rebuilding = pool.submit(hymet, "reindex", "--rebuild")
            while not rebuilding.done():
                rows = servers[0].get(
                    "/v1/datasets/d/rows", headers={"Cache-Control": "no-cache"}, where="TEM>=38"
                )
                assert len(rows.json["rows"]) == 8
            rebuilding.result()
        check_hot(hymet, "index", rows=8)

        hymet("dataset", "drop", "d", "--yes")
        wait_until(lambda: not indexes(hymet, tap), "the indexes to go")
    finally:
        assert servers[2].stop() == 0


def test_searches_agree_with_the_index_missing_current_or_behind(hymet, tap):
    test_search.fill(hymet)
    test_search.check_searches(hymet)
    hymet("reindex")
    test_search.check_searches(hymet)
    assert any("-files-1/_count" in path for path in tap.paths[-3:])

    # The newest files are more than a page of proposals, some with two versions.
    names = [f"more/雨_{n:03}_202408{n % 2 + 1:02}.txt" for n in range(300)]
    for content, count in [("one", 300), ("two", 100)]:
        for name in names[:count]:
            hymet.write(name, content)
        hymet("files", "add", "more")
        for _ in range(2):
            found = [row["name"] for row in hymet.rows("search", "雨", "--limit=200")]
            assert found == names[1::2] + names[:100:2]
            hymet("reindex")


def test_javas_avro_reader_opens_a_file_from_its_document(cluster, hymet, tap):
    for name in ["before", "wanted"]:
        hymet.write(f"in/{name}_20240701.txt", name * 100)
    hymet("files", "add", "in")
    hymet("reindex")
    query = {"query": {"term": {"name": "in/wanted_20240701.txt"}}}
    (hit,) = tap.ask("POST", f"/{hymet.name}-files-1/_search", query)["hits"]["hits"]
    document = hit["_source"]
    assert (document["size"], document["format"], document["time"]) == (600, "txt", 1719792 * 10**9)
    program = Path(__file__).parent / "java" / "ReadBlock.java"
    path = f"/{hymet.name}/{document['pack']}"
    printed = cluster.namenode.run(program, path, str(document["offset"]))
    assert printed == b"in/wanted_20240701.txt\n" + b"wanted" * 100


def test_status_works_while_hbase_is_down(cluster, tmp_path):
    well = cluster.node(tmp_path / "well", redis=True).report("status")
    assert {service["service"] for service in well["services"]} == {
        "HDFS",
        "HDFS files",
        "HBase",
        "index",
        "Redis",
    }
    assert well["healthy"]

    (port,) = free_ports(1)
    node = cluster.node(tmp_path / "cut", hbase=[f"127.0.0.1:{port}"], timeout="1s", index=None)
    status = json.loads(node.run("status", "--json", status=1).stdout)
    assert f"HBase at 127.0.0.1:{port}" in status["faults"]
    assert (status["healthy"], status["datasets"], status["files"]) == (False, None, None)


NGINX = """daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
  access_log off; client_max_body_size 0;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
  uwsgi_temp_path tmp; scgi_temp_path tmp;
  server {{
    listen 127.0.0.1:{port} ssl; ssl_certificate ca.pem; ssl_certificate_key key.pem;
    auth_basic index; auth_basic_user_file users;
    location /es/ {{ proxy_pass http://{index}/; }}
  }}
}}"""


def test_https_and_passwords(cluster, hymet, tmp_path):
    (port,) = free_ports(1)
    hymet.write("nginx/nginx.conf", NGINX.format(port=port, index=cluster.index.address))
    folder = hymet.write("nginx/users", "hymet:{PLAIN}s3cr@t/x\n").parent
    certify = (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out ca.pem -subj /CN=index"
    )
    subprocess.run(
        [*certify.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=folder, check=True
    )
    nginx = Process(folder, [port])
    nginx.spawn(["/usr/sbin/nginx", "-e", "stderr", "-p", folder, "-c", "nginx.conf"])
    try:
        nginx.await_ready((folder / "nginx.pid").exists)
        load_summer(hymet)
        address = f"127.0.0.1:{port}"
        right = {
            "index": [f"https://{address}/es"],
            "index_user": "hymet",
            "index_password": "s3cr@t/x",
            "index_ca_file": "../../nginx/ca.pem",
        }
        in_url = {"index": [f"https://hymet:s3cr%40t%2Fx@{address}/es"]}
        for change, trouble in [
            ({}, None),
            (in_url | {"index_user": None, "index_password": None}, None),
            ({"index_password": "s3cr3t"}, "refused the login"),
            (in_url | {"index_ca_file": None}, "certificate"),
        ]:
            node = cluster.node(tmp_path / "node", hymet.name, **right | change)
            runs = [node.run(word, status=1 if trouble else 0) for word in ["reindex", "status"]]
            check_hot(node, "scan" if trouble else "index", trouble or "")
            for done in runs:
                assert "s3cr" not in done.stdout + done.stderr
                assert not trouble or (
                    trouble in done.stdout + done.stderr and address in done.stderr
                )
    finally:
        nginx.kill()
