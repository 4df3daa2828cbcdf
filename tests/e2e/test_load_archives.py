"""Compressed files and archives, around any format."""

import bz2
import gzip
import io
import lzma
import random
import subprocess
import tarfile
import zipfile

import pytest
from loading import lines, load, refusal

A = b"station,time,TEM\nA,2024-01-01,1.5\n"
B = b'{"station": "B", "time": "2024-01-01", "TEM": 2.5}\n'
ROWS = ["A,2024-01-01,1.5", "B,2024-01-01,2.5"]


def zstd(content):
    return subprocess.run(["zstd", "-c"], input=content, capture_output=True, check=True).stdout


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            entry.type = tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE
            archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()


COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstd]
ARCHIVERS = {
    "zip": zipped,
    "stored": lambda files: zipped(files, zipfile.ZIP_STORED),
    "tar": tarred,
    "tar.gz": lambda files: gzip.compress(tarred(files)),
    "tar.bz2": lambda files: bz2.compress(tarred(files)),
}


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_compressed_streams_that_were_joined_load_whole(hymet, compress):
    load(hymet, compress(A) + compress(b"B,2024-01-01,2.5\n"), name="in")
    assert lines(hymet) == ROWS


@pytest.mark.parametrize("archive", ARCHIVERS.values(), ids=ARCHIVERS)
def test_an_archive_gives_its_data_and_names_what_it_passed_over(hymet, archive):
    files = {
        "data/": b"",
        "data/武汉.csv": A,
        "inner.zip": zipped({"b.json.gz": gzip.compress(B)}),
        "__MACOSX/data/._武汉.csv": b"\0\5\26\7",
        "data/.DS_Store": b"\0\0\0\1",
        "README.txt": b"Temperatures, in degrees.",
        "Metadaten_Geographie_01766.txt": b"Stations_id;Stationshoehe\n1766;48\n",
    }
    said = " ".join(load(hymet, archive(files), name="in")["decisions"])
    assert lines(hymet) == ROWS
    assert "passed over 'README.txt', 'Metadaten_Geographie_01766.txt';" in said
    for station, source in [("A", "in/data/武汉.csv"), ("B", "in/inner.zip/b.json.gz")]:
        assert source in hymet("history", "d", "--station", station, "--at", "2024-01-01")


def test_members_are_chosen_by_name_and_give_their_own_names(hymet):
    archive = zipped({"2024/A.csv": b"time,TEM\n2024-01-01,1.5\n", "sites.csv": b"id,x\nA,1\n"})
    message = refusal(hymet, archive, "--name-pattern", "{station}.csv", name="in.zip")
    assert "in.zip/sites.csv" in message
    assert "--member" in message
    assert "only '2024/A.csv', 'sites.csv'" in refusal(hymet, archive, "--member", "*.txt")
    load(hymet, archive, "--name-pattern", "{station}.csv", "--member", "2024/*")
    assert lines(hymet) == ROWS[:1]


def test_a_replayed_member_does_not_undo_a_fix(hymet):
    load(hymet, zipped({"a.csv": A}), name="monday.zip")
    load(hymet, A.replace(b"1.5", b"7"), name="fix.csv")
    load(hymet, gzip.compress(tarred({"a.csv": A, "b.json": B})), name="week.tgz")
    assert lines(hymet) == ["A,2024-01-01,7", ROWS[1]]


@pytest.mark.parametrize("pack", [*COMPRESSORS, lambda content: zipped({"a": content, "b": B})])
def test_a_file_that_is_cut_or_damaged_changes_nothing(server, pack):
    content = A + b"".join(b"S%d,2024-01-01,%d\n" % (n, n * n) for n in range(200))
    whole = pack(content)
    flipped = bytearray(whole)
    flipped[len(whole) // 2] ^= 0x10
    sizes = {*range(6, len(whole), 23), *range(len(whole) - 10, len(whole))}
    for body in [bytes(flipped), *(whole[:size] for size in sizes)]:
        answer = server.write("POST", "/v1/datasets/d/rows", body, status=422)
        assert "cut short or damaged" in answer.text
    assert server.hymet.rows("dataset", "ls") == []


@pytest.mark.parametrize("size", [520, 1024, 1200, 1540, 2048])
def test_a_tar_that_is_cut_anywhere_changes_nothing(hymet, size):
    assert "in is cut short" in refusal(hymet, tarred({"a": A, "b": B})[:size], name="in")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(b""), "is empty"),
        (bz2.compress(b""), "is empty"),
        (zipped({}), "an empty zip"),
        (tarred({"data/": b""}), "holds no files"),
        (zipped({"readme.txt": b"none yet"}), "only 'readme.txt'"),
        (zipped({"a.csv": A, "b.nc": b"CDF\1\0\0"}), "in.csv/b.nc is a NetCDF file"),
        (zipped({"[Content_Types].xml": b"", "word/document.xml": b""}), "not an xlsx workbook"),
        (b"7z\xbc\xaf\x27\x1c\0\4", "7-Zip"),
    ],
)
def test_empty_and_foreign_contents_are_named(hymet, content, cause):
    assert cause in refusal(hymet, content)


def test_every_stream_of_a_long_joined_gzip_is_read_and_checked(hymet):
    """Long names in the headers make some of those straddle the blocks that the file is read in."""

    def named(row):
        packed = gzip.compress(row)
        return packed[:3] + b"\x08" + packed[4:10] + b"n" * 3000 + b"\0" + packed[10:]

    whole = gzip.compress(A) + b"".join(named(b"S%d,2024-01-01,1\n" % n) for n in range(400))
    assert "checksum does not match" in refusal(hymet, whole[:-8] + b"\0" * 4 + whole[-4:])
    assert load(hymet, whole + b"\0" * 600_000)["rows"] == 401


def test_expansion_is_limited_over_all_layers(hymet):
    hymet.write("store/hymet.toml", "[limits]\nexpansion = 20\nexpansion_bytes = 100000\n")
    part = gzip.compress(A + b"\n" * 60_000)
    assert "expansion (20 times)" in refusal(hymet, zipped({"a": part, "b": part}))
    load(hymet, zipped({"a": part}))
    assert lines(hymet) == ROWS[:1]


def test_members_too_large_for_memory_keep_apart(hymet):
    values = random.Random(1).choices(range(1000), k=60_000)
    files = {
        f"{part}.csv": A
        + b"".join(b"%d-%d,2024-01-01,%d\n" % (part, *row) for row in enumerate(values))
        for part in range(2)
    }
    load(hymet, gzip.compress(tarred(files | {"z.zip": zipped(files)}), 1))
    [row] = hymet.rows("query", "d", "--agg", "sum(TEM)", "--by", "all")
    assert float(row["sum_TEM"]) == 2 * sum(values) + 1.5


def test_standard_input_http_and_station_lists_take_archives(hymet, server):
    hymet.run("load", "d", "-", stdin=zipped({"a.csv": A}), text=False)
    form = {"Content-Type": "application/x-www-form-urlencoded"}  # as curl sends it
    server.write("POST", "/v1/datasets/d/rows", gzip.compress(B, mtime=0), headers=form)
    assert lines(hymet) == ROWS
    hymet.write("s.zip", zipped({"s.csv": b"station,name\nA,Alpha\n", "readme": b"Ours."}))
    hymet("stations", "load", "s.zip")
    server.write("POST", "/v1/stations", bz2.compress(b"station,name\nB,Beta\n"))
    assert [row["name"] for row in hymet.rows("stations", "ls")] == ["Alpha", "Beta"]
