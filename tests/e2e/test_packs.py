"""Packs, as readers other than hymet see them."""

import io
import random
from collections import defaultdict
from datetime import datetime

import fastavro
import pytest
from avro.datafile import DataFileReader
from avro.io import DatumReader

pytestmark = pytest.mark.embedded  # test_cluster_files.py reads packs on HDFS

MIB = 1 << 20


def by_fastavro(pack):
    with pack.open("rb") as stream:
        return list(fastavro.reader(stream))


def by_apache(pack):
    with DataFileReader(pack.open("rb"), DatumReader()) as reader:
        return list(reader)


def packs(hymet):
    return sorted(hymet.store.rglob("*.avro"))


def pack_names(hymet):
    return [str(pack.relative_to(hymet.store / "packs")) for pack in packs(hymet)]


@pytest.mark.parametrize("read", [by_fastavro, by_apache])
@pytest.mark.parametrize("codec", ["", "codec = 'null'", "codec = 'deflate'"])
def test_entries_and_bytes_can_be_rebuilt_from_packs_alone(hymet, read, codec):
    hymet.write("store/hymet.toml", f"[[rule]]\nmatch = '*'\n{codec}")
    files = {
        "in/empty": b"",
        "in/Z_SURF_I_57687_20240701000000_O_AWS_FTM.txt": b"57687 21.5\n" * 500,
        "in/三峡.bin": random.Random(1).randbytes(2 * MIB + 5),
    }
    hymet.write("in/empty", "at first it was not")
    hymet("files", "add", "in")
    for name, content in files.items():
        hymet.write(name, content)
    hymet("files", "add", "in")

    versions = defaultdict(list)
    for record in (record for pack in packs(hymet) for record in read(pack)):
        versions[record["name"], record["received"]].append(record)
    current = {name: versions[name, received] for name, received in sorted(versions)}
    assert len(versions) == 4
    assert {name: b"".join(r["bytes"] for r in rs) for name, rs in current.items()} == files
    for row in hymet.rows("files", "ls"):
        record = current[row["name"]][0]
        for key in ("size", "format", "code", "station"):
            assert str(record[key]) == row[key]
        for key in ("time", "received"):
            assert record[key] == datetime.fromisoformat(row[key])
        assert record["hash"].hex() == row["hash"]


def test_the_listed_offset_is_the_start_of_the_files_block(hymet):
    for name in "abc":
        hymet.write(f"in/{name}", name * 100)
    hymet("files", "add", "in")
    (pack,) = packs(hymet)
    reader = fastavro.block_reader(io.BytesIO(pack.read_bytes()))
    assert reader.metadata["hymet.format"] == "1"
    offsets = {record["name"]: block.offset for block in reader for record in block}
    assert offsets == {row["name"]: int(row["offset"]) for row in hymet.rows("files", "ls")}


def test_text_is_compressed_and_noise_does_not_grow(hymet):
    hymet.write("text_20240101", "57687,2024-07-01T00:00,21.5\n" * 10_000)
    hymet.write("ramp_20240201", bytes(range(256)) * 1000)
    hymet.write("noise_20240301", random.Random(1).randbytes(200_000))
    hymet("files", "add", "text_20240101", "ramp_20240201", "noise_20240301")
    text, ramp, noise = (pack.stat().st_size for pack in packs(hymet))
    assert max(text, ramp) < 10_000
    assert 200_000 < noise < 201_000


def test_a_rule_chooses_code_folder_name_period_and_codec(hymet):
    hymet.write(
        "store/hymet.toml",
        """
        [[rule]]
        match = "W_NAFP_C_ECMF_*C3E*"
        code = "F.0010.0002.S001"
        folder = "/file/NWP_ECMF_DAM"
        pack = "W_NAFP_C_ECMF_%Y%m%d_P_C3E"
        codec = "null"
        """,
    )
    hymet.write("in/W_NAFP_C_ECMF_20210418193848_P_C3E04181200050212001-ACHN", "a")
    hymet.write("in/W_NAFP_C_ECMF_20210419073848_P_C3E04190000050212001-ACHN", "b")
    hymet.write("in/W_NAFP_C_ECMF_20171108054547_P_C1D11080000110800001", "c")
    hymet("files", "add", "in")
    assert pack_names(hymet) == [
        "W_NAFP/W_NAFP_20171108_local_0001.avro",
        "file/NWP_ECMF_DAM/W_NAFP_C_ECMF_20210418_P_C3E_local_0001.avro",
        "file/NWP_ECMF_DAM/W_NAFP_C_ECMF_20210419_P_C3E_local_0001.avro",
    ]
    codecs = [fastavro.reader(io.BytesIO(pack.read_bytes())).codec for pack in packs(hymet)]
    assert codecs == ["deflate", "null", "null"]
    assert len(hymet.rows("files", "ls", "--code", "F.0010.0002.S001")) == 2


def test_rules_that_share_a_pack_but_not_a_codec_each_keep_a_part(hymet):
    codecs = ["null", "deflate", "snappy", "zstandard"]
    rules = [f"[[rule]]\nmatch = '{c}*'\npack = 'all'\ncodec = '{c}'\n" for c in codecs]
    hymet.write("store/hymet.toml", "".join(rules))
    for turn in "12":
        hymet("files", "add", *(hymet.write(codec + turn, codec * 999) for codec in codecs))
    assert len(packs(hymet)) == 4
    for codec in codecs:
        assert hymet("files", "get", codec + "2") == codec * 999


def test_nothing_is_appended_behind_a_torn_tail(hymet):
    hymet("files", "add", hymet.write("a_20240701", "a"))
    (first,) = packs(hymet)
    torn = first.read_bytes() + b"\x02\xc8\x01half a blo"
    first.write_bytes(torn)
    hymet("files", "add", hymet.write("b_20240701", "b"))
    assert first.read_bytes() == torn
    assert [record["bytes"] for record in by_fastavro(packs(hymet)[1])] == [b"b"]
    assert hymet("files", "get", "a_20240701") == "a"


def test_the_hash_is_xxh3_128_as_published(hymet):
    hymet("files", "add", hymet.write("empty", ""))
    assert hymet.rows("files", "ls")[0]["hash"] == "99aa06d3014798d86001c324468d497f"
