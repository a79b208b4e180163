"""The method `kelm`: a kernel ELM whose ridge, width and input scales are evolved. docs/kelm.md gives the recipe."""

from gaelm_ray.methods.kernel.method import fit
from gaelm_ray.methods.kernel.plan import cost

__all__ = ["cost", "fit"]
