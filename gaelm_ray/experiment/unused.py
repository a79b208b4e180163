"""The settings that were given and have no effect.

They are named and not refused, since a flag may rightly set aside part of a job file.
"""

from collections.abc import Collection, Iterator

from gaelm_ray.catalog import GENETIC, METHODS
from gaelm_ray.data.splits import Splitter
from gaelm_ray.experiment.job import ALWAYS, Job
from gaelm_ray.settings.method import METHOD_SETTINGS, MethodSettings


def unused_settings(job: Job, splitters: Collection[Splitter]) -> Iterator[str]:
    """A sentence for each cause."""
    of_splits = _of_protocol(job, {splitter.kind for splitter in splitters})
    of_forecasts = _of_forecasts(job, any(splitter.horizon for splitter in splitters))
    for names, cause in (*of_splits, *of_forecasts, *_of_methods(job), *_of_execution(job)):
        if names:
            yield f"{', '.join(names)} {'has' if len(names) == 1 else 'have'} no effect{cause}."


def _of_protocol(job: Job, splits: set[str]) -> Iterator[tuple[list[str], str]]:
    if "kfold" in splits:
        yield _given(job, "test_size"), " with split = 'kfold', where folds decides the test rows"
    else:
        yield _given(job, "folds"), " without split = 'kfold'"
    if splits == {"given"}:
        split = [] if job.protocol.split == "auto" else ["split"]
        yield [*_given(job, "test_size"), *split], " with test_data, which holds the test rows"


def _of_forecasts(job: Job, forecasts: bool) -> Iterator[tuple[list[str], str]]:
    if not forecasts:
        yield _given(job, "lags", "season", "known"), " without horizon"
    elif job.given.get("method") and any(settings.method == "ensemble" for settings in job.methods.values()):
        yield _given(job, "activation", "alpha", "scale", "fitness", "loss"), " on ensemble when it forecasts"


def _of_methods(job: Job) -> Iterator[tuple[list[str], str]]:
    given, methods = _given(job, *METHOD_SETTINGS), job.methods.values()
    taken = {name for settings in methods for name in METHODS[settings.method].uses}
    yield [name for name in given if name not in taken], ": no method of this job takes it"
    if not job.given.get("method") and not job.given.get("methods"):
        cause = " on ensemble, which keeps its own settings unless method names it"
        yield [name for name in given if name in METHODS["ensemble"].uses and name not in ALWAYS], cause
    if "max_evaluations" in job.given:
        yield _given(job, "generations"), " with max_evaluations, which decides how long a search goes on"
    searches = [settings for settings in methods if settings.search not in (None, "ga")]
    changed = [name for name in GENETIC if any(getattr(s, name) != getattr(MethodSettings, name) for s in searches)]
    yield changed, " where another search takes the place of the GA"


def _of_execution(job: Job) -> Iterator[tuple[list[str], str]]:
    execution = job.execution
    if execution.backend == "inline":
        idle = {"address": execution.address, "workers": execution.workers, "grain": execution.grain != "auto"}
        yield [name for name in idle if idle[name]], " with backend = 'inline', which uses no Ray"
    if "none" in execution.save and len(execution.save) > 1:
        yield ["save = 'none'"], " beside other values"
    saved = any(METHODS[settings.method].saves_model for settings in job.methods.values())
    if "save" in job.given and "models" in execution.save and not saved:
        yield ["save = 'models'"], ": only the ELM methods save one"


def _given(job: Job, *names: str) -> list[str]:
    return [name for name in names if name in job.given]
