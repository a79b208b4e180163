"""The language of reports and figures.

Code holds whole English sentences with named `{fields}`. The `.po` files in `locale/` hold their translations.
"""

import gettext
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any

LANGUAGES = ("en", "zh")
LOCALE = Path(__file__).with_name("locale")
HAN, LATIN = r"[\u3400-\u9fff]", r"[!-~\u00a1-\u2013\u2190-\u22ff]"
SEAM = re.compile(f"{HAN}{LATIN}|{LATIN}{HAN}")

_language = ContextVar("language", default="en")


@contextmanager
def speaking(language: str) -> Iterator[None]:
    token = _language.set(language)
    try:
        yield
    finally:
        _language.reset(token)


def current_language() -> str:
    return _language.get()


def message(text: str) -> str:
    """Marks a constant that is given to `tr` later."""
    return text


def tr(text: str, /, **fields: Any) -> str:
    """`text` in the current language, with its fields filled in."""
    return _filled(translations(current_language()).gettext(text), fields)


def tr_count(one: str, many: str, count: int, /, **fields: Any) -> str:
    """The same, in the form that suits `count`, which is a field too."""
    return _filled(translations(current_language()).ngettext(one, many, count), {"count": count, **fields})


def joined(pieces: Iterable[str]) -> str:
    """Chinese takes a space where its characters meet Latin letters or digits, and a field may hold either."""
    text = ""
    for piece in pieces:
        is_seam = current_language() == "zh" and SEAM.fullmatch(text[-1:] + piece[:1])
        text += f" {piece}" if is_seam else piece
    return text


def _filled(text: str, fields: Mapping[str, Any]) -> str:
    pieces = []
    for literal, name, form, _ in Formatter().parse(text):
        pieces += [literal, format(fields[name], form or "") if name else ""]
    return joined(pieces)


@cache
def translations(language: str) -> gettext.NullTranslations:
    found = gettext.NullTranslations()
    for path in sorted((LOCALE / language).glob("*.po")):
        from babel.messages import mofile, pofile

        with path.open("rb") as file:
            mofile.write_mo(compiled := io.BytesIO(), pofile.read_po(file, language, abort_invalid=True))
        found.add_fallback(gettext.GNUTranslations(io.BytesIO(compiled.getvalue())))
    return found
