"""The activations' formulas, and the compiler that runs them."""

import os
import subprocess
import sys

import numpy as np
import pytest
from textbook import PLAIN

from gaelm_ray.model.activations import ACTIVATIONS, constants
from gaelm_ray.model.layer import activate

SUMS = np.r_[np.linspace(-45, 45, 20_001), np.logspace(-12, 4, 99), -np.logspace(-12, 4, 99)]
TANH = "import numpy, gaelm_ray.model.layer as l; print(l.activate('tanh', numpy.ones(1, '{}'))[0].round(4))"


def run_python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", ACTIVATIONS)
def test_an_activation_is_right_to_the_rounding_of_its_sum(name, dtype):
    sums = SUMS.astype(dtype)
    errors = np.abs(activate(name, sums.copy()) - PLAIN[name](sums.astype(float)))
    assert (errors <= np.finfo(dtype).eps * (10 + np.abs(sums) * (name == "sine"))).all()


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_numpy_and_the_compiled_loop_give_the_same_bits(name):
    activate(name, np.ones(1, np.float32))  # loads the compiler
    sums = np.r_[SUMS, np.nan, 1e100, -1e100]
    np.testing.assert_array_equal(activate(name, sums.copy()), ACTIVATIONS[name](sums, constants(sums.dtype)))


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_a_float32_value_does_not_depend_on_its_place_in_the_loop(name):
    sums = np.random.default_rng(0).normal(0, 3, 300).astype(np.float32)
    alone = [activate(name, sums[place : place + 1].copy())[0] for place in range(300)]
    np.testing.assert_array_equal(activate(name, sums), alone)


def test_a_small_prediction_does_not_load_the_compiler():
    assert run_python(TANH.format("f8") + "; import sys; print('numba' in sys.modules)").split() == ["0.7616", "False"]


def test_each_processor_has_its_own_compiled_files_and_a_damaged_one_is_passed_over(tmp_path):
    def answer(**environment):
        return run_python(TANH.format("f4"), NUMBA_CACHE_DIR=str(tmp_path), **environment).strip()

    assert answer() == answer(NUMBA_CPU_NAME="generic") == "0.7616"
    indices = list(tmp_path.rglob("*.nbi"))
    assert len(indices) == 2
    for path in indices:
        path.write_bytes(b"damaged")
    assert answer() == "0.7616"
