"""Models that a check can misread, against quadrature and closed forms.

Each comparison allows 4.5 errors from 16 groups: 1 false alarm in 2,400.
"""

import json
from functools import partial

import numpy as np
import pymc as pm
import pytest
from scipy import integrate, stats

from conjucheck.cli import main
from validation import check_prior

quick = partial(check_prior, draws=250, refits=0, seed=1)


def near(value, error, expected):
    return error < 0.05 * expected and abs(value - expected) < 4.5 * error


def probability(check):
    return check.claim_probability, check.claim_probability_error


def factor(check):
    return check.evidence.value, check.evidence.error


def share_above(density, bound, points):
    ends = min(points), max(points)
    above, whole = (
        integrate.quad(density, low, ends[1], points=[x for x in points if x > low], limit=200)[0]
        for low in (bound, ends[0])
    )
    return above / whole


def test_a_second_mode_is_weighed_under_every_prior():
    y = np.array([9.0, 9.4, 8.8])
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("a", 2, 3) ** 2, 0.5, observed=y)

    def truth(sd):
        density = lambda a: stats.norm.pdf(a, 2, sd) * stats.norm.pdf(y, a * a, 0.5).prod()  # noqa: E731
        return share_above(density, 0, [-4, -3, 3, 4])

    check = quick(model, claim="a > 0")
    assert near(*probability(check), truth(3)) and check.fit.modes == 2
    (point,) = (each for each in check.tipping_points if each.quantity == "sd")
    assert truth(point.value - 4.5 * point.error) > 0.975 > truth(point.value + 4.5 * point.error)


@pytest.mark.slow
@pytest.mark.parametrize("in_the_tail", [False, True])
def test_chains_do_not_take_one_mode_for_the_whole_in_many_dimensions(in_the_tail):
    with pm.Model() as model:
        a = pm.StudentT("a", nu=3, mu=0, sigma=0.1 if in_the_tail else 3)
        pm.StudentT("y", nu=3, mu=a if in_the_tail else a * a, sigma=0.1, observed=30.0)
        pm.Normal("others", pm.Normal("z", shape=160), 1, observed=np.zeros(160))
    check = quick(model, claim="a > 0")
    assert "several modes" in check.opening()[0] and np.isnan(check.claim_probability)


def test_a_prior_far_from_the_data_can_make_a_mode_of_its_own():
    """The data's own mode hardly moves, so its draws would reweight well and mislead."""
    y = np.array([1.9, 2.3, 2.0, 2.2])
    with pm.Model() as model:
        pm.Cauchy("y", pm.Normal("a", 0, 10), 0.2, observed=y)

    def truth(mean):
        density = lambda a: stats.norm.pdf(a, mean, 10) * stats.cauchy.pdf(y, a, 0.2).prod() * 1e20  # noqa: E731
        return share_above(density, 0, [mean - 80, mean, 1, 2, 3, 50])

    (point,) = (p for p in quick(model, claim="a > 0").tipping_points if p.quantity == "mean")
    assert truth(point.value + 4.5 * point.error) > 0.975 > truth(point.value - 4.5 * point.error)


def test_a_spike_and_an_unlisted_component_both_count():
    y = np.array([0.9, 0.4, -0.3, 0.2])
    with pm.Model() as model:
        slab = pm.Truncated.dist(pm.StudentT.dist(nu=3, mu=0, sigma=2), lower=-50, upper=50)
        d = pm.Mixture("d", [0.5, 0.5], [pm.Normal.dist(0, 1e-6), slab], default_transform=None)
        pm.Normal("y", d, 1, observed=y)
    check = quick(model, claim="d > 0.01")
    slab = lambda d: stats.t.pdf(d, 3, 0, 2) * stats.norm.pdf(y, d).prod()  # noqa: E731
    whole = integrate.quad(slab, -9, 9)[0] + stats.norm.pdf(y).prod()
    after, before = integrate.quad(slab, 0.01, 9)[0] / whole, stats.t.sf(0.01, 3, 0, 2) / 2
    assert near(*probability(check), after)
    assert near(*factor(check), after / (1 - after) * (1 - before) / before)


@pytest.mark.slow
def test_a_spike_that_moves_through_the_posterior_is_never_lost():
    with pm.Model() as model:
        pm.Normal("y", pm.NormalMixture("a", [0.8, 0.2], [0, 0], [0.01, 4]), 0.7, observed=4.0)
    curves = [p.curve for p in quick(model, claim="a > 2.5").tipping_points if p.quantity == "mean"]
    sds, x = np.array([0.01, 4]), curves[0].x[:, None]
    shares = [0.8, 0.2] * stats.norm.pdf(4, x, np.hypot(sds, 0.7))
    pull = sds**2 / (sds**2 + 0.49)
    each = stats.norm.sf(2.5, x + pull * (4 - x), 0.7 * pull**0.5)
    gaps = curves[0].y - np.average(each, 1, shares)
    # Some fifty points share this wider limit: 1 false alarm in 5,000.
    assert (abs(gaps) < 7 * curves[0].error + 1e-9).all()


@pytest.mark.slow
def test_an_ordering_reshapes_its_parent():
    with pm.Model() as model:
        order = {"transform": pm.distributions.transforms.ordered, "initval": [-1, 1]}
        level = pm.Normal("level", pm.Normal("slope") * np.arange(2), 1, **order)
        pm.Normal("y", level, 1e4, observed=np.zeros(2))
    check = quick(model, claim="slope > 0")
    before = 0.5 + np.arcsin(3**-0.5) / np.pi
    assert near(check.prior_claim_probability, check.prior_claim_probability_error, before)
    assert near(*factor(check), 1)


def test_a_potential_gives_no_factor_until_its_role_is_said(tmp_path, capsys):
    (tmp_path / "model.py").write_text(
        "import pymc as pm\n"
        "with pm.Model() as model:\n"
        "    a = pm.Normal('a', 0, 10)\n"
        "    pm.Potential('belief', pm.logp(pm.Normal.dist(pm.Data('m', 1.0), 0.5), a))\n"
        "    pm.Normal('y', a, 1, observed=[-1.0, 0.0])\n"
    )

    def run(*more):
        options = ["--claim", "a > 0", "--draws", "250", "--seed", "1", "--json", "-", *more]
        assert main(["prior", "--model", str(tmp_path / "model.py"), *options]) == 0
        return json.loads(capsys.readouterr().out)

    assert "--potential belief=" in run()["unanswered"]["bayes_factor"]
    odds = [stats.norm.cdf(z) / stats.norm.sf(z) for z in (3 / 6.01**0.5, 4 / 4.01**0.5, 0)]
    for role, before in (("prior", odds[1]), ("likelihood", odds[2])):
        found = run("--potential", f"belief={role}")["evidence"]
        assert near(found["value"], found["error"], odds[0] / before)


@pytest.mark.slow
def test_a_bound_that_cuts_off_the_data_is_a_conflict_and_a_natural_one_is_not():
    y = np.random.default_rng(0).normal(4, 1, 50)
    with pm.Model() as model:
        pm.Normal("y", pm.Uniform("mu", 0, 3), 1, observed=y)
        pm.Normal("far", pm.HalfNormal("gain", 50), 1, observed=-y[:5])
        pm.Normal("inside", pm.Uniform("level", 0, 9), 1, observed=y)
        order = {"transform": pm.distributions.transforms.ordered, "initval": [-1, 1]}
        pm.Normal("swapped", pm.Normal("m", 0, 5, shape=2, **order), 0.2, observed=[2, 0])
        pm.Normal("tall", pm.Uniform("h", 0, 3), pm.HalfCauchy("s", 100), observed=170 + 5 * y[:5])
        pm.Binomial("none", 500, pm.Uniform("p", 0, 1), observed=0)
    check = quick(model, claim="mu > 2")
    assert {each.label for each in check.cut_offs} == {"mu", "gain", "m[1] - m[0]", "h"}
    (cut,) = (each for each in check.cut_offs if each.label == "mu")
    assert cut.bound == pytest.approx(3, abs=1e-3) and abs(cut.preferred - y.mean()) < 0.3
    assert "cuts off the data" in check.paragraph() and "no conflict" not in repr(check)
    weights = {row.label: row for row in check.weights}
    assert abs(weights["mu"].weight - 0.98) < 4.5 * weights["mu"].error
    assert weights["level"].weight == 0


@pytest.fixture(scope="module")
def arms():
    with pm.Model() as model:
        p = pm.Beta("p", 1, 1, shape=2)
        pm.Deterministic("OR", p[1] / p[0] * (1 - p[0]) / (1 - p[1]))
        pm.Deterministic("above", (p > 0.4).sum())
        pm.Binomial("y", 50, p, observed=[15, 24])
    return model


def test_a_count_can_equal_its_bound(arms):
    none = stats.beta.cdf(0.4, [16, 25], [36, 27]).prod()
    check = quick(arms, claim="above >= 1")
    assert near(*probability(check), 1 - none) and str(check.claim) == "above >= 1"


def test_a_skewed_deterministic_against_a_point(arms):
    """Given an odds ratio of 1, the common proportion has a Beta(2, 2) prior."""
    check = quick(arms, claim="OR != 1")
    logit_density = lambda p, a, b: stats.beta.pdf(p, a, b).prod() * p * (1 - p)  # noqa: E731
    before, after = (
        integrate.quad(logit_density, 0, 1, shapes)[0]
        for shapes in (([1, 1], [1, 1]), ([16, 25], [36, 27]))
    )
    assert near(*factor(check), before / after)
    assert "another prior on p" in " ".join(check.opening())


@pytest.mark.slow
def test_a_centred_hierarchy_is_checked_and_its_prediction_is_not_varied():
    y, errors = np.array([28, 8, -3, 7, -1, 1, 18, 12]), np.array([15, 10, 16, 11, 9, 11, 10, 18])
    with pm.Model() as model:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
        pm.Normal("new", mu, tau)
        pm.Normal("y", pm.Normal("theta", mu, tau, shape=8), errors, observed=y)
    check = check_prior(model, claim="new > 0", draws=250, refits=4, seed=1)
    mu, tau = np.meshgrid(np.linspace(-25, 35, 601), np.linspace(0.05, 99.95, 1000))
    weights = stats.norm.pdf(y, mu[..., None], np.hypot(tau[..., None], errors)).prod(-1)
    weights *= stats.norm.pdf(mu, 0, 5) * stats.cauchy.pdf(tau, 0, 5)
    assert near(*probability(check), np.average(stats.norm.cdf(mu / tau), weights=weights))
    assert {row.variable for row in check.alternatives[1:]} <= {"mu", "tau", "mu and tau"}


def test_what_was_not_varied_is_named_where_the_report_reassures():
    with pm.Model() as model:
        a, level = pm.Normal("a", 0, 5), pm.Flat("level")
        pm.Potential("wall", pm.math.switch(a > -3, 0.0, -np.inf))
        pm.Normal("y", pm.math.stack([a, level]), 0.5, observed=[4.0, 5.0])
    (sentence,) = (line for line in quick(model, claim="a > 0").opening() if "unchanged" in line)
    assert "the priors on level and wall were not varied" in sentence
