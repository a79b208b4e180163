"""The pool follows the cluster and the work."""

import platform
import shutil
import socket
from pathlib import Path

import pytest
from execution.processes import family, kill_family, linux_only, living, wait_for
from execution.rigs import RUNS, Cluster

import gaelm_ray
from gaelm_ray.execution.pool import ACTOR_BYTES

pytestmark = [pytest.mark.ray, linux_only]


def test_it_says_why_it_waits_grows_with_late_nodes_and_shrinks_with_the_work(job):
    with Cluster(cpus=0) as cluster:
        job.start("--address", cluster.address, "--grain", "runs")
        job.until_said(f"Waiting for CPUs: 0 of {RUNS} workers run, and the cluster has no node with a CPU.")
        job.until(lambda: cluster.state() == {"requested": 1, "busy": 0}, "a request for one CPU")
        early = cluster.add("early", cpus=1)
        job.until_working(1, "early")
        job.until(lambda: cluster.state()["requested"] > 0, "a request for more, now that the runs prove slow")
        cluster.add("late", cpus=3)
        job.until_working(3, "late")
        early.terminate()
        kill_family(early)
        actors = [process for pid in job.workers("late") for process in family(pid)]
        job.order("second.crawl")
        job.until(lambda: len(living(actors)) == 2, "one actor for each run that is left")
        job.finishes()
        wait_for(lambda: cluster.state() == {"requested": 0, "busy": 0}, "the cluster to be idle")


def test_a_killed_driver_asks_the_autoscaler_for_nothing(job, shared_cluster):
    job.start("--address", shared_cluster.address, "--repeats", "20")
    job.until(lambda: shared_cluster.state()["requested"] > 0, "a request for more CPUs than there are")
    job.driver.kill()
    wait_for(lambda: shared_cluster.state() == {"requested": 0, "busy": 0}, "the cluster to be idle")


def test_it_takes_only_free_cpus_and_the_rest_when_other_work_ends(job, tmp_path, shared_cluster):
    (tmp_path / "other").mkdir()
    with type(job)(tmp_path / "other", job.undisturbed) as other:
        other.start("--address", shared_cluster.address, "--workers", "1")
        other.until_working(1)
        job.start("--address", shared_cluster.address)
        job.until_said("Waiting for CPUs: 1 of 2 workers run, and other work holds the rest.")
        other.finishes()
        assert len(other.workers()) == 1
    job.until_working(2)
    job.finishes()


def test_it_stays_within_each_nodes_memory(job):
    with Cluster(cpus=2, memory=ACTOR_BYTES // 2) as cluster:
        cluster.add("roomier", cpus=3, memory=int(2.5 * ACTOR_BYTES))
        job.start("--address", cluster.address, "--workers", "4")
        job.until_said("workers = 4, but the cluster has room for 2 so far.")
        job.until_working(2)
        job.finishes()
        assert (len(job.workers("head")), len(job.workers("roomier"))) == (0, 2)


def test_a_run_too_large_for_any_node_is_tried_alone(job):
    with Cluster(cpus=2, memory=ACTOR_BYTES // 2) as cluster:
        job.start("--address", cluster.address)
        job.until_said("more than any node has free: trying one at a time")
        job.finishes()
        assert len(job.workers()) == 1


def test_a_node_with_other_code_is_refused_by_name(job, tmp_path):
    other = shutil.copytree(Path(gaelm_ray.__file__).parent, tmp_path / "other" / "gaelm_ray")
    with (other / "execution" / "worker.py").open("a", encoding="utf-8") as source:
        source.write("# edited\n")
    refusal = f"node {socket.gethostname()} (127.0.0.1) is refused: it has gaelm_ray {gaelm_ray.__version__}+"
    with Cluster(cpus=0) as cluster:
        cluster.add("other", cpus=1, environment={"PYTHONPATH": str(other.parent)})
        job.start("--address", cluster.address)
        job.ends_with(2)
        assert job.said.splitlines()[-1].startswith(f"gaelm: the {refusal}")
        cluster.add("same", cpus=1)
        job.start("--address", cluster.address)
        job.until_said(refusal)
        job.finishes()
        assert not job.workers("other")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="imitates an older x86 processor")
def test_mixed_processors_are_said_and_recorded(job):
    with Cluster(cpus=1) as cluster:
        cluster.add("old", cpus=1, environment={"OPENBLAS_CORETYPE": "Nehalem"})
        job.start("--address", cluster.address)
        job.until_said("can change last digits")
        job.until_working(2)
        job.release()
        job.ends_with(0)
    processors = gaelm_ray.load_results(job.out).machines.processor
    assert sorted(processors.str.contains("Nehalem")) == [False, True]
