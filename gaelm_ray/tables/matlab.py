"""The variables of a .mat file as one table."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gaelm_ray.errors import InputError
from gaelm_ray.phrases import phrase
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables.cells import Cells, Table, cells_of
from gaelm_ray.tables.names import find_names, listed, nameless, position_in
from gaelm_ray.tables.variables import read_variables

_PAIRS = (  # what people call targets, and the inputs that go with them
    ("t", ("p", "x")),
    ("y", ("x",)),
    ("output", ("input",)),
    ("out", ("in",)),
    ("target", ("input", "data", "feature")),
    ("labels", ("data", "x")),
    ("label", ("data", "feature", "features", "x")),
    ("gnd", ("fea",)),
)


class _Workspace:
    """A file's matrices and vectors, without its scalars."""

    def __init__(self, path: Path, settings: DataSettings) -> None:
        self.source, self.settings, self.arrays = path.name, settings, read_variables(path)
        if not self.arrays:
            raise InputError(
                f"{path.name} holds no matrix: save a MATLAB table with writetable, or as arrays with table2array"
            )

    def unclear(self, problem: str, mend: str = "the inputs and then the target, as in P,T") -> InputError:
        sizes = ", ".join(f"{name} ({'x'.join(map(str, a.shape))})" for name, a in self.arrays.items())
        return InputError(f"{self.source} {problem}: set variables to {mend}; it holds {sizes}")

    def unoriented(self, name: str) -> InputError:
        return InputError(
            f"{self.source} does not show whether the samples of {name} "
            f"({'x'.join(map(str, self.arrays[name].shape))}) are its rows: set samples to 'rows' or 'columns'"
        )

    def find(self, wanted: Sequence[str]) -> list[str]:
        names = list(self.arrays)
        return [names[index] for index in find_names(wanted, names) if index is not None]

    def partner(self, target: str) -> str | None:
        """The inputs that a target's name points to, as T_train does to P_train."""
        for word, inputs in _PAIRS:
            for found in re.finditer(word, target, re.IGNORECASE):
                guesses = [target[: found.start()] + name + target[found.end() :] for name in inputs]
                for name in self.find(guesses):
                    if name != target and self.counts([name, target]):
                        return name
        return None

    def counts(self, names: Sequence[str]) -> set[int]:
        """The numbers of samples that all of these variables could have."""
        axes = {None: slice(None), "rows": slice(0, 1), "columns": slice(-1, None)}[self.settings.samples]
        return set.intersection(*(set(self.arrays[name].shape[axes]) for name in names))

    def for_training(self) -> list[str]:
        """The variables to read, the targets last."""
        names = list(self.arrays)
        if targets := self.find(self.settings.target):
            partner = self.partner(targets[0])
            others = [name for name in names if name not in targets and self.counts([name, *targets])]
            if partner or len(others) == 1 or (others and all(self.arrays[name].ndim == 1 for name in others)):
                return [*([partner] if partner else others), *targets]
            if others or (len(targets) == 1 and self.arrays[targets[0]].ndim == 1):
                raise self.unclear(f"does not show which inputs go with {targets[0]}")
        pairs = [[partner, name] for name in names if (partner := self.partner(name))]
        if len(pairs) > 1:
            pairs = [pair for pair in pairs if "train" in pair[1].lower() or pair[1].lower() in dict(_PAIRS)]
        if len(pairs) == 1:
            return pairs[0]
        if len(names) == 1:
            return names
        if len(names) == 2 and self.counts(names) and {self.arrays[name].ndim for name in names} == {1, 2}:
            return sorted(names, key=lambda name: -self.arrays[name].ndim)
        raise self.unclear("does not show which variables to read")

    def for_columns(self, expected: Sequence[str], among: Sequence[str]) -> list[str]:
        """The variables that hold a model's columns: those of the same names, or the one that fits."""
        stems = list(dict.fromkeys(map(_stem, expected)))
        if len(same := self.find(stems)) == len(stems):
            return same
        fitting = [name for name, array in self.arrays.items() if {len(expected), len(among)} & set(array.shape)]
        if len(self.arrays) == 1 or len(fitting) == 1:
            return fitting or list(self.arrays)
        raise self.unclear("does not show which variables to read", "the ones that hold the model's inputs")

    def width(self, names: Sequence[str], expected: Sequence[str], among: Sequence[str]) -> int:
        """How many columns to look for. For a model that chose its inputs, a variable may hold those or all."""
        if len(names) > 1 or len(among) <= len(expected):
            return len(expected)
        [name] = names
        chosen, whole = (list(map(_stem, columns)).count(name) or len(columns) for columns in (expected, among))
        shape = (*self.arrays[name].shape, 1)[:2]
        fits_both = chosen != whole and {chosen, whole} == set(shape)
        if fits_both and self.arrays[name].ndim == 1:
            raise InputError(
                f"{self.source} does not show whether the {whole} values of {name} are one sample of all inputs, or "
                f"{whole} samples of the chosen one: give them as a table with a header"
            )
        if fits_both and not self.settings.samples:
            raise self.unoriented(name)
        return whole if whole in shape else chosen

    def oriented(self, names: Sequence[str], width: int) -> list[np.ndarray]:
        """Each variable with its samples in rows. `width` is the number of columns that a model wants, or 0."""
        arrays = [self.arrays[name] for name in names]
        if len(arrays) == 1 and arrays[0].shape == (width,) and width > 1:
            return [arrays[0][None]]
        counts = self.counts(names)
        if not counts:
            raise self.unclear(f"has unlike numbers of samples in {listed(names)}")
        if len(counts) > 1 and width in counts:
            counts.remove(width)
        count = max(counts)
        square = any(array.shape == (count, count) for array in arrays)
        wide = len(counts) > 1 and len(arrays) == 1 and arrays[0].shape[0] != count
        if (square or wide) and not self.settings.samples:
            raise self.unoriented(names[0])
        turned = self.settings.samples == "columns"
        return [(a.T if turned or len(a) != count else a).reshape(count, -1) for a in arrays]


def _stem(column: str) -> str:
    """The variable that a column came from."""
    return re.sub(r" [0-9]+$", "", column)


def _cells(column: np.ndarray) -> Cells:
    if column.dtype.kind in "biuf":
        return Cells(column.astype(np.float64))
    return cells_of(cell if np.size(cell) else None for cell in column)


def read_matlab(path: Path, settings: DataSettings, expected: Sequence[str], among: Sequence[str]) -> Table:
    """`expected` are the columns of a model, when the file is read for one, and `among` those that it chose from."""
    space = _Workspace(path, settings)
    names = space.find(settings.variables)
    if len(names) < len(settings.variables):
        raise space.unclear(f"lacks some of {listed(settings.variables)}")
    names = names or (space.for_columns(expected, among) if expected else space.for_training())
    arrays = space.oriented(names, space.width(names, expected, among))
    targets = [name for name in space.find(settings.target) if name in names] or names[-1:]
    if settings.target_data and settings.variables:
        targets = []
    table = Table(path.name, [], [], headed=False)
    for name, array in zip(names, arrays, strict=True):
        is_target = len(names) > 1 and name in targets
        if is_target and settings.task != "regression" and _is_one_hot(array):
            table.notes.append(
                phrase("Read the one-hot {name} as the classes 1 to {last}", name=name, last=array.shape[1])
            )
            cells = [replace(_cells(array.argmax(axis=1) + 1), declared="category")]
        else:
            cells = [_cells(column) for column in array.T]
        table.target += tuple(range(len(table.cells), len(table.cells) + len(cells))) if is_target else ()
        table.names += [name] if len(cells) == 1 else [f"{name} {n + 1}" for n in range(len(cells))]
        table.cells += cells
    if len(names) == 1 and (not expected or position_in(expected[0]) is not None):
        table.names = [nameless(index) for index in range(len(table.cells))]
    unused = [name for name in space.arrays if name not in names]
    if unused:
        table.notes.append(
            phrase("Read the variables {names}, and not {others}", names=listed(names), others=listed(unused))
        )
    else:
        table.notes.append(phrase("Read the variables {names}", names=listed(names)))
    return table


def _is_one_hot(array: np.ndarray) -> bool:
    numeric = array.shape[1] > 1 and array.dtype.kind in "biuf"
    return bool(numeric and np.isin(array, (0, 1)).all() and (array.sum(axis=1) == 1).all())
