"""Training rows with only some of their columns."""

from dataclasses import replace

from gaelm_ray.methods.derived import Rows
from gaelm_ray.methods.workspace import Training

Places = tuple[int, ...]  # of columns, rising


def only(places: Places) -> Rows:
    return Rows(_with_columns, (places,))


def _with_columns(training: Training, places: Places) -> Training:
    """Twins stay as they were found on all columns: rows that differ in a dropped one are still different samples."""
    dataset = training.dataset
    columns = tuple(dataset.columns[place] for place in places)
    return training.with_rows(replace(dataset, inputs=dataset.inputs.take(places, axis=1), columns=columns))
