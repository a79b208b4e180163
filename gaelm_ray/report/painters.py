"""A pool whose processes load Matplotlib on a spare core while the job runs, and then share the drawing.

It is joblib's loky, since `multiprocessing` would run a user's script again. It only saves time: whatever it fails
to draw is drawn in this process, where the error shows.
"""

import gc
import multiprocessing
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Self

import numpy as np
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from gaelm_ray.report.charts import Chart, Plot, Scale, Trace

STDERR = 2
MOST_PAINTERS = 4
SAMPLE = Plot([Trace("sample", np.arange(2), np.arange(2), 0, band=np.eye(2))], Scale("x"), Scale("y"))

Drawn = dict[str, bytes]  # a figure's files, by suffix


class Painters:
    def __init__(self, count: int = 0) -> None:
        self._pool: ProcessPoolExecutor | None = None
        if count:
            with suppress(OSError, NotImplementedError), _muted():  # a system may give no processes or semaphores
                self._lifeline = multiprocessing.Pipe(duplex=False)
                self._pool = ProcessPoolExecutor(
                    count, initializer=_prepare, initargs=self._lifeline[:1], env={"OPENBLAS_NUM_THREADS": "1"}
                )
                self._pool.submit(int)  # the first task starts them all

    @classmethod
    def if_useful(cls, cores: int) -> Self:
        """None with one core, where Matplotlib is loaded already, or where this program can start no Python."""
        unable = hasattr(sys, "frozen") or not sys.executable or multiprocessing.current_process().daemon
        return cls(0 if unable or cores < 2 or "matplotlib.figure" in sys.modules else min(cores, MOST_PAINTERS))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
            for end in self._lifeline:
                end.close()
            self._pool = None

    def draw(self, charts: Sequence[Chart]) -> Iterator[Drawn]:
        """The pool starts on them at once, so that the caller can do other work before it takes the files."""
        futures: list[Future[Drawn] | None] = [None] * len(charts)
        if self._pool:
            with suppress(BrokenProcessPool, OSError):
                futures = [self._pool.submit(_render, chart) for chart in charts]
        return (
            future.result() if future and not future.exception() else _render(chart)
            for future, chart in zip(futures, charts, strict=True)
        )


@contextmanager
def _muted() -> Iterator[None]:
    """Processes that start within it have no standard error, where each would print a traceback at Ctrl-C."""
    with os.fdopen(os.dup(STDERR), "wb") as kept, Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), STDERR)
        try:
            yield
        finally:
            os.dup2(kept.fileno(), STDERR)


def _render(chart: Chart) -> Drawn:
    from gaelm_ray.report.drawing import render

    return render(chart)


def _prepare(lifeline: Connection) -> None:
    threading.Thread(target=_end_with, args=(lifeline,), daemon=True).start()
    gc.disable()  # while loading, when nothing is garbage
    _render(SAMPLE)
    gc.freeze()
    gc.enable()


def _end_with(lifeline: Connection) -> None:
    """Nothing is ever sent. The system closes the other end when the command is gone, however it went."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(0)
