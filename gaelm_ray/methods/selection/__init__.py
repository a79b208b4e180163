"""`select_inputs`: a GA chooses columns from the training rows, and any method for tables is then fitted to those.

docs/selection.md gives the recipe, and what it costs and earns.
"""

from gaelm_ray.methods.selection.method import cost, fit

__all__ = ["cost", "fit"]
