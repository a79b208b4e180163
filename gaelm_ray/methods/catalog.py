"""The code behind each method's name: a module with `fit(request)` and `cost(settings, hidden, shape)`."""

from types import ModuleType

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.errors import InputError
from gaelm_ray.evolution.differential import SMALLEST_POPULATION
from gaelm_ray.limits import MAX_CELLS, MAX_EVALUATIONS, MAX_GENES, MAX_POPULATION
from gaelm_ray.methods import classic, ensemble, rivals
from gaelm_ray.methods.tasks import Shape
from gaelm_ray.settings.method import RIVALS, MethodSettings
from gaelm_ray.training.losses import check_loss


def implementation(method: str) -> ModuleType:
    return rivals if method in RIVALS else ensemble if method == "ensemble" else classic


def sizes_of(settings: MethodSettings) -> tuple[int, ...]:
    """The hidden sizes to run. A method that has none, or finds its own, has one run, of size 0."""
    return (0,) if settings.method in RIVALS else settings.hidden or (0,)


def shape_of(dataset: Dataset, rows: int) -> Shape:
    features, outputs = (
        sum(len(column.categories) or 1 for column in columns) for columns in (dataset.columns, dataset.target_columns)
    )
    return Shape(rows, features, outputs)


def check_request(settings: MethodSettings, dataset: Dataset) -> None:
    """Refuse, before any work, settings that cannot be met on this table."""
    check_loss(settings.loss, dataset.task)
    if settings.method == "de" and settings.population < SMALLEST_POPULATION:
        raise InputError(f"population = {settings.population} is too few for de: give {SMALLEST_POPULATION} or more")
    shape = shape_of(dataset, len(dataset))
    if shape.rows * max(shape.features, shape.outputs) > MAX_CELLS:
        raise InputError(
            f"with a column for each category the table has {shape.features:,} inputs and {shape.outputs:,} "
            f"outputs, over the limit of {MAX_CELLS:,} cells: drop the text columns with the most values"
        )
    for name, genomes in (("population", settings.population), ("offspring", settings.offspring or 0)):
        if genomes > MAX_POPULATION:
            raise InputError(f"{name} = {genomes:,} is over the limit of {MAX_POPULATION:,}: give fewer")
    evaluations = settings.generations * (settings.offspring or settings.population)
    if evaluations > MAX_EVALUATIONS and not settings.patience:
        raise InputError(
            f"a run would evaluate {evaluations:,} genomes, over the limit of {MAX_EVALUATIONS:,}: "
            "lower generations or population, or set patience"
        )
    if implementation(settings.method) is classic:
        genomes = 1 if settings.method == "elm" else max(settings.population, settings.offspring or 0)
        if (genes := genomes * max(settings.hidden) * (shape.features + 1)) > MAX_GENES:
            raise InputError(
                f"a population would hold {genes:,} genes, over the limit of {MAX_GENES:,}: "
                "lower population, offspring or hidden"
            )
