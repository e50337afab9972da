import numpy as np
import pytest
from scipy import stats

from conjucheck.literals import parse_prior
from conjugate import BetaBinomial, InputError, Mixture, NormalInverseGamma, NormalKnownVariance
from tests.examples import EXAMPLES, Y
from validation import check_prior

SCALAR = [name for name, (prior, _) in EXAMPLES.items() if not prior.outcome_axes]


def tipmap(weight):
    parts = [(1.4522222, 0.2508704), (1.3625788, 0.5793548), (0, 5.42)]
    weights = [weight * 0.7717324, weight * 0.2282676, 1 - weight]
    return Mixture(weights, [NormalKnownVariance(m, sd=s, data_sd=1.4) for m, s in parts])


def test_tipmap():
    check = check_prior(tipmap(0.38), [1.02], "theta > 0")
    assert check.claim_probability == pytest.approx(0.927, abs=5e-4)
    (point,) = (point for point in check.tipping_points if point.quantity == "weight")
    assert (point.stated, point.value) == pytest.approx((0.38, 0.7083), abs=5e-5)
    assert point.accepted_above


def claim_near_the_threshold(prior, data):
    label = prior.labels[0]
    return label, float(prior.update(**data).marginal(label).ppf(0.04))


@pytest.mark.parametrize("name", SCALAR)
def test_each_tipping_prior_can_be_pasted_back_and_gives_the_threshold(name):
    prior, data = EXAMPLES[name]
    label, bound = claim_near_the_threshold(prior, data)
    points = [
        p
        for p in check_prior(prior, claim=f"{label} > {bound}", **data).tipping_points
        if p.prior_call
    ]
    assert points
    for point in points:
        tipped = parse_prior(point.prior_call)
        assert tipped.update(**data).marginal(label).sf(bound) == pytest.approx(0.975, abs=1e-9)
        if point.quantity in ("mean", "sd"):
            marginal = tipped.marginal(label)
            assert point.value == pytest.approx(
                marginal.mean() if point.quantity == "mean" else marginal.std()
            )


@pytest.mark.parametrize("claim", ["theta > 1", "theta < 3"])
def test_tipping_points_name_the_side_on_which_the_claim_is_accepted(claim):
    stated = {"mean": 1.2, "sd": 0.6}
    check = check_prior(NormalKnownVariance(**stated, data_sd=1.7), Y, claim)
    for point in check.tipping_points[:2]:
        nudged = stated | {point.quantity: point.value + 0.01}
        after = check_prior(NormalKnownVariance(**nudged, data_sd=1.7), Y, claim)
        assert (after.claim_probability >= 0.975) == point.accepted_above


@pytest.mark.parametrize("name", SCALAR)
def test_power_scaling_agrees_with_arviz_importance_sampling(name):
    """Within 5 standard errors: about one false alarm in 10,000 runs of all the cases."""
    from arviz_stats.base import array_stats

    prior, data = EXAMPLES[name]
    label, bound = claim_near_the_threshold(prior, data)
    draws = prior.update(**data).sample(40_000, rng=2)
    x = prior.by_label(draws)[label]
    logs = {"prior": prior.log_density(draws), "likelihood": prior.log_likelihood(draws, **data)}
    rows = [
        r
        for r in check_prior(prior, claim=f"{label} > {bound}", **data).power_scaling
        if r.power in (0.8, 1.25)
    ]
    assert len(rows) == 4

    def distance(row, power):
        weights = np.exp(array_stats.power_scale_lw(logs[row.part], alpha=power))
        weights /= weights.sum()
        values = np.array([x, x > bound, (x - row.mean) ** 2])
        estimates = values @ weights
        errors = np.sqrt((values - estimates[:, None]) ** 2 @ weights**2)
        return max(abs(estimates - [row.mean, row.claim_probability, row.sd**2]) / errors)

    assert max(distance(row, row.power) for row in rows) < 5
    for part in logs:
        assert distance(next(row for row in rows if row.part == part), 1.25) > 5


def test_a_power_of_a_spiked_mixture_matches_a_fine_grid():
    parts = [NormalKnownVariance(m, sd=s, data_sd=1.7) for m, s in [(0.5, 0.01), (0, 20)]]
    check = check_prior(Mixture([0.9, 0.1], parts), Y, "theta < 0.505")
    x = np.arange(-6, 10, 1e-4) + 5e-5
    density = 0.9 * stats.norm.pdf(x, 0.5, 0.01) + 0.1 * stats.norm.pdf(x, 0, 20)
    for row in check.power_scaling[:4]:
        mass = density**row.power * stats.norm.pdf(Y.mean(), x, 1.7 / np.sqrt(7))
        mass /= mass.sum()
        expected = mass @ x, np.sqrt(np.cov(x, aweights=mass, ddof=0)), mass @ (x < 0.505)
        assert (row.mean, row.sd, row.claim_probability) == pytest.approx(expected, rel=1e-5)


def test_a_power_that_leaves_no_proper_posterior_gives_no_number():
    check = check_prior(BetaBinomial(0.4, 2), [0], "theta < 0.5", trials=9)
    assert [np.isnan(row.mean) for row in check.power_scaling[:4]] == [False, False, False, True]
    assert "no proper posterior" in check.describe()


def test_a_power_that_takes_nu_to_zero_is_continuous():
    at, near = (
        check_prior(NormalInverseGamma(1, 2, nu, 0.6), Y).power_scaling[0] for nu in (3, 3 + 1e-9)
    )
    assert at.sd == pytest.approx(near.sd)


def test_automatic_and_given_alternatives():
    prior, other = NormalKnownVariance(3, sd=2, data_sd=8), NormalInverseGamma.reference()
    y = np.resize(Y, 100)
    check = check_prior(prior, y, "theta > 1.5", alternatives={"t test": other})
    rows = {row.name: row for row in check.alternatives}
    assert parse_prior(rows["vague"].prior_call) == NormalKnownVariance(3, sd=8, data_sd=8)
    sceptical = parse_prior(rows["sceptical"].prior_call)
    assert (sceptical.mean, sceptical.sd) == pytest.approx((1.5, 8 / 5))
    theta = np.arange(-5, 10, 1e-4) + 5e-5
    robust = 0.8 * stats.norm.pdf(theta, 3, 2) + 0.2 * stats.norm.pdf(theta, 3, 8)
    mass = robust * stats.norm.pdf(y.mean(), theta, 0.8)
    assert rows["robust"].claim_probability == pytest.approx(mass[theta > 1.5].sum() / mass.sum())
    assert rows["t test"].interval == pytest.approx(stats.ttest_1samp(y, 0).confidence_interval())
    assert "reversed under other priors: t test" in check.describe()


def test_the_vague_prior_is_never_stronger_than_the_stated_one():
    check = check_prior(NormalKnownVariance(0, var=1000, data_sd=8), Y)
    assert parse_prior(check.alternatives[1].prior_call).var == pytest.approx(4000)


def test_in_a_gross_conflict_any_vague_weight_tips_the_decision():
    prior = NormalKnownVariance(mean=2.3, sd=0.3, data_sd=5.1)
    check = check_prior(prior, claim="theta > 100", summary={"n": 20, "mean": 128.5})
    point = check.tipping_points[-1]
    assert (point.quantity, point.value, point.accepted_above) == ("weight", 1, False)


@pytest.mark.parametrize(
    ("name", "claim", "as_scipy", "size"),
    [
        ("binomial", "theta > 0.2", lambda p: stats.beta(p.a, p.b), lambda p: (p.a + p.b, 9.5)),
        (
            "poisson",
            "theta > 2",
            lambda p: stats.gamma(p.shape, scale=1 / p.rate),
            lambda p: (p.rate, 4.4 / 4),
        ),
        (
            "known mean",
            "sigma2 < 3",
            lambda p: stats.invgamma(p.nu / 2, scale=p.nu * p.s2 / 2),
            lambda p: (p.nu, 7),
        ),
    ],
)
def test_the_sceptic_has_even_odds_and_the_stated_size_or_a_quarter_of_the_data(
    name, claim, as_scipy, size
):
    prior, data = EXAMPLES[name]
    check = check_prior(prior, claim=claim, **data)
    sceptic = parse_prior(next(r for r in check.alternatives if r.name == "sceptical").prior_call)
    assert as_scipy(sceptic).median() == pytest.approx(float(claim.split()[-1]))
    found, expected = size(sceptic)
    assert found == pytest.approx(expected)


def test_a_users_prior_keeps_its_name_and_is_not_given_our_meaning():
    mine = {"vague": BetaBinomial(20, 3)}
    check = check_prior(BetaBinomial(4, 9), [3], trials=11, alternatives=mine)
    meanings = {row.name: row.meaning for row in check.alternatives}
    assert meanings["vague"] == "as given"
    assert "wider in every parameter" in meanings["automatic vague"]


@pytest.mark.parametrize(
    ("probability", "threshold", "words"),
    [
        (0.974996, 0.975, "is 0.974996, which falls short of the threshold of 0.975."),
        (0.99996, 0.99999, "is 0.99996, which falls short"),
        (0.99999996, 0.9999999, "is 0.99999996, which reaches the threshold of 0.9999999."),
    ],
)
def test_rounding_never_contradicts_the_decision(probability, threshold, words):
    # One observation of 0 leaves a standard normal posterior.
    prior = NormalKnownVariance(0, var=2, data_var=2)
    claim = f"theta < {stats.norm.ppf(probability)}"
    assert words in repr(check_prior(prior, [0], claim, threshold=threshold))


def test_a_claim_names_a_predictor_as_loosely_as_an_option_does():
    prior, data = next(each for each in EXAMPLES.values() if "X" in each[1])
    names = {"beta[1]": "Dose mg"}
    assert check_prior(prior, claim="dose_mg > 0", names=names, **data).claim.label == "beta[1]"
    with pytest.raises(InputError, match="Dose mg"):
        check_prior(prior, claim="dose > 0", names=names, **data)
