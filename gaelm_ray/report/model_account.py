"""The models in prose, a paragraph for each kind."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from gaelm_ray.catalog import METHODS
from gaelm_ray.language import message, tr, tr_count
from gaelm_ray.report import ensemble_account
from gaelm_ray.report.ensemble_account import ACTIVATIONS, FITTING
from gaelm_ray.report.facts import Alike, Facts, having, names_of, say, say_if
from gaelm_ray.report.findings import distinct, grouped
from gaelm_ray.report.search_account import search_name, search_sentences, validation
from gaelm_ray.report.wording import amounts, clauses, listed, own_name, prose, span
from gaelm_ray.settings.class_weight import BALANCED, weights_by_class
from gaelm_ray.settings.method import SIZES

SCALES = {
    "minmax": message("The inputs were scaled to [−1, 1] on the training rows."),
    "standard": message("The inputs were standardised on the training rows."),
    "none": message("The inputs were not scaled."),
}
KERNEL = {
    "width": message(
        "The kernel was Gaussian. Gradient steps on the marginal likelihood gave a first guess for the search, and a "
        "prior held the input scales towards equal values."
    ),
    "ridge": message("The final ridge penalty was {ridge}, and the final kernel width {width}."),
    "landmarks": message("The kernel was centred on {landmarks} landmarks, rather than on every training row."),
}
MOST_SELECTIONS = 6  # that are told, of tables or labels whose counts differ
TUNED = {"components": message("number of components")}
Account = Callable[[Sequence[Alike]], Iterator[str]]


def model_paragraphs(runs: Sequence[Alike], series: set[str]) -> list[str]:
    """`series` has the tables that were forecast."""

    def account_of(run: Alike) -> Account:
        method = METHODS[run.facts["method"]]
        if not method.saves_model:
            return _rivals
        if method.code == "ensemble":
            return ensemble_account.on_series if run.data in series else ensemble_account.on_tables
        return _layers if method.code == "classic" else _searched

    paragraphs = [prose(account(some)) for account, some in grouped(runs, account_of).items()]
    windowed = [run for run in runs if run.data in series and not METHODS[run.facts["method"]].forecasts_by]
    return [*paragraphs, prose([*_windows(windowed), *_selection(having(runs, "inputs")), *_class_weights(runs)])]


def _layers(runs: Sequence[Alike]) -> Iterator[str]:
    yield tr(
        "An extreme learning machine (ELM) has one hidden layer, whose input weights and biases are not trained by "
        "gradient descent; its output weights are solved by least squares."
    )
    for search, some in grouped(runs, lambda run: run.facts.get("search")).items():
        if search:
            sentence = message("In {names}, the input weights and biases were optimised by {search}.")
            yield tr(sentence, names=names_of(some), search=search_name(search))
        else:
            sentence = message(
                "In {names}, the input weights were drawn uniformly from [−1, 1] and the biases from [0, 1]."
            )
            yield tr(sentence, names=names_of(some))
    for topic in (_nodes, _ridge, _scale):
        yield from say(runs, topic)
    yield from search_sentences(runs)


def _nodes(facts: Facts) -> str:
    sizes, activation = SIZES.convert(facts["hidden"]), facts["activation"]
    fields = {"kind": tr(ACTIVATIONS[activation]), "sizes": span(sizes)}
    if len(sizes) == 1:
        return tr_count(
            "The hidden layer had {sizes} {kind} node.",
            "The hidden layer had {sizes} {kind} nodes.",
            sizes[0],
            **fields,
        )
    how = validation(facts.get("chosen_by", "left_out"))
    sentence = message(
        "The hidden layer had {kind} nodes, whose number ({sizes}) was chosen in each split {validation}."
    )
    return tr(sentence, validation=how, **fields)


def _ridge(facts: Facts) -> str:
    if facts["alpha"]:
        return tr("The output weights had a ridge penalty of {alpha:g}.", **facts)
    return tr("The output weights were solved by the Moore-Penrose pseudo-inverse.")


def _scale(facts: Facts) -> str:
    sentence = SCALES[facts["scale"]]
    return tr(sentence)


def _searched(runs: Sequence[Alike]) -> Iterator[str]:
    """Any other model of ours, by its description."""
    for method, some in grouped(runs, lambda run: run.facts["method"]).items():
        yield tr("In {names}, the model was {model}.", names=names_of(some), model=tr(METHODS[method].description))
    for search, some in grouped(runs, lambda run: run.facts["search"]).items():
        yield tr("In {names}, the search was {search}.", names=names_of(some), search=search_name(search))
    yield from search_sentences(runs)
    yield from say_if(runs, KERNEL | FITTING)


def _rivals(runs: Sequence[Alike]) -> Iterator[str]:
    by_name = grouped(runs, lambda run: run.name)
    models = [_described(name, own) for name, own in by_name.items()]
    yield tr("The comparison included {models}.", models=tr("; ").join(models))
    on_tables = [run for run in runs if METHODS[run.facts["method"]].code]
    for scale, some in grouped(on_tables, lambda run: run.facts.get("scale", "standard")).items():
        if scale == "standard":
            yield tr("For {names}, the inputs were standardised on the training rows.", names=names_of(some))
        elif scale == "minmax":
            yield tr("For {names}, the inputs were scaled to [−1, 1] on the training rows.", names=names_of(some))
    for name, own in by_name.items():
        yield from _tuning(name, having(own, "tuned"))
        yield from _fitted_series(name, having(own, "models"))


def _described(name: str, runs: Sequence[Alike]) -> str:
    facts, one_task = runs[0].facts, len({run.facts["task"] for run in runs}) == 1
    method = METHODS[facts["method"]]
    description = tr(method.by_task.get(facts["task"], method.description) if one_task else method.description)
    if "estimator" in facts:
        call = own_name(facts["estimator"])
        description = tr("{description}, {estimator}", description=description, estimator=call.removesuffix("()"))
    if name.casefold() in description.casefold():
        return description
    return tr("{name}, which is {description}", name=name, description=description)


def _tuning(name: str, runs: Sequence[Alike]) -> Iterator[str]:
    """What is recorded is the first target's."""
    tuned = [run.facts["tuned"] for run in runs]
    keys = distinct(key for values in tuned for key in values)
    chosen = {tr(TUNED.get(key, key)): span((each[key] for each in tuned if key in each), ".3g") for key in keys}
    fields = {"name": name, "values": clauses([f"{key} = {value}" for key, value in chosen.items()])}

    def how(facts: Facts) -> str:
        return tr(
            "{name} was tuned {validation}.",
            validation=validation(facts["validation"], facts.get("folds", 0)),
            **fields,
        )

    yield from say(runs, how)
    if any(run.facts["targets"] > 1 for run in runs):
        yield tr("For the first target, this chose {values}.", **fields)
    elif runs:
        yield tr("This chose {values}.", **fields)


def _fitted_series(name: str, runs: Sequence[Alike]) -> Iterator[str]:
    if runs:
        yield tr(
            "{name} was fitted by statsmodels to the target alone, on at most its latest {count:,} training values; "
            "the form that was chosen was {models}.",
            name=name,
            count=runs[0].facts["most_values"],
            models=listed(distinct(model for run in runs for model in run.facts["models"]), 4, "or"),
        )


def _windows(runs: Sequence[Alike]) -> Iterator[str]:
    if runs:
        sentence = message(
            "To forecast, {names} took a window of past values as inputs, and gave all steps ahead at once."
        )
        yield tr(sentence, names=names_of(runs))
        yield from say(runs, lambda facts: tr("The window's length was {lags}.", **facts) if facts.get("lags") else "")


def _selection(runs: Sequence[Alike]) -> Iterator[str]:
    if runs:
        yield tr(
            "For {names}, a genetic algorithm (GA) first chose a subset of the inputs from each split's training rows "
            "alone. It minimised the validation error of a small ELM, with a penalty for each input kept.",
            names=names_of(runs),
        )
        yield from say(having(runs, "input_validation"), _selection_validation)
        yield from islice(say(runs, _kept_inputs), MOST_SELECTIONS)


def _selection_validation(facts: Facts) -> str:
    return tr("That error was measured {validation}.", validation=validation(facts["input_validation"]))


def _kept_inputs(facts: Facts) -> str:
    if facts.get("input_candidates"):
        sentence = message(
            "Of the {columns:,} inputs, {input_candidates} passed a screen by rank correlation, and {inputs} of "
            "those were kept."
        )
        return tr(sentence, **facts)
    return tr("The GA kept {inputs} of the {columns:,} inputs.", **facts)


def _class_weights(runs: Sequence[Alike]) -> Iterator[str]:
    for text, some in grouped(having(runs, "class_weight"), lambda run: run.facts["class_weight"]).items():
        if text == BALANCED:
            sentence = message("In fitting {names}, each class was weighted inversely to its number of training rows.")
            yield tr(sentence, names=names_of(some))
        else:
            weights = {name: f"{weight:g}" for name, weight in weights_by_class(text).items()}
            sentence = message(
                "In fitting {names}, the class weights were {weights}; any other class had a weight of 1."
            )
            yield tr(sentence, names=names_of(some), weights=amounts(weights))
