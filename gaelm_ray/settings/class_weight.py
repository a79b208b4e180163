"""The values of `class_weight`: `balanced`, or a weight for each of some classes, kept as text like `ill=5;well=1`."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

from gaelm_ray.settings.declaration import Kind, choice, require, to_real

BALANCED = "balanced"


def weights_by_class(text: str) -> dict[str, float]:
    pairs = [pair.rpartition("=") for pair in text.split(";")]
    return {unquote(label.strip()): to_real(weight) for label, _, weight in pairs}


def _to_class_weight(value: Any) -> str | None:
    if isinstance(value, str) and "=" in value:
        value = weights_by_class(value)
    if not isinstance(value, Mapping):
        return BALANCED if value is not None and choice("none", BALANCED).convert(value) == BALANCED else None
    weights = {str(label): to_real(weight) for label, weight in value.items()}
    require(bool(weights) and min(weights.values()) > 0)
    return ";".join(f"{_escaped(label)}={weights[label]:.15g}" for label in sorted(weights))


def _escaped(label: str) -> str:
    """Less the signs that part classes, values of a grid and parts of a label."""
    return re.sub(r"[%;,+()]", lambda sign: quote(sign[0]), label)


CLASS_WEIGHT = Kind("'balanced', 'none', or weights above zero by class, as in 'ill=5;well=1'", _to_class_weight)
