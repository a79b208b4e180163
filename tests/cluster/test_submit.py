"""The steps of docs/clusters.md, with the files in jobs/, on machines that are namespaces."""

import os
import shlex
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from cluster.machines import ADDRESSES, HOME, Site
from cluster.study import write_study
from execution.installs import ROOT, build_wheel, copy_sources
from execution.processes import kill_family, wait_for
from samples import assert_same_results

import gaelm_ray

CLUSTER = "jobs/cluster_ssh.yaml"
SUBMIT = f"ray submit {CLUSTER} jobs/submit.py --"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as site:
        home = site.build().laptop.home
        build_wheel(copy_sources(home))
        shutil.copytree(ROOT / "jobs", home / "jobs")
        text = (home / CLUSTER).read_text(encoding="utf-8").replace("YOUR_USER", "root").replace(", 192.0.2.12", "")
        (home / CLUSTER).write_text(text, encoding="utf-8")
        study = write_study(home / "study")
        shutil.copy(home / "jobs" / "submit.py", study)
        site.expected = site.folder / "inline"
        gaelm_ray.run(study / "job.toml", backend="inline", out=site.expected)
        site.laptop.sh(f"ray up -y --no-config-cache {CLUSTER}; ray rsync-up {CLUSTER} study/ study/")
        yield site


@contextmanager
def crawling(site, script, stdin=subprocess.DEVNULL):
    """Starts a job from the laptop, and holds it back until both nodes have worked and the block has ended."""
    homes, log = (site.head.home, site.worker.home), site.folder / "log"
    for home in homes:
        (home / "working").unlink(missing_ok=True)
        (home / "crawl").touch()
    with log.open("wb") as written:
        process = subprocess.Popen(site.laptop.command(script), stdin=stdin, stdout=written, stderr=written)
    site.enter_context(process)
    site.callback(kill_family, process)

    def both_work():
        assert process.poll() is None, log.read_text(encoding="utf-8")
        return all((home / "working").exists() for home in homes)

    try:
        wait_for(both_work, "both nodes to work")
        yield process
    finally:
        for home in homes:
            (home / "crawl").unlink()


def fetched(site, out):
    site.laptop.sh(f"mkdir -p {out}; ray rsync-down {CLUSTER} {out}/ {out}/")
    assert_same_results(site.laptop.home / out, site.expected)
    return gaelm_ray.load_results(site.laptop.home / out)


@pytest.mark.ray
def test_ray_submit_uses_both_nodes_and_the_results_come_back(site):
    with crawling(site, f"{SUBMIT} study/job.toml") as submitted:
        pass
    assert submitted.wait(180) == 0
    assert set(fetched(site, "results/job").machines.node) == {ADDRESSES["head"], ADDRESSES["worker"]}
    assert not site.worker.sh("find . /tmp -name table.csv -o -name paced.py")
    assert "Found 4 of 4 runs" in site.laptop.sh(f"{SUBMIT} study/job.toml")


@pytest.mark.ray
def test_a_job_outlasts_its_ssh_connection(site):
    def watching():
        return "submit.py" in site.head.sh("cat /proc/[0-9]*/cmdline || true")

    with crawling(site, f"{SUBMIT} study/job.toml --out results/dropped --grain shards") as submitted:
        assert watching()
        kill_family(submitted)
        wait_for(lambda: not watching(), "the head to hang up")
    log = max((site.head.home / "results").glob("submit-*.log"))
    wait_for(lambda: "The results are in results/dropped" in log.read_text(encoding="utf-8"), "the job to end")
    fetched(site, "results/dropped")


@pytest.mark.ray
def test_ctrl_c_through_ray_submit_stops_the_job(site):
    keyboard, terminal = os.openpty()
    site.callback(os.close, keyboard)
    site.callback(os.close, terminal)
    with crawling(site, f"setsid --ctty --wait {SUBMIT} study/job.toml --out results/stopped", terminal) as submitted:
        os.write(keyboard, b"\x03")
        assert submitted.wait(30) == 1
    assert "gaelm: interrupted" in (site.folder / "log").read_text(encoding="utf-8")


def job_submit(entrypoint):
    """Through the port that `ray dashboard` forwards."""
    return f"ray job submit --address http://127.0.0.1:8265 --working-dir study -- {entrypoint}"


@pytest.fixture(scope="module")
def job_server(site):
    with subprocess.Popen(site.laptop.command(f"ray dashboard {CLUSTER}"), stdin=subprocess.PIPE) as forwarding:
        try:
            wait_for(lambda: ":8265" in site.laptop.sh("ss -ltn"), "the port to be forwarded")
            yield
        finally:
            kill_family(forwarding)


@pytest.mark.ray
def test_ray_job_submit_uses_both_nodes_keeps_its_results_and_resumes(site, job_server):
    script = job_submit("python submit.py job.toml --out results/queued")
    with crawling(site, script) as submitted:
        pass
    assert submitted.wait(180) == 0
    assert set(fetched(site, "results/queued").machines.node) == {ADDRESSES["head"], ADDRESSES["worker"]}
    (site.laptop.home / "study" / "note.txt").touch()  # so that it gets another working directory
    printed = site.laptop.sh(script)
    assert "Found 4 of 4 runs" in printed and f"is kept in {HOME}/results/queued" in printed


@pytest.mark.ray
def test_gaelm_as_the_entrypoint_joins_the_cluster_and_keeps_a_job_files_out(site, job_server):
    site.laptop.sh(job_submit("gaelm run placed.toml"))
    assert set(fetched(site, "placed").machines.node) <= {ADDRESSES["head"], ADDRESSES["worker"]}


@pytest.mark.ray
def test_a_laptop_with_only_ssh_and_scp_lets_the_head_be_the_launcher(site):
    options, head = "-i .ssh/gaelm_cluster -o StrictHostKeyChecking=no", ADDRESSES["head"]
    there = f"""
        export PATH=~/gaelm-env/bin:$PATH; cd checkout
        ray up -y --no-config-cache {CLUSTER} && cd && python checkout/jobs/submit.py study/job.toml --out results/scp
    """
    site.head.sh("mkdir -p checkout .ssh")
    site.laptop.sh(f"""
        scp {options} -r jobs dist {head}:checkout; scp {options} .ssh/gaelm_cluster {head}:.ssh
        scp {options} -r study {head}:
        ssh {options} {head} {shlex.quote(there)}
        scp {options} -r {head}:results/scp by-scp
    """)
    assert_same_results(site.laptop.home / "by-scp", site.expected)


@pytest.mark.parametrize("name", ["cluster_ssh.yaml", "cluster_aws.yaml"])
def test_the_cluster_files_fit_rays_schema(name):
    yaml = pytest.importorskip("yaml")
    from ray.autoscaler._private.util import prepare_config, validate_config

    validate_config(prepare_config(yaml.safe_load((ROOT / "jobs" / name).read_text(encoding="utf-8"))))
