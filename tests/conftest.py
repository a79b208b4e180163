"""The selections of tests that `-m` can name. A test is in one if its id begins with one of the entries."""

import pytest

SELECTIONS = {
    # Run under Wine by .ci/windows.
    "windows": (
        "execution/test_any_system.py",
        "execution/test_interrupts.py",
        "experiment/test_own_files.py::test_a_file_that_is_open_on_windows",
        "experiment/test_own_files.py::test_an_input_is_never_overwritten",
        "experiment/test_resume.py::test_extending_a_folder",
        "test_cli.py::test_a_console_that_lacks",
        "test_released_formats.py",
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
        "report/test_figure_files.py",
        "evolution/test_moves.py",
        "methods/test_rivals.py::test_balanced_weights",
        "exporting/test_tables.py::test_onnx",
        "test_language.py",
        "report/test_paper.py",
        "model/test_layer.py::test_an_activation",
        "methods/test_ensemble_parts.py",
        "forecast/test_jobs.py::test_ets_and_arima",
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
# Left out of `quick`: most start a process or a browser, or run whole studies.
SLOW = (
    "test_docs.py::test_the_examples_run",
    "test_cli.py",
    "test_predicting.py",
    "test_jobs.py",
    "data/test_scaling.py::test_such_a_column",
    "execution/test_any_system.py",
    "execution/test_machine.py",
    "experiment/test_driver.py",
    "experiment/test_drafts.py",
    "experiment/test_edited_code.py::test_unedited_code",
    "exporting/test_matlab_inputs.py",
    "exporting/test_series.py::test_matlab",
    "exporting/test_tables.py::test_matlab",
    "forecast/test_jobs.py",
    "leaks/test_noise_and_signal.py",
    "methods/test_selection",
    "model/test_layer.py::test_each_processor",
    "report/test_browser.py",
    "report/test_figure_files.py",
    "report/test_figures.py",
    "report/test_account.py",
    "report/test_paper.py",
    "stored/test_classes.py",
    "stored/test_store_formats.py",
    "training/test_evaluator.py::test_float32_is_used_only",
    "training/test_evaluator.py::test_twenty_thousand",
    "using/test_explain.py::test_the_command",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        name = item.nodeid.removeprefix("tests/")
        for selection, beginnings in SELECTIONS.items():
            if name.startswith(beginnings):
                item.add_marker(selection)
        if not item.get_closest_marker("ray") and not name.startswith(SLOW):
            item.add_marker("quick")
