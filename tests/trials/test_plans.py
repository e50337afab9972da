"""Plans against published values, closed forms and simulated trials."""

import tracemalloc

import numpy as np
import pytest
from scipy import stats

from conjucheck.cli import main
from conjucheck.literals import parse_prior
from conjugate import BetaBinomial, GammaPoisson, InputError, NormalKnownVariance
from tests.generated import design_oracle as oracle
from tests.trials import simulation
from tests.trials.published import ACTIVE, FLAT, PLACEBO, ROBUST
from validation import check_prior, plan

SIZES = {"active": 24, "placebo": 6}


def spondylitis(active=ACTIVE, placebo=PLACEBO, n=SIZES, **options):
    priors = {"active": active, "placebo": placebo}
    return plan(priors, n, "active - placebo > 0", threshold=0.95, **options)


@pytest.mark.parametrize(
    ("active", "placebo", "difference"),
    [(ACTIVE, PLACEBO, 0.302), (ACTIVE, ROBUST, 0.368), (FLAT, FLAT, 0.529)],
)
def test_the_published_design(active, placebo, difference):
    found = spondylitis(active, placebo).detectable_effect(0.8, placebo=0.25545885)
    assert found == pytest.approx(difference, abs=5e-4)


@pytest.mark.parametrize("claim", ["theta < 0", "exp(theta) < 1"])
def test_the_published_probability_of_success(claim):
    trial = plan(NormalKnownVariance(0, sd=2, data_sd=2), n=379, claim=claim)
    critical = stats.norm.ppf(0.025) * 2 * np.sqrt(380) / 379
    exact = stats.norm.cdf(critical, np.log(0.75), 2 / np.sqrt(379))
    assert trial.power(theta=np.log(0.75)) == pytest.approx(exact, abs=1e-7)
    # The published figure is off by what an error of 1e-4 in the critical value makes.
    assert exact == pytest.approx(0.7986, abs=4e-4)
    rest = trial.after(n=162, mean=np.log(0.83))
    assert rest.n == {"theta": 217}
    assert rest.power(theta=np.log(0.75)) == pytest.approx(0.7088, abs=1e-4)
    assert rest.probability_of_success() == pytest.approx(0.4466, abs=5e-5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", simulation.KINDS)
def test_simulated_trials_agree(kind, seed):
    """Within 5 standard errors: under one false alarm in 10,000 runs of all the cases."""
    assert abs(simulation.errors(kind, seed)).max() < 5


def test_the_simulation_would_notice_a_wrong_plan():
    assert abs(simulation.errors("proportion", 0, more_patients=8)).max() > 5


def test_flat_normal_priors_give_the_z_test():
    flat = NormalKnownVariance(0, sd=1e7, data_sd=3)
    trial = plan({"a": flat, "b": flat}, {"a": 4000, "b": 10}, "a - b > 0.5")
    a, b = np.linspace(-1, 6, 8)[:, None], np.array([0.0, 1.3])
    z = (a - b - 0.5) / (3 * np.sqrt(1 / 4000 + 1 / 10))
    assert trial.power(a=a, b=b) == pytest.approx(
        stats.norm.sf(stats.norm.isf(0.025) - z), abs=1e-6
    )
    assert trial.type_one_error(b=b) == pytest.approx([0.025] * 2, abs=1e-6)
    needed = 2 * (3 * (stats.norm.isf(0.025) + stats.norm.isf(0.1)) / 0.4) ** 2
    even = plan({"a": flat, "b": flat}, 10, "a - b > 0")
    assert even.sample_size(0.9, a=1.4, b=1) == dict.fromkeys("ab", np.ceil(needed))


@pytest.mark.parametrize("claim", ["a - b > 0", "a - b < 0.01", "odds(a) / odds(b) > 1.1"])
def test_a_large_boundary_is_exact_to_the_count(claim):
    """Most of it is interpolated. Asked for a few outcomes alone, each is searched for."""
    arms, n = {"a": FLAT, "b": BetaBinomial(600, 1400).robust(0.2)}, {"a": 3000, "b": 2000}
    whole = np.array(plan(arms, n, claim).boundary())
    for some in np.arange(2001)[::2].reshape(7, -1).T.reshape(11, -1)[::4]:
        np.testing.assert_array_equal(plan(arms, n, claim).boundary(b=some), whole[:, some])


def test_100_000_in_each_arm():
    trial = spondylitis(FLAT, FLAT, 100_000)
    tracemalloc.start()
    power = trial.power(active=0.305, placebo=0.3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    error = np.sqrt((0.305 * 0.695 + 0.3 * 0.7) / 100_000)
    assert power == pytest.approx(stats.norm.cdf(0.005 / error - stats.norm.isf(0.05)), abs=1e-3)
    assert peak < 1e8
    seen = np.arange(29_900, 30_100, 20)
    least, placebo = trial.boundary(placebo=seen).low, FLAT.update(seen[:, None], trials=100_000)
    for y, met in ((least, True), (least - 1, False)):
        chances = FLAT.update(y[:, None], trials=100_000).probability_greater(placebo)
        assert np.all((chances >= 0.95) == met)


def test_the_sample_size_is_the_smallest():
    found = spondylitis(FLAT, FLAT, 10).sample_size(0.8, active=0.65, placebo=0.25)["active"]
    powers = [
        spondylitis(FLAT, FLAT, n).power(active=0.65, placebo=0.25) for n in range(1, found + 1)
    ]
    assert max(powers[:-1]) < 0.8 <= powers[-1]


@pytest.mark.parametrize("start", [1, 100, 5000])
@pytest.mark.parametrize(
    ("claim", "truth", "fewest"),
    [("theta < 0.01", 0.002, 719), ("theta < 0.02", 0.005, 435), ("theta > 0.99", 0.998, 719)],
)
def test_the_fewest_patients_for_a_rare_event(claim, truth, fewest, start):
    rule = oracle.Rule("a", -1, min(bound := float(claim[8:]), 1 - bound), 0.975)
    sizes = np.arange(1, 1000)
    powers = oracle.one_arm_powers("proportion", rule, [(1, 1, 1)], sizes, min(truth, 1 - truth))
    assert sizes[powers >= 0.8][0] == fewest
    assert plan(FLAT, start, claim).sample_size(0.8, theta=truth) == {"theta": fewest}


@pytest.mark.parametrize(
    ("claim", "n", "truth"),
    [
        ({"a - b > 0": 0.9}, (7, 3), (0.6, 0.3)),
        ({"a - b > -0.05": 0.9}, (2, 3), (0.97, 0.85)),
        ({"a - b > 0": 0.8, "a - b < 0.6": 0.8, "b > 0.2": 0.7}, (1, 1), (0.6, 0.3)),
    ],
)
def test_no_smaller_trial_of_two_arms_has_the_power(claim, n, truth):
    arms, truth = {"a": FLAT, "b": FLAT}, dict(zip("ab", truth, strict=True))
    found = plan(arms, dict(zip("ab", n, strict=True)), claim).sample_size(0.8, **truth)
    each = (
        {arm: -(-size * own // max(n)) for arm, own in zip("ab", n, strict=True)}
        for size in range(1, 200)
    )
    assert found == next(s for s in each if plan(arms, s, claim).power(**truth) >= 0.8)


@pytest.mark.parametrize("years", [1, 1000, 1e-2])
def test_the_least_exposure_does_not_depend_on_its_unit(years):
    vague = GammaPoisson(0.5, 0.001 / years)
    trial = plan({"a": vague, "b": vague}, 1000 / years, "a / b < 1")
    found = trial.sample_size(0.8, a=0.1 * years, b=0.2 * years)
    assert found == pytest.approx(dict.fromkeys("ab", 229 / years))


def test_no_exposure_is_the_least_where_the_prior_decides():
    trial = plan(GammaPoisson(0.001, 0.001), 50, "theta < 0.2", truth={"theta": 0.1}, power=0.8)
    assert trial.to_dict()["candidates"][0]["sample_size"] is None
    assert "no sample size: the priors meet the rule" in trial.describe().split("\n\n")[0]


def test_a_belief_learns_from_the_interim_result(capsys):
    rest = np.arange(31)
    right = stats.betabinom.pmf(rest, 30, 19, 31) @ (
        stats.beta.sf(0.3, 9 + rest, 53 - rest) >= 0.975
    )
    belief = BetaBinomial(11, 9)
    trial = plan(FLAT, 60, "theta > 0.3", beliefs={"theta": belief})
    trial = trial.after(successes=3, trials=10).after(successes=5, trials=20)
    assert trial.probability_of_success(theta=belief) == pytest.approx(right)
    assert trial.to_dict()["candidates"][0]["probability_of_success"] == pytest.approx(right)
    options = ["--prior", repr(FLAT), "--n", "60", "--claim", "theta > 0.3"]
    main(["plan", *options, "--belief", repr(belief), "--interim", "successes=8, trials=30"])
    assert "The probability of success is 6.72%" in capsys.readouterr().out


@pytest.mark.parametrize(
    "interim", [{"estimate": -0.186, "se": 0.157}, {"ratio": 0.83, "interval": (0.61, 1.13)}]
)
def test_an_interim_estimate(interim):
    """The published conditional power and probability of success, from inputs of three digits."""
    rest = plan(NormalKnownVariance(0, sd=2, data_sd=2), 379, "exp(theta) < 1").after(**interim)
    assert rest.n == {"theta": 217}
    assert rest.power(theta=np.log(0.75)) == pytest.approx(0.7088, abs=1e-3)
    assert rest.probability_of_success() == pytest.approx(0.4466, abs=1e-3)
    assert ("log ratio" in rest.describe()) == ("ratio" in interim)


def test_the_worst_type_one_error_covers_a_rare_rate():
    arms = {"a": FLAT, "b": FLAT}
    seen = {"a": {"successes": 1, "trials": 100}, "b": {"successes": 4, "trials": 1000}}
    rule = check_prior(arms, summary=seen, claim="a > b").decision_rule
    assert rule.worst.within[0] <= 0.004
    assert rule.worst.type_one_error >= rule.type_one_error > 0.05
    for options in ({"drift": (0.001, 0.01)}, {"truth": {"b": 0.004}}):
        stated = plan(arms, {"a": 100, "b": 1000}, "a > b", **options).appraisal.candidates[0]
        assert stated.worst.type_one_error >= stated.type_one_error > 0.05
    assert stated.worst_plausible.type_one_error >= stated.type_one_error


def test_power_is_the_mean_of_conditional_power():
    trial, truth, total = spondylitis(placebo=ROBUST), {"active": 0.55, "placebo": 0.25}, 0
    for a in range(3):
        for b in range(2):
            rest = trial.after(
                active={"successes": a, "trials": 2}, placebo={"successes": b, "trials": 1}
            )
            total += stats.binom.pmf([a, b], [2, 1], [0.55, 0.25]).prod() * rest.power(**truth)
    assert total == pytest.approx(trial.power(**truth), rel=1e-9)


def test_symmetries():
    a, b = np.array([[0.0], [0.3], [0.62], [1.0]]), np.array([0.0, 0.25, 1.0])
    power = spondylitis(placebo=BetaBinomial(11, 32)).power(active=a, placebo=b)
    mirrored = {"p": BetaBinomial(32, 11), "q": BetaBinomial(1, 0.5)}
    other = plan(mirrored, {"p": 6, "q": 24}, "p > q", threshold=0.95, control="q")
    assert other.power(q=1 - a, p=1 - b) == pytest.approx(power, abs=1e-12)

    def in_units(unit):
        arms = {"a": GammaPoisson(0.5, unit), "b": GammaPoisson(12, 9 * unit)}
        trial = plan(arms, {"a": 30.5 * unit, "b": 10 * unit}, f"a - b < {-0.1 / unit}")
        return trial.power(a=0.6 / unit, b=1.4 / unit), trial.probability_of_success()

    assert in_units(1e5) == pytest.approx(in_units(1), rel=1e-8)


def test_a_control_arm_of_history_alone():
    trial = spondylitis(n={"active": 24, "placebo": 0})
    y = np.arange(25)
    met = ACTIVE.update(y[:, None], trials=24).probability_greater(PLACEBO) >= 0.95
    assert trial.power(active=0.6, placebo=0.1) == pytest.approx(stats.binom.pmf(y, 24, 0.6) @ met)


def test_one_arm_agrees_with_the_prior_check():
    rule = check_prior(ROBUST, [9], "theta > 0.3", trials=30, threshold=0.9).decision_rule
    assert plan(ROBUST, 30, "theta > 0.3", threshold=0.9).type_one_error() == pytest.approx(
        rule.type_one_error
    )


def test_the_report_leads_with_the_worst_type_one_error():
    trial = spondylitis(placebo=ROBUST, alternatives={"full": PLACEBO}, drift=(0.1, 0.9))
    stated, full, flat = trial.appraisal.candidates
    drift = np.linspace(0.1, 0.9, 801)
    errors = trial.power(active=drift, placebo=drift)
    assert stated.worst.type_one_error == pytest.approx(errors.max(), rel=1e-5)
    assert parse_prior(flat.prior_calls["placebo"]).a == pytest.approx(1)
    assert flat.worst.type_one_error < errors.max() < full.worst.type_one_error
    assert f"worst type I error is {100 * errors.max():.3g}%" in trial.describe().split("\n")[1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("spondylitis(n={'active': 24})", "nothing for arm 'placebo'"),
        ("spondylitis(n=SIZES | {'sham': 3})", "'sham', but that arm has no prior"),
        ("spondylitis(n=2.5)", "n of arm 'active'.*whole number"),
        ("spondylitis(n=10**9)", "the limit is 1,000,000"),
        ("spondylitis(placebo=GammaPoisson(1, 1))", "arm 'placebo' has a GammaPoisson"),
        ("spondylitis(placebo=None)", "arm 'placebo'"),
        ("spondylitis().power(active=0.5)", "nothing for arm 'placebo'"),
        ("spondylitis().power(active=55, placebo=0.2)", "active is 55"),
        ("spondylitis().sample_size(active=0.2, placebo=0.3)", "is false at these true values"),
        ("spondylitis().after(active={'successes': 9, 'trials': 8})", "arm 'active'.*exceed"),
        ("spondylitis().after(placebo={'successes': 1, 'trials': 8})", "only 6 in all"),
        ("plan({'a': FLAT}, 9, 'a - b > 0')", "names 'b'"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        eval(call)
