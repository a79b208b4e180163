"""What users do on a laptop, in ways that work on Windows too."""

import os
import subprocess
import sys
from contextlib import suppress

import pytest
from execution.processes import family, living, press_ctrl_c, wait_for
from samples import assert_same_results

import gaelm_ray

PRIVATE = ("--backend", "ray", "--workers", "2")
INLINE = ("--backend", "inline")
START_SECONDS = 600


@pytest.mark.ray
def test_a_job_on_ray_under_a_chinese_user_name_has_the_in_process_results_and_leaves_no_process(tmp_path):
    (home := tmp_path / "张 三").mkdir()
    environment = os.environ | dict.fromkeys(["TEMP", "TMP", "TMPDIR", "HOME", "USERPROFILE"], str(home))
    gaelm_ray.run("wine", backend="inline", out=tmp_path / "inline", save="predictions,history")
    command = [sys.executable, "-m", "gaelm_ray", "run", "wine", "--backend", "ray"]
    with (log := tmp_path / "log").open("wb") as written:
        driver = subprocess.Popen(command, cwd=home, env=environment, stdout=written, stderr=written)
    seen = set()
    for _ in range(START_SECONDS):  # seldom, since listing processes is slow enough on Windows to hold Ray up
        seen.update(family(driver.pid))
        with suppress(subprocess.TimeoutExpired):
            driver.wait(1)
            break
    assert driver.returncode == 0, log.read_bytes()
    assert len(seen) > 5
    wait_for(lambda: not living(seen), "Ray to end", seconds=20)
    results = home / "results" / "wine"
    assert gaelm_ray.load_results(results).machines.node.tolist() == ["127.0.0.1"]
    assert_same_results(results, tmp_path / "inline")


@pytest.mark.parametrize("where", [INLINE, pytest.param(PRIVATE, marks=pytest.mark.ray)], ids=["inline", "ray"])
def test_ctrl_c_saves_and_the_same_command_resumes(job, where):
    job.start(*where)
    job.until_saved()
    processes = family(job.driver.pid)
    press_ctrl_c(job.driver)
    job.ends_with(130, seconds=30)
    assert job.said.endswith("gaelm: interrupted; the same command carries on from what was stored\n")
    wait_for(lambda: not living(processes), "Ray to end", seconds=30)
    job.resumes(*INLINE)


@pytest.mark.ray
def test_a_private_ray_dies_with_its_driver_and_leaves_no_lock(job, short_folder):
    job.start(*PRIVATE, RAY_TMPDIR=str(short_folder))
    job.until_saved()
    processes = family(job.driver.pid)
    assert any(short_folder.iterdir())
    job.driver.kill()
    wait_for(lambda: not living(processes), "Ray to end", seconds=60)
    wait_for(lambda: not any(short_folder.iterdir()), "Ray's files to go", seconds=30)
    job.resumes(*INLINE)


def test_a_second_driver_is_refused_and_the_first_goes_on(job):
    job.start(*INLINE)
    job.until_saved()
    second = subprocess.run(job.command(*INLINE), capture_output=True, text=True)
    assert second.returncode == 2 and "another gaelm is working" in second.stderr
    job.finishes()
