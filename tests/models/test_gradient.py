"""The gradient that the sampler follows, against finite differences of the density."""

import numpy as np
import pytest

from tests.examples import EXAMPLES
from validation.fitters.bridge import target_for


@pytest.mark.parametrize(("prior", "data"), EXAMPLES.values(), ids=EXAMPLES)
def test_the_compiled_gradient_is_the_slope_of_the_compiled_density(prior, data):
    target = target_for(prior, prior.observe(**data))
    steps = 1e-5 * np.eye(target.program.dimension)
    points = np.array([target.jittered_start(seed) for seed in range(3)])
    for point, gradient in zip(points, target.log_density_and_gradient(points)[1], strict=True):
        slopes = (target.log_density(point + steps) - target.log_density(point - steps)) / 2e-5
        np.testing.assert_allclose(gradient, slopes, rtol=1e-6, atol=1e-6)
