"""One column of a paper, with one pair of axes. Margins come from the text's measured size, with no layout pass."""

import io
import math
import struct
import zlib
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.dates import AutoDateLocator, num2date
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator, ScalarFormatter

from gaelm_ray.report.charts import Scale
from gaelm_ray.report.lettering import LINE, MAIN_FAMILY, SIZE, families, fitted, height, width

WIDTH = 252  # points: 3.5 in, or 89 mm
DPI = 300
EDGE, TICK, GAP = 4, 5, 4  # the white border; a tick with its padding; between tick labels and a title
NAME_ROOM = 96
KEY_ROOM = 4.4 * SIZE  # a legend's sample, and the space around it
INK = "#1a1a1a"
STYLE: dict[Any, Any] = {
    **{key: value for key, value in mpl.rcParamsDefault.items() if key not in ("backend", "interactive")},
    **dict.fromkeys(("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
    **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width"), 0.6),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size", "xtick.major.pad", "ytick.major.pad"), TICK / 2),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "text.parse_math", "legend.frameon"), False),
    "font.family": [MAIN_FAMILY],
    "font.size": SIZE,
    "axes.titley": 1.0,
    "axes.axisbelow": True,
    "axes.xmargin": 0.03,
    "grid.color": "#e3e3e3",
    "grid.linewidth": 0.5,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    "legend.labelspacing": 0.3,
    "legend.handletextpad": 0.6,
    "legend.columnspacing": 1.2,
    "svg.hashsalt": "gaelm",
    "text.hinting": "no_hinting",
}


def styled() -> AbstractContextManager[None]:
    """The same look whatever the user's own Matplotlib settings are, which come back afterwards."""
    return mpl.rc_context(STYLE)


class Sheet(Figure):
    """Draw on `plot`, and call `finish`."""

    def __init__(self) -> None:
        super().__init__(dpi=DPI)
        self.plot = self.add_axes((0, 0, 1, 1))

    def finish(self, x: Scale, y: Scale, tall: float | None, key: Sequence[tuple[Line2D, str]] = ()) -> None:
        """`tall` is the height of the axes in points; None makes them square."""
        plot = self.plot
        y_labels = _ticks(plot.yaxis, y, [fitted(name, NAME_ROOM, 3) for name in y.names])
        y_room = TICK + max(map(width, y_labels), default=0) + GAP
        y_title = fitted(y.title, tall or WIDTH - y_room - 40, 2)
        left = EDGE + y_room + (height(y_title) if y_title else -GAP)
        x_labels = _ticks(plot.xaxis, x, [fitted(name, NAME_ROOM * 0.75) for name in x.names])
        widest = max(map(width, x_labels), default=0)
        wide = WIDTH - left - EDGE - (EDGE if x.names else max(EDGE, widest / 2))
        upright = (widest + 3) * len(x_labels) > wide
        if upright:
            plot.tick_params(axis="x", labelrotation=90)
        tall, x_title = tall or wide, fitted(x.title, wide, 2)
        x_room = TICK + (widest if upright else LINE) + GAP / 2
        bottom = EDGE + x_room + height(x_title)
        total = math.ceil((bottom + tall + EDGE + self._legend(key, left, bottom + tall)) / 6) * 6  # whole pixels
        self.set_size_inches(WIDTH / 72, total / 72)
        plot.set_position((left / WIDTH, bottom / total, wide / WIDTH, tall / total))
        plot.set_xlabel(x_title)
        plot.set_ylabel(y_title)
        plot.xaxis.set_label_coords(0.5, -x_room / tall)
        plot.yaxis.set_label_coords(-y_room / wide, 0.5)
        texts = self.findobj(Text)
        if len(needed := families(text.get_text() for text in texts)) > 1:
            for text in texts:
                text.set_fontfamily(needed)

    def _legend(self, key: Sequence[tuple[Line2D, str]], left: float, above: float) -> float:
        """Above the axes, where it hides nothing. Returns the height that it takes."""
        if not key:
            return GAP
        names = [fitted(name, WIDTH - 2 * EDGE - KEY_ROOM, 2) for _, name in key]

        def columns(count: int) -> list[np.ndarray]:
            return np.array_split(np.array(names), count)

        def span(count: int) -> float:
            return sum(max(map(width, column)) + KEY_ROOM for column in columns(count)) - SIZE

        count = next((n for n in range(len(names), 1, -1) if span(n) <= WIDTH - 2 * EDGE), 1)
        count = math.ceil(len(names) / math.ceil(len(names) / count))
        legend = self.plot.legend(
            [handle for handle, _ in key],
            [" "] * len(key),  # Matplotlib may drop a name that starts with an underscore
            ncols=count,
            loc="lower left",
            bbox_to_anchor=(max(EDGE, min(left, WIDTH - EDGE - span(count))) / 72, (above + GAP) / 72),
            bbox_transform=self.dpi_scale_trans,
            handlelength=2.6 if any(handle.get_linestyle() != "None" for handle, _ in key) else 0.8,
        )
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set_text(name)
        return GAP + max(sum(height(name) + 2 for name in column) for column in columns(count))

    def svg(self) -> bytes:
        """Text is drawn as outlines, so that the file needs no font."""
        with styled():
            dpi, file = self.dpi, io.BytesIO()
            FigureCanvasSVG(self).print_svg(file, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
            self.dpi = dpi
        return file.getvalue()

    def png(self) -> bytes:
        with styled():
            (canvas := FigureCanvasAgg(self)).draw()
            return _png(np.asarray(canvas.buffer_rgba()), self.dpi)

    def _repr_svg_(self) -> str:
        return self.svg().decode()


def _ticks(axis: Axis, scale: Scale, names: list[str]) -> list[str]:
    """Set the ticks, and return the labels in view."""
    if names:
        axis.set_ticks(range(len(names)), names)
        return names
    low, high = sorted(axis.get_view_interval())
    if scale.dates:
        locator = AutoDateLocator(minticks=2, maxticks=4)
        places = [place for place in locator.tick_values(*num2date([low, high])) if low <= place <= high]
        moments = num2date(places)
        form = "%m-%d %H:%M" if any(place % 1 for place in places) else "%Y-%m-%d"
        form = "%Y-%m" if form == "%Y-%m-%d" and all(moment.day == 1 for moment in moments) else form
        axis.set_ticks(places, labels := [moment.strftime(form) for moment in moments])
        return labels
    most = 6 if max(abs(low), abs(high)) < 1e4 and high - low > 0.01 else 4
    if scale.log:
        axis.set_major_locator(LogLocator(numticks=most + 1))
        axis.set_minor_locator(NullLocator())
    else:
        axis.set_major_locator(
            MaxNLocator(most, steps=[1, 2, 5, 10], integer=scale.whole, min_n_ticks=1 if scale.whole else 3)
        )
    plain = ScalarFormatter(useOffset=False)
    plain.set_scientific(False)
    ordinary = not scale.log and 1e-3 < max(abs(low), abs(high)) < 1e7
    axis.set_major_formatter(formatter := plain if ordinary else FuncFormatter(_short_label))
    places = list(axis.get_majorticklocs())
    return [label for place, label in zip(places, formatter.format_ticks(places), strict=True) if low <= place <= high]


def _short_label(value: float, _: int | None) -> str:
    if value == 0 or 1e-3 <= abs(value) < 1e5:
        return f"{value + 0:.10g}".replace("-", "−")
    digits, power = f"{value:.9e}".split("e")
    return f"{float(digits):.10g}e{int(power)}".replace("-", "−")


def _png(pixels: np.ndarray, dpi: float) -> bytes:
    """Opaque RGB with no row filters: a quarter of the time that Pillow takes to choose among them."""
    rows, columns = pixels.shape[:2]
    lines = np.zeros((rows, 1 + 3 * columns), np.uint8)
    for channel in range(3):
        lines[:, 1 + channel :: 3] = pixels[:, :, channel]
    per_metre = round(dpi / 0.0254)
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", columns, rows, 8, 2, 0, 0, 0),
        b"pHYs" + struct.pack(">IIB", per_metre, per_metre, 1),
        b"IDAT" + zlib.compress(lines.data, 2),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
