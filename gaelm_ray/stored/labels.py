"""A label names one method with one set of settings. `classic+population=20` has the base `classic`."""

import math
import re
import zlib
from collections.abc import Mapping
from itertools import product
from typing import Any

from gaelm_ray.catalog import METHODS
from gaelm_ray.errors import InputError
from gaelm_ray.limits import MAX_RUNS
from gaelm_ray.settings.declaration import to_list
from gaelm_ray.settings.method import METHOD_SETTINGS, MethodSettings, method_settings

NAME_BYTES = 235  # of the 255 that file systems allow, less a scratch file's prefix
DEVICES = re.compile(r"CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[0-9¹²³]", re.IGNORECASE)  # on Windows, in any folder
Description = dict[str, Any]  # a method's resolved settings and the version of its algorithm


def expand_grid(label: str, method: str, values: Mapping[str, Any]) -> dict[str, MethodSettings]:
    """A label for each combination of the settings that the method uses and that have several values."""
    axes: dict[str, list[Any]] = {}
    for name, setting in METHOD_SETTINGS.items():
        if (value := values.get(name)) is not None:
            items = [value] if name == "hidden" else to_list(value) or [value]
            parsed = list(dict.fromkeys(map(setting.parse, items)))
            if name in METHODS[method].uses:
                axes[name] = parsed
    if (points := math.prod(map(len, axes.values()))) > MAX_RUNS // 100:
        raise InputError(f"the grid has {points:,} points, over the limit of {MAX_RUNS // 100:,}: vary less")
    grid = {}
    for point in product(*axes.values()):
        chosen = dict(zip(axes, point, strict=True))
        suffix = "".join(_suffix(name, value) for name, value in chosen.items() if len(axes[name]) > 1)
        grid[label + suffix] = method_settings(method, chosen)
    return grid


def _suffix(name: str, value: Any) -> str:
    return f"+{name}={label_value(value)}"


def label_value(value: Any) -> str:
    """A setting's value, as a label spells it."""
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def describe(settings: MethodSettings) -> Description:
    return settings.resolved() | {"version": METHODS[settings.method].version}


def base_of(label: str) -> str:
    return re.split(r"\+(?=\w+=)", label)[0]


def place_labels(asked: Mapping[str, MethodSettings], stored: Mapping[str, Description]) -> dict[str, MethodSettings]:
    """The labels under which a folder holds, or will hold, the methods asked for."""
    taken = dict(stored)
    known = {(base_of(label), frozenset(settings.items())): label for label, settings in stored.items()}
    placed = {}
    for wished, settings in asked.items():
        description = describe(settings)
        label = known.get((base_of(wished), frozenset(description.items())), wished)
        while taken.setdefault(label, description) != description:
            changed = [name for name in taken[label] | description if taken[label].get(name) != description.get(name)]
            label += "".join(_suffix(name, description.get(name)) for name in changed)
        placed[label] = settings
    return placed


def varied_settings(methods: Mapping[str, Description]) -> list[str]:
    """The settings, other than `hidden`, that differ between labels with one base."""
    first: dict[str, Description] = {}
    varied = set()
    for label, settings in methods.items():
        other = first.setdefault(base_of(label), settings)
        varied |= {name for name in METHOD_SETTINGS if settings.get(name) != other.get(name)}
    return [name for name in METHOD_SETTINGS if name in varied - {"hidden"}]


def label_order(label: str, settings: Description) -> tuple[Any, ...]:
    """By method, then by label with its numbers taken as numbers. A setting that is off comes first."""
    parts = re.split(r"(\d+\.?\d*(?:e-?\d+)?)", label.replace("class_weight=none", "class_weight="))
    return (
        list(METHODS).index(settings["method"]),
        [float(p) if i % 2 else p for i, p in enumerate(parts)],
        label,
    )


def file_name(name: str, suffix: str = "") -> str:
    """A name that every system takes for one ordinary file or folder, from a table's name or a label."""
    plain = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "-", name)
    if len((whole := plain.encode()) + suffix.encode()) > NAME_BYTES:
        plain = f"{whole[: NAME_BYTES - 20].decode(errors='ignore')}-{zlib.crc32(whole):08x}"
    if DEVICES.fullmatch(plain.partition(".")[0].rstrip()):
        plain = f"_{plain}"
    if not suffix and plain[-1:] in ("", ".", " "):  # Windows drops these at the end, and `..` leads out
        plain += "_"
    return plain + suffix
