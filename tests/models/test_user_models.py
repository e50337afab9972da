"""``check_model`` on models as users write them. A right one fails with probability 0.001."""

import numpy as np
import pymc as pm
import pytest

import validation
from conjugate import (
    BetaBinomial,
    InputError,
    LinearRegression,
    NormalInverseGamma,
    NormalInverseWishart,
    NormalKnownVariance,
)
from tests.examples import EXAMPLES, X, Y

POSTERIOR = NormalInverseGamma(1.2, 3, 7, 0.6).update(Y)
KNOWN = NormalKnownVariance(1.2, sd=0.6, data_sd=2).update(Y)


def known_variance(prior, noise=2):
    with pm.Model() as model:
        pm.Normal("y", prior(), noise, observed=Y)
    return model


def test_a_non_centred_model_on_the_precision_passes():
    with pm.Model() as model:
        tau = pm.Gamma("tau", 3.5, 2.1)
        mu = pm.Deterministic("mu", 1.2 + pm.Normal("z") / pm.math.sqrt(3 * tau))
        pm.Normal("y", mu, tau=tau, observed=Y)
    result = validation.assert_agrees(
        model, POSTERIOR, seed=1, variables={"theta": "mu", "sigma2": ("tau", "precision")}
    )
    assert (result.density_check.verdict, result.density_check.points) == ("pass", 48)


def test_the_reference_prior_is_flat_on_log_sd_and_not_on_sd():
    posterior = LinearRegression.reference(2).update(Y, X=X)

    def check(sigma, rule):
        with pm.Model() as model:
            pm.Normal("y", pm.Flat("a") + pm.Flat("b") * X[:, 1], sigma(), observed=Y)
        return validation.check_model(
            model, posterior, 1, variables={"beta": ["a", "b"], "sigma2": rule}, draws=5000
        )

    assert check(lambda: pm.math.exp(pm.Flat("s")), ("s", "log_sd")).verdict == "pass"
    wrong = check(lambda: pm.HalfFlat("s"), ("s", "sd"))
    assert (wrong.density_check.verdict, wrong.draws_check.verdict) == ("fail", "fail")


def test_a_failure_says_what_is_off():
    centre = float(KNOWN.mean)
    with pm.Model() as model:
        pm.Normal("theta", centre, 0.88 * float(KNOWN.sd))
    result = validation.check_model(model, KNOWN, seed=1)
    assert result.verdict == "fail"
    assert "theta's sd is 12% too small" in repr(result)


def test_the_density_sees_a_slip_that_the_draws_cannot():
    result = validation.check_model(
        known_variance(lambda: pm.Normal("theta", 1.2, 0.6 * 1.0001)), KNOWN, seed=1
    )
    assert (result.verdict, result.density_check.verdict, result.draws_check.verdict) == (
        "fail",
        "fail",
        "pass",
    )


def test_a_prior_that_cuts_off_a_tail_does_not_pass():
    model = known_variance(lambda: pm.TruncatedNormal("theta", 1.2, 0.6, lower=-0.5))
    result = validation.check_model(model, KNOWN, seed=1)
    assert result.verdict == "inconclusive"
    assert "bounded" in result.reasons[0]


def test_with_a_latent_variable_only_the_draws_are_checked_and_it_says_so():
    model = known_variance(lambda: pm.Normal("theta", pm.Normal("latent", 1.2, 0.36), 0.48))
    result = validation.check_model(model, KNOWN, seed=1)
    assert (result.verdict, result.density_check.verdict) == ("pass", None)
    assert "only the draws were checked" in repr(result)


def test_models_that_cannot_be_checked_are_refused():
    with pytest.raises(InputError, match="no variable 'theta' in the model, only mu"):
        validation.check_model(known_variance(lambda: pm.Normal("mu")), KNOWN)
    with pytest.raises(InputError, match="theta is discrete"):
        validation.check_model(known_variance(lambda: pm.Poisson("theta", 2)), KNOWN)
    with pytest.raises(InputError, match=r"theta has shape \(7,\)"):
        validation.check_model(known_variance(lambda: pm.Normal("theta", np.zeros(7))), KNOWN)
    with pytest.raises(InputError, match=r"pm\.Model"):
        validation.check_model("model.py", BetaBinomial(2, 3))


def test_a_model_that_cannot_be_sampled_fails_with_the_reason():
    with pm.Model() as model:
        pm.Poisson("y", pm.Normal("theta") - 100, observed=[3, 4, 9])
    result = validation.check_model(model, KNOWN, seed=1)
    assert result.verdict == "fail"
    assert "gives no probability" in repr(result)
    assert "The sampler stopped" in result._repr_html_()


def test_a_wishart_on_the_precision_matches_the_inverse_wishart():
    prior, data = EXAMPLES["inverse wishart"]
    with pm.Model() as model:
        precision = pm.Wishart("P", nu=9, V=np.linalg.inv(prior.scale))
        theta = pm.MvNormal("theta", prior.mean, tau=2.5 * precision)
        pm.MvNormal("y", theta, tau=precision, observed=data["y"])
    meant = NormalInverseWishart(prior.mean, 2.5, 9, prior.scale).update(**data)
    validation.assert_agrees(
        model, meant, seed=1, draws=2000, variables={"cov": ("P", "precision")}
    )
