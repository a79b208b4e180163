"""Charts of one repeat's test rows."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from gaelm_ray.report.charts import MEASURED, Exhibit, Matrix, Plot, Scale, Trace, evenly
from gaelm_ray.report.view import View

MOST_IN_LINE = 120
MOST_SCATTERED = 250
MOST_CLASSES = 18
MOST_PLOTTED_CLASSES = 10


class Predictions:
    def __init__(self, view: View) -> None:
        self.view = view

    @cached_property
    def _tested(self) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
        """The rows' times, measured values and each featured label's predictions. Every label has the same splits."""
        found = [entry.tested(self.view.repeats[self.view.repeat]) for entry in self.view.featured]
        dataset, index = self.view.lead.dataset, found[0].places
        times = dataset.rows if dataset.times is None else dataset.times.argsort(kind="stable").argsort() + 1
        return times[index], dataset.targets[index], [tested.predicted for tested in found]

    def exhibits(self, target: int) -> Iterator[Exhibit]:
        view, (rows, actual, predicted) = self.view, self._tested
        actual, predicted = actual[:, target], [values[:, target] for values in predicted]
        words, which = view.which(target)
        charts = (
            self._classes(target, actual, predicted) if view.classes else self._numbers(target, rows, actual, predicted)
        )
        for (kind, *rest), title, caption, chart, _ in charts:
            yield Exhibit((kind, *words, *rest), title, f"{view.repeat_note} {caption}".strip(), chart, which)

    def _traces(self, x: np.ndarray, values: list[np.ndarray], line: bool = False) -> list[Trace]:
        return [
            Trace(self.view.name(entry), x, y, self.view.style(entry), line, not line or len(x) <= 20)
            for entry, y in zip(self.view.featured, values, strict=True)
        ]

    def _numbers(
        self, target: int, rows: np.ndarray, actual: np.ndarray, predicted: list[np.ndarray]
    ) -> Iterator[Exhibit]:
        name, in_order = self.view.targets[target], self.view.table.splitter.kind == "ordered"
        rising = np.argsort(actual, kind="stable")
        if in_order:
            shown = np.argsort(rows)[:MOST_IN_LINE]
            x, across = (
                rows[shown],
                Scale("Row" if self.view.lead.dataset.times is None else "Row, in order of time", whole=True),
            )
            note = f"The first {len(shown)} of the {len(rows):,} test rows." if len(shown) < len(rows) else ""
        else:
            places = evenly(len(rows), MOST_IN_LINE)
            shown, x, across = rising[places], places + 1, Scale("Test rows, in order of measured value", whole=True)
            note = _thinned(len(shown), len(rows))
        traces = self._traces(x, [values[shown] for values in predicted], in_order)
        measured = Trace("Measured", x, actual[shown], MEASURED, markers=False)
        yield Exhibit(
            ("values",), "Measured and predicted values", note, Plot([measured, *traces], across, Scale(name))
        )
        traces = self._traces(x, [values[shown] - actual[shown] for values in predicted], in_order)
        errors = Plot(traces, across, Scale(f"Error in {name}"), "zero")
        yield Exhibit(("errors",), "Errors", f"Predicted minus measured. {note}", errors)
        shown = rising[evenly(len(rows), MOST_SCATTERED)]
        traces = self._traces(actual[shown], [values[shown] for values in predicted])
        parity = Plot(traces, Scale(f"Measured {name}"), Scale(f"Predicted {name}"), "diagonal")
        caption = f"A point on the line is exact. {_thinned(len(shown), len(rows))}"
        yield Exhibit(("parity",), "Predicted against measured", caption, parity)

    def _classes(self, target: int, actual: np.ndarray, predicted: list[np.ndarray]) -> Iterator[Exhibit]:
        names = list(self.view.table.target_columns[target].categories)
        actual, predicted = actual.astype(np.intp), [values.astype(np.intp) for values in predicted]
        if len(names) <= MOST_PLOTTED_CLASSES:
            places = evenly(len(actual), MOST_IN_LINE)
            shown = np.argsort(actual, kind="stable")[places]
            # Each label has a lane of its own beside the measured class, so that none hides another.
            lanes = np.array([1, -1, -2] if len(predicted) == 3 else [1, -1])[: len(predicted)] * 0.13
            traces = self._traces(places + 1, [v[shown] + lane for v, lane in zip(predicted, lanes, strict=True)])
            measured = Trace("Measured", places + 1, actual[shown], MEASURED, line=False)
            across = Scale("Test rows, in order of measured class", whole=True)
            plot = Plot([measured, *traces], across, Scale(self.view.targets[target], tuple(names)))
            caption = f"A mark away from the measured class is a mistake. {_thinned(len(shown), len(actual))}"
            yield Exhibit(("values",), "Measured and predicted classes", caption, plot)
        place, note = np.arange(len(names)), ""
        if len(names) > MOST_CLASSES:
            common = np.sort(np.argsort(-np.bincount(actual, minlength=len(names)), kind="stable")[: MOST_CLASSES - 1])
            place[:] = len(common)
            place[common] = np.arange(len(common))
            note = f" The {len(names) - len(common):,} rarest classes are joined, and mistakes among them do not show."
            names = [*(names[index] for index in common), "(others)"]
        for entry, values in zip(self.view.featured, predicted, strict=True):
            counts = np.bincount(place[actual] * len(names) + place[values], minlength=len(names) ** 2)
            label = self.view.name(entry)
            matrix = Matrix(names, counts.reshape(len(names), -1), f"Class predicted by {label}")
            right = f"{(actual == values).sum():,} of {len(actual):,} test rows are right."
            caption = f"{right} Shade is the share of the measured class.{note}"
            yield Exhibit(("confusion", entry.label), f"Confusion matrix of {label}", caption, matrix)


def _thinned(shown: int, rows: int) -> str:
    return f"{shown} of the {rows:,} test rows are drawn, evenly spaced." if shown < rows else ""
