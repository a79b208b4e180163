"""A short cut for the hidden layers that the sparrow search proposes.

Half of its sparrows starve, and are given all but the same value in every gene. Float32 cannot solve such a layer.
Where that value is past the bounds, the genome is a corner of them, and comes again and again.
"""

from collections.abc import Callable

import numpy as np

ALIKE = 0.01  # the most by which the genes of two nodes differ

Losses = Callable[[np.ndarray], np.ndarray]


def sparing_the_starving(usual: Losses, careful: Losses, corners: np.ndarray) -> Losses:
    """Each takes layers × nodes × genes, as `corners` is. `careful` starts in float64."""
    known = careful(corners)

    def losses(layers: np.ndarray) -> np.ndarray:
        found = np.empty(len(layers))
        alike = np.abs(layers[:, 0] - layers[:, -1]).max(axis=1) < ALIKE
        found[~alike] = usual(layers[~alike])
        for corner, loss in zip(corners, known, strict=True):
            same = (layers == corner).all(axis=(1, 2))
            found[same], alike[same] = loss, False
        found[alike] = careful(layers[alike])
        return found

    return losses
