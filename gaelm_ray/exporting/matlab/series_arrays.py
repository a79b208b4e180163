"""A forecaster as the variables of a `.mat` file."""

import numpy as np

from gaelm_ray.exporting.matlab.arrays import Variables, encoder_variables, network_variables
from gaelm_ray.exporting.settled import LEAST_EVEN, MOST_STEPS, fed_back, level_rates, ticks_ahead
from gaelm_ray.exporting.signature import Signature
from gaelm_ray.forecast.blend import PRESSURE, Blend, looks_back
from gaelm_ray.forecast.calendars import OFF_GRID, spell_step
from gaelm_ray.forecast.design import BEND_NEAR_ZERO, lag_blocks, other_lags, season_steps
from gaelm_ray.forecast.forecaster import Forecaster
from gaelm_ray.forecast.history import HARMONICS, YEAR
from gaelm_ray.forecast.member import LEAST_SIZE, NODE_REACH, Member
from gaelm_ray.forecast.windows import MOST_OTHER_LAGS, Windowed


def series_variables(signature: Signature, model: Forecaster) -> Variables:
    outlook, encoder, rule = model.outlook, model.inputs.encoder, model.rule
    variables = {
        "horizon": outlook.horizon,
        "least_history": rule.least_history,
        "known": np.array(outlook.known) + 1,
        "series_encoder": encoder_variables(encoder),
        "is_known": np.isin(encoder.source if encoder else [], outlook.known),
        "calendar": _calendar(model),
        "floors": model.floors,
    }
    if signature.interval is not None:
        assert model.widths is not None
        variables["widths"] = model.widths.at(signature.interval)
    if isinstance(rule, Windowed):
        lags = {"lags": rule.lags, "other_lags": min(rule.lags, MOST_OTHER_LAGS)}
        return variables | lags | network_variables(rule.model)
    assert isinstance(rule, Blend)
    distances, relevance = looks_back(outlook.horizon)
    blends = [_blend(rule, target, outlook.horizon) for target in range(len(model.target_columns))]
    constants = {"pressure": PRESSURE, "bend": BEND_NEAR_ZERO, "node_reach": NODE_REACH, "least_size": LEAST_SIZE}
    return variables | {"distances": distances, "relevance": relevance, "blends": blends} | constants


def _calendar(model: Forecaster) -> Variables:
    calendar, cycles = model.outlook.calendar, model.inputs.cycles
    return {
        "step": calendar.step,
        "spelled_step": spell_step(calendar).encode(),
        "weekdays": calendar.weekdays,
        "minutes": calendar.minutes,
        "ticks_ahead": ticks_ahead(calendar, model.outlook.horizon),
        "week": np.arange(7 if "week" in cycles else 0),
        "periods": tuple(days for name, days in (("day", 1), ("year", YEAR)) if name in cycles),
        "harmonics": HARMONICS,
        "off_grid": OFF_GRID,
        "least_even": LEAST_EVEN,
        "most_steps": MOST_STEPS,
    }


def _blend(blend: Blend, target: int, horizon: int) -> Variables:
    own = [pair for pair in zip(blend.members, blend.priors, strict=True) if pair[0].design.target == target]
    designs = [member.design for member, _ in own]
    rates = dict(zip(("level", "slope", "feedback", "trend"), level_rates(designs), strict=True))
    members = [_member(member, horizon) | {"prior": prior} for member, prior in own]
    return rates | {"fed_back": tuple(map(fed_back, designs)), "members": members}


def _member(member: Member, horizon: int) -> Variables:
    design = member.design
    variables = design._asdict() | {"target": design.target + 1, "fed_back": fed_back(design)}
    if member.effects:
        variables["effects"] = member.effects._asdict()
    if design.lags:
        variables |= {name: getattr(member, name) for name in ("centre", "factor", "links", "layer", "gain", "beta")}
        variables["nearest"], variables["furthest"] = np.array(lag_blocks(design, horizon)).T
        variables["other_lags"], variables["other_reach"] = other_lags(design)
        variables["season_steps"] = season_steps(design, horizon) + 1
    return variables
