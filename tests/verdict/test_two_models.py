"""Is a rewritten model the same posterior? Where draws decide, a right one fails at 0.001."""

import numpy as np
import pymc as pm
import pytest

import reports
import validation
from benchmarks.hard_posteriors import EFFECTS, ERRORS, centred_schools
from conjugate import InputError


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
