"""All the settings, in the groups that the help and the reference show."""

from gaelm_ray.catalog import DEFAULT_METHODS, GENETIC, METHODS, SEARCH
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.settings.declaration import Setting, declared, several, text
from gaelm_ray.settings.execution import Execution
from gaelm_ray.settings.method import METHOD_SETTINGS
from gaelm_ray.settings.protocol import Protocol

METHOD = Setting(
    "method",
    DEFAULT_METHODS,
    several(text("one of " + ", ".join(map(repr, METHODS)))),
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


def spell_default(setting: Setting) -> str:
    """Empty where the help says in words what happens without the setting."""
    default = setting.default
    if default is None or default is False:
        return ""
    return ", ".join(map(str, default)) if isinstance(default, tuple) else str(default)
