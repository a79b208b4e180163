"""A LIBSVM file: on each line a label, and then `index:value` for each feature that is not 0."""

import re
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import numpy as np

from gaelm_ray.errors import InputError
from gaelm_ray.tables.cells import Cells, Table, check_size
from gaelm_ray.tables.text import open_text

_LINE = re.compile(rb"^[ \t]*[-+.,0-9eE]+(?:[ \t]+qid:[0-9]+)?((?:[ \t]+[0-9]+:[-+.0-9eE]+)*+)[ \t]*(?:#.*)?$")
_CLOCKS = re.compile(rb"(?:\s+[0-9]{1,2}:[0-5][0-9])*")


def is_libsvm(start: bytes) -> bool:
    """Whether the first bytes of a file are such lines, and not numbers beside times of day."""
    lines = start.removeprefix(b"\xef\xbb\xbf").rstrip(b"-+.:0123456789eE").splitlines()  # the last pair may be cut
    found = [_LINE.match(line) for line in lines if line.strip() and not line.startswith(b"#")]
    return all(found) and any(line and not _CLOCKS.fullmatch(line[1]) for line in found)


def read_libsvm(path: Path, encoding: str | None, expected: Sequence[str]) -> Table:
    """The label comes first. A feature that is `expected`, and in no line of the file, is 0."""
    from sklearn.datasets import load_svmlight_file

    with open_text(path, encoding) as (file, _):
        content = file.read().encode()
    try:
        inputs, labels = load_svmlight_file(BytesIO(content), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"{path.name} cannot be read as LIBSVM ({error}): give a line one label, then rising index:value"
        ) from None
    check_size(path.name, *inputs.shape)
    features = {f"feature {index}": column for index, column in enumerate(inputs.toarray(order="F").T)}
    if 0 not in inputs.indices:
        del features["feature 0"]
    for name in expected:
        if re.fullmatch("feature [0-9]+", name):
            features.setdefault(name, np.zeros(len(labels)))
    cells = [Cells(labels), *map(Cells, features.values())]
    return Table(path.name, ["label", *features], cells, True, ["Read the file as LIBSVM"], target=(0,))
