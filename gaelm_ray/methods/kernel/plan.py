"""How many rows each stage takes, and what a run costs."""

from gaelm_ray.methods.tasks import Cost, Shape
from gaelm_ray.settings.method import MethodSettings

FEWEST_SEARCHED, MOST_SEARCHED, SHARE = 300, 1000, 3


def searched_rows(rows: int) -> int:
    return min(rows, max(FEWEST_SEARCHED, min(rows // SHARE, MOST_SEARCHED)))


def cost(settings: MethodSettings, hidden: int, shape: Shape) -> Cost:
    return Cost(0.3, 1e8, 10)
