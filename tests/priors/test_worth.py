import mpmath
import numpy as np
import pytest
from scipy import integrate, stats

from conjugate import (
    BetaBinomial,
    GammaExponential,
    GammaPoisson,
    LinearRegression,
    Mixture,
    NormalInverseGamma,
    NormalKnownMean,
    NormalKnownVariance,
)
from tests.examples import EXAMPLES, X, Y
from tests.generated import design_oracle as oracle
from validation import check_prior
from validation.core.claim import Claim
from validation.priors.problem import Problem
from validation.priors.worth import moment_matched

RBEST = Mixture([0.2, 0.8], [BetaBinomial(1, 1), BetaBinomial(10, 2)])


def test_rbest_sample_sizes():
    check = check_prior(RBEST, [3], trials=7)
    assert check.effective_sample_size_method == "ELIR"
    assert check.effective_sample_size == pytest.approx(7.65152, abs=5e-6)
    case = Problem(RBEST, RBEST.summary_statistics(3, 7), Claim("theta"), 0.975)
    assert moment_matched(case) == pytest.approx(3.161034, abs=5e-7)


def test_rbest_mixture_weights():
    prior = Mixture([0.5, 0.5], [BetaBinomial(4, 10), BetaBinomial(1, 1)])
    check = check_prior(prior, summary={"successes": 18, "trials": 20})
    after = [weight for _, weight in check.mixture_weights]
    assert after == pytest.approx([0.002672948, 0.997327052], abs=5e-10)


def test_rbest_difference_between_groups():
    check = check_prior(BetaBinomial(1, 1), [7, 10], trials=13, by=["y", "x"])
    (difference,) = check.differences
    assert (difference.first, difference.second) == ("x", "y")
    assert difference.probability_above_zero == pytest.approx(0.8817696, abs=5e-8)


def gamma(x, shape, rate):
    return rate**shape * x ** (shape - 1) * mpmath.exp(-rate * x) / mpmath.gamma(shape)


def two(family, first, second):
    return Mixture([0.3, 0.7], [family(*first), family(*second)])


def normal(mean, sd):
    return NormalKnownVariance(mean, sd=sd, data_sd=1.7)


POSITIVE = [0, 0.3, 1, 3, 10, 30, mpmath.inf]
# The prior, its density, one observation's Fisher information, and the panels to integrate over.
DEFINITIONS = {
    "poisson": (
        two(GammaPoisson, (3.5, 0.7), (6, 4)),
        lambda x: 0.3 * gamma(x, 3.5, 0.7) + 0.7 * gamma(x, 6, 4),
        lambda x: 1 / x,
        POSITIVE,
    ),
    "exponential": (
        two(GammaExponential, (3.5, 0.7), (6, 4)),
        lambda x: 0.3 * gamma(x, 3.5, 0.7) + 0.7 * gamma(x, 6, 4),
        lambda x: x**-2,
        POSITIVE,
    ),
    "variance": (
        NormalKnownMean(7, 0.6, 2.1),
        lambda x: gamma(1 / x, 3.5, 2.1) / x**2,
        lambda x: 0.5 / x**2,
        POSITIVE,
    ),
    "normal": (
        two(normal, (1, 0.2), (0, 3)),
        lambda x: 0.3 * mpmath.npdf(x, 1, 0.2) + 0.7 * mpmath.npdf(x, 0, 3),
        lambda x: 1.7**-2,
        [-30, -5, 0, 0.5, 1, 1.5, 2, 5, 30],
    ),
}


@pytest.mark.parametrize("name", DEFINITIONS)
def test_elir_equals_its_definition(name):
    prior, density, information, panels = DEFINITIONS[name]

    def ratio(x):
        curvature = mpmath.diff(lambda t: mpmath.log(density(t)), x, 2, relative=True)
        return -density(x) * curvature / information(x)

    expected = float(mpmath.quad(ratio, panels, method="gauss-legendre", maxdegree=5))
    assert check_prior(prior, [2, 1, 4]).effective_sample_size == pytest.approx(expected, rel=1e-5)


def test_elir_of_a_mixture_with_unknown_variance():
    prior = EXAMPLES["inverse gamma mixture"][0]
    theta, log_sigma2 = np.linspace(-40, 45, 3401), np.linspace(-4, 6, 201)
    sigma2 = np.exp(log_sigma2)[:, None]
    density = (
        sum(
            w
            * stats.norm.pdf(theta, c.mean, np.sqrt(sigma2 / c.kappa))
            * stats.invgamma.pdf(sigma2, c.nu / 2, scale=c.nu * c.s2 / 2)
            for w, c in zip(prior.weights, prior.components, strict=True)
        )
        + 1e-300
    )
    second = np.diff(np.log(density), 2)
    curvature = (second[:, 1:-1] - np.diff(second, 2) / 12) / 0.025**2
    inner = integrate.trapezoid(-density[:, 2:-2] * curvature * sigma2**2, dx=0.025)
    expected = integrate.trapezoid(inner, log_sigma2)
    assert check_prior(prior, Y).effective_sample_size == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("prior", "size"),
    [(BetaBinomial(1, 5), 6), (BetaBinomial(0.5, 3), 3.5), (GammaPoisson(0.4, 2.5), 2.5)],
)
def test_any_shape_has_an_elir(prior, size):
    check = check_prior(prior, [1, 0, 1, 1])
    assert (check.effective_sample_size, check.effective_sample_size_method) == (size, "ELIR")


@pytest.mark.parametrize("family", [BetaBinomial, GammaPoisson])
def test_the_worth_does_not_jump_as_shapes_pass_1(family):
    def worth(shape):
        parts = [family(3, 1000), family(shape, 200), family(0.6, 10)]
        return check_prior(Mixture([0.7, 0.28, 0.02], parts)).effective_sample_size

    for step in (-1e-2, -1e-6, 1e-6, 1e-2):
        assert worth(1 + step) == pytest.approx(worth(1), rel=abs(step))
    assert 0 < worth(1) < 0.7 * 1003 + 0.28 * 201 + 0.02 * 10.6


def test_moments_stand_in_where_elir_is_not_positive():
    check = check_prior(NormalKnownMean(1.5, 2, 0), [1, 0, 1, 1])
    assert check.effective_sample_size == 1.5
    assert "not positive" in check.effective_sample_size_note
    assert "by moment matching" in check.describe()


def test_the_informative_part_has_a_worth_of_its_own():
    prior = NormalKnownVariance(1.4, sd=0.3, data_sd=5.42).robust(0.62)
    check = check_prior(prior, summary={"n": 30, "mean": 1})
    whole = oracle.elir("mean", [(0.38, 0, 0.3 / 5.42), (0.62, 0, 1)])
    assert check.effective_sample_size == pytest.approx(whole, rel=1e-3)
    assert check.to_dict()["borrowing"]["worth"] == pytest.approx((5.42 / 0.3) ** 2)
    assert "the whole mixture's" in check.describe()
    assert "is alone worth 326 observations" in check.describe()


def test_a_g_prior_is_worth_n_over_g():
    check = check_prior(LinearRegression.g_prior(X, 2.5, 3, 0.6), Y, "beta[1] > 0", X=X)
    assert check.effective_sample_size == pytest.approx(7 / 2.5)
    assert check.prior_weight == pytest.approx(1 / 3.5)


@pytest.mark.parametrize(
    "name",
    [
        "known variance",
        "meta-analysis",
        "inverse gamma",
        "binomial",
        "negative binomial",
        "poisson",
        "exponential",
    ],
)
def test_the_weight_rebuilds_the_posterior_mean(name):
    prior, data = EXAMPLES[name]
    check = check_prior(prior, **data)
    estimate = prior.estimate(prior.statistics(prior.observe(**data)))["theta"]
    rebuilt = check.prior_weight * check.prior["theta"].mean + (1 - check.prior_weight) * estimate
    assert rebuilt == pytest.approx(check.posterior["theta"].mean, rel=1e-10)


def test_an_improper_prior_is_worth_nothing_and_says_why_it_predicts_nothing():
    check = check_prior(NormalInverseGamma.reference(), Y, "theta > 2")
    assert check.effective_sample_size == check.prior_weight == 0
    assert check.to_dict()["conflict"]["p_value"] is None
    assert "improper" in check.unanswered["conflict"]
    assert "None was found" not in check.describe()


def test_the_weight_of_a_variances_prior_rebuilds_the_posterior_mean():
    y = np.array([1.0, 5.5, 2.0, 4.0, 7.5])
    squares = ((y - 3) ** 2).sum()
    before, after = stats.invgamma(3.5, scale=7), stats.invgamma(6, scale=7 + squares / 2)
    weight = check_prior(NormalKnownMean(7, 2, data_mean=3), y).prior_weight
    assert weight * before.mean() + (1 - weight) * squares / 5 == pytest.approx(after.mean())
