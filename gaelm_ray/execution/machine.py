"""What decides a result's last digits: the code, the libraries and the processor."""

import hashlib
import json
import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import numpy as np

from gaelm_ray import __version__
from gaelm_ray.execution.threads import libraries

WORKER_PARTS = ("settings", "data", "model", "training", "evolution", "methods", "execution")


@cache
def release() -> str:
    """The version, and a digest of the code that workers run, since two checkouts can share a version."""
    digest = hashlib.sha256()
    package = Path(__file__).parents[1]
    paths = [package / "compiling.py", *(path for part in WORKER_PARTS for path in (package / part).rglob("*.py"))]
    for path in sorted(paths, key=Path.as_posix):
        digest.update(path.read_text(encoding="utf-8").encode())
    return f"{__version__}+{digest.hexdigest()[:8]}"


@cache
def describe_machine(node: str) -> str:
    kernels = sorted({str(info.get("architecture")) for info in libraries().select(user_api="blas").info()})
    instructions = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])[-1:]
    description = {
        "node": node,
        "processor": " ".join([platform.machine(), *instructions, *kernels]),
        "system": platform.system(),
        "gaelm_ray": release(),
        "python": platform.python_version(),
    }
    for name in ("numpy", "scipy", "scikit-learn", "numba", "ray"):
        with suppress(PackageNotFoundError):
            description[name] = version(name)
    return json.dumps(description)


def cores() -> int:
    """Those that this process may use: by its affinity, and by its container's CPU quota."""
    from joblib import cpu_count

    return int(cpu_count())
