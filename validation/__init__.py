"""Hold samplers, models and priors against exact answers.

Names load on first use, so that work which samples nothing never imports PyMC.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from validation.calibration.run import assert_calibrated, sbc
    from validation.core.results import Verdict
    from validation.prior_checks import check_prior
    from validation.references.integration import integrate
    from validation.studies.run import study
    from validation.suite.run import validate
    from validation.trials.earlier_studies import history
    from validation.trials.plans import plan
    from validation.verdict.checks import assert_agrees, check_model, compare, cross_validate

_HOMES = {
    "Verdict": "core.results",
    "assert_agrees": "verdict.checks",
    "assert_calibrated": "calibration.run",
    "check_model": "verdict.checks",
    "check_prior": "prior_checks",
    "compare": "verdict.checks",
    "cross_validate": "verdict.checks",
    "integrate": "references.integration",
    "history": "trials.earlier_studies",
    "plan": "trials.plans",
    "sbc": "calibration.run",
    "study": "studies.run",
    "validate": "suite.run",
}

__all__ = [
    "Verdict",
    "assert_agrees",
    "assert_calibrated",
    "check_model",
    "check_prior",
    "compare",
    "cross_validate",
    "history",
    "integrate",
    "plan",
    "sbc",
    "study",
    "validate",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'validation' has no attribute {name!r}")
    return getattr(import_module(f"validation.{_HOMES[name]}"), name)
