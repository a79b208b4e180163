"""`explain`, and what it gives: tables, figures and a page."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gaelm_ray.atomic import writing_to
from gaelm_ray.errors import InputError
from gaelm_ray.execution.threads import one_thread
from gaelm_ray.explaining import tabulation
from gaelm_ray.explaining.page import Shown, findings, page
from gaelm_ray.explaining.sections import Section, sections_of
from gaelm_ray.explaining.study import Study, study
from gaelm_ray.language import speaking, tr
from gaelm_ray.outputs import Outputs
from gaelm_ray.report.charts import file_word
from gaelm_ray.settings.groups import SETTINGS
from gaelm_ray.subject import paths_among, read_subject, say, several
from gaelm_ray.tables.writing import csv_file, workbook_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from gaelm_ray.explaining.figures import Picture

PAGE, WORKBOOK, TABLES = "explanation.html", "explanation.xlsx", ("inputs", "effects", "pairs")
MOST_CURVES, MOST_SURFACES = 18, 3  # of one target; several share them, down to a third each


def explain(
    model: Any,
    table: Any,
    *,
    out: str | os.PathLike[str] | None = None,
    only: Any = None,
    language: str = "en",
    seed: int = 0,
    overwrite: bool = False,
    **reading: Any,
) -> "Explanation":
    """How each input, and each pair of inputs, acts on a model's predictions over a table's rows.

    `model` is a fitted estimator or a model's path, and `table` a path, a DataFrame or an array. With `out`, the page,
    the figures and the tables are written to that folder. `only` names the inputs, targets or classes to explain.
    """
    language, rng = SETTINGS["language"].parse(language), np.random.default_rng(SETTINGS["seed"].parse(seed))
    outputs, folder = Outputs("explain", paths_among(model, table), overwrite), Path(out).expanduser() if out else None
    if folder:
        _check_folder(folder, outputs)
    subject = read_subject("explain", model, table, None, reading)
    say(subject.notes)
    with one_thread():
        explanation = Explanation(study(subject, several(only), rng), language)
    if folder:
        _write(explanation.files(), folder, outputs)
    return explanation


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """`inputs`, `effects` and `pairs` are the tables of the CSV files."""

    _study: Study
    language: str

    @cached_property
    def inputs(self) -> pd.DataFrame:
        return tabulation.inputs_table(self._study)

    @cached_property
    def effects(self) -> pd.DataFrame:
        return tabulation.effects_table(self._study)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return tabulation.pairs_table(self._study)

    def __repr__(self) -> str:
        with speaking(self.language):
            return "\n".join(map(findings, sections_of(self._study)))

    def figures(self) -> dict[str, "Figure"]:
        """Under their files' names."""
        with speaking(self.language):
            return {name: picture.figure for _, parts in self._pictures() for part in parts for name, picture in part}

    def files(self) -> dict[str, bytes]:
        """The content of each file of the folder."""
        from gaelm_ray.report.saving import figure_files

        files = {f"{name}.csv": b"".join(csv_file(getattr(self, name))) for name in TABLES}
        with speaking(self.language):
            files[WORKBOOK] = workbook_file(self._sheets())
            tables = list(files)

            def saved(name: str, picture: "Picture") -> Shown:
                forms = figure_files(picture.figure)
                files.update({f"figures/{name}{suffix}": content for suffix, content in forms.items()})
                return Shown(name, picture.title, picture.caption, forms[".svg"])

            shown = [(section, [list(starmap(saved, part)) for part in parts]) for section, parts in self._pictures()]
            return files | {PAGE: page(self._study, shown, tables).encode()}

    def _sheets(self) -> dict[str, pd.DataFrame]:
        headers = {
            "target": tr("Target"),
            "class": tr("Class"),
            "input": tr("Input"),
            "first": tr("First input"),
            "second": tr("Second input"),
            "strength": tr("Strength"),
            "share": tr("Share"),
            "clear": tr("Clear"),
            "miv": tr("Mean impact value (MIV)"),
            "miv_share": tr("Share of the MIV"),
        }
        answers = {True: tr("yes"), False: tr("no")}
        tables = {tr("Inputs"): self.inputs, tr("Pairs"): self.pairs}
        return {
            name: each.assign(clear=each["clear"].map(answers)).rename(columns=headers) for name, each in tables.items()
        }

    def _pictures(self) -> Iterator[tuple[Section, list[list[tuple[str, "Picture"]]]]]:
        """For each section its overview, its curves and its pairs, each with its files' name."""
        from gaelm_ray.explaining.figures import curve_pictures, overview_pictures, surface_pictures

        sections = sections_of(self._study)
        sharing = min(len(sections), 3)
        for number, section in enumerate(sections, 1):
            start = (str(number), section.target) if len(sections) > 1 else ()
            parts = (
                overview_pictures(section),
                curve_pictures(section, MOST_CURVES // sharing),
                surface_pictures(section, MOST_SURFACES // sharing),
            )
            yield section, [[("-".join(map(file_word, start + each.words)), each) for each in part] for part in parts]


def _check_folder(folder: Path, outputs: Outputs) -> None:
    for path in (folder, folder / "figures"):
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file, where the explanation needs a folder: give another out")
    for name in (PAGE, WORKBOOK, *(f"{table}.csv" for table in TABLES)):
        outputs.check(folder / name)


def _write(files: dict[str, bytes], folder: Path, outputs: Outputs) -> None:
    """The figures of an earlier explanation go, unless they have been edited."""
    for name in files:
        outputs.check(folder / name)
    with writing_to(folder):
        for path in folder.glob("figures/*"):
            if f"figures/{path.name}" not in files and outputs.is_own(path):
                path.unlink()
    for name, content in files.items():
        outputs.write(folder / name, [content])
