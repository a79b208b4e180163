"""What the charts of many runs share: a mean in its band, and an axis that suits the values."""

import warnings
from collections.abc import Iterable

import numpy as np

from gaelm_ray.language import tr
from gaelm_ray.report.charts import Scale, Trace

MOST_TOGETHER = 12
MOST_POINTS = 200
LOG_SPAN = 200


def averaged(name: str, x: np.ndarray, samples: list[np.ndarray] | np.ndarray, style: int) -> Trace:
    """The mean of the sample at each x, in a band from its 10th to its 90th percentile."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):  # of a sample with no defined score
        if isinstance(samples, np.ndarray):
            means, band = samples.mean(axis=1), np.percentile(samples, [10, 90], axis=1)
        else:
            means = np.array([np.nanmean(sample) for sample in samples])
            band = np.array([np.nanpercentile(sample, [10, 90]) for sample in samples]).T
    return Trace(name, x, means, style, band=band if max(map(len, samples)) > 1 else None)


def scale_for(title: str, parts: Iterable[np.ndarray], span: float = LOG_SPAN) -> Scale:
    """Logarithmic where the largest value is over `span` times the least."""
    values = np.concatenate([np.ravel(part) for part in parts])
    values = values[np.isfinite(values)]
    return Scale(title, log=bool(len(values) and values.max() > span * values.min() > 0))


def vertical(title: str, traces: list[Trace]) -> Scale:
    return scale_for(title, (part for trace in traces for part in (trace.y, trace.band) if part is not None))


def band_note(traces: list[Trace]) -> str:
    return tr("The band holds the middle 80 % of them.") if any(trace.band is not None for trace in traces) else ""


def left_out_note(shown: int, count: int) -> str:
    return tr("{shown} of the {count:,} variations are drawn.", shown=shown, count=count) if shown < count else ""
