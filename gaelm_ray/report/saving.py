"""A Matplotlib figure in the report's style, and its three files. The same figure gives the same bytes."""

import io
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.text import Text

from gaelm_ray.report import fonts
from gaelm_ray.report.lettering import MAIN_FAMILY, SIZE, families
from gaelm_ray.report.pdf_fonts import pdf_lettering

WIDTH = 252  # points: 3.5 in, or 89 mm
DPI = 300
EDGE = 4  # the white border
INK = "#1a1a1a"
STYLE: dict[Any, Any] = {
    **{key: value for key, value in mpl.rcParamsDefault.items() if key not in ("backend", "interactive")},
    **dict.fromkeys(("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
    **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width"), 0.6),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size", "xtick.major.pad", "ytick.major.pad"), 2.5),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "text.parse_math", "legend.frameon"), False),
    **dict.fromkeys(("figure.constrained_layout.w_pad", "figure.constrained_layout.h_pad"), EDGE / 72),
    "figure.dpi": DPI,
    "font.family": [MAIN_FAMILY],
    "font.size": SIZE,
    "axes.titlesize": SIZE,
    "axes.titley": 1.0,
    "axes.labelpad": 3,
    "axes.axisbelow": True,
    "axes.xmargin": 0.03,
    "grid.color": "#e3e3e3",
    "grid.linewidth": 0.5,
    "legend.borderpad": 0,
    "legend.labelspacing": 0.3,
    "legend.handletextpad": 0.6,
    "legend.columnspacing": 1.2,
    **dict.fromkeys(("pdf.fonttype", "ps.fonttype"), 42),  # TrueType, as journals refuse Type 3
    "svg.fonttype": "none",  # text, not outlines
    "svg.hashsalt": "gaelm",
    "text.hinting": "no_hinting",
}
# For a program that lacks a figure's fonts. None is wider than ours, so that the text still fits.
LATIN_SPARES = "Arial, Helvetica"
CHINESE_SPARES = "'Microsoft YaHei', 'PingFang SC'"


def styled() -> AbstractContextManager[None]:
    """The same look whatever the user's own Matplotlib settings are, which come back afterwards."""
    return mpl.rc_context(STYLE)


def give_fonts(figure: Figure) -> None:
    """Give each text the fonts that have its characters."""
    for axes in figure.axes:
        for axis in axes.xaxis, axes.yaxis:
            axis.get_majorticklabels()  # a tick has no text until it is asked for
    for text in figure.findobj(Text):
        if len(needed := families(text.get_text())) > 1:
            text.set_fontfamily(needed)


def figure_files(figure: Figure) -> dict[str, bytes]:
    """Each file's content under its suffix."""
    with styled(), _laid_out(figure):
        png = _saved(figure, "png", metadata={"Software": None}, pil_kwargs={"compress_level": 2})
        return {".svg": _svg(figure), ".png": png, ".pdf": _pdf(figure)}


def svg_file(figure: Figure) -> bytes:
    with styled(), _laid_out(figure):
        return _svg(figure)


@contextmanager
def _laid_out(figure: Figure) -> Iterator[None]:
    """Once, where `savefig` would do it for each file."""
    give_fonts(figure)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    try:
        yield
    finally:
        figure.set_layout_engine(engine)


def _saved(figure: Figure, kind: str, **options: Any) -> bytes:
    Figure.savefig(figure, file := io.BytesIO(), format=kind, dpi=DPI, **options)
    return file.getvalue()


def _svg(figure: Figure) -> bytes:
    """It carries its Chinese characters, since an image cannot use the fonts of the page that shows it.

    Their font is named first. As a fallback, Chromium would load it too late for some of the text.
    """
    svg = _saved(figure, "svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))).decode()
    face = fonts.font_face(svg)
    first, spares = (
        (f"'{fonts.EMBEDDED_FAMILY}', ", f"{LATIN_SPARES}, {CHINESE_SPARES}") if face else ("", LATIN_SPARES)
    )
    svg = re.sub(r'(<text [^>]*?font-family: )([^;"]+)', rf"\1{first}\2, {spares}, sans-serif", svg)
    return svg.replace("</style>", f"{face}</style>", 1).encode()


def _pdf(figure: Figure) -> bytes:
    with pdf_lettering(figure.findobj(Text)):
        return _saved(figure, "pdf", metadata=dict.fromkeys(("CreationDate", "Creator", "Producer")))
