"""`gaelm predict --threshold`."""

import io

import numpy as np
import pandas as pd
import pytest
from samples import make_frame

from gaelm_ray import ELMClassifier, ELMRegressor, save_model
from gaelm_ray.cli import main


@pytest.fixture
def predict(tmp_path, capsys):
    def run(classes, threshold, names=None):
        frame = make_frame(200, classes=classes)
        inputs, target = frame.iloc[:, :-1], frame.y0.map(names) if names else frame.y0
        model = (ELMClassifier if classes else ELMRegressor)(hidden=8, random_state=0).fit(inputs, target)
        save_model(model, tmp_path / "model.npz")
        inputs.to_csv(tmp_path / "new.csv", index=False)
        status = main(["predict", str(tmp_path / "model.npz"), str(tmp_path / "new.csv"), f"--threshold={threshold}"])
        printed = capsys.readouterr()
        return status, None if status else pd.read_csv(io.StringIO(printed.out.lstrip("\ufeff"))), printed.err

    return run


@pytest.mark.parametrize(("threshold", "label"), [("0.3", "c1"), ("c0=0.3", "c0"), ("c0 = 0.3", "c0")])
def test_one_of_two_classes_is_predicted_from_its_threshold_on(predict, threshold, label):
    _, rows, said = predict(2, threshold)
    likely = rows[f"probability_{label}"]
    assert likely.between(0.3, 0.5).any() and f"is '{label}' where" in said
    assert (rows.prediction == label).equals(likely >= 0.3)


@pytest.mark.parametrize("least", [0.2, 0.6])
def test_below_its_threshold_the_likeliest_other_class_is_predicted(predict, least):
    _, rows, _ = predict(3, f"c1={least}")
    others = np.where(rows.probability_c0 >= rows.probability_c2, "c0", "c2")
    assert rows.prediction.tolist() == np.where(rows.probability_c1 >= least, "c1", others).tolist()


@pytest.mark.parametrize(("names", "label"), [({"c0": 0, "c1": 1}, 0), ({"c0": "<=50K", "c1": ">50K"}, "<=50K")])
def test_a_class_may_be_a_number_or_hold_an_equals_sign(predict, names, label):
    _, rows, _ = predict(2, f"{label}=0.3", names)
    assert (rows.prediction == label).equals(rows[f"probability_{label}"] >= 0.3)


@pytest.mark.parametrize(
    ("classes", "threshold", "cause"),
    [
        (0, "0.5", "predicts numbers"),
        (3, "0.5", "needs a class"),
        (2, "c7=0.5", "names no class"),
        *((2, text, "between 0 and 1") for text in ("30", "0", "nan", "c1", "c1=", "")),
    ],
)
def test_a_wrong_threshold_is_refused_with_its_mend(predict, classes, threshold, cause):
    status, _, said = predict(classes, threshold)
    assert status == 2 and cause in said
