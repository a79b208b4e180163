"""The searches for distinct best answers to one goal, and for the Pareto front of several.

Each is made of islands: small genetic algorithms with a loss of their own, which start from the best of all that has
been tried, and whose children are evaluated together.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from gaelm_ray.errors import InputError
from gaelm_ray.evolution.genetic import Breeding, Genetic
from gaelm_ray.optimizing.problem import Problem, Trials, joined

Loss = Callable[[Trials], np.ndarray]

BREEDING = Breeding(crossover_rate=0.7, mutation_rate=0.9, selection="tournament", crossover="blend")
POPULATION, ISLANDS = 24, 6
GENERATIONS, GENERATIONS_A_GENE, MOST_GENERATIONS = 40, 5, 200
FRONT_ROUNDS = 2  # in each, an island pushes on from each of some points that are spread along the front
STEPS = (-2.5, -0.3)  # powers of ten, between which a mutation's share of the range is drawn
APART = 0.15  # of the range of the input that matters most: how far two answers differ at least
TIE_BREAK = 1e-3  # of a goal's spread, for a unit of distance: of equal answers, the one nearer to a row wins
LEAST_TRADE = 0.05  # in the goals' spreads: what an answer must gain in one for each that it loses in another
FORBIDDEN = 1e6  # the least loss of a genome that breaks a constraint


class Search:
    """`importances` are the variables'. `starts` are genomes."""

    def __init__(self, problem: Problem, importances: np.ndarray, starts: np.ndarray, rng: np.random.Generator) -> None:
        self.problem, self.rng = problem, rng
        self.tried = problem.evaluate(starts)
        space, spreads = problem.space, self.tried.goals.std(axis=0)
        self._spreads = np.where(spreads > 0, spreads, 1)
        free = space.high > space.low
        weights = np.where(free, importances, 0)
        self._weights = weights / weights.max() if weights.any() else free.astype(float)
        self._spans = np.where(free, space.high - space.low, 1)
        self._categories = np.array([variable.column.kind == "category" for variable in space.variables])
        self._generations = min(GENERATIONS + GENERATIONS_A_GENE * int(free.sum()), MOST_GENERATIONS)

    def best(self, count: int) -> Trials:
        """The best answer, and then each time the best that differs from all before it."""
        self._explore(0, ISLANDS)
        answers = self._best_by(partial(self._goal_loss, 0))
        while len(answers.values) < count:
            loss = partial(self._goal_loss, 0, others=answers.values)
            self._evolve([loss], self._generations // 3)
            if loss(self.tried).min() >= FORBIDDEN:
                break
            answers = joined([answers, self._best_by(loss)])
        return answers.take(answers.printed[:, 0].argsort(kind="stable"))

    def front(self, count: int) -> Trials:
        """Answers that no other beats in every goal, evenly spread from end to end."""
        goals = self.tried.goals.shape[1]
        for goal in range(goals):
            self._explore(goal, ISLANDS // 2)
        for _ in range(FRONT_ROUNDS):
            front = self._front()
            spans = self._extent(front)
            aims = _spread_out(front.goals / spans, max(count, 2 * goals))
            losses = [partial(self._aimed_loss, aim, spans) for aim in front.goals[aims]]
            self._evolve(losses, self._generations // 2)
        front = self._front()
        front = front.take(self._unbeaten(front.printed))
        return front.take(np.sort(_spread_out(front.printed / self._extent(front), count)))

    def _explore(self, goal: int, count: int) -> None:
        """Islands that start in different places, and then one that takes the best of them all further."""
        loss = partial(self._goal_loss, goal)
        ranked = self.tried.take(loss(self.tried).argsort(kind="stable")[: 50 * POPULATION])
        starts: list[np.ndarray] = []
        left = np.ones(len(ranked.values), bool)
        while len(starts) < count and left.any():
            gaps = self._gaps(ranked.values, ranked.values[left.argmax()])
            starts.append(ranked.genomes[np.resize(gaps.argsort(kind="stable"), POPULATION)])
            left &= gaps > 2 * APART
        self._evolve([loss] * len(starts), self._generations, starts)
        self._evolve([loss], self._generations)
        if self.tried.violations.all():
            raise InputError(self.problem.obstacle(self.tried))

    def _evolve(self, losses: Sequence[Loss], generations: int, starts: Sequence[np.ndarray] = ()) -> None:
        starts = starts or [self._leaders(loss) for loss in losses]
        lower, upper = np.zeros(len(self._spans)), np.ones(len(self._spans))
        islands = [Genetic(lower, upper, POPULATION, self.rng, BREEDING, _mutate, start) for start in starts]
        tried = [self.tried]
        for _ in range(generations):
            asked = [island.ask() for island in islands]
            tried.append(self.problem.evaluate(np.concatenate(asked)))
            ends = np.cumsum([len(genomes) for genomes in asked])
            for island, loss, genomes, end in zip(islands, losses, asked, ends, strict=True):
                island.tell(loss(tried[-1].take(slice(end - len(genomes), end))))
        self.tried = joined(tried)

    def _leaders(self, loss: Loss) -> np.ndarray:
        """The best genome, and others from among the good ones."""
        good = np.unique(loss(self.tried), return_index=True)[1][: 10 * POPULATION]
        return self.tried.genomes[[good[0], *self.rng.choice(good, POPULATION - 1)]]

    def _best_by(self, loss: Loss) -> Trials:
        return self.tried.take([int(loss(self.tried).argmin())])

    def _goal_loss(self, goal: int, trials: Trials, others: Sequence[np.ndarray] | np.ndarray = ()) -> np.ndarray:
        likeness = sum(np.maximum(APART - self._gaps(trials.values, other), 0) for other in others)
        lowered = (trials.goals[:, goal] - self.tried.goals[0, goal]) / self._spreads[goal]
        return _constrained(lowered + TIE_BREAK * trials.distances, trials.violations + likeness)

    def _aimed_loss(self, aim: np.ndarray, spans: np.ndarray, trials: Trials) -> np.ndarray:
        """Below zero for what beats `aim` in every goal."""
        behind = (trials.goals - aim) / spans
        return _constrained(behind.max(axis=1) + 0.05 * behind.sum(axis=1), trials.violations)

    def _gaps(self, values: np.ndarray, other: np.ndarray) -> np.ndarray:
        """An input counts by how much it matters, so that an idle one cannot make two answers differ."""
        differences = np.where(self._categories, values != other, (values - other) / self._spans)
        return np.linalg.norm(differences * self._weights, axis=1)

    def _front(self) -> Trials:
        allowed = self.tried.take(self.tried.violations == 0)
        return allowed.take(self._unbeaten(allowed.goals))

    def _unbeaten(self, goals: np.ndarray) -> list[int]:
        """In the order of the first goal. A tiny gain in one goal does not make up for a great loss in another."""
        scaled = goals / self._spreads
        tilted = scaled + LEAST_TRADE * scaled.sum(axis=1, keepdims=True)
        left, kept = tilted.sum(axis=1).argsort(kind="stable"), []
        while len(left):
            kept.append(left[0])
            left = left[(tilted[left] < tilted[left[0]] - TIE_BREAK).any(axis=1)]
        return sorted(kept, key=lambda index: goals[index, 0])

    def _extent(self, front: Trials) -> np.ndarray:
        return np.maximum(np.ptp(front.goals, axis=0), TIE_BREAK * self._spreads)


def _constrained(losses: np.ndarray, violations: np.ndarray) -> np.ndarray:
    return np.where(violations > 0, FORBIDDEN * (1 + violations), np.minimum(losses, FORBIDDEN / 2))


def _spread_out(points: np.ndarray, count: int) -> list[int]:
    """The best point in each goal, and then each time the one furthest from those chosen."""
    chosen = list(dict.fromkeys(points.argmin(axis=0).tolist()))[:count]
    gaps = np.linalg.norm(points[:, None] - points[chosen], axis=2).min(axis=1)
    while len(chosen) < count and gaps.any():
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return chosen


def _mutate(genomes: np.ndarray, lower: np.ndarray, upper: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Half take a step of any size in a few genes. The others follow the difference between two of their fellows,
    which runs along a narrow valley or the edge of what is allowed.
    """
    count, genes = genomes.shape
    chosen = rng.random((count, genes)) < 1 / genes
    chosen[np.arange(count), rng.integers(genes, size=count)] = True
    steps = chosen * rng.standard_normal((count, genes)) * 10 ** rng.uniform(*STEPS, (count, 1))
    steps = np.where(chosen & (rng.random((count, 1)) < 0.15), rng.random((count, genes)) - genomes, steps)
    first, second = genomes[rng.integers(count, size=(2, count))]
    following = rng.random((count, 1)) < 0.5
    return (genomes + np.where(following, (first - second) * rng.uniform(0.3, 1.2, (count, 1)), steps)).clip(
        lower, upper
    )
