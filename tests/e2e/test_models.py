"""Users' own models: requests, reuse, and the program's surroundings."""

import json
import os
import sys
import time

import pytest

FLOOD = """import json, sys
request = sys.stdin.read()
print(1, file=open("runs", "a"))
json.dump({"got": request, "factor": 2}, sys.stdout)
"""
RAIN = "station,time,PRE_1h,TEM\n" + "".join(
    f"{station},2024-07-01 {hour:02}:00,{hour}.1,2{hour}\n"
    for station, hours in [("A", range(1, 7)), ("B", [1, 2, 5, 6])]
    for hour in hours
)
QUERY = {"dataset": "rain", "station": "A", "elements": "PRE_1h", "to": "2024-07-01T03:00"}
SUMS = {"dataset": "rain", "station": "B", "agg": "sum(PRE_1h)", "every": "2h"}


class Flood:
    """A model that counts its runs."""

    def __init__(self, hymet):
        self.hymet = hymet
        self.configure()

    def configure(self, lines="", program=FLOOD, command=(sys.executable, "flood.py")):
        self.hymet.write("store/flood.py", program)
        text = f"[model.flood]\ncommand = {json.dumps(command)}\n{lines}\n"
        self.hymet.write("store/hymet.toml", text)

    @property
    def runs(self):
        path = self.hymet.store / "runs"
        return len(path.read_text().split()) if path.exists() else 0

    def run(self, request="{}", *words, status=0):
        text = request if isinstance(request, str) else json.dumps(request)
        return self.hymet.run("model", "run", "flood", "-", *words, stdin=text, status=status)

    def __call__(self, request="{}", *words):
        return json.loads(self.run(request, *words).stdout)

    def error(self, request="{}", status=1):
        return self.run(request, status=status).stderr

    def load(self, text):
        self.hymet("load", "rain", self.hymet.write("rain.csv", text), "--tz", "+08:00")


@pytest.fixture
def flood(hymet):
    return Flood(hymet)


def replace_unseen(path, old, new):
    """Edits a file, leaving its size, time and inode as they were."""
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


def test_case_17_a_result_follows_its_input_values_and_its_program(hymet, flood):
    flood.load(RAIN)
    request = {"rain": {"$series": QUERY}}
    assert flood(request)["got"] == '{"rain":[1.1,2.1,3.1]}'
    for unrelated in ["A,2024-07-01 06:00,9,9", "A,2024-07-01 02:00,2.1,30"]:
        flood.load(f"station,time,PRE_1h,TEM\n{unrelated}\n")
        assert "Reused" in flood.run(request).stderr
    flood({"rain": [1.1, 2.1, 3.1]})
    assert flood.runs == 1

    flood.load("station,time,PRE_1h\nA,2024-07-01 02:00,0.7\n")
    assert flood(request)["got"] == '{"rain":[1.1,0.7,3.1]}'
    replace_unseen(hymet.store / "flood.py", b": 2}", b": 3}")
    assert (flood(request)["factor"], flood.runs) == (3, 3)


def test_spelling_is_no_reason_to_run_again(flood):
    first = flood('{"b":[1.50,2.00,12345678901234567890.123456789,1e-7],"a":{"$ref":"\\u96e8"}}')
    assert first["got"] == '{"a":{"$ref":"雨"},"b":[1.5,2.0,12345678901234567890.123456789,1e-7]}'
    flood(' {"a": {"$ref": "雨"},\n "b": [1.5, 2.0, 12345678901234567890.123456789, 1e-7]}\n')
    assert flood.runs == 1
    flood('{"a":{"$ref":"雨"},"b":[1.5,2.0,12345678901234567890.123456788,1e-7]}')
    flood(first["got"], "--refresh")
    assert flood.runs == 3


@pytest.mark.parametrize(
    ("given", "got"),
    [
        ({"$series": SUMS}, [3.2, None, 11.2]),
        ({"$series": SUMS | {"every": "1d", "day_ends": "04:00", "by": "all"}}, [3.2, 11.2]),
        ({"$series": SUMS | {"every": "1mo", "at": "2024-07-01"}}, [14.4]),
        ({"$series": QUERY | {"elements": ["TEM"], "from": "2024-07-01T02:00"}}, [22, 23]),
        (
            {"$table": QUERY | {"station": ["B", "A"], "limit": 1}},
            {
                "columns": ["station", "time", "PRE_1h"],
                "rows": [["A", "2024-07-01T01:00:00+08:00", 1.1]],
                "units": [None, None, "mm"],
            },
        ),
        (QUERY, QUERY),
    ],
)
def test_queries_anywhere_become_their_values(flood, given, got):
    flood.load(RAIN)
    request = flood({"plants": [0, {"in": given}, 1]})["got"]
    assert json.loads(request) == {"plants": [0, {"in": got}, 1]}


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (QUERY | {"station": "B", "to": "2024-07-01T06:00"}, 'no row from "2024-07-01T03:00'),
        (QUERY | {"where": "TEM!=22"}, "gives 2 rows where its step calls for 3"),
        (SUMS | {"to": "2024-07-01T10:00"}, "no row from 2024-07-01T06:00:00+08:00 to"),
        (SUMS | {"from": "2024-06-30T20:00"}, "no row from 2024-06-30T20:00:00+08:00 to"),
        (SUMS | {"where": "TEM>0"}, "no row from 2024-07-01T02:00:00+08:00 to"),
        (QUERY | {"station": "A,B"}, 'this has "A" and "B"'),
        (QUERY | {"elements": "TEM,PRE_1h"}, "one column of values, and this has 2"),
        (QUERY | {"to": "2020-01-01"}, "has no rows"),
        (QUERY | {"dataset": "rian"}, "Did you mean 'rain'"),
        (QUERY | {"staton": "A"}, "Did you mean 'station'"),
        (QUERY | {"from": None}, "'from' needs a text"),
        ("rain", "names no dataset"),
    ],
)
def test_a_series_that_would_mislead_is_refused_with_its_place(flood, query, message):
    flood.load(RAIN)
    error = flood.error({"in": [1, {"$series": query}]}, 2 if "staton" in query else 1)
    assert "at '/in/1' in the request" in error
    assert message in error
    assert flood.runs == 0


@pytest.mark.parametrize(
    ("request_text", "message"),
    [
        ("", "not JSON: it is empty"),
        ('{"a":\n [1, NaN]}', "line 2, column 6"),
        ("{}\0x", "not JSON"),
        ('{"a":1,"b":2,"a":1}', "'a' is given twice"),
        (json.dumps({"$series": QUERY, "x": 1}), "must be alone"),
        ("[" * 65 + "]" * 65, "limit nesting"),
        (json.dumps([0] * 200), "limit model_request_bytes"),
        ('{"$table":{"dataset":"rain"}}', "limit model_request_bytes"),
    ],
)
def test_bad_requests_run_nothing(flood, request_text, message):
    flood.configure("[limits]\nmodel_request_bytes = 300")
    flood.load(RAIN)
    assert message in flood.error(request_text)
    assert flood.runs == 0


def test_the_version_covers_all_that_is_configured(hymet, flood):
    paths = [hymet.write(f"store/{name}", "a") for name in ["k.ini", "lib/x/y.py", "data/z/curve"]]
    lines = 'files = ["lib/**/*.py", "data"]\ntags = ["curves"]\n'
    command = [sys.executable, "flood.py", "--with=k.ini"]
    changes = [
        lambda: flood.configure(lines, command=command),
        *(lambda path=path: replace_unseen(path, b"a", b"b") for path in paths),
        lambda: hymet.write("store/lib/new.py", ""),
        lambda: hymet("invalidate", "curves"),
        lambda: flood.configure(lines + 'version = "2"', command=command),
        lambda: flood.configure(lines + 'env = ["A=1"]', command=command),
        lambda: flood.configure(lines, command=[*command, "-v"]),
    ]
    versions = set()
    for count, change in enumerate(changes, 1):
        change()
        flood()
        hymet.write("store/lib/notes.txt", str(count))
        (hymet.store / "flood.py").touch()
        flood()
        versions.add(hymet.rows("model", "ls")[0]["version"])
        assert flood.runs == len(versions) == count


def test_a_large_executable_is_read_once_but_its_replacement_is_seen(hymet, flood):
    path = hymet.write("store/model", "#!/bin/sh\necho 1\nexit\n" + "#" * (16 << 20))
    path.chmod(0o700)
    flood.configure(command=["./model"])
    # Its digest is stored beside the result once the file has settled.
    while flood() == 1 and len(list((hymet.store / "results").iterdir())) < 2:
        time.sleep(0.2)
    replace_unseen(path, b"echo 1", b"echo 2")
    assert flood() == 2


@pytest.mark.parametrize("command", ["cd . && python3 main.py", "python3 -m main"])
def test_a_wrapped_script_and_its_packages_are_part_of_the_program(hymet, flood, command):
    hymet.write("store/lib/__init__.py", "")
    module = hymet.write("store/lib/curve.py", "K = 1")
    hymet.write("store/main.py", "import lib.curve; print(lib.curve.K)")
    flood.configure(command=["sh", "-c", command])
    assert flood() == 1
    replace_unseen(module, b"1", b"2")
    assert flood() == 2


def test_a_models_own_tag_drops_its_results(hymet, flood):
    flood.configure("")
    assert flood() == flood()
    hymet("invalidate", "model:flood")
    flood()
    assert flood.runs == 2


def test_an_imported_module_is_not_shadowed_by_its_compiled_form(hymet, flood):
    hymet.env.pop("PYTHONDONTWRITEBYTECODE", None)
    path = hymet.write("store/curve.py", "K = 1")
    flood.configure("", "import curve; print(curve.K)")
    assert flood() == 1
    replace_unseen(path, b"1", b"2")
    assert flood() == 2


@pytest.mark.parametrize(
    ("lines", "ending"),
    [
        ("cache = false", ""),
        ("", "s = open(__file__).read(); open(__file__, 'w').write(s)"),
    ],
    ids=["opted out", "changed while it ran"],
)
def test_results_that_are_not_kept(flood, lines, ending):
    flood.configure(lines, FLOOD + ending)
    assert flood() == flood()
    assert flood.runs == 2


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("1 / 0", "exited with status 1"),
        ("import os; os.kill(os.getpid(), 9)", "signal 9 (Killed)"),
        ("print('done')", "its output is not JSON: see line 1"),
        ("print(' ' * 9999)", "its result passes the limit model_request_bytes"),
    ],
)
def test_failures_give_last_words_and_are_not_cached(flood, ending, message):
    words = "sys.stderr.buffer.write(b'noise\\n' * 50000 + b'\\xff\\x1b\\rdam broke\\n')\n"
    flood.configure(
        "[limits]\nmodel_request_bytes = 5000", f"{FLOOD}{words}sys.stderr.flush()\n{ending}"
    )
    for error in (flood.error(), flood.error()):
        assert message in error
        assert "noise\n  ??\n  dam broke" in error
        assert error.count("noise") < 20
    assert flood.runs == 2


def test_the_program_gets_nothing_of_hymet(hymet, flood, start_server):
    hymet.env |= {"DB_PASSWORD": "hunter22", "OTHER": "unseen"}
    script = "grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd | xargs; pwd; "
    script += 'echo "$(($(cut -d" " -f5 /proc/$$/stat) == $$)) $OTHER [$DB_PASSWORD] $KEY $0"'
    lines = 'env = ["KEY=${DB_PASSWORD}"]'
    flood.configure(lines, command=["bash", "-c", f"({script}) >&2; exit 3", "$HOME;*"])
    server = start_server()
    detail = server.request("POST", "/v1/models/flood/runs", "{}", status=502).json["detail"]
    assert detail.split("\n  ")[1:] == [
        "SigBlk: 0000000000000000",
        "SigIgn: 0000000000000000",
        "0 1 2 3",  # The last is the one that ls reads.
        str(hymet.store),
        "1  [] *** $HOME;*",
    ]
    assert "hunter22" not in server.log + server.get("/v1/models").text


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("", "needs command"),
        ("command = []", "command is empty"),
        ('command = "python3 flood.py"', "needs a list"),
        ('command = ["python3 flood.py"]', "no executable 'python3 flood.py' on PATH"),
        ('command = ["true"]\nfiles = ["lbi/*"]', "no file matches 'lbi/*'"),
        ('command = ["true"]\ntimeuot = "1s"', "Did you mean 'timeout'"),
        ('command = ["true"]\nenv = ["A"]', "needs a name and a value"),
        ('command = ["true"]\nurl = "http://127.0.0.1"', "cannot have command"),
        ('url = "http://127.0.0.1"', "needs max_age"),
        ('url = "flood.py"', "must start with http"),
    ],
)
def test_mistakes_in_configuration(hymet, flood, lines, message):
    hymet.write("store/hymet.toml", f"[model.flood]\n{lines}")
    assert message in flood.error()
