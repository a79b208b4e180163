"""The machine as it is: its threads, its quota, and a Python that has no Ray."""

import os
import subprocess
import sys

import pytest
from execution.processes import linux_only, namespace, output_of

from gaelm_ray.execution.machine import cores

FITS_IN_THREADS = """
from concurrent.futures import ThreadPoolExecutor
from gaelm_ray.execution.threads import libraries, one_thread

def show():
    print({library["num_threads"] for library in libraries().select(internal_api="openblas").info()})

with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
    fits = {first: one_thread(), second: one_thread()}
    show()
    for thread, fit in fits.items():
        thread.submit(fit.__enter__).result()
    for thread, fit in fits.items():
        show()
        thread.submit(fit.__exit__, None, None, None).result()
    show()
"""


def test_fits_that_overlap_in_threads_keep_one_blas_thread_and_give_the_callers_back():
    seen = output_of([sys.executable, "-c", FITS_IN_THREADS], env=os.environ | {"OPENBLAS_NUM_THREADS": "2"}).split()
    if seen[0] != "{2}":
        pytest.skip("needs OpenBLAS and several cores")
    assert seen == ["{2}", "{1}", "{1}", "{2}"]


@linux_only
def test_a_containers_cpu_quota_limits_the_cores():
    if cores() < 2:
        pytest.skip("needs several cores")
    with namespace() as inside:
        inside.sh("mount -t tmpfs tmpfs /sys/fs/cgroup; echo 100000 100000 > /sys/fs/cgroup/cpu.max")
        script = "from gaelm_ray.execution.machine import cores; print(cores())"
        assert output_of([*inside.enter, sys.executable, "-c", script]) == "1\n"


WITHOUT_RAY = """
import sys
sys.modules["ray"] = None
from gaelm_ray.cli import main
from gaelm_ray.execution import executor
executor.seconds_on_ray = lambda *_: -100  # so that auto wants it
job = ["run", "iris", "--method", "elm", "--repeats", "2", "--save", "none"]
print("statuses", main([*job, "--backend", "ray"]), main(job))
"""


def test_without_ray_auto_works_in_process_and_says_why(tmp_path):
    done = subprocess.run([sys.executable, "-c", WITHOUT_RAY], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.endswith("statuses 2 0\n"), done.stderr
    assert "gaelm: Ray is not installed" in done.stderr and "so the work is done in-process." in done.stderr
