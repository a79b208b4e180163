"""The user's own modules: telling them from installed ones, and loading `module:name` as it is on disk now."""

import importlib
import pkgutil
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from gaelm_ray.errors import InputError

_sources: dict[str, bytes | None] = {}  # the user's modules that were imported here, and their files' content then
_folders: list[str] = []  # what `look_in` added to the import path


def home_of(module: ModuleType | None) -> Path | None:
    """The folder in which a module or package was found, unless it is installed or part of Python."""
    about = vars(module) if isinstance(module, ModuleType) else {}
    found = next(iter(about.get("__path__", ())), None) or about.get("__file__")
    return Path(found).resolve().parent if found and not is_installed(found) else None


@cache
def is_installed(path: str) -> bool:
    """Whether a file or folder belongs to Python, to an installed package or to gaelm_ray."""
    resolved = Path(path).resolve()
    roots = [Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix, "DLLs"), Path(__file__).parents[1]]
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(resolved.parts)
    return in_packages or any(resolved.is_relative_to(root.resolve()) for root in roots)


def look_in(folder: Path) -> None:
    """Seek modules here and in the working folder. The last job's folders may hold others of the same names."""
    others = [entry for entry in sys.path if entry not in _folders]
    wanted = [entry for entry in dict.fromkeys([str(folder.resolve()), str(Path.cwd())]) if entry not in others]
    if wanted != _folders:
        _forget()
    _folders[:] = wanted
    sys.path[:] = others + wanted


def load(name: str) -> Any:
    if str(Path.cwd()) not in sys.path:
        look_in(Path.cwd())
    try:
        with importing():
            return pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise InputError(f"cannot load {name!r}: {error}; start in the folder that holds its module") from None
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {name!r} ({type(error).__name__}: {error}): mend its module") from error


@contextmanager
def importing() -> Iterator[None]:
    """Python imports a module once. Those of the user's that are first imported in here are again after an edit."""
    if any(_source(module) != source for module, source in _sources.items()):
        _forget()
    importlib.invalidate_caches()
    before, setting = set(sys.modules), sys.dont_write_bytecode
    sys.dont_write_bytecode = True  # cached bytecode would hide a second edit within one second
    try:
        yield
    finally:
        sys.dont_write_bytecode = setting
        _sources.update({new: _source(new) for new in sys.modules.keys() - before if home_of(sys.modules[new])})


def _source(module: str) -> bytes | None:
    path = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    return path.read_bytes() if path.is_file() else None


def _forget() -> None:
    while _sources:
        sys.modules.pop(_sources.popitem()[0], None)
