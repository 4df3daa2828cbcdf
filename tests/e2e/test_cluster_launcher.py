"""The launcher's commands, on the one service that starts in a moment."""

import subprocess
import sys
import tomllib

from scripts.cluster import Cluster
from scripts.processes import ROOT, Process, is_free


def launcher(*words, status=0):
    command = [sys.executable, "-m", "scripts.cluster", *map(str, words)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done.stdout


def sentinel_ports(toml):
    return [int(each.split(":")[1]) for each in tomllib.loads(toml)["redis"]["sentinels"]]


def test_run_lends_a_cluster_and_passes_on_the_status():
    script = 'cat "$HYMET_CLUSTER"; exit 7'
    toml = launcher("run", "--only", "redis", "--", "sh", "-c", script, status=7)
    assert [is_free(port) for port in sentinel_ports(toml)] == [True] * 3


def test_a_cluster_comes_back_at_the_same_addresses(tmp_path):
    folder = tmp_path / "cluster"
    try:
        launcher("up", "--only", "redis", "--folder", folder)
        toml = (folder / "hymet.toml").read_text()
        launcher("down", "--folder", folder)
        assert all(map(is_free, sentinel_ports(toml)))
        Cluster(folder).up()
        assert (folder / "hymet.toml").read_text() == toml
        assert not any(map(is_free, sentinel_ports(toml)))
    finally:
        launcher("remove", "--folder", folder)
    assert not folder.exists()


def test_a_process_that_has_taken_over_an_id_is_left_alone(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as other:
        (tmp_path / "pid").write_text(f"{other.pid} 1")
        Process(tmp_path, []).stop()
    assert other.returncode == 0
