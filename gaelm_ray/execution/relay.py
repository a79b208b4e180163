"""The helper process that holds the connection to Ray: `python -m gaelm_ray.execution.relay ADDRESS [CPUS FOLDER]`.

Ray sets signal handlers, prints, reads its environment as it is imported, and ends its process when the head is lost.
Here none of that touches the user's process. Commands come pickled on stdin and notices leave on stdout. When stdin
closes, as it does however the driver ends, this process ends with all that it started.
"""

import os
import pickle
import queue
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from typing import BinaryIO, NoReturn

import psutil

from gaelm_ray.execution.messages import Command, Connecting, Ended, Notice

FIRST_LINE = b"gaelm relay\n"  # what comes before it was printed by Python's start-up files
END_SECONDS = 5
SWEEP = """
import os, shutil, sys, time
for _ in range(30):
    time.sleep(1)
    shutil.rmtree(sys.argv[1], ignore_errors=True)
    if not os.path.exists(sys.argv[1]):
        break
"""


def main(address: str, cpus: str = "", folder: str = "") -> NoReturn:
    source, sink = _take_standard_streams()
    commands: queue.SimpleQueue[Command | None] = queue.SimpleQueue()
    writing = threading.Lock()

    def tell(notice: Notice) -> None:
        with writing, suppress(OSError):
            pickle.dump(notice, sink, pickle.HIGHEST_PROTOCOL)
            sink.flush()

    def listen() -> None:
        try:
            while True:
                commands.put(pickle.load(source))
        finally:
            _leave(folder)

    listener = threading.Thread(target=listen)
    listener.start()
    with socket.socket() as dead_end:
        try:
            if address == "local":
                os.environ.update(dead_proxy(dead_end))
            import ray

            from gaelm_ray.execution.gateway import Gateway

            tell(Connecting())
            if address == "local":
                ray.init(address, log_to_driver=False, num_cpus=int(cpus), include_dashboard=False)
            else:
                ray.init(address, log_to_driver=False)
            Gateway(tell).serve(commands)
        except BaseException as error:
            tell(Ended(f"{type(error).__name__}: {error}\n{error.__cause__ or ''}"))
        listener.join()
    _leave(folder)


def dead_proxy(dead_end: socket.socket) -> dict[str, str]:
    """Variables that send HTTP to a port which `dead_end` holds, and never listens on.

    Parts of Ray ask the cloud metadata addresses who they are, and have no switch for that.
    """
    dead_end.bind(("127.0.0.1", 0))
    proxy = "http://{}:{}".format(*dead_end.getsockname())
    variables = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "127.0.0.1,localhost"}
    return variables | {name.upper(): value for name, value in variables.items()}


def kill_all(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
    if sys.platform == "win32":  # where their files cannot be removed until they are gone
        psutil.wait_procs(processes, END_SECONDS)


def _take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Ray and its processes get the null device in their place."""
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    sink.write(FIRST_LINE)
    return source, sink


def _leave(folder: str) -> NoReturn:
    """A cluster ends the actors of a driver that is gone, so nothing needs to be said to it."""
    children = psutil.Process().children(recursive=True)
    if sys.platform == "win32" and folder:  # the logs that we hold open can go only after us
        subprocess.Popen([sys.executable, "-I", "-c", SWEEP, folder], creationflags=subprocess.CREATE_NO_WINDOW)
    kill_all(children)
    if sys.platform != "win32":
        if folder:
            shutil.rmtree(folder, ignore_errors=True)
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
