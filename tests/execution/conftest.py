import os
import tempfile
from pathlib import Path

import pytest
from execution.rigs import Cluster, SteeredJob


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    with SteeredJob(tmp_path_factory.mktemp("undisturbed")) as job:
        job.release()
        job.start("--backend", "inline")
        job.ends_with(0)
    return job


@pytest.fixture
def job(tmp_path, undisturbed):
    with SteeredJob(tmp_path, undisturbed) as job:
        yield job


@pytest.fixture(scope="module")
def shared_cluster():
    with Cluster(cpus=2) as cluster:
        yield cluster


@pytest.fixture
def short_folder():
    """Ray's sockets go in it, and their paths are limited."""
    with tempfile.TemporaryDirectory(dir=None if os.name == "nt" else "/tmp") as folder:
        yield Path(folder)


@pytest.fixture(params=["runs", "shards"])
def grain(request):
    return request.param
