"""`search` and `status`. test_cluster_index.py puts the same searches to a cluster."""

import pytest

from scripts.processes import free_ports

STATIONS = """id,name,lat,lon,region,basin,aliases,valid_from
57687,长沙,28.1,112.8,430104,湘江,0-20000-0-57687,
51463,Ürümqi,43.8,87.6,650100,,,
91680,Nadi,-17.8,177.4,,,,2000-01-01
91680,Nadi Bay,-17.8,-179.5,,,,2024-07-02
"""
SURFACE = "station,time,TEM,气压\n57687,2024-07-01T08:00,21,1\n51463,2024-07-02T08:00,30,2\n"
SHIPS = """station,time,lat,lon,SST
A,2024-07-05T00:00,10,179,28
A,2024-07-06T00:00,11,-178,29
"""
AWS = "in/Z_SURF_I_57687_20240701000000_O_AWS_FTM.txt"
NADI_1 = "in/Z_SURF_I_91680_20240701060000_O_AWS_FTM.txt"
NADI_3 = "in/Z_SURF_I_91680_20240703000000_O_AWS_FTM.txt"
CHART = "in/长沙雷达图_20240704.PNG"
ODD = 'in/Ärger "a*b" (x) OR y_20240705.txt'
LONG = f"in/{'d' * 200}/{'长' * 80}/tail_20240706.txt"

SEARCHES = [
    (["长沙"], ["57687", CHART]),
    (["雷"], [CHART]),
    (["湘"], ["57687"]),
    (["气压"], ["surface"]),
    (["ÜRÜM"], ["51463"]),
    (["äRGER"], [ODD]),
    (["５７６８７"], ["57687", AWS]),
    (["0-20000"], ["57687"]),
    (["4301"], ["57687"]),
    (["a.0012"], ["surface"]),
    (["surf"], ["surface", NADI_3, NADI_1, AWS]),
    (["surf_aws"], [NADI_3, NADI_1, AWS]),
    (["aws　91680", "0703"], [NADI_3]),
    (["png"], [CHART]),
    (["ng", "--kind=file"], [CHART]),
    (["*"], [ODD]),
    (['"a*b"', "(x)", "OR"], [ODD]),
    (["a?b"], []),
    (["name:*", '"}}'], []),
    (["tail"], [LONG]),
    (["nadi"], ["91680"]),
    (["bay", "--to=2024-07-01"], []),
    (["--from=2024-07-03", "--to=2024-07-04"], [CHART, NADI_3]),
    (["--from=2024-07-01", "--to=2024-07-01T01:00"], ["surface", AWS]),
    (["--to=2024-07-01T08:00", "--tz=+08:00"], ["surface", AWS]),
    (["--bbox=112,28,113,28.1"], ["surface", "57687", AWS]),
    (["--bbox=177,-18,178,-17"], ["91680", NADI_1]),
    (["--bbox=179,-20,-179,0"], ["91680", NADI_3]),
    (["--bbox=179,-20,-179,0", "--to=2024-07-01"], []),
    (["--bbox=179.5,0,-170,20"], ["ships", "A"]),
    (["--bbox=179.5,0,-170,20", "--to=2024-07-05"], []),
    (["--limit=2"], ["ships", "surface", "51463", "57687", LONG, ODD]),
]


def fill(hymet):
    hymet("stations", "load", hymet.write("stations.csv", STATIONS))
    options = ["--tz=+08:00", "--code=A.0012.0001.S001"]
    hymet("load", "surface", hymet.write("surface.csv", SURFACE), *options)
    hymet("load", "ships", hymet.write("ships.csv", SHIPS), "--tz=UTC")
    for name in [AWS, NADI_1, NADI_3, CHART, ODD, LONG]:
        hymet.write(name, "one")
    hymet("files", "add", "in")
    hymet.write(AWS, "second")
    hymet("files", "add", "in")


def check_searches(hymet):
    found = [
        (words, [row["name"] for row in hymet.rows("search", *words)]) for words, _ in SEARCHES
    ]
    assert found == SEARCHES


def test_searches_find_datasets_stations_and_files(hymet):
    fill(hymet)
    check_searches(hymet)


def test_a_search_over_http_describes_what_it_finds_and_says_when_there_is_more(hymet, server):
    fill(hymet)
    found = server.get("/v1/search", text="surf", limit=1, to="2024-07-01", tz="+08:00").json
    span = ["2024-07-01T08:00:00+08:00", "2024-07-02T08:00:00+08:00"]
    assert found == {
        "columns": ["kind", "name", "about", "first", "last", "lat", "lon"],
        "rows": [
            ["dataset", "surface", "A.0012.0001.S001", *span, None, None],
            [
                "file",
                NADI_1,
                "SURF_AWS txt 91680",
                *["2024-07-01T14:00:00+08:00"] * 2,
                -17.8,
                177.4,
            ],
        ],
        "more": ["file"],
    }
    assert "More files match" in hymet.run("search", "surf", "--limit=1").stderr
    assert "not UTF-8" in server.get("/v1/search", text="长沙".encode("gbk"), status=400).text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--kind=files"], "Did you mean 'file'"),
        (["--bbox=1,2,3"], "not four numbers"),
        (["--from=2024-07-02", "--to=2024-07-01"], "later than"),
    ],
)
def test_a_wrong_search_is_refused(hymet, words, message):
    hymet("token", "create", "reader", "--scope=read")
    assert message in hymet.error("search", *words, status=2)


@pytest.mark.embedded
def test_status_counts_what_a_store_holds(hymet, server):
    fill(hymet)
    for status in [hymet.report("status"), server.get("/v1/status").json]:
        assert status.pop("disk")["used"] > 0
        assert status == {
            "profile": "embedded",
            "cluster": None,
            "datasets": [{"name": name, "rows": 2, "revision": 1} for name in ["ships", "surface"]],
            "files": {"count": 7, "bytes": 24},
            "index": [],
            "services": [],
            "faults": [],
            "healthy": True,
        }
    assert hymet.report("reindex")["index"] == []
    explained = server.get("/v1/datasets/surface/rows", explain="", where="TEM>25").json
    assert explained["rows"][0][:5] == ["scan", 2, None, 1, "surface"]


def test_status_fails_while_redis_is_down(hymet):
    (port,) = free_ports(1)
    hymet.write("store/hymet.toml", f'[redis]\nurl = "redis://:hunter2@127.0.0.1:{port}"\n')
    done = hymet.run("status", status=1)
    assert f"Redis at 127.0.0.1:{port}: down" in done.stdout
    assert f"cannot use Redis at 127.0.0.1:{port}" in done.stderr
    assert "hunter2" not in done.stdout + done.stderr
