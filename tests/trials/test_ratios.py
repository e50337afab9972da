"""Results given as a table, or as a ratio with its interval."""

import numpy as np
import pytest

from conjugate import InputError, NormalKnownVariance
from validation import check_prior

WIDE = NormalKnownVariance(0, sd=100)


@pytest.mark.parametrize(
    "summary",
    [
        {"events": [0, 0], "patients": [10000, 100]},
        {"events": [0, 9], "patients": [100, 100]},
        {"table": [[12, 0], [30, 20]]},
        # The halves give P(ratio > 1) = 0.996, and the table's own likelihood 0.86.
        {"events": [1, 30], "patients": [50, 10000]},
    ],
)
def test_a_sparse_table_is_sent_to_beta_arms(summary):
    with pytest.raises(InputError, match="give each group a BetaBinomial prior"):
        check_prior(WIDE, summary=summary, claim="exp(theta) < 1")


@pytest.mark.parametrize(
    ("ratio", "interval"),
    [(0.56, (0.55, 1.2)), (0.6, (0.2, 1.0)), (3.9, (1.1, 4.4)), (0.3, (0.05, 1.2))],
)
def test_an_interval_that_is_not_about_its_ratio(ratio, interval):
    with pytest.raises(InputError, match="is centred on a ratio of"):
        WIDE.update_summary(ratio=ratio, interval=interval)


@pytest.mark.parametrize(
    ("ratio", "interval"),
    [
        (1.02, (1.01, 1.04)),
        (1.2, (1.1, 1.4)),
        (0.33, (0.06, 1.35)),
        (2, (1, 4)),
        (1 / 3, (1 / 9, 1)),
    ],
)
def test_a_rounded_interval_comes_back(ratio, interval):
    found = WIDE.update_summary(ratio=ratio, interval=interval).marginal("theta").interval()
    assert found == pytest.approx(np.log(interval), abs=0.051 * np.ptp(np.log(interval)))


@pytest.mark.parametrize("claim", ["theta < 1", "exp(theta) < 1"])
def test_a_log_ratio_is_called_one(claim):
    check = check_prior(WIDE, summary={"ratio": 1.3, "interval": (1.1, 1.54)}, claim=claim)
    assert check.opening()[0].startswith("theta is a log ratio")
    assert check.to_dict()["log_ratios"] == ["theta"]
    assert "theta < 1" not in check.describe()
    assert "\ntheta (log ratio) " in check.describe()
    assert "normal approximation" in check.paragraph()
    assert "exact" not in check.paragraph()


def test_an_estimate_need_not_be_a_log_ratio():
    check = check_prior(WIDE, summary={"estimate": 0.26, "se": 0.09}, claim="theta < 1")
    assert "log ratio" not in check.describe()
