"""The fast evaluator against one-genome solves written straight from the definitions."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from samples import make_dataset, training_of
from textbook import PLAIN

from gaelm_ray.methods import classic
from gaelm_ray.methods.tasks import Shape
from gaelm_ray.settings.method import method_settings
from gaelm_ray.training import evaluator, ridge
from gaelm_ray.training.validation import scheme_for


def to_unit(values):
    span = np.ptp(values, axis=0)
    return np.where(span > 0, 2 * (values - values.min(axis=0)) / np.where(span > 0, span, 1) - 1, 0)


def slow_loss(dataset, settings, genome):
    inputs = dataset.inputs if settings.scale == "none" else to_unit(dataset.inputs)
    layer = genome.reshape(-1, inputs.shape[1] + 1)
    hidden = PLAIN[settings.activation](inputs @ layer[:, :-1].T + layer[:, -1])
    classes = dataset.task == "classification"
    wanted = 1.0 * (dataset.targets == np.unique(dataset.targets)) if classes else to_unit(dataset.targets)
    weights = np.ones(len(dataset)) if dataset.weights is None else dataset.weights
    scheme = scheme_for(dataset, settings.fitness, training_of(dataset).rng())
    if scheme.leave_one_out:
        folds = [(np.delete(np.arange(len(dataset)), row), [row]) for row in range(len(dataset))]
    else:
        folds = [[np.concatenate([scheme.segments[s] for s in side]) for side in fold] for fold in scheme.folds]
    errors, shares = [], []
    for fit, scored in folds:
        root = np.sqrt(weights[fit, None])
        left = np.vstack([hidden[fit] * root, np.sqrt(settings.alpha) * np.eye(len(layer))])
        right = np.vstack([wanted[fit] * root, np.zeros((len(layer), wanted.shape[1]))])
        outputs = hidden[scored] @ np.linalg.lstsq(left, right)[0]
        if classes and settings.loss == "auto":
            errors += list(outputs.argmax(axis=1) != wanted[scored].argmax(axis=1))
        else:
            errors += list((np.abs(outputs - wanted[scored]) ** (1 if settings.loss == "mae" else 2)).mean(axis=1))
        shares += list(weights[scored])
    return np.average(errors, weights=shares)


def fast_losses(dataset, hidden, count=4, exact=True, **values):
    settings, training = method_settings("classic", values), training_of(dataset)
    lower, upper = classic.gene_bounds(training, hidden)
    genomes = np.random.default_rng(1).uniform(lower, upper, (count, len(lower)))
    return settings, genomes, classic.objective(training, settings, hidden, exact)


def assert_agrees(dataset, hidden=10, tolerance=1e-6, **values):
    settings, genomes, evaluate = fast_losses(dataset, hidden, **values)
    expected = [slow_loss(dataset, settings, genome) for genome in genomes]
    np.testing.assert_allclose(evaluate(genomes), expected, rtol=tolerance, atol=1e-12)
    in_a_search = fast_losses(dataset, hidden, exact=False, **values)[2]
    np.testing.assert_allclose(in_a_search(genomes), expected, rtol=2e-3, atol=1e-12)


def awkward(kind):
    dataset = make_dataset(rows=9 if kind == "few rows" else 40)
    if kind == "constant and duplicate columns":
        dataset.inputs[:, 0], dataset.inputs[:, 1] = 7, dataset.inputs[:, 2]
    if kind == "saturated":
        dataset.inputs[:] = dataset.inputs * 30 + 100
    return dataset


@pytest.mark.parametrize("activation", PLAIN)
@pytest.mark.parametrize("fitness", ["train", "holdout", "loo"])
@pytest.mark.parametrize("alpha", [1e-4, 0])
def test_losses_match_a_plain_solve(activation, fitness, alpha):
    assert_agrees(make_dataset(targets=2), activation=activation, fitness=fitness, alpha=alpha)


@pytest.mark.parametrize("loss", ["auto", "mse", "mae"])
@pytest.mark.parametrize("fitness", ["train", "holdout", "loo"])
def test_weighted_class_losses_match_a_plain_solve(loss, fitness):
    weights = np.random.default_rng(2).uniform(0.2, 3, 60)
    assert_agrees(make_dataset(classes=3, weights=weights), loss=loss, fitness=fitness)


@pytest.mark.parametrize("kind", ["constant and duplicate columns", "saturated", "few rows"])
@pytest.mark.parametrize("fitness", ["train", "loo"])
def test_awkward_tables_match_a_plain_solve(kind, fitness):
    assert_agrees(awkward(kind), 20, 1e-5, fitness=fitness, scale="none" if kind == "saturated" else "minmax")


def test_leave_one_out_of_an_interpolating_pseudo_inverse_matches_real_refits():
    assert_agrees(awkward("few rows"), 20, fitness="loo", alpha=0)


@pytest.mark.parametrize("extras", [{"groups": np.arange(60) % 7}, {"ordered": True}])
def test_group_and_forward_validation_match_real_refits(extras):
    assert_agrees(make_dataset(**extras), fitness="loo")


@pytest.mark.parametrize("alpha", [1e-4, 0])
@pytest.mark.parametrize("fitness", ["holdout", "loo"])
@pytest.mark.parametrize("extras", [{}, {"weights": np.arange(1, 31) / 9}, {"groups": np.arange(30) % 7}])
def test_a_layer_wider_than_the_table_is_tall_matches_a_plain_solve(extras, fitness, alpha):
    assert_agrees(make_dataset(30, targets=2, **extras), 70, count=2, fitness=fitness, alpha=alpha)


@pytest.mark.parametrize("alpha", [1e-4, 0])
def test_twenty_thousand_nodes_on_few_rows_need_little_memory(alpha):
    dataset, settings = make_dataset(140), method_settings("elm", {"alpha": alpha})
    genome = np.random.default_rng(0).uniform(-1, 1, 20_000 * 5)
    tracemalloc.start()
    fit = classic.decode(training_of(dataset), settings, genome, True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.loss < 0.02 and peak < 2 * classic.cost(settings, 20_000, Shape(140, 4, 1)).memory < 3e8


HARD_TABLES = {
    "two inputs": lambda X: X[:, :2],
    "nearly equal inputs": lambda X: X[:, :1] + 1e-3 * X,
    "one wild row": lambda X: np.where(np.arange(len(X))[:, None] == 5, 1e4, X),
    "large values": lambda X: 2000 + X,
    "huge values": lambda X: 1e9 + X * [1, 1e3, 1e6, 1e40],
    "sorted rows": lambda X: np.sort(X, axis=0),
}


@pytest.mark.parametrize("activation", PLAIN)
@pytest.mark.parametrize("kind", HARD_TABLES)
def test_float32_is_used_only_where_it_keeps_the_loss(kind, activation):
    rng = np.random.default_rng(len(kind))
    for rows, hidden in [(40, 30), (300, 100), (2000, 30)]:
        dataset = make_dataset(rows)
        inputs = HARD_TABLES[kind](dataset.inputs)
        dataset = replace(dataset, inputs=inputs, columns=dataset.columns[: inputs.shape[1]])
        values = {
            "activation": activation,
            "fitness": rng.choice(["train", "holdout", "loo"]),
            "alpha": rng.choice([1e-2, 1e-4, 1e-7, 0]),
            "scale": "none" if "values" in kind else "minmax",
        }
        _, genomes, exact = fast_losses(dataset, hidden, **values)
        np.testing.assert_allclose(
            fast_losses(dataset, hidden, exact=False, **values)[2](genomes), exact(genomes), 3e-3
        )


def test_an_ordinary_table_is_searched_in_float32():
    _, genomes, exact = fast_losses(make_dataset(200, 8), 20)
    errors = np.abs(fast_losses(make_dataset(200, 8), 20, exact=False)[2](genomes) / exact(genomes) - 1)
    assert 1e-10 < errors.max() < 1e-5


@pytest.mark.parametrize("keep", [0, 10**9])
@pytest.mark.parametrize(("fitness", "alpha"), [("train", 1e-4), ("holdout", 0), ("loo", 1e-4), ("loo", 0)])
def test_row_blocks_give_the_losses_of_one_block(monkeypatch, keep, fitness, alpha):
    dataset = make_dataset(rows=1300)
    _, genomes, whole = fast_losses(dataset, 8, fitness=fitness, alpha=alpha)
    monkeypatch.setattr(ridge, "BLOCK_BYTES", 1)
    monkeypatch.setattr(ridge, "KEEP_BYTES", keep)
    monkeypatch.setattr(evaluator, "SCRATCH_BYTES", keep)
    _, _, blocked = fast_losses(dataset, 8, fitness=fitness, alpha=alpha)
    np.testing.assert_allclose(blocked(genomes), whole(genomes), rtol=1e-8)


@pytest.mark.parametrize(
    ("rows", "hidden", "fitness"), [(100_000, 5, "train"), (3000, 70, "holdout"), (2500, 310, "train")]
)
def test_tall_tables_add_up_on_both_sides_of_each_compiled_loop(rows, hidden, fitness):
    assert_agrees(make_dataset(rows, 2, groups=np.arange(rows) // 9), hidden, fitness=fitness, count=2)


def test_groups_of_very_different_sizes_add_up():
    assert_agrees(make_dataset(2000, groups=np.arange(2000).clip(max=400) // 100), 30, fitness="loo", count=2)


@pytest.mark.parametrize("seed", range(40))
def test_a_loss_has_the_same_bits_in_any_shard(seed):
    rng = np.random.default_rng(seed)
    rows, inputs, hidden, targets = rng.integers([5, 1, 1, 1], [400, 20, 90, 3])
    dataset = make_dataset(rows, inputs, rng.choice([0, 3]), targets, seed)
    dataset = replace(dataset, weights=rng.uniform(1, 2, rows) if seed % 2 else None)
    values = {
        "activation": rng.choice(list(PLAIN)),
        "fitness": rng.choice(["train", "holdout", "loo"]),
        "alpha": rng.choice([1e-4, 1e-4, 1e-12, 0]),
        "loss": "mse",
    }
    _, genomes, evaluate = fast_losses(dataset, hidden, count=11, exact=seed % 5 == 0, **values)
    for parts in (2, 3, 11):
        pieces = [evaluate(shard) for shard in np.array_split(genomes, parts)]
        np.testing.assert_array_equal(np.concatenate(pieces), evaluate(genomes))


@pytest.mark.parametrize("exact", [False, True])
def test_a_genome_that_will_not_factor_is_solved_alone(exact):
    dataset = make_dataset()
    settings, genomes, evaluate = fast_losses(dataset, 6, exact=exact, alpha=1e-30)
    before = evaluate(genomes)
    genomes[1] = np.tile(genomes[1, :5], 6)  # six equal nodes
    genomes[2, 0] = np.nan
    losses = evaluate(genomes)
    assert losses[1] == pytest.approx(slow_loss(dataset, settings, genomes[1]))
    assert np.isnan(losses[2])
    np.testing.assert_array_equal(losses[[0, 3]], before[[0, 3]])


@pytest.mark.parametrize("activation", PLAIN)
def test_the_decoded_network_is_the_textbook_elm(activation):
    dataset = make_dataset(classes=3)
    settings, genomes, _ = fast_losses(dataset, 8, activation=activation, alpha=0)
    model = classic.decode(training_of(dataset), settings, genomes[0], True).model
    [network] = model.networks
    hidden = PLAIN[activation](to_unit(dataset.inputs) @ network.weights.T + network.biases)
    np.testing.assert_allclose(network.beta, np.linalg.pinv(hidden) @ (dataset.targets == np.arange(3)), atol=1e-8)
    np.testing.assert_allclose(model.outputs(dataset.inputs), hidden @ network.beta, atol=1e-9)
