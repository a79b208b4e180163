"""We replace what we wrote, and nothing else unless the user says so."""

import shutil
import sys
from functools import partial
from pathlib import Path

import pytest
from samples import read_export, write_table

import gaelm_ray
from gaelm_ray import InputError
from gaelm_ray.cli import main
from gaelm_ray.errors import StorageError
from gaelm_ray.experiment import driver
from gaelm_ray.experiment.job import load_job

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format_1"
QUICK = {"method": "elm", "hidden": 4, "repeats": 2, "backend": "inline", "save": "predictions,history,models"}
NAMES = ["runs.csv", "job.toml", "failures.csv", "history.csv", "models/crops.elm.npz"]


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.fixture
def run(tmp_path, out):
    return partial(gaelm_ray.run, write_table(tmp_path / "crops.csv"), out=out, **QUICK)


def put(path, content=b"mine"):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    return path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("used", [False, True])
def test_a_users_file_in_the_way_is_refused_before_any_work_or_replaced_on_request(run, out, name, used):
    if used:
        run(repeats=1)
    put(out / name)
    before = contents(out)
    for dry_run in (True, False):
        with pytest.raises(InputError, match=rf"{Path(name).name}.*would be overwritten.*--overwrite"):
            run(dry_run=dry_run)
    assert contents(out) == before
    run(overwrite=True)
    assert name == "failures.csv" or (out / name).read_bytes() != b"mine"


@pytest.mark.parametrize("name", ["report.html", "summary.xlsx", "summary.tex", "figures", "models", ".lock"])
def test_the_reports_files_and_the_subfolders_are_checked_too(run, out, name):
    put(out / name)
    with pytest.raises(InputError, match="move it"):
        run(save="all")
    assert (out / name).read_bytes() == b"mine" and not (out / "store.sqlite").exists()


def test_files_that_are_not_in_the_way_stay_and_stop_nothing(run, out):
    names = [".partial-notes", ".partial-2024-notes.csv", "models/.partial-1-x", "models/a.b.npz", "history.csv"]
    mine = [put(out / name) for name in names]
    for repeats in (1, 2):
        run(repeats=repeats, save="models")
    assert {path.read_bytes() for path in mine} == {b"mine"}


def test_a_figure_gives_way_to_the_users_and_an_edited_workbook_stops_the_report(run, out, capsys):
    mine = [put(out / "figures" / "crops_parity.png")]
    run(save="report")
    mine.append(put(out / "figures" / "crops_errors.svg"))
    assert main(["report", str(out)]) == 0
    assert {path.read_bytes() for path in mine} == {b"mine"}
    page = (out / "report.html").read_text(encoding="utf-8")
    for name in ("figures/crops_parity-2.png", "figures/crops_errors-2.svg"):
        assert name in page and (out / name).exists()
    workbook = put(out / "summary.xlsx")
    assert main(["report", str(out)]) == 2 and "summary.xlsx has changed" in capsys.readouterr().err
    assert main(["report", str(out), "--overwrite"]) == 0
    assert workbook.read_bytes().startswith(b"PK")


@pytest.mark.parametrize("setting", ["source", "test_data"])
def test_an_input_is_never_overwritten(run, tmp_path, out, setting):
    table = write_table(out / "history.csv", seed=1)
    before = table.read_bytes()
    job = partial(gaelm_ray.run, **{"source": tmp_path / "crops.csv", setting: table}, out=out, **QUICK)
    job(save="none")
    for again in (job, partial(gaelm_ray.run, "iris", out=out, **QUICK)):
        with pytest.raises(InputError, match=r"history\.csv is a table of this experiment"):
            again(overwrite=True)
    assert table.read_bytes() == before


def test_an_edited_file_stays_while_there_is_nothing_to_add(run, out, capsys):
    run()
    put(out / "runs.csv")
    assert len(run().runs) == 2 and (out / "runs.csv").read_bytes() == b"mine"
    assert "not what gaelm wrote: runs.csv" in capsys.readouterr().err
    run(overwrite=True)
    assert len(read_export(out, "runs.csv")) == 2


def test_a_folders_job_file_may_be_edited_and_run_in_place(run, out):
    run()
    edited = put(out / "job.toml", (out / "job.toml").read_bytes().replace(b"repeats = 2", b"repeats = 3 # more"))
    gaelm_ray.run(edited, out=out, backend="inline", save="none")
    assert len(read_export(out, "runs.csv")) == 3 and b"# more" in edited.read_bytes()


def test_a_file_that_appears_during_the_job_stays_and_the_rest_are_written(run, out, monkeypatch):
    work = driver._work
    monkeypatch.setattr(driver, "_work", lambda *arguments: (put(out / "runs.csv"), work(*arguments)))
    with pytest.raises(StorageError, match=r"runs\.csv that would be overwritten"):
        run()
    assert (out / "runs.csv").read_bytes() == b"mine" and (out / "history.csv").exists()


@pytest.mark.parametrize("kept", [0, 3, 40, 2000, -1])
def test_the_same_command_repairs_a_truncated_model(run, out, kept):
    run()
    whole = (model := out / "models" / "crops.elm.npz").read_bytes()
    model.write_bytes(whole[:kept])
    run()
    assert model.read_bytes() == whole


def test_a_held_file_is_one_error_and_is_replaced_once_it_is_let_go(run, out, monkeypatch):
    def fail_once(actual, predicted):
        if not (out / "mended").exists():
            raise ArithmeticError
        return 0.0

    def held(path, *_, **__):
        raise PermissionError(13, "Permission denied")

    run = partial(run, method="classic", loss=fail_once, population=2, generations=0)
    assert len(run().failures) and (out / "failures.csv").exists()
    put(out / "mended")
    for action in ("unlink", "replace"):
        with monkeypatch.context() as patched, pytest.raises(StorageError, match="close any program"):
            patched.setattr(Path, action, held)
            run()
    run()
    assert not (out / "failures.csv").exists() and len(read_export(out, "runs.csv")) == 2


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows keeps an open file from being replaced")
def test_a_file_that_is_open_on_windows_is_named_and_the_rest_are_written(run, out):
    run()
    with (out / "runs.csv").open("rb"), pytest.raises(StorageError, match=r"runs\.csv.*close any program"):
        run(repeats=3)
    assert read_export(out, "predictions.csv")["repeat"].max() == 3
    run(repeats=3)
    assert len(read_export(out, "runs.csv")) == 3


def test_the_files_of_release_0_1_0_are_ours_unless_they_are_not(out):
    for name in ("store.sqlite", "runs.csv", "summary.csv", "history.csv"):
        shutil.copy(FORMAT_1 / name, out)
    mine = put(out / "predictions.csv")
    extend = partial(gaelm_ray.run, "iris", out=out, **QUICK | {"hidden": "4:5", "repeats": 3, "test_size": 6})
    with pytest.raises(InputError, match=r"predictions\.csv that would be overwritten"):
        extend()
    extend(save="none")
    assert mine.read_bytes() == b"mine" and read_export(out, "runs.csv")["repeat"].max() == 3


@pytest.mark.parametrize(
    "name", ["..", ".", "", "../up", "/root", "C:\\x", "..\\x", "nul", "COM1.a", "a. ", "长" * 200]
)
def test_a_tables_name_cannot_lead_out_of_results(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    table = write_table(tmp_path / "t.csv")
    top, folder = load_job({name: table}, {}).out.parts
    assert top == "results" and folder == folder.rstrip(". ") and folder.split(".")[0].upper() not in ("NUL", "COM1")
    gaelm_ray.run({name: table}, **QUICK)
    assert len(list((tmp_path / top / folder / "models").iterdir())) == 1
    assert {path.name for path in tmp_path.iterdir()} == {"t.csv", "results"}
