"""The cluster as the pool sees it: the answers that have come, the latest survey, and whether it is still there."""

import queue
from time import monotonic

from gaelm_ray.errors import StorageError
from gaelm_ray.execution.connection import Connection, refusal
from gaelm_ray.execution.messages import Answer, Connecting, Ended, Survey

SILENCE_SECONDS = 20.0
JOIN_SECONDS = 25.0
START_SECONDS = 300.0  # for Ray to be imported, and for a private one to start and give its first worker
LONGEST_TICK = 2.0  # a longer gap was our own: a long step, or a laptop asleep


class ClusterLost(StorageError):
    """Like a full disk, it is no fault of the input, and leaves the store intact."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}; what was stored is intact, so once Ray is back, run the same command again")


class Cluster:
    def __init__(self, connection: Connection) -> None:
        self.private, self.send = connection.private, connection.link.send
        self.survey: Survey | None = None
        self.established = False  # a cluster has answered, or a private Ray has given a worker
        self._address, self._notices = connection.address, connection.link.notices
        self._patience = START_SECONDS  # what is left of it
        self._looked = monotonic()

    def answers(self, timeout: float) -> list[Answer]:
        """What has arrived, after waiting up to `timeout` for the first notice."""
        now = monotonic()
        self._patience -= min(now - self._looked, LONGEST_TICK)
        self._looked = now
        try:
            notices = [self._notices.get(timeout=timeout)]
        except queue.Empty:
            if self._patience < 0:
                raise self._silent() from None
            return []
        notices += [self._notices.get() for _ in range(self._notices.qsize())]
        answers = []
        for notice in notices:
            match notice:
                case Answer():
                    answers.append(notice)
                case Survey():
                    self.survey = notice
                    self.established |= not self.private
                    if self.established:
                        self._patience = SILENCE_SECONDS
                case Connecting() if not self.private:
                    self._patience = JOIN_SECONDS
                case Ended(error):
                    raise self._ended(error)
        return answers

    def _silent(self) -> Exception:
        if self.established or not self._address:
            return ClusterLost(f"Ray's head has not answered for {SILENCE_SECONDS:.0f} s")
        return refusal(self._address, "TimeoutError: timed out")

    def _ended(self, error: str) -> Exception:
        if self.established or not self._address:
            cause = error.strip().partition("\n")[0]
            return ClusterLost("Ray has stopped on this machine" + (f" ({cause})" if cause else ""))
        return refusal(self._address, error)
