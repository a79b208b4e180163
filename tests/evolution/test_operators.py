import numpy as np
import pytest

from gaelm_ray.evolution import operators
from gaelm_ray.evolution.genetic import Breeding, Genetic


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def crossed(name, rng):
    """Pairs × 2 × genes, from a parent of zeros and a parent of ones."""
    pool, sources = np.zeros((402, 50)), np.arange(400) % 2
    pool[1] = 1
    mixes, bounds = operators.CROSSOVERS[name](200, 50, rng), (np.full(50, -1.0), np.full(50, 1.1))
    operators.breed(mixes, np.ones(200, bool), np.zeros(400, bool), sources, pool, *bounds)
    return pool[sources].reshape(200, 2, 50)


@pytest.mark.parametrize(
    ("selection", "losses", "shares"),
    [
        ("roulette", [1, 2, 4, np.inf], [4 / 7, 2 / 7, 1 / 7, 0]),
        ("roulette", [0, 3, 0, 1], [0.5, 0, 0.5, 0]),
        ("roulette", [np.inf] * 4, [0.25] * 4),
        ("roulette", [-2, -1, 0, np.inf], [6 / 13, 4 / 13, 3 / 13, 0]),
        ("rank", [5, 0.1, 900, 7], [0.3, 0.4, 0.1, 0.2]),
        ("tournament", [1, 2, 3, 4], np.array([37, 19, 7, 1]) / 64),
    ],
)
def test_selection_has_its_stated_odds(selection, losses, shares, rng):
    chosen = operators.SELECTIONS[selection](np.array(losses, float), 40_000, rng)
    np.testing.assert_allclose(np.bincount(chosen, minlength=4) / 40_000, shares, atol=0.01)


@pytest.mark.parametrize(("name", "cuts"), [("one_point", (1, 1)), ("multi_point", (0, 4)), ("uniform", (10, 49))])
def test_crossover_only_exchanges_genes(name, cuts, rng):
    children = crossed(name, rng)
    assert (children.sum(axis=1) == 1).all()
    changes = np.abs(np.diff(children[:, 0])).sum(axis=1)
    assert cuts[0] <= changes.min() and changes.max() <= cuts[1] and changes.max() > 0


def test_blend_falls_near_its_parents_and_within_the_bounds(rng):
    children = crossed("blend", rng)
    assert -0.25 <= children.min() < -0.2 and children.max() == 1.1


@pytest.mark.parametrize(("genes", "changed"), [(5, 1), (280, 28)])
def test_mutation_redraws_a_tenth_of_the_genes_within_their_bounds(genes, changed, rng):
    lower = np.arange(1.0, genes + 1)
    breeding = Breeding(crossover_rate=0, mutation_rate=1)
    search = Genetic(lower, lower + 1, 3000, rng, breeding, initial=np.zeros((3000, genes)))
    search.tell(np.ones(3000))
    mutants = search.ask()
    assert ((mutants != 0).sum(axis=1) == changed).all()
    assert ((mutants == 0) | (np.floor(mutants) == lower)).all()
    np.testing.assert_allclose((mutants != 0).mean(axis=0), changed / genes, atol=0.03)


def test_roulette_survival_keeps_the_best_and_drops_failures_first(rng):
    losses = np.array([np.inf, 5, 4, 1, 3, np.inf, 2])
    kept = [tuple(operators.roulette_survivors(losses, 3, rng)) for _ in range(200)]
    assert all(k[0] == 3 and len(set(k)) == 3 for k in kept)
    assert {index for k in kept for index in k} == {1, 2, 3, 4, 6}


@pytest.mark.parametrize("seed", range(24))
def test_inherited_losses_are_the_true_ones_and_copies_are_not_asked_for(seed):
    rng = np.random.default_rng(seed)
    breeding = Breeding(
        selection=rng.choice(list(operators.SELECTIONS)),
        crossover=list(operators.CROSSOVERS)[seed % 4],
        survival=rng.choice(list(operators.SURVIVALS)),
        offspring=int(rng.integers(1, 15)),
        crossover_rate=0.7,
        mutation_rate=0.1,
    )
    search = Genetic(np.zeros(6), np.ones(6), 7, rng, breeding)
    search.tell(search.ask().sum(axis=1))
    for _ in range(30):
        asked = search.ask()
        assert len(asked) <= breeding.offspring
        search.tell(asked.sum(axis=1))
        np.testing.assert_array_equal(search.losses, search.genomes.sum(axis=1))
        assert len(search.genomes) == 7


def test_crossing_equal_parents_asks_for_nothing(rng):
    breeding = Breeding(crossover_rate=1, mutation_rate=0)
    search = Genetic(np.zeros(6), np.ones(6), 8, rng, breeding, initial=np.full((8, 6), 0.5))
    search.tell(search.ask().sum(axis=1))
    assert len(search.ask()) == 0
