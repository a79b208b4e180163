"""How the report spells names, numbers and lists."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gaelm_ray.catalog import METHODS
from gaelm_ray.language import tr
from gaelm_ray.stored.labels import base_of

METRIC_NAMES = {
    "accuracy": "accuracy (%)",
    "balanced_accuracy": "balanced accuracy (%)",
    "macro_f1": "macro F1",
    "mape": "MAPE (%)",
    "r2": "R²",
}
MISSING = "–"
NBSP = "\N{NO-BREAK SPACE}"


def paper_names(methods: Mapping[str, Mapping[str, Any]]) -> dict[str, str]:
    """`classic+population=20` is `GA-ELM (population=20)`. A label that the user chose stays as it is."""
    names = {}
    for label, settings in methods.items():
        base = base_of(label)
        varied = [part for part in re.split(r"\+(?=\w+=)", label[len(base) :]) if part]
        if base == settings["method"] and not settings.get("search"):
            base = tr(METHODS[base].title)
        names[label] = base + (f" ({', '.join(varied)})" if varied else "")
    return names if len(set(names.values())) == len(names) else {label: label for label in methods}


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, metric.upper())


def metric_noun(metric: str) -> str:
    return metric_name(metric).removesuffix(" (%)")


def shown_factor(metric: str) -> int:
    """Accuracy is stored as a share and shown in percent."""
    return 100 if metric.endswith("accuracy") else 1


def number_format(metric: str, values: Iterable[float]) -> str:
    """One format for scores that are read together: three or four digits of a typical one."""
    metric = metric.removeprefix("train_")
    if metric in METRIC_NAMES:
        return ".2f" if "%" in METRIC_NAMES[metric] else ".3f"
    sizes = sorted(abs(value) for value in values if value and math.isfinite(value))
    power = math.floor(math.log10(sizes[(len(sizes) - 1) // 2])) if sizes else 0
    return f".{max(0, 3 - power - (power < 0))}f" if -5 < power < 7 else ".2e"


def number(value: float, form: str) -> str:
    if not math.isfinite(value):
        return MISSING
    text = format(value, form if abs(value) < 1e7 else form.partition(".")[0] + ".2e")
    return (text.lstrip("+-") if float(text) == 0 else text).replace("-", "−")


def p_value(p: float) -> str:
    """Never rounded across 0.05."""
    return f"<{NBSP}0.001" if p < 0.001 else "0.049" if 0.049 < p < 0.05 else number(p, ".3f")


def p_clause(p: float) -> str:
    return f"p{NBSP}{p_value(p)}" if p < 0.001 else f"p{NBSP}={NBSP}{p_value(p)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def listed(items: Sequence[str], most: int = 8) -> str:
    items = [*items[: most - 1], f"{len(items) - most + 1:,} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def one_line(text: str) -> str:
    """Without the control characters that would break a line, an XML file or a TeX run."""
    return re.sub(r"[\x00-\x20\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+", " ", text).strip()
