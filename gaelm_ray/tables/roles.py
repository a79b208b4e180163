"""Which columns of a table are the targets, the group and the inputs, and why the others are left out."""

from dataclasses import dataclass, field, replace

import numpy as np

from gaelm_ray.data.dataset import Column
from gaelm_ray.errors import InputError
from gaelm_ray.phrases import phrase
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables import categories, identifiers
from gaelm_ray.tables.arrangement import Arrangement, Survey, is_switched_off
from gaelm_ray.tables.cells import Cells, Table, is_missing
from gaelm_ray.tables.clocks import Read
from gaelm_ray.tables.columns import ColumnReader
from gaelm_ray.tables.copies import COPY, PREDICTION, find_copies
from gaelm_ray.tables.default_target import last_measured, refuse_doubts
from gaelm_ray.tables.names import first_of, listed, position_in, select
from gaelm_ray.tables.targets import read_targets

FEWEST_FORECAST = 30  # values
MOST_REASONS = 12


@dataclass
class Roles:
    """Columns with their values in every row, by their place in the table."""

    inputs: dict[int, Read] = field(default_factory=dict)
    targets: dict[int, Read] = field(default_factory=dict)
    group: dict[int, Read] = field(default_factory=dict)
    arrangement: Arrangement = field(default_factory=Arrangement)
    ungrouped: bool = False  # group = "none"
    forecast: bool = False


def assign_roles(table: Table, settings: DataSettings) -> Roles:
    reader = ColumnReader(table, settings)
    drop, keep, categorical = (select(table, name, getattr(settings, name)) for name in ("drop", "keep", "categorical"))
    ungrouped = is_switched_off(table.names, (settings.group or "",))
    group = select(table, "group", [settings.group] if settings.group and not ungrouped else [])
    if len(group) > 1:
        raise InputError(f"group = {settings.group!r} is several columns: give one")
    unusable = {index: why for index in range(len(table.names)) if (why := _why_unusable(table, index))}
    time = [] if is_switched_off(table.names, settings.time) else select(table, "time", settings.time)
    targets = _choose_targets(reader, {*drop, *group, *time, *unusable})
    if not settings.target and not settings.drop:
        _refuse_twin_tables(table, [index for index, why in unusable.items() if why == "empty"])
    for name, chosen in (("drop", drop), ("group", group), ("time", time)):
        if both := [table.names[index] for index in targets if index in chosen]:
            raise InputError(f"{listed(both)} is both a target and in {name}: take it out of one")
    if settings.horizon and settings.task == "classification":
        raise InputError("horizon forecasts numbers, not classes: leave out task or horizon")
    if settings.horizon:
        reader = ColumnReader(table, replace(settings, task="regression"))
    elif len(table.names) == 1 and not _may_be_forecast(reader, reader.infer(0)):
        raise InputError(
            f"{table.source} has one column only: give inputs and a target, or set separator. If it holds the "
            "targets of another table, give it as target_data"
        )
    roles = Roles(targets=dict(zip(targets, read_targets(reader, targets, categorical), strict=True)))
    roles.ungrouped = ungrouped
    for index in group:
        column, codes = reader.as_categories(index)
        labels = categories.Labels(column.categories, codes)
        labels = categories.settle_spellings(table, index, labels, settings.letter_case)
        roles.group[index] = Column(column.name, "category", labels.names), labels.codes

    left_out = dict.fromkeys(drop, phrase("in drop")) | {i: why for i, why in unusable.items() if i not in drop}
    suspects = _read_inputs(reader, roles, {*left_out, *targets, *group}, keep, categorical)
    target = roles.targets[targets[0]]
    roles.arrangement = Survey(reader, roles.inputs, target, left_out | suspects, roles.group).arrange()
    timeline = roles.arrangement.timeline
    bare = len(table.names) == 1 or (timeline and timeline.columns and roles.inputs.keys() <= set(timeline.columns))
    roles.forecast = bool(settings.horizon or (bare and _may_be_forecast(reader, target)))
    if not roles.forecast:
        _require_inputs(table, roles, left_out, suspects)
        suspects |= _leave_out_copies(roles, keep)
        if not settings.target and not table.target and not (table.headed and timeline):
            refuse_doubts(table, roles.inputs, targets[0], target)
    if left_out or suspects:
        table.notes.append(phrase("Left out {reasons}", reasons=_reasons(table, left_out, suspects)))
    return roles


def _may_be_forecast(reader: ColumnReader, target: Read) -> bool:
    """Whether a table of nothing but time and this target is forecast without being asked."""
    settings = reader.settings
    enough = np.count_nonzero(~np.isnan(target[1])) >= FEWEST_FORECAST
    return bool(enough and target[0].kind == "number" and settings.horizon is None and not settings.test_data)


def _read_inputs(
    reader: ColumnReader, roles: Roles, taken: set[int], keep: list[int], categorical: list[int]
) -> dict[int, str]:
    """Fills `roles.inputs`, and says why any other column that is not `taken` looks like no input."""
    table, suspects = reader.table, {}
    for index, name in enumerate(table.names):
        if index in taken:
            continue
        cells = table.cells[index]
        named = identifiers.is_named_id(name, cells)
        if named and index not in keep + categorical:
            suspects[index] = identifiers.ID
        else:
            roles.inputs[index] = reader.as_categories(index) if index in categorical else reader.infer(index)
    suspects |= _identifiers(table, roles, keep + categorical)
    roles.inputs = {i: reader.settle(i, *read) for i, read in roles.inputs.items() if i not in suspects}
    return suspects


def _require_inputs(table: Table, roles: Roles, left_out: dict[int, str], suspects: dict[int, str]) -> None:
    if not roles.inputs:
        reasons = f": left out {_reasons(table, left_out, suspects)}" if left_out or suspects else ""
        raise InputError(f"{table.source} has no inputs beside the target{reasons}")


def _leave_out_copies(roles: Roles, keep: list[int]) -> dict[int, str]:
    """A clock is no copy, even of a target that rises with it."""
    order = None
    clock: tuple[int, ...] = ()
    if (timeline := roles.arrangement.timeline) is not None:
        clock = timeline.columns
        order = np.lexsort((timeline.times,) if timeline.stations is None else (timeline.times, timeline.stations))
    found = find_copies(roles.inputs, list(roles.targets.values()), order)
    found = {index: why for index, why in found.items() if index not in (*keep, *clock)}
    for index in found:
        del roles.inputs[index]
    return found


def _reasons(table: Table, left_out: dict[int, str], suspects: dict[int, str]) -> str:
    """Copies of the target come first, so that they are always named."""
    ranked = sorted((left_out | suspects).items(), key=lambda item: (item[1] not in (COPY, PREDICTION), item[0]))
    reasons = [phrase("{name} ({why})", name=repr(table.names[index]), why=why) for index, why in ranked[:MOST_REASONS]]
    some = first_of(reasons, len(ranked))
    return phrase("{reasons}; name a column in keep to use it", reasons=some) if suspects else some


def _has_values(cells: Cells) -> bool:
    return not all(map(is_missing, cells.words)) or not np.isnan(cells.largest)


def _why_unusable(table: Table, index: int) -> str | None:
    cells = table.cells[index]
    if not _has_values(cells):
        return phrase("empty")
    if table.headed and position_in(table.names[index]) == index and 2 * cells.filled().sum() < len(cells):
        return phrase("no name, and mostly empty")
    return None


def _refuse_twin_tables(table: Table, empty: list[int]) -> None:
    for gap in empty:
        right = [name for index, name in enumerate(table.names) if index > gap and index not in empty]
        if gap > 1 and right[:gap] == [f"{name} (2)" for name in table.names[:gap]]:
            raise InputError(f"{table.source} holds tables side by side: put one under the other, or drop one")


def _choose_targets(reader: ColumnReader, taken: set[int]) -> list[int]:
    table, settings = reader.table, reader.settings
    if settings.target_data:  # `target` has chosen among that table's columns
        return list(table.target)
    stems = {table.names[index].rsplit(" ", 1)[0].casefold() for index in table.target}
    if table.target and {name.casefold() for name in settings.target} <= stems:  # as a .mat variable's name
        return list(table.target)
    if settings.target:
        return select(table, "target", settings.target)
    free = [index for index in range(len(table.names)) if index not in taken]
    if not free:
        raise InputError(f"{table.source} has no column with values left to predict: give inputs and a target")
    return [last_measured(reader, free)]


def _identifiers(table: Table, roles: Roles, wanted: list[int]) -> dict[int, str]:
    """The inputs whose values show them to be row numbers or IDs."""
    found = {
        index: why
        for index, read in roles.inputs.items()
        if index not in wanted and (why := identifiers.why_identifier(table, index, *read))
    }
    if len(roles.inputs) == 1:  # a curve over 1, 2, 3 has nothing else to go by
        regression = all(column.kind == "number" for column, _ in roles.targets.values())
        return {index: why for index, why in found.items() if not (regression and why == identifiers.ROW_NUMBERS)}
    if not table.headed and 0 in roles.inputs and 0 not in [*found, *wanted] and roles.inputs[0][0].kind == "number":
        first, others = roles.inputs[0][1], (roles.inputs | roles.targets).items()
        numbers = [values for index, (column, values) in others if index and column.kind == "number"]
        from_file = table.lines is not None
        if from_file and (identifiers.is_unnamed_id(first, numbers) or identifiers.numbers_subjects(first, numbers)):
            found[0] = identifiers.ID
    return found
