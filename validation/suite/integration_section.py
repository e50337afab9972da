"""Hold ``integrate``, and the error that it claims, against the exact answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from conjugate.joint import Joint
from validation.core.results import Verdict
from validation.core.seeds import stream
from validation.references.numerical import NumericalPosterior
from validation.references.weighted import half_width
from validation.suite import quadrature_cases, sweep

HEADER = ["case", "largest error (sd)", "claimed (sd)", "log evidence off by", "claimed"]
_PRECISION = 0.02
_SIMULATED = 2
#: The share of errors that may lie outside their 95% intervals.
_OUTSIDE = 0.05


@dataclass(frozen=True)
class Integrated:
    name: str
    reliable: bool
    #: How far each mean, each sd and the log evidence is from exact, in claimed errors.
    misses: tuple[float, ...] = ()
    #: Of a mean or an sd, in sds.
    largest_error: float = np.nan
    claimed_error: float = np.nan
    evidence_error: float = np.nan
    claimed_evidence_error: float = np.nan
    #: The independent scrambles that the claimed errors come from.
    groups: int = 0
    raised: str | None = None


@dataclass(frozen=True)
class IntegrationSection:
    verdict: Verdict
    reasons: tuple[str, ...]
    cases: tuple[Integrated, ...]

    def rows(self) -> list[list[str]]:
        """Under ``HEADER``."""
        rows = []
        for case in self.cases:
            errors = [case.largest_error, case.claimed_error]
            errors += [case.evidence_error, case.claimed_evidence_error]
            cells = [f"{error:.2g}" if np.isfinite(error) else "n/a" for error in errors]
            rows.append([case.name, *(cells if case.reliable else ["not reliable", "", "", ""])])
        return rows


def held_against(
    name: str, result: NumericalPosterior, exact: Joint, log_evidence: float
) -> Integrated:
    if not result.reliable or result.weighing.points is None:
        return Integrated(name, reliable=False)
    misses, in_sds = [], []
    for label in exact.labels:
        ours, right = result.marginal(label), exact.marginal(label)
        for error, claimed in (
            (ours.mean() - right.mean(), ours.mean_error()),
            (ours.std() - right.std(), ours.std_error()),
        ):
            # A moment that integrate declines to give claims nothing.
            if np.isfinite(claimed):
                misses.append(float(np.nan_to_num(abs(error) / claimed, nan=np.inf)))
                in_sds.append(float(abs(error) / right.std()))
    off = abs(result.log_evidence - log_evidence)
    return Integrated(
        name,
        reliable=True,
        misses=(*misses, off / result.log_evidence_error),
        largest_error=max(in_sds, default=np.nan),
        claimed_error=result.error,
        evidence_error=off,
        claimed_evidence_error=result.log_evidence_error,
        groups=len(result.weighing.points.weights),
    )


def integrate_family(family: str, seed: int) -> list[Integrated]:
    """A case that raises is recorded, so that the rest still run."""
    from validation.references.integration import integrate_target

    if family == quadrature_cases.HISTORY:
        return []
    found = []
    for index in range(len(quadrature_cases.CASES.get(family, ())) or _SIMULATED):
        name = f"A case of {family}"
        try:
            name, target, exact, log_evidence = _problem(family, index, seed)
            own_seed = int(stream(seed, "integrate", name).integers(2**31))
            result = integrate_target(target, _PRECISION, own_seed)
            found.append(held_against(name, result, exact, log_evidence))
        except Exception as error:
            found.append(Integrated(name, False, raised=f"{type(error).__name__}: {error!s:.300}"))
    return found


def _problem(family: str, index: int, seed: int) -> tuple[str, Any, Joint, float]:
    """A name, the model with its data, the exact posterior and the exact log evidence."""
    from mcmc_models.targets import target_of
    from validation.fitters.bridge import target_for

    if family == quadrature_cases.TEXTBOOK:
        textbook = quadrature_cases.CASES[family][index]
        exact: Any
        exact, model = textbook.build()
        return textbook.name, target_of(model), exact, exact.log_evidence
    case = sweep.simulated_case(family, index, seed)
    prior, data = case.prior, case.prior.observe(**case.data)
    evidence = float(prior.log_normaliser(data))
    return case.name, target_for(prior, data), prior.update(**data), evidence


def judge_integration(cases: Sequence[Integrated], false_alarm: float) -> IntegrationSection:
    """Half of ``false_alarm`` goes to a gross miss, and half to too many small ones."""
    if raised := [f"Integrating “{c.name}” raised {c.raised}" for c in cases if c.raised]:
        return IntegrationSection(Verdict.FAIL, tuple(raised[:5]), tuple(cases))
    reliable = [case for case in cases if case.reliable]
    if not reliable:
        reason = "integrate called none of its answers reliable, so none was tested."
        return IntegrationSection(Verdict.INCONCLUSIVE, (reason,), tuple(cases))
    misses = np.concatenate([case.misses for case in reliable])
    wrong = []
    for case in reliable:
        limit = stats.t.isf(false_alarm / (4 * misses.size), case.groups - 1)
        if max(case.misses) * half_width(case.groups) > limit:
            miss = f"{max(case.misses):.2g} times its claimed error"
            wrong.append(f"integrate is off by {miss} in “{case.name}”.")
    # The estimates of one case share their points, so only the first of each is counted.
    outside = sum(case.misses[0] > 1 for case in reliable)
    if stats.binom.sf(outside - 1, len(reliable), _OUTSIDE) < false_alarm / 2:
        wrong.append(f"integrate's 95% intervals miss in {outside} of {len(reliable)} cases.")
    if wrong:
        return IntegrationSection(Verdict.FAIL, tuple(wrong[:5]), tuple(cases))
    reason = (
        f"integrate agrees with the exact answer in all {len(reliable)} of {len(cases)} cases that "
        f"it called reliable: its 95% intervals hold {(misses <= 1).sum()} of {misses.size} means, "
        "sds and log evidences."
    )
    return IntegrationSection(Verdict.PASS, (reason,), tuple(cases))
