"""The ensemble in prose, on a table and on a series."""

from collections.abc import Iterator, Sequence

from gaelm_ray.language import message, tr
from gaelm_ray.report.facts import Alike, Facts, count_of, having, names_of, say, say_if, share_of_runs
from gaelm_ray.report.search_account import search_sentences, validation
from gaelm_ray.report.wording import listed

ACTIVATIONS = {
    "sigmoid": "sigmoid",
    "tanh": "tanh",
    "relu": "ReLU",
    "sine": message("sine"),
    "radial": message("radial basis"),
    "hard_limit": message("hard-limit"),
}
MEMBERS = {
    "rough": message("an ELM with both slow and fast sine nodes"),
    "boxes": message("a network of threshold rules"),
    "margins": message("an ELM fitted by the log loss"),
    "logs": message("an ELM fitted to the logarithm of the target"),
    "smoother": message("smoothers with no correction"),
    "linear": message("smoothers with a linear correction"),
    "nodes": message("smoothers corrected by an ELM with direct links"),
}
SEARCHING = {
    "screened": message("The first population favoured the inputs whose ranks best followed the target."),
    "refined": message("A shorter, second search followed for at least one member."),
}
FITTING = {
    "merged": message("Copies and replicates of a training row counted as one row."),
    "trend": message(
        "A linear trend that the training rows supported was carried on past the end of an input's range."
    ),
}
BLENDING = {
    "blended": message(
        "It averaged {blended} evolved or fixed members, with weights that followed their scores on the training rows "
        "and their errors just before each forecast origin."
    ),
    "effects": message("The effects of the calendar or of inputs known in advance were fitted as well."),
}


def on_tables(runs: Sequence[Alike]) -> Iterator[str]:
    yield tr(
        "In {names}, several ELMs with random hidden layers were combined. A genetic algorithm (GA) evolved how each "
        "of them transforms its inputs, rather than its single weights.",
        names=names_of(runs),
    )
    recorded = having(runs, "members")
    yield from say(recorded, _genes)
    yield from search_sentences(runs)
    if recorded:
        yield tr("Mutation followed the gradient of the marginal likelihood, and the loss had a penalty on the genes.")
        yield from say_if(recorded, SEARCHING)
        yield from say(recorded, _width)
        yield _members(recorded)
        yield from say(recorded, _weights)
        yield from say_if(recorded, FITTING)


def on_series(runs: Sequence[Alike]) -> Iterator[str]:
    yield tr(
        "To forecast, {names} used a genetic algorithm (GA) to evolve exponential smoothers of the level, trend and "
        "seasons, and the lags from which a linear model or an ELM with direct links could correct them.",
        names=names_of(runs),
    )
    yield from search_sentences(runs)
    if recorded := having(runs, "members"):
        yield _members(recorded)
        yield from say_if(recorded, BLENDING)
        yield from say(recorded, _seasons)


def _genes(facts: Facts) -> str:
    genes = [tr("the scale of each input"), tr("the steepness of the nodes")]
    genes += [tr("a rank transform of each input")] if facts["ranks"] else []
    genes += [tr("a rotation of the inputs")] if facts["rotation"] else []
    genes += [] if "alpha" in facts else [tr("the ridge penalty")]
    return tr("The genes set {genes}.", genes=listed(genes))


def _width(facts: Facts) -> str:
    if facts["widened"]:
        return tr(
            "Each island's best genome was then given a new random hidden layer, as wide as its "
            "validation error justified."
        )
    return tr("Each island's best genome was then given a new random hidden layer of the size that was set.")


def _members(runs: Sequence[Alike]) -> str:
    members = []
    for kind in [*ACTIVATIONS, *MEMBERS]:
        if kept := count_of([run for run in runs if kind in run.facts["members"]]):
            name = tr(MEMBERS[kind]) if kind in MEMBERS else tr("an ELM with {kind} nodes", kind=tr(ACTIVATIONS[kind]))
            share = share_of_runs(kept, count_of(runs))
            members.append(name if kept == count_of(runs) else tr("{name} ({details})", name=name, details=share))
    return tr("The final model kept these kinds of member: {members}.", members=listed(members, len(members)))


def _weights(facts: Facts) -> str:
    return tr("The members' weights were chosen {validation}.", validation=validation(facts["chosen_by"]))


def _seasons(facts: Facts) -> str:
    seasons = listed([f"{season:,}" for season in facts["seasons"]], style="or")
    return tr("Seasonality was modelled with a period of {seasons} rows.", seasons=seasons) if seasons else ""
