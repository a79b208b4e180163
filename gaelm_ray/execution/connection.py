"""Starting a private Ray or joining a cluster, and saying in one line why that failed."""

import os
import platform
import re
import secrets
import socket
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gaelm_ray.errors import InputError

if TYPE_CHECKING:
    from gaelm_ray.execution.links import Link

ANSWER_SECONDS = 5
HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + b"\0\0\0\x04\0\0\0\0\0"
LONGEST_TEMP_BYTES = 20  # a socket's path ends at 103 bytes on macOS, and our folder and Ray's take 82

ANY_RAY = {
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # under `uv run`, Ray would build an environment from the working directory
    "OPENBLAS_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",  # Apple's Accelerate, which threadpoolctl cannot reach
}
JOINING = {  # with Ray's own patience, a wrong address would take minutes to report
    "RAY_NUM_REDIS_GET_RETRIES": "2",
    "RAY_gcs_server_request_timeout_seconds": "10",
}
PRIVATE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # listen on loopback only, on Linux too
    "RAY_AUTH_MODE": "token",
    "RAY_USAGE_STATS_ENABLED": "0",
    # The rest only save time: nothing here reads the dashboard, the metrics or the events.
    "RAY_DASHBOARD_STARTUP_TIMEOUT_S": "60" if os.name == "nt" else "0",  # on Windows, parts must load in turn
    "RAY_enable_metrics_collection": "0",
    "RAY_task_events_report_interval_ms": "0",
}
OF_OTHER_CLUSTERS = ("RAY_ADDRESS", "RAY_REDIS_ADDRESS", "RAY_GCS_SERVER_PORT")


class RayUnavailable(InputError):
    """The work cannot go to a local Ray. The message ends in a colon and the mend."""


class Connection(NamedTuple):
    """`address` is `local` for a private Ray, and empty for the caller's."""

    link: "Link"
    address: str

    @property
    def private(self) -> bool:
        return self.address == "local"


def ray_is_running() -> bool:
    """Whether the caller has started Ray, or `ray job submit` has started the caller."""
    return _initialized() or "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


def require_ray() -> None:
    """Refuses what is known not to work, which Ray would take minutes to find."""
    if find_spec("ray") is None:
        system = f"Python {sys.version_info.major}.{sys.version_info.minor} on {platform.system()} {platform.machine()}"
        raise RayUnavailable(
            f"Ray is not installed, as is usual where it has no build for the machine ({system}): "
            "use backend = 'inline', or try `pip install ray`"
        )
    if sys.platform == "win32" and not _initialized() and b"?" in sys.prefix.encode("mbcs", "replace"):
        raise RayUnavailable(
            f"Ray cannot start from {sys.prefix} (this Windows' language lacks some of those letters): "
            "use backend = 'inline', or install in another folder"
        )


def connect(address: str | None, cpus: int) -> Connection:
    """Returns at once: the link's notices tell how it went. The caller's Ray, if any, is used and left running."""
    from gaelm_ray.execution.links import ProcessLink, ThreadLink

    if _initialized():
        return Connection(ThreadLink(), "")
    if address or ray_is_running():
        address = _checked(address or "auto")
        return Connection(ProcessLink(address, ANY_RAY | JOINING | dict(os.environ)), address)
    try:
        folder = tempfile.mkdtemp(prefix="gaelm", dir=_temp_folder())
        inherited = {name: value for name, value in os.environ.items() if name not in OF_OTHER_CLUSTERS}
        own = {"RAY_TMPDIR": folder, "RAY_AUTH_TOKEN": secrets.token_hex(32)}
        return Connection(ProcessLink("local", inherited | ANY_RAY | PRIVATE | own, cpus, folder), "local")
    except OSError as error:
        raise refusal("local", f"OSError: {error}") from error


def refusal(address: str, error: str) -> InputError:
    """`error` is a type, a colon and a text."""
    kind, _, text = error.partition(": ")
    cause = text.strip().partition("\n")[0].partition(". ")[0].rstrip(".") or kind or "it ended as it started"
    if address == "local":
        return RayUnavailable(f"Ray cannot start here ({cause}): use backend = 'inline'")
    mend = "start the cluster, or leave address out to use this machine"
    versions = re.findall(r"Ray: (\S+)\s+Python: (\S+)", text)
    if len(versions) == 2:
        cause = "it runs Ray {} on Python {}, and this is Ray {} on Python {}".format(*versions[0], *versions[1])
        mend = f"use the same Python, and `pip install ray=={versions[0][0]}`"
    elif "Authentication" in error or "auth token" in error.lower():
        mend = "copy ~/.ray/auth_token from the cluster's head, and set RAY_AUTH_MODE=token"
    elif cause == "ConnectionError":  # all that Ray 2.52 says
        cause, mend = "it is gone, or wants another token", "start it, or copy ~/.ray/auth_token from its head"
    elif "No node info" in text:
        cause, mend = "this machine is not one of its nodes", "run this on the head, as `ray submit` does"
    return InputError(f"address = {address!r} does not answer as a Ray cluster ({cause}): {mend}")


def _initialized() -> bool:
    ray = sys.modules.get("ray")
    return ray is not None and ray.is_initialized()


def _checked(address: str) -> str:
    """A head speaks HTTP/2. Asking first finds most wrong addresses at once."""
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    if address == "auto":
        return address
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or "/" in host or int(port) > 65535:
        raise InputError(
            f"address = {address!r} is not valid: give auto, or the head's HOST:PORT, usually at port 6379"
        )
    try:
        with (
            socket.create_connection((host.strip("[]"), int(port)), ANSWER_SECONDS) as head,
            head.makefile("rb") as said,
        ):
            head.sendall(HTTP2_GREETING)
            if said.read(4)[3:] != b"\x04":  # the type of a settings frame
                raise ConnectionError("another kind of server is there")
    except (OSError, UnicodeError) as error:
        raise refusal(address, f"OSError: {error}") from error
    return address


def _temp_folder() -> str:
    """Ray crashes in a Windows folder whose path is not ASCII, as under a Chinese user name.

    Elsewhere its sockets go in the folder, and the long TMPDIR of a batch system leaves no room for them.
    """
    folder = str(Path(os.environ.get("RAY_TMPDIR") or tempfile.gettempdir()).absolute())
    if sys.platform == "win32":
        return folder if folder.isascii() else os.environ.get("PROGRAMDATA", "C:/ProgramData")
    return folder if len(os.fsencode(folder)) <= LONGEST_TEMP_BYTES else "/tmp"
