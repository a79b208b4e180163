"""What a figure shows, as plain arrays and text. Describing one needs no Matplotlib, and drawing it no results."""

from typing import Literal, NamedTuple

import numpy as np

SUFFIXES = (".svg", ".png", ".pdf")  # of a figure's files
MEASURED = -1  # the style of true values; those of methods count from 0


class Trace(NamedTuple):
    name: str
    x: np.ndarray
    y: np.ndarray
    style: int
    line: bool = True
    markers: bool = True
    band: np.ndarray | None = None  # the lower ends, above the upper
    solid: bool = False  # with no dashes, which a dense curve cannot carry


class Scale(NamedTuple):
    """An axis. With `names`, its ticks are 0, 1, … and bear them."""

    title: str
    names: tuple[str, ...] = ()
    whole: bool = False
    log: bool = False
    dates: bool = False  # its values are days since 1970


class Plot(NamedTuple):
    traces: list[Trace]
    x: Scale
    y: Scale
    guide: Literal["zero", "diagonal"] | None = None


class Boxes(NamedTuple):
    names: list[str]
    values: list[np.ndarray]
    styles: list[int]
    title: str


class Bars(NamedTuple):
    names: list[str]
    values: np.ndarray
    title: str


class Matrix(NamedTuple):
    names: list[str]
    counts: np.ndarray  # measured × predicted
    title: str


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
