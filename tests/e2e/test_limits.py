"""Input at each limit works, and input past it is refused by name, in little memory and time.

The limits on headers, connections, queues and time are in test_http_transport and test_overload,
and those on SQL and on a model's run in test_sources and test_model_runs.
"""

import gzip
import io
import json
import os
import resource
import subprocess
import tarfile

import pytest
from wire import SANITIZED

MIB = 1 << 20
DAY = "2024-07-01"
ECHO = '[model.echo]\ncommand = ["sh", "-c", "cat > /dev/null; echo 1"]\n'


def capped(hymet, *words):
    """Runs a command that is killed past 1 GiB of memory or a minute of processor time."""

    def cap():
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
        if not SANITIZED:  # a sanitiser reserves terabytes
            resource.setrlimit(resource.RLIMIT_DATA, (1024 * MIB,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    hymet.join_cluster()
    return subprocess.run(
        [hymet.program, *words],
        cwd=hymet.folder,
        env=hymet.env,
        capture_output=True,
        text=True,
        preexec_fn=cap,
        check=False,
    )


def loading(hymet, content, *options):
    return ["load", "d", hymet.write("in", content), *options]


def one_row(names, values, station="A"):
    return f"station,time,{','.join(names)}\n{station},{DAY},{','.join(values)}\n"


def file_of(hymet, size):
    with hymet.write("sparse", "").open("r+b") as file:
        file.truncate(size)
    return ["files", "add", "sparse"]


def load_of(hymet, size):
    return loading(hymet, one_row("v", "1").ljust(size, "\n"))


def packed_load_of(hymet, size):
    start, blank = gzip.compress(one_row("v", "1").encode()), gzip.compress(b"\n" * MIB)
    rest = size - len(one_row("v", "1"))
    return loading(hymet, start + blank * (rest // MIB) + gzip.compress(b"\n" * (rest % MIB)))


def line_of(hymet, size):
    start = one_row(["v", "padding"], ["1", "x"]) + f"B,{DAY},1,"
    line = "x" * (size - len(f"B,{DAY},1,"))
    return loading(hymet, f"{start}{line}\n", "--drop", "padding")


def cell_of(hymet, size):
    return loading(hymet, one_row("v", ["x" * size]))


def elements_of(hymet, count):
    return loading(hymet, one_row([f"e{n}" for n in range(count)], "1" * count))


def keys_of(hymet, count):
    keys = [f"k{n}" for n in range(count)]
    return loading(hymet, one_row([*keys, "v"], "1" * (count + 1)), "--key", ",".join(keys))


def station_of(hymet, size):
    return loading(hymet, one_row("v", "1", "s" * size))


def file_name_of(hymet, size):
    """No path may be that long, so the name comes from within an archive."""
    packed, text = io.BytesIO(), one_row("v", "1").encode()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        member = tarfile.TarInfo("n" * (size - len("in/")))
        member.size = len(text)
        archive.addfile(member, io.BytesIO(text))
    hymet.write("in", packed.getvalue())
    return ["load", "d", "in"]


def json_of(hymet, depth):
    inner = "[" * (depth - 1) + '"[["' + "]" * (depth - 1)
    return loading(hymet, f'{{"station":"A","time":"{DAY}","v":1,"w":{inner}}}\n' * 2)


def filter_of(hymet, depth):
    hymet("load", "filtered", hymet.write("rows.csv", one_row("v", "1")))
    return ["query", "filtered", "--where", "(" * depth + "v>0" + ")" * depth]


def request_of(hymet, size):
    return ["model", "run", "echo", hymet.write("request.json", json.dumps("x" * (size - 2)))]


def deep_request_of(hymet, depth):
    return ["model", "run", "echo", hymet.write("request.json", "[" * depth + "]" * depth)]


@pytest.mark.parametrize(
    ("make", "name", "most", "far_past", "lowered"),
    [
        (file_of, "file_bytes", MIB, 2 << 40, f"file_bytes = {MIB}"),
        (load_of, "file_bytes", MIB, 30 * MIB, f"file_bytes = {MIB}"),
        (packed_load_of, "expansion", MIB, 4096 * MIB, f"expansion = 1\nexpansion_bytes = {MIB}"),
        (line_of, "line_bytes", 16 * MIB, 50 * MIB, ""),
        (cell_of, "cell_bytes", MIB, 15 * MIB, ""),
        (elements_of, "elements", 16_384, 500_000, ""),
        (keys_of, "extra keys", 8, 1000, ""),
        (station_of, "station_id_bytes", 128, MIB, ""),
        (file_name_of, "file_name_bytes", 4096, 100_000, ""),
        (json_of, "nesting", 64, 1_000_000, ""),
        (filter_of, "nesting", 64, 60_000, ""),
        (deep_request_of, "nesting", 64, 1_000_000, ""),
        (request_of, "model_request_bytes", MIB, 30 * MIB, f"model_request_bytes = {MIB}"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_limit_is_exact_and_named(hymet, make, name, most, far_past, lowered):
    hymet.write("store/hymet.toml", f"{ECHO}[limits]\n{lowered}\n")
    for size in most + 1, far_past:
        refused = capped(hymet, *make(hymet, size))
        assert (refused.returncode, name in refused.stderr) == (1, True), refused.stderr
        assert len(refused.stderr) < 2000
    assert hymet.rows("files", "ls") == []
    assert "d" not in [row["name"] for row in hymet.rows("dataset", "ls")]
    taken = capped(hymet, *make(hymet, most))
    assert taken.returncode == 0, taken.stderr


def test_the_limit_on_a_file_s_name_over_http(server):
    server.write("PUT", f"/v1/files/{'n/' * 2047}nn", "a", status=201)
    assert server.get(f"/v1/files/{'n/' * 2047}nn").text == "a"
    refusal = server.write("PUT", f"/v1/files/{'n/' * 2047}nnn", "a", status=413)
    assert "file_name_bytes" in refusal.json["detail"]
