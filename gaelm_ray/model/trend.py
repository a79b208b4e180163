"""Direct links from the inputs to the outputs, which take over where the training range ends."""

from dataclasses import dataclass

import numpy as np

FOLLOWED, FADED = 8.0, 16.0  # spans past the end: a value so far out is more likely a typo than a measurement


@dataclass(frozen=True, eq=False)
class Trend:
    """Each has a line for each feature."""

    low: np.ndarray
    high: np.ndarray
    span: np.ndarray  # the width of the bulk of its values
    falling: np.ndarray  # each output's slope below `low`
    rising: np.ndarray  # and above `high`

    def split(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The features held within their range, for the networks, and what the links add to the outputs."""
        held = features.clip(self.low, self.high)
        past = (features - held).clip(-FADED * self.span, FADED * self.span)
        fading = (FADED * self.span - np.abs(past)) * (FOLLOWED / (FADED - FOLLOWED))
        past = past.clip(-fading, fading)
        return held, past.clip(max=0) @ self.falling + past.clip(min=0) @ self.rising
