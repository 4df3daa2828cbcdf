"""Runs hymet under strace, to make one of its calls fail, and to audit its syncs."""

import os
import re
import shlex
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

STRACE = ["strace", "-ELSAN_OPTIONS=detect_leaks=0"]  # The leak checker cannot run under a tracer.
WRITES = ["write", "writev", "pwrite64", "pwritev", "copy_file_range", "sendfile"]
SYNCS = ["fsync", "fdatasync"]
RENAMES = ["rename", "renameat", "renameat2"]
OTHERS = ["mkdir", "mkdirat", "unlink", "unlinkat", "ftruncate", "truncate", "fallocate"]
MESSAGES = {"EIO": "Input/output error", "ENOSPC": "No space left on device"}
DISPENSABLE = re.compile(r"/(scratch|ballast|witness|lock\.mdb|\.queue|\w*\.lock)(/|$)|/#\d+$")


@dataclass(frozen=True)
class Fault:
    """At its `number`th `call`, a thread meets `kind`: KILL, EIO or ENOSPC."""

    call: str
    number: int
    kind: str = "KILL"


class Tracer:
    """Follows the runs of one store. Only what they do below `root` counts."""

    def __init__(self, hymet, root):
        self.hymet = hymet
        self.root = f"{root}/"
        self.log = hymet.folder / "trace"
        self.unsynced_names = set()  # which outlive a process, as they do in the kernel

    def program(self, fault=None):
        """Stands in for hymet, under the same process id."""
        calls = ",".join(f"?{call}" for call in [*WRITES, *SYNCS, *RENAMES, *OTHERS, "openat"])
        words = [*STRACE, "-Dfyqq", "-s0", "-o", self.log, f"--trace={calls}"]
        words += ["--status=successful,failed,unfinished", "--signal=none"]
        if fault:
            effect = "signal" if fault.kind == "KILL" else "error"
            words.append(f"--inject={fault.call}:{effect}={fault.kind}:when={fault.number}")
        if not fault or fault.kind != "KILL":
            words.append("--seccomp-bpf")  # which is quicker, but sends no signals
        command = shlex.join(map(str, [*words, self.hymet.program]))
        script = self.hymet.write("traced", f'#!/bin/sh\nexec {command} "$@"\n')
        script.chmod(0o700)
        return script

    def run(self, words, fault=None, env=None):
        """Audits the run, and gives it the `points` at which it could have failed."""
        known = {str(path) for path in Path(self.root).rglob("*")}
        done = subprocess.run(  # strace holds the pipes, so this waits for its log too
            [self.program(fault), *map(str, words)],
            cwd=self.hymet.folder,
            env=self.hymet.env | (env or {}),
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        audit = Audit(known, self.unsynced_names)
        counts, done.points = Counter(), []
        for thread, call, paths, line, is_done in self.calls():
            counts[thread, call] += 1
            if not paths or not f"{paths[-1]}/".startswith(self.root):
                continue
            if call != "openat" and Fault(call, counts[thread, call]) not in done.points:
                done.points.append(Fault(call, counts[thread, call]))
            audit.has_failed |= "(INJECTED)" in line
            if is_done and not DISPENSABLE.search(paths[-1]):
                audit.follow(call, paths, line)
        if done.returncode == 0:
            audit.require_durable("its end")
        return done

    def calls(self):
        for line in self.log.read_text().splitlines():
            if found := re.match(r"(\d+) +(\w+)\((.*)\) += (\S+)", line):
                thread, call, arguments, result = found.groups()
                if call in WRITES or call in SYNCS or call in ("ftruncate", "fallocate"):
                    paths = re.findall(r"<(.*?)>", arguments)[:: -1 if call == "sendfile" else 1]
                else:
                    named = re.findall(r'(?:<([^>]*)>, )?"([^"]*)"', arguments)
                    paths = [os.path.normpath(os.path.join(*pair)) for pair in named]
                yield thread, call, paths, line, result[0].isdigit()


class Audit:
    """Holds a run to POSIX, which promises less than any one file system gives.

    At each commit, and at the end, every file that it has written is synced, and so is each name on
    the way to it. A file is synced before it is renamed.
    """

    def __init__(self, known, unsynced_names):
        self.known = known
        self.unsynced_names = unsynced_names
        self.written = set()
        self.unsynced = set()
        self.root_page = None
        self.has_failed = False

    def follow(self, call, paths, line):
        path = paths[-1]
        if call == "openat" and "O_DSYNC" in line:
            self.root_page = f"pwrite64({line.rpartition(' = ')[2]}"
        elif self.root_page and self.root_page in line:
            assert path not in self.unsynced, "pages are not synced before their root"
            if not self.has_failed:  # after which it may give up, and commit just its tidying
                self.require_durable("a commit")
        elif call in WRITES:
            self.written.add(path)
            self.unsynced.add(path)
        elif call in SYNCS:
            self.unsynced.discard(path)
            self.unsynced_names -= {n for n in self.unsynced_names if os.path.dirname(n) == path}
        elif call in RENAMES:
            assert paths[0] not in self.unsynced, f"{paths[0]} is not synced before its renaming"
            self.forget(paths[0])
            self.written.add(path)
            self.unsynced_names.add(path)
        elif call.startswith("unlink"):
            self.forget(path)
        elif call.startswith("mkdir") or ("O_CREAT" in line and path not in self.known):
            self.known.add(path)
            self.unsynced_names.add(path)

    def forget(self, path):
        for paths in (self.known, self.written, self.unsynced):
            paths.discard(path)

    def require_durable(self, moment):
        # Pages that no root follows are of a commit that was given up.
        files = {path for path in self.unsynced if not path.endswith("/data.mdb")}
        assert not files, f"{files} are not synced before {moment}"
        needed = {str(way) for path in self.written for way in [path, *Path(path).parents]}
        names = needed & self.unsynced_names
        assert not names, f"the names of {names} are not synced before {moment}"
