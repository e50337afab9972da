"""Our rewrites of a graph change no number."""

from functools import partial

import mpmath as mp
import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from pytensor.tensor.blockwise import Blockwise
from scipy import linalg, stats
from scipy.special import log_expit, logsumexp, xlogy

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


def agrees_with_numpy(size, in_pytensor, in_numpy):
    """The compiled value is NumPy's, and the gradient is its central difference."""
    with pm.Model() as model:
        pm.Potential("total", in_pytensor(pm.Flat("x", shape=size)))
    program, points = Program(model), np.random.default_rng(2).normal(0.3, 1, (3, size))
    values, gradients = program.bind().log_density_and_gradient(points)
    assert program.native
    assert values == pytest.approx([in_numpy(point) for point in points], rel=1e-11)
    steps = 1e-6 * np.eye(size)
    slopes = [[(in_numpy(x + h) - in_numpy(x - h)) / 2e-6 for h in steps] for x in points]
    assert gradients == pytest.approx(np.array(slopes), rel=1e-6, abs=1e-6)


@pytest.mark.parametrize(("lower", "shape", "axis"), [(True, (3, 5), 1), (False, (3,), 0)])
def test_a_small_triangular_system_reads_only_its_triangle(lower, shape, axis):
    given = np.random.default_rng(3).normal(size=shape)

    def total(solve, x):
        solved = solve(x[:9].reshape((3, 3)) + 4 * np.eye(3), given + x[9], lower=lower)
        return (solved.sum(axis) ** 2 * np.r_[1, 2, 5]).sum() + (solved.sum(0) ** 3).sum()

    agrees_with_numpy(
        10, partial(total, pt.linalg.solve_triangular), partial(total, linalg.solve_triangular)
    )


def test_a_singular_triangle_spoils_only_what_reads_it():
    with pm.Model() as model:
        x = pm.Flat("x")
        solved = pt.linalg.solve_triangular(x * np.tri(2), np.ones(2), lower=True)
        pm.Potential("total", pt.switch(x > 0, solved.sum(), -7.0))
    assert Program(model).bind().log_density(np.array([[0.0], [4.0]])).tolist() == [-7, 0.25]


def test_a_small_product_and_a_concatenation():
    def total(concatenate, x):
        product = x[:6].reshape((2, 3)) @ x[6:].reshape((3, 4))
        return (concatenate([product, x[:2, None] ** 2], axis=1) ** 2 * np.arange(5)).sum()

    agrees_with_numpy(18, partial(total, pt.concatenate), partial(total, np.concatenate))


def test_a_logistic_likelihood_keeps_its_far_tails():
    y, slopes = np.array([1, 0, 0, 1, 1, 0]), np.array([1, 2, 900, -900, 700, -3.0])

    def ours(x):
        return pm.logp(pm.Bernoulli.dist(logit_p=x[0] + x[1] * slopes), y).sum()

    agrees_with_numpy(2, ours, lambda x: log_expit((2 * y - 1) * (x[0] + x[1] * slopes)).sum())


def test_a_switch_between_different_functions_keeps_both():
    def total(library, x):
        first = library.where(x > 0, -library.sin(2 * x), -library.cos(3 * x))
        return (first + library.where(x > 0.5, library.tanh(x), library.tanh(x**2))).sum()

    agrees_with_numpy(6, partial(total, pt), partial(total, np))


def test_sums_of_exponentials_over_many_rows_at_once():
    with pm.Model() as model:
        x = pm.Flat("x", shape=(2, 3))
        pm.Deterministic("along", pt.logsumexp(x, axis=1))
        pm.Deterministic("pairs", pt.logaddexp(x, x[0, 0]))
        pm.Deterministic("entropy", pt.special.xlogy([0.0, 2, 3], x**2))
    rows = 500 * np.random.default_rng(4).normal(size=(7, 2, 3))
    found = Program(model).bind().constrain(rows.reshape(7, 6), ["along", "pairs", "entropy"])
    assert found["along"] == pytest.approx(logsumexp(rows, axis=2))
    assert found["pairs"] == pytest.approx(np.logaddexp(rows, rows[:, :1, :1]))
    assert found["entropy"] == pytest.approx(xlogy([0, 2, 3], rows**2))


def test_a_deterministic_is_not_evaluated_row_by_row(monkeypatch):
    with pm.Model() as model:
        x = pm.Flat("x")
        pm.Deterministic("square", pm.Deterministic("same", x) ** 2)
    monkeypatch.delattr(Blockwise, "perform")
    rows = np.arange(5.0)[:, None]
    found = Program(model).bind().constrain(rows, ["x", "same", "square"])
    assert found["square"].tolist() == [0, 1, 4, 9, 16]
    assert found["same"].tolist() == [0, 1, 2, 3, 4]
    assert not np.shares_memory(found["same"], found["x"])


def test_softplus_keeps_its_last_digits(caplog):
    with pm.Model() as model:
        pm.Potential("softplus", pt.softplus(pm.Flat("x")))
    x = np.r_[np.linspace(-45, 45, 301), -700, 700, 1e300, -1e300, 1e-20]
    target = Program(model).bind()
    expected = [float(mp.log1p(mp.exp(value))) for value in x]
    assert target.program.native and "Rewrite failure" not in caplog.text
    assert target.log_density(x[:, None]) == pytest.approx(expected, rel=1e-15, abs=0)
