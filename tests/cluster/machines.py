"""A laptop, a head and a worker: each with its own network, processes, /tmp and home, joined by a bridge."""

import os
import shlex
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from execution.installs import borrowing_environment
from execution.processes import namespace, output_of

ADDRESSES = {"laptop": "192.0.2.2", "head": "192.0.2.10", "worker": "192.0.2.11"}
HOME = "/mnt/home"  # on every machine, and each sees only its own
DECIDE_DIGITS = ("OPENBLAS_", "MKL_", "NPY_", "NUMBA_")
SSHD = "/usr/sbin/sshd"


class Machine:
    """`home` is where the test sees its home folder."""

    def __init__(self, name, inside, home):
        self.name, self.inside, self.home = name, inside, home

    def command(self, script):
        path = f"{Path(sys.executable).parent}:/usr/sbin:/usr/bin:/sbin:/bin"
        variables = [f"HOME={HOME}", f"PATH={path}", "LANG=C.UTF-8", "RAY_USAGE_STATS_ENABLED=0"]
        return [*self.inside.enter, "env", "-i", "-C", HOME, *variables, "bash", "-ec", script]

    def sh(self, script):
        return output_of(self.command(script))


class Site(ExitStack):
    """No network here has a route out."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        variables = {name: value for name, value in os.environ.items() if name.startswith(DECIDE_DIGITS)} | {
            "PIP_NO_INDEX": "1",
            "RAY_OVERRIDE_RESOURCES": '{"CPU": 1}',
            "RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES": "200000000",
        }
        self.exports = shlex.join(["export", *map("=".join, variables.items())])

    def build(self):
        if not (Path(SSHD).exists() and shutil.which("rsync") and shutil.which("ssh")):
            pytest.skip("needs openssh-server, openssh-client and rsync")
        if any(
            Path(prefix).is_relative_to(top) for prefix in (sys.prefix, sys.base_prefix) for top in ("/mnt", "/run")
        ):
            pytest.skip("needs a Python outside /mnt and /run, which each machine has of its own")
        switch = self.enter_context(namespace("--net"))
        switch.sh("ip link add bridge0 type bridge; ip link set bridge0 up")
        self.laptop, self.head, self.worker = (self._machine(name, switch) for name in ADDRESSES)
        self.laptop.sh("mkdir .ssh; ssh-keygen -q -t ed25519 -N '' -f .ssh/gaelm_cluster")
        for machine in (self.head, self.worker):
            self._serve(machine)
        return self

    def _machine(self, name, switch):
        inside, home = self.enter_context(namespace("--net", "--pid", "--uts")), self.folder / name
        home.mkdir()
        switch.sh(f"ip link add to-{name} up master bridge0 type veth peer name eth0 netns {inside.pid}")
        hosts = "".join(f"{address} {host}\n" for host, address in ADDRESSES.items())
        (home / ".hosts").write_text(f"127.0.0.1 localhost\n{hosts}", encoding="utf-8")
        (home / ".passwd").write_text(
            f"root:x:0:0::{HOME}:/bin/bash\nsshd:x:100:65534::/run/sshd:/usr/sbin/nologin\n", encoding="utf-8"
        )
        # The checkout, and so its Python, may lie under /tmp.
        kept = [prefix for prefix in {sys.prefix, sys.base_prefix} if Path(prefix).is_relative_to("/tmp")]
        inside.sh(f"""
            hostname {name}; ip address add {ADDRESSES[name]}/24 dev eth0; ip link set eth0 up
            mount -t tmpfs tmpfs /run; mkdir -p /run/sshd /run/home /run/tmp; mount --bind {home} /run/home
            for kept in {" ".join(kept)}; do mkdir -p /run$kept; mount --bind $kept /run$kept; done
            mount -t tmpfs tmpfs {self.folder}; mount --rbind /run/tmp /tmp
            mount -t tmpfs tmpfs /mnt; mkdir {HOME}; mount --bind /run/home {HOME}
            mount --bind {HOME}/.hosts /etc/hosts; mount --bind {HOME}/.passwd /etc/passwd
        """)
        return Machine(name, inside, home)

    def _serve(self, machine):
        """The cluster file makes ~/gaelm-env only where there is none. This one has the dependencies already."""
        ray = borrowing_environment(machine.home / "gaelm-env") / "ray"
        ray.write_text(f"#!{HOME}/gaelm-env/bin/python\nfrom ray.scripts.scripts import main\nmain()", encoding="utf-8")
        ray.chmod(0o755)
        (machine.home / ".bashrc").write_text(self.exports + "\n", encoding="utf-8")
        shutil.copy(self.laptop.home / ".ssh" / "gaelm_cluster.pub", machine.home / ".keys")
        options = f"-o AuthorizedKeysFile={HOME}/.keys -o StrictModes=no -o PasswordAuthentication=no"
        options += " -o 'Subsystem=sftp internal-sftp'"
        machine.sh(f"ssh-keygen -q -t ed25519 -N '' -f .host; {SSHD} -f /dev/null -h {HOME}/.host {options}")
