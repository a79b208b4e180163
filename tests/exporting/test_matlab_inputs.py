"""What the MATLAB function takes, and what it refuses. All of it is tried in one start of Octave."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from exporting.runners import needs_octave, run_octave

from gaelm_ray import ELMRegressor, GAELMForecaster, export_model

pytestmark = needs_octave
ODD_NAME = "it's 5%\n%{\nerror('ran') \\d ..."
ROWS = pd.DataFrame(
    {
        "土壤": ["沙土", "red clay"] * 10,
        ODD_NAME: np.arange(20.0),
        "sown": pd.date_range("2024-05-01", periods=20, freq="12h"),
        "site": pd.Categorical([1, 2, 10, 2] * 5),
    }
)
ASKED = pd.DataFrame([["沙土", 3.0, pd.Timestamp("2024-05-02 06:30"), 10], [None] * 4], columns=ROWS.columns)

# Octave has no tables. This class has what the function asks of MATLAB's.
TABLE = """classdef table
  properties
    Properties, Cells
  end
  methods
    function t = table(cells, names, descriptions)
      t.Cells = cells; t.Properties = struct('VariableNames', {names}, 'VariableDescriptions', {descriptions});
    end
    function value = subsref(t, index)
      if strcmp(index(1).subs, 'Properties'), value = t.Properties.(index(2).subs);
      else value = t.Cells(:, strcmp(t.Properties.VariableNames, index(1).subs)); end
    end
  end
end
"""
START = """addpath('export'); about = crops(); names = about.columns;
cells = {'沙土', 3, '2024-05-02 06:30', '10'; [], [], [], []};
function cells = with(cells, row, column, value), cells{row, column} = value; end
"""
SAME = {
    "cells": "crops(cells)",
    "other spellings": "crops({' 沙土 ', '3', datenum(2024, 5, 2, 6, 30, 0), int8(10); 'NA', '?', '', NaN})",
    "other dates": "crops(with(with(cells, 1, 3, '2024/5/2T06:30:00.0'), 1, 4, '10.0'))",
    "a row of names": "crops([names(end:-1:1), {'note'}; cells(:, end:-1:1), {1; 2}])",
    "a table": "crops(table(cells(:, [2 1 3 4]), names([2 1 3 4]), {}))",
    "a table with no names": "crops(table(cells, {'Var1', 'Var2', 'Var3', 'Var4'}, {}))",
    "a table of readtable": """crops(table(cells, {'x__', 'it_s', 'sown', 'site'}, ...
        {'Original column heading: ''土壤''', names{2}, '', ''}))""",
    "renamed files": "renamed(cells)",
}
REFUSED = {
    "crops(cells(:, 1:3))": "DATA has 3 columns, and the model takes 4: '土壤'",
    "crops(struct())": "give a matrix, a cell array or a table",
    "crops([1 2 739000 1])": "Column '土壤' holds categories",
    "crops(with(cells, 2, 2, '1,5'))": "is '1,5': give a number",
    "crops(with(cells, 2, 2, 'wet'))": "is 'wet': give a number",
    "crops(with(cells, 2, 2, Inf))": "is infinite",
    "crops(with(cells, 2, 2, 2i))": "one real number",
    "crops(with(cells, 2, 2, [1; 2]))": "holds several values",
    "crops(with(cells, 2, 3, 45400))": "give a datenum",
    "crops(with(cells, 2, 3, '02/05/2024'))": "Row 2 of column 'sown' is '02/05/2024'",
    "crops(with(cells, 2, 3, '2023-02-29'))": "give a date such as",
    "crops(table(cells, {'a', 'b', 'sown', 'site'}, {}))": "The table lacks '土壤'",
    "alone(cells)": "keep it beside the .m file",
    "mismatched(cells)": "not from the same export",
    "sales([739000 + (9:-1:1)', (1:9)', (1:9)'])": "oldest first",
    "sales([739000 + 7 * (1:9)', (1:9)', (1:9)'])": "rows 1 day apart",
    "sales([739000 + (1:3)', (1:3)', [1; NaN; NaN]])": "the model needs 4",
    "sales([739000 + (1:9)', (1:9)', (1:9)'])": "known inputs of the next 2 rows",
    "sales([739000, 1, NaN])": "No row of the history has a value",
}
OTHERS = {"help": "get_help_text('crops')", "about": "about", "no rows": "size(crops(cell(0, 4)))"}


@pytest.fixture(scope="module")
def model():
    return ELMRegressor(hidden=8, random_state=0).fit(ROWS, np.sin(np.arange(20)))


@pytest.fixture(scope="module")
def answers(model, tmp_path_factory):
    """Each expression's value, or its error's message."""
    folder = tmp_path_factory.mktemp("inputs")
    source, arrays = export_model(model, folder / "export" / "crops.m")
    series = pd.DataFrame(
        {"price": np.cos(np.arange(60)), "y": np.sin(np.arange(60))}, pd.date_range("2024", periods=60)
    )
    forecaster = GAELMForecaster(method="elm", horizon=2, lags=4).fit(series.y, series[["price"]], known="price")
    _, other_arrays = export_model(forecaster, folder / "sales.m")
    for name, mat in (("renamed", arrays), ("mismatched", other_arrays), ("alone", None)):
        shutil.copy(source, folder / f"{name}.m")
        if mat:
            shutil.copy(mat, folder / f"{name}.mat")
    (folder / "table.m").write_text(TABLE, encoding="ascii")
    expressions = [*SAME.values(), *REFUSED, *OTHERS.values()]
    lines = [
        f"try\n x = {each};\ncatch failure\n x = failure.message;\nend\ndisp(jsonencode(x))" for each in expressions
    ]
    printed = run_octave(folder, START + "\n".join(lines))
    return dict(zip(expressions, map(json.loads, printed.splitlines()), strict=True))


@pytest.mark.parametrize("form", SAME)
def test_each_form_of_the_same_rows_gives_the_same_predictions(answers, model, form):
    assert answers[SAME[form]] == pytest.approx(model.predict(ASKED).tolist(), rel=1e-9)


@pytest.mark.parametrize("expression", REFUSED)
def test_a_refusal_names_the_cause(answers, expression):
    assert REFUSED[expression] in answers[expression]


def test_odd_names_stay_text(answers):
    assert answers["about"]["columns"] == list(ROWS.columns) and answers["about"]["categories"][0] == [
        "red clay",
        "沙土",
    ]
    assert r"\u571f\u58e4  (red clay, \u6c99\u571f)" in answers[OTHERS["help"]]
    assert "crops.mat in its own folder" in answers[OTHERS["help"]]


def test_no_rows_give_no_predictions(answers):
    assert answers[OTHERS["no rows"]] == [0, 1]
