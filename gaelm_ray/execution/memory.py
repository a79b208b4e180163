"""Work that cannot fit in memory is refused before it starts."""

from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

import psutil

from gaelm_ray.errors import InputError
from gaelm_ray.execution.connection import ray_is_running
from gaelm_ray.settings.execution import Execution

PROCESS_BYTES = 150_000_000  # Python and the libraries
LARGEST_NODE_BYTES = 32e12  # no machine for hire has more
SMALLER_RUN = "lower hidden, population or offspring, use fewer rows or columns"
CONTROL_GROUPS = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}  # versions 2 and 1


def check_memory(needed: float, execution: Execution, what: str, mend: str = SMALLER_RUN) -> None:
    """A cluster's nodes may be larger than this machine, so its pool has the last word there."""
    on_cluster = execution.backend != "inline" and (execution.address or ray_is_running())
    limit = LARGEST_NODE_BYTES if on_cluster else memory_limit()
    if needed + PROCESS_BYTES > limit:
        has = "more than any node has" if on_cluster else f"and {limit / 1e9:,.1f} GB is all that there is here"
        raise InputError(
            f"{what} needs about {(needed + PROCESS_BYTES) / 1e9:,.1f} GB of memory, {has}: "
            f"{mend}, or use a larger machine"
        )


@cache
def memory_limit() -> float:
    """The machine's memory, or less where a container, a batch system or `ulimit -v` allows less."""
    limits = [psutil.virtual_memory().total, *group_limits(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))]
    if hasattr(psutil, "RLIMIT_AS") and (allowed := psutil.Process().rlimit(psutil.RLIMIT_AS)[0]) > 0:
        limits.append(allowed)
    return min(limits)


def group_limits(membership: Path, root: Path) -> list[int]:
    """Those of this process's control groups on Linux, and of the groups above them."""
    limits = []
    for line in membership.read_text(encoding="utf-8").splitlines() if membership.exists() else []:
        _, controller, group = line.split(":", 2)
        if controller in CONTROL_GROUPS:
            mount, name = CONTROL_GROUPS[controller]
            own = PurePosixPath(group.lstrip("/"))
            for place in (own, *own.parents):
                with suppress(OSError, ValueError):  # a group that is out of sight, or whose limit is "max"
                    limits.append(int((root / mount / place / name).read_text(encoding="utf-8")))
    return limits
