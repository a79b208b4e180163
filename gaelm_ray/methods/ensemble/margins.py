"""The member with margin outputs, for classes that follow an exact rule.

Least squares spends its nodes on holding each output at 0 or 1, and fits a noiseless boundary poorly. This member
is a narrow layer of sines under an island's winning genome, whose outputs are fitted by the softmax's log loss.
Where that pays, its random weights are then turned towards the directions in which the outputs change.
"""

from typing import NamedTuple

import numpy as np

from gaelm_ray.methods.ensemble.folds import Folds, folds_of
from gaelm_ray.methods.ensemble.islands import Winner
from gaelm_ray.methods.ensemble.members import Fitted, final_sample
from gaelm_ray.methods.ensemble.sample import ScoredSample
from gaelm_ray.methods.ensemble.smooth import smooth_layer
from gaelm_ray.methods.ensemble.views import fit_views
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.layer import layer_inputs, layer_of, respond
from gaelm_ray.model.network import Network
from gaelm_ray.settings.method import MethodSettings

NODES = 160
SPREAD = 0.37  # of a node's sum over the rows, in radians: so gentle a layer is nearly a polynomial of low degree
MOST_CELLS = 150_000  # rows × outputs
MOST_OUTPUTS, MOST_TURNED = 30, 100  # the latter counts features
TURNS, TURN_POWER, WORTH_A_TURN = 5, 0.3, 0.1
SOLVED, WELL_AHEAD = 1e-3, 0.7
NEARLY_BEST = 1.25  # times the least error; the member is the average of the layers within this
QUIET = 0.3  # of the classes' variance; with more left over, a turn would mostly follow noise
LAGGING = 1.2  # times the other members' error; from further behind, turns do not catch up
FIRST_ALPHA, ALPHA_STEP, ALPHA_TRIES, WORTH_A_STEP = 0.1, 8.0, 7, 0.01
DESCENT = {"maxiter": 30, "ftol": 2e-4, "maxcor": 6}


class Solved(NamedTuple):
    error: float  # the squared error of the left-out probabilities
    left_out: np.ndarray
    beta: np.ndarray  # outputs × nodes
    intercept: np.ndarray
    alpha: float


def fit_margins(
    training: Training, settings: MethodSettings, rows: int, others: np.ndarray, winner: Winner
) -> Fitted | None:
    """`others` holds the left-out outputs of the ensemble so far. None where the table is too large or too small."""
    sample, rng = training.derive(final_sample, settings, rows), training.rng()
    if sample.targets.size > MOST_CELLS or len(sample.targets) > MOST_OUTPUTS or not (folds := folds_of(sample, rng)):
        return None
    folds, views = folds.with_all_rows(sample), training.derive(fit_views, settings.scale)
    layer = smooth_layer(views, winner.kind.genes(), winner.genome, "sine", NODES, (int(rng.integers(2**63)),))
    inputs = layer_inputs(layer.scaling.transform(sample.features(slice(None))), np.float64)

    def solved(weights: np.ndarray, alpha: float) -> tuple[Solved, np.ndarray]:
        weights = (weights * (SPREAD / ((weights @ inputs[:-1]).std(axis=1).mean() + 1e-9))).astype(np.float32)
        values = respond("sine", layer_of(weights, layer.biases, np.float64), inputs)
        return _solve(values, sample, folds, alpha), weights

    first, weights = solved(layer.weights, FIRST_ALPHA)
    rival = _error(sample, others.clip(0, 1))
    promising = first.error < min(QUIET * sample.wanted.var(axis=1).mean(), LAGGING * rival)
    tried = [(first, weights)]
    while promising and len(inputs) <= MOST_TURNED and _worth_turning([each.error for each, _ in tried], rival):
        last, weights = tried[-1]
        slopes = respond("sine", layer_of(weights, layer.biases + np.pi / 2, np.float64), inputs)
        turned = rng.standard_normal(weights.shape) @ _directions(weights, slopes, last.beta)
        tried.append(solved(turned, last.alpha * ALPHA_STEP))
    least = min(each.error for each, _ in tried)
    kept = [(each, weights) for each, weights in tried if each.error <= NEARLY_BEST * least]
    if least > (1 - WORTH_A_TURN) * first.error:
        kept = tried[:1]
    network = Network(
        layer.scaling,
        "sine",
        np.vstack([weights for _, weights in kept]),
        np.tile(layer.biases, len(kept)),
        np.vstack([each.beta.T for each, _ in kept]) / len(kept),
        np.mean([each.intercept for each, _ in kept], axis=0),
    )
    left_out = np.mean([each.left_out for each, _ in kept], axis=0)
    return Fitted((network,), left_out, "margins") if np.isfinite(least) else None


def _worth_turning(errors: list[float], rival: float) -> bool:
    """While the turns have each paid, on average. A member that leads gets one for free, or all if it is well ahead."""
    turns, least = len(errors) - 1, min(errors)
    paying = least <= errors[0] * (1 - WORTH_A_TURN) ** (turns - (least < rival))
    return turns < TURNS and least > SOLVED and (paying or least < WELL_AHEAD * rival)


def _directions(weights: np.ndarray, slopes: np.ndarray, beta: np.ndarray) -> np.ndarray:
    """A root of the outputs' mean squared gradient, features × features. `slopes` are the nodes', nodes × rows."""
    products = weights.T @ ((slopes @ slopes.T) * (beta.T @ beta)) @ weights
    sizes, axes = np.linalg.eigh(products)
    return axes * (sizes.clip(min=0) / (sizes[-1] + 1e-300)) ** TURN_POWER @ axes.T


def _error(sample: ScoredSample, shares: np.ndarray) -> float:
    return float(np.mean(np.square((shares - sample.wanted) * sample.roots[sample.scored])))


def _solve(values: np.ndarray, sample: ScoredSample, folds: Folds, alpha: float) -> Solved:
    """Every fold at once, with ever less ridge while that pays. The last fold has all the rows.

    The nodes are replaced by their principal components, in which the loss's curvature is nearly diagonal.
    """
    from scipy.optimize import minimize

    means = values.mean(axis=1)
    values = values - means[:, None]
    squares, axes = np.linalg.eigh(values @ values.T)
    kept, energy = squares > 1e-9 * max(squares[-1], 1e-9), squares.sum() / len(sample) + 1e-30
    axes, squares = axes[:, kept] / energy**0.5, np.append(squares[kept] / energy, len(sample))
    components = np.vstack([axes.T @ values, np.ones(len(sample))], dtype=np.float32)
    targets, weights = sample.targets.astype(np.float32), folds.fitted[:, None]
    beta = np.zeros((len(weights) * len(targets), len(components)), np.float32)

    def logs_of(beta: np.ndarray) -> np.ndarray:
        return sample.log_shares((beta @ components).reshape(len(weights), len(targets), -1))

    def objective(flat: np.ndarray, steps: np.ndarray, ridge: np.ndarray) -> tuple[float, np.ndarray]:
        tried = flat.reshape(beta.shape).astype(np.float32) * steps
        logs = logs_of(tried)
        loss = (tried * tried * ridge).sum(dtype=float) / 2 - (logs * targets * weights).sum(dtype=float)
        misses = (np.exp(logs.clip(min=-30)) - targets) * weights
        slope = misses.reshape(len(beta), -1) @ components.T + tried * ridge
        return loss, (slope * steps).ravel().astype(float)

    best, curvature = Solved(np.inf, sample.wanted, np.zeros((len(targets), len(values))), targets[:, 0], alpha), 0.15
    for _ in range(ALPHA_TRIES):
        steps = ((squares * curvature + alpha) ** -0.5).astype(np.float32)
        ridge = np.append(np.full(len(squares) - 1, alpha), 1e-3).astype(np.float32)
        found = minimize(objective, (beta / steps).ravel(), (steps, ridge), "L-BFGS-B", jac=True, options=DESCENT)
        beta = found.x.reshape(beta.shape).astype(np.float32) * steps
        logs = logs_of(beta)
        left_out, shares = logs[folds.judge, :, sample.scored].T.astype(float), np.exp(logs.clip(min=-30))
        before, error = best.error, _error(sample, np.exp(left_out))
        if error < before:
            on_nodes = beta[-len(targets) :, :-1] @ axes.T
            best = Solved(error, left_out, on_nodes, beta[-len(targets) :, -1] - on_nodes @ means, alpha)
        if not error < (1 - WORTH_A_STEP) * before:
            break
        alpha, curvature = alpha / ALPHA_STEP, float(np.mean(shares * (1 - shares))) + 1e-4
    return best
