"""Charts of the searches' progress."""

from collections.abc import Iterator

import numpy as np

from gaelm_ray.report.charts import Exhibit, Plot, Scale, Trace, evenly
from gaelm_ray.report.view import View
from gaelm_ray.report.wording import counted
from gaelm_ray.stored.entry import Entry

MOST_ALONE = 4
MOST_TOGETHER = 5
MOST_CURVES = 500
MOST_POINTS = 200
BAND = "The band holds the middle 80 % of them."
LOSSES = {"error": "Share misclassified", "mse": "MSE", "mae": "MAE"}
FITNESSES = {"train": "training rows", "holdout": "with held-out rows", "loo": "leave-one-out"}
GENERATION = Scale("Generation", whole=True)


def averaged(name: str, x: np.ndarray, samples: list[np.ndarray] | np.ndarray, style: int) -> Trace:
    """The mean of the sample at each x, in a band from its 10th to its 90th percentile."""
    with np.errstate(all="ignore"):
        if isinstance(samples, np.ndarray):
            means, band = samples.mean(axis=1), np.percentile(samples, [10, 90], axis=1)
        else:
            means = np.array([sample.mean() for sample in samples])
            band = np.array([np.percentile(sample, [10, 90]) for sample in samples]).T
    return Trace(name, x, means, style, band=band if max(map(len, samples)) > 1 else None)


def vertical(title: str, traces: list[Trace]) -> Scale:
    """Logarithmic where the values span more than a factor of 200."""
    values = np.concatenate([np.ravel(part) for t in traces for part in (t.y, t.band) if part is not None])
    values = values[np.isfinite(values)]
    return Scale(title, log=bool(len(values) and values.max() > 200 * values.min() > 0))


def convergence(view: View) -> Iterator[Exhibit]:
    evolved = [entry for entry in view.varied_first if "generations" in entry.settings]
    progress = {entry: _progress(entry) for entry in evolved[: max(MOST_ALONE, MOST_TOGETHER)]}
    for entry in evolved[:MOST_ALONE]:
        generations, curves = progress[entry]
        traces = [
            averaged(name, generations, curves[:, :, column].T, style)._replace(markers=False)
            for column, name, style in ((0, "Best", 1), (1, "Population mean", 0))
        ]
        caption = f"The mean of {counted(len(curves), 'run')}. {BAND}" if len(curves) > 1 else "One run."
        if len(curves) < len(entry.splits):
            caption += f" They are the first of {len(entry.splits):,}."
        if not curves[:, 0, 0].any():
            caption += " The first population already had a loss of zero, so the search had nothing to improve."
        if entry.settings.get("patience"):
            caption += " A run that stopped early keeps its last loss."
        if entry.settings["method"] == "ensemble":
            caption += " Best and mean are over all its islands."
        plot = Plot(traces, GENERATION, vertical(_loss_title(entry), traces))
        yield Exhibit(("convergence", entry.label), f"Loss by generation: {view.name(entry)}", caption, plot)
    if alike := [entry for entry in progress if _loss_kind(entry) == _loss_kind(evolved[0])][1:]:
        traces = [
            averaged(view.name(s), progress[s][0], progress[s][1][:, :, 0].T, view.style(s))._replace(band=None)
            for s in (evolved[0], *alike)
        ]
        caption = "Each search's best loss, as a mean over its runs. Their budgets may differ: see the evaluations."
        if len(traces) < len(evolved):
            caption += f" {len(traces)} of the {len(evolved):,} are drawn, which have one kind of loss."
        plot = Plot(traces, GENERATION, vertical(_loss_title(evolved[0]), traces))
        yield Exhibit(("searches",), "The searches side by side", caption, plot)


def _progress(entry: Entry) -> tuple[np.ndarray, np.ndarray]:
    """The generations drawn, and runs × those generations × (best, mean)."""
    curves: list[np.ndarray] = []
    for _, chunk in entry.curves():
        if len(curves := (curves + chunk)[:MOST_CURVES]) == MOST_CURVES:
            break
    generations = evenly(max(map(len, curves)), MOST_POINTS)
    return generations, np.array([curve[generations.clip(max=len(curve) - 1)] for curve in curves])


def _loss_kind(entry: Entry) -> tuple[str, bool]:
    """Losses of one kind can share an axis."""
    return _loss_title(entry), entry.settings["method"] == "ensemble"


def _loss_title(entry: Entry) -> str:
    settings, classes = entry.settings, entry.table.task == "classification"
    if settings["method"] == "ensemble" and entry.table.horizon:
        return "Relative error (left-out periods)"
    if settings["method"] == "ensemble":
        return f"Penalised loss ({FITNESSES[settings.get('fitness', 'loo')]})"
    loss = settings["loss"] if settings["loss"] != "auto" else "error" if classes else "mse"
    scaled = loss in LOSSES and not classes and settings["scale"] != "none"
    name = LOSSES.get(loss, loss) + (f" after {settings['scale']} scaling" if scaled else "")
    return f"{name} ({FITNESSES[settings['fitness']]})"
