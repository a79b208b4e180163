"""What `select_inputs` chose, from the runs' records."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from gaelm_ray.stored.entry import Entry

CHOSEN_COLUMNS = ["data", "method", "input", "chosen", "n", "share"]
ERROR_COLUMNS = ["data", "method", "inputs", "error", "std", "n"]


def chosen_rows(entry: Entry) -> Iterator[tuple[Any, ...]]:
    """In how many splits each input was chosen, the commonest first."""
    if records := _records(entry):
        counts = Counter(place for record in records for place in record["inputs"])
        for place in sorted(range(len(entry.table.columns)), key=lambda place: -counts[place]):
            name, count = entry.table.columns[place].name, counts[place]
            yield entry.data, entry.label, name, count, len(records), count / len(records)


def error_rows(entry: Entry) -> Iterator[tuple[Any, ...]]:
    """For each count of inputs, the least left-out error that was found, over the splits that tried so many."""
    by_count = defaultdict(list)
    for record in _records(entry):
        for count, error in record.get("input_errors", ()):
            by_count[count].append(error)
    for count, errors in sorted(by_count.items()):
        deviation = np.std(errors, ddof=1) if len(errors) > 1 else np.nan
        yield entry.data, entry.label, count, np.mean(errors), deviation, len(errors)


def _records(entry: Entry) -> list[dict[str, Any]]:
    return [record for record in entry.records if "inputs" in record] if entry.settings.get("select_inputs") else []
