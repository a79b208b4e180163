"""Where a model's columns lay in the table that it was fitted to. After `select_inputs` they are only some."""

from typing import NamedTuple

from gaelm_ray.model.model import Model


class Support(NamedTuple):
    names: list[str]  # of all the table's inputs
    places: list[int]  # of the model's among them

    @property
    def is_whole(self) -> bool:
        return len(self.places) == len(self.names)


def support_of(model: Model) -> Support:
    record = model.about.get("record", {})
    if "table_columns" in record:
        return Support(record["table_columns"], record["inputs"])
    return Support([column.name for column in model.columns], list(range(len(model.columns))))
