"""What each input may be: what the table shows of it, unless the user says otherwise."""

from contextlib import suppress

import numpy as np

from gaelm_ray.data.sums import WIDEST, Sum, find_sums
from gaelm_ray.errors import InputError
from gaelm_ray.optimizing.request import Request
from gaelm_ray.optimizing.space import Space, Variable
from gaelm_ray.subject import Subject
from gaelm_ray.tables.names import listed

CODED_LEVELS = [-1, 0, 1]  # of a designed experiment, between which it is meant to be read
MOST_FREE = 200
MANY_DAYS = 30  # over so many, the time of day is not searched


class Domains:
    """The table's columns that take part, with their gaps filled, and the sums that they keep."""

    def __init__(self, subject: Subject, request: Request) -> None:
        self.subject = subject
        self.found = _table_sums(subject)
        summed = {place for total in self.found for place in total.columns}
        self.places = [*subject.places, *sorted((summed | request.places) - set(subject.places))]
        self.columns, raw = zip(*map(subject.column_at, self.places), strict=True)
        self.known = [values[~np.isnan(values)] for values in raw]
        self.values = np.column_stack([np.nan_to_num(each, nan=self._fill(index)) for index, each in enumerate(raw)])

    def space(self, request: Request) -> Space:
        variables = [self._variable(index, request) for index in range(len(self.places))]
        sums = [
            total._replace(columns=tuple(map(self.places.index, total.columns)))
            for total in (*request.sums, *self._kept_sums(request))
        ]
        space = Space(variables, sums)
        for total in sums:
            least, most = space.low[list(total.columns)].sum(), space.high[list(total.columns)].sum()
            if max(least - total.high, total.low - most) > 1e-9 * max(-least, most):
                raise InputError(
                    f"{self.describe(total)}, but within their limits they give {least:g} to {most:g}: "
                    "change sum, fix or bound"
                )
        return space

    def check_width(self, space: Space) -> None:
        if (free := int((space.low < space.high).sum())) > MOST_FREE:
            raise InputError(
                f"{free:,} inputs are free, and optimize searches at most {MOST_FREE}: "
                "fit the model with select_inputs, or drop those that nobody can set"
            )

    def describe(self, total: Sum) -> str:
        """Of a sum over variables."""
        names = listed([self.columns[index].name for index in total.columns])
        return f"{names} must add up to " + (f"{total.low:g}" if total.low == total.high else spell_ends(total[1:]))

    def notes(self, request: Request, space: Space) -> list[str]:
        """What was decided for the user."""
        notes = []
        for total in self._kept_sums(request):
            parts = listed([self.columns[self.places.index(place)].name for place in total.columns])
            notes.append(f"Kept the sum of {parts} at {total.low:g}, as in every row")
        left = [
            variable
            for place, variable in zip(self.places, space.variables, strict=True)
            if not any(place in given for given in (request.whole, request.choices))
        ]
        numbers = [each for each in left if each.column.kind == "number" and each.low < each.high]
        if names := [each.column.name for each in numbers if each.whole or each.choices is not None]:
            notes.append(f"Kept {listed(names)} to whole numbers or two levels, as in the table; continuous lifts that")
        if names := [each.column.name for each in left if each.column.kind == "date" and each.low == each.high]:
            notes.append(f"Held {listed(names)} at the latest date, as the rows are in its order; bound lifts that")
        if names := [column.name for column in self.columns[len(self.subject.places) :]]:
            notes.append(f"The model does not use {listed(names)}")
        return notes

    def _fill(self, index: int) -> float:
        """The commonest category or the mean: of the training rows, if the table's column is empty."""
        known, is_category = self.known[index], self.columns[index].kind == "category"
        if len(known):
            return float(np.bincount(known.astype(np.intp)).argmax() if is_category else known.mean())
        encoder = self.subject.model.encoder
        if not (own := encoder.source == index).any():
            return 0
        return float(encoder.level[own][encoder.fill[own].argmax()] if is_category else encoder.fill[own][0])

    def _kept_sums(self, request: Request) -> list[Sum]:
        return [total for total in self.found if total.columns not in {given.columns for given in request.sums}]

    def _variable(self, index: int, request: Request) -> Variable:
        place, column, known = self.places[index], self.columns[index], self.known[index]
        levels = np.unique(known if len(known) else self.values[:, index])
        if place in request.choices:
            return self._chosen(index, request)
        bounded, whole = place in request.bounds, request.whole.get(place)
        two_levels = len(levels) <= 2 and column.kind == "number" and levels.tolist() != [0, 1]
        if column.kind == "category" or (two_levels and whole is None and not bounded):
            return Variable(column, levels[0], levels[-1], choices=levels)
        low, high = self._usual_ends(index, levels)
        if column.kind == "date" and _in_order(known) and not bounded and place not in {g.place for g in request.goals}:
            return Variable(column, high, high)
        if whole is None:
            whole = not (levels % 1).any() and levels.tolist() != CODED_LEVELS
            whole = whole or (column.kind == "date" and high - low > MANY_DAYS)
        asked = request.bounds.get(place, (low, high))
        least, most = (end if np.isfinite(end) else usual for end, usual in zip(asked, (low, high), strict=True))
        if least > most:
            raise InputError(f"bound leaves {column.name!r} no value within the table's range: give both ends")
        if whole and np.ceil(least) > np.floor(most):
            raise InputError(f"{column.name!r} has no whole number within its limits: widen them, or use continuous")
        return Variable(column, np.ceil(least), np.floor(most), True) if whole else Variable(column, least, most)

    def _chosen(self, index: int, request: Request) -> Variable:
        place, column = self.places[index], self.columns[index]
        choices = np.array(request.choices[place], float)
        low, high = request.bounds.get(place, (-np.inf, np.inf))
        if choices[0] < low or choices[-1] > high or (request.whole.get(place) and (choices % 1).any()):
            raise InputError(f"fix gives {column.name!r} a value that bound or whole forbids: change one of them")
        return Variable(column, choices[0], choices[-1], choices=choices)

    def _usual_ends(self, index: int, levels: np.ndarray) -> tuple[float, float]:
        """The part of the table's range that the model was fitted on, or all of it if there is no such part."""
        ranges = self.subject.model.ranges
        if ranges is not None and index < len(ranges.low):
            low, high = np.fmax(levels[0], ranges.low[index]), np.fmin(levels[-1], ranges.high[index])
            if low < high:
                return low, high
        return levels[0], levels[-1]


def spell_ends(ends: tuple[float, ...]) -> str:
    return ":".join(f"{end:g}" if np.isfinite(end) else "" for end in ends)


def _table_sums(subject: Subject) -> list[Sum]:
    """By the table's places. Columns that the model does not use count too, since they limit those that it does."""
    places = subject.places if len(subject.table.names) > WIDEST else range(len(subject.table.names))
    numbers = {}
    for place in sorted(set(places) - set(subject.target_places)):
        with suppress(InputError):
            column, values = subject.column_at(place)
            if column.kind == "number":
                numbers[place] = values
    found = find_sums(np.column_stack(list(numbers.values()))) if numbers else []
    sums = [total._replace(columns=tuple(list(numbers)[index] for index in total.columns)) for total in found]
    return [total for total in sums if set(total.columns) & set(subject.places)]


def _in_order(dates: np.ndarray) -> bool:
    """Such a date is the table's clock, and the past cannot be chosen. It may start again, for each station."""
    steps = np.sign(np.diff(dates))
    return bool(abs(steps.sum()) >= 0.8 * np.abs(steps).sum())
