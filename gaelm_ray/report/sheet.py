"""One column of a paper, with one pair of axes. Lengths are in points."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.dates import AutoDateLocator, num2date
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator, ScalarFormatter

from gaelm_ray.report.charts import Scale
from gaelm_ray.report.lettering import LINE, SIZE, fitted, fitted_names, height, width
from gaelm_ray.report.pdf_fonts import pdf_lettering
from gaelm_ray.report.saving import EDGE, WIDTH, give_fonts, styled, svg_file

AXES_HEIGHT = 132
NAME_ROOM = 96
MOST_LINES = 48
LINE_SAMPLE, DOT_SAMPLE, KEY_GAPS = 2.6, 0.8, 1.8  # a legend's samples and the space around one, in font sizes


class Sheet(Figure):
    """Within `styled()`, draw on `plot` and call `finish`."""

    def __init__(self) -> None:
        super().__init__(layout="constrained")
        FigureCanvasAgg(self)  # which keeps one renderer for the layout and the PNG file
        self.plot = self.add_subplot()

    def finish(self, x: Scale, y: Scale, tall: float = AXES_HEIGHT, key: Sequence[tuple[Artist, str]] = ()) -> None:
        """Add ticks, titles and a legend of `key`, and make the sheet so high that the axes get about `tall`."""
        y_labels = _set_ticks(self.plot.yaxis, y, row_names(y.names))
        x_labels = _set_ticks(self.plot.xaxis, x, fitted_names(x.names, NAME_ROOM * 0.75))
        y_title = fitted(y.title, tall, 2)
        wide = WIDTH - 3 * EDGE - max(map(width, y_labels), default=0) - (height(y_title) if y_title else 0)
        x_title = fitted(x.title, wide - EDGE, 2)
        self.plot.set(xlabel=x_title, ylabel=y_title)
        below, widths = LINE, [width(label) for label in x_labels]
        if any((left + right) / 2 + 0.5 > wide / len(widths) for left, right in pairwise(widths) if left and right):
            self.plot.tick_params(axis="x", labelrotation=90)
            below = max(widths)
        total = tall + below + (height(x_title) if x_title else 0) + self._add_legend(key) + 4 * EDGE
        self.set_size_inches(WIDTH / 72, math.ceil(total / 6) * 6 / 72)  # whole pixels
        give_fonts(self)

    def _add_legend(self, key: Sequence[tuple[Artist, str]]) -> float:
        """Above the axes, where it hides nothing, in as few rows as fit. Returns about the height that it takes."""
        if not key:
            return 0
        handles = [handle for handle, _ in key]
        names = [fitted(name, WIDTH - 2 * EDGE - (LINE_SAMPLE + KEY_GAPS) * SIZE, 2) for _, name in key]
        dots = all(isinstance(each, Line2D) and each.get_linestyle() == "None" for each in handles)
        sample = DOT_SAMPLE if dots else LINE_SAMPLE
        around = (sample + KEY_GAPS) * SIZE
        for rows in range(1, len(names) + 1):
            columns = np.array_split(np.array(names), math.ceil(len(names) / rows))
            if sum(max(map(width, column)) + around for column in columns) - SIZE <= WIDTH - 2 * EDGE:
                break
        blanks = [" "] * len(key)  # Matplotlib may drop a name that starts with an underscore
        legend = self.legend(handles, blanks, ncols=len(columns), loc="outside upper center", handlelength=sample)
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set_text(name)
        return EDGE + max(sum(height(name) + 1 for name in column) for column in columns)

    def savefig(self, fname: Any, **options: Any) -> None:
        """With the lettering of the report's own files, also of any text that the user has added."""
        is_print = str(options.get("format") or fname).lower().endswith(("pdf", "ps"))
        with styled():
            give_fonts(self)
            with pdf_lettering(self.findobj(Text) if is_print else []):
                super().savefig(fname, **options)

    def _repr_svg_(self) -> str:
        return svg_file(self).decode()


def row_names(names: Sequence[str]) -> list[str]:
    """Many names get fewer lines each, so that the figure fits a page."""
    return fitted_names(names, NAME_ROOM, min(3, max(1, MOST_LINES // max(1, len(names)))))


def _set_ticks(axis: Axis, scale: Scale, names: list[str]) -> list[str]:
    """Returns the labels in view. An empty name has no tick."""
    if names:
        axis.set_ticks([place for place, name in enumerate(names) if name], list(filter(None, names)))
        return names
    low, high = sorted(axis.get_view_interval())
    if scale.dates:
        _set_date_ticks(axis, low, high)
    else:
        _set_number_ticks(axis, scale, low, high)
    places = list(axis.get_majorticklocs())
    labels = axis.get_major_formatter().format_ticks(places)
    return [label for place, label in zip(places, labels, strict=True) if low <= place <= high]


def _set_number_ticks(axis: Axis, scale: Scale, low: float, high: float) -> None:
    largest = max(abs(low), abs(high))
    most = 6 if largest < 1e4 and high - low > 0.01 else 4
    if scale.log:
        axis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5), numticks=most + 1))
        axis.set_minor_locator(NullLocator())
    else:
        fewest = 1 if scale.whole else 3
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=scale.whole, min_n_ticks=fewest))
    plain = ScalarFormatter(useOffset=False)
    plain.set_scientific(False)
    axis.set_major_formatter(plain if not scale.log and 1e-3 < largest < 1e7 else FuncFormatter(_short_label))


def _set_date_ticks(axis: Axis, low: float, high: float) -> None:
    """In digits, which read the same in every language."""
    locator = AutoDateLocator(minticks=2, maxticks=4)
    places = [place for place in locator.tick_values(*num2date([low, high])) if low <= place <= high]
    moments = num2date(places)
    form = "%m-%d %H:%M" if any(place % 1 for place in places) else "%Y-%m-%d"
    form = "%Y-%m" if form == "%Y-%m-%d" and all(moment.day == 1 for moment in moments) else form
    axis.set_ticks(places, [moment.strftime(form) for moment in moments])


def _short_label(value: float, _: int | None) -> str:
    if value == 0 or 1e-3 <= abs(value) < 1e5:
        return f"{value + 0:.10g}".replace("-", "−")
    digits, power = f"{value:.9e}".split("e")
    return f"{float(digits):.10g}e{int(power)}".replace("-", "−")
