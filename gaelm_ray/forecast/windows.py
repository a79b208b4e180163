"""Plain lag windows, as in the papers: the last values are a row's inputs, and the next ones its targets."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gaelm_ray.forecast.history import History, ahead, behind, filled_forward

MOST_OTHER_LAGS = 24  # of each other input


@dataclass(frozen=True, eq=False)
class Windowed:
    """`model` predicts a window's steps × targets."""

    model: Any
    lags: int
    horizon: int
    reads_calendar = False

    @property
    def nodes(self) -> int:
        return self.model.nodes

    @property
    def least_history(self) -> int:
        return self.lags

    def seasons(self, target: int) -> tuple[int, ...]:
        return ()

    def lag_shares(self, target: int) -> dict[tuple[int, int], float]:
        """Each lag's importance. The targets' lags come first among the inputs, lag after lag."""
        targets = len(self.model.target_columns) // self.horizon
        own = self.model.importances[target : self.lags * targets : targets]
        return {(lag, lag): share for lag, share in enumerate((own / (own.sum() or 1)).tolist(), 1)}

    def forecast(self, history: History, origins: np.ndarray, horizon: int) -> tuple[np.ndarray, np.ndarray]:
        values = self.model.predict(window_inputs(history, origins, horizon, self.lags))
        return values.reshape(len(origins), horizon, -1), np.ones((len(origins), history.values.shape[1]))


def window_inputs(history: History, origins: np.ndarray, horizon: int, lags: int) -> np.ndarray:
    """Origins × inputs: the lags of the targets, those of the other inputs, and the known inputs' coming steps."""
    other_lags = np.arange(1, min(lags, MOST_OTHER_LAGS) + 1)
    parts = (
        behind(filled_forward(history.values), origins, np.arange(1, lags + 1)),
        behind(np.hstack([history.past, history.known]), origins, other_lags),
        ahead(history.known, origins, horizon),
    )
    return np.hstack([part.reshape(len(origins), -1) for part in parts])
