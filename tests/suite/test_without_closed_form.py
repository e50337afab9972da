"""The suite's cases against quadrature, and its check of ``integrate``."""

from dataclasses import replace

import pytest

from conjugate.quadrature.textbook import SemiconjugateNormal
from mcmc_models.targets import target_of
from validation.references.integration import integrate
from validation.suite import quadrature_cases
from validation.suite.case import column
from validation.suite.case_run import run_case
from validation.suite.integration_section import held_against, judge_integration
from validation.verdict.draws.result import Standard
from validation.verdict.effort import Effort

EFFORT = Effort(Standard(0.1, 1e-4), seed=1)
WINGS, _, SCHOOLS = quadrature_cases.CASES["NonConjugate"]
SPONDYLITIS = quadrature_cases.CASES["History"][0]


@pytest.fixture(scope="module")
def wings():
    return WINGS.build()


def other_prior():
    return SemiconjugateNormal(column("wings.csv", "wing"), 1.9, 0.95, 1.0, 0.03)


@pytest.mark.parametrize("case", [WINGS, SCHOOLS, SPONDYLITIS], ids=lambda case: case.name)
def test_a_case_passes_against_quadrature(case):
    result = run_case(lambda: case, "group", EFFORT)
    assert (result.verdict, result.comparison.evidence) == ("pass", "quadrature")


def test_another_prior_fails_both_checks(wings):
    case = replace(WINGS, build=lambda: (other_prior(), wings[1]))
    result = run_case(lambda: case, "group", EFFORT).comparison
    assert (result.density_check.verdict, result.draws_check.verdict) == ("fail", "fail")


def test_another_heterogeneity_prior_fails():
    margins, model = SPONDYLITIS.build()
    model.set_data("heterogeneity_sd", 0.4)
    assert target_of(model).data["heterogeneity_sd"] == 0.4
    case = replace(SPONDYLITIS, build=lambda: (margins, model))
    assert run_case(lambda: case, "group", EFFORT).verdict == "fail"


def test_the_check_of_integrate_fails_a_wrong_answer_and_an_understated_error(wings):
    exact, model = wings
    result = integrate(model, 0.02, seed=1)
    right = held_against("wings", result, exact, exact.log_evidence)
    assert judge_integration([right], 1e-5).verdict == "pass"
    for wrong in (
        held_against("wings", result, other_prior(), exact.log_evidence),
        held_against("wings", result, exact, exact.log_evidence + 0.1),
    ):
        assert judge_integration([wrong], 1e-5).verdict == "fail"
    slightly_outside = replace(right, misses=(1.5,))
    assert judge_integration([slightly_outside], 1e-5).verdict == "pass"
    assert judge_integration([slightly_outside, right] * 12, 1e-5).verdict == "fail"
    assert judge_integration([replace(right, reliable=False)], 1e-5).verdict == "inconclusive"
