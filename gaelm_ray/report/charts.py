"""What a figure shows, as plain arrays and text. Describing one needs no Matplotlib, and drawing it no results."""

import re
import unicodedata
from typing import Literal, NamedTuple

import numpy as np

SUFFIXES = (".svg", ".png", ".pdf")  # of a figure's files
MEASURED = -1  # the style of true values; those of methods count from 0
WORD_BYTES = 48


class Trace(NamedTuple):
    name: str
    x: np.ndarray
    y: np.ndarray
    style: int
    line: bool = True
    markers: bool = True
    band: np.ndarray | None = None  # the lower ends, above the upper
    solid: bool = False  # with no dashes, which a dense curve cannot carry
    single: bool = False  # its points are single rows, not places along a curve

    @property
    def each_marked(self) -> bool:
        return self.markers and (self.single or not self.line)


class Scale(NamedTuple):
    """An axis. With `names`, its ticks are 0, 1, … and bear them."""

    title: str
    names: tuple[str, ...] = ()
    whole: bool = False
    log: bool = False
    dates: bool = False  # its values are days since 1970
    limits: tuple[float, float] | None = None


class Plot(NamedTuple):
    traces: list[Trace]
    x: Scale
    y: Scale
    guide: float | Literal["diagonal"] | None = None  # a line at this height, or where x equals y


class Boxes(NamedTuple):
    names: list[str]
    values: list[np.ndarray]
    styles: list[int]
    scale: Scale


class Bars(NamedTuple):
    names: list[str]
    values: np.ndarray
    title: str
    ends: np.ndarray | None = None  # of a line across each bar: the lower ends, above the upper
    hollow: np.ndarray | None = None  # a mask of the bars that are not to be relied on


class Matrix(NamedTuple):
    names: list[str]
    counts: np.ndarray  # measured × predicted
    across: str  # the axes' titles
    down: str
    shade: str  # the colour bar's


Chart = Plot | Boxes | Bars | Matrix


class Exhibit(NamedTuple):
    key: tuple[str, ...]  # the words of its file name, after the table's
    title: str
    caption: str
    chart: Chart
    target: str | None = None  # set where it shows one of several


def evenly(count: int, most: int) -> np.ndarray:
    """At most `most` of the places below `count`, the first and the last among them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def file_word(text: str) -> str:
    """Letters, digits, `_` and `-`, which a shell, a link and `\\includegraphics` all take as they are."""
    word = re.sub(r"\W+", "-", unicodedata.normalize("NFKC", text)).strip("-")
    return word.encode()[:WORD_BYTES].decode(errors="ignore") or "unnamed"
