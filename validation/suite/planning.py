"""Which cases a run of the suite holds, and how hard each is sampled."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from conjugate import FAMILIES
from validation.core.seeds import stream
from validation.suite import quadrature_cases, sweep
from validation.suite.case import Case
from validation.suite.case_run import CaseResult, run_case
from validation.suite.quadrature_cases import QuadratureCase
from validation.verdict import effort
from validation.verdict.draws.result import Standard

SIMULATED_CASES = 16
# PyMC's samplers take a hundred times as long as nutpie, so they get only the first of the sweep.
_SIMULATED_FOR_SLOW_SAMPLERS = 1
#: Of 5,000 chains on these cases, the slowest reached its posterior in 170 steps.
NUTPIE_TUNING = 600


@dataclass(frozen=True)
class Planned:
    family: str
    sampler: str
    textbook: bool
    index: int

    def build(self, seed: int) -> Case | QuadratureCase:
        if self.textbook:
            return _fixed_cases(self.family)[self.index]
        return sweep.simulated_case(self.family, self.index, seed)

    def run(self, seed: int, standard: Standard) -> CaseResult:
        own_seed = int(
            stream(seed, self.family, self.sampler, self.textbook, self.index).integers(2**31)
        )
        tuning = {"tune": NUTPIE_TUNING} if self.sampler == "nutpie" else {}
        how = effort.Effort(standard, own_seed, self.sampler, **tuning)
        return run_case(partial(self.build, seed), self.family, how)


def _fixed_cases(family: str) -> Sequence[Case | QuadratureCase]:
    return quadrature_cases.CASES.get(family) or sweep.textbook_cases(family)


def plan(families: Sequence[str], samplers: Sequence[str], simulated: int | None) -> list[Planned]:
    def sweep_size(sampler: str) -> int:
        default = SIMULATED_CASES if sampler == "nutpie" else _SIMULATED_FOR_SLOW_SAMPLERS
        return default if simulated is None else simulated

    return [
        Planned(family, sampler, textbook, index)
        for family in families
        for sampler in samplers
        for textbook, size in (
            (True, len(_fixed_cases(family))),
            (False, sweep_size(sampler) if family in FAMILIES else 0),
        )
        for index in range(size)
    ]
