"""How many rows each stage takes, and what a run costs."""

from gaelm_ray.methods.ensemble.sample import SCORED_ROWS
from gaelm_ray.methods.searches import fresh_share, planned_generations
from gaelm_ray.methods.sharing import count_stretches
from gaelm_ray.methods.tasks import Cost, Shape
from gaelm_ray.settings.method import MethodSettings

FEWEST_SEARCHED, MOST_SEARCHED = 300, 800
SEARCHED_SHARE = 0.5
SETTLED_ROWS = 2000  # on which the width and the ridge are stepped after the search
EXACT_ROWS = 4000
FEWEST_LANDMARKS, MOST_LANDMARKS = 600, 2000
LANDMARK_WORK = 8e11  # rows × landmarks²
FLOPS = 9e10
PILOT_SOLVES, STEPPING_SOLVES = 14, 5  # what those stages take, about


def count_searched(rows: int) -> int:
    return min(rows, max(FEWEST_SEARCHED, min(int(rows * SEARCHED_SHARE), MOST_SEARCHED)))


def count_landmarks(rows: int) -> int:
    """0 where every row is a centre."""
    if rows <= EXACT_ROWS:
        return 0
    return max(FEWEST_LANDMARKS, min(int((LANDMARK_WORK / rows) ** 0.5), MOST_LANDMARKS))


def is_stepped(settings: MethodSettings, rows: int) -> bool:
    """Whether the width and the ridge are stepped after the search, which takes left-out rows."""
    return settings.fitness == "loo" and rows > 1.5 * count_searched(rows)


def cost(settings: MethodSettings, hidden: int, shape: Shape) -> Cost:
    """With a ridge that float32 can solve. A table with hardly any noise takes up to twice as long."""
    rows, features, outputs = shape
    landmarks, generations = count_landmarks(rows), planned_generations(settings)

    def solve_seconds(count: int) -> float:
        return 8e-5 + count**2 * (2 * count / 3 + 3 * features + 6 * outputs + 250) / FLOPS + 4e-9 * count * features

    children = (settings.offspring or settings.population) * fresh_share(settings)
    solves = PILOT_SOLVES + settings.population + generations * children
    seconds = 5e-3 + 3e-5 * features + 6e-8 * rows * features + solves * solve_seconds(count_searched(rows))
    if is_stepped(settings, rows):
        seconds += STEPPING_SOLVES * solve_seconds(min(rows, SETTLED_ROWS))
    if landmarks:
        seconds += landmarks * (2 * landmarks + 2 * features + 150) * (rows + 2 * SCORED_ROWS) / FLOPS
        matrices = (5 + count_stretches(rows, landmarks)) * landmarks**2 + 3 * SCORED_ROWS * landmarks
    else:
        seconds += solve_seconds(rows)
        matrices = 3 * rows**2
    memory = 8 * matrices + 50 * rows * (features + outputs) + 60 * min(rows, SETTLED_ROWS) * features
    return Cost(seconds, memory, generations + 1)
