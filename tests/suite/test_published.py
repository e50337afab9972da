import mpmath as mp
import pytest

from conjugate import FAMILIES, BetaBinomial
from validation.suite import sweep
from validation.suite.case import Published, hdi_end, mean
from validation.suite.case_run import published_value

CASES = [case for family in FAMILIES for case in sweep.textbook_cases(family) if case.published]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_published_value_comes_out_to_its_printed_digits(case):
    posterior = case.prior.update(**case.data)
    for entry in case.published:
        assert published_value(entry, posterior, None).agrees, entry
        if entry.corrected:
            right = float(entry.quantity.exact(posterior))
            assert right != pytest.approx(float(entry.printed), abs=5e-5), "this is no slip"


def test_a_wrong_last_digit_does_not_agree():
    assert published_value(Published(mean(), "0.250"), BetaBinomial(3, 9), None).agrees
    assert not published_value(Published(mean(), "0.251"), BetaBinomial(3, 9), None).agrees


def test_the_correction_to_hoffs_hdi_is_mpmaths():
    def conditions(low, high):
        equal_density = low**2 * (1 - low) ** 8 - high**2 * (1 - high) ** 8
        return equal_density, mp.betainc(3, 9, low, high, regularized=True) - 0.95

    high = float(mp.findroot(conditions, (0.04, 0.48))[1])
    assert round(high, 4) == 0.4837
    assert hdi_end(1).exact(BetaBinomial(3, 9)) == pytest.approx(high, rel=1e-10)
