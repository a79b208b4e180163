"""The language of reports and figures.

Code holds whole English sentences with named `{fields}`. The `.po` files in `locale/` hold their translations.
"""

import gettext
import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

LANGUAGES = ("en", "zh")
LOCALE = Path(__file__).with_name("locale")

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
    return translations(current_language()).gettext(text).format(**fields)


def tr_count(one: str, many: str, count: int, /, **fields: Any) -> str:
    """The same, in the form that suits `count`, which is a field too."""
    return translations(current_language()).ngettext(one, many, count).format(count=count, **fields)


@cache
def translations(language: str) -> gettext.NullTranslations:
    found = gettext.NullTranslations()
    for path in sorted((LOCALE / language).glob("*.po")):
        from babel.messages import mofile, pofile

        with path.open("rb") as file:
            mofile.write_mo(compiled := io.BytesIO(), pofile.read_po(file, language, abort_invalid=True))
        found.add_fallback(gettext.GNUTranslations(io.BytesIO(compiled.getvalue())))
    return found
