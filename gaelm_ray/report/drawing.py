"""Charts into Matplotlib figures. Traces differ in marker and dash as well as colour, and so survive greyscale."""

from itertools import pairwise

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from gaelm_ray.report.charts import MEASURED, Bars, Boxes, Chart, Matrix, Plot, Scale, Trace, evenly
from gaelm_ray.report.lettering import LINE, SIZE, fitted, height, width
from gaelm_ray.report.saving import INK, WIDTH, figure_files, styled
from gaelm_ray.report.sheet import AXES_HEIGHT, NAME_ROOM, Sheet

BLUE = "#0b5394"
# Colour, marker, whether the marker is filled, and dashes.
LOOKS: list[tuple[str, str, bool, tuple[float, ...]]] = [
    ("#e08a00", "s", False, (4, 1.6)),
    (BLUE, "o", True, ()),
    ("#00906b", "^", False, (5, 1.4, 1, 1.4)),
    ("#b8508c", "x", True, (1, 1.3)),
    ("#4aa3d8", "D", False, (8, 2)),
    ("#6b6b6b", "v", True, (3, 1.2, 1, 1.2, 1, 1.2)),
]
SHADES = LinearSegmentedColormap.from_list("shades", ["white", BLUE])
SQUARE = 204
MOST_DOTS = 50
MOST_COUNTED_CLASSES = 12


def draw(chart: Chart) -> Sheet:
    with styled(), np.errstate(all="ignore"):
        sheet = Sheet()
        match chart:
            case Plot():
                _plot(sheet, chart)
            case Boxes():
                _boxes(sheet, chart)
            case Bars():
                _bars(sheet, chart)
            case Matrix():
                _matrix(sheet, chart)
    return sheet


def render(chart: Chart) -> dict[str, bytes]:
    """Its files, by suffix."""
    return figure_files(draw(chart))


def _plot(sheet: Sheet, chart: Plot) -> None:
    plot = sheet.plot
    key = [(_trace(sheet, trace), trace.name) for trace in chart.traces]
    for scale, set_scale, set_limits in (
        (chart.x, plot.set_xscale, plot.set_xlim),
        (chart.y, plot.set_yscale, plot.set_ylim),
    ):
        if scale.log:
            set_scale("log")
        if scale.names:
            set_limits(-0.5, len(scale.names) - 0.5)
    if not any(trace.y.any() for trace in chart.traces) and not (chart.guide or chart.y.names):
        plot.set_ylim(-0.004, 0.1)  # an error that is zero throughout has no negative half
    if chart.guide == "zero":
        plot.axhline(0, color=INK, linewidth=0.6, zorder=1)
    if chart.guide == "diagonal":
        limits = [*plot.get_xlim(), *plot.get_ylim()]
        ends = min(limits), max(limits)
        plot.plot(ends, ends, color=INK, linewidth=0.6, zorder=1)
        plot.set(xlim=ends, ylim=ends)
    elif not chart.y.names:
        plot.grid(axis="y")
    tall = max(AXES_HEIGHT, _row_height(chart.y.names) * len(chart.y.names))
    sheet.finish(chart.x, chart.y, SQUARE if chart.guide == "diagonal" else tall, key)


def _trace(sheet: Sheet, trace: Trace) -> Line2D:
    colour, marker, filled, dashes = LOOKS[trace.style % len(LOOKS)]
    weight = 1.1 if len(trace.x) <= 60 else 0.8 if len(trace.x) <= 250 else 0.45
    if trace.style == MEASURED:  # broad and pale, so that no method's line resembles it
        colour, marker, dashes, weight = "#ababab" if trace.line else INK, "_", (), 2.4 * weight
    if trace.band is not None:
        sheet.plot.fill_between(trace.x, *trace.band, color=colour, alpha=0.14, linewidth=0)
    [line] = sheet.plot.plot(
        trace.x,
        trace.y,
        color=colour,
        linestyle="none" if not trace.line else (0, dashes) if dashes and not trace.solid else "-",
        linewidth=weight,
        marker=marker if trace.markers or len(trace.x) == 1 else "none",
        markevery=max(1, len(trace.x) // 10) if trace.line else None,
        markersize=(3.4 if trace.line or len(trace.x) <= 80 else 2.4) * (0.85 if marker in "oD" else 1),
        markerfacecolor=colour if filled else "white" if trace.line else "none",
        markeredgewidth=0.7,
    )
    return line


def _boxes(sheet: Sheet, chart: Boxes) -> None:
    plot = sheet.plot
    for row, (values, style) in enumerate(zip(chart.values, chart.styles, strict=True)):
        colour = LOOKS[style % len(LOOKS)][0] if style >= 0 else LOOKS[-1][0]
        if not len(values := values[np.isfinite(values)]):
            continue
        least, low, median, high, most = np.percentile(values, [0, 25, 50, 75, 100])
        plot.add_artist(Rectangle((low, row - 0.3), high - low, 0.6, facecolor=(colour, 0.2), edgecolor=colour, lw=0.7))
        plot.plot([least, low, np.nan, high, most], [row] * 5, color=colour, linewidth=0.7)
        dots = np.sort(values)[evenly(len(values), MOST_DOTS)]
        scatter = (np.arange(len(dots)) * 0.618034 + 0.5) % 1 - 0.5  # equal scores land apart
        plot.plot(dots, row + 0.44 * scatter, "o", color=colour, markersize=2.4, markeredgewidth=0)
        plot.plot([median] * 2, [row - 0.3, row + 0.3], color=INK, linewidth=1.3, solid_capstyle="butt")
    plot.grid(axis="x")
    _finish_rows(sheet, chart.names, chart.title, max(17, min(44, AXES_HEIGHT / len(chart.names))))


def _bars(sheet: Sheet, chart: Bars) -> None:
    sheet.plot.barh(range(len(chart.names)), chart.values, height=0.68, color=BLUE, linewidth=0)
    sheet.plot.grid(axis="x")
    _finish_rows(sheet, chart.names, chart.title, min(28, AXES_HEIGHT / len(chart.names)))


def _finish_rows(sheet: Sheet, names: list[str], title: str, each: float) -> None:
    sheet.plot.set_ylim(len(names) - 0.4, -0.6)
    sheet.plot.tick_params(axis="y", length=0, pad=4)
    sheet.finish(Scale(title), Scale("", tuple(names)), max(each, _row_height(names)) * len(names))


def _row_height(names: list[str] | tuple[str, ...]) -> float:
    """What keeps neighbouring names apart."""
    heights = [LINE, *(height(fitted(name, NAME_ROOM, 3)) for name in names), LINE]
    return max(map(sum, pairwise(heights))) / 2 + 1


def _matrix(sheet: Sheet, chart: Matrix) -> None:
    plot, count = sheet.plot, len(chart.names)
    shares = chart.counts / np.maximum(1, chart.counts.sum(axis=1, keepdims=True))
    edges = np.arange(count + 1) - 0.5
    plot.pcolormesh(edges, edges, shares, cmap=SHADES, vmin=0, vmax=1, edgecolors="#d9d9d9", linewidth=0.4)
    names = tuple(fitted(name, NAME_ROOM * 0.75) for name in chart.names)
    cell = (WIDTH - 40 - max(map(width, names))) / count
    if count <= MOST_COUNTED_CLASSES:
        size = SIZE * min(1.15, 0.9 * cell / width(str(chart.counts.max())))
        for (row, column), value in np.ndenumerate(chart.counts):
            if value or count <= 5:
                ink = "white" if shares[row, column] > 0.6 else INK
                plot.text(column, row, str(value), ha="center", va="center_baseline", color=ink, fontsize=size)
    plot.set_ylim(count - 0.5, -0.5)
    plot.spines[:].set_visible(False)
    plot.tick_params(length=0, pad=4)
    tall = max(AXES_HEIGHT, count * min(cell, 26), count * LINE)
    sheet.finish(Scale(chart.title, names), Scale("Measured class", names), tall)
