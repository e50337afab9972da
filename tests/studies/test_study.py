"""A comparison allows 5 standard errors, a false alarm in 1.7 million; there are under 1,000."""

import csv
import io
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from conjugate import (
    BetaBinomial,
    GammaExponential,
    GammaPoisson,
    InputError,
    LinearRegression,
    Mixture,
    NormalInverseGamma,
    NormalKnownVariance,
)
from tests.examples import EXAMPLES
from tests.studies.designs import DESIGNS
from validation import study
from validation.studies import HeavyTails
from validation.studies.moments import RunningMoments

IQ = {f"κ = {k}": NormalKnownVariance(100, sd=13 / k**0.5, data_sd=13) for k in (1, 3)}


def near(row, expected):
    return abs(row.estimate - expected) <= 5 * row.mcse + 1e-9 * abs(expected)


def one(result, **columns):
    (row,) = result.select(**columns)
    return row


def test_hoffs_iq_curves():
    result = study(IQ, {"theta": 112}, [1, 5, 20], replicates=100_000, seed=1)
    published = [0.463, 0.813, 0.946, 0.542, 0.990, 1.046]
    rows = result.select(measure="mse ratio")
    assert [row.closed_form for row in rows] == pytest.approx(published, abs=5e-4)
    assert all(near(row, row.closed_form) for row in result.rows)
    # The same comparison sees a ratio that is 3% off.
    assert not any(near(row, 1.03 * value) for row, value in zip(rows, published, strict=True))


def test_every_measure_against_a_sum_over_all_outcomes():
    theta, successes = 0.35, np.arange(13)
    chance, posterior = (
        stats.binom.pmf(successes, 12, theta),
        stats.beta(2.5 + successes, 19 - successes),
    )
    result = study(
        BetaBinomial(2.5, 7), {"theta": theta}, 3, design={"trials": 4}, probability=0.8, seed=2
    )
    starts = np.linspace(0, 0.2, 4001)[:, None]
    best = starts[(posterior.ppf(starts + 0.8) - posterior.ppf(starts)).argmin(0), 0]
    expected = {}
    for method, value in {
        "posterior mean": posterior.mean(),
        "posterior median": posterior.median(),
        "frequentist": successes / 12,
    }.items():
        expected[method, "bias"] = chance @ value - theta
        expected[method, "variance"] = chance @ (value - chance @ value) ** 2
        expected[method, "mse"] = chance @ (value - theta) ** 2
    expected["posterior mean", "mse ratio"] = (
        expected["posterior mean", "mse"] / expected["frequentist", "mse"]
    )
    for method, start in {"equal-tailed": 0.1, "highest-density": best}.items():
        low, high = posterior.ppf(start), posterior.ppf(start + 0.8)
        expected[method, "coverage"] = chance @ ((low <= theta) & (theta <= high))
        expected[method, "width"] = chance @ (high - low)
    assert len(result.rows) == len(expected)
    for row in result.rows:
        value = expected[row.method, row.measure]
        assert near(row, value), row
        assert row.closed_form in (None, pytest.approx(value))


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_family_agrees_with_updates_on_raw_data(name):
    prior, design, size = EXAMPLES[name][0], DESIGNS[name], 1500
    truth = prior.sample(rng=3)
    result = study(prior, truth, 9, design=design, replicates=size, seed=3)
    tiled = {k: np.broadcast_to(v, (size, *np.shape(v))) for k, v in truth.items()}
    posterior = prior.update(**prior.simulate(tiled, 9, np.random.default_rng(4), **design))
    for label, value in prior.by_label(truth).items():
        row = one(result, parameter=label, method="posterior mean", measure="bias")
        errors = posterior.marginal(label).mean() - value
        assert abs(row.estimate - errors.mean()) < 5 * np.hypot(row.mcse, stats.sem(errors))
    assert all(near(row, row.closed_form) for row in result.rows if row.closed_form is not None)


def test_monte_carlo_errors_match_the_scatter_between_runs():
    """From 300 runs an sd is known to 4.1%, so 22% is over 5 standard errors."""
    prior = NormalInverseGamma(1.2, 2.5, 7, 0.6)
    result = study(prior, {"theta": [2.0] * 300, "sigma2": 1.5}, 6, replicates=600, seed=5)
    values = np.array([(row.estimate, row.mcse) for row in result.rows]).reshape(300, -1, 2)
    reported = np.sqrt((values[..., 1] ** 2).mean(0))
    assert values[..., 0].std(0) / reported == pytest.approx(1, abs=0.22)


def test_merged_moments_keep_their_digits_far_from_zero():
    values = np.random.default_rng(6).gamma(2, size=1000)
    merged = sum(map(RunningMoments.of, np.split(1e6 + values, [3, 10, 600])), RunningMoments())
    assert [merged.m2, merged.m3, merged.m4] == pytest.approx(stats.moment(values, [2, 3, 4]), 1e-7)


def test_a_flat_prior_covers_at_the_stated_rate():
    X = EXAMPLES["regression"][1]["X"]
    truth = {"beta": [1, -2], "sigma2": 0.3}
    result = study(LinearRegression.reference(2), truth, 5, design={"X": X}, seed=7)
    rows = result.select(method="equal-tailed", measure="coverage")
    assert len(rows) == 3
    assert all(near(row, 0.95) and not near(row, 0.93) for row in rows)


def test_a_region_in_two_pieces_does_not_cover_its_gap():
    peaks = [NormalKnownVariance(mean, sd=0.1, data_sd=100) for mean in (-1, 1)]
    result = study(Mixture([0.5, 0.5], peaks), {"theta": 0}, 1, replicates=50, seed=8)
    assert [row.estimate for row in result.select(measure="coverage")] == [1, 0]
    assert all(row.mcse > 0 for row in result.select(measure="coverage"))
    width = one(result, method="highest-density", measure="width").estimate
    assert width == pytest.approx(4 * 1.96 * 0.1, rel=1e-3)


def test_estimates_that_do_not_exist_or_have_no_variance_are_said_so():
    result = study(NormalInverseGamma(0, 1, 5, 1), {"theta": 0, "sigma2": 1}, 1, seed=9)
    row = one(result, parameter="sigma2", method="frequentist", measure="mse")
    assert (row.replicates, row.text()) == (0, "does not exist")
    assert "no finite value for sigma2 (frequentist)." in repr(result)
    rates = study(GammaExponential(2, 3), {"theta": 1.5}, [1, 50], seed=9)
    flags = [row.dominated for row in rates.select(method="frequentist", measure="mse")]
    assert flags == [True, False]


def test_workers_do_not_change_the_result_and_the_seed_does():
    def rows(**options):
        return study(IQ, {"theta": [90, 112]}, 5, replicates=40_000, **options).rows

    assert rows(seed=1, workers=1) == rows(seed=1, workers=3) != rows(seed=2)


@pytest.mark.parametrize(
    "options",
    [
        {"n": 10**9, "replicates": 10**6},
        {"n": 5000, "replicates": 4000, "wrong_model": HeavyTails(5)},
    ],
)
def test_memory_is_bounded(options):
    tracemalloc.start()
    study(IQ["κ = 1"], {"theta": 112}, seed=1, workers=1, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6


def test_the_tidy_table():
    prior = IQ["κ = 1"]
    result = study({"=1+1": prior, "plain": prior}, {"theta": 90}, 5, replicates=100, seed=1)
    lines, frame = list(csv.DictReader(io.StringIO(result.to_csv()))), result.to_frame()
    assert {line["prior"] for line in lines} == {"'=1+1", "plain"}
    assert [float(line["estimate"]) for line in lines] == frame["estimate"].tolist()
    assert list(lines[0]) == list(frame.columns)
    assert frame["true_theta"].unique().tolist() == [90]


def test_a_checkpoint_of_another_study_is_refused(tmp_path):
    settings = {"priors": IQ, "truth": {"theta": 112}, "n": 5, "replicates": 50, "seed": 1}
    study(**settings, checkpoint=tmp_path / "run")
    for change in [
        {"priors": IQ["κ = 1"]},
        {"truth": {"theta": 113}},
        {"n": 6},
        {"replicates": 60},
        {"seed": 2},
        {"design": {"data_sd": 2}},
        {"wrong_model": HeavyTails(4)},
        {"probability": 0.9},
    ]:
        with pytest.raises(InputError, match="other settings"):
            study(**settings | change, checkpoint=tmp_path / "run")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"truth": {"theta": 1.2}}, "theta is 1.2, but must be between 0 and 1"),
        ({"truth": {"theta": 0}}, "theta is 0.0"),
        ({"truth": {"p": 0.2}}, "truth needs a value for theta"),
        ({"truth": {"theta": []}}, "must be a number or a list"),
        ({"n": [5, 0]}, "n must be a whole number from 1 up, not 0"),
        ({"n": 2.5}, "n must be a whole number"),
        ({"priors": []}, "priors is empty"),
        ({"priors": [BetaBinomial(1, 2), IQ["κ = 1"]]}, "other parameters"),
        ({"priors": BetaBinomial([1, 2], 2)}, "is a batch"),
        ({"design": {"exposure": 2}}, "takes n, trials"),
        ({"design": {"trials": -1}}, "trials is -1"),
        ({"probability": 95}, "probability must be"),
        ({"wrong_model": "outliers"}, "wrong_model must be"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(InputError, match=message):
        study(**{"priors": BetaBinomial(2, 5), "truth": {"theta": 0.3}, "n": 5} | change)


def test_mcmc_estimates_follow_the_exact_ones_and_a_wrong_model_shows(monkeypatch):
    from validation.fitters import fitting

    def differences():
        prior, truth = NormalInverseGamma(1.2, 2.5, 7, 0.6), {"theta": 2, "sigma2": 1.5}
        result = study(prior, truth, 6, replicates=60, mcmc=True, seed=1)
        assert (result.divergent, result.errors) == (0, {})
        return result.select(method="posterior mean", measure="difference")

    assert [near(row, 0) and row.mcse < 0.01 for row in differences()] == [True, True]
    right, slipped = fitting.target_for, NormalInverseGamma(1.2, 3.5, 7, 0.6)
    monkeypatch.setattr(fitting, "target_for", lambda prior, data: right(slipped, data))
    assert not near(differences()[0], 0)


def test_mcmc_fits_that_raise_are_counted(monkeypatch):
    def broken(*args, **settings):
        raise RuntimeError("no start")

    monkeypatch.setattr("validation.fitters.sampled.sample", broken)
    prior, truth = NormalInverseGamma(1.2, 2.5, 7, 0.6), {"theta": 2, "sigma2": 1.5}
    result = study(prior, truth, 6, replicates=12, mcmc=True, seed=1)
    assert result.errors == {"RuntimeError: no start": 12}
    assert {row.replicates for row in result.select(source="mcmc")} == {0}


@pytest.mark.parametrize(("cured_at", "left_out"), [(0.99, 0), (1, 12)])
def test_an_mcmc_fit_that_diverges_is_run_again_and_never_scored(monkeypatch, cured_at, left_out):
    from validation.fitters import sampled

    def diverging(*args, right=sampled.sample, **settings):
        run = right(*args, **settings)
        if settings["target_accept"] >= cured_at:
            return run
        return replace(run, divergences=1, draws={k: v + 100 for k, v in run.draws.items()})

    monkeypatch.setattr(sampled, "sample", diverging)
    prior, truth = NormalInverseGamma(1.2, 2.5, 7, 0.6), {"theta": 2, "sigma2": 1.5}
    result = study(prior, truth, 6, replicates=12, mcmc=True, seed=1)
    assert result.divergent == left_out
    assert ("Left out for failing their diagnostics: 12 fits" in repr(result)) == bool(left_out)
    for row in result.select(method="posterior mean", measure="difference"):
        assert row.replicates == 12 - left_out
        assert left_out or abs(row.estimate) < 1


@pytest.mark.parametrize("theta", [1e9, 1e12])
def test_huge_counts_have_a_poissons_variance(theta):
    result = study(GammaPoisson(2, 1), {"theta": theta}, 10**9, seed=9)
    assert near(one(result, method="frequentist", measure="variance"), theta / 10**9)


@pytest.mark.parametrize(("n", "trials"), [(10**20, 1), (10**12, 10**9)])
def test_too_many_trials_to_simulate_are_refused(n, trials):
    with pytest.raises(InputError, match=r"at most|1e1"):
        study(BetaBinomial(2, 7), {"theta": 0.1}, n, design={"trials": trials})


def test_events_too_rare_to_turn_up_are_not_passed_off_as_exact():
    result = study(BetaBinomial(2, 7), {"theta": [1e-12, 0.3]}, 10, seed=9)
    for measure in ("variance", "mse ratio"):
        rows = result.select(method="posterior mean", measure=measure)
        assert [row.dominated for row in rows] == [True, False]


def test_numpy_numbers_serve_as_settings():
    prior, tails = IQ["κ = 1"], HeavyTails(np.int64(4))
    result = study(prior, {"theta": 90}, 3, wrong_model=tails, probability=np.float32(0.5))
    assert (result.wrong_model, result.probability) == ("HeavyTails(df=4)", 0.5)
