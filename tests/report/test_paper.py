"""The tables and the prose that go into a paper, and the view in a notebook."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from made_up import noise, with_signal
from report_language import english_in
from sklearn.metrics import precision_score, recall_score

from gaelm_ray.language import speaking
from gaelm_ray.report.latex import escape
from gaelm_ray.report.listings import Listings
from gaelm_ray.report.tabulation import Tabulation
from gaelm_ray.report.verdict import Verdict
from gaelm_ray.report.wording import column_name, listed, number, number_format, p_value, paper_names


def listings_of(results, data=None):
    return Listings(Tabulation(Verdict(results))).of(data or next(iter(results.tables)), 400)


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


def assert_compiles(program, packages, jobs, folder):
    if not shutil.which(program):
        pytest.skip(f"{program} is not on PATH")
    tables = "".join((results.folder / "summary.tex").read_text(encoding="utf-8") for results in jobs)
    marks = escape("".join(map(chr, range(128))))
    document = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}} {marks} {tables}"
    (folder / "paper.tex").write_text(document + r"\end{document}", encoding="utf-8")
    command = [program, "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Missing character" not in (folder / "paper.log").read_text(encoding="utf-8", errors="replace")


def test_the_latex_compiles(published, twelve, tmp_path):
    assert_compiles("pdflatex", "booktabs,graphicx", [published, twelve], tmp_path)


def test_the_chinese_latex_compiles(series, rare, ten, tmp_path):
    assert_compiles("xelatex", "booktabs,graphicx,ctex", [series, rare, ten], tmp_path)


@pytest.mark.parametrize("name", ["series", "rare", "ten"])
def test_no_english_is_left_in_the_chinese_workbook_latex_and_notebook_view(request, name):
    results = request.getfixturevalue(name)
    sheets = pd.read_excel(results.folder / "summary.xlsx", sheet_name=None, engine="openpyxl")
    cells = [f"{title} {sheet.drop(columns='标签', errors='ignore').to_csv()}" for title, sheet in sheets.items()]
    assert english_in(re.sub("True|False", "", " ".join(cells))) == set()
    latex = (results.folder / "summary.tex").read_text(encoding="utf-8").replace("\\_", "_")
    assert english_in(re.sub(r"(?m)^%.*|\\begin.*|\\end.*|\\[a-z]+", " ", latex)) == set()
    assert english_in(re.sub("(?s)<style>.*</style>|<[^>]*>", " ", results._repr_html_())) == set()


def test_chinese_has_a_space_where_it_meets_latin_and_nowhere_else():
    with speaking("zh"):
        assert (
            listed(["ELM", "随机森林", "SVM"]) == "ELM、随机森林和 SVM"
            and listed(["温度T1", "压力"]) == "温度T1 和压力"
        )
        assert (column_name("rmse"), column_name("train_accuracy")) == ("测试集 RMSE", "训练集准确率（%）")


def test_each_class_has_its_precision_and_recall_the_rare_one_first(rare):
    [listing] = [each for each in listings_of(rare) if each.title == "Scores by class"]
    tested = rare.predictions[rare.predictions.method == rare.entries[0].label]
    expected = [
        f"{score(tested.actual, tested.prediction, pos_label='故障'):.3f}" for score in (precision_score, recall_score)
    ]
    assert listing.is_open and listing.grid.rows[0][0] == "故障" and listing.grid.rows[0][3:5] == expected


def test_only_steady_inputs_are_ranked_and_on_noise_none_is(job):
    rng = np.random.default_rng(0)
    results = job({"dice": noise(rng), "signal": with_signal(noise(rng), rng)}, method="elm", hidden=30, save="none")
    dice, signal = (listings_of(results, data)[-1] for data in results.tables)
    assert dice.grid.rows == [] and "For ELM, there was no such input" in dice.caption
    assert {row[1] for row in signal.grid.rows} == {"a", "b"}


def test_the_chosen_inputs_are_counted(job):
    rng = np.random.default_rng(0)
    results = job(with_signal(noise(rng), rng), method="classic", select_inputs=True, repeats=2, save="none")
    [listing] = [each for each in listings_of(results) if each.title == "Chosen inputs"]
    assert listing.grid.rows == [["a", "2/2"], ["b", "2/2"]] and "Never chosen: c and d." in listing.caption


def test_hundreds_of_targets_give_one_row_a_method_and_a_short_verdict(job):
    results = job(
        pd.DataFrame(np.random.default_rng(0).normal(size=(60, 355))).add_prefix("c"),
        target="5:355",
        repeats=2,
        save="none",
    )
    main, *others = listings_of(results)
    assert [row[0] for row in main.grid.rows] == ["ELM", "GA-ELM"]
    assert main.grid.rows[0][3].startswith(f"{results.overall['mean'][0]:.3f} ± ")
    assert all(len(listing.grid.rows) <= 60 and not listing.is_open for listing in others)
    assert len(results._repr_html_()) < 5000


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
