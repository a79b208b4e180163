"""A design fitted to the training rows, and tried on origins that its correction has not seen."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gaelm_ray.data.dataset import Column, Dataset
from gaelm_ray.data.scaling import Scaling
from gaelm_ray.data.splits import Sides
from gaelm_ray.data.targets import NumberCoding
from gaelm_ray.forecast.design import Design, block_means, lag_blocks, misses
from gaelm_ray.forecast.history import History, ahead, filled_forward
from gaelm_ray.forecast.member import Effects, Member, Start, drivers, finish, start_of
from gaelm_ray.methods.forecast.genes import Fitting, Niche
from gaelm_ray.training.ridge import Hidden, Primal
from gaelm_ray.training.sample import Sample
from gaelm_ray.training.solvers import Cholesky
from gaelm_ray.training.validation import Fold, Scheme, scheme_of

FOLDS = 5
LARGEST_MISS = 4.0  # times a step's usual miss: a wilder one counts as this much in a fit
OTHER_LINKS = 0.3  # of every input but the target's own lags, against the last value's 1
EFFECT_NODES = 12  # for each known input
MOST_EFFECT_NODES = 48
EFFECT_ALPHA = 3.0


class Course(NamedTuple):
    """The origins on which designs for one target are tried, station after station, and what followed each."""

    histories: list[History]
    origins: list[np.ndarray]
    actual: np.ndarray  # origins × steps; NaN where missing
    sizes: np.ndarray  # origins × 1: what each one's misses are measured against
    scheme: Scheme


class Trial(NamedTuple):
    member: Member
    forecasts: np.ndarray  # from the course's origins
    units: np.ndarray


def lay_course(
    histories: list[History], target: int, horizon: int, warm_up: int, most: int, rng: np.random.Generator
) -> Course:
    """Of more than `most` origins, some are drawn."""
    histories = [history for history in histories if len(history.values) >= warm_up + horizon]
    origins = [np.arange(warm_up, len(history.values) - horizon + 1) for history in histories]
    share = min(1, most / sum(map(len, origins)))
    origins = [np.sort(rng.choice(own, max(1, int(share * len(own))), replace=False)) for own in origins]
    pairs = [(history.values[:, target], own) for history, own in zip(histories, origins, strict=True)]
    actual = np.vstack([ahead(values, own, horizon) for values, own in pairs])
    sizes = np.vstack([_sizes(values, own, max(warm_up, 12)) for values, own in pairs])
    from_the_end = np.concatenate([own - len(values) for values, own in pairs])
    return Course(histories, origins, actual, sizes, _periods(from_the_end, horizon))


def _sizes(values: np.ndarray, origins: np.ndarray, span: int) -> np.ndarray:
    """A series that is never negative may grow many times over, so its misses count against its recent level."""
    values = filled_forward(values)
    usual = np.abs(values).mean() or 1.0
    if values.min() < 0:
        return np.full((len(origins), 1), usual)
    return block_means(values, origins, np.array([1]), np.array([span])) + 0.1 * usual


def _periods(times: np.ndarray, horizon: int) -> Scheme:
    """Each fold is a period, and no origin that is fitted for it has a step in common with it."""
    edges = np.ceil(np.quantile(times, np.linspace(0, 1, FOLDS + 1)))
    folds = [
        Sides((times <= start - horizon) | (times >= end - 1 + horizon), (start <= times) & (times < end))
        for start, end in pairwise([*edges[:-1], edges[-1] + 1])
    ]
    return scheme_of([fold for fold in folds if fold.train.sum() > 2 and fold.test.any()], "folds")


def try_design(design: Design, fitting: Fitting | None, niche: Niche, course: Course) -> Trial:
    effects, horizon = _fit_effects(design, course, niche.seed), course.actual.shape[1]
    design = design if course.scheme.folds else design._replace(lags=0)  # too short to tell if a correction helps
    pairs = zip(course.histories, course.origins, strict=True)
    start = Start(*map(np.vstack, zip(*(start_of(design, effects, *pair, horizon) for pair in pairs), strict=True)))
    if not design.lags or fitting is None:
        return Trial(Member(design, effects), *finish(design, start, 0.0))
    wanted = np.nan_to_num((design.transform(course.actual) - start.forecasts) / start.sizes)
    limit = LARGEST_MISS * np.quantile(np.abs(wanted), 0.7, axis=0)
    member = _unfitted(design, effects, fitting, niche, start.inputs, horizon)
    ridge = _ridge(member.values(start.inputs), wanted.clip(-limit, limit), course.scheme)
    alpha, corrections = fitting.alpha * len(wanted), np.zeros_like(wanted)
    corrections[ridge.sample.scored_rows] = ridge.outputs(alpha)[0].T
    return Trial(replace(member, beta=ridge.readout(alpha).beta[0]), *finish(design, start, corrections))


def loss_of(forecasts: np.ndarray, course: Course) -> float:
    """The steps' mean misses, in a geometric mean that favours the first steps, as they are judged most surely."""
    if not np.isfinite(forecasts).all():
        return np.inf
    by_step = np.nansum(np.abs(forecasts - course.actual) / course.sizes, axis=0) / len(forecasts)
    return float(np.exp(np.average(np.log(by_step + 1e-12), weights=1 / np.arange(1, len(by_step) + 1))))


def _unfitted(
    design: Design, effects: Effects | None, fitting: Fitting, niche: Niche, inputs: np.ndarray, horizon: int
) -> Member:
    """The target's own past keeps its zero, so that a series at its level gets no correction."""
    lags = np.array(lag_blocks(design, horizon))[:, 0]
    own = np.arange(inputs.shape[1]) <= len(lags)
    centre = np.where(own, 0, inputs.mean(axis=0))
    sizes = np.sqrt(np.square(inputs - centre).mean(axis=0))
    factor = np.divide(1, sizes, out=np.zeros_like(sizes), where=sizes > 1e-7)
    links = np.full(len(sizes), OTHER_LINKS)
    links[: len(lags)] = np.minimum(lags, design.lags + 1.0) ** -fitting.fading
    layer = np.random.default_rng(niche.seed).normal(size=(len(links) + 1, niche.nodes)).T.copy()
    layer[:, :-1] *= fitting.spread * links / np.linalg.norm(links)
    return Member(design, effects, centre, factor, links, layer, fitting.gain * (30 / max(niche.nodes, 30)) ** 0.5)


def _ridge(values: np.ndarray, wanted: np.ndarray, scheme: Scheme) -> Primal:
    """From nodes × rows to rows × outputs, with no intercept."""
    (rows, outputs), columns = wanted.shape, (Column("step"),) * wanted.shape[1]
    dataset = Dataset(np.empty((rows, 0)), (), wanted, columns, np.arange(rows))
    coding = NumberCoding(columns, Scaling(np.zeros(outputs), np.ones(outputs)))
    sample = Sample(dataset, coding, scheme, rows, np.random.default_rng(0))
    values = values[:, sample.order]
    hidden = Hidden(lambda block: np.ascontiguousarray(values[None, :, block]), len(values), values.dtype)
    return Primal(hidden, sample, Cholesky())


def _fit_effects(design: Design, course: Course, seed: int) -> Effects | None:
    """A regression of what smoothing misses of the target on what it misses of each term, so no trend misleads it."""
    given = np.vstack([drivers(design, history) for history in course.histories])
    if not given.shape[1]:
        return None
    known, scaling = course.histories[0].known.shape[1], Scaling.fit("standard", given)
    layer = np.random.default_rng(seed).normal(size=(min(EFFECT_NODES * known, MOST_EFFECT_NODES), given.shape[1] + 1))
    layer[:, :-1] /= max(known, 1) ** 0.5
    layer[:, known:-1] *= 0.2
    effects = Effects(scaling.center, scaling.factor, layer, np.empty(0))
    missed = []
    for history, origins in zip(course.histories, course.origins, strict=True):
        target = design.transform(history.values[:, design.target])
        terms = np.where(np.isnan(target), np.nan, effects.terms(design, history).T)
        missed.append([misses(design, values, origins) for values in (target, *terms)])
    wanted, *values = np.nan_to_num(np.hstack(missed))
    whole = Scheme([np.arange(len(wanted))], [Fold((0,), (0,))])
    alpha = EFFECT_ALPHA * float(np.mean(np.square(values))) + 1e-6
    return effects._replace(beta=_ridge(np.array(values), wanted[:, None], whole).readout(alpha).beta[0, 0])
