"""The files that release 0.1.0 wrote. It kept no stamps, so they are known by their content."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from gaelm_ray.atomic import stamp, stamp_of
from gaelm_ray.stored.store import Store
from gaelm_ray.tables.writing import is_plain_workbook

CSV_HEADERS = {
    "runs.csv": r"data,method,hidden,repeat,fold,selected,loss,evaluations,seconds,[\w,]+,validation[\w,]*",
    "summary.csv": "data,method,target,metric,mean,std,ci_low,ci_high,n",
    "comparisons.csv": r"data,target,method,baseline,metric,[\w,]+,spread_outcome",
    "predictions.csv": "data,method,repeat,fold,row,target,actual,prediction",
    "history.csv": "data,method,repeat,fold,generation,best_loss,mean_loss",
    "failures.csv": "data,method,repeat,fold,hidden,cause",
}
BEGINNINGS = {name: codecs.BOM_UTF8 + header.encode() + b"\n" for name, header in CSV_HEADERS.items()} | {
    "job.toml": b"# The experiment in this folder, with every default resolved",
    "summary.tex": rb"% Tables to \\input or to copy",
    "report.html": rb"<!DOCTYPE html>.*<title>GA-ELM report",
}
FIGURE_BEGINNINGS = {
    ".svg": rb'<\?xml[^>]+>\s+<!DOCTYPE svg[^>]+>\s+<svg [^>]+ version="1.1">\s+<defs>\s+<style',
    ".png": rb"\x89PNG.{33}pHYs\0\0\x2e\x23.{13}IDAT",  # at 300 dpi, with no other chunk before the picture
}
FIGURE_LIST = "figures/.drawn"


def unstamped_files(folder: Path, store: Store) -> Iterator[str]:
    beginnings = dict(BEGINNINGS)
    if (folder / FIGURE_LIST).is_file():
        yield FIGURE_LIST
        for name in (folder / FIGURE_LIST).read_text(encoding="utf-8", errors="replace").split():
            if re.fullmatch(r"[\w-]+\.(svg|png)", name):
                beginnings[f"figures/{name}"] = FIGURE_BEGINNINGS[name[-4:]]
    for name, beginning in beginnings.items():
        if (folder / name).is_file():
            with (folder / name).open("rb") as file:
                if re.match(beginning, file.read(4096), re.DOTALL):
                    yield name
    if (folder / "summary.xlsx").is_file() and is_plain_workbook(folder / "summary.xlsx"):
        yield "summary.xlsx"
    stored = {stamp([file]) for (file,) in store.read("SELECT file FROM models")}
    for path in folder.glob("models/*.npz"):
        if path.is_file() and stamp_of(path) in stored:
            yield f"models/{path.name}"
