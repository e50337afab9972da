"""From the replicates' records to findings and a verdict."""

from collections.abc import Mapping

import numpy as np

from validation.calibration import uniformity
from validation.calibration.ledger import Ledger
from validation.calibration.reading import reading
from validation.calibration.replicate import FEWEST_KEPT
from validation.calibration.result import WORST_FIRST, RankedQuantity
from validation.core.findings import Finding
from validation.core.results import Verdict
from validation.fitters.sampled import LONGEST

#: A pass allows this share of the replicates to diverge or mix slowly, and none to raise.
TROUBLED_SHARE = 0.01

_FAILING = {"miscalibrated", "ignores data"}
_UNDECIDED = {"undecided", "too few replicates", "raised", "many diverged", "many slow"}


def verdict_of(finding: Finding) -> Verdict:
    if finding.kind in _FAILING:
        return Verdict.FAIL
    return Verdict.INCONCLUSIVE if finding.kind in _UNDECIDED else Verdict.PASS


def judge_quantities(
    ledger: Ledger, labels: list[str], tolerance: float, rate: float
) -> tuple[RankedQuantity, ...]:
    """``rate`` is the false-alarm rate of each."""
    (low, high), judged = uniformity.band(ledger.total, rate), []
    for index, ranks in enumerate(np.reshape(ledger.ranks, (-1, len(labels))).T):
        counts = uniformity.counts_below(ranks)
        bound = uniformity.error_bound(counts, ledger.missing, ledger.total)
        # Replicates may raise selectively, so a failure must stand wherever their ranks would fall.
        failed = bool(np.any((counts > high) | (counts + ledger.missing < low)))
        unfailed = Verdict.PASS if bound <= tolerance else Verdict.INCONCLUSIVE
        difference = counts / (len(ranks) or np.nan) - uniformity.GRID
        judged.append(
            RankedQuantity(
                label=labels[index],
                verdict=Verdict.FAIL if failed else unfailed,
                reading=reading(ranks) if failed else None,
                ecdf_error=float(abs(difference).max()),
                error_bound=bound,
                constant=0 < len(ranks) == ledger.constant[index],
                ranks=ranks,
                difference=difference,
            )
        )
    return tuple(judged)


def rank_finding(
    quantities: tuple[RankedQuantity, ...], ledger: Ledger, tolerance: float, rate: float
) -> Finding:
    if readings := {q.label: q.reading for q in quantities if q.verdict is Verdict.FAIL}:
        return Finding("miscalibrated", details={"readings": readings})
    bound = max(quantity.error_bound for quantity in quantities)
    needed = max(uniformity.replicates_needed(tolerance, rate), int(1.5 * ledger.total))
    undecided = "undecided" if ledger.missing else "too few replicates"
    kind = "uniform" if bound <= tolerance else undecided
    return Finding(kind, size=bound, details={"tolerance": tolerance, "needed": needed})


def chain_findings(ledger: Ledger) -> list[Finding]:
    found = []
    if ledger.missing:
        usual = ledger.raised[0]
        cause = {"total": ledger.total, "error": usual.error, "alike": usual.count}
        found.append(Finding("raised", size=ledger.missing, details=cause))
    too_many = len({*ledger.divergent, *ledger.slow}) > TROUBLED_SHARE * ledger.total
    limits = {"allowed": TROUBLED_SHARE, "fewest": FEWEST_KEPT, "longest": LONGEST}
    for trouble, indices in {"diverged": ledger.divergent, "slow": ledger.slow}.items():
        if indices:
            kind = f"many {trouble}" if too_many else f"few {trouble}"
            found.append(Finding(kind, size=len(indices), details={"total": ledger.total} | limits))
    return found


def data_findings(unused: Mapping[str, tuple[int, int]], independent: bool) -> list[Finding]:
    found = []
    if counts := {name: (count, tried) for name, (count, tried) in unused.items() if count}:
        # A model that simulates itself may well observe something that informs no parameter.
        fault = independent or all(count == tried for count, tried in unused.values())
        kind = "ignores data" if fault else "ignores some of its own data"
        found.append(Finding(kind, details={"counts": counts, "independent": independent}))
    return found if independent else [*found, Finding("own simulator")]


def ordered(findings: list[Finding], ledger: Ledger) -> list[Finding]:
    """The worst first. Where most replicates raised, that leads among its equals."""
    leading = "raised" if ledger.missing > ledger.total / 2 else None
    return sorted(findings, key=lambda f: (WORST_FIRST.index(verdict_of(f)), f.kind != leading))
