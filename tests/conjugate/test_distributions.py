"""Each distribution against SciPy's own, mpmath or quadrature."""

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats

from conjugate import UndefinedError
from conjugate import distributions as d

mp.mp.dps = 40
Q = np.array([1e-9, 0.025, 0.3, 0.5, 0.975])

CONTINUOUS = {
    "normal": (d.Normal(1.5, 0.3), stats.norm(1.5, 0.3)),
    "t": (d.StudentT(1.5, 0.3, 4.5), stats.t(4.5, 1.5, 0.3)),
    "gamma": (d.Gamma(3.5, 0.7), stats.gamma(3.5, scale=1 / 0.7)),
    "falling gamma": (d.Gamma(0.4, 0.7), stats.gamma(0.4, scale=1 / 0.7)),
    "inverse gamma": (d.InverseGamma(3.5, 0.7), stats.invgamma(3.5, scale=0.7)),
    "beta": (d.Beta(2.5, 7.0), stats.beta(2.5, 7)),
    "beta leaning right": (d.Beta(40.0, 1.2), stats.beta(40, 1.2)),
    "beta prime": (d.BetaPrime(2.5, 7.0, 3.0), stats.betaprime(2.5, 7, scale=3)),
    "lomax": (d.BetaPrime(1.0, 4.5, 3.0), stats.lomax(4.5, scale=3)),
}
DISCRETE = {
    "negative binomial": (d.PoissonGammaCounts(3.5, 0.7), stats.nbinom(3.5, 0.7 / 1.7)),
    "beta-binomial": (d.BetaBinomialCounts(23.0, 2.5, 7.0), stats.betabinom(23, 2.5, 7)),
    "long beta-binomial": (d.BetaBinomialCounts(9000.0, 9.5, 7.0), stats.betabinom(9000, 9.5, 7)),
    "beta negative binomial": (
        d.BetaNegativeBinomialCounts(3.0, 6.5, 4.0),
        stats.betanbinom(3, 6.5, 4),
    ),
}


def mixed(weights, *components):
    with np.errstate(divide="ignore"):
        return d.Mixed(np.log(weights), components)


@pytest.mark.parametrize(("ours", "scipys"), CONTINUOUS.values(), ids=CONTINUOUS)
def test_continuous_methods_match_scipy(ours, scipys):
    x = scipys.ppf(Q)
    for method in ("mean", "var", "std", "median"):
        assert_allclose(getattr(ours, method)(), getattr(scipys, method)(), rtol=1e-10)
    for method in ("pdf", "logpdf", "cdf", "sf"):
        assert_allclose(getattr(ours, method)(x), getattr(scipys, method)(x), rtol=1e-10)
    assert_allclose(ours.ppf(Q), x, rtol=1e-10)
    assert_allclose(ours.interval(), scipys.interval(0.95), rtol=1e-10)
    assert_allclose(ours.ppf(np.array([0.0, 1.0])), scipys.support())
    assert_allclose(ours.pdf(np.array([-1.0, 0.0])), scipys.pdf([-1, 0]))


@pytest.mark.parametrize(("ours", "scipys"), CONTINUOUS.values(), ids=CONTINUOUS)
def test_hdi_is_the_shortest_interval_and_holds_the_mode(ours, scipys):
    shortest = optimize.minimize_scalar(
        lambda p: scipys.ppf(p + 0.9) - scipys.ppf(p), bounds=(0, 0.1), options={"xatol": 1e-13}
    )
    low, high = ours.hdi(0.9)
    assert scipys.cdf(high) - scipys.cdf(low) == pytest.approx(0.9, abs=1e-12)
    assert high - low <= shortest.fun * (1 + 1e-12)
    assert scipys.pdf(ours.mode()) >= scipys.pdf(np.linspace(low, high, 5001)).max() * (1 - 1e-12)


@pytest.mark.parametrize(("ours", "scipys"), DISCRETE.values(), ids=DISCRETE)
def test_discrete_methods_match_scipy(ours, scipys):
    k = scipys.ppf(Q)
    assert_allclose([ours.mean(), ours.var()], scipys.stats(), rtol=1e-10)
    for method in ("pmf", "cdf", "sf"):
        assert_allclose(getattr(ours, method)(k), getattr(scipys, method)(k), rtol=1e-9)
    assert_allclose(ours.ppf(Q), k)
    assert_allclose(ours.interval(), scipys.interval(0.95))
    assert (ours.cdf(-1), ours.sf(-1), ours.pmf(0.5)) == (0, 1, 0)
    low, high = ours.hdi(0.9)
    assert scipys.cdf(high) - scipys.cdf(low - 1) >= 0.9
    assert scipys.pmf([low, high]).min() >= scipys.pmf([low - 1, high + 1]).max()


@pytest.mark.parametrize(("ours", "scipys"), [*CONTINUOUS.values(), *DISCRETE.values()])
def test_draws_follow_the_distribution(ours, scipys):
    """False alarms: 1e-6 a case, by the Dvoretzky-Kiefer-Wolfowitz bound."""
    draws, x = ours.sample(40_000, rng=3), scipys.ppf(np.linspace(0.05, 0.95, 10))
    limit = np.sqrt(np.log(2e6) / 80_000)
    assert abs((draws[:, None] <= x).mean(0) - scipys.cdf(x)).max() < limit
    assert abs((1.2 * draws[:, None] + 0.1 <= x).mean(0) - scipys.cdf(x)).max() > limit


@pytest.mark.parametrize(
    ("ours", "cdf"),
    [
        (d.Beta(0.5, 3.0), lambda x: mp.betainc(0.5, 3, 0, x, regularized=True)),
        (d.Beta(438.0, 544.0), lambda x: mp.betainc(438, 544, 0, x, regularized=True)),
        (d.Gamma(219.0, 112.0), lambda x: mp.gammainc(219, 0, 112 * x, regularized=True)),
        (d.InverseGamma(0.7, 3.0), lambda x: mp.gammainc(0.7, 3 / x, mp.inf, regularized=True)),
        (d.StudentT(0.0, 1.0, 1.0), lambda x: 0.5 + mp.atan(x) / mp.pi),
        (
            d.StudentT(0.0, 1.0, 7.5),
            lambda x: (
                mp.quad(lambda t: (1 + t * t / 7.5) ** -4.25, [-mp.inf, x])
                / mp.sqrt(7.5)
                / mp.beta(0.5, 3.75)
            ),
        ),
        (
            mixed([0.2, 0.8], d.Normal(-3.0, 0.1), d.Normal(2.0, 1.5)),
            lambda x: 0.2 * mp.ncdf(x, -3, 0.1) + 0.8 * mp.ncdf(x, 2, 1.5),
        ),
    ],
)
def test_quantiles_match_mpmath(ours, cdf):
    for q in (1e-6, 0.025, 0.4, 0.975):
        x = float(ours.ppf(q))
        # The true quantile lies within a relative 1e-10.
        assert cdf(mp.mpf(x - 1e-10 * abs(x))) < q < cdf(mp.mpf(x + 1e-10 * abs(x)))


def test_far_tail_keeps_its_digits():
    assert d.Normal(10.0, 1.0).cdf(0) == pytest.approx(float(mp.ncdf(-10)), rel=1e-12, abs=0)


def test_densities_keep_their_digits_at_counts_of_a_billion():
    a, b, x = mp.mpf(3e8), mp.mpf(7e8), 0.30002
    beta = (a - 1) * mp.log(x) + (b - 1) * mp.log(1 - mp.mpf(x)) - mp.log(mp.beta(a, b))
    assert d.Beta(3e8, 7e8).logpdf(x) == pytest.approx(float(beta), rel=1e-10)
    gamma = a * mp.log(1e9) + (a - 1) * mp.log(x) - 1e9 * mp.mpf(x) - mp.loggamma(a)
    assert d.Gamma(3e8, 1e9).logpdf(x) == pytest.approx(float(gamma), rel=1e-10)
    # With a uniform prior every count is equally likely.
    assert d.BetaBinomialCounts(1e9, 1.0, 1.0).cdf(3e8) == pytest.approx(
        (3e8 + 1) / (1e9 + 1), rel=1e-10
    )


def test_moments_that_do_not_exist_are_inf_or_nan():
    assert np.isnan(d.StudentT(0.0, 1.0, 1.0).mean())
    assert d.StudentT(0.0, 1.0, 2.0).var() == np.inf
    assert d.InverseGamma(1.0, 1.0).mean() == d.InverseGamma(2.0, 1.0).var() == np.inf


def test_a_falling_beta_has_its_mode_and_hdi_at_zero():
    beta = d.Beta(0.5, 3.0)
    assert beta.mode() == 0
    assert beta.hdi() == (0, pytest.approx(stats.beta(0.5, 3).ppf(0.95)))
    assert d.Beta(3.0, 0.5).hdi() == (pytest.approx(stats.beta(3, 0.5).ppf(0.05)), 1)
    assert d.Beta(1.0, 1.0).hdi() == pytest.approx((0.025, 0.975))


@pytest.mark.parametrize(
    ("ours", "parts"),
    [
        (d.Beta(0.4, 0.7), [(1, stats.beta(0.4, 0.7))]),
        (
            mixed([0.3, 0.7], d.Normal(-3.0, 0.2), d.Normal(2.0, 0.9)),
            [(0.3, stats.norm(-3, 0.2)), (0.7, stats.norm(2, 0.9))],
        ),
        (
            mixed([0.4, 0.6], d.Beta(0.5, 9.0), d.Beta(60.0, 20.0)),
            [(0.4, stats.beta(0.5, 9)), (0.6, stats.beta(60, 20))],
        ),
    ],
)
def test_two_peaks_give_a_region_and_never_one_interval(ours, parts):
    region = ours.hdr(0.9)
    assert region.shape == (2, 2)
    assert sum(w * np.diff(p.cdf(region)).sum() for w, p in parts) == pytest.approx(0.9, abs=1e-9)
    heights = sum(w * p.pdf(region[(region != 0) & (region != 1)]) for w, p in parts)
    assert_allclose(heights, heights[0], rtol=1e-8)
    with pytest.raises(UndefinedError, match="2 separate intervals"):
        ours.hdi(0.9)


def test_batched_regions_equal_single_ones():
    a, b = np.array([0.5, 0.4, 3.0, 1.0, 50.0, 1.0001]), np.array([3.0, 0.7, 9.0, 1.0, 0.9, 3.0])
    second = np.array([0.5, 8.0, 2.5, 30.0, -9.0, 0.0])
    builders = [
        lambda i: d.Beta(a[i], b[i]),
        lambda i: d.Gamma(a[i], b[i]),
        lambda i: mixed([0.3, 0.7], d.Normal(0.0, b[i]), d.Normal(second[i], 1.0)),
    ]
    for build in builders:
        for i, region in enumerate(build(slice(None)).hdr()):
            assert_allclose(region[~np.isnan(region[:, 0])], build(i).hdr(), rtol=1e-8, atol=1e-12)


def test_a_component_of_weight_zero_is_harmless():
    alone, mixture = (
        d.StudentT(1.0, 2.0, 5.0),
        mixed([1, 0], d.StudentT(1.0, 2.0, 5.0), d.StudentT(90.0, 1.0, 1.0)),
    )
    for method in ("mean", "var", "mode", "interval", "hdi"):
        assert_allclose(getattr(mixture, method)(), getattr(alone, method)(), rtol=1e-9)


@pytest.mark.parametrize(
    ("first", "second", "shift"),
    [
        (
            (d.StudentT(1.0, 0.01, 3.0), stats.t(3, 1, 0.01)),
            (d.StudentT(0.0, 2.0, 9.0), stats.t(9, 0, 2)),
            0.3,
        ),
        ((d.Beta(2.5, 7.0), stats.beta(2.5, 7)), (d.Beta(0.5, 3.0), stats.beta(0.5, 3)), -0.1),
        (
            (d.Gamma(3.5, 0.7), stats.gamma(3.5, scale=1 / 0.7)),
            (d.Gamma(0.6, 2.0), stats.gamma(0.6, scale=0.5)),
            1.0,
        ),
    ],
)
def test_difference_matches_quadrature(first, second, shift):
    difference = d.subtract(first[0], second[0])
    expected, _ = integrate.quad(
        lambda u: second[1].sf(first[1].ppf(u) - shift), 0, 1, epsabs=1e-13, epsrel=1e-12, limit=500
    )
    assert difference.cdf(shift) == pytest.approx(expected, abs=1e-10)
    assert difference.sf(shift) == pytest.approx(1 - expected, abs=1e-10)
    assert difference.ppf(expected) == pytest.approx(shift, abs=1e-8)


def test_difference_of_cauchys_is_cauchy():
    difference = d.subtract(d.StudentT(1.0, 0.5, 1.0), d.StudentT(-2.0, 2.0, 1.0))
    expected = stats.cauchy(3, 2.5)
    assert_allclose(difference.interval(), expected.interval(0.95), rtol=1e-9)
    assert_allclose(difference.hdi(0.8), expected.interval(0.8), rtol=1e-6)
    assert difference.pdf(4.0) == pytest.approx(expected.pdf(4), rel=1e-9)


def test_a_pandas_column_and_infinity_are_arguments_like_any_other():
    difference = d.subtract(d.StudentT(1.0, 0.5, 1.0), d.StudentT(-2.0, 2.0, 1.0))
    assert_allclose(difference.cdf(pd.Series([0.5, 4.0])), stats.cauchy(3, 2.5).cdf([0.5, 4]))
    assert d.PoissonGammaCounts(3.5, 0.7).pmf(np.inf) == 0
