"""Interval claims, claims against a point, and Bayes factors, against quadrature."""

import numpy as np
import pytest
from scipy import integrate, stats

import reports
from conjucheck.literals import parse_prior
from conjugate import (
    BetaBinomial,
    GammaPoisson,
    InputError,
    NormalInverseGamma,
    NormalKnownVariance,
)
from tests.examples import EXAMPLES, Y
from validation import check_prior
from validation.core.grammar import parse_claim

LABELS = ["mu", "b[wrist]", "b[hip]", "1|school[a b]", "a[x>1]", "C(x)[T.2]", "poly(x, 2)[0]"]
MOMA = {"successes": 14, "trials": 100}


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("b[wrist]<0", "b[wrist] < 0"),
        ("−1e-3 ≤ b['wrist']", "b[wrist] >= -0.001"),
        ("2 >= 1|school[a b] > -.5", "-0.5 < 1|school[a b] <= 2"),
        ("a[x>1] > 1", "a[x>1] > 1"),
        ("1 < a[x>1]", "a[x>1] > 1"),
        ("C(x)[T.2] ≠ 0", "C(x)[T.2] != 0"),
        ("3 != poly(x,2)[0]", "poly(x, 2)[0] != 3"),
        ("|mu| < 0.1", "-0.1 < mu < 0.1"),
    ],
)
def test_a_claim_is_read_and_prints_as_it_reads(text, read):
    claim = parse_claim(text, LABELS)
    assert str(claim) == read
    assert parse_claim(read, LABELS).ends == claim.ends


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mu == 0", '"mu != 0"'),
        ("mu > b[hip]", "claim should look like"),
        ("3 < mu < 1", "no value satisfies"),
        ("0 < mu != 1", "claim should look like"),
        ("b < 0", r"several entries; choose from b\[wrist\], b\[hip\]"),
        ("nu > 0", "there is no parameter 'nu'"),
        ("mu > 1e999", "too large"),
        (0.5, "claim should look like"),
    ],
)
def test_a_bad_claim_says_what_is_wrong(text, message):
    with pytest.raises(InputError, match=message):
        parse_claim(text, LABELS)


def test_a_slip_among_thousands_of_labels_gets_the_nearest_few():
    with pytest.raises(InputError, match=r"choose from slope, .* and 2,989 more"):
        parse_claim("slop > 0", [*(f"u[{i}]" for i in range(3000)), "slope"])


def test_the_moma_example_of_bayes_rules():
    found = check_prior(BetaBinomial(4, 6), claim="theta < 0.2", summary=MOMA).to_dict()
    assert found["claim_probability"] == pytest.approx(0.8489856, abs=5e-8)
    assert found["bayes_factor"] == pytest.approx(60.02, abs=5e-3)
    assert found["prior_prediction"]["mean"] == pytest.approx(40)


def average_likelihood(prior, likelihood, *stretches):
    total = sum(integrate.quad(lambda t: prior(t) * likelihood(t), *ends)[0] for ends in stretches)
    return total / sum(integrate.quad(prior, *ends)[0] for ends in stretches)


@pytest.mark.parametrize(
    ("name", "prior", "likelihood", "low", "high", "top"),
    [
        (
            "poisson",
            stats.gamma(3.5, scale=1 / 0.7).pdf,
            lambda t: stats.poisson.pmf(15, 4.4 * t),
            2,
            4.5,
            80,
        ),
        (
            "beta mixture",
            lambda t: 0.3 * stats.beta.pdf(t, 2.5, 7) + 0.7 * stats.beta.pdf(t, 9, 4),
            lambda t: stats.binom.pmf(8, 15, t),
            0.3,
            0.7,
            1,
        ),
    ],
)
def test_a_bayes_factor_is_a_ratio_of_average_likelihoods(name, prior, likelihood, low, high, top):
    family, data = EXAMPLES[name]
    inside = check_prior(family, claim=f"{low} < theta < {high}", **data)
    expected = average_likelihood(prior, likelihood, (low, high))
    expected /= average_likelihood(prior, likelihood, (0, low), (high, top))
    assert inside.bayes_factor == pytest.approx(expected, rel=1e-7)
    point = check_prior(family, claim=f"theta != {low}", **data)
    whole = average_likelihood(prior, likelihood, (0, top))
    assert point.bayes_factor == pytest.approx(whole / likelihood(low), rel=1e-7)
    assert point.to_dict()["claim_probability"] is None


def test_against_a_point_the_curve_and_the_tipping_points_follow_the_marginal_likelihood():
    check = check_prior(
        NormalKnownVariance(0, sd=1.5, data_sd=2),
        claim="theta != 0",
        summary={"n": 25, "mean": 1.1},
    )

    def factor(sd):
        return stats.norm.pdf(1.1, 0, np.hypot(sd, 0.4)) / stats.norm.pdf(1.1, 0, 0.4)

    assert check.evidence_curve.y == pytest.approx(factor(check.evidence_curve.x))
    widest = max(p.value for p in check.tipping_points if p.quantity == "sd")
    assert factor(widest) == pytest.approx(1)
    assert f"stays favoured until the prior's sd rises from 1.5 to {widest:.4g}" in repr(check)
    assert "Bayes factor for theta != 0, over the prior" in reports.render(check)


def test_opposite_claims_have_inverse_factors_far_into_the_tails():
    above, below = (
        check_prior(NormalKnownVariance(0, sd=1, data_sd=1), [28.0], f"theta {sign} 0")
        for sign in "><"
    )
    assert above.bayes_factor == pytest.approx(1 / stats.norm.sf(14 * np.sqrt(2)), rel=1e-9)
    assert above.bayes_factor * below.bayes_factor == pytest.approx(1)
    beyond = check_prior(NormalKnownVariance(0, sd=1, data_sd=1), [280.0], "theta > 0")
    assert "against its opposite is above 1e+300" in repr(beyond)


def test_an_improper_prior_has_no_bayes_factor():
    check = check_prior(NormalInverseGamma.reference(), Y, "theta != 0")
    assert np.isnan(check.bayes_factor)
    assert "No Bayes factor: NormalInverseGamma.reference() is an improper" in repr(check)


@pytest.mark.parametrize("trials", [260, 400, 3000])
def test_an_interval_claims_error_rates_against_a_sum_over_every_count(trials):
    check = check_prior(BetaBinomial(2.5, 7), [0.3 * trials], "0.24 < theta < 0.37", trials=trials)
    k = np.arange(trials + 1)
    after = stats.beta(2.5 + k, 7 + trials - k)
    accepted = after.cdf(0.37) - after.cdf(0.24) >= 0.975
    rule = check.decision_rule
    assert accepted.any()
    assert rule.type_one_error == pytest.approx(
        max(stats.binom.pmf(k, trials, end) @ accepted for end in (0.24, 0.37))
    )
    for point in rule.power:
        assert stats.binom.pmf(k, trials, point.truth) @ accepted == pytest.approx(point.power)
    for point in (point for point in check.tipping_points if point.prior_call):
        tipped = (
            parse_prior(point.prior_call).update([0.3 * trials], trials=trials).marginal("theta")
        )
        assert tipped.cdf(0.37) - tipped.cdf(0.24) == pytest.approx(0.975)


def test_the_prior_of_a_variance_has_tipping_points_too():
    sleep = np.array([1.2, 2.4, 1.3, 1.3, 0, 1, 1.8, 0.8, 4.6, 1.4])
    check = check_prior(NormalInverseGamma(0, 0.01, 1, 100), sleep, "theta > 0")
    s2 = next(
        p.value for p in check.tipping_points if (p.variable, p.quantity) == ("sigma2", "centre")
    )
    squares = s2 + 9 * sleep.var(ddof=1) + 0.1 / 10.01 * sleep.mean() ** 2
    t = sleep.sum() / 10.01 / np.sqrt(squares / 11 / 10.01)
    assert stats.t.cdf(t, 11) == pytest.approx(0.975)
    assert [row.label for row in check.weights] == ["sigma2", "theta"]


def test_the_level_sets_every_interval():
    check = check_prior(
        GammaPoisson(2, 1), [217, 66], "theta > 1.6", exposure=[111, 44], by=["a", "b"], level=0.8
    )
    expected = stats.gamma(285, scale=1 / 156).interval(0.8)
    frame = next(frame for frame in check.strengths if frame.strength == 1)
    for summary in (check.posterior["theta"], check.alternatives[0], frame):
        assert summary.interval == pytest.approx(expected)
    assert check.group_checks[1].interval == pytest.approx(
        stats.gamma(68, scale=1 / 45).interval(0.8)
    )
    assert "95%" not in repr(check) and "95% " not in reports.render(check)


def test_the_slider_reaches_past_the_tipping_point():
    check = check_prior(NormalKnownVariance(0, sd=1000, data_sd=1.7), Y, "theta > 0")
    assert check.strengths[-1].claim_probability < 0.975 < check.strengths[-2].claim_probability


@pytest.mark.parametrize(
    "name", ["known variance", "inverse gamma", "beta mixture", "inverse gamma mixture"]
)
def test_the_exact_sensitivity_is_what_arviz_finds_from_draws(name):
    """Within 10% of the mean of 20 runs of 4,000 draws, whose range the exact figure stands for."""
    from arviz_stats.base import array_stats

    prior, data = EXAMPLES[name]
    exact = check_prior(prior, **data).sensitivity["theta"]
    draws = prior.update(**data).sample((20, 1, 4000), rng=4)
    logs = {"prior": prior.log_density(draws), "likelihood": prior.log_likelihood(draws, **data)}
    for part, log in logs.items():
        weights = [np.exp((power - 1) * (log - log.mean())) for power in (0.99, 1.01)]
        lower, upper = (w / w.sum(-1, keepdims=True) for w in weights)
        found = array_stats.power_scale_sense(draws["theta"], lower, upper, 0.99, 1.01)
        assert found.mean() == pytest.approx(getattr(exact, part), rel=0.1)


def test_an_interval_far_in_a_tail_keeps_its_digits():
    claim = parse_claim("9.3 < mu < 10.5", LABELS)
    expected = integrate.quad(stats.norm.pdf, 9.3, 10.5, epsabs=0)[0]
    assert claim.probability(stats.norm()) == pytest.approx(expected, rel=1e-9, abs=0)


def test_a_point_null_says_which_other_priors_it_changes():
    y = np.array([3.1, -1.2, 4.4, 2.0, 5.3, 0.3])
    check = check_prior(NormalInverseGamma(0, 1, 4, 1), y, "theta != 0")

    def evidence(shape, covariance):
        return stats.multivariate_t.pdf(y, 0 * y, 2 / shape * covariance, df=2 * shape)

    # Given theta = 0, the variance's InverseGamma(2, 2) becomes InverseGamma(2.5, 2).
    either = evidence(2, np.eye(6) + 1)
    assert check.bayes_factor == pytest.approx(either / evidence(2.5, np.eye(6)))
    assert either / evidence(2, np.eye(6)) == pytest.approx(5.49, abs=0.005)
    assert "This null has another prior on sigma2 than the written one" in check.paragraph()
    assert check.to_dict()["evidence"]["other_priors"] == ["sigma2"]
    for claim in ("sigma2 != 1", "theta > 0"):
        assert not check_prior(NormalInverseGamma(0, 1, 4, 1), y, claim).evidence.other_priors
