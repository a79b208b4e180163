"""A digest of all that a user's function or class can reach: its code, and the code and values that it refers to.

The live objects are followed, as they are when they travel to the workers, so a notebook is no special case. Line
numbers, comments, paths and addresses are left out. Installed code counts by its name.
"""

import copyreg
import dis
import gc
import hashlib
import importlib.util
import io
import os
import random
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from gaelm_ray.settings.user_modules import is_installed

PLAIN = (type(None), bool, int, float, complex, str, type(...))
GLOBAL_READS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
LOOKUPS_BY_TEXT = {"globals", "eval", "exec", "__import__", "import_module", "modules", "__globals__", "run_path"}
OF_THE_PROCESS = (os.environ, *(getattr(draw, "__self__", None) for draw in (random.random, np.random.random)))
BOOKKEEPING = {
    *("__builtins__", "__cached__", "__dict__", "__doc__", "__file__", "__firstlineno__", "__loader__", "__module__"),
    *("__path__", "__slotnames__", "__spec__", "__warningregistry__", "__weakref__", "_abc_impl"),
}


def fingerprint(value: Any, module: str) -> str:
    """If the `module` that defines it is installed, it may be the user's own all the same, so its files count."""
    package = sys.modules.get(module.partition(".")[0])
    files = _files_of(package) if package and not _is_users(vars(package)) else []
    return _Walk().digest([value, files]).hex()[:8]


class _Walk:
    def __init__(self) -> None:
        self._digests: dict[int, bytes] = {}
        self._alive: list[Any] = []  # an id means nothing once its object is freed

    def digest(self, value: Any) -> bytes:
        if type(value) in PLAIN:
            return hashlib.sha256(ascii(value).encode()).digest()
        if type(value) is bytes:
            return hashlib.sha256(b"bytes " + value).digest()
        if id(value) not in self._digests:
            self._alive.append(value)
            self._digests[id(value)] = f"a way back to {type(value).__name__} {_name(value)}".encode()
            if isinstance(value, set | frozenset):
                parts = sorted(map(self.digest, value))
            else:
                parts = [self.digest(part) for part in _parts(value)]
            self._digests[id(value)] = hashlib.sha256(b"".join([type(value).__name__.encode(), *parts])).digest()
        return self._digests[id(value)]


def _parts(value: Any) -> Iterable[Any]:
    """What makes a value the one that it is."""
    if type(value) in (list, tuple):
        return value
    if type(value) is dict:
        return list(value.items())
    if isinstance(value, ModuleType):
        return _contents(vars(value)) if _is_users(vars(value)) else [value.__name__]
    if _is_from_a_library(value):
        return [value.__module__, _name(value)]
    if isinstance(value, type):
        return [value.__name__, type(value), value.__bases__, _contents(vars(value))]
    if isinstance(value, FunctionType):
        used = list(_used_by(value.__code__, value.__globals__)) if _is_users(value.__globals__) else []
        return [value.__code__, value.__defaults__, value.__kwdefaults__, value.__closure__, vars(value), used]
    if isinstance(value, CodeType):
        signature = value.co_argcount, value.co_kwonlyargcount, value.co_flags, value.co_varnames
        return [value.co_code, value.co_consts, value.co_names, value.co_freevars, value.co_exceptiontable, signature]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, CellType):
        return gc.get_referents(value)
    return [type(value), *_state(value)]


def _state(value: Any) -> list[Any]:
    """Of an instance: what pickle would send, and where pickle would fail, what the object holds."""
    attributes = getattr(value, "__dict__", {})
    own = [] if _is_from_a_library(type(value)) else [dict(attributes)]
    is_file = isinstance(value, io.IOBase) and not isinstance(value, io.BytesIO | io.StringIO)
    if is_file or any(value is shared for shared in OF_THE_PROCESS):
        return []
    if "__wrapped__" in attributes and not own and _is_a_memory_of_calls(value):
        return [attributes["__wrapped__"], attributes.get("targetoptions")]
    if isinstance(value, np.ndarray) and value.dtype.names:  # the padding between fields is arbitrary
        return [(name, value[name]) for name in value.dtype.names]
    try:
        reducer = copyreg.dispatch_table.get(type(value))
        reduced: Any = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception:
        return [re.sub(r"0x[0-9a-fA-F]+", "", repr(value)), *gc.get_referents(value), *own]
    if isinstance(reduced, str):  # compiled code, known by its name
        module = sys.modules.get(getattr(value, "__module__", ""))
        return [reduced, *own, _files_of(module) if module and _is_users(vars(module)) else []]
    return [*(list(part) if isinstance(part, Iterator) else part for part in reduced), *own]


def _is_a_memory_of_calls(value: Any) -> bool:
    """A cached function, or one that Numba compiles. What else it holds comes and goes."""
    return hasattr(type(value), "cache_clear") or type(value).__module__.startswith("numba.")


def _used_by(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    """The globals that code reads and the modules that it imports, in its comprehensions and inner functions too."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for place, step in enumerate(steps):
        if step.opname == "IMPORT_NAME":
            level, names = steps[place - 2].argval, steps[place - 1].argval
            yield _imported(step.argval, namespace, names, level)
        elif step.opname in GLOBAL_READS and step.argval in namespace and step.argval not in BOOKKEEPING:
            yield step.argval, _attribute_read(namespace[step.argval], steps[place + 1 :])
    if not LOOKUPS_BY_TEXT.isdisjoint(code.co_names):  # it could reach anything
        beside = Path(namespace.get("__file__") or "here").parent.glob("*.py")
        yield _contents(namespace), [path.read_bytes() for path in sorted(beside)]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _used_by(constant, namespace)


def _attribute_read(value: Any, steps: list[dis.Instruction]) -> Any:
    """Of `helpers.weight`, the weight alone, so that the rest of that module may change."""
    for step in steps:
        of_users_module = isinstance(value, ModuleType) and _is_users(vars(value))
        if not of_users_module or step.opname not in ("LOAD_ATTR", "LOAD_METHOD") or step.argval not in vars(value):
            break
        value = vars(value)[step.argval]
    return value


def _imported(name: str, namespace: dict[str, Any], names: tuple[str, ...] | None, level: int) -> ModuleType | None:
    """The user's module that an import inside a function will give. One that fails will fail the run."""
    with suppress(Exception):
        if not level and name != "__main__":
            spec: Any = importlib.util.find_spec(name.partition(".")[0])
            if is_installed(spec.origin if spec.has_location else next(iter(spec.submodule_search_locations))):
                return None
        return __import__(name, namespace, None, names or (), level)
    return None


def _contents(namespace: Mapping[str, Any]) -> list[Any]:
    return [(name, namespace[name]) for name in sorted(namespace) if name not in BOOKKEEPING]


def _files_of(module: ModuleType) -> list[bytes]:
    folders = getattr(module, "__path__", ())
    paths = [path for folder in folders for path in sorted(Path(folder).rglob("*.py"))]
    return [path.read_bytes() for path in paths or [Path(getattr(module, "__file__", None) or "")] if path.is_file()]


def _is_users(namespace: Mapping[str, Any]) -> bool:
    """Of a module's namespace. One with no file is a notebook's, unless it is built into Python or a library."""
    place = namespace.get("__file__") or next(iter(namespace.get("__path__", ())), None)
    name = str(namespace.get("__name__"))
    if name == "__main__":
        return True
    if place:
        return not is_installed(place)
    top = name.partition(".")[0]
    if top != name and top in sys.modules:
        return _is_users(vars(sys.modules[top]))
    return top not in sys.stdlib_module_names


def _is_from_a_library(value: Any) -> bool:
    """Whether it is a class or function that installed code defines, and not one that it made for the user."""
    module = sys.modules.get(value.__module__) if isinstance(value, type | FunctionType) else None
    if module is None or _is_users(vars(module)):
        return False
    found: Any = module
    for name in _name(value).split("."):
        found = getattr(found, name, None)
    return found is value or module.__name__ == "builtins"


def _name(value: Any) -> str:
    return value.__qualname__ if isinstance(value, type | FunctionType) else ""
