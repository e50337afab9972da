"""Analyses on which a check could reassure falsely."""

import numpy as np
import pytest
from scipy import stats

from conjucheck.literals import parse_prior
from conjugate import (
    BetaBinomial,
    GammaPoisson,
    LinearRegression,
    Mixture,
    NormalInverseGamma,
    NormalKnownMean,
    NormalKnownVariance,
)
from validation import check_prior
from validation.priors import family_analysis as questions

SLEEP = [1.2, 2.4, 1.3, 1.3, 0, 1, 1.8, 0.8, 4.6, 1.4]


def opening(check):
    return check.describe().split("\n\n")[0].splitlines()


def under(check, name):
    return next(row for row in check.alternatives if row.name == name)


def test_constant_data_conflict_with_a_mixture_too():
    check = check_prior(NormalInverseGamma(0, 2, 5, 1).robust(), [3] * 5)
    assert opening(check)[0].startswith("The prior and the data conflict")
    assert "at least 2 observations that differ" in check.unanswered["reference_prior"]


def test_a_variances_prior_that_decides_the_claim_is_found_out():
    check = check_prior(NormalInverseGamma(0, 0.01, 1, 100), SLEEP, "theta > 0")
    t_test = 1 - stats.ttest_1samp(SLEEP, 0, alternative="greater").pvalue
    assert under(check, "reference").claim_probability == pytest.approx(t_test)
    assert under(check, "vague").claim_probability == pytest.approx(t_test, abs=1e-3)
    assert any("reversed under other priors: vague" in line for line in opening(check)[:2])


def test_a_robust_component_is_wider_than_what_it_protects():
    robust = NormalKnownVariance(mean=0, var=1000, data_sd=8).robust()
    assert robust.components[1].sd == pytest.approx(2 * np.sqrt(1000))


def test_a_robust_rate_is_the_same_in_any_unit_of_exposure():
    coarse, fine = (
        check_prior(
            GammaPoisson(3, 5 * unit).robust(0.2),
            claim=f"theta > {1 / unit}",
            summary={"total": 10, "exposure": 2 * unit},
        )
        for unit in (1, 100_000)
    )
    assert fine.claim_probability == pytest.approx(coarse.claim_probability)
    assert fine.prior_weight == pytest.approx(coarse.prior_weight)
    assert fine.effective_sample_size == pytest.approx(100_000 * coarse.effective_sample_size)


def test_the_great_trial_as_one_estimate_with_its_standard_error():
    """Spiegelhalter et al. give the prior's worth as 236.7 events."""
    prior = NormalKnownVariance(-0.26, sd=0.13, data_sd=2)
    check = check_prior(prior, [-0.736], "theta < 0", data_sd=[0.362])
    flat = stats.norm.cdf(0.736 / 0.362)
    assert under(check, "reference").claim_probability == pytest.approx(flat, rel=1e-12)
    assert under(check, "vague").claim_probability == pytest.approx(flat, abs=1e-3)
    assert check.effective_sample_size == pytest.approx(236.7, abs=0.05)
    assert "data that are worth 30.5 observations" in check.describe()


def test_tipmaps_weight_tips_against_a_vague_component_and_the_type_one_error_leads():
    parts = [(1.4522408, 0.2507787), (1.3626942, 0.579025)]
    prior = Mixture(
        [0.7712779, 0.2287221], [NormalKnownVariance(m, sd=s, data_sd=5.42) for m, s in parts]
    )
    check = check_prior(prior, claim="theta > 0", summary={"n": 15, "mean": 1.02})
    point = check.tipping_points[-1]
    assert (point.quantity, point.stated, round(point.value, 2)) == ("weight", 1, 0.71)
    assert parse_prior(point.against) == NormalKnownVariance(0, sd=5.42, data_sd=5.42)
    assert "type I error of 0.969" in opening(check)[0]


def test_a_reversal_by_power_scaling_leads_and_the_sceptic_does_not_help():
    check = check_prior(BetaBinomial(4, 6), [14], "theta < 0.24", trials=100)
    assert f"power 2 (P = {stats.beta.cdf(0.24, 21, 97):.4f})" in opening(check)[0]
    assert under(check, "sceptical").claim_probability < check.claim_probability


def test_a_conflict_that_the_vague_part_absorbed_leads():
    prior = BetaBinomial(15, 50).robust(0.2)
    first = opening(check_prior(prior, [14], trials=24))[0]
    assert "absorbed a conflict" in first and "fell from 0.8 to 0.097" in first
    assert "absorbed" not in repr(check_prior(prior, [6], trials=24))
    by_arm = check_prior(prior, [14, 1], trials=[24, 24], by=["drug", "placebo"])
    assert "In group drug, the prior's vague part absorbed" in repr(by_arm)


def test_groups_lead_with_their_own_decisions_and_reversals():
    check = check_prior(
        BetaBinomial(1, 1),
        [14, 1],
        "theta > 0.3",
        trials=[24, 6],
        by=["drug", "placebo"],
        alternatives=[BetaBinomial(30, 70)],
    )
    drug, placebo, reversal, difference, *_ = opening(check)
    assert "group drug" in drug and f"is accepted (P = {stats.beta.sf(0.3, 15, 11):.4f})" in drug
    assert "group placebo" in placebo and "not accepted" in placebo
    assert "higher in placebo than in drug" in difference
    assert f"reverse that: prior 2 (P = {stats.beta.sf(0.3, 44, 80):.4f})" in reversal


def test_extreme_priors_give_sentences_that_can_be_read():
    text = repr(check_prior(NormalKnownMean(0.001, 0.001, 0), SLEEP, "sigma2 > 1"))
    assert "had a median above 1e300" in text
    text = repr(check_prior(BetaBinomial(9999, 1), [3], "theta < 0.9", trials=20))
    (weight,) = (line for line in text.splitlines() if line.startswith("weight on the"))
    assert "1 − " in weight


def test_a_question_that_raises_costs_only_its_own_answer(monkeypatch):
    def broken(*_):
        raise MemoryError("no room")

    for name in ("tipping_points", "predict", "strengths"):
        monkeypatch.setattr(questions, name, broken)
    check = check_prior(
        NormalInverseGamma(0, 2, 5, 1),
        [3.0],
        "theta > 0",
        alternatives={"t test": NormalInverseGamma.reference()},
    )
    assert check.power_scaling
    assert "No tipping points or slider: it could not be computed (MemoryError: no room)" in repr(
        check
    )
    assert "under t test or reference prior: y needs at least 2" in check._repr_html_()


def test_working_in_blocks_changes_no_answer(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 4))
    y, prior = X @ [0.4, 0, 1, -1] + rng.normal(size=40), LinearRegression([0] * 4, 2, 3, 1)
    whole = check_prior(prior, y, "beta[0] > 0", X=X)
    monkeypatch.setattr("validation.priors.problem._MOST_NUMBERS", 100)
    assert repr(check_prior(prior, y, "beta[0] > 0", X=X)) == repr(whole)


def test_many_components_give_the_answers_of_the_few_that_they_repeat():
    few = [BetaBinomial(3, 9), BetaBinomial(40, 25)]
    checks = [
        check_prior(Mixture(np.full(2 * k, 0.5 / k), few * k), [7], "theta > 0.2", trials=18)
        for k in (1, 4)
    ]
    first, second = (
        [c.effective_sample_size, *(row.claim_probability for row in c.power_scaling)]
        for c in checks
    )
    assert second == pytest.approx(first, rel=1e-4)
