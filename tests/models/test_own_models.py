"""Our PyMC models against the closed forms. A right run fails with probability 0.001 at most."""

import re

import numpy as np
import pytest

import validation
from conjugate import (
    BetaBinomial,
    GammaExponential,
    GammaPoisson,
    InputError,
    Mixture,
    NormalInverseGamma,
)
from mcmc_models.families import assembly
from tests.examples import EXAMPLES, Y
from validation.fitters.bridge import as_numbers, target_for
from validation.verdict import sampled_checks
from validation.verdict.sampled_checks import own_density

each_family = pytest.mark.parametrize(("prior", "data"), EXAMPLES.values(), ids=EXAMPLES)
JOINT = EXAMPLES["inverse gamma"][0]


@each_family
def test_density_draws_and_predictions_agree(prior, data):
    outcome, *design = data
    result = validation.cross_validate(prior, data[outcome], seed=1, **{k: data[k] for k in design})
    assert (result.verdict, result.tolerance) == ("pass", 0.05), result
    assert result.density_check.error < 1e-10
    assert result.density_check.error_without_jacobian < 1e-10


@each_family
def test_a_slip_of_one_part_in_ten_thousand_in_any_number_fails_the_density_check(prior, data):
    data, numbers = prior.observe(**data), as_numbers(prior).constants()
    program = target_for(prior, data).program
    # A mixture's components share the first one's likelihood, and data can replace a constant.
    for name in numbers.keys() - data.keys():
        slipped = program.bind(numbers | data | {name: numbers[name] * 1.0001})
        assert own_density(prior, data, slipped).verdict == "fail", name


@pytest.mark.parametrize(
    ("prior", "data"),
    [
        (BetaBinomial(2.5, 7), {"y": [3], "trials": 10**9}),
        (BetaBinomial(0.5, 0.5), {"y": [10**9], "trials": 10**9}),
        (GammaPoisson(3.5, 0.7), {"y": [0, 10**9], "exposure": [0, 2]}),
        (GammaExponential(500, 1), {"y": [0, 30], "censored": [0, 1]}),
        (BetaBinomial(17, 0.096), {"y": [2], "trials": 2}),
        (JOINT, {"y": []}),
        (GammaPoisson(0.001, 0.001), {"y": [0, 0]}),
        (NormalInverseGamma.reference(), {"y": 1e8 + Y}),
        (Mixture([1, 0], [BetaBinomial(2.5, 7), BetaBinomial(9, 4)]), {"y": [3], "trials": 7}),
    ],
)
def test_densities_agree_on_awkward_data(prior, data):
    check = own_density(prior, prior.observe(**data))
    assert check.verdict == "pass", check


def test_wrong_predictions_fail_although_the_parameters_are_right(monkeypatch):
    predict = sampled_checks.predict
    monkeypatch.setattr(sampled_checks, "predict", lambda *args: predict(*args) + 1)
    for name in ("inverse gamma", "poisson"):
        prior, data = EXAMPLES[name]
        result = validation.cross_validate(prior, seed=1, **data)
        assert result.verdict == "fail"
        assert re.search(r"new observation.* mean .* sd too high", result.reasons[0])


def test_the_seed_fixes_the_result_whatever_ran_before():
    first = validation.cross_validate(JOINT, Y, draws=500, seed=7).to_dict()
    assembly._PROGRAMS.clear()
    validation.cross_validate(NormalInverseGamma(1e6, 1, 5, 1e4), [1e6], draws=100, seed=7)
    assert validation.cross_validate(JOINT, Y, draws=500, seed=7).to_dict() == first
    assert validation.cross_validate(JOINT, Y, draws=500, seed=8).to_dict() != first


def test_one_compile_serves_every_prior_and_sample_size():
    other = target_for(NormalInverseGamma(0, 1, 2, 3), {"y": np.ones(1)})
    assert other.program is target_for(JOINT, {"y": Y}).program


@pytest.mark.parametrize("sampler", ["pymc", "metropolis", "slice", "numpyro"])
def test_other_samplers_run_on_the_case_at_hand(sampler):
    prior, data = EXAMPLES["known variance"]
    target_for(prior, {"y": Y + 100})
    result = validation.cross_validate(
        prior, **data, draws=4000, chains=2, seed=1, sampler=sampler, tune=500
    )
    assert (result.verdict, result.sampler) == ("pass", sampler), result
    assert result.ess_per_second > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": np.ones((3, 1))}, "is a batch"),
        ({"y": Y, "draws": 0}, "draws must be"),
        ({"y": Y, "sampler": "gibbs"}, "choose from nutpie"),
        ({"y": Y, "tolerance": -1}, "tolerance must be"),
        ({"y": Y, "seed": -1}, "seed must be"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        validation.cross_validate(JOINT, **arguments)
