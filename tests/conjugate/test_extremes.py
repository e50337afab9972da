"""Inputs at which SciPy's inverses, or floats themselves, give out."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from conjugate import BetaBinomial, GammaPoisson, Mixture, NormalInverseGamma, NormalKnownMean
from conjugate import distributions as d
from conjugate.distributions import tails
from conjugate.distributions.sampling import PoissonCounts
from validation.calibration import uniformity

mp.mp.dps = 40


def by_quadrature(log_density, start, stop):
    return float(mp.quad(lambda x: mp.exp(log_density(x)), mp.linspace(start, stop, 9)))


@pytest.mark.parametrize(("a", "b"), [(1000, 9092), (9092, 1000), (1000, 1e9), (4, 1e9)])
def test_beta_intervals_at_round_shapes(a, b):
    beta = d.Beta(a, b)
    low, high = beta.interval()

    def log_density(x):
        return (a - 1) * mp.log(x) + (b - 1) * mp.log1p(-x) - mp.log(mp.beta(a, b))

    below = by_quadrature(log_density, max(low - 9 * beta.std(), 0), low)
    assert [below, beta.cdf(low)] == pytest.approx([0.025, 0.025], rel=1e-9)
    assert by_quadrature(log_density, low, high) == pytest.approx(0.95, rel=1e-9)


@pytest.mark.parametrize(("a", "b"), [(1e8, 1e8), (1e8, 1e15), (1e12, 1e8), (7e9, 8e9)])
@pytest.mark.parametrize("z", [-30, -1, 0, 1e-5, 8])
def test_the_tails_of_a_huge_beta(a, b, z):
    beta = d.Beta(a, b)
    x, step = beta.mean() + z * beta.std(), np.copysign(beta.std() / max(abs(z), 1), z)
    constant = mp.log(mp.beta(a, b))

    def log_density(t):
        return (a - 1) * mp.log(t) + (b - 1) * mp.log1p(-t) - constant

    # mpmath's tolerance is absolute, so the far tail is integrated relative to its edge.
    edge = log_density(mp.mpf(x))
    beyond = by_quadrature(lambda t: log_density(t) - edge, x, x + 30 * step) * float(mp.exp(edge))
    far, near = (beta.cdf, beta.sf) if z < 0 else (beta.sf, beta.cdf)
    assert far(x) == pytest.approx(abs(beyond), rel=1e-9, abs=0)
    assert near(x) == pytest.approx(1 - abs(beyond), rel=1e-11)


def test_the_cdf_of_a_huge_beta_rises_from_0_to_1():
    beta = d.Beta(1e8, 1e10)
    x = np.r_[0, beta.mean() + beta.std() * np.linspace(-60, 60, 5001), 1]
    for rising in beta.cdf(x), beta.sf(x)[::-1]:
        assert (rising[0], rising[-1]) == (0, 1)
        assert np.diff(rising).min() > -1e-300 and rising.min() == 0


@pytest.mark.parametrize("shape", [2e5, 1e7, 1e9])
@pytest.mark.parametrize("z", [4.6, 12])
def test_the_lower_tail_of_a_large_gamma(shape, z):
    x = shape - z * shape**0.5
    expected = by_quadrature(
        lambda t: (shape - 1) * mp.log(t) - t - mp.loggamma(shape), x - 30 * shape**0.5 / z, x
    )
    assert d.Gamma(shape, 1.0).cdf(x) == pytest.approx(expected, rel=1e-9, abs=0)
    assert d.Gamma(shape, 1.0).ppf(expected) == pytest.approx(x, rel=1e-12)
    assert d.InverseGamma(shape, 1.0).sf(1 / x) == pytest.approx(expected, rel=1e-9, abs=0)
    assert PoissonCounts(x).sf(shape - 1) == pytest.approx(expected, rel=1e-9, abs=0)


def test_a_t_with_almost_no_degrees_of_freedom():
    t = d.StudentT(0.0, 1.0, 0.01)
    x = mp.mpf(t.ppf(0.001))
    tail = mp.betainc(0.005, 0.5, 0, 0.01 / (0.01 + x**2), regularized=True) / 2
    assert float(tail) == pytest.approx(0.001, rel=1e-10)
    assert t.ppf(1e-6) == -np.inf


@pytest.mark.parametrize("fault", [lambda x: 0.9 * x, lambda x: np.nan * x])
@pytest.mark.parametrize(
    ("inverse", "quantile"),
    [
        ("betaincinv", lambda: d.Beta(np.array([2.5, 40]), 7.0).ppf(0.025)),
        ("betainccinv", lambda: d.Beta(2.5, 7.0).isf(0.025)),
        ("gammaincinv", lambda: d.Gamma(2.5, 7.0).ppf(0.025)),
        ("gammainccinv", lambda: d.InverseGamma(2.5, 7.0).ppf(0.025)),
        ("stdtrit", lambda: d.StudentT(1.0, 2.0, 7.0).interval()),
        ("btdtrib", lambda: tails.beta_second_shape(2.5, 0.1, 0.025)),
    ],
)
def test_no_inverse_is_trusted(inverse, quantile, fault, monkeypatch):
    expected, right = quantile(), getattr(special, inverse)
    monkeypatch.setattr(special, inverse, lambda *arguments: fault(right(*arguments)))
    assert_allclose(quantile(), expected, rtol=1e-9)


@pytest.mark.parametrize("shapes", [(1000, 9092), (9092, 1000), (0.05, 3), (1000, 1e9)])
def test_a_prior_comes_back_from_its_own_interval(shapes):
    for family in (BetaBinomial, GammaPoisson):
        again = family.from_interval(*family(*shapes).marginal("theta").interval())
        assert_allclose(list(again.hyperparameters.values()), shapes, rtol=1e-6)


def test_the_bound_on_ranks_at_a_count_of_1000():
    size = 10_091
    counts = np.round(uniformity.GRID * size).astype(int)
    counts[4] = 999
    limit = uniformity.GRID + uniformity.error_bound(counts, 0, size)
    assert stats.binom.cdf(counts, size, np.minimum(limit, 1)).max() <= 0.01 + 1e-9
    assert uniformity.error_bound(counts, 0, size) < 0.012


@pytest.mark.parametrize(
    "group",
    [
        BetaBinomial(0.001, 0.001).update_summary(successes=20, trials=20),
        BetaBinomial(0.001, 0.001),
        GammaPoisson(0.001, 0.001).update([0, 0, 0]),
        NormalKnownMean(0.001, 0.001, 0),
        NormalInverseGamma(0, 1, 0.001, 1),
    ],
)
def test_identical_groups_beyond_the_floats(group):
    assert group.probability_greater(group) == pytest.approx(0.5, abs=1e-9)


def test_unlike_groups_beyond_the_floats():
    """P(Beta(a, 1) > Beta(b, 1)) is a / (a + b), and a ratio of gammas is a beta prime."""
    first, second = BetaBinomial(0.003, 1), BetaBinomial(0.001, 1)
    assert first.probability_greater(second) == pytest.approx(0.75, abs=1e-9)
    first, second = BetaBinomial(1, 0.003), BetaBinomial(1, 0.001)
    assert first.probability_greater(second) == pytest.approx(0.25, abs=1e-9)
    expected = float(mp.betainc(0.001, 0.004, 0, mp.mpf(3) / 1003, regularized=True))
    first, second = GammaPoisson(0.004, 1000), GammaPoisson(0.001, 3)
    assert first.probability_greater(second) == pytest.approx(expected, abs=1e-8)
    first, second = NormalKnownMean(0.002, 3000, 0), NormalKnownMean(0.008, 250_000, 0)
    assert first.probability_greater(second) == pytest.approx(expected, abs=1e-8)


def test_the_region_of_a_mixture_with_a_flat_floor():
    prior = Mixture([0.8, 0.2], [BetaBinomial(15, 50), BetaBinomial(1, 1)])
    low, high = prior.marginal("theta").hdi()
    mass = 0.8 * mp.betainc(15, 50, low, high, regularized=True) + 0.2 * (high - low)
    assert float(mass) == pytest.approx(0.95, abs=1e-9)
    assert (low, high) == pytest.approx((0.0056, 0.7556), abs=0.01)


def test_the_region_of_a_mixture_with_a_pole():
    prior = Mixture([0.8, 0.2], [GammaPoisson(4, 2), GammaPoisson(0.001, 0.001)])
    region = prior.update_summary(total=0, exposure=3).marginal("theta").hdr()
    assert_allclose(region, [[0, 0.0105], [0.392, 0.866]], rtol=1e-3)


@pytest.mark.parametrize("shapes", [(11, 0.001), (0.001, 11), (0.001, 0.001), (1e9, 1e-3)])
def test_a_region_narrower_than_any_float_is_rounded_outwards(shapes):
    beta = d.Beta(*shapes)
    for region in (beta.hdr(), [beta.interval()]):
        assert np.diff(beta.cdf(np.array(region))).sum() >= 0.95 - 1e-9


def test_many_components_are_evaluated_together(monkeypatch):
    calls, logpdf = [], d.Beta.logpdf
    monkeypatch.setattr(d.Beta, "logpdf", lambda self, x: calls.append(x) or logpdf(self, x))
    parts = [BetaBinomial(2 + i, 103 - i) for i in range(100)]
    mixed = Mixture(np.full(100, 0.01), parts).marginal("theta")
    expected = np.mean([stats.beta.pdf(0.3, part.a, part.b) for part in parts])
    assert mixed.pdf(0.3) == pytest.approx(expected)
    assert len(calls) == 1


@pytest.mark.parametrize(
    "component",
    [
        lambda k: d.Beta(0.5 + 9.0 * k**3, 400.0 / (1 + k)),
        lambda k: d.Gamma(1.2 + 50.0 * k**4, 1.0 + k),
        lambda k: d.StudentT(3.0 * k, 0.01 + k % 2, 1.5 + k),
    ],
)
def test_a_difference_of_large_mixtures_is_that_of_their_pairs(component):
    first, second = [component(k) for k in range(5)], [component(k + 0.3) for k in range(5)]
    weights = np.array([0.1, 0.3, 0.15, 0.25, 0.2])
    difference = d.subtract(*(d.Mixed(np.log(weights), tuple(side)) for side in (first, second)))
    assert len(difference.components) <= 10
    x = np.array([0.0, 0.4 * first[3].mean()])
    pairs = np.array([[d.subtract(a, b).cdf(x) for b in second] for a in first])
    assert_allclose(difference.cdf(x), np.einsum("i,j,ijk", weights, weights, pairs), atol=1e-8)


@pytest.mark.parametrize("shape", [1e10, 1e14, 1e18, 1e21])
def test_a_huge_shape_has_a_normals_hdi_in_a_few_steps(shape, monkeypatch):
    calls, tail = [], tails.gamma_tail
    monkeypatch.setattr(tails, "gamma_tail", lambda *a, **k: calls.append(a) or tail(*a, **k))
    gamma = d.Gamma(shape * np.linspace(1, 2, 50), 3.0)
    scores = (np.array(gamma.hdi()) - gamma.mean()) / gamma.std()
    assert_allclose(abs(scores), stats.norm.isf(0.025), atol=1e-4)
    assert len(calls) < 80
