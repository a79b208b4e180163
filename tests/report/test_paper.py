"""The tables and the prose that go into a paper, and the view in a notebook."""

import shutil
import subprocess

import pandas as pd
import pytest

from gaelm_ray.report.latex import escape
from gaelm_ray.report.wording import number, number_format, p_value, paper_names


def test_the_workbook_and_the_latex_hold_the_summary(published):
    chosen = published.runs.query("data == 'wine' and method == 'classic'")
    accuracy = 100 * chosen[chosen.selected].accuracy
    sheets = pd.read_excel(published.folder / "summary.xlsx", sheet_name=None, engine="openpyxl")
    row = sheets["Summary"].set_index(["Table", "Method"]).loc["wine", "GA-ELM"]
    found = row[["Test accuracy (%)", "Test accuracy (%) SD", "Evaluations", "Seconds"]].tolist()
    assert found == pytest.approx([accuracy.mean(), accuracy.std(), *chosen[["evaluations", "seconds"]].sum() / 10])
    assert sheets["Comparisons"].p.tolist() == pytest.approx(published.comparisons.p.tolist())
    cell = f"{accuracy.mean():.2f} ± {accuracy.std():.2f}"
    assert f" & {escape(cell)} & " in (published.folder / "summary.tex").read_text(encoding="utf-8")
    assert cell in (published.folder / "report.html").read_text(encoding="utf-8") and cell in published._repr_html_()


def test_users_text_stays_text_in_latex():
    assert escape("[5%] $a_b$ & #{c}\n--") == r"{[}5\%{]} \$a\_b\$ \& \#\{c\} -{}-"
    assert escape(r"\input<^~>") == r"\textbackslash{}input\textless{}\textasciicircum{}\textasciitilde{}\textgreater{}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_the_latex_compiles(published, twelve, tmp_path):
    tables = "".join((results.folder / "summary.tex").read_text(encoding="utf-8") for results in (published, twelve))
    marks = escape("".join(map(chr, range(128))))
    document = rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}} {marks} {tables}"
    (tmp_path / "paper.tex").write_text(document + r"\end{document}", encoding="utf-8")
    command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout


def test_the_notebook_view_has_the_verdict_and_escapes_names(awkward):
    html = awkward._repr_html_()
    assert "test error" in html and "西瓜 &lt;u&gt;&amp;$_%[1]" in html and "<u>" not in html


CLASSIC, OWN_SEARCH = {"method": "classic"}, "swarm:GWO@a224fe10"


@pytest.mark.parametrize(
    ("label", "settings", "name"),
    [
        ("classic+alpha=1e+06+population=4", {}, "GA-ELM (alpha=1e+06, population=4)"),
        ("mine", {"search": "pso"}, "mine"),
        ("classic", {"search": "pso"}, "PSO-ELM"),
        ("classic+search=ga", {"search": "ga"}, "GA-ELM"),
        ("kelm+search=cmaes", {"method": "kelm", "search": "cmaes"}, "CMA-ES-KELM"),
        (f"classic+search={OWN_SEARCH}", {"search": OWN_SEARCH}, "GWO-ELM"),
        ("classic+loss=__main__:job.<locals>.huber@0123abcd", {}, "GA-ELM (loss=huber)"),
        ("estimator", {"method": "estimator", "estimator": "xgboost.sklearn:XGBRegressor@0123abcd"}, "XGBRegressor"),
    ],
)
def test_methods_get_the_names_that_papers_use(label, settings, name):
    assert paper_names({label: CLASSIC | settings}) == {label: name}


def test_no_two_labels_share_a_name():
    assert list(paper_names({"classic": CLASSIC, "GA-ELM": CLASSIC}).values()) == ["GA-ELM (classic)", "GA-ELM"]
    edited = {f"classic+search=swarm:GWO@{digest}": CLASSIC | {"search": f"swarm:GWO@{digest}"} for digest in "ab"}
    assert len(set(paper_names(edited | {"gwo": {"method": "gwo", "search": "gwo"}}).values())) == 3


def test_numbers_keep_their_digits_and_p_is_not_rounded_across_the_level():
    spelled = [number(value, number_format("rmse", [value])) for value in (4321.9, 0.012345, 3e-9, 2e12, float("inf"))]
    assert spelled == ["4322", "0.0123", "3.00e−09", "2.00e+12", "–"]
    assert number(-0.0001, "+.2f") == "0.00" and p_value(0.04999) == "0.049"
