"""A genome of the default forecaster: numbers from 0 to 1 that decode to a design and the way that it is fitted."""

from typing import NamedTuple

import numpy as np

from gaelm_ray.forecast.design import Design

GENES = (
    *("power", "season_rate", "long_season_rate", "blur", "season_share", "level_rate", "slope_rate", "trend"),
    *("damping", "feedback", "calendar", "lags", "reach", "echoes", "others", "alpha", "fading", "spread", "gain"),
)
STANDBY = (  # the rates of the level and the slope, the share of the trend, and the season's rate or 0 to copy the last
    (1.0, 0.0, 0.0, 0.7),
    (0.3, 0.0, 0.0, 0.3),
    (0.1, 0.0, 0.0, 0.5),
    (0.02, 0.0, 0.0, 0.0),
    (0.4, 0.0, 1.0, 0.0),
    (0.5, 0.1, 1.0, 0.3),
    (1.0, 0.3, 1.0, 0.3),
)
MOST_LAGS = 96
MOST_BLUR = 30
SHARP_SEASON = 12  # up to which the places in a season share nothing


class Niche(NamedTuple):
    """What all the genomes of one island have in common."""

    target: int
    seasons: tuple[int, ...]
    corrected: bool
    nodes: int
    seed: int


class Limits(NamedTuple):
    """What the series allows. `lags` is the user's own number, if they gave one."""

    size: float
    positive: bool
    length: int
    has_others: bool
    has_calendar: bool
    lags: int | None


class Fitting(NamedTuple):
    alpha: float  # for each origin that is fitted
    fading: float  # the power of a lag by which its link is weakened
    spread: float  # of the nodes' sums
    gain: float


def decode(genome: np.ndarray, niche: Niche, limits: Limits) -> tuple[Design, Fitting]:
    gene = dict(zip(GENES, genome.tolist(), strict=True))
    longest = max(niche.seasons, default=1)
    lags = limits.lags or round(_between(1, min(MOST_LAGS, max(2, limits.length // 6)), gene["lags"]))
    furthest = max(lags, min(limits.length // 4, max(8 * longest, 200)))
    widest = [0 if season <= SHARP_SEASON else min(season / 16, MOST_BLUR) for season in niche.seasons]
    design = Design(
        target=niche.target,
        size=limits.size,
        power=_with_ends(gene["power"]) if limits.positive else 1.0,
        seasons=niche.seasons,
        season_rates=(0.05 + 0.6 * gene["season_rate"] ** 2, 0.7 * gene["long_season_rate"] ** 2)[: len(niche.seasons)],
        blurs=tuple(round(width * _with_ends(gene["blur"]) ** 2) for width in widest),
        season_share=min(1.0, 0.6 + 0.6 * gene["season_share"]),
        feedback=_with_ends(gene["feedback"]) ** 2,
        level_rate=min(1.0, 1.15 * gene["level_rate"]) ** 2,
        slope_rate=0.4 * gene["slope_rate"] ** 4,
        trend=0.25 + 0.75 * _with_ends(gene["trend"]),
        damping=min(1.0, 0.8 + 0.3 * gene["damping"]),
        lags=lags if niche.corrected else 0,
        reach=lags if limits.lags else round(_between(lags, furthest, gene["reach"])),
        echoes=gene["echoes"] > 0.5 and not limits.lags,
        others=limits.has_others and gene["others"] > 0.3,
        calendar=limits.has_calendar and gene["calendar"] > 0.5,
    )
    fitting = Fitting(
        alpha=_between(1 / limits.length, 3, gene["alpha"]),
        fading=gene["fading"],
        spread=_between(0.3, 2, gene["spread"]),
        gain=_between(0.03, 1, gene["gain"]),
    )
    return design, fitting


def standby_designs(target: int, seasons: tuple[int, ...], limits: Limits) -> list[Design]:
    """Quick, plain smoothers, which take over when a series changes its ways."""
    plain = decode(np.zeros(len(GENES)), Niche(target, seasons, False, 0, 0), limits)[0]
    plain = plain._replace(power=0.5 if limits.positive else 1.0, season_share=1.0, damping=0.97)
    return [
        plain._replace(
            level_rate=level_rate,
            slope_rate=slope_rate,
            trend=trend,
            season_rates=(season_rate,) * len(seasons),
            feedback=0.0 if season_rate else 0.95,
        )
        for level_rate, slope_rate, trend, season_rate in STANDBY
    ]


def mutate(genomes: np.ndarray, lower: np.ndarray, upper: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A quarter of the genes take a small step."""
    steps = rng.normal(0, 0.2, genomes.shape) * (rng.random(genomes.shape) < 0.25)
    return (genomes + steps).clip(lower, upper)


def _between(low: float, high: float, share: float) -> float:
    return float(low * (high / low) ** share)


def _with_ends(gene: float) -> float:
    """From 0 to 1, with a fair chance of exactly either."""
    return min(1.0, max(0.0, 1.6 * gene - 0.3))
