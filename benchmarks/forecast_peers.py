"""statsforecast's AutoETS and AutoARIMA, for forecasts.py. It runs in an environment of its own.

python forecast_peers.py CASES.json RESULTS.json
"""

import json
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from statsforecast.models import AutoARIMA, AutoETS

LONGEST_SEASON = 24  # that either can fit in reasonable time
ARIMA_VALUES = 700  # the latest, that it is fitted on


def measure(kind: type, case: dict) -> dict:
    values, horizon = np.array(case["values"]), case["horizon"]
    season = case["season"] if case["season"] <= LONGEST_SEASON else 1
    start = max(0, case["train"] - ARIMA_VALUES) if kind is AutoARIMA else 0
    began = time.process_time()
    model = kind(season_length=season).fit(values[start : case["train"]])
    forecasts = [model.forward(values[start:origin], horizon)["mean"] for origin in case["origins"]]
    actual = [values[origin : origin + horizon] for origin in case["origins"]]
    return {"error": float(np.abs(np.subtract(forecasts, actual)).mean()), "seconds": time.process_time() - began}


def main(cases_file: Path, results_file: Path) -> None:
    warnings.simplefilter("ignore")
    results = json.loads(results_file.read_text(encoding="utf-8")) if results_file.exists() else {}
    for name, case in json.loads(cases_file.read_text(encoding="utf-8")).items():
        if name not in results:
            results[name] = {kind.__name__: measure(kind, case) for kind in (AutoETS, AutoARIMA)}
            results_file.write_text(json.dumps(results), encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
