import numpy as np
import pytest
from scipy import stats

from conjugate import (
    BetaBinomial,
    GammaPoisson,
    InputError,
    LinearRegression,
    Mixture,
    NormalInverseGamma,
    NormalKnownMean,
    NormalKnownVariance,
)
from tests.examples import X, Y

AS_SCIPY = [
    (BetaBinomial, {}, lambda p: stats.beta(p.a, p.b)),
    (GammaPoisson, {}, lambda p: stats.gamma(p.shape, scale=1 / p.rate)),
    (NormalKnownVariance, {"data_sd": 3}, lambda p: stats.norm(p.mean, p.sd)),
    (NormalKnownMean, {"data_mean": 3}, lambda p: stats.invgamma(p.nu / 2, scale=p.nu * p.s2 / 2)),
    (
        NormalInverseGamma,
        {"nu": 4, "s2": 3},
        lambda p: stats.t(p.nu, p.mean, np.sqrt(p.s2 / p.kappa)),
    ),
]


@pytest.mark.parametrize(("family", "known", "as_scipy"), AS_SCIPY)
@pytest.mark.parametrize(
    "ends", [(0.1, 0.45, 0.9), (1e-6, 0.999, 0.95), (0.7, 0.7001, 0.5), (2e-7, 9e-7, 0.99)]
)
def test_from_interval_has_that_interval(family, known, as_scipy, ends):
    assert as_scipy(family.from_interval(*ends, **known)).interval(ends[2]) == pytest.approx(
        ends[:2], rel=1e-7
    )


@pytest.mark.parametrize(
    ("state", "message"),
    [
        (lambda: BetaBinomial.from_interval(0.5, 0.2), "upper is 0.2, but must exceed lower"),
        (lambda: BetaBinomial.from_interval(10, 40), "lower is 10, but must be between 0 and 1"),
        (lambda: GammaPoisson.from_interval(0, 4), "lower is 0, but must be positive"),
        (lambda: GammaPoisson.from_interval(1, 4, 95), "probability is 95"),
        (lambda: GammaPoisson(2, 3).robust(20), "weight is 20"),
        (lambda: NormalInverseGamma.reference().robust(0.2), "improper"),
        (lambda: LinearRegression([0, 0], 1, 3, 1).robust(0.2), "depends on X"),
    ],
)
def test_bad_statements(state, message):
    with pytest.raises(InputError, match=message):
        state()


@pytest.mark.parametrize(
    ("prior", "vague"),
    [
        (BetaBinomial(10, 2), BetaBinomial(1, 1)),
        (GammaPoisson(10, 4), GammaPoisson(1, 0.4)),
        (NormalKnownVariance(3, sd=2, data_sd=8), NormalKnownVariance(3, sd=8, data_sd=8)),
        (NormalInverseGamma(3, 4, 8, 0.6), NormalInverseGamma(3, 1, 1, 0.6)),
    ],
)
def test_robust_adds_one_observation_at_the_same_centre(prior, vague):
    assert prior.robust(0.25) == Mixture([0.75, 0.25], [prior, vague])


def test_a_mixture_is_made_robust_around_its_mean():
    robust = Mixture([0.25, 0.75], [GammaPoisson(8, 4), GammaPoisson(12, 2)]).robust(0.2)
    assert robust.weights == pytest.approx([0.2, 0.6, 0.2])
    vague = robust.components[2].marginal("theta")
    assert vague.mean() == pytest.approx(0.25 * 2 + 0.75 * 6)
    assert vague.std() >= 2 * stats.gamma(12, scale=1 / 2).std()


def test_adjusting_a_coefficient_keeps_the_others_given_it():
    cov = np.array([[2.5, -0.7, 0.4], [-0.7, 0.9, 0.1], [0.4, 0.1, 1.6]])
    prior = LinearRegression([1.0, -0.5, 2.0], np.linalg.inv(cov), 7, 0.6)
    moved = prior.adjusted("beta[1]", shift=0.3, strength=4)
    before, after = prior.marginal("beta[1]"), moved.marginal("beta[1]")
    assert (after.mean(), after.std()) == pytest.approx((-0.2, before.std() / 2))
    beta = np.random.default_rng(0).normal(size=(5, 3))
    given = [
        stats.multivariate_normal(p.mean, c).logpdf(beta)
        - stats.norm(p.mean[1], np.sqrt(c[1, 1])).logpdf(beta[:, 1])
        for p, c in [(prior, cov), (moved, np.linalg.inv(moved.precision))]
    ]
    assert given[0] == pytest.approx(given[1])


def test_a_vague_g_prior_has_g_equal_to_n():
    prior = LinearRegression.g_prior(X, 0.5, 3, 0.6)
    vague = prior.vague(prior.statistics(prior.observe(Y, X)))
    assert vague.precision == pytest.approx(X.T @ X / len(Y))
