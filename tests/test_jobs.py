"""The job files that come with the project."""

from pathlib import Path

import pandas as pd
from samples import make_frame

import gaelm_ray

JOBS = Path(__file__).parents[1] / "jobs"


def test_scaled_inputs_close_the_gap_on_wine(tmp_path):
    runs = gaelm_ray.run(
        JOBS / "iris_wine.toml", out=tmp_path, hidden=25, repeats=3, backend="inline", save="none"
    ).runs
    accuracy = runs[runs.data == "wine"].groupby("method").accuracy.mean()
    assert set(accuracy.index) == {"elm", "classic", "elm-scaled", "classic-scaled"}
    assert min(accuracy["elm-scaled"], accuracy["classic-scaled"]) > 0.9 > accuracy["elm"] + 0.15


def test_the_body_fat_job_never_sees_the_column_that_its_target_comes_from(tmp_path):
    frame = make_frame()
    pd.concat([(1 / frame.y0).rename("Density"), frame], axis=1).to_csv(tmp_path / "men.csv", index=False)
    text = (JOBS / "bodyfat.toml").read_text(encoding="utf-8").replace("openml:560", "men.csv")
    (tmp_path / "job.toml").write_text(text, encoding="utf-8")
    results = gaelm_ray.run(tmp_path / "job.toml", out=tmp_path / "out", hidden=20, repeats=1, save="models")
    assert len(results.runs) == 2
    assert list(gaelm_ray.load_model(tmp_path / "out/models/men.classic.npz").feature_names_in_) == list(frame)[:-1]
