"""A comparison allows 5 standard errors, a false alarm in 1.7 million; there are under 200."""

import numpy as np
import pytest
from scipy import stats

from conjugate import (
    BetaBinomial,
    DirichletMultinomial,
    GammaPoisson,
    InputError,
    LinearRegression,
    NormalKnownVariance,
)
from tests.examples import EXAMPLES
from tests.studies.designs import DESIGNS
from validation import study
from validation.studies import HeavyTails, Outliers, Overdispersion

NORMAL = NormalKnownVariance(1.2, sd=0.6, data_sd=1.7)


def usual(measure, prior, truth, n, wrong_model, **design):
    result = study(prior, truth, n, design=design, wrong_model=wrong_model, seed=1)
    assert all(row.closed_form is None for row in result.rows)
    return result.select(method="frequentist", measure=measure)[0]


@pytest.mark.parametrize(
    ("prior", "theta", "design", "variance"),
    [
        (NORMAL, 2, {"data_sd": 0.1}, 0.1**2 + 0.2**2),
        (GammaPoisson(3.5, 0.7), 0.4, {"exposure": 30}, stats.nbinom.var(4, 1 / 4) / 30**2),
        (BetaBinomial(2.5, 7), 0.2, {"trials": 9}, stats.betabinom.var(9, 0.6, 2.4) / 81),
        (
            DirichletMultinomial([2.5, 0.8, 4]),
            [0.2, 0.5, 0.3],
            {"trials": 9},
            stats.betabinom.var(9, 0.6, 2.4) / 81,
        ),
    ],
)
def test_overdispersion_gives_the_textbook_variance(prior, theta, design, variance):
    row = usual("mse", prior, {"theta": theta}, 6, Overdispersion(0.2), **design)
    assert abs(row.estimate - variance / 6) < 5 * row.mcse < 0.1 * variance / 6


def test_outliers_pull_the_mean_by_their_share():
    row = usual("bias", NORMAL, {"theta": 2}, 10, Outliers(0.1, {"theta": 32}))
    assert abs(row.estimate - 3) < 5 * row.mcse < 0.2


def test_heavy_tails_are_student_t_of_the_same_variance():
    vague = NormalKnownVariance(0, sd=1e6, data_sd=1.7)
    result = study(vague, {"theta": 2}, 1, wrong_model=HeavyTails(3), probability=0.5, seed=1)
    row = result.select(measure="coverage")[0]
    expected = 2 * stats.t.cdf(stats.norm.ppf(0.75) * np.sqrt(3), 3) - 1
    assert abs(row.estimate - expected) < 5 * row.mcse < (expected - 0.5) / 5


def test_rows_keep_their_own_covariates():
    truth, X = {"beta": [1, -2], "sigma2": 1e-12}, [[1, 0], [1, 3], [1, -1]]
    wrong = Outliers(0.3, {"sigma2": 4e-12})
    assert usual("mse", LinearRegression.reference(2), truth, 8, wrong, X=X).estimate < 1e-11


@pytest.mark.parametrize("name", EXAMPLES)
def test_outliers_at_the_truth_are_the_right_model_in_every_family(name):
    prior = EXAMPLES[name][0]
    truth = prior.sample(rng=2)
    right, wrong = (
        study(prior, truth, 8, design=DESIGNS[name], wrong_model=each, replicates=1000, seed=seed)
        for seed, each in enumerate([None, Outliers(0.3, truth)])
    )
    pairs = zip(*(each.select(method="posterior mean") for each in (right, wrong)), strict=True)
    for a, b in pairs:
        assert a.measure == "mse ratio" or abs(a.estimate - b.estimate) < 5 * np.hypot(
            a.mcse, b.mcse
        )


@pytest.mark.parametrize(
    ("make", "trials", "message"),
    [
        (lambda: HeavyTails(4), 5, "have none. Use Overdispersion or Outliers"),
        (lambda: HeavyTails(2), 5, "must exceed 2"),
        (lambda: Overdispersion(0.1), 1, "one trial cannot be overdispersed"),
        (lambda: Overdispersion(0.45), 5, "must be below 0.4"),
        (lambda: Overdispersion(-1), 5, "sd is -1"),
        (lambda: Outliers(0.1, {"mu": 3}), 5, "'mu' is not one of theta"),
        (lambda: Outliers(0.1, {"theta": 3}), 5, "between 0 and 1"),
        (lambda: Outliers(5, {"theta": 0.9}), 5, "share must be"),
    ],
)
def test_what_has_no_meaning_is_refused(make, trials, message):
    with pytest.raises(InputError, match=message):
        usual("mse", BetaBinomial(2.5, 7), {"theta": 0.2}, 6, make(), trials=trials)
