"""The searches as methods use them: budgets, records, and a user's own."""

from functools import partial

import numpy as np
import pytest
from samples import make_dataset, make_frame, training_of

from gaelm_ray import GAELMClassifier, GAELMForecaster, GAELMRegressor, InputError
from gaelm_ray.catalog import METHODS
from gaelm_ray.methods import classic
from gaelm_ray.methods.searches import build_search
from gaelm_ray.methods.tasks import Shape
from gaelm_ray.settings.method import SEARCHES, method_settings

X = make_frame()
Y = X.pop("y0")
EVOLVED = [name for name, method in METHODS.items() if method.role == "evolved"]


class Plain:
    def __init__(self, lower, upper, population, rng):
        self.draw = partial(rng.uniform, lower, upper, (population, len(lower)))

    def ask(self):
        return self.draw()

    def tell(self, losses):
        pass


class Scheduled(Plain):
    def __init__(self, lower, upper, population, rng, generations):
        super().__init__(lower, upper, population, rng)
        self.generations = generations


class Open(Plain):
    def __init__(self, *arguments, **keywords):
        super().__init__(*arguments, **keywords)


@pytest.mark.parametrize("method", EVOLVED)
def test_every_evolving_method_spends_its_budget_exactly(method):
    model = GAELMRegressor(method=method, max_evaluations=97, generations=1, random_state=0).fit(X, np.exp(3 * Y))
    assert model.n_evaluations_ == model.model_.about["record"]["max_evaluations"] == 97


def test_so_do_a_forecast_and_a_choice_of_inputs():
    series = np.sin(np.arange(120) / 2) + np.random.default_rng(0).normal(0, 0.1, 120)
    assert GAELMForecaster(horizon=3, max_evaluations=97).fit(series).n_evaluations_ == 97
    assert GAELMRegressor(method="woa", select_inputs=True, max_evaluations=97).fit(X, Y).n_evaluations_ == 97


def test_a_budget_below_the_count_of_islands_is_named():
    with pytest.raises(InputError, match="max_evaluations = 2"):
        GAELMRegressor(population=2, max_evaluations=2).fit(X, Y)


def test_a_ga_that_breeds_only_copies_ends():
    model = GAELMRegressor(method="classic", crossover_rate=0, mutation_rate=0, max_evaluations=1000).fit(X, Y)
    assert model.n_evaluations_ == 40


@pytest.mark.parametrize("search", SEARCHES)
def test_a_budget_sets_the_cost(search):
    def seconds(**values):
        return classic.cost(method_settings("classic", {"search": search, **values}), 100, Shape(5000, 20, 1)).seconds

    assert seconds(max_evaluations=20_000, generations=1) == pytest.approx(10 * seconds(max_evaluations=2000), rel=0.05)


@pytest.mark.parametrize(("values", "generations"), [({"generations": 7}, 7), ({"max_evaluations": 201}, 5)])
def test_a_users_search_is_told_the_generations_if_it_asks(values, generations):
    def built(kind):
        settings = method_settings("classic", {"search": kind, **values})
        return build_search(settings, np.zeros(2), np.ones(2), np.random.default_rng(0), np.ones((1, 2)))

    assert built(Scheduled).generations == generations
    assert built(Plain).ask().shape == built(Open).ask().shape == (40, 2)
    assert len(GAELMRegressor(method="classic", search=Scheduled, **values).fit(X, Y).history_) == generations + 1


def test_the_record_says_what_was_done():
    def record(kind=GAELMRegressor, y=Y, groups=None, **settings):
        return kind(population=6, generations=3, **settings).fit(X, y, groups=groups).model_.about["record"]

    genetic = record(method="classic", selection="rank")
    assert genetic.pop("operators").items() >= {"selection": "rank", "offspring": 6, "mutation_rate": 0.1}.items()
    expected = {"search": "ga", "population": 6, "generations": 3, "loss": "mse", "validation": "train"}
    assert genetic.items() >= (expected | {"chosen_by": "leave_one_out"}).items()
    own = record(method="classic", search=Plain, loss=np.dot, fitness="loo", groups=np.arange(60) // 3)
    assert own.items() >= {"search": "Plain", "loss": "dot", "validation": "unit_folds", "folds": 5}.items()
    stopped = record(GAELMClassifier, Y > 5, method="cmaes", callback=lambda state: state.generation == 1)
    assert stopped.items() >= {"search": "cmaes", "separable": True, "loss": "error", "generations": 1}.items()
    assert "operators" not in own | stopped and "search" not in record(method="elm")


def test_starving_sparrows_get_the_losses_that_float64_gives_them():
    training, settings = training_of(make_dataset()), method_settings("ssa", {})
    search = build_search(settings, *classic.gene_bounds(training, 8), np.random.default_rng(0))
    quick, slow = (
        classic.objective(training, settings, 8),
        classic.objective(training, method_settings("de", {}), 8, True),
    )
    corners = 0
    for _ in range(6):
        genomes = search.ask()
        np.testing.assert_allclose(losses := quick(genomes), slow(genomes), rtol=3e-3)
        assert losses.tolist() == [quick(genome[None])[0] for genome in genomes]
        corners += (genomes == 1).all(axis=1).sum()
        search.tell(losses)
    assert corners
