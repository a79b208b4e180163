"""Text as categories: one label for each value, in an order that no spelling of the table changes."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gaelm_ray import limits
from gaelm_ray.errors import InputError
from gaelm_ray.tables.cells import Cells, Table, is_missing, is_placeholder, spell
from gaelm_ray.tables.numerals import is_code, read_number, unquoted

UNSEEN = -1.0
_TRUTHS = {"true": "True", "false": "False"}
_NEVER_LABELS = {"", "?", "nan", "NaN", "<NA>"}  # not even where a format declares its categories
_CODE = re.compile(r"[A-Z]{2,5}")
_REGIONS = {"EMEA", "APAC", "LATAM", "EUR", "ASIA"}
_ANSWERS = {"NO", "OK", "NG", "ON", "UP", "HI", "LO"}


@dataclass(frozen=True)
class Labels:
    names: tuple[str, ...]  # sorted
    codes: np.ndarray  # for each row, an index into the names, or NaN

    def recode(self, codes: Iterable[float]) -> np.ndarray:
        """For each row, the entry of `codes` for its label."""
        lookup = np.array([*codes, np.nan], dtype=np.float64)
        return lookup[np.nan_to_num(self.codes, nan=-1).astype(np.intp)]

    def renamed(self, names: list[str]) -> "Labels":
        order = sort_labels(names)
        if tuple(names) == order:
            return Labels(order, self.codes)
        index = {name: code for code, name in enumerate(order)}
        return Labels(order, self.recode(index[name] for name in names))

    def counts(self) -> np.ndarray:
        return np.bincount(self.codes[~np.isnan(self.codes)].astype(np.intp), minlength=len(self.names))


def fold(text: str) -> str:
    """What remains of text when letter case and character width are set aside."""
    return unicodedata.normalize("NFKC", text).casefold()


def _likeness(label: str) -> str:
    return fold(label).rstrip(".。") or label


def _value(label: str) -> float:
    point, comma = read_number(label)
    return point if point == point else comma


def _plain(label: str) -> str:
    """A label that is a bare number in its one spelling: 1.0 and 1,0 are 1."""
    point, comma = read_number(label)
    if point == point or comma == comma:
        label = unquoted(label)
    if not label[-1].isdigit() or not label.lstrip("+-−")[:1].isdigit() or (label.isdigit() and is_code(label)):
        return label
    if "," in label and point == point and comma == comma:  # 1,234
        return label
    return spell(value) if np.isfinite(value := _value(label)) else label


def sort_labels(labels: Iterable[str]) -> tuple[str, ...]:
    """Numbers in their order if all labels are numbers, and otherwise by code point."""
    ordered = sorted(set(labels))
    if all(_value(label) == _value(label) for label in ordered):
        ordered.sort(key=_value)
    return tuple(ordered)


def labels_as_written(cells: Cells, missing: Iterable[bool]) -> Labels:
    """Each distinct cell as a label. `missing` marks the words that are none."""
    inverse, numbers = ([], np.empty(0)) if np.isnan(cells.largest) else pd.factorize(cells.numbers)
    spelled = [spell(number) for number in numbers.tolist()]
    words = [None if absent else word for word, absent in zip(cells.words, missing, strict=True)]
    names = sort_labels([*spelled, *(word for word in words if word is not None)])
    index: dict[str | None, int] = {name: code for code, name in enumerate(names)}
    codes = np.array([*(index[name] for name in spelled), np.nan])[inverse] if spelled else None
    return Labels(names, cells.spread([index.get(word, np.nan) for word in words], codes))


def read_labels(cells: Cells) -> Labels:
    """A column's labels. Numbers, truth values and words with and without quotes get one spelling."""
    sure = _sure_labels(cells)
    values = {word for word in cells.words if word in sure or not is_placeholder(word)}
    stored = not np.isnan(cells.largest)
    if (values or stored) and all(_value(word) == _value(word) for word in values):
        labels = labels_as_written(cells, map(is_placeholder, cells.words))
        return labels.renamed([_plain(name) for name in labels.names])
    labels = labels_as_written(cells, (is_missing(word) and word not in sure for word in cells.words))
    names = [_plain(name) if stored else name for name in labels.names]  # beside a stored 2, a written 2.0 is the same
    written = set(names)
    names = [unquoted(name) if unquoted(name) in written else name for name in names]
    if all(name.lower() in _TRUTHS for name in names):
        names = [_TRUTHS[name.lower()] for name in names]
    return labels.renamed(names)


def _sure_labels(cells: Cells) -> set[str]:
    """Words that are labels here, even if they mark a gap elsewhere: those declared, or NA beside EU and AS."""
    if cells.declared == "category":
        return set(cells.words) - _NEVER_LABELS
    others = {word for word in cells.words if not is_missing(word)}
    codes = {word for word in others if _CODE.fullmatch(word)}
    genotypes = all(set(code) <= set("ACGT") for code in codes) or codes <= {"AA", "AB", "BB"}
    alike = any(len(code) == 2 or code in _REGIONS for code in codes - _ANSWERS)
    return {"NA"} if alike and not genotypes and 2 * len(codes) > len(others) else set()


def settle_spellings(table: Table, column: int, labels: Labels, letter_case: str | None) -> Labels:
    """Labels that differ only in case, width or a final period become their commonest spelling, if so set."""
    if letter_case == "keep" or len(set(map(_likeness, labels.names))) == len(labels.names):
        return labels
    usual: dict[str, str] = {}
    for code in np.argsort(-labels.counts(), kind="stable").tolist():
        name = labels.names[code]
        if usual.setdefault(_likeness(name), name) != name and letter_case is None:
            raise _ambiguous(table, column, labels, code, usual[_likeness(name)])
    return labels.renamed([usual[_likeness(name)] for name in labels.names])


def _ambiguous(table: Table, column: int, labels: Labels, code: int, other: str) -> InputError:
    name = labels.names[code]
    cause = "letter case" if name.casefold() == other.casefold() else "letter case, width or a final period"
    return table.fault(
        column,
        int(np.argmax(labels.codes == code)),
        f"{name!r} and {other!r} differ only in {cause}: "
        "set letter_case to 'ignore' if they are one value, or to 'keep' if they are two",
    )


def check_count(where: str, count: int) -> None:
    if count > limits.MAX_CATEGORIES:
        raise InputError(
            f"{where} has {count:,} distinct values, past the limit of {limits.MAX_CATEGORIES:,} categories: "
            "drop it, or merge its rare values"
        )


def match_labels(table: Table, column: int, known: tuple[str, ...], letter_case: str | None) -> Labels:
    """A column's labels, spelled as in `known` wherever they mean one of those."""
    cells, exact = table.cells[column], set(known)
    numeric = all(_value(name) == _value(name) for name in known)
    is_gap = is_placeholder if numeric else is_missing
    labels = labels_as_written(cells, (is_gap(word) and word not in exact for word in cells.words))
    values = {_value(name): name for name in known if numeric and len(name) <= 15}
    same = {unquoted(name): name for name in known}
    same |= {word: name for word, name in _TRUTHS.items() if name in exact}
    alike = {_likeness(name): name for name in known}
    if letter_case == "keep" or len(alike) < len(known):  # the known labels themselves differ by case
        alike = {}
    names = []
    for code, name in enumerate(labels.names):
        if name not in exact:
            truth = name.lower() if name.lower() in _TRUTHS else None
            name = values.get(_value(name)) or same.get(truth or unquoted(name)) or _plain(name)
        if name not in exact and (other := alike.get(_likeness(name))):
            if letter_case is None and other.lower() not in _TRUTHS:
                raise _ambiguous(table, column, labels, code, other)
            name = other
        names.append(name)
    return labels.renamed(names)


def codes_among(labels: Labels, known: tuple[str, ...]) -> np.ndarray:
    index = {name: code for code, name in enumerate(known)}
    return labels.recode(index.get(name, UNSEEN) for name in labels.names)
