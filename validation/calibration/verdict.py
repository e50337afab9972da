"""From the replicates' records to findings and a verdict."""

import numpy as np
from scipy import stats

from conjugate.arrays import Array
from validation.calibration import uniformity
from validation.calibration.ledger import Ledger
from validation.calibration.quantities import Entry
from validation.calibration.reading import reading
from validation.calibration.result import WORST_FIRST, RankedQuantity, shown
from validation.core.findings import Finding
from validation.core.fitter import FEWEST_KEPT
from validation.core.results import Verdict

#: A pass allows this share of the replicates to diverge, mix slowly or be spoilt by rounding.
TROUBLED_SHARE = 0.01
#: A sampler struggles, too, where more than this share of its chains diverge at first.
_STRUGGLING_SHARE = 0.2

#: The most often that draws which ignore the data seem to follow the truth.
_UNRESPONSIVE_PASSES = 1e-4

_FAILING = {"miscalibrated", "ignores data"}
#: The kinds that a pass can have beside it. Any other rules one out.
_HARMLESS = {
    "uniform",
    "few rounded",
    "few diverged",
    "few slow",
    "retried",
    "turned",
    "more chains",
    "region",
    "try given data",
    "sampler at fault",
    "predictive nodes",
    "ignores some of its own data",
    "prior reads data",
    "total size",
    "own simulator",
}


def verdict_of(finding: Finding) -> Verdict:
    if finding.kind in _FAILING:
        return Verdict.FAIL
    return Verdict.PASS if finding.kind in _HARMLESS else Verdict.INCONCLUSIVE


def _too_many(ledger: Ledger) -> bool:
    return len(ledger.where("slow")) > _allowance(ledger)


def _allowance(ledger: Ledger) -> float:
    others = ledger.flags["diverged"] | ledger.flags["rounded"]
    return TROUBLED_SHARE * ledger.total - int(others.sum())


def room_for_slow_chains(ledger: Ledger) -> float:
    """How many a pass allows. It is negative where other trouble rules one out."""
    return -1 if ledger.missing > len(ledger.where("rounded")) else _allowance(ledger)


def _doubtful(ledger: Ledger, sampled: bool) -> Array:
    """The replicates whose ranks cannot convict, wherever they fall.

    Replicates may raise selectively. And where our sampler plainly struggles, its troubled chains
    say no more than that it does.
    """
    flags = ledger.flags
    if sampled and (_too_many(ledger) or flags["retried"].mean() > _STRUGGLING_SHARE):
        return flags["raised"] | flags["diverged"] | flags["slow"] | flags["retried"]
    return flags["raised"]


def judge_quantities(
    ledger: Ledger, entries: list[Entry], tolerance: float, rate: float, sampled: bool
) -> tuple[RankedQuantity, ...]:
    """``rate`` is the false-alarm rate of each."""
    low, high = uniformity.band(ledger.total, rate)

    def leaves_band(ranks: Array) -> bool:
        counts, unknown = uniformity.counts_below(ranks), ledger.total - len(ranks)
        return bool(np.any((counts > high) | (counts + unknown < low)))

    trusted, judged = ledger.ranks[~_doubtful(ledger, sampled)], []
    for index, ranks in enumerate(ledger.finished(ledger.ranks).T):
        counts = uniformity.counts_below(ranks)
        bound = uniformity.error_bound(counts, ledger.missing, ledger.total)
        uneven, failed = leaves_band(ranks), leaves_band(trusted[:, index])
        unfailed = Verdict.PASS if bound <= tolerance and not uneven else Verdict.INCONCLUSIVE
        difference = counts / (len(ranks) or np.nan) - uniformity.GRID
        judged.append(
            RankedQuantity(
                label=entries[index].label,
                variable=entries[index].variable,
                numbered=entries[index].numbered,
                verdict=Verdict.FAIL if failed else unfailed,
                reading=reading(ranks) if uneven else None,
                ecdf_error=float(abs(difference).max()),
                error_bound=bound,
                constant=0 < len(ranks) == ledger.constant[index],
                ranks=ranks,
                difference=difference,
            )
        )
    return tuple(judged)


def rank_finding(
    quantities: tuple[RankedQuantity, ...],
    ledger: Ledger,
    names: list[str],
    tolerance: float,
    rate: float,
) -> Finding:
    if readings := {q.label: q.reading for q in shown(quantities) if q.verdict is Verdict.FAIL}:
        return Finding("miscalibrated", details={"readings": readings})
    if readings := {q.label: q.reading for q in shown(quantities) if q.reading}:
        return Finding("uneven", details={"readings": readings})
    bound = max(quantity.error_bound for quantity in quantities)
    needed = max(uniformity.replicates_needed(tolerance, rate), int(1.5 * ledger.total))
    undecided = "undecided" if ledger.missing or ledger.stopped else "too few replicates"
    kind = "uniform" if bound <= tolerance else undecided
    return Finding(
        kind, size=bound, details={"names": names, "tolerance": tolerance, "needed": needed}
    )


def chain_findings(ledger: Ledger, sampled: bool) -> list[Finding]:
    """``sampled`` is False for a user's function, which cannot be run again in another way."""
    found = []
    if ledger.missing:
        usual = ledger.raised[0]
        cause = {"total": ledger.total, "error": usual.error, "alike": usual.count}
        harmless = ledger.missing == len(ledger.where("rounded")) and not _too_many(ledger)
        kind = "few rounded" if harmless else "raised"
        found.append(Finding(kind, size=ledger.missing, details=cause))
    details = {"total": ledger.total, "allowed": TROUBLED_SHARE, "fewest": FEWEST_KEPT}
    details["sampled"] = sampled
    for trouble in ("diverged", "slow"):
        if count := len(ledger.where(trouble)):
            kind = f"many {trouble}" if _too_many(ledger) else f"few {trouble}"
            found.append(Finding(kind, size=count, details=details))
    if count := len(ledger.where("retried")):
        found.append(Finding("retried", size=count, details=details))
    return found


def responds(ledger: Ledger) -> bool:
    """Whether the draws follow the truth at all. Draws from the prior would not."""
    truth, medians, sizes = (
        ledger.finished(ledger.marks[k]) for k in ("truth", "medians", "sizes")
    )
    ours = stats.zscore(stats.rankdata(np.hstack([truth, abs(truth)]), axis=0))
    theirs = stats.zscore(stats.rankdata(np.hstack([medians, sizes]), axis=0))
    limit = stats.norm.isf(_UNRESPONSIVE_PASSES / ours.shape[1])
    return bool(np.any((ours * theirs).sum(0) > limit * np.sqrt(len(truth))))


def ordered(findings: list[Finding], ledger: Ledger) -> list[Finding]:
    """The worst first. Where most replicates raised, that leads among its equals."""
    places = {"raised": -1 if ledger.missing > ledger.total / 2 else 0, "own simulator": 1}
    if ledger.stopped:
        places["stopped"] = -1
        # That so few ranks show no fault says nothing.
        findings = [finding for finding in findings if finding.kind != "undecided"]
    return sorted(findings, key=lambda f: (WORST_FIRST.index(verdict_of(f)), places.get(f.kind, 0)))
