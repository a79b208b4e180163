"""The exports under onnxruntime and Octave: how closely they agree with `gaelm predict`, and how fast they are.

`agreement` takes folders of tables, each with an index.csv whose column `file` or `name` lists them. The columns
`target`, `task` and `horizon` are used where it has them. Models stay in the work folder, and are fitted only once.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from measure import header, make_table, row
from threadpoolctl import threadpool_limits

from gaelm_ray import ELMRegressor, GAELMForecaster, GAELMRegressor, run, save_model
from gaelm_ray.model.model import Model
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables.forecasting import read_history
from gaelm_ray.tables.matching import read_inputs

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from exporting.runners import Case, feeds_of, predicted, run_matlab, run_onnx, session_of
from made_up_series import seasonal

MOST_ROWS = 1000  # of a table, that are predicted


def models_of(table, entry, work):
    folder = work / table.stem
    if not (folder / "models").exists():
        settings = {name: entry[name] for name in ("target", "task", "horizon") if name in entry}
        if "target" in settings:
            settings["target"] = settings["target"].removeprefix("columns ").replace(" to ", ":")
        methods = ["elm", "ensemble"] if "horizon" in entry else ["elm", "ensemble", "kelm"]
        run(table, method=methods, repeats=1, save="models", backend="inline", quiet=True, out=folder, **settings)
    return sorted(folder.glob("models/*.npz"))


def case_of(path, table):
    """With the table's cells as the model reads them, and the outputs of `gaelm predict`."""
    signature = Case(path, None).signature
    model = signature.model
    if isinstance(model, Model):
        cells = read_inputs(table, model.columns, model.target_columns, DataSettings())[1]
        cells = cells[:: -(-len(cells) // MOST_ROWS)]
    else:
        series = read_history(table, model.columns, model.target_columns, model.outlook, DataSettings()).dataset
        cells = np.column_stack([series.moments, series.inputs, series.targets])[series.rows > 0]
    rows = pd.DataFrame(
        {column.name: as_typed(column, own) for column, own in zip(signature.columns, cells.T, strict=True)}
    )
    case = Case(path, rows, None if signature.classifies else 0.9)
    return case, predicted(case, None if isinstance(model, Model) else table)


def as_typed(column, values):
    if column.kind == "category":
        return pd.Series(values).map(dict(enumerate(column.categories)))
    return pd.to_datetime((values * 86400).round(), unit="s") if column.kind == "date" else values


def difference(found, expected):
    """The largest, over the mean size of a target's values or over a probability of 1. Infinite if a label differs."""
    largest = 0.0
    for name, values in expected.items():
        if values.dtype.kind == "f":
            sizes = 1 if name == "probabilities" else np.abs(values).mean(axis=0).clip(min=1e-300)
            largest = np.maximum(largest, (np.abs(found[name] - values) / sizes).max())
        elif (found[name] != (values.astype(str) if found[name].dtype == object else values)).any():
            return np.inf
    return largest


def agreement(work, folders):
    header("Model", "ONNX", "Octave")
    for folder in folders:
        for _, line in pd.read_csv(folder / "index.csv", dtype=str).iterrows():
            entry = line.dropna().to_dict()
            table = folder / (entry.get("file") or f"{entry['name']}.csv")
            pairs = {f"n{n}": case_of(path, table) for n, path in enumerate(models_of(table, entry, work))}
            in_octave = run_matlab({name: case for name, (case, _) in pairs.items()}, work / table.stem)
            for name, (case, expected) in pairs.items():
                found = run_onnx(session_of(case), case.rows), in_octave[name][0]
                row(case.model.stem, *(f"{difference(each, expected):.1e}" for each in found))


def least_seconds(function):
    turns = []
    for _ in range(3):
        started = process_time()
        function()
        turns.append(process_time() - started)
    return min(turns)


def speed(work):
    X, y = make_table(12_000, 10)
    frame, series = pd.DataFrame(X).add_prefix("x"), pd.DataFrame({"y": seasonal(5000, 24)})
    estimators = {
        "elm": ELMRegressor(random_state=0).fit(frame[:2000], y[:2000]),
        "ensemble": GAELMRegressor(random_state=0).fit(frame[:2000], y[:2000]),
        "kelm": GAELMRegressor(method="kelm", random_state=0).fit(frame[:2000], y[:2000]),
        "forecaster": GAELMForecaster(horizon=24, random_state=0).fit(series),
    }
    header("Model", "Nodes", "Rows", "Python, ms", "onnxruntime, ms", "Octave, ms")
    for name, estimator in estimators.items():
        save_model(estimator, path := work / f"{name}.npz")
        session = session_of(Case(path, None))
        for rows in [series] if name == "forecaster" else [frame[2000:], frame[-1:]]:
            ours = partial(estimator.forecast if name == "forecaster" else estimator.predict, rows)
            seconds = [least_seconds(ours), least_seconds(partial(session.run, None, feeds_of(session, rows)))]
            seconds.append(run_matlab({name: Case(path, rows)}, work)[name][1])
            row(name, f"{estimator.hidden_:,}", f"{len(rows):,}", *(f"{1000 * each:.3g}" for each in seconds))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["agreement", "speed"])
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--work", type=Path, help="by default, a temporary folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        work = options.work or Path(scratch)
        agreement(work, options.folders) if options.part == "agreement" else speed(work)
