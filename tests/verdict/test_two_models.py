"""Is a rewritten model the same posterior? Where draws decide, a right one fails at 0.001."""

import re
from dataclasses import replace

import numpy as np
import pymc as pm
import pytest
from scipy import integrate, stats

import reports
import validation
from benchmarks.hard_posteriors import EFFECTS, ERRORS, centred_schools
from conjugate import InputError
from mcmc_models.targets import target_of
from validation.core.findings import Finding
from validation.verdict import model_basis, open_checks


def top_level():
    return pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", pm.Data("scale", 5.0))


@pytest.fixture(scope="module")
def centred():
    return centred_schools()


@pytest.fixture(scope="module")
def non_centred():
    with pm.Model() as model:
        mu, tau = top_level()
        theta = pm.Deterministic("theta", mu + tau * pm.Normal("z", shape=8))
        pm.Normal("y", theta, ERRORS, observed=EFFECTS)
    return model


@pytest.fixture(scope="module")
def marginalised():
    with pm.Model() as model:
        mu, tau = top_level()
        pm.Normal("y", mu, pm.math.sqrt(tau**2 + ERRORS**2), observed=EFFECTS)
    return model


def both_ways(one, other, **options):
    pairs = ((one, other), (other, one))
    return [validation.check_model(*pair, seed=1, **options) for pair in pairs]


def test_a_non_centred_model_is_the_same_by_density(centred, non_centred):
    pm.set_data({"scale": 5.0}, model=non_centred)
    for result in both_ways(non_centred, centred):
        assert (result.verdict, result.evidence, result.draws_check) == ("pass", "density", None)
        assert "same posterior" in reports.render(result)
        assert result.to_dict()["density_check"]["error"] < 1e-3


def test_the_density_sees_a_slip_that_draws_cannot(centred, non_centred):
    pm.set_data({"scale": 5.005}, model=non_centred)
    result = validation.check_model(non_centred, centred, seed=1, draws=3000)
    assert (result.verdict, result.draws_check.verdict) == ("fail", "pass")
    assert result.headline == "Fail: the two models do not have the same posterior."


def test_a_marginalised_model_is_judged_by_draws_that_have_no_funnel_fault(centred, marginalised):
    pm.set_data({"scale": 5.0}, model=marginalised)
    for result in both_ways(marginalised, centred, draws=3000):
        assert (result.verdict, result.density_check.verdict) == ("pass", None)
        assert "only the draws of mu, tau" in repr(result)
    pm.set_data({"scale": 3.0}, model=marginalised)
    result = validation.check_model(marginalised, centred, seed=1, draws=3000)
    assert result.reasons[0].startswith("tau's mean")


def one_variable(prior):
    with pm.Model() as model:
        pm.Normal("y", prior(), 1, observed=0.3)
    return model


def test_a_truncated_prior_is_not_the_same_though_its_density_is_proportional():
    whole, half = (one_variable(lambda kind=kind: kind("x")) for kind in (pm.Normal, pm.HalfNormal))
    for result in both_ways(whole, half, draws=500):
        assert result.density_check.verdict == "fail"

    logged = one_variable(lambda: pm.math.exp(pm.Flat("log_x")))
    with logged:
        pm.Potential("prior", logged["log_x"] - np.exp(2 * logged["log_x"]) / 2)
    with pytest.raises(InputError, match="share no variable"):
        validation.check_model(logged, half)
    same = validation.check_model(logged, half, seed=1, variables={"x": ("log_x", "log")})
    assert (same.verdict, same.evidence) == ("pass", "density")


def built(write, *arguments):
    with pm.Model() as model:
        write(*arguments)
    return model


def either_sign(positive):
    a = pm.TruncatedNormal("a", 2, 3, lower=0) if positive else pm.Normal("a", 2, 3)
    pm.Normal("y", a**2, 0.5, observed=[9.0, 9.4, 8.8])


def negative_share():
    def density(a):
        return stats.norm.pdf(a, 2, 3) * stats.norm.pdf([9.0, 9.4, 8.8], a**2, 0.5).prod()

    below, above = (integrate.quad(density, *ends)[0] for ends in ((-4, -2), (2, 4)))
    return below / (below + above)


def slab(alone):
    mu = pm.Normal("mu") if alone else pm.NormalMixture("mu", [0.5, 0.5], [0, 0], [1e-3, 1])
    pm.Normal("y", mu, 0.2, observed=0.4)


def spike_share():
    in_spike, in_slab = stats.norm.pdf(0.4, 0, np.hypot(0.2, [1e-3, 1]))
    return in_spike / (in_spike + in_slab)


@pytest.mark.parametrize(("write", "share"), [(either_sign, negative_share), (slab, spike_share)])
def test_a_part_of_the_posterior_that_one_model_lacks_is_weighed(write, share):
    """The share rests on about 4,000 draws, so 0.035 is over four standard errors: 1e-5."""
    results = both_ways(built(write, True), built(write, False), draws=100)
    for result, name in zip(results, ("second", "first"), strict=True):
        assert result.verdict == "fail"
        said = re.match(rf"The {name} model has about (\d+)% of its posterior", result.reasons[0])
        assert int(said[1]) / 100 == pytest.approx(share(), abs=0.035)


def clipped(limit):
    pm.Normal("y", pm.Normal("x", 0, 10).clip(-limit, limit), 0.1, observed=1.0)


@pytest.fixture(scope="module")
def differing_far_out():
    return built(clipped, 5), built(clipped, 7)


def test_a_difference_where_neither_posterior_has_mass_is_none(differing_far_out):
    assert validation.check_model(*differing_far_out, seed=1).verdict == "pass"


def test_with_doubts_the_priors_must_agree_too_and_a_pass_says_what_it_missed(
    differing_far_out, monkeypatch
):
    def doubted(target, rng, right=open_checks.posterior_draws):
        return replace(right(target, rng), doubts=[Finding("heavy weights", None, 0.9)])

    monkeypatch.setattr(open_checks, "posterior_draws", doubted)
    one, other = differing_far_out
    assert validation.check_model(one, other, seed=1, draws=2000).verdict == "inconclusive"
    same = validation.check_model(one, one, seed=1)
    assert same.verdict == "pass"
    assert "could not be drawn reliably" in same.reasons[0]


def test_modes_that_only_a_sampler_could_weigh_are_left_unanswered(monkeypatch):
    monkeypatch.setattr(model_basis, "MOST_FOR_A_REFERENCE", 0)
    with built(either_sign, False) as larger:
        pm.Normal("extra")
    result = validation.check_model(larger, built(either_sign, True), seed=1)
    assert result.verdict == "inconclusive"
    assert "first model seems to have several modes" in result.reasons[0]
    assert "several modes" in reports.render(result)


def test_a_deterministic_that_both_report_must_agree():
    def odds_ratio(sign):
        b = pm.Normal("b", shape=2)
        pm.Deterministic("odds_ratio", pm.math.exp([1, sign] * b))

    result = validation.check_model(built(odds_ratio, -1), built(odds_ratio, 1), seed=1)
    assert result.verdict == "fail"
    assert result.reasons[0].startswith("The densities are equal, but odds_ratio[1] is not")


def test_a_variable_that_gives_the_others_twice_over_is_judged_by_draws():
    with pm.Model() as squared:
        pm.Deterministic("x", pm.Normal("z", 1, 1) ** 2)
    with pm.Model() as direct:
        root = pm.math.sqrt(pm.HalfFlat("x"))
        both = pm.math.logaddexp(-((root - 1) ** 2) / 2, -((root + 1) ** 2) / 2)
        pm.Potential("noncentral chi-squared", both - pm.math.log(root))
    result = validation.check_model(squared, direct, seed=1, draws=2000)
    assert (result.verdict, result.density_check.verdict) == ("pass", None)


@pytest.mark.parametrize(
    "prior", [lambda: pm.VonMises("x", 3.1, 20), lambda: pm.Gamma("x", 0.001, 1)]
)
def test_an_angles_cut_and_mass_below_the_smallest_float_are_no_difference(prior):
    model = built(prior)
    assert validation.check_model(model, model, seed=1).verdict == "pass"


def test_improper_posteriors_are_named_and_not_called_different():
    model = built(lambda: pm.Flat("x"))
    result = validation.check_model(model, model, seed=1)
    assert result.verdict == "inconclusive"
    assert "seems improper" in result.reasons[0]


def test_a_scale_that_is_lost_in_rounding_spoils_only_its_own_draw(non_centred):
    draws = {"mu": [1.0, 1.0], "tau": [1e-20, 2.0], "theta": [[1.0] * 8, [3.0] * 8]}
    offsets = target_of(non_centred).unconstrain(draws)[:, 2:]
    np.testing.assert_allclose(offsets, [[np.inf] * 8, [1] * 8])
    barely = target_of(non_centred).unconstrain({"mu": 1.0, "tau": 1e-15, "theta": [2.0] * 8})
    assert barely[2:] == pytest.approx(1e15, rel=0.2)
