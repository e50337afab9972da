"""Calibration of a user's own function. A right one fails by chance once in 1,000 runs."""

import json
import pickle
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from arviz_base import from_dict

from benchmarks import sbc_fits as fits
from conjugate import BetaBinomial, InputError
from validation import assert_calibrated, sbc

REAL = {"y": np.array([9.0, 12, 7, 11, 10])}


def calibrate(fit, replicates=300, **options):
    given = {"simulator": fits.simulate, "observed": ["y"], "seed": 1, "tolerance": 0.2}
    return sbc(sampler=fit, replicates=replicates, **given | {"workers": 1} | options)


def given_data(fit, **options):
    return calibrate(fit, simulator=fits.simulate_data, observed=None, given_data=REAL, **options)


def test_independent_draws_pass_and_are_not_thinned():
    result = calibrate(fits.exact)
    assert (result.verdict, result.kept_draws, result.independent_draws) == ("pass", 100, True)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["regions"] == []


def test_a_chain_is_thinned():
    result = calibrate(fits.chain)
    assert (result.verdict, result.independent_draws) == ("pass", False)
    # The autocorrelation time is (1 + 0.8) / (1 - 0.8) = 9.
    assert 75 < result.kept_draws < 135


@pytest.mark.parametrize(
    ("fault", "reading"),
    [({"shift": 2}, "biased high"), ({"stretch": 0.4}, "too narrow")],
)
def test_planted_faults_fail(fault, reading):
    fit = partial(fits.exact, **fault)
    assert calibrate(fit)["theta"].reading == given_data(fit)["theta"].reading == reading


@pytest.mark.parametrize("fit", [fits.prior, partial(fits.exact, rows=2)])
def test_a_fit_that_ignores_data_fails_with_no_log_likelihood(fit):
    failed = [each.label for each in calibrate(fit).quantities if each.verdict == "fail"]
    assert failed == ["closeness to the data"]


def test_the_prior_does_not_pass_even_where_no_summary_of_the_data_helps():
    def scrambled(rng):
        theta = rng.random()
        return {"theta": theta, "y": theta * 1e6 % 1 + np.floor(theta * 1e6) / 1e12}

    result = calibrate(lambda data, rng: {"theta": rng.random(50)}, simulator=scrambled)
    assert result.verdict == "inconclusive"
    assert "nothing shows that the fit uses its data" in result.reasons[0]


def test_a_discrete_parameter():
    assert calibrate(fits.change, simulator=fits.simulate_change).verdict == "pass"
    wrong = calibrate(partial(fits.change, off=1), simulator=fits.simulate_change)
    assert "biased high" in wrong["point"].reading


def test_a_function_against_one_of_our_priors():
    def fit(data, rng):
        successes = data["y"].sum()
        return {"theta": rng.beta(2.5 + successes, 7 + data["trials"].sum() - successes, 50)}

    assert_calibrated(BetaBinomial(2.5, 7), 300, sampler=fit, seed=1, tolerance=0.2)
    with pytest.raises(AssertionError, match=r"(?s)theta is biased.*Seed 1"):
        assert_calibrated(BetaBinomial(7, 2.5), 100, sampler=fit, seed=1)


def test_given_data_shows_a_fault_that_the_prior_hides():
    def narrow_far_out(data, rng):
        return fits.exact(data, rng, stretch=0.3 if data["y"].mean() > 7 else 1)

    assert calibrate(narrow_far_out).verdict == "pass"
    assert given_data(narrow_far_out).verdict == "fail"
    assert given_data(fits.exact).verdict == "pass"


def test_given_data_the_fit_sees_the_real_rows_and_then_the_new():
    seen = []
    result = given_data(lambda d, rng: seen.append(d["y"]) or fits.exact(d, rng), replicates=2)
    new = result.replay(1).data["y"]
    assert seen[-2].tolist() == REAL["y"].tolist()
    assert seen[-1].tolist() == [*REAL["y"], *new]


def test_chains_and_divergences_are_read_from_a_datatree():
    def fit(data, rng):
        theta = fits.exact(data, rng)["theta"].reshape(2, 50)
        diverging = np.full((2, 50), data["y"].mean() < -1)
        return from_dict({"posterior": {"theta": theta}, "sample_stats": {"diverging": diverging}})

    result = calibrate(fit, 200)
    assert (result.verdict, result.kept_draws) == ("inconclusive", 100)
    (region,) = result.regions
    assert (region.trouble, region.parameter, region.relation) == ("diverged", "theta", "<")
    assert -2.5 < region.threshold < 1
    assert f"when theta < {region.threshold:g}:" in repr(result)


def test_a_fault_is_located_by_the_posterior_and_an_even_one_is_not():
    def narrow_when_high(data, rng):
        return fits.exact(data, rng, stretch=0.1 if fits.posterior(data["y"])[0] > 2 else 1)

    (region,) = calibrate(narrow_when_high, 600).regions
    assert (region.trouble, region.parameter, region.relation) == ("miscalibrated", "theta", "≥")
    assert region.threshold == pytest.approx(2, abs=0.6)
    assert calibrate(partial(fits.exact, stretch=0.4), 600, var_names="theta").regions == ()


def test_a_fit_that_sometimes_raises_is_counted_and_can_be_replayed():
    def flaky(data, rng):
        if data["y"][0] > 6:
            raise RuntimeError("no start")
        return fits.exact(data, rng)

    result = calibrate(flaky, 100)
    (raised,) = result.raised
    assert result.verdict == "inconclusive"
    assert f"{raised.count} × RuntimeError: no start" in repr(result)
    again = result.replay(raised.first_replicate)
    assert (again.error, again.draws) == ("RuntimeError: no start", {})
    assert again.data["y"][0] > 6


def test_replay_gives_the_draws_that_were_ranked():
    result = calibrate(fits.exact, 20)
    for index, rank in enumerate(result["theta"].ranks):
        again = result.replay(index)
        assert int(rank * 101) == np.sum(again.draws["theta"] < again.truth["theta"])
    with pytest.raises(InputError, match="at most 19"):
        result.replay(20)
    assert pickle.loads(pickle.dumps(calibrate(lambda d, r: fits.exact(d, r), 5))).replicates == 5


def test_a_long_vector_gets_one_row_with_its_worst_entry():
    def simulate(rng):
        b = rng.normal(size=30)
        return {"b": b, "y": rng.normal(b)}

    def fit(data, rng):
        return {"b": rng.normal(data["y"] / 2 + (np.arange(30) == 17), 0.5**0.5, (40, 30))}

    result = calibrate(fit, 150, simulator=simulate)
    rows = [line[0] for line in result.table()[1]]
    assert rows == ["b[17] (worst of 30)", "closeness to the data"]
    assert len(result.to_dict()["quantities"]) == 31


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        ({"mu": np.zeros(50)}, r"theta of shape \(draws,\); it returned mu of shape \(50,\)"),
        ({"theta": np.zeros((50, 3))}, r"shape \(50, 3\), but its true value has shape \(\)"),
        ({"theta": 0.3}, r"theta with shape \(\)"),
        ({"theta": np.zeros(5)}, "at least 20 draws"),
        ({"theta": ["a"] * 50}, "must return numbers"),
        (np.zeros(50), "must return a dict"),
    ],
)
def test_wrong_names_or_shapes_are_refused_at_the_first_fit(returned, message):
    calls = []
    with pytest.raises(InputError, match=message):
        calibrate(lambda data, rng: calls.append(1) or returned)
    assert calls == [1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fit": lambda data: {}}, r"must take \(data, rng\)"),
        ({"fit": "nutpie"}, "both a simulator and"),
        ({"fit": "stan"}, "no sampler 'stan'.*advi"),
        ({"observed": None}, "observed=.'y'."),
        ({"observed": ["z"]}, "must return z"),
        ({"simulator": fits.simulate_data}, "no prior to take theta from"),
        ({"given_data": True}, "the real data themselves"),
        ({"given_data": REAL}, "must take the parameters"),
        ({"var_names": ["tau"]}, "choose from theta"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        calibrate(**{"fit": fits.exact} | options)


@pytest.mark.parametrize("run", [calibrate, given_data])
def test_a_checkpoint_resumes_and_refuses_another_fit(run, tmp_path):
    def interrupt(done, total):
        if done == 7:
            raise KeyboardInterrupt

    options, seen = {"replicates": 20, "checkpoint": tmp_path / "run"}, []
    with pytest.raises(KeyboardInterrupt):
        run(fits.exact, **options, progress=interrupt)
    resumed = run(fits.exact, **options, progress=lambda done, _: seen.append(done))
    assert (seen[0], resumed.to_dict()) == (7, run(fits.exact, replicates=20).to_dict())
    with pytest.raises(InputError, match="other settings: sampler"):
        run(partial(fits.exact, shift=0.01), **options)


def test_a_chain_that_takes_another_path_still_resumes(tmp_path):
    elsewhere = np.random.default_rng(5)

    def fit(data, rng):
        return fits.exact(data, elsewhere)

    calibrate(fit, 5, checkpoint=tmp_path / "run")
    assert calibrate(fit, 5, checkpoint=tmp_path / "run").notes == ()


def test_a_simulator_and_a_function_need_no_pymc():
    code = (
        "import sys, validation; from benchmarks.sbc_fits import *;"
        "validation.sbc(replicates=3, simulator=simulate, sampler=exact, observed='y');"
        "sys.exit('pymc' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
