"""The method in prose, from the settings that were used, for a user to adapt for a paper."""

from collections.abc import Iterator, Mapping

from gaelm_ray import __version__
from gaelm_ray.report.cautions import tests_used
from gaelm_ray.report.verdict import Verdict
from gaelm_ray.report.wording import counted, listed
from gaelm_ray.settings.method import SIZES
from gaelm_ray.stored.labels import Description
from gaelm_ray.stored.results import StoredResults
from gaelm_ray.stored.tables import TableInfo

SCALES = {
    "minmax": "scaled to [−1, 1] on the training rows",
    "standard": "standardised on the training rows",
    "none": "not scaled",
}
LOSSES = {"mse": "the mean squared error", "mae": "the mean absolute error", "error": "the share misclassified"}
FITNESSES = {
    "train": "on the training rows",
    "holdout": "on the training rows, part of which were held out from the fit of the output weights",
    "loo": "by leave-one-out validation on the training rows",
}
KEPT_WHOLE = {"groups": "the rows of each group", "twins": "the copies or replicates of each row"}
SEARCHES = {"de": "differential evolution", "pso": "particle swarm optimisation"}
RIVALS = {
    "forest": "a random forest",
    "boosting": "histogram gradient boosting",
    "svm": "an RBF support vector machine (tuned by 3-fold search on the training rows)",
    "mlp": "a back-propagation (BP) network of 100 nodes",
}


FOR_SERIES = {
    "naive": "the last value",
    "seasonal": "the last season",
    "ets": "exponential smoothing (statsmodels', chosen by AICc)",
    "arima": "ARIMA (statsmodels', chosen by tests for differences and a stepwise search on AICc)",
}


def paragraphs(verdict: Verdict) -> list[str]:
    return [" ".join(_models(verdict.results, verdict.names)), " ".join(_protocol(verdict))]


def _models(results: StoredResults, names: Mapping[str, str]) -> Iterator[str]:
    first: dict[str, str] = {}
    for label, settings in results.methods.items():
        first.setdefault(settings["method"], label)
    for_series = [FOR_SERIES[method] for method in FOR_SERIES if first.pop(method, None)]
    forecasts = [bool(table.horizon) for table in results.tables.values()]
    if first.keys() - RIVALS.keys():
        yield (
            "An extreme learning machine (ELM) has one hidden layer, whose input weights and biases are not trained; "
            "its output weights are solved by least squares."
        )
    described = None
    for method, label in first.items():
        settings, name = results.methods[label], names[label]
        if method == "ensemble":
            yield from [_ensemble(name, settings)] * (not all(forecasts)) + [_blend(name)] * any(forecasts)
        elif method not in RIVALS:
            network = _network(settings)
            yield f"{name} used {'the same network' if network == described else network}."
            described = network
            if method == "elm":
                yield "Its input weights were drawn uniformly from [−1, 1], and its biases from [0, 1]."
            else:
                yield _search(settings, {table.task for table in results.tables.values()})
    if rivals := [RIVALS[method] for method in first if method in RIVALS]:
        yield f"The other models were scikit-learn's, on standardised inputs: {listed(rivals)}."
    if any(forecasts) and first.keys() - {"ensemble"}:
        who = listed([names[label] for method, label in first.items() if method != "ensemble"])
        yield f"To forecast, {who} took a window of past values as inputs, and gave all the steps ahead at once."
    if for_series:
        yield f"The forecasts were also compared with {listed(for_series)}."
    if len(results.methods) > len(first) + len(for_series):
        varied = f", which differed in {listed(list(results.varied))}" if results.varied else ""
        yield f"In all, {len(results.methods):,} variations were run{varied}."


def _network(settings: Description) -> str:
    sizes, activation = SIZES.convert(settings["hidden"]), settings["activation"].replace("_", "-")
    nodes = f"{sizes[0]:,} {activation} nodes"
    if len(sizes) > 1:
        nodes = f"{sizes[0]:,} to {sizes[-1]:,} {activation} nodes (chosen by validation on each split's training rows)"
    solve = f"a ridge penalty of {settings['alpha']:g}" if settings["alpha"] else "the Moore-Penrose pseudo-inverse"
    return f"{nodes} and {solve}, on inputs that were {SCALES[settings['scale']]}"


def _budget(settings: Description) -> str:
    text = f"a population of {settings['population']:,} for {counted(settings['generations'], 'generation')}"
    return text + (f" (or until {settings['patience']:,} brought no gain)" if "patience" in settings else "")


def _search(settings: Description, tasks: set[str]) -> str:
    automatic = [LOSSES["error" if task == "classification" else "mse"] for task in sorted(tasks)]
    loss = " or ".join(automatic) if settings["loss"] == "auto" else LOSSES.get(settings["loss"], settings["loss"])
    search, operators = settings.get("search") or SEARCHES.get(settings["method"]), ""
    if not search:
        search = "a genetic algorithm (GA)"
        operators = (
            f" The GA used {settings['selection']} selection, {settings['crossover'].replace('_', '-')} crossover with "
            f"probability {settings['crossover_rate']:g} for each pair, mutation with probability "
            f"{settings['mutation_rate']:g} for each child, and {settings['survival']} survival."
        )
    return (
        f"Its input weights and biases were chosen by {search}, with {_budget(settings)}, to lower {loss} "
        f"{FITNESSES[settings['fitness']]}.{operators}"
    )


def _ensemble(name: str, settings: Description) -> str:
    return (
        f"In {name}, a genetic algorithm (GA) evolved how an ELM sees its inputs (their scales, a rotation and a rank "
        "transform) and its ridge penalty, rather than single weights. It ran on separate islands, each with its own "
        f"kind of node and {_budget(settings)}, and some children followed the gradient of the model's evidence. "
        f"The loss was the error {FITNESSES[settings.get('fitness', 'loo')]}, with a penalty on the genes. Each "
        "island's winner was then widened, and the networks were averaged with weights fitted to left-out predictions."
    )


def _blend(name: str) -> str:
    return (
        f"To forecast, {name} used a genetic algorithm to evolve designs: a power transform, exponential smoothing "
        "of the level, trend and seasons, and the lags from which an ELM with direct links corrected that forecast. "
        "Designs were scored by blocked cross-validation on the training rows. The best and some fixed smoothers were "
        "averaged with weights that followed those scores and each one's errors just before the origin."
    )


def _splits(table: TableInfo, repeats: int) -> str:
    times, train = "once" if repeats == 1 else f"{repeats:,} times", table.train_rows
    kept = " and ".join(KEPT_WHOLE[name] for name in table.kept_whole)
    whole = f", with {kept} kept on one side" if kept else ""
    if table.splitter.kind == "kfold":
        return f"({table.rows:,} rows) was tested by {table.splitter.folds}-fold cross-validation, {times}{whole}"
    about = "about " if kept and table.splitter.kind == "random" else ""
    if table.splitter.kind == "random":
        return f"was split at random {times} into {about}{train:,} training and {table.test_rows:,} test rows{whole}"
    if table.splitter.kind == "given":
        return f"was fitted {times} on {train:,} rows and tested on a separate {table.test_rows:,}"
    if table.horizon:
        return (
            f"was fitted {times} on its first {train:,} rows, and forecast {counted(table.horizon, 'step')} ahead from "
            f"origins in the last {table.test_rows:,}, each from the values before it and with no refit"
        )
    if "groups" in table.kept_whole:
        return f"was fitted {times} on about {train:,} rows and tested on about {table.test_rows:,} later ones{whole}"
    return f"was fitted {times} on {train:,} rows and tested on the last {table.test_rows:,}{whole}"


def _protocol(verdict: Verdict) -> Iterator[str]:
    results = verdict.results
    for data, table in list(results.tables.items())[:6]:
        yield f"The table {data} {_splits(table, max(entry.repeats for entry in results.groups[data]))}."
    if len(results.tables) > 6:
        yield f"In all, there were {len(results.tables):,} tables."
    yield "Every method saw the same splits, and the test rows were used only for the final scores."
    if uneven := [data for data, table in results.tables.items() if table.uneven]:
        yield f"As the classes of {listed(uneven)} are uneven, methods were compared on balanced accuracy there."
    if verdict.tests:
        yield (
            "Paired differences in test score were assessed at the 5 % level (two-sided) by "
            + tests_used(results, cited=True)
            + (f", with Holm's correction for {verdict.tests:,} comparisons." if verdict.tests > 1 else ".")
        )
    if results.ranking and results.ranking.p >= 0:
        yield "Ranks over the tables were compared by Friedman's test."
    yield f"The software was gaelm_ray {__version__}, with seed {results.protocol['seed']}."
