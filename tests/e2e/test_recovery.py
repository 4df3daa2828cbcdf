"""What an operator does after damage, or with the wrong folder, makes nothing worse."""

import shutil

import pytest
from test_damage import FILES, add, check, filled, flip, get, place, records, snapshot, spoil  # noqa: F401

# ruff: noqa: F811 (the fixture is imported)

pytestmark = pytest.mark.embedded
ROWS = "station,time,PRE\nA,2024-07-01,1\n"


@pytest.mark.parametrize("is_missing", [False, True])
def test_a_repair_takes_files_from_a_backup_and_keeps_newer_ones(hymet, is_missing):
    add(hymet, {"old.txt": b"first"})
    pack, offset = place(hymet, "old.txt")
    add(hymet, FILES | {"old.txt": b"second"})
    hymet("backup", "saved")
    add(hymet, {"new.txt": b"new"})
    for at in [offset, place(hymet, "big.bin")[1]]:
        flip(pack, at + 10)
    if is_missing:
        pack.unlink()
    assert all("--repair --from DIR" in finding["remedy"] for finding in check(hymet, status=1))
    assert "needs --repair" in hymet.error("check", "--from", "saved", status=2)
    findings = check(hymet, "--repair", "--from", "saved", status=int(is_missing))
    assert [f["file"] for f in findings if f["verdict"] != "mended"] == ["new.txt"] * is_missing
    if is_missing:
        add(hymet, {"new.txt": b"new"})
    hymet("check")
    right = FILES | {"old.txt": b"second", "new.txt": b"new"}
    assert {name: get(hymet, name) for name in right} == right
    assert hymet("files", "get", "old.txt", "--as-of", 1) == "first"
    hymet("backup", "afterwards")  # The damaged bytes are still there, but no file needs them.
    hymet("restore", "afterwards", "--store", "restored")
    assert hymet("files", "get", "old.txt", "--as-of", 1, "--store", "restored") == "first"


@pytest.mark.parametrize(("shelf", "start"), [("tiles", b""), ("catalog", b"\1s")])
def test_a_backup_from_before_a_loss_is_not_overwritten_unasked(filled, shelf, start):
    filled("backup", "saved")
    saved = snapshot(filled.folder / "saved")
    key, value = next(each for each in records(filled, shelf).items() if each[0].startswith(start))
    spoil(filled, shelf, key, len(value) // 2, 0xFF)
    assert "without what was lost" in filled.error("check", "--repair")
    for options in [[], ["--full", "--anyway"]]:
        assert "a repair has lost data" in filled.error("backup", "saved", *options)
    assert snapshot(filled.folder / "saved") == saved
    for words in [["other"], ["other"], ["saved", "--replace"], ["saved"]]:
        filled("backup", *words)
    filled("restore", "saved", "--store", "restored")
    filled("backup", "saved", "--store", "restored")


def test_lost_tables_are_noticed_without_packs_and_under_a_server(hymet, server):
    path = "/v1/datasets/rain/rows"
    hymet("load", "rain", hymet.write("rain.csv", ROWS))
    hymet("backup", "saved")
    server.write("POST", path, ROWS.replace("A", "B"))
    (hymet.store / "tables" / "data.mdb").unlink()
    assert "deleted" in server.write("DELETE", "/v1/datasets/rain", yes="true", status=503).text
    shutil.rmtree(hymet.store / "tables")
    assert "deleted" in server.write("POST", path, ROWS.replace("A", "C"), status=503).text
    server.get("/healthz", status=503)
    assert "is gone" in hymet.error("check")
    assert "folder aside" in hymet.error("restore", "saved")
    assert not (hymet.store / "tables").exists()


@pytest.mark.parametrize("folder", ["empty", "other", "saved"])
def test_a_folder_that_is_not_a_store_is_refused_and_untouched(hymet, folder):
    add(hymet, {"a.txt": b"a"})
    hymet("backup", "saved")
    (hymet.folder / "empty").mkdir()
    hymet.write("other/notes.txt", "mine")
    before = set(hymet.folder.rglob("*"))
    commands = ["check", "check --repair", "reindex", "backup copy", "expire", "status", "files ls"]
    for command in commands + ["files add a.txt"] * (folder == "saved"):
        message = hymet.error(*command.split(), "--store", folder)
        assert ("is a backup" if folder == "saved" else "there is no store") in message
    assert set(hymet.folder.rglob("*")) == before


def test_a_server_follows_a_pack_that_is_replaced(hymet, server):
    add(hymet, {"a.txt": b"first"})
    pack, offset = place(hymet, "a.txt")
    sound = pack.read_bytes()
    flip(pack, offset + 10)
    server.get("/v1/files/a.txt", status=500)
    pack.rename(hymet.folder / "aside")
    pack.write_bytes(sound)
    assert server.get("/v1/files/a.txt").body == b"first"
    server.write("PUT", "/v1/files/b.txt", "second", time="2024-07-01", status=201)
    assert place(hymet, "b.txt")[0] == pack
    assert server.get("/v1/files/b.txt").body == b"second"


def test_a_restore_makes_a_waiting_folder_private(hymet):
    add(hymet, {"a.txt": b"a"})
    hymet("backup", "saved")
    (folder := hymet.folder / "open").mkdir()
    folder.chmod(0o777)
    hymet("restore", "saved", "--store", folder)
    assert folder.stat().st_mode & 0o777 == 0o700
