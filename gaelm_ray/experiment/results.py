"""What `run` and `load_results` give: a folder's tables, with the report's ways of showing them."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from gaelm_ray.language import speaking
from gaelm_ray.stored.results import StoredResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def load_results(folder: str | os.PathLike[str]) -> "Results":
    """Everything in a results folder, also of a job that is unfinished or still running."""
    return Results(Path(folder).expanduser())


class Results(StoredResults):
    """`runs`, `summary`, `comparisons`, `predictions` and `history` are the CSV files' tables, read on first use."""

    def __repr__(self) -> str:
        from gaelm_ray.experiment.summary import summary_table

        with speaking(self.language):
            return summary_table(self)

    def _repr_html_(self) -> str:
        from gaelm_ray.report.page import notebook_view

        with speaking(self.language):
            return notebook_view(self)

    def figures(self, data: str | None = None, repeat: int | None = None) -> dict[str, "Figure"]:
        """The report's figures, under their files' names: of all tables, or of one. `repeat` is the one shown."""
        from gaelm_ray.report.drawing import draw
        from gaelm_ray.report.gallery import Gallery

        with speaking(self.language):
            return {name: draw(exhibit.chart) for name, exhibit in Gallery(self, repeat, data).exhibits.items()}
