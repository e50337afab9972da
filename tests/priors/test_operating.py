"""Type I error, power and MSE, against closed forms, sums and plain simulation of the rows."""

import numpy as np
import pytest
from scipy import stats

from conjugate import (
    BetaBinomial,
    GammaExponential,
    GammaPoisson,
    LinearRegression,
    NormalInverseGamma,
    NormalKnownVariance,
)
from tests.examples import EXAMPLES, X, Y
from validation import check_prior

REPLICATES = 40_000


def test_hoffs_winning_region():
    prior = NormalKnownVariance(100, sd=13 / np.sqrt(3), data_sd=13)
    (wins,) = check_prior(prior, summary={"n": 5, "mean": 112}).accuracy.posterior_mean_wins
    assert wins == pytest.approx(100 + np.array([-13, 13]) * np.sqrt(1 / 5 + 2 / 3), rel=1e-7)


@pytest.mark.parametrize("n", [2, 7])
def test_the_reference_prior_gives_the_t_test(n):
    rule = check_prior(NormalInverseGamma.reference(), Y[:n], "theta > 1").decision_rule
    assert rule.type_one_error == pytest.approx(0.025, rel=1e-6)
    assert [point.power for point in rule.power] == pytest.approx([0.5, 0.8, 0.9])
    for point in rule.power:
        effect = (point.truth - 1) / stats.sem(Y[:n])
        assert stats.nct.sf(stats.t.isf(0.025, n - 1), n - 1, effect) == pytest.approx(
            point.power, rel=1e-6
        )


def test_simulated_power_in_regression_is_said_to_be_so():
    check = check_prior(LinearRegression.reference(2), Y, "beta[1] < 0", X=X)
    rule = check.decision_rule
    assert abs(rule.type_one_error - 0.025) < rule.type_one_error_mcse < 0.003
    assert "partly simulated" in check.describe()


@pytest.mark.parametrize(("trials", "threshold"), [(20, 0.975), (20_000, 0.9), (10, 0.5)])
@pytest.mark.parametrize("sign", "<>")
def test_a_proportion_against_a_sum_over_every_count(trials, threshold, sign):
    prior, k = BetaBinomial(2.5, 7), np.arange(trials + 1)
    check = check_prior(prior, [4], f"theta {sign} 0.3", trials=trials, threshold=threshold)
    after = stats.beta(2.5 + k, 7 + trials - k)
    accepted = (after.sf if sign == ">" else after.cdf)(0.3) >= threshold
    assert check.decision_rule.type_one_error == pytest.approx(
        stats.binom.pmf(k, trials, 0.3) @ accepted
    )
    for edge in check.accuracy.posterior_mean_wins[0]:
        mass = stats.binom.pmf(k, trials, edge)
        assert mass @ (after.mean() - edge) ** 2 == pytest.approx(
            edge * (1 - edge) / trials, rel=1e-7
        )


def test_a_large_count_against_the_closed_form_risk():
    prior = GammaPoisson(350, 70)
    for edge in check_prior(prior, [50_100], exposure=1e4).accuracy.posterior_mean_wins[0]:
        risk = prior.risk({"theta": edge}, 1, exposure=1e4)
        assert risk.mse == pytest.approx(risk.estimator_mse, rel=1e-7)


@pytest.mark.parametrize(
    "name", [name for name, (prior, _) in EXAMPLES.items() if not prior.outcome_axes]
)
def test_simulated_studies_agree(name):
    """Within 5 standard errors: under one false alarm in 10,000 runs of all the cases."""
    prior, data = EXAMPLES[name]
    design = {key: value for key, value in data.items() if key not in ("y", "censored")}
    y, label, rng = data["y"], prior.labels[0], np.random.default_rng(3)
    bound = float(prior.update(y, **design).marginal(label).ppf(0.2))
    check = check_prior(prior, y, f"{label} > {bound}", **design)

    def repeat(truth):
        values = prior.estimate(prior.statistics(prior.observe(y, **design)))
        if "X" in design:
            values["beta"] = np.r_[truth, np.linalg.lstsq(X[:, 1:], Y - truth)[0]]
        else:
            values[label] = truth
        many = {k: np.broadcast_to(v, (REPLICATES, *np.shape(v))) for k, v in values.items()}
        statistics = prior.statistics(prior.simulate(many, len(y), rng, **design))
        after = prior.absorb(statistics).marginal(label)
        gain = (after.mean() - truth) ** 2 - (
            prior.by_label(prior.estimate(statistics))[label] - truth
        ) ** 2
        return after.sf(bound) >= 0.975, gain

    def errors(values, expected, own_error=0.0):
        variance = expected * (1 - expected) if values.dtype == bool else values.var()
        return abs(values.mean() - expected) / np.sqrt(variance / REPLICATES + own_error**2)

    rule = check.decision_rule
    assert errors(repeat(bound)[0], rule.type_one_error, rule.type_one_error_mcse) < 5
    half, most, _ = rule.power
    accepted = repeat(most.truth)[0]
    assert errors(accepted, most.power, most.error) < 5 < errors(accepted, half.power, half.error)
    low, high = check.accuracy.posterior_mean_wins[-1]
    assert errors(repeat(low)[1], 0) < 5 < errors(repeat(low + (high - low) / 10)[1], 0)


def test_an_infinite_mse_is_not_given_a_number():
    assert "infinite" in check_prior(GammaExponential(5.5, 14), Y[:2]).unanswered["accuracy"]
    assert check_prior(GammaExponential(5.5, 14), Y[:3]).accuracy.posterior_mean_wins


@pytest.mark.parametrize(("mean", "levels"), [(0.75, [0.8, 0.9]), (9.0, [])])
def test_accepting_a_false_claim_is_not_listed_as_power(mean, levels):
    check = check_prior(NormalKnownVariance(mean, sd=0.35, data_sd=1), [0.2], "theta > 0")
    assert check.decision_rule.type_one_error > 0.5
    assert [point.power for point in check.decision_rule.power] == pytest.approx(levels)
    assert "No true value" not in repr(check)
