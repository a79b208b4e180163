"""The ensemble's shortcuts, each against a slow and obvious version."""

import numpy as np
import pytest
from samples import make_dataset, training_of
from scipy.optimize import minimize
from scipy.stats import spearmanr

from gaelm_ray.methods.ensemble import plan
from gaelm_ray.methods.ensemble.genes import Layout
from gaelm_ray.methods.ensemble.kinds import objective
from gaelm_ray.methods.ensemble.members import Draft, fit_member
from gaelm_ray.methods.ensemble.rough import Rough, rough_scales
from gaelm_ray.methods.ensemble.sample import ScoredSample
from gaelm_ray.methods.ensemble.smooth import Smooth
from gaelm_ray.methods.ensemble.stacking import shares_of
from gaelm_ray.methods.ensemble.views import fit_views
from gaelm_ray.methods.tasks import Shape
from gaelm_ray.model.layer import respond
from gaelm_ray.settings.method import method_settings

ROWS, INPUTS = 40, 3
SETTINGS = method_settings("ensemble", {})
WEIGHTS = np.random.default_rng(1).uniform(0.2, 3, ROWS)
KINDS = {
    "plain": {},
    "weighted": {"weights": WEIGHTS},
}


def table(**extras):
    return training_of(make_dataset(ROWS, INPUTS, targets=2, **extras))


def island(training, activation="tanh", rough=False):
    """An island's kind and objective, and a genome in which no gene is at its start."""
    kind = Rough(Layout(INPUTS), ROWS, 0) if rough else Smooth(Layout(INPUTS), ROWS, 0, activation, 12)
    judge = objective(training, SETTINGS, kind)
    genome = judge.genes.start + np.random.default_rng(2).uniform(0.1, 0.4, len(judge.genes.start))
    return kind, judge, genome


def slow_evidence(judge, genome):
    """Minus the log evidence and the log prior, from the rows × rows matrix on the contrasts of the rows."""
    roots, genes = judge.sample.roots, judge.genes
    contrasts = np.linalg.svd(roots[None])[2][1:] * roots
    if hasattr(judge, "nodes"):
        hidden = respond(judge.activation, judge.layer(genome, float), judge.inputs(genome))
        kernel = contrasts @ hidden.T @ hidden @ contrasts.T
        scale = kernel.trace() / ROWS
    else:
        rotation = np.eye(INPUTS) + genome[genes.at["rotation"]].reshape(INPUTS, INPUTS)
        points, ranks = (judge.inputs(genome)[:-1].T * genes.scales(genome)) @ rotation.T, judge.rows.ranked[:-1].T
        smooth = np.exp(-np.square(points[:, None] - points).sum(axis=2) / 2)
        rough = np.exp(-np.abs(ranks[:, None] - ranks) @ rough_scales(genes, genome))
        share = genes.factor(genome, "rough_share")
        kernel, scale = contrasts @ (smooth + share * rough) @ contrasts.T, 1 + share
    kernel += genes.factor(genome, "alpha") * scale * np.eye(ROWS - 1)
    targets = contrasts @ judge.sample.targets.T
    misfit = np.vdot(targets, np.linalg.solve(kernel, targets))
    return (ROWS - 1) / 2 * np.log(misfit) + np.linalg.slogdet(kernel)[1] / 2 + genes.penalties(genome[None])[0]


@pytest.mark.parametrize("kind", ["plain", "weighted"])
@pytest.mark.parametrize(("activation", "rough"), [("tanh", 0), ("sine", 0), ("relu", 0), ("sigmoid", 0), ("sine", 1)])
def test_the_slope_is_that_of_the_evidence(activation, rough, kind):
    _, judge, genome = island(table(**KINDS[kind]), activation, bool(rough))
    nudges = 1e-3 * np.eye(len(genome))
    expected = [
        (slow_evidence(judge, genome + nudge) - slow_evidence(judge, genome - nudge)) / 2e-3 for nudge in nudges
    ]
    np.testing.assert_allclose(judge.slope(genome), expected, atol=0.15 if activation == "relu" else 0.01)


def test_the_rough_island_judges_what_a_very_wide_member_does():
    training = table()
    kind, judge, genome = island(training, "sine", rough=True)
    nodes, genes = 200_000, judge.genes
    # Each layer's sines have a mean square of a half, and a quarter of the nodes are smooth.
    alpha = genes.factor(genome, "alpha") * (1 + genes.factor(genome, "rough_share")) * nodes / 8
    member = fit_member(training, method_settings("ensemble", {"alpha": alpha}), Draft(kind, genome, nodes, ROWS, 1))
    np.testing.assert_allclose(member.left_out, judge.left_out(genome), atol=0.05)


@pytest.mark.parametrize("rough", [False, True])
def test_a_loss_does_not_depend_on_its_shard(rough):
    _, judge, _ = island(table(), "sine", rough)
    genomes = judge.genes.first_population(5, np.random.default_rng(0))
    np.testing.assert_array_equal(judge(genomes), [judge(genome[None])[0] for genome in genomes[::-1]][::-1])


@pytest.mark.parametrize(("activation", "rough"), [("sigmoid", False), ("relu", False), ("sine", True)])
def test_a_members_networks_are_the_ridge_fit_of_their_own_nodes(activation, rough):
    training = table()
    kind, _, genome = island(training, activation, rough)
    member = fit_member(training, method_settings("ensemble", {"alpha": 1e-3}), Draft(kind, genome, 400, ROWS, 1e-5))
    outputs = sum(network.outputs(training.features) for network in member.networks)
    wanted = ScoredSample(training, ROWS, "loo", "auto").wanted.T
    assert sum(len(network.biases) for network in member.networks) == 400
    assert np.abs(outputs - wanted).mean() < 0.3 * np.abs(member.left_out.T - wanted).mean()
    np.testing.assert_allclose(outputs.mean(axis=0), wanted.mean(axis=0), atol=1e-3)


def test_shares_are_the_best_mix_and_leave_out_a_useless_or_failed_member():
    rng = np.random.default_rng(0)
    common = rng.normal(size=500)
    residuals = common * np.array([[1], [1], [1], [3]]) + rng.normal(size=(4, 500)) * np.array([[0.5], [0.7], [1], [1]])
    total = {"type": "eq", "fun": lambda shares: shares.sum() - 1}
    best = minimize(lambda s: np.mean((s @ residuals) ** 2), np.ones(4) / 4, bounds=[(0, 1)] * 4, constraints=total)
    shares = shares_of(np.vstack([residuals, np.full(500, np.nan)]), 0)
    np.testing.assert_allclose(shares[:4], best.x, atol=0.01)
    assert shares[3] == shares[4] == 0


def test_both_views_keep_an_inputs_order_and_tame_its_tail():
    training = training_of(make_dataset(500, 3))
    inputs = training.dataset.inputs
    inputs[:, 1], inputs[:, 2] = np.exp(3 * inputs[:, 1]), inputs[:, 2] > 2
    plain, ranked = (fit_views(training, None).blend(share).transform(inputs) for share in (0, 1))
    for view in (plain, ranked):
        assert spearmanr(view[:, 1], inputs[:, 1]).statistic == pytest.approx(1)
        assert np.abs(view).max() < 7 and set(view[:, 2]) == {-1, 1}
    assert np.corrcoef(plain[:, 0], inputs[:, 0])[0, 1] > 0.999
    assert np.corrcoef(ranked[:, 1], inputs[:, 1].argsort().argsort())[0, 1] > 0.999


def test_width_grows_with_the_rows_until_the_budget_holds_it():
    widths = [
        Smooth(Layout(20), rows, 0, "tanh", 160).widest(Shape(rows, 20, 1)) for rows in (8, 50, 1000, 10_000, 30_000)
    ]
    assert widths == sorted(set(widths))
    assert plan.affordable(1000, widths) == widths
    assert 10**6 * sum(nodes**2 for nodes in plan.affordable(10**6, [2000, 2000])) <= plan.FINAL_WORK


@pytest.mark.parametrize("rough", [False, True])
def test_a_wider_member_begins_with_the_nodes_of_its_pilot(rough):
    training = table()
    kind, _, genome = island(training, "sine", rough)
    narrow, wide = (kind.layers(fit_views(training, None), genome, nodes) for nodes in (40, 160))
    for few, many in zip(narrow, wide, strict=True):
        np.testing.assert_allclose(many.weights[: len(few.weights)], few.weights, rtol=1e-5)
        np.testing.assert_allclose(many.biases[: len(few.biases)], few.biases, rtol=1e-5)
