"""Draws from priors that running the model forwards would get wrong.

Each Kolmogorov-Smirnov test has a false-alarm rate of 1e-4, and rejects the forward draws.
"""

import numpy as np
import pymc as pm
import pymc.dims as pmd
import pytensor.tensor as pt
import pytest
from scipy import integrate, special, stats

from mcmc_models.compiler.program import Program
from mcmc_models.errors import ModelError
from mcmc_models.overflow import overflowing_priors
from mcmc_models.prior_draws import PriorDraws, prior_points
from mcmc_models.prior_parts import likelihood_potentials, prior_potentials, restricted
from mcmc_models.pruning import pruned

ORDERED = pm.distributions.transforms.ordered
GRID = np.linspace(-12, 12, 24001)


def assert_follows(draws, density, forward=None):
    cumulative = integrate.cumulative_trapezoid(density, GRID, initial=0)

    def cdf(x):
        return np.interp(x, GRID, cumulative / cumulative[-1])

    assert stats.kstest(draws, cdf).pvalue > 1e-4
    if forward is not None:
        assert stats.kstest(forward.rvs(len(draws), random_state=0), cdf).pvalue < 1e-4


def draws_of(model, method, count=3000, names=None):
    prior = PriorDraws(Program(model))
    assert prior.method == method
    return prior.draws(None, count, np.random.default_rng(1), names)


def test_entries_that_are_alike_are_sorted_and_their_children_follow():
    with pm.Model() as model:
        x = pm.Normal("x", shape=12, transform=ORDERED, initval=np.arange(12.0))
        pm.Normal("y", x[-1], 1e-9, observed=0)
    draws = draws_of(model, "sorting", names=["x", "y"])
    assert_follows(draws["y"], stats.norm.pdf(GRID) * stats.norm.cdf(GRID) ** 11, stats.norm())


def test_entries_that_differ_are_not_sorted_and_the_ordering_reshapes_their_parent():
    with pm.Model() as model:
        x = pm.Normal("x", pm.Normal("gap") * np.array([0, 1]), transform=ORDERED, initval=[0, 1])
        pm.Normal("y", x, observed=np.zeros(2))
    draws = draws_of(model, "rejection")
    assert (np.diff(draws["x"]) > 0).all()
    assert_follows(draws["gap"], stats.norm.pdf(GRID) * stats.norm.cdf(GRID / 2**0.5), stats.norm())


@pytest.mark.parametrize(
    ("potential", "weight", "method"),
    [
        (lambda x: pt.log(pt.sigmoid(5 * x)), special.expit(5 * GRID), "rejection"),
        (lambda x: pt.switch(x > 0.5, 0, -np.inf), GRID > 0.5, "rejection"),
        (lambda x: 4 - (x - 1) ** 2, np.exp(-((GRID - 1) ** 2)), "rejection"),
        (lambda x: 6 * x, np.exp(6 * GRID), "MCMC"),
    ],
)
def test_a_potential_in_the_prior_is_honoured(potential, weight, method):
    with pm.Model() as model:
        x = pm.Normal("x", initval=1)
        pm.Potential("tilt", potential(x))
        pm.Normal("y", pm.Normal("child", x), observed=np.zeros(3))
    draws = draws_of(model, method)
    assert_follows(draws["x"], stats.norm.pdf(GRID) * weight, stats.norm())
    assert_follows(draws["child"] - draws["x"], stats.norm.pdf(GRID))
    assert abs(np.corrcoef(draws["x"][1:], draws["x"][:-1])[0, 1]) < 4 / np.sqrt(3000)


def test_single_draws_follow_their_generator_and_the_prior_follows_its_data():
    with pm.Model() as model:
        x = pm.Normal("x", pm.Data("centre", 0.0))
        pm.Potential("positive", pt.switch(x > 0, 0, -np.inf))
        pm.Normal("y", x, observed=0)
    program = Program(model)
    prior = PriorDraws(program)
    singles = [prior.draw(np.random.default_rng(seed))["x"] for seed in range(500)]
    assert_follows(singles, stats.norm.pdf(GRID) * (GRID > 0), stats.norm())
    assert prior.draw(np.random.default_rng(3))["x"] == singles[3]
    moved = prior.draws(program.bind({"centre": -1}), 2000, np.random.default_rng(0))["x"]
    assert_follows(moved, stats.norm.pdf(GRID, -1) * (GRID > 0), stats.halfnorm())


def test_variables_that_numpy_does_not_draw_get_a_fresh_draw_in_each_row():
    with pm.Model(coords={"g": range(2)}) as model:
        mu = pm.Normal("mu", 0, 3)
        pm.Truncated("cut", pm.Laplace.dist(0, 1), lower=0)
        pm.CustomDist("child", mu, dist=lambda mu, size: mu + pm.Normal.dist(size=size))
        pmd.Normal("named", 2, 1, dims="g")
        pmd.Dirichlet("shares", pmd.as_xtensor(np.ones(2), dims=("g",)), core_dims="g")
    draws = draws_of(model, "forward", count=400)
    assert_follows(draws["cut"], stats.expon.pdf(GRID))
    assert_follows(draws["child"] - draws["mu"], stats.norm.pdf(GRID))
    assert_follows(draws["named"][:, 1], stats.norm.pdf(GRID, 2))
    assert_follows(draws["shares"][:, 0], stats.uniform.pdf(GRID))
    assert restricted(model) == []


def test_a_distribution_with_no_random_method_is_drawn_by_mcmc():
    with pm.Model() as model:
        pm.CustomDist("x", 2.0, logp=lambda value, scale: -((value / scale) ** 4))
    assert_follows(draws_of(model, "MCMC")["x"], np.exp(-((GRID / 2) ** 4)), stats.norm())


def test_a_flat_prior_stops_only_what_depends_on_it():
    with pm.Model() as model:
        pm.Normal("y", pm.Flat("mu"), pm.Exponential("sigma", 1), observed=np.zeros(3))
    assert_follows(draws_of(model, "forward", names=["sigma"])["sigma"], stats.expon.pdf(GRID))
    with pytest.raises(ModelError, match="the prior of mu is improper"):
        draws_of(model, "forward", names=["y"])
    points = prior_points(Program(model).bind(), 2000, np.random.default_rng(0))
    assert np.isfinite(points).all()
    assert_follows(np.exp(points[:, 1]), stats.expon.pdf(GRID))


def test_a_potential_is_likelihood_if_it_involves_the_data():
    with pm.Model() as model:
        x, y = pm.Normal("x", shape=3), pm.Data("y_data", np.ones(5))
        pm.Normal("y", x[0], observed=y)
        pm.Potential("smooth", -(pt.diff(x) ** 2) * np.array([1, 2]))
        pm.Potential("pairs", -((x[[0, 0, 1, 1, 2]] - x[[1, 2, 2, 0, 0]]) ** 2))
        pm.Potential("again", -((y - x[1]) ** 2))
        pm.Potential("censored", -pm.Data("times", np.ones(3)) * pt.exp(x[2]))
        pm.Potential("written in", pm.logp(pm.Normal.dist(x[0]), np.arange(7.0)))
    assert prior_potentials(model) == ["smooth", "pairs"]
    assert likelihood_potentials(model, data=["times"]) == ["again", "censored"]


def test_predictive_nodes_are_pruned_from_a_copy():
    with pm.Model() as model:
        rate = pm.Gamma("rate", 2, 1, initval=3)
        pm.Deterministic("mean", 1 / rate)
        pm.Poisson("y", rate, observed=[1, 2])
        pm.Deterministic("any", pm.Poisson("next", rate) > 0)
        pm.Normal("kept", rate)
        pm.Normal("pair", [0, rate], transform=ORDERED)
    copy = pruned(model, keep=["kept"])
    assert list(copy.named_vars) == ["rate", "mean", "y", "kept", "pair"]
    assert Program(copy).bind().start[0] == pytest.approx(np.log(3))
    assert len(model.named_vars) == 7


@pytest.mark.filterwarnings("ignore:Data in y contains missing")
def test_imputed_values_are_no_predictive_node():
    with pm.Model() as model:
        pm.MvNormal("y", pm.Normal("mu", shape=2), np.eye(2), observed=[[1, np.nan], [2, 3]])
    assert pruned(model) is model


def test_the_prior_that_overflows_the_likelihood_is_named():
    with pm.Model() as model:
        log_rate = pm.Normal("a") + pm.Normal("b", 0, 100) * np.arange(3)
        pm.Poisson("y", pt.exp(log_rate), observed=np.ones(3))
    target = Program(model).bind()
    found = [overflowing_priors(target, {"a": 1.0, "b": b}) for b in (2.0, 16.0, 400.0)]
    assert found == [[], ["b"], ["b"]]
