"""Real processes for tests: waiting on them, ending them by id, and giving them namespaces of their own."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import cache

import psutil
import pytest

DEADLINE = 400 if os.name == "nt" else 180
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="signals and local clusters are tested on Linux")


def wait_for(condition, what, seconds=DEADLINE):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.1)
    return value


def family(pid):
    with suppress(psutil.NoSuchProcess):
        return [parent := psutil.Process(pid), *parent.children(recursive=True)]
    return []


def living(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += [process] * (process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return found


def kill_family(process):
    if process.poll() is None:
        for member in family(process.pid):
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


def press_ctrl_c(process):
    """At the terminal of a process that has one of its own."""
    if os.name != "nt":
        os.killpg(process.pid, signal.SIGINT)
        return
    script = f"""
from ctypes import windll
windll.kernel32.FreeConsole()
assert windll.kernel32.AttachConsole({process.pid})
windll.kernel32.SetConsoleCtrlHandler(None, True)
assert windll.kernel32.GenerateConsoleCtrlEvent(0, 0)
"""
    output_of([sys.executable, "-c", script])


def output_of(command, **options):
    """The command must succeed."""
    options = {"stdin": subprocess.DEVNULL, "timeout": 2 * DEADLINE, "errors": "replace"} | options
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, f"{command} gave {done.returncode}:\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done.stdout


@cache
def _can_unshare():
    with suppress(OSError):
        command = ["unshare", "--net", "--pid", "--fork", "--mount-proc", "ip", "link", "set", "lo", "up"]
        return not subprocess.run(command, capture_output=True).returncode
    return False


class Namespace:
    """`enter` is what goes before a command to run it in there."""

    def __init__(self, pid, kinds):
        self.pid, self.enter = pid, ["nsenter", f"--target={pid}", *kinds]

    def sh(self, script):
        return output_of([*self.enter, "bash", "-ec", script])


@contextmanager
def namespace(*kinds):
    """Its own mounts, and whichever of `--net`, `--pid` and `--uts` are given. A new network has only loopback."""
    if not _can_unshare():
        pytest.skip("needs root on Linux, with unshare and iproute2, to make namespaces")
    own_table = ["--fork", "--kill-child", "--mount-proc"] * ("--pid" in kinds)
    script = "ip link set lo up; " * ("--net" in kinds) + "echo ready; read"
    command = ["unshare", "--mount", *kinds, *own_table, "bash", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"ready\n"
        yield Namespace(family(holder.pid)[-1].pid, ["--mount", *kinds])
