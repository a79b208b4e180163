"""Which labels are compared with which. Pairs follow from the labels' settings, never from their scores.

`group` is the entries of one table, in the order of their labels.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from gaelm_ray.catalog import GENETIC, METHODS
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.labels import base_of

SWITCHES = ("select_inputs", "class_weight")  # a method is compared with itself, with and without each
MOST_EVOLVED = 12  # more are compared as a grid is
Pair = tuple[Entry, Entry]


def is_evolved(entry: Entry) -> bool:
    return METHODS[entry.settings["method"]].role == "evolved"


def is_genetic(entry: Entry) -> bool:
    """Whether our GA is its search."""
    breeds = set(GENETIC) <= set(METHODS[entry.settings["method"]].uses)
    return breeds and entry.settings.get("search", "ga") == "ga"


def is_grid(group: Sequence[Entry]) -> bool:
    """Whether the labels explore a setting. Another search, or a switch, makes a method to compare instead."""
    kinds = _alike(group, "search", *SWITCHES)
    bases = [base for kind in kinds for base in {base_of(entry.label) for entry in kind}]
    return len(set(bases)) < len(bases) or len(_alike(filter(is_evolved, group), *SWITCHES)) > MOST_EVOLVED


def baseline_of(group: Sequence[Entry]) -> Entry:
    """The first label that is not a GA, which is the plain ELM if there is one, with as few switches as it has."""
    first = next((entry for entry in group if not is_genetic(entry)), group[0])
    return min(_variants_of(first, group), key=_switches_on)


def switch_between(entry: Entry, other: Entry) -> str | None:
    """The switch in which alone two labels differ, if they do."""
    changed = [name for name in entry.settings | other.settings if entry.settings.get(name) != other.settings.get(name)]
    return changed[0] if len(changed) == 1 and changed[0] in SWITCHES else None


def pairs_of(group: Sequence[Entry]) -> list[Pair]:
    """Each evolved label against every other method. In a grid, or with none, each label against the baseline.

    A method that was run with and without a switch is met in its most alike form, and is compared with itself.
    """
    baselines, leaders = _variants_of(baseline_of(group), group), list(filter(is_evolved, group))
    if is_grid(group) or not leaders:
        leaders, opponents = list(group), [baselines]
    else:
        opponents = _alike(group, *SWITCHES)
    places = {entry: place for place, entry in enumerate(group)}

    def standing(entry: Entry) -> tuple[int, ...]:
        """The higher one is named first."""
        return entry not in baselines, is_genetic(entry), is_evolved(entry), places[entry]

    pairs = set(_switched_pairs(group))
    for entry in leaders:
        for variants in opponents:
            if (other := _most_like(entry, variants)) is not entry:
                pairs.add((entry, other) if standing(entry) > standing(other) else (other, entry))
    return sorted(pairs, key=lambda pair: (places[pair[0]], is_genetic(pair[1]), places[pair[1]]))


def _switched_pairs(group: Sequence[Entry]) -> Iterator[Pair]:
    for switch in SWITCHES:
        for variants in _alike(group, switch):
            without = min(variants, key=_switches_on)
            yield from ((entry, without) for entry in variants if entry is not without)


def _most_like(entry: Entry, variants: list[Entry]) -> Entry:
    def distance(other: Entry) -> tuple[int, int]:
        return sum(entry.settings.get(name) != other.settings.get(name) for name in SWITCHES), _switches_on(other)

    return min(variants, key=distance)


def _switches_on(entry: Entry) -> int:
    return sum(name in entry.settings for name in SWITCHES)


def _variants_of(entry: Entry, group: Sequence[Entry]) -> list[Entry]:
    return next(variants for variants in _alike(group, *SWITCHES) if entry in variants)


def _alike(entries: Iterable[Entry], *apart_from: str) -> list[list[Entry]]:
    """The entries, gathered by their other settings."""
    found = defaultdict(list)
    for entry in entries:
        found[frozenset(item for item in entry.settings.items() if item[0] not in apart_from)].append(entry)
    return list(found.values())
