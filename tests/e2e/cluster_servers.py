"""Real HDFS, HBase, search and Redis servers, which all the tests of a session share."""

import os
import secrets
from pathlib import Path

import pytest

from scripts.cluster import Cluster, temporary_cluster


class SharedCluster(Cluster):
    """A test that stops a service must call up() afterwards, whether or not it passes."""

    def node(self, folder, name=None, *, extra="", redis=False, **keys):
        """A `Hymet` in `folder`, with an empty store unless `name` is another node's `name`.

        `keys` change the [cluster] section, and `extra` is appended to hymet.toml.
        """
        from conftest import Hymet  # which imports this module

        hymet = Hymet(folder)
        hymet.name = name or f"test_{secrets.token_hex(5)}"
        hymet.write("store/hymet.toml", self.toml(redis=redis, name=hymet.name, **keys) + extra)
        return hymet


@pytest.fixture(scope="session")
def cluster():
    """The running cluster whose hymet.toml HYMET_CLUSTER names, or else a new one."""
    if named := os.environ.get("HYMET_CLUSTER"):
        yield SharedCluster(Path(named).parent)
    else:
        with temporary_cluster() as started:
            yield SharedCluster(started.folder)
