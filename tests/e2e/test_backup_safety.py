"""A backup's folder: what is copied again, what is refused, and what a failure leaves."""

import itertools
import random
import shutil
import subprocess

import pytest
from backups import add_file, contents, load, node
from tracing import STRACE

pytestmark = pytest.mark.embedded


def noise(seed, size=200_000):
    return random.Random(seed).randbytes(size)


def tree(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def flip(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 1
    path.write_bytes(content)


def only_pack(folder):
    (pack,) = (folder / "packs").rglob("*.avro*")
    return pack


def restored(hymet, *words, name="restored"):
    shutil.rmtree(hymet.folder / name, ignore_errors=True)
    target = node(hymet.folder / name)
    target("restore", hymet.folder / "backup", *words)
    return target


def run_until(hymet, call, fault, count, *words):
    """Runs a command whose `count`th such system call meets a fault. Gives whether one did."""
    log = hymet.folder / "calls"
    options = ["-f", "-o", log, f"--trace={call}", f"--inject={call}:{fault}:when={count}"]
    command = [*STRACE, *options, hymet.program, *words]
    done = subprocess.run(
        command, cwd=hymet.folder, env=hymet.env, capture_output=True, check=False
    )
    is_hit = done.returncode == -9 or "INJECTED" in log.read_text()
    assert is_hit or done.returncode == 0, done.stderr
    return is_hit


def attempt(hymet, *words):
    done = subprocess.run([hymet.program, *words], env=hymet.env, capture_output=True, check=False)
    return done.stderr.decode()


@pytest.fixture
def backup(hymet):
    """The folder of a first backup."""
    load(hymet, "A,2024-07-01,1")
    add_file(hymet, "a.bin", noise(1))
    hymet("backup", "backup")
    return hymet.folder / "backup"


def test_only_new_bytes_of_packs_are_copied(hymet, backup):
    assert hymet.report("backup", backup)["new_pack_bytes"] == 0
    before = only_pack(backup).stat().st_size
    add_file(hymet, "b.bin", noise(2, 1000))
    copied = hymet.report("backup", backup)["new_pack_bytes"]
    assert only_pack(backup).read_bytes() == only_pack(hymet.store).read_bytes()
    assert copied == only_pack(backup).stat().st_size - before
    assert sorted(path.name for path in backup.iterdir()) == ["hymet-backup", "packs", "state-3"]
    assert not [path for path in [backup, *backup.rglob("*")] if path.stat().st_mode & 0o077]
    assert contents(restored(hymet)) == contents(hymet)


def test_a_torn_tail_is_left_out_and_may_be_cut(hymet, backup):
    pack = only_pack(hymet.store)
    whole = pack.read_bytes()
    for content in (whole + b"torn", whole):
        pack.write_bytes(content)
        hymet("backup", backup, "--full")
        assert only_pack(backup).read_bytes() == whole


@pytest.mark.parametrize("harm", ["flip", "cut", "remove"])
def test_damage_in_a_pack_is_named_and_never_replaces_a_sound_copy(hymet, backup, harm):
    add_file(hymet, "b.bin", noise(2))
    before, pack = tree(backup), only_pack(hymet.store)
    if harm == "flip":
        flip(pack, -1000)
    elif harm == "cut":
        pack.write_bytes(pack.read_bytes()[:1000])
    else:
        pack.unlink()
    assert pack.name in hymet.error("backup", backup)
    assert tree(backup) == before
    for words in (["--anyway"], ["--anyway", "--full"], ["--verify"]):
        assert pack.name in hymet.report("backup", backup, *words)["damaged"][0]
    target = restored(hymet)
    assert target.run("files", "get", "in/a.bin", text=False).stdout == noise(1)
    assert "in/b.bin" in target.error("files", "get", "in/b.bin")


def test_damage_in_the_tables_fails_the_backup(hymet, backup):
    text = "station,time,note\nA,2024-07-01,a rare remark\n"
    hymet("load", "notes", hymet.write("notes.csv", text))
    before, data = tree(backup), hymet.store / "tables/data.mdb"
    data.write_bytes(data.read_bytes().replace(b"a rare remark", b"a rare remarK"))
    assert "cannot copy notes" in hymet.error("backup", backup, "--anyway")
    assert tree(backup) == before


def test_damage_anywhere_in_a_backup_is_found_before_anything_is_restored(hymet, backup):
    for name, content in tree(backup).items():
        for harmed in {content[:-1], content[:-1] + bytes(b ^ 1 for b in content[-1:])} - {content}:
            (backup / name).write_bytes(harmed)
            for words in (["backup", "--verify"], ["restore"]):
                message = hymet.error(*words, backup, "--store", "new")
                assert ("manifest" if name.name == "hymet-backup" else name.name) in message
        (backup / name).write_bytes(content)
    assert not (hymet.folder / "new").exists()


def test_a_damaged_backup_gives_what_is_left_and_can_be_made_again(hymet, backup):
    add_file(hymet, "b.bin", noise(2))
    hymet("backup", backup)
    flip(only_pack(backup), 100_000)
    target = restored(hymet, "--anyway")
    assert "in/a.bin" in target.error("files", "get", "in/a.bin")
    assert target.run("files", "get", "in/b.bin", text=False).stdout == noise(2)
    hymet("backup", backup, "--full")
    assert contents(restored(hymet)) == contents(hymet)
    flip(backup / "hymet-backup", 40)
    assert "--replace" in hymet.error("backup", backup)
    hymet("backup", backup, "--replace")
    assert contents(restored(hymet)) == contents(hymet)


def test_a_newer_format_is_refused_by_name(hymet, backup):
    manifest = backup / "hymet-backup"
    manifest.write_bytes(manifest.read_bytes().replace(b"format 1", b"format 2", 1))
    before = tree(backup)
    for words in (["backup", "--replace"], ["backup", "--verify"], ["restore", "--store", "new"]):
        assert "in format 2" in hymet.error(*words, backup)
    assert tree(backup) == before


def test_a_folder_that_is_something_else_is_left_alone(hymet, backup):
    (hymet.folder / "link").symlink_to(hymet.store)
    for inside in ("store", "store/new/", "link/packs/new", "."):
        assert "inside" in hymet.error("backup", inside, status=2)
    assert "inside" in hymet.error("restore", backup, "--store", backup / "new", status=2)
    hymet.write("mine/packs/notes.txt", "mine")
    assert "not a backup" in hymet.error("backup", "mine", "--replace")
    assert "no backup" in hymet.error("restore", "mine", "--store", "new")
    assert list(tree(hymet.folder / "mine").values()) == [b"mine"]


def test_only_a_store_that_has_all_of_a_backup_may_renew_it(hymet, backup):
    other = node(hymet.folder / "other")
    load(other, "A,2024-07-01,1")
    stale = restored(hymet, name="stale")
    copied = node(hymet.folder / "copied")
    shutil.copytree(hymet.store, copied.store)
    load(hymet, "A,2024-07-01,2")
    add_file(hymet, "b.bin", noise(2))
    hymet("backup", backup)
    before = tree(backup)
    for store in (other, stale, copied):
        load(store, "A,2024-07-01,3")
        add_file(store, "c.bin", noise(3))
        assert "another store" in store.error("backup", backup)
    assert tree(backup) == before

    heir = restored(hymet, name="heir")
    add_file(heir, "d.bin", noise(4, 10))
    assert heir.report("backup", backup)["new_pack_bytes"] < 1000
    assert "another store" in hymet.error("backup", backup)
    stale("backup", backup, "--replace")
    assert contents(restored(hymet)) == contents(stale)


def test_a_pack_with_another_history_is_copied_again(hymet, backup):
    twin = node(hymet.folder / "twin")
    shutil.copytree(hymet.store, twin.store)
    for seed, store in enumerate([hymet, twin]):
        add_file(store, "b.bin", noise(seed + 2))
        store("backup", backup)
    assert contents(restored(hymet)) == contents(twin)


@pytest.mark.parametrize(
    "words",
    [
        ["load", "x", "x.csv"],
        ["files", "add", "x.csv"],
        ["stations", "load", "s.csv"],
        ["token", "create", "t", "--scope", "read"],
    ],
)
def test_a_store_that_holds_anything_is_not_restored_into(hymet, backup, words):
    target = node(hymet.folder / "target")
    target.write("x.csv", "station,time,x\nA,2024-07-01,1\n")
    target.write("s.csv", "station,lat,lon\nA,30,110\n")
    target(*words)
    before = contents(target)
    assert "needs an empty one" in target.error("restore", backup)
    assert contents(target) == before


@pytest.mark.parametrize(
    ("call", "fault", "words"),
    [
        ("fdatasync", "signal=KILL", ["--full"]),
        ("fsync", "error=EIO", []),
        ("pwrite64", "error=ENOSPC", []),
    ],
)
def test_a_backup_that_fails_leaves_a_whole_one(hymet, backup, call, fault, words):
    add_file(hymet, "b.bin", noise(2))
    first = shutil.copytree(backup, hymet.folder / "first")
    for count in itertools.count(1):
        shutil.rmtree(backup)
        shutil.copytree(first, backup)
        if not run_until(hymet, call, fault, count, "backup", backup, *words):
            break
        assert hymet.report("backup", backup, "--verify")["file_versions"] in (1, 2)
        assert hymet.report("backup", backup)["file_versions"] == 2
    assert count > 3
    assert contents(restored(hymet)) == contents(hymet)


def test_a_restore_that_is_cut_off_is_no_store_until_it_is_run_again(hymet, backup):
    wanted = contents(hymet)
    refusals = 0
    for count in itertools.count(1):
        target = node(hymet.folder / f"target{count}")
        if not run_until(target, "fdatasync", "signal=KILL", count, "restore", backup):
            break
        if not refusals and "a restore" not in attempt(target, "dataset", "ls"):
            assert target.rows("dataset", "ls") == target.rows("files", "ls") == []
        else:
            refusals += 1
            assert "has not finished" in target.error("files", "add", hymet.folder / "obs.csv")
        target("restore", backup)
        assert contents(target) == wanted
    assert refusals > 5


def test_every_node_refuses_a_cluster_whose_restore_was_cut_off(hymet, backup, cluster):
    first = cluster.node(hymet.folder / "a", timeout="120s")
    second = cluster.node(hymet.folder / "b", first.name, timeout="120s")
    # Its last step before the end is to put the configuration in place.
    hymet.write("store/hymet.toml", "# none\n")
    hymet("backup", backup)
    assert run_until(first, "rename", "signal=KILL", 1, "restore", backup)
    for words in (["query", "obs"], ["files", "ls"], ["load", "obs", hymet.folder / "obs.csv"]):
        assert "has not finished" in second.error(*words)
    second("restore", backup)
    assert contents(first) == contents(hymet)
    assert "needs an empty one" in first.error("restore", backup)
