"""A cluster on loopback, and a job whose pace and faults a test steers."""

import json
import os
import re
import secrets
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from execution.processes import DEADLINE, kill_family, output_of, wait_for
from samples import assert_same_results, write_table

from gaelm_ray.execution.connection import PRIVATE
from gaelm_ray.execution.relay import dead_proxy

HERE = Path(__file__).parent
LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(16)}
JOB = """
data = "table.csv"
repeats = 2
hidden = 5
population = 7
generations = 150
save = ["predictions", "history"]

[methods.first]
method = "de"
loss = "steered_losses:first"

[methods.second]
method = "pso"
loss = "steered_losses:second"
"""
RUNS = 4


def environment_of_a_local_ray(stack):
    """On loopback, with a token, and with no way to the cloud metadata addresses for as long as `stack` lasts."""
    return PRIVATE | LOOPBACK | dead_proxy(stack.enter_context(socket.socket()))


class Cluster(ExitStack):
    def __init__(self, cpus, **options):
        super().__init__()
        self.ray = [sys.executable, "-P", "-m", "ray.scripts.scripts"]
        short = None if os.name == "nt" else "/tmp"
        self.folder = Path(
            self.enter_context(tempfile.TemporaryDirectory("", "ray", short, ignore_cleanup_errors=True))
        )
        self.environment = os.environ | environment_of_a_local_ray(self) | {"RAY_TMPDIR": str(self.folder)}
        self.environment["AUTOSCALER_UPDATE_INTERVAL_S"] = "1"
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.address = f"127.0.0.1:{port}"
        options |= {"port": port, "num-cpus": cpus, "object-store-memory": 100_000_000}
        options |= dict.fromkeys(["include-dashboard", "include-log-monitor"], "false")
        options |= dict.fromkeys(["min-worker-port", "max-worker-port", "dashboard-agent-listen-port"], 0)
        flags = [f"--{name}={value}" for name, value in options.items()]
        self.head = self._start("head", [*self.ray, "start", "--head", "--block", *flags], {})

    def add(self, name, cpus, environment=(), **settings):
        settings |= {"num_cpus": cpus, "gcs_address": self.address}
        command = [sys.executable, "-P", HERE / "extra_node.py", json.dumps(settings)]
        return self._start(name, command, dict(environment))

    def _start(self, name, command, environment):
        environment = self.environment | {"TEST_NODE": name, "PYTHONUNBUFFERED": "1"} | environment
        with (log := self.folder / f"{name}.log").open("wb") as written:
            node = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=written, stderr=written, env=environment)
        self.callback(kill_family, node)

        def started():
            assert node.poll() is None, log.read_text(encoding="utf-8")
            return b"Ray runtime started" in log.read_bytes()

        wait_for(started, f"the node {name}")
        return node

    def state(self):
        """`requested`, the CPUs asked of the autoscaler, and `busy`, those in use, as of its last look."""
        status = output_of([*self.ray, "status", f"--address={self.address}"], env=self.environment)
        requested = sum(map(int, re.findall(r"'CPU': 1[^:]*}: (\d+)", status)))
        return {"requested": requested, "busy": sum(map(float, re.findall(r"([\d.]+)/[\d.]+ CPU", status)))}


class SteeredJob(ExitStack):
    """It crawls, and would take minutes, until `release`."""

    def __init__(self, folder, undisturbed=None):
        super().__init__()
        self.folder, self.out, self.undisturbed = folder, folder / "out", undisturbed
        self.enter, self.driver = [], None
        write_table(folder / "table.csv")
        shutil.copy(HERE / "steered_losses.py", folder)
        (folder / "job.toml").write_text(JOB, encoding="utf-8")
        self.order("first.crawl", "second.crawl")

    def order(self, *names):
        """Replaces the orders given so far."""
        for path in (*self.folder.glob("first.*"), *self.folder.glob("second.*")):
            if path.name not in names:
                path.unlink()
        for name in names:
            (self.folder / name).touch()

    def release(self):
        self.order()

    def command(self, *flags):
        return [
            *self.enter,
            sys.executable,
            "-m",
            "gaelm_ray",
            "run",
            self.folder / "job.toml",
            "--out",
            self.out,
            *flags,
        ]

    def start(self, *flags, **environment):
        for path in self.folder.glob("calls.*"):
            path.unlink()
        with (self.folder / "stdout").open("wb") as stdout, (self.folder / "stderr").open("wb") as stderr:
            self.driver = subprocess.Popen(
                self.command(*flags),
                cwd=self.folder,
                env=os.environ | LOOPBACK | environment,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # on Windows, a console of its own
            )
        self.callback(kill_family, self.driver)

    def until(self, condition, what):
        def met():
            ended = self.driver.poll() is not None
            value = condition()
            assert value or not ended, f"the driver gave {self.driver.returncode} before {what}:\n{self.said}"
            return value

        return wait_for(met, what)

    def until_said(self, words):
        self.until(lambda: words in self.said, repr(words))

    def until_working(self, count, node="*"):
        return self.until(lambda: len(pids := self.workers(node)) >= count and pids, f"{count} workers on {node}")

    def until_saved(self):
        self.until(self.losses_saved, "a saved search")

    def ends_with(self, status, seconds=DEADLINE):
        assert self.driver.wait(seconds) == status, self.said
        assert "Traceback" not in self.said

    def finishes(self):
        """With the results of an undisturbed job."""
        self.release()
        self.ends_with(0)
        assert_same_results(self.out, self.undisturbed.out)

    def resumes(self, *flags):
        """With the results of an undisturbed job, and no saved loss worked out again."""
        saved = self.losses_saved()
        self.release()
        self.start(*flags)
        self.finishes()
        assert saved and self.calls() == self.undisturbed.calls() - saved

    @property
    def said(self):
        return (self.folder / "stderr").read_text(encoding="utf-8", errors="replace")

    @property
    def printed(self):
        return (self.folder / "stdout").read_text(encoding="utf-8", errors="replace")

    def workers(self, node="*"):
        """The ids of the processes that have worked out a loss since the last start."""
        return [int(path.suffix[1:]) for path in self.folder.glob(f"calls.{node}.*")]

    def calls(self):
        return sum(path.stat().st_size for path in self.folder.glob("calls.*"))

    def losses_saved(self):
        try:
            with closing(sqlite3.connect(f"{(self.out / 'store.sqlite').as_uri()}?mode=rw", uri=True)) as store:
                return store.execute("SELECT total(length(journal)) / 8 FROM checkpoints").fetchone()[0]
        except sqlite3.OperationalError:  # not made yet
            return 0
