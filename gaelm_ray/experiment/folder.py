"""The files of a results folder that are ours to replace: those that still hold just what we wrote.

The store keeps a stamp of each. A new stamp is stored before its file is in place, beside the last one, so that a
file is known whenever the process is killed.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from gaelm_ray.atomic import is_among, replacing, stamp, stamp_of, write_stamped, writing_to
from gaelm_ray.errors import InputError, StorageError
from gaelm_ray.experiment.job import table_paths
from gaelm_ray.experiment.unstamped import unstamped_files
from gaelm_ray.model.files import is_damaged_model
from gaelm_ray.stored.store import Store


class Folder:
    """A name is a path from the folder, such as `runs.csv` or `models/`. The job's `inputs` are never replaced."""

    def __init__(self, path: Path, overwrite: bool = False, inputs: Iterable[Path] = ()) -> None:
        self.path, self.overwrite, self.store = path, overwrite, Store(path)
        self._inputs = list(inputs)
        self._earlier_inputs: list[Path] = []
        self.stamps: dict[str, list[str]] = {}
        self._unsaved: dict[str, list[str]] = {}
        if self.store.exists():
            for (description,) in self.store.read("SELECT description FROM tables"):
                table = json.loads(description)
                self._earlier_inputs += table_paths(table["source"], table["settings"])
            if (stored := self.store.meta("files")) is None:
                with writing_to(path):
                    self._unsaved = {name: [stamp_of(path / name)] for name in unstamped_files(path, self.store)}
            self.stamps = stored or dict(self._unsaved)

    def has(self, name: str) -> bool:
        """Whether we wrote this file, or one in this subfolder, and it is still there."""
        return (self.path / name).exists() and any(known.partition("/")[0] == name for known in self.stamps)

    def is_current(self, name: str) -> bool:
        """Whether it holds what we last wrote. One that another program holds is taken to."""
        try:
            return name in self.stamps and stamp_of(self.path / name) == self.stamps[name][-1]
        except OSError:
            return (self.path / name).is_file()

    def objection(self, name: str) -> str | None:
        """Why the file may not be written. One of ours that can't be read now is asked about again when it is due."""
        try:
            return self._objection(name)
        except OSError as error:
            return None if name in self.stamps else f"cannot read {self.path / name} ({error.strerror}): move it"

    def check(self, names: Iterable[str]) -> None:
        for name in names:
            if objection := self.objection(name):
                raise InputError(objection)

    def write(self, name: str, blocks: Iterable[bytes]) -> None:
        with replacing(self.path / name) as scratch:
            self.save_stamps({name: self._stamps_with(name, write_stamped(scratch, blocks))})

    def write_all(self, files: Mapping[str, bytes]) -> None:
        """Many small files. One that cannot be written does not keep the others from being written."""
        stamps, errors = {}, []
        for name, content in files.items():
            try:
                with writing_to(self.path / name):
                    stamps[name] = self._stamps_with(name, stamp([content]))
            except StorageError as error:
                errors.append(error)
        self.save_stamps(stamps)
        for name in stamps:
            try:
                if not self.is_current(name):
                    with replacing(self.path / name) as scratch:
                        scratch.write_bytes(files[name])
            except StorageError as error:
                errors.append(error)
        if errors:
            raise errors[0]

    def remove(self, names: Iterable[str]) -> None:
        """Of these, the files that are ours."""
        known = [name for name in names if name in self.stamps]
        for name in known:
            with writing_to(self.path / name), suppress(FileNotFoundError):
                if self._is_ours(name):
                    (self.path / name).unlink()
        if known:
            self.save_stamps({name: [] for name in known})

    def save_stamps(self, changes: Mapping[str, list[str]]) -> None:
        self.stamps = self.store.update_stamps(self._unsaved | dict(changes))
        self._unsaved = {}

    def _stamps_with(self, name: str, new: str) -> list[str]:
        """The user may have put a file there while the job ran."""
        if objection := self._objection(name):
            raise StorageError(objection)
        return [stamp_of(self.path / name), new] if self._is_ours(name) else [new]

    def _is_ours(self, name: str) -> bool:
        path = self.path / name
        return name in self.stamps and path.is_file() and stamp_of(path) in self.stamps[name]

    def _objection(self, name: str) -> str | None:
        path = self.path / name
        if not path.exists() and not path.is_symlink():
            return None
        if name.endswith("/"):
            return None if path.is_dir() else f"{path} is a file, where the results need a folder: move it"
        ours = self._is_ours(name)
        if is_among(path, self._inputs if ours else self._inputs + self._earlier_inputs):
            return f"{path} is a table of this experiment, which is never overwritten: move it to another folder"
        if path.is_dir():
            return f"{path} is a folder, where the results need a file: move it"
        if ours or self.overwrite or (path.is_file() and self._is_a_remnant(name)):
            return None
        if name in self.stamps:
            return f"{path} has changed since gaelm wrote it, and would be overwritten: move it, or give --overwrite"
        return f"{path.parent} holds a {path.name} that would be overwritten: move it, or give --overwrite"

    def _is_a_remnant(self, name: str) -> bool:
        """Of a file of ours, as a power cut or a broken copy leaves it."""
        path = self.path / name
        return is_damaged_model(path) if name.endswith(".npz") else name in self.stamps and not path.stat().st_size
