"""jobs/slurm.sbatch on a real Slurm, whose machines are namespaces. The laptop is its controller."""

import secrets
import shutil
from contextlib import suppress

import pytest
from cluster.machines import ADDRESSES, HOME, Site
from cluster.study import write_study
from execution.installs import ROOT, build_wheel, copy_sources
from execution.processes import linux_only, wait_for
from samples import assert_same_results

import gaelm_ray

pytestmark = [pytest.mark.ray, linux_only]
SLURM = f"export SLURM_CONF={HOME}/slurm.conf;"
SETTINGS = f"""
ClusterName=test
SlurmctldHost=laptop
SlurmUser=root
AuthInfo=cred_expire=10
StateSaveLocation={HOME}/state
SlurmdSpoolDir={HOME}/spool
SlurmctldLogFile={HOME}/slurm.log
SlurmdLogFile={HOME}/slurm.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=head,worker CPUs=1 RealMemory=2000
PartitionName=all Nodes=ALL Default=YES
"""


@pytest.fixture
def site(tmp_path):
    if not all(shutil.which(program, path="/usr/sbin") for program in ("slurmctld", "slurmd", "munged")):
        pytest.skip("needs slurm-wlm")
    with Site(tmp_path) as site:
        site.build()
        wheel, key = build_wheel(copy_sources(tmp_path / "sources")), secrets.token_bytes(64)
        for machine in (site.laptop, site.head, site.worker):
            (machine.home / "slurm.conf").write_text(SETTINGS, encoding="utf-8")
            (machine.home / "munge.key").write_bytes(key)
            machine.sh(f"""{SLURM}
                chmod 600 munge.key; mkdir /run/munge state spool
                munged --force --key-file={HOME}/munge.key --log-file={HOME}/munge.log --seed-file={HOME}/munge.seed
                {"slurmctld" if machine is site.laptop else "slurmd"} >/dev/null 2>&1
            """)
        for machine in (site.head, site.worker):
            shutil.copy(wheel, machine.home)
            machine.sh("gaelm-env/bin/python -m pip install --quiet --no-index --no-deps --force-reinstall *.whl")
        shutil.copy(ROOT / "jobs" / "slurm.sbatch", site.laptop.home)
        yield site


def test_a_slurm_job_uses_every_node_behind_a_token_and_resumes_after_its_time_limit(site):
    nodes, log = (site.head, site.worker), site.head.home / "gaelm-1.log"
    study = write_study(site.head.home / "study")
    gaelm_ray.run(study / "job.toml", backend="inline", out=site.folder / "inline")
    for machine in nodes:
        (machine.home / "crawl").touch()
        (machine.home / ("long" * 30)).mkdir()

    def state():
        return site.laptop.sh(f"{SLURM} squeue --noheader --states=all --format=%T").strip()

    def said():
        return log.read_text(encoding="utf-8") if log.exists() else ""

    def until(condition, what):
        def met():
            now = state()
            assert condition() or now not in ("FAILED", "TIMEOUT", "COMPLETED"), f"{now}:\n{said()}"
            return condition()

        wait_for(met, what)

    site.laptop.sh(f"""{SLURM} {site.exports}
        export PATH={HOME}/gaelm-env/bin:$PATH TMPDIR={HOME}/{"long" * 30}
        sbatch --cpus-per-task=1 --mem=2000 slurm.sbatch study/job.toml --repeats 4
    """)
    until(lambda: all((machine.home / "working").exists() for machine in nodes), "both nodes to work")
    address = site.head.sh(r"tr '\0' '\n' < /proc/$(pidof raylet)/cmdline | sed -n 's/^--gcs-address=//p'").strip()
    tokenless = site.head.sh(f"gaelm-env/bin/gaelm run iris --address {address} 2>&1 || true")
    assert "auth_token" in tokenless.splitlines()[-1]

    site.laptop.sh(f"{SLURM} scontrol update JobId=1 EndTime=now+115")  # Slurm looks every 30 s
    until(lambda: "goes back into the queue" in said(), "the warning of the time limit")
    for machine in nodes:
        (machine.home / "crawl").unlink()
    until(lambda: state() == "PENDING", "the job to wait")
    site.laptop.sh(f"{SLURM} scontrol update JobId=1 TimeLimit=60 StartTime=now || true")  # unless it has begun
    until(lambda: state() == "COMPLETED", "the job to end")

    results = site.head.home / "results" / "job"
    assert "under way" in said() and "Traceback" not in said()
    assert_same_results(results, site.folder / "inline")
    assert set(gaelm_ray.load_results(results).machines.node) == {ADDRESSES["head"], ADDRESSES["worker"]}
    leftovers = "pidof raylet gcs_server || true; find /tmp -maxdepth 4 -path '/tmp/gaelm-*'"
    with suppress(AssertionError):
        wait_for(lambda: not any(machine.sh(leftovers) for machine in nodes), "Ray to be gone", seconds=20)
    assert [machine.sh(leftovers) for machine in nodes] == ["", ""]
