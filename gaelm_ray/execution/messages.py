"""What the pool and the gateway to Ray tell each other. Actors and calls go by number."""

from typing import Any, NamedTuple

from gaelm_ray.data.dataset import Dataset


class Share(NamedTuple):
    """Every actor that starts after this can read the dataset."""

    name: str
    dataset: Dataset


class Start(NamedTuple):
    """Ask for an actor. It waits, in the autoscaler's sight, until a node that is not in `avoid` has room."""

    actor: int
    memory: int
    avoid: tuple[str, ...]
    path: list[str]  # where its imports look first


class Send(NamedTuple):
    actor: int
    call: int
    method: str
    packed: bytes


class Kill(NamedTuple):
    actor: int


class Node(NamedTuple):
    id: str
    host: str
    address: str
    cpus: int
    memory: float


class Survey(NamedTuple):
    """The living nodes. One comes about every second, while the head answers."""

    nodes: dict[str, Node]
    free_cpus: int


class Answer(NamedTuple):
    actor: int
    call: int
    value: Any
    cause: str = ""  # of a failure
    died: bool = False


class Connecting(NamedTuple):
    """Ray is imported, which takes long on some disks, and is now asked to connect."""


class Ended(NamedTuple):
    """Nothing follows. `error` is the type and the text of what was raised, if anything was."""

    error: str = ""


Command = Share | Start | Send | Kill
Notice = Survey | Answer | Connecting | Ended
PLACED, GREETED = -2, -1  # the calls that an actor answers unasked: its node's id, and then its `hello`
