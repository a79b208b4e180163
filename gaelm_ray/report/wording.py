"""How the report spells names, numbers and lists."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from babel.lists import format_list

from gaelm_ray.catalog import METHODS, SEARCH_NAMES
from gaelm_ray.language import current_language, joined, message, tr, tr_count
from gaelm_ray.stored.labels import Description, base_of, label_value
from gaelm_ray.stored.pairs import SWITCHES

METRIC_NOUNS = {
    "accuracy": message("accuracy"),
    "balanced_accuracy": message("balanced accuracy"),
    "macro_f1": message("macro F1"),
    "precision": message("precision"),
    "recall": message("recall"),
    "nrmse": message("normalised RMSE"),
    "r2": "R²",
}
IN_PERCENT = ("accuracy", "balanced_accuracy", "mape")
UP_TO_ONE = ("macro_f1", "precision", "recall", "auc", "r2", "nrmse")
# How a paper says what the switches were set to. Any other setting stands as `name=value`.
SWITCH_TITLES = {"select_inputs": message("input selection"), "class_weight": message("class weights")}
SWITCH_VALUES = {
    ("select_inputs", "true"): message("selected inputs"),
    ("select_inputs", "false"): message("all inputs"),
    ("class_weight", "balanced"): message("class-weighted"),
    ("class_weight", "none"): message("unweighted"),
}
ListStyle = Literal["standard", "or"]
LOCALES = {"en": "en_GB", "zh": "zh"}
MISSING = "–"
NBSP = "\N{NO-BREAK SPACE}"


def paper_names(methods: Mapping[str, Description]) -> dict[str, str]:
    """`classic+population=20` is `GA-ELM (population=20)`. A label that the user chose stays as it is.

    Labels that would share a name are told apart by their bases, or else by numbers.
    """
    names = {label: _paper_name(label, settings) for label, settings in methods.items()}
    counts = Counter(names.values())
    for label, name in names.items():
        if counts[name] > 1 and not name.startswith(base_of(label)):
            names[label] = _paper_name(label, methods[label], base_of(label))
    counts, seen = Counter(names.values()), Counter[str]()
    for label, name in names.items():
        if counts[name] > 1:
            seen[name] += 1
            names[label] = f"{name} #{seen[name]}"
    return names


def _paper_name(label: str, settings: Description, *remarks: str) -> str:
    name, *parts = re.split(r"\+(?=\w+=)", label)
    varied = dict(part.split("=", 1) for part in parts)
    if name == settings["method"]:
        name = method_title(settings)
        varied = {key: value for key, value in varied.items() if key not in ("search", "estimator")}
    varied = {key: value for key, value in varied.items() if key in settings or key not in SWITCHES}
    details = [*remarks, *(_detail(key, value) for key, value in varied.items())]
    return tr("{name} ({details})", name=name, details=", ".join(details)) if details else name


def _detail(setting: str, value: str) -> str:
    return value_name(setting, value) if (setting, value) in SWITCH_VALUES else f"{setting}={own_name(value)}"


def setting_name(setting: str) -> str:
    return tr(SWITCH_TITLES[setting]) if setting in SWITCH_TITLES else setting


def value_name(setting: str, value: object) -> str:
    text = label_value(value)
    return tr(SWITCH_VALUES[setting, text]) if (setting, text) in SWITCH_VALUES else own_name(text)


def method_title(settings: Description) -> str:
    """The catalogue's, with the search that took the GA's place."""
    if "estimator" in settings:
        return own_name(settings["estimator"]).partition("(")[0]
    title, search = tr(METHODS[settings["method"]].title), settings.get("search", "ga")
    return title.replace("GA", SEARCH_NAMES[search].acronym if search in SEARCH_NAMES else own_name(search), 1)


def own_name(value: str) -> str:
    """A user's `swarm:GWO@a224fe10` is `GWO`. Any other value stays as it is."""
    found = re.fullmatch(r"[^:\s]+:(?:[\w<>]+\.)*(.+)@[0-9a-f]+", value, re.DOTALL)
    return found[1] if found else value


def metric_noun(metric: str) -> str:
    """As it stands in a sentence."""
    return tr(METRIC_NOUNS.get(metric, metric.upper()))


def metric_name(metric: str) -> str:
    """With its unit."""
    return tr("{metric} (%)", metric=metric_noun(metric)) if metric in IN_PERCENT else metric_noun(metric)


def column_name(metric: str) -> str:
    """`Test accuracy (%)`, or `Training RMSE` for `train_rmse`."""
    if metric.startswith("train_"):
        return tr("Training {metric}", metric=metric_name(metric.removeprefix("train_")))
    return tr("Test {metric}", metric=metric_name(metric))


def capitalised(text: str) -> str:
    """The rest keeps its case, as in `Macro F1`."""
    return text[:1].upper() + text[1:]


def shown_factor(metric: str) -> int:
    """Accuracy is stored as a share and shown in percent."""
    return 100 if metric.endswith("accuracy") else 1


def number_format(metric: str, values: Iterable[float]) -> str:
    """One format for scores that are read together: three or four digits of a typical one."""
    metric = metric.removeprefix("train_")
    if metric in IN_PERCENT + UP_TO_ONE:
        return ".2f" if metric in IN_PERCENT else ".3f"
    sizes = sorted(abs(value) for value in values if value and math.isfinite(value))
    power = math.floor(math.log10(sizes[(len(sizes) - 1) // 2])) if sizes else 0
    return f".{max(0, 3 - power - (power < 0))}f" if -5 < power < 7 else ".2e"


def number(value: float, form: str) -> str:
    if not math.isfinite(value):
        return MISSING
    text = format(value, form if abs(value) < 1e7 else form.partition(".")[0] + ".2e")
    return (text.lstrip("+-") if float(text.replace(",", "")) == 0 else text).replace("-", "−")


def score(metric: str, value: float, form: str) -> str:
    """In a sentence, with its unit."""
    text = number(value * shown_factor(metric), form)
    return tr("{value}\N{NO-BREAK SPACE}%", value=text) if metric in IN_PERCENT else text


def p_value(p: float) -> str:
    """Never rounded across 0.05."""
    return f"<{NBSP}0.001" if p < 0.001 else "0.049" if 0.049 < p < 0.05 else number(p, ".3f")


def p_clause(p: float) -> str:
    return f"p{NBSP}{p_value(p)}" if p < 0.001 else f"p{NBSP}={NBSP}{p_value(p)}"


def listed(items: Sequence[str], most: int = 8, style: ListStyle = "standard") -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    if len(items) > most:
        first = tr(", ").join(items[: most - 1])
        return tr("{first} and {count:,} more", first=first, count=len(items) - most + 1)
    text = format_list([f"\0{item}\0" for item in items], style, LOCALES[current_language()])
    return joined(text.split("\0"))


def clauses(items: Sequence[str]) -> str:
    """A list of parallel statements, which Chinese joins by commas alone."""
    return "，".join(items) if current_language() == "zh" else listed(items, len(items))


def amounts(by_name: Mapping[str, str], most: int = 8) -> str:
    """`30 for ELM and 4,600 for the ensemble`. Names that have one amount share it."""
    sharing: dict[str, list[str]] = {}
    for name, amount in by_name.items():
        sharing.setdefault(amount, []).append(name)
    parts = [tr("{amount} for {name}", amount=amount, name=listed(names, most)) for amount, names in sharing.items()]
    return clauses(parts) if len(parts) == len(by_name) else tr("; ").join(parts)


def span(values: Iterable[float], form: str = ",.0f") -> str:
    """`3`, or `3 to 12`."""
    values = list(values)
    least, most = (number(end(values), form) for end in (min, max))
    return least if least == most else tr("{least} to {most}", least=least, most=most)


def more_rows(count: int, place: str) -> str:
    return tr_count("{count:,} more row is in {place}.", "{count:,} more rows are in {place}.", count, place=place)


def prose(sentences: Iterable[str]) -> str:
    """Whole sentences, one after another. Chinese has no space between them."""
    return ("" if current_language() == "zh" else " ").join(filter(None, sentences))


def one_line(text: str) -> str:
    """Without the control characters that would break a line, an XML file or a TeX run."""
    return re.sub(r"[\x00-\x20\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+", " ", text).strip()
