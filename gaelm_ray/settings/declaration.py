"""How a setting is declared, and how a value from a flag, a job file or Python is checked."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from os import PathLike, fspath
from typing import Any

from gaelm_ray.errors import InputError, suggest


@dataclass(frozen=True)
class Kind:
    """What a setting accepts. `convert` raises ValueError or TypeError for anything else."""

    expects: str
    convert: Callable[[Any], Any]
    repeatable: bool = False


@dataclass(frozen=True)
class Setting:
    name: str
    default: Any
    kind: Kind
    help: str

    def parse(self, value: Any) -> Any:
        try:
            return self.kind.convert(value)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        except (ValueError, TypeError, OverflowError):
            raise InputError(f"{self.name} = {value!r} is not valid: give {self.kind.expects}") from None


def setting(default: Any, kind: Kind, help: str) -> Any:
    """Declare a field of a settings dataclass."""
    return field(default=default, metadata={"kind": kind, "help": help})


def declared(group: type) -> dict[str, Setting]:
    return {f.name: Setting(f.name, f.default, **f.metadata) for f in fields(group) if f.metadata}


def reject_unknown(names: Iterable[str], known: Iterable[str], where: str = "") -> None:
    known = list(known)
    for name in names:
        if name not in known:
            raise InputError(f"unknown setting {name!r}{where}: {suggest(name, known)}")


def parse_group(group: type, values: Mapping[str, Any]) -> Any:
    """An instance of `group` from those of `values` that it declares. None means the default."""
    known = declared(group)
    return group(**{k: known[k].parse(v) for k, v in values.items() if k in known and v is not None})


def require(condition: bool) -> None:
    if not condition:
        raise ValueError


def to_whole(value: Any) -> int:
    require(isinstance(value, str | Integral) and not isinstance(value, bool) and abs(int(value)) < 2**63)
    return int(value)


def to_real(value: Any) -> float:
    require(isinstance(value, str | Real) and not isinstance(value, bool) and math.isfinite(float(value)))
    return float(value)


def to_list(value: Any) -> list[Any]:
    """The items of a sequence or of comma-separated text, however the two are nested. Brackets keep their commas."""
    if isinstance(value, str):
        return [part.strip() for part in _outside_brackets(value)]
    if isinstance(value, Iterable) and not isinstance(value, Mapping) and not hasattr(value, "fit"):
        return [part for item in value for part in to_list(item)]
    return [value]


def _outside_brackets(text: str) -> list[str]:
    parts: list[str] = []
    for piece in text.split(","):
        if parts and parts[-1].count("(") > parts[-1].count(")"):
            parts[-1] += f",{piece}"
        else:
            parts.append(piece)
    return parts


def _between(convert: Callable[[Any], Any], low: float, high: float) -> Callable[[Any], Any]:
    def checked(value: Any) -> Any:
        number = convert(value)
        require(low <= number <= high)
        return number

    return checked


def whole(low: int, high: float = math.inf) -> Kind:
    span = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
    return Kind(f"a whole number {span}", _between(to_whole, low, high))


def real(low: float, high: float = math.inf) -> Kind:
    span = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
    return Kind(f"a number {span}", _between(to_real, low, high))


def choice(*names: str, **aliases: str) -> Kind:
    """One of `names`, in any letter case and with `-` for `_`."""

    def convert(value: Any) -> str:
        require(isinstance(value, str))
        plain = value.lower().replace("-", "_")
        return names[names.index(aliases.get(plain, plain))]

    return Kind("one of " + ", ".join(map(repr, names)), convert)


def text(expects: str) -> Kind:
    def convert(value: Any) -> str:
        value = fspath(value) if isinstance(value, PathLike) else value
        require(isinstance(value, str | Integral) and not isinstance(value, bool) and value != "")
        return str(value)

    return Kind(expects, convert)


def several(kind: Kind, commas: bool = True) -> Kind:
    """A tuple of values. Column names may hold commas, so they are declared with `commas=False`."""

    def convert(value: Any) -> tuple[Any, ...]:
        items = to_list(value) if commas else value if isinstance(value, list | tuple) else [value]
        return tuple(dict.fromkeys(map(kind.convert, items)))

    return Kind(f"{kind.expects}; or several", convert, repeatable=True)


def _to_switch(value: Any) -> bool:
    if isinstance(value, str):
        return choice("true", "false").convert(value) == "true"
    require(value in (False, True))
    return bool(value)


SWITCH = Kind("true or false", _to_switch)
