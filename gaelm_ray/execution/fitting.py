"""One model from one dataset, by the same runs and pool as a job."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.data.splits import Splitter
from gaelm_ray.execution.backlog import Backlog
from gaelm_ray.execution.executor import Executor
from gaelm_ray.execution.memory import check_memory
from gaelm_ray.execution.orders import Done, Failed, Order
from gaelm_ray.methods.checks import check_request, check_series
from gaelm_ray.methods.dispatch import cost_of, sizes_of
from gaelm_ray.methods.runs import Run
from gaelm_ray.methods.tasks import Generation, Monitor
from gaelm_ray.methods.workspace import Split
from gaelm_ray.settings.execution import Execution
from gaelm_ray.settings.method import MethodSettings


def whole_table(dataset: Dataset, seed: int) -> Split:
    return Split("data", Splitter("ordered" if dataset.ordered else "random", seed, horizon=dataset.horizon))


def fit_model(
    dataset: Dataset,
    settings: MethodSettings,
    seed: int,
    execution: Execution,
    say: Callable[[str], None],
    monitor: Monitor | None = None,
) -> Any:
    """Of several hidden sizes, the one with the least left-out error is kept."""
    check_request(settings, dataset)
    if dataset.outlook:
        check_series(settings, dataset)
    split, orders = whole_table(dataset, seed), []
    for size in sizes_of(settings):
        run = Run(split, settings, size, monitor and _once_each(monitor))
        orders.append(Order((size,), run, cost_of(settings, size, dataset, len(dataset))))
    check_memory(max(order.cost.memory for order in orders), execution, "the fit")
    models = {}
    with Executor({split.data: dataset}, execution, say) as executor:
        for events in executor.run(Backlog(orders)):
            for event in events:
                if isinstance(event, Failed):
                    raise event.error or RuntimeError(f"the fit failed: {event.cause}")
                if isinstance(event, Done):
                    models[event.key] = event.result
    rising = [models[key] for key in sorted(models)]
    return rising[np.argsort([model.about["validation"] for model in rising], kind="stable")[0]]  # NaN sorts last


def _once_each(monitor: Monitor) -> Monitor:
    """A run that moves to Ray is replayed, and the monitor has already seen those generations."""
    answers: dict[int, bool] = {}

    def remembering(state: Generation) -> bool:
        if state.generation not in answers:
            answers[state.generation] = bool(monitor(state))
        return answers[state.generation]

    return remembering
