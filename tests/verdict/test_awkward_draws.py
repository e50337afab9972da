"""Draws that floats cannot hold, and draws the wrong way round."""

import numpy as np
import pytest
from scipy import stats

import validation
from conjugate import NormalInverseGamma, NormalInverseWishart, NormalKnownVariance
from validation.references.closed_form import ClosedForm
from validation.self_test.right_runs import autoregressive
from validation.verdict.draws.reference_judge import ReferenceJudge
from validation.verdict.draws.result import Standard

NORMAL = NormalKnownVariance(mean=3.0, sd=2.0, data_sd=1.5)
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def wishart(nu, scale=1):
    return NormalInverseWishart([0, 0], 1, nu, scale * np.eye(2))


def verdict(draws, posterior):
    judge = ReferenceJudge(ClosedForm(posterior))
    judge.add(draws)
    return judge.decide(Standard(0.15, 1e-4)).verdict


@pytest.mark.parametrize(
    "posterior",
    [
        *map(wishart, [1.01, 1.2, 1.5, 1.75]),
        NormalInverseWishart([0], 1, 0.01, [[1]]),
        NormalInverseGamma(0, 1, 0.01, 1),
        NormalInverseGamma(0, 1, 0.025, 1),
    ],
)
def test_exact_draws_that_overflow_or_are_singular_do_not_fail(posterior):
    """False alarms: 0.0005 a posterior."""
    for seed in range(5):
        assert verdict(posterior.sample((4, 1000), rng=seed), posterior) != "fail"


def test_scipys_draws_of_a_heavy_inverse_wishart_do_not_fail():
    draws = wishart(1.5).sample((4, 1000), rng=0)
    cov = stats.invwishart(1.5, np.eye(2)).rvs((4, 1000), random_state=1)
    values, vectors = np.linalg.eigh(cov)
    noise = np.sqrt(abs(values)) * np.random.default_rng(2).standard_normal(draws["theta"].shape)
    assert verdict({"cov": cov, "theta": np.matvec(vectors, noise)}, wishart(1.5)) != "fail"


def test_rounding_excuses_no_more_than_it_could_cause():
    assert verdict(wishart(1.5, scale=4).sample((4, 1000), rng=1), wishart(1.5)) == "fail"
    for nu, spoilt in ((9, 1), (1.5, 900)):
        draws = wishart(nu).sample((4, 1000), rng=1)
        draws["cov"][0, :spoilt] = 1.0
        assert verdict(draws, wishart(nu)) == "fail"


@pytest.mark.parametrize("walkers", [32, 200])
def test_swapped_axes_are_named(walkers):
    draws = autoregressive(NORMAL, 0.9, walkers).draw(1000, np.random.default_rng(0))
    result = validation.compare({"theta": draws["theta"].T}, NORMAL)
    assert result.verdict == "inconclusive"
    assert "axes look swapped" in result.reasons[0]
    assert "would decide" not in result.describe()


def test_many_short_chains_are_not_taken_for_swapped():
    assert verdict(NORMAL.sample((400, 200), rng=0), NORMAL) == "pass"
