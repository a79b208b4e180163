"""A study as the tables of its CSV files. The column `class` is there only for a model of classes."""

from typing import Any

import numpy as np
import pandas as pd

from gaelm_ray.explaining.study import Study
from gaelm_ray.subject import as_written


def inputs_table(study: Study) -> pd.DataFrame:
    """For each response, the strongest input first."""
    strengths, parts = np.array([curve.strength for curve in study.curves]), []
    for response in study.responses:
        strength, impact = strengths[:, response], study.impacts[:, response]
        columns = {
            "input": [curve.axis.column.name for curve in study.curves],
            "strength": strength,
            "share": shares(strength**2),
            "clear": [study.is_clear(curve)[response] for curve in study.curves],
            "miv": impact,
            "miv_share": shares(np.abs(impact)),
        }
        parts.append(_of(study, response, columns).sort_values("strength", ascending=False, kind="stable"))
    return pd.concat(parts, ignore_index=True)


def effects_table(study: Study) -> pd.DataFrame:
    """A row for each point of each curve."""
    orders = [curve.axis.nodes.argsort() for curve in study.curves]
    own = list(zip(study.curves, orders, strict=True))
    points = {
        "input": [curve.axis.column.name for curve, order in own for _ in order],
        "value": pd.Series(
            [value for c, order in own for value in as_written(c.axis.column, c.axis.nodes[order]).tolist()],
            dtype=object,
        ),
        "rows": np.concatenate([curve.axis.counts[order] for curve, order in own]).round(1),
    }
    effects = np.vstack([curve.effects[order] for curve, order in own])
    parts = [_of(study, response, points | {"effect": effects[:, response]}) for response in study.responses]
    return pd.concat(parts, ignore_index=True)


def pairs_table(study: Study) -> pd.DataFrame:
    """For each response, the strongest pair first."""
    parts = []
    for response in study.responses:
        strength = np.array([surface.strength[response] for surface in study.surfaces])
        columns = {
            "first": [surface.first.column.name for surface in study.surfaces],
            "second": [surface.second.column.name for surface in study.surfaces],
            "strength": strength,
            "clear": np.array([study.is_clear(surface)[response] for surface in study.surfaces], bool),
        }
        parts.append(_of(study, response, columns).sort_values("strength", ascending=False, kind="stable"))
    return pd.concat(parts, ignore_index=True)


def shares(sizes: np.ndarray) -> np.ndarray:
    return sizes / (np.nansum(sizes) or 1)


def _of(study: Study, response: int, columns: dict[str, Any]) -> pd.DataFrame:
    target, label = study.subject.responses[response]
    return pd.DataFrame({"target": target, **({} if label is None else {"class": label}), **columns})
