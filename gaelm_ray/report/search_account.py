"""A search in prose: who searched, for how long, and what for."""

from collections.abc import Iterator, Sequence

from gaelm_ray.catalog import SEARCH_NAMES
from gaelm_ray.language import message, tr, tr_count
from gaelm_ray.report.facts import Alike, Facts, having, say, say_if
from gaelm_ray.report.wording import own_name

LOSSES = {
    "mse": message("the mean squared error"),
    "mae": message("the mean absolute error"),
    "error": message("the misclassification rate"),
    "hinge": message("the squared hinge loss"),
    "by_step": message("a weighted geometric mean, over the steps ahead, of the scaled absolute error"),
}
VALIDATIONS = {
    "train": message("on the training rows themselves, with no validation"),
    "holdout": message("on all training rows, with a random quarter of them held out from the fit"),
    "holdout_latest": message("on all training rows, with the latest quarter of them held out from the fit"),
    "leave_one_out": message("by leave-one-out validation on the training rows"),
    "folds": message("by cross-validation on the training rows"),
    "unit_folds": message("by cross-validation on the training rows, with related rows kept in one fold"),
    "forward": message("by forward validation on the training rows, with each period predicted from earlier rows"),
    "blocked": message("by blocked cross-validation over periods of the training rows"),
    # All that the settings tell of a run with no record:
    "held_out": message("on all training rows, with part of them held out from the fit"),
    "left_out": message("on training rows that were left out of the fit"),
}
IN_FOLDS = {
    "folds": message("by {folds}-fold cross-validation on the training rows"),
    "unit_folds": message("by {folds}-fold cross-validation on the training rows, with related rows kept in one fold"),
}
SELECTIONS = {
    "roulette": message("roulette-wheel selection"),
    "tournament": message("tournament selection"),
    "rank": message("rank selection"),
}
CROSSOVERS = {
    "one_point": message("one-point crossover"),
    "multi_point": message("multi-point crossover"),
    "uniform": message("uniform crossover"),
    "blend": message("blend crossover"),
}
SURVIVALS = {
    "elitist": message("The best of the parents and children survived."),
    "roulette": message("The survivors were drawn from the parents and children by roulette wheel."),
}
DETAILS = {
    "separable": message("As the genome was long, only a diagonal covariance matrix was adapted."),
    "searched_rows": message("The search used a random sample of {searched_rows} of the training rows."),
}


def search_name(search: str) -> str:
    if search in SEARCH_NAMES:
        return tr(SEARCH_NAMES[search].description)
    return tr("a user-defined search, {name}", name=own_name(search))


def validation(kind: str, folds: int = 0) -> str:
    """How or where an error was measured."""
    if kind == "blocked" and not folds:  # the series was too short for any
        kind = "train"
    return tr(IN_FOLDS[kind], folds=folds) if folds and kind in IN_FOLDS else tr(VALIDATIONS[kind])


def search_sentences(runs: Sequence[Alike]) -> Iterator[str]:
    searched = having(runs, "search")
    for topic in (_budget, _patience, _loss):
        yield from say(searched, topic)
    for topic in (_operators, _offspring, _survival):
        yield from say(having(searched, "operators"), topic)
    yield from say_if(searched, DETAILS)


def _budget(facts: Facts) -> str:
    if "population" not in facts:
        return ""
    if "max_evaluations" in facts:
        if "islands" in facts:
            return tr(
                "The search ran on {islands} separate islands, which had a population of {population:,} each and "
                "shared a budget of {max_evaluations:,} fitness evaluations.",
                **facts,
            )
        return tr(
            "The search had a population of {population:,} and a budget of {max_evaluations:,} fitness evaluations.",
            **facts,
        )
    count = 1 if facts["generations"] == "1" else 2
    if "islands" in facts:
        return tr_count(
            "The search ran for {generations} generation on {islands} separate islands, with a population of "
            "{population:,} each.",
            "The search ran for {generations} generations on {islands} separate islands, with a population of "
            "{population:,} each.",
            count,
            **facts,
        )
    if "patience" in facts and "folds" not in facts:  # there is no record of when it stopped
        return tr("The search had a population of {population:,} and a generation limit of {generations}.", **facts)
    return tr_count(
        "The search ran for {generations} generation with a population of {population:,}.",
        "The search ran for {generations} generations with a population of {population:,}.",
        count,
        **facts,
    )


def _patience(facts: Facts) -> str:
    if "patience" not in facts:
        return ""
    return tr_count(
        "It was set to stop after {count:,} generation without a gain.",
        "It was set to stop after {count:,} generations in a row without a gain.",
        facts["patience"],
    )


def _loss(facts: Facts) -> str:
    if not (loss := facts.get("loss")):
        return ""
    name = tr(LOSSES[loss]) if loss in LOSSES else tr("a user-defined loss, {name}", name=own_name(loss))
    how = validation(facts["validation"], facts.get("folds", 0))
    return tr("The search minimised {loss}, measured {validation}.", loss=name, validation=how)


def _operators(facts: Facts) -> str:
    operators = facts["operators"]
    selection, crossover = SELECTIONS[operators["selection"]], CROSSOVERS[operators["crossover"]]
    return tr(
        "The GA used {selection}, {crossover} with probability {crossover_rate:g} for each pair, and mutation with "
        "probability {mutation_rate:g} for each child.",
        selection=tr(selection),
        crossover=tr(crossover),
        crossover_rate=operators["crossover_rate"],
        mutation_rate=operators["mutation_rate"],
    )


def _offspring(facts: Facts) -> str:
    count = facts["operators"]["offspring"]
    if count in (None, facts.get("population")):
        return ""
    return tr_count(
        "A population bred {count:,} child in each generation.",
        "A population bred {count:,} children in each generation.",
        count,
    )


def _survival(facts: Facts) -> str:
    sentence = SURVIVALS[facts["operators"]["survival"]]
    return tr(sentence)
