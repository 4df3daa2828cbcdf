"""Watched folders."""

import os
import resource
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
import test_manual
from waiting import column, eventually, running

QUICK = 'quiet = "0s"\nsettle = "0s"\n'


def configure(hymet, rule="", watch=QUICK, load=""):
    (hymet.folder / "in").mkdir(exist_ok=True)
    load = f'load = {{ dataset = "obs", tz = "UTC"{load} }}'
    hymet.write("store/hymet.toml", f'[watch]\n{watch}\n[[rule]]\nmatch = "*.csv"\n{load}\n{rule}')


def report(station, value, time="2024-07-01 08:00"):
    return f"station,time,TEM\n{station},{time},{value}\n"


def deliver(hymet, name, content):
    """As a careful sender does."""
    path = hymet.folder / name
    hymet.write(path.with_name(f".{path.name}.tmp"), content).rename(path)


def names(hymet, *options):
    return [row["name"] for row in hymet.rows("files", "ls", *options)]


def left(hymet, folder="in"):
    root = hymet.folder / folder
    return sorted(str(path.relative_to(root)) for path in root.rglob("*") if path.is_file())


def once(hymet, *folders):
    return hymet.report("watch", *(folders or ["in"]), "--once")


def values(hymet):
    return column(hymet, "obs", "TEM")


@pytest.mark.parametrize("settings", ["", QUICK + 'notify = false\nrescan = "0s"'])
def test_what_arrives_is_archived_and_its_values_name_it(hymet, settings):
    configure(hymet, watch=settings)
    hymet.write("in/before.csv", report("A", 1))
    with running(hymet, "watch", "in"):
        eventually(lambda: values(hymet) == ["1"])
        deliver(hymet, "in/new/deep/b.csv", report("B", 2))
        deliver(hymet, "in/b.xml", "<whole/>")
        for name in (".c.csv", "c.csv.PART", "~$c.csv", ".hidden/c.csv"):
            hymet.write(f"in/{name}", report("C", 3))
        deliver(hymet, "in/before.csv", report("A", 1.5))
        eventually(lambda: values(hymet) == ["1.5", "2"] and "in/b.xml" in names(hymet))
    assert names(hymet, "--versions") == [
        "in/b.xml",
        "in/before.csv",
        "in/before.csv",
        "in/new/deep/b.csv",
    ]
    history = hymet("history", "obs", "--station", "B", "--at", "2024-07-01T08:00Z")
    assert "in/new/deep/b.csv" in history
    assert hymet("files", "get", "in/new/deep/b.csv") == report("B", 2)
    assert once(hymet)["archived"] == 0


def test_a_file_that_is_open_for_writing_is_waited_for(hymet):
    configure(hymet, 'after = "remove"')
    with (hymet.folder / "in/slow.csv").open("w") as slow:
        print(report("A", 12).strip(), end="", file=slow, flush=True)
        assert once(hymet)["unfinished"] == 1
        with running(hymet, "watch", "in"):
            deliver(hymet, "in/quick.csv", report("B", 2))
            eventually(lambda: values(hymet) == ["2"])
            print(".5", file=slow)
            slow.close()
            eventually(lambda: not left(hymet))
    assert values(hymet) == ["12.5", "2"]
    assert names(hymet, "--versions") == ["in/quick.csv", "in/slow.csv"]


def test_two_folders_may_each_hold_a_file_of_one_name(hymet):
    configure(hymet)
    hymet.write("2023/rain.csv", report("A", 1))
    hymet.write("2024/rain.csv", report("B", 2))
    assert once(hymet, "2023", "2024")["loaded"] == 2
    hymet("files", "export", "out")
    assert left(hymet, "out") == ["2023/rain.csv", "2024/rain.csv"]


def test_files_that_come_together_load_in_the_order_of_their_times(hymet):
    configure(hymet)
    for name, value, modified in [("a", 3, 3000), ("b", 1, 1000), ("c", 2, 2000)]:
        os.utime(hymet.write(f"in/{name}.csv", report("A", value)), (modified, modified))
    assert once(hymet)["set_aside"] == 0
    assert values(hymet) == ["3"]


def test_a_file_sent_again_does_not_undo_a_later_one(hymet):
    configure(hymet, 'after = "remove"')
    for name, value in [("first", 1), ("second", 2), ("first", 1)]:
        hymet.write(f"in/{name}.csv", report("A", value))
        assert once(hymet)["removed"] == 1
    assert values(hymet) == ["2"]


def test_a_bad_file_is_set_aside_and_loads_after_a_retry(hymet):
    configure(hymet, 'after = "remove"')
    hymet.write("in/1.csv", report("A", 1))
    hymet.write("in/2.csv", "station,TEM,time\nB,2,2024-07-01 07:00\nB,2.5,1 of 7 in 2024 at 08\n")
    hymet.write("in/3.csv", report("C", 3))
    assert "Set aside in/2.csv" in hymet.error("watch", "in", "--once")
    assert values(hymet) == ["1", "3"]
    assert (left(hymet), len(names(hymet))) == (["2.csv"], 3)
    [aside] = hymet.rows("files", "aside")
    assert [aside[key] for key in ("name", "line", "column")] == ["in/2.csv", "3", "time"]
    assert "'1 of 7 in 2024 at 08' cannot be read" in aside["reason"]
    assert once(hymet)["set_aside"] == 0

    assert "still set aside" in hymet.error("files", "retry")
    assert "no file like" in hymet.error("files", "retry", "1.csv")
    hymet("files", "retry", "in/2.csv", "--time-format", "%d of %m in %Y at %H")
    assert values(hymet) == ["1", "2", "2.5", "3"]
    assert hymet.rows("files", "aside") == []
    assert once(hymet)["removed"] == 1


def test_bad_files_of_every_kind_among_many_good_ones(hymet):
    configure(hymet)
    bad = {"010": "", "011": b"\x89PNG\r\n\x1a\n\0\0", "150": 'station,time,TEM\nA,"', "299": "x\n"}
    for number in range(300):
        hymet.write(f"in/{number:03}.csv", bad.get(f"{number:03}", report(f"S{number}", number)))
    hymet.error("watch", "in", "--once")
    assert [row["name"] for row in hymet.rows("files", "aside")] == [f"in/{n}.csv" for n in bad]
    assert (len(values(hymet)), len(names(hymet))) == (296, 300)

    hymet.write("in/010.csv", report("mended", 0))
    assert once(hymet)["loaded"] == 1
    assert hymet.report("files", "dismiss", "1*", "2*") == {"dismissed": 2}
    assert [row["name"] for row in hymet.rows("files", "aside")] == ["in/011.csv"]


def test_a_file_that_cannot_be_archived_is_listed_and_taken_once_it_can_be(hymet):
    configure(hymet, 'after = "remove"\n[limits]\nfile_bytes = 10')
    hymet.write("in/a.csv", report("A", 1))
    hymet.error("watch", "in", "--once")
    assert "file_bytes" in hymet.rows("files", "aside")[0]["reason"]
    assert "not in the archive" in hymet.error("files", "retry")
    configure(hymet)
    assert once(hymet)["loaded"] == 1
    assert hymet.rows("files", "aside") == []


def test_a_server_watches_and_retries_over_http(hymet, start_server):
    configure(hymet, watch=QUICK + 'folders = ["in"]')
    server = start_server()
    deliver(hymet, "in/a.csv", report("A", 1) + "B,soon,2\n")
    deliver(hymet, "in/b.csv", "nothing\n")
    eventually(lambda: len(server.get("/v1/aside").json["rows"]) == 2)
    assert server.get("/v1/aside", name="a.csv").json["rows"][0][3:5] == [3, "time"]
    server.request("POST", "/v1/aside/retry", status=401)
    server.write("POST", "/v1/aside/retry", dry_run="true", status=400)
    retried = server.write("POST", "/v1/aside/retry", skip_bad="true").json
    assert (retried["loaded"], retried["set_aside"], values(hymet)) == (1, 1, ["1"])
    server.write("POST", "/v1/aside/dismiss", status=400)
    server.write("POST", "/v1/aside/dismiss", name="in/b.csv")
    assert server.get("/v1/aside").json["rows"] == []


@pytest.mark.parametrize("place", ["default", "inside", "another disk"])
def test_a_move_replaces_nothing(hymet, place):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        target = {"default": ".done", "inside": "kept", "another disk": other}[place]
        configure(hymet, 'after = "move"\n' + f'move_to = "{target}"' * (place != "default"))
        for value in (1, 2):
            hymet.write("in/day/a.csv", report("A", value))
            assert once(hymet)["moved"] == 1
        moved = sorted((hymet.folder / "in" / target / "day").iterdir())
        assert [path.read_text() for path in moved] == [report("A", 1), report("A", 2)]
        assert once(hymet)["archived"] == 0
    assert left(hymet, "in/day") == []


@pytest.mark.embedded
def test_a_file_whose_stored_copy_is_damaged_is_not_removed(hymet):
    configure(hymet, 'codec = "null"')
    hymet.write("in/a.csv", report("A", 1))
    once(hymet)
    [pack] = (hymet.store / "packs").rglob("*.avro")
    pack.write_bytes(pack.read_bytes().replace(b"TEM", b"RHU"))
    configure(hymet, 'after = "remove"')
    assert "Left in/a.csv in place" in hymet.error("watch", "in", "--once")
    assert left(hymet) == ["a.csv"]


def test_work_that_a_crash_left_half_done_is_finished(hymet):
    configure(hymet, 'after = "remove"')
    hymet.write("in/archived.csv", report("A", 1))
    hymet("files", "add", "in")
    hymet.write("in/renamed.csv.hymet-leaving", report("B", 2))
    with running(hymet, "watch", "in"):
        eventually(lambda: not left(hymet))
    assert (values(hymet), names(hymet)) == (["1", "2"], ["in/archived.csv", "in/renamed.csv"])


def test_nothing_is_lost_or_doubled_by_being_killed(hymet):
    configure(hymet, 'after = "remove"')
    for start in range(0, 3000, 1000):
        with running(hymet, "watch", "in") as watcher:
            for number in range(start, start + 1000):
                deliver(hymet, f"in/{number}.csv", report(f"S{number}", number))
            watcher.kill()
    once(hymet)
    assert sorted(map(int, values(hymet))) == list(range(3000))
    assert (len(names(hymet, "--versions")), left(hymet)) == (3000, [])


def test_a_new_rule_loads_what_was_only_archived(hymet):
    hymet.write("store/hymet.toml", f"[watch]\n{QUICK}")
    hymet.write("in/a.csv", "id;when;T\nA;2024-07-01 08:00;215\n" + "# a long tail\n" * 100_000)
    assert once(hymet)["loaded"] == 0
    options = ', station_column = "id", time_column = ["when"], rename = { T = "TEM" }'
    configure(hymet, load=options + ", scale = { TEM = 0.1 }, skip_bad = true, missing = [-1]")
    assert [once(hymet)["loaded"] for _ in range(2)] == [1, 0]
    assert values(hymet) == ["21.5"]


def test_files_whose_notifications_were_lost_are_found(hymet):
    configure(hymet, watch=QUICK + 'rescan = "1d"')
    first, second = (hymet.write(f"in/{name}", "") for name in ("a", "b"))
    with running(hymet, "watch", "in") as watcher:
        eventually(lambda: len(names(hymet)) == 2)
        watcher.send_signal(signal.SIGSTOP)
        os.waitpid(watcher.pid, os.WUNTRACED)
        room = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
        with first.open("ab", 0) as one, second.open("ab", 0) as other:
            for _ in range(room):
                one.write(b"x")
                other.write(b"x")
        hymet.write("in/unannounced.csv", report("A", 1))
        watcher.send_signal(signal.SIGCONT)
        eventually(lambda: values(hymet) == ["1"])


@pytest.mark.embedded
def test_a_store_that_cannot_be_written_sets_nothing_aside(hymet):
    configure(hymet, 'after = "remove"')
    hymet("files", "ls")
    with running(
        hymet, "watch", "in", preexec_fn=lambda: signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    ) as watcher:
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.prlimit(watcher.pid, resource.RLIMIT_FSIZE, (4096, usual[1]))
        deliver(hymet, "in/a.csv", report("A", 1))
        eventually(lambda: "Files wait" in watcher.log())
        assert (left(hymet), hymet.rows("files", "aside")) == (["a.csv"], [])
        resource.prlimit(watcher.pid, resource.RLIMIT_FSIZE, usual)
        eventually(lambda: not left(hymet))
    assert values(hymet) == ["1"]


def test_a_dataset_that_cannot_be_written_holds_up_no_other_file(hymet):
    hymet.env["TMPDIR"] = str(hymet.folder / "nowhere")  # or it would stand in for scratch/
    configure(hymet)
    with running(hymet, "watch", "in") as watcher:
        shutil.rmtree(hymet.store / "scratch")
        hymet.write("store/scratch", "large files are loaded from here")
        deliver(hymet, "in/large.csv", report("A", 1) + "# a long tail\n" * 100_000)
        eventually(lambda: "Files wait for obs" in watcher.log())
        (hymet.store / "scratch").unlink()
        (hymet.store / "scratch").mkdir()
        deliver(hymet, "in/b.xml", "<whole/>")
        eventually(lambda: values(hymet) == ["1"] and len(names(hymet)) == 2)
    assert hymet.rows("files", "aside") == []


def test_a_second_watcher_stands_by_and_takes_over(hymet):
    configure(hymet)
    hymet.write("in/a.csv", report("A", 1))
    with running(hymet, "watch", "in") as first:
        eventually(lambda: values(hymet) == ["1"])
        assert "another process is watching" in hymet.error("watch", "in", "--once")
        with running(hymet, "watch", "in") as second:
            eventually(lambda: "stands by" in second.log())
            first.kill()
            first.wait()
            deliver(hymet, "in/b.csv", report("B", 2))
            eventually(lambda: values(hymet) == ["1", "2"])


def test_links_pipes_and_the_store_are_left_alone(hymet):
    hymet.store = hymet.folder / "in/store"
    hymet.env["HYMET_STORE"] = str(hymet.store)
    hymet.write("in/store/hymet.toml", f'[watch]\n{QUICK}[[rule]]\nmatch = "*"\nafter = "remove"')
    secret = hymet.write("outside/secret", "secret")
    with running(hymet, "watch", "in"):
        (hymet.folder / "in/link").symlink_to(secret)
        (hymet.folder / "in/folder").symlink_to(secret.parent)
        os.mkfifo(hymet.folder / "in/pipe")
        deliver(hymet, os.fsdecode(b"in/\xc8\xfd/plain"), "plain")
        eventually(lambda: names(hymet))
    once(hymet)
    assert names(hymet) == ["in/%C8%FD/plain"]
    assert secret.exists()


@pytest.mark.parametrize(
    ("folders", "status", "words"),
    [
        ([], 2, "a folder is needed"),
        (["nowhere"], 1, "'nowhere'"),
        (["in/a/b.csv"], 2, "is not a folder"),
        (["in", "in/a"], 2, "is inside"),
        (["store"], 2, "part of the store"),
    ],
)
def test_a_folder_that_cannot_be_watched(hymet, folders, status, words):
    hymet.write("in/a/b.csv", "")
    assert words in hymet.error("watch", *folders, status=status)


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("load = { tz = 'UTC' }", "needs dataset"),
        ("load = { dataset = 'a b' }", "this dataset cannot be used"),
        ("load = { dataset = 'a', inputtz = 'UTC' }", "Did you mean 'input_tz'?"),
        ("load = { dataset = 'a', tz = 'Mars' }", "this tz cannot be used"),
        ("load = { dataset = 'a', scale = 'T=x' }", "is not a factor"),
        ("load = { dataset = 'a', skip_bad = 'yes' }", "needs true or false"),
        ("after = 'remov'", "Did you mean 'remove'?"),
        ("move_to = 'done'", "are not moved"),
    ],
)
def test_a_mistake_in_a_rule_is_named_before_any_file_is_taken(hymet, rule, words):
    hymet.write("store/hymet.toml", f"[[rule]]\nmatch = '*'\n{rule}")
    message = hymet.error("watch", ".", "--once")
    assert "line 3" in message
    assert words in message


@pytest.mark.embedded
def test_the_manual_is_right(hymet):
    test_manual.test_a_pages_examples_run_in_order(hymet, "docs/watching.md")


@pytest.mark.parametrize("rule", ["", ', on_conflict = "first"'])
def test_files_that_wait_together_load_as_they_would_one_by_one(hymet, rule):
    configure(hymet, load=rule)
    sent = [("A", 1), ("B", 999999), ("A", 999999), ("B", 2), ("C", 3), ("C", 4), ("D", 5)]
    for age, (station, value) in enumerate(sent):
        os.utime(hymet.write(f"in/{age}.csv", report(station, value)), (age + 1, age + 1))
    assert once(hymet)["loaded"] == len(sent)
    assert values(hymet) == ["", "2", "4", "5"]
    history = hymet.rows("history", "obs", "--station", "A", "--at", "2024-07-01T08:00Z")
    assert [row["status"] for row in history] == ["replaced", "current"]


@pytest.mark.parametrize(
    ("rows", "at_fault"),
    [
        ("A,2024-07-01,1\n,2024-07-02,", "site"),
        ("A,2024-07-01,4000\nA,2024-07-02,9999", "flow"),
        ("A,2024-07-01,1\nA,2024-07-01,2", "flow"),
        ("A,2024-07-01,1\nA,2024-07-02,1,1", ""),
    ],
)
def test_a_file_is_set_aside_with_its_line_and_column(hymet, rows, at_fault):
    configure(hymet)
    hymet.write("in/a.csv", f"site,date,flow\n{rows}\n")
    hymet.error("watch", "in", "--once")
    [aside] = hymet.rows("files", "aside")
    assert (aside["line"], aside["column"]) == ("3", at_fault)


def test_a_rule_matches_in_any_letter_case(hymet):
    configure(hymet)
    hymet.write("in/UP.CSV", report("A", 1))
    once(hymet)
    assert values(hymet) == ["1"]
