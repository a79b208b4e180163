"""The `gaelm` command. Parsing and wiring only; the work is imported on first use."""

import argparse
import os
import signal
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from gaelm_ray import __version__
from gaelm_ray.commands.flags import flag_of
from gaelm_ray.errors import InputError, suggest
from gaelm_ray.streams import safe_streams, show

COMMANDS = ("run", "predict", "report", "explain", "optimize", "export")
NOT_FLAGS = ("command", "source", "model", "table", "folder")
EXAMPLES = """examples:
  gaelm run jobs/iris_wine.toml
  gaelm run crops.xlsx --target yield
  gaelm run load.xlsx --horizon 24
  gaelm run wine --method classic --population 20,40
  gaelm predict results/crops/models/crops.ensemble.npz new.xlsx
  gaelm report results/crops --language zh
  gaelm explain results/crops/models/crops.ensemble.npz crops.xlsx --out effects
  gaelm optimize results/crops/models/crops.ensemble.npz crops.xlsx --maximize yield
  gaelm export results/crops/models/crops.ensemble.npz --out model.onnx
"""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status: 0 done, 1 runs, a write or the cluster failed, 2 bad input, 130 interrupted."""
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")  # Apple's BLAS reads it as it loads, and has no other way
    if threading.current_thread() is threading.main_thread():
        for name in ("SIGINT", "SIGTERM", "SIGBREAK"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), signal.default_int_handler)
    with safe_streams():
        try:
            options = _parse(arguments)
            return options.pop("command")(**options)
        except (InputError, OSError) as error:
            print(f"gaelm: {error}", file=sys.stderr)
            return 2 if isinstance(error, InputError) else 1
        except MemoryError:
            print("gaelm: out of memory; close other programs, then run the same command again", file=sys.stderr)
            return 1
        except KeyboardInterrupt:
            print("gaelm: interrupted; the same command carries on from what was stored", file=sys.stderr)
            return 130


def _parse(arguments: Sequence[str] | None) -> dict[str, Any]:
    try:
        parsed, extra = _parser().parse_known_args(arguments)
    finally:
        show("")  # the help may be waiting in the buffer
    options = vars(parsed)
    flags = [word.partition("=")[0] for word in extra if word.startswith("-")]
    if "source" in options and not flags:
        options["source"] += extra
    elif extra:
        wrong = (flags or extra)[0]
        own = [flag_of(name) for name in options if name not in NOT_FLAGS]
        raise InputError(f"unknown argument {wrong}: {suggest(wrong, own)}")
    return options


def _parser() -> Parser:
    parser = Parser(
        prog="gaelm",
        description="GA-ELM on Ray: from a table to a model, an honest comparison and figures.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"gaelm_ray {__version__}")
    commands = parser.add_subparsers(required=True, metavar="{" + ",".join(COMMANDS) + "}")
    for name in COMMANDS:
        command = import_module(f"gaelm_ray.commands.{name}")
        usage = f"%(prog)s {command.USAGE}"
        own = commands.add_parser(name, help=command.ABOUT, description=command.ABOUT, usage=usage, allow_abbrev=False)
        own.set_defaults(command=command.main)
        command.add_arguments(own)
    return parser
