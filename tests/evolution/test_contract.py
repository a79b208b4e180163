"""What every search promises, driven by the loop that the methods use."""

import numpy as np
import pytest

from gaelm_ray.methods.evolve import Island, evolve
from gaelm_ray.methods.searches import build_search
from gaelm_ray.methods.tasks import Request
from gaelm_ray.settings.method import SEARCHES, MethodSettings

LOWER, UPPER = np.array([-1.0, -1, 0, 2]), np.array([1.0, 1, 1, 5])
LOWER.flags.writeable = UPPER.flags.writeable = False  # as they arrive from an actor
pytestmark = pytest.mark.parametrize("kind", SEARCHES)


def bowl(genomes):
    return np.square(genomes - [0.3, -0.5, 0.9, 3]).sum(axis=1)


def drive(kind, loss, seed=0, monitor=None, hook=None, initial=None, population=21, **values):
    rng, settings = np.random.default_rng(seed), MethodSettings(search=kind, population=population, **values)
    island = Island(build_search(settings, LOWER, UPPER, rng, initial), None, ())
    steps = evolve([island], Request(settings, 0, rng, False, monitor), hook)
    told, asked = None, []
    try:
        while True:
            [task] = steps.send(told)
            asked.append(task.genomes.copy())
            told = [loss(task.genomes)]
            told[0].flags.writeable = False
    except StopIteration as end:
        return island, *end.value, np.concatenate(asked)


def test_it_descends_within_the_bounds(kind):
    island, history, evaluations, asked = drive(kind, bowl, generations=80)
    assert history.shape == (81, 2) and evaluations == len(asked)
    assert (np.diff(history[:, 0]) <= 0).all() and (history[:, 1] >= history[:, 0] * (1 - 1e-12)).all()
    assert history[-1, 0] == bowl(asked).min() == bowl(island.best[None])[0] < history[0, 0] / 5
    assert ((asked >= LOWER) & (asked <= UPPER)).all()


def test_its_seed_decides_everything(kind):
    first, again, other = (drive(kind, bowl, seed)[3] for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first[:21], other[:21])


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_loss_that_is_not_finite_never_becomes_best(kind, bad):
    island, history, _, _ = drive(kind, lambda genomes: np.where(genomes[:, 0] > 0, bad, bowl(genomes)))
    assert island.best[0] <= 0 and np.isfinite(history).all()


def test_patience_ends_a_search_whose_loss_is_zero(kind):
    _, history, _, _ = drive(kind, lambda genomes: np.zeros(len(genomes)), patience=3)
    assert history.tolist() == [[0, 0]] * 4


def test_a_monitor_can_stop_it(kind):
    assert len(drive(kind, bowl, monitor=lambda state: state.generation == 4)[1]) == 5


def test_a_hook_hears_of_each_improvement_before_the_next_generation(kind):
    heard = []

    def hook(generation, improved):
        heard.append((generation, bool(improved)))
        yield from ()

    best = drive(kind, bowl, hook=hook, generations=20)[1][:, 0]
    assert heard == list(enumerate(np.diff(best[:-1], prepend=np.inf) < 0))


@pytest.mark.parametrize("budget", [1, 21, 22, 400])
def test_it_spends_a_budget_exactly_whatever_the_generations(kind, budget):
    island, history, evaluations, asked = drive(kind, bowl, max_evaluations=budget, generations=2)
    assert evaluations == len(asked) == budget and np.isfinite(history).all()
    assert history[-1, 0] == bowl(asked).min() == bowl(island.best[None])[0]


def test_a_budget_is_the_same_search_as_the_generations_that_it_buys(kind):
    _, history, evaluations, asked = drive(kind, bowl, generations=12)
    _, again, _, within = drive(kind, bowl, max_evaluations=evaluations, generations=1000)
    np.testing.assert_array_equal(within, asked)
    np.testing.assert_array_equal(again, history)


def test_it_starts_from_the_genomes_that_it_is_given(kind):
    best = np.array([[0.3, -0.5, 0.9, 3]])
    island, history, _, _ = drive(kind, bowl, initial=best, generations=3)
    assert not history[:, 0].any() and (island.best == best).all()


@pytest.mark.parametrize("loss", [bowl, lambda genomes: np.full(len(genomes), np.nan)], ids=["finite", "failing"])
def test_the_smallest_populations_stay_within_the_bounds(kind, loss):
    for population in (4, 5) if kind == "de" else (2, 3, 4, 5):
        asked = drive(kind, loss, population=population)[3]
        assert ((asked >= LOWER) & (asked <= UPPER)).all()
