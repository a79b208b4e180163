"""Selection, crossover and mutation, each on a whole population array. A failed genome's loss is infinite."""

import numpy as np
from numpy.random import Generator

from gaelm_ray.compiling import kernel

TOURNAMENT_SIZE = 3
CUT_POINTS = 4
BLEND_REACH = 0.25  # how far beyond its parents a blended gene may fall, as a share of their distance


def wheel_shares(losses: np.ndarray) -> np.ndarray:
    """In proportion to 1 / loss. Losses of zero share the wheel; negative ones are shifted above zero."""
    best = float(losses[losses.argmin()])
    if best == np.inf:
        return np.ones(len(losses))
    if best == 0:
        return (losses == 0).astype(float)
    return best / losses if best > 0 else -best / (losses - 2 * best)


def _spin(shares: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    edges = shares.cumsum()
    return edges.searchsorted(rng.random(count) * edges[-1], side="right")


def roulette(losses: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    return _spin(wheel_shares(losses), count, rng)


def tournament(losses: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    entrants = rng.integers(len(losses), size=(count, TOURNAMENT_SIZE))
    return entrants[np.arange(count), losses[entrants].argmin(axis=1)]


def rank(losses: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    """In proportion to the number of genomes that are no better."""
    return _spin(len(losses) - np.sort(losses).searchsorted(losses), count, rng)


def elitist_survivors(losses: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    return losses.argsort(kind="stable")[:count]


def roulette_survivors(losses: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    """The best, and the others by spins of a wheel from which each winner is removed."""
    with np.errstate(divide="ignore"):
        arrival = rng.exponential(size=len(losses)) / wheel_shares(losses)
    arrival[losses.argmin()] = -1
    return np.lexsort((losses, arrival))[:count]


def one_point(pairs: int, genes: int, rng: Generator) -> np.ndarray:
    """Like every crossover, the mix for `cross`: how much of each gene a child takes from the other parent."""
    return np.arange(genes) >= rng.integers(1, max(2, genes), size=(pairs, 1, 1))


def multi_point(pairs: int, genes: int, rng: Generator) -> np.ndarray:
    return np.logical_xor.reduce([one_point(pairs, genes, rng) for _ in range(CUT_POINTS)])


def uniform(pairs: int, genes: int, rng: Generator) -> np.ndarray:
    return rng.integers(2, size=(pairs, 1, genes), dtype=bool)


def blend(pairs: int, genes: int, rng: Generator) -> np.ndarray:
    return rng.uniform(-BLEND_REACH, 1 + BLEND_REACH, (pairs, 2, genes))


@kernel("{0}[:, :, ::1], intp[::1], float64[:, ::1], intp[::1], float64[:, ::1], float64[::1], float64[::1]")
def cross(
    mixes: np.ndarray,
    pairs: np.ndarray,
    genomes: np.ndarray,
    sources: np.ndarray,
    children: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
) -> None:
    """Crosses `children` 2p and 2p + 1, which copy `genomes[sources]`, for each p of `pairs`, by a mix each.

    Their `sources` then name the parent that each equals, or are -1.
    """
    for k in range(len(pairs)):
        parents = sources[2 * pairs[k]], sources[2 * pairs[k] + 1]
        for side in range(2):
            own, other = genomes[parents[side]], genomes[parents[1 - side]]
            child, mix = children[2 * pairs[k] + side], mixes[k, min(side, mixes.shape[1] - 1)]
            unlike_own = unlike_other = 0
            for i in range(len(child)):
                blended = min(max(own[i] + mix[i] * (other[i] - own[i]), lower[i]), upper[i])
                gene = own[i] if mix[i] == 0 else other[i] if mix[i] == 1 else blended
                child[i] = gene
                unlike_own += gene != own[i]
                unlike_other += gene != other[i]
            if unlike_own:
                sources[2 * pairs[k] + side] = -1 if unlike_other else parents[1 - side]


def redraws(count: int, lower: np.ndarray, upper: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """For each of `count` mutants, a tenth of the genes, at least one, and their new values."""
    genes = len(lower)
    # A window on one shuffle gives each mutant distinct, uniformly chosen genes, with no sort for each.
    windows = rng.integers(genes, size=(count, 1)) + np.arange(max(1, genes // 10))
    chosen = np.tile(rng.permutation(genes), 2)[windows]
    return chosen, lower[chosen] + (upper - lower)[chosen] * rng.random(chosen.shape)


SELECTIONS = {"roulette": roulette, "tournament": tournament, "rank": rank}
CROSSOVERS = {"one_point": one_point, "multi_point": multi_point, "uniform": uniform, "blend": blend}
SURVIVALS = {"elitist": elitist_survivors, "roulette": roulette_survivors}
