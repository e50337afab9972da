"""Where the density check cannot tell, it says so, and neither passes nor accuses."""

from functools import partial

import pymc as pm
import pytest

from conjugate import NormalKnownVariance
from mcmc_models.compiler.program import Program
from validation.suite.quadrature_cases import CASES
from validation.verdict.density.check import check_density


@pytest.fixture(scope="module")
def bounded_normal():
    with pm.Model() as model:
        centre, sd, lower = pm.Data("centre", 0.0), pm.Data("sd", 1.0), pm.Data("lower", -50.0)
        pm.TruncatedNormal("theta", centre, sd, lower=lower)
    return Program(model)


def check(program, centre, sd, lower):
    target = program.bind({"centre": centre, "sd": sd, "lower": lower})
    return check_density(target, NormalKnownVariance(centre, sd=sd, data_sd=1), target.constrain)


def test_a_bound_beyond_every_point_passes(bounded_normal):
    assert check(bounded_normal, 0.7, 1.3, -50.0).verdict == "pass"


def test_a_bound_that_hides_a_few_points_is_inconclusive(bounded_normal):
    result = check(bounded_normal, 0.7, 1.3, -2.0)
    assert (result.verdict, result.finding.kind) == ("inconclusive", "unreached")
    assert result.points == 48 - result.finding.size
    assert 0 < result.finding.size < 24


def test_a_bound_that_hides_nearly_all_points_is_inconclusive(bounded_normal):
    result = check(bounded_normal, 0.7, 1.3, 4.0)
    assert (result.verdict, result.finding.kind, result.points) == ("inconclusive", "unreached", 0)
    assert "Is a variable bounded" in result.reasons[0]


def test_rounding_that_would_hide_a_fault_is_inconclusive(bounded_normal):
    result = check(bounded_normal, 1e13, 1.3, 1e13 - 50)
    assert (result.verdict, result.finding.kind) == ("inconclusive", "blurred density")
    assert result.resolution > 0.01


def test_a_point_at_which_rounding_would_hide_a_fault_is_not_counted_as_equal():
    """One of the 48 lies so deep in the funnel that the exact density is good only to 58."""
    exact, model = CASES["NonConjugate"][2].build()
    target = Program(model).bind()
    result = check_density(target, exact, partial(target.constrain, names=["tau", "mu", "theta"]))
    assert (result.verdict, result.points) == ("pass", 47)
    assert "at 47 points" in result.reasons[0]
    assert result.error < 1e-4
