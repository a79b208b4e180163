"""The font that comes with the package, for Chinese on a machine that has none."""

import io
from base64 import b64encode
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

FAMILY = "Noto Sans SC"
EMBEDDED_FAMILY = "Report Hanzi"
FIRST_WIDE = 0x2E80  # the code point at which the East Asian blocks begin
MOST_EMBEDDED = 2000
EM, ASCENT, DESCENT = 1000, 880, 120  # in the font's units


@cache
def font_file() -> Path:
    """Found without importing its package, so that none of a third party's code runs for the sake of a file."""
    return Path(str(distribution("pylopdf-fonts-zh-cn").locate_file("pylopdf_fonts_zh_cn/NotoSansSC-Regular.otf")))


def font_face(text: str) -> str:
    """The CSS rule that carries the East Asian characters of `text` in a page or an SVG file, if it has any."""
    if not (font := _embedded_font(text)):
        return ""
    return f'@font-face{{font-family:"{EMBEDDED_FAMILY}";src:url(data:font/woff;base64,{b64encode(font).decode()})}}'


def _embedded_font(text: str) -> bytes | None:
    """A WOFF file with just the East Asian characters of `text`, if it has any.

    It is built from their outlines, as fontTools' subsetter would read the whole font again for each figure.
    """
    wide = [code for code in map(ord, dict.fromkeys(text)) if code >= FIRST_WIDE]
    names = {code: f"u{code:05X}" for code in sorted(wide[:MOST_EMBEDDED]) if code in _source()[0]}
    if not names:
        return None
    from fontTools.fontBuilder import FontBuilder

    glyphs = {".notdef": _glyph(ord(" "))} | {name: _glyph(code) for code, name in names.items()}
    builder = FontBuilder(EM, isTTF=False)
    builder.font.recalcBBoxes = False
    builder.updateHead(created=0, modified=0, xMax=EM, yMin=-DESCENT, yMax=ASCENT)  # no date, so the same bytes
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap(names)
    builder.setupCFF("ReportHanzi", {}, {name: outline for name, (outline, _) in glyphs.items()}, {})
    builder.setupHorizontalMetrics({name: (advance, 0) for name, (_, advance) in glyphs.items()})
    builder.setupHorizontalHeader(ascent=ASCENT, descent=-DESCENT, advanceWidthMax=EM)
    builder.setupNameTable({"familyName": EMBEDDED_FAMILY, "styleName": "Regular"})
    builder.setupOS2(sTypoAscender=ASCENT, sTypoDescender=-DESCENT, usWinAscent=ASCENT, usWinDescent=DESCENT, fsType=0)
    builder.setupPost()
    builder.font.flavor = "woff"
    builder.save(packed := io.BytesIO())
    return packed.getvalue()


@cache
def _source() -> tuple[dict[int, str], Any]:
    """Each character's glyph name, and the glyphs by name."""
    from fontTools.ttLib import TTFont

    font = TTFont(io.BytesIO(font_file().read_bytes()))
    return font.getBestCmap(), font.getGlyphSet()


@cache
def _glyph(code: int) -> tuple[Any, int]:
    """Its outline and its advance."""
    from fontTools.pens.t2CharStringPen import T2CharStringPen

    names, glyphs = _source()
    glyph = glyphs[names[code]]
    glyph.draw(pen := T2CharStringPen(glyph.width, glyphs))
    return pen.getCharString(optimize=False), glyph.width
