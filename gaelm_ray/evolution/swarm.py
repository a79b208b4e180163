"""Particle swarm optimisation, with a global best and Clerc and Kennedy's constriction."""

import numpy as np

from gaelm_ray.evolution.search import draw

INERTIA = 0.7298
PULL = 1.49618
TOP_SPEED = 0.2  # of a gene's range


class ParticleSwarm:
    def __init__(
        self,
        lower: np.ndarray,
        upper: np.ndarray,
        population: int,
        rng: np.random.Generator,
        initial: np.ndarray | None = None,
    ) -> None:
        self.lower, self.upper, self.rng = lower, upper, rng
        self.positions = self.bests = draw(lower, upper, population, rng, initial)
        self.velocities = np.zeros_like(self.positions)
        self.losses = np.empty(0)  # of each particle's best position

    def ask(self) -> np.ndarray:
        if len(self.losses):
            own, shared = PULL * self.rng.random((2, *self.positions.shape))
            self.velocities *= INERTIA
            self.velocities += own * (self.bests - self.positions)
            self.velocities += shared * (self.bests[self.losses.argmin()] - self.positions)
            limit = TOP_SPEED * (self.upper - self.lower)
            self.velocities.clip(-limit, limit, out=self.velocities)
            self.positions = (self.positions + self.velocities).clip(self.lower, self.upper)
        return self.positions

    def tell(self, losses: np.ndarray) -> np.ndarray:
        if len(self.losses):
            self.bests = np.where((losses < self.losses)[:, None], self.positions, self.bests)
            losses = np.minimum(losses, self.losses)
        self.losses = losses
        return losses
