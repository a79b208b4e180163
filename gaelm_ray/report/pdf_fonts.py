"""How text goes into a PDF file: in an embedded TrueType font, or else as outlines. Journals take both."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import matplotlib as mpl
from matplotlib.patheffects import Normal
from matplotlib.text import Text

from gaelm_ray.atomic import replacing
from gaelm_ray.report.lettering import MAIN_FAMILY, families, font_of

COMMON = frozenset([*map(chr, range(0x20, 0x100)), *"\n–−…"])


@contextmanager
def pdf_lettering(texts: Iterable[Text]) -> Iterator[None]:
    """Matplotlib embeds only a TrueType font validly, and the font of our Chinese is not one."""
    with ExitStack() as changes:
        for text in texts:
            if COMMON.issuperset(text.get_text()) and _is_plain(text):
                changes.callback(text.get_fontproperties().set_file, None)
                text.get_fontproperties().set_file(_small_font())
            elif not all(map(_is_truetype, families(text.get_text()))):
                changes.callback(text.set_path_effects, text.get_path_effects())
                text.set_path_effects([Normal()])
        yield


def _is_plain(text: Text) -> bool:
    font = text.get_fontproperties()
    look = font.get_family(), font.get_weight(), font.get_style(), font.get_file()
    return look == ([MAIN_FAMILY], "normal", "normal", None)


@cache
def _is_truetype(family: str) -> bool:
    profile = font_of(family).get_sfnt_table("maxp")
    return profile is not None and profile["version"] == (1, 0)  # with PostScript outlines it is 0.5


@cache
def _small_font() -> Path | None:
    """The `COMMON` characters of the main font, kept in Matplotlib's cache.

    To embed a few characters of the whole font takes as long as all the rest of a figure's three files.
    """
    path = Path(mpl.get_cachedir(), f"gaelm-{len(COMMON)}-characters-{mpl.__version__}.ttf")
    if not path.exists():
        from fontTools import subset

        options = subset.Options(legacy_kern=True, hinting=False, glyph_names=True)
        options.drop_tables += ["GDEF", "GPOS", "GSUB", "MATH", "FFTM"]
        cutter = subset.Subsetter(options)
        cutter.populate(text="".join(COMMON))
        with (
            suppress(OSError),
            subset.load_font(font_of(MAIN_FAMILY).fname, options) as font,
            replacing(path) as scratch,
        ):
            cutter.subset(font)
            font.save(scratch)
    return path if path.exists() else None
