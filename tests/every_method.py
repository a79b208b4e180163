"""Settings that run each method of the catalogue, for the promises that all of them keep."""

from gaelm_ray.catalog import METHODS

NEEDED = {"estimator": {"estimator": "sklearn.tree:ExtraTreeRegressor"}}
OF_TABLES = {name: {"method": name, **NEEDED.get(name, {})} for name, method in METHODS.items() if method.code}
OF_TABLES |= {
    "selecting": {"method": "classic", "select_inputs": True},
    "budgeted": {"method": "classic", "max_evaluations": 17, "mutation_rate": 0.5},
    "searched_kernel": {"method": "kelm", "search": "cmaes"},
}
OF_SERIES = {name: {"method": name} for name, method in METHODS.items() if method.forecasts_by} | {
    "windowed": {"method": "gwo"}
}
