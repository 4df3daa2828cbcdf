"""Damage is never served, `check` names it, and `--repair` and `reindex` mend what they can."""

import json
import random
import re
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import fastavro
import lmdb
import pytest
from tile_reader import checksum, label

pytestmark = pytest.mark.embedded
PAGE, LABEL = 4096, 4
FILES = {
    "a.txt": b"first " * 40,
    "b.txt": b"second",
    "big.bin": random.Random(1).randbytes(2_200_000),
}


def add(hymet, files):
    for name, content in files.items():
        hymet("files", "add", hymet.write(name, content), "--time", "2024-07-01")


def get(hymet, name, status=0):
    return hymet.run("files", "get", name, text=False, status=status).stdout


def check(hymet, *options, status=0, command="check"):
    return json.loads(hymet.run(command, *options, "--json", status=status).stdout)["findings"]


def verdicts(findings):
    return {finding["verdict"] for finding in findings}


def place(hymet, name):
    [row] = hymet.rows("files", "ls", "--name", name)
    return hymet.store / "packs" / row["pack"], int(row["offset"])


def overwrite(path, offset, change):
    with path.open("r+b") as file:
        file.seek(offset)
        changed = change(file.read(1)[0])
        file.seek(offset)
        file.write(changed)


def flip(path, offset, bit=0):
    overwrite(path, offset, lambda byte: bytes([byte ^ 1 << bit]))


def records(hymet, shelf, change=None):
    """A table's keys and values, after `change` has been given the transaction and them."""
    with (
        lmdb.open(str(hymet.store / "tables"), max_dbs=16, map_size=1 << 32) as tables,
        tables.begin(tables.open_db(shelf.encode(), create=False), write=bool(change)) as edit,
    ):
        found = dict(edit.cursor())
        if change:
            change(edit, found)
        return found


def spoil(hymet, shelf, key, at, mask=1):
    def change(edit, found):
        value = bytearray(found[key])
        value[LABEL + at] ^= mask
        edit.put(key, bytes(value))

    records(hymet, shelf, change)


def snapshot(folder):
    """Every byte of a store but the table of readers, which is shared memory."""
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != "lock.mdb"]
    return {path: path.read_bytes() for path in files}


def load_surface(hymet):
    """Tiles with history, then a row in the tail."""
    pick = random.Random(2).randrange
    times = [f"2024-07-{1 + hour // 24:02}T{hour % 24:02}:00Z" for hour in range(240)]
    rows = [f"S{s},{time},{pick(400) / 10},{pick(100)}\n" for s in range(8) for time in times]
    hymet("load", "surface", hymet.write("july.csv", "station,time,TEM,RHU\n" + "".join(rows)))
    rows = [f"S{s},{time},{pick(400, 800) / 10}\n" for s in range(8) for time in times[:80]]
    hymet("load", "surface", hymet.write("fix.csv", "station,time,TEM\n" + "".join(rows)))
    hymet("load", "surface", hymet.write("late.csv", "station,time,TEM\nS1,2024-07-12T00:00Z,5\n"))


@pytest.fixture
def filled(hymet):
    load_surface(hymet)
    add(hymet, {name: FILES[name] for name in ["a.txt", "b.txt"]})
    hymet("stations", "load", hymet.write("s.csv", "id,name,lat,lon\nS1,One,28.1,112.8\n"))
    hymet("token", "create", "reader")
    return hymet


READS = [
    ["query", "surface"],
    ["query", "surface", "--as-of", "1"],
    ["files", "get", "a.txt"],
    ["files", "ls"],
    ["stations", "ls"],
]


def answers(hymet):
    """What each read gives, or None where it says that the store is damaged."""
    found = []
    for words in READS:
        done = subprocess.run(
            [hymet.program, *words], env=hymet.env, capture_output=True, timeout=300, check=False
        )
        assert done.returncode == 0 or b"hymet check" in done.stderr, (words, done.stderr)
        found.append(done.stdout if done.returncode == 0 else None)
    return found


def assert_right_or_refused(hymet, right):
    assert all(got in (None, want) for got, want in zip(answers(hymet), right, strict=True))


def test_a_sound_store_passes_and_is_not_changed(filled):
    before = snapshot(filled.store)
    expected = "Verified 1921 rows in 1 dataset, and 2 files in 1 pack: all is well.\n"
    assert filled.run("check").stderr == filled.run("check", "--repair").stderr == expected
    assert snapshot(filled.store) == before


@pytest.mark.parametrize("name", ["a.txt", "big.bin"])
def test_a_damaged_file_is_named_spares_the_others_and_heals_when_sent_again(hymet, server, name):
    add(hymet, FILES)
    listing = hymet("files", "ls", "--as-of", "3")
    pack, offset = place(hymet, name)
    flip(pack, offset + 30)
    for options in [[], ["--repair"]]:
        [finding] = check(hymet, *options, status=1)
        assert (finding["file"], finding["offset"]) == (name, offset)
        assert hymet.store / "packs" / finding["pack"] == pack
        assert "Add the file again" in finding["remedy"]
    for other, content in FILES.items():
        answer = server.get(f"/v1/files/{other}", status=500 if other == name else 200)
        assert (answer.body == content) == (other != name)

    server.write("PUT", f"/v1/files/{name}", FILES[name])
    assert server.get(f"/v1/files/{name}").body == FILES[name]
    assert verdicts(check(hymet)) == {"leftover"}
    assert len(hymet("files", "ls", "--as-of", "3").splitlines()) == len(listing.splitlines())
    assert hymet.report("check")["files"] == len(FILES)


def test_an_earlier_version_is_mended_from_one_with_the_same_bytes(hymet):
    add(hymet, {"a.txt": b"old"})
    pack, offset = place(hymet, "a.txt")
    add(hymet, {"a.txt": b"new"})
    flip(pack, offset + 9)
    assert "earlier version" in check(hymet, "--repair", status=1)[0]["what"]
    add(hymet, {"a.txt": b"old"})
    add(hymet, {"a.txt": b"new"})
    assert verdicts(check(hymet, "--repair")) == {"mended"}
    assert (hymet("files", "get", "a.txt", "--as-of", "1"), get(hymet, "a.txt")) == ("old", b"new")


def test_the_files_of_a_missing_pack_are_named(hymet):
    add(hymet, FILES)
    hymet("files", "add", hymet.write("june.txt", "June"), "--time", "2024-06-01")
    place(hymet, "a.txt")[0].unlink()
    findings = check(hymet, "--repair", status=1)
    assert {finding["file"] for finding in findings} == set(FILES)
    assert all("the pack is missing" in finding["what"] for finding in findings)
    assert get(hymet, "june.txt") == b"June"
    add(hymet, FILES)
    assert check(hymet) == []
    assert {name: get(hymet, name) for name in FILES} == FILES


def test_files_leave_a_pack_whose_header_would_stop_avro_readers(hymet):
    add(hymet, FILES)
    pack, _ = place(hymet, "a.txt")
    flip(pack, 1)
    assert "header" in check(hymet, status=1)[0]["what"]
    check(hymet, "--repair")
    assert verdicts(check(hymet)) == {"leftover"}
    with place(hymet, "a.txt")[0].open("rb") as moved:
        assert {record["name"] for record in fastavro.reader(moved)} == set(FILES)


def test_reindex_brings_every_file_back_from_packs_alone(hymet):
    add(hymet, {"b.txt": b"replaced"})
    add(hymet, FILES)
    listing = [row | {"revision": ""} for row in hymet.rows("files", "ls", "--versions")]
    pack, offset = place(hymet, "a.txt")
    whole = pack.read_bytes()
    pack.write_bytes(whole + whole[offset : offset + 40])
    empty = pack.with_name(pack.name.replace("0001", "0002"))
    empty.touch()
    shutil.rmtree(hymet.store / "tables")

    assert "hymet reindex" in hymet.error("files", "ls")
    assert "is gone" in hymet.error("check")
    hymet("reindex")
    assert [row | {"revision": ""} for row in hymet.rows("files", "ls", "--versions")] == listing
    assert {name: get(hymet, name) for name in FILES} == FILES
    assert [finding["verdict"] for finding in check(hymet)] == ["leftover"] * 2
    check(hymet, "--repair")
    assert (pack.read_bytes(), empty.exists(), check(hymet)) == (whole, False, [])


def test_reindex_says_what_it_cannot_bring_back(hymet):
    add(hymet, FILES)
    pack, offset = place(hymet, "big.bin")
    flip(pack, offset + 1000)
    shutil.rmtree(hymet.store / "tables")
    findings = check(hymet, command="reindex", status=1)
    assert [f["offset"] for f in findings if f["verdict"] == "lost"] == [offset]
    assert [f["file"] for f in findings if "2 of the 3 pieces" in f["what"]] == ["big.bin"]
    assert [row["name"] for row in hymet.rows("files", "ls")] == ["a.txt", "b.txt"]


def cells_of(rows):
    return {(r["station"], r["time"], *cell) for r in rows for cell in r.items() if cell[1]}


@pytest.mark.parametrize("count", [12, pytest.param(600, marks=pytest.mark.long)])
def test_a_damaged_tile_is_named_and_the_rest_of_it_is_saved(filled, count):
    hymet = filled
    right, whole = answers(hymet), hymet.rows("query", "surface")
    cells = cells_of(whole)
    shutil.copytree(hymet.store, hymet.folder / "sound")
    [(key, tile)] = records(hymet, "tiles").items()
    pick = random.Random(count).randrange
    for _ in range(count):
        shutil.copytree(hymet.folder / "sound", hymet.store, dirs_exist_ok=True)
        spoil(hymet, "tiles", key, pick(len(tile) - LABEL - 8), 1 << pick(8))
        assert_right_or_refused(hymet, right)
        [finding] = check(hymet, status=1)
        assert finding["dataset"] == "surface"
        assert verdicts(check(hymet, "--repair", status=1)) == {"lost"}
        assert check(hymet) == []
        kept = cells_of(hymet.rows("query", "surface"))
        assert kept <= cells, "a value that had been corrected is back"
        for station, time, name, _ in cells - kept:
            assert station in finding["stations"]
            assert finding["from"] <= time <= finding["to"]
            assert name in finding["what"] or "tile's rows" in finding["what"]
        for source in ["july.csv", "fix.csv"]:
            hymet("load", "surface", source, "--again")
        assert hymet.rows("query", "surface") == whole


def test_a_repair_beside_a_server_leaves_nothing_stale_in_its_cache(filled, server):
    path = "/v1/datasets/surface/rows"
    whole = server.get(path).body
    [(key, tile)] = records(filled, "tiles").items()
    spoil(filled, "tiles", key, len(tile) // 2)
    [finding] = check(filled, "--repair", status=1)
    assert re.search("july.csv', '.*fix.csv'", finding["remedy"])
    assert whole != server.get(path).body == filled("query", "surface", "--format", "json").encode()
    assert len(list((filled.store / "damaged").iterdir())) == 1


SHELVES = "meta catalog datasets definitions stations log sources directory tail tail_sizes touches"


@pytest.mark.parametrize("shelf", SHELVES.split())
def test_a_flipped_bit_in_any_record_is_undone(filled, shelf):
    right, sound = answers(filled), records(filled, shelf)
    pick = random.Random(shelf)
    for key in pick.sample(sorted(sound), min(len(sound), 3)):
        spoil(filled, shelf, key, pick.randrange(len(sound[key]) - LABEL), 1 << pick.randrange(8))
        assert_right_or_refused(filled, right)
        assert "damaged" in verdicts(check(filled, status=1))
        check(filled, "--repair", status=int(key == b"format"))
        assert records(filled, shelf) == sound
    assert (check(filled), answers(filled)) == ([], right)


@pytest.mark.parametrize(
    ("shelf", "start", "verdict", "named"),
    [
        ("catalog", b"\0na.txt", "mended", "the entry of 'a.txt'"),
        ("catalog", b"\0s", "mended", "totals"),
        ("catalog", b"\0p", "mended", "files are found"),
        ("catalog", b"\1sS1", "lost", "station 'S1'"),
        ("catalog", b"\2", "lost", "a token"),
        ("touches", b"", "mended", "dataset surface"),
        ("tail_sizes", b"", "mended", "dataset surface"),
        ("tail", b"", "lost", "station 'S1', 2024-07-12T00:00:00Z"),
        ("directory", b"", "lost", "2024-07-01T00:00:00Z"),
        ("log", b"", "lost", "its log"),
    ],
)
def test_a_ruined_record_is_made_again_or_done_without(filled, shelf, start, verdict, named):
    right = answers(filled)
    key = next(key for key in records(filled, shelf) if key.startswith(start))
    spoil(filled, shelf, key, 0, 0xFF)
    assert_right_or_refused(filled, right)
    check(filled, status=1)
    findings = check(filled, "--repair", status=int(verdict != "mended"))
    assert any(f["verdict"] == verdict and named in f["what"] for f in findings), findings
    assert check(filled) == []
    filled("backup", filled.folder / "backup")
    if verdict == "mended":
        assert answers(filled)[:3] == right[:3]


@pytest.mark.parametrize("shelf", [*SHELVES.split(), "tiles"])
def test_a_wrong_byte_in_a_key_is_refused_and_undone(filled, shelf):
    right, sound = answers(filled), records(filled, shelf)
    key = max(sound)
    moved = key[:-1] + bytes([key[-1] ^ 0x55])
    records(filled, shelf, lambda edit, _: edit.put(moved, edit.pop(key)))
    assert_right_or_refused(filled, right)
    assert "a key fails its checksum" in filled.error("backup", filled.folder / "backup")
    assert verdicts(check(filled, status=1)) == {"damaged"}
    assert verdicts(check(filled, "--repair")) == {"mended"}
    assert (records(filled, shelf), answers(filled)) == (sound, right)


def test_a_store_that_has_lost_a_log_entry_can_be_backed_up_and_restored(filled):
    right = answers(filled)
    records(filled, "log", lambda edit, found: edit.delete(sorted(found)[1]))
    assert verdicts(check(filled, "--repair", status=1)) == {"lost"}
    assert "has lost what revision 2 did" in filled.error("undo", "surface", "2")
    filled("backup", filled.folder / "backup")
    shutil.rmtree(filled.store)
    filled("restore", filled.folder / "backup")
    assert (check(filled), answers(filled)[:3]) == ([], right[:3])


def test_rows_that_have_vanished_are_missed(filled):
    records(filled, "tail", lambda edit, found: edit.delete(next(iter(found))))
    assert "has 1920 rows where it should have 1921" in filled.error("check")
    check(filled, "--repair", status=1)
    assert check(filled) == []


def test_the_tiles_of_a_dead_load_are_freed(filled):
    tile = (1000).to_bytes(8)
    records(filled, "tiles", lambda edit, _: edit.put(tile, label("tiles", tile) + b"unfinished"))
    key = b"slot" + tile
    records(filled, "unpublished", lambda edit, _: edit.put(key, label("unpublished", key)))
    assert verdicts(check(filled)) == {"leftover"}
    assert verdicts(check(filled, "--repair")) == {"mended"}
    assert tile not in records(filled, "tiles")


@pytest.mark.parametrize("count", [40, pytest.param(3000, marks=pytest.mark.long)])
def test_check_finds_any_damage_to_the_tables_that_changes_an_answer(filled, count):
    data = filled.store / "tables" / "data.mdb"
    right, sound = answers(filled), data.read_bytes()
    pick = random.Random(count)
    headers = [at for at in range(len(sound)) if at % PAGE < (152 if at < 2 * PAGE else 24)]
    ends = [at for at in range(2 * PAGE, len(sound)) if at % PAGE >= PAGE - 64]
    outcomes = Counter()
    for _ in range(count):
        data.write_bytes(sound)
        at, bit = pick.choice(pick.choice([headers, ends])), pick.randrange(9)
        if bit < 8:
            flip(data, at, bit)
        else:
            overwrite(data, at - at % PAGE, lambda _: bytes(PAGE))
        done = subprocess.run(
            [filled.program, "check"], env=filled.env, capture_output=True, timeout=300, check=False
        )
        assert done.returncode in (0, 1), (at, bit, done.stderr)
        outcomes[done.returncode] += 1
        if done.returncode == 0:
            assert answers(filled) == right, (at, bit)
        else:
            assert b"damaged: " in done.stderr, (at, bit, done.stderr)
    print(outcomes)
    assert outcomes[1] > 0


def live_page(hymet, shelf):
    """The offset of the one page that a small table has now."""
    with lmdb.open(str(hymet.store / "tables"), max_dbs=16) as tables, tables.begin() as read:
        return int.from_bytes(read.get(shelf.encode())[40:], "little") * PAGE


def test_a_damaged_page_is_named_and_the_tables_are_rebuilt_without_it(filled, start_server):
    data, right = filled.store / "tables" / "data.mdb", answers(filled)
    server = start_server()
    offset = live_page(filled, "catalog")
    overwrite(data, offset, lambda _: bytes(PAGE))
    damaged = data.read_bytes()
    [finding] = check(filled, status=1)
    assert (finding["offset"], "'catalog'" in finding["what"]) == (offset, True)
    assert "Stop any server" in filled.error("check", "--repair")
    server.stop()
    assert "lost" in verdicts(check(filled, "--repair", status=1))
    assert (check(filled), answers(filled)[:3]) == ([], right[:3])
    assert [path.read_bytes() for path in (filled.store / "damaged").iterdir()] == [damaged]


def test_a_crash_on_a_damaged_page_points_to_check(filled):
    data = filled.store / "tables" / "data.mdb"
    page = live_page(filled, "datasets")
    node = page + int.from_bytes(data.read_bytes()[page + 16 : page + 18], "little")
    flip(data, node + 3, 6)  # A value is now a gigabyte long.
    assert answers(filled)[0] is None
    assert check(filled, status=1)[0]["offset"] == page


@pytest.mark.parametrize("part", ["tables", "pack", "pack alone"])
def test_a_newer_format_is_refused_by_name_and_left_untouched(filled, part):
    commands = [["check"], ["check", "--repair"], ["reindex"]]
    pack, _ = place(filled, "a.txt")
    if part == "tables":
        newer = label("meta", b"format") + b"\2"
        records(filled, "meta", lambda edit, _: edit.put(b"format", newer + checksum(newer)))
        commands += [
            ["status"],
            ["load", "surface", "fix.csv"],
            ["files", "add", "s.csv"],
            READS[0],
        ]
    else:
        newer = pack.read_bytes().replace(b"hymet.format\x021", b"hymet.format\x022")
        pack.with_name("z_local_0001.avro").write_bytes(newer)
    pack.write_bytes(pack.read_bytes() + b"torn")
    if part == "pack alone":
        shutil.rmtree(filled.store / "tables")
        del commands[0]
    before = snapshot(filled.store)
    for words in commands:
        message = filled.error(*words)
        assert "is in format 2, and this hymet reads up to format 1" in message
        assert ("tables" if part == "tables" else "z_local_0001.avro") in message
    assert snapshot(filled.store) == before


def test_checks_and_repairs_beside_writers_find_nothing_and_lose_nothing(filled, server):
    token = server.writer

    def write(number):
        server.request(
            "PUT", f"/v1/files/{number}.txt", str(number) * 2000, headers=token, status=201
        )
        rows = "".join(
            f"N{number % 70},2024-08-01T{hour:02}:{number // 70:02}Z,1\n" for hour in range(24)
        )
        server.request(
            "POST", "/v1/datasets/surface/rows", "station,time,TEM\n" + rows, headers=token
        )

    with ThreadPoolExecutor(3) as pool:
        writes = [pool.submit(write, number) for number in range(200)]
        while not writes[-1].done():
            for words in [["check"], ["check", "--repair"], ["reindex"]]:
                findings = filled.report(*words)["findings"]
                assert findings == []
        for done in writes:
            done.result()
    report = filled.report("check")
    assert (report["findings"], report["files"], report["rows"]) == ([], 202, 1921 + 200 * 24)
