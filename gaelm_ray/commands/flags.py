"""Settings as flags."""

from collections.abc import Iterable
from typing import Any

from gaelm_ray.settings.declaration import SWITCH, Setting
from gaelm_ray.settings.groups import spell_default


def add_flags(parser: Any, settings: Iterable[Setting], many: bool = False) -> None:
    for setting in settings:
        if setting.kind is SWITCH and many:
            about = f"{setting.help} With false,true it runs both ways."
            parser.add_argument(flag_of(setting.name), action="append", nargs="?", const=True, metavar="X", help=about)
            continue
        if setting.kind is SWITCH:
            parser.add_argument(flag_of(setting.name), action="store_const", const=True, help=setting.help)
            continue
        default = spell_default(setting)
        about = f"{setting.help} Takes {setting.kind.expects}." + (f" Default: {default}." if default else "")
        action = "append" if many or setting.kind.repeatable else "store"
        parser.add_argument(flag_of(setting.name), action=action, metavar="X", help=about.replace("%", "%%"))


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")
