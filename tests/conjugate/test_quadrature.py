"""The posteriors by quadrature, against SciPy's adaptive integration of densities written here."""

import numpy as np
import pytest
from scipy import integrate, special, stats

from conjugate.quadrature.textbook import DoseResponse, NormalHierarchy, SemiconjugateNormal

WINGS = np.array([1.64, 1.70, 1.72, 1.74, 1.82, 1.82, 1.82, 1.90, 2.08])
DOSE, DEATHS = np.array([-0.86, -0.30, -0.05, 0.73]), np.array([0, 1, 3, 5])
SCORES, ERRORS = np.array([28, 8, -3, 7, -1, 1, 18, 12]), np.array([15, 10, 16, 11, 9, 11, 10, 18])


def wings(x):
    sigma2, theta = np.exp(x[:, :1]), x[:, 1:]
    prior = stats.invgamma.pdf(sigma2, 0.5, scale=0.005) * sigma2 * stats.norm.pdf(theta, 1.9, 0.95)
    height = prior[:, 0] * stats.norm.pdf(WINGS, theta, np.sqrt(sigma2)).prod(1)
    return height, {"sigma2": sigma2[:, 0], "theta": theta[:, 0]}


def bioassay(x):
    height = stats.binom.pmf(DEATHS, 5, special.expit(x[:, 1:] + x[:, :1] * DOSE)).prod(1)
    return height, {"beta": x[:, 0], "alpha": x[:, 1]}


def schools(x):
    tau, mu = np.exp(x[:, :1]), x[:, 1:]
    prior = stats.halfcauchy.pdf(tau, scale=5) * tau * stats.norm.pdf(mu, 0, 5)
    height = prior[:, 0] * stats.norm.pdf(SCORES, mu, np.hypot(tau, ERRORS)).prod(1)
    first = (28 / 15**2 + mu / tau**2) / (1 / 15**2 + 1 / tau**2)
    return height, {"tau": tau[:, 0], "mu": mu[:, 0], "theta[0]": first[:, 0]}


CASES = {
    "wings": (SemiconjugateNormal(WINGS, 1.9, 0.95, 1, 0.01), wings, [-8, -1], [4, 5]),
    "bioassay": (DoseResponse(DOSE, [5] * 4, DEATHS), bioassay, [-10, -15], [150, 35]),
    "schools": (NormalHierarchy(SCORES, ERRORS, 5, 5), schools, [-20, -30], [8, 35]),
}


@pytest.mark.parametrize("name", CASES)
def test_evidence_and_means(name):
    posterior, density, low, high = CASES[name]

    def terms(x):
        height, values = density(x)
        return height[:, None] * np.column_stack([np.ones(len(x)), *values.values()])

    total, *sums = integrate.cubature(terms, low, high, rtol=1e-8).estimate
    assert posterior.log_evidence == pytest.approx(np.log(total), abs=1e-5)
    for label, moment in zip(density(np.zeros((1, 2)))[1], sums, strict=True):
        marginal = posterior.marginal(label)
        assert marginal.mean() == pytest.approx(moment / total, abs=1e-4 * marginal.std())


@pytest.mark.parametrize(
    ("name", "label", "sd"),
    [("wings", "theta", 0.04788), ("bioassay", "alpha", 1.1021), ("schools", "tau", 3.220)],
)
def test_sds_from_an_independent_grid(name, label, sd):
    assert CASES[name][0].marginal(label).std() == pytest.approx(sd, rel=3e-4)


@pytest.mark.parametrize("name", CASES)
def test_uniforms_are_the_cdfs_of_the_density(name):
    """The Jacobian of successive conditional CDFs is the joint density."""
    posterior = CASES[name][0]
    values = posterior.sample(20, rng=1)
    slopes = []
    for index, label in enumerate(posterior.coordinates):
        parameter, entry = posterior.locate(label)
        step = np.zeros_like(values[parameter.name])
        step[(..., *entry)] = 1e-6
        ahead, behind = (
            posterior.uniforms(values | {parameter.name: values[parameter.name] + sign * step})
            for sign in (1, -1)
        )
        slopes.append((ahead - behind)[:, index] / 2e-6)
    assert np.log(slopes).sum(0) == pytest.approx(posterior.log_density(values), abs=2e-3)


def test_the_marginal_of_an_effect_is_that_of_its_draws():
    """A Kolmogorov-Smirnov test with a false-alarm rate of 0.001."""
    posterior = CASES["schools"][0]
    draws = posterior.sample(20_000, rng=1)["theta"]
    assert stats.kstest(draws[:, 0], posterior.marginal("theta[0]").cdf).pvalue > 0.001
    assert stats.kstest(draws[:, 0], posterior.marginal("theta[6]").cdf).pvalue < 0.001
