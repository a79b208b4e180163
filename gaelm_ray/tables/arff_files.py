"""An ARFF file, whose attributes declare their types."""

import re
from dataclasses import replace
from pathlib import Path

import arff  # SciPy's reader fails on quoted values, strings and all but ASCII
import pandas as pd

from gaelm_ray.errors import InputError
from gaelm_ray.tables.cells import Table
from gaelm_ray.tables.frames import table_of
from gaelm_ray.tables.text import open_text

_ATTRIBUTE = re.compile(r"""\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.IGNORECASE)
_RELATION = re.compile(r"\s*@relation\b.*", re.IGNORECASE)


def read_arff(path: Path, encoding: str | None) -> Table:
    with open_text(path, encoding) as (file, _):
        try:
            content = arff.load(map(_standard, file))
        except UnicodeError:
            raise
        except (arff.ArffException, ValueError) as error:
            reason = " ".join(str(error).split())[:150]
            raise InputError(f"{path.name} cannot be read as ARFF ({reason}): correct it, or save it again") from None
    kinds = dict(content["attributes"])
    frame = pd.DataFrame(content["data"], columns=list(kinds))
    frame = frame.astype({name: "category" for name, kind in kinds.items() if isinstance(kind, list)})
    table = table_of(frame, path.name)
    for index, kind in enumerate(kinds.values()):
        if not isinstance(kind, list):
            table.cells[index] = replace(table.cells[index], declared="text" if kind == "STRING" else "number")
    return table


def _standard(line: str) -> str:
    """A line in the part of ARFF that the library reads rightly: it cuts integers short, and has no dates or ranges."""
    if _RELATION.match(line):
        return "@relation table"
    if not (attribute := _ATTRIBUTE.match(line)):
        return line
    name, kind = attribute.groups()
    if kind.lower().startswith(("integer", "real", "numeric")):
        kind = "numeric"
    elif kind.lower().startswith(("date", "string")):
        kind = "string"
    elif values := re.match(r"\{.*\}", kind):  # without a comment after them
        kind = values[0]
    return f"@attribute {name} {kind}"
