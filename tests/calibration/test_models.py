"""Calibration of models as people write them. A right one fails by chance once in 1,000 runs."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats

from benchmarks import sbc_fits as fits
from benchmarks.corpus import CORPUS
from conjugate import InputError
from validation import sbc
from validation.calibration.user_model import ModelSubject, Recipe

REAL = np.array([9.0, 12, 7, 11, 10, 8, 13, 10])


def calibrate(model, replicates=250, **options):
    return sbc(model, replicates, seed=1, tolerance=0.2, **options)


def mean_model(prior=lambda: pm.Normal("theta", 1.5, 2)):
    """That of ``sbc_fits``."""
    with pm.Model() as model:
        theta = prior()
        pm.Deterministic("double", 2 * theta)
        pm.Normal("y", theta, 3, observed=REAL)
        pm.Poisson("y_new", theta**2)
    return model


def truths(model, name, count=400, **recipe):
    subject = ModelSubject(Recipe(model, **recipe))
    return np.array([subject.simulate(np.random.default_rng(k))[0][name] for k in range(count)])


def test_a_function_on_a_model_is_held_to_its_log_likelihood():
    assert sbc(mean_model(), sampler=fits.exact, seed=1, workers=1).verdict == "pass"
    result = calibrate(mean_model(), sampler=fits.prior)
    assert [q.label for q in result.quantities if q.verdict == "fail"] == ["log likelihood"]
    assert calibrate(mean_model(), sampler=fits.exact, given_data=True).verdict == "pass"


@pytest.mark.parametrize("sampler", ["pymc", "metropolis", "slice", "advi"])
def test_every_named_sampler_runs_and_has_its_own_checkpoint(sampler, tmp_path):
    options = {"replicates": 2, "checkpoint": tmp_path / "run", "workers": 1}
    result = calibrate(mean_model(), sampler=sampler, **options)
    assert (result.raised, result.sampler) == ((), sampler)
    assert (result.kept_draws == 200) == result.independent_draws == (sampler == "advi")
    again = result.replay(0)
    mean, sd = fits.posterior(again.data["y"])
    # The error of a mean of 20 independent draws is a fifth of this.
    assert abs(again.draws["theta"].mean() - mean) < 1.1 * sd
    with pytest.raises(InputError, match="other settings: sampler"):
        calibrate(mean_model(), **options)


def test_given_data_needs_no_proper_prior_and_fits_both_data_sets():
    result = calibrate(mean_model(lambda: pm.Flat("theta")), given_data=True)
    assert (result.verdict, result.given_data) == ("pass", True)
    replays = [result.replay(index) for index in range(40)]
    assert (
        stats.kstest([r.truth["theta"] for r in replays], stats.norm(10, 3 / 8**0.5).cdf).pvalue
        > 1e-4
    )
    errors = [r.draws["theta"] - np.r_[REAL, r.data["y"]].mean() for r in replays]
    assert np.std(errors) == pytest.approx(3 / 4, rel=0.08)


def test_given_data_a_wrong_likelihood_fails():
    def noisier(rng, theta):
        return {"y": rng.normal(theta, 12, 8)}

    model = mean_model(lambda: pm.Flat("theta"))
    assert (
        calibrate(model, 150, given_data=True, simulator=noisier)["theta"].reading == "too narrow"
    )


def test_deterministics_are_ranked_and_simulated_from_and_predictions_left_out():
    def simulate(rng, double):
        return {"y": rng.normal(double / 2, 3, 8)}

    result = calibrate(mean_model(), simulator=simulate, var_names=["double"])
    assert [each.label for each in result.quantities] == ["double", "log likelihood"]
    assert result.verdict == "pass"
    assert "Nothing observed depends on y_new" in repr(result)
    again = result.replay(0)
    assert np.array_equal(again.draws["double"], 2 * again.draws["theta"])


def test_an_ordered_prior_is_drawn_in_order_and_labelled():
    with pm.Model(coords={"side": ["low", "high"]}) as model:
        ordered = pm.distributions.transforms.ordered
        cuts = pm.Normal("cuts", transform=ordered, initval=[-1, 1], dims="side")
        pm.Normal("y", cuts, 1, observed=np.zeros(2))
    # The larger of two standard normals.
    assert stats.kstest(truths(model, "cuts")[:, 1], lambda x: stats.norm.cdf(x) ** 2).pvalue > 1e-4
    result = calibrate(model)
    assert result.verdict == "pass"
    assert result["cuts[1]"] is result["cuts[high]"]


@pytest.mark.parametrize("simulator", [None, lambda rng, x: {"y": rng.normal(x, 2, 3)}])
def test_a_potential_in_the_prior_is_honoured(simulator):
    with pm.Model() as model:
        x = pm.Normal("x")
        pm.Potential("soft_positive", pm.math.log(pm.math.invprobit(3 * x)))
        pm.Normal("y", x, 2, observed=np.zeros(3))
    assert (
        stats.kstest(truths(model, "x", simulator=simulator), stats.skewnorm(3).cdf).pvalue > 1e-4
    )
    assert calibrate(model, simulator=simulator).verdict == "pass"


def test_events_and_censored_rows_may_vary_in_number():
    with pm.Model() as model:
        rate = pm.Gamma("rate", 4, 4)
        pm.Exponential("events", rate, observed=np.ones(3))
        pm.Potential("survived", -rate * pm.Data("censored", np.ones(2)))

    def run(recorded):
        def simulate(rng, rate):
            life, end = rng.exponential(1 / rate, 8), rng.uniform(0.5, 1.5, 8)
            return {"events": life[life < end], "censored": recorded * end[life >= end]}

        return calibrate(model, simulator=simulate)

    assert run(1).verdict == "pass"
    assert run(0.1)["rate"].reading == "biased high"


def test_a_prior_that_overflows_the_likelihood_is_named():
    with pm.Model() as model:
        log_rate = pm.Normal("calm", 0, 1) + pm.Normal("wild", 0, 100)
        pm.Poisson("y", pm.math.exp(log_rate), observed=[3, 5, 4])
    result = calibrate(model, 12)
    assert result.verdict == "inconclusive"
    (sentence,) = [reason for reason in result.reasons if "overflows the likelihood" in reason]
    assert sentence.startswith("The prior of wild (in ")
    assert "calm" not in sentence
    assert "given_data=True" in sentence


def test_a_bambi_model_is_ranked_as_bambi_reports_it():
    result = calibrate(CORPUS["bambi_radon"].build(), 4)
    labels = {each.label for each in result.quantities}
    assert {"Intercept", "1|county_sigma", "1|county[c03]"} <= labels
    assert not [label for label in labels if "offset" in label or "centered" in label]
    assert result.raised == ()


def test_a_likelihood_scaled_by_total_size_is_not_blamed_on_the_sampler():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu"), observed=[0.3, 0.1], total_size=50)
    result = sbc(model, replicates=60, seed=1)
    assert result.verdict == "fail"
    assert "scaled to its total_size" in repr(result)
    assert "the fault is the sampler's" not in repr(result)
