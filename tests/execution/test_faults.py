"""Whatever happens to a job, it ends with the results of an undisturbed one."""

import os
import shutil
import signal
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from execution.processes import family, kill_family, linux_only, living, namespace, output_of, wait_for
from execution.rigs import RUNS, Cluster
from samples import assert_same_results, read_export

import gaelm_ray

pytestmark = [pytest.mark.ray, linux_only]
INLINE = ("--backend", "inline")
STOP_SECONDS = 20


@pytest.fixture
def on_cluster(shared_cluster, grain):
    return "--address", shared_cluster.address, "--grain", grain


def test_a_killed_actor_is_replaced(job, on_cluster):
    job.start(*on_cluster)
    job.until_saved()
    os.kill(job.until_working(2)[0], signal.SIGKILL)
    job.until_working(3)
    job.finishes()
    assert job.printed == job.undisturbed.printed


def test_a_killed_node_costs_only_its_work_in_flight(job, shared_cluster, on_cluster):
    node = shared_cluster.add("doomed", cpus=2)
    job.start(*on_cluster)
    job.until_working(2, "doomed")
    job.until_saved()
    kill_family(node)
    job.finishes()
    assert job.calls() < job.undisturbed.calls() + 100  # a second of crawling is 10 calls


def test_a_killed_driver_leaves_no_lock_and_no_actor(job, on_cluster):
    job.start(*on_cluster)
    actors = [process for pid in job.until_working(2) for process in family(pid)]
    job.until_saved()
    job.driver.kill()
    job.driver.wait()
    wait_for(lambda: not living(actors), "the actors to end")
    (scratch := job.out / f".partial-{job.driver.pid}-runs.csv").touch()
    job.resumes(*on_cluster)
    assert "under way" in job.said and not scratch.exists()


@pytest.mark.parametrize(("where", "name"), [("inline", "SIGTERM"), ("runs", "SIGTERM"), ("shards", "SIGINT")])
def test_an_interrupt_saves_and_stops(job, where, name):
    job.start(*(INLINE if where == "inline" else ("--backend", "ray", "--workers", "2", "--grain", where)))
    job.until_saved()
    processes = family(job.driver.pid)
    os.killpg(job.driver.pid, getattr(signal, name))  # as a terminal or a batch system does
    job.ends_with(130, STOP_SECONDS)
    assert job.said.endswith("gaelm: interrupted; the same command carries on from what was stored\n")
    wait_for(lambda: not living(processes), "Ray to end")
    job.resumes(*INLINE)


def test_an_interrupt_gives_a_cluster_its_cpus_back(job, shared_cluster, on_cluster):
    job.start(*on_cluster)
    job.until_saved()
    job.driver.terminate()
    job.ends_with(130, STOP_SECONDS)
    wait_for(lambda: shared_cluster.state() == {"requested": 0, "busy": 0}, "the cluster to be idle")
    job.resumes(*on_cluster)


@pytest.mark.parametrize(("name", "children"), [("SIGINT", 1), ("SIGTERM", 2), ("SIGINT", 6)])
def test_an_interrupt_stops_a_ray_that_is_starting(job, name, children):
    job.start("--backend", "ray")
    job.until_said("Starting a local Ray")
    processes = job.until(lambda: len(found := family(job.driver.pid)) > children and found, "Ray's processes")
    os.killpg(job.driver.pid, getattr(signal, name))
    job.ends_with(130, STOP_SECONDS)
    wait_for(lambda: not living(processes), "Ray to end")


@pytest.mark.parametrize(
    ("fault", "cause"), [("raise", "ArithmeticError: told to fail"), ("die", "it lost 3 workers in a row")]
)
def test_a_bad_run_is_recorded_while_the_rest_finish_and_is_tried_again(job, on_cluster, fault, cause):
    job.order(f"first.{fault}")
    job.start(*on_cluster, "--repeats", "1")
    job.ends_with(1)
    [failure] = read_export(job.out, "failures.csv").itertuples()
    assert failure.method == "first" and failure.cause.startswith(cause) and cause in job.said
    assert read_export(job.out, "runs.csv").method.tolist() == ["second"]
    job.release()
    job.start(*INLINE)
    job.finishes()
    assert f"Found 1 of {RUNS} runs" in job.said and not (job.out / "failures.csv").exists()


def test_a_full_disk_is_named_and_leaves_a_store_that_opens(job, on_cluster):
    job.out.mkdir()
    with namespace() as inside:
        inside.sh(f"mount -t tmpfs -o size=1m tmpfs {job.out}")
        job.enter, disk = inside.enter, Path(f"/proc/{inside.pid}/root{job.out}")
        job.start(*on_cluster)
        job.until(lambda: job.calls() > 60, "some work")

        def full():
            with suppress(OSError), (disk / "ballast").open("ab") as ballast:
                ballast.write(bytes(2_000_000))
            return job.driver.poll() is not None

        wait_for(full, "the driver to stop")
        job.ends_with(1)
        assert "disk is full" in job.said.splitlines()[-1]
        assert f"{RUNS} runs, of which 0" in output_of(job.command("--dry-run"))
        (disk / "ballast").unlink()
        job.release()
        job.start(*on_cluster)
        job.ends_with(0)
        assert_same_results(disk, job.undisturbed.out)


def test_an_export_that_cannot_be_replaced_is_named_and_made_by_the_next_command(job):
    job.start(*INLINE)
    job.until_saved()
    (job.out / "runs.csv" / "in the way").mkdir(parents=True)
    job.release()
    job.ends_with(1)
    assert str(job.out / "runs.csv") in job.said.splitlines()[-1]
    assert len(gaelm_ray.load_results(job.out).runs) == RUNS and (job.out / "summary.csv").exists()
    shutil.rmtree(job.out / "runs.csv")
    job.start(*INLINE)
    job.finishes()
    assert job.calls() == 0


@pytest.mark.parametrize(
    ("grain", "part", "cause"),
    [("runs", "gcs_server", "head has not answered"), ("shards", "all", "so once Ray is back, run the same command")],
)
def test_the_loss_of_the_head_is_named(job, grain, part, cause):
    with Cluster(cpus=2) as cluster:
        job.start("--address", cluster.address, "--grain", grain)
        job.until_saved()
        for process in (processes := family(cluster.head.pid)):
            if part in ("all", process.name()):
                process.kill()
        job.ends_with(1)
        for process in living(processes):
            with suppress(psutil.NoSuchProcess):
                process.kill()
    assert cause in job.said.splitlines()[-1]
    job.resumes(*INLINE)


def test_the_loss_of_a_private_ray_is_named(job):
    job.start("--backend", "ray")
    job.until_saved()
    processes = family(job.driver.pid)
    next(process for process in processes if process.name() == "raylet").kill()
    job.ends_with(1)
    wait_for(lambda: not living(processes), "the rest of Ray to end")
    assert "Ray has stopped on this machine" in job.said.splitlines()[-1]
    job.resumes(*INLINE)
