"""The two ways to a gateway: a helper process, or a thread for a Ray that the caller has started."""

import os
import pickle
import queue
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from typing import Protocol

import psutil

from gaelm_ray.execution.interrupts import interrupts_deferred
from gaelm_ray.execution.messages import Command, Ended, Notice
from gaelm_ray.execution.relay import END_SECONDS, FIRST_LINE, kill_all

PIPE_BYTES = 1 << 20  # on Linux; large results pass several times as fast as through the usual 64 KB


class Link(Protocol):
    notices: queue.SimpleQueue[Notice]

    def send(self, command: Command) -> None: ...

    def close(self) -> None: ...


class ProcessLink:
    """`folder` holds a private Ray's files, and is removed with it."""

    def __init__(self, address: str, environment: dict[str, str], cpus: int = 0, folder: str = "") -> None:
        self.notices: queue.SimpleQueue[Notice] = queue.SimpleQueue()
        self._folder = folder
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (`_listen` closes it)
        # Apart from our terminal, Ray outlasts a Ctrl-C while we save.
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        self._relay = subprocess.Popen(
            [sys.executable, "-P", "-m", "gaelm_ray.execution.relay", address, str(cpus), folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=environment | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            pipesize=PIPE_BYTES,
            start_new_session=True,
            creationflags=flags,
        )
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, command: Command) -> None:
        assert self._relay.stdin
        with suppress(OSError):  # it has ended, and `_listen` says so
            pickle.dump(command, self._relay.stdin, pickle.HIGHEST_PROTOCOL)
            self._relay.stdin.flush()

    def close(self) -> None:
        assert self._relay.stdin
        with interrupts_deferred():
            with suppress(psutil.Error):
                relay = psutil.Process(self._relay.pid)
                kill_all([relay, *relay.children(recursive=True)])
            if sys.platform != "win32":
                with suppress(OSError):
                    os.killpg(self._relay.pid, signal.SIGKILL)  # those that were started or orphaned meanwhile
            self._relay.wait()
            with suppress(OSError):
                self._relay.stdin.close()
            if self._folder:
                shutil.rmtree(self._folder, ignore_errors=True)

    def _listen(self) -> None:
        assert self._relay.stdout
        with self._relay.stdout as source, suppress(EOFError, OSError, pickle.UnpicklingError):
            for line in source:
                if line.endswith(FIRST_LINE):
                    break
            while True:
                self.notices.put(pickle.load(source))
        with self._log as log:  # Ray's C++ ends a process with no exception, and leaves its reason here
            log.seek(0)
            reasons = re.findall(r"^\[\S+ \S+ [CEF] .*?\] .*?:\d+: +(.+)", log.read().decode(errors="replace"), re.M)
        self.notices.put(Ended(f"Ray: {reasons[0].rpartition('to fix it. ')[2]}" if reasons else ""))


class ThreadLink:
    """The actors belong to the caller's Ray job, and so have its runtime environment."""

    def __init__(self) -> None:
        self.notices: queue.SimpleQueue[Notice] = queue.SimpleQueue()
        self._commands: queue.SimpleQueue[Command | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def send(self, command: Command) -> None:
        self._commands.put(command)

    def close(self) -> None:
        self._commands.put(None)
        self._thread.join(END_SECONDS)

    def _serve(self) -> None:
        try:
            from gaelm_ray.execution.gateway import Gateway

            Gateway(self.notices.put).serve(self._commands)
        except Exception as error:
            self.notices.put(Ended(f"{type(error).__name__}: {error}"))
