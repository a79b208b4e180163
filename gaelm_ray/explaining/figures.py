"""A section's figures, in the report's style."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from gaelm_ray.explaining.axes import Axis
from gaelm_ray.explaining.effects import Curve, Surface
from gaelm_ray.explaining.sections import Section
from gaelm_ray.language import tr
from gaelm_ray.report.charts import Bars, Scale, evenly
from gaelm_ray.report.drawing import BLUE, LOOKS, draw
from gaelm_ray.report.lettering import fitted
from gaelm_ray.report.saving import INK, styled
from gaelm_ray.report.sheet import AXES_HEIGHT, Sheet

MOST_BARS, MOST_DOTS, MOST_MARKERS = 20, 400, 12
SPREAD_BINS, SPREAD_HEIGHT = 30, 0.16  # the latter is a share of the axes
GREY = "#c3c9d1"


class Picture(NamedTuple):
    words: tuple[str, ...]  # of its file's name
    title: str
    caption: str
    figure: Figure


def overview_pictures(section: Section) -> Iterator[Picture]:
    curves = section.curves[:MOST_BARS]
    names, strengths = [curve.axis.column.name for curve in curves], np.array(list(map(section.strength, curves)))
    caption = tr("The standard deviation of each input's effect over the table's rows.")
    title = tr("Strength of each input")
    yield Picture(("strength",), title, caption, draw(Bars(names, strengths, _quantity(section, section.labels))))
    for number, (label, impacts) in enumerate(zip(section.labels, section.impacts.T, strict=True), 1):
        order = np.argsort(-np.abs(impacts), kind="stable")[: min(MOST_BARS, np.isfinite(impacts).sum())]
        if len(order):
            title = tr("Mean impact value (MIV)")
            caption = tr("The mean prediction with an input raised by a tenth, less that with it lowered by a tenth.")
            names = [section.curves[line].axis.column.name for line in order]
            axis = tr("MIV on {target}", target=_response(section, label))
            words = ("miv",) if label is None else ("miv", str(number), label)
            yield Picture(words, title, caption, draw(Bars(names, impacts[order], axis)))


def curve_pictures(section: Section, most: int) -> Iterator[Picture]:
    """All on one scale, so that an idle input looks idle."""
    effects = np.vstack([curve.effects[:, section.responses] for curve in section.curves])
    for rank, curve in enumerate(section.curves[:most], 1):
        name = curve.axis.column.name
        caption = tr("The change from the mean prediction. The grey bars show where the rows lie.")
        if not section.is_clear(curve):
            caption = tr("This effect is too faint to tell from the model's noise.")
        with styled():
            figure = _curve(section, curve, effects.min(), effects.max())
        yield Picture(("effect", f"{rank:02}", name), tr("Effect of {input}", input=name), caption, figure)


def surface_pictures(section: Section, most: int) -> Iterator[Picture]:
    for rank, surface in enumerate(section.surfaces[:most], 1):
        first, second = surface.first.column.name, surface.second.column.name
        title = tr("{first} with {second}", first=first, second=second)
        caption = tr("What the two do together, beyond their own curves. It is blank where the table has no rows.")
        with styled():
            figure = _surface(section, surface)
        yield Picture(("pair", str(rank), first, second), title, caption, figure)


def _response(section: Section, label: str | None) -> str:
    return section.target if label is None else f"P({section.target} = {label})"


def _quantity(section: Section, labels: list[str | None]) -> str:
    if len(labels) > 1:
        return tr("Effect on the probability")
    return tr("Effect on {target}", target=_response(section, labels[0]))


def _curve(section: Section, curve: Curve, lowest: float, highest: float) -> Sheet:
    sheet, axis, key = Sheet(), curve.axis, []
    order, x, scale = _along(axis)
    several, named = len(section.responses) > 1, bool(scale.names)
    for number, (response, label) in enumerate(zip(section.responses, section.labels, strict=True)):
        colour, marker, filled, dashes = LOOKS[number] if several else (BLUE, "o", True, ())
        [line] = sheet.plot.plot(
            x + named * 0.08 * (number - (len(section.responses) - 1) / 2),
            curve.effects[order, response],
            color=colour,
            linewidth=1.3,
            linestyle="none" if named else (0, dashes) if dashes else "solid",
            marker=marker if named or len(x) <= MOST_MARKERS else "",
            markersize=4 if named else 3,
            fillstyle="full" if filled else "none",
        )
        key.append((line, str(label)))
    sheet.plot.axhline(0, color=INK, linewidth=0.5, zorder=1)
    _spread(sheet, section, axis)
    span = highest - lowest or 1
    sheet.plot.set_ylim(lowest - 1.6 * SPREAD_HEIGHT * span, highest + 0.05 * span)
    sheet.finish(scale, Scale(_quantity(section, section.labels)), key=key if several else ())
    return sheet


def _spread(sheet: Sheet, section: Section, axis: Axis) -> None:
    order, x, scale = _along(axis)
    values = section.study.subject.inputs[:, axis.index]
    if scale.names or np.isin(values[~np.isnan(values)], x).all():
        counts, width = axis.counts[order], max(0.5 * np.diff(x).min(), np.ptp(x) / 100)
        width = width if scale.names else min(width, np.ptp(x) / SPREAD_BINS)
    else:
        counts, edges = np.histogram(values, SPREAD_BINS, (x[0], x[-1]))
        x, width = (edges[1:] + edges[:-1]) / 2, 0.9 * (edges[1] - edges[0])
    heights = SPREAD_HEIGHT * np.where(counts > 0, np.maximum(counts / counts.max(), 0.03), 0)
    sheet.plot.bar(x, heights, width, color=GREY, linewidth=0, transform=sheet.plot.get_xaxis_transform(), zorder=0)


def _surface(section: Section, surface: Surface) -> Sheet:
    """Of the class on which the pair acts most."""
    sheet, strongest = Sheet(), int(surface.strength[section.responses].argmax())
    (across, x, x_scale), (up, y, y_scale) = _along(surface.first), _along(surface.second)
    effects = surface.effects[across][:, up, section.responses[strongest]].T
    reach = np.nanmax(np.abs(effects))
    mesh = sheet.plot.pcolormesh(
        _edges(x, x_scale), _edges(y, y_scale), effects, cmap="RdBu_r", vmin=-reach, vmax=reach
    )
    if not x_scale.names and not y_scale.names:
        inputs = section.study.subject.inputs
        dots = inputs[evenly(len(inputs), MOST_DOTS)][:, [surface.first.index, surface.second.index]]
        sheet.plot.plot(*dots.T, ".", color=INK, markersize=1.2, markeredgewidth=0, scalex=False, scaley=False)
    title = fitted(_quantity(section, [section.labels[strongest]]), 1.15 * AXES_HEIGHT, 2)
    bar = sheet.colorbar(mesh, label=title)
    bar.outline.set_visible(False)
    sheet.finish(x_scale, y_scale, 1.15 * AXES_HEIGHT)
    return sheet


def _along(axis: Axis) -> tuple[np.ndarray, np.ndarray, Scale]:
    """The order in which its nodes are drawn, their positions, and its scale."""
    order, column = axis.nodes.argsort(), axis.column
    if column.kind == "category":
        names = tuple(column.categories[int(code)] for code in axis.nodes[order])
        return order, np.arange(len(order), dtype=float), Scale(column.name, names)
    return order, axis.nodes, Scale(column.name, whole=not (axis.nodes % 1).any(), dates=column.kind == "date")


def _edges(positions: np.ndarray, scale: Scale) -> np.ndarray:
    margin = 0.5 if scale.names else 0
    return np.array([positions[0] - margin, *(positions[1:] + positions[:-1]) / 2, positions[-1] + margin])
