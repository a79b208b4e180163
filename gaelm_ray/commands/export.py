"""`gaelm export`."""

from argparse import ArgumentParser
from pathlib import Path

from gaelm_ray.commands.flags import add_flags
from gaelm_ray.settings.groups import SETTINGS
from gaelm_ray.streams import show

ABOUT = "Write a saved model as ONNX, or as a MATLAB function."
USAGE = "MODEL --out FILE [options]"


def add_arguments(parser: ArgumentParser) -> None:
    about_out = "A .onnx file, or a .m file, which gets a .mat file beside it."
    parser.add_argument("model", type=Path, help="A .npz file from a results folder's models/.")
    parser.add_argument("--out", type=Path, metavar="FILE", required=True, help=about_out)
    parser.add_argument("--interval", type=float, metavar="SHARE", help="Add a prediction interval, such as 0.9.")
    add_flags(parser, [SETTINGS["overwrite"]])


def main(model: Path, out: Path, interval: float | None, overwrite: bool | None) -> int:
    from gaelm_ray.exporting.files import write_export
    from gaelm_ray.exporting.signature import Signature
    from gaelm_ray.model.files import read_model

    signature = Signature(read_model(model), interval)
    written = write_export(signature, out, bool(overwrite))
    show("\n".join([f"Wrote {' and '.join(map(str, written))}.", *signature.summary(), ""]))
    return 0
