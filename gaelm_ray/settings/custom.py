"""A user's own function, class or estimator as the value of a setting."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from gaelm_ray.errors import InputError
from gaelm_ray.settings.declaration import Kind, require
from gaelm_ray.settings.user_modules import importing, load

_before_use: dict[str, str] = {}  # from the digest that a job left its code with, to the one that it began with


@dataclass(frozen=True)
class Custom:
    """Compared by name and code, so that stored runs of an edited function don't pass as current."""

    name: str
    digest: str
    call: Any = field(compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.name}@{self.digest}"


def as_custom(value: Any, name: str) -> Custom:
    digest = _digest(value)
    return Custom(name, _before_use.get(digest, digest), value)


def or_custom(named: Kind | None, expects: str) -> Kind:
    """A kind that also takes a callable, or text of the form `module:name` that leads to one."""

    def convert(value: Any) -> Any:
        if isinstance(value, Custom):
            return value
        if isinstance(value, str) and ":" in value:
            value = load(value.partition("@")[0])
        if callable(value):
            return as_custom(value, _name(value))
        require(named is not None)
        return named and named.convert(value)

    return Kind(f"{named.expects}, or {expects}" if named else expects, convert)


@contextmanager
def in_use(customs: Iterable[Custom]) -> Iterator[None]:
    """What the user's code changes as it runs, such as a cache or a count of calls, is no edit."""
    try:
        yield
    finally:
        for custom in set(customs):
            with suppress(InputError):
                _before_use.setdefault(_digest(custom.call), custom.digest)


def _digest(value: Any) -> str:
    from gaelm_ray.settings.fingerprint import fingerprint

    try:
        with importing():
            return fingerprint(value, _name(value).partition(":")[0])
    except RecursionError:
        raise InputError(f"{_name(value)} uses an object too deeply nested to check for edits: use less") from None


def _name(value: Any) -> str:
    value = value.func if isinstance(value, partial) else value
    owner = value if hasattr(value, "__qualname__") else type(value)
    return f"{owner.__module__}:{owner.__qualname__}"
