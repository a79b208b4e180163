"""The files that a command writes outside a results folder: it replaces its own earlier output, and nothing else.

A CSV file has no place for a mark, so each output's stamp is kept in the user's cache folder.
"""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gaelm_ray.atomic import is_among, replacing, stamp_of, write_stamped, writing_to
from gaelm_ray.errors import InputError


@dataclass(frozen=True)
class Outputs:
    """What `gaelm <command>` writes. Its `sources`, the model and the table, are never replaced."""

    command: str
    sources: tuple[Path, ...] = ()
    overwrite: bool = False

    def check(self, path: Path) -> None:
        """Raises unless `path` may be written."""
        if is_among(path, self.sources):
            raise InputError(f"{path} is read by gaelm {self.command}, and is never overwritten: give another out")
        if path.is_dir():
            raise InputError(f"{path} is a folder, where a file would be written: give another out")
        with writing_to(path):
            if self.overwrite or not path.exists() or not path.stat().st_size or self.is_own(path):
                return
        known = self.stamps(path)
        cause = "has changed since gaelm wrote it" if known else f"is not an earlier output of gaelm {self.command}"
        raise InputError(f"{path} {cause}, and would be overwritten: give another out, or --overwrite")

    def is_own(self, path: Path) -> bool:
        """Whether it holds just what this command wrote there."""
        stamps = self.stamps(path)
        return bool(stamps) and path.is_file() and stamp_of(path) in stamps

    def write(self, path: Path, blocks: Iterable[bytes]) -> None:
        with replacing(path) as scratch:
            new = write_stamped(scratch, blocks)
            stamps = [*self.stamps(path)[-3:], new]  # an earlier file stays if it is held open
            with suppress(OSError, RuntimeError), replacing(self._stamps_path(path)) as kept:
                kept.write_text(" ".join(stamps), encoding="utf-8")

    def stamps(self, path: Path) -> list[str]:
        with suppress(OSError, RuntimeError, ValueError):
            return self._stamps_path(path).read_text(encoding="utf-8").split()
        return []

    def _stamps_path(self, path: Path) -> Path:
        cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
        name = hashlib.sha256(os.fsencode(os.path.normcase(path.resolve()))).hexdigest()[:32]
        return Path(cache, "gaelm_ray", self.command.removesuffix("e") + "ed", name)
