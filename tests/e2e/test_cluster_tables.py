"""Wide rows in HBase: their form, their element groups, and a gateway that fails."""

import json
import re
import socket
from decimal import Decimal
from pathlib import Path

import pytest
from conftest import Hymet
from thrift_tap import Tap

from scripts.processes import free_ports

ROUTINE = [f"E{number}" for number in range(48)]


def test_a_plain_client_reads_the_rows(cluster, tmp_path):
    hymet = cluster.node(tmp_path)
    hymet("stations", "load", hymet.write("s.csv", "id,name,lat,lon\n57_687,长沙,28.1,112.8\n"))
    columns = ["TEM", "PRE_1h", "GST_5cm", "Q_GST_5cm", "note", *ROUTINE]
    rows = f"station,time,{','.join(columns)}\n57_687,2024-07-01 08:00,21.0,999990,25.5,0,雾"
    options = ["--tz", "+08:00", "--code", "A.0012.0001.S001"]
    hymet("load", "surface", hymet.write("a.csv", rows + ",999999" * len(ROUTINE)), *options)
    hymet(
        "load",
        "surface",
        hymet.write("b_CCA.csv", "station,time,TEM\n57_687,2024-07-01 08:00,12\n"),
    )
    hymet(
        "load",
        "探空",
        hymet.write("c.csv", "station,time,p,t\nA,1958-01-02,850,0.06s\n"),
        "--key=p",
    )
    hymet("load", "gone", "b_CCA.csv", "--tz", "UTC")
    hymet("dataset", "drop", "gone", "--yes")

    printed = cluster.hbase.run(Path(__file__).parent / "java" / "PrintRows.java", hymet.name)
    lines = [line.split("\t") for line in printed.decode().splitlines() if "\t{" in line]
    stored = {(table, key): json.loads(row, parse_float=Decimal) for table, key, row in lines}
    key = "57%5f687_20240701000000000000_A.0012.0001.S001"
    station = {"id": "57_687", "name": "长沙", "lat": Decimal("28.1"), "lon": Decimal("112.8")}
    assert stored == {
        ("surface_1", key): {
            "format": 1,
            "origin": [1, 0, 0],
            "values": {"TEM": 12, "PRE_1h": {"state": "trace"}, "note": "雾"}
            | dict.fromkeys(ROUTINE),
            "origins": {"TEM": [2, 0, 1]},
            "station": station,
        },
        ("surface_1.soil", key): {
            "format": 1,
            "origin": [1, 0, 0],
            "values": {"GST_5cm": Decimal("25.5"), "Q_GST_5cm": 0},
            "station": station,
        },
        ("dataset_2", "A_19580102------------_探空_850"): {
            "format": 1,
            "origin": [1, 0, 0],
            "keys": {"p": 850},
            "values": {"t": {"value": Decimal("0.06"), "note": "s"}},
            "station": {"id": "A"},
        },
    }


@pytest.fixture
def tap(cluster):
    opened = Tap(cluster.gateway.address)
    yield opened
    opened.close()


def test_a_query_reads_only_the_groups_that_it_needs(cluster, tmp_path, tap):
    groups = '[{ name = "soil", elements = ["gst*"] }, { name = "late", elements = ["x"] }]'
    hymet = cluster.node(
        tmp_path / "cluster", hbase=[tap.address], extra=f"[cluster.dataset.d]\ngroups = {groups}\n"
    )
    embedded = Hymet(tmp_path / "embedded")
    for node in (hymet, embedded):
        node(
            "load",
            "d",
            node.write("a.csv", "station,time,TEM,GST\nA,2024-01-01,1,2\nA,2024-01-02,3,\n"),
        )
        node(
            "load",
            "d",
            node.write("b.csv", "station,time,x,GST\nA,2024-01-02,4,5\nB,2024-01-01,6,\n"),
        )
        node("withdraw", "d", "--station", "B", "--at", "2024-01-01")

    for elements, tables in {
        "TEM": {""},
        "GST": {".soil"},
        "x": {"", ".late"},
        "GST,TEM": {"", ".soil"},
    }.items():
        calls = []
        tap.before = lambda _name, call, calls=calls: calls.append(call[:100])
        for revision in (2, 3):
            words = ("query", "d", "--elements", elements, "--as-of", revision)
            assert hymet(*words) == embedded(*words)
        assert (
            set(re.findall(r":d_1((?:\.[a-z]{4})?)", b"".join(calls).decode("latin-1"))) == tables
        )
    changes = [
        [row | {"written": 0, "source": 0} for row in node.rows("changes", "d", "--since", 1)]
        for node in (hymet, embedded)
    ]
    assert changes[0] == changes[1] != []


def test_keys_of_any_spelling_stay_apart(cluster, tmp_path):
    stations = ["1", "1_", "1%5f", "1 2", "10", "é", "1_20240101000000000000"]
    times = ["0001-01-01T00:00:00Z", "1969-12-31T23:59:59.999999Z", "9999-12-31T23:59:59Z"]
    keys = ["", "_", "a_b", "'a", "a", "_" * 255, "_" * 256]
    rows = [(s, t, k, j) for s in stations for t in times for k in keys for j in ("", "a")]
    text = "".join(f"{','.join(row)},{number}\n" for number, row in enumerate(rows))
    answers = []
    for node in (cluster.node(tmp_path / "cluster"), Hymet(tmp_path / "embedded")):
        node("load", "d", node.write("a.csv", f"station,time,k,j,v\n{text}"), "--key", "k,j")
        answers.append(
            [node.rows("query", "d", *more) for more in ([], ["--latest"], ["--at", times[1]])]
        )
    assert answers[0] == answers[1]
    assert len(answers[0][0]) == len(rows)


def test_a_row_too_large_for_hbase_is_refused_and_blocks_nothing(cluster, tmp_path):
    hymet = cluster.node(tmp_path)
    cells = ",".join(["x" * 1_000_000] * 10)
    large = hymet.write("a.csv", f"station,time,{','.join(ROUTINE[:10])}\nA,2024-01-01,{cells}\n")
    assert "A_20240101" in hymet.error("load", "d", large)
    assert hymet.rows("dataset", "ls") == []
    assert hymet.report("load", "d", hymet.write("b.csv", "station,time,v\nA,2024-01-01,1\n"))[
        "new"
    ]


def test_a_gateway_that_is_down_or_silent_is_named_and_passed_over(cluster, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        silent, down = f"127.0.0.1:{listener.getsockname()[1]}", f"127.0.0.1:{free_ports(1)[0]}"
        message = cluster.node(tmp_path, hbase=[down, silent], timeout="1s").error("dataset", "ls")
    assert f"{down} cannot be reached" in message
    assert f"{silent} was silent for 1 s" in message
    assert "HBase" in message
    hymet = cluster.node(tmp_path, hbase=[down, cluster.gateway.address, down])
    assert hymet("token", "create", "t", "--scope", "read")
    assert [row["name"] for row in hymet.rows("token", "ls")] == ["t"]


def test_another_service_on_the_gateways_port_is_named(cluster, tmp_path):
    hymet = cluster.node(tmp_path, hbase=[cluster.namenode.address], timeout="2s")
    assert f"HBase at {cluster.namenode.address}" in hymet.error("dataset", "ls")


@pytest.mark.embedded
def test_a_cluster_never_hides_an_embedded_store(hymet):
    hymet("load", "d", hymet.write("a.csv", "station,time,v\nA,2024-01-01,1\n"))
    hymet.write(
        "store/hymet.toml", '[cluster]\nhdfs = ["http://127.0.0.1:1"]\nhbase = ["127.0.0.1:1"]\n'
    )
    assert "holds an embedded store" in hymet.error("dataset", "ls")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('hbase = ["127.0.0.1:1"]', "hdfs"),
        ('hdfs = ["nn1:9870"]\nhbase = ["127.0.0.1:1"]', "must start with http://"),
        ('hdfs = ["http://127.0.0.1:1"]\nhbase = ["thrift1"]', "the host and port"),
        ('name = "Hunan-1"', "lower-case"),
        ("hbsae = []", "Did you mean 'hbase'?"),
    ],
)
@pytest.mark.embedded
def test_mistakes_in_the_section_are_named(hymet, keys, message):
    hymet.write("store/hymet.toml", f"[cluster]\n{keys}\n")
    assert message in hymet.error("dataset", "ls")
