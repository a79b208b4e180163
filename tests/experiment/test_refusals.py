"""What cannot fit is refused, and a setting that has no effect is named."""

import pytest
from samples import make_frame, write_table

import gaelm_ray
from gaelm_ray.execution import memory

SMALL = {"method": "elm", "repeats": 1, "save": "none", "backend": "inline", "quiet": True}
WIDE = {"method": "classic", "hidden": 1000, "population": 40_000}  # within every limit, and several GB


@pytest.fixture
def small_machine(monkeypatch):
    monkeypatch.setattr(memory, "memory_limit", lambda: 5e8)


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_run_that_cannot_fit_is_refused_before_any_work(tmp_path, small_machine, dry_run):
    with pytest.raises(gaelm_ray.InputError, match=r"classic on data needs about .* GB of memory, and 0\.5 GB"):
        gaelm_ray.run(make_frame(), out=tmp_path / "out", dry_run=dry_run, **WIDE)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"method": "ensemble", "offspring": 10**8}, "offspring = 100,000,000 is over the limit"),
        ({"method": "classic", "generations": 10**12}, "genomes, over the limit"),
        ({"method": "classic", "generations": 10**400, "patience": 3}, "generations = .* is not valid"),
        ({"method": "elm", "repeats": 10**6, "address": "auto"}, "a job of 1,000,000 runs needs about"),
        ({"out": "~t.csv/results"}, "~t.csv is a file"),
    ],
)
def test_a_dry_run_refuses_what_the_job_would(tmp_path, monkeypatch, small_machine, settings, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(gaelm_ray.InputError, match=cause):
        gaelm_ray.run(write_table(tmp_path / "~t.csv"), dry_run=True, **settings)


def test_a_clusters_nodes_may_be_larger_than_the_driver(tmp_path, small_machine, capsys):
    gaelm_ray.run(make_frame(), out=tmp_path, dry_run=True, address="auto", **WIDE)
    assert "on the cluster" in capsys.readouterr().out


def test_a_job_that_a_larger_machine_finished_opens_on_a_small_one(tmp_path, monkeypatch):
    gaelm_ray.run(make_frame(), out=tmp_path, **SMALL)
    monkeypatch.setattr(memory, "memory_limit", lambda: memory.PROCESS_BYTES + 1000)
    assert len(gaelm_ray.run(make_frame(), out=tmp_path, **SMALL).runs) == 1


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", {"memory.max": "700"}),
        ("0::/jobs/mine", {"jobs/memory.max": "700", "jobs/mine/memory.max": "max"}),
        ("5:cpu,cpuacct:/a\n4:memory:/docker/unseen", {"memory/memory.limit_in_bytes": "700"}),
    ],
)
def test_a_containers_limit_is_found(tmp_path, membership, files):
    for name, text in (files | {"cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n", encoding="utf-8")
    assert memory.group_limits(tmp_path / "cgroup", tmp_path) == [700]


class Search:
    pass


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"split": "random", "folds": 3}, "folds has no effect without split = 'kfold'"),
        ({"split": "kfold", "test_size": 0.2}, "test_size has no effect with split = 'kfold'"),
        ({"test_data": "test.csv", "test_size": 9, "split": "ordered"}, "test_size, split have no effect with test_"),
        ({"grain": "shards", "address": "auto", "workers": 2}, "address, workers, grain have no effect with backend"),
        ({"population": 9}, "population has no effect: no method"),
        ({"method": None, "hidden": 9, "loss": "mae"}, "hidden, loss have no effect on ensemble"),
        (
            {"method": "classic", "search": Search, "mutation_rate": 0.5},
            "mutation_rate has no effect where another",
        ),
        ({"save": "none,report"}, "save = 'none' has no effect"),
        ({"method": "svm", "save": "models"}, "save = 'models' has no effect"),
    ],
)
def test_a_setting_with_no_effect_is_named_even_when_quiet(tmp_path, monkeypatch, capsys, settings, said):
    monkeypatch.chdir(tmp_path)
    write_table(tmp_path / "test.csv", seed=1)
    gaelm_ray.run(make_frame(), dry_run=True, **SMALL | settings)
    [line] = capsys.readouterr().err.splitlines()
    assert said in line


@pytest.mark.parametrize("settings", [{}, {"split": "kfold", "folds": 2}, {"test_data": "test.csv"}])
def test_a_folders_own_job_has_no_idle_setting(tmp_path, monkeypatch, capsys, settings):
    monkeypatch.chdir(tmp_path)
    write_table(tmp_path / "test.csv", seed=1)
    gaelm_ray.run(write_table(tmp_path / "t.csv"), out="out", **SMALL | settings)
    gaelm_ray.run("out/job.toml", out="out", backend="inline", quiet=True, save="none")
    assert capsys.readouterr().err == ""
