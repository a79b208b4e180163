"""English text that can be said again in another language, since a table is read long before its report is written."""

import json
from collections.abc import Iterable
from typing import Any

from gaelm_ray.language import current_language, speaking, tr, tr_count


class Phrase(str):
    """`parts` is what it was made from, as JSON holds it."""

    parts: Any


def phrase(text: str, /, **fields: Any) -> str:
    """As `tr` gives it in English. A field may be a phrase too."""
    return _made({"text": text, "fields": fields})


def phrase_count(one: str, many: str, count: int, /, **fields: Any) -> str:
    return _made({"text": one, "many": many, "count": count, "fields": fields})


def series(items: Iterable[str]) -> str:
    """With commas between them."""
    return _made([parts_of(item) for item in items])


def parts_of(value: Any) -> Any:
    return value.parts if isinstance(value, Phrase) else value


def said(parts: Any) -> Any:
    """In the current language."""
    if isinstance(parts, list):
        return ("、" if current_language() == "zh" else ", ").join(map(said, parts))
    if not isinstance(parts, dict):
        return parts
    fields = {name: said(value) for name, value in parts["fields"].items()}
    text, many, count = parts["text"], parts.get("many"), parts.get("count", 1)
    return tr_count(text, many, count, **fields) if many else tr(text, **fields)


def _made(parts: Any) -> str:
    if isinstance(parts, dict):
        parts["fields"] = {name: parts_of(value) for name, value in parts["fields"].items()}
    parts = json.loads(json.dumps(parts, default=lambda number: number.item()))  # NumPy's numbers become Python's
    with speaking("en"):
        made = Phrase(said(parts))
    made.parts = parts
    return made
