"""Charts into Matplotlib figures. Traces differ in marker and dash as well as colour, and so survive greyscale."""

from itertools import pairwise

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from gaelm_ray.report.charts import MEASURED, Bars, Boxes, Chart, Matrix, Plot, Scale, Trace, evenly
from gaelm_ray.report.lettering import LINE, SIZE, fitted_names, height, width
from gaelm_ray.report.saving import INK, WIDTH, figure_files, styled
from gaelm_ray.report.sheet import AXES_HEIGHT, NAME_ROOM, Sheet, row_names

BLUE, GREY = "#0b5394", "#6b6b6b"
# Colour, marker, whether the marker is filled, and dashes.
LOOKS: list[tuple[str, str, bool, tuple[float, ...]]] = [
    ("#e08a00", "s", False, (4, 1.6)),
    (BLUE, "o", True, ()),
    ("#00906b", "^", False, (5, 1.4, 1, 1.4)),
    ("#b8508c", "x", True, (1, 1.3)),
    ("#4aa3d8", "D", False, (8, 2)),
    (GREY, "v", True, (3, 1.2, 1, 1.2, 1, 1.2)),
    ("#c8401e", "+", True, ()),
    ("#5b3a9b", "o", False, (2.2, 1.2)),
    ("#7f8c00", "s", True, (7, 1.4, 2.5, 1.4)),
    (INK, "*", True, (1, 2.4)),
    ("#8c5a32", ">", False, ()),
    ("#e377a2", "D", True, (4, 3)),
]
SHADES = LinearSegmentedColormap.from_list("shades", ["white", BLUE])
SQUARE = 204
CLASS_HEIGHT = 26  # for the marks of several labels beside one class
MOST_DOTS = 50
MARKER_SIZES = {"o": 0.85, "D": 0.85, "+": 1.3, "*": 1.3}  # so that all look equally large
GOLDEN = 0.618034  # its multiples fall evenly between whole numbers
MOST_COUNTED_CLASSES = 12
MOST_FULL_CLASSES = 5  # with zeros printed, and no colour bar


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
        if scale.limits:
            set_limits(*scale.limits)
    if not any(trace.y.any() for trace in chart.traces) and chart.guide is None and not chart.y.names:
        plot.set_ylim(-0.004, 0.1)  # an error that is zero throughout has no negative half
    if isinstance(chart.guide, float | int):
        plot.axhline(chart.guide, color=INK, linewidth=0.6, zorder=1)
    if chart.guide == "diagonal":
        limits = [*plot.get_xlim(), *plot.get_ylim()]
        ends = min(limits), max(limits)
        plot.plot(ends, ends, color=INK, linewidth=0.6, zorder=1)
        plot.set(xlim=ends, ylim=ends)
    elif not chart.y.names:
        plot.grid(axis="y")
    rows = len(chart.y.names)
    tall = max(AXES_HEIGHT, _row_height(chart.y.names) * rows, min(CLASS_HEIGHT * rows, 2 * AXES_HEIGHT))
    sheet.finish(chart.x, chart.y, SQUARE if chart.guide == "diagonal" else tall, key)


def _trace(sheet: Sheet, trace: Trace) -> Line2D:
    colour, marker, filled, dashes = LOOKS[trace.style % len(LOOKS)]
    count = len(trace.x)
    weight = 1.1 if count <= 60 else 0.8 if count <= 250 else 0.45
    size = (3.4 if count <= 80 or not trace.each_marked else 2.4) * MARKER_SIZES.get(marker, 1)
    if trace.line and trace.each_marked:  # a zigzag, whose points matter more than its line
        weight, size = (0.55, 0.9 * size) if count <= 40 else (0.4, 0.75 * size)
    if trace.style == MEASURED and trace.line:  # broad and pale, so that no method's line resembles it
        colour, marker, dashes, weight = "#ababab", "_", (), 2.2 * weight
    elif trace.style == MEASURED:  # black and heavy, so that a single row shows
        colour, marker, filled, size = INK, "P", True, 4
    if trace.band is not None:
        sheet.plot.fill_between(trace.x, *trace.band, color=colour, alpha=0.14, linewidth=0)
    step = 1 if trace.each_marked else max(1, count // 8)
    [line] = sheet.plot.plot(
        trace.x,
        trace.y,
        color=colour,
        linestyle="none" if not trace.line else (0, dashes) if dashes and not trace.solid else "-",
        linewidth=weight,
        marker=marker if trace.markers or count == 1 else "none",
        markevery=(int(trace.style * GOLDEN % 1 * step), step),  # curves that coincide show their markers in turn
        markersize=size,
        markerfacecolor=colour if filled else "white" if trace.line else "none",
        markeredgewidth=0.2 if marker == "P" else 0.7,
    )
    return line


def _boxes(sheet: Sheet, chart: Boxes) -> None:
    plot = sheet.plot
    for row, (values, style) in enumerate(zip(chart.values, chart.styles, strict=True)):
        colour = LOOKS[style % len(LOOKS)][0] if style >= 0 else GREY
        if not len(values := values[np.isfinite(values)]):
            continue
        least, low, median, high, most = np.percentile(values, [0, 25, 50, 75, 100])
        plot.add_artist(Rectangle((low, row - 0.3), high - low, 0.6, facecolor=(colour, 0.2), edgecolor=colour, lw=0.7))
        plot.plot([least, low, np.nan, high, most], [row] * 5, color=colour, linewidth=0.7)
        dots = np.sort(values)[evenly(len(values), MOST_DOTS)]
        scatter = (np.arange(len(dots)) * GOLDEN + 0.5) % 1 - 0.5  # equal scores land apart
        plot.plot(dots, row + 0.44 * scatter, "o", color=colour, markersize=2.4, markeredgewidth=0)
        plot.plot([median] * 2, [row - 0.3, row + 0.3], color=INK, linewidth=1.3, solid_capstyle="butt")
    if chart.scale.log:
        plot.set_xscale("log")
    _finish_rows(sheet, chart.names, chart.scale, max(17, min(44, AXES_HEIGHT / len(chart.names))))


def _bars(sheet: Sheet, chart: Bars) -> None:
    rows = range(len(chart.names))
    hollow = np.zeros(len(rows), bool) if chart.hollow is None else chart.hollow
    fill = BLUE if chart.ends is None else "#8fb3d6"  # pale enough for a line to show on it
    faces = ["white" if empty else fill for empty in hollow]
    sheet.plot.barh(rows, chart.values, height=0.68, color=faces, edgecolor=BLUE, linewidth=0.6)
    if chart.ends is not None:
        sheet.plot.hlines(rows, *chart.ends, color=INK, linewidth=0.9)
    if (chart.values < 0).any() or (chart.ends is not None and (chart.ends < 0).any()):
        sheet.plot.use_sticky_edges = False
        sheet.plot.axvline(0, color=INK, linewidth=0.6)
    _finish_rows(sheet, chart.names, Scale(chart.title), min(28, AXES_HEIGHT / len(rows)))


def _finish_rows(sheet: Sheet, names: list[str], across: Scale, each: float) -> None:
    sheet.plot.grid(axis="x")
    sheet.plot.set_ylim(len(names) - 0.4, -0.6)
    sheet.plot.tick_params(axis="y", length=0, pad=4)
    sheet.finish(across, Scale("", tuple(names)), max(each, _row_height(names)) * len(names))


def _row_height(names: list[str] | tuple[str, ...]) -> float:
    """What keeps neighbouring names apart."""
    heights = [LINE, *map(height, row_names(names)), LINE]
    return max(map(sum, pairwise(heights))) / 2 + 1


def _matrix(sheet: Sheet, chart: Matrix) -> None:
    plot, count = sheet.plot, len(chart.names)
    shares = 100 * chart.counts / np.maximum(1, chart.counts.sum(axis=1, keepdims=True))
    edges, counted = np.arange(count + 1) - 0.5, count <= MOST_COUNTED_CLASSES
    norm = PowerNorm(1 if counted else 0.5, 0, 100)  # where no count is printed, a rare mistake must still show
    cells = plot.pcolor(edges, edges, np.ma.masked_equal(shares, 0), cmap=SHADES, norm=norm)
    for lines in plot.hlines, plot.vlines:
        lines(edges, edges[0], edges[-1], color="#d9d9d9", linewidth=0.4, clip_on=False)
    across, down = _class_scales(chart)
    cell = _cell_width(down.names)
    if counted:
        size = SIZE * min(1.15, 0.9 * cell / width(str(chart.counts.max())))
        for (row, column), value in np.ndenumerate(chart.counts):
            if value or count <= MOST_FULL_CLASSES:
                ink = "white" if shares[row, column] > 60 else INK
                plot.text(
                    column, row, str(value), ha="center", va="center_baseline", color=ink, size=size, in_layout=False
                )
    plot.set(xlim=edges[[0, -1]], ylim=edges[[-1, 0]])
    plot.spines[:].set_visible(False)
    plot.tick_params(length=0, pad=4)
    tall = max(AXES_HEIGHT, count * min(cell, 26), count * (SIZE + 1))
    if count > MOST_FULL_CLASSES:
        ticks = [0, 25, 50, 75, 100] if counted else [0, 1, 5, 10, 25, 50, 75, 100]
        bar = sheet.colorbar(cells, location="top", label=chart.shade, ticks=ticks, aspect=30, pad=0.02)
        bar.outline.set_linewidth(0.4)
        tall += 4 * LINE
    sheet.finish(across, down, tall)


def _class_scales(chart: Matrix) -> tuple[Scale, Scale]:
    """Where the columns are too narrow for names, the rows get numbers as well, and the columns only those."""
    names = tuple(fitted_names(chart.names, NAME_ROOM * 0.75))
    if _cell_width(names) >= min(SIZE + 1, max(map(width, names))):
        return Scale(chart.across, names), Scale(chart.down, names)
    shorter = fitted_names(chart.names, NAME_ROOM * 0.7)
    numbered = tuple(f"{name} ({number})" for number, name in enumerate(shorter, 1))
    some = tuple("" if number % 5 and number > 1 else str(number) for number in range(1, len(names) + 1))
    return Scale(chart.across, some), Scale(chart.down, numbered)


def _cell_width(names: tuple[str, ...]) -> float:
    return (WIDTH - 28 - max(map(width, names))) / len(names)
