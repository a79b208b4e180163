"""Seeded tables whose rows are tied to each other in the ways that real ones are."""

import numpy as np
import pandas as pd

from gaelm_ray.experiment.job import load_job
from gaelm_ray.experiment.loading import load_table

WEEKDAYS = "一二三四五六日"
TIME_SPELLINGS = {
    "dates": lambda t: {"date": t.strftime("%Y-%m-%d %H:%M")},
    "compact": lambda t: {"when": t.strftime("%Y%m%dT%H%M%S")},
    "digits": lambda t: {"stamp": t.strftime("%Y%m%d%H").astype(int)},
    "weekday": lambda t: {"日期": [f"{d:%Y-%m-%d},{WEEKDAYS[d.weekday()]}" for d in t], "时": t.hour},
    "date and clock": lambda t: {"Date": t.strftime("%d.%m.%Y"), "Time": t.strftime("%H:%M")},
    "parts": lambda t: {"year": t.year, "month": t.month, "day": t.day, "hour": t.hour},
    "short parts": lambda t: {"HR": t.hour, "DY": t.day, "MO": t.strftime("%b"), "YEAR": t.year},
    "chinese parts": lambda t: {"年": t.year, "月": [f"{m}月" for m in t.month], "日": t.day, "小时": t.hour},
    "unix": lambda t: {"timestamp": (t - pd.Timestamp(0)) // pd.Timedelta("1s")},
    "step": lambda t: {"step": (t - t.min()) // pd.Timedelta("6h")},
    "seconds": lambda t: {"Time (s)": (t - t.min()) / pd.Timedelta("24h")},
}
ORDERS = {
    "as it is": lambda frame, rng: frame,
    "newest first": lambda frame, rng: frame[::-1],
    "two swapped": lambda frame, rng: frame.iloc[[*range(10), 11, 10, *range(12, len(frame))]],
    "shuffled": lambda frame, rng: frame.iloc[rng.permutation(len(frame))],
}


def loaded(frame, **settings):
    job = load_job(frame, settings)
    return load_table(*next(iter(job.sources.items())), job.protocol)


def sides(frame, repeat=1, **settings):
    """The frame's training rows and its test rows."""
    table = loaded(frame, **settings)
    train, test = table.info.splitter.sides(table.dataset, repeat, 1)
    return frame.iloc[table.dataset.rows[train] - 1], frame.iloc[table.dataset.rows[test] - 1]


def noise(rng, rows=200, inputs=4):
    return pd.DataFrame(rng.normal(size=(rows, inputs + 1)), columns=[*"abcdefgh"[:inputs], "y"])


def walks(rng, rows=300, inputs=3):
    return noise(rng, rows, inputs).cumsum()


def timed(frame, spelling="dates"):
    """The frame with a time in front, every six hours over a new year. Its index keeps the true order."""
    times = pd.date_range("2019-11-20", periods=len(frame), freq="6h")
    columns = {name: np.asarray(values) for name, values in TIME_SPELLINGS[spelling](times).items()}
    return pd.concat([pd.DataFrame(columns), frame], axis=1)


def stations(rng, name="station", rows=120, spelling="dates"):
    parts = [timed(walks(rng, rows) + 30 * rng.normal(size=4), spelling) for _ in range(4)]
    for number, part in enumerate(parts):
        part.insert(0, name, f"S{number}")
    return pd.concat(parts)


def readings(frame, rng, count=3, jitter=0.0):
    """Each row `count` times, with its own error in the target, and with `jitter` in the inputs."""
    frame = frame.loc[frame.index.repeat(count)].copy()
    frame += rng.normal(size=frame.shape) * [*[jitter] * (frame.shape[1] - 1), 0.1]
    return frame


def design(*levels):
    cells = np.stack(np.meshgrid(*map(np.arange, levels), indexing="ij"), axis=-1).reshape(-1, len(levels))
    return pd.DataFrame(cells + 0.5, columns=[*"abcdefgh"[: len(levels)]])


def with_signal(frame, rng, error=0.2):
    a, b = ((frame[name] - frame[name].mean()) / frame[name].std() for name in "ab")
    return frame.drop(columns="y", errors="ignore").assign(y=a + np.sin(b) + error * rng.normal(size=len(frame)))
