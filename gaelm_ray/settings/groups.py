"""All the settings, in the groups that the help and the reference show."""

from typing import Any

from gaelm_ray.catalog import DEFAULT_METHODS, GENETIC, METHODS, SEARCH
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.settings.declaration import Kind, Setting, declared, several, text
from gaelm_ray.settings.estimator import ESTIMATOR
from gaelm_ray.settings.execution import Execution
from gaelm_ray.settings.method import METHOD_SETTINGS
from gaelm_ray.settings.protocol import Protocol

NAMED = ", ".join(repr(name) for name, method in METHODS.items() if "estimator" not in method.uses)


def _method(value: Any) -> Any:
    """A name, which may be a label of a job file, or else an estimator."""
    is_name = isinstance(value, str) and ":" not in value
    return text("").convert(value) if is_name else ESTIMATOR.convert(value)


METHOD = Setting(
    "method",
    DEFAULT_METHODS,
    several(Kind(f"one of {NAMED}, or {ESTIMATOR.expects}", _method)),
    "The methods to compare.",
)
EVOLUTION = (*SEARCH, *GENETIC, "search")
GROUPS = {
    "Data": declared(DataSettings),
    "Protocol": declared(Protocol),
    "Method": {"method": METHOD},
    "Network": {name: s for name, s in METHOD_SETTINGS.items() if name not in EVOLUTION},
    "Evolution": {name: s for name, s in METHOD_SETTINGS.items() if name in EVOLUTION},
    "Execution": declared(Execution),
}
SETTINGS = {name: setting for group in GROUPS.values() for name, setting in group.items()}
FOR_FITTING = (
    *("task", "group", "time", "keep", "categorical", "horizon", "known", "season"),
    *("target_data", "target_sheet", "test_data", "test_target_data", "test_sheet", "test_variables"),
)
READING = [setting for name, setting in GROUPS["Data"].items() if name not in FOR_FITTING]  # a table, for a saved model


def spell_default(setting: Setting) -> str:
    """Empty where the help says in words what happens without the setting."""
    default = setting.default
    if default is None or default is False:
        return ""
    return ", ".join(map(str, default)) if isinstance(default, tuple) else str(default)
