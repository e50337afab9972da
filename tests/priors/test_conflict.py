import mpmath
import numpy as np
import pytest
from scipy import stats

from conjugate import (
    BetaBinomial,
    BetaNegativeBinomial,
    GammaExponential,
    GammaPoisson,
    Mixture,
    NormalInverseGamma,
    NormalKnownVariance,
)
from conjugate.appraisal import (
    Adjustable,
    declared,
)
from conjugate.distributions import BetaPrime
from conjugate.distributions.surprise import surprise
from tests.examples import EXAMPLES, Y
from validation import check_prior
from validation.priors.conflict import p_values

REPLICATES = 2000
# By the Dvoretzky–Kiefer–Wolfowitz inequality, each case gives a false alarm once in 10,000.
BAND = np.sqrt(np.log(2 / 1e-4) / (2 * REPLICATES))


def test_a_gross_conflict_is_the_first_sentence():
    prior = NormalKnownVariance(mean=2.3, sd=0.3, data_sd=5.1)
    check = check_prior(prior, claim="theta > 0", summary={"n": 20, "mean": 128.5})
    assert check.describe().startswith(
        "The prior and the data conflict (prior predictive p < 1e-12)"
    )
    calm = check_prior(prior, claim="theta > 0", summary={"n": 20, "mean": 2.5})
    assert "conflict" not in calm.describe().split("\n")[0]


@pytest.mark.parametrize("mean", [1.2, 1.2001, 2.0, -3.0, 25.0])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e9])
def test_known_variance_gives_the_two_sided_normal_tail(mean, scale):
    prior = NormalKnownVariance(1.2 * scale, sd=0.6 * scale, data_sd=1.7 * scale)
    expected = 2 * stats.norm.sf(abs(mean - 1.2) / np.sqrt(0.36 + 1.7**2 / 7))
    assert p_values(prior, prior.summary_statistics(7, mean * scale))[0] == pytest.approx(
        expected, rel=1e-7, abs=0
    )


def test_the_variance_is_checked_by_f_and_then_the_mean_by_t():
    variance, mean = check_prior(NormalInverseGamma(1.2, 2.5, 7.0, 0.6), Y).conflict.checks
    f, x = stats.f(6, 7, scale=0.6), np.geomspace(1e-5, 1e4, 400_001)
    height = f.pdf(x) * x
    rare = height <= f.pdf(Y.var(ddof=1)) * Y.var(ddof=1)
    assert variance.p_value == pytest.approx(height[rare].sum() / height.sum(), abs=2e-5)
    pooled = (7 * 0.6 + 6 * Y.var(ddof=1)) / 13
    assert mean.p_value == pytest.approx(
        2 * stats.t.sf((Y.mean() - 1.2) / np.sqrt(pooled * (1 / 2.5 + 1 / 7)), 13)
    )


COUNTS = {
    "u-shaped": (BetaBinomial(0.4, 0.7), {"trials": 40}, stats.betabinom(40, 0.4, 0.7).pmf),
    "flat": (BetaBinomial(1, 1), {"trials": 40}, lambda k: (k <= 40) / 41),
    "two peaks": (
        Mixture([0.3, 0.7], [BetaBinomial(25, 70), BetaBinomial(90, 14)]),
        {"trials": 5000},
        lambda k: (
            0.3 * stats.betabinom.pmf(k, 5000, 25, 70) + 0.7 * stats.betabinom.pmf(k, 5000, 90, 14)
        ),
    ),
    "poisson": (GammaPoisson(3.5, 0.7), {"exposure": 300}, stats.nbinom(3.5, 0.7 / 300.7).pmf),
    "waiting": (BetaNegativeBinomial(6.5, 3), {"successes": 40}, stats.betanbinom(40, 6.5, 3).pmf),
}


@pytest.mark.parametrize("name", COUNTS)
@pytest.mark.parametrize("share", [0, 0.3, 0.55, 0.9])
def test_counts_match_a_sum_over_every_outcome(name, share):
    prior, design, pmf = COUNTS[name]
    seen, mass = round(share * max(design.values())), pmf(np.arange(50_000))
    expected = mass[mass <= mass[seen] * (1 + 1e-9)].sum()
    found = p_values(prior, prior.statistics(prior.observe([seen], **design)))[0]
    assert found == pytest.approx(expected, rel=1e-6, abs=1e-13)


def simulated_p_values(prior, source, design):
    rng = np.random.default_rng(1)
    data = source.simulate(source.sample(REPLICATES, rng), 7, rng, **design)
    return p_values(prior, prior.statistics(data))[0]


CONTINUOUS = [
    "known variance",
    "meta-analysis",
    "inverse gamma",
    "known mean",
    "exponential",
    "regression",
    "inverse gamma mixture",
]
TWO_PEAKS = Mixture(
    [0.3, 0.7], [NormalKnownVariance(m, sd=s, data_sd=1.7) for m, s in [(-4, 0.3), (2, 1.5)]]
)


@pytest.mark.parametrize("name", [*CONTINUOUS, "two peaks"])
def test_p_values_are_uniform_under_the_prior_and_not_under_another(name):
    prior, data = EXAMPLES.get(name, (TWO_PEAKS, {}))
    design = {key: value for key, value in data.items() if key not in ("y", "censored")}
    assert stats.kstest(simulated_p_values(prior, prior, design), "uniform").statistic < BAND
    wider = declared(prior, Adjustable).adjusted(prior.labels[0], strength=0.3)
    assert stats.kstest(simulated_p_values(prior, wider, design), "uniform").statistic > BAND


@pytest.mark.parametrize("name", ["binomial", "poisson", "beta mixture"])
def test_a_count_is_at_most_p_with_probability_p(name):
    prior, data = EXAMPLES[name]
    design = {key: value for key, value in data.items() if key != "y"}

    def distance(source):
        rng = np.random.default_rng(1)
        drawn = source.simulate(source.sample(REPLICATES, rng), 3, rng, **design)
        _, first, index = np.unique(drawn["y"].sum(-1), return_index=True, return_inverse=True)
        p = np.array(
            [p_values(prior, prior.statistics(drawn | {"y": drawn["y"][i]}))[0] for i in first]
        )
        return abs((p[index, None] <= p).mean(0) - p).max()

    assert (
        distance(prior)
        < BAND
        < distance(declared(prior, Adjustable).adjusted("theta", strength=0.3))
    )


def test_censoring_makes_the_check_approximate_and_says_so():
    prior, data = EXAMPLES["exponential"]
    assert "approximate" in check_prior(prior, **data).describe().split("\n")[0]
    assert check_prior(GammaExponential(5.5, 14), Y).conflict.caveat is None


def test_identical_observations_contradict_any_prior_on_the_variance():
    assert check_prior(NormalInverseGamma(1.2, 2.5, 7.0, 0.6), [1.2] * 5).conflict.p_value < 1e-12


@pytest.mark.parametrize(("y", "between"), [(0.1, True), (30.0, False)])
def test_a_conflict_between_two_modes_says_why_it_is_inside_the_prediction(y, between):
    prior = Mixture([0.4, 0.6], [NormalKnownVariance(m, sd=0.2, data_sd=1) for m in (-9, 8)])
    first = repr(check_prior(prior, [y])).splitlines()[0]
    assert first.startswith("The prior and the data conflict")
    assert ("within that range" in first) == between


@pytest.mark.parametrize("unit", [1.0, 1e-6, 1e9])
def test_a_level_that_the_density_meets_beyond_the_largest_float(unit):
    """With b = 0.0005, the log of this variable falls to the level seen only near 4,000."""
    a, b, seen = mpmath.mpf(2), mpmath.mpf("0.0005"), mpmath.mpf("0.6")

    def log_density(t):
        return a * t - (a + b) * mpmath.log1p(mpmath.exp(t))

    other = mpmath.findroot(lambda t: log_density(t) - log_density(mpmath.log(seen)), 4000)
    below = mpmath.betainc(a, b, 0, seen / (1 + seen), regularized=True)
    above = mpmath.betainc(b, a, 0, 1 / (1 + mpmath.exp(other)), regularized=True)
    found = surprise(BetaPrime(2.0, 0.0005, unit), 0.6 * unit)
    assert found == pytest.approx(float(below + above), rel=1e-8)
