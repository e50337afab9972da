"""From the replicates' records to a verdict and its reasons."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from conjugate.arrays import Array
from validation.calibration import uniformity
from validation.calibration.reading import reading
from validation.calibration.replicate import FEWEST_KEPT, LENGTHS
from validation.calibration.result import WORST_FIRST, Raised, RankedQuantity
from validation.core.results import Verdict

#: A pass allows this share of the replicates to diverge or mix slowly, and none to raise.
TROUBLED_SHARE = 0.01

type Finding = tuple[Verdict, str]


@dataclass
class Tally:
    """The records of a run, without their draws."""

    total: int = 0
    ranks: list[Array] = field(default_factory=list)
    kept: list[int] = field(default_factory=list)
    constant: Counter[int] = field(default_factory=Counter)
    divergent: list[int] = field(default_factory=list)
    slow: list[int] = field(default_factory=list)
    errors: dict[str, list[int]] = field(default_factory=dict)
    lengthened: int = 0

    def add(self, record: Mapping[str, Any]) -> None:
        index, self.total = self.total, self.total + 1
        if "error" in record:
            self.errors.setdefault(record["error"], []).append(index)
            return
        self.ranks.append(np.array(record["ranks"]))
        self.kept.append(record["kept"])
        self.constant.update(record["constant"])
        self.lengthened += record["lengthened"]
        self.divergent += [index] * record["diverged"]
        self.slow += [index] * (record["kept"] < FEWEST_KEPT)

    @property
    def missing(self) -> int:
        return self.total - len(self.ranks)

    @property
    def raised(self) -> tuple[Raised, ...]:
        each = (Raised(error, len(where), where[0]) for error, where in self.errors.items())
        return tuple(sorted(each, key=lambda raised: -raised.count))


def judge_quantities(
    tally: Tally, labels: list[str], tolerance: float, rate: float
) -> tuple[RankedQuantity, ...]:
    """``rate`` is the false-alarm rate of each."""
    (low, high), judged = uniformity.band(tally.total, rate), []
    for index, ranks in enumerate(np.reshape(tally.ranks, (-1, len(labels))).T):
        counts = uniformity.counts_below(ranks)
        bound = uniformity.error_bound(counts, tally.missing, tally.total)
        # Replicates may raise selectively, so a failure must stand wherever their ranks would fall.
        failed = bool(np.any((counts > high) | (counts + tally.missing < low)))
        unfailed = Verdict.PASS if bound <= tolerance else Verdict.INCONCLUSIVE
        difference = counts / (len(ranks) or np.nan) - uniformity.GRID
        judged.append(
            RankedQuantity(
                label=labels[index],
                verdict=Verdict.FAIL if failed else unfailed,
                reading=reading(ranks) if failed else None,
                ecdf_error=float(abs(difference).max()),
                error_bound=bound,
                constant=0 < len(ranks) == tally.constant[index],
                ranks=ranks,
                difference=difference,
            )
        )
    return tuple(judged)


def rank_findings(
    quantities: tuple[RankedQuantity, ...], tally: Tally, tolerance: float, rate: float
) -> list[Finding]:
    if failed := [f"{q.label} is {q.reading}" for q in quantities if q.verdict is Verdict.FAIL]:
        return [(Verdict.FAIL, f"The posterior is not calibrated: {_some(failed)}.")]
    bound = max(quantity.error_bound for quantity in quantities)
    if bound <= tolerance:
        text = f"The ranks look uniform, and every ECDF is within {bound:.3f} of it"
        return [(Verdict.PASS, f"{text} (tolerance {tolerance:g}).")]
    needed = max(uniformity.replicates_needed(tolerance, rate), int(1.5 * tally.total))
    advice = "" if tally.missing else f" About {needed:,} replicates would decide."
    text = f"No fault shows, but an ECDF could be off by {bound:.3f}, beyond the tolerance"
    return [(Verdict.INCONCLUSIVE, f"{text} of {tolerance:g}.{advice}")]


def raised_text(tally: Tally) -> str:
    usual = tally.raised[0]
    which = "" if usual.count == tally.missing else "most often "
    return (
        f"{tally.missing:,} of {tally.total:,} replicates raised an error ({which}{usual.error})."
    )


def ordered(findings: list[Finding], tally: Tally) -> list[Finding]:
    """The worst first. Where most replicates raised, nothing else can be read without that."""
    findings = sorted(findings, key=lambda finding: WORST_FIRST.index(finding[0]))
    if tally.missing > tally.total / 2:
        raised = next(each for each in findings if each[1].startswith(raised_text(tally)))
        findings.remove(raised)
        if findings[0][0] is Verdict.FAIL:
            return [(Verdict.FAIL, f"{findings[0][1]} {raised_text(tally)}"), *findings[1:]]
        return [raised, *findings]
    return findings


def chain_findings(tally: Tally) -> list[Finding]:
    found, total = [], tally.total
    if tally.missing:
        found.append((Verdict.INCONCLUSIVE, f"{raised_text(tally)} A pass allows none."))
    too_many = len({*tally.divergent, *tally.slow}) > TROUBLED_SHARE * total
    troubles = {
        "diverged": (tally.divergent, "Raise target_accept, or reparameterise the model"),
        f"kept fewer than {FEWEST_KEPT} independent draws at {LENGTHS[-1]} times the length": (
            tally.slow,
            "Reparameterise the model, or raise draws and tune",
        ),
    }
    for trouble, (indices, remedy) in troubles.items():
        text = f"{len(indices):,} of {total:,} chains {trouble}"
        if indices and too_many:
            limit = f"a pass allows trouble in {TROUBLED_SHARE:.0%}"
            found.append((Verdict.INCONCLUSIVE, f"{text}; {limit}. {remedy}."))
        elif indices:
            found.append((Verdict.PASS, f"{text}; their ranks are included."))
    return found


def data_findings(unused: Mapping[str, tuple[int, int]], independent: bool) -> list[Finding]:
    found = []
    if ignored := [f"{n} of {of} values tried in {k}" for k, (n, of) in unused.items() if n]:
        # A model that simulates itself may well observe something that informs no parameter.
        fault = independent or all(count == tried for count, tried in unused.values())
        text = f"The likelihood ignores data: {_some(ignored)} have no effect on the posterior."
        text += " If that is meant, simulate only what the model observes." * independent
        found.append((Verdict.FAIL if fault else Verdict.PASS, text))
    if not independent:
        text = "The model simulated its own data, so this tests the sampler on it"
        found.append((Verdict.PASS, f"{text}. To test the model too, give a simulator."))
    return found


def peeking_findings(names: list[str]) -> list[Finding]:
    text = f"The prior of {_some(names)} is computed from the observations, so they are used twice."
    return [(Verdict.PASS, text)] if names else []


def _some(items: Iterable[str]) -> str:
    listed = list(items)
    return ", ".join(listed[:6]) + (f", and {len(listed) - 6:,} more" if len(listed) > 6 else "")
