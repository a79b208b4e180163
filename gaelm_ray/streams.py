"""The command's stdout and stderr, which may be closed, full, or a pipe that nobody reads any more."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO

from gaelm_ray.errors import StorageError


class Messages:
    """A stream whose failure does not stop a job."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError:
            _discard(self._stream)
        return len(text)


@contextmanager
def safe_streams() -> Iterator[None]:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a console's encoding may lack a column's characters
    messages: Any = Messages(sys.stderr or io.StringIO())
    with redirect_stdout(sys.stdout or io.StringIO()), redirect_stderr(messages):
        yield


@contextmanager
def printing() -> Iterator[None]:
    """A reader that has had enough, as `head` does, is no error."""
    try:
        yield
        print(end="", flush=True)
    except OSError as error:
        _discard(sys.stdout)
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is a closed pipe on Windows
            raise StorageError(f"cannot write to stdout: {error.strerror}; mend that, or send it elsewhere") from error


def show(text: str) -> None:
    with printing():
        print(text, end="")


def _discard(stream: TextIO) -> None:
    """What is still in its buffer would fail again as Python exits."""
    with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), stream.fileno())
