"""Files that appear whole or not at all, and stamps by which to know them again."""

import os
import re
import zlib
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from gaelm_ray.errors import StorageError


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """The system's errors become one line that names `path`."""
    try:
        yield
    except StorageError:
        raise
    except OSError as error:
        mend = "close any program that holds it open" if isinstance(error, PermissionError) else "mend that"
        raise StorageError(
            f"cannot write {path}: {error.strerror or error}; {mend}, then run the same command again"
        ) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which takes the place of `path` on success."""
    scratch = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        with writing_to(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(path)
    finally:
        with suppress(OSError):
            scratch.unlink()


def remove_partial_files(folder: Path, names: Container[str]) -> None:
    """What a killed process left of the files `names`, which start from `folder`. Nobody else may be writing them."""
    for scratch in (*folder.glob(".partial-*"), *folder.glob("*/.partial-*")):
        found = re.fullmatch(r"\.partial-\d+-(.+)", scratch.name)
        if found and (scratch.parent / found[1]).relative_to(folder).as_posix() in names:
            with suppress(OSError):
                scratch.unlink()


def stamp(blocks: Iterable[bytes]) -> str:
    """The length and checksum of some content."""
    length = checksum = 0
    for block in blocks:
        length, checksum = length + len(block), zlib.crc32(block, checksum)
    return f"{length}:{checksum:08x}"


def stamp_of(path: Path) -> str:
    with path.open("rb") as file:
        return stamp(iter(partial(file.read, 1 << 18), b""))


def write_stamped(path: Path, blocks: Iterable[bytes]) -> str:
    """Returns the file's stamp."""

    def written(block: bytes) -> bytes:
        file.write(block)
        return block

    with path.open("wb") as file:
        return stamp(map(written, blocks))


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Whether it is one of these files, under whatever name."""
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)
