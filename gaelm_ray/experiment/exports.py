"""The files of a results folder. Each is made from the store, covers all of it, and is replaced atomically."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

import pandas as pd
import tomli_w

from gaelm_ray import __version__
from gaelm_ray.atomic import writing_to
from gaelm_ray.catalog import METHODS
from gaelm_ray.errors import StorageError
from gaelm_ray.experiment.drafts import Drafts
from gaelm_ray.experiment.folder import Folder
from gaelm_ray.language import speaking
from gaelm_ray.report.painters import Painters
from gaelm_ray.stored.labels import file_name
from gaelm_ray.stored.long_tables import HISTORY_COLUMNS
from gaelm_ray.stored.results import StoredResults
from gaelm_ray.tables.writing import csv_file

TABLES = ("runs", "summary", "comparisons", "trivial")  # of `StoredResults`, each written whole as a CSV file
OCCASIONAL_TABLES = (  # likewise, if they have rows
    *("failures", "steps", "classes", "importances", "chosen_inputs", "input_errors"),
    *("overall", "overall_comparisons", "overall_trivial"),
)
LONG_TABLES = ("predictions", "history")  # written a label at a time
OPTIONAL = {
    "predictions": "predictions.csv",
    "history": "history.csv",
    "models": "models",
    "report": "report.html",
}
REPORT_FILES = ("report.html", "summary.tex", "summary.xlsx", "figures/")
MODELS_AT_ONCE = 20


def wanted_files(folder: Folder, saves: Callable[[str], bool]) -> list[str]:
    """A file that an earlier command saved is kept up to date."""
    optional = [file for name, file in OPTIONAL.items() if saves(name) or folder.has(file)]
    return [*(f"{table}.csv" for table in (*TABLES, *OCCASIONAL_TABLES)), "job.toml", *optional]


def names_in(files: list[str], models: Iterable[tuple[str, str]]) -> list[str]:
    """All that exporting `files` may write, with models of these tables and labels. Figures take free names."""
    several = {"models": ["models/", *(model_name(*model) for model in models)], "report.html": list(REPORT_FILES)}
    return [name for file in files for name in several.get(file, [file])]


def model_name(data: str, label: str) -> str:
    return "models/" + file_name(f"{data}.{label}", ".npz")


def is_export_due(folder: Folder, files: list[str], say: Callable[[str], None] = lambda note: None) -> bool:
    """Whether the store has changed since the last export, or a file is gone or damaged. A user's edit may stay."""
    made = folder.store.meta("exported") if folder.store.exists() else None
    if not made or made["release"] != __version__ or not set(files) <= set(made["asked"]):
        return True
    changed = [name for name in made["written"] if not folder.is_current(name)]
    if not all(map(folder.objection, changed)):
        return True
    if changed:
        say(f"Left as it is, since it is not what gaelm wrote: {', '.join(changed)}. --overwrite writes it again.")
    return False


def export(
    results: StoredResults,
    folder: Folder,
    files: list[str],
    painters: Painters,
    drafts: Drafts,
    repeat: int | None = None,
) -> None:
    """A file that cannot be written does not keep the others from being written."""
    writers: dict[str, Callable[[StoredResults, Folder], None]] = {
        **{f"{table}.csv": partial(_write_table, table) for table in TABLES},
        **{f"{table}.csv": partial(_write_long_table, table, drafts) for table in LONG_TABLES},
        "job.toml": _write_job,
        **{f"{table}.csv": partial(_write_if_any, table) for table in OCCASIONAL_TABLES},
        "models": _write_models,
        "report.html": partial(write_report, painters=painters, repeat=repeat),
    }
    errors = []
    for file in files:
        try:
            writers[file](results, folder)
        except StorageError as error:
            errors.append(error)
    if errors:
        raise errors[0]
    written = [name for name in folder.stamps if (folder.path / name).exists()]
    folder.store.mark_exported({"release": __version__, "asked": files, "written": written})


def write_report(results: StoredResults, folder: Folder, painters: Painters, repeat: int | None = None) -> None:
    from gaelm_ray.report.writing import report_files

    with writing_to(folder.path / "report.html"), speaking(results.language):
        files = report_files(results, painters, repeat, lambda name: not folder.objection(name))
    folder.write_all(files)
    with suppress(StorageError):
        folder.remove([name for name in folder.stamps if name.startswith("figures/") and name not in files])


def _write_table(table: str, results: StoredResults, folder: Folder) -> None:
    folder.write(f"{table}.csv", csv_file(getattr(results, table)))


def _write_long_table(table: str, drafts: Drafts, results: StoredResults, folder: Folder) -> None:
    rows = chain.from_iterable(drafts.rows(table, entry) for entry in results.entries)
    columns = results.prediction_columns if table == "predictions" else HISTORY_COLUMNS
    folder.write(f"{table}.csv", chain(csv_file(pd.DataFrame(columns=columns)), rows))


def _write_if_any(table: str, results: StoredResults, folder: Folder) -> None:
    if len(getattr(results, table)):
        _write_table(table, results, folder)
    else:
        folder.remove([f"{table}.csv"])


def _write_models(results: StoredResults, folder: Folder) -> None:
    for start in range(0, len(results.entries), MODELS_AT_ONCE):
        some = results.entries[start : start + MODELS_AT_ONCE]
        files = {model_name(entry.data, entry.label): entry.model_file() for entry in some}
        folder.write_all({name: file for name, file in files.items() if file is not None})


def _write_job(results: StoredResults, folder: Folder) -> None:
    job: dict[str, Any] = dict(results.protocol)
    kinds = {table.splitter.kind for table in results.tables.values()} - {"given"}
    if kinds != {"kfold"}:
        del job["folds"]
    if kinds <= {"kfold"}:
        del job["test_size"]
    job["split"] = kinds.pop() if len(kinds) == 1 else "auto"
    job["language"] = results.language
    job["data"] = {
        name: ({"path": table.source} if table.source else {}) | table.settings
        for name, table in results.tables.items()
    }
    job["methods"] = {
        label: {name: value for name, value in settings.items() if name != "version"}
        for label, settings in results.methods.items()
    }
    notes = [f"The experiment in this folder, with every default resolved, from gaelm_ray {__version__}."]
    if not all(table.source for table in results.tables.values()):
        notes.append("A table with no path was passed in memory: save it, and add its path.")
    if any(settings["version"] != METHODS[settings["method"]].version for settings in results.methods.values()):
        notes.append("Some runs were made by another version of their method, and will not repeat exactly.")
    text = "".join(f"# {note}\n" for note in notes) + tomli_w.dumps(job)
    folder.write("job.toml", [text.encode(errors="replace")])
