"""Columns' names, and finding a column from what the user typed."""

import re
from collections.abc import Iterable, Sequence

from gaelm_ray.errors import InputError, suggest
from gaelm_ray.phrases import phrase, series
from gaelm_ray.tables.categories import fold
from gaelm_ray.tables.cells import Table, tidy


def nameless(position: int) -> str:
    """The name of a column that has none, from its position from 0."""
    return f"column {position + 1}"


def position_in(name: str) -> int | None:
    """The inverse of `nameless`."""
    found = re.fullmatch(r"column ([1-9][0-9]*)", name)
    return int(found[1]) - 1 if found else None


def distinct_names(written: Iterable[str]) -> list[str]:
    """Names with the blanks filled, and with repeats numbered as `mass (2)`."""
    names = [name or nameless(position) for position, name in enumerate(written)]
    taken, seen = set(names), set()
    for position, name in enumerate(names):
        if name in seen:
            repeats = (f"{name} ({n})" for n in range(2, len(names) + 2))
            names[position] = next(repeat for repeat in repeats if repeat not in taken)
            taken.add(names[position])
        seen.add(name)
    return names


def loosely(name: str) -> str:
    """A name without its letter case, width, spaces and underscores."""
    return fold(tidy(name)).replace(" ", "").replace("_", "")


def plain_name(name: str) -> str:
    """A name in lower case and single spaces, without its unit: `Time_Step (s)` is `time step`."""
    name = re.sub(r"(?<=.)\s*(?:[(\[（].*|/(?:s|ms|min|h|d))$", "", name)
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_./#-]", " ", name).lower().split())


def find_names(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """Where each wanted name is: as written, or else loosely where that is unique."""
    exact = {name: position for position, name in enumerate(names)}
    found = [exact.get(name, exact.get(tidy(name))) for name in wanted]
    if None in found:
        taken = set(found)
        alike: dict[str, int | None] = {}
        for position, name in enumerate(names):
            if position not in taken:
                alike[loosely(name)] = None if loosely(name) in alike else position
        for place, name in enumerate(wanted):
            if found[place] is None:
                found[place] = alike.pop(loosely(name), None)
    return found


def select(table: Table, setting: str, choices: Iterable[str]) -> list[int]:
    """The columns that a setting names. A name beats a position, a range and a list that read the same."""
    return list(dict.fromkeys(index for choice in choices for index in _select(table, setting, choice)))


def _select(table: Table, setting: str, choice: str) -> Sequence[int]:
    if (index := find_names([choice], table.names)[0]) is not None:
        if choice.isdigit() and 0 < int(choice) <= len(table.names) and int(choice) != index + 1:
            table.notes.append(
                phrase(
                    "Took {setting} = {choice} as a name: that of column {place}",
                    setting=setting,
                    choice=choice,
                    place=index + 1,
                )
            )
        return [index]
    if span := re.fullmatch(r"(?:column )?([0-9]+)(?: ?: ?([0-9]+))?", choice.strip()):
        first, last = int(span[1]), int(span[2] or span[1])
        if 1 <= first <= last <= len(table.names):
            return range(first - 1, last)
        raise InputError(f"{setting} = {choice!r} is outside {table.source}: give 1 to {len(table.names)}")
    if "," in choice:
        return select(table, setting, (part.strip() for part in choice.split(",")))
    mend = suggest(choice, table.names)
    if not table.headed:
        mend = f"it has no header, so give a position from 1 to {len(table.names)}"
    raise InputError(f"{setting} = {choice!r} is not a column of {table.source}: {mend}")


def listed(names: Sequence[str], most: int = 6) -> str:
    return first_of([repr(name) for name in names[:most]], len(names))


def first_of(items: Sequence[str], total: int) -> str:
    if total == len(items):
        return series(items)
    return phrase("{items} and {more:,} more", items=series(items), more=total - len(items))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
