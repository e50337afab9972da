"""The verdict on draws. Each right run below fails by chance with probability 0.001 at most."""

import json
import tracemalloc

import arviz_base
import arviz_stats
import numpy as np
import pytest
from arviz_stats.base import array_stats

import validation
from conjugate import (
    DirichletMultinomial,
    GammaPoisson,
    InputError,
    NormalInverseGamma,
    NormalKnownVariance,
)
from tests.examples import EXAMPLES
from validation.references.closed_form import ClosedForm
from validation.self_test.right_runs import HEAVY_TAILS, LIGHT_TAILS, autoregressive
from validation.self_test.scenario import Scenario
from validation.verdict.draws.mixing import autocorrelation_time
from validation.verdict.draws.reference_judge import ReferenceJudge
from validation.verdict.draws.result import Standard

NORMAL = NormalKnownVariance(mean=3.0, sd=2.0, data_sd=1.5)
JOINT = NormalInverseGamma(1.8, 10, 10, 0.015)
USUAL = Standard(0.15, 0.001)


def chains(rho, length=1000, seed=0, posterior=NORMAL, count=4):
    return autoregressive(posterior, rho, count).draw(length, np.random.default_rng(seed))


def verdicts(scenario, runs, draws=1000, standard=USUAL):
    rng = np.random.default_rng(1)
    return [scenario.check_draws(standard, rng, draws).verdict for _ in range(runs)]


@pytest.mark.parametrize(("prior", "data"), EXAMPLES.values(), ids=EXAMPLES)
def test_exact_draws_pass_and_the_priors_fail(prior, data):
    posterior = prior.update(**data)
    result = validation.compare(posterior.sample((4, 1000), rng=1), posterior)
    assert result.verdict == "pass"
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["verdict"] == "pass"
    assert validation.compare(prior.sample((4, 1000), rng=1), posterior).verdict == "fail"


@pytest.mark.parametrize("posterior", [LIGHT_TAILS, HEAVY_TAILS])
def test_a_usual_run_passes(posterior):
    """ESS near 1,700. At the promised rates, 10 of 60 not passing has probability 0.0007."""
    assert verdicts(autoregressive(posterior, 0.4), 60).count("pass") > 50


@pytest.mark.parametrize("rho", [0.9, 0.97, 0.99, 0.999])
def test_a_slow_chain_neither_passes_nor_is_accused(rho):
    """Three false alarms in 100 runs have probability 0.0002 at the stated rate."""
    seen = verdicts(autoregressive(LIGHT_TAILS, rho), 100)
    assert "pass" not in seen
    assert seen.count("fail") < 3


def test_a_pass_needs_400_effective_draws_however_wide_the_tolerance():
    """An ESS near 210 puts every score well inside a tolerance of 1."""
    result = validation.compare(chains(0.9, 4000, count=1), NORMAL, tolerance=1)
    assert result.verdict == "inconclusive"
    assert "a pass needs 400" in result.reasons[0]


def test_an_inconclusive_run_says_why_and_how_many_draws_would_decide():
    result = validation.compare(chains(0.99), NORMAL)
    assert result.verdict == "inconclusive"
    assert "mix too slowly" in result.reasons[0]
    needed = result.draws_check.draws_needed
    assert f"{needed:,} draws" in repr(result)
    assert validation.compare(chains(0.99, needed // 4), NORMAL).verdict == "pass"


@pytest.mark.parametrize("length", [1, 3, 12, 40])
def test_a_few_dozen_draws_are_inconclusive(length):
    assert validation.compare(chains(0, length, count=2), NORMAL).verdict == "inconclusive"


def test_an_error_beyond_the_tolerance_never_passes_on_wide_error_bars():
    right = autoregressive(NORMAL, 0.85)
    shifted = Scenario(NORMAL, lambda n, rng: {"theta": right.draw(n, rng)["theta"] + 2 * 0.17})
    assert "pass" not in verdicts(shifted, 100)


def test_a_single_chain_works_with_or_without_its_axis():
    draws = JOINT.sample(4000, rng=2)
    assert validation.compare(draws, JOINT).verdict == "pass"
    assert validation.compare({k: v[None] for k, v in draws.items()}, JOINT).verdict == "pass"
    assert validation.compare({**draws, "theta": draws["theta"] + 0.01}, JOINT).verdict == "fail"


def standardised(alter):
    return {"theta": 3 + 2 * alter((chains(0.4)["theta"] - 3) / 2)}


FIRST = np.arange(4)[:, None] == 0


@pytest.mark.parametrize(
    ("alter", "words"),
    [
        (lambda z: 0.88 * (z - z.mean()) / z.std(), "theta's sd is 12% too small"),
        (lambda z: z - z.mean() + 0.3, "theta's mean is 0.3 sd too high"),
        (lambda z: np.clip(z, -2.2, 2.2), "tails are too light"),
        (lambda z: z + 0.5 * FIRST, "in chain 0, theta's mean"),
        (lambda z: np.where(FIRST, 0.1, z), "Chain 0 is stuck"),
        (lambda z: np.repeat(z[:1], 4, axis=0), "Chains 0 and 1 are identical"),
        (lambda z: np.zeros_like(z), "identical"),
        (lambda z: np.where(np.arange(1000) == 0, 6.0, z), "warm-up"),
        (lambda z: np.where(np.arange(1000) == 7, np.nan, z), "draw 7 of chain 0"),
        (lambda z: np.where(np.arange(1000) == 7, 1e300, z), "so high"),
    ],
)
def test_a_failure_is_put_in_words(alter, words):
    result = validation.compare(standardised(alter), NORMAL)
    assert result.verdict == "fail"
    assert words in repr(result)


def test_right_marginals_with_the_wrong_dependence_fail():
    draws = JOINT.sample((4, 1000), rng=3)
    draws["theta"] = np.random.default_rng(0).permuted(draws["theta"], axis=1)
    result = validation.compare(draws, JOINT)
    assert result.verdict == "fail"
    assert "dependence is wrong" in repr(result)


def test_one_parameter_stuck_in_one_chain_fails():
    draws = JOINT.sample((4, 1000), rng=3)
    draws["sigma2"][2] = 0.015
    assert "Chain 2 is stuck: sigma2" in validation.compare(draws, JOINT).reasons[0]


def test_draws_outside_the_support_fail():
    simplex = DirichletMultinomial([3, 5, 2])
    draws = simplex.sample((4, 1000), rng=1)["theta"]
    assert validation.compare({"theta": draws.round(6)}, simplex).verdict == "pass"
    assert "sum to 1" in repr(validation.compare({"theta": 1.01 * draws}, simplex))
    draws = JOINT.sample((4, 1000), rng=1)
    draws["sigma2"][2, 5] = -1
    assert "sigma2 must be positive" in repr(validation.compare(draws, JOINT))


def test_a_posterior_that_float64_cannot_hold_accuses_nobody():
    vague = GammaPoisson(0.001, 0.001).update([0, 0])
    assert validation.compare(vague.sample((4, 1000), rng=1), vague).verdict == "inconclusive"


def test_variables_can_have_other_names_and_scales():
    exact = JOINT.sample((4, 1000), rng=4)
    draws = {"mu": exact["theta"], "sigma": exact["sigma2"] ** 0.5, "tau": 1 / exact["sigma2"]}
    for rule in (("sigma", "sd"), ("tau", "precision"), lambda v: v["sigma"] ** 2):
        assert (
            validation.compare(draws, JOINT, variables={"theta": "mu", "sigma2": rule}).verdict
            == "pass"
        )
    assert (
        validation.compare(draws, JOINT, variables={"theta": "mu", "sigma2": "sigma"}).verdict
        == "fail"
    )


def test_letter_case_matters_only_where_it_tells_variables_apart():
    right = chains(0.4)["theta"]
    assert validation.compare({"THETA": right}, NORMAL).verdict == "pass"
    assert validation.compare({"Theta": right + 9, "theta": right}, NORMAL).verdict == "pass"
    with pytest.raises(InputError, match="only Theta, THETA"):
        validation.compare({"Theta": right, "THETA": right}, NORMAL)


@pytest.mark.parametrize(
    "change",
    [
        lambda values: values,
        lambda values: np.repeat(values, 3, axis=1)[:, :777],
        lambda values: np.round(values / values.std()) * values.std(),
        lambda values: values.mean() + (values - values.mean()) * [[0.3], [1], [1], [1]],
    ],
    ids=["right", "repeats and an odd length", "ties", "one narrow chain"],
)
def test_the_table_is_arvizs_summary_of_a_datatree(change):
    draws = {name: change(values) for name, values in chains(0.5, posterior=JOINT).items()}
    tree = arviz_base.from_dict({"posterior": draws})
    expected = arviz_stats.summary(tree, ci_prob=0.95, round_to="none")
    for label, ours in validation.compare(tree, JOINT).summary.items():
        row = expected.loc[label]
        for name in ("mean", "sd", "mcse_mean", "mcse_sd", "ess_bulk", "ess_tail", "r_hat"):
            assert getattr(ours, name) == pytest.approx(row[name], rel=1e-6), name
        assert ours.interval == pytest.approx((row["eti95_lb"], row["eti95_ub"]))


@pytest.mark.parametrize(
    ("draws", "message"),
    [
        ({"mu": np.ones((4, 100))}, "no variable 'theta' in the draws, only mu"),
        (
            {"theta": np.ones((4, 100, 2)), "sigma2": np.ones((4, 100))},
            r"theta have shape \(4, 100, 2\)",
        ),
        ({"theta": [[1, 2], [1]], "sigma2": [[1, 2], [1]]}, "chains of equal length"),
        ({"theta": np.ones((4, 100)), "sigma2": np.ones((4, 99))}, "sigma2 has 4 × 99"),
        ({"theta": np.ones((4, 0)), "sigma2": np.ones((4, 0))}, "no draws of theta"),
        (np.ones((4, 100)), "DataTree or a dictionary"),
    ],
)
def test_bad_draws_name_the_cause(draws, message):
    with pytest.raises(InputError, match=message):
        validation.compare(draws, JOINT)


def test_assert_agrees_raises_on_anything_but_a_pass():
    assert validation.assert_agrees(chains(0.4), NORMAL).verdict == "pass"
    with pytest.raises(AssertionError, match=r"(?s)sd is \d+% too small.*ESS bulk.*tolerance 0.15"):
        validation.assert_agrees(standardised(lambda z: 0.8 * z), NORMAL)
    with pytest.raises(AssertionError, match="Inconclusive"):
        validation.assert_agrees(chains(0.99), NORMAL)


@pytest.mark.parametrize("rho", [-0.5, 0.0, 0.9])
def test_autocorrelation_time_matches_that_of_an_ar1(rho):
    time = autocorrelation_time(chains(rho, 100_000)["theta"]).mean()
    assert time == pytest.approx((1 + rho) / (1 - rho), rel=0.1)


@pytest.mark.parametrize("rho", [0.3, 0.9])
def test_autocorrelation_time_is_arvizs_for_one_chain(rho):
    series = chains(rho, 20_000)["theta"]
    theirs = 20_000 / array_stats.ess(series[:, None], method="identity")
    assert autocorrelation_time(series) == pytest.approx(theirs, rel=0.03)


def test_a_small_error_in_variance_is_caught_in_memory_that_does_not_grow():
    """Ten million draws put a 0.4% error nine standard errors out; the limit is near 4.2."""
    judge, rng, peaks = ReferenceJudge(ClosedForm(NORMAL)), np.random.default_rng(5), []
    tracemalloc.start()
    for _ in range(50):
        tracemalloc.reset_peak()
        judge.add({"theta": rng.normal(3, 2 * 1.004**0.5, (4, 50_000))})
        peaks.append(tracemalloc.get_traced_memory()[1])
    tracemalloc.stop()
    assert peaks[-1] < 1.05 * peaks[3]
    decision = judge.decide(Standard(0.002, 0.001))
    assert decision.verdict == "fail"
    assert "theta's sd is" in decision.reasons[0]


@pytest.mark.parametrize("stretches", [1, 2])
def test_a_sentence_on_an_sd_agrees_with_the_draws_own_sd(stretches):
    """Cutting off the bottom eighth of a skewed posterior hardly changes its sd."""
    skewed, rng = GammaPoisson(1.0, 0.7), np.random.default_rng(1)
    draws = rng.exponential(1 / 0.7, (4, 4000)) + 0.19
    judge = ReferenceJudge(ClosedForm(skewed))
    for stretch in np.split(draws, stretches, axis=1):
        judge.add({"theta": stretch})
    check = judge.decide(USUAL)
    (finding,) = [each for each in check.findings if each.kind == "sd"]
    assert finding.size < -0.15
    assert finding.details["own"] == pytest.approx(draws.std() * 0.7 - 1)
    assert "theta's sd is" not in " ".join(check.reasons)
    assert "so its shape is wrong" in " ".join(check.reasons)
