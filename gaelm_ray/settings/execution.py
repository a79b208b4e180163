"""The settings that say where work is done and what is written. None of them changes a result."""

from dataclasses import dataclass
from typing import Any

from gaelm_ray.language import LANGUAGES
from gaelm_ray.settings.declaration import SWITCH, Kind, choice, require, setting, several, text, to_whole

FILES = ("predictions", "history", "models", "report")


def _workers(value: Any) -> int | None:
    count = to_whole(value)
    require(count >= 1 or count == -1)
    return None if count == -1 else count


@dataclass(frozen=True)
class Execution:
    backend: str = setting(
        "auto",
        choice("auto", "inline", "ray"),
        "`auto` stays in-process unless Ray would end the job sooner.",
    )
    address: str | None = setting(
        None, text("auto, or HOST:PORT"), "A Ray cluster to join. Without it, a private local Ray is started."
    )
    workers: int | None = setting(
        None,
        Kind("a whole number of at least 1, or -1 for all cores", _workers),
        "Actors. By default, one a core.",
    )
    grain: str = setting(
        "auto", choice("auto", "runs", "shards"), "Whether actors step whole runs or evaluate shards of them."
    )
    out: str | None = setting(
        None, text("a folder's path"), "The results folder. By default, results/ and the name of the source."
    )
    save: tuple[str, ...] = setting(
        FILES, several(choice(*FILES, "all", "none")), "What is written besides runs.csv and summary.csv."
    )
    language: str | None = setting(
        None, choice(*LANGUAGES), "Of the report, its figures and its tables. By default, the folder's last, or `en`."
    )
    overwrite: bool = setting(False, SWITCH, "Replace files that gaelm did not write, or that were changed since.")
    dry_run: bool = setting(False, SWITCH, "Print the plan and its estimated cost, and do nothing.")
    quiet: bool = setting(False, SWITCH, "Print no progress and no notes.")

    def saves(self, name: str) -> bool:
        return name in self.save or "all" in self.save
