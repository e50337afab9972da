"""``integrate`` against quadrature and closed forms.

An estimate is allowed twice its claimed 95% error, which is 4.3 standard errors on 15 degrees of
freedom: a right one misses that with probability 0.0007.
"""

import json

import numpy as np
import pymc as pm
import pytest
from scipy import stats

import reports
import validation
from benchmarks import hard_posteriors
from conjugate import InputError, NormalKnownMean
from tests.examples import EXAMPLES
from validation.fitters.bridge import target_for
from validation.references.importance import threads
from validation.references.integration import integrate_target


def assert_covers(result, truth, log_evidence):
    assert result.reliable, result
    for label, (mean, sd) in truth.items():
        marginal = result.marginal(label)
        assert abs(marginal.mean() - mean) <= 2 * marginal.mean_error(), label
        assert abs(marginal.std() - sd) <= 2 * marginal.std_error(), label
        assert max(marginal.mean_error(), marginal.std_error()) <= 1.1 * result.error * sd
    assert abs(result.log_evidence - log_evidence) <= 2 * result.log_evidence_error


@pytest.fixture(scope="module")
def schools():
    return validation.integrate(hard_posteriors.centred_schools(), seed=1)


def test_centred_eight_schools_is_right_down_to_its_neck(schools):
    truth, log_evidence = hard_posteriors.schools_truth()
    assert truth["tau"] == pytest.approx((3.598, 3.220), abs=5e-4)
    assert_covers(schools, truth, log_evidence)
    assert schools.error <= 0.005
    tau = schools.marginal("tau")
    assert abs(tau.ppf(0.025) - 0.123) <= 2 * tau.ppf_error(0.025) + 5e-4
    assert tau.cdf(tau.median()) == pytest.approx(0.5, abs=1e-3)


def test_two_far_modes_get_their_weights():
    result = validation.integrate(hard_posteriors.far_modes(), seed=1)
    assert_covers(result, *hard_posteriors.far_modes_truth())
    assert result.modes == 2
    assert len(result.marginal("x").hdr()) == 2


def test_a_funnel_that_is_not_written_as_one_is_right_or_disowned():
    result = validation.integrate(hard_posteriors.hidden_funnel(), 0.05, seed=1)
    if result.reliable:
        assert_covers(result, {"v": (0, 3)}, 0)
    else:
        assert repr(result).startswith("Not reliable")


def test_the_claimed_error_covers_at_the_stated_rate_and_is_not_padded():
    """60 intervals at 95% cover fewer than 51 with probability 0.0007; at a tenth as wide, 18%."""
    prior, data = EXAMPLES["poisson"]
    target, exact = target_for(prior, prior.observe(**data)), prior.update(**data).marginal("theta")
    marginals = [integrate_target(target, 0.05, seed).marginal("theta") for seed in range(60)]
    ratios = np.array([abs(each.mean() - exact.mean()) / each.mean_error() for each in marginals])
    assert (ratios <= 1).sum() >= 51
    assert (ratios <= 0.1).sum() < 30


@pytest.fixture(scope="module")
def regression():
    with pm.Model(coords={"site": ["wrist", "neck"]}) as model:
        unit = pm.Data("unit", 1.0)
        b = pm.Normal("b", 0, 3 * unit, dims="site")
        pm.Deterministic("gap", b[0] - b[1])
        pm.Deterministic("positive", b[0] > 0)
        pm.Deterministic("curve", b[0] * np.arange(300.0))
        pm.Normal("y", b, unit, observed=unit * np.array([0.8, -2.0]))
    return model


@pytest.mark.parametrize("unit", [1e-8, 1.0, 1e9])
def test_deterministics_and_coordinates_in_any_unit(regression, unit):
    pm.set_data({"unit": unit}, model=regression)
    result, sd = validation.integrate(regression, seed=1), np.sqrt(0.9)
    positive = stats.norm.cdf(0.72 / sd)
    truth = {
        "b[wrist]": (0.72 * unit, sd * unit),
        "gap": (2.52 * unit, np.sqrt(2) * sd * unit),
        "curve[7]": (7 * 0.72 * unit, 7 * sd * unit),
        "positive": (positive, np.sqrt(positive * (1 - positive))),
    }
    evidence = stats.norm.logpdf([0.8 * unit, -2 * unit], 0, np.sqrt(10) * unit).sum()
    assert_covers(result, truth, evidence)
    assert result.labels == ["b[wrist]", "b[neck]", "gap", "positive"]


def test_a_seed_fixes_the_result(regression):
    first = validation.integrate(regression)
    assert validation.integrate(regression, seed=first.seed).to_dict() == first.to_dict()
    assert validation.integrate(regression).log_evidence != first.log_evidence


def test_the_number_of_cores_changes_no_digit(monkeypatch):
    with pm.Model() as model:
        effects = pm.HalfNormal("tau") * pm.Normal("z", shape=15)
        pm.Normal("y", effects, 0.5, observed=np.linspace(-2, 2, 15))
    results, pools = [], []
    for cores in 1, 5:
        monkeypatch.setattr(threads, "cpu_count", lambda cores=cores: pools.append(cores) or cores)
        result = validation.integrate(model, 0.05, seed=1)
        results.append((result.log_evidence, result.marginal("tau").mean(), result.error))
    assert set(pools) == {1, 5}
    assert results[0] == results[1]


def test_blocks_keep_their_order_and_the_callers_handling_of_errors():
    rows = np.arange(600_000.0).reshape(-1, 3)
    assert np.array_equal(threads.by_blocks(lambda block: block[:, 1], rows), rows[:, 1])
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        threads.by_blocks(np.reciprocal, rows)


def test_a_moment_that_does_not_exist_is_not_given():
    heavy = NormalKnownMean(2.0, 0.6, 2.1)
    result = integrate_target(target_for(heavy, heavy.observe([2.9])), 0.02, seed=1)
    exact, ours = heavy.update([2.9]).marginal("sigma2"), result.marginal("sigma2")
    assert ours.std() == exact.std() == np.inf
    assert abs(ours.mean() - exact.mean()) <= 2 * ours.mean_error()


def test_an_sd_that_barely_exists_is_not_given_wrongly():
    """A third of this variance lies where the probability is below 1e-40."""
    heavy = NormalKnownMean(3.05, 0.6, 2.1)
    result = integrate_target(target_for(heavy, heavy.observe([2.9])), 0.02, seed=1)
    assert np.isfinite(heavy.update([2.9]).marginal("sigma2").std())
    assert np.isnan(result.marginal("sigma2").std_error())


def test_a_mean_that_rests_on_a_rare_event_is_found():
    with pm.Model() as model:
        pm.Poisson("y", pm.Gamma("rate", 0.001, 0.001), observed=[0, 0, 0])
        pm.Binomial("k", 10, pm.Beta("p", 0.001, 0.001), observed=0)
    result = validation.integrate(model, 0.1, seed=1)
    exact = {"rate": stats.gamma(0.001, scale=1 / 3.001), "p": stats.beta(0.001, 10.001)}
    for label, truth in exact.items():
        marginal = result.marginal(label)
        assert abs(marginal.mean() - truth.mean()) <= 2 * marginal.mean_error() < truth.mean()


def test_an_angle_is_counted_once():
    y = np.array([3.0, -3.1, 2.8, -2.9, 3.1])
    with pm.Model() as model:
        pm.VonMises("y", pm.VonMises("mu", 0, 0.5), 4, observed=y)
    pull = 0.5 + 4 * np.exp(1j * y).sum()
    evidence = np.log(np.i0(abs(pull)) / np.i0(0.5)) - 5 * np.log(2 * np.pi * np.i0(4))
    result = validation.integrate(model, seed=1)
    assert_covers(result, {}, evidence)
    assert result.modes == 1
    draws = np.random.default_rng(0).vonmises(np.angle(pull), abs(pull), (4, 5000))
    assert validation.compare({"mu": draws}, model, seed=1).verdict == "pass"
    assert validation.compare({"mu": -draws}, model, seed=1).verdict == "fail"


def test_it_shows_as_text_json_and_a_page(schools, open_report, tmp_path):
    assert "within 0.00" in repr(schools)
    saved = json.loads(json.dumps(schools.to_dict(), allow_nan=False))
    assert saved["posterior"]["tau"]["mean"] == schools.marginal("tau").mean()
    (tmp_path / "r.html").write_text(reports.render(schools), encoding="utf-8")
    assert open_report(tmp_path / "r.html", 375).locator('svg[aria-label*="tau"]').count() == 1
    with pytest.raises(InputError, match="no parameter 'taus'; choose from mu, tau"):
        schools.marginal("taus")


@pytest.fixture(scope="module")
def flat_line():
    with pm.Model() as model:
        x = pm.Data("x", np.zeros(4))
        pm.Bernoulli("y", logit_p=pm.Flat("a") + pm.Flat("b") * x, observed=[0, 1, 0, 1])
    return model


@pytest.mark.parametrize(
    "x", [[0, 0, 0, 0], [1, 1, 1, 1], [-2, 1, -1, 2]], ids=["unused", "confounded", "separated"]
)
def test_an_improper_posterior_is_named(flat_line, x):
    pm.set_data({"x": np.array(x, float)}, model=flat_line)
    result = validation.integrate(flat_line, seed=1)
    assert not result.reliable
    assert "improper" in result.reasons[0]
    with pytest.raises(InputError, match="improper"):
        result.marginal("b")
    draws = dict(zip("ab", np.random.default_rng(1).normal(size=(2, 4, 1000)), strict=True))
    verdict = validation.compare(draws, flat_line)
    assert verdict.verdict == "inconclusive"
    assert "improper" in verdict.reasons[0]


def test_flat_priors_are_fine_where_the_posterior_is_proper(flat_line):
    pm.set_data({"x": np.array([-2.0, -1, 1, 2])}, model=flat_line)
    assert validation.integrate(flat_line, 0.02, seed=1).reliable


def test_bad_models_are_refused_with_the_cause():
    with pm.Model() as discrete:
        pm.Normal("y", pm.Poisson("count", 3), 1, observed=2.0)
    with pytest.raises(InputError, match="count is discrete"):
        validation.integrate(discrete)
    with pm.Model() as impossible:
        pm.Poisson("y", pm.HalfNormal("rate"), observed=[3, -1])
    with pytest.raises(InputError, match=r"\by\b"):
        validation.integrate(impossible)
    with pytest.raises(InputError, match=r"pm\.Model"):
        validation.integrate("model.py")
    with pytest.raises(InputError, match="precision"):
        validation.integrate(discrete, precision=0)
