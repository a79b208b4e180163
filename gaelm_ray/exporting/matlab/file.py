"""The `.m` file and its `.mat` file.

The source has only the parts that the model needs. It is ASCII, which reads alike in any code page, and a user's words
stand in it only in comments.
"""

import hashlib
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from scipy.io import savemat

from gaelm_ray import __version__
from gaelm_ray.data.dataset import Column
from gaelm_ray.errors import InputError
from gaelm_ray.exporting.matlab.arrays import Variables, as_matlab, reading_variables, table_variables
from gaelm_ray.exporting.matlab.series_arrays import series_variables
from gaelm_ray.exporting.signature import Signature
from gaelm_ray.forecast.blend import Blend
from gaelm_ray.model.model import Model

FORMULAS = {
    "sigmoid": "1 ./ (1 + exp(-z))",
    "tanh": "tanh(z)",
    "sine": "sin(z)",
    "relu": "max(z, 0)",
    "radial": "exp(-z .^ 2)",
    "hard_limit": "double(z >= 0)",
}
RESERVED = re.compile(  # the keywords of MATLAB and Octave, and the functions that we call without brackets
    r"break|case|catch|classdef|continue|do|else|elseif|end|for|function|global|if|otherwise|parfor|persistent|return"
    r"|spmd|switch|try|until|while|end(if|for|while|switch|function)|Inf|NaN|pi|true|false|nargin|nargout|table"
)
LONGEST_NAME = 63
MOST_LISTED, MOST_CATEGORIES, LONGEST_WORD = 60, 8, 60  # in the help text
MAT_HEADER = 116  # bytes of text, which hold the time


def contents(signature: Signature, out: Path) -> dict[Path, bytes]:
    model = signature.model
    own = table_variables(signature, model) if isinstance(model, Model) else series_variables(signature, model)
    variables = reading_variables(signature) | own
    identity = hashlib.sha256(_mat_file(variables)[MAT_HEADER:]).hexdigest()[:16]
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        line_statement_prefix="%#",
        variable_start_string="<<",
        variable_end_string=">>",
        keep_trailing_newline=True,
    )
    fields = {"identity": identity} | _parts_needed(signature, variables) | _help_fields(signature)
    _check_name(out, templates.get_template("main.m").render(fields, name="_"))
    source = templates.get_template("main.m").render(fields, name=out.stem)
    source = source.replace("end\nfunction", "end\n\nfunction")  # a line of the template takes blank ones with it
    return {out: source.encode("ascii"), out.with_suffix(".mat"): _mat_file(variables | {"identity": identity})}


def _mat_file(variables: Variables) -> bytes:
    savemat(file := io.BytesIO(), as_matlab(variables))
    return file.getvalue()


def _check_name(out: Path, source: str) -> None:
    """A function is called by its file's name, and hides any other of that name."""
    name, code = out.stem, re.sub(r"(?m)^%.*|  % .*", "", source)
    if not re.fullmatch(rf"[A-Za-z][A-Za-z0-9_]{{0,{LONGEST_NAME - 1}}}", name):
        cause = f"a function's name is up to {LONGEST_NAME} English letters, digits and _, and begins with a letter"
    elif RESERVED.fullmatch(name) or re.search(rf"(?<![\w.]){name}\(|@{name}\b", code):
        cause = f"{name!r} has another meaning there"
    else:
        return
    words = "_".join([*re.findall(r"[A-Za-z][A-Za-z0-9]*", name), "model"])
    mended = out.with_stem(words if len(words) <= LONGEST_NAME else "model")
    raise InputError(f"out = {out} could not be called in MATLAB, as {cause}: give a name such as {mended}")


def _parts_needed(signature: Signature, variables: Variables) -> dict[str, Any]:
    model, networks = signature.model, variables.get("networks", [])
    kinds = {column.kind for column in signature.columns}
    parts = {
        "outputs": signature.outputs,
        "returned": f"[{', '.join(signature.outputs)}]" if len(signature.outputs) > 1 else "prediction",
        "dates": "date" in kinds,
        "categories": "category" in kinds,
        "kinds": sorted({network["activation"] for network in networks}),
        "formulas": FORMULAS,
        "knots": any("ranks" in network for network in networks),
        "exponential": any("ceiling" in network for network in networks),
        "trend": "trend" in variables,
        "spread": "spread" in variables,
        "tried": "tried" in variables,
        "horizon": variables.get("horizon"),
    }
    if isinstance(model, Model):
        return parts
    calendar = isinstance(model.rule, Blend) and model.rule.reads_calendar
    return parts | {"timed": bool(model.outlook.time_columns), "calendar": calendar}


def _help_fields(signature: Signature) -> dict[str, Any]:
    model = signature.model
    fields = {
        "release": __version__,
        "method": _plain(str(model.about["settings"].get("method"))),
        "interval": signature.interval,
        "columns": _listed(signature.columns),
        "targets": _listed(model.target_columns),
    }
    if isinstance(model, Model):
        return fields
    known = [_plain(model.columns[place].name) for place in model.outlook.known]
    return fields | {"least_history": model.rule.least_history, "known": known}


def _listed(columns: Sequence[Column]) -> list[str]:
    lines = []
    for number, column in enumerate(columns[:MOST_LISTED], 1):
        some = ", ".join(map(_plain, column.categories[:MOST_CATEGORIES]))
        more = ", ..." if len(column.categories) > MOST_CATEGORIES else ""
        lines.append(f"{number:>2}  {_plain(column.name)}  ({some or column.kind}{more})")
    return lines if len(columns) <= MOST_LISTED else [*lines, f"and {len(columns) - MOST_LISTED} more"]


def _plain(text: str) -> str:
    """One line of ASCII."""
    cut = text if len(text) <= LONGEST_WORD else f"{text[:LONGEST_WORD]}..."
    return cut.encode("unicode_escape").decode("ascii")
