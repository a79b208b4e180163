"""The `gaelm` command. Parsing and wiring only; the work is imported on first use."""

import argparse
import os
import signal
import sys
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from gaelm_ray import __version__
from gaelm_ray.errors import InputError, suggest
from gaelm_ray.settings.catalog import GROUPS, SETTINGS, spell_default
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.settings.declaration import SWITCH, Setting, parse_group
from gaelm_ray.streams import safe_streams, show

NOT_FOR_PREDICT = (
    *("task", "group", "time", "keep", "categorical", "horizon", "known", "season"),
    *("target_data", "target_sheet", "test_data", "test_target_data", "test_sheet", "test_variables"),
)
NOT_FLAGS = ("command", "source", "model", "table", "folder")
EXAMPLES = """examples:
  gaelm run jobs/iris_wine.toml
  gaelm run crops.xlsx --target yield
  gaelm run load.xlsx --horizon 24
  gaelm run wine --method classic --population 20,40
  gaelm predict results/crops/models/crops.ensemble.npz new.xlsx
  gaelm report results/crops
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
    if options["command"] is _run and not flags:
        options["source"] += extra
    elif extra:
        wrong = (flags or extra)[0]
        own = [_flag(name) for name in options if name not in NOT_FLAGS]
        raise InputError(f"unknown argument {wrong}: {suggest(wrong, own)}")
    return options


def _run(source: list[str], **flags: Any) -> int:
    from gaelm_ray.experiment.job import load_job

    job = load_job(source, flags)  # a wrong setting is reported before the slow imports

    from gaelm_ray.experiment.driver import run_job

    results = run_job(job)
    if results is None:
        return 0
    show(f"{results!r}\n")
    return 1 if len(results.failures) else 0


def _predict(
    model: Path, table: Path, out: Path | None, interval: float | None, overwrite: bool | None, **flags: Any
) -> int:
    from gaelm_ray.predicting import predict_file

    predict_file(model, table, out, interval, parse_group(DataSettings, flags), bool(overwrite))
    return 0


def _report(folder: Path, repeat: int | None, overwrite: bool | None) -> int:
    from gaelm_ray.experiment.driver import rebuild

    rebuild(folder, repeat, bool(overwrite))
    print(f"The report is {folder / 'report.html'}.", file=sys.stderr)
    return 0


def _parser() -> Parser:
    parser = Parser(
        prog="gaelm",
        description="GA-ELM on Ray: from a table to a model, an honest comparison and figures.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"gaelm_ray {__version__}")
    commands = parser.add_subparsers(required=True, metavar="{run,predict,report}")

    def add(name: str, command: object, about: str, usage: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=about, description=about, allow_abbrev=False, usage=f"%(prog)s {usage}")
        added.set_defaults(command=command)
        return added

    run = add("run", _run, "Compare methods on tables, and save models and a report.", "SOURCE... [settings]")
    run.add_argument("source", nargs="+", help="A job file, or tables: paths, globs, iris, wine or openml:ID.")
    for title, group in GROUPS.items():
        grid = "Several values, as in 20,40, make a grid." if title in ("Network", "Evolution") else None
        _add_flags(run.add_argument_group(title, grid), group.values(), many=bool(grid))

    predict = add("predict", _predict, "Apply a saved model to a table.", "MODEL TABLE [options]")
    predict.add_argument("model", type=Path, help="A .npz file from a results folder's models/.")
    predict.add_argument("table", type=Path, help="The rows to predict, or the history to forecast from.")
    predict.add_argument("--out", type=Path, metavar="FILE", help="A .csv, .xlsx or .parquet file. By default, stdout.")
    predict.add_argument("--interval", type=float, metavar="SHARE", help="Add a prediction interval, such as 0.9.")
    _add_flags(predict, [SETTINGS["overwrite"]])
    _add_flags(predict, [s for name, s in GROUPS["Data"].items() if name not in NOT_FOR_PREDICT])

    report = add("report", _report, "Rebuild a folder's report, of a partial job too.", "FOLDER [options]")
    report.add_argument("folder", type=Path, help="The folder that `gaelm run` wrote.")
    report.add_argument("--repeat", type=int, metavar="N", help="The repeat to plot. By default, the median one.")
    _add_flags(report, [SETTINGS["overwrite"]])
    return parser


def _add_flags(parser: Any, settings: Iterable[Setting], many: bool = False) -> None:
    for setting in settings:
        if setting.kind is SWITCH:
            parser.add_argument(_flag(setting.name), action="store_const", const=True, help=setting.help)
            continue
        default = spell_default(setting)
        about = f"{setting.help} Takes {setting.kind.expects}." + (f" Default: {default}." if default else "")
        action = "append" if many or setting.kind.repeatable else "store"
        parser.add_argument(_flag(setting.name), action=action, metavar="X", help=about.replace("%", "%%"))


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
