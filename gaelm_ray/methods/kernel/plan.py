"""How many rows each stage takes, and what a run costs."""

from gaelm_ray.methods.tasks import Cost, Shape
from gaelm_ray.settings.method import MethodSettings

FEWEST_SEARCHED, MOST_SEARCHED = 300, 800
SEARCHED_SHARE = 1 / 3
SETTLED_ROWS = 2000  # on which the width and the ridge are stepped after the search
EXACT_ROWS = 4000
FEWEST_LANDMARKS, MOST_LANDMARKS = 600, 2000
LANDMARK_WORK = 8e11  # rows × landmarks²


def count_searched(rows: int) -> int:
    return min(rows, max(FEWEST_SEARCHED, min(int(rows * SEARCHED_SHARE), MOST_SEARCHED)))


def count_landmarks(rows: int) -> int:
    """0 where every row is a centre."""
    if rows <= EXACT_ROWS:
        return 0
    return max(FEWEST_LANDMARKS, min(int((LANDMARK_WORK / rows) ** 0.5), MOST_LANDMARKS))


def cost(settings: MethodSettings, hidden: int, shape: Shape) -> Cost:
    return Cost(0.3, 1e8, 10)
