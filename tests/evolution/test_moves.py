"""Each swarm's generation against its paper's equations, one agent at a time and with the same random draws."""

from copy import deepcopy

import numpy as np
import pytest

from gaelm_ray.evolution.covariance import CovarianceAdaptation
from gaelm_ray.evolution.sparrows import Sparrows
from gaelm_ray.evolution.whales import Whales
from gaelm_ray.evolution.wolves import GreyWolves

LOWER, UPPER = np.array([-4.0, -4, 0, -9, -1]), np.array([4.0, 4, 1, 5, 1])
SIZE, GENERATIONS = 20, 12


def bowl(genomes):
    return np.square(genomes - 0.6).sum(axis=-1)


def generations_of(kind):
    """For each: the search, the paper's a, all genomes tried so far, the latest, its rng's twin, and its next ask."""
    rng = np.random.default_rng(0)
    search = kind(LOWER, UPPER, SIZE, rng, GENERATIONS)
    tried = [search.ask().copy()]
    for generation in range(GENERATIONS):
        search.tell(bowl(tried[-1]))
        twin = deepcopy(rng)
        tried.append(search.ask().copy())
        ranked = sorted(np.concatenate(tried[:-1]), key=bowl)
        yield search, 2 - 2 * generation / GENERATIONS, ranked, tried[-2], twin, tried[-1]


def test_wolves_go_to_the_mean_of_three_points_around_the_best_so_far():
    for _, a, ranked, wolves, rng, moved in generations_of(GreyWolves):
        halves = rng.bit_generator.random_raw((3, SIZE, 3)).view(np.uint16).reshape(3, SIZE, 6, 2)[:, :, :5]
        r2, r1 = np.moveaxis((halves + 0.5) / 2**16, -1, 0)
        for w, wolf in enumerate(wolves):
            points = [ranked[k] - (2 * a * r1[k, w] - a) * abs(2 * r2[k, w] * ranked[k] - wolf) for k in range(3)]
            np.testing.assert_allclose(moved[w], np.mean(points, axis=0).clip(LOWER, UPPER), atol=1e-12)


def test_whales_encircle_explore_or_spiral():
    ways = set()
    for _, a, [best, *_], whales, rng, moved in generations_of(Whales):
        for whale, found, (p, turn, r1, r2, mate) in zip(whales, moved, rng.random((SIZE, 5)), strict=True):
            A, C, turn, other = 2 * a * r1 - a, 2 * r2, 2 * turn - 1, whales[int(mate * SIZE)]
            if p >= 0.5:
                way, expected = "spiral", abs(best - whale) * np.exp(turn) * np.cos(2 * np.pi * turn) + best
            elif abs(A) < 1:
                way, expected = "encircle", best - A * abs(C * best - whale)
            else:
                way, expected = "explore", other - A * abs(C * other - whale)
            ways.add(way)
            np.testing.assert_allclose(found, expected.clip(LOWER, UPPER), atol=1e-12)
    assert len(ways) == 3


def test_sparrows_produce_follow_or_starve_by_their_rank_and_two_flee():
    def is_level(values):
        return np.ptp(values) < 1e-9

    for search, _, [best, *_], _, _, moved in generations_of(Sparrows):
        own, scouts = search.positions, 0
        assert (own[0] == best).all() and (np.diff(bowl(own)) >= 0).all()
        for rank, (before, after) in enumerate(zip(own, moved, strict=True), 1):
            if not (free := (after > LOWER) & (after < UPPER) & (before != 0)).any():
                continue
            if rank <= 4:
                shrunk = after[free] / before[free]
                usual = is_level((after - before)[free]) or (is_level(shrunk) and shrunk[0] <= np.exp(-rank / 12))
            elif rank <= 10:
                shift = (after - best)[free]
                usual = is_level(shift) and abs(shift[0]) <= abs(before - best).mean() + 1e-12
            else:
                usual = is_level((after / np.exp((own[-1] - before) / rank**2))[free])
            scouts += not usual
        assert scouts <= 2


@pytest.mark.parametrize(("genes", "population"), [(5, 8), (5, 2), (3000, 6)])
def test_cmaes_descends_on_genomes_of_any_length(genes, population):
    search = CovarianceAdaptation(np.zeros(genes), np.ones(genes), population, np.random.default_rng(0))
    losses = []
    for _ in range(150):
        losses.append(bowl(search.ask()))
        search.tell(losses[-1])
    assert losses[-1].min() < losses[0].min() * (0.9 if genes > 5 else 0.01)


@pytest.mark.parametrize("genes", [2, 60])
@pytest.mark.parametrize("loss", [bowl, lambda genomes: np.full(len(genomes), np.inf)], ids=["solved", "failing"])
def test_cmaes_outlasts_its_own_convergence(genes, loss):
    search = CovarianceAdaptation(np.zeros(genes), np.ones(genes), 6, np.random.default_rng(0))
    for _ in range(2500):
        genomes = search.ask()
        search.tell(loss(genomes))
    assert ((genomes >= 0) & (genomes <= 1)).all() and (loss is not bowl or search.best_loss < 1e-12)
