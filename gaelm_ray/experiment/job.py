"""From a job file, flags or Python arguments to a checked job."""

import glob
import os
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from gaelm_ray.catalog import DEFAULT_METHODS, EVERY, METHODS
from gaelm_ray.errors import InputError, suggest
from gaelm_ray.settings.custom import Custom
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.settings.declaration import parse_group, reject_unknown
from gaelm_ray.settings.estimator import title_of
from gaelm_ray.settings.execution import Execution
from gaelm_ray.settings.groups import GROUPS, METHOD, SETTINGS
from gaelm_ray.settings.method import METHOD_SETTINGS, MethodSettings
from gaelm_ray.settings.protocol import Protocol
from gaelm_ray.settings.user_modules import look_in
from gaelm_ray.stored.labels import expand_grid, file_name

Values = dict[str, Any]
OWN_CODE = ("loss", "search", "method", "estimator")  # the settings that may be a module:name
ALWAYS = (*EVERY, "select_inputs")  # they reach `ensemble` even where it was not named
OTHER_TABLES = ("test_data", "target_data", "test_target_data")  # the Data settings that are paths


class Source(NamedTuple):
    data: Any  # a path, a name such as iris, or a table in memory
    settings: DataSettings


@dataclass(frozen=True)
class Job:
    sources: dict[str, Source]
    methods: dict[str, MethodSettings]
    protocol: Protocol
    execution: Execution
    out: Path
    file: Path | None  # the job file
    given: Values  # the flags, over what the job file holds

    @property
    def inputs(self) -> list[Path]:
        return [path for data, settings in self.sources.values() for path in table_paths(data, asdict(settings))]


def load_job(source: Any, flags: Mapping[str, Any]) -> Job:
    """A flag beats a method's or a table's own section, which beats the top of the job file."""
    reject_unknown(flags, SETTINGS)
    flags = {name: value for name, value in flags.items() if value is not None}
    given = source if isinstance(source, list) else [source]
    file = None
    if any(_is_job_file(item) for item in given):
        if len(given) > 1:
            raise InputError("a job file comes alone: list the other tables under its `data`")
        file = _from_home(given[0])
        top = _read_job_file(file)
    elif isinstance(source, Mapping):
        top = {"data": {str(name): {"path": data} for name, data in source.items()}}
    else:
        top = {"data": [match for pattern in given for match in _matches(pattern, Path())]}
    sections = [top, flags, *top.get("methods", {}).values()]
    if any(":" in str(section.get(key)) for section in sections for key in OWN_CODE):
        look_in(file.parent if file else Path())
    sources, methods, values = _sources(top, flags), _methods(top, flags), top | flags
    if "folds" in values and "split" not in values:
        raise InputError(f"folds = {values['folds']} applies only to cross-validation: set split to 'kfold' too")
    protocol, execution = parse_group(Protocol, values), parse_group(Execution, values)
    stem = file.stem if file else "_".join(list(sources)[:3]) + ("_etc" if len(sources) > 3 else "")
    out = _from_home(execution.out) if execution.out else Path("results", file_name(_printable(stem)))
    return Job(sources, methods, protocol, execution, out, file, values)


def table_paths(source: Any, settings: Mapping[str, Any]) -> list[Path]:
    """The files that a table is read from, with these Data settings."""
    paths = [None if is_builtin(source) else source, *map(settings.get, OTHER_TABLES)]
    return [_from_home(path) for path in paths if isinstance(path, str | os.PathLike)]


def is_builtin(source: Any) -> bool:
    return isinstance(source, str) and (source in ("iris", "wine") or source.startswith("openml:"))


def _from_home(path: str | os.PathLike[str]) -> Path:
    """A name such as `~old.csv`, which is nobody's home, stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _is_job_file(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".toml"


def _read_job_file(path: Path) -> Values:
    """Its keys are checked, and its paths made to start from its own folder."""
    try:
        top = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot open the job file {path}: {error.strerror}; check the path") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}") from None
    reject_unknown(top, [*SETTINGS, "data", "methods"], f" in {path}")
    if not top.get("data"):
        raise InputError(f'{path} names no table: add a line such as data = ["crops.xlsx"]')
    folder = path.parent

    def quoted(value: Any) -> str:
        if not isinstance(value, str):
            raise InputError(f"{value!r} in {path} is not a path: put the path in quotes")
        return value

    def anchor(key: str, value: Any) -> str:
        return value if key == "path" and is_builtin(value) else str(folder / _from_home(quoted(value)))

    sections = [top]
    for key, known in (("data", [*GROUPS["Data"], "path"]), ("methods", [*METHOD_SETTINGS, "method"])):
        if key == "data" and not isinstance(top[key], dict):
            patterns = top[key] if isinstance(top[key], list) else [top[key]]
            top[key] = [match for pattern in patterns for match in _matches(quoted(pattern), folder)]
            continue
        tables = top.get(key, {})
        if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
            raise InputError(f"{key} in {path} must hold named tables: write [{key}.NAME] above each")
        for name, table in tables.items():
            reject_unknown(table, known, f" under [{key}.{name}]")
            if key == "data" and "path" not in table:
                raise InputError(f"[data.{name}] in {path} has no path: add one")
            sections.append(table)
    for section in sections:
        section.update({key: anchor(key, section[key]) for key in ("path", *OTHER_TABLES, "out") if key in section})
    return top


def _sources(top: Values, flags: Values) -> dict[str, Source]:
    if isinstance(top["data"], dict):
        named = [(name, section["path"], section) for name, section in top["data"].items()]
    else:
        named = [(_name_of(data), data, {}) for data in top["data"]]
    if not named:
        raise InputError("no table is given: name a file, iris, wine or openml:ID")
    _check_distinct([name for name, _, _ in named], "tables", "give each a [data.NAME] section in a job file")
    return {name: Source(data, parse_group(DataSettings, top | section | flags)) for name, data, section in named}


def _matches(source: Any, folder: Path) -> list[Any]:
    if not isinstance(source, str | os.PathLike) or is_builtin(source):
        return [source]
    pattern = _from_home(source)
    if not any(sign in str(pattern) for sign in "*?[") or (folder / pattern).exists():
        return [folder / pattern]
    names = glob.glob(str(pattern), root_dir=folder, recursive=True)  # noqa: PTH207 (patterns may be absolute)
    found = sorted(folder / name for name in names)
    if not found:
        raise InputError(f"no file matches {source}: check the pattern")
    return [match for match in found if not match.name.startswith("~$")]  # Excel's lock files


def _name_of(source: Any) -> str:
    if is_builtin(source):
        return str(source).replace(":", "_")
    return _printable(source.stem) if isinstance(source, Path) else "data"


def _printable(name: str) -> str:
    """A file's name need not be valid text, as when a zip from Windows is unpacked on Linux."""
    return name.encode(errors="backslashreplace").decode()


def _methods(top: Values, flags: Values) -> dict[str, MethodSettings]:
    sections = dict(top.get("methods", {}))
    asked = METHOD.parse(flags["method"]) if "method" in flags else [*METHOD.parse(top.get("method", [])), *sections]
    labels = []
    for item in dict.fromkeys(asked):
        if isinstance(item, Custom):
            title = title_of(item)
            label = next(name for name in (title, *(f"{title}-{n}" for n in range(2, 1000))) if name not in sections)
            sections[label] = {"estimator": item}
        labels.append(label if isinstance(item, Custom) else item)
    methods: dict[str, MethodSettings] = {}
    for label in labels or DEFAULT_METHODS:
        method, section = _method_of(label, sections)
        values = top | section | flags
        if method == "ensemble" and not labels:
            values = {name: values.get(name) for name in ALWAYS}
        if "estimator" in METHODS[method].uses and values.get("estimator") is None:
            raise InputError("the method estimator needs one: give it as method, such as xgboost:XGBRegressor")
        methods |= expand_grid(label, method, values)
    _check_distinct(list(methods), "methods", "rename one")
    return methods


def _method_of(label: str, sections: dict[str, Values]) -> tuple[str, Values]:
    """The method that a label stands for, and the settings of its section."""
    section = dict(sections.get(label, {}))
    method = section.pop("method", "estimator" if "estimator" in section else label)
    if isinstance(method, str) and ":" in method:
        method, section["estimator"] = "estimator", method
    if not isinstance(method, str) or method not in METHODS:
        if label in sections and "method" not in sections[label]:
            raise InputError(f'[methods.{label}] does not say its method: add a line such as method = "classic"')
        raise InputError(f"unknown method {method!r}: {suggest(str(method), [*METHODS, *sections])}")
    if idle := [name for name in section if name not in METHODS[method].uses]:
        raise InputError(f"{idle[0]} under [methods.{label}] does not apply to {method}: remove it")
    return method, section


def _check_distinct(names: list[str], noun: str, mend: str) -> None:
    """Names become file names, which some systems compare without case."""
    seen = set()
    for name in names:
        if (plain := file_name(name).casefold()) in seen:
            raise InputError(f"two {noun} are called {name!r}: {mend}")
        seen.add(plain)
