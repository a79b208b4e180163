"""Text in a figure: the fonts that have its characters, and how it is made to fit. Lengths are in points."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import takewhile
from typing import Any

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.ft2font import FT2Font
from matplotlib.textpath import text_to_path

from gaelm_ray.language import HAN
from gaelm_ray.report import fonts
from gaelm_ray.report.wording import one_line

MAIN_FAMILY = "DejaVu Sans"  # comes with Matplotlib
SIZE = 7.5
LINE = 1.3 * SIZE
MOST_CHARACTERS = 400
KEPT_SHARED = 4  # characters on each side of where names differ
WIDE_CLOSING = "）】》，。、；："
CLOSING = f")]{WIDE_CLOSING}"  # no line starts with one
BREAK = re.compile(  # where a line may end
    rf"""(?: (?=[ （]|{HAN})               # before a space, a wide bracket or a Chinese character
           | (?<={HAN}|[{WIDE_CLOSING}])  # after a Chinese character or mark
           | (?<=[^\W\d]{{2}}-)           # after a hyphen within a word
         )
         (?<![(\[（【《])                  # but not after an opening bracket,
         (?=[^{re.escape(CLOSING)}])      # nor before a closing mark""",
    re.VERBOSE,
)
UPRIGHT: dict[str, Any] = dict.fromkeys(("style", "weight", "stretch"), "normal")


def font_of(family: str) -> FT2Font:
    return get_font(findfont(FontProperties(family=[family], **UPRIGHT), fallback_to_default=False))


@cache
def _other_families() -> list[str]:
    """The package's font comes first, so that Chinese looks the same on every machine. Then the system's."""
    fontManager.addfont(fonts.font_file())
    upright = {font.name for font in fontManager.ttflist if font.style == "normal" and font.weight in (400, "normal")}
    return [fonts.FAMILY, *sorted(name for name in upright if not re.match(r"Last ?Resort|\.|cm|STIX", name))]


@cache
def _family_with(character: str) -> str | None:
    def has_it(family: str) -> bool:
        return bool(font_of(family).get_char_index(ord(character)))

    return MAIN_FAMILY if has_it(MAIN_FAMILY) else next(filter(has_it, _other_families()), None)


def families(text: str) -> list[str]:
    """Those that Matplotlib needs for `text`, in the order in which it should try them."""
    others = {family for family in map(_family_with, set(text) - {"\n"}) if family and family != MAIN_FAMILY}
    return [MAIN_FAMILY, *sorted(others, key=lambda family: (family != fonts.FAMILY, family))]


@lru_cache(4096)
def width(text: str) -> float:
    font = FontProperties(family=families(text), size=SIZE, **UPRIGHT)
    return max(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in text.split("\n"))


def height(text: str) -> float:
    return LINE * (text.count("\n") + 1)


def fitted(text: str, room: float, lines: int = 1) -> str:
    """Wrapped, and cut in the middle if need be. A character that no font has is spelled as its code, not a box."""
    text = _shortened(one_line(text), MOST_CHARACTERS)
    text = "".join(letter if _family_with(letter) else f"[U+{ord(letter):04X}]" for letter in text)
    done: list[str] = []
    while width(text) > room and len(done) < lines - 1:
        done.append(_first_line(text, room))
        text = text[len(done[-1]) :].lstrip()
    length = _likely_length(text, room)
    while length > 3 and width(_shortened(text, length)) > room:
        length -= 1
    return "\n".join([*done, _shortened(text, length)]).rstrip()


def fitted_names(names: Sequence[str], room: float, lines: int = 1) -> list[str]:
    """Names that would be cut until they look alike lose the start and the end that they all share instead."""
    fits = [fitted(name, room, lines) for name in names]
    if len(set(fits)) == len(set(names)):
        return fits
    start, end = (max(0, _shared_length(texts) - KEPT_SHARED) for texts in (names, [name[::-1] for name in names]))
    middles = [f"{'…' if start else ''}{name[start : len(name) - end]}{'…' if end else ''}" for name in names]
    return [fitted(middle, room, lines) for middle in middles]


def _shared_length(texts: Sequence[str]) -> int:
    return len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))))


def _first_line(text: str, room: float) -> str:
    """It ends with a word, unless that is too long or leaves the line nearly empty."""
    length = _likely_length(text, room)
    while length > 1 and width(text[:length]) > room:
        length -= 1
    length -= length > 1 and text[length] in CLOSING
    ends = [end for end in range(1, length + 1) if BREAK.match(text, end)]
    line = text[: max(ends, default=length)].rstrip()
    wasteful = len(line) <= length // 5 and width(text[len(line) :].lstrip()) > room
    return text[:length] if wasteful else line


def _likely_length(text: str, room: float) -> int:
    """At least as many of its characters as fit, unless some are far wider than others."""
    return len(text) if width(text) <= room else int(len(text) * room / width(text)) + 3


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length // 2]}…{text[len(text) - (length - 1) // 2 :]}"
