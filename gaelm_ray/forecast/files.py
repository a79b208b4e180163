"""A forecaster as the arrays of a model file. docs/forecasting.md describes them."""

import io
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from gaelm_ray.data.dataset import Calendar, Column, Outlook
from gaelm_ray.data.encoding import Encoder
from gaelm_ray.forecast.blend import Blend
from gaelm_ray.forecast.design import Design
from gaelm_ray.forecast.forecaster import Forecaster, Rule, Widths
from gaelm_ray.forecast.history import Inputs
from gaelm_ray.forecast.member import Effects, Member
from gaelm_ray.forecast.windows import Windowed
from gaelm_ray.limits import MAX_LAGS
from gaelm_ray.model.files import ENCODER_ARRAYS, dump_model, parse_model

MEMBER_ARRAYS = ("centre", "factor", "links", "layer", "beta")


def pack_forecaster(model: Forecaster) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its entry in the description, and its arrays."""
    assert model.widths is not None
    described: dict[str, Any] = {"outlook": asdict(model.outlook), "cycles": model.inputs.cycles}
    arrays: dict[str, Any] = {"floors": model.floors, "history": model.history} | model.widths._asdict()
    if model.inputs.encoder:
        arrays |= {name: getattr(model.inputs.encoder, name) for name in ENCODER_ARRAYS}
    if isinstance(model.rule, Windowed):
        dump_model(model.rule.model, file := io.BytesIO())
        arrays["window_model"] = np.frombuffer(file.getvalue(), "u1")
        return {"forecaster": described | {"lags": model.rule.lags}}, arrays
    assert isinstance(model.rule, Blend)
    for index, member in enumerate(model.rule.members):
        if member.design.lags:
            arrays |= {f"{name}_{index}": getattr(member, name) for name in MEMBER_ARRAYS}
        if member.effects:
            arrays |= {f"effects_{name}_{index}": array for name, array in member.effects._asdict().items()}
    members = [{"design": member.design._asdict(), "gain": member.gain} for member in model.rule.members]
    return {"forecaster": described | {"members": members}}, arrays | {"priors": model.rule.priors}


def unpack_forecaster(description: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Forecaster:
    columns, targets = (tuple(map(Column.from_json, description[key])) for key in ("columns", "targets"))
    described = description["forecaster"]
    calendar = Calendar(**_tuples(described["outlook"]["calendar"]))
    outlook = replace(Outlook(**_tuples(described["outlook"])), calendar=calendar)
    encoder = Encoder(columns, *(arrays[name] for name in ENCODER_ARRAYS)) if columns else None
    inputs = Inputs(encoder, outlook.known, tuple(described["cycles"]))
    widths = Widths(arrays["sizes"], arrays["factors"])
    if widths.factors.shape != (outlook.horizon, len(targets)):
        raise ValueError("its intervals do not match its horizon")
    rest = arrays["floors"], arrays["history"], description["about"]
    model = Forecaster(columns, targets, outlook, inputs, _rule(described, arrays), widths, *rest)
    _try_out(model)
    return model


def _try_out(model: Forecaster) -> None:
    """Raises unless the arrays' shapes agree. It spares a blend, whose filters would have to be loaded."""
    if isinstance(model.rule, Blend):
        for member in model.rule.members:
            shape = model.outlook.horizon, len(member.links) + len(member.layer)
            if member.design.lags and (member.beta.shape != shape or member.layer.shape[1] != len(member.links) + 1):
                raise ValueError("a member's arrays do not match")
    elif model.rule.least_history > MAX_LAGS:
        raise ValueError("its lags are impossible")


def _rule(described: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Rule:
    if "lags" in described:
        network = parse_model(io.BytesIO(arrays["window_model"].tobytes()), "its network")
        return Windowed(network, described["lags"], described["outlook"]["horizon"])
    members = []
    for index, member in enumerate(described["members"]):
        design, effects = Design(**_tuples(member["design"])), None
        if not all(0 <= 2 * blur < season < 10**7 for season, blur in zip(design.seasons, design.blurs, strict=True)):
            raise ValueError("its seasons are impossible")
        if f"effects_beta_{index}" in arrays:
            effects = Effects(*(arrays[f"effects_{name}_{index}"] for name in Effects._fields))
        fitted = {name: arrays[f"{name}_{index}"] for name in MEMBER_ARRAYS if design.lags}
        members.append(Member(design, effects, gain=member["gain"], **fitted))
    return Blend(tuple(members), arrays["priors"].reshape(len(members)))


def _tuples(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}
