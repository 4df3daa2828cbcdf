"""Adding, listing, fetching and exporting files."""

import json
import os
import random
import subprocess
from datetime import UTC, datetime

import pytest

MIB = 1 << 20


def noise(size, seed=1):
    return random.Random(seed).randbytes(size)


def get(hymet, name, *options):
    return hymet.run("files", "get", name, *options, text=False).stdout


def names(hymet, *options):
    return [row["name"] for row in hymet.rows("files", "ls", *options)]


def tree(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def page(hymet, *options):
    return json.loads(hymet("files", "ls", "--format", "json", *options))


def test_files_of_every_size_come_back_byte_for_byte(hymet):
    for size in (0, 1, 65_400, 65_535, 65_536, MIB - 1, MIB, MIB + 1, 2 * MIB, 35 * MIB + 7):
        hymet.write(f"in/noise-{size}", noise(size))
        hymet.write(f"in/text-{size}", (b"57687,21.5\n" * size)[:size] if size < 3 * MIB else b"")
    report = hymet.report("files", "add", "in")
    assert (report["new"], report["failed"]) == (20, 0)
    assert get(hymet, f"in/noise-{MIB + 1}") == noise(MIB + 1)
    assert hymet.report("files", "export", "out")["written"] == 20
    assert tree(hymet.folder / "out" / "in") == tree(hymet.folder / "in")


REAL_FILES = {  # by the start of the name: the format, and the data time if the name has one
    "15021208.000": ("micaps", "2015-02-12T00:00"),
    "20130429043000": ("hdf5", "2013-04-29T04:30"),
    "A058237": ("a11", None),
    "A_SMRO01": ("txt", "2023-01-17T12:00"),
    "DE1200_RV": ("bzip2", "2022-10-18T07:00"),
    "FY2E": ("awx", "2017-01-26T01:30"),
    "SURF_CHN": ("txt", None),
    "Z_NAFP": ("grib2", "2023-12-07T00:00"),
    "basin_mask": ("netcdf", None),
    "raa00-dx": ("gzip", "2008-06-02T16:55"),
    "regular_ll_msl": ("grib2", None),
    "regular_ll_sfc": ("grib", None),
    "rr111308": ("micaps", None),
    "sc_example": ("xml", None),
    "sudiluo": ("dat", "2015-08-07T00:00"),
    "tiny": ("netcdf", None),
    "三峡": ("png", None),
}


@pytest.mark.parametrize("words", [["files", "add"], ["watch", "--once"]])
def test_the_real_files_come_back_with_their_formats_and_times(hymet, corpus, words):
    hymet.write("store/hymet.toml", '[watch]\nsettle = "0s"')
    hymet(*words, corpus / "files", corpus / "bufr")
    hymet("files", "export", "out")
    assert tree(hymet.folder / "out" / "files") == tree(corpus / "files")
    assert {row["format"] for row in hymet.rows("files", "ls", "--name", "bufr/*")} == {"bufr"}
    for row in hymet.rows("files", "ls", "--name", "files/*"):
        path = corpus / row["name"]
        [(kind, time)] = [REAL_FILES[key] for key in REAL_FILES if path.name.startswith(key)]
        modified = f"{datetime.fromtimestamp(path.stat().st_mtime_ns // 10**9, UTC):%FT%T}"
        assert (row["format"], row["time"][:19]) == (kind, f"{time}:00" if time else modified), path


def test_two_folders_may_each_hold_a_file_of_one_name(hymet):
    hymet.write("2023/rain.csv", "old")
    hymet.write("2024/rain.csv", "new")
    for store, paths in (("a", ["2023", "2024/"]), ("b", ["2023/rain.csv", "2024/rain.csv"])):
        hymet("files", "add", *paths, "--store", store)
        hymet("files", "export", f"out-{store}", "--store", store)
        assert tree(hymet.folder / f"out-{store}") == {
            "2023/rain.csv": b"old",
            "2024/rain.csv": b"new",
        }


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (["a/b"], "b/c.txt"),
        (["a/b/."], "b/c.txt"),
        (["a/b/.."], "a/b/c.txt"),
        (["a/b/c.txt"], "c.txt"),
        (["a/b/c.txt", "--root", "."], "a/b/c.txt"),
        (["a/b", "--root", "a/b/"], "c.txt"),
    ],
)
def test_names_start_at_the_added_folder_or_below_the_root(hymet, words, name):
    hymet.write("a/b/c.txt", "x")
    hymet("files", "add", *words)
    assert names(hymet) == [name]


def test_a_path_outside_the_root_is_refused(hymet):
    hymet.write("a/x", "x")
    hymet.write("b/y", "y")
    assert "not inside --root" in hymet.error("files", "add", "a", "--root", "b", status=2)


@pytest.mark.embedded
def test_new_bytes_are_a_new_version_and_the_same_bytes_change_nothing(hymet):
    def add(text):
        hymet.write("level.txt", text)
        return hymet.report("files", "add", "level.txt")

    assert add("25.3")["new"] == 1
    before = page(hymet), tree(hymet.store / "packs")
    assert add("25.3")["unchanged"] == 1
    assert (page(hymet), tree(hymet.store / "packs")) == before
    assert add("25.1")["new_version"] == 1
    assert add("25.3")["new_version"] == 1

    assert names(hymet) == ["level.txt"]
    versions = hymet.rows("files", "ls", "--versions")
    for moment in ("revision", "received"):
        held = [get(hymet, "level.txt", "--as-of", version[moment]) for version in versions]
        assert held == [b"25.3", b"25.1", b"25.3"]
    assert hymet.rows("files", "ls", "--as-of", "2") == [versions[1]]
    assert names(hymet, "--as-of", "2001-01-01") == []
    assert "had not arrived" in hymet.error("files", "get", "level.txt", "--as-of", "0")
    assert "newest revision is 3" in hymet.error("files", "ls", "--as-of", "9", status=2)
    hymet("files", "export", "out", "--as-of", "2")
    assert tree(hymet.folder / "out") == {"level.txt": b"25.1"}


def test_a_small_add_is_one_revision(hymet):
    for i in range(200):
        hymet.write(f"in/{i}", str(i))
    assert hymet.report("files", "add", "in")["revision"] == 1
    assert len(names(hymet, "--as-of", 1)) == 200


def test_a_replaced_version_is_not_found_by_its_old_time_or_code(hymet):
    hymet.write("a.txt", "1")
    hymet("files", "add", "a.txt", "--time", "2020-01-01", "--code", "OLD")
    hymet.write("a.txt", "2")
    hymet("files", "add", "a.txt", "--time", "2021-01-01", "--code", "NEW")
    assert names(hymet, "--to", "2020-06-01") == names(hymet, "--code", "OLD") == []
    assert names(hymet, "--from", "2019-01-01") == ["a.txt"]
    assert names(hymet, "--code", "OLD", "--as-of", "1") == ["a.txt"]
    assert names(hymet, "--from", "2019-01-01", "--versions") == ["a.txt"] * 2


def test_filters(hymet):
    early = "in/Z_SURF_I_57687_20240701000000_O_AWS_FTM.txt"
    late = "in/Z_SURF_I_57625_20240701230000_O_AWS_FTM.txt"
    radar = "in/sub/Z_RADR_I_Z9200_20240702000000_O_DOR_SAD_CAP.png"
    for name in (early, late, radar):
        hymet.write(name, name)
    hymet("files", "add", "in")
    assert names(hymet) == names(hymet, "--to", "2025-01-01", "--order", "name")
    assert names(hymet) == [late, early, radar]
    assert names(hymet, "--code", "SURF_AWS") == [early, late]
    assert names(hymet, "--code", "RADR_DOR,SURF_AWS") == [early, late, radar]
    assert names(hymet, "--from", "2024-07-01", "--to", "2024-07-01") == [early, late]
    assert names(hymet, "--from", "2024-07-02", "--tz", "+08:00") == [late, radar]
    assert names(hymet, "--code", "SURF_AWS", "--from", "2024-07-01T23:00") == [late]
    assert names(hymet, "--station", "57687") == [early]
    for option in (("--type", "PNG"), ("--name", "Z_RADR*"), ("--name", "in/sub/*")):
        assert names(hymet, *option) == [radar]
    assert "Did you mean 'SURF_AWS'?" in hymet.error("files", "ls", "--code", "SURF_AVS")
    assert f"Did you mean '{late}'?" in hymet.error("files", "get", late.removeprefix("in/"))


@pytest.mark.parametrize("order", [[], ["--from", "2024-07-01"], ["--code", "X"]])
def test_paging_gives_each_file_once_while_more_arrive(hymet, order):
    def arrive(folder, count):
        for i in range(count):
            hymet.write(f"{folder}/{i % 7}-2024070{1 + i % 3}-n{i}", folder + str(i))
        hymet("files", "add", folder, "--root", folder, "--code", "X")

    arrive("first", 300)
    expected = page(hymet, *order)["rows"]
    seen, cursor = [], []
    for turn in range(6):
        reply = page(hymet, *order, "--limit", 50, *cursor)
        seen += reply["rows"]
        cursor = ["--cursor", reply["next"]]
        arrive(f"more{turn}", 320)  # new versions of all, and new names among them
    assert reply["next"] is None
    assert seen == expected


def test_a_csv_page_gives_its_cursor_and_a_foreign_one_is_refused(hymet):
    for name in "abc":
        hymet.write(f"in/{name}", name)
    hymet("files", "add", "in")
    cursor = hymet.run("files", "ls", "--limit", 2).stderr.split()[-1]
    assert names(hymet, "--cursor", cursor) == ["in/c"]
    for words in (["--cursor", cursor[:-2]], ["--cursor", cursor, "--order", "time"]):
        assert "cursor" in hymet.error("files", "ls", *words, status=2)


def test_long_and_odd_names(hymet):
    deep = "in/" + "/".join(["d" * 200] * 12)
    odd = ["in/三峡 水位.csv", 'in/a,"b"\n.txt', "in/[1].txt", f"{deep}/one", f"{deep}/two"]
    for name in odd:
        hymet.write(name, name)
    hymet.write(os.fsdecode(b"in/\xc8\xfd.txt"), "named in GBK")
    hymet("files", "add", "in")
    assert sorted(names(hymet)) == sorted([*odd, "in/%C8%FD.txt"])
    for name in odd:
        assert get(hymet, name) == name.encode()
        assert names(hymet, "--name", name) == [name]


def test_one_bad_file_never_stops_the_rest(hymet):
    hymet.write("store/hymet.toml", "[limits]\nfile_bytes = 10\nfile_name_bytes = 12")
    for name, size in (("a", 10), ("big", 11), ("a-long-name", 1), ("z", 1)):
        hymet.write(f"in/{name}", "x" * size)
    report = json.loads(hymet.run("files", "add", "absent", "in", "--json", status=1).stdout)
    assert names(hymet) == ["in/a", "in/z"]
    assert report["failed"] == 3
    for word in ("'absent'", "file_bytes", "file_name_bytes"):
        assert any(word in reason for reason in report["failed_reasons"])


def test_links_pipes_and_the_store_are_skipped(hymet):
    hymet.write("outside/secret", "secret")
    hymet.write("in/a", "a")
    (hymet.folder / "in/to-file").symlink_to("../outside/secret")
    (hymet.folder / "in/to-folder").symlink_to("../outside")
    os.mkfifo(hymet.folder / "in/pipe")
    store = ("--store", "in/store")
    assert hymet.report("files", "add", "in", *store)["skipped"] == 4
    assert names(hymet, *store) == ["in/a"]
    assert "store itself" in hymet.error("files", "add", "in/store/packs", *store)
    hymet("files", "add", "in/to-folder", *store)  # a link that the user names is meant
    assert names(hymet, *store) == ["in/a", "to-folder/secret"]


def test_export_replaces_nothing_and_follows_no_link(hymet):
    for name in ("mine", "same", "link", "sub/x", "fresh"):
        hymet.write(f"in/{name}", name)
    hymet("files", "add", "in", "--root", "in")
    hymet.write("out/mine", "my own work")
    hymet.write("out/same", "same")
    (hymet.folder / "outside").mkdir()
    (hymet.folder / "out/link").symlink_to("../outside/link")
    (hymet.folder / "out/sub").symlink_to("../outside")
    report = json.loads(hymet.run("files", "export", "out", "--json", status=1).stdout)
    assert (report["written"], report["already_there"], report["failed"]) == (1, 1, 3)
    assert (hymet.folder / "out/mine").read_text() == "my own work"
    assert tree(hymet.folder / "outside") == {}
    hymet("files", "get", "sub/x", "-o", "out")
    assert (hymet.folder / "out/x").read_text() == "sub/x"
    assert "exists already" in hymet.error("files", "get", "mine", "-o", "out")


@pytest.mark.embedded
def test_export_never_writes_into_the_store(hymet):
    hymet.write("in/store/hymet.toml", "nonsense")
    hymet("files", "add", "in", "--root", "in")
    assert "inside the store" in hymet.error("files", "export", ".")
    assert not (hymet.store / "hymet.toml").exists()


@pytest.mark.embedded
def test_damage_is_never_served_and_spares_other_files(hymet):
    hymet.write("in/a", noise(5000, 1))
    hymet.write("in/b", noise(5000, 2))
    hymet("files", "add", "in")
    row = hymet.rows("files", "ls")[0]
    with (hymet.store / "packs" / row["pack"]).open("r+b") as pack:
        pack.seek(int(row["offset"]) + 2000)
        pack.write(b"damage")
    done = hymet.run("files", "get", "in/a", status=1)
    assert done.stdout == ""
    assert "damaged" in done.stderr
    hymet.error("files", "export", "out")
    assert tree(hymet.folder / "out") == {"in/b": noise(5000, 2)}


def test_processes_add_to_one_store_at_once(hymet):
    for writer in range(4):
        for i in range(100):
            hymet.write(f"in/{writer}/{i}", noise(3000, 100 * writer + i))
    hymet.join_cluster()
    writers = [
        subprocess.Popen(
            [hymet.program, "files", "add", f"in/{n % 4}", "--root", "in"],
            cwd=hymet.folder,
            env=hymet.env,
        )
        for n in range(8)
    ]
    assert [writer.wait() for writer in writers] == [0] * 8
    assert len(names(hymet, "--versions")) == 400
    assert len({row["pack"] for row in hymet.rows("files", "ls")}) == 1
    hymet("files", "export", "out")
    assert tree(hymet.folder / "out") == tree(hymet.folder / "in")


def test_real_names_give_a_data_time_and_a_station(hymet, corpus):
    names = (corpus / "file_names.txt").read_text().split()
    for name in names:
        hymet.write(f"in/{name}", name)
    hymet("files", "add", "in")
    listed = {row["name"].removeprefix("in/"): row for row in hymet.rows("files", "ls")}
    assert listed.keys() == set(names)
    assert [name for name, row in listed.items() if row["time"] == row["received"]] == []
    reports = [name for name in names if name.startswith(("Z_SURF_I_", "Z_RADR_I_"))]
    assert reports
    for name in reports:
        _, kind, _, station, stamp, *_ = name.split("_")
        row = listed[name]
        assert (row["station"], "".join(filter(str.isdigit, row["time"]))) == (station, stamp)
        assert row["code"].startswith(kind)
