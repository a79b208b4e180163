import pytest

from gaelm_ray import run


@pytest.fixture(scope="session")
def job(tmp_path_factory):
    """Runs a small job in a new folder. By default it is of `elm`, and writes only the tables of scores."""

    def start(source, **settings):
        usual = {"method": "elm", "hidden": 8, "backend": "inline", "save": "none", "quiet": True}
        return run(source, **usual | {"out": tmp_path_factory.mktemp("job")} | settings)

    return start
