"""Priors from earlier studies, against published values and sums over a plain grid."""

import numpy as np
import pytest
from scipy import optimize, signal, special, stats

import validation
from conjugate import BetaBinomial, GammaPoisson, InputError, Mixture, NormalKnownVariance
from tests.generated import design_oracle as oracle
from tests.trials.published import CROHN, SPONDYLITIS

COUNTS = {"y": [12, 30, 8, 22, 15], "exposure": [10, 22, 9, 14, 16]}


def on_a_grid(likelihoods, eta, centre, centre_sd, heterogeneity_sd):
    """By convolutions: a new study's masses, the first study's, and the mean of tau."""
    step, new, first, taus = eta[1] - eta[0], 0, 0, []
    for tau in (np.arange(90) + 0.5) * heterogeneity_sd / 18:
        kernel = stats.norm.pdf(step * np.arange(1 - len(eta), len(eta)), 0, tau)
        kernel /= kernel.sum()
        each = signal.fftconvolve(likelihoods, kernel[None], mode="same", axes=1).clip(0)
        prior = stats.norm.pdf(eta, centre, centre_sd) * stats.norm.pdf(tau, 0, heterogeneity_sd)
        new = new + signal.fftconvolve(prior * each.prod(0), kernel, mode="same")
        first = first + likelihoods[0] * signal.fftconvolve(
            prior * each[1:].prod(0), kernel, "same"
        )
        taus.append((tau, (prior * each.prod(0)).sum()))
    tau, weights = np.transpose(taus)
    return new / new.sum(), first / first.sum(), np.average(tau, weights=weights)


def binary(y, trials):
    eta = np.linspace(-20, 16, 3601)
    likelihoods = stats.binom.pmf(np.c_[y], np.c_[trials], special.expit(eta))
    return BetaBinomial, {"y": y, "trials": trials}, eta, special.expit, likelihoods, (0, 2, 1)


def counts(y, exposure, heterogeneity_sd):
    eta = np.linspace(-12, 10, 3001)
    likelihoods = stats.poisson.pmf(np.c_[y], np.c_[exposure] * np.exp(eta))
    data = {"y": y, "exposure": exposure}
    return GammaPoisson, data, eta, np.exp, likelihoods, (0.3, 2, heterogeneity_sd)


def means():
    eta = np.linspace(-700, 600, 3001)
    likelihoods = stats.norm.pdf(np.c_[CROHN["y"]], eta, np.c_[CROHN["se"]])
    return NormalKnownVariance, CROHN, eta, np.asarray, likelihoods, (0, 88, 44)


CASES = {
    "spondylitis": lambda: binary(**SPONDYLITIS),
    "one study": lambda: binary([23], [107]),
    "no events": lambda: binary([0, 0, 0], [20, 50, 100]),
    "counts": lambda: counts(**COUNTS, heterogeneity_sd=0.25),
    "counts with no sd": lambda: counts([0, 3, 9], [2, 5, 4.5], 0.8),
    "means": means,
}


@pytest.mark.parametrize("name", CASES)
def test_against_a_plain_grid(name):
    family, data, eta, back, likelihoods, settings = CASES[name]()
    new, first, tau = on_a_grid(likelihoods, eta, *settings)
    settings = dict(zip(("centre", "centre_sd", "heterogeneity_sd"), settings, strict=True))
    found = validation.history(family, **data, **settings)
    assert isinstance(found.prior, Mixture)
    assert found.prior == family.from_history(**data, **settings)
    edges, theta = eta + (eta[1] - eta[0]) / 2, found.prior.marginal("theta")
    error = abs(theta.cdf(back(edges)) - new.cumsum()).max()
    assert error < 0.002
    assert error == pytest.approx(found.cdf_error, abs=3e-5)
    assert found.heterogeneity.mean == pytest.approx(tau, rel=1e-3)
    exact = np.interp([0.025, 0.975], new.cumsum(), edges)
    assert found.new_study.interval == pytest.approx(back(exact), rel=1e-3)
    shrunk = np.interp([0.025, 0.975], first.cumsum(), edges)
    slack = 0.005 * np.diff(back(shrunk))[0]
    assert found.studies[0].shrunk_interval == pytest.approx(back(shrunk), abs=slack)
    assert found.sd_is_on_pooled_scale == (name == "counts with no sd")
    if found.sd_is_on_pooled_scale:
        logs = np.diff(theta.cdf(back(edges)), prepend=0)
        assert np.sqrt(np.cov(eta, aweights=logs, ddof=0)) == pytest.approx(
            np.sqrt(np.cov(eta, aweights=new.clip(0), ddof=0)), rel=0.02
        )
    else:
        sd = np.sqrt(np.cov(back(eta), aweights=new.clip(0), ddof=0))
        assert theta.std() == pytest.approx(sd, rel=0.02)
        assert found.new_study.sd == pytest.approx(sd, rel=2e-3)


def test_no_two_betas_would_do_for_spondylitis():
    _, data, eta, back, likelihoods, settings = binary(**SPONDYLITIS)
    below = on_a_grid(likelihoods, eta, *settings)[0].cumsum()
    x = back(eta + 0.005)[(below > 1e-3) & (below < 0.999)][::6]
    below = np.interp(x, back(eta + 0.005), below)

    def errors(free):
        share, shapes = special.expit(free[0]), np.exp(free[1:]).reshape(2, 2, 1)
        return [share, 1 - share] @ special.betainc(*shapes, x) - below

    starts = np.random.default_rng(1).normal([0, 3, 1, 4, 2], 0.7, (6, 5))
    least = min(np.mean(optimize.least_squares(errors, start).fun ** 2) for start in starts)
    # The worst error is no less than the root mean square.
    assert np.sqrt(least) > 0.002
    assert len(BetaBinomial.from_history(**data).components) == 3


def test_spondylitis():
    found = validation.history(BetaBinomial, **SPONDYLITIS)
    new = found.new_study
    assert (new.mean, new.sd) == pytest.approx((0.25828, 0.08741), abs=1e-5)
    assert (*new.interval, new.median) == pytest.approx((0.1108, 0.4714, 0.2486), abs=1e-4)
    assert found.heterogeneity.mean == pytest.approx(0.3795, abs=1e-4)
    # Published from one MCMC run, and a mixture fitted to its draws.
    assert found.effective_sample_size == pytest.approx(38, rel=0.05)
    worths = [row.effective_sample_size for row in found.sensitivity]
    assert worths == sorted(worths, reverse=True)


def test_crohn():
    settings = {"centre": 0, "centre_sd": 88, "heterogeneity_sd": 44}
    found = validation.history(NormalKnownVariance, **CROHN, **settings)
    # Of 4,000 draws with an sd of 19, the mean is good to 0.3 and the sd to about 0.4.
    assert (found.new_study.mean, found.new_study.sd) == pytest.approx((-50.0, 19.3), abs=0.3)
    _, _, eta, _, likelihoods, _ = means()
    new = on_a_grid(likelihoods, eta, *settings.values())[0].clip(1e-12)
    information = new @ np.gradient(np.log(new), eta) ** 2
    assert found.effective_sample_size == pytest.approx(88**2 * information, rel=0.05)
    assert found.effective_sample_size == pytest.approx(39, rel=0.08)


def test_swapping_successes_and_failures_mirrors_the_prior():
    failures = np.subtract(SPONDYLITIS["trials"], SPONDYLITIS["y"])
    one = BetaBinomial.from_history(**SPONDYLITIS).marginal("theta")
    other = BetaBinomial.from_history(failures, trials=SPONDYLITIS["trials"]).marginal("theta")
    x = np.linspace(0.01, 0.99, 50)
    assert one.cdf(x) == pytest.approx(other.sf(1 - x), abs=1e-5)


def test_the_defaults_do_not_depend_on_units():
    x = np.array([0.05, 0.5, 0.95])
    rate = GammaPoisson.from_history(**COUNTS).marginal("theta")
    finer = GammaPoisson.from_history(COUNTS["y"], exposure=1e5 * np.array(COUNTS["exposure"]))
    assert 1e5 * finer.marginal("theta").ppf(x) == pytest.approx(rate.ppf(x), rel=1e-4)
    mean = NormalKnownVariance.from_history(**CROHN).marginal("theta")
    moved = NormalKnownVariance.from_history(
        1e3 + 1e-3 * np.array(CROHN["y"]), se=1e-3 * CROHN["se"], data_sd=0.088
    )
    assert 1e3 * (moved.marginal("theta").ppf(x) - 1e3) == pytest.approx(mean.ppf(x), rel=1e-4)


def test_with_no_heterogeneity_the_studies_are_pooled():
    prior = NormalKnownVariance.from_history(**CROHN, centre=0, centre_sd=88, heterogeneity_sd=1e-4)
    pooled = NormalKnownVariance(0, sd=88, data_sd=88).update(CROHN["y"], data_sd=CROHN["se"])
    (only,) = prior.components
    assert (only.mean, only.sd) == pytest.approx((pooled.mean, pooled.sd), rel=1e-4)


RARE = {"y": [0, 1, 0, 2], "trials": [200, 300, 150, 500]}


@pytest.mark.parametrize(("centre", "worth"), [(0, 422), (None, 503)])
def test_the_worth_of_rare_events(centre, worth):
    """Against the exact prior's ELIR, whose tail the grid cuts at a millionth of its peak."""
    found = validation.history(BetaBinomial, **RARE, centre=centre)
    exact = oracle.predictive("proportion", *RARE.values(), found.centre, 2, 1)
    kept = exact.masses > 1e-6 * exact.masses.max()
    eta, masses = exact.eta[kept], exact.masses[kept]
    curvature = -np.gradient(np.gradient(np.log(masses), eta), eta)
    elir = masses @ (curvature / oracle.unit_information("proportion", eta))
    assert elir == pytest.approx(worth, rel=0.01)
    assert found.effective_sample_size == pytest.approx(elir, rel=0.03)
    check = validation.check_prior(found.prior, summary={"successes": 0, "trials": 100})
    assert check.prior_weight == pytest.approx(worth / (worth + 100), abs=0.02)


def test_one_measure_of_worth_throughout():
    found = validation.history(BetaBinomial, [6, 9, 18, 7], trials=[56, 63, 121, 123])
    # The exact priors' ELIRs, by differences on a grid.
    worths = [row.effective_sample_size for row in found.sensitivity]
    assert worths == pytest.approx([107, 58, 38, 29.6], rel=0.04)
    assert "moment" not in found.describe()


@pytest.mark.parametrize(
    ("y", "trials"),
    [
        ([52, 48], [500_000] * 2),
        ([499_948, 499_952], [500_000] * 2),
        ([100, 3, 4, 5, 3], [10**6, 10, 12, 15, 9]),
    ],
)
def test_the_default_centre_does_not_fight_the_studies(y, trials):
    found = validation.history(BetaBinomial, y, trials=trials)
    flat = oracle.predictive("proportion", y, trials, 0, 1e3, 1)
    ends = special.logit(found.new_study.interval)
    assert flat.cdf(ends) == pytest.approx([0.025, 0.975], abs=0.005)
    assert found.heterogeneity.median == pytest.approx(flat.heterogeneity, rel=0.05)


def test_it_says_when_the_studies_bound_one_side_only():
    for y, side in (([0, 0], "above"), ([30, 40], "below")):
        assert (
            f"from {side} only" in validation.history(BetaBinomial, y, trials=[30, 40]).describe()
        )


def test_it_says_when_the_heterogeneity_prior_decides():
    one = validation.history(BetaBinomial, [23], trials=[107]).describe()
    assert "One study cannot show how much studies differ" in one
    assert "to its prior" in validation.history(BetaBinomial, [23, 3], trials=[107, 14]).describe()
    assert "to its prior" not in validation.history(BetaBinomial, **SPONDYLITIS).describe()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("BetaBinomial.from_history([3, 12], trials=[10, 11])", r"y\[1\] is 12.*cannot exceed"),
        ("BetaBinomial.from_history([3, 0], trials=[10, 0])", r"trials\[1\] is 0"),
        ("BetaBinomial.from_history([3, 2], trials=[10, 9, 8])", "trials has shape"),
        ("BetaBinomial.from_history([], trials=[])", "0 studies"),
        ("BetaBinomial.from_history([1] * 5000, trials=9)", "5,000 studies"),
        ("BetaBinomial.from_history([[1, 2]], trials=9)", "one number for each study"),
        ("BetaBinomial.from_history([3], trials=9, heterogeneity_sd=0)", "heterogeneity_sd is 0"),
        ("GammaPoisson.from_history([3], exposure=9, centre=250)", "log scale"),
        ("NormalKnownVariance.from_history([3, 1], se=[1, -1], data_sd=2)", r"se\[1\] is -1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        eval(call)
