"""Small jobs, run once for all the report's tests."""

import numpy as np
import pandas as pd
import pytest
from made_up_series import seasonal
from samples import make_frame

import gaelm_ray

QUICK = {"method": "elm,classic", "population": 6, "generations": 3, "hidden": 6, "repeats": 5}
AWKWARD = ["<b>x</b> & y", "$a_b$ 5% #1", "_under{score}\\alpha", "含糖率"]


@pytest.fixture(scope="session")
def job(tmp_path_factory):
    """Runs a job into a new folder. Only with `report=True` are the report's files written."""

    def run(source, report=False, **settings):
        place = {"out": tmp_path_factory.mktemp("job"), "backend": "inline", "save": "all" if report else "models"}
        return gaelm_ray.run(source, **place | QUICK | settings, quiet=True)

    return run


@pytest.fixture(scope="session")
def published(job):
    """Unscaled, as in the paper: the GA helps on Wine and not on Iris."""
    return job(["iris", "wine"], True, scale="none", hidden="20,30", population=20, generations=20, repeats=10)


@pytest.fixture(scope="session")
def numbers(job):
    return job({"crop": make_frame()}, True)


@pytest.fixture(scope="session")
def twelve(job):
    return job({"wells": make_frame(targets=12)}, True, target="5:16")


@pytest.fixture(scope="session")
def awkward(job):
    """Markup, mathematics and Chinese in every place where a user's text goes."""
    frame = make_frame(classes=4)
    frame.columns = [*AWKWARD, "<i>好瓜</i> $x^2$"]
    frame[frame.columns[-1]] = np.array([*AWKWARD[:3], "甜" * 60])[frame.iloc[:, -1].str[1].astype(int)]
    return job({"西瓜 <u>&$_%[1]": frame}, True)


@pytest.fixture(scope="session")
def series(job):
    frame = pd.DataFrame({"月份": pd.date_range("2010-01", periods=96, freq="MS"), "销量": seasonal(96)})
    return job({"销售": frame}, True, horizon=3, method="elm,classic,ensemble,seasonal,ets", repeats=2, language="zh")


@pytest.fixture(scope="session")
def rare(job):
    frame = make_frame(rows=200).set_axis(["温度", "转速", "振动", "油压", "状态"], axis=1)
    frame = frame.assign(状态=np.where(frame.状态 > frame.状态.quantile(0.92), "故障", "正常"))
    frame.insert(0, "机组", np.arange(200) // 5)
    return job({"风机": frame}, True, group="机组", class_weight=["none", "balanced"], language="zh")


@pytest.fixture(scope="session")
def ten(job):
    frame = make_frame().set_axis(["水泥", "矿渣", "粉煤灰", "龄期", "强度"], axis=1)
    methods = "elm,classic,ensemble,pso,ssa,cmaes,kelm,linear,pls,svm"
    return job({"混凝土": frame}, True, method=methods, repeats=2, language="zh")
