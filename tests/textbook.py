"""The activations as a textbook gives them."""

import numpy as np
from scipy.special import expit

PLAIN = {
    "sigmoid": expit,
    "tanh": np.tanh,
    "sine": np.sin,
    "relu": lambda z: np.maximum(z, 0),
    "radial": lambda z: np.exp(-(z**2)),
    "hard_limit": lambda z: 1.0 * (z >= 0),
}
