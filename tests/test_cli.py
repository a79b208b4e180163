import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from samples import read_export, write_table

from gaelm_ray.cli import main

COMMANDS = {
    "run": "run t.csv --method elm --repeats 1 --save models",
    "dry run": "run t.csv --dry-run",
    "predict": "predict results/t/models/t.elm.npz t.csv",
    "help": "run --help",
}


def gaelm(folder, *arguments, python=(), **environment):
    command = [sys.executable, *python, "-m", "gaelm_ray", *arguments]
    environment = os.environ | {"PYTHONIOENCODING": "utf-8"} | environment
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", env=environment)


def imported(done):
    return {line.split("|")[-1].strip() for line in done.stderr.splitlines() if line.startswith("import time")}


def test_help_imports_nothing_heavy(tmp_path):
    done = gaelm(tmp_path, "run", "--help", python=["-X", "importtime"])
    assert done.returncode == 0 and "--crossover-rate" in done.stdout
    assert "argparse" in imported(done) and "numpy" not in imported(done)


def test_a_table_runs_to_a_summary_on_stdout_without_ray_or_scikit_learn(tmp_path):
    write_table(tmp_path / "crops.csv")
    done = gaelm(tmp_path, "run", "crops.csv", "--method", "elm", "--repeats", "3", python=["-X", "importtime"])
    assert done.returncode == 0 and not {"ray", "sklearn"} & imported(done)
    rmse = read_export(tmp_path / "results" / "crops", "runs.csv").rmse
    _, header, _, row, *_ = done.stdout.splitlines()
    mean, deviation = (float(row.split()[place]) for place in (2, 4))
    assert header.split()[2] == "RMSE" and [mean, deviation] == pytest.approx([rmse.mean(), rmse.std()], abs=1e-3)


def test_a_console_that_lacks_a_character_does_not_fail_the_job(tmp_path):
    write_table(tmp_path / "产量.csv")
    done = gaelm(tmp_path, "run", "产量.csv", "--method", "elm", "--save", "none", PYTHONIOENCODING="ascii")
    assert done.returncode == 0 and "\\u4ea7" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run wine --populaton 3", "did you mean '--population'"),
        ("run wine --crossover-rate 1.5", "crossover_rate = '1.5' is not valid: give a number from 0 to 1"),
        ("run wine --workers 0", "workers"),
        ("run wine --repeats", "--repeats"),
        ("run missing.csv", "missing.csv"),
        ("run missing.toml", "missing.toml"),
        ("predict missing.npz x.csv", "missing.npz"),
        ("report nowhere", "nowhere holds no results"),
        ("train wine", "train"),
        ("run wine --folds 10", "set split to 'kfold'"),
        ("run wine --method ensemble --population 100000000 --dry-run", "population = 100,000,000 is over the limit"),
    ],
)
def test_bad_input_is_one_line_and_status_2_before_any_work(tmp_path, arguments, cause):
    done = gaelm(tmp_path, *arguments.split())
    assert done.returncode == 2 and cause in done.stderr and len(done.stderr.splitlines()) == 1
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "arguments",
    [
        "predict m.npz t.csv --task x",
        "predict m.npz t.csv --repeats 2",
        "report . --out x",
        "report . --targt y",
        "report .",
    ],
)
def test_an_error_offers_only_flags_that_its_command_has(tmp_path, monkeypatch, capsys, arguments):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "store.sqlite").write_bytes(b"not a database, though long enough to pass for one" * 9)
    with pytest.raises(SystemExit):
        main([arguments.split()[0], "--help"])
    own = set(re.findall(r"--[\w-]+", capsys.readouterr().out))
    assert main(arguments.split()) == 2
    mend = capsys.readouterr().err.split(": ", 2)[2]
    assert set(re.findall(r"--[\w-]+", mend)) <= own


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    folder = tmp_path_factory.mktemp("used")
    write_table(folder / "t.csv", rows=5000)
    assert gaelm(folder, *COMMANDS["run"].split()).returncode == 0
    return folder


@pytest.mark.parametrize("command", COMMANDS)
def test_a_reader_that_leaves_early_is_no_error(used, command):
    start = [sys.executable, "-m", "gaelm_ray", *COMMANDS[command].split()]
    with subprocess.Popen(start, cwd=used, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("command", ["run", "dry run", "predict"])
def test_a_full_stdout_is_one_line_and_status_1(used, command):
    start = [sys.executable, "-m", "gaelm_ray", *COMMANDS[command].split()]
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(start, cwd=used, stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1 and done.stderr.splitlines()[-1].startswith(b"gaelm: cannot write to stdout")
    assert b"Traceback" not in done.stderr


def test_a_job_outlives_the_reader_of_its_messages(used):
    start = [sys.executable, "-m", "gaelm_ray", *COMMANDS["run"].split(), "--out", "unheard"]
    with subprocess.Popen(start, cwd=used, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        process.stdout.close()
    assert process.returncode == 0 and len(read_export(used / "unheard", "runs.csv")) == 1
