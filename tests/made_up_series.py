"""Seeded series for the tests of forecasting."""

import numpy as np
import pandas as pd

from gaelm_ray import run


def seasonal(rows=300, season=12, seed=0, noise=0.3, slope=0.02):
    steps = np.arange(rows)
    wave = 3 * np.sin(2 * np.pi * steps / season) + np.cos(4 * np.pi * steps / season)
    return 20 + slope * steps + wave + noise * np.random.default_rng(seed).normal(size=rows)


def load(days=30, seed=0):
    """Hourly, with a daily pattern and a part that follows the temperature."""
    rng, rows = np.random.default_rng(seed), 24 * days
    temperature = pd.Series(rng.normal(size=rows)).ewm(alpha=0.2).mean() * 12 + 15
    values = seasonal(rows, 24, seed + 1, slope=0) + 0.5 * np.abs(temperature - 14)
    times = pd.date_range("2021-05-01", periods=rows, freq="h")
    return pd.DataFrame({"time": times, "temperature": temperature.round(2), "load": values.round(3)})


def job(source, folder, **settings):
    defaults = {"repeats": 1, "save": "none", "backend": "inline", "quiet": True}
    if settings.setdefault("method", "ensemble") == "ensemble":
        defaults["generations"] = 4
    results = run(source, out=folder, **defaults | settings)
    assert results.failures.empty, results.failures.cause[0]
    return results
