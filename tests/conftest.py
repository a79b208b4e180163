"""The selections of tests that `-m` can name. A test is in one if its id begins with one of the entries."""

import pytest

SELECTIONS = {
    # Run under Wine by .ci/windows.
    "windows": (
        "execution/test_any_system.py",
        "execution/test_interrupts.py",
        "experiment/test_resume.py",
        "test_released_formats.py",
        "test_cli.py",
    ),
    # Run on the oldest releases that pyproject.toml allows by .ci/floors. Together they use every dependency.
    "floors": (
        "execution/test_any_system.py::test_a_job_on_ray",
        "execution/test_connection.py::test_a_private_ray_keeps",
        "execution/test_connection.py::test_a_private_ray_tries",
        "execution/test_machine.py",
        "tables/test_formats.py",
        "tables/test_writing.py",
        "report/test_figures.py",
        "report/test_paper.py",
        "training/",
        "test_released_formats.py",
    ),
    # Run on the oldest Ray and on the newest by .ci/rays.
    "releases": (
        "execution/test_connection.py::test_a_joined_cluster",
        "execution/test_pool.py::test_a_killed_driver_asks",
        "execution/test_pool.py::test_a_node_with_other_code",
        "execution/test_connection.py::test_a_wrong_token",
    ),
}
SLOW = ()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        name = item.nodeid.removeprefix("tests/")
        for selection, beginnings in SELECTIONS.items():
            if name.startswith(beginnings):
                item.add_marker(selection)
        if not item.get_closest_marker("ray") and not name.startswith(SLOW):
            item.add_marker("quick")
