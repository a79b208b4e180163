"""Sets up .venv beside this file when needed, then runs `gaelm` or the tests in it. Needs only Python.

python start.py run jobs/iris_wine.toml    any gaelm command
python start.py test                       the tests, with any of pytest's options
python start.py quick                      those that need no Ray and little time, on all cores
python start.py setup                      only install, with the test and lint tools
"""

import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    stamp, wanted = VENV / f"installed{extras}", (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing into {VENV}. This is done once, and takes about a minute.", file=sys.stderr)
    venv.create(VENV, with_pip=True)
    if subprocess.call(
        [PYTHON, "-m", "pip", "install", "--quiet", "--prefer-binary", "--editable", f".{extras}"], cwd=ROOT
    ):
        sys.exit("pip could not install the package: see its message above")
    for pointer in VENV.glob("Lib/site-packages/*gaelm_ray.pth"):
        # Python 3.11 on Windows misreads a Chinese path in this file, so it gets a relative one.
        pointer.write_text(os.path.relpath(ROOT, pointer.parent), encoding="utf-8")
    for done in (stamp, VENV / "installed"):
        done.write_bytes(wanted)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("gaelm_ray needs Python 3.11 or later")
    if not arguments:
        sys.exit(__doc__)
    if arguments[0] == "quick":
        arguments = ["test", "-q", "-m", "quick", "--numprocesses", "auto", "--dist", "worksteal", *arguments[1:]]
    install("[test,lint]" if arguments[0] in ("test", "setup") else "")
    if arguments[0] == "setup":
        return 0
    if arguments[0] == "test":
        os.chdir(ROOT)
    command = [
        str(PYTHON),
        "-m",
        *(["pytest", *arguments[1:]] if arguments[0] == "test" else ["gaelm_ray", *arguments]),
    ]
    if os.name != "nt":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C reaches the child too, which needs time to save
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
