"""Which labels are compared."""

from dataclasses import dataclass

import pytest

from gaelm_ray.settings.method import method_settings
from gaelm_ray.stored.labels import describe
from gaelm_ray.stored.pairs import baseline_of, is_grid, pairs_of, switch_between


@dataclass(eq=False)
class Labelled:
    label: str

    def __post_init__(self):
        method, *given = self.label.split("+")
        self.settings = describe(method_settings(method, dict(part.split("=") for part in given)))


def pairs(*labels):
    return [f"{entry.label} / {other.label}" for entry, other in pairs_of(list(map(Labelled, labels)))]


def test_every_evolved_method_meets_every_other_and_rivals_do_not_meet():
    assert pairs("elm", "classic", "ssa", "linear", "svm") == [
        *("classic / elm", "classic / ssa", "classic / linear", "classic / svm"),
        *("ssa / elm", "ssa / linear", "ssa / svm"),
    ]


def test_searches_of_one_method_meet_each_other_and_the_rivals():
    ga, pso = "kelm+search=ga", "kelm+search=pso"
    assert set(pairs("elm", ga, pso, "svm")) == {
        *(f"{ga} / {other}" for other in ("elm", pso, "svm")),
        *(f"{pso} / {other}" for other in ("elm", "svm")),
    }


def test_weighted_meets_weighted_and_each_method_meets_itself():
    elm, elm_on, ga, ga_on = (f"{m}+class_weight={w}" for m in ("elm", "classic") for w in ("none", "balanced"))
    assert set(pairs(elm_on, elm, ga_on, ga)) == {
        *(f"{elm_on} / {elm}", f"{ga_on} / {ga}"),
        *(f"{ga} / {elm}", f"{ga_on} / {elm_on}"),
    }
    assert baseline_of(list(map(Labelled, [elm_on, elm, ga]))).label == elm


def test_a_grid_meets_the_baseline_and_keeps_its_pairs_with_and_without_selection():
    grid = [f"classic+population={size}+select_inputs={on}" for size in (4, 8) for on in ("false", "true")]
    assert is_grid(list(map(Labelled, grid))) and not is_grid(list(map(Labelled, grid[:2])))
    with_and_without = {f"{grid[1]} / {grid[0]}", f"{grid[3]} / {grid[2]}"}
    assert set(pairs("elm", *grid)) == {f"{label} / elm" for label in grid} | with_and_without


@pytest.mark.parametrize("labels", [["classic"], ["svm", "forest"], ["classic+select_inputs=true", "classic"]])
def test_no_pair_comes_twice(labels):
    assert len(pairs(*labels)) == len(labels) - 1


def test_a_switch_is_named_only_where_nothing_else_differs():
    plain, selecting, other = map(Labelled, ["classic", "classic+select_inputs=true", "pso+select_inputs=true"])
    assert switch_between(selecting, plain) == "select_inputs" and switch_between(other, plain) is None
