"""An Op that raises, as a solver does where it finds no solution."""

import numpy as np
import pymc as pm
import pytest
from pytensor.graph import Apply, Op
from scipy import stats

from mcmc_models.errors import ModelError
from mcmc_models.samplers import sample
from mcmc_models.targets import target_of

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")


class Solver(Op):
    __props__ = ()

    def make_node(self, x):
        return Apply(self, [x], [x.type()])

    def perform(self, node, inputs, outputs):
        if inputs[0] == 77:
            raise KeyboardInterrupt
        if inputs[0] > 0.7:
            raise ValueError("no solution")
        outputs[0][0] = np.array(inputs[0])

    def pullback(self, inputs, outputs, gradients):
        return gradients


@pytest.fixture(scope="module")
def target():
    with pm.Model() as model:
        pm.Normal("y", Solver()(pm.Normal("x", initval=-0.5)), observed=[0.3, 0.1])
    with pytest.warns(UserWarning, match="object mode to run Solver"):
        found = target_of(model)
        assert found.program.native
    return found


def test_the_density_is_undefined_there_alone_and_nothing_is_printed(target):
    right = stats.norm.logpdf([0.5, 0.2, 0.4]).sum()
    values = target.log_density(np.array([[0.5], [2.0], [0.5]]))
    np.testing.assert_allclose(values, [right, np.nan, right])


def test_no_chain_crosses_the_limit_and_each_try_is_a_divergence(target):
    run = sample(target, chains=1, draws=300, tune=100, rng=np.random.default_rng(1))
    assert run.draws["x"].max() <= 0.7
    assert run.divergences > 0


def test_a_sampler_that_the_error_stops_names_it(target):
    with pytest.raises(ModelError, match="slice cannot run this model: no solution"):
        sample(target, "slice", chains=1, draws=300, tune=100, rng=np.random.default_rng(1))


def test_ctrl_c_inside_the_op_is_not_taken_for_a_bad_point(target):
    with pytest.raises(KeyboardInterrupt):
        target.log_density(np.array([[77.0], [0.5]]))
