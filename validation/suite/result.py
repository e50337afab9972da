"""What a run of the suite returns."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from validation.core.results import Result, Verdict
from validation.suite.case_run import CaseResult
from validation.suite.integration_section import IntegrationSection
from validation.suite.property_run import PropertyResult
from validation.suite.quadrature_cases import HISTORY
from validation.suite.risk_section import RiskSection
from validation.text import wording

_WORST_FIRST = [Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.PASS]
SAMPLER_HEADER = [
    "sampler",
    "pass",
    "fail",
    "inconclusive",
    "largest error (sd)",
    "median ESS a second",
]


@dataclass(frozen=True, repr=False)
class SuiteRun(Result):
    """What `validation.validate` found.

    Attributes
    ----------
    verdict : Verdict
        The worst among the cases, the properties, the study and the check of ``integrate``.
    seed : int
        Repeats the run.
    tolerance : float
        The error in the draws that a case's pass rules out, in posterior sds.
    false_alarm : float
        The most probability that the whole run fails when everything is right.
    cases : tuple of CaseResult
        One for each case and sampler. Its ``comparison`` is as `validation.compare` returns.
    properties : tuple of PropertyResult
        One for each family and property of its closed forms, with any counterexample.
    risk : RiskSection or None
        The study of bias and MSE; None where the normal model was not among the families.
    integration : IntegrationSection or None
        `validation.integrate` and its claimed errors, held against the exact answers.

    Examples
    --------
    >>> import validation
    >>> run = validation.validate(["GammaPoisson"], seed=1, simulated=0, workers=1)
    >>> [case.name for case in run.cases if case.verdict != "pass"]
    []
    """

    verdict: Verdict
    seed: int
    tolerance: float
    false_alarm: float
    cases: tuple[CaseResult, ...]
    properties: tuple[PropertyResult, ...]
    risk: RiskSection | None
    integration: IntegrationSection | None

    @property
    def samplers(self) -> list[str]:
        return list(dict.fromkeys(case.sampler for case in self.cases))

    @property
    def timed(self) -> bool:
        return any(case.ess_per_second for case in self.cases)

    def worst_first(self) -> list[CaseResult]:
        """Then textbook cases, then the rest."""
        return sorted(self.cases, key=lambda c: (_WORST_FIRST.index(c.verdict), c.source is None))

    def by_family(self) -> dict[str, list[CaseResult]]:
        families: dict[str, list[CaseResult]] = {}
        for case in self.cases:
            families.setdefault(case.family, []).append(case)
        return families

    def _closest_call(self) -> list[str]:
        passed = [case for case in self.cases if case.verdict is Verdict.PASS]
        if not passed:
            return []
        case = max(passed, key=lambda case: case.largest_error or 0)
        return [
            f"The closest call among the passes is “{case.name}”, whose largest error is "
            f"{case.largest_error:.3f} sd."
        ]

    def sentences(self) -> list[str]:
        total, count = len(self.cases), Counter(case.verdict for case in self.cases)
        broken = [each for each in self.properties if each.verdict is not Verdict.PASS]
        if self.verdict is Verdict.PASS:
            first = (
                "Pass: MCMC agrees with the exact posterior in all "
                f"{wording.counted(total, 'case')}."
            )
        else:
            first = (
                f"{self.verdict.title()}: of {wording.counted(total, 'case')}, "
                f"{count[Verdict.FAIL]} failed, {count[Verdict.INCONCLUSIVE]} could not be decided "
                f"and {count[Verdict.PASS]} passed."
            )
            if broken:
                first += " Some properties do not hold."
            if self.risk and self.risk.verdict is Verdict.FAIL:
                first += " The study of MSE and bias disagrees with its closed forms."
            if self.integration and self.integration.verdict is not Verdict.PASS:
                first += " integrate is not shown to agree with the exact answers."
        examples = sum(each.examples for each in self.properties)
        held = [f"Every property held, on {examples:,} generated examples."] if examples else []
        history = "The priors from history are checked by their draws' marginals alone."
        return [
            first,
            "In a case that passes, the PyMC model's density equals the exact one, and the draws' "
            "location, spread, shape, tails and dependence are right to within "
            f"{self.tolerance:g} sd. If all is right, a run like this fails with probability at "
            f"most {self.false_alarm:g}.",
            *([history] if HISTORY in self.by_family() else []),
            *self._closest_call(),
            *(f"Not true of {p.family}: {p.name}. {p.counterexample}" for p in broken[:5]),
            *([] if broken else held),
            *(self.risk.reasons if self.risk else ()),
            *(self.integration.reasons if self.integration else ()),
        ]

    def sampler_rows(self) -> list[list[str]]:
        """Over the cases that every sampler ran."""
        runs = Counter(case.name for case in self.cases)
        rows = []
        for sampler in self.samplers:
            own = [
                c for c in self.cases if c.sampler == sampler and runs[c.name] >= len(self.samplers)
            ]
            errors = [case.largest_error for case in own if case.largest_error is not None]
            speeds = [case.ess_per_second for case in own if case.ess_per_second]
            counts = Counter(case.verdict for case in own)
            rows.append([
                sampler,
                *(str(counts[verdict]) for verdict in Verdict),
                f"{max(errors):.3f}" if errors else "n/a",
                f"{np.nanmedian(speeds):,.0f}" if speeds else "n/a",
            ])  # fmt: skip
        return rows

    def describe(self) -> str:
        lines = self.sentences()
        for case in self.worst_first()[:20]:
            if case.verdict is not Verdict.PASS:
                lines.append(f"  {case.verdict}: {case.name} ({case.sampler}). {case.reasons[0]}")
        if self.timed:
            lines.append(wording.table(SAMPLER_HEADER, self.sampler_rows()))
        return "\n".join([*lines, f"Seed {self.seed}."])
