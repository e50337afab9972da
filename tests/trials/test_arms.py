"""Prior checks with a prior for each arm, with no data, and with results as papers give them."""

import json

import numpy as np
import pytest
from scipy import special, stats

import reports
from conjucheck.literals import parse_prior
from conjugate import (
    BetaBinomial,
    GammaPoisson,
    InputError,
    NormalInverseGamma,
    NormalKnownVariance,
)
from tests.trials.published import ACTIVE, FLAT, ROBUST
from validation import check_prior, plan

PRIORS = {"active": ACTIVE, "placebo": ROBUST}
SUMMARY = {"active": {"successes": 14, "trials": 24}, "placebo": {"successes": 1, "trials": 6}}
GRID = (np.arange(4000) + 0.5) / 4000


@pytest.fixture(scope="module")
def check():
    return check_prior(PRIORS, summary=SUMMARY, claim="active - placebo > 0", threshold=0.95)


def on_a_grid(priors, prior_power=1, data_power=1):
    """P(active > placebo), from the two densities alone."""
    masses = []
    for arm, prior in priors.items():
        likelihood = stats.binom.logpmf(*SUMMARY[arm].values(), GRID)
        masses.append(
            special.softmax(
                prior_power * prior.log_density({"theta": GRID}) + data_power * likelihood
            )
        )
    return masses[0] @ (masses[1].cumsum() - masses[1] / 2)


def test_the_published_analysis(check):
    assert check.claim_probability == pytest.approx(0.9917197, abs=5e-8)
    assert check.probability_best["active"] == pytest.approx(0.9917197, abs=1e-7)
    assert "After 30 patients" in check.describe()
    assert "active - placebo" in reports.render(check)
    json.dumps(check.to_dict(), allow_nan=False)


def test_every_other_prior_is_about_the_comparison(check):
    for row in check.alternatives:
        calls = dict(each.split(": ") for each in row.prior_call.split("; "))
        priors = {arm: parse_prior(call) for arm, call in calls.items()}
        assert row.claim_probability == pytest.approx(on_a_grid(priors), abs=1e-4), row.name
    tipped = [point for point in check.tipping_points if point.prior_call]
    assert {point.variable for point in tipped} == {"active", "placebo"}
    for point in tipped:
        priors = PRIORS | {point.variable: parse_prior(point.prior_call)}
        assert on_a_grid(priors) == pytest.approx(0.95, abs=1e-4)
    for row in check.power_scaling:
        powers = {"prior_power" if row.part == "prior" else "data_power": row.power}
        assert row.claim_probability == pytest.approx(on_a_grid(PRIORS, **powers), abs=1e-4)
    for frame in check.strengths[3::4]:
        priors = PRIORS | {"placebo": parse_prior(frame.prior_call)}
        assert frame.claim_probability == pytest.approx(on_a_grid(priors), abs=1e-4)
    sceptical = next(row for row in check.alternatives if row.kind == "sceptical")
    assert sceptical.claim_probability < check.claim_probability


def test_error_rates_against_a_sum_over_outcomes(check):
    a, b = np.arange(25)[:, None], np.arange(7)
    after = [
        PRIORS[k].update(y[..., None], trials=n).marginal("theta")
        for k, y, n in (("active", a, 24), ("placebo", b, 6))
    ]
    x = GRID[2::5, None, None]
    met = (after[0].sf(x) * after[1].pdf(x)).mean(0) >= 0.95

    def masses(effect):
        return stats.binom.pmf(a, 24, 1 / 6 + effect) * stats.binom.pmf(b, 6, 1 / 6)

    assert check.decision_rule.type_one_error == pytest.approx(np.sum(masses(0) * met))
    for point in check.decision_rule.power:
        assert np.sum(masses(point.truth) * met) == pytest.approx(point.power, abs=1e-6)
    worst = check.decision_rule.worst
    rates = np.linspace(*worst.within, 500)[:, None, None]
    errors = (stats.binom.pmf(a, 24, rates) * stats.binom.pmf(b, 6, rates) * met).sum((1, 2))
    assert worst.type_one_error == pytest.approx(errors.max(), rel=1e-4)
    assert errors.max() > 0.15 and "type I error" in check.opening()[0]
    curve = check.accuracy.curve
    effect = curve.x[20]
    ours, usual = after[0].mean() - after[1].mean() - effect, a / 24 - b / 6 - effect
    assert curve.y[20] == pytest.approx(
        np.sum(masses(effect) * ours**2) / np.sum(masses(effect) * usual**2)
    )


def test_an_odds_ratio_and_several_criteria():
    priors = {"active": FLAT, "placebo": BetaBinomial(11, 32)}
    claims = {"odds(active) / odds(placebo) > 1": 0.975, "active - placebo > 0.35": 0.5}
    found = check_prior(priors, [14, 1], claims, by=list(priors), trials=[24, 6], level=0.8)
    rng = np.random.default_rng(1)
    a, b = rng.beta(15, 11, 400_000), rng.beta(12, 37, 400_000)
    odds = a / (1 - a) / (b / (1 - b))
    summary = found.posterior["odds(active) / odds(placebo)"]
    # Each is within about 5 standard errors of these draws.
    assert summary.interval == pytest.approx(np.quantile(odds, [0.1, 0.9]), rel=0.008)
    assert summary.mean == pytest.approx(odds.mean(), rel=0.005)
    assert np.mean((summary.hdi[0] < odds) & (odds < summary.hdi[1])) == pytest.approx(
        0.8, abs=0.004
    )
    first, second = found.criteria
    assert second.probability == pytest.approx(np.mean(a - b > 0.35), abs=0.004)
    assert first.probability > 0.975 and second.probability < 0.5
    assert found.alternatives[0].accepted is False
    assert found.decision() is False


def test_the_best_of_three_with_a_prior_each_or_one_for_all():
    rows = {"y": [80, 80, 50], "by": list("ABC"), "trials": [1500, 1200, 1000]}
    prior = BetaBinomial(0.5, 0.5)
    for found in (check_prior(dict.fromkeys("ABC", prior), **rows), check_prior(prior, **rows)):
        assert list(found.probability_best.values()) == pytest.approx(
            [0.0654, 0.8934, 0.0412], abs=1e-4
        )
        assert found.expected_loss["B"] == pytest.approx(0.000459, abs=5e-7)


def test_one_prior_for_groups_that_the_claim_compares():
    prior, other = NormalKnownVariance(0, sd=10, data_sd=8), NormalKnownVariance(0, sd=2, data_sd=8)
    rows = {"y": [9.0, 5.5, -1.0, 0.5, 3.0], "by": ["FT", "FT", "Cont", "Cont", "CBT"]}
    found = check_prior(prior, claim="FT - Cont > 0", alternatives=[other], **rows)
    for each, row in zip((prior, other), found.alternatives, strict=False):
        expected = each.update([9.0, 5.5]).probability_greater(each.update([-1.0, 0.5]))
        assert row.claim_probability == pytest.approx(expected)
    assert len(found.probability_best) == 3
    with pytest.raises(InputError, match="names 'Ctrl'"):
        check_prior(prior, claim="FT - Ctrl > 0", **rows)


def test_a_ratio_of_rates_does_not_depend_on_the_unit():
    def in_units(unit):
        priors = {"a": GammaPoisson(0.5, unit), "b": GammaPoisson(12, 9 * unit)}
        summary = {"a": {"total": 0, "exposure": 3 * unit}, "b": {"total": 6, "exposure": 5 * unit}}
        found = check_prior(priors, summary=summary, claim="a / b < 0.6")
        assert set(found.unanswered) == {"accuracy"}
        chances = [row.claim_probability for row in (*found.alternatives, *found.power_scaling)]
        return [*chances, *found.posterior["a / b"].interval, found.decision_rule.type_one_error]

    assert in_units(1e5) == pytest.approx(in_units(1), rel=1e-5, nan_ok=True)


def test_arms_of_unknown_variance():
    rows = {"a": [4.1, 5.2, 6.0, 5.5], "b": [3.0, 4.4, 2.9]}
    prior = NormalInverseGamma(4, 1, 2, 1)
    found = check_prior({"a": prior, "b": prior}, rows, "a > b")
    expected = prior.update(rows["a"]).probability_greater(prior.update(rows["b"]))
    assert found.claim_probability == pytest.approx(expected)
    assert set(found.unanswered) == {"accuracy", "decision_rule"}


@pytest.mark.parametrize(
    "summary",
    [
        {"estimate": -0.736, "se": 0.362},
        {"events": [13, 23], "patients": [163, 148]},
        {"table": [[13, 150], [23, 125]]},
        {"ratio": 0.479, "interval": (0.2356, 0.9738)},
    ],
)
def test_great(summary):
    """Spiegelhalter, Abrams and Myles (2004). Only the worth in events needs data_sd."""
    prior = NormalKnownVariance(-0.26, sd=0.13)
    found = check_prior(prior, summary=summary, claim="exp(theta) < 1")
    ratio = found.posterior["exp(theta)"]
    assert (ratio.median, *ratio.interval) == pytest.approx((0.73, 0.58, 0.93), abs=0.0055)
    assert found.effective_sample_size == pytest.approx((0.362 / 0.13) ** 2, rel=2e-3)
    assert all(
        row.claim_probability > 0.975
        for row in found.alternatives
        if row.kind in ("vague", "reference")
    )
    assert parse_prior(found.posterior_call) == prior.update_summary(**summary)
    counted = NormalKnownVariance(-0.26, sd=0.13, data_sd=2)
    in_events = check_prior(counted, summary=summary, claim="theta < 0", unit="events")
    assert in_events.effective_sample_size == pytest.approx(236.7, abs=0.05)
    assert in_events.claim_probability == pytest.approx(found.claim_probability)
    assert "After data worth 30.5 events" in in_events.describe()
    assert ("exp(theta)" in in_events.posterior) == ("se" not in summary)


def test_a_prior_alone():
    alone = check_prior(BetaBinomial(4, 6), claim="theta < 0.2", trials=20, level=0.9)
    assert alone.prior_claim_probability == pytest.approx(stats.beta.cdf(0.2, 4, 6))
    assert alone.prior["theta"].interval == pytest.approx(stats.beta.interval(0.9, 4, 6))
    assert alone.arms["theta"].prediction.interval == stats.betabinom.interval(0.9, 20, 4, 6)
    both = check_prior({"a": BetaBinomial(3, 1), "b": FLAT}, claim="a > b")
    assert "gives a - b > 0 a probability of 0.7500" in both.describe()
    assert "Prior density" in reports.render(both)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("check_prior({'active': FLAT}, summary=SUMMARY)", "'placebo', but that arm has no prior"),
        ("check_prior(PRIORS, [1, 0], by=['active', 'sham'])", "'sham', but that arm has no prior"),
        ("check_prior(PRIORS, [1, 0], by=['active'] * 2)", "nothing for arm 'placebo'"),
        ("check_prior(PRIORS, summary=SUMMARY, claim='drug - placebo > 0')", "names 'drug'"),
        ("check_prior(PRIORS, summary=SUMMARY, claim='active - placebo != 0')", "claim a side"),
        ("check_prior(PRIORS, [1, 0])", "give by"),
        (
            "check_prior(PRIORS, summary=SUMMARY | {'placebo': {'successes': 7, 'trials': 6}})",
            "in arm 'placebo': successes is 7",
        ),
        ("NormalKnownVariance(0, sd=1).update_summary(estimate=1)", "Here it is estimate"),
        ("NormalKnownVariance(0, sd=1).update_summary(events=[3, 9], patients=[5, 8])", "exceed"),
        ("plan(NormalKnownVariance(0, sd=1), 9, 'theta > 0')", "data_sd"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        eval(call, globals() | {"plan": plan})
