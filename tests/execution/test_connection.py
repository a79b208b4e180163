"""The private Ray keeps to itself, and a wrong address is named."""

import http.server
import ipaddress
import os
import socket
import sys
import threading
from contextlib import ExitStack

import pytest
from execution.processes import family, linux_only, living, namespace, output_of, wait_for
from execution.rigs import LOOPBACK, Cluster

import gaelm_ray
from gaelm_ray.execution.machine import cores

pytestmark = [pytest.mark.ray, linux_only]
PRIVATE = ("--backend", "ray", "--workers", "2")
AS_ON_ANY_LINUX = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"}
CALLER = """
import os, signal, sys
import psutil, ray, gaelm_ray

def fit():
    gaelm_ray.GAELMRegressor(method="classic", generations=2, backend="ray").fit([[1], [2], [3], [4]], [1, 2, 3, 5])
"""


def test_a_private_ray_keeps_to_loopback_and_to_itself_and_leaves_nothing(job, short_folder, shared_cluster):
    job.start(*PRIVATE, RAY_ADDRESS=shared_cluster.address, RAY_TMPDIR=str(short_folder), **AS_ON_ANY_LINUX)
    job.until_working(2, "here")
    processes = family(job.driver.pid)
    listening = [link.laddr.ip for p in living(processes) for link in p.net_connections() if link.status == "LISTEN"]
    assert listening and all(ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in listening)
    job.finishes()
    assert not job.workers("head") and not any(short_folder.iterdir())
    wait_for(lambda: not living(processes), "Ray to end")

    def notes(job):
        return [line for line in job.said.splitlines()[:-1] if "%: " not in line and "Waiting" not in line]

    assert notes(job) == [*notes(job.undisturbed), "Starting a local Ray with 2 workers."]
    assert job.printed == job.undisturbed.printed


def test_a_private_ray_tries_no_outside_address(job):
    with namespace("--net") as inside:
        job.enter = inside.enter
        job.start(*PRIVATE, **AS_ON_ANY_LINUX)
        job.until(lambda: job.calls() > 100, "five seconds of work")
        job.finishes()
        names, values = inside.sh("grep ^Ip: /proc/net/snmp").splitlines()
        assert dict(zip(names.split(), values.split(), strict=True))["OutNoRoutes"] == "0"


def test_a_private_ray_leaves_a_caller_that_had_imported_ray_as_it_was(shared_cluster, tmp_path):
    (tmp_path / "gaelm_ray").mkdir()  # which workers must not take for the package
    (tmp_path / "gaelm_ray" / "__init__.py").touch()
    script = """
import sklearn.base
heard = []
signal.signal(signal.SIGTERM, lambda *_: heard.append("term"))
before = dict(os.environ), signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)
fit(), fit()
assert before == (dict(os.environ), signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM))
os.kill(os.getpid(), signal.SIGTERM)
print(heard, ray.is_initialized(), psutil.Process().children())
"""
    environment = os.environ | AS_ON_ANY_LINUX | {"RAY_ADDRESS": shared_cluster.address}  # and not its token
    assert output_of([sys.executable, "-Pc", CALLER + script], env=environment, cwd=tmp_path) == "['term'] False []\n"


def test_a_joined_cluster_gives_the_in_process_results(job, shared_cluster, grain):
    job.start("--address", shared_cluster.address, "--grain", grain)
    job.until_working(2, "head")
    job.finishes()
    assert job.printed == job.undisturbed.printed


def test_the_callers_ray_is_used_and_left_running_with_no_actors(shared_cluster):
    script = """
ray.init(sys.argv[1], log_to_driver=False)
fit()
print({actor["State"] for actor in ray._private.state.actors().values()}, ray.get(ray.put("still there")))
"""
    command = [sys.executable, "-c", CALLER + script, shared_cluster.address]
    assert output_of(command, env=os.environ | LOOPBACK) == "{'DEAD'} still there\n"


def test_a_long_tmpdir_does_not_keep_ray_from_starting(job):
    (long := job.folder / ("long" * 30)).mkdir()
    job.start(*PRIVATE, TMPDIR=str(long), HOME=str(long))
    job.finishes()
    assert job.driver.pid not in job.workers() and not (long / ".ray").exists()


def test_where_ray_cannot_start_auto_says_so_and_works_in_process(job):
    if cores() < 2:
        pytest.skip("auto wants Ray only with several cores")
    broken = {"RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES": "1000"}
    job.start(*PRIVATE, **broken)
    job.ends_with(2)
    assert job.said.splitlines()[-1].startswith("gaelm: Ray cannot start here (")
    job.start(**broken)
    job.until_said("), so the work is done in-process.")
    assert len(living(family(job.driver.pid))) == 1
    job.finishes()


def test_auto_moves_a_job_that_proves_slow_to_ray_and_repeats_no_work(job):
    if cores() < 2:
        pytest.skip("auto wants Ray only with several cores")
    job.start("--workers", "2")
    job.until_said("Starting a local Ray")
    own = job.folder / f"calls.here.{job.driver.pid}"
    before = own.stat().st_size
    job.until_working(3)
    assert own.stat().st_size > before, "it waited idly for Ray"
    job.finishes()
    assert job.calls() == job.undisturbed.calls()
    assert set(gaelm_ray.load_results(job.out).machines.node) == {"in-process", "127.0.0.1"}


def refusal(job, address, **environment):
    job.start("--address", address, "--quiet", **environment)
    job.ends_with(2, seconds=60)
    [line] = job.said.splitlines()
    assert line.startswith("gaelm: address = ") and not job.printed
    return line


@pytest.mark.parametrize(
    ("kind", "cause"),
    [("closed", "refused"), ("silent", "timed out"), ("web", "another kind of server"), ("grpc", "does not answer")],
)
def test_an_address_that_does_not_answer_is_one_line(job, kind, cause):
    with ExitStack() as stack:
        if kind == "web":
            server = stack.enter_context(http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler))
            threading.Thread(target=server.serve_forever, daemon=True).start()
            stack.callback(server.shutdown)
            port = server.server_port
        elif kind == "grpc":
            server = pytest.importorskip("grpc").server(None)
            port = server.add_insecure_port("127.0.0.1:0")
            server.start()
            stack.callback(server.stop, None)
        else:
            held = stack.enter_context(socket.socket())
            held.bind(("127.0.0.1", 0))
            port = held.getsockname()[1]
            if kind == "silent":
                held.listen()
        assert cause in refusal(job, f"127.0.0.1:{port}")


@pytest.mark.parametrize("address", ["local", "ray://127.0.0.1:1", "127.0.0.1:99999"])
def test_an_address_of_another_form_is_refused(job, address):
    assert "HOST:PORT" in refusal(job, address)


@pytest.mark.parametrize(("stale", "cause"), [(False, "Could not find any running Ray"), (True, "does not answer")])
def test_auto_with_no_cluster_is_one_line(job, stale, cause):
    if stale:
        (job.folder / "ray").mkdir()
        (job.folder / "ray" / "ray_current_cluster").write_text("127.0.0.1:6379", encoding="utf-8")
    with namespace("--net", "--pid") as inside:
        job.enter = inside.enter
        assert cause in refusal(job, "auto", RAY_TMPDIR=str(job.folder), RAY_ADDRESS="")


def test_a_wrong_token_is_named(job):
    with Cluster(cpus=0) as cluster:
        assert "auth_token" in refusal(job, cluster.address, RAY_AUTH_TOKEN="another")


def test_a_machine_that_is_no_node_of_the_cluster_is_told_where_to_run(job, shared_cluster):
    with namespace("--pid") as inside:
        job.enter = inside.enter
        assert "run this on the head" in refusal(job, shared_cluster.address)
