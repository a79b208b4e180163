"""Training rows with only some of their columns, and the way back to the whole table."""

from dataclasses import replace

import numpy as np

from gaelm_ray.data.dataset import Column
from gaelm_ray.methods.derived import Rows
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.model import Model

Places = tuple[int, ...]  # of columns, rising


def only(places: Places) -> Rows:
    return Rows(_with_columns, (places,))


def _with_columns(training: Training, places: Places) -> Training:
    """Twins stay as they were found on all columns: rows that differ in a dropped one are still different samples."""
    dataset = training.dataset
    columns = tuple(dataset.columns[place] for place in places)
    return training.with_rows(replace(dataset, inputs=dataset.inputs.take(places, axis=1), columns=columns))


def on_whole_table(model: Model, places: Places, columns: tuple[Column, ...]) -> Model:
    """For predictions and probabilities from all of `columns`, of which the model was fitted to `places`."""
    encoder = replace(model.encoder, columns=columns, source=np.array(places)[model.encoder.source])
    return replace(model, encoder=encoder)
