"""Keeps results out of the working directory of `ray job submit`, which is a copy that Ray deletes."""

import os
import shutil
import sys
from pathlib import Path

from gaelm_ray.errors import InputError

UPLOADS = ("runtime_resources", "working_dir_files")  # Ray's folder of such copies


def place_outside_upload(folder: Path) -> Path | None:
    """For a folder inside such a copy, the same path from the home folder, where `ray submit` would put it."""
    if (inside := _inside_upload(folder)) is None:
        return None
    if not inside.parts:
        raise InputError(f"out = {str(folder)!r} would be deleted with the job's working directory: name a new folder")
    return Path.home() / inside


def link_outside_upload(folder: Path, store: str) -> None:
    """The path keeps working for the caller. Uploaded results are carried on, unless the head has its own."""
    if (kept := place_outside_upload(folder)) is None:
        return
    if folder.is_dir() and not folder.is_symlink():
        if any(folder.iterdir()) and not (folder / store).exists():
            raise InputError(f"{folder} holds uploaded files, and would be deleted with them: use another folder")
        if not kept.exists():
            shutil.copytree(folder, kept)
        shutil.rmtree(folder)
    kept.mkdir(parents=True, exist_ok=True)
    if not folder.is_symlink():
        folder.parent.mkdir(parents=True, exist_ok=True)
        folder.symlink_to(kept, target_is_directory=True)
    print(f"Ray deletes a job's working directory, so {folder} is kept in {kept}.", file=sys.stderr)


def _inside_upload(folder: Path) -> Path | None:
    parts = Path(os.path.normpath(folder.absolute())).parts
    for place in range(len(parts) - 1):
        if parts[place : place + 2] == UPLOADS:
            return Path(*parts[place + 3 :])
    return None
