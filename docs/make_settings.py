"""Writes settings.md from the settings' declarations. Run it after changing one; a test checks that it was."""

from pathlib import Path

from gaelm_ray.catalog import METHODS
from gaelm_ray.settings.groups import GROUPS, spell_default
from gaelm_ray.settings.method import METHOD_SETTINGS, method_settings

PAGE = Path(__file__).with_name("settings.md")
OPENING = """<!-- Written by make_settings.py from the declarations in gaelm_ray/settings. -->
# Settings

A setting has one name: `crossover_rate` in Python and in [job files](jobs.md), and `--crossover-rate` on the command
line. The estimators take the Network and Evolution settings, and say `random_state` and `n_jobs` for `seed` and
`workers`. The Network and Evolution defaults shown are `classic`'s; [the last table](#each-methods-defaults) has the
others'.
"""


def table(*rows):
    lines = [" | ".join(["", *row, ""]).strip() for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])]
    return "\n".join(lines) + "\n"


def own_default(method, name):
    return str(method_settings(method, {}).resolved().get(name, "unset")) if name in METHODS[method].uses else "–"


def page():
    parts = [OPENING]
    for title, group in GROUPS.items():
        rows = [[f"`{s.name}`", s.help, s.kind.expects.replace("'", "`"), spell_default(s)] for s in group.values()]
        parts += [f"## {title}\n", table(["Setting", "Meaning", "Takes", "Default"], *rows)]
    methods = [method for method in METHODS if METHODS[method].saves_model]
    rows = [[f"`{name}`", *(own_default(method, name) for method in methods)] for name in METHOD_SETTINGS]
    parts += [
        "## Each method's defaults\n",
        "A dash marks a setting that the method does not take.\n",
        table(["Setting", *(f"`{method}`" for method in methods)], *rows),
    ]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
