"""The estimators with a random hidden layer."""

from gaelm_ray.estimators.tasks import Classifier, Regressor


class ELMClassifier(Classifier):
    """A plain extreme learning machine for classes: one random hidden layer, and a ridge solve."""


class ELMRegressor(Regressor):
    """A plain extreme learning machine for numbers: one random hidden layer, and a ridge solve."""
