"""An export's files. They replace an earlier export, and nothing else."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from gaelm_ray.errors import InputError
from gaelm_ray.exporting.signature import Signature
from gaelm_ray.forecast.forecaster import Forecaster
from gaelm_ray.model.files import read_model
from gaelm_ray.model.model import Model
from gaelm_ray.outputs import Outputs

# Each module has `contents(signature, out)`, the bytes of each file.
FORMATS = {".onnx": "gaelm_ray.exporting.onnx.file", ".m": "gaelm_ray.exporting.matlab.file"}


def export_model(
    model: Any, path: str | os.PathLike[str], interval: float | None = None, overwrite: bool = False
) -> list[Path]:
    """Write a fitted estimator, or the model in a `.npz` file, as `.onnx` or as a MATLAB function, `.m`.

    `interval`, such as 0.9, adds the ends of a prediction interval to the outputs. An earlier export is replaced,
    and any other file only with `overwrite`. Returns the files written: a `.m` file has a `.mat` file beside it.
    """
    fitted = read_model(Path(model)) if isinstance(model, str | os.PathLike) else getattr(model, "model_", None)
    if not isinstance(fitted, Model | Forecaster):
        raise InputError(
            f"this {type(model).__name__} cannot be exported: give a fitted estimator of gaelm_ray, or a model's path"
        )
    return write_export(Signature(fitted, interval), Path(path), overwrite)


def write_export(signature: Signature, out: Path, overwrite: bool) -> list[Path]:
    if out.suffix not in FORMATS:
        raise InputError(f"out = {out} names no format: give a file that ends in .onnx, or in .m for MATLAB")
    contents = import_module(FORMATS[out.suffix]).contents(signature, out)
    outputs = Outputs("export", overwrite=overwrite)
    for path in contents:
        outputs.check(path)
    for path, content in contents.items():
        outputs.write(path, [content])
    return list(contents)
