"""What a calibration run returns."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from conjugate import InputError
from conjugate.arrays import Array
from validation.calibration.replay import Replay
from validation.core.results import FIGURE, Result, Verdict
from validation.core.settings import count
from validation.text import wording

_SHOWN = 30
#: A variable with more entries than this gets one row.
_LONG = 10
WORST_FIRST = [Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.PASS]


@dataclass(frozen=True, eq=False)
class RankedQuantity:
    """One ranked number, such as an entry of a parameter, and how uniform its ranks were."""

    label: str
    #: The parameter, deterministic or quantity that it is an entry of.
    variable: str
    #: The label with positions in place of coordinates, by which it can be looked up too.
    numbered: str = field(metadata=FIGURE)
    verdict: Verdict
    #: Where the ranks are not uniform, what is wrong with the posterior, such as "too narrow".
    reading: str | None
    #: The largest distance of the ranks' ECDF from the uniform, and its 99% upper limit.
    ecdf_error: float
    error_bound: float
    #: True where it was the same at the truth and every draw, so that its ranks test nothing.
    constant: bool
    #: One for each replicate that did not raise, between 0 and 1.
    ranks: Array = field(metadata=FIGURE)
    #: The ECDF minus the uniform's, on the run's grid.
    difference: Array = field(metadata=FIGURE)


@dataclass(frozen=True)
class Raised:
    """An error, how many replicates raised it, and the first that did."""

    error: str
    count: int
    first_replicate: int


@dataclass(frozen=True)
class Region:
    """A part of the prior, such as ``tau < 0.5``, in which some trouble is concentrated."""

    #: "diverged", "retried", "slow", "raised" or "miscalibrated".
    trouble: str
    #: For "miscalibrated", whose ranks; ``parameter`` then stands for its posterior median.
    quantity: str | None
    parameter: str
    relation: str
    threshold: float
    #: The share of replicates in trouble, or the ECDF error, in the region and in the rest.
    inside: float
    outside: float


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Result):
    """What ``sbc`` returns. ``result[label]`` is one of its ``quantities``.

    Attributes
    ----------
    verdict
        "fail" if some ranks are not uniform or the model ignores data; "pass" if all are within
        ``tolerance`` of uniform and hardly a chain was in trouble; otherwise "inconclusive".
    reasons
        Why, in sentences, the gravest first.
    divergent, slow, raised
        The replicates in trouble, which ``replay`` makes again.
    regions
        Where in the prior that trouble lies.

    Examples
    --------
    >>> from conjugate import BetaBinomial
    >>> from validation import sbc
    >>> result = sbc(BetaBinomial(2.5, 7), 20, seed=1)
    >>> print(result.verdict, [quantity.label for quantity in result.quantities])
    inconclusive ['theta', 'log likelihood']
    >>> len(result["theta"].ranks)
    20
    """

    verdict: Verdict
    #: Why, in words.
    reasons: tuple[str, ...]
    model: str
    #: False where the model simulated its own data, so that only the sampler was on trial.
    independent_simulator: bool
    quantities: tuple[RankedQuantity, ...]
    #: How many ran, which is fewer than were asked for only if the run stopped as hopeless.
    replicates: int
    #: The replicates with a divergence, and those that kept too few draws at the longest.
    divergent: tuple[int, ...]
    slow: tuple[int, ...]
    raised: tuple[Raised, ...]
    #: How many chains diverged at first, and ran again with a higher ``target_accept``.
    retried: int
    #: Where in the prior the trouble lies.
    regions: tuple[Region, ...]
    #: Its name, or that of the user's function.
    sampler: str
    #: True for posterior SBC.
    given_data: bool
    #: True where the draws formed no chain, and so were not thinned.
    independent_draws: bool
    #: How many chains were run again at greater length.
    lengthened: int
    #: The median number of draws left after thinning.
    kept_draws: int
    #: For each replicate, each of ``draws`` draws.
    chains: int
    draws: int
    tune: int
    target_accept: float
    tolerance: float
    false_alarm_rate: float
    seed: int
    #: What to know about a resumed run, such as that versions changed.
    notes: tuple[str, ...]
    #: Where the ECDF was tested, and the limits of its difference there.
    grid: Array = field(metadata=FIGURE)
    band: tuple[Array, Array] = field(metadata=FIGURE)

    #: Makes a replicate again. It holds the model, so it does not survive pickling.
    replayer: Callable[[int], Replay] | None = field(metadata=FIGURE)

    def __getitem__(self, label: str) -> RankedQuantity:
        numbered = {quantity.numbered: quantity for quantity in self.quantities}
        return (numbered | {quantity.label: quantity for quantity in self.quantities})[label]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"replayer": None}

    def replay(self, index: int) -> Replay:
        """Make one replicate again, to look at its truth, data and draws.

        Parameters
        ----------
        index
            Counts from 0, as ``divergent``, ``slow`` and ``raised`` do.

        Examples
        --------
        >>> from conjugate import BetaBinomial
        >>> from validation import sbc
        >>> again = sbc(BetaBinomial(2.5, 7), 20, seed=1).replay(3)
        >>> again.data["y"].shape, again.draws["theta"].shape
        ((10,), (200,))
        """
        if self.replayer is None:
            raise InputError("a result that was pickled has no model; run sbc with its seed again")
        return self.replayer(count("index", index, 0, self.replicates - 1))

    @property
    def worst_first(self) -> list[RankedQuantity]:
        """With only the worst entry of each long vector."""
        return sorted(
            shown(self.quantities), key=lambda q: (WORST_FIRST.index(q.verdict), not q.reading)
        )

    def sentences(self) -> list[str]:
        first, *others = self.reasons
        return [f"{self.verdict.capitalize()}: {first[0].lower()}{first[1:]}", *others, *self.notes]

    def counts(self) -> list[str]:
        source = "a fit to the real data" if self.given_data else "the prior"
        length = (
            f"{self.tune:,} tuning steps and {self.draws:,} draws"
            if self.tune
            else f"{self.draws:,} draws"
        )
        if self.chains > 1:
            length += f" in each of {self.chains} chains"
        thinning = f"thinned to a median of {self.kept_draws:,}"
        if self.independent_draws:
            thinning = "which are independent and so not thinned"
        if not self.kept_draws:
            thinning = "none of which finished"
        lengthened = f"; {self.lengthened:,} ran again for longer" if self.lengthened else ""
        raised = sum(each.count for each in self.raised)
        return [
            f"{wording.tidy(self.model)}, with truths from {source}, fitted by {self.sampler}.",
            f"{wording.counted(self.replicates, 'replicate')} of {length}, {thinning}{lengthened}.",
            f"{len(self.divergent):,} diverged, {len(self.slow):,} mixed too slowly and "
            f"{raised:,} raised.",
            *(
                f"{each.count:,} × {each.error} (first in replicate {each.first_replicate})"
                for each in self.raised[:5]
            ),
        ]

    def table(self) -> tuple[list[str], list[list[str]]]:
        """A header and lines of text. A long vector has one line, that of its worst entry."""
        sizes = Counter(each.variable for each in self.quantities)
        lines = []
        for each in self.worst_first:
            size = sizes[each.variable]
            label = f"{each.label} (worst of {size:,})" if size > _LONG else each.label
            reading = each.reading or ("constant, so not a test" if each.constant else "")
            errors = [f"{each.ecdf_error:.3f}", f"{each.error_bound:.3f}"]
            lines.append([label, each.verdict, reading, *errors])
        return ["quantity", "verdict", "reading", "ECDF error", "its 99% upper limit"], lines

    def describe(self) -> str:
        header, lines = self.table()
        more = [f"… and {len(lines) - _SHOWN:,} more"] if len(lines) > _SHOWN else []
        table = wording.table(header, lines[:_SHOWN])
        return "\n".join([*self.sentences(), "", *self.counts(), "", table, *more])


def shown(quantities: Sequence[RankedQuantity]) -> list[RankedQuantity]:
    """In order, with each long vector reduced to its worst entry."""
    found: list[RankedQuantity] = []
    for _, group in groupby(quantities, key=lambda each: each.variable):
        entries = list(group)
        worst = min(
            entries,
            key=lambda each: (WORST_FIRST.index(each.verdict), not each.reading, -each.error_bound),
        )
        found += [worst] if len(entries) > _LONG else entries
    return found
