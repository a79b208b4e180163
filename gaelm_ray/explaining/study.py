"""Which inputs and pairs are measured, on how many rows, and which of their effects stand out from the noise."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import chdtri

from gaelm_ray.data.sums import Sum, find_sums
from gaelm_ray.errors import InputError
from gaelm_ray.explaining.axes import Axis, standardised
from gaelm_ray.explaining.effects import Curve, Questioner, Surface
from gaelm_ray.subject import Subject
from gaelm_ray.tables.names import find_names

CURVE_STEPS, SURFACE_STEPS = 29, 8
ALL_INPUTS_UP_TO, INPUTS_OF_MORE = 100, 20
PAIRED_INPUTS, FINAL_PAIRS = 10, 6
SMALL_BUDGET = 10_000  # of predictions, within which only half as many inputs are paired
ORDERING_INPUTS = 20  # by which categories are put in order
MOST_ROWS, SPREAD_ROWS = 100_000, 2000
WORK, WORK_A_NODE = 5e10, 30  # multiplications for each of the curves, the pairs and the impacts; and a node's own
ROWS_A_STEP, ROWS_A_CELL, IMPACT_ROWS = (8, 200), (2, 64), (200, 20_000)  # at least and at most
CHANCE = 0.05
FAINTEST_CURVE, FAINTEST_SURFACE = 0.015, 0.04  # of a response's deviation
TIED = 0.01  # of an input's variance, that the others leave unexplained


@dataclass(frozen=True, eq=False)
class Study:
    """Each array ends with an axis of responses."""

    subject: Subject
    responses: list[int]  # those that were asked for
    curves: list[Curve]
    impacts: np.ndarray  # a line for each curve; NaN for a category or a date
    surfaces: list[Surface]
    sums: list[Sum]
    tied: list[int]
    noise: np.ndarray  # the variance of the model's errors, over the count of rows
    deviations: np.ndarray
    means: np.ndarray
    impact_rows: int
    left_out: int  # inputs that vary, but matter too little to be measured
    inputs_named: bool  # by the user, so that the others were not measured

    def is_clear(self, effect: Curve | Surface) -> np.ndarray:
        """For each response, whether it is stronger than the model's noise would make that of an idle input."""
        if isinstance(effect, Curve):
            freedom, faintest = effect.axis.freedom, FAINTEST_CURVE
        else:
            freedom, faintest = effect.first.freedom * effect.second.freedom, FAINTEST_SURFACE
        by_chance = np.sqrt(chdtri(freedom, CHANCE) * self.noise)  # a quantile of chi squared
        return effect.strength > np.maximum(by_chance, faintest * self.deviations)


def study(subject: Subject, only: list[str], rng: np.random.Generator) -> Study:
    model, rows = subject.model, subject.inputs[rng.permutation(len(subject.inputs))[:MOST_ROWS]]
    responses, asked = _named(subject, only)
    varies = np.fmax.reduce(rows) > np.fmin.reduce(rows)
    ranked = [index for index in np.argsort(-model.importances, kind="stable").tolist() if varies[index]]
    chosen = sorted(ranked if len(ranked) <= ALL_INPUTS_UP_TO else ranked[:INPUTS_OF_MORE])
    if asked and not (chosen := [index for index in asked if varies[index]]):
        raise InputError(f"only names no input that varies in {subject.table.source}: give others")
    numbers = np.array([column.kind == "number" for column in model.columns])
    questioner = Questioner(subject, rows, find_sums(np.where(numbers, rows, np.nan)), ranked[:ORDERING_INPUTS])
    budget = WORK / (model.nodes * (len(model.encoder.source) + WORK_A_NODE))  # of predictions
    sample = subject.respond(rows[:SPREAD_ROWS])
    deviations = np.maximum(sample.std(axis=0), 1e-9 * np.abs(sample).max(axis=0) + 1e-300)

    rows_a_step = int(np.clip(budget / (2 * CURVE_STEPS * len(chosen)), *ROWS_A_STEP))
    curves = [questioner.curve(questioner.axis(index, CURVE_STEPS), rows_a_step) for index in chosen]
    impact_rows = min(int(np.clip(budget / (2 * len(chosen)), *IMPACT_ROWS)), len(rows))
    none = np.full(len(deviations), np.nan)
    impacts = [questioner.impact(index, impact_rows) if numbers[index] else none for index in chosen]
    weights = np.isin(np.arange(len(deviations)), responses) / deviations
    return Study(
        subject=subject,
        responses=responses,
        curves=curves,
        impacts=np.array(impacts),
        surfaces=_surfaces(questioner, curves, weights, budget),
        sums=questioner.sums,
        tied=_tied(questioner, [index for index in chosen if numbers[index]]),
        noise=_error_variances(subject, sample) / len(subject.inputs),
        deviations=deviations,
        means=sample.mean(axis=0),
        impact_rows=impact_rows,
        left_out=0 if asked else len(ranked) - len(chosen),
        inputs_named=bool(asked),
    )


def _surfaces(questioner: Questioner, curves: list[Curve], weights: np.ndarray, budget: float) -> list[Surface]:
    """Every pair of the inputs that seem to have partners on a few rows, and the strongest again on more."""

    def measured(pairs: list[tuple[Axis, Axis]]) -> list[Surface]:
        rows_a_cell = int(np.clip(budget / 2 / (4 * SURFACE_STEPS**2 * max(len(pairs), 1)), *ROWS_A_CELL))
        surfaces = [surface for pair in pairs if (surface := questioner.surface(*pair, rows_a_cell))]
        return sorted(surfaces, key=lambda surface: -(surface.strength * weights).max())

    count = PAIRED_INPUTS if budget > SMALL_BUDGET else PAIRED_INPUTS // 2
    likely = sorted(curves, key=lambda curve: -(curve.scatter * weights).max())[:count]
    axes = [questioner.axis(index, SURFACE_STEPS) for index in sorted(curve.axis.index for curve in likely)]
    rough = measured(
        [pair for pair in combinations(axes, 2) if pair[1].index not in questioner.partners(pair[0].index)]
    )
    return measured([(each.first, each.second) for each in rough[:FINAL_PAIRS]]) + rough[FINAL_PAIRS:]


def _tied(questioner: Questioner, indices: list[int]) -> list[int]:
    """The inputs that a straight line through the others gives almost exactly, sums aside."""
    indices = [index for index in indices if not questioner.partners(index)]
    if not 2 <= len(indices) <= len(questioner.rows) / 3:
        return []
    values = standardised(questioner.rows[:, indices])
    unexplained = 1 / np.diag(np.linalg.inv(values.T @ values / len(values) + 1e-6 * np.eye(len(indices))))
    return [index for index, share in zip(indices, unexplained, strict=True) if share < TIED]


def _named(subject: Subject, names: list[str]) -> tuple[list[int], list[int]]:
    """The responses and the inputs that `only` names. With none of the former, it is all of them."""
    responses: set[int] = set()
    inputs: set[int] = set()
    for name in (part for whole in names for part in subject.split(whole)):
        own = [
            index for index, each in enumerate(subject.responses) if 0 in find_names([each.target, each.name], [name])
        ]
        responses.update(own)
        for place in [] if own else subject.find("only", name):
            if place not in subject.places:
                raise InputError(
                    f"only = {name!r} takes in {subject.table.names[place]!r}, which the model does not use"
                )
            inputs.add(subject.places.index(place))
    return sorted(responses) or list(range(len(subject.responses))), sorted(inputs)


def _error_variances(subject: Subject, responses: np.ndarray) -> np.ndarray:
    if subject.model.task == "classification":
        return np.mean(responses * (1 - responses), axis=0)
    return np.mean(np.square(subject.model.residuals), axis=0)
