"""Evidence and posteriors against quadrature, mpmath and SciPy's densities."""

import subprocess
import sys
from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from conjugate import (
    BetaBinomial,
    GammaPoisson,
    LinearRegression,
    Mixture,
    NormalInverseGamma,
    NormalInverseWishart,
    NormalKnownVariance,
)
from tests.examples import COV, DATA_COV, EXAMPLES, PAIRS, X, Y

mp.mp.dps = 50
SDS = EXAMPLES["meta-analysis"][1]["data_sd"]
CENSORED = np.array(EXAMPLES["exponential"][1]["censored"], bool)


def binomial(t):
    return stats.binom.pmf([3, 0, 5], [7, 2, 6], t).prod()


# Prior times likelihood, written with SciPy's densities, and the range to integrate over.
JOINT = {
    "known variance": (lambda t: stats.norm.pdf(t, 1.2, 0.6) * stats.norm.pdf(Y, t, 1.7).prod(), -6, 9),
    "meta-analysis": (lambda t: stats.norm.pdf(t, 1.2, 0.6) * stats.norm.pdf(Y, t, SDS).prod(), -6, 9),
    "known mean": (lambda v: stats.invgamma.pdf(v, 3.5, scale=2.1) * stats.norm.pdf(Y, 2.1, v**0.5).prod(), 0, np.inf),
    "binomial": (lambda t: stats.beta.pdf(t, 2.5, 7) * binomial(t), 0, 1),
    "negative binomial": (lambda t: stats.beta.pdf(t, 6.5, 3) * stats.nbinom.pmf([3, 0, 9], [2, 1, 4], t).prod(), 0, 1),
    "poisson": (lambda t: stats.gamma.pdf(t, 3.5, scale=1 / 0.7) * stats.poisson.pmf([4, 0, 11], t * np.array([1.5, 0.3, 2.6])).prod(), 0, 40),
    "exponential": (lambda t: stats.gamma.pdf(t, 5.5, scale=1 / 0.7) * np.where(CENSORED, stats.expon.sf(Y, scale=1 / t), stats.expon.pdf(Y, scale=1 / t)).prod(), 0, 10),
    "beta mixture": (lambda t: (0.3 * stats.beta.pdf(t, 2.5, 7) + 0.7 * stats.beta.pdf(t, 9, 4)) * binomial(t), 0, 1),
}  # fmt: skip


def area(function, low, high):
    return integrate.quad(function, low, high, epsabs=0, epsrel=1e-12)[0]


@pytest.mark.parametrize("name", JOINT)
def test_scalar_evidence_mean_and_quantile_match_quadrature(name):
    (prior, data), (joint, low, high) = EXAMPLES[name], JOINT[name]
    evidence, marginal = area(joint, low, high), prior.update(**data).marginal(prior.labels[0])
    assert prior.log_evidence(**data) == pytest.approx(np.log(evidence), abs=1e-10)
    assert marginal.mean() == pytest.approx(
        area(lambda t: t * joint(t), low, high) / evidence, rel=1e-10
    )
    assert area(joint, low, marginal.ppf(0.3)) / evidence == pytest.approx(0.3, rel=1e-10)


def test_normal_inverse_gamma_matches_double_quadrature():
    prior, data = EXAMPLES["inverse gamma"]
    # The trapezoid rule converges exponentially on smooth, vanishing integrands.
    theta, v = np.linspace(-25, 30, 1501)[:, None], np.exp(np.linspace(-4, 8, 301))
    joint = stats.invgamma.pdf(v, 3.5, scale=2.1) * stats.norm.pdf(theta, 1.2, np.sqrt(v / 2.5)) * v
    joint *= stats.norm.pdf(Y[:, None, None], theta, np.sqrt(v)).prod(0)
    evidence, posterior = joint.sum() * 55 / 1500 * 12 / 300, prior.update(**data)
    assert prior.log_evidence(**data) == pytest.approx(np.log(evidence), abs=1e-10)
    weights, mean = joint / joint.sum(), posterior.marginal("theta").mean()
    assert mean == pytest.approx((weights * theta).sum(), rel=1e-10)
    assert posterior.marginal("theta").var() == pytest.approx(
        (weights * (theta - mean) ** 2).sum(), rel=1e-10
    )
    assert posterior.marginal("sigma2").mean() == pytest.approx((weights * v).sum(), rel=1e-10)


def wishart_evidence():
    # Each row is Student t given the rows before it; the evidence is their product.
    total, state = 0.0, NormalInverseWishart([1.0, -2.0], 2.5, 9.5, COV)
    for row in PAIRS:
        df = state.nu - 1
        total += stats.multivariate_t.logpdf(
            row, state.mean, state.scale * (1 + 1 / state.kappa) / df, df
        )
        state = state.update(row)
    return total


VECTOR_EVIDENCE = {
    "dirichlet": lambda: stats.dirichlet_multinomial.logpmf([6, 2, 11], [2.5, 0.8, 4.0], 19),
    "known covariance": lambda: stats.multivariate_normal.logpdf(
        PAIRS.ravel(), [1.0, -2.0] * 7, np.kron(np.ones((7, 7)), COV) + np.kron(np.eye(7), DATA_COV)
    ),
    "regression": lambda: stats.multivariate_t.logpdf(
        Y, X @ [1.0, -0.5], 0.6 * (np.eye(7) + X @ np.linalg.inv(COV) @ X.T), 7
    ),
    "inverse wishart": wishart_evidence,
}


@pytest.mark.parametrize("name", VECTOR_EVIDENCE)
def test_vector_evidence_is_the_marginal_density_of_the_data(name):
    prior, data = EXAMPLES[name]
    assert prior.log_evidence(**data) == pytest.approx(VECTOR_EVIDENCE[name](), abs=1e-10)


def test_inverse_wishart_matches_scipy_in_three_dimensions():
    scale = np.array([[2.5, -0.7, 0.3], [-0.7, 0.9, 0.2], [0.3, 0.2, 1.6]])
    prior, scipys = (
        NormalInverseWishart([1, -2, 0.5], 2.5, 8.5, scale),
        stats.invwishart(8.5, scale),
    )
    point = prior.sample(rng=1)
    theta = stats.multivariate_normal.logpdf(point["theta"], [1, -2, 0.5], point["cov"] / 2.5)
    assert prior.log_density(point) == pytest.approx(scipys.logpdf(point["cov"]) + theta, abs=1e-10)
    for i, j in [(1, 1), (0, 2), (2, 1)]:
        entry = prior.marginal(f"cov[{i},{j}]")
        assert entry.exact == (i == j)
        assert_allclose([entry.mean(), entry.var()], [scipys.mean()[i, j], scipys.var()[i, j]])


@pytest.mark.parametrize(
    ("y", "n"), [(0, 10**9), (10**9, 10**9), (3, 10**9), (3 * 10**8, 10**9), (0, 7), (7, 7)]
)
def test_extreme_counts_match_mpmath(y, n):
    expected = mp.log(mp.binomial(n, y) * mp.beta(2.5 + y, 7 + n - y) / mp.beta(2.5, 7))
    assert BetaBinomial(2.5, 7).log_evidence(y, n) == pytest.approx(float(expected), rel=1e-10)
    a, rate = mp.mpf(3.5), mp.mpf(0.75)
    expected = (
        mp.loggamma(a + y)
        - mp.loggamma(a)
        - mp.loggamma(y + 1)
        + a * mp.log(rate / (rate + n))
        + y * mp.log(n / (rate + n))
    )
    assert GammaPoisson(3.5, 0.75).log_evidence(y, n) == pytest.approx(float(expected), rel=1e-10)


def test_mixture_weights_survive_evidence_that_underflows():
    parts = [NormalKnownVariance(mean=m, sd=1, data_sd=2) for m in (0, 0.01)]
    posterior = Mixture([0.3, 0.7], parts).update_summary(n=4, mean=300)
    each = [w * mp.npdf(300, m, mp.sqrt(2)) for w, m in [(0.3, 0), (0.7, 0.01)]]
    assert posterior.weights[0] == pytest.approx(float(each[0] / sum(each)), rel=1e-10)


def test_a_mixture_weight_that_underflows_can_recover():
    prior = Mixture(
        [0.3, 0.7], [NormalKnownVariance(mean=m, sd=0.01, data_sd=1) for m in (-50, 50)]
    )
    assert prior.update([60.0]).weights[0] == 0
    assert_allclose(prior.update([60.0]).update([-60.0]).weights, [0.3, 0.7], rtol=1e-9)


def test_an_offset_costs_no_digits():
    posterior = NormalInverseGamma.reference().update(1e8 + np.array([1.0, 2.0, 3.0]))
    assert (posterior.mean, posterior.nu * posterior.s2) == (1e8 + 2, 2)


def test_nist_numacc3_comes_out_to_the_digits_float64_allows():
    y = np.array([1000000.2] + [1000000.1, 1000000.3] * 500)
    posterior, exact = NormalInverseGamma.reference().update(y), list(map(Fraction, y))
    mean = sum(exact) / 1001
    assert posterior.mean == float(mean) == pytest.approx(1000000.2, rel=1e-15)
    assert posterior.s2 == pytest.approx(
        float(sum((v - mean) ** 2 for v in exact) / 1000), rel=1e-14
    )
    assert np.sqrt(posterior.s2) == pytest.approx(0.1, rel=1e-9)


def polynomial_data(x, coefficients, noise):
    X = np.vander(x, len(coefficients), increasing=True)
    return X, X @ coefficients + noise * np.random.default_rng(6).standard_normal(len(x))


def test_a_badly_scaled_quadratic_keeps_nine_digits():
    """The design and the sizes of the coefficients are those of NIST's Pontius."""
    X, y = polynomial_data(np.tile(np.arange(1, 21) * 150_000.0, 2), [7e-4, 7e-7, -3e-15], 2e-4)
    expected, residual = mp.qr_solve(mp.matrix(X.tolist()), mp.matrix(y.tolist()))
    posterior = LinearRegression.reference(3).update(y, X=X)
    assert_allclose(posterior.mean, [float(b) for b in expected], rtol=1e-9)
    assert posterior.s2 == pytest.approx(float(residual**2 / 37), rel=1e-9, abs=0)


def test_a_design_like_nist_filip_is_refused():
    X, y = polynomial_data(np.linspace(-8.8, -3.1, 82), np.ones(11), 0.003)
    with pytest.raises(ValueError, match="ill-conditioned"):
        LinearRegression.reference(11).update(y, X=X)


def test_risk_matches_quadrature_and_the_winning_region_is_hoffs():
    prior, truth, n = NormalInverseGamma(100, 3, 1, 225), {"theta": 112.0, "sigma2": 169.0}, 5
    ybar, risk = stats.norm(112, 13 / np.sqrt(n)), prior.risk(truth, n)

    def error(mean):
        return prior.update_summary(n=n, mean=mean, sd=1).mean - 112

    assert risk.bias == pytest.approx(area(lambda m: error(m) * ybar.pdf(m), 50, 170), rel=1e-10)
    assert risk.mse == pytest.approx(
        area(lambda m: error(m) ** 2 * ybar.pdf(m), 50, 170), rel=1e-10
    )
    edge = 13 * np.sqrt(1 / n + 2 / 3)
    assert risk.winning_distance == pytest.approx(edge)
    near_edge = {"theta": 100 + edge * np.array([-1.001, -0.999, 0.999, 1.001]), "sigma2": 169.0}
    assert prior.risk(near_edge, n).posterior_mean_wins.tolist() == [False, True, True, False]
    assert prior.mean_weights(n) == (3 / 8, 5 / 8)


def test_importing_conjugate_loads_nothing_heavy():
    heavy = "pymc", "arviz", "pandas", "matplotlib", "scipy.stats", "scipy.optimize"
    code = f"import sys, conjugate; print([m for m in {heavy} if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize(
    ("prior", "truth", "design"),
    [
        (EXAMPLES["inverse gamma"][0], {"theta": 4.0, "sigma2": 1.5}, {}),
        (EXAMPLES["regression"][0], {"beta": np.array([4.0, 2.0]), "sigma2": 1.5}, {"X": X[:4]}),
    ],
)
def test_closed_form_errors_match_quadrature_over_the_data(prior, truth, design):
    # Squared errors are quartic in y, which three Gauss-Hermite nodes an observation get exactly.
    nodes, weights = np.polynomial.hermite_e.hermegauss(3)
    grid = np.indices((3,) * 4).reshape(4, -1).T
    mass = (weights / weights.sum())[grid].prod(1)
    centre = design["X"] @ truth["beta"] if design else truth["theta"]
    posterior = prior.update(centre + np.sqrt(truth["sigma2"]) * nodes[grid], **design)
    errors = prior.errors(truth, 4, **design)
    bias = prior.by_label({each.parameter: each.bias for each in errors})
    variance = prior.by_label({each.parameter: each.variance for each in errors})
    for label, value in prior.by_label(truth).items():
        means = posterior.marginal(label).mean()
        assert bias[label] == pytest.approx(mass @ means - value, rel=1e-10)
        assert variance[label] == pytest.approx(mass @ (means - mass @ means) ** 2, rel=1e-10)
