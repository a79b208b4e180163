"""The settings that say how methods are tested."""

from dataclasses import dataclass
from typing import Any

from gaelm_ray.limits import MAX_RUNS
from gaelm_ray.settings.declaration import Kind, choice, require, setting, to_real, whole


def _test_size(value: Any) -> float:
    size = to_real(value)
    require(0 < size < 1 or (size >= 1 and size.is_integer()))
    return size if size < 1 else int(size)


@dataclass(frozen=True)
class Protocol:
    repeats: int = setting(10, whole(1, MAX_RUNS), "How many times the experiment is repeated.")
    seed: int = setting(0, whole(0, 2**63 - 1), "The source of all randomness.")
    test_size: float = setting(
        0.3,
        Kind("a share between 0 and 1, or a whole number of rows", _test_size),
        "The test rows of a split.",
    )
    split: str = setting(
        "auto",
        choice("auto", "random", "ordered", "kfold"),
        "`ordered` tests on the latest rows. `auto` is `ordered` for a series, and `random` otherwise.",
    )
    folds: int = setting(5, whole(2), "The folds in each repeat of `kfold`.")
