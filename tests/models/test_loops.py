import numpy as np
import pymc as pm
import pytest
from scipy import stats

from mcmc_models.compiler.program import Program


def regression(design, product=lambda design, beta: design @ beta):
    with pm.Model() as model:
        beta = pm.Flat("beta", shape=np.shape(design)[1])
        mean = product(design, beta)
        pm.Potential("likelihood", pm.logp(pm.Normal.dist(mean), 1.5).sum())
    return Program(model)


@pytest.mark.parametrize(
    "product",
    [lambda design, beta: pm.Data("X", design) @ beta, lambda design, beta: beta @ design.T],
)
@pytest.mark.parametrize("shape", [(13, 3), (13, 11)])
def test_a_matrix_times_a_vector_in_every_layout(shape, product):
    rng = np.random.default_rng(1)
    design, points = rng.integers(-3, 9, shape), rng.normal(size=(4, shape[1]))
    program = regression(design, product)
    values, gradients = program.bind().log_density_and_gradient(points)
    assert program.native
    assert values == pytest.approx(stats.norm(points @ design.T).logpdf(1.5).sum(1), rel=1e-12)
    assert gradients == pytest.approx((1.5 - points @ design.T) @ design, rel=1e-10)


def test_a_matrix_of_the_wrong_width_is_not_read():
    program = regression(np.ones((5, 3)), lambda design, beta: pm.Data("X", design) @ beta)
    assert np.isnan(program.bind({"X": np.ones((5, 2))}).log_density(np.ones((1, 3)))).all()


def test_models_that_differ_in_a_long_array_share_their_code_but_not_their_density():
    programs = [regression(np.full((100_000, 2), value)) for value in (0.25, 2.0)]
    values = [program.bind().log_density(np.ones((1, 2)))[0] for program in programs]
    assert values == pytest.approx(100_000 * stats.norm([0.5, 4]).logpdf(1.5))
    assert programs[1].bind().density.function.cache_hits == 1
