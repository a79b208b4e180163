"""The fitted kernel layer, against its formula."""

import numpy as np
from scipy.spatial.distance import cdist

from gaelm_ray.data.scaling import Scaling
from gaelm_ray.model.kernel import Kernel
from gaelm_ray.model.network_arrays import pack_network, unpack_network


def made_up():
    rng = np.random.default_rng(0)
    scaling = Scaling(rng.normal(size=5), rng.uniform(0.1, 1, 5))
    kernel = Kernel(scaling, rng.normal(size=(300, 5)), rng.normal(size=(300, 2)), rng.normal(size=2))
    return kernel, rng.normal(size=(2, 700, 5))


def test_outputs_follow_the_formula():
    kernel, (features, _) = made_up()
    values = np.exp(-(cdist(kernel.scaling.transform(features), kernel.centres) ** 2))
    np.testing.assert_allclose(kernel.outputs(features), values @ kernel.beta + kernel.intercept, atol=1e-10)


def test_a_swap_gives_the_outputs_of_the_swapped_rows():
    kernel, (features, others) = made_up()
    parts = [slice(0), slice(0, 1), slice(1, 4)]
    for part, outputs in zip(parts, kernel.swaps(features, others, parts), strict=True):
        swapped = features.copy()
        swapped[:, part] = others[:, part]
        np.testing.assert_allclose(outputs, kernel.outputs(swapped), atol=1e-3)


def test_a_row_far_from_every_centre_gets_the_intercept():
    kernel, _ = made_up()
    np.testing.assert_allclose(kernel.outputs(np.full((1, 5), 1e300))[0], kernel.intercept)


def test_its_arrays_give_it_back():
    kernel, (features, _) = made_up()
    again = unpack_network(pack_network(kernel, 0), 0, kernel.activation)
    np.testing.assert_array_equal(again.outputs(features), kernel.outputs(features))
