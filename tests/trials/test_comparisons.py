"""Claims over arms, and the best of several."""

import mpmath
import numpy as np
import pytest
from scipy import special, stats

from conjugate import BetaBinomial, GammaPoisson, InputError, NormalKnownVariance
from conjugate.distributions import Beta, Gamma, Normal
from conjugate.distributions.best import best_of
from conjugate.distributions.contrast import exact_gap, gap, quick_exceedance
from conjugate.distributions.scales import Scale
from validation.trials.claims import parse_criteria

ARMS = {"drug-A 10": BetaBinomial(14.5, 11), "b": BetaBinomial(3, 9.5)}


def parsed(text, arms=ARMS):
    return parse_criteria(text, 0.9, arms)[0]


@pytest.mark.parametrize(
    ("text", "name", "edge"),
    [
        ("A - b > 0.1", "A - b > 0.1", lambda b: b + 0.1),
        ("(A − b) ≥ −0.1", "A - b > -0.1", lambda b: b - 0.1),
        ("A>b", "A - b > 0", lambda b: b),
        ("0.2 < A-b", "A - b > 0.2", lambda b: b + 0.2),
        ("A > b - 0.05", "A - b > -0.05", lambda b: b - 0.05),
        ("b + 0.3 < A", "A - b > 0.3", lambda b: b + 0.3),
        ("A / b > 1.5", "A / b > 1.5", lambda b: 1.5 * b),
        ("b / A < 0.5", "b / A < 0.5", lambda b: 2 * b),
        ("A > 2 * b", "A / b > 2", lambda b: 2 * b),
        ("log(A) - log(b) > 1", "log(A / b) > 1", lambda b: np.e * b),
        ("odds_ratio(A, b) > 3", "odds(A) / odds(b) > 3", lambda b: 3 * b / (1 + 2 * b)),
        ("logit(A) - logit(b) > 0", "logit(A) - logit(b) > 0", lambda b: b),
        ("A > 0.5", "A > 0.5", lambda b: 0.5),
    ],
)
def test_each_way_to_write_a_claim(text, name, edge):
    criterion = parsed(text.replace("A", "drug-A 10"))
    assert str(criterion) == name.replace("A", "drug-A 10")
    b = (np.arange(20_000) + 0.5) / 20_000
    expected = np.mean(stats.beta.pdf(b, 3, 9.5) * stats.beta.sf(edge(b), 14.5, 11))
    assert criterion.probability(ARMS) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("text", "arms", "message"),
    [
        ("b - plcebo > 0", ARMS, "names 'plcebo'.*drug-A 10, b"),
        ("b - b > 0", ARMS, "with itself"),
        ("b - drug-A 10 > 5", ARMS, "always lies between -1 and 1"),
        ("b / drug-A 10 > 0", ARMS, "always lies between 0 and inf"),
        ("b * 2 > 1", ARMS, "should look like"),
        ("1 > 0", dict.fromkeys("01", BetaBinomial(1, 1)), "an arm or a number"),
        ("a / b > 1", dict.fromkeys("ab", NormalKnownVariance(0, sd=1, data_sd=1)), r"exp\(a - b"),
        ("odds(a) / odds(b) > 1", dict.fromkeys("ab", GammaPoisson(1, 1)), "only proportions"),
    ],
)
def test_bad_claims(text, arms, message):
    with pytest.raises(InputError, match=message):
        parsed(text, arms)


@pytest.mark.parametrize(("a", "b"), [(0.001, 0.001), (0.5, 7), (40, 2.5), (2e6, 1e6)])
def test_a_ratio_of_rates_against_its_closed_form(a, b):
    arms = {"a": GammaPoisson(a, 3), "b": GammaPoisson(b, 5)}
    ratio, bound = parsed("a / b", arms).quantity.distribution(arms), 1.001 * a / b * 5 / 3
    share = bound * 3 / (5 + bound * 3)
    below = (
        mpmath.betainc(a, b, 0, share, regularized=True) if a < 100 else stats.beta.cdf(share, a, b)
    )
    assert ratio.cdf(bound) == pytest.approx(float(below), abs=1e-8)
    exact = stats.betaprime(a, b, scale=5 / 3)
    assert (ratio.mean(), ratio.std()) == pytest.approx((exact.mean(), exact.std()), rel=1e-6)
    if a > 0.1:
        assert ratio.interval(0.9) == pytest.approx(exact.interval(0.9), rel=1e-6)


@pytest.mark.parametrize("shapes", [(0.001, 20.001), (20.001, 0.001), (0.001, 0.001), (3, 8)])
def test_identical_arms_mirror_an_odds_ratio(shapes):
    difference = gap(Beta(*shapes), Beta(*shapes), Scale.LOGIT)
    assert difference.sf(0.0) == pytest.approx(0.5, abs=1e-7)
    assert difference.sf(2.0) == pytest.approx(difference.cdf(-2.0), abs=1e-7)


@pytest.mark.parametrize(
    ("scale", "bound"), [("own", 0), ("own", 0.15), ("log", 0.4), ("logit", -1)]
)
def test_the_quick_rule_knows_its_error(scale, bound):
    shapes = 10 ** np.random.default_rng(2).uniform(-0.7, 2.5, (4, 30))
    first, second = Beta(*shapes[:2]), Beta(*shapes[2:])
    quick, error = quick_exceedance(first, second, Scale(scale), bound)
    exact = exact_gap(first, second, Scale(scale)).sf(bound)
    assert np.all(abs(quick - exact) < error + 1e-9)
    assert gap(first, second, Scale(scale)).sf(bound) == pytest.approx(exact, abs=1e-6)
    assert np.median(error) < 1e-2


def test_the_best_of_three():
    a, b = np.array([80.5, 80.5, 50.5]), np.array([1420.5, 1120.5, 950.5])
    best = best_of(list(map(Beta, a, b)))
    assert best.probability == pytest.approx([0.0654, 0.8934, 0.0412], abs=1e-4)
    x = np.linspace(0.01, 0.15, 1401)[:, None]
    below = stats.beta.cdf(x, a, b)
    summed = (stats.beta.pdf(x, a, b) / below).T @ below.prod(1) * 1e-4
    assert best.probability == pytest.approx(summed, abs=1e-9)
    assert best.expected_loss == pytest.approx([0.013855, 0.000459, 0.017037], abs=5e-7)


@pytest.mark.parametrize("highest", [True, False])
def test_the_best_of_two_normals_against_its_closed_form(highest):
    best = best_of([Normal(1e6 + 1, 0.003), Normal(1e6, 2)], highest=highest)
    sd = np.hypot(0.003, 2)
    z = np.array([1, -1]) / sd * (1 if highest else -1)
    assert best.probability == pytest.approx(special.ndtr(z), abs=1e-7)
    assert best.expected_loss == pytest.approx(sd * (stats.norm.pdf(z) - z * special.ndtr(-z)))


@pytest.mark.parametrize("each", [Beta(20.001, 0.001), Gamma(0.001, 3e5), Beta(2e8, 1e9)])
def test_identical_groups_share_the_chance_of_being_best(each):
    assert best_of([each] * 3).probability == pytest.approx([1 / 3] * 3, abs=1e-6)


def test_losses_differ_as_the_means_do():
    groups = [Gamma(0.01, 3e5), Gamma(4, 2e5), Gamma(900, 5e7)]
    totals = best_of(groups).expected_loss + [each.mean() for each in groups]
    assert totals == pytest.approx([totals[0]] * 3, rel=1e-6)
