"""The gradient that the sampler follows, against finite differences of the density."""

import ctypes

import numpy as np
import pytest

from tests.examples import EXAMPLES
from validation.fitters.bridge import target_for


def gradient_at(target, point):
    gradient, value = np.empty_like(point), np.empty(1)
    kind = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_uint64, *[ctypes.c_void_p] * 4)
    arrays = (point, gradient, value, target.density.addresses)
    assert kind(target.density.function.address)(len(point), *(a.ctypes.data for a in arrays)) == 0
    return gradient


@pytest.mark.parametrize(("prior", "data"), EXAMPLES.values(), ids=EXAMPLES)
def test_the_compiled_gradient_is_the_slope_of_the_compiled_density(prior, data):
    target = target_for(prior, prior.observe(**data))
    steps = 1e-5 * np.eye(target.program.dimension)
    for point in map(target.jittered_start, range(3)):
        slopes = (target.log_density(point + steps) - target.log_density(point - steps)) / 2e-5
        np.testing.assert_allclose(gradient_at(target, point), slopes, rtol=1e-6, atol=1e-6)
