"""A job that crawls on any machine whose home folder holds a file named `crawl`."""

from samples import write_table

JOB = """
data = "table.csv"
method = "de"
loss = "paced:loss"
repeats = 4
hidden = 5
population = 7
generations = 100
save = ["predictions", "history"]
"""
PACED = """
import time
from pathlib import Path

def loss(actual, predicted):
    if (Path.home() / "crawl").exists():
        (Path.home() / "working").touch()
        time.sleep(0.1)
    return abs(actual - predicted).mean()
"""


def write_study(folder):
    folder.mkdir()
    write_table(folder / "table.csv")
    for name, text in {"job.toml": JOB, "placed.toml": JOB + 'out = "placed"', "paced.py": PACED}.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder
