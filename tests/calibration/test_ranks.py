"""The statistics of calibration, on exact draws and made-up ranks."""

import numpy as np
import pytest
from scipy import signal, stats

from validation.calibration import ranks, uniformity, verdict
from validation.calibration.ledger import Ledger
from validation.calibration.quantities import Entry
from validation.calibration.reading import reading
from validation.core.findings import Finding


def chains(rho, shape, seed=1):
    noise = np.random.default_rng(seed).normal(size=shape) * np.sqrt(1 - rho**2)
    return signal.lfilter([1], [1, -rho], noise)


def judged(values, errors=0):
    records = [{"ranks": [value], "kept": 50, "constant": []} for value in values]
    records += [{"error": "ValueError"}] * errors
    ledger = Ledger(records, len(records), quantities=1, landmarks=0)
    entry = Entry("theta", "theta", "theta")
    return verdict.judge_quantities(ledger, [entry], 0.1, 0.001, sampled=True)[0]


def test_an_antithetic_chain_is_thinned_for_its_spread():
    assert ranks.thinning(chains(-0.9, (1, 5000))) >= 5


@pytest.mark.parametrize("kept", [1, 20])
def test_ranks_with_ties_are_uniform(kept):
    """False alarms: 1 in 10,000. Counting ties as below or above gives a p-value of 0."""
    rng = np.random.default_rng(2)
    values = rng.poisson(0.7, (20_000, kept + 1)) * 1.0
    found = ranks.fractional_ranks(values[:, 0], values[:, 1:], rng)
    assert stats.kstest(found, "uniform").pvalue > 1e-4
    assert stats.kstest((values[:, 1:] < values[:, :1]).mean(1), "uniform").pvalue < 1e-9


@pytest.mark.parametrize("size", [30, 1000])
def test_the_band_is_left_at_the_rate_computed(size):
    """False alarms: 1 in 10,000."""
    low, high = uniformity.band(size, 0.01)
    cells = np.diff(uniformity.GRID, prepend=0, append=1)
    counts = np.random.default_rng(3).multinomial(size, cells, 200_000).cumsum(1)[:, :-1]
    left = int(((counts < low) | (counts > high)).any(1).sum())
    chance = uniformity.chance_of_leaving(size, low, high)
    assert 0.009 < chance <= 0.01
    assert stats.binomtest(left, 200_000, chance).pvalue > 1e-4
    assert stats.binomtest(left, 200_000, 1.2 * chance).pvalue < 1e-4


def test_the_recursion_is_exact_at_small_rates():
    low, high = np.zeros(len(uniformity.GRID), int), np.full(len(uniformity.GRID), 1000)
    high[20] = 575
    expected = stats.binom.sf(575, 1000, 0.5)
    assert uniformity.chance_of_leaving(1000, low, high) == pytest.approx(expected, rel=1e-4)


def test_the_bound_is_clopper_and_pearsons():
    counts = np.round(uniformity.GRID * 400).astype(int)
    counts[20] = 209
    limit = stats.binomtest(209, 400, alternative="less").proportion_ci(0.99).high
    assert uniformity.error_bound(counts, 0, 400) == pytest.approx(limit - 0.5)


@pytest.mark.parametrize(
    ("shift", "sd", "words"),
    [
        (0.5, 1, "biased high"),
        (-0.5, 1, "biased low"),
        (3, 1, "biased high"),
        (0, 0.6, "too narrow"),
        (0, 1.6, "too wide"),
    ],
)
def test_readings(shift, sd, words):
    truth = np.random.default_rng(4).normal(size=1000)
    found = judged(stats.norm.cdf(truth, shift, sd))
    assert (found.verdict, found.reading) == ("fail", words)


def test_a_fault_that_is_neither_shift_nor_width():
    even = (np.arange(2000) + 0.5) / 2000
    assert reading(np.round(even * 5 - 0.5) / 5 + 0.1) == "misshapen"


def test_too_few_ranks_cannot_pass_however_even():
    assert judged((np.arange(100) + 0.5) / 100).verdict == "inconclusive"
    assert judged((np.arange(1000) + 0.5) / 1000).verdict == "pass"


def test_replicates_that_raise_selectively_neither_fail_nor_pass():
    lower_half = (np.arange(500) + 0.5) / 1000
    assert judged(lower_half).verdict == "fail"
    assert judged(lower_half, errors=500).verdict == "inconclusive"


def test_a_finding_that_is_not_known_to_be_harmless_rules_out_a_pass():
    kinds = ("uniform", "of a new kind", "miscalibrated")
    assert [verdict.verdict_of(Finding(kind)) for kind in kinds] == ["pass", "inconclusive", "fail"]
