"""The font that comes with the package, for Chinese on a machine that has none."""

import io
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

FAMILY = "Noto Sans SC"
FIRST_WIDE = 0x2E80  # the code point at which the East Asian blocks begin
MOST_EMBEDDED = 2000


@cache
def font_file() -> Path:
    """Found without importing its package, so that none of a third party's code runs for the sake of a file."""
    return Path(str(distribution("pylopdf-fonts-zh-cn").locate_file("pylopdf_fonts_zh_cn/NotoSansSC-Regular.otf")))


def embedded_font(text: str) -> bytes | None:
    """A WOFF file with just the East Asian characters of `text`, if it has any."""
    wanted = [code for code in map(ord, dict.fromkeys(text)) if code >= FIRST_WIDE][:MOST_EMBEDDED]
    if not wanted:
        return None
    from fontTools import subset
    from fontTools.ttLib import TTFont

    layout = ["BASE", "DSIG", "GDEF", "GPOS", "GSUB", "VORG", "vhea", "vmtx"]
    cutter = subset.Subsetter(subset.Options(drop_tables=layout, hinting=False, desubroutinize=True))
    cutter.populate(unicodes=wanted)
    with TTFont(font_file(), recalcTimestamp=False, recalcBBoxes=False) as font:
        cutter.subset(font)
        font.flavor = "woff"
        font.save(packed := io.BytesIO())
    return packed.getvalue()
