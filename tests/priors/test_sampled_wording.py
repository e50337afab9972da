"""The words and the page for numbers that have errors, from an analysis that is written by hand."""

import numpy as np
import pytest

import reports
from validation.core import analysis as records
from validation.core.claim import Claim
from validation.core.findings import Finding
from validation.core.prior_answers import Alternative, Diagnostics, ErrorCurve, TippingPoint
from validation.core.summaries import MarginalSummary
from validation.priors.result import answer
from validation.text.amounts import with_error

SUMMARY = MarginalSummary(-1.4, 0.5, -1.4, (-2.4, -0.4), (-2.4, -0.4), ((-2.4, -0.4),), False)
CURVE = ErrorCurve(np.array([0.1, 2]), np.array([0.9, 0.99]), np.full(2, 0.002), "b", "sd", 1.0)


def row(name, probability, variable=None):
    numbers = (-1.4, 0.5, -1.4, (-2.4, -0.4), probability, 0.01, 0.002, "refitted")
    return Alternative(name, *numbers, name=name, variable=variable)


class ByHand:
    def __init__(self, stated, others, trouble=None):
        self.rows = (row("stated", stated), *others)
        self.fit = Diagnostics(4, 1000, 0, 1.002, 3000, 0.8, trouble)

    def conclusion(self, ask):
        return records.Conclusion(
            claim=Claim("b[0]", 0, above=False),
            threshold=0.975,
            claim_probability=self.rows[0].claim_probability,
            claim_probability_error=0.002,
            posterior={f"b[{i}]": SUMMARY for i in range(100)},
            fit=self.fit,
        )

    def other_priors(self, ask):
        points = [
            TippingPoint("sd", 1, 0.3 - i / 1000, True, "", (0, 9), f"b[{i}]", 0.02, curve=CURVE)
            for i in range(100)
        ]
        return records.OtherPriors(alternatives=self.rows, tipping_points=tuple(points))

    def assumptions(self, ask):
        return records.Assumptions()

    def worth(self, ask):
        return records.Worth()

    def conflicts(self, ask):
        return records.Conflicts()

    def performance(self, ask):
        return records.Performance()


def checked(*args):
    return answer(ByHand(*args), records.Asker())


def test_within_two_errors_is_neither_a_reversal_nor_agreement():
    others = [row("low", 0.96), row("near", 0.972), row("high", 0.99)]
    text = "\n".join(checked(0.99, others).opening())
    assert "reversed under other priors: low (P = 0.960 ± 0.002)." in text
    assert "unchanged under the high prior." in text
    assert "too close to call under near (P = 0.972 ± 0.002)." in text
    assert "stays accepted until the sd of the prior on b[0] falls from 1 to 0.30 ± 0.02" in text
    undecided = repr(checked(0.977, others))
    assert "too close to call against the threshold" in undecided
    assert "is accepted under the high prior; it is not accepted under the low prior." in undecided
    assert not any(word in undecided for word in ("reversed", "unchanged", "reaches"))


def test_a_fit_that_failed_gives_no_number():
    check = checked(0.99, [], Finding("not finite", "b[0]"))
    assert "b[0] is not a finite number" in check.opening()[0]
    for text in (repr(check), reports.render(check)):
        assert "0.990" not in text and "What do I conclude" not in text


def test_a_hundred_coefficients_make_few_figures_and_keep_the_one_reversal_in_view():
    others = [row(f"wider b[{i}]", 0.9 if i == 77 else 0.99, f"b[{i}]") for i in range(100)]
    check = checked(0.99, others)
    assert len(reports.figures(check)) < 8
    lines = repr(check).splitlines()
    assert len(lines) < 170
    assert any(line.startswith("wider b[77]  ") for line in lines)
    assert "unchanged under 99 other priors" in repr(check)


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (0.95432, 0.0031, "0.954 ± 0.003"),
        (0.95432, 0.0096, "0.95 ± 0.01"),
        (-0.0004, 0.02, "0.00 ± 0.02"),
        (12345.6, 230, "12300 ± 200"),
        (3.216e12, 4e10, "3.22e+12 ± 4e+10"),
        (0.123456, 0, "0.1235"),
    ],
)
def test_a_number_stops_at_the_first_digit_of_its_error(value, error, text):
    assert with_error(value, error) == text
