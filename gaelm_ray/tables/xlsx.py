"""Two things in an .xlsx sheet that the workbook's reader cannot see, mended in its XML beforehand."""

import re
import zlib
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import BinaryIO
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

import numpy as np

from gaelm_ray.errors import InputError
from gaelm_ray.tables.cells import UNCALCULATED

_CELL = re.compile(rb"<(?P<ns>\w+:|)c(?P<attributes> [^>]*)(?<!/)>(?P<content>.*?)</(?P=ns)c>", re.DOTALL)
_PLACE = re.compile(rb' r="([A-Z]+)([0-9]+)"')
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_VALUE = re.compile(rb"<(?:\w+:)?v(?: [^>]*)?>([^<]+)<")
_SMALL_SPAN, _SPARSE_SPAN, _FEW_CELLS = 1_000_000, 20_000_000, 50
_LARGEST_PART = 1 << 30


def mended(path: Path) -> tuple[BinaryIO, dict[str, list[str]]]:
    """The workbook, and by sheet the stray cells that were taken out of it."""
    try:
        with ZipFile(path) as archive:
            recalculated = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
            changed, strays = {}, {}
            for name, part in _sheet_parts(archive).items():
                xml = archive.read(part) if archive.getinfo(part).file_size < _LARGEST_PART else b""
                near, strays[name] = _without_strays(xml, f"{path.name}, sheet {name!r}")
                if (marked := _with_marked_formulas(near, recalculated)) != xml:
                    changed[part] = marked
            if changed:
                with ZipFile(copy := BytesIO(), "w") as written:
                    for part in archive.namelist():
                        written.writestr(part, changed.get(part) or archive.read(part))
                return BytesIO(copy.getvalue()), strays
    except (BadZipFile, KeyError, ElementTree.ParseError, zlib.error, EOFError, RuntimeError):
        pass  # another kind of workbook, or a damaged one, which its reader will name
    return path.open("rb"), {}


def _sheet_parts(archive: ZipFile) -> dict[str, str]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    parts = {link.get("Id"): "xl/" + link.attrib["Target"].removeprefix("/xl/") for link in links}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    return {sheet.attrib["name"]: parts[link] for sheet in sheets for key, link in sheet.items() if key.endswith("}id")}


def _with_marked_formulas(xml: bytes, recalculated: bool) -> bytes:
    """A program that writes a formula gives it no value, or gives each 0 and asks for all to be calculated."""
    if not any(tag in xml for tag in (b"</f>", b":f>")):
        return xml
    formulas = [cell for cell in _CELL.finditer(xml) if _FORMULA.search(cell["content"])]
    values = [found[1] if (found := _VALUE.search(cell["content"])) else None for cell in formulas]
    all_zero = recalculated and set(values) <= {b"0", b"0.0", None}
    changes = []
    for cell, value in zip(formulas, values, strict=True):
        empty_text = b't="str"' in cell["attributes"] or b't="inlineStr"' in cell["attributes"]
        if all_zero or (value is None and not empty_text):
            ns, attributes = cell["ns"], re.sub(rb' [ts]="\w+"', b"", cell["attributes"])
            word = b"<%sv>%s</%sv>" % (ns, UNCALCULATED.encode(), ns)
            changes.append((cell, b'<%sc%s t="str">%s</%sc>' % (ns, attributes, word, ns)))
    return _changed(xml, changes)


def _without_strays(xml: bytes, source: str) -> tuple[bytes, list[str]]:
    """A few cells far from the others make a sheet's rectangle vast, and the reader fills all of it."""
    last = _PLACE.search(xml, max(0, xml.rfind(b"row ")))  # of the last row, unless it is empty
    width = max(map(_column_number, set(re.findall(rb' r="([A-Z]+)', xml))), default=0)
    if last and int(last[2]) * width < max(_SMALL_SPAN, len(xml) // 10):
        return xml, []
    placed = [(cell, place) for cell in _CELL.finditer(xml) if (place := _PLACE.search(cell["attributes"]))]
    if not placed:
        return xml, []
    rows, columns = np.array([(int(place[2]), _column_number(place[1])) for _, place in placed]).T
    stray = _is_apart(rows, gap=1000) | _is_apart(columns, gap=100)
    names = [(place[1] + place[2]).decode() for _, place in placed]
    if stray.all() or (np.ptp(rows[~stray]) + 1) * (np.ptp(columns[~stray]) + 1) > max(_SPARSE_SPAN, 20 * len(rows)):
        raise InputError(f"{source} has a few cells spread as far as {names[-1]}: delete those outside the table")
    chosen = np.flatnonzero(stray).tolist()
    return _changed(xml, [(placed[index][0], b"") for index in chosen]), [names[index] for index in chosen]


def _is_apart(places: np.ndarray, gap: int) -> np.ndarray:
    """Whether each cell is one of a few that a wide gap parts from most."""
    used = np.unique(places)
    clusters = np.searchsorted(used[1:][np.diff(used) > gap], places, side="right")
    sizes = np.bincount(clusters)
    return (clusters != sizes.argmax()) & (sizes[clusters] <= _FEW_CELLS)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _changed(xml: bytes, changes: Sequence[tuple[re.Match[bytes], bytes]]) -> bytes:
    pieces: list[bytes] = []
    end = 0
    for cell, replacement in changes:
        pieces += xml[end : cell.start()], replacement
        end = cell.end()
    return b"".join([*pieces, xml[end:]])
